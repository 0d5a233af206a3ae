"""The libotf2 writer in docs/recording.md compiles, and its archive gives what the page says."""
import re
from pathlib import Path

from docs_test import blocks
from harness import BUILD, ROOT, Case, execute, report

PAGE = ROOT / "docs" / "recording.md"


def configured(name):
    return re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


class Writer(Case):
    def check(self, without=None):
        """Builds and runs the example, less the lines that hold `without`."""
        source = next(block for block in blocks(PAGE, "c") if "otf2/otf2.h" in block)
        lines = [line for line in source.splitlines(True) if not without or without not in line]
        (self.folder / "writer.c").write_text("".join(lines))
        library = Path(configured("OTF2_LIBRARY"))
        warnings = [] if without else ["-Wall", "-Werror"]
        build = execute(configured("CMAKE_C_COMPILER"), *warnings, "writer.c", "-o", "writer",
                        "-I", configured("OTF2_INCLUDE_DIR"), library, "-lm",
                        f"-Wl,-rpath,{library.parent}", cwd=self.folder)
        self.assertEqual(build.returncode, 0, build.stderr)
        execute(self.folder / "writer", cwd=self.folder, check=True)
        return report(self.folder / "run", "--pairs", self.folder / "pairs.csv")

    def test_the_numbers_settle_the_pairs(self):
        found = self.check()
        self.assertEqual(found["verdict"], "pass")
        self.assertEqual([(f["rule"], f["severity"]) for f in found["findings"]],
                         [("could-overtake", "note")])
        summary = found["summary"]
        self.assertEqual((summary["could_overtake"], summary["undetermined"]), (2, 0))
        self.assertEqual([(self.folder / "pairs.csv").read_text()], blocks(PAGE, "csv"))

    def test_without_the_numbers_they_are_a_hazard(self):
        findings = self.check(without="AddUint64")["findings"]
        self.assertEqual([(f["rule"], f["count"]) for f in findings], [("overtaking-hazard", 2)])

    def test_without_the_assertion_the_overtaking_is_a_fault(self):
        findings = self.check(without="AddStringRef")["findings"]
        self.assertEqual([(f["rule"], f["count"]) for f in findings], [("overtaken-message", 1)])
