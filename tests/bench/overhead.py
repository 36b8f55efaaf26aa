"""How much a recorder slows a benchmark, and what sampling costs in accuracy."""

import os
import statistics
from collections.abc import Sequence
from pathlib import Path

from harness import (Bench, Estimate, Recorder, Word, fault_tracer, ours, output, perf, postgres,
                     query, row, running)
from slices import PINNED, checks, slowdowns

ROUNDS = 30


def fault_loop(bench: Bench, faults: int) -> None:
    """Pinned and warmed up: a virtual CPU that has been idle is up to 30% slower at first."""
    loop: list[Word] = ["taskset", "-c", max(os.sched_getaffinity(0)),
                        bench.build / "tests/workloads/faults", "anon"]
    output(*loop, 100_000)
    output(*loop, faults)


def steady(bench: Bench, load: str, pinned: Sequence[Word] = PINNED) -> list[Word]:
    return [*pinned, bench.build / "tests/workloads/steady", load]


def measure(bench: Bench, title: str, load: Sequence[Word], conditions: dict[str, Recorder],
            rounds: int = ROUNDS) -> None:
    for name, slowdown in slowdowns(bench, load, conditions, bench.rounds(rounds)).items():
        row(f"{title}, {name}", slowdown)


def following(bench: Bench, *processes: str) -> dict[str, Recorder]:
    """The default settings with an account of the load, as `run` has."""
    flags = [f"--workload={name}" for name in processes]
    return {"reclaimscope": ours(bench, *flags),
            "reclaimscope on the load's CPU": ours(bench, *flags, under=PINNED)}


def faults(bench: Bench) -> None:
    """The slowdown of a fault storm, beside a control and a planted 1%."""
    measure(bench, "fault storm", steady(bench, "faults"),
            following(bench, "steady") | checks(bench))


def faults_peers(bench: Bench) -> None:
    """The same with every fault timed, by us and in bpftrace's way."""
    name, tracer = fault_tracer(bench)
    measure(bench, "fault storm", steady(bench, "faults"),
            {"reclaimscope --budget off": ours(bench, "--budget", "off"), name: tracer}, 12)


def pingpong(bench: Bench) -> None:
    """The slowdown of two processes that wake each other through pipes, beside other profilers."""
    offcpu = bench.build / "tests/bench/baseline", "offcpu"
    measure(bench, "ping-pong", steady(bench, "pingpong"), following(bench, "steady")
            | {"perf record --call-graph dwarf": perf(bench, stacks="dwarf"),
               "offcputime's method": lambda: running(*offcpu)})


def mappers(bench: Bench) -> None:
    """The slowdown of two threads that fight over mmap_lock, with its probe and without."""
    measure(bench, "mappers", steady(bench, "mappers", pinned=()),
            {"reclaimscope": ours(bench),
             "reclaimscope --disable-probe mmap_lock": ours(bench, "--disable-probe", "mmap_lock")})


def pgbench(bench: Bench) -> None:
    """The slowdown of select-only pgbench, with its four clients and their server on one CPU."""
    gauged = "env", f"LD_PRELOAD={bench.build}/tests/bench/gauge_sends.so"
    with postgres(*PINNED) as command:
        measure(bench, "pgbench", [*gauged, *command, "-S", "-n", "-c", 4, "-T", 86400],
                following(bench, "postgres", "pgbench"))


def fault_figures(db: Path) -> tuple[int, int, float, float]:
    """The buckets of p50 and p99 as powers of two, the total time, and the coverage."""
    buckets = query(db, "SELECT high_ns, sum(count) FROM histograms WHERE metric = 'fault.all' "
                        "AND scope = 'system' GROUP BY 1 ORDER BY 1")

    def bucket_of(share: float) -> int:
        rest = share * sum(count for _, count in buckets)
        return next(int(high).bit_length() for high, count in buckets if (rest := rest - count) <= 0)

    (total_ns, coverage), = query(db, "SELECT value, coverage FROM totals "
                                      "WHERE metric = 'fault.all.ns' AND scope = 'system'")
    return bucket_of(0.5), bucket_of(0.99), total_ns, coverage


def accuracy(bench: Bench) -> None:
    """Sampled fault latency against timing every fault, in runs that take turns."""
    pairs = []
    for _ in range(bench.rounds(5)):
        pair = []
        for budget in "1%", "off":
            with ours(bench, "--budget", budget, "--profile-hz", 0)():
                fault_loop(bench, 1_000_000)
            pair.append(fault_figures(bench.work / "ours.db"))
        pairs.append(pair)
    apart = [max(abs(sampled[i] - full[i]) for sampled, full in pairs) for i in (0, 1)]
    row("sampled p50 and p99, most buckets from timing everything", f"{apart[0]} and {apart[1]}")
    row("sampled total fault time, against timing everything",
        Estimate.of([100 * (sampled[2] / full[2] - 1) for sampled, full in pairs]).show("%", 1)
        + f" at {100 * statistics.fmean(sampled[3] for sampled, _ in pairs):.0f}% coverage")
