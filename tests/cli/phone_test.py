"""The HTML report on a screen of 390 pixels, in Chromium and in Firefox."""
from browser import Browser
from firefox import Firefox
from harness import TRACES, Case, tool, tracecheck

WIDTH = 390

# The words that lie on more than one line. A hyphen or a slash is a fair place to break.
BROKEN_WORDS = r"""[...document.querySelectorAll(".steps th, .steps td, dt")].flatMap(cell => {
    const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [];
    while (walker.nextNode())
        for (const word of walker.currentNode.data.matchAll(/\w+/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    return broken;
})"""
TOOLTIP = """new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => {
    const tip = document.getElementById("tooltip"), {left, right} = tip.getBoundingClientRect();
    done(tip.hidden ? null : {text: tip.textContent, left, right});
})))"""


class Phone:
    """The tests. Each browser has a subclass."""

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.driver()
        cls.addClassCleanup(cls.browser.close)

    def show(self, archive):
        page = self.folder / "report.html"
        tracecheck(archive, f"--output=html={page}")
        self.browser.open(page, width=WIDTH)

    def boxes(self, selector):
        boxes = self.browser.evaluate(f"""[...document.querySelectorAll("{selector}")]
            .map(node => node.getBoundingClientRect().toJSON())""")
        self.assertTrue(boxes, selector)
        return boxes

    def tap(self, selector, beside=0):
        """Returns the tooltip once the finger is lifted."""
        self.browser.evaluate(
            f'document.querySelector("{selector}").scrollIntoView({{block: "center"}})')
        box = self.boxes(selector)[0]
        self.browser.tap(box["x"] + box["width"] / 2 + beside, box["y"] + box["height"] / 2)
        return self.browser.evaluate(TOOLTIP)

    def test_the_culprit_is_in_view_and_words_are_whole(self):
        tool("page_trace", "stuck", self.folder / "stuck", 4)
        for archive in TRACES / "wrongroot", TRACES / "sendfirst", self.folder / "stuck":
            with self.subTest(archive.name):
                self.show(archive)
                for box in self.boxes(".chart .step.culprit, .chart text, .steps td"):
                    self.assertTrue(0 <= box["left"] and box["right"] <= WIDTH, box)
                self.assertGreater(min(box["height"] for box in self.boxes(".chart text")), 10)
                self.assertEqual(self.browser.evaluate(BROKEN_WORDS), [])
                self.assertLessEqual(self.boxes("main")[0]["right"], WIDTH)
                self.assertTrue(self.browser.evaluate("document.body.scrollWidth <= innerWidth"))

    def test_a_tooltip_stays_until_the_next_tap(self):
        self.show(TRACES / "wrongroot")
        tip = self.tap(".chart .step.culprit")
        self.assertIn("rank 3: MPI_Bcast with root 3", tip["text"])
        self.assertTrue(0 <= tip["left"] and tip["right"] <= WIDTH, tip)
        self.assertRegex(self.tap("#time .bars")["text"], r"^rank 0\ncomputing: \d")
        self.assertIsNone(self.tap("#time h2"))

    def test_a_tap_beside_a_mark_finds_it(self):
        self.show(TRACES / "wrongroot")
        self.assertIn("root 3", self.tap(".chart .step.culprit", beside=30)["text"])


class InChromium(Phone, Case):
    driver = Browser


class InFirefox(Phone, Case):
    driver = Firefox
