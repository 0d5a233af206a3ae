"""One flipped bit, anywhere in an archive, gives a valid report or one clear message."""
import collections
import json
import os
import random
import sys

from harness import ROUNDS, Case, tracecheck

ARCHIVES = ["nonblocking", "requests", "communicators", "collectives", "numbered", "paused",
            "shmem", "eztrace-nonblocking"]
FILES = ["*.otf2", "*.def", "*/*.def", "*/*.evt", "*/*.evt"]
# libotf2 leaks on its error paths, and asks for as much memory as a garbled count says.
LENIENT = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1"}
VERDICTS = {0: "pass", 1: "fail", 3: "incomplete"}


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class BitFlips(Case):
    def assert_orderly(self, run):
        if run.returncode == 2:
            # Only libotf2 may fail to read on. A sanitizer's report would be more than one line.
            self.assert_refused(run, "tracecheck: ", self.folder)
            self.assertNotIn("bug in tracecheck", run.stderr)
            return
        self.assertEqual(run.stderr, "")
        report = json.loads(run.stdout, parse_constant=refuse_constant)
        self.assertEqual(report["verdict"], VERDICTS[run.returncode])
        total = report["summary"]
        self.assertEqual(total["sends"] + total["receives"],
                         2 * total["matched"] + total["pending_sends"] + total["pending_receives"]
                         + total["unchecked"])

    def test_seeded_flips(self):
        choice = random.Random(ROUNDS)
        copies = [self.copy_of(name) for name in ARCHIVES]
        statuses = collections.Counter()
        for _ in range(100 * ROUNDS):
            archive = choice.choice(copies)
            path = choice.choice(sorted(archive.glob(choice.choice(FILES))))
            sound = path.read_bytes()
            at, bit = choice.randrange(len(sound)), choice.randrange(8)
            path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << bit]) + sound[at + 1:])
            with self.subTest(file=str(path.relative_to(self.folder)), byte=at, bit=bit):
                run = tracecheck(archive, "--quiet", "--output", "text=/dev/null", env=LENIENT)
                statuses[run.returncode] += 1
                self.assert_orderly(run)
            path.write_bytes(sound)
        print("exit statuses:", sorted(statuses.items()), file=sys.stderr)
        self.assertGreater(statuses[3], statuses[2])

    def test_an_absurd_count_is_damage_and_no_lack_of_memory(self):
        path = self.copy_of("eztrace-blocking") / "eztrace_log.def"
        content = bytearray(path.read_bytes())
        at, group = 18, 18
        while content[at] != group:
            at += 2 + content[at + 1]
        at += 2
        for _ in "id", "name":
            at += 1 + content[at]
        content[at + 1] = 0xff  # Its number of members becomes 2^32 - 1.
        path.write_bytes(content)
        run = tracecheck(path, env=LENIENT)
        self.assertEqual(run.returncode, 3, run.stderr)
        self.assertIn(f"`{path}` is garbled", run.stdout)
