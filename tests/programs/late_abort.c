/* Linked before MPI, it makes MPI_Abort return as MPICH 5 does. The process is killed soon after.
 */
#include <signal.h>
#include <sys/time.h>

int PMPI_Abort(void);
int MPI_Abort(void);

int PMPI_Abort(void) {
    signal(SIGALRM, SIG_DFL);
    return setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, 0);
}

int MPI_Abort(void) __attribute__((alias("PMPI_Abort")));
