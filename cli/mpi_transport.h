/* The exchange between workers, over MPI. */
#ifndef TC_CLI_MPI_TRANSPORT_H
#define TC_CLI_MPI_TRANSPORT_H

#include "base/error.h"

/* Makes each MPI rank a worker. When any of them abandons the run, all call `on_failure`, with the
 * message of the lowest one that failed. It must not return. */
void tc_mpi_connect(void (*on_failure)(const tc_error *err));

#endif
