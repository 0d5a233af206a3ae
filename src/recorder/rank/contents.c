/* Digests of buffers. A buffer may be a GPU's, too short, or freed already. So the kernel is asked
 * whether its ends can be read, and a fault in between is caught. */
#include "base/numbers.h"
#include "recorder/rank/recorder.h"

#define XXH_INLINE_ALL
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    PAGE = 4096,
    PIECE = 64,
    PIECES = 8,
    LARGEST_PACKED_SAMPLE = 4096,
    PACKED_AT_ONCE = 1 << 16
};

static bool is_readable(tc_thread *thread, const char *byte) {
    const uintptr_t page = (uintptr_t)byte / PAGE;
    uintptr_t *known = &thread->readable_pages[page % TC_LENGTH(thread->readable_pages)];
    if (*known == page) return page != 0;
    char copy;
    const struct iovec to = {&copy, 1}, from = {(void *)byte, 1};
    const int error = errno;
    /* A container may forbid the question. Catching the fault must do then. */
    const bool can_read = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
    errno = error;
    if (can_read) *known = page;
    return can_read && page != 0;
}

static const char *first_byte(const tc_buffer *buffer) {
    return buffer->start + buffer->type->type.true_lb;
}

static const char *last_byte(const tc_buffer *buffer) {
    const tc_type_facts *type = &buffer->type->type;
    return first_byte(buffer) + (buffer->count - 1) * type->extent + type->true_extent - 1;
}

static bool has_type(const tc_buffer *buffer) {
    return tc_is_usable(buffer->type) && buffer->type->id == buffer->type_id &&
           buffer->type->type.is_committed && buffer->count >= 0 && buffer->start != MPI_IN_PLACE;
}

static bool has_readable_ends(tc_thread *thread, const tc_buffer *buffer) {
    return is_readable(thread, first_byte(buffer)) && is_readable(thread, last_byte(buffer));
}

/* MPI_Pack refuses MPI_BOTTOM in some versions. */
static bool can_pack(const tc_buffer *buffer) {
    return tc_has_world && buffer->start && buffer->type->type.size <= INT_MAX;
}

/* MPI may skip the padding of a long double, so the room is cleared first. */
static bool pack(const tc_buffer *buffer, int64_t first, int64_t count, void *packed) {
    const tc_type_facts *type = &buffer->type->type;
    int place = 0;
    memset(packed, 0, (size_t)(count * type->size));
    return PMPI_Pack(buffer->start + first * type->extent, (int)count,
                     TC_HANDLE(MPI_Datatype, buffer->type), packed, (int)(count * type->size),
                     &place, MPI_COMM_SELF) == MPI_SUCCESS;
}

typedef bool reading(const tc_buffer *buffer, int64_t bytes, uint64_t *digest);

static bool read_guarded(tc_thread *thread, reading *read_buffer, const tc_buffer *buffer,
                         int64_t bytes, uint64_t *digest) {
    sigjmp_buf on_fault;
    if (sigsetjmp(on_fault, 0)) {
        thread->on_fault = NULL;
        return false;
    }
    thread->on_fault = &on_fault;
    atomic_signal_fence(memory_order_seq_cst);
    const bool was_read = read_buffer(buffer, bytes, digest);
    atomic_signal_fence(memory_order_seq_cst);
    thread->on_fault = NULL;
    return was_read;
}

/* The run's secret, so that a raw folder does not let anyone test a guess at a payload. */
static uint64_t seed(void) {
    static _Atomic uint64_t known;
    const char *text = known ? NULL : getenv(TC_SEED_VARIABLE);
    if (text) known = strtoull(text, NULL, 16);
    return known;
}

static bool read_whole(const tc_buffer *buffer, int64_t bytes, uint64_t *digest) {
    const tc_type_facts *type = &buffer->type->type;
    if (!bytes || (buffer->type->predefined_name && type->size == type->extent)) {
        *digest = XXH3_64bits_withSeed(buffer->start, (size_t)bytes, seed());
        return true;
    }
    const int64_t step = TC_MIN(buffer->count, TC_MAX(1, PACKED_AT_ONCE / type->size));
    void *packed = can_pack(buffer) ? malloc((size_t)(step * type->size)) : NULL;
    XXH3_state_t state = {0};
    XXH3_64bits_reset_withSeed(&state, seed());
    for (int64_t first = 0; packed && bytes; first += step) {
        const int64_t count = TC_MIN(step, buffer->count - first);
        if (!pack(buffer, first, count, packed)) break;
        const int64_t used = TC_MIN(bytes, count * type->size);
        XXH3_64bits_update(&state, packed, (size_t)used);
        bytes -= used;
    }
    free(packed);
    *digest = XXH3_64bits_digest(&state);
    return !bytes;
}

void tc_log_digest(tc_thread *thread, tc_record_kind kind, int64_t request, const tc_buffer *buffer,
                   int64_t bytes) {
    if (!has_type(buffer)) return;
    const int64_t size = buffer->type->type.size;
    if (bytes < 0 || bytes > buffer->count * size) bytes = buffer->count * size;
    tc_buffer used = *buffer;
    used.count = bytes ? (bytes + size - 1) / size : 0;
    uint64_t digest = 0;
    if ((!bytes || has_readable_ends(thread, &used)) &&
        read_guarded(thread, read_whole, &used, bytes, &digest))
        TC_PUT_FACT(&thread->stream, kind, request, (int64_t)digest);
}

/* A small buffer is read whole. Of a large one, some pieces from the first byte to the last. */
static bool read_sample(const tc_buffer *buffer, int64_t bytes, uint64_t *digest) {
    const tc_type_facts *type = &buffer->type->type;
    const char *first = first_byte(buffer);
    char gathered[LARGEST_PACKED_SAMPLE];
    if (type->size != type->true_extent || (buffer->count > 1 && type->size != type->extent)) {
        if (bytes > LARGEST_PACKED_SAMPLE || !buffer->start)
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): MPI_BOTTOM plus an address. */
            *digest = (uint8_t)*first << 8 | (uint8_t)*last_byte(buffer);
        else if (can_pack(buffer) && pack(buffer, 0, buffer->count, gathered))
            *digest = XXH3_64bits(gathered, (size_t)bytes);
        else
            *digest = 0;
    } else if (bytes <= 2 * PIECES * PIECE) {
        *digest = XXH3_64bits(first, (size_t)bytes);
    } else {
        for (int64_t i = 0; i < PIECES; i++)
            memcpy(gathered + i * PIECE, first + (bytes - PIECE) * i / (PIECES - 1), PIECE);
        *digest = XXH3_64bits(gathered, PIECES * PIECE);
    }
    return true;
}

static int64_t bytes_of(const tc_buffer *buffer) {
    return buffer->count * buffer->type->type.size;
}

void tc_begin_watch(tc_thread *thread, tc_watch *watch, int64_t id) {
    const tc_buffer *buffer = &watch->buffer;
    const bool is_sampled =
        has_type(buffer) && bytes_of(buffer) > 0 && has_readable_ends(thread, buffer) &&
        read_guarded(thread, read_sample, buffer, bytes_of(buffer), &watch->sample);
    watch->id = is_sampled ? id : 0;
}

/* A buffer that can no longer be read was given back to the system, which is a change too. */
void tc_end_watch(tc_thread *thread, tc_watch *watch) {
    const tc_buffer *buffer = &watch->buffer;
    uint64_t sample = 0;
    if (watch->id && has_type(buffer) &&
        (!read_guarded(thread, read_sample, buffer, bytes_of(buffer), &sample) ||
         sample != watch->sample))
        TC_PUT_FACT(&thread->stream, TC_FACT_MODIFIED, watch->id);
    watch->id = 0;
}
