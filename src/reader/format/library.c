#include "reader/format/library.h"

#include "base/error.h"

#include <malloc.h>
#include <sys/mman.h>

static _Thread_local OTF2_ErrorCode first_error = OTF2_SUCCESS;

static OTF2_ErrorCode remember_error(void *user, const char *file, uint64_t line,
                                     const char *function, OTF2_ErrorCode code, const char *format,
                                     va_list arguments) {
    (void)user, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
    return code;
}

void tc_library_prepare(void) {
    OTF2_Error_RegisterCallback(remember_error, NULL);
#ifdef M_MMAP_THRESHOLD
    /* The library allocates chunk buffers for every file. This way they are reused. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

void tc_library_trim(void) {
#ifdef M_MMAP_THRESHOLD
    malloc_trim(0);
#endif
}

OTF2_Reader *tc_library_open(const char *anchor_path) {
    first_error = OTF2_SUCCESS;
    OTF2_Reader *reader = OTF2_Reader_Open(anchor_path);
    if (reader && OTF2_Reader_SetSerialCollectiveCallbacks(reader) != OTF2_SUCCESS) {
        OTF2_Reader_Close(reader);
        return NULL;
    }
    return reader;
}

/* The first error since the last call. Later ones only repeat it, less precisely. */
static OTF2_ErrorCode take_error(void) {
    const OTF2_ErrorCode code = first_error;
    first_error = OTF2_SUCCESS;
    return code;
}

/* The library asks for as much memory as a count in the file says. No sound file needs this much
 * at once, so where it can be had, the request that failed was absurd. */
static bool has_spare_memory(void) {
    enum { PLENTY = 512 << 20 };
    void *room = mmap(NULL, PLENTY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, PLENTY) == 0;
}

void tc_library_blame_machine(const char *path) {
    switch (take_error()) {
    case OTF2_ERROR_ENOMEM:
    case OTF2_ERROR_MEM_FAULT:
    case OTF2_ERROR_MEM_ALLOC_FAILED:
        if (has_spare_memory()) return;
        tc_abandon("out of memory while reading `%s`: raise the limit of the shell or job (ulimit "
                   "-v), or use fewer --threads",
                   path);
    case OTF2_ERROR_EMFILE:
    case OTF2_ERROR_ENFILE:
        tc_abandon("cannot open `%s`: too many open files. Raise ulimit -n, or use fewer --threads",
                   path);
    default:
        return;
    }
}
