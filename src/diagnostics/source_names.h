/* Functions and files under the names that the programmer wrote. Only for showing: fingerprints
 * come from the names in the trace. A name that needs no change is returned as it is. */
#ifndef TC_DIAGNOSTICS_SOURCE_NAMES_H
#define TC_DIAGNOSTICS_SOURCE_NAMES_H

#include "reader/definitions/definitions.h"

/* `solver::step` for a Fortran compiler's `__solver_MOD_step`, and `MPI_Send` for `mpi_send_`. */
const char *tc_function_as_written(tc_arena *arena, const tc_region *region);

/* `solver.f90` for `solver.input.prep.opari.F90`, a copy that Score-P compiled and removed. */
const char *tc_file_as_written(tc_arena *arena, const char *file);

#endif
