"""Real programs with wildcards, probes and ready sends get the findings that they should."""
from harness import on_workers, tracecheck
from run_test import PROGRAMS, Recording, build

SOURCE = PROGRAMS / "wildcards.c"


def mark_at(example):
    return SOURCE.read_text().splitlines()[example["line"] - 1].split("/* ")[1].split()[0]


class Wildcards(Recording):
    def findings(self, argument):
        found = self.run_command(*self.launcher(3), build(f"mpicc.{self.mpi}", SOURCE), argument)
        return {(each["severity"], each["rule"], each.get("cause"), mark_at(each["examples"][0]))
                for each in found["findings"]}

    def test_a_correct_program_gets_only_a_note(self):
        self.assertEqual(self.findings("correct"), {("note", "wildcard-race", None, "matched")})

    def test_each_fault_is_shown_at_its_line_by_any_number_of_workers(self):
        self.assertEqual(self.findings("faulty"), {
            ("note", "wildcard-race", None, "matched"),
            ("warning", "wildcard-race", "starves", "starving"),
            ("warning", "wildcard-race", "misfit", "mistyped"),
            ("error", "buffering-hazard", None, "probing"),
            ("error", "early-ready-send", None, "ready")})
        alone = tracecheck(self.archive, "--format", "json", "--threads", 1).stdout
        for workers in (2, 3):
            self.assertEqual(on_workers(workers, self.archive, "--format", "json").stdout, alone)
