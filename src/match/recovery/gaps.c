#include "match/recovery/gaps.h"

uint32_t tc_gaps_before_position(const tc_trace *trace, uint32_t process, uint32_t position) {
    const tc_gap *gaps = tc_gaps_of(trace, process);
    size_t g = 0;
    TC_BISECT(g, tc_gap_count(trace, process), gaps[g].receives_before <= position);
    return (uint32_t)g;
}

uint32_t tc_gaps_ended_by(const tc_trace *trace, uint32_t process, uint64_t time) {
    const tc_gap *gaps = tc_gaps_of(trace, process);
    size_t g = 0;
    TC_BISECT(g, tc_gap_count(trace, process), gaps[g].end <= time);
    return (uint32_t)g;
}

bool tc_is_in_gap(const tc_trace *trace, uint32_t process, uint64_t time) {
    const tc_gap *next = tc_gap_at(trace, process, tc_gaps_ended_by(trace, process, time));
    return next && next->begin < time;
}
