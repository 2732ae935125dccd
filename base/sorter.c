#include "base/sorter.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* One sorted stretch of the file, read through its share of the sorter's records. */
struct cb_sorter_run {
    uint64_t next, end;
    cb_record *buffer;
    size_t at, filled;
};

int cb_compare_records(const void *left, const void *right) {
    const cb_record *a = left, *b = right;
    if (a->group != b->group) {
        return a->group < b->group ? -1 : 1;
    }
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void sort_records(cb_sorter *sorter) {
    if (sorter->records.count > 1) {
        cb_sort(sorter->records.items, sorter->records.count, sizeof(cb_record),
                cb_compare_records);
    }
}

static void spill(cb_sorter *sorter) {
    size_t count = sorter->records.count;
    sort_records(sorter);
    sorter->records.count = 0;
    if (sorter->spilled == 0) {
        sorter->fd = cb_open_unnamed(cb_temporary_folder());
    }
    if (sorter->fd < 0 || !cb_write(sorter->fd, sorter->records.items, count * sizeof(cb_record))) {
        sorter->error = errno != 0 ? errno : EIO;
    }
    sorter->spilled += count;
}

void cb_sorter_add(cb_sorter *sorter, cb_record record) {
    if (sorter->error != 0) {
        return;
    }
    record.arrival = sorter->count++;
    if (!CB_PUSH(sorter->records, record)) {
        sorter->error = ENOMEM;
    } else if (sorter->records.count == CB_SORTER_RUN_RECORDS) {
        spill(sorter);
    }
}

static bool refill(cb_sorter *sorter, struct cb_sorter_run *run) {
    size_t share = sorter->records.count;
    run->at = 0;
    run->filled = run->end - run->next < share ? (size_t)(run->end - run->next) : share;
    size_t bytes = run->filled * sizeof(cb_record);
    if (cb_read_at(sorter->fd, run->buffer, bytes, run->next * sizeof(cb_record)) !=
        (int64_t)bytes) {
        sorter->error = EIO;
        return false;
    }
    run->next += run->filled;
    return run->filled > 0;
}

static bool run_precedes(const struct cb_sorter_run *a, const struct cb_sorter_run *b) {
    return cb_compare_records(&a->buffer[a->at], &b->buffer[b->at]) < 0;
}

static void sift_down(cb_sorter *sorter, size_t at) {
    struct cb_sorter_run *runs = sorter->runs.items;
    for (size_t child = 2 * at + 1; child < sorter->runs.count; at = child, child = 2 * at + 1) {
        if (child + 1 < sorter->runs.count && run_precedes(&runs[child + 1], &runs[child])) {
            child++;
        }
        if (!run_precedes(&runs[child], &runs[at])) {
            return;
        }
        struct cb_sorter_run parent = runs[at];
        runs[at] = runs[child];
        runs[child] = parent;
    }
}

static void open_runs(cb_sorter *sorter) {
    size_t count = (size_t)((sorter->spilled - 1) / CB_SORTER_RUN_RECORDS) + 1;
    size_t share = count < CB_SORTER_RUN_RECORDS ? CB_SORTER_RUN_RECORDS / count : 1;
    if (!CB_RESERVE(sorter->runs, count) || !CB_RESERVE(sorter->records, count * share)) {
        sorter->error = ENOMEM;
        return;
    }
    /* From here on `records` is the runs' buffers, and its count the size of each. */
    sorter->records.count = share;
    sorter->runs.count = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t start = (uint64_t)i * CB_SORTER_RUN_RECORDS;
        sorter->runs.items[i] = (struct cb_sorter_run){
            .next = start,
            .end = i + 1 < count ? start + CB_SORTER_RUN_RECORDS : sorter->spilled,
            .buffer = sorter->records.items + i * share};
        if (!refill(sorter, &sorter->runs.items[i])) {
            return;
        }
    }
    for (size_t i = count / 2; i-- > 0;) {
        sift_down(sorter, i);
    }
}

bool cb_sorter_rewind(cb_sorter *sorter, cb_diag *diag) {
    if (!sorter->sorted && sorter->error == 0) {
        if (sorter->spilled > 0) {
            spill(sorter);
        } else {
            sort_records(sorter);
        }
        sorter->sorted = true;
    }
    sorter->position = 0;
    if (sorter->spilled > 0 && sorter->error == 0) {
        open_runs(sorter);
    }
    return cb_sorter_check(sorter, diag);
}

bool cb_sorter_next(cb_sorter *sorter, cb_record *record) {
    if (sorter->error != 0) {
        return false;
    }
    if (sorter->spilled == 0) {
        if (sorter->position == sorter->records.count) {
            return false;
        }
        *record = sorter->records.items[sorter->position++];
        return true;
    }
    if (sorter->runs.count == 0) {
        return false;
    }
    struct cb_sorter_run *run = &sorter->runs.items[0];
    *record = run->buffer[run->at++];
    if (run->at == run->filled && !refill(sorter, run)) {
        *run = sorter->runs.items[--sorter->runs.count];
    }
    sift_down(sorter, 0);
    return true;
}

bool cb_sorter_check(const cb_sorter *sorter, cb_diag *diag) {
    if (sorter->error == ENOMEM) {
        return cb_fail_memory(diag);
    }
    return sorter->error == 0 ||
           cb_fail(diag,
                   "cannot sort events in a temporary file: %s; set TMPDIR to a folder with room",
                   strerror(sorter->error));
}

void cb_sorter_free(cb_sorter *sorter) {
    if (sorter->spilled > 0 && sorter->fd >= 0) {
        cb_close(sorter->fd);
    }
    free(sorter->records.items);
    free(sorter->runs.items);
    *sorter = (cb_sorter){0};
}
