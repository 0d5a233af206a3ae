"""Dependencies run one way, between the folders and between the files."""
import graphlib
import re
import unittest
from pathlib import Path

from harness import BUILD, ROOT, execute

# A folder may include from the earlier layers, and not from another folder of its own layer.
LAYERS = [{"base"}, {"model"}, {"reader"}, {"match"}, {"replay"}, {"timing"}, {"waits"},
          {"diagnostics"}, {"mend"}, {"check"}]
BELOW = {folder: set().union(*LAYERS[:at]) for at, layer in enumerate(LAYERS) for folder in layer}
# The recorder is loaded into programs. Of the rest it may use only the plumbing.
BELOW["recorder"] = {"base"}
LIBRARY_USERS = {"otf2": {"reader", "mend", "recorder"}, "jansson": {"diagnostics"},
                 "mpi": {"recorder"}}


def includes(pattern):
    """Each folder of src with what its files include, as the pattern captures it."""
    for folder in (ROOT / "src").iterdir():
        for source in folder.rglob("*.[ch]"):
            for name in re.findall(pattern, source.read_text(), re.M):
                yield folder.name, source.name, name


def uses_between_files():
    """For each source file of src and cli, those whose functions or data it uses."""
    owners, wanted = {}, {}
    for folder in "src", "cli":
        for path in (BUILD / folder).glob("CMakeFiles/*.dir/**/*.c.o"):
            source = Path(folder, *path.relative_to(BUILD / folder).parts[2:]).with_suffix("")
            if not (ROOT / source).exists():
                continue  # Generated, or left from an earlier build.
            symbols = execute("nm", "--extern-only", "--portability", path, check=True).stdout
            for name, kind in re.findall(r"^(tc_\w+) (\w)", symbols, re.M):
                if kind == "U":
                    wanted.setdefault(str(source), set()).add(name)
                else:
                    owners[name] = str(source)
    return {source: {owners[name] for name in names if name in owners}
            for source, names in wanted.items()}


class Layers(unittest.TestCase):
    def test_every_folder_has_its_place(self):
        self.assertLessEqual({path.name for path in (ROOT / "src").iterdir() if path.is_dir()},
                             set(BELOW))

    def test_a_folder_includes_only_from_below(self):
        for folder, source, included in includes(r'^#include "([^/"]*)'):
            self.assertIn(included, BELOW[folder] | {folder}, f"{folder}/{source}")

    def test_each_library_stays_in_its_folders(self):
        for folder, source, library in includes(r"^#include <(otf2|jansson|mpi)\b"):
            self.assertIn(folder, LIBRARY_USERS[library], f"{folder}/{source}")

    def test_no_files_call_each_other_in_a_circle(self):
        uses = uses_between_files()
        self.assertIn("src/check/check.c", uses["cli/run.c"])
        try:
            graphlib.TopologicalSorter(uses).prepare()
        except graphlib.CycleError as error:
            self.fail(" uses ".join(reversed(error.args[1])))
