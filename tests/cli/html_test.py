"""The HTML report, as headless Chromium shows it."""
from browser import Browser
from harness import ROUNDS, TRACES, Case, recorded_archives, report, tool, tracecheck

MOST_BYTES = 5_000_000
OPEN_ALL = """new Promise(done => {
    for (const card of document.querySelectorAll("details")) card.open = true;
    const wait = () =>
        document.querySelector("details:not(:has(.body))") ? setTimeout(wait) : done();
    wait();
})"""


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
        self.assertIn("Everything was checked", self.text("#verdict.pass"))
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
