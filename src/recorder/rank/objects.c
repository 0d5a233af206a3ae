#include "recorder/rank/objects.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 16 };

static tc_object *_Atomic buckets[1 << BUCKET_BITS];
static _Atomic int64_t next_id = TC_FIRST_ID;
static tc_object *predefined[160];
static size_t predefined_count;

static inline tc_word trimmed(tc_handle_kind kind, tc_word handle) {
    return tc_is_narrow(kind) ? (uint32_t)handle : handle;
}

static inline tc_object *_Atomic *bucket_of(tc_word handle) {
    return &buckets[handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

tc_object *tc_find_object(tc_handle_kind kind, tc_word handle) {
    handle = trimmed(kind, handle);
    tc_object *best = NULL;
    for (tc_object *at = *bucket_of(handle); at; at = at->next)
        if (at->handle == handle && at->kind == kind &&
            (!best || (at->references > 0 && (best->references <= 0 || at->id > best->id))))
            best = at;
    return best;
}

int64_t tc_new_id(void) {
    return atomic_fetch_add_explicit(&next_id, 1, memory_order_relaxed);
}

int64_t tc_new_quick_id(void) {
    enum { BATCH = 64 };
    static _Thread_local struct {
        int64_t next, end;
    } own __attribute__((tls_model("initial-exec")));
    if (own.next == own.end) {
        own.next = atomic_fetch_add_explicit(&next_id, BATCH, memory_order_relaxed);
        own.end = own.next + BATCH;
    }
    return own.next++;
}

tc_object *tc_add_object(tc_handle_kind kind, tc_word handle, bool is_exclusive) {
    handle = trimmed(kind, handle);
    for (tc_object *_Atomic *bucket = bucket_of(handle);;) {
        tc_object *first = *bucket, *freed = NULL;
        for (tc_object *at = first; at; at = at->next) {
            if (at->handle != handle || at->kind != kind) continue;
            if (at->references <= 0)
                freed = at;
            else if (is_exclusive)
                return NULL;
        }
        if (freed) {
            if (atomic_exchange(&freed->references, 1) > 0) continue;
            freed->id = is_exclusive ? tc_new_quick_id() : tc_new_id();
            return freed;
        }
        tc_object *fresh = calloc(1, sizeof *fresh);
        if (!fresh) return NULL;
        fresh->next = first;
        fresh->handle = handle;
        fresh->kind = kind;
        fresh->references = 1;
        fresh->id = tc_new_id();
        if (atomic_compare_exchange_strong(bucket, &first, fresh)) return fresh;
        free(fresh);
    }
}

/* Of two names for one handle the first stays. A type that MPI lacks is MPI_DATATYPE_NULL. */
static void add_predefined(tc_handle_kind kind, tc_word handle, const char *name) {
    tc_object *object = tc_add_object(kind, handle, true);
    if (!object || predefined_count == TC_LENGTH(predefined)) return;
    object->predefined_name = name;
    predefined[predefined_count++] = object;
}

static void add_invalid(tc_handle_kind kind, tc_word null_handle) {
    tc_object *null = tc_add_object(kind, null_handle, true), *zero = tc_add_object(kind, 0, true);
    if (null) null->id = TC_NULL_HANDLE;
    if (zero) zero->id = TC_NULL_POINTER;
}

#define ADD(kind, name) add_predefined(kind, (tc_word)(MPI_##name), "MPI_" #name)
#define TYPE(name) add_predefined(TC_DATATYPE, (tc_word)(MPI_##name), "MPI_" #name)
#define OPERATOR(name) add_predefined(TC_OPERATOR, (tc_word)(MPI_##name), "MPI_" #name)

static void add_predefined_types(void) {
    TYPE(CHAR), TYPE(SIGNED_CHAR), TYPE(UNSIGNED_CHAR), TYPE(BYTE), TYPE(PACKED), TYPE(WCHAR);
    TYPE(SHORT), TYPE(UNSIGNED_SHORT), TYPE(INT), TYPE(UNSIGNED), TYPE(LONG), TYPE(UNSIGNED_LONG);
    TYPE(LONG_LONG), TYPE(UNSIGNED_LONG_LONG), TYPE(FLOAT), TYPE(DOUBLE), TYPE(LONG_DOUBLE);
    TYPE(INT8_T), TYPE(INT16_T), TYPE(INT32_T), TYPE(INT64_T), TYPE(UINT8_T), TYPE(UINT16_T);
    TYPE(UINT32_T), TYPE(UINT64_T), TYPE(C_BOOL), TYPE(AINT), TYPE(OFFSET), TYPE(COUNT);
    TYPE(C_FLOAT_COMPLEX), TYPE(C_COMPLEX), TYPE(C_DOUBLE_COMPLEX), TYPE(C_LONG_DOUBLE_COMPLEX);
    TYPE(CXX_BOOL), TYPE(CXX_FLOAT_COMPLEX), TYPE(CXX_DOUBLE_COMPLEX);
    TYPE(CXX_LONG_DOUBLE_COMPLEX), TYPE(FLOAT_INT), TYPE(DOUBLE_INT), TYPE(LONG_INT), TYPE(2INT);
    TYPE(SHORT_INT), TYPE(LONG_DOUBLE_INT), TYPE(CHARACTER), TYPE(LOGICAL), TYPE(INTEGER);
    TYPE(REAL), TYPE(DOUBLE_PRECISION), TYPE(COMPLEX), TYPE(DOUBLE_COMPLEX), TYPE(2REAL);
    TYPE(2DOUBLE_PRECISION), TYPE(2INTEGER);
#ifdef MPI_INTEGER8
    TYPE(INTEGER1), TYPE(INTEGER2), TYPE(INTEGER4), TYPE(INTEGER8), TYPE(REAL4), TYPE(REAL8);
    TYPE(COMPLEX8), TYPE(COMPLEX16);
#endif
#ifdef MPI_REAL16
    TYPE(REAL16);
#endif
#ifdef MPI_COMPLEX32
    TYPE(COMPLEX32);
#endif
#ifdef MPI_LOGICAL8
    TYPE(LOGICAL1), TYPE(LOGICAL2), TYPE(LOGICAL4), TYPE(LOGICAL8);
#endif
#ifdef MPICH
    TYPE(LB), TYPE(UB);
#endif
}

void tc_add_predefined_objects(void) {
    add_invalid(TC_COMM, (tc_word)MPI_COMM_NULL);
    add_invalid(TC_DATATYPE, (tc_word)MPI_DATATYPE_NULL);
    add_invalid(TC_GROUP, (tc_word)MPI_GROUP_NULL);
    add_invalid(TC_OPERATOR, (tc_word)MPI_OP_NULL);
    add_invalid(TC_WINDOW, (tc_word)MPI_WIN_NULL);
    add_invalid(TC_REQUEST, (tc_word)MPI_REQUEST_NULL);
    add_invalid(TC_FILE, (tc_word)MPI_FILE_NULL);
    add_invalid(TC_INFO, (tc_word)MPI_INFO_NULL);
    add_invalid(TC_MESSAGE, (tc_word)MPI_MESSAGE_NULL);
    ADD(TC_COMM, COMM_WORLD), ADD(TC_COMM, COMM_SELF), ADD(TC_GROUP, GROUP_EMPTY);
    ADD(TC_INFO, INFO_ENV), ADD(TC_MESSAGE, MESSAGE_NO_PROC);
    OPERATOR(MAX), OPERATOR(MIN), OPERATOR(SUM), OPERATOR(PROD), OPERATOR(LAND), OPERATOR(BAND);
    OPERATOR(LOR), OPERATOR(BOR), OPERATOR(LXOR), OPERATOR(BXOR), OPERATOR(MINLOC);
    OPERATOR(MAXLOC), OPERATOR(REPLACE), OPERATOR(NO_OP);
    add_predefined_types();
}

void tc_measure_type(tc_object *type) {
    MPI_Datatype handle = TC_HANDLE(MPI_Datatype, type);
    MPI_Count size = 0, lb = 0, extent = 0, true_lb = 0, true_extent = 0;
    PMPI_Type_size_x(handle, &size);
    PMPI_Type_get_extent_x(handle, &lb, &extent);
    PMPI_Type_get_true_extent_x(handle, &true_lb, &true_extent);
    type->type = (tc_type_facts){size, extent, true_lb, true_extent, false};
}

void tc_log_predefined_objects(tc_stream *stream) {
    for (size_t i = 0; i < predefined_count; i++) {
        tc_object *object = predefined[i];
        int64_t values[4] = {object->kind, object->id};
        if (object->kind == TC_DATATYPE) {
            tc_measure_type(object);
            object->type.is_committed = true;
            values[2] = object->type.size;
            values[3] = object->type.extent;
        }
        tc_put_named_fact(stream, TC_FACT_PREDEFINED, values, TC_LENGTH(values),
                          object->predefined_name);
    }
}
