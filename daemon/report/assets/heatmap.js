// Latency heat maps. Row n holds the events that took from 2^n up to 2^(n+1) ns.

const HEAT_SHADES = 7;

/**
 * @param {Chart} chart
 * @returns {{bin: number, row: number, count: number, rate: number}[]} the cells that aren't empty
 */
function heatCells(chart) {
	const { start, end } = chart.lines[0].bins;
	return chart.cells.flatMap(([lowest, ...counts], bin) => counts.flatMap((count, index) =>
		count ? [{ bin, row: lowest + index, count, rate: count / (end[bin] - start[bin]) }] : []));
}

/**
 * @param {number[]} values
 * @returns {[number, number]} the lowest and the highest
 */
function extent(values) {
	return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/**
 * @param {{rate: number}[]} cells
 * @returns {[number, number]} the rates of the two outermost shades, at least tenfold apart
 */
function heatRange(cells) {
	const [low, high] = extent(cells.map((cell) => cell.rate));
	return [Math.min(low, high / 10), high];
}

/**
 * @param {Chart} chart
 * @param {Frame} frame
 * @returns {{first: number, last: number, y: (row: number) => number}} at least six rows
 */
function heatRows(chart, frame) {
	const [lowest, highest] = extent(heatCells(chart).map((cell) => cell.row));
	const first = Math.max(0, Math.min(lowest, highest - 5));
	const height = (frame.bottom - frame.top) / (highest + 1 - first);
	return { first, last: highest, y: (row) => frame.bottom - (row - first) * height };
}

/**
 * @param {Chart} chart
 * @param {Line[]} _lines
 * @param {Frame} frame
 * @returns {Drawing}
 */
function drawHeat(chart, _lines, frame) {
	const { start, end } = chart.lines[0].bins;
	const cells = heatCells(chart);
	const { first, last, y } = heatRows(chart, frame);
	const [rarest, commonest] = heatRange(cells).map(Math.log);
	const outlines = Array.from({ length: HEAT_SHADES }, () => "");
	for (const { bin, row, rate } of cells) {
		if (end[bin] <= frame.from || start[bin] >= frame.to)
			continue;
		const share = (Math.log(rate) - rarest) / (commonest - rarest);
		const left = frame.x(start[bin]);
		const right = Math.max(frame.x(end[bin]), left + 1);
		outlines[Math.min(HEAT_SHADES - 1, Math.floor(share * HEAT_SHADES))] +=
			`M${left.toFixed(1)},${y(row).toFixed(1)}V${y(row + 1).toFixed(1)}` +
			`H${right.toFixed(1)}V${y(row).toFixed(1)}Z`;
	}
	const factors = last - first < 10 ? [1, 3] : [1];
	const lengths = multiples(0, 19, last - first < 28 ? 1 : 2)
		.flatMap((power) => factors.map((factor) => factor * 10 ** power))
		.filter((ns) => ns >= 2 ** first && ns <= 2 ** (last + 1));
	return {
		shapes: outlines.map((d, shade) => svg("path", { class: `cell h${shade}`, d })),
		ticks: lengths.map((ns) => ({ y: y(Math.log2(ns)), label: formatTick(ns, "ns") })),
	};
}

/**
 * @param {Chart} chart
 * @returns {HTMLElement} the shades, between the rates that they stand for
 */
function heatLegend(chart) {
	const [low, high] = heatRange(heatCells(chart));
	const shades = Array.from({ length: HEAT_SHADES }, (_, shade) => html("i", { class: `h${shade}` }));
	return html("span", { class: "ramp" },
		formatTick(low, ""), html("span", {}, ...shades), `${formatTick(high, "")} a second`);
}

/**
 * @param {number} row
 * @returns {string}
 */
function heatRowName(row) {
	return `${formatTick(2 ** row, "ns")} to ${formatTick(2 ** (row + 1), "ns")}`;
}

/**
 * @param {Chart} chart
 * @param {Frame} frame
 * @param {number} seconds
 * @param {number} pointerY
 * @returns {HTMLElement[]} a tooltip's rows
 */
function describeHeat(chart, frame, seconds, pointerY) {
	const bin = binAt(chart.lines[0].bins, seconds);
	if (bin < 0 || chart.lines[0].mean[bin] === null)
		return [tooltipRow(["events"], formatValue(null, ""))];
	const { first, last, y } = heatRows(chart, frame);
	let row = first;
	while (row < last && y(row + 1) > pointerY)
		row++;
	const [lowest = 0, ...counts] = chart.cells[bin];
	const about = chart.lines[0].estimated?.includes(bin) ? "~" : "";
	return [
		tooltipRow([heatRowName(row)], `${about}${counts[row - lowest] ?? 0} events`),
		tooltipRow(["any length"], `${about}${counts.reduce((a, b) => a + b, 0)} events`),
	];
}
