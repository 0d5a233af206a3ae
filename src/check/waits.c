#include "check/waits.h"

#include "mend/find_correction.h"
#include "waits/analysis.h"

static uint64_t along_curve(const void *correction, uint32_t process, uint64_t time) {
    return tc_corrected(tc_curve_of(correction, process), time);
}

bool tc_explain_waits(tc_facts *facts, tc_wait_analysis *analysis) {
    tc_timing *timing = &facts->timing;
    const bool are_off = timing->worst > facts->tolerance;
    tc_correction correction = {0};
    tc_clocks clocks = tc_shifted_clocks(timing->offsets, facts->trace.processes.count);
    if (are_off && timing->fault == TC_CLOCK_DRIFT) {
        tc_find_correction(facts, false, &correction);
        clocks = (tc_clocks){.correct = along_curve, .context = &correction};
        tc_measure_waiting(&facts->replay, &clocks, timing);
    }
    const bool are_corrected = are_off && timing->fault != TC_CLOCKS_UNEXPLAINED;
    tc_analyze_waits(&facts->trace, &facts->pairs, timing, are_corrected ? &clocks : NULL,
                     are_off ? timing->residual : timing->worst, analysis);
    const bool agree = !are_off || (are_corrected && !correction.still_early);
    tc_correction_free(&correction);
    return agree;
}
