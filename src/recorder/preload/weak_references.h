/* A program may ask whether its MPI has a call by a weak reference, as mpi4py does. The preloaded
 * library defines every call, so the loader answers yes even for those that this MPI lacks. */
#ifndef TC_RECORDER_PRELOAD_WEAK_REFERENCES_H
#define TC_RECORDER_PRELOAD_WEAK_REFERENCES_H

#include <stdbool.h>

/* `bound` is what the loader has put in the reference to `name`. */
typedef bool tc_reference_test(const char *name, const void *bound);

/* Sets the weak references to null that `is_missing` picks, in all modules that are loaded. It
 * does nothing if no module has come since the last call. */
void tc_clear_weak_references(tc_reference_test *is_missing);

#endif
