/* Sorts any number of fixed-size records in bounded memory, spilling to a temporary file. */
#ifndef CB_BASE_SORTER_H
#define CB_BASE_SORTER_H

#include "base/array.h"
#include "base/diag.h"

enum { CB_SORTER_RUN_RECORDS = 32768 };

/* Ordered by group, then key, then arrival. The other fields belong to the caller. */
typedef struct {
    int64_t group, key;
    uint64_t arrival;
    int64_t a, b, c;
    int32_t pid, kind;
    uint32_t name, flags;
} cb_record;

/* Start from {0}. A failure sticks and cb_sorter_rewind reports it, so adding needs no check. */
typedef struct {
    CB_VEC(cb_record) records;
    uint64_t count, spilled;
    int fd;    /* once any have spilled */
    int error; /* an errno value */
    bool sorted;
    size_t position;
    CB_VEC(struct cb_sorter_run) runs; /* a heap, while reading spilled records */
} cb_sorter;

/* For qsort. */
int cb_compare_records(const void *left, const void *right);
/* Only before the first rewind. */
void cb_sorter_add(cb_sorter *sorter, cb_record record);
/* Starts, or restarts, reading in order. */
bool cb_sorter_rewind(cb_sorter *sorter, cb_diag *diag);
/* False at the end or on a failure, which cb_sorter_check tells apart. */
bool cb_sorter_next(cb_sorter *sorter, cb_record *record);
bool cb_sorter_check(const cb_sorter *sorter, cb_diag *diag);
void cb_sorter_free(cb_sorter *sorter);

/* A sorter that is read with a look at its next record. */
typedef struct {
    cb_sorter sorter;
    cb_record next;
    bool has_next;
} cb_record_queue;

static inline void cb_queue_advance(cb_record_queue *queue) {
    queue->has_next = cb_sorter_next(&queue->sorter, &queue->next);
}

static inline bool cb_queue_restart(cb_record_queue *queue, cb_diag *diag) {
    const bool ok = cb_sorter_rewind(&queue->sorter, diag);
    cb_queue_advance(queue);
    return ok;
}

/* Passes all that sorts before the group and key, and says whether that group has more. */
static inline bool cb_queue_seek(cb_record_queue *queue, int64_t group, int64_t key) {
    while (queue->has_next &&
           (queue->next.group < group || (queue->next.group == group && queue->next.key < key))) {
        cb_queue_advance(queue);
    }
    return queue->has_next && queue->next.group == group;
}

#endif
