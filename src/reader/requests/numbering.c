#include "reader/requests/numbering.h"

void tc_await_number(tc_numbering *numbering, uint64_t call, tc_store_writer *writer,
                     uint32_t index) {
    if (numbering->call != call) {
        numbering->call = call;
        numbering->records.count = numbering->next = 0;
    }
    TC_PUSH(numbering->records, (tc_unnumbered){writer, index});
}

void tc_give_number(tc_numbering *numbering, uint64_t number) {
    if (numbering->next == numbering->records.count) return;
    const tc_unnumbered next = numbering->records.items[numbering->next++];
    if (tc_is_numbered((tc_record){&next.writer->store, next.index})) return;
    tc_draft_record draft = tc_reopen_record(next.writer, next.index);
    tc_put(&draft, TC_FIELD_IS_NUMBERED, true);
    tc_put(&draft, TC_FIELD_SEQUENCE_NUMBER, number);
    tc_close_record(&draft);
}
