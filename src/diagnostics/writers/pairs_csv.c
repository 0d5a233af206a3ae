#include "diagnostics/writers/pairs_csv.h"

#include "base/counting_sort.h"
#include "base/workers.h"

#include <string.h>

enum { BATCH = 1 << 16, LINES_PER_PIECE = 2048, LONGEST_LINE = 320 };

/* `order` is the send's place among all events, by location id. */
typedef struct {
    uint64_t order;
    uint32_t inbox, receive;
} entry;

typedef struct {
    uint64_t order, send_event, receive_event, bytes, send_time, receive_time;
    uint32_t send_location, receive_location, comm, tag, basis;
} row;

static int by_order(const void *a, const void *b) {
    return TC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Where each location's events begin, and last where all end. */
static uint64_t *number_events(const tc_trace *trace) {
    const size_t count = trace->locations.count;
    struct {
        uint64_t id;
        size_t index;
    } *by_id = tc_alloc(count, sizeof *by_id);
    for (size_t i = 0; i < count; i++) {
        by_id[i].id = trace->definitions.locations.items[i].id;
        by_id[i].index = i;
    }
    tc_sort(by_id, count, sizeof *by_id, by_order);
    uint64_t *first = TC_NEW(uint64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        first[by_id[i].index] = first[count];
        first[count] += trace->locations.items[by_id[i].index].events + 1;
    }
    tc_free(by_id);
    return first;
}

/* A radix sort, since qsort alone would take longer than the whole check. It writes to as many
 * places at once as there are digits, and under a budget each of those holds a piece of scratch
 * file in memory. */
static entry *sort_entries(entry *entries, size_t count, uint64_t limit) {
    enum { BITS = 8, DIGITS = 1 << BITS };
    entry *spare = TC_NEW(entry, count);
    for (int shift = 0; shift < 64 && limit >> shift; shift += BITS) {
        size_t starts[DIGITS + 2];
        TC_COUNTING_SORT(starts, DIGITS, i, count, (entries[i].order >> shift) % DIGITS, place,
                         spare[place] = entries[i]);
        entry *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    tc_free(spare);
    return entries;
}

static entry *list_own_pairs(const tc_facts *facts, size_t *count) {
    const tc_pairs *pairs = &facts->pairs;
    uint64_t *first = number_events(&facts->trace);
    size_t receives = 0;
    for (uint32_t p = 0; p < pairs->inbox_count; p++)
        receives += pairs->inboxes[p].receives->count;
    entry *entries = TC_NEW(entry, receives);
    for (uint32_t p = 0; p < pairs->inbox_count; p++)
        for (uint32_t i = 0; i < pairs->inboxes[p].receives->count; i++) {
            const tc_record send = tc_partner_of(&pairs->inboxes[p], i);
            if (send.store)
                entries[(*count)++] =
                    (entry){first[tc_location_of(send)] + tc_event_number(send), p, i};
        }
    entries = sort_entries(entries, *count, first[facts->trace.locations.count]);
    tc_free(first);
    return entries;
}

static row row_of(const tc_facts *facts, entry pair) {
    const tc_inbox *inbox = &facts->pairs.inboxes[pair.inbox];
    const tc_record send = tc_send_of(inbox, pair.receive),
                    receive = tc_receive_in(inbox, pair.receive);
    return (row){pair.order,
                 tc_event_number(send),
                 tc_event_number(receive),
                 tc_bytes_of(send),
                 tc_time_of(send),
                 tc_time_of(receive),
                 tc_location_of(send),
                 tc_location_of(receive),
                 tc_comm_of(send),
                 tc_tag_of(send),
                 tc_basis_of(&facts->replay, inbox, pair.receive)};
}

/* printf would take five times as long as all the rest. */
static char *put_digits(char *end, uint64_t number, int at_least) {
    char digits[20];
    int count = 0;
    do {
        digits[count++] = (char)('0' + number % 10);
        number /= 10;
    } while (number || count < at_least);
    while (count)
        *end++ = digits[--count];
    return end;
}

static char *put_seconds(char *end, double seconds) {
    if (seconds < 0) *end++ = '-', seconds = -seconds;
    uint64_t whole = (uint64_t)seconds,
             nanoseconds = (uint64_t)((seconds - (double)whole) * 1e9 + 0.5);
    whole += nanoseconds / 1000000000;
    end = put_digits(end, whole, 1);
    *end++ = '.';
    return put_digits(end, nanoseconds % 1000000000, 9);
}

static char *put_row(char *end, const tc_definitions *definitions, const row *pair) {
    static const char *const bases[] = {
        [TC_BY_ORDER] = ",order\n",     [TC_BY_SEQUENCE] = ",sequence\n",
        [TC_BY_LENGTH] = ",length\n",   [TC_BY_PROMISE] = ",promised\n",
        [TC_BY_CONTENT] = ",content\n", [TC_UNDETERMINED] = ",undetermined\n",
        [TC_RACED] = ",undetermined\n"};
    const tc_location *sender = &definitions->locations.items[pair->send_location];
    const tc_location *receiver = &definitions->locations.items[pair->receive_location];
    const uint64_t numbers[] = {tc_comm_id(definitions, pair->comm),
                                sender->process,
                                receiver->process,
                                pair->tag,
                                sender->id,
                                pair->send_event,
                                receiver->id,
                                pair->receive_event,
                                pair->bytes};
    for (size_t i = 0; i < TC_LENGTH(numbers); i++) {
        end = put_digits(end, numbers[i], 1);
        *end++ = ',';
    }
    end = put_seconds(end, tc_seconds_since_start(definitions, pair->send_time));
    *end++ = ',';
    end = put_seconds(end, tc_seconds_since_start(definitions, pair->receive_time));
    return stpcpy(end, bases[pair->basis]);
}

static void write_rows(FILE *out, const tc_definitions *definitions, const row *rows,
                       size_t count) {
#pragma omp parallel
    {
        char *text = TC_NEW(char, (size_t)TC_MIN(count, LINES_PER_PIECE) * LONGEST_LINE);
#pragma omp for ordered schedule(dynamic)
        for (size_t first = 0; first < count; first += LINES_PER_PIECE) {
            char *end = text;
            for (size_t i = first; i < TC_MIN(count, first + LINES_PER_PIECE); i++)
                end = put_row(end, definitions, &rows[i]);
#pragma omp ordered
            fwrite(text, 1, (size_t)(end - text), out);
        }
        tc_free(text);
    }
}

void tc_write_pairs(FILE *out, const tc_facts *facts) {
    if (out)
        fputs("communicator,sender,receiver,tag,send_location,send_event,receive_location,"
              "receive_event,bytes,send_seconds,receive_seconds,basis\n",
              out);
    size_t count = 0, next = 0;
    entry *entries = list_own_pairs(facts, &count);
    TC_ARRAY(row) rows = {0};
    for (uint64_t limit = 0; limit != UINT64_MAX;) {
        limit = tc_reduce_one(next + BATCH < count ? entries[next + BATCH].order : UINT64_MAX,
                              TC_LEAST);
        const entry *batch = entries + next;
        while (next < count && entries[next].order < limit)
            next++;
        row *own = TC_SCRATCH(rows, (size_t)(entries + next - batch));
#pragma omp parallel for schedule(static)
        for (size_t i = 0; i < rows.count; i++)
            own[i] = row_of(facts, batch[i]);
        TC_GATHER(rows);
        TC_SORT(rows, by_order);
        if (out) write_rows(out, &facts->trace.definitions, rows.items, rows.count);
    }
    TC_RELEASE(rows);
    tc_free(entries);
}
