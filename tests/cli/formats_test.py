"""Reads SARIF, Code Quality, JUnit and Prometheus text back, and compares them with the JSON."""
import json
import math
import re
from urllib.parse import unquote, urlsplit

import junitparser
from prometheus_client.parser import text_string_to_metric_families

from faults import FaultCase
from harness import ROOT, TRACES, execute, tracecheck

FORMATS = ["json", "sarif", "codequality", "junit", "prometheus"]
MIXED = ["unreceived", "shortened", "both_send_first", "unbalanced"]
AWKWARD = "<b>&amp;\"' ]]> \\ {0} [a](https://example.org) \x1b[2J\r\n\uffff é [[ATTACHMENT|a]]"
PRINTED = AWKWARD.replace("\x1b", r"\x1b").replace("\r\n", r"\x0d\x0a")


class FormatCase(FaultCase):
    def check(self, archive, *options, **settings):
        """Writes every format in one pass, and returns the exit status."""
        outputs = [f"--output={form}={self.folder / form}" for form in FORMATS]
        return tracecheck(archive, *outputs, *options, **settings).returncode

    def load(self, form):
        return json.loads((self.folder / form).read_bytes())

    def baseline_of(self, *faults):
        path = self.folder / "baseline"
        path.write_text(tracecheck(self.archive(*faults)).stdout)
        return f"--baseline={path}"


def uri_of(location):
    return location["physicalLocation"]["artifactLocation"]["uri"]


class Sarif(FormatCase):
    def only_run(self):
        log = self.load("sarif")
        self.assertEqual(log["version"], "2.1.0")
        [run] = log["runs"]
        for result in run["results"]:
            self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"],
                             result["ruleId"])
        return run

    def test_results_are_the_findings(self):
        self.check(self.archive(*MIXED), "--rule=pending-send=note", "--examples=0")
        results, findings = self.only_run()["results"], self.load("json")["findings"]
        self.assertEqual(len(findings), len(MIXED))
        for result, finding in zip(results, findings, strict=True):
            self.assertEqual(
                (result["ruleId"], result["level"], result["partialFingerprints"]["tracecheck/v1"]),
                (finding["rule"], finding["severity"], finding["fingerprint"]))
            self.assertIn(finding["message"], result["message"]["text"])
            self.assertIn(finding["help"], result["message"]["text"])
            self.assertNotIn("baselineState", result)
        self.assertEqual(results[0]["locations"][0]["physicalLocation"],
                         {"artifactLocation": {"uri": "src/a.c"}, "region": {"startLine": 12}})
        steps = [step["message"]["text"] for step in results[1]["relatedLocations"]]
        self.assertEqual({step.split(",")[0] for step in steps}, {"rank 0", "rank 1"})

    def test_rules_have_what_code_scanning_requires(self):
        self.check(self.archive("clean"))
        run = self.only_run()
        self.assertEqual(run["results"], [])
        listed = tracecheck("--list-rules").stdout
        for rule in run["tool"]["driver"]["rules"]:
            self.assertIn(rule["id"], listed)
            self.assertTrue(rule["help"]["text"])
            for key in ["shortDescription", "fullDescription"]:
                self.assertIn(len(rule[key]["text"]), range(1, 1025))

    def test_paths_are_relative_to_the_source_root_and_encoded(self):
        for file, path, uri in [
                ("/repo/src/a.c", "src/a.c", "src/a.c"),
                ("/repo/build/.././src//a.c", "src/a.c", "src/a.c"),
                ("../../a/../b.c", "../../b.c", "../../b.c"),
                ("/repository/a.c", "/repository/a.c", "file:///repository/a.c"),
                ("c:d/é #?%41.c", "c:d/é #?%41.c", "c%3Ad/%C3%A9%20%23%3F%2541.c")]:
            with self.subTest(file):
                self.check(self.archive("unreceived", file=file), "--source-root=/repo/")
                self.assertEqual(uri_of(self.only_run()["results"][0]["locations"][0]), uri)
                self.assertEqual(unquote(urlsplit(uri).path), path)
                self.assertEqual(self.load("codequality")[0]["location"]["path"], path)

    def test_a_finding_with_no_source_is_put_on_the_archive(self):
        self.check("./run/", cwd=self.archive("unreceived", file="", line=0).parent)
        self.assertEqual(self.only_run()["results"][0]["locations"][0]["physicalLocation"],
                         {"artifactLocation": {"uri": "run"}, "region": {"startLine": 1}})
        self.assertEqual(self.load("codequality")[0]["location"],
                         {"path": "run", "lines": {"begin": 1}})

    def test_names_make_no_placeholder_and_no_link(self):
        self.check(self.archive("wrong_root", function=AWKWARD, comm=AWKWARD))
        [result] = self.only_run()["results"]
        text = result["message"]["text"]
        self.assertNotRegex(re.sub(r"\\.|{{|}}", "", text), r"[][{}]")
        self.assertIn(PRINTED, re.sub(r"\\([][\\])", r"\1", text.format()))
        self.assertEqual(result["locations"][0]["logicalLocations"][0]["name"], AWKWARD)

    def test_plain_brackets_are_left_alone(self):
        self.check(self.archive("wrong_root", comm="rows[2]"))
        self.assertIn("rows[2]", self.only_run()["results"][0]["message"]["text"])

    def test_baseline_state(self):
        self.check(self.archive("unreceived", "leaked"), self.baseline_of("unreceived", "unsent"))
        run = self.only_run()
        self.assertEqual([(r["ruleId"], r["baselineState"]) for r in run["results"]],
                         [("pending-request", "new"), ("pending-send", "unchanged")])
        self.assertEqual([old["rule"] for old in run["properties"]["baseline"]["gone"]],
                         ["pending-receive"])

    def test_labels_give_the_category_in_any_order(self):
        self.check(self.archive("clean"), "--label=test=halo", "--label=ranks=4")
        self.assertEqual(self.only_run()["automationDetails"],
                         {"id": "tracecheck/ranks=4,test=halo/"})

    def test_an_incomplete_check_shows_although_its_rule_is_off(self):
        self.check(self.archive("paused"), "--rule=recording-gap=off")
        [invocation] = self.only_run()["invocations"]
        self.assertEqual((invocation["executionSuccessful"], invocation["exitCode"]), (True, 3))
        notification = invocation["toolExecutionNotifications"][0]
        self.assertEqual(notification["level"], "warning")
        self.assertIn("recording-gap", notification["message"]["text"])

    def test_an_error_is_a_result(self):
        self.assertEqual(self.check(self.folder / "nowhere"), 2)
        run = self.only_run()
        [result], [invocation] = run["results"], run["invocations"]
        self.assertEqual((result["level"], result["message"]["text"]),
                         ("error", self.load("json")["message"]))
        self.assertEqual((invocation["executionSuccessful"], invocation["exitCode"]), (False, 2))


class CodeQuality(FormatCase):
    def test_issues_are_the_findings(self):
        self.check(self.archive(*MIXED))
        issues, findings = self.load("codequality"), self.load("json")["findings"]
        self.assertEqual([i["severity"] for i in issues], ["major", "major", "minor", "info"])
        for issue, finding in zip(issues, findings, strict=True):
            self.assertEqual((issue["check_name"], issue["fingerprint"]),
                             (finding["rule"], finding["fingerprint"]))
            self.assertIn(finding["message"], issue["description"])
        self.assertEqual(issues[0]["location"], {"path": "src/a.c", "lines": {"begin": 12}})

    def test_fingerprints_are_unique_over_findings_and_tests_and_survive_a_rerun(self):
        def fingerprints(label, **change):
            self.check(self.archive("unreceived_in_a_loop", repeats=3, **change), "--label", label)
            return {issue["fingerprint"] for issue in self.load("codequality")}

        halo = fingerprints("test=halo")
        self.assertEqual(len({f["fingerprint"] for f in self.load("json")["findings"]}), 1)
        self.assertEqual(len({result["partialFingerprints"]["primaryLocationLineHash"]
                              for result in self.load("sarif")["runs"][0]["results"]}), 3)
        self.assertEqual(len(halo | fingerprints("test=ring")), 6)
        self.assertEqual(fingerprints("test=halo", ranks=5, line=99), halo)

    def test_what_the_baseline_excuses_is_only_information(self):
        self.check(self.archive("unreceived", "shortened"), self.baseline_of("shortened"))
        self.assertEqual([(i["check_name"], i["severity"]) for i in self.load("codequality")],
                         [("pending-send", "major"), ("length-mismatch", "info")])

    def test_a_clean_run_is_empty_and_an_error_is_not(self):
        self.check(self.archive("clean"))
        self.assertEqual(self.load("codequality"), [])
        self.check(self.folder / "nowhere")
        [issue] = self.load("codequality")
        self.assertEqual((issue["severity"], issue["description"]),
                         ("blocker", self.load("json")["message"]))


class JUnit(FormatCase):
    def cases(self):
        """The cases by name. The suite's totals must agree with them."""
        [suite] = junitparser.JUnitXml.fromfile(str(self.folder / "junit"))
        declared = suite.tests, suite.failures, suite.errors, suite.skipped
        suite.update_statistics()
        self.assertEqual(declared, (suite.tests, suite.failures, suite.errors, suite.skipped))
        return {case.name: case for case in suite}

    def having(self, kind):
        return {name for name, case in self.cases().items()
                if any(isinstance(result, kind) for result in case.result)}

    def rules(self, *families):
        return {rule["id"] for rule in self.load("sarif")["runs"][0]["tool"]["driver"]["rules"]
                if not families or set(families) & set(rule["properties"]["tags"])}

    def not_applicable(self):
        return set(self.load("json")["not_applicable"])

    def test_a_clean_run_passes_every_rule_that_applies(self):
        self.check(self.archive("clean"), "--label=test=halo")
        self.assertEqual({name: (case.classname, [result.message[:14] for result in case.result])
                          for name, case in self.cases().items()},
                         {rule: ("tracecheck.test=halo",
                                 ["not applicable"] * (rule in self.not_applicable()))
                          for rule in self.rules()})

    def test_only_what_fails_the_gate_is_a_failure(self):
        archive = self.archive(*MIXED)
        for options, failures in [
                ([], {"pending-send", "length-mismatch"}), (["--fail-on=never"], set()),
                (["--fail-on=warning"], {"pending-send", "length-mismatch", "buffering-hazard"})]:
            self.check(archive, *options)
            self.assertEqual(self.having(junitparser.Failure), failures)

    def test_an_excused_finding_is_output_beside_a_new_failure(self):
        self.check(self.archive("unreceived", "unreceived_on_a_copy"),
                   self.baseline_of("unreceived"))
        old, new = self.load("json")["findings"]
        case = self.cases()["pending-send"]
        self.assertEqual(case.result[0].message, new["message"])
        self.assertIn("src/a.c:12", case.result[0].text)
        self.assertNotIn(old["message"], case.result[0].text)
        self.assertIn(old["message"], case.system_out)

    def test_what_is_off_is_skipped(self):
        self.check(self.archive("unreceived"), "--rule=pending=off", "--rule=pending-rma=error")
        self.assertEqual(self.having(junitparser.Skipped),
                         {"pending-send", "pending-receive", "pending-request"}
                         | self.not_applicable())

    def test_a_rule_whose_finding_a_blame_turned_off_does_not_pass(self):
        self.check(self.archive("misrecorded_tag"), "--rule=recorder=off")
        self.assertIn("pending-send", self.having(junitparser.Skipped))

    def test_what_an_incomplete_check_may_hide_is_skipped(self):
        for faults, reason, more in [
                (["paused"], "recording-gap", set()), (["unrecorded"], "unrecorded-calls", set()),
                (["to_the_untraced"], "untraced-process", set()),
                ([], "nothing-to-check", {"rank-out-of-range", "tag-out-of-range"})]:
            with self.subTest(reason):
                self.assertEqual(self.check(self.archive(*faults), "--allow-incomplete"), 0)
                self.assertEqual(self.having(junitparser.Skipped),
                                 self.rules("irregular", "pending", "hazard") | {"deadlock", reason}
                                 | more | self.not_applicable())
                self.assertIn(reason, self.cases()["pending-send"].result[0].message)

    def test_guessed_pairs_pass_nothing(self):
        self.assertEqual(self.check(self.killed_job("clean", "shortened")), 3)
        self.assertEqual(self.having(junitparser.Skipped), self.rules())

    def test_a_fault_beside_damage_still_fails(self):
        archive = self.archive("shortened")
        (archive / "traces" / "2.evt").unlink()
        self.check(archive)
        self.assertEqual(self.having(junitparser.Failure), {"length-mismatch"})
        self.assertEqual(self.having(junitparser.Skipped), self.rules() - {"length-mismatch"})

    def test_an_error_is_one_and_skips_the_rest(self):
        self.check(self.folder / "nowhere")
        self.assertEqual(self.having(junitparser.Error), {"not-checked"})
        self.assertEqual(self.cases()["not-checked"].result[0].text, self.load("json")["message"])
        self.assertEqual(self.having(junitparser.Skipped), self.rules() - {"not-checked"})

    def test_names_stay_text(self):
        self.check(self.archive("wrong_root", function=AWKWARD, file="<&\x01.c", comm=AWKWARD),
                   "--label", f"test={AWKWARD}")
        case = self.cases()["collective-mismatch"]
        shown = PRINTED.replace("\uffff", r"\uffff").replace("[[", r"\x5b[")
        for text in [case.classname, case.result[0].message, case.result[0].text]:
            self.assertIn(shown, text)

    def test_a_long_list_is_cut_and_says_so(self):
        self.check(self.archive("unreceived_in_a_loop", repeats=53))
        text = self.cases()["pending-send"].result[0].text
        self.assertEqual((text.count("error: "), text.splitlines()[-1]), (50, "and 3 more"))


class Prometheus(FormatCase):
    def samples(self):
        text = (self.folder / "prometheus").read_bytes().decode()
        lint = execute("promtool", "check", "metrics", stdin=None, input=text)
        self.assertEqual((lint.returncode, lint.stdout + lint.stderr), (0, ""))
        return [sample for family in text_string_to_metric_families(text)
                for sample in family.samples]

    def values(self):
        """By the metric's short name and its label's value, as in "findings error"."""
        return {" ".join([sample.name.removeprefix("tracecheck_"), *sample.labels.values()]):
                sample.value for sample in self.samples()}

    def test_values_are_those_of_the_report(self):
        self.check(self.archive(*MIXED, "unsent", "bad_definitions", "unreceived_on_a_copy",
                                "early"),
                   self.baseline_of("unreceived", "unsent", "leaked"), "--rule=pending-rma=off")
        values, result = self.values(), self.load("json")
        summary, time = result["summary"], result["time"]
        for name, value in {
                "verdict fail": 1, "verdict pass": 0, "exit_status": 1, "complete": 1,
                "irregular_matches": 2, "pending_messages": 5, "unchecked_records": 0,
                "range_violations": summary["range_violations"], "matched_messages": 4,
                "findings error": 6, "findings warning": 1, "findings note": summary["notes"],
                "failing_findings": 4, "baselined_findings": 2, "gone_findings": 1,
                "rule_occurrences pending-send": 4, "rule_occurrences causal-cycle": 0,
                "rule_checked pending-send": 1, "rule_checked pending-rma": 0, "processes": 3,
                "events": result["archive"]["events"], "run_seconds": result["archive"]["seconds"],
                "rank_seconds": time["total_seconds"], "mpi_seconds": time["mpi_seconds"],
                "late_sender_seconds": time["late_sender_seconds"]}.items():
            self.assertAlmostEqual(values[name], value, places=12, msg=name)

    def test_every_verdict_writes_the_same_series(self):
        series = []
        for status, verdict, archive in [
                (0, "pass", self.archive("clean")), (1, "fail", self.archive(*MIXED)),
                (3, "incomplete", self.archive("paused")), (2, "error", self.folder / "nowhere")]:
            self.assertEqual(self.check(archive), status)
            values = self.values()
            self.assertEqual(values["exit_status"], status)
            self.assertEqual([name for name in values if "verdict" in name and values[name]],
                             [f"verdict {verdict}"])
            series.append(list(values))
        self.assertEqual(series, [series[0]] * 4)

    def test_an_error_counts_nothing_as_zero(self):
        self.check(self.folder / "nowhere")
        known = {name.split()[0] for name, value in self.values().items() if not math.isnan(value)}
        self.assertEqual(known, {"verdict", "exit_status", "complete", "rule_checked"})

    def test_labels_are_valid_and_never_collide(self):
        names = {"test": "test", "a-b": "a_b_3", "a.b": "a_b_4", "a_b": "a_b", "a_b_2": "a_b_2",
                 "buildType": "build_type", "rule": "label_rule_2", "label_rule": "label_rule",
                 "Verdict": "label_verdict", "severity": "label_severity", "le": "label_le",
                 "quantile": "label_quantile", "2d": "label_2d", "__name__": "label___name__",
                 "größe": "gr__e"}
        self.check(self.archive("clean"), *[f"--label={key}={key}{AWKWARD}" for key in names])
        wanted = {name: key + AWKWARD for key, name in names.items()}
        for sample in self.samples():
            self.assertEqual({name: value for name, value in sample.labels.items()
                              if name not in ["verdict", "severity", "rule"]}, wanted)

    def test_the_page_and_the_dashboard_name_real_metrics(self):
        self.check(TRACES / "stalls", "--waits")
        written = {sample.name for sample in self.samples()}
        page = (ROOT / "docs" / "formats.md").read_text()
        self.assertEqual(set(re.findall(r"tracecheck_\w+", page)), written)
        dashboard = json.loads((ROOT / "share" / "grafana-dashboard.json").read_text())
        queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        self.assertLessEqual(set(re.findall(r"tracecheck_\w+", " ".join(queries))), written)
        rules = self.folder / "rules.yml"
        rules.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": [
            {"record": f"query{i}", "expr": query} for i, query in enumerate(queries)]}]}))
        parsed = execute("promtool", "check", "rules", rules)
        self.assertIn(f"SUCCESS: {len(queries)} rules", parsed.stdout, parsed.stderr)
