"""--mend, judged by a second check and by OTF2's own tools."""
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import unittest
from collections import defaultdict
from functools import partial

from harness import (LEAST_FILE_LIMIT, ROUNDS, TRACECHECK, TRACECHECK_MPI, TRACES, Case, as_killed,
                     execute, limit, on_workers, tool, tracecheck)

CHUNK = 256 << 10
CLOCK_RULES = {"receive-before-send", "time-out-of-range"}


def anchor_in(folder):
    return next(folder.glob("*.otf2"))


def otf2(program, *arguments):
    """What one of OTF2's tools prints. It must end, and succeed."""
    return execute(program, *arguments, check=True, timeout=60, errors="replace").stdout


def events_of(folder):
    """For each location, the times of its events and the rest of what otf2-print shows."""
    times, rest = defaultdict(list), defaultdict(list)
    for kind, location, ticks, fields in re.findall(r"^([A-Z_]+) +(\d+) +(\d+)(.*(?:\n .*)*)",
                                                    otf2("otf2-print", anchor_in(folder)), re.M):
        times[int(location)].append(int(ticks))
        rest[int(location)].append((kind, fields))
    return times, rest


def definitions_of(folder):
    """The anchor, the global definitions and the mappings, but for the range and the counts."""
    text = "".join(otf2("otf2-print", "--silent", option, anchor_in(folder))
                   for option in ("-I", "-G", "-M"))
    return re.sub(r"Global Offset: .*|# Events: \d+", "", text)


def offsets_of(folder):
    offsets = defaultdict(list)
    for location, offset in re.findall(r"^CLOCK_OFFSET +(\d+) .*Offset: ([-+]?\d+)",
                                       otf2("otf2-print", "--silent", "-C", anchor_in(folder)),
                                       re.M):
        offsets[int(location)].append(int(offset))
    return offsets


def contents_of(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes()
            for path in folder.rglob("*")}


def faults_of(report, but=()):
    return [(finding["rule"], finding["cause"], finding["count"], finding["ranks"])
            for finding in report["findings"] if finding["rule"] not in but]


class Mending(Case):
    def setUp(self):
        super().setUp()
        self.mended = self.folder / "mended"

    def build(self, shape, *arguments):
        shutil.rmtree(self.folder / "built", ignore_errors=True)
        tool("write_unmended", shape, self.folder / "built", *arguments)
        return self.folder / "built"

    def check(self, archive, *options):
        """The run, its report, and its pairs without their times."""
        csv = self.folder / "pairs.csv"
        run = tracecheck(archive, "--pairs", csv, *options)
        self.assertIn(run.returncode, (0, 1, 3), run.stderr)
        rows = [line.split(",") for line in csv.read_text().splitlines()]
        return run, json.loads(run.stdout), [row[:9] + row[11:] for row in rows]

    def mend(self, archive, still_early=False):
        """Asserts what holds for every mending. Returns the remarks."""
        shutil.rmtree(self.mended, ignore_errors=True)
        original = contents_of(archive)
        run, self.before, pairs = self.check(archive, "--mend", self.mended)
        _, self.after, mended_pairs = self.check(self.mended)
        self.assertTrue(contents_of(archive) == original)
        self.assertTrue(mended_pairs == pairs)
        self.assertEqual(self.after["complete"], self.before["complete"])
        ignored = {"malformed-definition"} | (CLOCK_RULES if still_early else set())
        self.assertEqual(faults_of(self.after, but=ignored),
                         faults_of(self.before, but=ignored | CLOCK_RULES))
        self.assertEqual(list(self.folder.glob(".*")), [])
        return " ".join(run.stderr[run.stderr.index("wrote `"):].split())

    def assert_same_events(self, archive):
        """Returns the old and the new times."""
        (old, old_events), (new, new_events) = events_of(archive), events_of(self.mended)
        self.assertTrue(old_events and new_events == old_events)
        for times in new.values():
            self.assertTrue(times == sorted(times))
        declared = re.search(r"Global Offset: (\d+), Length: (\d+)",
                             otf2("otf2-print", "-G", anchor_in(self.mended)))
        first, last = min(map(min, new.values())), max(map(max, new.values()))
        self.assertEqual((int(declared[1]), int(declared[2])), (first, last - first))
        return old, new


class Clocks(Mending):
    def shifts(self, archive):
        old, new = self.assert_same_events(archive)
        return {location: [b - a for a, b in zip(old[location], new[location])]
                for location in old}

    def test_recorded_archives(self):
        for name in ("eztrace-blocking", "eztrace-collectives", "eztrace-nonblocking",
                     "eztrace-unreceived", "communicators", "onesided", "paused"):
            with self.subTest(name):
                self.mend(TRACES / name)
                if name.startswith("eztrace"):
                    self.assertTrue(CLOCK_RULES & {f["rule"] for f in self.before["findings"]})
                self.assert_same_events(TRACES / name)
                self.assertEqual(definitions_of(self.mended), definitions_of(TRACES / name))

    def test_a_constant_changes_no_duration_even_on_top_of_offsets(self):
        for shape in ("behind", "behind-sloped"):
            archive = self.build(shape)
            self.assertIn("No duration changed", self.mend(archive))
            shifts = self.shifts(archive)
            self.assertEqual({len(set(own)) for own in shifts.values()}, {1})
            self.assertTrue(any(own[0] for own in shifts.values()))

    def test_drift_gets_a_line_on_the_bad_clock_alone(self):
        archive = self.build("behind-drift")
        self.assertIn("the clock of rank 2", self.mend(archive))
        self.assertEqual({key: len(knots) for key, knots in offsets_of(self.mended).items()},
                         {2: 2})
        shifts = self.shifts(archive)[2]
        self.assertAlmostEqual(shifts[0], 16_000_000, delta=10_000)
        self.assertAlmostEqual(shifts[-1] - shifts[0], -400_000, delta=10_000)

    def test_a_jump_is_taken_back_where_it_happened(self):
        archive = self.build("jump")
        self.assertIn("varies over time", self.mend(archive))
        shifts = self.shifts(archive)
        change = sum(abs(b - a) for own in shifts.values() for a, b in zip(own, own[1:]))
        self.assertLess(change, 220_000)
        self.assertEqual(set(shifts[2][:250]), {0})

    def test_no_time_falls_below_zero(self):
        archive = self.build("zero")
        self.assertIn("so that none falls below 0", self.mend(archive))
        self.assertEqual(self.assert_same_events(archive)[1][2][0], 0)

    def test_random_clocks_end_with_nothing_early(self):
        causes = set()
        for shape in ("drift", "drift-offsets", "drift-wander", "drift-jumps", "jumps-offsets"):
            for seed in range(4 * ROUNDS):
                with self.subTest(shape=shape, seed=seed):
                    remarks = self.mend(self.build(f"random-{shape}", seed))
                    causes |= {finding["cause"] for finding in self.before["findings"]}
                    if shape == "drift":
                        self.assertNotIn("varies over time", remarks)
        self.assertIn("clock-drift", causes)

    def test_a_coarse_timer_is_no_contradiction(self):
        archive = self.build("coarse")
        self.mend(archive)
        self.assertEqual(self.before["summary"]["early"], 1)
        self.assertEqual(max(abs(shift) for own in self.shifts(archive).values() for shift in own),
                         1)

    def test_a_causal_cycle_stays_and_the_rest_is_mended(self):
        self.assertIn("not mended: causal-cycle", self.mend(self.build("cycle-drift")))

    def test_what_no_clock_explains_is_counted(self):
        remarks = self.mend(self.build("contradiction-drift"), still_early=True)
        self.assertEqual(self.after["summary"]["early"], 1)
        self.assertIn("not mended: 1 of the messages and collectives stays early", remarks)

    def assert_same_copy(self, run_otherwise):
        for shape in ("random-drift", "random-drift-jumps-offsets"):
            with self.subTest(shape):
                archive, copy = self.build(shape, 1, 2000), self.folder / shape
                cut = archive / "traces/1.evt"
                os.truncate(cut, cut.stat().st_size - 99)
                self.mend(archive)
                run = run_otherwise(archive, "--mend", copy)
                self.assertEqual(run.returncode, 1, run.stderr)
                self.assertTrue(contents_of(copy) == contents_of(self.mended))

    def test_threads_write_the_same_bytes(self):
        self.assert_same_copy(partial(tracecheck, "--threads", 4))

    @unittest.skipUnless(TRACECHECK_MPI.exists(), "this build has no tracecheck-mpi")
    def test_workers_write_the_same_bytes(self):
        self.assert_same_copy(partial(on_workers, 3))


class Definitions(Mending):
    def test_all_survive_and_counts_are_corrected(self):
        archive = self.build("behind-definitions-miscounted")
        self.assertGreater((archive / "traces.def").stat().st_size, CHUNK)
        self.assertIn("corrected 1 event count", self.mend(archive))
        self.assertEqual(self.after["findings"], [])
        self.assertIn("SITE::QUEUE", definitions_of(archive))
        self.assertTrue(definitions_of(self.mended) == definitions_of(archive))

    def test_the_date_moves_with_the_start(self):
        def start_and_nanoseconds(folder):
            return map(int, re.search(r"Global Offset: (\d+), .*Date: [^.]*\.(\d{9})",
                                      otf2("otf2-print", "-G", anchor_in(folder))).groups())

        archive = self.build("behind-dated")
        self.mend(archive)
        (start, date), (new_start, new_date) = map(start_and_nanoseconds, (archive, self.mended))
        self.assertNotEqual(new_start, start)
        self.assertEqual(new_date - date, new_start - start)

    def test_an_archive_without_local_definitions_stays_complete(self):
        archive = self.build("behind")
        for path in archive.glob("traces/*.def"):
            path.unlink()
        self.mend(archive)
        self.assertEqual(self.after["verdict"], "pass")

    def test_unknown_ones_are_refused(self):
        for name in ("traces.def", "traces/1.def"):
            archive = self.build("behind")
            path = archive / name
            path.write_bytes(path.read_bytes()[:-2] + bytes([99, 1, 0, 2, 1]))
            self.assert_refused(tracecheck(archive, "--mend", self.mended), path, "kind 99")
            self.assertEqual(list(self.folder.iterdir()), [archive])

    def test_snapshots_stay_unless_times_change(self):
        for shape, stay in (("sound", True), ("behind", False)):
            archive = self.build(shape)
            otf2("otf2-snapshots", "-n", 3, anchor_in(archive))
            self.assertEqual("snapshots and thumbnails are left out" in self.mend(archive),
                             not stay)
            made, kept = ({name: data for name, data in contents_of(folder).items()
                           if name.suffix in (".snap", ".thumb")}
                          for folder in (archive, self.mended))
            self.assertEqual({name.suffix for name in made}, {".snap", ".thumb"})
            self.assertEqual(kept, made if stay else {})
            self.assertRegex(otf2("otf2-print", "-A", anchor_in(self.mended)),
                             f"Number of snapshots:? +{'[1-9]' if stay else '0'}")


class Markers(Mending):
    def markers(self):
        return otf2("otf2-marker", anchor_in(self.mended))

    def test_a_finding_is_marked_at_its_corrected_time(self):
        self.mend(TRACES / "eztrace-unreceived")
        finding = next(f for f in self.after["findings"] if f["rule"] == "pending-send")
        example = finding["examples"][0]
        self.assertRegex(self.markers(), f"Time: {example['ticks']}, .*{example['location']}.*"
                                         f"{re.escape(finding['message'])}")

    def test_old_markers_stay_with_their_events(self):
        archive = self.build("behind")
        ticks = events_of(archive)[0][2][50]
        otf2("otf2-marker", "--add-def", "mine", "phases", "LOW", anchor_in(archive))
        for scope, text in (("LOCATION:2", "on 2"), ("LOCATION_GROUP:2", "in 2"),
                            ("GLOBAL", "all")):
            otf2("otf2-marker", "--add", "mine", "phases", f"{ticks}+9", scope, text,
                 anchor_in(archive))
        self.mend(archive)
        moved = events_of(self.mended)[0][2][50]
        for when, text in ((moved, "on 2"), (moved, "in 2"), (ticks, "all")):
            self.assertRegex(self.markers(), f"Time: {when}, Duration:? 9, .*\"{text}\"")
        self.assertEqual(self.markers().count("before mending: rank 2's clock"), 3)

    def test_a_cut_marker_file_keeps_its_whole_markers(self):
        archive = self.build("sound")
        ticks = events_of(archive)[0][2][50]
        otf2("otf2-marker", "--add-def", "mine", "phases", "LOW", anchor_in(archive))
        for text in "early one", "late one":
            otf2("otf2-marker", "--add", "mine", "phases", ticks, "GLOBAL", text,
                 anchor_in(archive))
        path = archive / "traces.marker"
        os.truncate(path, path.read_bytes().index(b"late one"))
        self.assertIn("the marker file is damaged", self.mend(archive))
        self.assertEqual(re.findall(r"\w+ one", self.markers()), ["early one"])

    def test_mending_again_repeats_no_marker(self):
        self.mend(TRACES / "eztrace-unreceived")
        once = self.mended.rename(self.folder / "once")
        self.mend(once)
        for text in ("MARKER ", "Category: \"pending-send", "before mending"):
            self.assertEqual(self.markers().count(text),
                             otf2("otf2-marker", anchor_in(once)).count(text))
            self.assertIn(text, self.markers())
        self.assertEqual(events_of(self.mended), events_of(once))


class Damage(Mending):
    def test_cut_files_get_an_end_and_stay_incomplete(self):
        archive = self.build("sound", 0, 20000)
        path = archive / "traces/1.evt"
        whole = path.read_bytes()
        self.assertGreater(len(whole), CHUNK + 1000)
        cases = [whole[:size] for size in (0, 1000, CHUNK, CHUNK + 20, CHUNK + 999, -1)]
        cases += [whole[:5000] + bytes(len(whole) - 5000), None]
        for index, data in enumerate(cases):
            with self.subTest(index):
                path.unlink() if data is None else path.write_bytes(data)
                self.assertIn("ended 1 damaged event file", self.mend(archive))
                self.assertEqual(self.after["verdict"], "incomplete")
                self.assertEqual(self.after["summary"], self.before["summary"])
                printed = otf2("otf2-print", "-L", 1, anchor_in(self.mended))
                self.assertEqual(len(re.findall(r"^[A-Z_]+ +1 ", printed, re.M)),
                                 self.before["findings"][0]["details"]["files"][0]["events"])

    def test_mending_again_keeps_the_damage(self):
        archive = self.build("drift")
        os.truncate(archive / "traces/1.evt", 5000)
        self.mend(archive)
        once = self.mended.rename(self.folder / "once")
        self.mend(once)
        self.assertEqual(self.after["verdict"], "incomplete")
        self.assertEqual(definitions_of(self.mended), definitions_of(once))

    def test_events_without_their_mappings_are_kept_and_stay_unchecked(self):
        self.assertIn("the local definitions of", self.mend(TRACES / "mappings-missing"))
        self.assertFalse(self.after["complete"])
        for path in (TRACES / "mappings-missing").glob("traces/*.evt"):
            self.assertEqual((self.mended / "traces" / path.name).read_bytes(), path.read_bytes())

    def test_a_lost_anchor_is_replaced(self):
        archive = self.copy_of("blocking")
        os.truncate(archive / "traces.otf2", 30)
        self.assertIn("a new anchor", tracecheck(archive, "--mend", self.mended).stderr)
        self.assert_same_events(TRACES / "blocking")

    def test_a_killed_job_is_told_so(self):
        archive = as_killed(self.copy_of("blocking"))
        self.assert_refused(tracecheck(archive, "--mend", self.mended), "killed", "definitions")
        self.assertEqual(list(self.folder.iterdir()), [archive])

    def test_cut_definitions_are_refused(self):
        archive = self.copy_of("blocking")
        os.truncate(archive / "traces.def", 100)
        self.assert_refused(tracecheck(archive, "--mend", self.mended), archive / "traces.def")


class Folder(Mending):
    def test_the_report_and_status_are_those_of_the_check(self):
        plain = tracecheck(TRACES / "unreceived")
        run = tracecheck(TRACES / "unreceived", "--quiet", "--mend", f"{self.mended}/")
        self.assertEqual((run.returncode, run.stdout, run.stderr), (1, plain.stdout, ""))
        self.assertTrue(anchor_in(self.mended).is_file())

    def test_a_bad_place_is_refused(self):
        archive = self.copy_of("blocking")
        (self.folder / "link").symlink_to(archive / "traces")
        (self.folder / "dangling").symlink_to("nowhere")
        self.mended.mkdir()
        before = contents_of(self.folder)
        for place, words in ((self.mended, "exists"), (self.folder / "dangling", "exists"),
                             (archive / "traces.def", "exists"), ("", "empty"),
                             (archive / "traces/new", "only read"),
                             (self.folder / "link/new", "only read"),
                             (self.folder / "no/such", "Create the folder above")):
            self.assert_refused(tracecheck(archive, "--mend", place), words)
        self.assertTrue(contents_of(self.folder) == before)

    def test_a_failed_write_leaves_nothing(self):
        """The limits stop it in the local definitions, the events and the global definitions."""
        archive = self.build("behind-knotted-definitions")
        self.assertIn((archive / "traces/0.def").stat().st_size, range(LEAST_FILE_LIMIT + 1, 5000))
        for size in (LEAST_FILE_LIMIT, 5000, CHUNK):
            run = tracecheck(archive, "--mend", self.mended,
                             preexec_fn=limit(resource.RLIMIT_FSIZE, size))
            self.assert_refused(run, f"cannot write `{self.mended}`", "File too large")
            self.assertEqual(list(self.folder.iterdir()), [archive])

    def interrupt(self, archive):
        """Sends SIGTERM once the copy is begun, and returns the exit status."""
        with subprocess.Popen([TRACECHECK, archive, "--mend", self.mended, "--threads", "1"],
                              stdout=subprocess.DEVNULL) as run:
            while not any(self.folder.glob(".*/mended")) and run.poll() is None:
                time.sleep(0.001)
            run.send_signal(signal.SIGTERM)
        return run.returncode

    def test_an_interrupt_leaves_nothing(self):
        archive = self.build("wide-behind")
        # On a busy machine the signal may come when the copy is whole, which shows nothing.
        for _ in range(10):
            shutil.rmtree(self.mended, ignore_errors=True)
            status = self.interrupt(archive)
            if not self.mended.exists():
                break
            self.assertEqual(tracecheck(self.mended).returncode, 0)
        self.assertEqual(status, -signal.SIGTERM)
        self.assertEqual(list(self.folder.iterdir()), [archive])
