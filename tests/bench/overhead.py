"""How much a recorder slows a benchmark, and what sampling costs in accuracy."""

import contextlib
import os
import re
import statistics
from pathlib import Path

from harness import (Bench, Estimate, Recorder, Word, atop, fault_tracer, ours, output, perf,
                     postgres, query, row, sadc, slowdowns)


def fault_loop(bench: Bench, faults: int = 360_000) -> float:
    """Pinned and warmed up: a virtual CPU that has been idle is up to 30% slower at first."""
    loop: list[Word] = ["taskset", "-c", max(os.sched_getaffinity(0)),
                        bench.build / "tests/workloads/faults", "anon"]
    output(*loop, 100_000)
    return float(output(*loop, faults))


def faults(bench: Bench) -> None:
    """The slowdown of a pure fault loop under our default settings."""
    recorders: dict[str, Recorder] = {"no recorder": contextlib.nullcontext,
                                      "reclaimscope": ours(bench)}
    for name, slowdown in slowdowns(recorders, lambda: fault_loop(bench), bench.rounds(40)).items():
        row(f"fault loop, {name}", slowdown.show("%"))


def faults_peers(bench: Bench) -> None:
    """The same with every fault timed, and under the other tools."""
    tracer_name, tracer = fault_tracer(bench)
    recorders = {"reclaimscope --budget off": ours(bench, "--budget", "off", "--profile-hz", 0),
                 tracer_name: tracer, "perf record": perf(bench), "sadc": sadc(bench),
                 "atop": atop(bench)}
    results = slowdowns(recorders, lambda: fault_loop(bench, 200_000), bench.rounds(12))
    for name, slowdown in results.items():
        row(f"fault loop, {name}", slowdown.show("%"))


def mappers(bench: Bench) -> None:
    """The slowdown of two threads that fight over mmap_lock, with its probe and without."""
    def cost() -> float:
        return 1 / float(output(bench.build / "tests/workloads/mappers", 2, 10_000, 64).split()[1])

    recorders = {"reclaimscope": ours(bench),
                 "reclaimscope --disable-probe mmap_lock": ours(bench, "--disable-probe", "mmap_lock")}
    for name, slowdown in slowdowns(recorders, cost, bench.rounds(20)).items():
        row(f"mappers, {name}", slowdown.show("%"))


def pgbench(bench: Bench) -> None:
    """The slowdown of pgbench, select-only, with as many clients as it takes to fill two CPUs."""
    with postgres() as command:
        def cost() -> float:
            text = output(*command, "-S", "-n", "-c", 4, "-j", 2, "-T", 1)
            return 1 / float(re.findall(r"tps = ([0-9.]+)", text)[0])

        recorders = {"reclaimscope": ours(bench), "perf record": perf(bench)}
        for name, slowdown in slowdowns(recorders, cost, bench.rounds(20)).items():
            row(f"pgbench, {name}", slowdown.show("%"))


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
