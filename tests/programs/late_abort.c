/* Linked before MPI, it makes MPI_Abort return as MPICH 5 does, and then nothing more happens. */

int PMPI_Abort(void);
int MPI_Abort(void);

int PMPI_Abort(void) {
    return 0;
}

int MPI_Abort(void) __attribute__((alias("PMPI_Abort")));
