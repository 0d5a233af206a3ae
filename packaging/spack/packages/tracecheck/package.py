from pathlib import Path

from spack.package import *


class Tracecheck(CMakePackage):
    """An offline validator for OTF2 traces of MPI programs."""

    # The recipe builds the clone that it lies in.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("mpi", default=True, description="Build tracecheck-run and tracecheck-mpi")

    depends_on("c", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("otf2@3:")
    depends_on("jansson@2.13:")
    depends_on("pkgconfig", type="build")
    depends_on("elfutils")
    depends_on("mpi", when="+mpi")
    depends_on("libunwind", when="+mpi")
    depends_on("xxhash@0.8:", when="+mpi")

    def cmake_args(self) -> "list[str]":  # Quoted, for Python 3.6.
        return [
            self.define_from_variant("TRACECHECK_MPI", "mpi"),
            self.define_from_variant("TRACECHECK_RUN", "mpi"),
            self.define("OTF2_ROOT", self.spec["otf2"].prefix),
        ]
