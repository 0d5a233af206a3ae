/* A signature is taken as a string with one letter for each byte: the predefined type that the byte
 * belongs to. It is never written out. A polynomial hash of any prefix follows from the counts, so
 * the first difference of two such strings is found by bisection. */
#include "model/signatures.h"

#include "base/text.h"

#include <string.h>

/* No message is longer. */
#define MOST_BYTES (UINT64_C(1) << 62)

enum {
    MOST_DEPTH = 1000,
    MOST_UNTYPED_RUNS = 1000, /* Past so many, the comparison gives up. */
};

/* The hash of some bytes is the sum of letter * BASE^offset. `shift` is BASE^length. */
typedef struct {
    uint64_t sum, shift;
} hash;

#define MODULUS ((UINT64_C(1) << 61) - 1)
#define BASE UINT64_C(0x0b5ad4eceda1ce2b)
#define EMPTY_HASH ((hash){0, 1})

/* A unit, `count` times over. The unit is a list of items, or one byte of the type `name`. */
struct tc_signature_item {
    const char *name;
    const tc_signature_item *items;
    size_t item_count;
    uint64_t count, unit_bytes, start; /* `start` is its offset in the list that holds it. */
    hash unit, before;                 /* `before` is that of the list up to `start`. */
    bool is_untyped;                   /* It has no type but MPI_BYTE and MPI_PACKED. */
};
typedef tc_signature_item item;

static uint64_t multiply(uint64_t a, uint64_t b) {
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return ((uint64_t)(product & MODULUS) + (uint64_t)(product >> 61)) % MODULUS;
}

static hash join(hash left, hash right) {
    return (hash){(left.sum + multiply(left.shift, right.sum)) % MODULUS,
                  multiply(left.shift, right.shift)};
}

static hash repeat(hash unit, uint64_t count) {
    hash whole = EMPTY_HASH;
    for (; count; count >>= 1, unit = join(unit, unit))
        if (count & 1) whole = join(whole, unit);
    return whole;
}

/* Parsing. */

typedef struct {
    const char *at;
    tc_arena *arena;
    TC_ARRAY(item) items; /* Those of the open lists, the outermost first. */
} parser;

static bool take(parser *p, char wanted) {
    if (*p->at != wanted) return false;
    p->at++;
    return true;
}

static bool take_number(parser *p, uint64_t *number) {
    const char *start = p->at;
    for (*number = 0; *p->at >= '0' && *p->at <= '9'; p->at++) {
        if (*number > MOST_BYTES / 10) return false;
        *number = *number * 10 + (uint64_t)(*p->at - '0');
    }
    return p->at > start;
}

/* MPI has two names for these types. */
static const char *usual_name(const char *name) {
    if (!strcmp(name, "MPI_LONG_LONG_INT")) return "MPI_LONG_LONG";
    return strcmp(name, "MPI_C_COMPLEX") ? name : "MPI_C_FLOAT_COMPLEX";
}

static bool take_predefined(parser *p, item *out) {
    const size_t length = strcspn(p->at, ": ()*;");
    char *written = TC_ARENA_NEW(p->arena, char, length + 1);
    memcpy(written, p->at, length);
    p->at += length;
    uint64_t size;
    if (!length || !take(p, ':') || !take_number(p, &size)) return false;
    out->name = usual_name(written);
    out->is_untyped = !strcmp(written, "MPI_BYTE") || !strcmp(written, "MPI_PACKED");
    out->unit = (hash){tc_hash_text(TC_HASH_START, out->name) % MODULUS, BASE};
    out->unit_bytes = 1;
    return !__builtin_mul_overflow(out->count, size, &out->count);
}

/* Adds the item to its list, which is the unit of `owner`. */
static bool add_item(parser *p, item *owner, item added) {
    uint64_t bytes;
    if (__builtin_mul_overflow(added.count, added.unit_bytes, &bytes) ||
        bytes > MOST_BYTES - owner->unit_bytes)
        return false;
    if (!bytes) return true;
    added.start = owner->unit_bytes;
    added.before = owner->unit;
    owner->unit = join(owner->unit, repeat(added.unit, added.count));
    owner->unit_bytes += bytes;
    owner->is_untyped &= added.is_untyped;
    owner->item_count++;
    TC_PUSH(p->items, added);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded. */
static bool take_list(parser *p, item *owner, uint32_t depth) {
    owner->unit = EMPTY_HASH;
    owner->is_untyped = true;
    do {
        item next = {0};
        if (depth > MOST_DEPTH || !take_number(p, &next.count) || !take(p, '*')) return false;
        const bool is_sound = take(p, '(') ? take_list(p, &next, depth + 1) && take(p, ')')
                                           : take_predefined(p, &next);
        if (!is_sound || !add_item(p, owner, next)) return false;
    } while (take(p, ' '));
    if (!owner->item_count) return true;
    p->items.count -= owner->item_count;
    owner->items =
        tc_arena_copy(p->arena, &p->items.items[p->items.count], owner->item_count, sizeof(item));
    return true;
}

/* NULL for what is no signature. */
static const item *parse(tc_arena *arena, const char *text) {
    parser p = {.at = text, .arena = arena};
    item whole = {0};
    const bool is_sound = take_list(&p, &whole, 0) && (!*p.at || *p.at == ';') && whole.unit_bytes;
    TC_RELEASE(p.items);
    if (!is_sound) return NULL;
    whole.count = MOST_BYTES / whole.unit_bytes + 1;
    return tc_arena_copy(arena, &whole, 1, sizeof whole);
}

/* Comparing. */

/* What a signature has at one offset. */
typedef struct {
    uint64_t sum_before;
    const char *name;
    uint64_t untyped_until; /* The end of the untyped bytes around it, or 0. */
} position;

static position position_in(const item *at, uint64_t offset) {
    position found = {0};
    hash before = EMPTY_HASH;
    for (uint64_t left = offset;;) {
        if (at->is_untyped && !found.untyped_until)
            found.untyped_until = offset - left + at->count * at->unit_bytes;
        before = join(before, repeat(at->unit, left / at->unit_bytes));
        if (at->name) break;
        left %= at->unit_bytes;
        size_t next = 0;
        TC_BISECT(next, at->item_count, at->items[next].start <= left);
        at = &at->items[next - 1];
        left -= at->start;
        before = join(before, at->before);
    }
    found.sum_before = before.sum;
    found.name = at->name;
    return found;
}

/* It stays the same for as long as the two have the same letters. */
static uint64_t sum_difference(const item *a, const item *b, uint64_t offset) {
    return (position_in(a, offset).sum_before + MODULUS - position_in(b, offset).sum_before) %
           MODULUS;
}

/* The first byte from `from` on at which the letters differ, or MOST_BYTES. */
static uint64_t next_difference(const item *a, const item *b, uint64_t from) {
    /* Periodic strings that agree for the sum of their periods agree for ever (Fine and Wilf). */
    const uint64_t end = TC_MIN(from + a->unit_bytes + b->unit_bytes, MOST_BYTES);
    const uint64_t so_far = sum_difference(a, b, from);
    if (sum_difference(a, b, end) == so_far) return MOST_BYTES;
    size_t offset = from;
    TC_BISECT(offset, end, sum_difference(a, b, offset + 1) == so_far);
    return offset;
}

/* Its answer holds for a message that is longer than `offset`. A shorter one agrees. */
static tc_type_comparison compare_whole(const item *a, const item *b) {
    if (!a || !b) return (tc_type_comparison){.agreement = TC_TYPES_UNKNOWN};
    uint64_t offset = 0;
    for (uint32_t run = 0; run < MOST_UNTYPED_RUNS; run++) {
        if (offset < MOST_BYTES) offset = next_difference(a, b, offset);
        if (offset >= MOST_BYTES) return (tc_type_comparison){.agreement = TC_TYPES_AGREE};
        const position in_a = position_in(a, offset), in_b = position_in(b, offset);
        if (!in_a.untyped_until && !in_b.untyped_until)
            return (tc_type_comparison){TC_TYPES_DIFFER, offset, in_a.name, in_b.name};
        offset = TC_MAX(in_a.untyped_until, in_b.untyped_until);
        /* Both are back at their starts, so the rest only repeats. */
        if (offset % a->unit_bytes == 0 && offset % b->unit_bytes == 0) offset = MOST_BYTES;
    }
    return (tc_type_comparison){.agreement = TC_TYPES_UNKNOWN, .offset = offset};
}

static uint32_t number_of(tc_signature_cache *cache, const char *text) {
    const uint32_t number = tc_map_number(&cache->by_text, (uintptr_t)text, 0);
    if (number == cache->signatures.count)
        TC_PUSH(cache->signatures, text ? parse(&cache->arena, text) : NULL);
    return number;
}

tc_type_comparison tc_compare_signatures(tc_signature_cache *cache, const char *first,
                                         const char *second, uint64_t bytes) {
    const uint32_t a = number_of(cache, first), b = number_of(cache, second);
    const uint32_t pair = tc_map_number(&cache->by_pair, a, b);
    if (pair == cache->comparisons.count)
        TC_PUSH(cache->comparisons,
                compare_whole(cache->signatures.items[a], cache->signatures.items[b]));
    const tc_type_comparison whole = cache->comparisons.items[pair];
    return bytes > whole.offset ? whole : (tc_type_comparison){.agreement = TC_TYPES_AGREE};
}

void tc_signature_cache_free(tc_signature_cache *cache) {
    tc_map_free(&cache->by_text);
    tc_map_free(&cache->by_pair);
    TC_RELEASE(cache->signatures);
    TC_RELEASE(cache->comparisons);
    tc_arena_free(&cache->arena);
}
