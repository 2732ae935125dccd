/* Writes one merged source's samples and stages in time order, a stretch at a time. */
#ifndef CB_BRIDGE_WRITE_REWRITER_SOURCE_H
#define CB_BRIDGE_WRITE_REWRITER_SOURCE_H

#include "bridge/write/rewriter_layout.h"
#include "bridge/write/rewriter_samples.h"

typedef struct {
    const cb_line *line;
    cb_sample_code code;
} cb_bundled_track;

/* Neighbouring tracks whose points are at the same times, as a table's columns are. They take one
 * place in the queue, and one packet on a GPU. */
typedef struct {
    const cb_bundled_track *tracks;
    size_t count;
    const int64_t *times;
    size_t next, last; /* among the times */
    /* Some values of every track, a row for each time from the one before `next`. Reading a row
     * straight from hundreds of tracks would miss the cache each time. */
    double *rows;
    size_t first_row, end_row;
    bool on_gpu;
    int32_t gpu_id;
} cb_bundle;

typedef struct {
    const cb_new_source *source;
    const cb_catalog *catalog;
    cb_bundled_track *tracks;
    cb_bundle *bundles;
    double *rows;
    cb_heap due; /* each item is a bundle, or NULL for the stages */
    size_t next_stage;
    cb_map iids, contexts;
    CB_VEC(const cb_stage_name *) classes; /* by iid - 1; NULL for a name that has none */
} cb_source_writer;

/* False without memory. Free the writer either way; that is also safe on a zeroed one. */
bool cb_source_writer_open(cb_source_writer *writer, const cb_new_source *source,
                           const cb_catalog *catalog);
static inline bool cb_source_is_due(const cb_source_writer *writer, int64_t until_ns) {
    return writer->due.count > 0 && writer->due.items[0].time_ns <= until_ns;
}
/* Appends what is due, but stops once `out` holds `enough` bytes, or has failed. */
void cb_source_write(cb_source_writer *writer, int64_t until_ns, size_t enough, cb_buf *out);
void cb_source_writer_free(cb_source_writer *writer);

#endif
