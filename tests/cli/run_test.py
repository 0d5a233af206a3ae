"""tracecheck-run records programs under each MPI that is installed, as docs/recording.md says."""
import functools
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness import BUILD, MPI_ENVIRONMENT, ROOT, ROUNDS, Case, execute, report, tracecheck

RUNNER = BUILD / "tracecheck-run"
PROGRAMS = ROOT / "tests" / "programs"
SOURCE = PROGRAMS / "recorded.c"
ENVIRONMENT = {**MPI_ENVIRONMENT, "OMPI_MCA_osc": "sm,pt2pt", "UCX_TLS": "self,sm"}
BUILT = tempfile.TemporaryDirectory()

FORTRAN = """program lost
{use}
  implicit none
{include}
  integer :: rank, error, value = 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) call MPI_Send(value, 1, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
"""
CXX = """#include <mpi.h>
namespace halo {
inline __attribute__((always_inline)) void post(int value) {
    MPI_Send(&value, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
}
}
int main() {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    try { throw rank; } catch (int thrown) { if (thrown == 1) halo::post(1); }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""


@functools.cache
def build(compiler, source, *options):
    program = Path(tempfile.mkdtemp(dir=BUILT.name), "program")
    made = execute(compiler, "-g", "-pthread", *options, source, "-o", program)
    assert made.returncode == 0, made.stderr
    return program


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"/* {mark} */"))


class Archive:
    """What otf2-print shows of an archive."""

    def __init__(self, folder):
        self.events = execute("otf2-print", "-Werror", folder / "traces.otf2", check=True).stdout
        self.definitions = execute("otf2-print", "-G", folder / "traces.otf2", check=True).stdout

    def values(self, event):
        pattern = rf'^PARAMETER_\w+ .*Parameter: "{event}" <\d+>, Value: "?([^"\n]*)'
        return re.findall(pattern, self.events, re.M)

    def property(self, name):
        """Each rank's value."""
        pattern = rf'"MPI Rank (\d+)".*Name: "{name}" <\d+>, Type: \w+, Value: (.*)'
        return {int(rank): value for rank, value in re.findall(pattern, self.definitions)}

    def endings(self):
        return {rank: value.split('"')[1] for rank, value in self.property("mpi_ending").items()}

    def last_line(self, rank):
        context = re.findall(r"\d+", self.property("mpi_ending_at")[rank])[-1]
        pattern = rf'^CALLING_CONTEXT +{context} .*?recorded\.c:(\d+)'
        return int(re.search(pattern, self.definitions, re.M)[1])


class Recording(Case):
    mpi = "openmpi"

    def setUp(self):
        super().setUp()
        self.archive = self.folder / "archive"

    def launcher(self, ranks=2):
        return [f"mpirun.{self.mpi}", "-n", str(ranks)]

    def program(self):
        return build(f"mpicc.{self.mpi}", SOURCE)

    def command(self, *words):
        shutil.rmtree(self.archive, ignore_errors=True)
        return [RUNNER, "--archive", self.archive, "--output", "json=report.json", *words]

    def run_command(self, *words):
        self.result = execute(*self.command(*words), env=ENVIRONMENT, cwd=self.folder)
        return json.loads((self.folder / "report.json").read_text())

    def record(self, *arguments, options=()):
        return self.run_command(*options, *self.launcher(), self.program(), *arguments)

    def assert_passes(self, found, matched):
        self.assertEqual((found["verdict"], found["summary"]["matched"]), ("pass", matched),
                         self.result.stderr)

    def assert_lost_send(self, found, line):
        lost = [finding for finding in found["findings"] if finding["severity"] == "error"]
        self.assertEqual([finding["rule"] for finding in lost], ["pending-send"])
        place = rf'^CALLING_CONTEXT .*Region: "MPI_Send".*\.(?:f90|cpp):{line}"'
        self.assertRegex(Archive(self.archive).definitions, re.compile(place, re.M))
        return lost[0]


class UnderEachMpi:
    def test_all_kinds_of_message_are_paired(self):
        self.assert_passes(self.record("messages"), 52)
        self.assertEqual(Archive(self.archive).endings(), {})
        self.assertEqual(sorted(path.name for path in self.archive.iterdir()),
                         ["traces", "traces.def", "traces.otf2"])

    def test_collectives_windows_and_files_pass(self):
        self.assert_passes(self.record("groups"), 0)
        archive = Archive(self.archive)
        self.assertEqual(archive.events.count("RMA_PUT"), 2)
        self.assertEqual(archive.values("mpi_invalid_argument"), [])
        self.assertEqual(archive.values("mpi_leaked_handle"), [])

    def test_threads_have_locations_of_their_own(self):
        self.assert_passes(self.record("threads"), 200)
        self.assertEqual(len(re.findall("^LOCATION ", Archive(self.archive).definitions, re.M)), 4)

    def test_buffers_are_judged_exactly(self):
        for arguments, faults in ((), 0), (("misused",), 2):
            self.record("buffers", *arguments)
            archive = Archive(self.archive)
            self.assertEqual(archive.values("mpi_buffer_overlap"), ["both write"] * faults)
            self.assertEqual(len(archive.values("mpi_buffer_modified")), faults)
            self.assertEqual(archive.values("mpi_leaked_handle"), ["datatype"] * 2)
            self.assertIn("vector of 4 x 1 MPI_INT, stride 8", archive.definitions)

    def test_equal_contents_get_equal_numbers_whatever_the_layout(self):
        self.record("contents")
        numbers = re.findall(r'"mpi_content" <\d+>; UINT64; (\d+)', Archive(self.archive).events)
        self.assertEqual(sorted(map(numbers.count, set(numbers))), [2, 4])

    def test_failed_polls_take_no_room(self):
        self.assert_passes(self.record("polls"), 2)
        self.assertEqual(Archive(self.archive).values("mpi_failed_polls"), ["39998"] * 2)

    def test_handlers_and_results_are_as_without_it(self):
        alone = execute(*self.launcher(), self.program(), "harm", env=ENVIRONMENT)
        self.assert_passes(self.record("harm"), 2)
        self.assertEqual((alone.stdout, self.result.stdout), ("1 1 1 1\n",) * 2)

    def test_the_rank_that_failed_is_told_from_the_others(self):
        for how, cause in {"kill": "killed", "abort": "abort", "exit": "no-finalize",
                           "count": "mpi-error", "null": "mpi-error", "crash": "signal"}.items():
            with self.subTest(how):
                self.record("die", how)
                archive = Archive(self.archive)
                self.assertEqual(archive.endings(), {0: "launcher", 1: cause})
                if how != "kill":
                    self.assertEqual(archive.last_line(1), line_of(how))
                if how == "count":
                    self.assertIn("MPI_ERR_COUNT", archive.property("mpi_ending_error")[1])
                    self.assertEqual(archive.values("mpi_invalid_argument"),
                                     ["the send count is -1"])

    def test_what_follows_an_mpi_abort_that_returns_is_left_out(self):
        library = build("cc", PROGRAMS / "late_abort.c", "-shared", "-fPIC")
        program = build(f"mpicc.{self.mpi}", SOURCE, "-Wl,--no-as-needed", library)
        found = self.run_command("--timeout", "3s", *self.launcher(), program, "die", "abort")
        self.assertEqual([(f["rule"], f["cause"], f["ranks"]) for f in found["findings"]],
                         [("aborted-run", "abort", "1")])

    def test_a_weak_reference_finds_only_the_calls_that_mpi_has(self):
        source = PROGRAMS / "optional_calls.c"
        module = build(f"mpicc.{self.mpi}", source, "-shared", "-fPIC", "-Wl,--no-as-needed,-z,now")
        self.run_command(*self.launcher(1), sys.executable, "-c",
                         f"import ctypes; ctypes.CDLL('{module}', ctypes.RTLD_GLOBAL).main()")
        self.assertEqual(self.result.stdout, "1 0\n")
        self.run_command(build("cc", source))
        self.assertEqual(self.result.stdout, "0 0\n")

    def test_the_padding_of_a_long_double_is_no_change_of_a_buffer(self):
        self.assert_passes(self.record("padding"), 2)

    def test_a_collective_that_returns_a_truncation_still_has_its_place(self):
        found = self.record("truncated")["findings"]
        self.assertEqual([(f["rule"], f["cause"]) for f in found],
                         [("collective-mismatch", "size")])

    def test_a_grid_that_leaves_a_rank_out_passes(self):
        self.assert_passes(self.run_command(*self.launcher(3), self.program(), "grid"), 3)

    def test_sessions_and_the_calls_of_mpi_4_1_pass(self):
        program = build(f"mpicc.{self.mpi}", PROGRAMS / "newest.c")
        self.assert_passes(self.run_command(*self.launcher(), program), 2)

    def test_a_call_before_mpi_init_is_noted(self):
        self.run_command(*self.launcher(1), self.program(), "early")
        archive = Archive(self.archive)
        self.assertEqual(archive.values("mpi_outside_lifetime"), ["before MPI_Init"])
        self.assertEqual(archive.last_line(0), line_of("early"))

    def test_a_full_disk_stops_only_the_recording(self):
        self.record("full")
        self.assertEqual(Archive(self.archive).endings(), {0: "unknown", 1: "unknown"})
        self.assertEqual(self.result.stdout, "done\n")

    def start_endless(self):
        """Gives the runner, and a function that reads the ranks' counts and then their pids."""
        counts = self.folder / "counts"
        counts.write_bytes(bytes(4096))
        runner = subprocess.Popen(self.command(*self.launcher(), self.program(), "endless"),
                                  env=ENVIRONMENT, cwd=self.folder, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(runner.wait)
        self.addCleanup(runner.terminate)

        def read():
            return struct.unpack_from("4q", counts.read_bytes())
        while not all(read()):
            self.assertIsNone(runner.poll())
            time.sleep(0.005)
        return runner, read

    def test_random_kills_lose_no_call_that_had_returned(self):
        for seed in range(2 * ROUNDS):
            chance = random.Random(seed)
            runner, read = self.start_endless()
            time.sleep(chance.random() / 20)
            victim = chance.randrange(2)
            os.kill(read()[2 + victim], signal.SIGKILL)
            runner.wait(120)
            archive = Archive(self.archive)
            self.assertEqual(archive.endings(), {victim: "killed", 1 - victim: "launcher"})
            for rank in range(2):
                received = len(re.findall(rf"^MPI_RECV +{rank} ", archive.events, re.M))
                self.assertIn(received - read()[rank], (0, 1), f"seed {seed}")

    def test_a_signal_ends_the_run_and_leaves_no_process(self):
        runner, read = self.start_endless()
        runner.terminate()
        runner.wait(120)
        self.assertIn("summary", json.loads((self.folder / "report.json").read_text()))
        self.assertEqual([pid for pid in read()[2:] if Path(f"/proc/{pid}").exists()], [])
        self.assertEqual(Archive(self.archive).endings(), {0: "timeout", 1: "timeout"})

    def test_each_fortran_binding_gives_the_line(self):
        for name, use, include in (("header", "", "include 'mpif.h'"), ("module", "use mpi", ""),
                                   ("f08", "use mpi_f08", "")):
            with self.subTest(name):
                source = self.folder / f"{name}.f90"
                source.write_text(FORTRAN.format(use=use, include=include))
                found = self.run_command(*self.launcher(), build(f"mpif90.{self.mpi}", source))
                self.assert_lost_send(found, 8)

    def test_cxx_has_readable_names_and_inlined_frames(self):
        source = self.folder / "lost.cpp"
        source.write_text(CXX)
        found = self.run_command(*self.launcher(), build(f"mpicxx.{self.mpi}", source, "-O2"))
        self.assertIn("halo::post(int)", json.dumps(self.assert_lost_send(found, 4)))


@unittest.skipUnless(RUNNER.exists() and shutil.which("mpicc.openmpi"), "needs Open MPI")
class OpenMpi(UnderEachMpi, Recording):
    def test_mpi4py(self):
        script = ("from mpi4py import MPI; c = MPI.COMM_WORLD; "
                  "c.sendrecv(c.rank, 1 - c.rank); c.allreduce(1)")
        python = os.environ.get("MPI_PYTHON", sys.executable)
        found = self.run_command(*self.launcher(), python, "-c", script)
        self.assertEqual(found["verdict"], "pass", self.result.stderr)
        self.assertGreaterEqual(found["summary"]["matched"], 2)

    def test_the_clocks_of_two_hosts_are_corrected(self):
        library = build("cc", PROGRAMS / "other_host.c", "-shared", "-fPIC")
        found = self.run_command(*self.launcher(1), self.program(), "messages", ":", "-n", "1",
                                 "-x", f"LD_PRELOAD={library}", self.program(), "messages")
        self.assert_passes(found, 52)
        self.assertNotIn("clock", " ".join(finding["rule"] for finding in found["findings"]))
        self.assertIn('"elsewhere"', Archive(self.archive).definitions)

    def test_a_rank_without_the_recorder_is_untraced(self):
        found = self.run_command(*self.launcher(1), self.program(), "messages", ":", "-n", "1",
                                 "env", "-u", "LD_PRELOAD", self.program(), "messages")
        self.assertEqual(found["verdict"], "incomplete")
        self.assertIn("untraced-process", [finding["rule"] for finding in found["findings"]])

    def test_several_jobs_are_refused(self):
        job = " ".join([*self.launcher(1), str(self.program()), "none"])
        self.run_command("sh", "-c", f"{job}; {job}")
        self.assert_refused(self.result, "several MPI jobs")

    def test_the_default_folder_goes_after_a_pass(self):
        run = execute(RUNNER, *self.launcher(), self.program(), "messages", env=ENVIRONMENT,
                      cwd=self.folder)
        self.assertEqual((run.returncode, run.stdout, list(self.folder.iterdir())), (0, "", []))

    def test_another_mpi_gets_a_message_and_runs(self):
        shutil.copy(RUNNER, self.folder)
        shutil.copytree(BUILD / "recorders", self.folder / "recorders",
                        ignore=shutil.ignore_patterns("*libmpi.so*"))
        run = execute(self.folder / RUNNER.name, *self.launcher(), self.program(), "harm",
                      env=ENVIRONMENT, cwd=self.folder)
        self.assertEqual((run.returncode, run.stdout), (2, "1 1 1 1\n"))
        self.assertIn("no recorder is installed", run.stderr)


@unittest.skipUnless(RUNNER.exists() and shutil.which("mpicc.mpich"), "needs MPICH")
class Mpich(UnderEachMpi, Recording):
    mpi = "mpich"

    def test_the_calls_of_mpi_4(self):
        self.assert_passes(self.record("newer"), 6)

    def test_a_persistent_collective_among_neighbours_is_compared_by_neighbour(self):
        self.assert_passes(self.record("neighbours"), 0)
        found = self.record("neighbours", "short")["findings"]
        self.assertEqual([(f["rule"], f["cause"]) for f in found],
                         [("collective-mismatch", "size")])
        self.assertIn("was made by MPI_Neighbor_allgatherv_init", self.result.stderr)

    def test_the_handler_of_the_world_serves_objects_that_have_none(self):
        alone = execute(*self.launcher(), self.program(), "fallback", env=ENVIRONMENT)
        self.assert_passes(self.record("fallback"), 2)
        self.assertEqual((alone.stdout, self.result.stdout), ("3\n",) * 2)

    def test_a_fatal_handler_that_was_chosen_stays_fatal(self):
        self.record("fallback", "fatal")
        archive = Archive(self.archive)
        self.assertEqual((archive.endings()[1], archive.last_line(1)),
                         ("mpi-error", line_of("chosen")))


@unittest.skipUnless(RUNNER.exists(), "needs tracecheck-run")
class Refusals(Case):
    def test_each_names_its_cause_and_leaves_nothing(self):
        for words, cause in (([], "give a command"), (["./absent"], "cannot start `./absent`"),
                             (["true"], "no process that called MPI"),
                             (["--timeout", "0.1s", "sleep", "100"], "no process that called MPI"),
                             (["--format", "json", "true"], "--output"),
                             (["--timeout", "soon", "true"], "30s, 5m or 2h"),
                             (["--archive", ".", "true"], "exists already")):
            with self.subTest(words):
                self.assert_refused(execute(RUNNER, *words, cwd=self.folder), cause)
                self.assertEqual(list(self.folder.iterdir()), [])


class StoredLogs(Case):
    def setUp(self):
        super().setUp()
        self.logs = Path(shutil.copytree(ROOT / "tests" / "raw" / "version-1", self.folder / "v1"))

    def test_version_1_is_read_and_left_as_it_is(self):
        found = report(self.logs)
        self.assertEqual((found["verdict"], found["summary"]["matched"]), ("pass", 52))
        self.assertEqual([path.name for path in self.logs.iterdir()], ["raw"])

    def test_version_2_is_read(self):
        found = report(shutil.copytree(ROOT / "tests" / "raw" / "version-2", self.folder / "v2"))
        self.assertEqual((found["verdict"], found["summary"]["matched"]), ("pass", 52))

    def test_a_later_version_is_refused(self):
        (self.logs / "raw" / "run").write_text("tracecheck raw folder, version 999\n")
        self.assert_refused(tracecheck(self.logs), "newer tracecheck")

    def test_a_cut_log_never_passes(self):
        tail = next(self.logs.glob("raw/*.1.tail"))
        whole = tail.read_bytes()
        for seed in range(10 * ROUNDS):
            tail.write_bytes(whole[:random.Random(seed).randrange(len(whole))])
            run = tracecheck(self.logs)
            self.assertIn(run.returncode, (1, 3), f"seed {seed}: {run.stderr}")
