"""Real reports of every rule and verdict fit the JSON Schema, and broken ones do not."""
import json

from jsonschema import Draft202012Validator

from faults import FaultCase
from harness import ROOT, TRACES, report, tool, tracecheck

SCHEMA = json.loads((ROOT / "share" / "tracecheck-report.schema.json").read_text())


def closed(schema):
    """The schema lets later releases add fields. This one notices a field that it lacks."""
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if "properties" in schema:
        result["additionalProperties"] = False
    return result


STRICT = closed(SCHEMA)
STRICT["$defs"]["details"] = SCHEMA["$defs"]["details"]


class Schema(FaultCase):
    def test_it_is_a_schema(self):
        Draft202012Validator.check_schema(SCHEMA)

    def test_reports_of_every_rule_and_verdict_fit(self):
        baseline = ROOT / "tests" / "baselines" / "unreceived.v1.json"
        archives = [self.archive(*faults.split()) for faults in [
            "", "clean", "unreceived unsent shortened early wrong_root leaked open_transfer",
            "both_receive_first", "both_send_first", "numbered_twice overtaken", "unordered",
            "racing_threads", "bad_envelopes bad_definitions unbalanced", "reversed_time",
            "paused unrecorded to_the_untraced"]]
        archives += [self.killed_job("clean"), TRACES / "mappings-missing", self.folder / "nowhere"]
        for seed in range(12):
            archives.append(self.folder / f"hung-{seed}")
            tool("hung_trace", seed, archives[-1])
        reports = [json.loads(baseline.read_text()), report(TRACES / "sendfirst", "--examples=0")]
        for archive in archives:
            tracecheck(archive, "--per-rank", "--waits", "--label=test=halo",
                       "--baseline", baseline, "--output", f"json={self.folder / 'report'}")
            reports.append(json.loads((self.folder / "report").read_text()))
        for result in reports:
            with self.subTest(result["archive"]["path"]):
                Draft202012Validator(STRICT).validate(result)
        self.assertEqual({result["verdict"] for result in reports},
                         set(SCHEMA["properties"]["verdict"]["enum"]))
        log = report(archives[0], "--format=sarif")
        rules = {rule["id"] for rule in log["runs"][0]["tool"]["driver"]["rules"]}
        fired = {finding["rule"] for result in reports for finding in result.get("findings", [])}
        self.assertEqual(rules - fired, set())

    def test_broken_reports_do_not_fit(self):
        good = report(TRACES / "unreceived")
        finding = good["findings"][0]
        example = finding["examples"][0]
        changes = [{"schema_version": 2}, {"verdict": "error"}, {"verdict": "incomplete"},
                   {"verdict": "pass", "complete": False}, {"summary": {}},
                   {"archive": {"path": "a"}}, {"labels": {"ranks": 4}}]
        changes += [{"findings": [{**finding, **change}]} for change in [
            {"severity": "off"}, {"ranks": "0 1"}, {"fingerprint": "1"}, {"count": -1},
            {"examples": [{**example, "ticks": 1}]}, {"examples": [{**example, "partner": {}}]}]]
        validator = Draft202012Validator(SCHEMA)
        self.assertTrue(validator.is_valid({**good, "added_later": 1}))
        for change in changes:
            self.assertFalse(validator.is_valid({**good, **change}), change)
