"""Every archive in tests/traces gives the answer that its program is known to have."""
import csv
import json
import re

from harness import TRACES, Case, recorded_archives, report, tracecheck

PAIR = ("send_location", "send_event", "receive_location", "receive_event")
SHORT_RANGE = {"rule": "time-out-of-range"}
UNRECEIVED = {"rule": "pending-send", "count": 3, "ranks": "2"}


def answer(status, *findings, options=(), **summary):
    """`findings` are the errors and warnings. Nothing is pending unless `summary` says so."""
    return status, findings, options, {"pending_sends": 0, "pending_receives": 0, **summary}


def clean(messages, options=()):
    return answer(0, options=options, sends=messages, receives=messages, matched=messages,
                  unchecked=0, length_mismatches=0, undetermined=0)


def by_eztrace(*findings, **summary):
    """Its clocks run free, so how early its receives are is a matter of chance."""
    return answer(1, SHORT_RANGE, *findings, options=("--rule", "clocks=note"), **summary)


def unrecorded(**fields):
    return {"rule": "unrecorded-calls", **fields}


ANSWERS = {
    "blocking": clean(54),
    "nonblocking": clean(60),
    "requests": clean(24),
    "communicators": clean(20),
    "collectives": clean(0),
    "stalls": clean(1),
    "shmem": clean(0, ("--clock-tolerance", "5ms")),
    "numbered": clean(4, ("--allow-overtaking", "unordered")),
    "unreceived": answer(1, UNRECEIVED, matched=4, pending_sends=3),
    "leaked": answer(1, {"rule": "pending-request", "count": 1, "ranks": "3"}, matched=4),
    "sendfirst": answer(0, {"rule": "buffering-hazard", "count": 5, "ranks": "0-3"}, matched=20),
    "wrongroot": answer(1, {"rule": "collective-mismatch", "cause": "root", "count": 1,
                            "ranks": "3"}),
    "overtaking": answer(1, {"rule": "overtaking-hazard", "count": 4, "ranks": "1"},
                         options=("--allow-overtaking", "unordered"),
                         matched=12, undetermined=4, could_overtake=4),
    "paused": answer(3, {"rule": "recording-gap", "count": 1, "ranks": "1"},
                     matched=36, unchecked=4),
    "probes": answer(3, unrecorded(count=12), matched=4, unchecked=12),
    "onesided": answer(3, unrecorded(count=8), {"rule": "nothing-to-check"}, matched=0),
    "mappings-missing": answer(3, {"rule": "damaged-archive", "cause": "missing", "count": 1,
                                   "ranks": "1"}),
    "eztrace-blocking": by_eztrace(unrecorded(), matched=43),
    "eztrace-nonblocking": by_eztrace(unrecorded(), unchecked=60),
    "eztrace-collectives": by_eztrace(unrecorded(count=4)),
    "eztrace-unreceived": by_eztrace(UNRECEIVED, pending_sends=3),
    "eztrace-intercommunicator": by_eztrace(unrecorded(count=4), unchecked=4),
}


def pairs_in(path):
    with open(path) as rows:
        return sorted(tuple(int(row[column]) for column in PAIR) for row in csv.DictReader(rows))


class Recorded(Case):
    def test_every_archive_has_an_answer_and_a_description(self):
        names = {path.name for path in recorded_archives()}
        self.assertEqual(names, set(ANSWERS))
        described = re.findall(r"^\| `(.*?)`", (TRACES / "README.md").read_text(), re.M)
        self.assertEqual({re.sub("^eztrace-.*", "eztrace-*", name) for name in names},
                         set(described))

    def test_answers(self):
        for name, (status, findings, options, summary) in ANSWERS.items():
            with self.subTest(name):
                run = tracecheck(TRACES / name, *options)
                self.assertEqual(run.returncode, status, run.stderr)
                found = json.loads(run.stdout)
                self.assertEqual({key: found["summary"][key] for key in summary}, summary)
                serious = [f for f in found["findings"] if f["severity"] != "note"]
                self.assertCountEqual([f["rule"] for f in serious], [f["rule"] for f in findings])
                by_rule = {finding["rule"]: finding for finding in serious}
                for wanted in findings:
                    self.assertEqual({key: by_rule[wanted["rule"]][key] for key in wanted}, wanted)

    def test_pairs(self):
        known = sorted(TRACES.glob("*/pairs.csv"))
        self.assertTrue(known)
        for path in known:
            with self.subTest(path.parent.name):
                ours = self.folder / f"{path.parent.name}.csv"
                tracecheck(path.parent, "--pairs", ours)
                self.assertEqual(pairs_in(ours), pairs_in(path))

    def test_overtaking_is_no_hazard_unless_declared_or_once_promised(self):
        promise = ("--allow-overtaking", "unordered", "--deterministic-matching", "unordered")
        for options, could_overtake in ((), 0), (promise, 4):
            found = report(TRACES / "overtaking", *options)
            self.assertEqual((found["verdict"], found["summary"]["could_overtake"]),
                             ("pass", could_overtake))

    def test_waiting_times_are_those_that_scalasca_finds(self):
        found = report(TRACES / "stalls", "--per-rank")
        for key, seconds, waiting_ranks in (("late_sender_seconds", 0.200125, 1),
                                            ("collective_wait_seconds", 0.900194, 3)):
            self.assertAlmostEqual(found["time"][key], seconds, delta=1e-6)
            self.assertAlmostEqual(sum(row[key] for row in found["ranks"]), found["time"][key])
            self.assertEqual(sum(row[key] > 0.1 for row in found["ranks"]), waiting_ranks)
