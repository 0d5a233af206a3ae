#include "mend/correction.h"

void tc_add_line(tc_correction *correction, tc_span span, int64_t offset, int64_t rise) {
    TC_PUSH(correction->knots, (tc_knot){span.first, offset});
    TC_PUSH(correction->knots, (tc_knot){span.last, offset + rise});
    TC_PUSH(correction->ends, correction->knots.count);
}

void tc_correction_free(tc_correction *correction) {
    TC_RELEASE(correction->knots);
    TC_RELEASE(correction->ends);
}
