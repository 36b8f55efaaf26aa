// Times on a timeline in words: by its axis, by a run's own time, and by the wall clock.
/* global formatClock, html */
/* exported Clock */

class Clock {
	/** @param {TimelineView} timeline */
	constructor(timeline) {
		this.timeline = timeline;
	}

	/**
	 * @param {number} seconds
	 * @returns {Phase | undefined}
	 */
	phaseAt(seconds) {
		return this.timeline.data.phases.findLast(({ start }) => start <= seconds);
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 * @param {boolean} [isExact] gives the milliseconds, unless they are zero
	 * @param {number} [origin] by default the axis's
	 * @returns {string}
	 */
	clockOf(from, to, isExact = false, origin = this.timeline.data.aligned ? this.phaseAt((from + to) / 2)?.start ?? 0 : 0) {
		const isWhole = [from, to].every((at) => Math.abs(at - origin - Math.round(at - origin)) < 5e-4);
		const rough = (to - from) * 1.5 || (this.timeline.to - this.timeline.from) / this.timeline.width;
		const resolution = !isExact ? rough : isWhole ? 1 : 1e-3;
		return [...new Set([from, to].map((at) => formatClock(Math.max(0, at - origin), resolution)))].join(" to ");
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 * @returns {string} for a table, which must name the phases where each has a time of its own
	 */
	periodOf(from, to) {
		const { aligned, phases } = this.timeline.data;
		const [first, last] = [0.01, 0.99].map((share) => this.phaseAt(from + share * (to - from)) ?? phases[0]);
		if (!aligned || phases.length === 1)
			return this.clockOf(from, to);
		if (first === last)
			return `${first.name} ${this.clockOf(from, to, false, first.start)}`;
		const clock = (/** @type {number} */ seconds) => formatClock(Math.max(0, seconds), to - from);
		return `${first.name} ${clock(from - first.start)} to ${last.name} ${clock(to - last.start)}`;
	}

	/**
	 * @param {Line} line
	 * @param {number} bin
	 * @returns {string} its time since its run began, and where runs are overlaid, which run
	 */
	placeOf({ bins, amounts, run }, bin) {
		const [from, to] = [bins.start[bin], bins.end[bin]];
		const [, shift] = run ? run.shifts.findLast(([start]) => start <= (from + to) / 2) ?? run.shifts[0] : [0, 0];
		const clock = this.clockOf(from, to, amounts?.[bin] !== undefined, shift);
		return run ? `${clock} of run ${run.id}` : clock;
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 * @param {boolean} [isExact]
	 * @returns {HTMLElement} a tooltip's heading; the date is that of the end, as in the views
	 */
	describeTime(from, to, isExact = false) {
		const { started } = this.timeline.data;
		const date = started === null ? null : new Date(Math.round((started + to) * 1000)).toISOString();
		const wall = date && `${date.slice(0, 10)} ${date.slice(11, isExact ? 23 : 19).replace(".000", "")} UTC`;
		return html("div", { class: "when" },
			[this.phaseAt((from + to) / 2)?.name, this.clockOf(from, to, isExact), wall].filter(Boolean).join(" · "));
	}
}
