// A score against a numeric tag: a line for each side, with the interval of each mean.
/* global attachDetails, dataOf, extent, formatNumber, gridLine, html, svg, swatch, textTable,
   tickLabel, tooltipRow, valueAxis, drawToWidth */
/* exported attachCurve */

/**
 * @typedef {object} CurvePoint
 * @property {number} x
 * @property {string} value the tag's
 * @property {number} runs
 * @property {number} mean
 * @property {string} meanText
 * @property {number | null} margin half the width of the mean's interval
 * @property {string} change in words; empty for the baseline
 *
 * @typedef {{name: string, color: number, points: CurvePoint[]}} CurveLine
 * @typedef {{key: string, lines: CurveLine[]}} Curve
 */

const CURVE_HEIGHT = 260;
/** Lines stand this far apart, so that their bars don't hide each other. */
const CURVE_DODGE_PX = 5;

/**
 * @param {CurvePoint} point
 * @returns {string}
 */
function intervalOf({ mean, margin }) {
	return margin === null ? "none from one run" : `${formatNumber(mean - margin, 4)} to ${formatNumber(mean + margin, 4)}`;
}

/**
 * Values such as 1, 2, 4 ... 256 are spaced by their logarithms, if that is the more even.
 * @param {number[]} values in rising order
 * @returns {(value: number) => number}
 */
function curveScale(values) {
	const unevenness = (/** @type {number[]} */ places) => {
		const [least, most] = extent(places.slice(1).map((place, i) => place - places[i]));
		return most / least;
	};
	const isGeometric = values[0] > 0 && values.at(-1) >= 8 * values[0] &&
		unevenness(values.map(Math.log)) < unevenness(values);
	return isGeometric ? Math.log : Number;
}

/**
 * @param {Curve} curve
 * @param {number} width
 * @returns {{shapes: SVGElement[], details: Detail[]}}
 */
function drawCurve({ key, lines }, width) {
	const points = lines.flatMap((line) => line.points);
	const names = new Map(points.map(({ x, value }) => [x, value]).sort((a, b) => a[0] - b[0]));
	const values = [...names.keys()];
	const scale = curveScale(values);
	const frame = { left: 52, right: width - 2, top: 8, bottom: CURVE_HEIGHT - 38 };
	const x = (/** @type {number} */ value) => frame.left + 24 + (frame.right - frame.left - 48) *
		(scale(value) - scale(values[0])) / (scale(values.at(-1)) - scale(values[0]) || 1);
	const [lowest, highest] = extent(points.map(({ mean }) => mean));
	// The interval of two runs can be ten times the mean, and would flatten every line.
	const reach = Math.max(...points.map(({ mean, margin }) => mean + margin));
	const axis = valueAxis(Math.max(0, Math.min(reach, highest + Math.abs(highest) / 2)), "", frame, Math.min(0, lowest));
	const y = (/** @type {number} */ value) => Math.max(frame.top, Math.min(frame.bottom, axis.y(value)));
	const shapes = axis.ticks.flatMap((tick) => [gridLine(frame, tick), tickLabel(frame, tick)]);
	let free = -Infinity;
	for (const [value, name] of names) {
		if (x(value) - 4 * name.length < free)
			continue;
		shapes.push(svg("text", { class: "time", x: x(value), y: frame.bottom + 15 }, name));
		free = x(value) + 4 * name.length;
	}
	shapes.push(svg("text", { class: "time key", x: (frame.left + frame.right) / 2, y: CURVE_HEIGHT - 6 },
		scale === Number ? key : `${key} (logarithmic)`));
	const details = lines.flatMap((line, index) => {
		const across = (/** @type {CurvePoint} */ point) =>
			x(point.x) + (index - (lines.length - 1) / 2) * Math.min(CURVE_DODGE_PX, 20 / lines.length);
		const cap = (/** @type {CurvePoint} */ point, /** @type {number} */ value) =>
			y(value) === axis.y(value) ? `M${across(point) - 3},${y(value)}h6` : "";
		const bars = line.points.filter(({ margin }) => margin !== null).map((point) => {
			const [low, high] = [point.mean - point.margin, point.mean + point.margin];
			return svg("path", { class: "bar", d: `M${across(point)},${y(low)}V${y(high)}${cap(point, low)}${cap(point, high)}` });
		});
		const dots = line.points.map((point) => svg("circle", { cx: across(point), cy: y(point.mean), r: 3.5 }));
		shapes.push(svg("g", { class: `c${line.color}`, "data-name": line.name },
			svg("path", { class: "line", d: line.points.map((point, i) => `${i ? "L" : "M"}${across(point)},${y(point.mean)}`).join("") }),
			...bars, ...dots));
		return line.points.map((point, i) => ({ element: dots[i], x: point.x, content: () => [
			html("div", { class: "when" }, `${key}=${point.value} · ${point.runs} ${point.runs === 1 ? "run" : "runs"}`),
			tooltipRow([swatch(line.color), line.name], point.meanText),
			tooltipRow(["interval"], intervalOf(point)), point.change] }));
	});
	return { shapes, details: details.sort((a, b) => a.x - b.x) };
}

/** @param {HTMLElement} figure holds the data */
function attachCurve(figure) {
	/** @type {Curve} */
	const curve = dataOf(figure);
	const plot = svg("svg", { class: "plot" });
	/** @type {Detail[]} */
	let details = [];
	figure.querySelector("figcaption").append(html("span", { class: "legend" },
		...curve.lines.filter(({ name }) => name).map(({ name, color }) => html("span", {}, swatch(color), name))));
	figure.append(plot, textTable([curve.key, "", "runs", "mean", "interval", "change"],
		curve.lines.flatMap((line) => line.points.map((point) =>
			[point.value, line.name, String(point.runs), point.meanText, intervalOf(point), point.change]))));
	attachDetails(plot, `The means by ${curve.key}`, () => details);
	drawToWidth(figure, (width) => {
		const drawing = drawCurve(curve, width);
		({ details } = drawing);
		plot.setAttribute("viewBox", `0 0 ${width} ${CURVE_HEIGHT}`);
		plot.replaceChildren(...drawing.shapes);
	});
}
