"""However a run ends, it says why and leaves nothing behind."""
import json
import os
import pty
import resource
import signal
import subprocess
import unittest

from harness import (MPI_ENVIRONMENT, TRACECHECK, TRACECHECK_MPI, TRACES, Case, child_of, limit,
                     tool, tracecheck)


def error_in(path):
    report = json.loads(path.read_text())
    return report["message"] if report["verdict"] == "error" else ""


class Endings(Case):
    def start(self, **options):
        """Starts the check of an archive that needs a temporary folder. It stalls on a full pipe
        while it writes the pairs, and this returns when it has begun to."""
        archive = self.folder / "run"
        if not archive.exists():
            tool("odd_archive", "many-messages", archive)
            (archive / "traces.otf2").unlink()
            os.mkfifo(self.folder / "pairs")
            (self.folder / "tmp").mkdir()
        tracecheck(TRACES / "blocking", f"--output=json={self.folder}/report", check=True)
        process = self.enterContext(subprocess.Popen(
            [TRACECHECK, archive, "--pairs=pairs", "--output=json=report"], cwd=self.folder,
            env={**os.environ, "TMPDIR": "tmp", "ASAN_OPTIONS": "handle_segv=0"},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options))
        self.addCleanup(process.kill)
        self.pairs = self.enterContext(open(self.folder / "pairs"))
        self.assertEqual(len(self.temporaries()), 1)
        return process

    def temporaries(self):
        return list((self.folder / "tmp").iterdir())

    def test_a_signal_ends_both_processes(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1:
            with self.subTest(signal=number):
                process = self.start(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
                process.send_signal(number)
                self.assertEqual(process.communicate(), ("", ""))
                self.assertEqual((process.returncode, self.temporaries()), (-number, []))
                self.assertIn(signal.strsignal(number), error_in(self.folder / "report"))
                self.pairs.close()

    def test_an_ignored_signal_stays_ignored(self):
        process = self.start(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        process.send_signal(signal.SIGHUP)
        self.pairs.read()
        process.communicate()
        self.assertEqual((process.returncode, self.temporaries()), (3, []))

    def test_the_child_does_not_outlive_a_killed_parent(self):
        process = self.start()
        process.kill()
        # The child holds the other end of these pipes.
        self.assertEqual(process.communicate(timeout=120), ("", ""))
        self.assertIn("not finished", error_in(self.folder / "report"))

    def test_the_death_of_the_child_is_explained(self):
        for number, words in ((signal.SIGKILL, "lack of memory"), (signal.SIGSEGV, "crashed"),
                              (signal.SIGXCPU, "from outside: CPU time limit")):
            with self.subTest(signal=number):
                process = self.start(preexec_fn=limit(resource.RLIMIT_CORE, 0))
                os.kill(child_of(process), number)
                output = process.communicate()
                self.assert_refused(subprocess.CompletedProcess([], process.returncode, *output),
                                    words)
                self.assertEqual(self.temporaries(), [])
                self.assertIn(words, (self.folder / "report").read_text())
                self.pairs.close()


@unittest.skipUnless(TRACECHECK_MPI.exists(), "this build has no tracecheck-mpi")
class EndingsOfAWorker(Case):
    def end_by(self, number, program=TRACECHECK_MPI):
        """Signals a lone worker while it waits for its baseline."""
        baseline = self.folder / "baseline"
        os.mkfifo(baseline)
        report, pairs = self.folder / "report", self.folder / "pairs"
        arguments = [TRACES / "blocking", f"--output=json={report}", f"--pairs={pairs}"]
        tracecheck(*arguments, check=True)
        with subprocess.Popen([program, *arguments, "--baseline", baseline],
                              env={**MPI_ENVIRONMENT, "ASAN_OPTIONS": "handle_segv=0"},
                              preexec_fn=limit(resource.RLIMIT_CORE, 0),
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              encoding="utf-8") as process, open(baseline, "w"):
            os.kill(child_of(process) if program == TRACECHECK else process.pid, number)
            output = process.communicate()
        self.assertTrue(error_in(report))
        self.assertEqual(pairs.read_text(), "")
        baseline.unlink()
        return subprocess.CompletedProcess([], process.returncode, *output)

    def test_a_crash_outside_libotf2_is_not_blamed_on_the_archive(self):
        self.assert_refused(self.end_by(signal.SIGSEGV), "a worker crashed", "bug in tracecheck")
        self.assert_refused(self.end_by(signal.SIGSEGV, TRACECHECK), "bug in tracecheck")

    def test_a_request_to_end_is_no_crash(self):
        for number in signal.SIGTERM, signal.SIGKILL:
            run = self.end_by(number)
            self.assertEqual((run.returncode, run.stdout, run.stderr), (-number, "", ""))


class ProgressBar(Case):
    def test_it_shows_on_a_terminal_and_is_erased_before_the_verdict(self):
        baseline = self.folder / "baseline"
        os.mkfifo(baseline)
        screen, terminal = pty.openpty()
        with open(screen, "rb", buffering=0) as shown, subprocess.Popen(
                [TRACECHECK, TRACES / "blocking", "--baseline", baseline, "--color=never"],
                stdout=subprocess.PIPE, stderr=terminal) as process:
            os.close(terminal)
            text = b""
            while b" s\x1b[K" not in text:  # The run waits for its baseline.
                text += shown.read(4096)
            baseline.write_text(tracecheck(TRACES / "blocking").stdout)
            self.assertEqual(json.loads(process.communicate()[0])["verdict"], "pass")
            with self.assertRaises(OSError):  # That is how a terminal ends.
                while True:
                    text += shown.read(4096)
        bar, _, verdict = text.partition(b"\r\x1b[K")
        self.assertRegex(bar, rb"^\ropening \d+ s")
        self.assertIn(b"pending", verdict)
        self.assertNotIn(b"\x1b", verdict)


class Limits(Case):
    def write(self, shape):
        tool("odd_archive", shape, self.folder / shape)
        return self.folder / shape

    def test_open_files(self):
        archive = self.write("many-ranks")
        run = tracecheck(archive, "--threads=2", preexec_fn=limit(resource.RLIMIT_NOFILE, 12))
        self.assertEqual(run.returncode, 0, run.stderr)

    def test_call_depth(self):
        run = tracecheck(self.write("deep"), "--output=text=/dev/null")
        [finding] = json.loads(run.stdout)["findings"]
        self.assertEqual(finding["examples"][0]["call_path"][-2:], ["descend", "MPI_Send"])
        self.assert_refused(tracecheck(self.write("too-deep")), "1000000 deep", "Filter")

    def test_names_with_any_bytes_stay_text(self):
        archive = self.write("odd-names")
        [finding] = json.loads(tracecheck(archive).stdout)["findings"]
        name = "caf\ufffd \x1b[2J\n\x7f\u009b%s\u2028€"
        self.assertEqual(finding["examples"][0]["call_path"][0], name)
        self.assertEqual(finding["communicator"]["name"], name)
        for option in "--format=text", "--format=json", "--list-communicators", \
                      "--allow-overtaking=other":
            run = tracecheck(archive, option)
            shown = run.stderr + (run.stdout if option != "--format=json" else "")
            self.assertNotRegex(shown, "[\x1b\x7f\u009b\u2028]|J\n")
        self.assertIn(r"%s\u2028€", tracecheck(archive, "--format=text").stdout)
