// Numbers with their units, and the ticks of axes.

/** @typedef {[size: number, suffix: string][]} Scale from the smallest unit up */

/** @type {Scale} */
const COUNTS = [[1, ""], [1e3, "k"], [1e6, "M"], [1e9, "G"], [1e12, "T"]];
/** @type {Scale} */
const BYTES = [[1, " B"], [2 ** 10, " KiB"], [2 ** 20, " MiB"], [2 ** 30, " GiB"], [2 ** 40, " TiB"]];
/** @type {Scale} */
const NANOSECONDS = [[1, " ns"], [1e3, " µs"], [1e6, " ms"], [1e9, " s"]];

/** @type {Record<string, {scale: Scale, tail: string}>} units that aren't plain counts */
const UNITS = {
	"bytes": { scale: BYTES, tail: "" },
	"bytes/s": { scale: BYTES, tail: "/s" },
	"ns": { scale: NANOSECONDS, tail: "" },
	"ns/s": { scale: NANOSECONDS, tail: "/s" },
	"%": { scale: [[1, "%"]], tail: "" },
};

/**
 * @param {number} value
 * @param {Scale} scale
 * @returns {[number, string]} the largest unit that the value fills
 */
function unitFor(value, scale) {
	return scale.findLast(([size]) => Math.abs(value) >= size * 0.9995) ?? scale[0];
}

/**
 * @param {number} value
 * @param {number} [digits] significant ones; the whole part is never rounded away
 * @returns {string}
 */
function formatNumber(value, digits = 3) {
	const wholeDigits = Math.abs(value).toFixed(0).length;
	return String(Number(value.toPrecision(Math.min(21, Math.max(digits, wholeDigits)))));
}

/**
 * For an axis: a count goes without the name of its unit, which the chart's title has.
 * @param {number} value
 * @param {string} unit
 * @returns {string}
 */
function formatTick(value, unit) {
	if (value === 0)
		return "0";
	const { scale, tail } = UNITS[unit] ?? { scale: COUNTS, tail: "" };
	const [size, suffix] = unitFor(value, scale);
	if (Math.abs(value) >= 1e15)
		return value.toExponential(2).replace(/\.?0*e\+/, "e") + scale[0][1] + tail;
	return formatNumber(value / size) + suffix + tail;
}

/**
 * @param {number | null} value
 * @param {string} unit
 * @returns {string}
 */
function formatValue(value, unit) {
	if (value === null)
		return "not measured";
	if (unit in UNITS)
		return formatTick(value, unit);
	return `${Math.abs(value) < 1e5 ? formatNumber(value) : formatTick(value, unit)} ${unit}`.trim();
}

/**
 * A time within a run, as m:ss or h:mm:ss.
 * @param {number} seconds
 * @param {number} resolution the smallest difference that must show, in seconds
 * @returns {string}
 */
function formatClock(seconds, resolution) {
	const decimals = Math.min(3, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9)));
	const rounded = Number(seconds.toFixed(decimals));
	const minutes = Math.floor(rounded / 60);
	const tail = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
	if (minutes < 60)
		return `${minutes}:${tail}`;
	return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${tail}`;
}

/**
 * @param {number} least
 * @returns {number} the first of 1, 2, 5, 10 ... that is at least as large
 */
function roundStep(least) {
	const power = 10 ** Math.floor(Math.log10(least));
	return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999999);
}

/**
 * @param {number} least seconds
 * @returns {number} a step that is round on a clock
 */
function clockStep(least) {
	const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
	if (least <= 1)
		return roundStep(least);
	return steps.find((step) => step >= least) ?? 86400 * roundStep(least / 86400);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} step
 * @returns {number[]} the multiples of the step in that range
 */
function multiples(from, to, step) {
	const first = Math.ceil(from / step - 1e-9);
	const count = Math.floor(to / step + 1e-9) - first + 1;
	return Array.from({ length: count }, (_, index) => (first + index) * step);
}

/**
 * @param {number} highest
 * @param {string} unit
 * @returns {number[]} ticks from 0 to a round value at or above the highest
 */
function valueTicks(highest, unit) {
	if (highest <= 0)
		return [0];
	let step = roundStep(highest / 5);
	if (unit.startsWith("bytes"))
		step = 2 ** Math.ceil(Math.log2(highest / 5));
	return multiples(0, Math.ceil(highest / step - 1e-3) * step, step);
}
