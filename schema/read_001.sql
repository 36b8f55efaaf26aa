-- A format 1 file in the shape of the current format, for a reader. A temporary view hides the
-- table of the same name, and is gone when the file is closed.

CREATE TEMP VIEW checksum AS SELECT id AS run_id, NULL AS sum FROM main.run;

CREATE TEMP VIEW coverage AS
SELECT run_id, n, 1 AS coverage_group, fault_coverage * 8388608 AS seen
FROM main.tick WHERE fault_coverage < 1
UNION ALL SELECT run_id, n, 2, lock_coverage * 8388608 FROM main.tick WHERE lock_coverage < 1;

CREATE TEMP VIEW tick AS SELECT run_id, n, at_ns, length_ns FROM main.tick;

CREATE TEMP VIEW scope AS
SELECT *, CASE WHEN name GLOB 'cgroup:*' THEN 'cgroup' ELSE 'system' END AS type FROM main.scope;

CREATE TEMP VIEW result AS SELECT *, 0 AS advisory FROM main.result;

CREATE TEMP VIEW profile_chunk AS
SELECT run_id, seq, abs(phase_seq) AS phase_seq, start_ns, length_ns,
	CASE WHEN phase_seq < 0 THEN 'children' ELSE 'cpu' END AS kind,
	CASE WHEN counts THEN 'samples' ELSE 'other' END AS unit, flat, user_only
FROM main.profile_chunk;

CREATE TEMP VIEW profile_tree AS SELECT *, '' AS cause, '' AS role FROM main.profile_tree;

CREATE TEMP VIEW profile_frame AS
SELECT *, NULL AS build_id, NULL AS address FROM main.profile_frame;
