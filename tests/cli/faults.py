"""Archives with known faults, which tests/tools/write_faults.c writes."""
import tempfile
from pathlib import Path

from harness import Case, as_killed, tool


class FaultCase(Case):
    def archive(self, *faults, ranks=3, repeats=1, pace=1000, function="step", file="src/a.c",
                line=12, comm="grid"):
        folder = Path(tempfile.mkdtemp(dir=self.folder)) / "run"
        tool("write_faults", folder, ranks, repeats, pace, function, file, line, comm, *faults)
        return folder

    def killed_job(self, *faults):
        """What is left when the definitions were never written, so that pairs are guessed."""
        return as_killed(self.archive(*faults))
