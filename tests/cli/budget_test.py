"""Past --max-memory the same results come from scratch files, or one message says why not."""
import json
import os
import resource
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import (BUILD, LEAST_FILE_LIMIT, TRACECHECK, TRACECHECK_MPI, TRACES, Case, child_of,
                     execute, limit, on_workers, recorded_archives, tool, tracecheck)


def is_in_memory(folder):
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", folder], text=True)
    return kind.strip() in ("tmpfs", "ramfs")


class Budget(Case):
    def setUp(self):
        super().setUp()
        self.archive, self.scratch = self.folder / "run", self.folder / "scratch"
        tool("odd_archive", "many-messages", self.archive)
        self.scratch.mkdir()

    def outcome(self, archive, *options, run=tracecheck):
        """All that a run writes, by name."""
        out = self.folder / "out"
        out.mkdir()
        ended = run(archive, "--threads=2", "--allow-overtaking=all", f"--scratch={self.scratch}",
                    f"--pairs={out}/pairs", f"--output=html={out}/html", f"--mend={out}/mended",
                    *options)
        self.assertNotEqual(ended.returncode, 2, ended.stderr)
        # An anchor holds a random id.
        written = {path.relative_to(out): path.read_bytes() for path in out.rglob("*")
                   if path.is_file() and path.suffix != ".otf2"}
        shutil.rmtree(out)
        return {"status": ended.returncode, "report": ended.stdout, **written}

    def scratch_folders(self, *options, **environment):
        """The folders of the nameless files that a run has mapped while it writes its pairs."""
        pipe = self.folder / "pairs"
        os.mkfifo(pipe)
        with subprocess.Popen([TRACECHECK, self.archive, "--threads=1", "--pairs", pipe, *options],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              env={**os.environ, **environment}) as process, open(pipe) as pairs:
            maps = Path(f"/proc/{child_of(process)}/maps").read_text().splitlines()
            self.assertEqual(list(self.scratch.iterdir()), [])
            pairs.read()
        pipe.unlink()
        self.assertEqual(process.returncode, 0)
        return {Path(line.split(maxsplit=5)[5]).parent for line in maps
                if "/#" in line or "/.tracecheck-" in line}

    def test_waits_have_the_same_bytes(self):
        archive = self.folder / "halo"
        execute(BUILD / "write-shape", "halo", archive, 16, 300, check=True)
        self.assertTrue(self.outcome(archive, "--waits", "--max-memory=800K")
                        == self.outcome(archive, "--waits"))

    def test_every_output_has_the_same_bytes(self):
        for archive in self.archive, *recorded_archives()[::4]:
            if archive.name == "mappings-missing":
                continue  # It cannot be mended.
            with self.subTest(archive=archive.name):
                self.assertTrue(self.outcome(archive, "--max-memory=400K") == self.outcome(archive))

    @unittest.skipUnless(TRACECHECK_MPI.exists(), "this build has no tracecheck-mpi")
    def test_workers_give_the_same_bytes(self):
        limited = self.outcome(self.archive, "--max-memory=1M",
                               run=lambda *arguments: on_workers(2, *arguments))
        self.assertTrue(limited == self.outcome(self.archive))

    def test_only_what_does_not_fit_goes_to_scratch_files(self):
        option = f"--scratch={self.scratch}"
        self.assertEqual(self.scratch_folders(option, "--max-memory=1M"), {self.scratch.resolve()})
        self.assertEqual(self.scratch_folders(option, "--max-memory=200M"), set())

    def test_the_default_folder_is_on_a_disk(self):
        if is_in_memory(self.scratch) or is_in_memory("/var/tmp") or not is_in_memory("/dev/shm"):
            self.skipTest("this needs folders on a disk and in memory")
        for given, used in (self.scratch, self.scratch), ("/dev/shm", Path("/var/tmp")):
            self.assertEqual(self.scratch_folders("--max-memory=1M", TMPDIR=str(given)),
                             {used.resolve()})

    def test_a_full_disk_is_one_message_unless_the_run_fits_after_all(self):
        def run(budget):  # A quota fails as a full disk does.
            return tracecheck(self.archive, f"--scratch={self.scratch}", "--threads=1", budget,
                              preexec_fn=limit(resource.RLIMIT_FSIZE, LEAST_FILE_LIMIT))
        self.assert_refused(run("--max-memory=1M"), self.scratch, "too large", "--scratch")
        self.assertNotEqual(self.scratch_folders("--max-memory=12M", f"--scratch={self.scratch}"),
                            set())
        self.assertEqual(run("--max-memory=12M").stdout, tracecheck(self.archive).stdout)

    def test_a_budget_too_small_for_the_definitions(self):
        path = self.folder / "report"
        run = tracecheck(self.archive, "--max-memory=1K", f"--output=json={path}")
        self.assert_refused(run, "definitions", "--max-memory")
        self.assertEqual(json.loads(path.read_text())["verdict"], "error")

    def test_a_wrong_folder_is_refused_at_once(self):
        for folder, cause in (("absent", "No such file"), ("run/traces.otf2", "Not a directory")):
            self.assert_refused(tracecheck(TRACES / "blocking", "--scratch", self.folder / folder),
                                folder, cause)
