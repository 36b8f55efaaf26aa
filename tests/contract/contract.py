#!/usr/bin/env python3
"""Holds a program to the interface and the output of the first release, commit 1d162d5.

usage: contract.py [--program FILE] COMMAND          FILE is build/reclaimscope by default

  interface               fail if a line of interface.txt no longer holds
  check [CASE]...         fail if an output differs from the released one, other than as allowed
  migrated CASE...        the same, on recordings that are first migrated to today's format
  diff [CASE]...          print every difference from the released output, allowed or not
  allow REASON CASE...    store the new differences of these cases in allowed/, and add the reason
  show CASE...            print the released output
  generate                store what FILE, the released program, gives

CASE is a name from cases.txt, or a glob.
"""

import difflib
import fnmatch
import functools
import json
import lzma
import os
import re
import sys
from pathlib import Path

import interface
from outputs import HERE, Case, read_cases, run_cases

INTERFACE = HERE / "interface.txt"
RELEASED = HERE / "released.json.xz"
ALLOWED = HERE / "allowed"


def lines_of(text: str) -> list[str]:
    return re.findall(r".*\n", text)


def unified_diff(old: str, new: str, old_name: str, new_name: str) -> str:
    return "".join(difflib.unified_diff(lines_of(old), lines_of(new), old_name, new_name, n=1))


def patched(text: str, diff: str) -> str:
    old, new, taken = lines_of(text), [], 0
    for line in lines_of(diff)[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            new += old[taken:start]
            taken = start
            continue
        if line[0] != "+":
            if old[taken:taken + 1] != [line[1:]]:
                sys.exit(f"this does not fit the released output:\n{diff}")
            taken += 1
        if line[0] != "-":
            new.append(line[1:])
    return "".join(new + old[taken:])


def allowance(name: str) -> tuple[str, str]:
    """A case's reasons, a line each, and its diff. Both are empty if it must be as released."""
    path = ALLOWED / f"{name}.diff"
    if not path.exists():
        return "", ""
    parts = re.fullmatch(r"((?:Reason: \S[^\n]*\n)+)(--- .*)", path.read_text(), re.DOTALL)
    if not parts:
        sys.exit(f"{path} must hold lines of 'Reason: ...', and then a diff")
    return parts[1], parts[2]


def select(globs: list[str]) -> dict[str, Case]:
    cases = read_cases()
    for glob in globs:
        if not fnmatch.filter(cases, glob):
            sys.exit(f"no case is called {glob}")
    return {name: case for name, case in cases.items()
            if not globs or any(fnmatch.fnmatch(name, glob) for glob in globs)}


def read_released() -> dict[str, str]:
    stored = json.loads(lzma.decompress(RELEASED.read_bytes()))
    if {name: Case(*case) for name, (case, _) in stored.items()} != read_cases():
        sys.exit("cases.txt has changed; run `contract.py --program RELEASED-PROGRAM generate`")
    return {name: text for name, (_, text) in stored.items()}


def heading(name: str, case: Case) -> str:
    return f"\n# {name}, on {case.recording}: {case.command}\n"


def check_interface(program: str) -> None:
    expected = set(INTERFACE.read_text().splitlines())
    gone = sorted(expected - interface.facts(program))
    if gone:
        sys.exit("\n".join(f"no longer true: {fact}" for fact in gone))
    print(f"{len(expected)} facts hold")


def check(program: str, *globs: str, migrate: bool = False) -> None:
    cases, released = select(list(globs)), read_released()
    failed = [path.stem for path in ALLOWED.glob("*.diff") if path.stem not in released]
    for name in failed:
        print(f"allowed/{name}.diff belongs to no case")
    for name, text in run_cases(program, cases, migrate).items():
        expected = patched(released[name], allowance(name)[1])
        if text == expected:
            continue
        failed.append(name)
        print(heading(name, cases[name]), end="")
        if text == released[name]:
            print(f"The allowed difference no longer occurs; remove allowed/{name}.diff.")
        else:
            print(unified_diff(expected, text, "expected", "actual"), end="")
    if failed:
        sys.exit(f"\n{len(failed)} of {len(cases)} cases failed: {' '.join(failed)}\n"
                 "If that is meant: tests/contract/contract.py allow REASON CASE...")
    print(f"{len(cases)} cases are as expected")


def show_differences(program: str, *globs: str) -> None:
    cases, released = select(list(globs)), read_released()
    for name, text in run_cases(program, cases).items():
        reasons, diff = allowance(name)
        if text != patched(released[name], diff):
            reasons += "NOT AS ALLOWED\n"
        if reasons:
            print(heading(name, cases[name]) + reasons
                  + unified_diff(released[name], text, "released", "now"), end="")


def allow(program: str, reason: str, glob: str, *globs: str) -> None:
    if not re.fullmatch(r"\S.* .*", reason):
        sys.exit("the reason comes first, and is a sentence on one line")
    released = read_released()
    ALLOWED.mkdir(exist_ok=True)
    for name, text in run_cases(program, select([glob, *globs])).items():
        reasons, diff = allowance(name)
        path = ALLOWED / f"{name}.diff"
        if text == patched(released[name], diff):
            continue
        if text == released[name]:
            path.unlink()
            print(f"{name}: as released again")
            continue
        if f"Reason: {reason}\n" not in reasons:
            reasons += f"Reason: {reason}\n"
        path.write_text(reasons + unified_diff(released[name], text, "released", "now"))
        print(f"{name}: allowed")


def show_released(_: str, glob: str, *globs: str) -> None:
    released = read_released()
    for name, case in select([glob, *globs]).items():
        print(heading(name, case) + released[name], end="")


def generate(program: str) -> None:
    cases = read_cases()
    stored = {name: (cases[name], text) for name, text in run_cases(program, cases).items()}
    RELEASED.write_bytes(lzma.compress(json.dumps(stored).encode()))
    INTERFACE.write_text("".join(f"{fact}\n" for fact in sorted(interface.facts(program))))


def main(arguments: list[str]) -> None:
    # Each command's function, and the least and most arguments that it takes.
    commands = {"interface": (check_interface, 0, 0), "check": (check, 0, sys.maxsize),
                "migrated": (functools.partial(check, migrate=True), 1, sys.maxsize),
                "diff": (show_differences, 0, sys.maxsize), "allow": (allow, 2, sys.maxsize),
                "show": (show_released, 1, sys.maxsize), "generate": (generate, 0, 0)}
    program = HERE.parent.parent / "build/reclaimscope"
    if arguments[:1] == ["--program"] and len(arguments) > 1:
        program, arguments = Path(arguments[1]), arguments[2:]
    elif arguments == ["generate"]:
        sys.exit("generate needs --program, and the program built from commit 1d162d5")
    if not arguments or arguments[0] not in commands:
        sys.exit(__doc__)
    function, least, most = commands[arguments[0]]
    if not least <= len(arguments) - 1 <= most:
        sys.exit(__doc__)
    function(os.path.abspath(program), *arguments[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
