// Making elements. Text always goes in as a text node, so a name can never become markup.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 * @returns {T}
 */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, String(value));
	element.append(...children);
	return element;
}

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function html(tag, attributes = {}, ...children) {
	const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
	return fill(element, attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {...(Node | string)} children
 * @returns {SVGElement}
 */
function svg(tag, attributes = {}, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
	return fill(element, attributes, children);
}

/**
 * The JSON that the page holds for an element, in a script among its children.
 * @param {Element} element
 * @returns {any}
 */
function dataOf(element) {
	return JSON.parse(element.querySelector(":scope > script").textContent);
}

/**
 * Shows the page's one tooltip beside the pointer, inside the window.
 * @param {{clientX: number, clientY: number}} event
 * @param {(Node | string)[]} content
 */
function showTooltip(event, content) {
	const tooltip = document.getElementById("tooltip");
	const margin = 14;
	tooltip.replaceChildren(...content);
	tooltip.hidden = false;
	const { offsetWidth: width, offsetHeight: height } = tooltip;
	const fitsRight = event.clientX + margin + width < document.documentElement.clientWidth;
	const left = fitsRight ? event.clientX + margin : event.clientX - margin - width;
	const top = Math.min(event.clientY + margin, innerHeight - height - 4);
	tooltip.style.left = `${Math.max(4, left)}px`;
	tooltip.style.top = `${Math.max(4, top)}px`;
}

function hideTooltip() {
	document.getElementById("tooltip").hidden = true;
}

/**
 * @param {number} color an index into the palette
 * @returns {HTMLElement}
 */
function swatch(color) {
	return html("i", { class: `swatch c${color}` });
}

/**
 * A line of a tooltip.
 * @param {(Node | string)[]} label
 * @param {string} value
 * @param {string} [exact] the same to its last digit
 * @returns {HTMLElement}
 */
function tooltipRow(label, value, exact = "") {
	return html("div", { class: "row" }, html("span", {}, ...label), html("b", {}, value),
		...(exact ? [html("small", {}, exact)] : []));
}

/**
 * Takes those keys, unless they come with a modifier other than Shift. Letters are in lower case.
 * @param {Element} element
 * @param {Record<string, (event: KeyboardEvent) => void>} keys
 */
function onKeys(element, keys) {
	element.addEventListener("keydown", (event) => {
		const act = keys[event.key] ?? keys[event.key.toLowerCase()];
		if (!act || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		act(event);
	});
}
