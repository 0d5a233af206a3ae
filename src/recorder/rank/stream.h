/* One thread's log. Writing never fails: once the disk is full, the bytes go nowhere. */
#ifndef TC_RECORDER_RANK_STREAM_H
#define TC_RECORDER_RANK_STREAM_H
#include "base/numbers.h"
#include "recorder/log/format.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { TC_INTEGERS_AT_ONCE = 16 };

typedef struct {
    uint8_t *at, *begin, *limit; /* So many more integers fit unless `at` is past `limit`. */
    tc_raw_tail *tail;
    uint64_t time, next_reading;
    uint32_t index;
} tc_stream;

/* The process's own file, mapped. NULL in a forked child, which records nothing. */
extern tc_raw_process *tc_process_file;
extern bool tc_has_cycle_counter;

/* Both fail with errno set. */
bool tc_open_process_file(const char *name);
bool tc_stream_open(tc_stream *stream);

uint64_t tc_nanoseconds(void);
void tc_read_clocks(tc_stream *stream);
void tc_flush(tc_stream *stream);
/* Ends the recording of this stream after its last whole record. */
void tc_stream_fail(tc_stream *stream, int failure);
/* Forgets all that was written from `place` on. */
void tc_rewind(tc_stream *stream, uint64_t place);
void tc_put_text(tc_stream *stream, const void *text, size_t length);
void tc_put_fact(tc_stream *stream, tc_record_kind kind, const int64_t *values, size_t count);
/* The fact's values are `values` and then the characters of `name`. */
void tc_put_named_fact(tc_stream *stream, tc_record_kind kind, const int64_t *values, size_t count,
                       const char *name);

#define TC_PUT_FACT(stream, kind, ...)                                                             \
    tc_put_short_fact(stream, kind, (const int64_t[]){__VA_ARGS__},                                \
                      sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static inline uint64_t tc_ticks(void) {
#ifdef __x86_64__
    if (tc_has_cycle_counter) return __builtin_ia32_rdtsc();
#endif
    return tc_nanoseconds();
}

/* Where up to TC_INTEGERS_AT_ONCE can be encoded. They count once `stream->at` is set past them. */
static inline uint8_t *tc_room(tc_stream *stream) {
    if (stream->at > stream->limit) tc_flush(stream);
    return stream->at;
}

static TC_INLINE uint8_t *tc_encode(uint8_t *at, int64_t value) {
    uint64_t bits = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (uint8_t)(bits | 0x80);
    *at = (uint8_t)bits;
    return at + 1;
}

static inline void tc_put(tc_stream *stream, int64_t value) {
    stream->at = tc_encode(tc_room(stream), value);
}

static TC_INLINE void tc_put_short_fact(tc_stream *stream, tc_record_kind kind,
                                        const int64_t *values, size_t count) {
    uint8_t *at = tc_encode(tc_encode(tc_room(stream), kind), (int64_t)count);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        at = tc_encode(at, values[i]);
    stream->at = at;
}

/* The time ends a record's first integers, which are encoded up to `at`. */
static TC_INLINE void tc_put_time(tc_stream *stream, uint8_t *at, uint64_t time) {
    stream->at = tc_encode(at, (int64_t)(time - stream->time));
    stream->time = time;
    if (time > stream->next_reading) tc_read_clocks(stream);
}

static inline uint64_t tc_place(const tc_stream *stream) {
    return stream->tail->flushed + (uint64_t)(stream->at - stream->begin);
}

/* What was written so far now outlasts the process. */
static inline void tc_commit(tc_stream *stream) {
    atomic_thread_fence(memory_order_release);
    stream->tail->whole = tc_place(stream);
}

#endif
