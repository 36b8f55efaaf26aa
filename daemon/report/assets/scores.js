// A score in a comparison: a dot for each run, each side's mean, and the interval of each change.

/**
 * @typedef {object} ScoreSide
 * @property {string} name
 * @property {number} color
 * @property {{run: string, value: number}[]} runs
 * @property {number | null} mean
 * @property {string} meanText
 * @property {[number, number] | null} interval of the change, laid off from the baseline's mean
 * @property {string} change in words; empty for the baseline
 * @property {string} verdict
 *
 * @typedef {object} Score
 * @property {string} unit
 * @property {ScoreSide[]} sides the baseline first
 */

const SCORE_ROW = 48;

/**
 * @param {ScoreSide} side
 * @param {string} unit
 * @param {number} top
 * @param {(value: number) => number} x
 * @param {Detail[]} details gets the dots
 * @returns {SVGElement}
 */
function scoreRow(side, unit, top, x, details) {
	const y = top + 30;
	const mean = side.mean === null ? "not measured" : `${side.meanText} ${unit}`;
	const row = svg("g", { class: `c${side.color}` },
		svg("text", { x: 0, y: top + 12 }, svg("tspan", { class: "side" }, side.name), ` ${mean}`),
		svg("text", { x: "100%", y: top + 12, class: `change ${side.verdict}` }, side.change));
	if (side.interval) {
		const [low, high] = side.interval.map(x);
		row.append(svg("rect", { class: "interval", x: low, width: high - low, y: y - 10, height: 20, rx: 2 }));
	}
	if (side.mean !== null)
		row.append(svg("rect", { class: "mean", x: x(side.mean) - 1, width: 2, y: y - 10, height: 20 }));
	side.runs.forEach(({ run, value }, index) => {
		// Three lanes keep equal scores from hiding each other.
		const dot = svg("circle", { cx: x(value), cy: y + [0, -5, 5][index % 3], r: 4 });
		details.push({ element: dot, content: () => [tooltipRow([run], `${formatNumber(value, 10)} ${unit}`)] });
		row.append(dot);
	});
	return row;
}

/**
 * @param {Score} score
 * @param {number} width
 * @returns {SVGElement}
 */
function drawScore({ sides, unit }, width) {
	const [low, high] = extent(sides.flatMap((side) =>
		[...side.runs.map((run) => run.value), ...(side.interval ?? [])]));
	const margin = (high - low || Math.abs(high) || 1) * 0.08;
	const [from, to] = [low - margin, high + margin];
	const x = (/** @type {number} */ value) => width * (value - from) / (to - from);
	const bottom = sides.length * SCORE_ROW;
	const ticks = multiples(from, to, roundStep((to - from) * 70 / width))
		.filter((value) => x(value) > 20 && x(value) < width - 20);
	const plot = svg("svg", { class: "plot", viewBox: `0 0 ${width} ${bottom + 20}` },
		svg("line", { class: "grid", x1: 0, x2: width, y1: bottom, y2: bottom }),
		...ticks.flatMap((value) => [
			svg("line", { class: "grid", x1: x(value), x2: x(value), y1: bottom - 4, y2: bottom + 3 }),
			svg("text", { class: "time", x: x(value), y: bottom + 15 }, formatNumber(value, 8))]));
	if (sides[0].mean !== null)
		plot.append(...sides.slice(1).map((_, index) => svg("path", {
			class: "baseline", d: `M${x(sides[0].mean)},${(index + 1) * SCORE_ROW + 16}v28` })));
	/** @type {Detail[]} */
	const details = [];
	plot.append(...sides.map((side, index) => scoreRow(side, unit, index * SCORE_ROW, x, details)));
	attachDetails(plot, "The runs' scores", () => details);
	return plot;
}

/** @param {HTMLElement} figure holds the data */
function attachScore(figure) {
	const score = dataOf(figure);
	const table = textTable(["", "each run"], score.sides.map(({ name, runs }) =>
		[name, runs.map(({ run, value }) => `${run} ${formatNumber(value, 10)}`).join("; ")]));
	figure.append(table);
	drawToWidth(figure, (width) => {
		figure.querySelector("svg")?.remove();
		table.before(drawScore(score, width));
	});
}
