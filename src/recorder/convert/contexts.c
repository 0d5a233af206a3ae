/* A call's context: its place, with the arguments that seldom change there. */
#include "base/text.h"
#include "recorder/convert/process.h"

#include <string.h>

static void describe_type(tc_process_state *p, tc_datatype *type, uint32_t *properties) {
    if (!type) return;
    if (!type->words_id) {
        type->words_id = tc_string(p, type->words);
        type->signature_id = type->size > 0 ? tc_string(p, type->signature) : 0;
    }
    properties[0] = type->signature_id;
    properties[1] = type->words_id;
}

static uint32_t assertions_in_words(tc_process_state *p, int64_t assertions) {
    static const char *const names[] = {"NOCHECK", "NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED"};
    p->text.count = 0;
    for (size_t i = 0; i < TC_LENGTH(names); i++)
        if (assertions >> i & 1)
            tc_append_text(&p->text, "%sMPI_MODE_%s", p->text.count ? " " : "", names[i]);
    return p->text.count ? tc_string(p, p->text.items) : 0;
}

static void describe_data(tc_process_state *p, const tc_logged_call *call, uint32_t *properties) {
    const tc_action action = call->call->action;
    const bool has_one_type = !tc_takes(call, 'T') && (action == TC_DOES_COLLECTIVE ||
                                                       tc_takes(call, 'B') || tc_takes(call, 'P'));
    const bool is_in_place = action == TC_DOES_COLLECTIVE && tc_takes(call, 'T');
    const char send = is_in_place && tc_argument(call, 'b') == TC_IN_PLACE ? 'T' : 't';
    const char receive = has_one_type || tc_argument(call, 'B') == TC_IN_PLACE ? 't' : 'T';
    if (call->sides & TC_SEND_SIDE)
        describe_type(p, tc_type_in(call, send), &properties[TC_SEND_SIGNATURE]);
    if (call->sides & TC_RECEIVE_SIDE)
        describe_type(p, tc_type_in(call, receive), &properties[TC_RECEIVE_SIGNATURE]);
    tc_datatype *target =
        action == TC_DOES_TRANSFER ? tc_type_in(call, tc_takes(call, 'E') ? 'E' : 't') : NULL;
    if (target && !target->layout_id)
        target->layout_id = tc_string(p, tc_layout_text(p->arena, target));
    if (target) properties[TC_TARGET_LAYOUT] = target->layout_id;
    describe_type(p, target, &properties[TC_TARGET_SIGNATURE]);
    const tc_entity *operator= tc_handle(call, 'o');
    if (operator) properties[TC_OPERATOR_NAME] = tc_string(p, operator->name ? operator->name : "user");
}

const tc_context *tc_context_of_call(tc_process_state *p, const tc_logged_call *call) {
    uint32_t properties[TC_PROPERTY_COUNT] = {0};
    const tc_action action = call->call->action;
    if (action != TC_DOES_MAKE && action != TC_DOES_COMPLETE) describe_data(p, call, properties);
    if (tc_argument(call, 'a'))
        properties[TC_ASSERTIONS] = assertions_in_words(p, tc_argument(call, 'a'));
    const tc_entity *message = tc_handle(call, 'M');
    properties[TC_WILDCARDS] = message && message->posted_at
                                   ? message->posted_at->properties[TC_WILDCARDS]
                                   : (tc_argument(call, 'P') == TC_ANY ? TC_ANY_SOURCE : 0) |
                                         (tc_argument(call, 'G') == TC_ANY ? TC_ANY_TAG : 0);
    tc_call_site *site = call->site;
    if (!site->latest || memcmp(site->latest->properties, properties, sizeof properties) != 0)
        site->latest = tc_catalog_call(p->catalog, site->caller, site->call, properties);
    return site->latest;
}
