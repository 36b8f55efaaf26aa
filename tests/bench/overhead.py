"""How much a recorder slows a benchmark, and what sampling costs in accuracy."""

import contextlib
import os
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import (Bench, Estimate, Recorder, Word, fault_tracer, ours, output, perf, postgres,
                     query, row, running)
from slices import PINNED, checks, slowdowns

FEW_ROUNDS = 12, 12
UNTIL_RESOLVED = 30, 160


def fault_loop(bench: Bench, faults: int) -> None:
    """Pinned and warmed up: a virtual CPU that has been idle is up to 30% slower at first."""
    loop: list[Word] = ["taskset", "-c", max(os.sched_getaffinity(0)),
                        bench.build / "tests/workloads/faults", "anon"]
    output(*loop, 100_000)
    output(*loop, faults)


def steady(bench: Bench, load: str, pinned: Sequence[Word] = PINNED) -> list[Word]:
    return [*pinned, bench.build / "tests/workloads/steady", load]


def measure(bench: Bench, title: str, load: Sequence[Word], conditions: dict[str, Recorder],
            rounds: tuple[int, int] = UNTIL_RESOLVED) -> None:
    for name, slowdown in slowdowns(bench, load, conditions, *map(bench.rounds, rounds)).items():
        row(f"{title}, {name}", slowdown)


def following(bench: Bench, *processes: str, under: Sequence[Word] = ()) -> dict[str, Recorder]:
    """The default settings with an account of the load, as `run` has."""
    flags = [f"--workload={name}" for name in processes]
    return {"reclaimscope" + " on the load's CPU" * bool(under): ours(bench, *flags, under=under)}


def faults(bench: Bench) -> None:
    """The slowdown of a fault storm, also with less recorded, a control and a planted 1%."""
    less = {"reclaimscope --budget 0.4%": ours(bench, "--workload=steady", "--budget=0.4%"),
            "reclaimscope without fault probes":
                ours(bench, "--workload=steady", "--disable-probe=fault*")}
    measure(bench, "fault storm", steady(bench, "faults"),
            following(bench, "steady") | less | checks(bench))


def faults_peers(bench: Bench) -> None:
    """The same with every fault timed, by us and in bpftrace's way."""
    name, tracer = fault_tracer(bench)
    measure(bench, "fault storm", steady(bench, "faults"),
            {"reclaimscope --budget off": ours(bench, "--budget", "off"), name: tracer},
            FEW_ROUNDS)


def pingpong(bench: Bench) -> None:
    """The slowdown of two processes that wake each other through pipes, beside perf."""
    measure(bench, "ping-pong", steady(bench, "pingpong"), following(bench, "steady")
            | {"perf record --call-graph dwarf": perf(bench, stacks="dwarf")})


def mappers(bench: Bench) -> None:
    """The slowdown of two threads that fight over mmap_lock, with its probe and without."""
    measure(bench, "mappers", steady(bench, "mappers", pinned=()),
            {"reclaimscope": ours(bench),
             "reclaimscope --disable-probe mmap_lock": ours(bench, "--disable-probe", "mmap_lock")},
            FEW_ROUNDS)


@contextlib.contextmanager
def select_only(bench: Bench) -> Iterator[list[Word]]:
    gauged = "env", f"LD_PRELOAD={bench.build}/tests/bench/gauge_sends.so"
    with postgres(*PINNED) as command:
        yield [*gauged, *command, "-S", "-n", "-c", 4, "-T", 86400]


def pgbench(bench: Bench) -> None:
    """The slowdown of select-only pgbench, with its four clients and their server on one CPU."""
    with select_only(bench) as load:
        measure(bench, "pgbench", load, following(bench, "postgres", "pgbench"))


def one_cpu(bench: Bench) -> None:
    """The three loads with the recorder on their only CPU, and offcputime's method."""
    offcpu = bench.build / "tests/bench/baseline", "offcpu"
    crowded = following(bench, "steady", under=PINNED)
    measure(bench, "fault storm", steady(bench, "faults"), crowded, FEW_ROUNDS)
    measure(bench, "ping-pong", steady(bench, "pingpong"),
            crowded | {"offcputime's method": lambda: running(*offcpu)}, FEW_ROUNDS)
    with select_only(bench) as load:
        measure(bench, "pgbench", load, following(bench, "postgres", "pgbench", under=PINNED),
                FEW_ROUNDS)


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
