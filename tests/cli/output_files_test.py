"""A regular file appears whole or not at all, and a pipe or device is written in place."""
import json
import os
import resource
import stat

from harness import LEAST_FILE_LIMIT, TRACES, Case, limit, tracecheck

ARCHIVE = TRACES / "blocking"


def verdict(path):
    return json.loads(path.read_text())["verdict"]


class OutputFiles(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "report.json"
        self.option = f"--output=json={self.path}"

    def test_a_file_gets_what_standard_output_gets_and_keeps_its_mode(self):
        run = tracecheck(ARCHIVE, self.option, umask=0o027)
        self.assertEqual(self.path.read_text(), run.stdout)
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o640)
        tracecheck(ARCHIVE, self.option, umask=0)
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o640)
        self.assertEqual(list(self.folder.iterdir()), [self.path])

    def test_a_link_stays_a_link(self):
        (self.folder / "reports").mkdir()
        self.path.symlink_to("reports/today.json")
        for archive, expected in (ARCHIVE, "pass"), (TRACES / "unreceived", "fail"):
            tracecheck(archive, self.option)
            self.assertTrue(self.path.is_symlink())
            self.assertEqual(verdict(self.folder / "reports" / "today.json"), expected)

    def test_a_pipe_stays_a_pipe(self):
        os.mkfifo(self.path)
        with open(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
            run = tracecheck(ARCHIVE, self.option)
            self.assertEqual(pipe.read(), run.stdout)
            tracecheck(self.folder / "absent", self.option)
            self.assertEqual(json.load(pipe)["verdict"], "error")
        self.assertTrue(self.path.is_fifo())

    def test_the_standard_streams_are_added_to(self):
        run = tracecheck(ARCHIVE, "--quiet", "--pairs", "/dev/stderr")
        self.assertTrue(run.stderr.startswith("communicator,"))
        self.path.write_text("before\n")
        with open(self.path, "a") as log:
            tracecheck(ARCHIVE, "--pairs", "/dev/stdout", stdout=log)
        self.assertEqual(self.path.read_text(), "before\n" + run.stderr + run.stdout)

    def test_a_refusal_replaces_an_old_verdict_and_bad_use_does_not(self):
        tracecheck(ARCHIVE, self.option)
        for mistake in "--threads=0", "--allow-overtaking=nonsense":
            self.assert_refused(tracecheck(ARCHIVE, self.option, mistake))
            self.assertEqual(verdict(self.path), "pass")
        run = tracecheck(self.folder / "absent", self.option)
        self.assert_refused(run)
        self.assertEqual(verdict(self.path), "error")
        self.assertIn(run.stderr.removeprefix("tracecheck: ").strip(), self.path.read_text())

    def test_a_text_file_tells_of_a_refusal(self):
        run = tracecheck(self.folder / "absent", f"--output=text={self.path}")
        self.assertEqual(self.path.read_text().lower(),
                         run.stderr.replace("tracecheck: ", "error: ").lower())

    def test_one_output_that_fails_turns_the_others_to_error(self):
        (self.folder / "loop").symlink_to("loop")
        for bad, cause in (("absent/report", "Create its folder"), (".", "Is a directory"),
                           ("loop", "symbolic links"), ("/dev/full", "No space left")):
            for option in f"--output=text={bad}", f"--pairs={bad}":
                with self.subTest(option=option):
                    self.path.unlink(missing_ok=True)
                    run = tracecheck(ARCHIVE, self.option, option, cwd=self.folder)
                    self.assert_refused(run, bad, cause)
                    self.assertEqual(verdict(self.path), "error")

    def test_a_full_disk_leaves_no_half_file_and_no_old_one(self):
        pairs = self.folder / "pairs.csv"
        tracecheck(ARCHIVE, self.option, f"--pairs={pairs}", check=True)
        # A quota fails a write as a full disk does. With this label, not even a refusal fits.
        quota = limit(resource.RLIMIT_FSIZE, LEAST_FILE_LIMIT)
        label = f"--label=padding={'x' * LEAST_FILE_LIMIT}"
        for option in self.option, f"--pairs={pairs}":
            self.assert_refused(tracecheck(ARCHIVE, option, label, preexec_fn=quota), "too large")
            self.assertEqual(list(self.folder.iterdir()), [pairs])
        self.assertEqual(pairs.read_text(), "")

    def test_a_closed_or_full_standard_output(self):
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing, "w") as closed, open("/dev/full", "w") as full:
            for stream, cause in (closed, "Broken pipe"), (full, "No space left"):
                for arguments in [ARCHIVE, self.option], ["--help"]:
                    run = tracecheck(*arguments, stdout=stream)
                    self.assertEqual((run.returncode, run.stderr.count("\n")), (2, 1))
                    self.assertIn(cause, run.stderr)
                self.assertEqual(verdict(self.path), "error")
                self.path.unlink()

    def test_no_standard_error_at_all(self):
        run = tracecheck(ARCHIVE, self.option, preexec_fn=lambda: os.close(2))
        self.assertEqual((run.returncode, self.path.read_text()), (0, run.stdout))
