-- For a reader that leaves a dead recorder's run as it is: shows that run as if it had been ended.
-- It reads `run` and not main.runs, since a temporary view of that name may mask the table.
DROP VIEW IF EXISTS temp.runs;
CREATE TEMP VIEW runs AS
SELECT id AS run_id, uuid, name, host, kernel, boot_id, started,
	started + (SELECT end_ns FROM private_phase WHERE run_id = r.id ORDER BY seq DESC LIMIT 1) / 1e9
		AS ended,
	replace(status, 'recording', 'interrupted') AS status
FROM run r NOT INDEXED;
