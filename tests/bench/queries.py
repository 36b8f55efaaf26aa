"""The reading commands on generated matrices, at a usual size and at ten times that."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import Bench, Estimate, Word, output, row, timed

ONE_METRIC = "SELECT sum(value) FROM samples WHERE run_id = 60 AND metric = 'vmstat.pgfault'"


def generated(bench: Bench, runs: int, samples: int, *flags: str) -> Path:
    db = bench.work / f"generated-{runs}x{samples}{''.join(flags)}.db"
    if not db.exists():
        output(bench.build / "tests/tools/generate", db, "--runs", runs, "--samples", samples,
               "--cgroups", 3, "--gain", 3, *flags)
    return db


def peak_mib(*words: Word) -> float:
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, words)], check=True, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) / 1024


def measure(name: str, *words: Word, repeats: int = 5) -> float:
    memory = peak_mib(*words)
    took = Estimate.of([1e3 * timed(*words) for _ in range(repeats)])
    row(name, f"{took.show(' ms', 0)}, {memory:.0f} MiB")
    return took.mean / 1e3


def matrix(bench: Bench, runs: int) -> None:
    db = generated(bench, runs, 2400)
    size = f"{runs:,} runs of 40 min"
    for command in "compare --by variant", "show", "runs", "report --by variant --format text":
        measure(f"{size}: `{command}`", bench.program, *command.split(), "--db", db)
    measure(f"{size}: one metric of one run in `samples`", "sqlite3", db, ONE_METRIC)
    measure(f"{size}: `check`", bench.program, "check", db, repeats=3)


def profiled_matrix(bench: Bench, runs: int) -> None:
    """The commands that read accounts, profiles and waits, beside a tenth of the runs."""
    few, many = (generated(bench, count, 2400, "--pgbench") for count in (runs // 10, runs))
    for command, *to_file in (("explain --by variant",), ("compare --by variant",),
                              ("report --by variant --format text",),
                              ("report --by variant", "-o", str(bench.work / "report.html"))):
        name = f"`{command}{' -o FILE.html' if to_file else ''}`"
        tenth, whole = (measure(f"{count:,} profiled runs of 40 min: {name}", bench.program,
                                *command.split(), *to_file, "--db", db, repeats=4)
                        for count, db in ((runs // 10, few), (runs, many)))
        row(f"{name} on ten times the runs", f"{whole / tenth:.1f} times as long")
        measure(f"{runs:,} profiled runs of 40 min: {name} on one CPU", "taskset", "-c",
                min(os.sched_getaffinity(0)), bench.program, *command.split(), *to_file,
                "--db", many, repeats=4)
    measure(f"{runs:,} profiled runs of 40 min: only adding up functions and stacks, on one CPU",
            bench.build / "tests/tools/walk_trees", many, repeats=4)


def long_run(bench: Bench, hours: int) -> None:
    db = generated(bench, 1, hours * 3600)
    page = bench.work / "report.html"
    measure(f"one run of {hours} h: `show`", bench.program, "show", "--db", db)
    measure(f"one run of {hours} h: `report`", bench.program, "report", "--db", db, "-o", page,
            repeats=3)
    row(f"one run of {hours} h: the report's size", f"{page.stat().st_size / 1e6:.2f} MB")


def browsing(bench: Bench) -> None:
    """A day of ten cgroups in Chromium, beside a minute of one: opening, choosing and zooming."""
    sys.path.append(str(Path(__file__).parents[1] / "browser"))
    from browser import Browser

    pages = {}
    for name, samples, cgroups in ("a minute", 60, 1), ("a day", 86400, 10):
        db, pages[name] = bench.work / f"browsing-{samples}.db", bench.work / f"{samples}.html"
        if not db.exists():
            output(bench.build / "tests/tools/generate", db, "--samples", samples, "--cgroups", cgroups)
        seconds = timed(bench.program, "report", "--db", db, "-o", pages[name])
        row(f"`report` on {name}", f"{seconds:.2f} s, {pages[name].stat().st_size / 1e6:.2f} MB")
    painted = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    steps = {"zooming in": "timelines[0].zoom(20, 50)",
             "choosing a cgroup": "timelines[0].choose('cgroup:/bench0')"}
    times = {step: {name: [] for name in pages} for step in ("opening", *steps)}
    browser = Browser()
    try:
        for _ in range(7):
            for name, page in pages.items():
                browser.call("Page.navigate", url="about:blank")
                for step in times:
                    started = time.monotonic()
                    browser.evaluate(steps[step]) if step in steps else browser.open(str(page))
                    browser.evaluate(painted)
                    times[step][name].append(time.monotonic() - started)
    finally:
        browser.close()
    for step, of in times.items():
        day, minute = statistics.median(of["a day"]), statistics.median(of["a minute"])
        row(f"{step} in the day's page", f"{day:.2f} s, at most {max(of['a day']):.2f}; "
                                         f"{day / minute:.1f} times the minute's")


def export(bench: Bench, samples: int) -> None:
    db = generated(bench, 1, samples)
    rows = samples * len(output(bench.program, "export", "--db", db, "@+0..1s").splitlines()[1:])
    seconds = measure(f"`export` of {rows / 1e6:.1f} million rows", bench.program, "export",
                      "--db", db, repeats=3)
    row("its rate", f"{rows / seconds / 1e6:.1f} million rows a second")


def queries(bench: Bench) -> None:
    """Time and peak memory of the reading commands."""
    matrix(bench, 120)
    profiled_matrix(bench, 120)
    export(bench, 2400)
    long_run(bench, 24)


def queries_tenfold(bench: Bench) -> None:
    """The same at ten times the size, which takes about 10 GB of disk and an hour."""
    matrix(bench, 1200)
    profiled_matrix(bench, 1200)
    export(bench, 24_000)
    long_run(bench, 240)
