// Zoom and search for a flame graph that flamegraph.c has drawn, in a report or in a file by itself.

/**
 * @typedef {object} Flame one frame, with its place as percentages of the whole graph
 * @property {SVGElement} element
 * @property {string} name
 * @property {number} x
 * @property {number} width
 * @property {number} y
 */

/** Positions are rounded, so the edges of a parent and a child may differ by this much. */
const FLAME_SLACK = 2e-4;

/**
 * @param {Element} graph the svg.flames
 * @returns {Flame[]} the frames as they are drawn now: all of them, until the graph is zoomed
 */
function flamesInView(graph) {
	return [...graph.querySelectorAll(":scope > svg:not(.outside)")].map((element) => {
		const [x, y, width] = ["x", "y", "width"].map((name) => parseFloat(element.getAttribute(name)));
		return { element, x, y, width, name: element.querySelector("text").textContent };
	});
}

/**
 * Widens a frame and its callees to the whole graph. Its callers stay above it, faded.
 * @param {Flame[]} flames
 * @param {Flame} focus
 */
function zoomFlames(flames, focus) {
	const holds = (/** @type {Flame} */ outer, /** @type {Flame} */ inner) =>
		inner.x >= outer.x - FLAME_SLACK && inner.x + inner.width <= outer.x + outer.width + FLAME_SLACK;
	const width = focus.width || FLAME_SLACK;
	for (const flame of flames) {
		const caller = flame.y < focus.y && holds(flame, focus);
		const callee = flame.y >= focus.y && holds(focus, flame);
		flame.element.classList.toggle("caller", caller);
		flame.element.classList.toggle("outside", !caller && !callee);
		flame.element.setAttribute("x", `${callee && flame !== focus ? 100 * (flame.x - focus.x) / width : 0}%`);
		flame.element.setAttribute("width", `${callee && flame !== focus ? 100 * flame.width / width : 100}%`);
	}
}

/**
 * @param {string} query
 * @returns {(name: string) => boolean} a test by regular expression, or by the text as it stands
 */
function nameTest(query) {
	const literal = (/** @type {string} */ name) => name.toLowerCase().includes(query.toLowerCase());
	try {
		const pattern = new RegExp(query, "i");
		return (name) => literal(name) || pattern.test(name);
	} catch {
		return literal;
	}
}

/**
 * Lights up the frames that match.
 * @param {Flame[]} flames parents first, from left to right
 * @param {string} query
 * @returns {string} what was found; a match inside another counts once
 */
function searchFlames(flames, query) {
	const test = nameTest(query);
	let [count, covered, reached] = [0, 0, 0];
	for (const flame of flames) {
		const found = query !== "" && flame !== flames[0] && test(flame.name);
		flame.element.classList.toggle("found", found);
		flame.element.classList.toggle("passed", query !== "" && !found);
		count += Number(found);
		if (found && flame.x >= reached - FLAME_SLACK) {
			covered += flame.width;
			reached = flame.x + flame.width;
		}
	}
	return query ? `${count} ${count === 1 ? "frame" : "frames"}, ${covered.toFixed(1)}% of the width` : "";
}

/**
 * @param {Flame[]} flames
 * @param {Flame} from
 * @param {string} key
 * @returns {Flame | undefined} the caller, the widest callee or a neighbour, of those in view
 */
function flameBeside(flames, from, key) {
	const isShown = (/** @type {Flame} */ { element }) => !element.classList.contains("outside");
	const row = flames.filter((flame) => flame.y === from.y && isShown(flame));
	const after = flames.slice(flames.indexOf(from) + 1);
	const end = after.findIndex(({ y }) => y <= from.y);
	const below = (end < 0 ? after : after.slice(0, end)).filter(isShown);
	return {
		ArrowLeft: row[row.indexOf(from) - 1],
		ArrowRight: row[row.indexOf(from) + 1],
		ArrowUp: flames.slice(0, flames.indexOf(from)).findLast(({ y }) => y < from.y),
		ArrowDown: below.filter(({ y }) => y === below[0].y).sort((a, b) => b.width - a.width)[0],
	}[key];
}

/**
 * @param {Element} graph the svg.flames
 * @returns {HTMLElement} its controls, for the caller to place
 */
function attachFlameGraph(graph) {
	const flames = flamesInView(graph);
	const search = html("input", { type: "search", placeholder: "Search functions", "aria-label": "Search functions" });
	const matches = html("output");
	const reset = html("button", { hidden: "" }, "Reset zoom");
	const details = html("span", { class: "details", "aria-live": "polite" },
		"Click a frame to zoom, or use the arrow keys and Enter.");
	let [current] = flames;
	const describe = (/** @type {Flame} */ { element }) => {
		details.textContent = element.querySelector("title").textContent;
	};
	const visit = (/** @type {Flame} */ flame) => {
		current.element.classList.remove("current");
		current = flame;
		current.element.classList.add("current");
		describe(flame);
	};
	const zoom = (/** @type {Flame} */ flame) => {
		zoomFlames(flames, flame);
		reset.hidden = flame === flames[0];
		visit(flame);
	};
	for (const flame of flames) {
		flame.element.addEventListener("click", () => zoom(flame));
		flame.element.addEventListener("pointerenter", () => describe(flame));
	}
	graph.setAttribute("tabindex", "0");
	graph.setAttribute("role", "application");
	graph.setAttribute("aria-label", "Flame graph");
	graph.addEventListener("focus", () => visit(current));
	const walk = (/** @type {KeyboardEvent} */ { key }) => {
		visit(flameBeside(flames, current, key) ?? current);
		current.element.scrollIntoView({ block: "nearest" });
	};
	onKeys(graph, {
		ArrowLeft: walk, ArrowRight: walk, ArrowUp: walk, ArrowDown: walk,
		Enter: () => zoom(current),
		Escape: () => zoom(flames[0]),
	});
	// A match may be too narrow to see or to click.
	search.addEventListener("keydown", (event) => {
		const [widest] = flames.filter(({ element }) => element.classList.contains("found")).sort((a, b) => b.width - a.width);
		if (event.key === "Enter" && widest)
			zoom(widest);
	});
	reset.addEventListener("click", () => zoom(flames[0]));
	search.addEventListener("input", () => { matches.textContent = searchFlames(flames, search.value); });
	return html("div", { class: "flame-controls" }, search, matches, reset, details);
}
