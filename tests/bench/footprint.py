"""What the daemon itself takes: CPU, memory, disk, and the time to acknowledge a marker."""

import contextlib
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from harness import (TOP, Bench, Estimate, Word, atop, cpu_percents, cpu_seconds, ours, output, perf,
                     postgres, proc_field, query, row, rss_mib, running, sadc, timed)

NO_PROFILE = ("--profile-hz", 0)
BLOCK_SAMPLES = 300


def table_bytes(db: Path, tables: str, measure: str = "pgsize") -> float:
    """The pages of the tables that an SQL condition on their name chooses, indexes too."""
    return query(db, f"SELECT sum({measure}) FROM dbstat WHERE name IN "
                     f"(SELECT name FROM sqlite_master WHERE tbl_name {tables})")[0][0]


def growth_per_sample(db: Path) -> float:
    """Bytes in the tables that grow with the samples; the rest is written once for a run."""
    samples = query(db, "SELECT count(*) FROM samples WHERE metric = 'vmstat.pgfault' "
                        "AND node IS NULL")[0][0]
    # In a run this short, the others' whole pages would count mostly room that later samples fill.
    others = "IN ('tick', 'coverage', 'tail', 'block', 'event')"
    return (table_bytes(db, "= 'chunk'") + table_bytes(db, others, "pgsize - unused")) / samples


def is_unused(path: str) -> bool:
    """Whether it is a file of a folio size or a zram device that holds only zeros."""
    file = Path(path)
    return (file.match("hugepages-*/stats/*") or file.match("zram*/*")) and set(file.read_text().split()) == {"0"}


def files_read_by(pid: int) -> list[str]:
    """Those of /proc and /sys that a recorder holds open, but for the unused: it reads most of those seldom."""
    paths = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    return [path for path in paths if path.startswith(("/proc/", "/sys/")) and not is_unused(path)]


def show_cpu(bench: Bench, load: str, pids: dict[str, int]) -> None:
    for name, percent in cpu_percents(pids, bench.rounds(8), 8).items():
        row(f"CPU {load}, {name}", percent.show("% of a core"))


def reading(bench: Bench, files: Sequence[Word]) -> contextlib.AbstractContextManager[int]:
    return running(bench.build / "tests/workloads/steady", "reader", *files)


def cpu(bench: Bench) -> None:
    """CPU time under pgbench from its 30th second on, beside just reading the same files."""
    with postgres() as pgbench, running(*pgbench, "-S", "-n", "-c", 4, "-j", 2, "-T", 86400):
        with (ours(bench, *NO_PROFILE)() as off, sadc(bench)() as sar, atop(bench)() as top,
              ours(bench, *NO_PROFILE, "--disable-probe=mthp", name="less")() as less):
            time.sleep(25)
            files = files_read_by(off)
            with reading(bench, files) as floor:
                time.sleep(5)
                show_cpu(bench, "under pgbench", {
                    "profile off": off, f"only reading its {len(files)} files": floor,
                    "profile and mthp off": less, "sadc": sar, "atop": top})
        for name, *flags in (("everything on", "--workload=postgres", "--workload=pgbench"),
                             ("no account",)):
            with ours(bench, *flags)() as on:
                time.sleep(30)
                show_cpu(bench, "under pgbench", {name: on})


def sleepers(bench: Bench) -> None:
    """CPU time with an account of a loop, without and with 5,000 sleeping threads beside it."""
    crowd = bench.build / "tests/workloads/steady", "sleepers", 5000
    loop = bench.build / "tests/workloads/planted", "seconds=86400", "sleep=200", "dozers=2"
    more = []
    with (running(*loop), ours(bench, "--workload=planted")() as pid,
          running(bench.build / "tests/bench/baseline", "threads") as floor):
        def percents() -> list[float]:
            time.sleep(3)
            before = [cpu_seconds(each) for each in (pid, floor)]
            time.sleep(12)
            return [100 * (cpu_seconds(each) - then) / 12 for each, then in zip((pid, floor), before)]

        time.sleep(25)
        for _ in range(bench.rounds(6)):
            alone = percents()
            with running(*crowd):
                more.append([now - then for now, then in zip(percents(), alone)])
    for name, values in zip(("reclaimscope", "only visiting each once a second"), zip(*more)):
        row(f"5,000 sleeping threads, {name}", Estimate.of(values).show("% of a core more"))


def show_signs_floor(bench: Bench, root: Path) -> None:
    """Each kind of file has a reader of its own, as one process may not hold them all."""
    with (reading(bench, sorted(root.glob("sys/fs/cgroup/**/cpu.stat"))) as one,
          reading(bench, sorted(root.glob("sys/fs/cgroup/**/memory.current"))) as other):
        time.sleep(2)
        both = cpu_percents({"one": one, "other": other}, bench.rounds(4), 4).values()
    row("only reading two files of each", f"{sum(each.mean for each in both):.1f}% of a core")


def cgroups(bench: Bench) -> None:
    """CPU time and memory with generated cgroups, of which one in a hundred is busy."""
    for count, family in (1000, 50), (10_000, 50), (10_000, 10_000):
        root = bench.work / "tree"
        shutil.rmtree(root, ignore_errors=True)
        words = [bench.build / "tests/tools/cgroup_tree", root, count, count // 100, family]
        with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE) as tree:
            try:
                tree.stdout.readline()
                os.sync()
                with ours(bench, "--root", root)() as pid:
                    start = cpu_seconds(pid)
                    time.sleep(15)
                    percent = cpu_percents({"ours": pid}, bench.rounds(8), 8)["ours"]
                    row(f"{count:,} cgroups in families of {family:,}",
                        f"{percent.show('% of a core')}, at most "
                        f"{proc_field(pid, 'status', 'VmHWM') / 1024:.0f} MiB; {start:.1f} s to start")
                if family == count:
                    show_signs_floor(bench, root)
            finally:
                tree.terminate()


def starts(bench: Bench) -> None:
    """`run -- true` with a recorder of its own, and the time between the runs of an experiment."""
    def run(*flags: Word) -> float:
        return timed(bench.program, "run", "--db", bench.work / "starts.db",
                     "--socket", bench.work / "none.socket", *flags, "--", "true")

    rounds = []
    for _ in range(bench.rounds(20)):
        bench.fresh("starts.db")
        rounds.append((run(), run("--vary", "side=a,b", "--rounds", 10),
                       timed(bench.program, "probes")))
    row("`run -- true`", Estimate.of([one for one, _, _ in rounds]).show(" s"))
    row("`probes`, which only loads them", Estimate.of([load for _, _, load in rounds]).show(" s"))
    row("each further run of an experiment",
        Estimate.of([1e3 * (twenty - one) / 19 for one, twenty, _ in rounds]).show(" ms", 0))


def marks(bench: Bench) -> None:
    """`mark` from exec to exit, beside a bare write and fsync on the same disk."""
    times, syncs = [], []
    root = bench.work / "tree"
    shutil.rmtree(root, ignore_errors=True)
    output(bench.build / "tests/tools/cgroup_tree", root, 10)
    with ours(bench, "--root", root)(), open(bench.fresh("sync"), "wb", 0) as file:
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
    output("env", "GUEST_TIMEOUT=900", TOP / "tests/kernel/boot", "6.12", folder)
    db = folder / "test.db"
    written = [value / 1e3 for value, in query(
        db, "SELECT value FROM samples WHERE metric = 'self.written_bytes' ORDER BY time")]
    row("file growth, ten busy cgroups", f"{growth_per_sample(db):,.0f} B a sample")
    # Any so many samples have one block's packing and checkpoint among them.
    before, last = written[:-BLOCK_SAMPLES], written[-BLOCK_SAMPLES:]
    row("written to disk, ten busy cgroups",
        f"{statistics.fmean(last):.1f} KB a sample, of which {max(last) / len(last):.1f} for packing; "
        f"{statistics.fmean(before):.1f} KB in the {len(before)} before")
    commits = [kb for kb in last if kb]
    row("the least with these commits, and the file's growth written to the WAL and the file",
        f"{min(commits) * len(commits) / len(last) + 2 * growth_per_sample(db) / 1e3:.1f} KB a sample")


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
