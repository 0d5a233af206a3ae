/* Reads an archive's global definitions, and resolves the references between them. */
#ifndef TC_READER_DEFINITIONS_READ_DEFINITIONS_H
#define TC_READER_DEFINITIONS_READ_DEFINITIONS_H

#include "reader/definitions/definitions.h"

/* Guesses from the file names when the definitions are damaged, and notes that in `archive`. Free
 * `*definitions` in either case. */
tc_status tc_definitions_read(tc_archive *archive, tc_definitions *definitions, tc_error *err);

#endif
