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
# Each has a twin, `named-` and its shape, whose receives name their sources.
WILDCARDS = [
    Archive("farm", 65, 156250, "a task farm with 10 million wildcard receives"),
    Archive("turns", 65, 15625, "a million wildcard receives, none of which races"),
]
RELAY = Archive("token", 3, 340000, "each message answered through a third rank")
SMALL = Archive("halo", 4, 10)
WIDE = Archive("halo", 100000, 2)
HUGE = HALO.scaled(steps=50)

OVERTAKING = ("--allow-overtaking", "all")


@dataclass(frozen=True)
class Growth:
    """An archive, one about ten times its size, and the options that both are checked with."""
    small: Archive
    large: Archive
    options: tuple[str, ...] = ()


def longer(archive: Archive, *options: str) -> Growth:
    return Growth(archive, archive.scaled(steps=10), options)


def wider(archive: Archive, *options: str) -> Growth:
    return Growth(archive, archive.scaled(ranks=10), options)


GROWTH = [
    *(grow(archive.scaled(steps=1 / 2), *options)
      for archive, options in [(HALO, ()), (HALO, OVERTAKING), (HUB, OVERTAKING),
                               (TOKEN, OVERTAKING), (HALO, ("--waits",)), (HUB, ("--waits",)),
                               (TOKEN, ("--waits",))]
      for grow in (longer, wider)),
    Growth(Archive("all-to-all", 632, 1, "every rank sends to all, then receives from all"),
           Archive("all-to-all", 2000, 1)),
    wider(Archive("hung", 10000, 2, "a deadlock of all ranks")),
    longer(Archive("polling", 2, 20, "two threads a rank that poll with `MPI_Test`")),
    longer(Archive("declared", 2, 10000, "communicators declared by name")),
    longer(Archive("duplicates", 2, 1000, "a fault on each duplicate of a communicator")),
    longer(Archive("recursion", 2, 300, "a pending send at each level of a recursion")),
    wider(Archive("wobble", 400, 40, "clocks that wobble"), "--mend"),
    Growth(Archive("grid", 32 ** 2, 20, "an allreduce on rows, then on columns"),
           Archive("grid", 100 ** 2, 20), OVERTAKING),
    Growth(Archive("cube", 10 ** 3, 20, "an allreduce along each of three axes"),
           Archive("cube", 22 ** 3, 20), OVERTAKING),
    *(wider(Archive(shape, 1000, 20, about), *OVERTAKING) for shape, about in [
        ("reduce-bcast", "a reduce, then a broadcast"),
        ("leaders", "collectives on each node and among their leaders"),
        ("tree", "a hand-written tree"),
        ("butterfly", "a hand-written butterfly"),
        ("dissemination", "a hand-written dissemination barrier"),
        ("unordered", "a halo with no collective"),
        ("uneven", "a halo with no collective, in steps of uneven length")]),
]
