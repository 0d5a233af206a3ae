"""What is no readable archive gets one message with the cause and the next step."""
import json
import os
import shutil
import tarfile
import zipfile

from harness import TRACECHECK, TRACES, Case, as_killed, execute, report, tracecheck

FORMAT_AT, VERSION_AT, SUBSTRATE_AT, COMPRESSION_AT = 8, 9, 28, 29


def patch(path, at, value):
    content = bytearray(path.read_bytes())
    content[at] = value
    path.write_bytes(content)


class Refusals(Case):
    def test_a_path_that_is_not_there(self):
        self.assert_refused(tracecheck(self.folder / "absent.otf2"), "absent.otf2", "No such file")
        self.assert_refused(tracecheck(""), "No such file")
        self.assert_refused(tracecheck("x" * 5000), "cannot open")

    def test_an_empty_folder(self):
        self.assert_refused(tracecheck(self.folder), "holds no OTF2 archive")

    def test_an_anchor_without_its_files(self):
        anchor = shutil.copy(TRACES / "blocking" / "traces.otf2", self.folder)
        for path in anchor, self.folder:
            self.assert_refused(tracecheck(path), "copied together", "traces.def")

    def test_a_profile(self):
        (self.folder / "scorep.cfg").write_text("SCOREP_ENABLE_TRACING=false\n")
        self.assert_refused(tracecheck(self.folder), "tracing off", "SCOREP_ENABLE_TRACING=true")
        (self.folder / "profile.cubex").touch()
        for name in ".", "profile.cubex", "traces.otf2":
            self.assert_refused(tracecheck(self.folder / name), "profile",
                                "SCOREP_ENABLE_TRACING=true")

    def test_what_score_p_leaves_of_a_hung_run(self):
        run = self.folder / "run"
        (run / "traces").mkdir(parents=True)
        (run / "scorep.cfg").write_text("SCOREP_VERBOSE=false\nSCOREP_ENABLE_TRACING=true\n")
        for path in self.folder, run, run / "traces", run / "traces.otf2":
            refusal = tracecheck(path)
            self.assert_refused(refusal, f"`{run}`", "tracing was on", "hangs")
            self.assertNotIn("SCOREP_ENABLE_TRACING", refusal.stderr)

    def test_what_eztrace_leaves_of_a_hung_run(self):
        log = self.folder / "prog_trace" / "eztrace_log"
        log.mkdir(parents=True)
        for path in self.folder, log.parent, log, log.with_suffix(".otf2"):
            self.assert_refused(tracecheck(path), "has no events", "EZTRACE_SIGNAL_HANDLER=1")

    def test_a_killed_run_is_found_two_folders_down(self):
        killed = as_killed(self.copy_of("blocking"))
        self.assertIn("damaged-archive", tracecheck(self.folder).stdout)
        self.assert_refused(tracecheck(killed / "other.otf2"), "cannot open")
        whole = self.copy_of("leaked")
        self.assert_refused(tracecheck(self.folder), "2 archives", killed, whole)

    def test_several_archives(self):
        first, second = self.copy_of("blocking"), self.copy_of("leaked")
        self.assert_refused(tracecheck(self.folder), "2 archives", first, second)
        shutil.copy(first / "traces.otf2", first / "other.otf2")
        self.assert_refused(tracecheck(first), "2 archives", "other.otf2", "traces.otf2")

    def test_a_packed_archive(self):
        for suffix in "", "gz", "bz2", "xz":
            path = self.folder / f"run.tar.{suffix}".rstrip(".")
            with tarfile.open(path, f"w:{suffix}") as packed:
                packed.add(TRACES / "blocking", "run")
            for given in path, self.folder:
                self.assert_refused(tracecheck(given), path, "packed", "tar xf")
            path.unlink()
        with zipfile.ZipFile(self.folder / "run.otf2", "w") as packed:
            packed.writestr("traces.otf2", "")
        self.assert_refused(tracecheck(self.folder / "run.otf2"), "packed", "unzip")

    def test_otf_1(self):
        (self.folder / "run.otf").write_text("1:1\n")
        for path in self.folder, self.folder / "run.otf":
            self.assert_refused(tracecheck(path), "OTF 1", "Record")

    def test_sion_and_compression(self):
        for at, words in (SUBSTRATE_AT, "USE_SION=false"), (COMPRESSION_AT, "compression off"):
            archive = self.copy_of("blocking", str(at))
            patch(archive / "traces.otf2", at, 2)
            self.assert_refused(tracecheck(archive), words)

    def test_an_archive_of_a_later_otf2(self):
        anchor = self.copy_of("blocking") / "traces.otf2"
        patch(anchor, FORMAT_AT, 9)
        patch(anchor, VERSION_AT, 9)
        self.assert_refused(tracecheck(anchor), "written by OTF2 9", "newer OTF2")

    def test_a_killed_job_that_wrote_sion_files(self):
        (self.folder / "traces").mkdir()
        (self.folder / "traces" / "evt.sion").touch()
        self.assert_refused(tracecheck(self.folder), "SION")

    def test_files_that_are_no_anchor(self):
        path = self.folder / "notes.otf2"
        path.touch()
        self.assert_refused(tracecheck(path), "empty")
        path.write_text("some words\n" * 20)
        self.assert_refused(tracecheck(path), "not an OTF2 anchor")
        renamed = shutil.copy(TRACES / "blocking" / "traces.otf2", self.folder / "traces.bak")
        self.assert_refused(tracecheck(renamed), "renamed")
        os.mkfifo(self.folder / "pipe.otf2")
        self.assert_refused(tracecheck(self.folder / "pipe.otf2"), "pipe or device")

    def test_a_control_byte_in_the_path_stays_in_one_line(self):
        run = tracecheck(os.fsdecode(b"a\n\x1b[2J\xff"))
        self.assert_refused(run, "cannot open")
        self.assertNotIn("\x1b", run.stderr)


class Permissions(Case):
    def assert_each_is_named(self, archive, closed_names, given):
        # Root may read anything, and the build folder may be closed to nobody.
        program = shutil.copy(TRACECHECK, self.folder)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        for path in [self.folder, *self.folder.rglob("*")]:
            path.chmod(0o755)
        self.assertIn(execute(program, given, **user).returncode, (0, 3))
        for name, mode in closed_names:
            with self.subTest(name=name, mode=mode):
                (archive / name).chmod(mode)
                run = execute(program, given, **user)
                (archive / name).chmod(0o755)
                self.assert_refused(run, archive / name, "Permission denied", "chmod")

    def test_each_file_and_folder(self):
        archive = self.copy_of("blocking")
        names = ".", "traces.otf2", "traces.def", "traces", "traces/2.evt", "traces/2.def"
        closed = [(name, 0) for name in names] + [(".", 0o444), ("traces", 0o444)]
        self.assert_each_is_named(archive, closed, archive)

    def test_a_killed_job(self):
        archive = self.copy_of("blocking")
        (archive / "traces.otf2").unlink()
        (archive / "traces.def").unlink()
        for given in archive, archive / "traces.otf2":
            self.assert_each_is_named(archive, [("traces", 0), ("traces/0.evt", 0)], given)


class Paths(Case):
    def assert_read(self, path, status=0, **options):
        run = tracecheck(path, **options)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertEqual(json.loads(run.stdout)["archive"]["events"],
                         report(TRACES / "blocking")["archive"]["events"])

    def test_every_part_of_an_archive_names_it(self):
        archive = self.copy_of("blocking", "mes données %s.otf2")
        (archive / "._traces.otf2").touch()
        for name in "", "/", "/traces.otf2", "/traces.def", "/traces/", "/traces/1.evt":
            with self.subTest(name=name):
                self.assert_read(f"{archive}{name}")
        self.assert_read(self.folder)
        self.assert_read("traces.otf2", cwd=archive)
        for name in ".", "..", "0.evt":
            self.assert_read(name, cwd=archive / "traces")

    def test_an_archive_with_another_name(self):
        archive = self.copy_of("blocking", os.fsdecode(b"latin-1 \xe9"))
        for suffix in "", ".def", ".otf2":
            (archive / f"traces{suffix}").rename(archive / f"été v1.2{suffix}")
        self.assert_read(archive)

    def test_a_link_to_the_anchor(self):
        (self.folder / "latest.otf2").symlink_to(TRACES / "blocking" / "traces.otf2")
        self.assert_read(self.folder / "latest.otf2")

    def test_a_killed_job_is_found_and_leaves_nothing_behind(self):
        archive = as_killed(self.copy_of("blocking", "tué trop tôt"))
        before = sorted(self.folder.rglob("*"))
        environment = {**os.environ, "TMPDIR": str(self.folder)}
        for name in ".", "traces", "traces.otf2", "traces/3.evt":
            self.assert_read(name, 3, cwd=archive, env=environment)
        self.assertEqual(sorted(self.folder.rglob("*")), before)
        environment["TMPDIR"] += "/absent"
        self.assert_refused(tracecheck(archive, env=environment), "TMPDIR")

    def test_a_pipe_or_folder_in_place_of_a_file_is_damage(self):
        archive = self.copy_of("blocking")
        for name, make in ("1.evt", os.mkfifo), ("2.def", os.mkfifo), ("3.evt", os.mkdir):
            (archive / "traces" / name).unlink()
            make(archive / "traces" / name)
        [finding] = report(archive)["findings"]
        self.assertEqual((finding["cause"], finding["ranks"]), ("missing", "1-3"))
