// Lines and stacked areas. A value holds for its whole sample, so it is drawn as a step.

/**
 * @typedef {object} Bins the stretches of time that a line's values cover, in seconds
 * @property {number[]} start
 * @property {number[]} end
 *
 * @typedef {object} Line
 * @property {string} name the lines of one side of a comparison share it
 * @property {number} color
 * @property {Run} [run] where runs are overlaid
 * @property {number} axis its bins, as an index into the timeline's axes
 * @property {Bins} bins
 * @property {number} number by which tiles of samples know it
 * @property {{unit: string, factor: number, isRate: boolean, ceiling: number | null}} measure
 * @property {(number | null | undefined)[]} [amounts] of the bins that are single samples, in that unit
 * @property {(number | null)[]} mean null is not measured
 * @property {(number | null)[]} [min] only where a bin holds several samples
 * @property {(number | null)[]} [max]
 * @property {number[]} [estimated] the bins whose value is scaled up from part of the events
 *
 * @typedef {object} Chart
 * @property {string} id
 * @property {string} section
 * @property {string} title
 * @property {string} unit
 * @property {"lines" | "stack" | "runs" | "heat"} style
 * @property {string} note
 * @property {Line[]} lines for a heat map, one line that has a value wherever it was measured
 * @property {Line} [total] of a stack
 * @property {string[]} missing the names of the lines that were not measured
 * @property {number[][]} [cells] for each bin of a heat map: its lowest row, then counts upwards
 *
 * @typedef {object} Frame the part of the time axis that is shown, and where
 * @property {number} from
 * @property {number} to
 * @property {number} left
 * @property {number} right
 * @property {number} top
 * @property {number} bottom
 * @property {(seconds: number) => number} x
 *
 * @typedef {object} Drawing
 * @property {SVGElement[]} shapes
 * @property {{y: number, label: string}[]} ticks
 */

/** Narrower steps are only clutter, so such a bin is one point of its line. */
const LEAST_STEP_PX = 8;

/**
 * @param {Bins} bins
 * @param {number} seconds
 * @returns {number} the first bin that ends after that time, or the number of bins
 */
function firstBinAfter(bins, seconds) {
	let low = 0;
	for (let high = bins.end.length; low < high;) {
		const middle = (low + high) >> 1;
		if (bins.end[middle] > seconds)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/**
 * @param {Bins} bins
 * @param {number} seconds
 * @returns {number} the bin that holds that time, or -1
 */
function binAt(bins, seconds) {
	const index = firstBinAfter(bins, seconds);
	return bins.start[index] <= seconds ? index : -1;
}

/**
 * @param {Line} line
 * @param {Frame} frame
 * @returns {number[][]} the visible bins that have a value, cut where the line is broken
 */
function stretchesOf({ bins, mean }, frame) {
	const stretches = [];
	for (let i = firstBinAfter(bins, frame.from); bins.start[i] < frame.to; i++) {
		if (mean[i] === null)
			continue;
		// Benchmarks round the times of their progress lines.
		const slack = (bins.end[i] - bins.start[i]) / 4;
		if (stretches.at(-1)?.at(-1) === i - 1 && bins.start[i] - bins.end[i - 1] <= slack)
			stretches.at(-1).push(i);
		else
			stretches.push([i]);
	}
	return stretches;
}

/**
 * @param {Bins} bins
 * @param {number[]} stretch
 * @param {Frame} frame
 * @param {(bin: number) => number} y
 * @returns {string[]} the corners of the steps, from left to right
 */
function corners(bins, stretch, frame, y) {
	const width = frame.x(bins.end[stretch.at(-1)]) - frame.x(bins.start[stretch[0]]);
	const roomy = width / stretch.length >= LEAST_STEP_PX;
	return stretch.flatMap((i) => {
		const [left, right] = [frame.x(bins.start[i]), frame.x(bins.end[i])];
		const isStep = roomy || right - left >= LEAST_STEP_PX || i === stretch[0] || i === stretch.at(-1);
		return (isStep ? [left, right] : [(left + right) / 2])
			.map((x) => `${x.toFixed(1)},${y(i).toFixed(1)}`);
	});
}

/**
 * @param {Line} line
 * @param {Frame} frame
 * @param {string} kind a class name
 * @param {(bin: number) => number} upper
 * @param {(bin: number) => number} [lower] makes it an area
 * @returns {SVGElement}
 */
function stepPath(line, frame, kind, upper, lower) {
	const parts = stretchesOf(line, frame).map((stretch) => {
		const there = corners(line.bins, stretch, frame, upper).join(" ");
		if (!lower)
			return `M${there}`;
		return `M${there} ${corners(line.bins, stretch, frame, lower).reverse().join(" ")}Z`;
	});
	return svg("path", { class: `${kind} c${line.color}`, "data-name": line.name, d: parts.join("") });
}

/**
 * @param {Line} line
 * @param {Frame} frame
 * @param {(number | null)[]} values
 * @returns {number} the highest of the line's values that is in view
 */
function highestOf(line, frame, values) {
	return stretchesOf(line, frame).flat().reduce((most, i) => Math.max(most, values[i]), 0);
}

/**
 * @param {number} highest
 * @param {string} unit
 * @param {Frame} frame
 * @param {number} [lowest] at most zero
 * @returns {{y: (value: number) => number, ticks: Drawing["ticks"]}}
 */
function valueAxis(highest, unit, frame, lowest = 0) {
	const step = valueTicks(highest - lowest, unit)[1];
	const values = lowest < 0 ?
		multiples(Math.floor(lowest / step) * step, Math.ceil(highest / step) * step, step) :
		valueTicks(highest, unit);
	const y = (/** @type {number} */ value) => frame.bottom -
		(frame.bottom - frame.top) * (value - values[0]) / (values.at(-1) - values[0] || 1);
	return { y, ticks: values.map((value) => ({ y: y(value), label: formatTick(value, unit) })) };
}

/**
 * @param {Frame} frame
 * @param {{y: number}} tick
 * @returns {SVGElement}
 */
function gridLine(frame, { y }) {
	return svg("line", { class: "grid", x1: frame.left, x2: frame.right, y1: y, y2: y });
}

/**
 * @param {Frame} frame
 * @param {{y: number, label: string}} tick
 * @returns {SVGElement}
 */
function tickLabel(frame, { y, label }) {
	return svg("text", { class: "value", x: frame.left - 6, y: y + 3.5 }, label);
}

/**
 * Each line, over a band from the lowest to the highest sample of each bin.
 * @param {Chart} chart
 * @param {Line[]} lines those that the reader has not hidden
 * @param {Frame} frame
 * @returns {Drawing}
 */
function drawLines(chart, lines, frame) {
	const highest = Math.max(0, ...lines.map((line) => highestOf(line, frame, line.max ?? line.mean)));
	const depth = Math.max(0, ...lines.map((line) =>
		highestOf(line, frame, (line.min ?? line.mean).map((value) => -value))));
	const { y, ticks } = valueAxis(highest, chart.unit, frame, -depth);
	const bands = lines.filter((line) => line.max).map((line) =>
		stepPath(line, frame, "range", (i) => y(line.max[i]), (i) => y(line.min[i])));
	const means = lines.map((line) => stepPath(line, frame, "line", (i) => y(line.mean[i])));
	return { shapes: [...bands, ...means.reverse()], ticks };
}

/**
 * Areas on top of each other. Means hide spikes, so the total's highest samples show behind them.
 * @param {Chart} chart
 * @param {Line[]} lines
 * @param {Frame} frame
 * @returns {Drawing}
 */
function drawStack(chart, lines, frame) {
	const layers = lines.map((line, index) => {
		const floor = line.mean.map((_, i) => {
			if (line.bins.end[i] < frame.from || line.bins.start[i] > frame.to)
				return 0;
			const middle = (line.bins.start[i] + line.bins.end[i]) / 2;
			return lines.slice(0, index).reduce((sum, below) =>
				sum + (below.mean[binAt(below.bins, middle)] ?? 0), 0);
		});
		return { line, floor, roof: floor.map((value, i) => value + line.mean[i]) };
	});
	const peaks = chart.total?.max && lines.length === chart.lines.length ? chart.total : null;
	const highest = Math.max(peaks ? highestOf(peaks, frame, peaks.max) : 0,
		...layers.map(({ line, roof }) => highestOf(line, frame, roof)));
	const { y, ticks } = valueAxis(highest, chart.unit, frame);
	const shapes = layers.map(({ line, floor, roof }) =>
		stepPath(line, frame, "area", (i) => y(roof[i]), (i) => y(floor[i])));
	if (peaks)
		shapes.unshift(stepPath(peaks, frame, "range", (i) => y(peaks.max[i]), (i) => y(peaks.mean[i])));
	return { shapes, ticks };
}

/**
 * @param {Line[]} lines
 * @returns {[string, Line[]][]}
 */
function linesByName(lines) {
	return [...new Set(lines.map((line) => line.name))].map((name) => [name, lines.filter((line) => line.name === name)]);
}

/**
 * @param {Chart} chart
 * @param {Line[]} [lines]
 * @returns {Line[]} with a stack's total at their end
 */
function withTotal(chart, lines = chart.lines) {
	return chart.total ? [...lines, chart.total] : lines;
}

/**
 * @param {Line} line
 * @param {number} bin
 * @returns {string} what the samples view has, if the bin is a single sample; else empty
 */
function exactAmount(line, bin) {
	const amount = line.amounts?.[bin];
	return typeof amount === "number" && amount !== 0 ? `${amount} ${line.measure.unit}`.trim() : "";
}

/**
 * @param {Chart} chart
 * @param {Line[]} lines
 * @param {number} seconds
 * @param {TimelineView} timeline
 * @returns {HTMLElement[]} a tooltip's row for each name; runs that share one give their mean, then their samples
 */
function describeLines(chart, lines, seconds, timeline) {
	const show = (/** @type {number | null} */ value) => formatValue(value, chart.unit);
	return linesByName(lines).flatMap(([name, named]) => {
		const found = named.map((line) => ({ line, i: binAt(line.bins, seconds) }))
			.filter(({ line, i }) => i >= 0 && line.mean[i] !== null);
		const label = [swatch(named[0].color), found.length > 1 ? `${name} (${found.length} runs)` : name];
		if (!found.length)
			return tooltipRow(label, show(null));
		const mean = found.reduce((sum, { line, i }) => sum + line.mean[i], 0) / found.length;
		const low = Math.min(...found.map(({ line, i }) => (line.min ?? line.mean)[i]));
		const high = Math.max(...found.map(({ line, i }) => (line.max ?? line.mean)[i]));
		const range = show(low) === show(high) ? "" :
			` (${formatTick(low, chart.unit)} to ${formatTick(high, chart.unit)})`;
		const about = found.some(({ line, i }) => line.estimated?.includes(i)) ? "~" : "";
		const exact = chart.style !== "runs" ? exactAmount(found[0].line, found[0].i) : "";
		const isNews = exact.split(" ")[0] !== show(mean).split(" ")[0];
		const runs = chart.style === "runs" ? found.filter(({ line, i }) => exactAmount(line, i)) : [];
		return [tooltipRow(label, about + show(mean) + range, isNews ? exact : ""), ...runs.map(({ line, i }) =>
			html("div", { class: "run" }, `${timeline.clock.placeOf(line, i)}: ${exactAmount(line, i)}`))];
	});
}
