/* Programs for three ranks that hang, or only seem to: mpirun -n 3 hangs NAME
 * A comment that holds only a name marks a line that the finding shows. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

/* A pause outlasts the first few checks of a job that stands still. */
enum { LARGE = 1 << 18, PAUSE_SECONDS = 3 };

static int rank, left, right, out[LARGE], in[LARGE];

static MPI_Win new_window(void) {
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    return window;
}

static MPI_Group group_of(int member) {
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    return group;
}

static void ring(void) {
    MPI_Send(out, LARGE, MPI_INT, right, 0, WORLD); /* ring */
    MPI_Recv(in, LARGE, MPI_INT, left, 0, WORLD, IGNORE);
}

static void persistent(void) {
    MPI_Request request;
    MPI_Send_init(out, LARGE, MPI_INT, right, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE); /* persistent */
}

static void beside_a_poll(void) {
    if (rank < 2) MPI_Probe(1 - rank, 0, WORLD, IGNORE); /* beside_a_poll */
    for (int found = 0; !found;)
        MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
}

static void crossed(void) {
    if (rank == 1)
        MPI_Barrier(WORLD); /* crossed */
    else
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

/* Rank 2 is no neighbour of rank 0, and only follows. */
static void neighbours(void) {
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line); /* neighbours */
}

/* Wherever MPI takes the lock, it is held once a flush has returned. */
static void take_lock(MPI_Win window) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
    MPI_Get(in, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
    MPI_Win_flush(2, window);
}

static void contend_for_lock(int holder_waits) {
    MPI_Win window = new_window();
    if (rank == 0) take_lock(window);
    MPI_Barrier(WORLD);
    if (rank == 1) take_lock(window);
    if (rank == 0 && holder_waits) MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* lock */
    if (rank == 0) sleep(PAUSE_SECONDS);
    if (rank < 2) MPI_Win_unlock(2, window);
    MPI_Win_free(&window);
}

static void lock(void) {
    contend_for_lock(1);
}

static void slow_holder(void) {
    contend_for_lock(0);
}

static void epochs(void) {
    MPI_Win window = new_window();
    MPI_Win_post(group_of(left), 0, window);
    MPI_Win_wait(window); /* epochs */
    MPI_Win_start(group_of(right), 0, window);
    MPI_Win_complete(window);
}

/* Rank 0's send is buffered, and its call lasts because rank 2 computes. */
static void slow_sender(void) {
    if (rank == 0) {
        MPI_Sendrecv(out, 1, MPI_INT, 1, 1, in, 1, MPI_INT, 2, 0, WORLD, IGNORE);
        MPI_Send(out, 1, MPI_INT, 1, 2, WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, 1, MPI_INT, 0, 2, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_INT, 0, 1, WORLD, IGNORE);
    } else {
        sleep(PAUSE_SECONDS);
        MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
    }
}

static void *send_late(void *unused) {
    sleep(PAUSE_SECONDS);
    MPI_Send(out, 1, MPI_INT, right, 0, WORLD);
    return unused;
}

static void slow_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    MPI_Recv(in, 1, MPI_INT, left, 0, WORLD, IGNORE);
    pthread_join(thread, NULL);
}

static int send_from_callback(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    sleep(PAUSE_SECONDS);
    return MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
}

static void finished(void) {
    if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* finished */
}

/* Rank 0 is in MPI_Finalize, and has yet to send. */
static void slow_callback(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_from_callback, &key, NULL);
    if (rank == 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    finished();
}

static void make_pair(void) {
    MPI_Group world, pair;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){0, 1}, &pair);
    MPI_Comm_create_group(WORLD, pair, 0, &comm); /* subgroup */
    MPI_Comm_free(&comm);
}

/* The second time, rank 1 first wants a message that rank 0 sends only afterwards. */
static void subgroup(void) {
    if (rank < 2) make_pair();
    if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, IGNORE);
    if (rank < 2) make_pair();
    if (rank == 0) MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
}

static void slow_member(void) {
    if (rank == 1) sleep(PAUSE_SECONDS);
    if (rank < 2) make_pair();
    MPI_Barrier(WORLD);
}

static _Alignas(1 << 16) int guarded[1 << 14];

static void suspend(int signal) {
    (void)signal;
    raise(SIGSTOP);
    mprotect(guarded, sizeof guarded,
             PROT_READ); /* NOLINT(bugprone-signal-handler): a plain system call. */
}

/* Rank 0 is stopped in the middle of a send that MPI buffers. */
static void slow_suspended(void) {
    if (rank == 0) {
        const pid_t self = getpid();
        if (!fork()) {
            sleep(PAUSE_SECONDS);
            _exit(kill(self, SIGCONT));
        }
        signal(SIGSEGV, suspend);
        mprotect(guarded, sizeof guarded, PROT_NONE);
        MPI_Send(guarded, 1, MPI_INT, 1, 1, WORLD);
        MPI_Send(out, 1, MPI_INT, 1, 2, WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, 1, MPI_INT, 0, 2, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_INT, 0, 1, WORLD, IGNORE);
    }
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                 \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(ring),           CASE(persistent),   CASE(beside_a_poll), CASE(crossed),
                 CASE(neighbours),     CASE(lock),         CASE(slow_holder),   CASE(epochs),
                 CASE(slow_sender),    CASE(slow_threads), CASE(finished),      CASE(slow_callback),
                 CASE(slow_suspended), CASE(subgroup),     CASE(slow_member)};
    const char *name = argc > 1 ? argv[1] : "";
    int provided;
    MPI_Init_thread(&argc, &argv, strstr(name, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    left = (rank + 2) % 3;
    right = (rank + 1) % 3;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(name, cases[i].name) == 0) cases[i].run();
    return MPI_Finalize();
}
