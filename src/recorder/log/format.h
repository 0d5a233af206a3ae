/* The raw folder: what the ranks write, and the converter reads. Users keep such folders, so the
 * converter must go on reading the older ones. A change needs a new TC_RAW_VERSION, unless it only
 * gives a meaning to bytes that were zero.
 *
 *   raw/run              Lines of text from tracecheck-run.
 *   raw/NAME.process     A tc_raw_process, for each recorded process.
 *   raw/NAME.N.log       The older part of thread N's stream.
 *   raw/NAME.N.tail      A tc_raw_tail and the newest part. It is mapped, so it outlasts SIGKILL.
 *   raw/NAME.refused     Why a process could not be recorded, as text.
 *
 * A stream is a row of signed integers, zigzag and then LEB128. A text is its length and its
 * characters. Stream 0 holds only the place where the process ended. */
#ifndef TC_RECORDER_LOG_FORMAT_H
#define TC_RECORDER_LOG_FORMAT_H
#include <stdint.h>

enum { TC_RAW_VERSION = 2, TC_MOST_FRAMES = 64, TC_MOST_NESTED = 16 };

#define TC_RAW_FOLDER "raw"
#define TC_RAW_HEADING "tracecheck raw folder, version "

/* Open MPI passes variables with this prefix on to other hosts. */
#define TC_FOLDER_VARIABLE "OMPI_TRACECHECK_FOLDER"
#define TC_SEED_VARIABLE "OMPI_TRACECHECK_SEED"

typedef struct {
    uint64_t ticks, nanoseconds; /* The second is CLOCK_MONOTONIC. */
} tc_clock_reading;

typedef struct {
    uint32_t version;
    int32_t rank, size; /* -1 while unknown. */
    uint32_t streams, main_stream;
    uint32_t lost_threads; /* Those that could get no stream. */
    int64_t wall_at_zero;  /* CLOCK_REALTIME less CLOCK_MONOTONIC. */
    tc_clock_reading start;
    char host[68];
    int32_t pid; /* Or 0. */
} tc_raw_process;

typedef struct {
    uint64_t flushed; /* Bytes before this place are in the log, and the rest follow here. */
    uint64_t whole;   /* The end of the last whole record. It may lie before `flushed`. */
    uint64_t failed_polls, last_poll; /* A TC_RECORD_POLLS that is still growing. */
    tc_clock_reading readings[2];
    uint32_t latest_reading;
    uint32_t failure;          /* The errno that ended the recording. */
    uint32_t depth;            /* The calls in progress. */
    uint32_t awaits_callbacks; /* MPI_Finalize may still run the program's. */
} tc_raw_tail;

_Static_assert(sizeof(tc_raw_process) == 120 && sizeof(tc_raw_tail) == 80, "they are stored");

/* A time is in ticks since the stream's previous time. Frames are a count, and a module and an
 * offset for each, innermost first. */
typedef enum {
    TC_RECORD_ENTER,  /* Site, time, and the arguments in the order of the site's roles. */
    TC_RECORD_LEAVE,  /* Time. */
    TC_RECORD_SITE,   /* The call's name and roles, and frames. Sites count from 0. */
    TC_RECORD_MODULE, /* Path and build id. Modules count from 0. */
    TC_RECORD_POLLS,  /* Time and count. */
    TC_RECORD_SIGNAL, /* Time, signal, frames. */
    TC_RECORD_EXIT,   /* Time, status, frames. */

    /* Facts about the call in progress. Each is a count and so many values. */
    TC_FACT_ERROR,      /* The name of the class. */
    TC_FACT_MADE,       /* Kind, id. */
    TC_FACT_PREDEFINED, /* Kind, id, size, extent, name. */
    TC_FACT_TYPE,       /* Size, extent, true lower bound, true extent. */
    TC_FACT_MEMBERS,    /* Own rank, local size, world ranks of the local and the remote group. */
    TC_FACT_NEIGHBOURS, /* The number of sources, the sources, the destinations. */
    TC_FACT_HINTS,      /* TC_HINT_ bits. */
    TC_FACT_NAME,       /* Characters. */
    TC_FACT_LEVELS,     /* Thread levels from 0 to 3: required, provided. */
    TC_FACT_REQUEST,    /* The id of a new request or transfer. */
    TC_FACT_DONE,       /* Request or 0, TC_DONE_ bits. For a receive also source, tag, bytes. */
    TC_FACT_SENT,       /* Request or 0, digest. */
    TC_FACT_RECEIVED,   /* Request or 0, digest. It precedes its TC_FACT_DONE. */
    TC_FACT_MODIFIED,   /* Request or transfer. */

    /* Since version 2 it follows a site: a count, and the stack pointer in each of its frames. */
    TC_RECORD_STACK,
    TC_RECORD_KINDS,
} tc_record_kind;

enum { TC_HINT_OVERTAKING = 1, TC_HINT_DETERMINISTIC = 2 };
enum { TC_DONE_CANCELLED = 1, TC_DONE_TRUNCATED = 2, TC_DONE_FAILED = 4, TC_DONE_NO_STATUS = 8 };

typedef enum {
    TC_NO_KIND,
    TC_COMM,
    TC_DATATYPE,
    TC_GROUP,
    TC_OPERATOR,
    TC_WINDOW,
    TC_REQUEST,
    TC_FILE,
    TC_INFO,
    TC_MESSAGE,
    TC_HANDLE_KINDS,
} tc_handle_kind;

/* A handle is logged as its object's id, or as one of these. */
enum { TC_UNKNOWN_HANDLE, TC_NULL_HANDLE, TC_NULL_POINTER, TC_FREED_HANDLE, TC_FIRST_ID };

/* Ranks and tags. Any other negative one is logged TC_SPECIAL_RANKS lower than it was given. */
enum { TC_ANY = -1, TC_PROC_NULL = -2, TC_ROOT = -3, TC_SPECIAL_RANKS = 3 };

/* In place of a buffer's address, and of an array's length. */
enum { TC_IN_PLACE = -1, TC_NO_ARRAY = -1 };

/* The assertions of a window's synchronization, or the type of its lock. */
enum {
    TC_MODE_NOCHECK = 1,
    TC_MODE_NOSTORE = 2,
    TC_MODE_NOPUT = 4,
    TC_MODE_NOPRECEDE = 8,
    TC_MODE_NOSUCCEED = 16,
    TC_MODE_INVALID = 32,
};
enum { TC_LOCK_SHARED, TC_LOCK_EXCLUSIVE, TC_LOCK_INVALID };

#endif
