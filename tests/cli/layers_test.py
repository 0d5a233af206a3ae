"""Dependencies between the folders run one way."""
import re
import unittest

from harness import ROOT

# A folder may include from the earlier layers, and not from another folder of its own layer.
LAYERS = [{"base"}, {"model"}, {"reader"}, {"match"}, {"replay", "timing"}, {"diagnostics"},
          {"mend"}, {"check"}]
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
