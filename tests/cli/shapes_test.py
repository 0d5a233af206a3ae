"""The benchmark's shapes hold what they are said to, and tracecheck judges them rightly."""
from harness import BUILD, Case, execute, report

OVERTAKING = ("--allow-overtaking", "all")


class Shapes(Case):
    def write(self, shape, ranks, steps=3):
        archive = self.folder / f"{shape}-{ranks}"
        execute(BUILD / "write-shape", shape, archive, ranks, steps, check=True)
        return archive

    def test_steps_that_end_by_waiting_for_all_allow_overtaking(self):
        for shape, ranks in [("grid", 256), ("cube", 216), ("reduce-bcast", 100), ("leaders", 100),
                             ("tree", 100), ("butterfly", 100), ("dissemination", 100)]:
            with self.subTest(shape):
                found = report(self.write(shape, ranks), *OVERTAKING)
                self.assertEqual(found["verdict"], "pass")
                self.assertEqual(found["summary"]["could_overtake"], 0)

    def test_without_that_every_message_could_overtake(self):
        summary = report(self.write("unordered", 100), *OVERTAKING)["summary"]
        self.assertEqual(summary["could_overtake"], summary["sends"])

    def test_each_shape_has_its_fault_and_no_other(self):
        for shape, ranks, rules in [("all-to-all", 40, {"buffering-hazard"}),
                                    ("hung", 40, {"deadlock"}),
                                    ("duplicates", 2, {"pending-send"}),
                                    ("recursion", 2, {"pending-send"}),
                                    ("wobble", 40, {"receive-before-send"}),
                                    ("polling", 2, set()), ("declared", 2, set()),
                                    ("uneven", 40, set()), ("turns", 9, set()),
                                    ("farm", 9, {"wildcard-race"}), ("named-farm", 9, set())]:
            with self.subTest(shape):
                found = report(self.write(shape, ranks))["findings"]
                self.assertEqual({finding["rule"] for finding in found}, rules)
