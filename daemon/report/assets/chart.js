// One chart of a timeline: its caption, legend and axes around what plot.js or heatmap.js draws.

const CHART_HEIGHT = 132;
const FLAT_CHART_HEIGHT = 40;
const DRAW = { lines: drawLines, runs: drawLines, stack: drawStack, heat: drawHeat };

/**
 * @param {Frame} frame
 * @param {number} from
 * @param {number} to
 * @param {string} kind a class name
 * @returns {SVGElement} a band over the chart's height, at least a pixel wide
 */
function band(frame, from, to, kind) {
	const x = frame.x(from);
	const width = Math.max(1, frame.x(to) - x);
	return svg("rect", { class: kind, x, width, y: frame.top, height: frame.bottom - frame.top });
}

/**
 * @param {Frame} frame
 * @param {SVGElement[]} shapes
 * @returns {SVGElement} the shapes, cut off at the sides of the frame
 */
function clipped(frame, shapes) {
	const [width, height] = [frame.right - frame.left, frame.bottom + 2];
	return svg("svg", { x: frame.left, width, height, viewBox: `${frame.left} 0 ${width} ${height}` },
		...shapes);
}

/**
 * @param {Chart} chart
 * @returns {boolean} whether free memory would leave the other kinds too thin to read
 */
function dwarfsTheRest({ lines, total }) {
	const free = lines.length > 2 && total && lines.find((line) => line.name === "free");
	return Boolean(free) && free.mean.every((value, i) => value > 0.75 * total.mean[i]);
}

class ChartView {
	/**
	 * @param {Chart} chart
	 * @param {TimelineView} timeline
	 */
	constructor(chart, timeline) {
		/** @type {Chart} the timeline swaps it for one with single samples */
		this.chart = chart;
		this.timeline = timeline;
		/** @type {Set<string>} the names that are switched off */
		this.hidden = new Set(dwarfsTheRest(chart) ? ["free"] : []);
		this.plot = svg("svg", { class: "plot", role: "application", tabindex: 0, "aria-label": chart.title });
		this.cursor = svg("rect", { class: "cursor", width: 0 });
		const flat = chart.lines.every((line) => line.mean.every((value) => !value));
		this.height = flat ? FLAT_CHART_HEIGHT : CHART_HEIGHT;
		const named = chart.style !== "heat" && !(chart.unit in UNITS) ? chart.unit : "";
		const subtitle = [named, chart.note, flat && "zero throughout"].filter(Boolean).join(" · ");
		const caption = this.caption = html("figcaption", {},
			html("span", {}, html("b", {}, chart.title), html("small", {}, subtitle)), this.legend());
		this.element = html("figure", { class: chart.style, "data-chart": chart.id }, caption, this.plot);
	}

	/** @returns {Line[]} */
	get lines() {
		return this.chart.lines.filter((line) => !this.hidden.has(line.name));
	}

	/** @returns {HTMLElement} */
	legend() {
		if (this.chart.style === "heat")
			return heatLegend(this.chart);
		const colors = new Map(this.chart.lines.map((line) => [line.name, line.color]));
		const buttons = [...colors].map(([name, color]) => {
			const button = html("button", { "aria-pressed": String(!this.hidden.has(name)) }, swatch(color), name);
			button.addEventListener("click", () => {
				if (!this.hidden.delete(name))
					this.hidden.add(name);
				button.setAttribute("aria-pressed", String(!this.hidden.has(name)));
				this.draw();
			});
			return button;
		});
		const missing = [...new Set(this.chart.missing)]
			.map((name) => colors.has(name) ? `some runs of ${name}` : name);
		const absent = missing.length ? [html("em", {}, `not measured: ${missing.join(", ")}`)] : [];
		return html("span", { class: "legend" }, ...buttons, ...absent);
	}

	/**
	 * @param {Frame} frame
	 * @returns {SVGElement[]} hatching wherever no line has a value
	 */
	unmeasured(frame) {
		const known = this.chart.lines.flatMap((line) => stretchesOf(line, frame).map((stretch) =>
			[line.bins.start[stretch[0]], line.bins.end[stretch.at(-1)]]));
		const shapes = [];
		let reached = frame.from;
		for (const [from, to] of [...known.sort((a, b) => a[0] - b[0]), [frame.to, frame.to]]) {
			if (frame.x(from) - frame.x(reached) >= 1)
				shapes.push(band(frame, reached, from, "unmeasured"));
			reached = Math.max(reached, to);
		}
		return shapes;
	}

	/**
	 * @param {Frame} frame
	 * @returns {SVGElement[]} stripes over whatever is an estimate
	 */
	estimated(frame) {
		const spans = this.lines.flatMap(({ bins, estimated = [] }) =>
			estimated.map((i) => [bins.start[i], bins.end[i]])).sort((a, b) => a[0] - b[0]);
		const joined = [];
		for (const [from, to] of spans) {
			if (joined.length && from <= joined.at(-1)[1])
				joined.at(-1)[1] = Math.max(joined.at(-1)[1], to);
			else
				joined.push([from, to]);
		}
		return joined.map(([from, to]) => band(frame, from, to, "estimated"));
	}

	draw() {
		const { timeline } = this;
		const frame = this.frame = timeline.frame(8, this.height - 22);
		const { shapes, ticks } = DRAW[this.chart.style](this.chart, this.lines, frame);
		const phases = timeline.visiblePhases().filter((phase) => phase.shaded)
			.map((phase) => band(frame, phase.start, phase.end, "phase"));
		const grid = ticks.map((tick) => gridLine(frame, tick));
		const gaps = timeline.data.events.filter((event) => event.gap)
			.map((event) => band(frame, event.at - event.gap, event.at, "unmeasured"));
		const kills = timeline.data.events.filter((event) => event.kind === "oom")
			.map((event) => band(frame, event.at, event.at, "oom"));
		const labels = ticks.map((tick) => tickLabel(frame, tick));
		this.plot.setAttribute("viewBox", `0 0 ${timeline.width} ${this.height}`);
		this.plot.replaceChildren(
			clipped(frame, [...phases, ...grid, ...this.unmeasured(frame), ...shapes,
				...this.estimated(frame), ...gaps, ...kills, this.cursor]),
			...labels, ...timeline.timeLabels(frame));
		// Single samples have a wider range of rates than their means.
		if (this.chart.style === "heat")
			this.caption.lastChild.replaceWith(this.legend());
		this.element.querySelector(".values")?.remove();
		if (timeline.hasTables && this.height === CHART_HEIGHT)
			this.element.append(valuesTable(this));
	}

	/**
	 * Marks a moment or, during a drag, a stretch of time.
	 * @param {number | null} from
	 * @param {number} [to]
	 */
	mark(from, to = from) {
		const cursor = from === null ? svg("rect") :
			band(this.frame, Math.min(from, to), Math.max(from, to), from === to ? "cursor" : "selection");
		this.cursor.replaceWith(cursor);
		this.cursor = cursor;
	}

	/**
	 * @param {number} seconds
	 * @param {number} pointerY
	 * @returns {HTMLElement[]} a tooltip's content
	 */
	describe(seconds, pointerY) {
		const { chart, timeline } = this;
		const [shortest] = chart.lines.map(({ bins, amounts }) => {
			const bin = binAt(bins, seconds);
			return { from: bins.start[bin], to: bins.end[bin], isSample: amounts?.[bin] !== undefined };
		}).filter(({ from }) => from !== undefined)
			.sort((a, b) => b.isSample - a.isSample || (a.to - a.from) - (b.to - b.from));
		const heading = shortest && chart.style !== "runs" ?
			timeline.clock.describeTime(shortest.from, shortest.to, shortest.isSample) : timeline.clock.describeTime(seconds, seconds);
		if (chart.style === "heat")
			return [heading, ...describeHeat(chart, this.frame, seconds, pointerY)];
		const fromTheTop = chart.style === "stack" ? withTotal(chart, this.lines).reverse() : this.lines;
		return [heading, ...describeLines(chart, fromTheTop, seconds, timeline)];
	}
}
