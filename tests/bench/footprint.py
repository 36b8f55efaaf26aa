"""What the daemon itself takes: CPU, memory, disk, and the time to acknowledge a marker."""

import contextlib
import os
import shutil
import statistics
import time
from pathlib import Path

from harness import (TOP, Bench, Estimate, atop, cpu_percents, ours, output, perf, postgres,
                     proc_field, query, row, rss_mib, sadc, timed)

NO_PROFILE = ("--profile-hz", 0)


def cgroup_tree(bench: Bench, count: int) -> Path:
    root = bench.work / f"tree{count}"
    shutil.rmtree(root, ignore_errors=True)
    output(bench.build / "tests/tools/cgroup_tree", root, count)
    return root


def table_bytes(db: Path, tables: str, measure: str = "pgsize") -> float:
    """The pages of the tables that an SQL condition on their name chooses, indexes too."""
    return query(db, f"SELECT sum({measure}) FROM dbstat WHERE name IN "
                     f"(SELECT name FROM sqlite_master WHERE tbl_name {tables})")[0][0]


def growth_per_sample(db: Path) -> float:
    """Bytes in the tables that grow with the samples; the rest is written once for a run."""
    samples = query(db, "SELECT count(*) FROM samples WHERE metric = 'vmstat.pgfault' "
                        "AND node IS NULL")[0][0]
    # In a run this short, whole pages would count mostly room that later samples fill.
    tables = "IN ('tick', 'coverage', 'tail', 'block', 'chunk', 'event')"
    return table_bytes(db, tables, "pgsize - unused") / samples


def cpu(bench: Bench) -> None:
    """CPU time at one sample a second, all recorders at once on an idle machine."""
    recorders = {"reclaimscope, profile off": ours(bench, *NO_PROFILE), "sadc": sadc(bench),
                 "atop": atop(bench)}
    with contextlib.ExitStack() as stack:
        pids = {name: stack.enter_context(start()) or 0 for name, start in recorders.items()}
        time.sleep(5)
        for name, percent in cpu_percents(pids, bench.rounds(6), 8).items():
            row(f"CPU at 1 s, {name}", percent.show("% of a core", 3))


def cgroups(bench: Bench) -> None:
    """CPU time and memory against the number of cgroups, in a generated tree."""
    for count in 100, 1000, 10_000:
        with ours(bench, *NO_PROFILE, "--root", cgroup_tree(bench, count))() as pid:
            time.sleep(5)
            percent = cpu_percents({"ours": pid or 0}, bench.rounds(4), 4)["ours"]
            row(f"{count:,} cgroups", f"{percent.show('% of a core')}, {rss_mib(pid or 0):.0f} MiB")


def marks(bench: Bench) -> None:
    """`mark` from exec to exit, beside a bare write and fsync on the same disk."""
    times, syncs = [], []
    with ours(bench, "--root", cgroup_tree(bench, 10))(), open(bench.fresh("sync"), "wb", 0) as file:
        for _ in range(bench.rounds(500)):
            time.sleep(0.02)
            times.append(timed(bench.program, "mark", "p", "--socket", bench.work / "ours.socket"))
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            syncs.append(time.perf_counter() - start)
    for name, values in ("`mark`, 10 cgroups", times), ("a bare fsync", syncs):
        cuts = statistics.quantiles(values, n=100, method="inclusive")
        row(name, f"p50 {1e3 * cuts[49]:.1f} ms, p99 {1e3 * cuts[98]:.1f} ms")


def compare_diff_speed(bench: Bench, db: Path) -> None:
    """Each tool compares the minute with itself, so that both read the same work twice."""
    data = bench.work / "perf.data"
    pairs = [(timed("perf", "diff", data, data),
              timed(bench.program, "profile-diff", "--db", db, 1, 1)) for _ in range(10)]
    row("`profile-diff` against `perf diff`",
        Estimate.of([theirs / our for theirs, our in pairs]).show(" times as fast", 1)
        + f"; {1e3 * statistics.fmean(our for _, our in pairs):.0f} ms")


def under_load(bench: Bench) -> None:
    """Memory and disk over a minute of pgbench, all recorders at once."""
    seconds = 60
    with postgres() as pgbench, ours(bench, name="on")() as on, perf(bench)(), sadc(bench)():
        with ours(bench, *NO_PROFILE, name="off")() as off:
            assert on and off
            before = proc_field(off, "io", "write_bytes")
            output(*pgbench, "-n", "-c", 4, "-j", 2, "-T", seconds)
            written = proc_field(off, "io", "write_bytes") - before
            row("resident memory, profile off and on", f"{rss_mib(off):.1f} and {rss_mib(on):.1f} MiB")
    sadc_bytes = (bench.work / "sa.data").stat().st_size / seconds
    row("file growth, one busy cgroup", f"{growth_per_sample(bench.work / 'off.db'):,.0f} B a sample "
        f"(sadc: {sadc_bytes:,.0f} B)")
    row("written to disk, one busy cgroup", f"{written / seconds / 1e3:.1f} KB a sample")
    profile = table_bytes(bench.work / "on.db", "GLOB 'profile*'")
    perf_bytes = (bench.work / "perf.data").stat().st_size
    row("profile storage", f"{profile / 1e3:.0f} KB, {100 * profile / perf_bytes:.1f}% of perf.data")
    compare_diff_speed(bench, bench.work / "on.db")


def ten_cgroups(bench: Bench) -> None:
    """File growth with ten busy cgroups, which only a guest may make."""
    folder = bench.work / "guest"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy(TOP / "tests/bench/ten_cgroups.sh", folder / "job.sh")
    output(TOP / "tests/kernel/boot", "6.12", folder)
    db = folder / "test.db"
    (written,), = query(db, "SELECT avg(value) FROM samples WHERE metric = 'self.written_bytes'")
    row("file growth, ten busy cgroups", f"{growth_per_sample(db):,.0f} B a sample")
    row("written to disk, ten busy cgroups", f"{written / 1e3:.1f} KB a sample")


def soak(bench: Bench) -> None:
    """Resident memory over 100,000 samples at 10 ms, which takes 17 minutes."""
    with (ours(bench, "--interval", "10ms", *NO_PROFILE, name="soak-off")() as off,
          ours(bench, "--interval", "10ms", name="soak-on")() as on):
        readings = []
        for _ in range(10):
            time.sleep(101)
            readings.append((rss_mib(off or 0), rss_mib(on or 0)))
    for name, values in zip(("off", "on"), zip(*readings)):
        row(f"resident memory at each 10,000 samples, profile {name}",
            ", ".join(f"{value:.1f}" for value in values) + " MiB")
