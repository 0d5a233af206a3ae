"""Bad use of any option gets one message and exit 2."""
import re

from harness import TRACES, Case, as_killed, report, tracecheck

ARCHIVE = TRACES / "blocking"

BAD_VALUES = {
    "--format": ["", "xml", "JSON"],
    "--output": ["json", "=report", "xml=report", "json=", "json=-", "json=traces.otf2"],
    "--pairs": ["", "-", "0.evt"],
    "--label": ["", "key", "=value"],
    "--source-root": [""],
    "--examples": ["", "-1", "1.5", "many", "99999999999999999999"],
    "--allow-overtaking": ["", "no such communicator", "4096"],
    "--deterministic-matching": ["no such communicator"],
    "--clock-tolerance": ["", "5", "-1ms", "nanms", "infs", "0x10ms", "1 hour", "1e99s"],
    "--rule": ["pending-send", "pending-send=loud", "=off", "nonsense=off"],
    "--fail-on": ["", "note"],
    "--allow-incomplete": ["", "nonsense", "recording-gap,"],
    "--threads": ["0", "-2", "two", "1000000"],
    "--max-memory": ["", "0", "-1G", "8X", "G", "1e30", "17000000T"],
    "--explain": ["", "nonsense"],
    "--color": ["", "sometimes"],
}
FLAGS = ["--per-rank", "--waits", "--list-rules", "--list-communicators", "--help", "--version",
         "--quiet"]


class Usage(Case):
    def test_bad_values(self):
        for option, values in BAD_VALUES.items():
            for value in values:
                with self.subTest(option=option, value=value):
                    run = tracecheck(ARCHIVE, f"{option}={value}", cwd=self.folder)
                    self.assert_refused(run, option)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_every_option_of_the_help_wants_a_value_or_takes_none(self):
        options = re.findall(r"^ +(?:-\w, )?(--[a-z-]+)( [A-Z]| *\[)?", tracecheck("--help").stdout,
                             re.MULTILINE)
        self.assertLessEqual({*BAD_VALUES, *FLAGS}, {option for option, _ in options})
        for option, value in options:
            with self.subTest(option=option):
                if not value:
                    self.assert_refused(tracecheck(ARCHIVE, f"{option}=yes"), "takes no value")
                elif "[" not in value:
                    self.assert_refused(tracecheck(ARCHIVE, option), option, "needs a value")

    def test_a_slip_gets_a_suggestion(self):
        self.assert_refused(tracecheck(ARCHIVE, "--fromat=json"), "`--format`")
        self.assert_refused(tracecheck(ARCHIVE, "-threads", "2"), "`--threads`")
        self.assert_refused(tracecheck("--explain", "pending-sends"), "`pending-send`")
        self.assert_refused(tracecheck("--allow-incomplete", "recording-gap", ARCHIVE), "equals")
        self.assert_refused(tracecheck(ARCHIVE, "--allow-overtaking", "w"), "MPI_COMM_WORLD")

    def test_there_is_one_archive(self):
        self.assert_refused(tracecheck(), "give an archive")
        self.assert_refused(tracecheck(ARCHIVE, ARCHIVE), "one archive at a time")
        self.copy_of("blocking", "--odd")
        self.assertEqual(tracecheck("--", "--odd", cwd=self.folder).returncode, 0)

    def test_one_file_cannot_take_two_outputs(self):
        run = tracecheck(ARCHIVE, "--output", "json=a", "--pairs", "a", cwd=self.folder)
        self.assert_refused(run, "two outputs")

    def test_too_many_outputs(self):
        outputs = [f"--output=json={number}" for number in range(65)]
        self.assert_refused(tracecheck(ARCHIVE, *outputs, cwd=self.folder), "at most 64")
        self.assertEqual(tracecheck(ARCHIVE, *outputs[1:], cwd=self.folder).returncode, 0)
        self.assertEqual(len(list(self.folder.iterdir())), 64)

    def test_listing_communicators_needs_definitions_and_mends_nothing(self):
        run = tracecheck(ARCHIVE, "--list-communicators", "--mend", self.folder / "mended")
        self.assert_refused(run, "--mend", "--list-communicators")
        run = tracecheck(as_killed(self.copy_of("blocking")), "--list-communicators")
        self.assert_refused(run, "traces.def", "not known")

    def test_the_version_is_that_of_the_report(self):
        version = report(ARCHIVE)["tool"]["version"]
        self.assertEqual(tracecheck("--version").stdout, f"tracecheck {version}\n")

    def test_one_rule_is_explained_as_among_all(self):
        one = tracecheck("--explain", "pending-send").stdout
        self.assertRegex(one, r"\A## `?pending-send")
        self.assertIn(one, tracecheck("--explain", "all").stdout)

    def test_a_baseline_must_be_a_report(self):
        path = self.folder / "old.json"
        self.assert_refused(tracecheck(ARCHIVE, "--baseline", path), path)
        for content in "", "[]", "{", '{"findings": 3}':
            path.write_text(content)
            self.assert_refused(tracecheck(ARCHIVE, "--baseline", path), path)

    def test_good_values_in_every_spelling(self):
        for option, values in ("--clock-tolerance", ["0", ".5s", "2µs", "1e3ns", "1 ms"]), \
                              ("--max-memory", ["1G", "512m", "0.5GiB", "1TB", "999999999"]):
            for value in values:
                self.assertIn(tracecheck(ARCHIVE, option, value).returncode, (0, 1), value)
