"""Resolves a slowdown of half a percent on a machine whose speed swings by a quarter.

A load runs without pause, mostly on one CPU. In each round every condition gets one slice of it, in
random order. A slice is a whole commit period, and begins once its recorder has settled. The load
has tests/workloads/gauge.h in it, which follows the CPU's own speed. The logarithm of a slice's
rate is regressed on its round, its condition, the gauge and the time that the hypervisor took.
Errors are clustered by round, as a recorder may add noise of its own.
"""

import contextlib
import math
import os
import random
import struct
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Estimate, Recorder, Word, running, t_quantile

SLICE_SECONDS = 4
SETTLE_SECONDS = 0.7  # a recorder's first commit, 4.5 s after its start, must be in the slice
LOAD_CPU = max(os.sched_getaffinity(0))
PINNED: Sequence[Word] = ("taskset", "-c", LOAD_CPU)
PROMPT: Sequence[Word] = (*PINNED, "chrt", "--fifo", 1)
BARE = "bare"
MARGIN_PERCENT = 0.5
LEAST_ROUNDS = 12  # with fewer, errors by round are too uncertain

Matrix = list[list[float]]


@dataclass(frozen=True)
class Slice:
    condition: str
    log_rate: float
    covariates: list[float]


def stolen_seconds() -> float:
    lines = Path("/proc/stat").read_text().splitlines()
    own = next(line for line in lines if line.startswith(f"cpu{LOAD_CPU} "))
    return int(own.split()[8]) / os.sysconf("SC_CLK_TCK")


def take_slice(condition: str, gauge: Path) -> Slice:
    def state() -> list[float]:
        return [time.monotonic(), stolen_seconds(), *struct.unpack("4Q", gauge.read_bytes())]

    before = state()
    time.sleep(SLICE_SECONDS)
    seconds, stolen, ops, steps, *task_ns = (now - then for now, then in zip(state(), before))
    # An interruption of the gauge counts against the load, so a cost reads a little too high.
    return Slice(condition, math.log(ops / (seconds - sum(task_ns) / 1e9)),
                 [stolen / seconds, *(math.log(ns / steps) for ns in task_ns)])


def inverse(matrix: Matrix) -> Matrix:
    """Of a positive definite one, which needs no pivoting."""
    size = len(matrix)
    rows = [row + [float(i == j) for j in range(size)] for i, row in enumerate(matrix)]
    for i in range(size):
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for j in set(range(size)) - {i}:
            rows[j] = [own - rows[j][i] * other for own, other in zip(rows[j], rows[i])]
    return [row[size:] for row in rows]


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return math.fsum(x * y for x, y in zip(a, b))


def fit(rounds: Sequence[Sequence[Slice]], adjusted: bool) -> dict[str, Estimate]:
    """Percent more time for an operation under each condition than in the bare slices."""
    names = sorted({one.condition for one in rounds[0]} - {BARE})
    rows: Matrix = []
    for slices in rounds:
        raw = [[-one.log_rate, *(float(one.condition == name) for name in names),
                *(one.covariates if adjusted else ())] for one in slices]
        means = [math.fsum(column) / len(raw) for column in zip(*raw)]
        rows += [[value - mean for value, mean in zip(row, means)] for row in raw]
    costs, *columns = zip(*rows)
    columns = [column for column in columns if any(column)]
    spread = inverse([[dot(a, b) for b in columns] for a in columns])
    weights = [dot(row, [dot(column, costs) for column in columns]) for row in spread]
    residuals = [cost - dot(weights, row) for cost, row in zip(costs, zip(*columns))]
    size, within = len(rounds[0]), len(rows) - len(rounds)
    shrinkage = (within - len(columns)) / within
    t = t_quantile(min(len(rounds) - 1, within - len(columns)))

    def estimate(i: int) -> Estimate:
        pulls = [dot(spread[i], row) * rest for row, rest in zip(zip(*columns), residuals)]
        variance = sum(math.fsum(pulls[at:at + size]) ** 2 for at in range(0, len(rows), size))
        error = math.exp(weights[i]) * math.sqrt(variance / shrinkage)
        return Estimate(100 * math.expm1(weights[i]), 100 * t * error)

    return {name: estimate(i) for i, name in enumerate(names)}


@contextlib.contextmanager
def elsewhere() -> Iterator[None]:
    """Keeps this process, but not those that it starts before or after, off the load's CPU."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, allowed - {LOAD_CPU} or allowed)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def is_resolved(rounds: Sequence[Sequence[Slice]]) -> bool:
    """By the width of the intervals alone, and never by where they lie."""
    return all(one.margin <= MARGIN_PERCENT for one in fit(rounds, adjusted=True).values())


def slowdowns(bench: Bench, load: Sequence[Word], conditions: dict[str, Recorder],
              least_rounds: int, most_rounds: int) -> dict[str, str]:
    gauge = bench.fresh("gauge")
    conditions = conditions | {BARE: contextlib.nullcontext}
    taken: list[list[Slice]] = []
    with running(*load, env={"GAUGE": str(gauge)}):
        while len(taken) < max(least_rounds, LEAST_ROUNDS) or (
                len(taken) < most_rounds and not is_resolved(taken)):
            taken.append([])
            for name in random.sample(sorted(conditions), len(conditions)):
                with conditions[name](), elsewhere():
                    time.sleep(SETTLE_SECONDS)
                    taken[-1].append(take_slice(name, gauge))
                if os.environ.get("BENCH_VERBOSE"):
                    print(taken[-1][-1], flush=True)
    plain = fit(taken, adjusted=False)
    # What the adjustment leaves out, and a recorder might have caused.
    steal, core, kernel = (fit([[Slice(one.condition, -one.covariates[i], []) for one in slices]
                                for slices in taken], adjusted=False) for i in range(3))
    return {name: f"{slowdown.show('%')} in {len(taken)} rounds; "
                  f"unadjusted {plain[name].show('%', 1)}; "
                  f"steal {steal[name].show(' points more', 1)}; "
                  f"gauge {core[name].show('%', 1)} and {kernel[name].show('% slower', 1)}"
            for name, slowdown in fit(taken, adjusted=True).items()}


def checks(bench: Bench) -> dict[str, Recorder]:
    """Conditions that test the method itself."""
    thief = bench.build / "tests/workloads/steady", "thief", 1
    return {"nothing, as a control": contextlib.nullcontext,
            "a planted 1%": lambda: running(*PROMPT, *thief, ready=lambda: True)}
