// What hovering over a chart would show, as a table: for paper, and for those who ask for it.
/* global exactAmount, firstBinAfter, formatTick, formatValue, heatRowName, html, linesByName,
   stretchesOf, swatch, UNITS, withTotal */
/* exported peakOf, textTable, valuesTable */

/** @typedef {{from: number, to: number}} Period */

const VALUE_COLUMNS = 8;

/**
 * @param {(Node | string)[]} headings
 * @param {(Node | string)[][]} rows
 * @returns {HTMLElement}
 */
function textTable(headings, rows) {
	const cells = (/** @type {string} */ tag, /** @type {(Node | string)[]} */ row) =>
		html("tr", {}, ...row.map((cell) => html(tag, {}, cell)));
	return html("div", { class: "values" }, html("table", {},
		html("thead", {}, cells("th", headings)), html("tbody", {}, ...rows.map((row) => cells("td", row)))));
}

/**
 * @param {Line[]} lines
 * @param {Frame} frame
 * @returns {(Period & {value: number, line: Line, bin: number}) | null} the highest sample in view
 */
function peakOf(lines, frame) {
	let peak = null;
	for (const line of lines)
		for (const bin of stretchesOf(line, frame).flat()) {
			const value = (line.max ?? line.mean)[bin];
			if (!peak || value > peak.value)
				peak = { value, line, bin, from: line.bins.start[bin], to: line.bins.end[bin] };
		}
	return peak;
}

/**
 * @param {Line} line
 * @param {Period} period
 * @returns {number[]} the bins whose middle lies in it, or else the one that covers it
 */
function binsIn({ bins }, { from, to }) {
	const touching = [];
	for (let i = firstBinAfter(bins, from); bins.start[i] < to; i++)
		touching.push(i);
	const inside = touching.filter((i) => bins.start[i] + bins.end[i] >= 2 * from && bins.start[i] + bins.end[i] < 2 * to);
	return inside.length ? inside : touching.filter((i) => bins.start[i] <= (from + to) / 2 && bins.end[i] > (from + to) / 2);
}

/**
 * @param {Line[]} lines
 * @param {Frame} frame
 * @returns {(Period & {isSample: boolean})[]} a few stretches that cover the view, each of whole bins of its finest line
 */
function periodsOf(lines, frame) {
	const { bins, visible } = lines.map((line) => ({ bins: line.bins, visible: binsIn(line, frame) }))
		.reduce((a, b) => b.visible.length > a.visible.length ? b : a);
	const count = Math.min(VALUE_COLUMNS, visible.length);
	return Array.from({ length: count }, (_, index) => ({
		from: bins.start[visible[Math.floor(index * visible.length / count)]],
		to: bins.end[visible[Math.floor((index + 1) * visible.length / count) - 1]],
		isSample: count === visible.length,
	}));
}

/**
 * @param {Line[]} lines of one name
 * @param {Period & {isSample: boolean}} period
 * @param {string} unit
 * @returns {string} their mean over the time that was measured
 */
function meanIn(lines, period, unit) {
	const known = lines.flatMap((line) => binsIn(line, period).filter((i) => line.mean[i] !== null)
		.map((i) => ({ line, i, seconds: line.bins.end[i] - line.bins.start[i] })));
	if (!known.length)
		return "-";
	const mean = known.reduce((sum, { line, i, seconds }) => sum + line.mean[i] * seconds, 0) /
		known.reduce((sum, { seconds }) => sum + seconds, 0);
	const about = known.some(({ line, i }) => line.estimated?.includes(i)) ? "~" : "";
	const amounts = period.isSample ? known.map(({ line, i }) => exactAmount(line, i)).filter(Boolean) : [];
	const isPart = lines.some((line) => binsIn(line, period).some((i) => line.mean[i] === null));
	return about + formatTick(mean, unit) + (isPart ? " for a part" : "") + (amounts.length ? ` (${amounts.join(", ")})` : "");
}

/**
 * @param {ChartView} view
 * @param {Period[]} periods
 * @returns {(Node | string)[][]}
 */
function lineRows({ chart, frame, timeline }, periods) {
	return linesByName(withTotal(chart)).map(([name, named]) => {
		const peak = peakOf(named, frame);
		const exact = peak && exactAmount(peak.line, peak.bin);
		const about = peak?.line.estimated?.includes(peak.bin) ? "~" : "";
		const highest = peak?.value > 0 ?
			`${about}${formatValue(peak.value, chart.unit)}${exact ? ` (${exact})` : ""}, ${timeline.clock.placeOf(peak.line, peak.bin)}` : "";
		return [html("span", {}, swatch(named[0].color), name),
			...periods.map((period) => meanIn(named, period, chart.unit)), highest];
	});
}

/**
 * @param {Chart} chart
 * @param {Period[]} periods
 * @returns {string[][]} the events of each length, the longest first
 */
function heatTableRows({ lines: [line], cells }, periods) {
	const columns = periods.map((period) => {
		const known = binsIn(line, period).filter((i) => line.mean[i] !== null);
		const sums = [];
		for (const [lowest, ...counts] of known.map((i) => cells[i]))
			counts.forEach((count, index) => { sums[lowest + index] = (sums[lowest + index] ?? 0) + count; });
		const about = (known.length < binsIn(line, period).length ? ">=" : "") +
			(known.some((i) => line.estimated?.includes(i)) ? "~" : "");
		return { sums, isKnown: known.length > 0, about };
	});
	return Array.from({ length: 64 }, (_, index) => 63 - index)
		.filter((row) => columns.some(({ sums }) => sums[row]))
		.map((row) => [heatRowName(row),
			...columns.map(({ sums, isKnown, about }) => isKnown ? `${about}${sums[row] ?? 0}` : "-")]);
}

/**
 * @param {ChartView} view that has been drawn
 * @returns {HTMLElement} for the time in view
 */
function valuesTable(view) {
	const periods = periodsOf(view.chart.lines, view.frame);
	const times = periods.map(({ from, to }) => view.timeline.clock.periodOf(from, to));
	if (view.chart.style === "heat")
		return textTable(["events", ...times], heatTableRows(view.chart, periods));
	return textTable([view.chart.unit in UNITS ? "mean" : `mean, ${view.chart.unit}`, ...times, "highest"], lineRows(view, periods));
}
