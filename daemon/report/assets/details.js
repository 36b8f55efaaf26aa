// What a mark, a dot or a point has to say, for a pointer, a finger and the keyboard alike.
/* global hideTooltip, onKeys, showTooltip */
/* exported attachDetails, showTooltipAt, followFocus, followPointer, takesTooltipAlong */

/**
 * @typedef {object} Detail
 * @property {SVGElement} element
 * @property {() => (Node | string)[]} content of its tooltip
 * @property {() => void} [choose] what a click or Enter does
 */

/** How far from a small shape a finger may land, in CSS pixels. */
const FINGER_PX = 24;

/** @type {(() => void) | null} shows the keyboard's tooltip again, where its place is now */
let repeatTooltip = null;

/**
 * A tooltip for the keyboard, which stays with its place as the page scrolls.
 * @param {Element} element that has the focus
 * @param {() => {clientX: number, clientY: number}} place
 * @param {(Node | string)[]} content
 */
function showTooltipAt(element, place, content) {
	repeatTooltip = () => {
		if (document.activeElement === element && !document.getElementById("tooltip").hidden)
			showTooltip(place(), content);
		else
			hideTooltip();
	};
	showTooltip(place(), content);
}

function followPointer() {
	repeatTooltip = null;
}

/**
 * @param {PointerEvent} event a pointerleave
 * @returns {boolean} false for a finger, which leaves as it lifts, and for a page that scrolls to the keyboard
 */
function takesTooltipAlong(event) {
	return event.pointerType !== "touch" && !repeatTooltip;
}

function followFocus() {
	(repeatTooltip ?? hideTooltip)();
}

/**
 * @param {Element} element
 * @returns {{clientX: number, clientY: number}}
 */
function middleOf(element) {
	const { x, y, width, height } = element.getBoundingClientRect();
	return { clientX: x + width / 2, clientY: y + height / 2 };
}

/**
 * @param {Detail[]} details
 * @param {Event} event
 * @returns {Detail | undefined}
 */
function detailHit(details, event) {
	return details.find(({ element }) => element.contains(/** @type {Node} */ (event.target)));
}

/**
 * @param {Detail[]} details
 * @param {PointerEvent} event
 * @returns {Detail | undefined} the one that was hit, or else for a finger the nearest
 */
function detailUnder(details, event) {
	const hit = detailHit(details, event);
	if (hit || event.pointerType !== "touch")
		return hit;
	return details.map((detail) => {
		const { clientX, clientY } = middleOf(detail.element);
		return { detail, distance: Math.hypot(clientX - event.clientX, clientY - event.clientY) };
	}).filter(({ distance }) => distance <= FINGER_PX).sort((a, b) => a.distance - b.distance)[0]?.detail;
}

/**
 * Makes a picture one stop for Tab, within which the arrow keys go from shape to shape.
 * @param {SVGElement} picture
 * @param {string} label
 * @param {() => Detail[]} detailsNow in the order of reading
 */
function attachDetails(picture, label, detailsNow) {
	let index = 0;
	const unmark = () => picture.querySelector(".current")?.classList.remove("current");
	const leave = () => {
		unmark();
		hideTooltip();
	};
	const visit = (/** @type {number} */ wanted) => {
		const details = detailsNow();
		index = Math.max(0, Math.min(details.length - 1, wanted));
		if (!details.length)
			return;
		const { element, content } = details[index];
		unmark();
		element.classList.add("current");
		showTooltipAt(picture, () => middleOf(element), content());
	};
	const point = (/** @type {PointerEvent} */ event) => {
		const detail = detailUnder(detailsNow(), event);
		if (detail)
			showTooltip(event, detail.content());
		else
			hideTooltip();
	};
	/** @type {Record<string, () => void>} */
	const keys = {
		ArrowLeft: () => visit(index - 1),
		ArrowRight: () => visit(index + 1),
		Home: () => visit(0),
		End: () => visit(Infinity),
		Enter: () => detailsNow()[index]?.choose?.(),
		Escape: leave,
	};
	picture.setAttribute("tabindex", "0");
	picture.setAttribute("role", "application");
	picture.setAttribute("aria-label", `${label}; the left and right arrows go through them`);
	picture.addEventListener("pointermove", point);
	picture.addEventListener("pointerdown", point);
	picture.addEventListener("pointerleave", (event) => takesTooltipAlong(event) && hideTooltip());
	picture.addEventListener("click", (event) => detailHit(detailsNow(), event)?.choose?.());
	picture.addEventListener("focus", () => picture.matches(":focus-visible") && visit(index));
	picture.addEventListener("blur", unmark);
	onKeys(picture, keys);
}
