"""What the benchmarks share: recorders to run beside a workload, and paired statistics."""

import contextlib
import math
import os
import signal
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
Word = str | int | Path


@dataclass(frozen=True)
class Bench:
    build: Path
    work: Path  # for databases and other tools' files
    scale: float  # multiplies the number of rounds

    @property
    def program(self) -> Path:
        return self.build / "reclaimscope"

    def rounds(self, usual: int) -> int:
        return max(3, round(usual * self.scale))

    def fresh(self, name: str) -> Path:
        for path in self.work.glob(name + "*"):
            path.unlink()
        return self.work / name


def output(*words: Word) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    return done.stdout


def query(db: Path, sql: str) -> list[tuple[float, ...]]:
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchall()


def timed(*words: Word) -> float:
    """The seconds from exec to exit, with the output thrown away."""
    start = time.perf_counter()
    subprocess.run([str(word) for word in words], check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def row(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)


def t_quantile(df: int) -> float:
    """Student's, for 95%, from its expansion around the normal one; within 1% from 3 on."""
    z = 1.959964
    t = z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
    return t + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * df**3)


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float  # of the 95% interval

    @staticmethod
    def of(values: Sequence[float]) -> "Estimate":
        error = statistics.stdev(values) / math.sqrt(len(values))
        return Estimate(statistics.fmean(values), t_quantile(len(values) - 1) * error)

    def show(self, unit: str, digits: int = 2) -> str:
        low, high = self.mean - self.margin, self.mean + self.margin
        return f"{self.mean:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"


@contextlib.contextmanager
def running(*words: Word, ready: Callable[[], bool] | None = None,
            env: dict[str, str] | None = None) -> Iterator[int]:
    """Runs a recorder for the length of the block, and gives its process id."""
    with subprocess.Popen([str(word) for word in words], env=os.environ | (env or {}),
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while ready and process.poll() is None and not ready():
                time.sleep(0.02)
            time.sleep(0.1 if ready else 0.6)
            if process.poll() is not None:
                raise RuntimeError(f"{' '.join(map(str, words))} did not start")
            yield process.pid
            if process.poll():
                raise RuntimeError(f"{' '.join(map(str, words))} failed while it was measured")
        finally:
            process.send_signal(signal.SIGTERM)


Recorder = Callable[[], contextlib.AbstractContextManager[int | None]]


def ours(bench: Bench, *flags: Word, name: str = "ours", under: Sequence[Word] = ()) -> Recorder:
    socket = bench.work / f"{name}.socket"

    def ready() -> bool:
        status = [str(bench.program), "status", "--socket", str(socket)]
        return subprocess.run(status, capture_output=True).returncode == 0

    return lambda: running(*under, bench.program, "record", "--name", "bench", "--socket", socket,
                           "--db", bench.fresh(f"{name}.db"), *flags, ready=ready)


def fault_tracer(bench: Bench) -> tuple[str, Recorder]:
    """bpftrace if it can attach here, else a program written its way."""
    script = TOP / "tests/bench/faults.bt"
    trial = subprocess.run(["bpftrace", "-c", "/bin/true", str(script)], capture_output=True)
    if trial.returncode == 0:
        return "bpftrace", lambda: running("bpftrace", script)
    return ("hash-map baseline (bpftrace cannot attach)",
            lambda: running(bench.build / "tests/bench/baseline", "faults"))


def perf(bench: Bench, stacks: str = "fp") -> Recorder:
    # -N keeps it from filling a cache in the home folder.
    return lambda: running("perf", "record", "-a", "--call-graph", stacks, "-F", 49, "-N",
                           "-o", bench.fresh("perf.data"))


def sadc(bench: Bench) -> Recorder:
    return lambda: running("/usr/lib/sysstat/sadc", "-S", "XALL", 1, 86400, bench.fresh("sa.data"))


def atop(bench: Bench) -> Recorder:
    return lambda: running("atop", "-w", bench.fresh("atop.data"), 1, env={"ATOPACCT": ""})


def process_tree(pid: int) -> list[int]:
    """A process and its children, such as the recorder's ELF reader."""
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return [pid, *map(int, children.split())]


def cpu_seconds(pid: int) -> float:
    """The time that the threads of a process and its children have spent on a CPU."""
    return sum(int(path.read_text().split()[0]) for each in process_tree(pid)
               for path in Path(f"/proc/{each}/task").glob("*/schedstat")) / 1e9


def proc_field(pid: int, file: str, key: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key + ":"))


def rss_mib(pid: int) -> float:
    children = sum(proc_field(child, "status", "RssAnon") for child in process_tree(pid)[1:])
    return (proc_field(pid, "status", "VmRSS") + children) / 1024


def cpu_percents(pids: dict[str, int], windows: int, seconds: float) -> dict[str, Estimate]:
    """Each process's share of a core, over the same windows of time."""
    percents: dict[str, list[float]] = {name: [] for name in pids}
    for _ in range(windows):
        before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        time.sleep(seconds)
        for name, pid in pids.items():
            percents[name].append(100 * (cpu_seconds(pid) - before[name]) / seconds)
    return {name: Estimate.of(values) for name, values in percents.items()}


@contextlib.contextmanager
def postgres(*pinned: Word) -> Iterator[list[Word]]:
    """A server with pgbench's tables. Gives the start of a pgbench command line."""
    script = TOP / "tests/workloads/postgres"
    folder = output(*pinned, script, "start", "-c", "fsync=off", "-c", "autovacuum=off").strip()
    pgbench: list[Word] = [*pinned, "env", "PGDATABASE=postgres", "pgbench", "-h", folder,
                           "-U", "postgres"]
    try:
        output(*pgbench, "-i", "-s", 5)
        yield pgbench
    finally:
        output(script, "stop", folder)
