"""What the command-line tests share. ctest sets TRACECHECK_BUILD to the build folder."""
import json
import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRACES = ROOT / "tests" / "traces"
BUILD = Path(os.environ.get("TRACECHECK_BUILD", ROOT / "build" / "dev"))
TRACECHECK = BUILD / "tracecheck"
TRACECHECK_MPI = BUILD / "tracecheck-mpi"
ROUNDS = int(os.environ.get("TC_TEST_ROUNDS", 1))
# LLVM's OpenMP runtime maps a file of this size, and dies under a lower limit.
LEAST_FILE_LIMIT = 1024

# Open MPI must be told to run as root, on too few cores, and over shared memory alone. MPICH needs
# none of that, and ignores it. MPI libraries leak by design, so only the runs without MPI look for
# leaks.
MPI_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
MPI_ENVIRONMENT = {
    **os.environ,
    **MPI_AS_ROOT,
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMP_WAIT_POLICY": "passive",
    "ASAN_OPTIONS": "detect_leaks=0",
}


def execute(*command, **options):
    """Runs a program to its end, and captures what it writes as text."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL,
                "encoding": "utf-8", "timeout": 120, **options}
    return subprocess.run([str(word) for word in command], **settings)


def tracecheck(*arguments, **options):
    return execute(TRACECHECK, *arguments, **options)


def launch(*arguments):
    """Runs the launcher of the MPI that the build uses, which ctest names in MPIEXEC."""
    return execute(os.environ.get("MPIEXEC", "mpiexec"), *arguments, env=MPI_ENVIRONMENT)


def on_workers(count, *arguments, program=TRACECHECK_MPI):
    return launch("-n", count, program, *arguments)


def report(*arguments):
    return json.loads(tracecheck(*arguments).stdout)


def tool(name, *arguments):
    """Runs a program of tests/tools, which must succeed."""
    return execute(BUILD / "tests" / name, *arguments, check=True)


def limit(kind, value):
    """A `preexec_fn` that sets a resource limit."""
    return lambda: resource.setrlimit(kind, (value, value))


def child_of(process):
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            if path.read_text().rpartition(")")[2].split()[1] == str(process.pid):
                return int(path.parent.name)
        except OSError:
            continue  # That process has just ended.
    raise LookupError("the supervisor has no child")


def recorded_archives():
    return sorted(path for path in TRACES.iterdir() if path.is_dir())


def as_killed(archive):
    """Leaves only the event files, as a job does that is killed. Returns the archive."""
    for path in [archive / "traces.otf2", *archive.rglob("*.def")]:
        path.unlink()
    return archive


class Case(unittest.TestCase):
    """Gives each test an empty folder, `self.folder`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def copy_of(self, trace, name=None):
        return Path(shutil.copytree(TRACES / trace, self.folder / (name or trace)))

    def assert_refused(self, run, *words):
        """Exit 2, nothing on standard output, and one line that holds the words."""
        self.assertEqual((run.returncode, run.stdout), (2, ""), run.stderr)
        self.assertEqual(len(run.stderr.splitlines()), 1, run.stderr)
        for word in words:
            self.assertIn(str(word), run.stderr)
