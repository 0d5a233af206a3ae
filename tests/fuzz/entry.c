/* libFuzzer's entry point. */
#include "guards.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *broken = tc_broken_promise(bytes, size);
    if (!broken) return 0;
    fprintf(stderr, "broken promise: %s\n", broken);
    abort();
}
