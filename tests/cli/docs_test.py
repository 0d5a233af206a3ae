"""The commands and outputs in the docs are true."""
import re

from harness import BUILD, MPI_ENVIRONMENT, ROOT, Case, execute, report, tracecheck

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S)


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Sessions(Case):
    """In a `console` block, `$ ` begins a command, and `...` stands for any output."""

    def replay(self, page):
        (self.folder / "tests").symlink_to(ROOT / "tests")
        environment = {**MPI_ENVIRONMENT, "PATH": f"{BUILD}:{MPI_ENVIRONMENT['PATH']}"}
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.M)
        self.assertTrue(steps)
        status = 0
        for command, shown in steps:
            run = execute("bash", "-c", f"exec 2>&1; (exit {status}); {command}", cwd=self.folder,
                          env=environment)
            status = run.returncode
            pattern = ".*".join(re.escape(piece) for piece in re.split(r"\n?\.\.\.", shown))
            self.assertTrue(re.fullmatch(pattern, run.stdout, re.S), f"$ {command}\n{run.stdout}")

    def test_readme(self):
        self.replay(ROOT / "README.md")

    def test_report(self):
        self.replay(ROOT / "docs" / "report.md")

    def test_recorders(self):
        self.replay(ROOT / "docs" / "recorders.md")

    def test_tutorial(self):
        page = ROOT / "docs" / "tutorial.md"
        (self.folder / "ring.c").write_text(blocks(page, "c")[0])
        self.replay(page)


class Reference(Case):
    def test_the_rules_page_is_current(self):
        self.assertEqual((ROOT / "docs" / "rules.md").read_text(),
                         tracecheck("--explain", "all").stdout)

    def test_every_list_of_options_is_whole(self):
        known = set(re.findall(r'^    \{"([a-z-]+)", \.', (ROOT / "cli" / "options.c").read_text(),
                               re.M))
        lists = {"--help": tracecheck("--help").stdout,
                 "usage.md": (ROOT / "docs" / "usage.md").read_text(),
                 "manual page": (BUILD / "tracecheck.1").read_text().replace("\\-", "-"),
                 "zsh": (ROOT / "share" / "completions" / "tracecheck.zsh").read_text()}
        for name, text in lists.items():
            self.assertEqual(options_in(text), {f"--{option}" for option in known}, name)

    def test_every_field_of_the_report_is_described(self):
        whole = report("--per-rank", ROOT / "tests" / "traces" / "unreceived")
        finding = whole["findings"][0]
        page = (ROOT / "docs" / "report.md").read_text()
        for part in (whole, whole["archive"], whole["summary"], whole["time"], whole["ranks"][0],
                     finding, finding["examples"][0]):
            for field in part:
                self.assertRegex(page, f'[`"]{field}[`"]')

    def test_the_table_of_recorders_says_which_rules_do_not_apply(self):
        rows = [line.split(" | ") for line in (ROOT / "docs/recorders.md").read_text().splitlines()
                if line.startswith("| `")]
        for column, trace in (2, "blocking"), (3, "eztrace-blocking"):
            listed = {rule for row in rows for rule in re.findall("`(.*?)`", row[0])
                      if row[column] == "no"}
            found = set(report(ROOT / "tests" / "traces" / trace)["not_applicable"])
            # The first trace is from before version 8 of Score-P.
            self.assertEqual(found, listed | {"leaked-handle"}, trace)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), page.name)

    def test_the_readme_lists_every_page(self):
        for page in (ROOT / "docs").glob("*.md"):
            self.assertIn(f"(docs/{page.name})", (ROOT / "README.md").read_text())

    def test_the_example_rule_compiles(self):
        source = re.search(r"```c\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)[1]
        (self.folder / "rule.c").write_text(source)
        run = execute("cc", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", ROOT / "src",
                      self.folder / "rule.c")
        self.assertEqual(run.returncode, 0, run.stderr)
