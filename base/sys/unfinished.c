/* The half-written files that an interrupt must not leave behind. */
#include "base/sys/files.h"
#include "base/sys/terminal.h"

#include <stdatomic.h>

static _Atomic(const char *) unfinished[64];

void cb_delete_if_killed(const char *path, bool listed) {
    for (size_t i = 0; i < CB_COUNT_OF(unfinished); i++) {
        const char *expected = listed ? NULL : path;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, listed ? path : NULL)) {
            return;
        }
    }
}

void cb_delete_listed_files(void) {
    for (size_t i = 0; i < CB_COUNT_OF(unfinished); i++) {
        const char *path = atomic_load(&unfinished[i]);
        if (path != NULL) {
            cb_delete(path);
        }
    }
}
