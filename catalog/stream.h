/* What flows from a source, through the engine, to a sink: tracks, rows and slices. */
#ifndef CB_CATALOG_STREAM_H
#define CB_CATALOG_STREAM_H

#include "base/arena.h"
#include "base/range.h"
#include "catalog/descriptor.h"

typedef struct {
    const char *how;        /* as --align spells it: "clock:realtime", "signal" */
    int64_t offset_ns;      /* trace time minus the source's time, at its start */
    int64_t uncertainty_ns; /* -1 when unknown */
    const char *detail;     /* such as the signal pair and the confidence */
    double drift;           /* what the offset grows by in each of the source's seconds */
} cb_alignment_record;

/* A file that is merged into a trace. Texts may be NULL, but not those read from a manifest. */
typedef struct {
    const char *name;   /* the file's name, without its folder */
    const char *format; /* the reader's name */
    const char *hash;   /* of its content: a source with the same hash replaces this one */
    CB_LIST(cb_fact) options;
    cb_gpu_info gpu_info; /* vendor, producer, gpu and constants are kept */
    cb_alignment_record alignment;
} cb_origin;

/* What a track is computed from. Where two would share a name, the earlier kind keeps it. */
typedef enum {
    CB_FROM_MERGE, /* it is read back from what cbridge wrote */
    CB_FROM_COUNTERS,
    CB_FROM_STAGES,
    CB_FROM_KERNEL,
    CB_FROM_FRAMES,
} cb_track_basis;

/* How the formula of a track from stages starts, which tells it when it is read back. */
#define CB_STAGE_FORMULA "union of render stages"

/* One series of a kernel signal, as the event tells it from the others. */
typedef struct {
    const cb_kernel_signal *signal;
    const char *name;      /* of the zone, device, battery or rail; else "" */
    const char *subsystem; /* of a rail; else "" */
    int32_t id;            /* the pid or uid, where the signal has one */
    int32_t gpu_id;        /* as the event numbers it */
} cb_signal_series;

/* Values over time. A text that does not apply is "". */
typedef struct {
    const char *name;      /* "base [instance]", distinct in its stream */
    const char *base;      /* the metric's name, or the vendor's name for its counter */
    const char *label;     /* the processor, core, zone or process */
    const char *instance;  /* the label, and whatever else it takes to make the name distinct */
    const char *qualifier; /* what is added where the name is taken */
    const char *unit, *description, *vendor;
    bool unified;       /* a metric, not a vendor's counter */
    cb_reading reading; /* of a vendor's counter; a cumulative one is given as a count */
    bool mapped;        /* a vendor's counter that feeds a metric */
    const char *formula, *caveat;
    cb_fidelity fidelity;
    const cb_metric *metric; /* NULL for a vendor's counter, and for one this catalog lacks */

    cb_track_basis basis;
    const cb_origin *origin; /* the source that it was merged from, or NULL */
    cb_signal_series kernel; /* zeroed unless it is from the kernel */
    /* It is drawn among a GPU's counters, or else under the parent track `group`. */
    bool on_gpu;
    int32_t gpu_id;
    const char *group;

    uint32_t row;    /* the same for the tracks of a stream that share their rows; 0 when unknown */
    double min, max; /* a value outside is implausible */
    /* Once its rows have been seen: */
    uint64_t values, missing, implausible;
    const char *unreliable; /* where it fails a check, and so is no evidence: the likely cause */
} cb_track;

typedef CB_LIST(const cb_track *) cb_tracks;

/* The interval [start_ns, end_ns) of the tracks first to first + count - 1. A track always comes
 * with the same neighbours, and its rows are in time order and do not overlap. */
typedef struct {
    int64_t start_ns, end_ns;
    size_t first, count;
    const double *values; /* `count` of them: finite, or NaN for no value */
} cb_row;

typedef struct {
    const char *name;
    const char *text; /* NULL for a number */
    double number;
} cb_argument;

/* A named stretch of time: a GPU stage, or a marker. A number that is unknown is 0. */
typedef struct {
    int64_t start_ns, end_ns; /* equal for an instant, and for a slice that is unfinished */
    const char *name;
    int32_t pid, tid;
    uint32_t depth;  /* how many slices enclose it on its track */
    bool unfinished; /* the trace ends before it does */

    const char *queue; /* of a GPU stage; of an export's marker, its track's name */

    /* Of an export's marker: */
    uint32_t lane; /* from 1; the markers of one lane nest, and have one `queue` */
    CB_LIST(cb_argument) arguments;

    /* Of a GPU stage: */
    const char *kind; /* its name before any override, which gives its class; NULL for `name` */
    cb_stage_class stage_class;
    bool container;  /* it encloses others, so it counts as activity but for no class */
    bool whole_pass; /* it is one render pass, and encloses that pass's stages */
    int32_t gpu_id;
    uint32_t submission;
    uint64_t pass, target;   /* the handles of its render pass and its framebuffer */
    uint32_t instance;       /* tells the runs of one pass apart */
    const cb_origin *origin; /* the source that it was merged from, or NULL */
} cb_slice;

struct cb_packet;

/* Any function may be NULL. One that fails stops the run, and leaves an error in `diag`. */
typedef struct {
    bool (*on_row)(void *user, const cb_row *row, cb_diag *diag);
    /* Every GPU stage, by start, before any row of counters. */
    bool (*on_slice)(void *user, const cb_slice *slice, cb_diag *diag);
    /* Every packet of a trace. Only rows of its GPU counters and merged tracks come after the
     * first one. */
    bool (*on_packet)(void *user, const struct cb_packet *packet, cb_diag *diag);
    void *user;
} cb_sink;

/* Sets the texts that are NULL to "". */
void cb_track_complete(cb_track *track);
/* What a metric's track has in common, whatever its source. */
cb_track cb_metric_track(const cb_metric *metric);
/* Whether `load` is 0 when the processor of `ratio`, a ratio, is idle. */
bool cb_track_shows_load(const cb_track *load, const cb_track *ratio);
/* "outer inner", or the one that is given. Either may be NULL. */
const char *cb_join_labels(cb_arena *arena, const char *outer, const char *inner);

#endif
