// A flame graph for paper. A picture can't cross a page break, so it is printed in slices.
/* global flamesInView, html, svg, textTable */
/* exported flamesForPaper */

const FLAME_ROW_PX = 18;
const ROWS_A_SLICE = 3;
/** In percent of the width. Rows with nothing wider would be blank on paper. */
const LEAST_PRINTED_WIDTH = 0.5;
const FRAMES_LISTED = 40;

/**
 * @param {Element} graph the svg.flames, as it is zoomed
 * @returns {HTMLElement} the slices, and the figures of the widest frames
 */
function flamesForPaper(graph) {
	const frames = flamesInView(graph);
	const wide = frames.filter(({ width }) => width >= LEAST_PRINTED_WIDTH);
	const bottom = Math.max(...wide.map(({ y }) => y)) + FLAME_ROW_PX;
	const paper = html("div", { class: "flame-paper" });
	for (let top = 0; top < bottom; top += ROWS_A_SLICE * FLAME_ROW_PX) {
		const height = Math.min(ROWS_A_SLICE * FLAME_ROW_PX, bottom - top);
		paper.append(svg("svg", { class: "flames", width: "100%", height },
			...frames.filter(({ y }) => y >= top && y < top + height).map(({ element, y }) => {
				const copy = /** @type {Element} */ (element.cloneNode(true));
				copy.setAttribute("y", String(y - top));
				return copy;
			})));
	}
	if (frames.some(({ y }) => y >= bottom))
		paper.append(html("p", { class: "help" }, `Deeper frames are each under ${LEAST_PRINTED_WIDTH}% of the width.`));
	// A frame that only passes its width on to one callee has that one's figures.
	const telling = wide.filter((frame) => !wide.some(({ x, y, width }) =>
		y === frame.y + FLAME_ROW_PX && x === frame.x && width === frame.width));
	paper.append(textTable(["the widest frames", ""],
		telling.sort((a, b) => b.width - a.width).slice(0, FRAMES_LISTED).map(({ element, name }) =>
			[name, element.querySelector("title").textContent.slice(name.length + ": ".length)])));
	return paper;
}
