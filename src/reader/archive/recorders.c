#include "reader/archive/recorders.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

static const char synchronize[] = "synchronize the nodes' clocks (PTP or NTP) before recording";
static const char report_range[] = "tell the recorder's authors that its declared range is wrong";
static const char report_lengths[] =
    "the recorder should take a receive's length from MPI_Get_count";
static const char record_with_scorep[] = "record with a recent Score-P, which covers more calls";
static const char keep_recording[] = "keep recording on while messages are in flight";

static const tc_recorder unknown = {
    .name = "the recorder",
    .clock_advice = synchronize,
    .range_advice = report_range,
    .length_advice = report_lengths,
    .unrecorded_advice = record_with_scorep,
    .gap_advice = keep_recording,
};

static const tc_recorder recorders[] = {
    {
        .name = "tracecheck-run",
        .creator = "tracecheck-run",
        .records_everything = true,
        .collective_sizes = TC_SIZES_SUMMED,
        .clock_advice = synchronize,
        .range_advice = report_range,
        .length_advice = report_lengths,
        .unrecorded_advice = "such calls reach beyond what one job's trace can show",
        .gap_advice = "give --archive a folder with more room",
    },
    {
        .name = "Score-P",
        .creator = "Score-P",
        .records_exchanges = true,
        .records_completions = true,
        .shares_send_handle = true,
        .collective_sizes = TC_SIZES_SUMMED_IF_COPIED,
        .clock_advice = "Score-P measures offsets only in MPI_Init and MPI_Finalize, so record a "
                        "shorter run or choose a steadier SCOREP_TIMER",
        .range_advice = report_range,
        .length_advice = report_lengths,
        .unrecorded_advice = "no setting of Score-P adds these records. Try a newer version, or "
                             "use calls that it records in the traced build",
        .gap_advice = "call SCOREP_RECORDING_OFF and _ON on all ranks, at points where no message "
                      "is in flight",
    },
    {
        .name = "EZTrace",
        .creator = "EZTrace",
        .mark_region = "EZTrace finalize",
        .omits_completions = true,
        .garbles_completions = true,
        .mistakes_intercomms = true,
        .merges_comms = true,
        .hides_matched_receives = true,
        .collective_sizes = TC_SIZES_BY_ROLE,
        .clock_advice = "EZTrace does not synchronize clocks, so mend each of its traces",
        .range_advice = "EZTrace always declares too short a range, so --rule "
                        "time-out-of-range=note is safe for its traces",
        .length_advice = report_lengths,
        .unrecorded_advice =
            "EZTrace does not record MPI_Sendrecv, MPI_Scan, one-sided calls, intercommunicators "
            "or how requests end: record with Score-P to check them",
        .gap_advice = "call eztrace_stop and eztrace_start where no message is in flight",
    },
    {
        .name = "APEX",
        .creator = "APEX",
        .clock_advice = "APEX does not synchronize clocks, so mend each of its traces",
        .range_advice = report_range,
        .length_advice = "APEX does not know a receive's length",
        .unrecorded_advice = record_with_scorep,
        .gap_advice = keep_recording,
    },
    {
        .name = "TAU",
        .creator = "TAU",
        .omits_requests = true,
        .merges_comms = true,
        .merges_groups = true,
        .buffer_lengths = TC_NONBLOCKING_RECEIVES,
        .clock_advice = "record with TAU_SYNCHRONIZE_CLOCKS=1",
        .range_advice = report_range,
        .length_advice = "TAU may record the size of the receive's buffer",
        .unrecorded_advice = record_with_scorep,
        .gap_advice = keep_recording,
    },
    {
        /* Its converter names no creator, but defines a region for every call that it knows. */
        .name = "sst-dumpi",
        .creator = "sst-dumpi",
        .mark_region = "MPIX_Comm_failure_get_acked",
        .buffer_lengths = TC_ALL_RECEIVES,
        .clock_advice = synchronize,
        .range_advice = report_range,
        .length_advice = "sst-dumpi records the size of the receive's buffer",
        .unrecorded_advice = record_with_scorep,
        .gap_advice = keep_recording,
    },
};

const tc_recorder *tc_recorder_by_creator(const char *creator) {
    for (size_t i = 0; i < TC_LENGTH(recorders); i++)
        if (tc_starts_with(creator, recorders[i].creator)) return &recorders[i];
    return &unknown;
}

const tc_recorder *tc_recorder_by_region(const char *region_name) {
    for (size_t i = 0; i < TC_LENGTH(recorders); i++)
        if (recorders[i].mark_region && strcmp(region_name, recorders[i].mark_region) == 0)
            return &recorders[i];
    return NULL;
}
