"""--rule, --fail-on, --allow-incomplete and --label."""
import json

from faults import FaultCase
from harness import report, tracecheck


def levels(result):
    return [(finding["rule"], finding["severity"]) for finding in result["findings"]]


class Gate(FaultCase):
    def assert_outcomes(self, archive, table):
        for options, status, verdict in table:
            with self.subTest(options):
                run = tracecheck(archive, *options.split())
                self.assertEqual((run.returncode, json.loads(run.stdout)["verdict"]),
                                 (status, verdict))

    def test_fail_on_is_a_threshold(self):
        self.assert_outcomes(self.archive("unreceived"), [
            ("", 1, "fail"), ("--fail-on warning", 1, "fail"), ("--fail-on never", 0, "pass"),
            ("--fail-on never --fail-on error", 1, "fail")])
        self.assert_outcomes(self.archive("overtaken"), [
            ("", 0, "pass"), ("--fail-on warning", 1, "fail"),
            ("--rule overtaken-message=error", 1, "fail"),
            ("--fail-on warning --rule overtaken-message=note", 0, "pass")])

    def test_what_is_never_completed_fails(self):
        for fault in "leaked", "open_transfer":
            self.assert_outcomes(self.archive(fault), [("", 1, "fail")])

    def test_the_last_rule_option_that_applies_wins(self):
        self.assert_outcomes(self.archive("unreceived"), [
            ("--rule pending-send=warning", 0, "pass"), ("--rule pending=off", 0, "pass"),
            ("--rule program=note", 0, "pass"), ("--rule recorder=off", 1, "fail"),
            ("--rule pending=off --rule pending-send=error", 1, "fail"),
            ("--rule pending-send=error --rule pending=off", 0, "pass"),
            ("--rule program=off --rule range=error", 0, "pass")])

    def test_a_blame_selects_findings_and_not_rules(self):
        archive = self.archive("unreceived", "misrecorded_tag")
        for off, left in [("program", "recorder"), ("recorder", "program")]:
            findings = report(archive, "--rule", f"{off}=off")["findings"]
            self.assertEqual([(f["rule"], f["blame"]) for f in findings], [("pending-send", left)])

    def test_levels_change_the_order_and_the_counts_but_not_the_totals(self):
        archive = self.archive("unreceived", "shortened", "leaked", "bad_definitions")
        before = report(archive)["summary"]
        after = report(archive, "--rule=irregular=note", "--rule=pending-request=error",
                       "--rule=pending-send=warning", "--rule=range=off", "--rule=archive=off")
        self.assertEqual(levels(after), [("pending-request", "error"), ("pending-send", "warning"),
                                         ("length-mismatch", "note")])
        self.assertTrue(before["irregular"] and before["range_violations"])
        self.assertEqual(after["summary"], {**before, "errors": 1, "warnings": 1, "notes": 1})

    def test_coverage_never_fails_and_no_level_makes_a_check_complete(self):
        self.assert_outcomes(self.archive("paused"), [
            (options, 3, "incomplete") for options in [
                "", "--fail-on warning", "--fail-on never", "--rule coverage=error",
                "--rule coverage=note", "--rule coverage=off"]])

    def test_allow_incomplete_needs_every_reason(self):
        self.assert_outcomes(self.archive("paused", "unrecorded"), [
            ("--allow-incomplete", 0, "incomplete"),
            ("--allow-incomplete=recording-gap", 3, "incomplete"),
            ("--allow-incomplete=recording-gap --rule unrecorded-calls=off", 3, "incomplete"),
            ("--allow-incomplete=recording-gap,unrecorded-calls", 0, "incomplete"),
            ("--allow-incomplete=recording-gap --allow-incomplete=unrecorded-calls", 0,
             "incomplete"),
            ("--allow-incomplete=coverage", 0, "incomplete")])

    def test_a_fault_fails_an_incomplete_check(self):
        self.assert_outcomes(self.archive("shortened", "paused"), [
            ("", 1, "fail"), ("--allow-incomplete", 1, "fail"),
            ("--fail-on never", 3, "incomplete")])

    def test_records_of_a_rule_that_is_off_stay_unchecked(self):
        self.assert_outcomes(self.archive("bad_envelopes"), [
            ("--rule range=off", 3, "incomplete"),
            ("--rule range=off --allow-incomplete=coverage", 3, "incomplete"),
            ("--rule range=off --allow-incomplete=range", 0, "incomplete")])

    def test_labels_keep_their_text_and_the_last_value(self):
        result = report(self.archive("clean"), "--label", "test=a", "--label", "flags=-O2 -DN=4",
                        "--label", "test=é\n", "--label", "empty=")
        self.assertEqual(result["labels"], {"test": "é\n", "flags": "-O2 -DN=4", "empty": ""})

    def test_wrong_values_are_named(self):
        archive = self.archive("clean")
        for option, words in [
                ("--rule=pending-sned=off", ["pending-sned", "pending-send"]),
                ("--rule=pending-send", ["pending-send=warning"]),
                ("--rule=pending-send=fatal", ["fatal", "warning"]),
                ("--fail-on=note", ["note", "never"]),
                ("--allow-incomplete=recording-gap,gaps", ["gaps"]),
                ("--label=halo", ["test=halo"]), ("--label==halo", ["test=halo"])]:
            with self.subTest(option):
                self.assert_refused(tracecheck(archive, option), *words)
