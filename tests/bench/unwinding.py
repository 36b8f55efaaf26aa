"""Stacks of programs without frame pointers, and their cost, beside perf's DWARF mode."""

import collections
import contextlib
import math
import re
import resource
from collections.abc import Iterator

from footprint import table_bytes
from harness import (TOP, Bench, Recorder, Word, ours, output, postgres, process_tree, proc_field,
                     row, running)

Stacks = collections.Counter[tuple[str, ...]]
STARTS = {"main", "start_thread", "clone3", "__clone3", "clone"}
TOP_FUNCTIONS = 20


def perf_record(bench: Bench, mode: str, hz: int) -> list[Word]:
    return ["env", "DEBUGINFOD_URLS=", "perf", "record", "-e", "cpu-clock", "--call-graph", mode,
            "-F", hz, "-N", "-o", bench.fresh("dwarf.data")]


def perf_script(bench: Bench, *words: Word) -> str:
    return output("env", "DEBUGINFOD_URLS=", "perf", "script", "-i", bench.work / "dwarf.data",
                  *words)


def plain_name(function: str) -> str:
    return re.sub(r"_\[k\]$|\.(isra|constprop|part|cold).*|@.*", "", function)


def our_stacks(bench: Bench, comm: str) -> Stacks:
    stacks: Stacks = collections.Counter()
    for line in output(bench.program, "export", "last", "--db", bench.work / "ours.db",
                       "--format", "folded", "--comm", comm).splitlines():
        frames, count = line.rsplit(" ", 1)
        stacks[tuple(map(plain_name, frames.split(";")[1:]))] += int(count)
    return stacks


def perf_stacks(bench: Bench, comm: str) -> Stacks:
    samples = perf_script(bench, "--fields", "comm,ip,sym", "--comms", comm, "--no-inline",
                          "--max-stack", 1024)
    return collections.Counter(
        tuple(plain_name(line.split(None, 1)[-1]) for line in sample.strip().splitlines()[:0:-1])
        for sample in samples.split("\n\n") if sample.strip())


def totals(stacks: Stacks) -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()
    for stack, count in stacks.items():
        counts.update({name: count for name in stack if not name.startswith("[")})
    return counts


def reaching(stacks: Stacks) -> float:
    return sum(count for stack, count in stacks.items() if STARTS & set(stack)) / stacks.total()


def compare_stacks(bench: Bench, title: str, comm: str, *command: Word) -> None:
    """perf copies as much stack as we do, and has another rate so that its samples are its own."""
    with ours(bench)():
        output(*perf_record(bench, "dwarf,32768", 53), *command)
    own, theirs = our_stacks(bench, comm), perf_stacks(bench, comm)
    n, m = own.total(), theirs.total()
    a, b = totals(own), totals(theirs)
    # The C library's start-up code has several names, and is in every stack.
    names = [name for name, _ in (a + b).most_common()
             if not re.search(r"^_start$|libc_start|clone|start_thread", name)][:TOP_FUNCTIONS]
    errors = {}
    for name in names:
        share = (a[name] + b[name]) / (n + m)
        error = math.sqrt(share * (1 - share) * (1 / n + 1 / m))
        errors[name] = abs(a[name] / n - b[name] / m) / error if error else 0
    worst = max(errors, key=errors.__getitem__)
    row(f"{title}: samples that reach `main` or the thread's start",
        f"{reaching(own):.1%} of {n} (perf: {reaching(theirs):.1%} of {m})")
    row(f"{title}: total shares of the top {len(names)} functions, against perf's",
        f"{sum(error <= 1.96 for error in errors.values())} within the 95% interval; the furthest "
        f"is `{worst}`, {a[worst] / n:.1%} and {b[worst] / m:.1%}, {errors[worst]:.1f} standard "
        "errors apart")


def whole_stacks(bench: Bench) -> None:
    """Stacks without frame pointers, by us and by perf. PGBIN names another PostgreSQL."""
    seconds = bench.rounds(40)
    containers = bench.work / "containers"
    output("g++", "-O2", "-fomit-frame-pointer", "-pthread", "-o", containers,
           TOP / "tests/bench/containers.cc")
    cases = "plain callback signal thread vdso alloca overload stub".split()
    # Over the whole machine, perf 6.1 often fails to get through the C library.
    compare_stacks(bench, "C", "nested", bench.build / "tests/workloads/nested",
                   1000 * seconds // len(cases), *cases)
    compare_stacks(bench, "C++", "containers", containers, seconds)
    with postgres() as pgbench:
        compare_stacks(bench, "PostgreSQL", "postgres", "-a", *pgbench, "-n", "-c", 4,
                       "-T", seconds)


@contextlib.contextmanager
def children_cpu(seconds: dict[str, float], name: str) -> Iterator[None]:
    """Notes the CPU time of the child processes that are waited for within the block."""
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    yield
    seconds[name] = so_far() - before


def unwinding_cost(bench: Bench) -> None:
    """CPU time from start to exit, file size and memory, over one minute of pgbench."""
    recorders: dict[str, Recorder] = {
        "perf": lambda: running(*perf_record(bench, "dwarf", 49), "-a"),
        "all": ours(bench, name="all"),
        "alone": ours(bench, "--disable-probe", "[!p]*", name="alone"),
        "none": ours(bench, "--disable-probe", "*", name="none"),
    }
    seconds: dict[str, float] = {}
    with postgres() as pgbench, contextlib.ExitStack() as outer:
        stacks = {name: outer.enter_context(contextlib.ExitStack()) for name in recorders}
        pids = {name: stacks[name].enter_context(start()) for name, start in recorders.items()}
        output(*pgbench, "-n", "-c", 4, "-j", 2, "-T", 60)
        peak_kib = sum(proc_field(pid, "status", "VmHWM") for pid in process_tree(pids["all"] or 0))
        for name, stack in stacks.items():
            with children_cpu(seconds, name):
                stack.close()
        with children_cpu(seconds, "script"):
            perf_script(bench)
        with children_cpu(seconds, "no-inline"):
            perf_script(bench, "--no-inline")
    usual, least = (seconds["perf"] + seconds[name] for name in ("script", "no-inline"))
    perf_bytes = (bench.work / "dwarf.data").stat().st_size
    row("`perf record --call-graph dwarf` and `perf script`",
        f"{usual:.2f} s of CPU time, or {least:.2f} s with `--no-inline`; "
        f"{perf_bytes / 1e6:.1f} MB")
    row("perf's samples of the server that reach `main`",
        f"{reaching(perf_stacks(bench, 'postgres')):.1%}")
    added = seconds["alone"] - seconds["none"]
    row("what the profile adds to the daemon, against that",
        f"{added:.2f} s: {added / usual:.1%} of the CPU time, or {added / least:.1%}")
    for name, title in ("alone", "the daemon without probes"), ("all", "default settings"):
        db = bench.work / f"{name}.db"
        profile = table_bytes(db, "GLOB 'profile*'")
        row(f"{title}, against that",
            f"{seconds[name] / usual:.1%} of the CPU time, or {seconds[name] / least:.1%}; the "
            f"file is {db.stat().st_size / perf_bytes:.2%}, "
            f"and its profile {profile / perf_bytes:.2%}")
    row("peak resident memory, with the ELF reader", f"{peak_kib / 1024:.1f} MiB")
