/* The memory that one process has attached to its dynamic windows. */
#ifndef TC_MATCH_WINDOWS_ATTACHMENTS_H
#define TC_MATCH_WINDOWS_ATTACHMENTS_H

#include "match/windows/access.h"
#include "match/windows/calls.h"

typedef struct {
    uint32_t window;
    tc_byte_range bytes;
    int64_t reach;             /* The greatest end of it and of those before it in its window. */
    const tc_remark *detached; /* For the last time, or NULL. */
} tc_attachment;

typedef TC_ARRAY(tc_attachment) tc_attachments;

/* Release them with TC_RELEASE. */
tc_attachments tc_list_attachments(const tc_window_calls *calls);

/* Whether each byte of the access lies in memory that was not yet detached for good at `time`.
 * If one does not, `*detached` is the call that detached it, or NULL if it was never attached. */
bool tc_is_attached(const tc_attachments *attachments, const tc_placed_access *placed,
                    uint64_t time, const tc_remark **detached);

#endif
