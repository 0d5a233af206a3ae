/* The conversion of one process. Its threads' calls are taken in the order of time, each when it
 * returns, and those that never did at the end. */
#ifndef TC_RECORDER_CONVERT_PROCESS_H
#define TC_RECORDER_CONVERT_PROCESS_H
#include "recorder/convert/buffers.h"
#include "recorder/convert/catalog.h"
#include "recorder/convert/raw.h"

/* A communicator or a window, as one process knows it. Events hold its `index` in the process,
 * which a mapping table turns into the archive's id. */
typedef struct tc_local_comm {
    uint64_t key; /* The same in all members. */
    const struct tc_local_comm *parent;
    const tc_rank_group *local, *remote; /* `local` is NULL for MPI_COMM_SELF. */
    uint32_t index, name;
    int64_t rank, size, peers;
    const int64_t *neighbours[2]; /* Destinations and sources. */
    int64_t degrees[2];
    bool is_unordered;
} tc_local_comm;

typedef TC_ARRAY(tc_local_comm *) tc_local_comms;

/* What the logs show of how a process ended. */
typedef struct {
    bool is_finalized, is_cut, has_exited;
    const tc_call *open_call;
    const char *call_text, *error;
    bool is_misplaced; /* The open call came before MPI_Init or after MPI_Finalize. */
    int signal;
    int64_t status, abort_code;
    uint64_t time, call_time, signal_time; /* The first is the latest sign of life. */
    const tc_context *context;
} tc_last_state;

typedef struct {
    TC_ARRAY(uint64_t) events; /* For each thread. */
    tc_local_comms comms, windows;
    int64_t required_level, provided_level; /* -1 if unknown. */
    uint64_t last_time;
    tc_last_state last;
    tc_arena arena;
} tc_rank_result;

static inline OTF2_LocationRef tc_location_id(size_t rank, size_t thread) {
    return (uint64_t)thread << 32 | rank;
}

void tc_convert_process(const tc_raw *raw, uint32_t rank, const tc_rank_group *world,
                        tc_catalog *catalog, OTF2_Archive *archive, tc_rank_result *result);

/* ---- Between the files that convert a process ---- */

typedef struct {
    uint32_t module; /* The catalog's, or TC_NONE. */
    uint64_t offset;
    int64_t bottom, top;           /* Its addresses on the stack. */
    const tc_variables *variables; /* Looked up on first use. */
} tc_stack_frame;

typedef struct {
    const tc_call *call;
    const char *roles;
    uint8_t places[TC_ROLES];
    const tc_context *caller, *latest;
    tc_stack_frame *frames;            /* Innermost first. */
    size_t frame_count, placed_frames; /* Only so many have their addresses. */
} tc_call_site;

typedef struct {
    const int64_t *items;
    size_t count;
} tc_values;

typedef struct {
    int64_t peer, tag, bytes; /* A peer of TC_PROC_NULL means that there is no message. */
    uint64_t request;
} tc_envelope;

typedef struct {
    OTF2_CollectiveOp operation;
    uint32_t root;
    uint64_t bytes[2]; /* These three are by side: sent, received. */
    uint32_t byte_lists[2], signature_lists[2];
} tc_collective_facts;

typedef enum { TC_NO_WORK, TC_MESSAGE_WORK, TC_COLLECTIVE_WORK, TC_OTHER_WORK } tc_work;

/* A handle's object, or an operation that has no request. */
typedef struct tc_entity {
    tc_handle_kind kind;
    int64_t id, references;
    const tc_context *made_at; /* NULL for what the program need not free. */
    const char *name;          /* Of a predefined one, or the kind of TC_OTHER_WORK. */
    tc_local_comm *comm;       /* NULL if it is not known, or reaches another job. */
    tc_datatype *type;
    bool is_committed;

    tc_work work;
    bool is_persistent, is_synchronous, is_active, has_open_buffers, has_overlap;
    tc_envelope send, receive;
    const tc_context *posted_at;
    uint64_t posted_time, made_time;
    tc_collective_facts collective;

    struct tc_entity *window, *links[2]; /* An open transfer is in its window's ring. */
    int64_t displacement;
    const tc_rank_group *epochs[2]; /* A window's groups: exposure, access. */

    TC_ARRAY(tc_buffer_use) buffers; /* Last, since it is kept when the entity is reused. */
} tc_entity;

typedef struct {
    tc_call_site *site;
    const tc_call *call;
    const tc_context *context;
    uint64_t entered;
    int64_t arguments[TC_MOST_ARGUMENTS + 1]; /* An array is its length's place in `values`. */
    TC_ARRAY(int64_t) values;                 /* Arrays, then facts: kind, count, values. */
    size_t first_fact;
    uint32_t fact_kinds;
    unsigned sides; /* Those whose arguments count. */
    const char *misplacement;
    bool has_returned, is_refused;
    tc_entity *handles[TC_MOST_ARGUMENTS + 1];
} tc_logged_call;

typedef struct {
    tc_log log;
    uint64_t ticks, time, written_time;
    int64_t next_kind, next_site; /* The record that has its turn next, or -1. */
    TC_ARRAY(tc_call_site *) sites;
    tc_indices modules;
    TC_ARRAY(tc_logged_call) calls;
    size_t depth;
    const tc_context *context; /* Of the last call. */
    OTF2_EvtWriter *writer;
} tc_thread_state;

typedef struct {
    tc_catalog *catalog;
    const tc_host *host;
    const tc_rank_group *world;
    uint32_t rank;
    tc_rank_result *result;
    tc_arena *arena;
    TC_ARRAY(tc_thread_state) threads;
    tc_thread_state *thread;
    OTF2_AttributeList *attributes;

    TC_ARRAY(tc_entity *) entities;
    tc_indices free_entities;
    tc_map entity_ids, occurrences, type_ids, string_ids;
    struct {
        int64_t id;
        tc_entity *entity;
    } recent[64];
    TC_ARRAY(tc_datatype *) types;
    tc_entity blocking; /* The operation of a call that has no request. */
    tc_open_buffers buffers;
    uint64_t last_request;
    int64_t openings;
    bool has_had_world;
    tc_text text;
} tc_process_state;

static inline bool tc_takes(const tc_logged_call *call, char role) {
    return call->site->places[(int)role] != TC_MOST_ARGUMENTS;
}

static inline int64_t tc_argument(const tc_logged_call *call, char role) {
    return call->arguments[call->site->places[(int)role]];
}

/* NULL unless the call has this handle, and it is valid. */
static inline tc_entity *tc_handle(const tc_logged_call *call, char role) {
    return call->handles[call->site->places[(int)role]];
}

static inline tc_local_comm *tc_comm_in(const tc_logged_call *call, char role) {
    return tc_handle(call, role) ? tc_handle(call, role)->comm : NULL;
}

static inline tc_datatype *tc_type_in(const tc_logged_call *call, char role) {
    return tc_handle(call, role) ? tc_handle(call, role)->type : NULL;
}

static inline tc_values tc_array(const tc_logged_call *call, char role) {
    if (!tc_takes(call, role)) return (tc_values){0};
    const int64_t *length = &call->values.items[tc_argument(call, role)];
    return (tc_values){length + 1, (size_t)TC_MAX(*length, 0)};
}

/* Moves `*at`, which starts as 0, past the next fact of this kind that has `least` values. */
static inline bool tc_next_fact(const tc_logged_call *call, tc_record_kind kind, size_t least,
                                size_t *at, tc_values *fact) {
    if (!(call->fact_kinds >> kind & 1)) return false;
    for (*at = TC_MAX(*at, call->first_fact); *at < call->values.count;) {
        const int64_t *head = &call->values.items[*at];
        *fact = (tc_values){head + 2, (size_t)head[1]};
        *at += 2 + fact->count;
        if (head[0] == kind && fact->count >= least) return true;
    }
    return false;
}

static inline bool tc_first_fact(const tc_logged_call *call, tc_record_kind kind, size_t least,
                                 tc_values *fact) {
    size_t at = 0;
    return tc_next_fact(call, kind, least, &at, fact);
}

/* Times on a location never fall. */
static inline uint64_t tc_stamp(tc_process_state *p, uint64_t time) {
    return p->thread->written_time = TC_MAX(p->thread->written_time, time);
}

/* Writes a record with the attributes that were added since the last. */
#define TC_WRITE_AT(p, time, record, ...)                                                          \
    OTF2_EvtWriter_##record((p)->thread->writer, (p)->attributes, tc_stamp(p, time), __VA_ARGS__)
#define TC_WRITE(p, record, ...) TC_WRITE_AT(p, (p)->thread->time, record, __VA_ARGS__)

/* log_records.c. `site` may be NULL. */
const tc_context *tc_read_frames(tc_process_state *p, tc_thread_state *thread, tc_call_site *site);
void tc_read_logged_values(tc_log *log, tc_logged_call *call, int64_t length);
/* Reads up to the next record that has a time. */
void tc_advance(tc_process_state *p, tc_thread_state *thread);

/* contexts.c */
const tc_context *tc_context_of_call(tc_process_state *p, const tc_logged_call *call);

/* entities.c */
tc_entity *tc_find_entity(tc_process_state *p, int64_t id);
tc_entity *tc_add_entity(tc_process_state *p, tc_handle_kind kind, int64_t id);
void tc_remove_entity(tc_process_state *p, tc_entity *entity);
tc_entity *tc_blocking_entity(tc_process_state *p);
uint32_t tc_string(tc_process_state *p, const char *text);
const char *tc_text_of(tc_process_state *p, tc_values characters, size_t first);
void tc_with(tc_process_state *p, tc_name attribute, uint64_t value);
void tc_with_origin(tc_process_state *p, const tc_context *call, uint64_t time);
void tc_write_event(tc_process_state *p, tc_name event, uint64_t value);
void tc_write_text_event(tc_process_state *p, tc_name event, const char *text);

/* Each writes the records of one call. */
typedef void tc_converter(tc_process_state *p, tc_logged_call *call);
tc_converter tc_convert_init, tc_convert_make, tc_convert_free, tc_convert_describe; /* handles.c */
tc_converter tc_convert_message, tc_convert_probe, tc_convert_matched_receive;   /* messages.c */
tc_converter tc_convert_start, tc_convert_completion, tc_convert_free_request;   /* operations.c */
tc_converter tc_convert_collective, tc_convert_file_access;                      /* collectives.c */
tc_converter tc_convert_transfer, tc_convert_synchronization, tc_convert_attach; /* windows.c */

/* handles.c. A child has the members of its parent. Those of one `purpose` correspond in order. */
tc_local_comm *tc_child_comm(tc_process_state *p, const tc_local_comm *parent, uint64_t purpose);
void tc_write_leaks(tc_process_state *p);

/* type_calls.c */
tc_datatype *tc_type_made_by(tc_process_state *p, const tc_logged_call *call, tc_values measures);

/* operations.c */
tc_entity *tc_new_operation(tc_process_state *p, const tc_logged_call *call, tc_work work);
void tc_use_buffer(tc_entity *operation, int64_t address, int64_t count, tc_datatype *type,
                   bool is_written);
/* Writes its first records. One that has no request is over at once, unless it is a transfer. */
void tc_post(tc_process_state *p, const tc_logged_call *call, tc_entity *operation);
void tc_close_buffers(tc_process_state *p, tc_entity *operation);
void tc_write_modifications(tc_process_state *p, const tc_logged_call *call);
void tc_write_open_operations(tc_process_state *p);

/* messages.c. `done` is a TC_FACT_DONE. */
void tc_post_message(tc_process_state *p, const tc_logged_call *call, tc_entity *operation);
void tc_end_message(tc_process_state *p, const tc_logged_call *call, tc_entity *operation,
                    tc_values done);
void tc_write_open_receive(tc_process_state *p, const tc_entity *operation);

/* collectives.c */
void tc_post_collective(tc_process_state *p, const tc_logged_call *call, tc_entity *operation);
void tc_end_collective(tc_process_state *p, const tc_entity *operation);
void tc_write_open_collective(tc_process_state *p, const tc_entity *operation);
/* A collective that moves no data. */
void tc_write_bare_collective(tc_process_state *p, const tc_logged_call *call, tc_local_comm *comm,
                              OTF2_CollectiveOp operation);
/* In the form of `mpi_send_bytes`. Appends to p->text, and `*run` starts as {0}. */
typedef struct {
    int64_t value, count;
} tc_repeat;
void tc_append_to_list(tc_process_state *p, tc_repeat *run, int64_t value);
uint32_t tc_end_list(tc_process_state *p, tc_repeat *run);

/* windows.c */
void tc_make_window(tc_process_state *p, const tc_logged_call *call, tc_entity *window);
void tc_free_window(tc_process_state *p, const tc_logged_call *call, tc_entity *window);
void tc_end_transfer(tc_process_state *p, tc_entity *transfer);

/* unfit_buffers.c. Writes the first buffer that does not suit the call. True if it is so wrong
 * that its overlaps say nothing more. */
bool tc_write_unfit_buffer(tc_process_state *p, const tc_logged_call *call,
                           const tc_entity *operation);

/* validity.c */
unsigned tc_sides_of(const tc_logged_call *call);
/* Writes the first invalid argument, if there is one, and says so. */
bool tc_write_invalid_argument(tc_process_state *p, const tc_logged_call *call);
bool tc_has_unknown_handle(const tc_logged_call *call);
const char *tc_call_in_words(tc_process_state *p, const tc_logged_call *call);

#endif
