"""Runs the command lines of cases.txt."""

import functools
import gzip
import itertools
import os
import re
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from readable import readable

HERE = Path(__file__).resolve().parent

# The guests had no host name. This gives readtwice one for each layout, and a tag that repeats it.
PLANT_HOSTS = """
UPDATE run SET host = iif(id <= 3, 'boxa.example.org', 'boxb.example.org');
INSERT INTO tag (run_id, key, value) SELECT id, 'machine', substr(host, 1, 4) FROM run;
"""


class Case(NamedTuple):
    recording: str
    command: str


def read_cases() -> dict[str, Case]:
    cases = {}
    for line in (HERE / "cases.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        stem, rest = line.split(" ", 1)
        parts = re.split(r"\{([^{} ]*,[^{} ]*)\}", rest)
        for words in itertools.product(*(part.split(",") for part in parts[1::2])):
            name = re.sub(r"[^\w.]+", "-", "-".join((stem, *words)))
            assert name not in cases, f"two cases are called {name}"
            parts[1::2] = words
            cases[name] = Case(*"".join(parts).split(" ", 1))
    return cases


@functools.cache
def recording(name: str) -> bytes:
    if name != "hosts":
        return gzip.decompress((HERE / "recordings" / f"{name}.db.gz").read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x.db")
        path.write_bytes(recording("readtwice"))
        with closing(sqlite3.connect(path)) as database:
            database.executescript(PLANT_HOSTS)
        return path.read_bytes()


def environment(program: str) -> dict[str, str]:
    """Nothing of the caller's but what the sanitizers need, and no way to a running service."""
    kept = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "G_SLICE")
    return {key: os.environ[key] for key in kept if key in os.environ} | {
        "PROGRAM": program, "LC_ALL": "C.UTF-8", "TZ": "UTC",
        "RECLAIMSCOPE_DB": "x.db", "RECLAIMSCOPE_SOCKET": "control"}


def shell(program: str, command: str, folder: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["sh", "-c", 'rs() { "$PROGRAM" "$@"; }; ' + command], cwd=folder,
                          env=environment(program), stdin=subprocess.DEVNULL, capture_output=True)


def run_case(program: str, migrate: bool, case: Case) -> str:
    original = recording(case.recording)
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "x.db")
        database.write_bytes(original)
        if migrate:
            shell(program, "rs tag 1 x=y && rs tag 1 --remove x", folder).check_returncode()
            assert database.read_bytes()[60:64] != original[60:64], "the format is still the same"
            original = database.read_bytes()
        done = shell(program, case.command, folder)
        text = f">>> exit status {done.returncode}\n"
        if database.read_bytes() != original:
            text += ">>> x.db has changed\n"
        parts = {"stderr": done.stderr, "stdout": done.stdout}
        for path in sorted(Path(folder).iterdir()):
            if path != database and not path.name.endswith(("-wal", "-shm", ".lock")):
                parts[path.name] = path.read_bytes()
    return text + "".join(f">>> {name}\n{readable(name, content)}"
                          for name, content in parts.items() if content)


def run_cases(program: str, cases: dict[str, Case], migrate: bool = False) -> dict[str, str]:
    """Each case's output, without the version's number, which every release changes."""
    version = subprocess.check_output([program, "--version"], text=True).strip()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        texts = pool.map(functools.partial(run_case, program, migrate), cases.values())
        return {name: text.replace(version, "reclaimscope VERSION")
                for name, text in zip(cases, texts)}
