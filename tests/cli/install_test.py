"""Installed from a git URL or from the Debian package, tracecheck needs nothing from its source."""
import json
import os
import re
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, TRACES, execute

FORMATS = ["text", "json", "sarif", "junit", "codequality", "prometheus", "html"]


def must(*command, **options):
    run = execute(*command, timeout=900, **options)
    if run.returncode:
        raise AssertionError(f"{command}\n{run.stdout}\n{run.stderr}")
    return run.stdout


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        # A repository of the working tree, so that uncommitted work is tested too.
        origin = cls.folder / "origin"
        shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns("build", ".git"))
        for step in (["init"], ["add", "."], ["commit", "--message", "All"]):
            must("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *step,
                 cwd=origin)
        page = (ROOT / "docs" / "install.md").read_text()
        commands = re.search(r"```sh\n(git clone.*?)```", page, re.S)[1]
        must("bash", "-ec", commands, cwd=cls.folder,
             env={**os.environ, "URL": origin.as_uri(), "HOME": str(cls.folder)})
        build = cls.folder / "tracecheck" / "build"
        cls.cache = (build / "CMakeCache.txt").read_text()
        for config in ("CPackConfig.cmake", "CPackSourceConfig.cmake"):
            must("cpack", "--config", config, "-B", cls.folder / "packages", cwd=build)
        shutil.rmtree(build.parent)
        shutil.rmtree(origin)
        cls.prefix = cls.folder / ".local"
        cls.package = next((cls.folder / "packages").glob("*.deb"))

    def assert_writes_every_format(self, prefix):
        out = Path(tempfile.mkdtemp(dir=self.folder))
        shutil.copytree(TRACES / "unreceived", out / "run")
        run = execute(prefix / "bin" / "tracecheck", "run", "--pairs", "pairs",
                      *(f"--output={name}={name}" for name in FORMATS), cwd=out)
        self.assertEqual(json.loads(run.stdout)["summary"]["pending_sends"], 3)
        for name in FORMATS:
            self.assertIn("pending-send", (out / name).read_text(), name)
        for name in ("tracecheck-report.schema.json", "grafana-dashboard.json"):
            self.assertTrue(json.loads((prefix / "share" / "tracecheck" / name).read_text()))

    def test_from_a_git_url(self):
        self.assert_writes_every_format(self.prefix)

    def test_from_the_debian_package(self):
        must("dpkg-deb", "--extract", self.package, self.folder / "root")
        self.assert_writes_every_format(self.folder / "root" / "usr")
        depends = must("dpkg-deb", "--field", self.package, "Depends")
        for library in ("libopen-trace-format2", "libjansson", "libgomp"):
            self.assertIn(library, depends)

    def test_it_needs_neither_cunit_nor_mpi(self):
        self.assertNotIn("cunit", self.cache.lower())
        self.assertNotIn("libmpi", must("ldd", self.prefix / "bin" / "tracecheck"))

    def test_the_source_tarball_holds_the_source_alone(self):
        with tarfile.open(next((self.folder / "packages").glob("*.tar.gz"))) as tarball:
            top = {Path(name).parts[1] for name in tarball.getnames() if "/" in name}
        self.assertLessEqual({"CMakeLists.txt", "src", "tests", "LICENSE"}, top)
        self.assertFalse({"build", ".git"} & top)

    def test_the_manual_page_is_well_formed(self):
        page = self.prefix / "share" / "man" / "man1" / "tracecheck.1"
        self.assertEqual(must("mandoc", "-T", "lint", "-W", "warning", page), "")

    def test_zsh_can_load_its_completion(self):
        folder = self.prefix / "share" / "zsh" / "site-functions"
        script = (f"fpath=({folder} $fpath); autoload compinit; compinit -u -D; "
                  "autoload +X $_comps[tracecheck] && print $_comps[tracecheck]")
        self.assertEqual(must("zsh", "-fc", script), "_tracecheck\n")

    def test_bash_completes(self):
        def complete(*words):
            script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tracecheck "$1"; '
                      'echo "${COMPREPLY[@]}"')
            source = self.prefix / "share" / "bash-completion" / "completions" / "tracecheck"
            return must("bash", "-c", script, source, self.prefix / "bin" / "tracecheck",
                        *words).split()
        self.assertEqual(complete("--allow-o"), ["--allow-overtaking"])
        self.assertEqual(complete("--format", ""), FORMATS)
        self.assertEqual(complete("--format", "=", "h"), ["html"])
        self.assertEqual(complete("--explain", "pending-s"), ["pending-send"])
        self.assertEqual(complete("--rule", "clo"), ["clocks="])
        self.assertEqual(complete("--rule", "clocks", "=", "n"), ["note"])
        self.assertEqual(complete("--allow-incomplete", "=", "unt"), ["untraced-process"])
        self.assertEqual(complete("--allow-incomplete", "unt"), [])


class Dependencies(unittest.TestCase):
    def test_an_old_otf2_is_refused_by_name(self):
        with tempfile.TemporaryDirectory() as folder:
            headers = Path(folder, "otf2", "include", "otf2")
            headers.mkdir(parents=True)
            (headers / "otf2.h").touch()
            (headers / "OTF2_GeneralDefinitions.h").write_text('#define OTF2_VERSION "2.3"\n')
            run = execute("cmake", "-S", ROOT, "-B", Path(folder, "build"),
                          f"-DOTF2_ROOT={folder}/otf2")
        self.assertNotEqual(run.returncode, 0)
        message = " ".join(run.stderr.split())
        self.assertIn('unsuitable version "2.3"', message)
        self.assertIn("-DOTF2_ROOT=PREFIX", message)
