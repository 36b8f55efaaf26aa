-- For a reader that leaves a dead recorder's run as it is: shows that run as if it had been ended.
DROP VIEW IF EXISTS temp.runs;
CREATE TEMP VIEW runs AS
SELECT run_id, uuid, name, host, kernel, boot_id, started,
	ifnull(ended, (SELECT max(ended) FROM phases p WHERE p.run_id = r.run_id)) AS ended,
	replace(status, 'recording', 'interrupted') AS status
FROM main.runs r;
