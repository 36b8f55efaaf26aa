// Charts on one time axis: whose they are, and zoom and hover for all together.

/**
 * @typedef {{name: string, start: number, end: number, shaded?: boolean}} Phase
 * @typedef {{at: number, gap: number, kind: string, text: string, ns?: number, cgroup?: string}} Mark
 *
 * @typedef {object} Run one that is overlaid
 * @property {number} id
 * @property {number} firstNumber of its lines
 * @property {[from: number, shift: number][]} shifts by how much the axis is ahead of its own time
 *
 * @typedef {object} Timeline
 * @property {number} start seconds
 * @property {number} end
 * @property {number | null} started the Unix time of second 0
 * @property {boolean} aligned whether runs are overlaid, so that time restarts with each phase
 * @property {Phase[]} phases
 * @property {Mark[]} events
 * @property {Run[]} runs
 * @property {number} samples of the longest line; this and the rest are of the set that is shown
 * @property {Bins[]} axes
 * @property {Chart[]} charts
 */

const LEAST_DRAG_PX = 5;
const LEAST_SPAN_S = 0.01;
/** Single samples are drawn once a line has no more than this many in view, or twice its bins. */
const MOST_SAMPLES_DRAWN = 1000;
const SAMPLES_AROUND_A_STALL = 40;

class TimelineView {
	/** @param {HTMLElement} element holds the data, and a [data-scope] for each set of charts */
	constructor(element) {
		this.element = element;
		/** @type {Timeline} */
		this.data = dataOf(element);
		this.from = this.data.start;
		this.to = this.data.end;
		this.width = 0;
		/** @type {number | null} where a drag began */
		this.anchor = null;
		/** The time at which the keyboard is. */
		this.cursor = this.from;
		this.hasTables = false;
		/** Counts what was asked for, so that a slow answer can't replace a later one. */
		this.turns = { set: 0, samples: 0 };
		this.data.phases.forEach((phase, index) => { phase.shaded = index % 2 === 1; });
		/** @type {HTMLElement[]} */
		this.sets = [...element.querySelectorAll(":scope > [data-scope]")];
		/** @type {ChartView[]} */
		this.charts = [];
		this.clock = new Clock(this);
		this.strip = new Strip(this);
		element.prepend(html("div", { class: "strip" }, this.controls(), this.strip.plot));
		element.append(this.strip.eventList);
		this.showSet(this.sets[0], dataOf(this.sets[0]));
		/** @type {Promise<void>} settles once the samples in view are drawn */
		this.ready = this.openSamples();
	}

	/** @returns {HTMLElement} */
	controls() {
		const button = (/** @type {string} */ text, /** @type {Attributes} */ attributes, /** @type {() => void} */ act) => {
			const element = html("button", attributes, text);
			element.addEventListener("click", act);
			return element;
		};
		const zoomBy = (/** @type {number} */ factor) => this.zoomAround(
			this.cursor > this.from && this.cursor < this.to ? this.cursor : (this.from + this.to) / 2,
			(this.to - this.from) * factor);
		this.chooser = html("select", { "aria-label": "Whose charts" },
			...this.sets.map(({ dataset }) => html("option", { value: dataset.scope }, dataset.title)));
		this.chooser.addEventListener("change", () => this.choose(this.chooser.value));
		const out = button("−", { "aria-label": "Zoom out" }, () => zoomBy(KEY_ZOOM));
		this.reset = button("Reset zoom", { class: "reset", hidden: "" }, () => {
			// It hides itself, and would take the focus along.
			out.focus({ preventScroll: true });
			this.zoom(this.data.start, this.data.end);
		});
		this.notice = html("span", { class: "notice" });
		return html("div", { class: "controls" },
			this.sets.length > 1 || this.sets[0].dataset.scope !== "system" ? this.chooser : "",
			button("+", { "aria-label": "Zoom in" }, () => zoomBy(1 / KEY_ZOOM)),
			out, this.reset, this.notice);
	}

	/**
	 * @param {HTMLElement} set
	 * @param {{samples: number, axes: Bins[], charts: Chart[]}} data
	 */
	showSet(set, data) {
		for (const view of this.charts)
			view.element.remove();
		for (const each of this.sets)
			each.hidden = each !== set;
		this.set = set;
		this.chooser.value = set.dataset.scope;
		Object.assign(this.data, data);
		this.samples = new SampleStore(document.getElementById(`samples-${set.id}`));
		this.charts = this.data.charts.map((chart) => this.addChart(chart));
	}

	/**
	 * Redraws the charts for a cgroup, the workload or the system, at the same zoom.
	 * @param {string} scope
	 * @returns {Promise<void>}
	 */
	choose(scope) {
		const set = this.sets.find(({ dataset }) => dataset.scope === scope);
		const turn = ++this.turns.set;
		const held = dataOf(set);
		this.ready = Promise.resolve(typeof held === "string" ? unpackJson(held) : held).then((data) => {
			if (turn !== this.turns.set)
				return undefined;
			this.showSet(set, data);
			listContents();
			return this.zoom(this.from, this.to);
		});
		return this.ready;
	}

	/**
	 * Follows a link from a table.
	 * @param {{scope?: string, at?: string}} link
	 */
	async follow({ scope, at }) {
		if (scope)
			await this.choose(scope);
		if (at === undefined) {
			this.element.scrollIntoView();
			this.chooser.focus({ preventScroll: true });
			return;
		}
		await this.zoomAround(Number(at), SAMPLES_AROUND_A_STALL * (this.data.end - this.data.start) / this.data.samples);
		const view = this.charts.find(({ chart }) => chart.id.startsWith("stall")) ?? this.charts[0];
		view.element.scrollIntoView({ block: "center" });
		view.putCursor(Number(at));
	}

	/**
	 * Swaps the bins in view for their samples, if those are few enough to draw.
	 * @returns {Promise<void>}
	 */
	async openSamples() {
		const { from, to, data } = this;
		const turn = ++this.turns.samples;
		const bins = Math.max(...data.axes.map((axis) => axis.end.length));
		const isNear = data.samples * (to - from) / (data.end - data.start) <= Math.max(MOST_SAMPLES_DRAWN, 2 * bins);
		const charts = isNear ? await this.samples.open(data.charts, from, to) : data.charts;
		if (turn !== this.turns.samples)
			return;
		const isStale = this.charts.some((view, index) => view.chart !== charts[index]);
		this.charts.forEach((view, index) => { view.chart = charts[index]; });
		const lacking = isNear ? charts.filter((chart) => this.lacksSamples(chart)) : [];
		const whose = lacking.every(({ style }) => style === "heat") ? " of the heat maps" : "";
		const cut = data.aligned ? "--phase +FROM..TO" : `RUN@+${Math.floor(from)}s..${Math.ceil(to)}s`;
		this.notice.textContent = lacking.length ? `The page had no room for every sample${whose} here. A report on ${cut} has.` : "";
		if (isStale && this.width)
			this.draw();
	}

	/**
	 * @param {Chart} chart whose samples have been opened
	 * @returns {boolean} whether some bin in view still stands for several
	 */
	lacksSamples({ lines, cells }) {
		return lines.some((line) => stretchesOf(line, this).flat().some((i) =>
			line.amounts[i] === undefined && (cells ? cells[i].length > 1 : line.max && line.min[i] !== line.max[i])));
	}

	/** @param {boolean} wanted puts a table of values under each chart, and lists the events */
	showTables(wanted) {
		this.hasTables = wanted;
		if (this.width)
			this.draw();
	}

	/**
	 * @param {Chart} chart
	 * @returns {ChartView}
	 */
	addChart(chart) {
		for (const line of withTotal(chart)) {
			line.bins = this.data.axes[line.axis];
			line.run = this.data.runs.findLast(({ firstNumber }) => firstNumber <= line.number);
		}
		const view = new ChartView(chart, this);
		view.putCursor = attachCursor(view, this);
		this.set.querySelector(`[data-charts=${chart.section}]`).append(view.element);
		view.plot.addEventListener("pointerdown", (event) => this.press(view, event));
		view.plot.addEventListener("pointermove", (event) => this.hover(view, event));
		view.plot.addEventListener("pointerup", (event) => this.release(view, event));
		view.plot.addEventListener("pointercancel", () => this.leave());
		view.plot.addEventListener("pointerleave", (event) => {
			if (takesTooltipAlong(event))
				this.leave();
		});
		view.plot.addEventListener("dblclick", () => this.zoom(this.data.start, this.data.end));
		return view;
	}

	/** @param {number} width */
	resize(width) {
		this.width = width;
		this.draw();
	}

	/**
	 * @param {number} top
	 * @param {number} bottom
	 * @returns {Frame}
	 */
	frame(top, bottom) {
		const { from, to } = this;
		const [left, right] = [60, this.width - 2];
		const x = (/** @type {number} */ seconds) =>
			Math.max(-1e4, Math.min(1e4 + right, left + (right - left) * (seconds - from) / (to - from)));
		return { from, to, left, right, top, bottom, x };
	}

	/** @returns {Phase[]} */
	visiblePhases() {
		return this.data.phases.filter((phase) => phase.end > this.from && phase.start < this.to);
	}

	/**
	 * @param {Frame} frame
	 * @returns {SVGElement[]}
	 */
	timeLabels(frame) {
		const room = 30;
		const step = clockStep((this.to - this.from) * 72 / (frame.right - frame.left));
		const origins = this.data.aligned ? this.visiblePhases() : [{ start: 0, end: Infinity }];
		return origins.flatMap(({ start, end }) =>
			multiples(Math.max(0, this.from - start), Math.min(end, this.to) - start, step)
				.map((seconds) => ({ x: frame.x(start + seconds), text: formatClock(seconds, step) }))
				.filter(({ x }) => x < frame.x(end) - 1.5 * room && x < frame.right - room / 1.5))
			.map(({ x, text }) => svg("text", { class: "time", x, y: frame.bottom + 15 }, text));
	}

	draw() {
		this.strip.draw();
		this.reset.hidden = this.from === this.data.start && this.to === this.data.end;
		for (const chart of this.charts)
			chart.draw();
		if (this.hasTables)
			fitTables();
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 * @returns {Promise<void>}
	 */
	zoom(from, to) {
		this.from = from;
		this.to = Math.max(to, from + LEAST_SPAN_S);
		this.leave();
		this.draw();
		return this.ready = this.openSamples();
	}

	/**
	 * @param {number} seconds
	 * @param {number} span
	 * @returns {Promise<void>}
	 */
	zoomAround(seconds, span) {
		const { start, end } = this.data;
		if (span >= end - start)
			return this.zoom(start, end);
		const from = Math.max(start, Math.min(end - span, seconds - span / 2));
		return this.zoom(from, from + span);
	}

	/**
	 * Marks a moment, a stretch of time or, with null, nothing in every chart.
	 * @param {number | null} from
	 * @param {number} [to]
	 */
	markAll(from, to) {
		for (const chart of this.charts)
			chart.mark(from, to);
	}

	/**
	 * @param {ChartView} view
	 * @param {PointerEvent} event
	 * @returns {number} the time under the pointer, within what is shown
	 */
	timeAt({ plot, frame }, event) {
		const x = event.clientX - plot.getBoundingClientRect().left;
		const share = Math.max(0, Math.min(1, (x - frame.left) / (frame.right - frame.left)));
		return this.from + share * (this.to - this.from);
	}

	/**
	 * @param {ChartView} view
	 * @param {PointerEvent} event
	 */
	press(view, event) {
		if (event.button !== 0)
			return;
		view.plot.setPointerCapture(event.pointerId);
		this.cursor = this.anchor = this.timeAt(view, event);
		this.hover(view, event);
	}

	/**
	 * @param {ChartView} view
	 * @param {PointerEvent} event
	 */
	hover(view, event) {
		const seconds = this.timeAt(view, event);
		showTooltip(event, view.describe(seconds, event.clientY - view.plot.getBoundingClientRect().top));
		this.markAll(this.anchor ?? seconds, seconds);
	}

	/**
	 * @param {ChartView} view
	 * @param {PointerEvent} event
	 */
	release(view, event) {
		const [anchor, seconds] = [this.anchor, this.timeAt(view, event)];
		this.anchor = null;
		if (anchor !== null && Math.abs(view.frame.x(seconds) - view.frame.x(anchor)) >= LEAST_DRAG_PX)
			this.zoom(Math.min(anchor, seconds), Math.max(anchor, seconds));
	}

	leave() {
		this.anchor = null;
		hideTooltip();
		this.markAll(null);
	}
}
