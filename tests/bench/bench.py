"""Measures reclaimscope beside other tools, and prints a Markdown table. Run it as root."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

import causes
import footprint
import overhead
import profiles
import queries
import sampling
import unwinding
from harness import Bench

USUAL = [overhead.faults, overhead.faults_peers, overhead.pingpong, overhead.mappers,
         overhead.pgbench, overhead.one_cpu, overhead.accuracy, footprint.cpu,
         footprint.sleepers, footprint.under_load, footprint.ten_cgroups, footprint.marks,
         footprint.starts, footprint.cgroups, queries.queries, queries.browsing,
         unwinding.unwinding_cost]
LONG = [queries.queries_tenfold, footprint.soak, profiles.agreement, profiles.false_alarms,
        sampling.intervals, sampling.quarters, sampling.burst_then_major, sampling.fault_times,
        unwinding.whole_stacks, causes.planted, causes.postgres_causes, causes.nothing_planted]


def main() -> None:
    parts = {part.__name__: part for part in USUAL + LONG}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"{name:16} {part.__doc__}" for name, part in parts.items()))
    parser.add_argument("parts", nargs="*", help=f"default: the first {len(USUAL)} below")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--work", type=Path, help="keep generated files here, for the next time")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rounds")
    arguments = parser.parse_args()
    for name in set(arguments.parts) - set(parts):
        parser.error(f"there is no part '{name}'; the parts are: {', '.join(parts)}")
    if os.geteuid():
        parser.error("the probes need root; use sudo")

    print(f"Linux {platform.release()}, {os.cpu_count()} CPUs. 95% intervals are in brackets.\n")
    print("| measure | result |\n|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="reclaimscope-bench.", dir="/var/tmp") as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(exist_ok=True)
        bench = Bench(arguments.build.resolve(), work.resolve(), arguments.scale)
        for part in [parts[name] for name in arguments.parts] or USUAL:
            part(bench)


if __name__ == "__main__":
    main()
