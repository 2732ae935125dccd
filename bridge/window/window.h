/* --window: the stretch or stretches of time that a command looks at. */
#ifndef CB_BRIDGE_WINDOW_WINDOW_H
#define CB_BRIDGE_WINDOW_WINDOW_H

#include "base/file.h"
#include "base/range.h"
#include "bridge/derive/frames.h"
#include "catalog/model.h"

enum {
    CB_WINDOW_MAX_RANK = 1000,     /* the N of jank:N */
    CB_WINDOW_MAX_RANGES = 262144, /* separate occurrences of a marker or trigger */
};

typedef enum {
    CB_WINDOW_WHOLE,
    CB_WINDOW_MANUAL,
    CB_WINDOW_JANK,
    CB_WINDOW_MARKER,
    CB_WINDOW_TRIGGER,
} cb_window_kind;

typedef struct {
    cb_window_kind kind;
    const char *text; /* as typed; "" for the whole trace */
    const char *name; /* of the marker, or of the trigger ("" for any) */
    uint32_t rank;    /* 1 is the worst frame */
    cb_range range;   /* of a manual window */
    bool relative;    /* `range` counts from the start of the trace */
} cb_window_spec;

/* Start from {0}. Ranges are in trace time, ascending, apart and never empty. */
typedef struct {
    CB_VEC(cb_range) ranges;
    CB_VEC(int64_t) earlier_ns; /* for each range, the total length of those before it */
    int64_t length_ns;
} cb_window;

/* `text` may be NULL, for the whole trace, and is borrowed. Bad text is a usage error. */
bool cb_window_parse(const char *text, cb_window_spec *spec, cb_diag *diag);

/* A whole or manual window of a trace or export that spans `bounds`. Refuses the other kinds,
 * which need landmarks, and a manual window that lies outside. */
bool cb_window_within(const cb_window_spec *spec, cb_range bounds, cb_window *window,
                      cb_diag *diag);

/* Adds the part of `range` inside `bounds`. Ranges must come in order of their starts. */
bool cb_window_add(cb_window *window, cb_range range, cb_range bounds, cb_diag *diag);
/* The index of the first range that ends after `time_ns`, or the number of ranges. */
size_t cb_window_next(const cb_window *window, int64_t time_ns);
/* How much of start_ns..end_ns lies in the window. */
int64_t cb_window_overlap(const cb_window *window, int64_t start_ns, int64_t end_ns);
void cb_window_free(cb_window *window);

#endif
