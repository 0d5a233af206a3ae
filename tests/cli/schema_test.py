"""Real reports of every rule and verdict fit the JSON Schema, and broken ones do not."""
import json
import os

from jsonschema import Draft202012Validator

from faults import FaultCase
from harness import BUILD, ROOT, TRACES, execute, report, tool, tracecheck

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


# Runs with the faults that only tracecheck-run can show.
SCRIPTS = [
    "0: Send 1 tag=40000 mpi_send_signature=1*MPI_INT:4 |"
    "1: Recv 0 tag=40000 mpi_receive_signature=1*MPI_FLOAT:4",
    "0: Recv 1 mpi_any_source=1; Recv 2 mpi_any_source=1 | 1: Send 0 | 2: Send 0",
    "0: Barrier; Recv 1 until=9 | 1: Barrier; Rsend 0 at=5",
    "0: enter MPI_Comm_set_info; event mpi_hints 1 mpi_communicator=0"
    " mpi_assert_allow_overtaking=true; leave MPI_Comm_set_info; Send 1; Send 1 bytes=4 |"
    "1: Recv 0; Recv 0 bytes=4 mpi_capacity=8",
    *(f"0: Barrier; enter MPI_Irecv; event {event}; leave MPI_Irecv" for event in [
        "mpi_buffer_overlap both+write mpi_posted_at=3", "mpi_invalid_argument odd",
        "mpi_outside_lifetime after+MPI_Finalize",
        "mpi_leaked_handle datatype mpi_count=1 mpi_posted_at=3"]),
    "0: Barrier; rank mpi_thread_required MPI_THREAD_SINGLE | 0: call MPI_Type_commit at=9",
    "0: Win_create 40 4; Put 1 0 | 1: Win_create 40 4",
    "0: Win_create 40 4; Win_fence; Put 1 8 3; Put 1 0; Put 1 0; Win_fence |"
    "1: Win_create 40 4; Win_fence; Win_fence",
]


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
        environment = {**os.environ, "TMPDIR": str(self.folder)}
        archives += [execute(BUILD / "tests" / "write_script", script, env=environment,
                             check=True).stdout for script in SCRIPTS]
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
