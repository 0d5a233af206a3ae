"""tracecheck-run records the calls named MPIX_, or says that it could not."""
import json
import shutil
import unittest

from harness import BUILD, MPI_ENVIRONMENT, ROOT, Case, execute


@unittest.skipUnless((BUILD / "tracecheck-run").exists(), "this build has no tracecheck-run")
class Extensions(Case):
    def findings(self, mpi):
        if not shutil.which(f"mpicc.{mpi}"):
            self.skipTest(f"needs {mpi}")
        program = self.folder / "program"
        execute(f"mpicc.{mpi}", "-g", ROOT / "tests/programs/extensions.c", "-o", program,
                check=True)
        execute(BUILD / "tracecheck-run", "--output", "json=report.json", f"mpirun.{mpi}", "-n", 2,
                program, env={**MPI_ENVIRONMENT, "UCX_TLS": "self,sm"}, cwd=self.folder)
        found = json.loads((self.folder / "report.json").read_text())["findings"]
        return [(finding["rule"], finding["cause"]) for finding in found
                if finding["severity"] != "note"]

    def test_a_persistent_collective_of_open_mpi_is_checked(self):
        self.assertEqual(self.findings("openmpi"), [("collective-mismatch", "root")])

    def test_an_agreement_is_unrecorded(self):
        self.assertIn(("unrecorded-calls", None), self.findings("mpich"))
