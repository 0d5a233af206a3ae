#include "recorder/rank/stacks.h"
#include "base/numbers.h"

#define UNW_LOCAL_ONLY
#include <errno.h>
#include <libunwind.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SITES = 1 << 14 };

typedef struct {
    uintptr_t address;
    struct dl_phdr_info info;
} module_search;

static int holds_address(struct dl_phdr_info *info, size_t size, void *user) {
    (void)size;
    module_search *search = user;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->info = *info;
            return 1;
        }
    }
    return 0;
}

/* The name is NULL for code that no file holds, and empty for the program itself. */
static struct dl_phdr_info module_at(uintptr_t address) {
    module_search search = {.address = address};
    dl_iterate_phdr(holds_address, &search);
    return search.info;
}

static void put_build_id(tc_stream *stream, const struct dl_phdr_info *module) {
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_NOTE || segment->p_align > 4) continue;
        const char *at = (const char *)(module->dlpi_addr + segment->p_vaddr);
        for (const char *end = at + segment->p_memsz; at + sizeof(ElfW(Nhdr)) < end;) {
            const ElfW(Nhdr) *note = (const void *)at;
            const char *content = at + sizeof *note + ((note->n_namesz + 3) & ~3U);
            if (note->n_type == NT_GNU_BUILD_ID && strcmp(at + sizeof *note, "GNU") == 0) {
                tc_put_text(stream, content, note->n_descsz);
                return;
            }
            at = content + ((note->n_descsz + 3) & ~3U);
        }
    }
    tc_put_text(stream, "", 0);
}

static uint32_t define_module(tc_modules *known, tc_stream *stream,
                              const struct dl_phdr_info *module) {
    const char *name = module->dlpi_name ? module->dlpi_name : "";
    uint64_t key = (uintptr_t)module->dlpi_phdr;
    for (const char *at = name; *at; at++)
        key = tc_mix(key) + (uint8_t)*at;
    for (uint32_t age = 1; age <= TC_MIN(known->count, TC_LENGTH(known->keys)); age++)
        if (known->keys[(known->count - age) % TC_LENGTH(known->keys)] == key)
            return known->count - age;
    char path[PATH_MAX];
    if (!module->dlpi_name || *name == '/' || !realpath(*name ? name : "/proc/self/exe", path))
        *stpncpy(path, name, sizeof path - 1) = '\0';
    tc_put(stream, TC_RECORD_MODULE);
    tc_put_text(stream, path, strlen(path));
    put_build_id(stream, module);
    known->keys[known->count % TC_LENGTH(known->keys)] = key;
    return known->count++;
}

static tc_unwound_frame frame_at(unw_cursor_t *cursor, uintptr_t address) {
    unw_save_loc_t saved = {0};
    unw_word_t pointer = 0;
    unw_get_save_loc(cursor, UNW_REG_IP, &saved);
    if (unw_get_reg(cursor, UNW_REG_SP, &pointer) != 0) pointer = 0;
    return (tc_unwound_frame){address, pointer,
                              .slot = saved.type == UNW_SLT_MEMORY ? (void *)saved.u.addr : NULL,
                              .module = TC_NONE};
}

/* A step takes two system calls, and a new stack mostly ends like the one before it. */
static bool take_outer_frames(tc_unwound_stack *found, const tc_unwound_stack *earlier) {
    const tc_unwound_frame *last = &found->frames[found->count - 1], *same = earlier->frames,
                           *end = same + earlier->count;
    while (same < end &&
           (same->stack_pointer != last->stack_pointer || same->address != last->address))
        same++;
    if (same == end || !last->stack_pointer || earlier->count == TC_MOST_FRAMES) return false;
    for (const tc_unwound_frame *at = same + 1; at < end; at++)
        if (!at->slot || *at->slot != at->address) return false;
    while (++same < end && found->count < TC_MOST_FRAMES)
        found->frames[found->count++] = *same;
    return true;
}

/* From `caller` outward, or from the frame that a signal interrupted, or else all. `earlier` may be
 * NULL. */
static void unwind(tc_unwound_stack *found, const void *caller, const tc_unwound_stack *earlier) {
    unw_context_t context;
    unw_cursor_t cursor;
    found->count = 0;
    unw_getcontext(&context);
    if (unw_init_local(&cursor, &context) != 0) return;
    bool has_begun = !caller, was_interrupted = false;
    while (found->count < TC_MOST_FRAMES && unw_step(&cursor) > 0) {
        unw_word_t address = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        has_begun |= address == (uintptr_t)caller;
        if (!caller && !was_interrupted && unw_is_signal_frame(&cursor) > 0) {
            /* No call precedes this address, so it is moved to where a return address would be. */
            was_interrupted = true;
            found->count = 0;
            address++;
        }
        if (!has_begun) continue;
        found->frames[found->count++] = frame_at(&cursor, address);
        if (earlier && take_outer_frames(found, earlier)) return;
    }
}

static void define_modules(tc_unwound_stack *found, tc_modules *known, tc_stream *stream) {
    for (tc_unwound_frame *at = found->frames; at < found->frames + found->count; at++) {
        if (at->module != TC_NONE) continue;
        const struct dl_phdr_info module = module_at(at->address - 1);
        at->module = define_module(known, stream, &module);
        at->offset = at->address - 1 - module.dlpi_addr;
    }
}

static void put_frames(tc_stream *stream, const tc_unwound_stack *found) {
    tc_put(stream, found->count);
    for (uint32_t i = 0; i < found->count; i++) {
        tc_put(stream, found->frames[i].module);
        tc_put(stream, (int64_t)found->frames[i].offset);
    }
}

static void forget_sites(tc_sites *sites) {
    for (size_t i = 0; i < TC_LENGTH(sites->buckets); i++)
        for (tc_site *site; (site = sites->buckets[i]); free(site))
            sites->buckets[i] = site->next;
    sites->kept = 0;
}

TC_OUT_OF_LINE static tc_site *add_site(tc_sites *sites, tc_site **bucket, tc_stream *stream,
                                        tc_call_id call, const void *caller, const void *frame) {
    const int error = errno;
    tc_unwound_stack found;
    unwind(&found, caller, &sites->latest);
    if (!found.count)
        found.frames[found.count++] = (tc_unwound_frame){(uintptr_t)caller, .module = TC_NONE};
    if (sites->kept == MOST_SITES) forget_sites(sites);
    tc_site *site = malloc(sizeof *site + found.count * sizeof *site->returns);
    if (!site) return NULL;
    *site = (tc_site){*bucket, caller, frame, 0, sites->defined++, call, 0};
    for (uint32_t i = 1; i < found.count; i++) {
        if (!found.frames[i].slot) continue;
        site->returns[site->depth].slot = found.frames[i].slot;
        site->returns[site->depth++].address = *found.frames[i].slot;
    }
    sites->kept++;
    define_modules(&found, &sites->modules, stream);
    sites->latest = found;
    tc_put(stream, TC_RECORD_SITE);
    tc_put_text(stream, tc_calls[call].name, strlen(tc_calls[call].name));
    tc_put_text(stream, tc_calls[call].roles, strlen(tc_calls[call].roles));
    put_frames(stream, &found);
    tc_put(stream, TC_RECORD_STACK);
    tc_put(stream, found.count);
    for (uint32_t i = 0; i < found.count; i++)
        tc_put(stream, (int64_t)found.frames[i].stack_pointer);
    errno = error;
    return *bucket = site;
}

/* Inner frames come first, so each slot that is read belongs to a frame that exists. */
static inline bool is_in_place(const tc_site *site) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < site->depth; i++)
        if (*site->returns[i].slot != site->returns[i].address) return false;
    return true;
}

tc_site *tc_site_of(tc_sites *sites, tc_stream *stream, tc_call_id call, const void *caller,
                    const void *frame) {
    const uint64_t hash = ((uintptr_t)caller + 5 * (uintptr_t)frame) * UINT64_C(0x9e3779b97f4a7c15);
    tc_site **bucket = &sites->buckets[(hash >> 40) % TC_LENGTH(sites->buckets)];
    for (tc_site **link = bucket, *site; (site = *link); link = &site->next) {
        if (site->caller != caller || site->frame != frame || site->call != call ||
            !is_in_place(site))
            continue;
        if (link == bucket) return site;
        *link = site->next;
        site->next = *bucket;
        return *bucket = site;
    }
    return add_site(sites, bucket, stream, call, caller, frame);
}

void tc_put_ending(tc_stream *stream, tc_record_kind kind, int code) {
    /* Only one thread at a time writes an ending, and its stack may be nearly full. */
    static tc_unwound_stack found;
    static tc_modules known;
    const uint64_t time = tc_ticks();
    /* First without frames, since unwinding a damaged stack can be the end of the process. */
    for (int has_frames = 0; has_frames < 2; has_frames++) {
        found.count = known.count = 0;
        if (has_frames) unwind(&found, NULL, NULL);
        tc_rewind(stream, 0);
        stream->time = 0;
        define_modules(&found, &known, stream);
        tc_put_time(stream, tc_encode(tc_room(stream), kind), time);
        tc_put(stream, code);
        put_frames(stream, &found);
        tc_commit(stream);
    }
}

static bool is_library_of_mpi(uintptr_t address) {
    static const char *const prefixes[] = {"recorder-for-", "libmpi.", "libmpich.", "libmpi_cray.",
                                           "libmpi_gnu",    "mca_",    "libmca_",   "libopen-pal",
                                           "libopen-rte",   "libucs.", "libhcoll."};
    const char *path = module_at(address).dlpi_name;
    const char *slash = path ? strrchr(path, '/') : NULL;
    for (size_t i = 0; slash && i < TC_LENGTH(prefixes); i++)
        if (strncmp(slash + 1, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

bool tc_is_inside_mpi(const void *code) {
    /* An address, and the answer in the lowest bit. */
    static _Atomic uintptr_t answers[1 << 12];
    const uintptr_t address = (uintptr_t)code;
    _Atomic uintptr_t *slot = &answers[(address ^ address >> 12) % TC_LENGTH(answers)];
    uintptr_t answer = atomic_load_explicit(slot, memory_order_relaxed);
    if (answer >> 1 != address) *slot = answer = address << 1 | is_library_of_mpi(address);
    return answer & 1;
}
