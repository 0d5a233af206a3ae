#!/usr/bin/env python3
"""Prints what tracecheck-run and EZTrace add to an MPI call, and what converting costs.

    bench/recording.py build/bench

Each figure is the least of nine runs, in CPU time. The three ways to run take turns.
"""
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

PATTERNS = {"small": 500_000, "deep": 500_000, "threads": 100_000, "large": 2_000}
ENVIRONMENT = {**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self", "OMP_WAIT_POLICY": "passive"}


def run(command: list[str], folder: Path) -> tuple[str, float]:
    """The command's output, and the CPU seconds that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def per_call(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        found = re.search(r"nanoseconds (\S+)", run(command, Path(folder))[0])
    return float(found[1]) if found else float("nan")


def time_conversion(build: Path, job: list[str], folder: Path) -> None:
    """The job copies its logs, since tracecheck-run replaces them."""
    run([str(build / "tracecheck-run"), "--archive", "archive", "sh", "-c",
         '"$@"; mkdir logs; cp -r archive/raw logs', "sh", *job], folder)
    check, both = (min(run([str(build / "tracecheck"), name], folder)[1] for _ in range(3))
                   for name in ("archive", "logs"))
    print(f"converting {both - check:.2f} s, checking {check:.2f} s")


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    launcher = ["mpirun", "-n", "1", "--bind-to", "none"]
    with tempfile.TemporaryDirectory() as folder:
        program = str(Path(folder, "calls"))
        source = str(Path(__file__).with_name("calls.c"))
        subprocess.run(["mpicc", "-O2", "-g", "-pthread", source, "-o", program], check=True)
        print(f"{'ns per call':12}{'alone':>10}{'tracecheck-run':>16}{'EZTrace':>10}")
        for pattern, rounds in PATTERNS.items():
            job = [program, pattern, str(rounds)]
            ways = [[*launcher, *job], [str(build / "tracecheck-run"), *launcher, *job],
                    [*launcher, "eztrace", "-t", "openmpi", *job]]
            turns = [[per_call(way) for way in ways] for _ in range(9)]
            alone, ours, theirs = (min(times) for times in zip(*turns))
            print(f"{pattern:12}{alone:10.0f}{ours - alone:+16.0f}{theirs - alone:+10.0f}",
                  flush=True)
        time_conversion(build, [*launcher, program, "small", "500000"], Path(folder))


if __name__ == "__main__":
    main()
