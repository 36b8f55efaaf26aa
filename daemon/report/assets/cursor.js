// The keyboard in a chart: a cursor that goes from sample to sample, and zoom around it.
/* global binAt, firstBinAfter, heatRows, onKeys, peakOf, showTooltipAt */
/* exported attachCursor */

const KEY_ZOOM = 4;
const KEY_STRIDE = 10;
const BINS_AROUND_A_PEAK = 3;

/**
 * @param {ChartView} view
 * @param {number} seconds
 * @param {number} steps
 * @returns {number} the middle of the bin that is so many bins on, in the line that is finest there
 */
function stepFrom(view, seconds, steps) {
	const candidates = view.lines.flatMap(({ bins }) => {
		const isInside = binAt(bins, seconds) >= 0;
		const index = firstBinAfter(bins, seconds) + steps - Number(!isInside && steps > 0);
		const bin = Math.max(0, Math.min(bins.end.length - 1, index));
		const middle = (bins.start[bin] + bins.end[bin]) / 2;
		return (middle - seconds) * steps > 0 ? [{ middle, isInside, length: bins.end[bin] - bins.start[bin] }] : [];
	});
	const inside = candidates.filter(({ isInside }) => isInside);
	// Overlaid runs have bins of much the same length, and the first line then leads.
	return (inside.length ? inside : candidates)
		.reduce((best, next) => next.length < best.length / 2 ? next : best, { middle: seconds, length: Infinity }).middle;
}

/**
 * @param {ChartView} view
 * @param {TimelineView} timeline
 * @returns {(seconds: number) => void} puts the cursor at a time
 */
function attachCursor(view, timeline) {
	const { plot } = view;
	let row = Infinity;
	const show = () => {
		const seconds = timeline.cursor = Math.max(timeline.from, Math.min(timeline.to, timeline.cursor));
		let y = view.height / 2;
		if (view.chart.style === "heat") {
			const rows = heatRows(view.chart, view.frame);
			row = Math.max(rows.first, Math.min(rows.last, row));
			y = rows.y(row + 0.5);
		}
		timeline.markAll(seconds, seconds);
		showTooltipAt(plot, () => {
			const box = plot.getBoundingClientRect();
			return { clientX: box.left + view.frame.x(seconds), clientY: box.top + y };
		}, view.describe(seconds, y));
	};
	const goTo = async (/** @type {number} */ seconds, span = timeline.to - timeline.from) => {
		timeline.cursor = seconds;
		if (span !== timeline.to - timeline.from || seconds < timeline.from || seconds > timeline.to)
			await timeline.zoomAround(seconds, span);
		if (document.activeElement === plot)
			show();
	};
	const zoom = (/** @type {number} */ factor) => goTo(timeline.cursor, (timeline.to - timeline.from) * factor);
	const climb = (/** @type {number} */ rows) => {
		row += rows;
		show();
	};
	const step = (/** @type {KeyboardEvent} */ { shiftKey }, /** @type {number} */ direction) =>
		goTo(stepFrom(view, timeline.cursor, direction * (shiftKey ? KEY_STRIDE : 1)));
	const findPeak = () =>
		peakOf(view.chart.total && !view.hidden.size ? [view.chart.total] : view.lines, view.frame);
	// A bin of several samples doesn't tell when its peak was, so zoom in on it first.
	const goToPeak = async () => {
		let peak = findPeak();
		if (peak?.line.max && peak.line.min[peak.bin] !== peak.value) {
			await timeline.zoomAround((peak.from + peak.to) / 2, BINS_AROUND_A_PEAK * (peak.to - peak.from));
			peak = findPeak();
		}
		await goTo(peak ? (peak.from + peak.to) / 2 : timeline.cursor);
	};
	const inset = () => (timeline.to - timeline.from) * 1e-6;
	/** @type {Record<string, (event: KeyboardEvent) => void>} */
	const keys = {
		"ArrowLeft": (event) => step(event, -1),
		"ArrowRight": (event) => step(event, 1),
		"Home": () => goTo(timeline.from + inset()),
		"End": () => goTo(timeline.to - inset()),
		"+": () => zoom(1 / KEY_ZOOM),
		"=": () => zoom(1 / KEY_ZOOM),
		"-": () => zoom(KEY_ZOOM),
		"0": () => zoom(Infinity),
		"p": goToPeak,
		"Escape": () => timeline.leave(),
		...(view.chart.style === "heat" ? { ArrowUp: () => climb(1), ArrowDown: () => climb(-1) } : {}),
	};
	plot.addEventListener("focus", () => plot.matches(":focus-visible") && show());
	plot.addEventListener("blur", () => timeline.markAll(null));
	onKeys(plot, keys);
	return (seconds) => {
		timeline.cursor = seconds;
		plot.focus({ preventScroll: true });
		show();
	};
}
