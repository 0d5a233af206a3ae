#!/usr/bin/env python3
"""Times tracecheck beside a bare libotf2 read and otf2-print, and prints tables in Markdown.

Build first: cmake --workflow --preset bench
"""
import argparse
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean
from typing import Any, Callable

import archives
from archives import HALO, OVERTAKING, Archive
from measure import Command, Cost, compare
from plot import bar_chart

ROOT = Path(__file__).resolve().parents[1]


def row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    row(*("---" for _ in heads))


def ms(cost: Cost) -> str:
    return f"{cost.seconds * 1e3:,.0f}"


def times(cost: Cost, other: Cost) -> str:
    return f"{cost.seconds / other.seconds:.2f}"


def from_to(small: int, large: int) -> str:
    return f"{small:,}" if small == large else f"{small:,} to {large:,}"


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.build: Path = options.build
        self.store: Path = options.store
        self.copy = self.store / "copy"
        self.runs: int = options.runs
        self.plot: Path | None = options.plot

    def anchor(self, archive: Archive) -> Path:
        return archive.anchor(self.build, self.store)

    def check(self, archive: Archive, *options: str | Path) -> Command:
        return [self.build / "tracecheck", "--quiet", self.anchor(archive), *options]

    def read(self, archive: Archive) -> Command:
        return [self.build / "bare-read", self.anchor(archive)]

    def report(self, archive: Archive) -> Any:
        return json.loads(subprocess.run(self.check(archive), capture_output=True).stdout)

    def compare(self, *commands: Command) -> list[Cost]:
        return compare(commands, self.runs)

    def shapes(self) -> None:
        table("Shape", "Ranks", "Events", "Messages", "Bare read, ms", "tracecheck, ms", "Ratio",
              "`otf2-print`, ms", "Peak bytes a message")
        ratios = {}
        for archive in archives.COMMON + archives.HARD + archives.OTHERS:
            report = self.report(archive)
            messages = report["summary"]["sends"]
            read, check, printed = self.compare(self.read(archive), self.check(archive),
                                                ["otf2-print", "--silent", self.anchor(archive)])
            ratios[archive] = check.seconds / read.seconds
            row(archive.about, archive.ranks, f"{report['archive']['events'] / 1e6:.1f} M",
                f"{messages / 1e6:.2f} M", ms(read), ms(check), times(check, read), ms(printed),
                check.peak_bytes // messages if messages > 500000 else "")
        mean = geometric_mean(ratios[archive] for archive in archives.COMMON)
        print(f"\nThe geometric mean of the first six is {mean:.2f}.")
        if self.plot:
            self.plot.write_text(bar_chart(
                [(archive.about, ratios[archive], 1.25 if archive in archives.COMMON else 1.7)
                 for archive in archives.COMMON + archives.HARD]))

    def afresh(self, command: Command) -> Command:
        """Runs the command once the copy that an earlier one wrote is gone."""
        return ["sh", "-c", 'rm -rf "$0"; "$@"', self.copy, *command]

    def growth(self) -> None:
        table("Shape", "Options", "Ranks", "Steps", "ms", "Peak, MB", "Times the events",
              "Times the time", "Times the memory")
        for growth in archives.GROWTH:
            pair = (growth.small, growth.large)
            small, large = self.compare(*(
                self.afresh(self.check(each, *growth.options, self.copy))
                if "--mend" in growth.options else self.check(each, *growth.options)
                for each in pair))
            few, many = (self.report(each)["archive"]["events"] for each in pair)
            row(growth.small.about, " ".join(growth.options),
                from_to(growth.small.ranks, growth.large.ranks),
                from_to(growth.small.steps, growth.large.steps), ms(large),
                f"{large.peak_bytes / 1e6:,.0f}", f"{many / few:.1f}", times(large, small),
                f"{large.peak_bytes / small.peak_bytes:.2f}")
        shutil.rmtree(self.copy)

    def cores(self) -> None:
        table("Shape", "Two threads against one", "Serial share", "Guarding")
        for archive in archives.COMMON + archives.HARD:
            one, two = self.compare(self.check(archive, "--threads", "1"),
                                    self.check(archive, "--threads", "2"))
            stages = self.stages(archive)
            guarding = stages.pop("guarding")[0]
            total, serial = (sum(column) for column in zip(*stages.values()))
            row(archive.about, times(one, two), f"{serial / total:.1%}", f"{guarding / total:.0%}")
        table("Stage of the halo", "ms on one thread", "Of that, serial")
        for name, (seconds, serial) in self.stages(HALO).items():
            if name != "guarding":
                row(name, f"{seconds * 1e3:.1f}", f"{serial * 1e3:.1f}")

    def stages(self, archive: Archive) -> dict[str, tuple[float, float]]:
        best: dict[str, tuple[float, float]] = {}
        for _ in range(self.runs):
            lines = subprocess.check_output([self.build / "time-stages", self.anchor(archive)])
            for name, seconds, serial in (line.split() for line in lines.decode().splitlines()):
                measured = (float(seconds), float(serial))
                best[name] = min(best.get(name, measured), measured)
        return best

    def faults(self) -> None:
        table("Trace", "Time")
        for archive in archives.FAULTY_RINGS:
            row(f"{archive.about}, against the clean ring",
                times(*self.compare(self.check(archive), self.check(archives.RING))))
        for archive in [*archives.COMMON[:4], archives.TOKEN, archives.RELAY]:
            row(f"{archive.about}, with `--allow-overtaking all` against without",
                times(*self.compare(self.check(archive, *OVERTAKING), self.check(archive))))

    def wildcards(self) -> None:
        table("Trace", "Time against named sources", "Memory against named sources")
        for archive in archives.WILDCARDS:
            twin = Archive(f"named-{archive.shape}", archive.ranks, archive.steps)
            wild, named = self.compare(self.check(archive), self.check(twin))
            row(archive.about, times(wild, named), f"{wild.peak_bytes / named.peak_bytes:.2f}")

    def waits(self) -> None:
        table("Shape", "tracecheck, ms", "With `--waits`, ms", "Ratio", "Times the memory")
        for archive in archives.COMMON + archives.HARD + [archives.TOKEN]:
            plain, waits = self.compare(self.check(archive), self.check(archive, "--waits"))
            row(archive.about, ms(plain), ms(waits), times(waits, plain),
                f"{waits.peak_bytes / plain.peak_bytes:.1f}")

    def outputs(self) -> None:
        out = self.store / "out"
        out.mkdir(exist_ok=True)
        formats = [f"--output={name}={out / name}" for name in
                   ("text", "json", "sarif", "junit", "codequality", "prometheus", "html")]
        table("Shape", "Every format, against JSON alone", "`--pairs`, lines a second",
              "`--mend`, against a check and `cp -r`")
        for archive in (HALO, archives.HUB, archives.HARD[-1]):
            plain, every, pairs, mend, copy = self.compare(
                self.check(archive), self.check(archive, *formats),
                self.check(archive, "--pairs", out / "pairs"),
                self.afresh(self.check(archive, "--mend", self.copy)),
                self.afresh(["cp", "-r", self.anchor(archive).parent, self.copy]))
            lines = self.report(archive)["summary"]["matched"] / (pairs.seconds - plain.seconds)
            row(archive.about, times(every, plain), f"{lines / 1e6:.1f} M",
                f"{mend.seconds / (plain.seconds + copy.seconds):.2f}")
        shutil.rmtree(out)
        shutil.rmtree(self.copy)

    def sizes(self) -> None:
        table("Halo", "Events", "Bare read, ms", "tracecheck, ms", "Ratio", "Events a second",
              "Peak, MB")
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        for archive in (archives.SMALL, HALO, archives.HUGE, archives.WIDE):
            events = self.report(archive)["archive"]["events"]
            read, check = self.compare(self.read(archive), self.check(archive))
            row(f"{archive.ranks:,} ranks, {archive.steps:,} steps", f"{events:,}", ms(read),
                ms(check), times(check, read), f"{events / check.seconds / 1e6:.1f} M",
                f"{check.peak_bytes / 1e6:,.0f}")
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    def on_workers(self, count: int, archive: Archive) -> Command:
        return ["mpiexec", "-n", str(count), "env",
                f"LD_PRELOAD={self.build / 'libcount-exchanges.so'}", self.build / "tracecheck-mpi",
                "--quiet", "--threads", "1", self.anchor(archive)]

    def worker_counts(self, count: int, archive: Archive) -> list[list[int]]:
        run = subprocess.run(self.on_workers(count, archive), capture_output=True, check=True)
        return sorted([int(word) for word in line.split()[1:]]
                      for line in run.stderr.decode().splitlines() if line.startswith("worker "))

    def workers(self) -> None:
        """What a small archive needs is taken as MPI's own."""
        os.environ.update(OMPI_MCA_rmaps_base_oversubscribe="1", OMPI_ALLOW_RUN_AS_ROOT="1",
                          OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        alone, small, halo = self.compare(self.check(HALO, "--threads", "2"),
                                          self.on_workers(2, archives.SMALL),
                                          self.on_workers(2, HALO))
        print(f"\nTwo workers take {(halo.seconds - small.seconds) / alone.seconds:.2f} times as "
              f"long as two threads, beyond MPI's start of {ms(small)} ms.")
        table("Worker of 8", "Memory, against one process", "MB received", "Rounds", "Reductions")
        for idle, (index, peak, received, rounds, reductions) in zip(
                self.worker_counts(8, archives.SMALL), self.worker_counts(8, HALO)):
            row(index, f"{(peak - idle[1]) / alone.peak_bytes:.2f}", f"{received / 1e6:.1f}",
                rounds, reductions)


def main() -> None:
    sections: dict[str, Callable[[Bench], None]] = {
        section.__name__: section for section in (Bench.shapes, Bench.sizes, Bench.growth,
                                                  Bench.cores, Bench.faults, Bench.wildcards,
                                                  Bench.waits, Bench.outputs, Bench.workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)} (default: all)")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "bench")
    parser.add_argument("--store", type=Path, default=ROOT / "build" / "archives",
                        help="where the archives are kept: about 11 GB")
    parser.add_argument("--runs", type=int, default=7, help="the fastest of these counts")
    parser.add_argument("--plot", type=Path, help="write the shapes' ratios as SVG")
    options = parser.parse_args()
    for name in set(options.sections) - set(sections):
        parser.error(f"there is no section {name}")
    options.store.mkdir(parents=True, exist_ok=True)
    for name in options.sections or sections:
        print(f"\n## {name}")
        sections[name](Bench(options))


if __name__ == "__main__":
    main()
