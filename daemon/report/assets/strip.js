// The strip above a timeline's charts: its phases, and a mark for each event.
/* global attachDetails, html, svg, textTable */
/* exported Strip */

const STRIP_HEIGHT = 36;

class Strip {
	/** @param {TimelineView} timeline */
	constructor(timeline) {
		this.timeline = timeline;
		this.plot = svg("svg", { class: "plot" });
		/** The same events as a table, if the timeline has tables. */
		this.eventList = html("div");
		/** @type {Detail[]} */
		this.details = [];
		attachDetails(this.plot, "Phases and events", () => this.details);
	}

	/**
	 * @param {Phase} phase
	 * @param {Frame} frame
	 * @returns {Detail} its label, which zooms to it
	 */
	phaseLabel(phase, frame) {
		const x = frame.x(Math.max(phase.start, this.timeline.from));
		const width = Math.max(0.5, frame.x(Math.min(phase.end, this.timeline.to)) - x - 1);
		const label = svg("svg", { class: "phase-label", x, width, y: 0, height: 20 },
			svg("rect", { width, height: 20, rx: 3 }),
			svg("text", { x: 6, y: 14 }, width > 18 ? phase.name : ""));
		return {
			element: label,
			content: () => [`${phase.name}: ${this.timeline.clock.clockOf(phase.start, phase.end)}`],
			choose: () => this.timeline.zoom(phase.start, phase.end),
		};
	}

	/**
	 * @param {Mark} mark
	 * @param {Frame} frame
	 * @param {boolean} isWorst the longest stall in view
	 * @returns {Detail}
	 */
	eventMark({ at, kind, text }, frame, isWorst) {
		const outlines = { oom: "m0,-6l6,6l-6,6l-6,-6z", stall: isWorst ? "m-7,-6h14l-7,12z" : "m-4,-3h8l-4,7z" };
		const d = `M${frame.x(at).toFixed(1)},29${outlines[kind] ?? "m-3,-3h6v6h-6z"}`;
		return {
			element: svg("path", { class: isWorst ? "mark worst" : "mark", "data-kind": kind, d }),
			content: () => [this.timeline.clock.describeTime(at, at, true), text],
		};
	}

	draw() {
		const { timeline } = this;
		const frame = timeline.frame(0, STRIP_HEIGHT);
		const [, shown] = timeline.set.dataset.scope.match(/^cgroup:(.*?)\/?$/s) ?? [];
		const isHere = (/** @type {Mark} */ { kind, cgroup }) =>
			kind !== "stall" || shown === undefined || `${cgroup}/`.startsWith(`${shown}/`);
		const events = timeline.data.events.filter((event) => event.at >= timeline.from && event.at <= timeline.to && isHere(event))
			.sort((a, b) => a.at - b.at);
		const longest = Math.max(...events.map(({ ns }) => ns ?? 0));
		const phases = timeline.visiblePhases().map((phase) => this.phaseLabel(phase, frame));
		const marks = events.map((event) => this.eventMark(event, frame, event.ns === longest));
		// The graver lie over the others.
		const gravity = (/** @type {Mark} */ { kind, ns }) => kind === "oom" ? Number.MAX_VALUE : ns ?? 0;
		const layers = events.map((event, index) => ({ event, ...marks[index] }))
			.sort((a, b) => gravity(a.event) - gravity(b.event));
		this.details = [...phases, ...marks];
		this.plot.setAttribute("viewBox", `0 0 ${timeline.width} ${STRIP_HEIGHT}`);
		this.plot.replaceChildren(
			svg("text", { class: "value", x: frame.left - 8, y: 14 }, "phase"),
			svg("text", { class: "value", x: frame.left - 8, y: 32 }, events.length ? "events" : ""),
			...[...phases, ...layers].map(({ element }) => element));
		this.eventList.replaceChildren(!timeline.hasTables || !events.length ? "" : textTable(["time", "phase", "event"],
			events.map(({ at, text }) => [timeline.clock.clockOf(at, at, true), timeline.clock.phaseAt(at)?.name ?? "", text])));
	}
}
