#include "diagnostics/pictures/pictures.h"

void tc_collect_pictures(tc_facts *facts, tc_report *report) {
    tc_pictures *pictures = TC_ARENA_NEW(&report->arena, tc_pictures, 1);
    pictures->facts = facts;
    pictures->matrix = tc_collect_matrix(facts, &report->arena);
    tc_collect_timelines(&facts->trace, report, pictures);
    report->pictures = pictures;
}
