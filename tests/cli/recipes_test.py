"""Runs the commands of docs/ci.md on a real MPI program, from recording to gate."""
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import yaml

from harness import BUILD, MPI_ENVIRONMENT, ROOT, Case, execute

PROGRAM = """
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0 && getenv("HALO_IS_FAULTY")) MPI_Send(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""

# There is no cluster here, so this stands in for Slurm's launcher.
SRUN = """#!/bin/sh
exec mpirun --oversubscribe -n 4 "$@"
"""


def blocks(heading):
    """The code blocks under a heading of the page."""
    page = (ROOT / "docs" / "ci.md").read_text()
    section = re.search(rf"^##+ {heading}\n(.*?)(?=^##|\Z)", page, re.M | re.S)[1]
    return re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)


class Recipes(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "halo.c").write_text(PROGRAM)
        self.environment = {
            **MPI_ENVIRONMENT, "PATH": f"{BUILD}:{self.folder}:{os.environ['PATH']}"}

    def shell(self, script, status=0, flags="-ec"):
        run = execute("bash", flags, script, cwd=self.folder, env=self.environment,
                      stderr=subprocess.STDOUT)
        self.assertEqual(run.returncode, status, run.stdout)

    def both_programs(self):
        """Yields the number of faults: first of the right program, then of the faulty one."""
        yield 0
        self.environment["HALO_IS_FAULTY"] = "1"
        yield 1

    def load(self, name):
        return json.loads((self.folder / name).read_text())

    def assert_failures(self, name, count):
        failures = ElementTree.parse(self.folder / name).iter("failure")
        self.assertEqual([failure.get("type") for failure in failures], ["pending-send"] * count)

    def github_steps(self):
        """The commands that build, test, and decide on the upload, and the two uploads' files."""
        workflow = yaml.safe_load(blocks("GitHub Actions")[0])
        self.assertEqual(workflow["permissions"]["actions"], "read")
        steps = workflow["jobs"]["halo"]["steps"]
        [guard] = [step["id"] for step in steps if "id" in step]
        sarif, artifact = [step for step in steps if "with" in step]
        self.assertIn(f"steps.{guard}.outcome == 'success'", sarif["if"])
        self.environment["GITHUB_WORKSPACE"] = str(self.folder)
        return (*[step["run"] for step in steps if "run" in step], sarif["with"]["sarif_file"],
                artifact["with"]["path"])

    def test_github_actions(self):
        build, test, guard, sarif, page = self.github_steps()
        self.shell(build)
        for faults in self.both_programs():
            self.shell(test, status=faults)
            self.shell(guard)
            self.assertEqual(
                [(result["ruleId"], result["locations"][0]["physicalLocation"])
                 for result in self.load(sarif)["runs"][0]["results"]],
                [("pending-send", {"artifactLocation": {"uri": "halo.c"},
                                   "region": {"startLine": 11}})] * faults)
            self.assertIn(f"<strong>{['pass', 'fail'][faults]}<", (self.folder / page).read_text())

    def test_github_gets_no_log_that_it_would_refuse(self):
        _, test, guard, _, _ = self.github_steps()
        self.shell(test, status=2)
        self.shell(guard, status=1)

    def test_a_baseline(self):
        self.environment["HALO_IS_FAULTY"] = "1"
        self.shell("\n".join(["mpicc -o halo halo.c", *blocks("Baselines")]))
        self.assertEqual(self.load("halo.baseline.json")["summary"]["pending_sends"], 1)

    def test_eztrace(self):
        for faults in self.both_programs():
            self.shell(blocks("EZTrace")[0], status=faults)

    def test_gitlab_ci(self):
        job = yaml.safe_load(blocks("GitLab CI")[0])["halo"]
        reports = job["artifacts"]["reports"]
        self.environment.update(job["variables"], CI_PROJECT_DIR=str(self.folder))
        for faults in self.both_programs():
            self.shell("\n".join(job["script"]), status=faults)
            self.assert_failures(reports["junit"], faults)
            self.assertEqual([issue["check_name"] for issue in self.load(reports["codequality"])
                              if issue["severity"] == "major"], ["pending-send"] * faults)
            self.assertIn("test=halo", self.folder.joinpath(*job["artifacts"]["paths"]).read_text())

    def test_ctest(self):
        lists, commands = blocks("CTest")
        (self.folder / "CMakeLists.txt").write_text(lists)
        for faults in self.both_programs():
            self.shell(commands, status=8 * faults)  # CTest exits with 8 when a test fails.
            self.assert_failures("build/halo.xml", faults)

    def test_slurm(self):
        (self.folder / "srun").write_text(SRUN)
        self.shell("chmod +x srun; mpicc -o halo halo.c; mkdir metrics")
        for faults in self.both_programs():
            self.environment["METRICS_DIR"] = "metrics"
            self.shell(blocks("Slurm")[0], status=faults, flags="-c")
            self.assertIn(f'tracecheck_pending_messages{{test="halo"}} {faults}\n',
                          (self.folder / "metrics" / "tracecheck-halo.prom").read_text())
