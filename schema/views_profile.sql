-- `walk` visits a tree's nodes in order, so a parent's path is a prefix of the path before. `link`
-- is the next node's, `weights` starts at this one's, and `lengths` has the length of each earlier
-- path in eight digits. It hands its stacks out as JSON, written without the JSON functions, which
-- SQLite 3.40 refuses in a view when trusted_schema is off.
--
-- Each step of `walk` copies its path, so it stops after 256 nodes. No stack starts later, and any
-- other nodes are the rest of the last one. `rest` takes those from pieces of 64 characters, as
-- substr() counts from the start of a text.
CREATE VIEW private_stack AS
SELECT c.run_id, p.name AS phase, c.phase_seq, c.kind, s.text AS scope, t.comm, t.role, t.cause,
	n.value AS stack, n.key + 0 AS weight, t.ns_per_weight
FROM profile_chunk c
CROSS JOIN phase p ON p.run_id = c.run_id AND p.seq = c.phase_seq
CROSS JOIN profile_tree t ON t.run_id = c.run_id AND t.chunk = c.seq
CROSS JOIN profile_word s ON s.run_id = t.run_id AND s.id = t.scope
CROSS JOIN json_each((
	WITH RECURSIVE walk (node, ends, link, weights, lengths, path) AS (
		SELECT 0, 0, unicode(t.links), ',' || trim(t.weights, '[]') || ',', '', ''
		UNION ALL
		SELECT node + 1, link & 2, unicode(substr(t.links, node + 2, 1)),
			substr(weights, instr(weights, ',') + 1),
			lengths || printf('%8d', length(path)),
			CASE link / 4
				WHEN 1 THEN ''
				WHEN 2 THEN path || ';'
				ELSE substr(path, 1, substr(lengths, -8 * (link / 4 - 2), 8) + 0) || ';'
			END || replace(f.function, ';', ':') || CASE WHEN f.kernel THEN '_[k]' ELSE '' END
		FROM walk CROSS JOIN profile_frame f
		WHERE node < 256 AND f.run_id = t.run_id
			AND f.id = unicode(substr(t.frames, node + 1, 1))
	), rest (piece, next) AS (
		SELECT substr(t.frames, 257, 64), 321
		UNION ALL
		SELECT ifnull(nullif(substr(piece, 2), ''), substr(t.frames, next, 64)),
			next + 64 * (length(piece) = 1)
		FROM rest WHERE piece <> ''
	)
	SELECT '{' || group_concat('"' || CASE WHEN ends THEN substr(weights, 1, instr(weights, ',') - 1)
		ELSE trim(substr(t.weights, length(rtrim(t.weights, '0123456789.e+-]')) + 1), ']') END
		|| '":"' || replace(replace(path || CASE WHEN ends THEN '' ELSE (
			SELECT group_concat(';' || replace(f.function, ';', ':')
				|| CASE WHEN f.kernel THEN '_[k]' ELSE '' END, '')
			FROM rest CROSS JOIN profile_frame f
			WHERE f.run_id = t.run_id AND f.id = unicode(piece)
		) END, '\', '\\'), '"', '\"') || '"') || '}'
	FROM walk WHERE ends OR node = 256
)) n;

CREATE VIEW stacks AS
SELECT run_id, phase, phase_seq, scope, comm, stack,
	sum(weight) AS samples, sum(weight * ns_per_weight) AS cpu_ns
FROM private_stack WHERE kind = 'cpu'
GROUP BY run_id, phase_seq, phase, scope, comm, stack;

CREATE VIEW waits AS
SELECT run_id, phase, phase_seq, scope, comm, role, cause, stack, sum(weight * ns_per_weight) AS ns
FROM private_stack WHERE kind = 'waits'
GROUP BY run_id, phase_seq, phase, scope, comm, role, cause, stack;

CREATE VIEW functions AS
SELECT run_id, phase, phase_seq, scope, object, function,
	sum(weight * ends) AS self,
	sum(weight * outermost) AS total,
	sum(weight * ends * ns_per_weight) AS self_ns,
	sum(weight * outermost * ns_per_weight) AS total_ns
FROM (
	SELECT c.run_id, p.name AS phase, c.phase_seq, s.text AS scope, o.text AS object, f.function,
		n.value AS weight, t.ns_per_weight,
		unicode(substr(t.links, n.key + 1, 1)) >> 1 & 1 AS ends,
		CASE WHEN NOT c.flat THEN ~unicode(substr(t.links, n.key + 1, 1)) & 1 END AS outermost
	FROM profile_chunk c
	CROSS JOIN phase p ON p.run_id = c.run_id AND p.seq = c.phase_seq
	CROSS JOIN profile_tree t ON t.run_id = c.run_id AND t.chunk = c.seq
	CROSS JOIN profile_word s ON s.run_id = t.run_id AND s.id = t.scope
	CROSS JOIN json_each(t.weights) n
	CROSS JOIN profile_frame f
		ON f.run_id = t.run_id AND f.id = unicode(substr(t.frames, n.key + 1, 1))
	CROSS JOIN profile_word o ON o.run_id = f.run_id AND o.id = f.object
	WHERE c.kind = 'cpu'
)
GROUP BY run_id, phase_seq, phase, function, object, scope;
