"""No two threads race. Only `cmake --workflow --preset threads` runs this."""
import os

from harness import BUILD, ROUNDS, TRACECHECK, Case, execute, recorded_archives, tool

ENVIRONMENT = {**os.environ, "OMP_WAIT_POLICY": "passive",
               # The sanitizer cannot see how OpenMP's own code synchronizes.
               "TSAN_OPTIONS": "ignore_noninstrumented_modules=1 halt_on_error=1"}
SHAPES = ["halo", "hub", "tags", "collectives", "communicators", "threads", "numbered", "early",
          "jitter", "unreceived", "wrong-tags", "deadlock", "token"]


def watched(*command):
    return execute(*command, env=ENVIRONMENT)


class Races(Case):
    def assert_no_race(self, archive, *options):
        with self.subTest(archive=archive.name):
            run = watched(TRACECHECK, archive, "--quiet", "--threads=3", "--pairs=/dev/null",
                          "--output=html=/dev/null", "--waits", *options)
            self.assertEqual(run.stderr, "", run.stderr)
            self.assertIn(run.returncode, (0, 1, 3))

    def test_a_planted_race_is_caught_and_its_twin_is_not(self):
        self.assertIn("data race", watched(BUILD / "tests" / "planted_race").stderr)
        twin = watched(BUILD / "tests" / "planted_race", "ordered")
        self.assertEqual((twin.stdout, twin.stderr), ("1000\n", ""))

    def test_recorded_archives(self):
        for archive in recorded_archives():
            self.assert_no_race(archive, "--allow-overtaking=all")

    def test_random_programs_with_faults(self):
        for seed in range(12 * ROUNDS):
            tool("random_trace", seed, self.folder / f"random-{seed}")
            self.assert_no_race(self.folder / f"random-{seed}")

    def test_shapes_with_work_for_every_thread(self):
        for shape in SHAPES:
            archive = self.folder / shape
            execute(BUILD / "write-shape", shape, archive, 8, 200, check=True)
            self.assert_no_race(archive, "--allow-overtaking=all", "--max-memory=2M",
                                f"--mend={archive}-mended")

    def test_scratch_files(self):
        run = watched(BUILD / "tests" / "memory_test")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
