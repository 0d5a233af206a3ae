"""A baseline excuses old findings on a rerun, and never a new one."""
import codecs
import json

from faults import FaultCase
from harness import ROOT, TRACES, report, tracecheck

STORED = ROOT / "tests" / "baselines"
MIXED = ["unreceived", "unsent", "shortened", "early", "both_send_first", "wrong_root", "leaked",
         "unreceived_on_a_numbered_copy"]


class Baseline(FaultCase):
    def setUp(self):
        super().setUp()
        self.baseline = self.folder / "baseline.json"

    def store(self, archive, *options):
        self.baseline.write_text(tracecheck(archive, *options).stdout)
        return json.loads(self.baseline.read_text())

    def rerun(self, archive, *options):
        """The exit status, the rules of the findings that are not excused, and those gone."""
        run = tracecheck(archive, "--baseline", self.baseline, "--fail-on=warning", *options)
        self.assertTrue(run.stdout, run.stderr)
        result = json.loads(run.stdout)
        return (run.returncode, [f["rule"] for f in result["findings"] if not f["baselined"]],
                [old["rule"] for old in result["baseline"]["gone"]])

    def test_a_rerun_is_excused(self):
        self.assertEqual(len(self.store(self.archive(*MIXED))["findings"]), len(MIXED))
        for change in [{}, {"pace": 777777}, {"ranks": 17}, {"line": 340},
                       {"file": "/elsewhere/b.c"}, {"repeats": 2, "ranks": 8, "pace": 50000}]:
            with self.subTest(change):
                self.assertEqual(self.rerun(self.archive(*MIXED, **change)), (0, [], []))
        self.assertEqual(self.rerun(self.archive(*reversed(MIXED))), (0, [], []))

    def test_line_numbers_in_names_do_not_count(self):
        for name in ["!$omp for @a.c:%d", "void step() [{a.c} {%d,1}-{90,1}]"]:
            self.store(self.archive("unreceived", function=name % 12))
            self.assertEqual(self.rerun(self.archive("unreceived", function=name % 40)),
                             (0, [], []))

    def test_another_function_communicator_tag_or_cause_is_new(self):
        self.store(self.archive("unreceived", function="step1", comm="row1"))
        for fault, function, comm in [("unreceived", "step2", "row1"),
                                      ("unreceived", "step1", "row2"),
                                      ("unreceived_too", "step1", "row1"),
                                      ("misrecorded_tag", "step1", "row1")]:
            with self.subTest((fault, function, comm)):
                self.assertEqual(self.rerun(self.archive(fault, function=function, comm=comm)),
                                 (1, ["pending-send"], ["pending-send"]))

    def test_a_new_finding_fails_beside_an_old_one(self):
        self.store(self.archive("unreceived"))
        self.assertEqual(self.rerun(self.archive("unreceived", "shortened")),
                         (1, ["length-mismatch"], []))

    def test_a_new_tag_at_an_old_call_site_fails(self):
        self.store(self.archive("unreceived"))
        self.assertEqual(self.rerun(self.archive("unreceived", "unreceived_too")),
                         (1, ["pending-send"], []))

    def test_fixing_one_of_two_tags_at_a_call_site_does_not_fail(self):
        old = self.store(self.archive("unreceived", "unreceived_too"))
        for left in ["unreceived", "unreceived_too"]:
            self.assertEqual(self.rerun(self.archive(left)), (0, [], []))
        for example in old["findings"][0]["examples"]:
            example["tag"] += 10
        self.baseline.write_text(json.dumps(old))
        self.assertEqual(self.rerun(self.archive("unreceived"))[0], 1)

    def test_a_clean_baseline_excuses_nothing(self):
        self.store(self.archive("clean"))
        self.assertEqual(self.rerun(self.archive("unreceived")), (1, ["pending-send"], []))

    def test_a_fixed_fault_is_gone(self):
        old = self.store(self.archive("unreceived", "leaked"))["findings"][1]
        archive = self.archive("leaked")
        self.assertEqual(self.rerun(archive), (0, [], ["pending-send"]))
        text = tracecheck(archive, "--baseline", self.baseline, "--format=text").stdout
        self.assertIn(old["message"], text)
        self.assertIn("1 in the baseline, 1 gone", text)

    def test_a_note_on_the_clocks_is_never_gone(self):
        skewed, clean = self.archive("early"), self.archive("clean")
        for option, gone in [("--clock-tolerance=1s", []), ("--rule=clocks=note", []),
                             ("--clock-tolerance=1us", ["receive-before-send"])]:
            self.assertEqual(len(self.store(skewed, option)["findings"]), 1)
            self.assertEqual(self.rerun(clean, option), (0, [], gone))

    def test_what_is_off_is_not_gone(self):
        archive = self.archive("unreceived")
        self.store(archive)
        self.assertEqual(self.rerun(archive, "--rule=pending=off"), (0, [], []))

    def test_what_damage_hides_is_not_gone(self):
        archive = self.archive("unreceived_too")
        self.store(archive)
        (archive / "traces" / "0.evt").unlink()
        self.assertEqual(self.rerun(archive), (3, ["damaged-archive"], []))

    def test_a_fix_is_gone_although_the_check_is_always_incomplete(self):
        self.store(self.archive("shortened", "paused"))
        self.assertEqual(self.rerun(self.archive("paused")), (3, [], ["length-mismatch"]))

    def test_a_level_that_rose_from_a_warning_is_excused(self):
        archive = self.archive("leaked")
        self.store(archive, "--rule=pending-request=warning")
        self.assertEqual(self.rerun(archive), (0, [], []))

    def test_a_level_that_rose_from_a_note_is_not_excused(self):
        archive = self.archive("early")
        self.store(archive, "--clock-tolerance=1s")
        self.assertEqual(self.rerun(archive), (1, ["receive-before-send"], []))
        self.store(archive)
        self.assertEqual(self.rerun(archive, "--rule=clocks=warning"), (0, [], []))

    def test_the_count_for_each_rank_may_double_and_no_more(self):
        self.store(self.archive("unreceived", ranks=6, repeats=3))
        for ranks, repeats, new in [(6, 6, []), (6, 7, ["pending-send"]), (50, 6, []),
                                    (2, 7, ["pending-send"]), (2, 1, [])]:
            with self.subTest((ranks, repeats)):
                archive = self.archive("unreceived", ranks=ranks, repeats=repeats)
                self.assertEqual(self.rerun(archive), (len(new), new, []))

    def test_every_range_of_a_rank_list_counts(self):
        old = self.store(self.archive("unreceived"))
        old["findings"][0].update(count=6, ranks="0-2,7,10-11")
        self.baseline.write_text(json.dumps(old))
        self.assertEqual(self.rerun(self.archive("unreceived", repeats=2))[0], 0)
        self.assertEqual(self.rerun(self.archive("unreceived", repeats=3))[0], 1)

    def test_a_finding_may_be_on_more_or_fewer_communicators(self):
        self.store(self.archive("unreceived_on_a_copy", repeats=3))
        for repeats in [1, 5, 50]:
            self.assertEqual(self.rerun(self.archive("unreceived_on_a_copy", repeats=repeats)),
                             (0, [], []))

    def test_a_report_made_with_a_baseline_is_one(self):
        archive = self.archive("unreceived")
        self.store(self.archive("unreceived", "shortened"), "--examples=0")
        tracecheck(archive, "--baseline", self.baseline, "--output", f"json={self.baseline}")
        self.assertEqual(self.rerun(archive), (0, [], []))

    def test_a_failed_renewal_leaves_the_baseline_alone(self):
        path = self.folder / "renewed.json"
        stored = tracecheck(TRACES / "unreceived").stdout
        path.write_text(stored)
        run = tracecheck(self.folder / "absent", "--baseline", path, f"--output=json={path}")
        self.assertEqual((run.returncode, path.read_text()), (2, stored))

    def test_editors_may_save_it(self):
        archive = self.archive("unreceived", "shortened", comm="größe")
        old = self.store(archive)
        plain = self.baseline.read_bytes()
        future = {**old, "more": 1, "findings": [{**f, "more": 1} for f in old["findings"]]}
        for name, saved in {
                "mark": codecs.BOM_UTF8 + plain, "crlf": plain.replace(b"\n", b"\r\n"),
                "both": codecs.BOM_UTF8 + b"\r\n" + plain.replace(b"\n", b"\r\n") + b"\r\n",
                "tabs": json.dumps(old, indent="\t", sort_keys=True).encode(),
                "one line": json.dumps(old, separators=",:").encode(),
                "later fields": json.dumps(future).encode()}.items():
            with self.subTest(name):
                self.baseline.write_bytes(saved)
                self.assertEqual(self.rerun(archive), (0, [], []))

    def test_it_may_come_through_a_pipe(self):
        archive = self.archive("unreceived")
        run = tracecheck(archive, "--baseline=/dev/stdin", stdin=None,
                         input="\ufeff" + tracecheck(archive).stdout)
        self.assertEqual(run.returncode, 0, run.stderr)

    def test_a_wrong_file_is_named_with_its_cause(self):
        archive = self.archive("unreceived")
        old = self.store(archive)
        plain = self.baseline.read_text()

        def changed(**fields):
            return json.dumps({**old, "findings": [{**old["findings"][0], **fields}]})

        def written(form):
            return tracecheck(archive, "--format", form).stdout

        self.assert_refused(tracecheck(archive, "--baseline", self.folder / "no"), "No such file")
        self.assert_refused(tracecheck(archive, "--baseline", self.folder), "directory")
        tracecheck(self.folder / "no", "--output", f"json={self.baseline}")
        for content, cause in [
                (self.baseline.read_text(), "checked nothing"), ("", "empty"),
                (plain.encode("utf-16"), "UTF-16"), (plain[:-40], "not JSON"),
                (plain.replace("{\n", "{\n<<<<<<< HEAD\n", 1), "line 2"),
                ((archive / "traces.otf2").read_bytes(), "not JSON"),
                (written("text"), "not JSON"), (written("junit"), "not JSON"),
                (written("sarif"), "SARIF"), (written("codequality"), "--format json"),
                ("{}", "schema_version"), (json.dumps({**old, "schema_version": 2}), "newer"),
                (changed(fingerprint=None), "finding 1"), (changed(count="3"), "finding 1"),
                (changed(severity="fatal"), "fatal"), (changed(ranks="all"), "`all`"),
                (changed(ranks="3-1"), "`3-1`")]:
            with self.subTest(cause):
                self.baseline.write_bytes(content.encode() if isinstance(content, str) else content)
                self.assert_refused(tracecheck(archive, "--baseline", self.baseline),
                                    self.baseline, cause)

    def test_stored_baselines_still_excuse_their_findings(self):
        """Users keep such files. If this fails, mend the code, and never the files."""
        for name in ["unreceived", "eztrace-unreceived"]:
            with self.subTest(name):
                self.baseline = STORED / f"{name}.v1.json"
                self.assertEqual(report(TRACES / name)["verdict"], "fail")
                self.assertEqual(self.rerun(TRACES / name), (0, [], []))
