"""Archives with known faults, which tests/tools/write_faults.c writes."""
import tempfile
from pathlib import Path

from harness import Case, tool


class FaultCase(Case):
    def archive(self, *faults, ranks=3, repeats=1, pace=1000, function="step", file="src/a.c",
                line=12, comm="grid"):
        folder = Path(tempfile.mkdtemp(dir=self.folder)) / "run"
        tool("write_faults", folder, ranks, repeats, pace, function, file, line, comm, *faults)
        return folder

    def killed_job(self, *faults):
        """What is left when the definitions were never written, so that pairs are guessed."""
        folder = self.archive(*faults)
        for path in [folder / "traces.otf2", *folder.rglob("*.def")]:
            path.unlink()
        return folder
