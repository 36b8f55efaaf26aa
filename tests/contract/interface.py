"""Lists a program's interface as facts, one a line. A later program has them all, and maybe more.

A column's fact includes its position, so columns can only be added at the end.
"""

import csv
import json
import re
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Callable, Iterator

from outputs import environment, recording, shell

Run = Callable[[str], str]

VIEWS = ("samples totals vmstat histograms events stacks functions results phases runs tags "
         "environment probes metrics").split()
IMPORT_FORMATS = "csv log procps dumps folded folded-diff perf-script perf-report readprofile"
TABLES = ["runs", "show 5", "compare --by layout", "profile-diff 1 4", "prune 1 --dry-run",
          "export 5 --wide --metric vmstat.pgfault", *(f"export 5 --view {view}" for view in VIEWS)]
REQUESTS = [
    "env early value=two%20words", "begin first phase=load tag=k=v", "status", "probes",
    "mark measure", "result tps 12.5 unit=1/s better=higher", "result p99 3 better=lower",
    "progress progress.tps 5 length_ns=1000", "progress progress.tps 6 length_ns=1 clock_ns=1",
    "end status=failed reason=why", "end", "begin second", "mark renamed first=yes",
    "end status=ok", "hold held phase=warm tag=a=b", "status",
    "release status=interrupted reason=why elapsed=2", "release", "begin", "result tps x", "absent",
]
# What those requests must leave in the database.
STORED = [
    "name, status FROM runs",
    "name, phase_seq, phase FROM phases JOIN runs USING (run_id)",
    "name, key, value FROM tags JOIN runs USING (run_id)",
    "name, key, value FROM (SELECT * FROM environment WHERE key = 'early')"
    " JOIN runs USING (run_id)",
    "name, phase, score, value, unit, higher_is_better FROM runs JOIN (SELECT run_id, phase,"
    " name AS score, value, unit, higher_is_better FROM results) USING (run_id)",
]


def command_facts(run: Run) -> Iterator[str]:
    for command in run("rs manual commands").split():
        yield f"command {command}"
        for short, flag, value in re.findall(r"^  (?:(-\w), )?(--[\w-]+)( \S)?",
                                             run(f"rs {command} --help"), re.MULTILINE):
            takes = "takes a value" if value else "takes no value"
            yield f"flag {command} {flag} {takes}"
            if short:
                yield f"flag {command} {short} is {flag}"
    for flag, words in re.findall(r"^\t'(\S+ --\S+)'\) echo (.*) ;;", run("rs manual bash"),
                                  re.MULTILINE):
        yield from (f"choice {flag} {word}" for word in words.split())
    # Completion does not know these choices. Exit status 2 is a mistake in the command line.
    for word in IMPORT_FORMATS.split():
        if run(f"echo x | rs import --db new.db --as {word} -; echo $?").split()[-1] in ("0", "1"):
            yield f"choice import --as {word}"
    for topic in ("man", "man show", "bash", "zsh", "metrics", "commands"):
        if run(f"rs manual {topic}"):
            yield f"choice manual {topic}"


def table_facts(run: Run, command: str) -> Iterator[str]:
    header = next(csv.reader(run(f"rs {command} --format csv").splitlines()), [])
    yield from (f"csv {command}: column {n:02} is {name}" for n, name in enumerate(header, 1))
    for row in json.loads(run(f"rs {command} --format json") or "[]"):
        yield from (f"json {command}: key {key}" for key in row)


def metric_facts(run: Run) -> Iterator[str]:
    manual = run("rs manual metrics")
    for name, kind, unit in re.findall(r"^\| `(.+?)` \| ([^|]*) \| ([^|]*) \| .* \|$", manual,
                                       re.MULTILINE):
        yield f"metric {name} is a {kind} in {unit}"
    # The table of figures has no column for the kind.
    for name, unit in re.findall(r"^\| `(.+?)` \| ([^|]*) \| [^|]* \|$", manual, re.MULTILINE):
        yield f"figure {name} is in {unit}"


def prometheus_facts(origin: str, text: str) -> Iterator[str]:
    for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.MULTILINE):
        yield f"{origin} {name} is a {kind}"
    for name, labels in set(re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE)):
        for label in re.findall(r'(\w+)="', labels):
            owner = "series" if label in ("host", "run", "run_uuid", "scope") else name
            yield f"{origin} {owner} with the label {label}"


def protocol_facts(connection: socket.socket) -> Iterator[str]:
    with connection.makefile("rw") as stream:
        for number, request in enumerate(REQUESTS, 1):
            print(request, file=stream, flush=True)
            for line in stream:
                verb, *words = line.split()
                fact = f"request {number:02} '{request}' is answered: {verb}"
                yield fact
                if verb in ("ok", "probe"):
                    yield from (f"{fact} {word.split('=')[0]}=" for word in words)
                if verb == "probe":
                    yield f"{fact} {words[0]}"
                if verb in ("ok", "error"):
                    break


def database_facts(path: Path) -> Iterator[str]:
    with closing(sqlite3.connect(path)) as database:
        for view, position, column in database.execute(
                "SELECT v.name, c.cid + 1, c.name FROM sqlite_master v, pragma_table_info(v.name) c"
                " WHERE v.type = 'view' AND v.name NOT LIKE 'private%'"):
            yield f"view {view}: column {position:02} is {column}"
        for query in STORED:
            for row in database.execute(f"SELECT {query} WHERE name != 'idle'"):
                yield f"requests store {row}"


def recorder_facts(program: str, folder: Path, run: Run) -> Iterator[str]:
    """Of a recorder that reads one file of ours, so that they hold on any machine."""
    (folder / "root/proc").mkdir(parents=True)
    (folder / "root/proc/vmstat").write_text("nr_free_pages 5\npgfault 7\n")
    flags = "--db live.db --root root --disable-probe [!v]* --prometheus-file live.prom".split()
    with subprocess.Popen([program, "record", *flags], cwd=folder, env=environment(program),
                          stderr=subprocess.PIPE, text=True) as recorder:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                while connection.connect_ex(str(folder / "control")) and recorder.poll() is None:
                    time.sleep(0.02)
                connection.settimeout(120)
                yield from protocol_facts(connection)
            yield from table_facts(run, "status")
            yield from table_facts(run, "probes")
            run("rs begin last")
            while recorder.poll() is None and "phase_info" not in run("cat live.prom"):
                time.sleep(0.02)
            yield from prometheus_facts("textfile", run("cat live.prom"))
        finally:
            recorder.terminate()
            log = recorder.communicate()[1]
    assert recorder.returncode == 0, log
    yield from database_facts(folder / "live.db")


def facts(program: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        def run(command: str) -> str:
            return shell(program, command, folder).stdout.decode()

        found = {*command_facts(run), *metric_facts(run),
                 *recorder_facts(program, Path(folder), run)}
        for name in ("global", "long", "readtwice"):
            Path(folder, f"{name}.db").write_bytes(recording(name))
            text = run(f"rs export last --db {name}.db --format openmetrics")
            found.update(prometheus_facts("openmetrics", text))
        Path(folder, "x.db").write_bytes(recording("readtwice"))
        for command in TABLES:
            found.update(table_facts(run, command))
        return found
