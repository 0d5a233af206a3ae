/* Guesses the ranks from the names of the event files, where the definitions are lost. */
#ifndef TC_READER_DEFINITIONS_GUESSED_PROCESSES_H
#define TC_READER_DEFINITIONS_GUESSED_PROCESSES_H

#include "reader/definitions/definitions.h"

/* Fills `processes` and `locations` from the names of the event files. */
void tc_guess_processes(const tc_archive *archive, tc_definitions *definitions);

#endif
