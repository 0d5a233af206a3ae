#include "mpi_model.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* The start or the end of an operation. Each rank makes its calls in the order of `when`. */
typedef struct {
    uint32_t when, operation;
    bool starts, ends;
} step;

typedef struct {
    tc_model *model;
    uint64_t *seed;
    uint32_t now, disorder, nonblocking_share, synchronous_share, lengths;
    step steps[2 * TC_MODEL_OPERATIONS];
    uint32_t step_count;
} generator;

static uint32_t below(const generator *g, uint32_t bound) {
    return tc_test_random(g->seed, bound);
}

static bool is_named(const tc_model_operation *operation, const char *name) {
    return strcmp(operation->name, name) == 0;
}

static void add(generator *g, tc_model_operation operation, uint32_t when) {
    const uint32_t index = g->model->count++;
    const bool blocks = operation.kind == TC_MODEL_COLLECTIVE
                            ? operation.tag
                            : below(g, 100) >= g->nonblocking_share;
    g->model->operations[index] = operation;
    g->steps[g->step_count++] = (step){when, index, true, blocks};
    if (!blocks) g->steps[g->step_count++] = (step){when + below(g, 40), index, false, true};
}

static void add_message(generator *g, uint32_t from, uint32_t to, uint32_t comm, uint32_t tag) {
    const char *name = below(g, 100) < g->synchronous_share ? "Ssend"
                       : below(g, 8)                        ? "Send"
                                                            : "Bsend";
    g->now += 10;
    add(g,
        (tc_model_operation){TC_MODEL_SEND, name, from, to, comm, tag,
                             .bytes = 8 + 8 * below(g, g->lengths)},
        g->now + below(g, g->disorder));
    add(g, (tc_model_operation){TC_MODEL_RECEIVE, "Recv", to, from, comm, .tag = tag},
        g->now + below(g, g->disorder));
}

static void add_collective(generator *g) {
    static const char *const names[] = {"Barrier", "Bcast",     "Scatter",   "Reduce",
                                        "Gather",  "Allreduce", "Alltoallv", "Scan"};
    static const uint32_t comms[] = {TC_TEST_WORLD, TC_MODEL_LOOSE, TC_MODEL_BRIDGE};
    tc_model_operation member = {TC_MODEL_COLLECTIVE, .first_member = g->model->count};
    member.comm = comms[below(g, 3)];
    member.name = names[below(g, TC_LENGTH(names) - (member.comm == TC_MODEL_BRIDGE))];
    member.peer = below(g, g->model->ranks);
    member.tag = below(g, 100) >= g->nonblocking_share; /* All members block, or none. */
    member.bytes = below(g, 8) ? 8 : 0;
    g->now += 10;
    for (member.rank = 0; member.rank < g->model->ranks; member.rank++)
        add(g, member, g->now);
}

/* Most messages go from rank 0 to rank 1, or back on some way, so that like ones meet. */
static void add_move(generator *g) {
    const uint32_t ranks = g->model->ranks, move = below(g, 12);
    const uint32_t comm = below(g, 2) ? TC_TEST_WORLD : TC_MODEL_LOOSE;
    if (move < 5) {
        add_message(g, 0, 1, TC_MODEL_LOOSE, 0);
    } else if (move < 8) {
        add_message(g, 1, 0, comm, 0);
    } else if (move == 8) {
        add_message(g, 1, ranks - 1, comm, 0);
        add_message(g, ranks - 1, 0, comm, 0);
    } else if (move == 9) {
        const uint32_t from = below(g, ranks), to = below(g, ranks);
        add_message(g, from, to, comm, below(g, 2));
    } else {
        add_collective(g);
    }
}

static int by_when(const void *a, const void *b) {
    const step *x = a, *y = b;
    if (x->when != y->when) return TC_COMPARE(x->when, y->when);
    return x->operation != y->operation ? TC_COMPARE(x->operation, y->operation)
                                        : TC_COMPARE(y->starts, x->starts);
}

/* The name of the one call that makes both steps, or NULL. */
static const char *joint_call(const generator *g, const step *first, const step *second) {
    if (!first || !first->ends || !second->ends || below(g, 2)) return NULL;
    if (!first->starts && !second->starts) return below(g, 4) ? "Waitall" : "Waitsome";
    const tc_model_operation *operations = g->model->operations;
    return first->starts && second->starts && is_named(&operations[first->operation], "Send") &&
                   is_named(&operations[second->operation], "Recv")
               ? "Sendrecv"
               : NULL;
}

static void form_calls(generator *g) {
    static const char *const waits[] = {"Wait", "Wait", "Wait", "Waitall", "Waitany", "Test"};
    tc_model *model = g->model;
    const step *last[TC_MODEL_RANKS] = {0};
    tc_sort(g->steps, g->step_count, sizeof(step), by_when);
    for (const step *next = g->steps; next < g->steps + g->step_count; next++) {
        tc_model_operation *operation = &model->operations[next->operation];
        const char *joint = joint_call(g, last[operation->rank], next);
        model->call_counts[operation->rank] += !joint;
        const uint32_t call = model->call_counts[operation->rank] - 1;
        model->calls[operation->rank][call].name =
            joint || next->starts ? joint : waits[below(g, TC_LENGTH(waits))];
        if (next->starts) operation->start = call;
        if (next->ends) operation->end = call;
        last[operation->rank] = next;
    }
}

bool tc_model_same_channel(const tc_model_operation *a, const tc_model_operation *b) {
    const bool alike = a->kind == b->kind;
    return a->kind != TC_MODEL_COLLECTIVE && b->kind != TC_MODEL_COLLECTIVE && a->comm == b->comm &&
           a->tag == b->tag && a->rank == (alike ? b->rank : b->peer) &&
           a->peer == (alike ? b->peer : b->rank);
}

static uint32_t place_on_channel(const tc_model *model, const tc_model_operation *operation) {
    uint32_t place = 0;
    for (const tc_model_operation *o = model->operations; o < model->operations + model->count; o++)
        place += o->kind == operation->kind && o->start < operation->start &&
                 tc_model_same_channel(o, operation);
    return place;
}

void tc_model_generate(tc_model *model, uint64_t *seed) {
    static const uint32_t shares[] = {0, 20, 50, 90}, disorders[] = {1, 15, 40};
    generator g = {.model = model, .seed = seed};
    *model = (tc_model){.ranks = 2 + below(&g, TC_MODEL_RANKS - 1)};
    g.disorder = disorders[below(&g, TC_LENGTH(disorders))];
    g.nonblocking_share = shares[below(&g, TC_LENGTH(shares))];
    g.synchronous_share = shares[below(&g, TC_LENGTH(shares))];
    g.lengths = 1 + below(&g, 3);
    for (uint32_t moves = 3 + below(&g, 8); moves--;)
        add_move(&g);
    form_calls(&g);
    for (uint32_t i = 0; i < model->count; i++)
        for (uint32_t j = 0; j < model->count; j++) {
            const tc_model_operation *a = &model->operations[i], *b = &model->operations[j];
            if (a->kind != b->kind && tc_model_same_channel(a, b) &&
                place_on_channel(model, a) == place_on_channel(model, b))
                model->partners[i] = j;
        }
}

static bool needs_data_of(const tc_model_operation *member, uint32_t other) {
    if (member->comm == TC_MODEL_BRIDGE && member->rank % 2 == other % 2) return false;
    if (is_named(member, "Barrier")) return true;
    if (!member->bytes || is_named(member, "Alltoallv")) return false;
    if (is_named(member, "Bcast") || is_named(member, "Scatter")) return other == member->peer;
    if (is_named(member, "Reduce") || is_named(member, "Gather"))
        return member->rank == member->peer;
    if (is_named(member, "Scan"))
        return member->comm == TC_MODEL_LOOSE ? other > member->rank : other < member->rank;
    return true;
}

static bool has_started(const tc_model *model, const uint32_t *at, uint32_t index) {
    return at[model->operations[index].rank] >= model->operations[index].start;
}

/* `at` is the call that each rank is in. */
static bool can_end(const tc_model *model, const uint32_t *at, uint32_t index, bool buffers) {
    const tc_model_operation *operation = &model->operations[index];
    const char *call = model->calls[operation->rank][operation->end].name;
    const bool insists =
        !buffers && (!call || strcmp(call, "Wait") == 0 || strcmp(call, "Waitall") == 0 ||
                     strcmp(call, "Sendrecv") == 0);
    if (operation->kind != TC_MODEL_COLLECTIVE)
        return is_named(operation, "Bsend") || (is_named(operation, "Send") && !insists) ||
               has_started(model, at, model->partners[index]);
    for (uint32_t rank = 0; rank < model->ranks; rank++)
        if ((insists || needs_data_of(operation, rank)) &&
            !has_started(model, at, operation->first_member + rank))
            return false;
    return true;
}

bool tc_model_run(tc_model *model, bool buffers) {
    uint32_t at[TC_MODEL_RANKS] = {0}, clock = 1, unfinished = 0;
    for (bool moved = true; moved;) {
        moved = false;
        unfinished = 0;
        for (uint32_t rank = 0; rank < model->ranks; rank++) {
            bool is_ready = at[rank] < model->call_counts[rank];
            unfinished += is_ready;
            for (uint32_t i = 0; is_ready && i < model->count; i++)
                if (model->operations[i].rank == rank && model->operations[i].end == at[rank])
                    is_ready = can_end(model, at, i, buffers);
            if (!is_ready) continue;
            tc_model_call *call = &model->calls[rank][at[rank]++];
            call[0].left = call[1].entered = ++clock;
            moved = true;
        }
    }
    /* The calls that a deadlock keeps from ending still get times, so that they can be written. */
    for (uint32_t rank = 0; rank < model->ranks; rank++)
        for (tc_model_call *call = &model->calls[rank][at[rank]];
             call < &model->calls[rank][model->call_counts[rank]]; call++)
            call[0].left = call[1].entered = ++clock;
    return !unfinished;
}

static uint32_t peer_as_written(const tc_model *model, const tc_model_operation *operation) {
    if (operation->comm == TC_MODEL_LOOSE) return model->ranks - 1 - operation->peer;
    if (operation->comm != TC_MODEL_BRIDGE) return operation->peer;
    if (operation->peer == operation->rank) return OTF2_COLLECTIVE_ROOT_SELF;
    return operation->peer % 2 == operation->rank % 2 ? OTF2_COLLECTIVE_ROOT_THIS_GROUP
                                                      : operation->peer / 2;
}

static void write_call(FILE *out, const tc_model *model, uint32_t rank, uint32_t index) {
    const tc_model_call *call = &model->calls[rank][index];
    if (call->name) fprintf(out, " %s", call->name);
    /* By kind, since Sendrecv names its receiver first. */
    for (uint32_t kind = TC_MODEL_SEND; kind <= TC_MODEL_COLLECTIVE; kind++)
        for (uint32_t i = 0; i < model->count; i++) {
            const tc_model_operation *o = &model->operations[i];
            if (o->rank != rank || o->kind != kind) continue;
            if (o->start != index && o->end == index) fprintf(out, " %u", i);
            if (o->start != index) continue;
            if (o->end != index)
                fprintf(out, " I%c%s id=%u", tolower(o->name[0]), o->name + 1, i);
            else if (!call->name)
                fprintf(out, " %s", o->name);
            const bool receives = kind == TC_MODEL_RECEIVE;
            fprintf(out,
                    receives && call->name ? " %u Comm=%u Tag=%u Bytes=%u"
                                           : " %u comm=%u tag=%u bytes=%u",
                    peer_as_written(model, o), o->comm, o->tag,
                    model->operations[receives ? model->partners[i] : i].bytes);
        }
    fprintf(out, " at=%u until=%u;", call->entered, call->left);
}

static void write_script(FILE *out, const tc_model *model) {
    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        fprintf(out, "%s%u:", rank ? " | " : "", rank);
        for (uint32_t call = 0; call < model->call_counts[rank]; call++)
            write_call(out, model, rank, call);
    }
}

void tc_model_print(const tc_model *model) {
    printf("\n    ");
    write_script(stdout, model);
}

tc_test_result *tc_model_check(const tc_model *model, tc_test_options options) {
    static const uint64_t reversed[] = {3, 2, 1, 0}, even[] = {0, 2}, odd[] = {1, 3};
    tc_test_trace *trace = tc_test_stage((tc_test_setup){.ranks = model->ranks});
    tc_test_comm(trace, "loose", model->ranks, reversed + TC_MODEL_RANKS - model->ranks);
    const uint32_t evens = tc_test_comm(trace, "even", (model->ranks + 1) / 2, even);
    tc_test_intercomm(trace, "bridge", evens, tc_test_comm(trace, "odd", model->ranks / 2, odd));
    for (uint32_t rank = 0; rank < model->ranks; rank++)
        tc_test_declare_by_attribute(tc_test_rank(trace, rank), TC_MODEL_LOOSE,
                                     "mpi_assert_allow_overtaking", "true");
    char *script = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&script, &size);
    write_script(out, model);
    fclose(out);
    tc_test_play(trace, script);
    free(script);
    return tc_test_check(trace, options);
}
