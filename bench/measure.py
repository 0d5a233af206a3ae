"""Times commands against each other."""
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def once(command: Command) -> Cost:
    """A child's peak memory starts at its parent's, so GNU time, which is small, is the parent."""
    with tempfile.TemporaryFile() as messages, tempfile.NamedTemporaryFile() as peak:
        start = time.perf_counter()
        child = subprocess.Popen(["time", "--quiet", "--format=%M", "--output", peak.name,
                                  *command], stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 1, 3):
            messages.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))}: {messages.read().decode()}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024)


def compare(commands: Sequence[Command], runs: int) -> list[Cost]:
    """Each command's fastest run. They take turns, so that a busy moment hits all alike."""
    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds)]
