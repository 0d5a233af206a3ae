"""Every format says where a finding is, and the commands that it suggests can be pasted."""
import json
import os
import re

from faults import FaultCase
from harness import (BUILD, MPI_ENVIRONMENT, TRACECHECK_MPI, TRACES, execute, on_workers, report,
                     tracecheck)

FORMATS = ["text", "json", "sarif", "codequality", "junit", "html"]
PROGRAM = """#include <mpi.h>
static void post(MPI_Comm comm) {
    int value = 0;
    MPI_Send(&value, 1, MPI_INT, 0, 7, comm);
}
int main(int argc, char **argv) {
    int rank;
    MPI_Comm odd;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &odd);
    if (rank == 3) post(odd);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&odd);
    return MPI_Finalize();
}
"""


class Places(FaultCase):
    def every_format(self, archive):
        tracecheck(archive, *[f"--output={form}={self.folder / form}" for form in FORMATS])
        return {form: (self.folder / form).read_text() for form in FORMATS}

    def test_where_a_function_begins_is_not_passed_off_as_the_call(self):
        shown = self.every_format(self.archive("unreceived"))
        [example, *_] = json.loads(shown["json"])["findings"][0]["examples"]
        self.assertEqual((example["line"], example["line_of"]), (12, "function"))
        for form in "text", "junit", "html":
            self.assertIn("in `step` (which begins at src/a.c:12)", shown[form], form)
        for form in "sarif", "codequality":
            self.assertIn("The line shown is where `step` begins", shown[form], form)
        for form in FORMATS:
            self.assertNotRegex(shown[form], r"(?<!begins at )src/a\.c:12", form)

    def test_a_recorded_run_has_the_line_of_the_call_and_of_its_communicator(self):
        (self.folder / "a.c").write_text(PROGRAM)
        execute("mpicc", "-g", "a.c", cwd=self.folder, check=True)
        execute(BUILD / "tracecheck-run", "--archive=run", "mpirun", "-n", 4, "./a.out",
                cwd=self.folder, env=MPI_ENVIRONMENT)
        shown = self.every_format(self.folder / "run")
        [finding] = json.loads(shown["json"])["findings"]
        [example], [unnamed] = finding["examples"], finding["details"]["unnamed_communicators"]
        self.assertEqual((example["line"], example["line_of"]), (4, "call"))
        self.assertEqual((unnamed["id"], unnamed["made_by"]["line"]),
                         (finding["communicator"]["id"], 11))
        [result] = json.loads(shown["sarif"])["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"], {"startLine": 4})
        self.assertIn("main (a.c:12) > post (a.c:4) > MPI_Send", shown["text"])
        for form in set(FORMATS) - {"json"}:
            self.assertRegex(" ".join(shown[form].split()),
                             r"\(ranks 1,3\) was made by MPI_Comm_split at \S*a\.c:11", form)
            self.assertNotRegex(shown[form], r"which begins at \S*a\.c|The line shown", form)
        if TRACECHECK_MPI.exists():
            self.assertEqual(on_workers(3, self.folder / "run").stdout, shown["json"])

    def test_a_trace_that_does_not_say_where_a_communicator_was_made(self):
        shown = self.every_format(self.archive("unreceived", comm=""))
        self.assertRegex(shown["text"], r"communicator \d+ \(ranks 0-2\) has no name")
        self.assertNotIn("has no name", self.every_format(self.archive("unreceived"))["text"])

    def test_fortran_names_are_the_programmers_and_keep_their_fingerprint(self):
        archive = self.archive("unreceived", function="__clover_module_MOD_clover_exchange",
                               file="clover.input.prep.opari.F90")
        shown = self.every_format(archive)
        for form, text in shown.items():
            self.assertIn("clover.f90", text, form)
            self.assertIn("clover_module::clover_exchange", text, form)
            self.assertNotRegex(text, "_MOD_|opari", form)
        [finding] = json.loads(shown["json"])["findings"]
        self.assertEqual(finding["fingerprint"], "8d8912a541bcbab1")  # As in stored baselines.


class Commands(FaultCase):
    def paste(self, command):
        environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        return execute("bash", "-c", command, cwd=self.folder, env=environment)

    def assert_commands_run(self, archive):
        """Those of the text report, which must also be the ones in the JSON."""
        text = tracecheck("--format=text", "--verbose", "--", archive, cwd=self.folder).stdout
        commands = set(re.findall(r"^ +(?:= more: )?(tracecheck .*)", text, re.M))
        [mend] = [command for command in commands if "--mend" in command]
        self.assertNotIn("--mend DIR", text)
        self.assertIn(f"`{mend}`", "".join(finding["help"] for finding in json.loads(
            tracecheck("--", archive, cwd=self.folder).stdout)["findings"]))
        for command in commands - {mend}:
            self.assertEqual(self.paste(command).returncode, 0, command)
        written = re.search(r"^wrote `(.*)`", self.paste(mend).stderr, re.M)
        self.assertTrue(written, mend)
        copy = self.folder / written[1]
        self.assertEqual(report(copy)["summary"]["early"], 0)
        copy.parent.rename(self.folder / f"copy-{len(list(self.folder.iterdir()))}")

    def test_each_rule_that_suggests_mending(self):
        cut = self.copy_of("blocking")
        os.truncate(cut / "traces" / "1.evt", 300)
        for archive in self.archive("early"), TRACES / "eztrace-blocking", cut:
            with self.subTest(archive):
                self.assert_commands_run(archive)

    def test_any_name_of_an_archive(self):
        for name in ["two  words", "-dash", "it's `a` $HOME \\n *", "line\nbreak é",
                     os.fsdecode(b"latin\xe9"), "long " * 40]:
            with self.subTest(name):
                self.archive("early").rename(self.folder / name)
                self.assert_commands_run(name)
