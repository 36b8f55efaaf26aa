"""How well sampled page faults are estimated, against storms of known size."""

import csv
import functools
import math
import os
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from harness import Bench, Word, output, row

KINDS = ["anon", "cow", "file", "shmem"]
STORM_SECONDS = 3.2
# A storm is taken again if other processes took more than this share of its faults.
OTHERS_MAX = 0.01
TRIES = 3


@dataclass(frozen=True)
class Storm:
    steps: list[tuple[str, int]]
    times: int = 1

    def words(self) -> list[Word]:
        return ["repeat", self.times, *(word for step in self.steps for word in step)]

    def count(self, kind: str) -> int:
        return self.times * sum(count for name, count in self.steps
                                if name == kind or (name, kind) == ("major", "file"))


@dataclass(frozen=True)
class Figure:
    value: float | None  # None if it reads "unknown"
    low: float
    high: float


@dataclass(frozen=True)
class Outcome:
    storm: Storm
    figures: dict[str, Figure]
    others: float  # faults that the kernel counted beyond the storm's, of whatever kind

    def holds(self, kind: str) -> bool:
        figure, truth = self.figures[f"fault.{kind}.count"], self.storm.count(kind)
        return figure.low <= truth + self.others and truth <= figure.high

    def error(self, kind: str) -> float:
        value = self.figures[f"fault.{kind}.count"].value
        return float("inf") if value is None else abs(value / self.storm.count(kind) - 1)


def faults(bench: Bench, *words: Word) -> list[Word]:
    return ["env", "-C", bench.work, bench.build / "tests/workloads/faults", *words]


@functools.cache
def per_second(bench: Bench, kind: str) -> float:
    count = 5000 if kind == "major" else 200_000
    return count / min(float(output(*faults(bench, kind, count))) for _ in range(3))


def record(bench: Bench, storm: Storm, *flags: Word) -> Outcome:
    for _ in range(TRIES):
        db = bench.fresh("storm.db")
        output(bench.program, "run", "--db", db, *flags, "--", *faults(bench, *storm.words()))
        figures = {
            line["figure"]: Figure(float(line["value"]) if line["value"] else None,
                                   float(line["low"] or 0), float(line["high"] or "inf"))
            for line in csv.DictReader(
                output(bench.program, "show", "--db", db, "--format", "csv").splitlines())
            if line["scope"] == "system" and not line["label"]}
        own = sum(storm.count(kind) for kind in KINDS)
        outcome = Outcome(storm, figures, max(0, figures["faults"].low - own))
        if outcome.others <= OTHERS_MAX * own:
            break
    if os.environ.get("BENCH_VERBOSE"):
        print(*storm.words(), f"others {outcome.others:.0f}:",
              *(f"{kind} {figures[f'fault.{kind}.count']}" for kind in KINDS if storm.count(kind)),
              flush=True)
    return outcome


def lasting(bench: Bench, steps: list[tuple[str, int]], seconds: float) -> float:
    """How often the steps fit into that time."""
    return seconds / sum(count / (1e6 if kind == "sleep" else per_second(bench, kind))
                         for kind, count in steps)


def once(bench: Bench, shares: list[tuple[str, int]], seconds: float) -> Storm:
    scale = lasting(bench, shares, seconds)
    return Storm([(kind, round(share * scale)) for kind, share in shares if share])


def repeated(bench: Bench, steps: list[tuple[str, int]], seconds: float) -> Storm:
    return Storm(steps, max(1, round(lasting(bench, steps, seconds))))


def changing(bench: Bench) -> Storm:
    return once(bench, [(random.choice(KINDS), random.randint(1, 10))
                        for _ in range(random.randint(2, 6))], random.uniform(1, 4))


def bursting(bench: Bench) -> Storm:
    steps = []
    for _ in range(random.randint(1, 4)):
        steps += [(random.choice(KINDS), round(10 ** random.uniform(3.5, 5.3))),
                  ("sleep", round(10 ** random.uniform(4, 5.7)))]
    return repeated(bench, steps, random.uniform(2, 4))


def periodic(bench: Bench) -> Storm:
    """Periods from 5 ms to 1 s, which include those of the windows and of the samples."""
    period = random.choice([1, 0.1, 10 ** random.uniform(-2.3, 0), 10 ** random.uniform(-2.3, 0)])
    share = random.randint(1, 9)
    steps = list(zip(random.sample(KINDS, 2), [share, 10 - share]))
    return repeated(bench, once(bench, steps, period).steps, random.uniform(2, 4))


def steady_quarter(bench: Bench, kind: str, other: str) -> Storm:
    return repeated(bench, [(kind, 4), (other, 12)], STORM_SECONDS)


def one_stretch(bench: Bench, kind: str, other: str) -> Storm:
    before = random.randint(0, 75)
    return once(bench, [(other, before), (kind, 25), (other, 75 - before)], STORM_SECONDS)


def intervals(bench: Bench) -> None:
    """How often the intervals of sampled faults hold the truth, in 102 storms."""
    patterns: list[Callable[[Bench], Storm]] = [changing, bursting, periodic]
    for pattern in patterns:
        outcomes = [record(bench, pattern(bench)) for _ in range(bench.rounds(34))]
        cases = [(outcome, kind) for outcome in outcomes for kind in KINDS
                 if outcome.storm.count(kind)]
        shown = [(outcome, kind) for outcome, kind in cases if outcome.error(kind) < float("inf")]
        row(f"{len(outcomes)} {pattern.__name__} storms: intervals that hold the count of a kind",
            f"{sum(outcome.holds(kind) for outcome, kind in cases)} of {len(cases)}; of those that "
            f"are not unknown, {sum(outcome.holds(kind) for outcome, kind in shown)} "
            f"of {len(shown)}")


def quarters(bench: Bench) -> None:
    """How close the estimate is of a kind that makes up a quarter of a storm of 3 s."""
    # A stretch is nearer to the limit, so it takes more storms to tell.
    for pattern, storms in (steady_quarter, 30), (one_stretch, 100):
        errors = []
        for _ in range(bench.rounds(storms)):
            kind, other = random.sample(KINDS, 2)
            errors.append(record(bench, pattern(bench, kind, other)).error(kind))
        errors.sort()
        row(f"a quarter of the faults, {pattern.__name__.replace('_', ' ')}: within 10%",
            f"{sum(error <= 0.1 for error in errors)} of {len(errors)}; "
            f"the median error is {errors[len(errors) // 2]:.1%}")


def burst_then_major(bench: Bench) -> None:
    """A burst of anonymous faults and then major ones, at a rate that lets all be timed."""
    storm = Storm([("anon", 12_000)] + [("major", 400), ("sleep", 100_000)] * 30)
    errors = [(outcome.error("anon"), outcome.error("file"))
              for outcome in (record(bench, storm) for _ in range(bench.rounds(10)))]
    row("a burst of anonymous faults, then major ones: both kinds within 10%",
        f"{sum(max(pair) <= 0.1 for pair in errors)} of {len(errors)}")


def fault_times(bench: Bench) -> None:
    """The estimated time in faults, against the same storm with every fault timed."""
    held, ratios = 0, []
    for _ in range(bench.rounds(20)):
        storm = changing(bench)
        exact = record(bench, storm, "--budget", "off").figures["fault.all.ns"].low
        figure = record(bench, storm).figures["fault.all.ns"]
        held += figure.low <= exact <= figure.high
        ratios += [figure.value / exact] if figure.value else []
    row("time in faults: intervals that hold the time of a run with `--budget off`",
        f"{held} of {bench.rounds(20)}; of {len(ratios)} that are not unknown, the median ratio is "
        f"{statistics.median(ratios or [math.nan]):.2f}")
