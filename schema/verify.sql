-- One row for each kind of broken link between the tables, and for each changed view.
-- ?1 is the text that makes the views of format ?2. Those of an older format are not used.
SELECT 'a series has no metric or no scope' FROM series
WHERE metric_id NOT IN (SELECT id FROM metric) OR scope_id NOT IN (SELECT id FROM scope)
UNION SELECT 'samples belong to no series' FROM (SELECT series_id FROM span UNION SELECT series_id FROM point)
WHERE series_id NOT IN (SELECT id FROM series)
UNION SELECT 'rows belong to no run' FROM (
	SELECT run_id FROM phase UNION SELECT run_id FROM tag UNION SELECT run_id FROM setting
	UNION SELECT run_id FROM probe UNION SELECT run_id FROM span UNION SELECT run_id FROM tick
	UNION SELECT run_id FROM coverage UNION SELECT run_id FROM checksum)
WHERE run_id NOT IN (SELECT id FROM run)
UNION SELECT 'rows belong to no phase' FROM (
	SELECT run_id, phase_seq FROM result UNION SELECT run_id, phase_seq FROM event
	UNION SELECT run_id, phase_seq FROM block UNION SELECT run_id, phase_seq FROM total
	UNION SELECT run_id, phase_seq FROM point UNION SELECT run_id, phase_seq FROM profile_chunk)
WHERE (run_id, phase_seq) NOT IN (SELECT run_id, seq FROM phase)
UNION SELECT 'samples belong to no block' FROM chunk
WHERE id >> 32 NOT IN (SELECT id FROM block WHERE sealed)
UNION SELECT 'run ' || id || ' has samples that no block holds' FROM run r
WHERE (SELECT count(*) FROM tick WHERE run_id = r.id) <> (
	SELECT total(ifnull(last_tick, (SELECT max(n) FROM tick WHERE run_id = r.id)) - first_tick + 1)
	FROM block WHERE run_id = r.id)
UNION SELECT 'an event of run ' || run_id || ' is not JSON' FROM event WHERE NOT json_valid(detail)
UNION SELECT 'the view ' || name || ' has been changed' FROM sqlite_master, pragma_user_version
WHERE user_version = ?2 AND instr(?1, 'CREATE VIEW ' || name || ' ') AND NOT instr(?1, sql || ';')
UNION SELECT 'a view is missing' FROM pragma_user_version
WHERE user_version = ?2 AND (length(?1) - length(replace(?1, 'CREATE VIEW ', ''))) / 12 > (
	SELECT count(*) FROM sqlite_master WHERE instr(?1, 'CREATE VIEW ' || name || ' '))
UNION SELECT 'the table alphabet is wrong' WHERE (SELECT group_concat(hex(bytes)) FROM alphabet) IS NOT (
	WITH RECURSIVE byte (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM byte WHERE n < 255)
	SELECT group_concat(printf('%02X', n), '') FROM byte)
