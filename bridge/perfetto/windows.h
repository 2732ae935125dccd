/* A model of how Perfetto sorts a long trace, which says where added events may go.
 *
 * At the end of each window, Perfetto releases the events of earlier windows up to the first time
 * in this one. From then on it drops any event that is older than one that it has released. So an
 * added event is safe, and harms no other, in the last window from which an event at or before its
 * time survives. */
#ifndef CB_BRIDGE_PERFETTO_WINDOWS_H
#define CB_BRIDGE_PERFETTO_WINDOWS_H

#include "base/diag.h"
#include "base/heap.h"

enum { CB_MAX_WINDOWS = 1 << 20 };

/* Start from cb_windows_empty(). */
typedef struct {
    /* Of each window: its first surviving time; once finished, the first of all later windows. */
    CB_VEC(int64_t) cuts;
    int64_t first_ns, first_surviving_ns; /* in the open window */
    int64_t released_ns;
    /* Times that wait for release, thinned to bound memory, so `released_ns` is a lower bound. */
    CB_VEC(int64_t) recent;
    uint64_t seen, stride;
    cb_heap waiting;
} cb_windows;

cb_windows cb_windows_empty(void);
/* False without memory. */
bool cb_windows_note(cb_windows *windows, int64_t time_ns);
bool cb_windows_close(cb_windows *windows, cb_diag *diag);
void cb_windows_finish(cb_windows *windows);
/* The index of the window that an added event belongs in. */
size_t cb_windows_find(const cb_windows *windows, int64_t time_ns);
void cb_windows_free(cb_windows *windows);

#endif
