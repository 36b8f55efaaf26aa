#!/usr/bin/env python3
"""Checks the layout of daemon/, from its sources and from what nm says of their objects.

usage: check_layout.py BUILD, from the top of the tree
Prints a line for each violation, and exits with 1 if there is one.
"""

import re
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

DAEMON = Path("daemon")
# From the top down. A folder may use only those that follow it. main.c is above them all.
FOLDERS = ("cli runner record control report analyse import scores profiler collect symbols "
           "store base").split()
MAY_HAVE_SQL = (DAEMON / "store", DAEMON / "report/export")
MAY_PRINT = (DAEMON / "cli", DAEMON / "report", DAEMON / "main.c")

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')
SQL = re.compile(r'"[\s(]*(SELECT|INSERT|UPDATE|DELETE|REPLACE|WITH|CREATE|DROP|ALTER|PRAGMA|ATTACH'
                 r'|BEGIN|COMMIT|FROM|WHERE)[ "]')
PRINTING = {"stdout", "printf", "vprintf", "puts", "putchar", "g_print", "g_printf",
            "__printf_chk", "__vprintf_chk"}

# For each C file, the files that it uses, each with one of the symbols.
Uses = dict[Path, dict[Path, str]]


def rank(path: Path) -> int:
    """How far down a file's folder is."""
    return FOLDERS.index(path.parts[1]) if path.parts[1] in FOLDERS else -1


def is_within(path: Path, places: tuple[Path, ...]) -> bool:
    return any(path.is_relative_to(place) for place in places)


def check_text(path: Path) -> Iterator[str]:
    has_sql = False
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        if include:
            beside = path.parent / include[1]
            header = (beside if beside.exists() else DAEMON / include[1]).resolve()
            if header.exists() and rank(header.relative_to(Path.cwd())) < rank(path):
                yield f"{path}:{number}: includes {include[1]}, from a folder above its own"
        elif SQL.search(line) and not has_sql and not is_within(path, MAY_HAVE_SQL):
            has_sql = True
            yield f"{path}:{number}: has SQL, which belongs in store/ or report/export/"


def read_symbols(build: Path, sources: list[Path]) -> tuple[dict[str, Path], dict[Path, set[str]]]:
    """The file that defines each symbol, and the symbols that each file needs."""
    objects = {str(build / source.with_suffix(".o")): source for source in sources}
    listing = subprocess.run(["nm", "--portability", "--print-file-name", "--extern-only",
                              *objects], check=True, stdout=subprocess.PIPE, text=True).stdout
    homes: dict[str, Path] = {}
    needs: dict[Path, set[str]] = {source: set() for source in sources}
    for line in listing.splitlines():
        name, entry = line.rsplit(": ", 1)
        symbol, kind = entry.split()[:2]
        if kind in "Uwv":
            needs[objects[name]].add(symbol)
        else:
            homes[symbol] = objects[name]
    return homes, needs


def shortest_circle(uses: Uses, start: Path) -> list[Path]:
    """The files on the way from `start` back to it, or none."""
    ways = deque([[start]])
    seen = {start}
    while ways:
        way = ways.popleft()
        if start in uses[way[-1]]:
            return way
        for used in sorted(uses[way[-1]].keys() - seen):
            seen.add(used)
            ways.append([*way, used])
    return []


def check_circles(uses: Uses) -> Iterator[str]:
    """Reports enough circles to name every file that is in one, the shortest first."""
    named: set[Path] = set()
    for circle in sorted((shortest_circle(uses, source) for source in uses), key=len):
        if not named.issuperset(circle):
            named.update(circle)
            steps = zip(circle, [*circle[1:], circle[0]])
            yield f"{circle[0]}: is in a circle: it uses " + ", which uses ".join(
                f"{uses[user][used]} of {used}" for user, used in steps)


def check(build: Path) -> Iterator[str]:
    files = sorted(DAEMON.rglob("*.[ch]"))
    for folder in sorted({path.parts[1] for path in files if path.parent != DAEMON}):
        if folder not in FOLDERS:
            yield f"{DAEMON / folder}: has no place in FOLDERS of scripts/check_layout.py"
    for path in files:
        yield from check_text(path)

    # static.c replaces parts of glibc, and is only in the static program.
    sources = [path for path in files if path.suffix == ".c" and path != DAEMON / "static.c"]
    homes, needs = read_symbols(build, sources)
    uses = {source: {homes[symbol]: symbol for symbol in sorted(needs[source] & homes.keys())}
            for source in sources}
    for source in sources:
        for used, symbol in uses[source].items():
            if rank(used) < rank(source):
                yield f"{source}: uses {symbol} of {used}, from a folder above its own"
        if needs[source] & PRINTING and not is_within(source, MAY_PRINT):
            yield (f"{source}: uses {min(needs[source] & PRINTING)}, but only cli/ and report/ "
                   "print")
    yield from check_circles(uses)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    violations = list(check(Path(sys.argv[1])))
    sys.stdout.writelines(f"{violation}\n" for violation in violations)
    sys.exit(1 if violations else 0)
