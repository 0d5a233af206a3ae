/* Gives records the sequence numbers that follow their call as parameters, one each, in order. */
#ifndef TC_READER_REQUESTS_NUMBERING_H
#define TC_READER_REQUESTS_NUMBERING_H

#include "model/store.h"

typedef struct {
    tc_store_writer *writer;
    uint32_t index;
} tc_unnumbered;

/* Of one thread. Starts as {0}. */
typedef struct {
    uint64_t call;
    TC_ARRAY(tc_unnumbered) records; /* What that call wrote. */
    size_t next;
} tc_numbering;

TC_OUT_OF_LINE void tc_await_number(tc_numbering *numbering, uint64_t call, tc_store_writer *writer,
                                    uint32_t index);
TC_OUT_OF_LINE void tc_give_number(tc_numbering *numbering, uint64_t number);

#endif
