"""tracecheck-mpi gives the bytes that tracecheck gives, and fails as one."""
import itertools
import json

from harness import (BUILD, ROUNDS, TRACECHECK_MPI, TRACES, Case, as_killed, execute, launch,
                     on_workers, recorded_archives, tool, tracecheck)

WORKER_COUNTS = (1, 2, 3, 7)
# It moves so few bytes a round that small archives need several rounds.
SMALL_ROUNDS = BUILD / "tests" / "tracecheck-mpi-small-rounds"
# Its worker 0 gets no more memory once the report is begun.
STARVED = BUILD / "tests" / "tracecheck-mpi-starved"


class SameBytes(Case):
    def outcome(self, run, archive, options):
        files = {name: self.folder / name for name in ("pairs", "text", "html")}
        ended = run(archive, "--per-rank", "--verbose", "--threads", 2, *options,
                    "--pairs", files["pairs"], f"--output=text={files['text']}",
                    f"--output=html={files['html']}")
        written = {name: path.read_text() for name, path in files.items()}
        for path in files.values():
            path.unlink()
        return {"status": ended.returncode, "report": ended.stdout, **written}

    def assert_same(self, workers, archive, *options):
        with self.subTest(archive=archive.name, workers=workers):
            def run(*arguments):
                return on_workers(workers, *arguments, program=SMALL_ROUNDS)
            self.assertEqual(self.outcome(run, archive, options),
                             self.outcome(tracecheck, archive, options))

    def test_recorded_archives(self):
        for archive, workers in zip(recorded_archives(), itertools.cycle(WORKER_COUNTS[1:])):
            self.assert_same(workers, archive, "--allow-overtaking", "all", "--waits")

    def test_random_programs_with_faults(self):
        for seed in range(16 * ROUNDS):
            archive = self.folder / f"random-{seed}"
            tool("random_trace", seed, archive)
            options = ["--allow-overtaking", "all"] if seed % 3 == 0 else []
            options += ["--waits"] if seed % 2 else []
            self.assert_same(WORKER_COUNTS[seed // 4 % 4], archive, *options)

    def test_waits_that_cross_workers(self):
        for shape, workers in ("halo", 3), ("collectives", 2), ("threads", 2), ("wobble", 7):
            execute(BUILD / "write-shape", shape, self.folder / shape, 20, 20, check=True)
            self.assert_same(workers, self.folder / shape, "--waits")

    def test_a_killed_job(self):
        self.assert_same(3, as_killed(self.copy_of("blocking")), "--waits")


class Failures(Case):
    def assert_one_message(self, run, *words):
        self.assertEqual((run.returncode, run.stdout), (2, ""), run.stderr)
        messages = [line for line in run.stderr.splitlines() if line.startswith("tracecheck: ")]
        self.assertEqual(len(messages), 1, run.stderr)
        for word in words:
            self.assertIn(word, messages[0])

    def test_bad_use(self):
        self.assert_one_message(on_workers(3, "--frmat", "json", TRACES / "blocking"), "--frmat")

    def test_no_archive(self):
        self.assert_one_message(on_workers(3, self.folder / "absent.otf2"), "absent.otf2")

    def test_one_worker_passes_its_memory_limit(self):
        common = [TRACECHECK_MPI, TRACES / "blocking",
                  f"--output=json={self.folder}/report.json"]
        run = launch("-n", 2, *common, ":", "-n", 1, *common, "--max-memory", "1K")
        self.assert_one_message(run, "--max-memory")
        self.assertEqual(json.loads((self.folder / "report.json").read_text())["verdict"], "error")

    def test_worker_0_runs_out_of_memory_while_it_builds_the_report(self):
        path = self.folder / "report.json"
        tracecheck(TRACES / "blocking", f"--output=json={path}", check=True)
        run = on_workers(3, TRACES / "unreceived", f"--output=json={path}", program=STARVED)
        self.assert_one_message(run, "out of memory")
        self.assertEqual(json.loads(path.read_text())["verdict"], "error")

    def test_worker_0_cannot_write(self):
        for option in ("--pairs=", "--output=json="):
            run = on_workers(3, TRACES / "blocking", f"{option}{self.folder}/absent/file")
            self.assert_one_message(run, "absent/file")

    def test_a_graph_that_does_not_fit_memory_is_replayed_all_the_same(self):
        archive = self.folder / "ring"
        execute(BUILD / "write-shape", "deadlock", archive, 64, 6000, check=True)
        whole, limited = (json.loads(on_workers(7, archive, "--threads", 1, *limit).stdout)
                          for limit in ([], ["--max-memory", "18M"]))
        self.assertEqual([finding["rule"] for finding in whole["findings"]], ["buffering-hazard"])
        self.assertEqual(limited, whole)
