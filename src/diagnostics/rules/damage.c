#include "diagnostics/draft.h"

enum { MOST_FILES = 1000, MOST_STEPS = 64 };

/* A killed job has neither file, and that is what `unfinished` says. */
static tc_damage_cause archive_file_damage(const tc_archive *archive, bool of_anchor) {
    if (tc_archive_is_unfinished(archive)) return TC_SOUND;
    return of_anchor ? archive->anchor_damage : archive->definitions_damage;
}

static void check(tc_tallies *tallies) {
    const tc_facts *facts = tallies->facts;
    for (int of_anchor = 0; of_anchor < 2; of_anchor++) {
        const tc_damage_cause cause = archive_file_damage(&facts->trace.archive, of_anchor);
        if (cause) tc_tally_archive(tallies, cause, 1);
    }
    for (size_t i = 0; i < facts->damage.count; i++) {
        const tc_damage *damage = &facts->damage.items[i];
        tc_tally_sighting(tallies, tc_key_of_archive(damage->cause),
                          &(tc_sighting){.at = damage->last, .partner = damage->last_communication},
                          1);
    }
}

static json_t *file_entry(tc_draft *draft, const char *path, uint64_t whole_bytes,
                          uint64_t file_bytes) {
    return json_pack("{s:s, s:I, s:I}", "path", tc_valid_utf8(draft->arena, path), "bytes",
                     (json_int_t)file_bytes, "whole_bytes", (json_int_t)whole_bytes);
}

static json_t *location_entry(tc_draft *draft, const tc_damage *damage) {
    const tc_trace *trace = &draft->facts->trace;
    char path[TC_PATH_SIZE];
    tc_location_path(&trace->archive, tc_location_id(trace, damage->last.location),
                     damage->file == TC_IN_EVENTS ? TC_EVENT_FILE : TC_DEFINITION_FILE, path);
    json_t *entry = file_entry(draft, path, damage->whole_bytes, damage->file_bytes);
    const tc_example last = tc_example_of(draft, &damage->last, NULL);
    json_t *call_path = json_array();
    for (size_t i = 0; i < last.depth; i++)
        json_array_append_new(call_path, json_string(last.call_path[i]));
    json_object_set_new(entry, "rank",
                        last.rank == TC_ABSENT ? json_null() : json_integer(last.rank));
    if (damage->was_mended) json_object_set_new(entry, "mended", json_true());
    json_object_set_new(entry, "events", json_integer((json_int_t)damage->last.number));
    json_object_set_new(entry, "last_call_path", call_path);
    const tc_event *communication = &damage->last_communication;
    json_object_set_new(entry, "last_communication",
                        communication->kind
                            ? json_string(tc_example_of(draft, communication, NULL).action)
                            : json_null());
    return entry;
}

/* With no names to show, the last message says more than the last event. */
static void add_last_step(tc_draft *draft, const tc_damage *damage) {
    const char *events = tc_counted(draft->arena, damage->last.number, "event");
    if (!damage->last.number)
        tc_add_step(draft, &damage->last, "nothing could be read");
    else if (damage->last.path == TC_EMPTY_PATH && damage->last_communication.kind)
        tc_add_step(draft, &damage->last_communication,
                    TC_SAY(draft, "the last message in its %s", events));
    else
        tc_add_step(draft, &damage->last,
                    tc_plural(damage->last.number, "its only whole event",
                              TC_SAY(draft, "the last of %s", events)));
}

typedef struct {
    uint64_t reached; /* The time of its last event. */
    const tc_damage *damage;
} ending;

/* The clocks of a killed job were never synchronized. They differ if the ranks seem to begin
 * further apart than any of them ran. */
static bool share_a_clock(const tc_trace *trace) {
    uint64_t latest_start = 0, longest = 0;
    for (size_t p = 0; p < trace->processes.count; p++) {
        const tc_process_facts *process = &trace->processes.items[p];
        if (!process->events) continue;
        latest_start = TC_MAX(latest_start, process->first_time);
        longest = TC_MAX(longest, process->last_time - process->first_time);
    }
    return !trace->definitions.guessed || latest_start - trace->first_time <= longest;
}

static int by_time_reached(const void *a, const void *b) {
    const ending *x = a, *y = b;
    return x->reached != y->reached ? TC_COMPARE(x->reached, y->reached)
                                    : TC_COMPARE(x->damage, y->damage);
}

/* The ranks that got least far come first: the others may only have been waiting for them. */
static void add_last_steps(tc_draft *draft) {
    const tc_trace *trace = &draft->facts->trace;
    const bool is_one_clock = share_a_clock(trace);
    TC_ARRAY(ending) endings = {0};
    for (size_t i = 0; i < draft->facts->damage.count; i++) {
        const tc_damage *damage = &draft->facts->damage.items[i];
        if (damage->cause != draft->cause) continue;
        const uint64_t start =
            is_one_clock
                ? 0
                : trace->processes.items[tc_process_of(trace, damage->last.location)].first_time;
        TC_PUSH(
            endings,
            (ending){damage->last.number ? TC_MAX(damage->last.time, start) - start : 0, damage});
    }
    TC_SORT(endings, by_time_reached);
    for (size_t i = 0; i < TC_MIN(endings.count, MOST_STEPS); i++)
        add_last_step(draft, endings.items[i].damage);
    draft->first_step_is_culprit = true;
    if (endings.count > 1 && draft->steps.count && endings.items[0].reached &&
        endings.items[0].reached < endings.items[1].reached)
        draft->steps.items->label = TC_SAY(draft, "got least far: %s", draft->steps.items->label);
    TC_RELEASE(endings);
}

static json_t *list_files(tc_draft *draft) {
    const tc_archive *archive = &draft->facts->trace.archive;
    json_t *files = json_array();
    if (archive_file_damage(archive, true) == draft->cause)
        json_array_append_new(files,
                              file_entry(draft, archive->anchor_path, 0, archive->anchor_bytes));
    if (archive_file_damage(archive, false) == draft->cause)
        json_array_append_new(files, file_entry(draft, archive->definitions_path,
                                                archive->whole_definitions_bytes,
                                                archive->definitions_bytes));
    const size_t most = TC_MAX(MOST_FILES, draft->tally->sightings.count);
    for (size_t i = 0; i < draft->facts->damage.count && json_array_size(files) < most; i++) {
        const tc_damage *damage = &draft->facts->damage.items[i];
        if (damage->cause != draft->cause) continue;
        json_array_append_new(files, location_entry(draft, damage));
    }
    return files;
}

static const char *where_it_breaks(const tc_draft *draft, const json_t *file) {
    const uint64_t bytes = (uint64_t)json_integer_value(json_object_get(file, "bytes"));
    const uint64_t whole = (uint64_t)json_integer_value(json_object_get(file, "whole_bytes"));
    if (json_object_get(file, "mended"))
        return draft->cause == TC_MISSING     ? "was missing before it was mended"
               : draft->cause == TC_TRUNCATED ? "was cut off before it was mended"
                                              : "was garbled before it was mended";
    if (draft->cause == TC_MISSING) return "is missing";
    if (draft->cause == TC_TRUNCATED)
        return bytes ? TC_SAY(draft, "is cut off after %s", tc_counted(draft->arena, bytes, "byte"))
                     : "is empty";
    return whole ? TC_SAY(draft, "is garbled after byte %s", tc_grouped(draft->arena, whole))
                 : "is garbled";
}

static const char *consequence(const tc_draft *draft) {
    if (draft->definitions->guessed && !draft->definitions->ranks_known)
        return "the file names do not show which thread (location) belongs to which rank, so no "
               "message could be paired";
    if (draft->definitions->guessed)
        return "without the archive's main *.def file, functions, communicators and the clock's "
               "speed are unknown (1 tick counts as 1 ns). Peers were taken as ranks of "
               "MPI_COMM_WORLD, and messages left without a partner are unchecked";
    if (!draft->tally->ranks.count)
        return "every event could still be read, but other tools will refuse the archive";
    return "what is whole was checked. Messages whose partner may be in the lost part are "
           "unchecked, and are not blamed on the program";
}

static const char *advice(const tc_draft *draft, bool was_mended) {
    if (was_mended)
        return "other tools can read this copy. For what is lost, copy the original again, or "
               "record again";
    if (draft->cause == TC_UNFINISHED)
        return "the recorder writes the rest when the program ends, so let it reach MPI_Finalize: "
               "raise the job's time limit, or make the run shorter. The job's log says why it was "
               "killed";
    if (draft->cause == TC_MISSING)
        return "copy the archive again, with all files in its folder. If the original lacks them "
               "too, record again";
    /* Nothing can be mended without the global definitions. */
    return TC_SAY(
        draft, "copy the archive again. If the original is %s%s",
        draft->cause == TC_TRUNCATED
            ? "cut too, the disk or quota filled up, or the job ended while it wrote"
            : "garbled too, check the file system and record again",
        draft->definitions->guessed ? "" : ". --mend DIR writes a copy that other tools can read");
}

static void describe(tc_draft *draft) {
    static const char *const causes[] = {NULL, "missing", "truncated", "corrupt", "unfinished"};
    tc_finding *finding = draft->finding;
    json_t *files = list_files(draft), *first = json_array_get(files, 0);
    finding->cause = causes[draft->cause];
    finding->note = consequence(draft);
    finding->help = advice(draft, json_object_get(first, "mended"));
    const char *ranks = draft->tally->ranks.count ? TC_SAY(draft, " (%s)", tc_on_ranks(draft)) : "";
    if (draft->cause == TC_UNFINISHED)
        finding->message = TC_SAY(
            draft,
            "the run was killed before it finished its trace: only the event files of %s are there",
            tc_on_ranks(draft));
    else
        finding->message = TC_SAY(
            draft, "`%s` %s%s%s", json_string_value(json_object_get(first, "path")),
            where_it_breaks(draft, first),
            finding->count == 1 ? ""
                                : TC_SAY(draft, ", and %s likewise",
                                         tc_counted(draft->arena, finding->count - 1, "more file")),
            ranks);
    tc_set_detail(draft, "files", files);
    add_last_steps(draft);
    draft->label = "the last whole event";
    draft->partner_label = "its last communication";
}

const tc_rule tc_rule_damaged_archive = {
    .id = "damaged-archive",
    .family = TC_COVERAGE,
    .severity = TC_WARNING,
    .blame = TC_FILES,
    .summary = "files of the archive are missing, cut or garbled",
    .counts = "files",
    .explanation =
        "Every whole event before the damage is still checked, and a real fault among them still "
        "fails the gate. Records whose partner may be lost are unchecked. `details.files` gives "
        "each file, where it breaks and the rank's last call path, for the first 1,000 files or "
        "`--examples`.\n"
        "Causes `missing`, `truncated` and `corrupt` say what is wrong with the files. A location "
        "whose local definitions are lost, while others have theirs, is not counted at all, since "
        "its ids mean nothing.\n"
        "Cause `unfinished`: a killed job left event files and no definitions. Without the global "
        "definitions, records pair by their ids as written, peers are taken as world ranks, "
        "leftovers are unchecked, and every other finding is only a note.",
    .check_whole = check,
    .describe = describe,
};
