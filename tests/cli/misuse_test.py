"""Real programs that misuse types, buffers, windows and threads get a finding at each line."""
from harness import on_workers, tracecheck
from run_test import PROGRAMS, Recording, build

SOURCE = PROGRAMS / "misuse.c"


class Misuse(Recording):
    def findings(self, argument, *options):
        program = build(f"mpicc.{self.mpi}", SOURCE, *options)
        lines = SOURCE.read_text().splitlines()
        return {(each["rule"], each.get("cause"), each["count"],
                 lines[each["examples"][0]["line"] - 1].split("/* ")[-1].split()[0])
                for each in self.run_command(*self.launcher(), program, argument)["findings"]}

    def test_a_correct_program_gets_no_finding(self):
        self.assertEqual(self.findings("correct", "-O2"), set())

    def test_each_fault_is_shown_at_its_line_by_any_number_of_workers(self):
        self.assertEqual(self.findings("faulty"), {
            ("type-mismatch", "signature", 1, "mistyped"),
            ("leaked-handle", "datatype", 2, "leaked"),
            ("buffer-conflict", "overlap", 2, "shared"),
            ("access-conflict", None, 1, "conflicting"),
            ("epoch-violation", "false-noprecede", 2, "asserted"),
            ("thread-level", None, 2, "threaded")})
        alone = tracecheck(self.archive, "--format", "json", "--threads", 1).stdout
        for workers in (2, 3):
            self.assertEqual(on_workers(workers, self.archive, "--format", "json").stdout, alone)

    def test_a_buffer_must_suit_its_variable(self):
        for level in ("-O0", "-O2"):
            self.assertEqual(self.findings("variables", level), {
                ("invalid-argument", "overrun", 1, "overrun"),
                ("invalid-argument", "variable-sign", 2, "signed"),
                ("invalid-argument", "overlapping-type", 1, "entries"),
                ("invalid-argument", "variable-type", 2, "variable")})
