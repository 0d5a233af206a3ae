"""The HTML report, as headless Chromium shows it."""
import os
import re

from browser import Browser
from harness import ROUNDS, TRACES, Case, as_killed, recorded_archives, report, tool, tracecheck

MOST_BYTES = 5_000_000
OPEN_ALL = """new Promise(done => {
    for (const card of document.querySelectorAll("details")) card.open = true;
    const wait = () =>
        document.querySelector("details:not(:has(.body))") ? setTimeout(wait) : done();
    wait();
})"""


def contrast(*colours):
    """As WCAG defines it, between two colours such as `rgb(1, 2, 3)`."""
    def luminance(colour):
        channels = [int(part) / 255 for part in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05
    return max(map(luminance, colours)) / min(map(luminance, colours))


class Page(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def write(self, story, ranks):
        tool("page_trace", story, self.folder / story, ranks)
        return self.folder / story

    def show(self, archive, *options, **view):
        """Opens the page with every finding drawn. It must log nothing and fetch nothing."""
        page = self.folder / "report.html"
        tracecheck(archive, f"--output=html={page}", *options)
        self.assertLess(page.stat().st_size, MOST_BYTES)
        self.browser.open(page, **view)
        self.browser.evaluate(OPEN_ALL)
        self.assertEqual(self.browser.problems, [])
        self.assertEqual(self.browser.requests, [page.as_uri()])
        self.assertNotRegex(self.text("main"), r"NaN|undefined(?!-| \w)|Infinity|\[object")
        self.assertNotRegex(self.text("p, text, td, dd"), r"µs|\d{4} [mun]s")
        self.assertTrue(self.browser.evaluate("document.body.scrollWidth <= innerWidth"))

    def text(self, selector):
        return "\n".join(self.browser.each(selector))

    def read_chart(self, selector):
        """Its tooltips, as the keyboard gives them."""
        self.browser.evaluate(f"document.querySelector('{selector} .chart').focus()")
        tips = []
        while True:
            self.browser.press("ArrowRight")
            place = self.browser.each(f"{selector} .current",
                                      "[...node.parentNode.children].indexOf(node)")
            if tips and place == tips[-1][0]:
                return [tip for _, tip in tips]
            tips.append((place, self.text("#tooltip:not([hidden])")))

    def lanes_at(self, selector, height):
        """The name of the lane nearest to each node of the first timeline."""
        lanes = self.browser.each("#finding-1 .lane-name",
                                  "[node.y.baseVal[0].value, node.textContent]")
        return [min(lanes, key=lambda lane: abs(lane[0] - y))[1]
                for y in self.browser.each(f"#finding-1 .chart {selector}", height)]

    def culprits(self):
        return self.lanes_at(".step.culprit text", "node.y.baseVal[0].value")

    def arrows(self):
        return set(zip(self.lanes_at(".own .shaft", "node.y1.baseVal.value"),
                       self.lanes_at(".own .shaft", "node.y2.baseVal.value")))

    def test_every_recorded_archive_agrees_with_its_json(self):
        for archive in recorded_archives():
            with self.subTest(archive.name):
                self.assert_agrees(archive)

    def test_random_programs_agree_with_their_json(self):
        for seed in range(8 * ROUNDS):
            with self.subTest(seed):
                tool("random_trace", seed, self.folder / str(seed))
                self.assert_agrees(self.folder / str(seed))

    def assert_agrees(self, archive):
        self.show(archive)
        expected = report(archive)
        summary = expected["summary"]
        totals = [summary["irregular"], summary["pending_sends"] + summary["pending_receives"],
                  summary["range_violations"], summary["matched"]]
        self.assertEqual(self.text("h1").lower(), expected["verdict"])
        self.assertEqual(self.browser.each(".total strong"), [f"{total:,}" for total in totals])
        self.assertEqual(self.browser.each(".finding .rule"),
                         [finding["rule"] for finding in expected["findings"]])

    def test_a_clean_trace(self):
        self.show(self.write("ring", 6))
        self.assertIn("nothing was found", self.text("#verdict.pass"))
        self.assertEqual(self.browser.each(".finding, #matrix .fault"), [])

    def test_a_pending_send(self):
        self.show(TRACES / "unreceived")
        self.assertEqual(self.browser.each(".lane-name"), ["rank 0", "rank 2"])
        self.assertEqual(self.culprits(), ["rank 2"])
        self.assertEqual(self.arrows(), {("rank 2", "rank 0")})
        self.assertEqual([tip for tip in self.read_chart("#matrix") if "pending" in tip],
                         ["rank 2 → rank 0\n3 sends\npending: 3"])

    def test_a_skewed_clock(self):
        self.show(self.write("skewed", 6))
        self.assertEqual(self.browser.each(".lane-name"), ["rank 3", "rank 4"])
        self.assertEqual(self.culprits(), ["rank 4"])
        self.assertEqual(self.arrows(), {("rank 3", "rank 4")})
        backward = self.browser.each(".chart .own .shaft",
                                     "node.x2.baseVal.value < node.x1.baseVal.value")
        self.assertEqual(set(backward), {True})
        off = [tip for tip in self.read_chart("#clocks") if "no offset" not in tip]
        self.assertEqual(len(off), 1)
        self.assertRegex(off[0], r"rank 3 is (2\.9\d|3|3\.0\d) ms ahead")

    def test_a_cycle(self):
        self.show(TRACES / "sendfirst")
        ranks = [f"rank {rank}" for rank in range(4)]
        self.assertEqual(self.browser.each(".lane-name"), ranks)
        self.assertCountEqual(self.culprits(), ranks)
        self.assertEqual(self.arrows(), set(zip(ranks, ranks[1:] + ranks[:1])))
        self.assertEqual(len(self.browser.each("#matrix .chart .fault")), 4)

    def test_a_long_cycle_says_what_is_left_out(self):
        self.show(self.write("deadlock", 100))
        self.assertEqual(self.browser.each(".lane-name"), [f"rank {rank}" for rank in range(8)])
        self.assertIn("and 92 more steps around the cycle", self.text(".steps"))

    def test_waiting_times(self):
        self.show(TRACES / "stalls")
        tips = self.read_chart("#time")
        self.assertEqual(len(tips), 4)
        for tip, row in zip(tips, report(TRACES / "stalls", "--per-rank")["ranks"]):
            for name, key in [("for late senders", "late_sender"),
                              ("at collectives", "collective_wait")]:
                if row[f"{key}_seconds"] > 0.1:
                    self.assertIn(f"waiting {name}: {row[f'{key}_seconds'] * 1000:.0f} ms", tip)
        self.assertRegex("".join(tips), r"late senders: 2\d\d ms")

    def test_waits_are_drawn_only_when_asked_for(self):
        self.show(TRACES / "stalls")
        self.assertEqual(self.browser.each("#waits"), [])
        self.show(TRACES / "stalls", "--waits")
        self.assertRegex(self.text("#waits h2"), r"stalls`? on ranks 0,2 makes 3 ranks wait 1.1 s")
        self.assertEqual(self.browser.each("#waiting-calls code"),
                         ["... > stalls > MPI_Barrier", "... > stalls > MPI_Recv"])
        self.assertEqual(self.browser.each("#waiting-calls strong"), ["900 ms", "200 ms"])

    def test_many_ranks_are_binned_and_one_fault_still_shows(self):
        self.show(self.write("stray", 300))
        self.assertEqual(self.browser.each("#finding-1 .lane-name"), ["rank 1", "rank 299"])
        self.assertEqual(len(self.browser.each("#time .bars")), 75)
        tips = self.read_chart("#matrix")
        self.assertIn("ranks 296–299 → ranks 0–7\n5 sends\npending: 1", tips)
        self.assertIn("rank 150 is", "".join(self.read_chart("#clocks")))

    def test_a_crowd_of_findings_with_long_names(self):
        self.show(self.write("crowd", 2))
        shown = len(self.browser.each(".finding", "1"))
        self.assertGreater(shown, 20)
        self.assertIn(f"{1000 - shown} more of pending-send", self.text("#rest"))
        self.assertRegex(self.text("#finding-1 dd code"), "<…<+é0 › MPI_Send")

    def test_names_stay_text(self):
        self.show(self.write("names", 2), "--label", "test=<b>x</b>")
        self.assertIn('</script><!--<script>{{data}}"\\\\x1b[31m\ufffd π', self.text(".finding"))
        self.assertIn("<img src=x onerror=alert(1)>`&amp;", self.text(".finding"))
        self.assertEqual(self.browser.each("#labels .chip"), ["test=<b>x</b>"])
        self.assertEqual(self.browser.each("img, b, main script"), [])

    def test_an_incomplete_check_never_looks_clean(self):
        for options in [], ["--allow-incomplete"], ["--rule", "coverage=off"]:
            self.show(TRACES / "paused", *options)
            self.assertEqual(self.text("h1"), "Incomplete")
            self.assertIn("recording-gap", self.text("#incomplete"))
            self.assertEqual(self.browser.each(".pass, .total.none"), [])

    def test_a_gap_is_drawn_with_the_messages_that_it_hides(self):
        self.show(TRACES / "paused")
        self.assertEqual(self.culprits(), ["rank 1"])
        self.assertEqual(set(self.lanes_at(".gap", "node.y.baseVal.value")), {"rank 1"})
        self.assertIn("unchecked", "".join(self.read_chart("#finding-1")))

    def test_a_run_that_could_not_check(self):
        self.show(self.folder / "absent", "--label", "test=halo")
        self.assertEqual(self.text("h1"), "Error")
        self.assertIn("absent", self.text("#verdict"))
        self.assertEqual(self.text("#labels"), "test=halo")
        self.assertEqual(self.browser.each("#totals, #charts"), [])

    def test_a_baseline(self):
        baseline = self.folder / "baseline.json"
        baseline.write_text(tracecheck(TRACES / "unreceived").stdout)
        self.show(TRACES / "unreceived", "--baseline", baseline)
        self.assertEqual(self.text("h1"), "Pass")
        self.assertEqual(self.browser.each(".finding .chip"), ["in the baseline"])
        self.show(TRACES / "wrongroot", "--baseline", baseline)
        self.assertEqual(self.browser.each(".finding .chip"), ["fails the check"])
        self.assertIn("pending-send", self.text("#gone"))

    def test_the_filter(self):
        self.show(self.write("crowd", 2))
        self.browser.evaluate("document.querySelector('input').focus()")
        self.browser.call("Input.insertText", text="É17 ")
        self.assertEqual(self.browser.each(".finding:not([hidden])", "node.id"), ["finding-18"])
        self.assertEqual(self.text("#no-match:not([hidden])"), "")
        self.browser.call("Input.insertText", text="nowhere")
        self.assertIn("“É17 nowhere”", self.text("#no-match:not([hidden])"))

    def test_a_sentence_names_the_longest_waiter_and_the_busiest_pair(self):
        rows = report(TRACES / "stalls", "--per-rank")["ranks"]
        waiter = max(rows, key=lambda row: sum(
            row[f"{kind}_seconds"] for kind in ("late_sender", "late_receiver", "collective_wait")))
        self.show(TRACES / "stalls")
        self.assertIn(f"Rank {waiter['rank']} waits longest", self.text("#time figure > p"))
        self.show(TRACES / "unreceived")
        self.assertIn("rank 2 to rank 0, with 3 of 7 sends", self.text("#matrix figure > p"))
        self.show(self.write("ring", 6))
        self.assertIn("Each of the 6 pairs in use has 4 sends", self.text("#matrix figure > p"))

    def test_only_a_real_clock_error_leads(self):
        archive, order = self.write("skewed", 6), "main > :is(#findings, #charts)"
        self.show(archive)
        self.assertEqual(self.browser.each(order, "node.id"), ["findings", "charts"])
        self.assertNotIn("Concerns", self.browser.each("dt"))
        self.show(archive, "--clock-tolerance=5ms")
        self.assertEqual(self.browser.each(order, "node.id"), ["charts", "findings"])
        self.assertIn("harmless", self.text("#totals"))

    def test_a_killed_job_shows_the_rank_that_got_least_far(self):
        self.show(as_killed(self.write("uneven", 32)))
        self.assertEqual(self.culprits(), ["rank 20"])
        self.assertIn("got least far", self.text("td.culprit"))
        self.assertIn("names of the functions are lost", self.text("#time"))

    def test_only_a_cut_rank_is_hatched(self):
        archive = self.copy_of("blocking")
        os.truncate(archive / "traces" / "1.evt", 300)
        self.show(archive)
        self.assertEqual(self.browser.each("#time .bars", "Boolean(node.querySelector('.gap'))"),
                         [False, True, False, False])
        self.assertIn("recording of rank 1 ends early", self.text("#time figure > p"))

    def test_calls_that_never_returned(self):
        self.show(self.write("stuck", 3))
        ranks = [f"rank {rank}" for rank in range(3)]
        self.assertEqual(self.text("#finding-1 .rule"), "deadlock")
        self.assertCountEqual(self.lanes_at(".stuck rect", "node.y.baseVal.value"), ranks)
        self.assertCountEqual(self.culprits(), ranks)
        self.assertEqual(self.arrows(), set(zip(ranks, ranks[1:] + ranks[:1])))
        self.assertIn("solver.c:40", self.text(".steps"))
        self.assertEqual(self.browser.each("#finding-1 .chart .gap"), [])

    def test_a_rule_that_does_not_apply_is_named(self):
        self.show(TRACES / "blocking")
        self.assertIn("wildcard-race", self.text("#not-applicable"))
        self.assertNotIn("Everything was checked", self.text("#verdict"))

    def test_sentences_agree_with_the_page(self):
        self.show(TRACES / "unreceived", "--rule=pending-send=off")
        self.assertIn("The rules that are on found nothing", self.text("#verdict"))
        self.show(TRACES / "leaked")
        self.assertNotIn("fault", self.text("#matrix"))
        self.assertIn("Rank 3 on MPI_COMM_WORLD", self.browser.each("dd"))

    def test_a_command_stands_alone(self):
        archive = self.write("skewed", 6)
        self.show(archive)
        self.assertEqual(self.browser.each(".command"),
                         [f"tracecheck --mend skewed-mended {archive}/traces.otf2"])

    def test_the_faintest_cell_stands_out(self):
        for scheme in "light", "dark":
            self.show(TRACES / "unreceived", scheme=scheme)
            self.browser.each("#matrix .chart [class^=shade]", "node.classList = 'shade-0'")
            fills = [self.browser.each(f"#matrix .chart .{name}", "getComputedStyle(node).fill")[0]
                     for name in ("shade-0", "ground")]
            self.assertGreater(contrast(*fills), 3, scheme)

    def test_the_dark_theme_prints_on_white(self):
        self.show(TRACES / "unreceived", scheme="dark")
        self.browser.call("Emulation.setEmulatedMedia", media="print")
        for colour in set(self.browser.each("main *", "getComputedStyle(node).color")):
            self.assertGreater(contrast(colour, "rgb(255, 255, 255)"), 2.5, colour)

    def test_tab_reaches_every_chart(self):
        self.show(self.write("skewed", 6))
        reached = []
        for _ in range(6):
            self.browser.press("Tab")
            reached += self.browser.each(".chart:focus", "node.closest('.card').id")
        self.assertEqual(reached, ["finding-1", "matrix", "time", "clocks"])

    def test_light_and_dark_on_a_narrow_screen(self):
        grounds = []
        for scheme in "light", "dark":
            self.show(TRACES / "sendfirst", scheme=scheme, width=400)
            for _ in range(2):
                grounds += self.browser.each("body", "getComputedStyle(node).backgroundColor")
                self.browser.evaluate("document.getElementById('theme').click()")
        light, dark = grounds[:2]
        self.assertNotEqual(light, dark)
        self.assertEqual(grounds[2:], [dark, light])
