"""Plants causes, and scores what `explain` says of three short runs a side."""

import csv
import io
import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from harness import TOP, Bench, Word, output, query, row, running

RUNS = 3
SECONDS = 3
SCORE = ("--result-regex", "rate=rate ([0-9.]+)", "--result-unit", "rate=1/s")
Row = dict[str, str]


@dataclass(frozen=True)
class Case:
    name: str
    cause: str
    function: str | None
    a: Sequence[Word]
    b: Sequence[Word]
    threads: int = 1
    # What the planted change really moves too: a system call takes CPU time, and a wake-up a CPU.
    also: tuple[str, ...] = ()


def counted_us(server: int | None) -> tuple[float, float]:
    """The time that was stolen so far, and the user time of the server's ended children."""
    def field(path: str, index: int) -> float:
        return int(Path(path).read_text().split()[index]) * 1e6 / os.sysconf("SC_CLK_TCK")

    return field("/proc/stat", 8), field(f"/proc/{server}/stat", 15) if server else 0


def record(bench: Bench, db: Path, side: str, command: Sequence[Word],
           server: int | None = None) -> dict[str, float]:
    """Gives microseconds for each op of some causes, by getrusage and /proc."""
    words = [bench.program, "run", "--db", db, "--socket", bench.work / "socket", "--name", side,
             *SCORE, "--", *command]
    before = counted_us(server)
    said = subprocess.run([str(word) for word in words], check=True, capture_output=True,
                          text=True, cwd=bench.work).stdout
    ops = int(re.findall(r"(?: ops|actually processed:) (\d+)", said)[0])
    stolen, user = (now - then for now, then in zip(counted_us(server), before))
    user += sum(int(us) for us in re.findall(r"user_us (\d+)", said))
    return {"stolen": stolen / ops, "user": user / ops}


def account(bench: Bench, db: Path, block: str = "") -> list[Row]:
    text = output(bench.program, "explain", "--db", db, "a", "b", "--format", "csv")
    if os.environ.get("BENCH_VERBOSE"):
        print(output(bench.program, "explain", "--db", db, "a", "b"))
    return [line for line in csv.DictReader(io.StringIO(text)) if block in ("", line["block"])]


def is_changed(line: Row) -> bool:
    return line["verdict"] in ("more", "less")


def judge(bench: Bench, db: Path, case: Case, moved: dict[str, float]) -> tuple[list[str], float]:
    """What is wrong, and the rows' sum as a share of the change that the scores give.

    `moved` is the change in what `record` gives.
    """
    rows = account(bench, db, "workload")
    causes = [line for line in rows if not line["detail"] and line["cause"] != "idle"]
    a_us, b_us = (query(db, f"""SELECT avg(1e6 / value) FROM results JOIN runs USING (run_id)
        WHERE runs.name = '{side}' AND results.name IN ('rate', 'tps')""")[0][0] for side in "ab")
    change = case.threads * (b_us - a_us)
    added = sum(float(line["diff"]) for line in causes) / change
    unknown = next(line for line in causes if line["cause"] == "unknown")
    named = [line["detail"] for line in rows if line["cause"] == case.cause and is_changed(line)]
    faults = {
        "not first": causes[0]["cause"] != case.cause,
        "unclear": not is_changed(causes[0]),
        "function": case.function is not None and case.function not in named,
        "false blame": any(is_changed(line) and abs(float(line["diff"])) > abs(change) / 10
                           and moved.get(line["cause"], 0) / float(line["diff"]) < 0.8
                           for line in causes if line["cause"] not in (case.cause, *case.also)),
        "sum": abs(added - 1) > 0.15,
        "unknown": any(float(unknown[side]) > sum(float(line[side]) for line in causes) / 10
                       for side in "ab")}
    return [fault for fault, holds in faults.items() if holds], added


def score(bench: Bench, case: Case, neighbour: Sequence[Word] = (),
          server: int | None = None) -> None:
    """`neighbour` runs beside B alone."""
    faults: Counter[str] = Counter()
    sums, right, rounds = [], 0, bench.rounds(3)
    for _ in range(rounds):
        db = bench.fresh("causes.db")
        moved = {"stolen": 0.0, "user": 0.0}
        for _ in range(RUNS):
            a = record(bench, db, "a", case.a, server)
            with running(*neighbour) if neighbour else nullcontext():
                b = record(bench, db, "b", case.b, server)
            moved = {cause: us + (b[cause] - a[cause]) / RUNS for cause, us in moved.items()}
        found, added = judge(bench, db, case, moved)
        faults.update(found)
        right += not found
        sums.append(added)
    row(f"{case.name}: `{case.cause}`" + (f", in `{case.function}`" if case.function else ""),
        f"{right} of {rounds}; rows add up to {min(sums):.0%} to {max(sums):.0%}"
        + "".join(f"; {fault}: {count}" for fault, count in faults.items()))


def loop(bench: Bench, *words: str, cpu: int | None = None) -> list[Word]:
    pinned: list[Word] = [] if cpu is None else ["taskset", "-c", cpu]
    return [*pinned, bench.build / "tests/workloads/planted", f"seconds={SECONDS}", *words]


def planted(bench: Bench) -> None:
    """Whether `explain` names a cause that was planted in a loop, beside threads that doze."""
    plain, waking = loop(bench), ("kernel", "runqueue")
    for case in (
            Case("a dearer function", "user", "dearer_work", plain, loop(bench, "dearer=50")),
            Case("more faults", "fault", "touch_new_pages", plain, loop(bench, "faults=64"),
                 also=("kernel",)),
            Case("fsync", "sync", "commit_to_disk", plain, loop(bench, "fsyncs=1"), also=waking),
            Case("direct reads", "read", "read_directly", plain, loop(bench, "reads=2"),
                 also=waking),
            Case("a contended mutex", "user_lock", "work_under_mutex",
                 loop(bench, "threads=2", "spin=500"),
                 loop(bench, "threads=2", "spin=50", "locked=450"), 2, waking),
            Case("a sleep", "sleep", "take_a_nap", plain, loop(bench, "sleep=100"), also=waking)):
        score(bench, case)
    pinned = loop(bench, cpu=0)
    score(bench, Case("a neighbour on the same CPU", "runqueue", None, pinned, pinned),
          neighbour=loop(bench, "seconds=60", cpu=0))


def postgres_causes(bench: Bench) -> None:
    """The same for changes to a real PostgreSQL server and to its client."""
    # On one CPU, since the time that a hypervisor takes to wake another drowns the changes.
    pinned = ("taskset", "-c", "0")
    folder = output(*pinned, TOP / "tests/workloads/postgres", "start").strip()
    hot = bench.work / "hot.sql"
    hot.write_text("\\set id random(1, :rows)\nBEGIN;\n"
                   "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :id;\n"
                   "SELECT pg_sleep(0.001);\nEND;\n")

    def pgbench(*flags: Word, commit: str = "on") -> list[Word]:
        return [*pinned, "env", f"PGOPTIONS=-c synchronous_commit={commit}", "pgbench", "-n",
                "-h", folder, "-U", "postgres", "-T", SECONDS, *flags, "postgres"]

    try:
        output("pgbench", "-i", "-s", 10, "-h", folder, "-U", "postgres", "postgres")
        server = int(Path(folder, "data/postmaster.pid").read_text().split()[0])
        mirrored = ("sleep", "runqueue", "kernel")
        for case in (
                Case("PostgreSQL, `synchronous_commit` on", "sync", "XLogFlush",
                     pgbench("-N", commit="off"), pgbench("-N"), also=mirrored),
                Case("a hot row", "sleep", "ProcSleep",
                     pgbench("-c", 4, "-f", hot, "-D", "rows=1000000", commit="off"),
                     pgbench("-c", 4, "-f", hot, "-D", "rows=1", commit="off"), 4),
                Case("simple queries in place of prepared ones", "user", None,
                     pgbench("-S", "-M", "prepared"), pgbench("-S"), also=mirrored)):
            score(bench, case, server=server)
    finally:
        output(TOP / "tests/workloads/postgres", "stop", folder)


def nothing_planted(bench: Bench) -> None:
    """How often A against A blames a cause, and what is said of a faulting neighbour."""
    mixed = loop(bench, "seconds=1", "faults=16", "sleep=50")
    blamed, rounds = 0, bench.rounds(100)
    for _ in range(rounds):
        db = bench.fresh("causes.db")
        for side in "ab" * RUNS:
            record(bench, db, side, mixed)
        blamed += any(is_changed(line) for line in account(bench, db))
    row("A against A: some cause or function is blamed", f"{blamed} of {rounds}")

    db = bench.fresh("causes.db")
    for _ in range(RUNS):
        record(bench, db, "a", loop(bench, cpu=0))
        with running(*loop(bench, "seconds=60", "spin=0", "faults=512", cpu=1)):
            record(bench, db, "b", loop(bench, cpu=0))
    page = " ".join(output(bench.program, "explain", "--db", db, "a", "b").split())
    is_named = bool(re.search(r"with b, other processes took [^(]*\(planted", page))
    changed = [f"`{line['cause']}` {line['verdict']}" for line in account(bench, db, "workload")
               if is_changed(line) and not line["detail"]]
    row("a faulting neighbour on another CPU",
        f"named under fairness: {is_named}; changed: {', '.join(changed) or 'no cause'}")
