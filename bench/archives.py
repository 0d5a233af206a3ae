"""The benchmark's archives. Each is written once, and kept for later runs."""
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Archive:
    shape: str
    ranks: int
    steps: int
    about: str = ""

    def scaled(self, ranks: float = 1, steps: float = 1) -> "Archive":
        return replace(self, ranks=round(self.ranks * ranks), steps=round(self.steps * steps))

    def anchor(self, build: Path, store: Path) -> Path:
        folder = store / f"{self.shape}-{self.ranks}-{self.steps}"
        if not (folder / "traces.otf2").exists():
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run([build / "write-shape", self.shape, folder, str(self.ranks),
                            str(self.steps)], check=True)
        return folder / "traces.otf2"


HALO = Archive("halo", 64, 3000, "nonblocking halo, an allreduce each step")
RING = Archive("ring", 64, 20000, "blocking ring")
HUB = Archive("hub", 256, 3300, "one rank serves 255")
CALLS = Archive("calls", 64, 800, "mostly function calls")
TOKEN = Archive("token", 64, 26000, "one token circles 64 ranks")

COMMON = [
    HALO,
    RING,
    Archive("tags", 64, 4400, "a new tag for every message"),
    HUB,
    CALLS,
    Archive("unreceived", 64, 32000, "no message ever received"),
]
HARD = [
    Archive("collectives", 64, 8800, "mostly collectives"),
    Archive("communicators", 64, 3000, "thousands of communicators"),
    Archive("threads", 8, 3000, "eight threads a rank"),
    Archive("requests", 2, 850000, "1.7 million open requests"),
    Archive("numbered", 64, 3000, "sequence numbers"),
    Archive("early", 64, 20000, "every message early"),
]
OTHERS = [
    Archive("halo", 2, 96000, "the halo on 2 ranks"),
    Archive("jitter", 64, 3000, "the halo, with clocks microseconds apart"),
    Archive("shuffled", 64, 18, "a new tag for every message, far out of order"),
]
FAULTY_RINGS = [
    replace(RING, shape="wrong-tags", about="every tag wrong"),
    replace(RING, shape="wrong-lengths", about="every length wrong"),
    replace(RING, shape="deadlock", about="a buffering hazard in every step"),
    replace(RING, shape="early", about="every message early"),
]
RELAY = Archive("token", 3, 340000, "each message answered through a third rank")
SMALL = Archive("halo", 4, 10)
WIDE = Archive("halo", 100000, 2)
HUGE = HALO.scaled(steps=50)
