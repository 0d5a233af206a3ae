/* A crash is blamed on the archive only where it happened inside libotf2. */
#include "harness.h"

#include "check/crash.h"

#include <otf2/otf2.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

static sigjmp_buf after_crash;
static const char *volatile explanation;

static void explain_and_go_on(int number) {
    explanation = tc_explain_crash(number);
    siglongjmp(after_crash, 1);
}

static bool blames_archive(void (*crash)(void *forbidden), tc_stage stage) {
    enum { SIZE = 4096 };
    void *forbidden = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction former;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = explain_and_go_on}, &former);
    tc_progress_begin(stage, 0);
    explanation = NULL;
    if (!sigsetjmp(after_crash, 1)) crash(forbidden);
    sigaction(SIGSEGV, &former, NULL);
    munmap(forbidden, SIZE);
    CU_ASSERT_PTR_NOT_NULL(explanation);
    return explanation && strstr(explanation, "garbled");
}

static void crash_in_libotf2(void *forbidden) {
    OTF2_AttributeList_GetNumberOfElements(forbidden);
}

static void crash_in_own_code(void *forbidden) {
    *(volatile char *)forbidden = 1;
}

static void crashing_callback(uint64_t local, uint64_t global, void *forbidden) {
    (void)local, (void)global;
    crash_in_own_code(forbidden);
}

static OTF2_IdMap *map;

static void crash_in_a_callback(void *forbidden) {
    OTF2_IdMap_Traverse(map, crashing_callback, forbidden);
}

static void only_libotf2_while_reading_blames_the_archive(void) {
    map = OTF2_IdMap_Create(OTF2_ID_MAP_SPARSE, 1);
    OTF2_IdMap_AddIdPair(map, 1, 2);
    CU_ASSERT_TRUE(blames_archive(crash_in_libotf2, TC_STAGE_READING));
    CU_ASSERT_FALSE(blames_archive(crash_in_libotf2, TC_STAGE_WRITING));
    CU_ASSERT_FALSE(blames_archive(crash_in_own_code, TC_STAGE_READING));
    CU_ASSERT_FALSE(blames_archive(crash_in_a_callback, TC_STAGE_READING));
    OTF2_IdMap_Free(map);
}

TC_TEST_MAIN(TC_TEST(only_libotf2_while_reading_blames_the_archive))
