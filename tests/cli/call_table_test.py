"""The recorder's table of calls agrees with the prototypes in each MPI's mpi.h."""
import re
import shutil
import unittest

from harness import ROOT, execute

POINTER = r"[*\[]"
TYPES = {"cC": r"MPI_Comm \w*$", "tTE": r"MPI_Datatype \w*$", "uU": r"MPI_Group \w*$",
         "o": "MPI_Op ", "i": "MPI_Info ", "y": "MPI_Win ", "f": "MPI_File ",
         "F": "MPI_Errhandler ",
         "qQA": "MPI_Request", "sS": "MPI_Status", "mM": "MPI_Message", "bB": r"void ?\*",
         "wW": r"MPI_Datatype.*[*\[]", "hH": r"MPI_(Aint|Count).*[*\[]",
         "zZ": r"MPI_(Aint|Count) \w*$", "pPgGrjkaLO": r"^int \w*$", "lxXIR": r"int.*[*\[]",
         "*<>=$": POINTER, "_": ""}
NARROW = {"nNeJK": r"^int \w*$", "vVdD": r"int.*[*\[]"}
WIDE = {"nNeJK": r"MPI_(Aint|Count) \w*$", "vVdD": r"MPI_(Aint|Count).*[*\[]"}


def preprocess(compiler, source):
    return execute(compiler, "-E", "-P", "-I", ROOT / "src", "-x", "c", "-", input=source,
                   stdin=None, check=True).stdout


class Table(unittest.TestCase):
    def check(self, compiler):
        if not shutil.which(compiler):
            self.skipTest(f"needs {compiler}")
        table = preprocess(compiler, '#define CALL(n, r, a, v, k, f) @n@r@f@\n'
                                     '#include "recorder/log/calls.def"\n')
        header = " ".join(preprocess(compiler, "#include <mpi.h>\n").split())
        prototypes = dict(re.findall(r"\bint MPI_(\w+) ?\(([^()]*)\)", header))
        compared = 0
        for name, roles, flags in re.findall(r"@(\w+)@([^@]*)@([^@]*)@", table):
            if name not in prototypes:
                continue
            compared += 1
            roles = re.sub(r'[" ]', "", roles)
            parameters = [text.strip() for text in prototypes[name].split(",") if text != "void"]
            patterns = {**TYPES, **(WIDE if "LARGE" in flags else NARROW)}
            with self.subTest(name):
                self.assertEqual(len(roles), len(parameters))
                for role, parameter in zip(roles, parameters):
                    pattern = next(text for letters, text in patterns.items() if role in letters)
                    self.assertTrue(re.search(pattern, parameter), f"{role}: {parameter}")
        self.assertGreater(compared, 200)

    def test_open_mpi(self):
        self.check("mpicc.openmpi")

    def test_mpich(self):
        self.check("mpicc.mpich")
