#include "bridge/perfetto/windows.h"

#include <stdlib.h>

enum { MAX_RECENT = 1 << 16, MAX_WAITING = 4 * MAX_RECENT };

cb_windows cb_windows_empty(void) {
    return (cb_windows){.first_ns = INT64_MAX, .first_surviving_ns = INT64_MAX, .stride = 1};
}

bool cb_windows_note(cb_windows *windows, int64_t time_ns) {
    if (time_ns < windows->first_ns) {
        windows->first_ns = time_ns;
    }
    if (time_ns < windows->first_surviving_ns && time_ns >= windows->released_ns) {
        windows->first_surviving_ns = time_ns;
    }
    if ((windows->seen++ & (windows->stride - 1)) != 0) {
        return true;
    }
    if (windows->recent.count == MAX_RECENT) {
        windows->recent.count /= 2;
        windows->stride *= 2;
        for (size_t i = 0; i < windows->recent.count; i++) {
            windows->recent.items[i] = windows->recent.items[2 * i];
        }
    }
    return CB_PUSH(windows->recent, time_ns);
}

bool cb_windows_close(cb_windows *windows, cb_diag *diag) {
    if (windows->cuts.count >= CB_MAX_WINDOWS) {
        return cb_fail(diag, "has more than the limit of %d flushed windows", CB_MAX_WINDOWS);
    }
    cb_heap *waiting = &windows->waiting;
    while (waiting->count > 0 && waiting->items[0].time_ns <= windows->first_ns) {
        const int64_t time_ns = cb_heap_pop(waiting).time_ns;
        windows->released_ns = time_ns > windows->released_ns ? time_ns : windows->released_ns;
    }
    bool ok = CB_PUSH(windows->cuts, windows->first_surviving_ns);
    for (size_t i = 0; ok && i < windows->recent.count && waiting->count < MAX_WAITING; i++) {
        ok = cb_heap_push(waiting, (cb_heap_entry){.time_ns = windows->recent.items[i]});
    }
    windows->first_ns = windows->first_surviving_ns = INT64_MAX;
    windows->recent.count = 0;
    windows->seen = 0;
    windows->stride = 1;
    return ok || cb_fail_memory(diag);
}

void cb_windows_finish(cb_windows *windows) {
    int64_t later_ns = windows->first_surviving_ns;
    for (size_t i = windows->cuts.count; i-- > 0;) {
        const int64_t own_ns = windows->cuts.items[i];
        windows->cuts.items[i] = later_ns;
        later_ns = own_ns < later_ns ? own_ns : later_ns;
    }
}

size_t cb_windows_find(const cb_windows *windows, int64_t time_ns) {
    size_t first = 0;
    for (size_t end = windows->cuts.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        const bool later = time_ns >= windows->cuts.items[middle];
        first = later ? middle + 1 : first;
        end = later ? end : middle;
    }
    return first;
}

void cb_windows_free(cb_windows *windows) {
    free(windows->cuts.items);
    free(windows->recent.items);
    free(windows->waiting.items);
    *windows = cb_windows_empty();
}
