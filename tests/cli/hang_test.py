"""tracecheck-run ends a proven deadlock by itself, and never a run that can go on."""
import json
import shutil
import unittest

from harness import ROUNDS, TRACECHECK_MPI, Case, on_workers, report, tool, tracecheck
from run_test import PROGRAMS, RUNNER, Recording, build

SOURCE = PROGRAMS / "hangs.c"


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"/* {mark} */"))


def outline(found):
    return [(finding["rule"], finding["cause"], finding["ranks"])
            for finding in found["findings"] if finding["severity"] == "error"]


class UnderEachMpi:
    def play(self, name, *options):
        program = build(f"mpicc.{self.mpi}", SOURCE)
        return self.run_command("--timeout", "100s", *options, *self.launcher(3), program, name)

    def assert_ended(self, name, *expected):
        found = self.play(name)
        self.assertEqual(outline(found), [expected], self.result.stderr)
        self.assertIn("blocked for good", self.result.stderr)
        self.assertRegex(json.dumps(found["findings"]), rf'"line": {line_of(name)}\b')
        self.assertEqual(report(self.archive)["findings"], found["findings"])

    def test_sends_that_mpi_does_not_buffer(self):
        self.assert_ended("ring", "deadlock", "cycle", "0-2")

    def test_different_collectives(self):
        self.assert_ended("crossed", "collective-mismatch", "operation", "1")

    def test_a_lock_that_is_held_while_waiting(self):
        self.assert_ended("lock", "deadlock", "cycle", "0-1")

    def test_epochs_in_the_wrong_order(self):
        self.assert_ended("epochs", "deadlock", "cycle", "0-2")

    def test_a_communicator_that_only_its_members_make(self):
        self.assert_ended("subgroup", "deadlock", "cycle", "0-1")

    def test_a_rank_in_mpi_finalize_is_finished_only_after_its_callbacks(self):
        self.assert_ended("finished", "deadlock", "peer-finished", "1")
        self.assertEqual(self.play("slow_callback")["verdict"], "pass", self.result.stderr)


@unittest.skipUnless(RUNNER.exists() and shutil.which("mpicc.openmpi"), "needs Open MPI")
class OpenMpi(UnderEachMpi, Recording):
    def test_persistent_sends(self):
        self.assert_ended("persistent", "deadlock", "cycle", "0-2")

    def test_a_knot_beside_a_rank_that_polls(self):
        self.assert_ended("beside_a_poll", "deadlock", "cycle", "0-1")

    def test_a_collective_waits_only_for_neighbours(self):
        self.assert_ended("neighbours", "deadlock", "cycle", "0-1")

    def test_slow_runs_go_on(self):
        for name in "slow_holder", "slow_sender", "slow_threads", "slow_suspended", "slow_member":
            with self.subTest(name):
                found = self.play(name, "--rule", "buffering-hazard=note")
                self.assertEqual(found["verdict"], "pass", self.result.stderr)

    def test_it_never_passes_with_the_rule_off(self):
        self.assertEqual(self.play("ring", "--rule", "run=off")["verdict"], "incomplete")


@unittest.skipUnless(RUNNER.exists() and shutil.which("mpicc.mpich"), "needs MPICH")
class Mpich(UnderEachMpi, Recording):
    mpi = "mpich"


@unittest.skipUnless(TRACECHECK_MPI.exists(), "needs tracecheck-mpi")
class SameBytes(Case):
    def test_random_programs_that_hang(self):
        reports = ""
        for seed in range(12 * ROUNDS):
            archive = self.folder / f"hung-{seed}"
            tool("hung_trace", seed, archive)
            for options in ["--format=text", "--verbose"], ["--format=json"]:
                alone = tracecheck(archive, *options).stdout
                self.assertEqual(on_workers(2 + seed % 3, archive, *options).stdout, alone, seed)
                reports += alone
        self.assertTrue("error[deadlock]" in reports and "error[aborted-run]" in reports)
