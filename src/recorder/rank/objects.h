/* What the recorder knows of the program's handles. It gives MPI no handle that is not here, so
 * junk cannot make it crash. Objects are reused and never freed, so reading them needs no lock. */
#ifndef TC_RECORDER_RANK_OBJECTS_H
#define TC_RECORDER_RANK_OBJECTS_H
#include "recorder/preload/entry.h"
#include "recorder/rank/stream.h"

#include <mpi.h>

typedef struct tc_object tc_object;

/* A buffer as a call gave it. */
typedef struct {
    const char *start;
    int64_t count;
    const tc_object *type;
    int64_t type_id; /* The object is another type's once this one is freed. */
} tc_buffer;

/* A send buffer that must stay as it is. */
typedef struct {
    tc_buffer buffer;
    uint64_t sample;
    int64_t id; /* Of its request or transfer, or 0 if it is not watched. */
} tc_watch;

typedef struct {
    int rank, size, remote_size, sources, destinations;
    bool is_unordered;
} tc_comm_facts;

typedef struct {
    int64_t size, extent, true_lb, true_extent;
    bool is_committed;
} tc_type_facts;

typedef struct {
    MPI_Request real; /* What MPI gave, where the program has a stand-in. */
    tc_object *next_spare;
    bool is_stand_in, is_persistent, is_active, receives, lacks_status, was_cancelled;
    bool needs_digest, is_watchable;
    tc_watch watch;
    tc_buffer digested;
    tc_object *kept_type; /* A copy that the program cannot free. */
} tc_request_facts;

enum { TC_WATCHES_PER_WINDOW = 16 };

typedef struct {
    atomic_flag is_busy;
    uint32_t count;
    tc_watch watches[TC_WATCHES_PER_WINDOW];
} tc_window_watches;

struct tc_object {
    tc_object *next;
    tc_word handle;
    tc_handle_kind kind;
    _Atomic int32_t references; /* 0 once it is freed. */
    int64_t id;
    const char *predefined_name;
    union {
        tc_comm_facts comm; /* Also of a matched message. */
        tc_type_facts type;
        tc_request_facts request;
        tc_window_watches *window;
    };
};

/* A handle is a pointer in Open MPI. In MPICH it is an int, but for a file's. */
static inline bool tc_is_narrow(tc_handle_kind kind) {
    return (kind == TC_FILE ? sizeof(MPI_File) : sizeof(MPI_Comm)) == sizeof(uint32_t);
}

#define TC_HANDLE(type, object) ((type)(object)->handle)

static inline tc_word tc_handle_in(tc_handle_kind kind, const void *array, size_t index) {
    return tc_is_narrow(kind) ? ((const uint32_t *)array)[index] : ((const tc_word *)array)[index];
}

/* The newest object with this handle, a freed one if there is no other, or NULL. */
tc_object *tc_find_object(tc_handle_kind kind, tc_word handle);

static inline bool tc_is_usable(const tc_object *object) {
    return object && atomic_load_explicit(&object->references, memory_order_relaxed) > 0 &&
           object->id >= TC_FIRST_ID;
}

/* What the log says for a handle. */
static inline int64_t tc_logged_handle(const tc_object *object) {
    if (!object) return TC_UNKNOWN_HANDLE;
    return atomic_load_explicit(&object->references, memory_order_relaxed) > 0 ? object->id
                                                                               : TC_FREED_HANDLE;
}

/* Each is larger than all before it. */
int64_t tc_new_id(void);
/* Only unique. That spares an atomic operation, and will do for an object that hides no other. */
int64_t tc_new_quick_id(void);

/* NULL if memory has run out, or if `is_exclusive` and the handle is in use. Otherwise the new
 * object hides such a one, which another thread has just freed in MPI and is about to free here. */
tc_object *tc_add_object(tc_handle_kind kind, tc_word handle, bool is_exclusive);

/* Calls no MPI function. */
void tc_add_predefined_objects(void);
void tc_log_predefined_objects(tc_stream *stream);

/* Asks MPI for a valid type's size and extents. */
void tc_measure_type(tc_object *type);

#endif
