/* --by: the frames, passes or markers of an input, and whose each moment is. */
#ifndef CB_BRIDGE_WINDOW_SPANS_H
#define CB_BRIDGE_WINDOW_SPANS_H

#include "base/pages.h"
#include "base/range.h"
#include "bridge/perfetto/interned.h"

typedef enum { CB_BY_NONE, CB_BY_FRAME, CB_BY_PASS, CB_BY_MARKER } cb_by_kind;

typedef struct {
    cb_by_kind kind;
    const char *marker; /* a name or a glob */
    const char *text;   /* as typed */
} cb_by;

/* `text` may be NULL, and is borrowed. Bad text is a usage error. */
bool cb_by_parse(const char *text, cb_by *by, cb_diag *diag);

/* The two ways to own time: by the clock, and by the GPU's stages. */
typedef enum { CB_WALL_TIME, CB_GPU_TIME, CB_TIME_KINDS } cb_time_kind;

typedef struct {
    cb_range range;
    int64_t busy_ns;                /* the union of its stages; -1 when unknown */
    double owned_ns[CB_TIME_KINDS]; /* where spans overlap, each owns an equal share */
    int64_t number;                 /* that ends its name in place of a '*', or -1 */
    uint32_t name;                  /* indexes `names.texts` */
    uint32_t slot;                  /* where its figures are summed; its own index at first */
    bool partial;                   /* a frame with no frame before it, so it has no frame time */
} cb_span;

/* In place of a span's index: another process's work, or what is outside the window. */
#define CB_NO_SPAN UINT32_MAX

/* A time in which the same spans run. Each of them has a piece. */
typedef struct {
    cb_range range;
    uint32_t span, sharers;
} cb_piece;

enum { CB_MAX_OVERLAP = 64 };

typedef struct {
    uint32_t span;
    bool nested; /* in a span whose time it is too, so it takes no share from that */
    int64_t end_ns;
} cb_running;

/* Start from {.by}. */
typedef struct {
    cb_by by;
    cb_pages spans; /* by start */
    cb_interned names;
    double total_ns;   /* of the spans as they were added */
    int32_t gpu_id;    /* of the stages */
    bool has_gpu_time; /* some span owns a stage */
    struct cb_piece_list {
        cb_pages pieces; /* by start */
        cb_running running[CB_MAX_OVERLAP];
        size_t running_count;
        int64_t now_ns;
    } times[CB_TIME_KINDS];
} cb_spans;

/* Sets the span's name and number. */
bool cb_span_name(cb_interned *names, const char *name, cb_span *span, cb_diag *diag);
/* Spans come in order of their starts. The second names the span too. */
bool cb_spans_append(cb_spans *spans, cb_span span, uint32_t *index, cb_diag *diag);
bool cb_spans_add(cb_spans *spans, cb_range range, const char *name, uint32_t *index,
                  cb_diag *diag);
/* The span, which may be CB_NO_SPAN, runs during `range`. Ranges come in order of their starts. */
bool cb_spans_run(cb_spans *spans, cb_time_kind kind, uint32_t span, cb_range range, bool nested,
                  cb_diag *diag);
/* After the last range. */
bool cb_spans_finish(cb_spans *spans, cb_diag *diag);

void cb_span_put_name(const cb_spans *spans, const cb_span *span, cb_buf *out);
bool cb_spans_check(const cb_spans *spans, cb_diag *diag);
/* Keeps the spans and their names. */
void cb_spans_free_times(cb_spans *spans);
void cb_spans_free(cb_spans *spans);

#endif
