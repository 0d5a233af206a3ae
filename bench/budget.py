#!/usr/bin/env python3
"""Compares runs under --max-memory with free ones, and prints a table in Markdown.

Build first: cmake --workflow --preset bench
"""
import argparse
import filecmp
import shutil
from dataclasses import dataclass
from pathlib import Path

from archives import HALO, HUB, HUGE, Archive
from measure import once
from run import ROOT, row, table, times

MIB = 1 << 20
LARGE_HALO = HALO.scaled(steps=8.7)
LARGE_HUB = HUB.scaled(steps=6)


@dataclass(frozen=True)
class Trial:
    about: str
    archive: Archive
    mebibytes: int
    options: tuple[str, ...] = ()  # `{}` stands for a folder for outputs.


TRIALS = [
    Trial("halo, 10 million messages", LARGE_HALO, 192),
    Trial("hub, 10 million messages", LARGE_HUB, 192),
    Trial("halo with `--pairs`", LARGE_HALO, 192, ("--pairs={}/pairs.csv",)),
    Trial("halo with HTML", LARGE_HALO, 192, ("--output=html={}/report.html",)),
    Trial("halo with `--mend`", LARGE_HALO, 192, ("--mend={}/mended",)),
    Trial("halo with `--allow-overtaking all`", LARGE_HALO, 192, ("--allow-overtaking=all",)),
    Trial("halo, 540 million events", HUGE, 1024),
]


def same_files(one: Path, other: Path) -> bool:
    """But for a mended copy's anchor, which holds a random id."""
    names, other_names = ({path.relative_to(folder) for path in folder.rglob("*")
                           if path.is_file() and path.suffix != ".otf2"} for folder in (one, other))
    return names == other_names and all(filecmp.cmp(one / name, other / name, shallow=False)
                                        for name in names)


def measure(trial: Trial, build: Path, store: Path, runs: int) -> None:
    anchor = trial.archive.anchor(build, store)
    limits: dict[Path, list[str]] = {
        store / "free": [],
        store / "limited": [f"--max-memory={trial.mebibytes}M", f"--scratch={store}"]}
    rounds = []
    for _ in range(runs):
        costs = []
        for out, limit in limits.items():
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            costs.append(once([build / "tracecheck", anchor, f"--output=json={out}/report.json",
                               *(option.format(out) for option in trial.options), *limit]))
        rounds.append(costs)
    free, limited = (min(costs) for costs in zip(*rounds))
    peak = max(costs[1].peak_bytes for costs in rounds)
    row(trial.about, f"{free.peak_bytes / MIB:,.0f}", f"{trial.mebibytes:,}", f"{peak / MIB:,.0f}",
        f"{free.seconds:.1f}", times(limited, free), "yes" if same_files(*limits) else "NO")
    for out in limits:
        shutil.rmtree(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "bench")
    parser.add_argument("--store", type=Path, default=ROOT / "build" / "archives",
                        help="for archives and scratch files: 20 GB on a disk")
    parser.add_argument("--runs", type=int, default=3,
                        help="the fastest time counts, and the highest peak")
    parser.add_argument("--only", default="", help="only the rows that hold these words")
    options = parser.parse_args()
    options.store.mkdir(parents=True, exist_ok=True)
    table("Run", "Free peak, MiB", "Budget, MiB", "Peak, MiB", "Free, s", "Time over free",
          "Same bytes")
    for trial in TRIALS:
        if options.only in trial.about:
            measure(trial, options.build, options.store, options.runs)


if __name__ == "__main__":
    main()
