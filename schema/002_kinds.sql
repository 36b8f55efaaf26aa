-- Format 2, from format 1. read_001.sql shows a format 1 file in this shape without changing it.

-- With this, renaming a table leaves the views that a user added alone.
PRAGMA legacy_alter_table = ON;

-- The sum of a hash of each row that a run holds; daemon/store/tables.c defines it.
CREATE TABLE checksum (run_id INTEGER PRIMARY KEY, sum INTEGER NOT NULL);

-- The share of a tick that a sampled probe saw. Without a row it saw all. Each run numbers its own
-- groups from 1, and a span's coverage_group is one of them, or 0. seen is the share times 2^23: a
-- recorder rounds it down, so that it takes three bytes.
CREATE TABLE coverage (
	run_id INTEGER, n INTEGER, coverage_group INTEGER, seen NUMERIC NOT NULL,
	PRIMARY KEY (run_id, n, coverage_group)
) WITHOUT ROWID;
INSERT INTO coverage
SELECT run_id, n, 1, fault_coverage * 8388608 FROM tick WHERE fault_coverage < 1
UNION ALL SELECT run_id, n, 2, lock_coverage * 8388608 FROM tick WHERE lock_coverage < 1
ORDER BY 1, 2;

-- One sample of all series. Tick 0 is the opening snapshot, and has no length.
ALTER TABLE tick RENAME TO old_tick;
CREATE TABLE tick (
	run_id INTEGER, n INTEGER, at_ns INTEGER NOT NULL, length_ns INTEGER NOT NULL,
	PRIMARY KEY (run_id, n)
) WITHOUT ROWID;
INSERT INTO tick SELECT run_id, n, at_ns, length_ns FROM old_tick;
DROP TABLE old_tick;

-- 'system', 'cgroup' or 'workload'.
ALTER TABLE scope ADD COLUMN type TEXT NOT NULL DEFAULT 'system';
UPDATE scope SET type = 'cgroup' WHERE name GLOB 'cgroup:*';

-- 1 for a score that passes or fails a comparison only when it is asked for by name.
ALTER TABLE result ADD COLUMN advisory INTEGER NOT NULL DEFAULT 0;

-- A profile of one stretch of time within a phase. It has no trees if nothing was sampled.
ALTER TABLE profile_chunk RENAME TO old_profile_chunk;
CREATE TABLE profile_chunk (
	run_id INTEGER NOT NULL,
	seq INTEGER NOT NULL,
	phase_seq INTEGER NOT NULL,
	start_ns INTEGER NOT NULL,
	length_ns INTEGER, -- NULL if unknown
	-- 'cpu', 'children' (the totals of an imported perf report) or 'waits'. A reader asks for
	-- one kind, and sees no other. Only in 'cpu' has a node that ends no stack a weight.
	kind TEXT NOT NULL,
	-- 'samples', 'other' or 'ns'. With 'ns', a tree's weights count steps of its ns_per_weight.
	unit TEXT NOT NULL,
	flat INTEGER NOT NULL,
	user_only INTEGER NOT NULL,
	PRIMARY KEY (run_id, seq)
) WITHOUT ROWID;
INSERT INTO profile_chunk
SELECT run_id, seq, abs(phase_seq), start_ns, length_ns,
	CASE WHEN phase_seq < 0 THEN 'children' ELSE 'cpu' END,
	CASE WHEN counts THEN 'samples' ELSE 'other' END, flat, user_only
FROM old_profile_chunk;
DROP TABLE old_profile_chunk;

-- Why the tree's threads waited; '' on a CPU.
ALTER TABLE profile_tree ADD COLUMN cause TEXT NOT NULL DEFAULT '';
-- What those threads are to the benchmark, such as its workload or its client; '' if unknown.
ALTER TABLE profile_tree ADD COLUMN role TEXT NOT NULL DEFAULT '';

-- For naming a function later: its file's build id, in hex, and its start there. Else NULL.
ALTER TABLE profile_frame ADD COLUMN build_id TEXT;
ALTER TABLE profile_frame ADD COLUMN address INTEGER;

PRAGMA legacy_alter_table = OFF;
