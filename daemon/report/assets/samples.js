// The single samples that a page holds in packed tiles. html/packed.h has their format.
/* global dataOf, DecompressionStream */
/* exported unpackJson, SampleStore */

/**
 * @typedef {[offset: number, base: number, step: number, bits: number, hole: number] |
 *     {values: (number | null)[]}} Column
 *
 * @typedef {object} Opened the samples behind some bins of one line
 * @property {number} first of those bins
 * @property {number} count
 * @property {Bins} bins one for each sample
 * @property {(number | null)[]} amounts
 * @property {number[]} estimated 1 or 0
 * @property {Record<number, number>} evened the values of samples too short for a rate of their own
 * @property {number[][]} [cells] as a heat map has them
 */

/**
 * @param {string} packed zlib's format, in Base64 with signs for the vowels
 * @returns {Promise<Uint8Array>}
 */
async function inflate(packed) {
	const text = atob(packed.replace(/[^\w+/=]/g, (sign) => "aeiouAEIOU"["!#$%()*,;?".indexOf(sign)]));
	const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
	const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {string} packed
 * @returns {Promise<any>}
 */
async function unpackJson(packed) {
	return JSON.parse(new TextDecoder().decode(await inflate(packed)));
}

/**
 * A code may have 49 bits, and JavaScript shifts only 32.
 * @param {Uint8Array} bytes
 * @param {Column} column
 * @param {number} length
 * @returns {(number | null)[]}
 */
function readColumn(bytes, column, length) {
	if (!Array.isArray(column))
		return column.values;
	const [offset, base, step, bits, hole] = column;
	return Array.from({ length }, (_, index) => {
		let code = 0;
		for (let bit = (index + 1) * bits - 1; bit >= index * bits; bit--)
			code = 2 * code + (bytes[offset + (bit >> 3)] >> (bit & 7) & 1);
		return code === hole ? null : base + step * code;
	});
}

/**
 * @param {Uint8Array} bytes
 * @param {[number, number, Column, Column]} axis
 * @returns {Bins}
 */
function readAxis(bytes, [count, firstUs, lengths, gaps]) {
	const gapsUs = readColumn(bytes, gaps, count);
	const bins = { start: [], end: [] };
	let us = firstUs;
	readColumn(bytes, lengths, count).forEach((lengthUs, i) => {
		bins.start.push((us += gapsUs[i]) / 1e6);
		bins.end.push((us += lengthUs) / 1e6);
	});
	return bins;
}

/**
 * @param {Uint8Array} bytes
 * @param {Record<string, Column>} rows
 * @param {number} length
 * @returns {number[][]}
 */
function readCells(bytes, rows, length) {
	const filled = Object.keys(rows).map(Number);
	const lowest = filled[0] ?? 0;
	const counts = Array.from({ length: filled.length ? filled.at(-1) - lowest + 1 : 0 }, (_, index) =>
		rows[lowest + index] ? readColumn(bytes, rows[lowest + index], length) : []);
	return Array.from({ length }, (_, i) => [lowest, ...counts.map((row) => row[i] ?? 0)]);
}

/**
 * @param {string} packed
 * @returns {Promise<Map<number, Opened>>} by the number of the line
 */
async function unpackTile(packed) {
	const all = await inflate(packed);
	const lineEnd = all.indexOf(10);
	const header = JSON.parse(new TextDecoder().decode(all.subarray(0, lineEnd)));
	const bytes = all.subarray(lineEnd + 1);
	const axes = header.axes.map((/** @type {any} */ axis) => readAxis(bytes, axis));
	return new Map(header.lines.map((/** @type {any[]} */ [number, first, count, axis, amounts, estimated, evened, rows]) => {
		const { length } = axes[axis].end;
		return [number, {
			first, count, evened, bins: axes[axis],
			amounts: readColumn(bytes, amounts, length),
			estimated: readColumn(bytes, estimated, length),
			cells: rows && readCells(bytes, rows, length),
		}];
	}));
}

/**
 * @param {Line} line
 * @param {number | null} amount
 * @param {number} seconds
 * @returns {number | null}
 */
function valueOfSample({ measure }, amount, seconds) {
	if (amount === null)
		return null;
	return Math.min(amount * measure.factor / (measure.isRate ? seconds : 1), measure.ceiling ?? Infinity);
}

/**
 * @param {Line} line
 * @param {Map<number, Opened>[]} tiles
 * @param {number[][]} [cells] of a heat map
 * @returns {Line & {cells: number[][]}} the line, with samples in place of the bins that the tiles have
 */
function openLine(line, tiles, cells) {
	const parts = tiles.flatMap((tile) => tile.get(line.number) ?? []).sort((a, b) => a.first - b.first);
	const wasEstimated = new Set(line.estimated);
	const opened = {
		...line, bins: { start: [], end: [] }, mean: [], min: [], max: [], amounts: [], estimated: [], cells: [],
	};
	/** @type {(bins: Bins, i: number, values: (number | null | undefined)[], isEstimate: boolean) => void} */
	const add = (bins, i, [mean, min, max, amount], isEstimate) => {
		if (isEstimate)
			opened.estimated.push(opened.mean.length);
		opened.bins.start.push(bins.start[i]);
		opened.bins.end.push(bins.end[i]);
		opened.mean.push(mean);
		opened.min.push(min);
		opened.max.push(max);
		opened.amounts.push(amount);
	};
	let next = 0;
	for (const part of [...parts, { first: line.mean.length, count: 0, amounts: [] }]) {
		for (; next < part.first; next++) {
			add(line.bins, next, [line.mean, line.min ?? line.mean, line.max ?? line.mean].map((values) => values[next]),
				wasEstimated.has(next));
			opened.cells.push(cells?.[next]);
		}
		part.amounts.forEach((amount, i) => {
			const value = part.evened[i] ?? valueOfSample(line, amount, part.bins.end[i] - part.bins.start[i]);
			add(part.bins, i, [value, value, value, amount], Boolean(part.estimated[i]));
			opened.cells.push(part.cells?.[i]);
		});
		next += part.count;
	}
	return line.max ? opened : { ...opened, min: undefined, max: undefined };
}

/** The tiles of one set of charts. Nothing is parsed or unpacked until it is in view. */
class SampleStore {
	/** @param {Element} element holds the tiles */
	constructor(element) {
		this.element = element;
		/** @type {[from: number, to: number, packed: string][] | null} */
		this.tiles = null;
		/** @type {Map<number, Promise<Map<number, Opened>>>} those in the latest view, by index */
		this.unpacked = new Map();
	}

	/**
	 * @param {Chart[]} charts
	 * @param {number} from
	 * @param {number} to
	 * @returns {Promise<Chart[]>} the charts, with the samples that the page has for that time
	 */
	async open(charts, from, to) {
		this.tiles ??= dataOf(this.element);
		this.unpacked = new Map(this.tiles.flatMap(([start, end, packed], index) =>
			end >= from && start <= to ? [[index, this.unpacked.get(index) ?? unpackTile(packed)]] : []));
		const tiles = await Promise.all(this.unpacked.values());
		return charts.map((chart) => {
			const lines = chart.lines.map((line) => openLine(line, tiles, chart.cells));
			return { ...chart, lines, total: chart.total && openLine(chart.total, tiles), cells: chart.cells && lines[0].cells };
		});
	}
}
