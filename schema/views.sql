-- The public views, and before them the private_* views that they are built from. They use no
-- extension. CROSS JOIN fixes the join order: a series is chosen before its ticks are read.
-- A file keeps the views that it was made with, so a change to a views*.sql needs a new format.

-- An open phase reaches to its run's latest tick.
CREATE VIEW private_phase AS
SELECT p.run_id, p.seq, p.name, p.start_ns, p.first_tick,
	ifnull(p.end_ns, max(p.start_ns, ifnull(
		(SELECT at_ns FROM tick WHERE run_id = p.run_id ORDER BY n DESC LIMIT 1), 0))) AS end_ns,
	ifnull(p.last_tick, (SELECT max(n) FROM tick WHERE run_id = p.run_id)) AS last_tick
FROM phase p;

CREATE VIEW private_span AS
SELECT s.run_id, s.slot, s.is_gauge, s.coverage_group, s.first_tick,
	ifnull(s.last_tick, 4294967295) AS last_tick,
	CASE WHEN s.level < 0 THEN s.level + 18446744073709551616.0 ELSE s.level END AS level,
	m.name AS metric, m.kind, c.name AS scope, nullif(e.node, -1) AS node, e.label,
	e.low_ns, e.high_ns
FROM span s
CROSS JOIN series e ON e.id = s.series_id
CROSS JOIN metric m ON m.id = e.metric_id
CROSS JOIN scope c ON c.id = e.scope_id;

-- Each span at each tick of the sealed blocks, with where its code starts in the chunk.
CREATE VIEW private_packed AS
SELECT s.*, b.phase_seq, p.name AS phase, r.started, r.untimed, t.n, t.at_ns, t.length_ns,
	CASE WHEN s.coverage_group = 0 THEN 1.0 ELSE ifnull((SELECT seen / 8388608.0 FROM coverage
		WHERE run_id = r.id AND n = t.n AND coverage_group = s.coverage_group), 1.0) END
		AS coverage,
	a.bytes, k.base, k.step, k.bits, k.hole, k.data,
	(t.n - max(b.first_tick, s.first_tick)) * k.bits / 8 + 1 AS byte,
	(t.n - max(b.first_tick, s.first_tick)) * k.bits % 8 AS shift
FROM alphabet a
CROSS JOIN run r
CROSS JOIN private_span s ON s.run_id = r.id
CROSS JOIN block b ON b.run_id = r.id AND b.first_tick <= s.last_tick
	AND b.last_tick >= s.first_tick AND b.sealed = 1
CROSS JOIN phase p ON p.run_id = r.id AND p.seq = b.phase_seq
LEFT JOIN chunk k ON k.id = (b.id << 32) + s.slot
CROSS JOIN tick t ON t.run_id = r.id
	AND t.n BETWEEN max(b.first_tick, s.first_tick) AND min(b.last_tick, s.last_tick);

-- The same for the blocks that aren't sealed. A slot that a tick doesn't list gets the text '0',
-- which nullif() leaves alone and which adds nothing; one that is listed with 0 is unknown.
CREATE VIEW private_tail AS
SELECT s.*, b.phase_seq, p.name AS phase, r.started, r.untimed, t.n, t.at_ns, t.length_ns,
	CASE WHEN s.coverage_group = 0 THEN 1.0 ELSE ifnull((SELECT seen / 8388608.0 FROM coverage
		WHERE run_id = r.id AND n = t.n AND coverage_group = s.coverage_group), 1.0) END
		AS coverage,
	0 + nullif(ifnull(CAST(substr(l.changes,
		nullif(instr(l.changes, CAST(',' || s.slot || ':' AS BLOB)), 0) + length(s.slot) + 2,
		20) AS INTEGER), '0'), 0) AS excess
FROM run r
CROSS JOIN block b ON b.run_id = r.id AND b.sealed = 0
CROSS JOIN phase p ON p.run_id = r.id AND p.seq = b.phase_seq
CROSS JOIN private_span s ON s.run_id = r.id
CROSS JOIN tick t ON t.run_id = r.id AND t.n BETWEEN max(b.first_tick, s.first_tick)
	AND min(ifnull(b.last_tick, s.last_tick), s.last_tick)
CROSS JOIN tail l ON l.id = (r.id << 32) + t.n;

CREATE VIEW private_point AS
SELECT o.run_id, o.phase_seq, p.name AS phase, r.started, r.untimed, o.at_ns, o.length_ns,
	o.value, m.name AS metric, m.kind, c.name AS scope, nullif(e.node, -1) AS node, e.label,
	e.low_ns, e.high_ns
FROM run r
CROSS JOIN point o ON o.run_id = r.id
CROSS JOIN series e ON e.id = o.series_id
CROSS JOIN metric m ON m.id = e.metric_id
CROSS JOIN scope c ON c.id = e.scope_id
CROSS JOIN phase p ON p.run_id = r.id AND p.seq = o.phase_seq;

-- Every value of every series.
CREATE VIEW private_value AS
SELECT run_id, phase, phase_seq, n = 0 AS opening, ifnull(started, 0) + at_ns / 1e9 AS time,
	CASE WHEN NOT untimed THEN length_ns / 1e9 END AS seconds,
	metric, kind, scope, node, label, low_ns, high_ns,
	level + CASE WHEN bits IS NULL THEN 0 ELSE base + step * nullif(((
		CASE WHEN bits > 0 THEN instr(bytes, substr(data, byte, 1)) - 1 ELSE 0 END |
		CASE WHEN shift + bits > 8
			THEN (instr(bytes, substr(data, byte + 1, 1)) - 1) << 8 ELSE 0 END |
		CASE WHEN shift + bits > 16
			THEN (instr(bytes, substr(data, byte + 2, 1)) - 1) << 16 ELSE 0 END |
		CASE WHEN shift + bits > 24
			THEN (instr(bytes, substr(data, byte + 3, 1)) - 1) << 24 ELSE 0 END |
		CASE WHEN shift + bits > 32
			THEN (instr(bytes, substr(data, byte + 4, 1)) - 1) << 32 ELSE 0 END |
		CASE WHEN shift + bits > 40
			THEN (instr(bytes, substr(data, byte + 5, 1)) - 1) << 40 ELSE 0 END |
		CASE WHEN shift + bits > 48
			THEN (instr(bytes, substr(data, byte + 6, 1)) - 1) << 48 ELSE 0 END
	) >> shift) & ((1 << bits) - 1), hole) END AS value,
	coverage
FROM private_packed
UNION ALL
SELECT run_id, phase, phase_seq, n = 0, ifnull(started, 0) + at_ns / 1e9,
	CASE WHEN NOT untimed THEN length_ns / 1e9 END,
	metric, kind, scope, node, label, low_ns, high_ns, level + excess, coverage
FROM private_tail
UNION ALL
SELECT run_id, phase, phase_seq, 0, ifnull(started, 0) + at_ns / 1e9,
	CASE WHEN NOT untimed THEN length_ns / 1e9 END,
	metric, kind, scope, node, label, low_ns, high_ns, +value, 1.0
FROM private_point;

-- The terms that add up to a total. For each span in each phase there is a row for its last tick,
-- which carries the length and the sums of the sealed blocks, and one for each tick in the tail.
CREATE VIEW private_term AS
SELECT s.*, p.name AS phase, p.seq AS phase_seq, r.untimed,
	t.n = z.n AS is_last, z.at_ns - a.at_ns + a.length_ns AS span_ns,
	ifnull(x.excess, 0) AS sealed_excess, ifnull(x.unknown_ns, 0) AS sealed_unknown_ns,
	ifnull(x.missed_ns, 0) AS sealed_missed_ns,
	CASE WHEN l.id IS NULL THEN 0 ELSE t.length_ns END AS tail_ns,
	CASE WHEN s.coverage_group = 0 THEN 1.0 ELSE ifnull((SELECT seen / 8388608.0 FROM coverage
		WHERE run_id = r.id AND n = t.n AND coverage_group = s.coverage_group), 1.0) END
		AS coverage,
	0 + nullif(ifnull(CAST(substr(l.changes,
		nullif(instr(l.changes, CAST(',' || s.slot || ':' AS BLOB)), 0) + length(s.slot) + 2,
		20) AS INTEGER), '0'), 0) AS tail_excess
FROM run r
CROSS JOIN private_span s ON s.run_id = r.id
CROSS JOIN private_phase p ON p.run_id = r.id
CROSS JOIN tick a ON a.run_id = r.id AND a.n = max(p.first_tick, s.first_tick, 1)
CROSS JOIN tick z ON z.run_id = r.id AND z.n = min(p.last_tick, s.last_tick) AND z.n + 0 >= a.n
LEFT JOIN total x ON x.run_id = r.id AND x.phase_seq = p.seq AND x.slot = s.slot
CROSS JOIN tick t ON t.run_id = r.id AND t.n BETWEEN min(z.n, max(a.n, ifnull(
	(SELECT min(first_tick + 0) FROM block WHERE run_id = r.id AND sealed = 0), z.n))) AND z.n
LEFT JOIN tail l ON l.id = (r.id << 32) + t.n;

-- A counter's huge level counts as a real number, so that sum() can't overflow.
CREATE VIEW private_weighed AS
SELECT run_id, phase, phase_seq, metric, kind, scope, node, label, level, untimed,
	is_last * span_ns AS ns,
	is_last * (span_ns - sealed_unknown_ns) - (tail_excess IS NULL) * tail_ns AS known_ns,
	is_last * sealed_missed_ns + tail_ns * CASE WHEN tail_excess IS NULL THEN 1 ELSE 1 - coverage END
		AS missed_ns,
	is_last * sealed_excess + CASE WHEN is_gauge THEN 1.0 * tail_ns * ifnull(tail_excess, 0)
		ELSE ifnull(tail_excess, 0) + CASE WHEN level < 1e16 THEN level ELSE 1.0 * level END
		END AS excess
FROM private_term WHERE is_last OR tail_excess IS NOT 0 OR coverage < 1;

-- NOT INDEXED keeps the rows in the order of their ids, where SQLite might take that of the uuids.
CREATE VIEW runs AS
SELECT r.id AS run_id, r.uuid, r.name, r.host, r.kernel, r.boot_id, r.started,
	r.started + (SELECT end_ns FROM phase WHERE run_id = r.id ORDER BY seq DESC LIMIT 1) / 1e9
		AS ended,
	r.status
FROM run r NOT INDEXED;

CREATE VIEW tags AS SELECT run_id, key, value FROM tag;

CREATE VIEW environment AS SELECT run_id, key, value FROM setting;

CREATE VIEW probes AS SELECT run_id, name, status, method, reason FROM probe;

CREATE VIEW metrics AS
SELECT name, kind, unit, label, description FROM metric WHERE kind <> 'reading';

CREATE VIEW scopes AS SELECT name AS scope, type FROM scope;

CREATE VIEW phases AS
SELECT p.run_id, p.name AS phase, r.started + p.start_ns / 1e9 AS started,
	r.started + p.end_ns / 1e9 AS ended,
	CASE WHEN r.status <> 'imported' OR (p.end_ns > p.start_ns AND NOT r.untimed)
		THEN (p.end_ns - p.start_ns) / 1e9 END AS seconds,
	p.seq AS phase_seq
FROM private_phase p JOIN run r ON r.id = p.run_id;

CREATE VIEW results AS
SELECT x.run_id, p.name AS phase, x.name, x.value, x.unit, x.higher_is_better, x.phase_seq
FROM result x CROSS JOIN phase p ON p.run_id = x.run_id AND p.seq = x.phase_seq;

CREATE VIEW events AS
SELECT x.run_id, p.name AS phase, ifnull(r.started, 0) + x.at_ns / 1e9 AS time, x.kind, x.detail,
	x.phase_seq
FROM event x
CROSS JOIN run r ON r.id = x.run_id
CROSS JOIN phase p ON p.run_id = x.run_id AND p.seq = x.phase_seq;

CREATE VIEW samples AS
SELECT run_id, phase, time, seconds, metric, scope, node, label, value, coverage, phase_seq
FROM private_value WHERE kind IN ('counter', 'gauge') AND NOT opening;

CREATE VIEW histograms AS
SELECT run_id, phase, time, metric, scope, node, label, low_ns, high_ns, value AS count, coverage,
	phase_seq
FROM private_value WHERE kind = 'histogram' AND value > 0;

CREATE VIEW vmstat AS
SELECT run_id, phase, time, substr(metric, 8) AS name, value, phase_seq
FROM private_value
WHERE kind IN ('reading', 'gauge') AND metric GLOB 'vmstat.*' AND scope = 'system' AND node IS NULL;

-- Grouped in two halves, as SQLite can't push a filter through a union that is inside a GROUP BY.
CREATE VIEW totals AS
SELECT run_id, phase,
	CASE WHEN NOT untimed THEN ifnull(nullif(sum(known_ns), 0), sum(ns)) / 1e9 END AS seconds,
	metric, scope, node, label,
	CASE WHEN sum(known_ns) = 0 THEN NULL
		WHEN kind = 'counter' THEN sum(excess)
		WHEN min(level) = max(level) THEN min(level) + total(excess) / sum(known_ns)
		ELSE total(1.0 * level * known_ns + excess) / sum(known_ns) END AS value,
	1 - total(missed_ns) / sum(ns) AS coverage, phase_seq
FROM private_weighed WHERE kind IN ('counter', 'gauge')
GROUP BY run_id, phase_seq, phase, metric, kind, scope, node, label
UNION ALL
SELECT run_id, phase,
	CASE WHEN NOT untimed THEN ifnull(sum(length_ns + 0 * value), sum(length_ns)) / 1e9 END,
	metric, scope, node, label,
	CASE WHEN kind = 'counter' THEN sum(value)
		ELSE total(1.0 * value * max(length_ns, 1)) / sum(max(length_ns, 1) + 0 * value) END,
	total(max(length_ns, 1) + 0 * value) / sum(max(length_ns, 1)), phase_seq
FROM private_point WHERE kind IN ('counter', 'gauge')
GROUP BY run_id, phase_seq, phase, metric, kind, scope, node, label;
