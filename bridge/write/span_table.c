#include "bridge/write/span_table.h"

#include "base/escape.h"
#include "base/json.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FLUSH_BYTES = 64 * 1024 };
/* A total with a part missing would read as a small one. */
static const double WHOLE_COVERAGE = 0.999;

cb_span_run *cb_span_table_begin(cb_span_table *table, const char *name) {
    cb_span_run *run = cb_arena_alloc(&table->arena, 1, sizeof *run);
    if (run == NULL || !CB_PUSH(table->runs, run)) {
        return NULL;
    }
    run->name = cb_arena_text(&table->arena, name);
    return run;
}

/* Tracks of different GPUs may share a name. */
static bool add_column(cb_span_table *table, cb_span_run *run, const cb_track *track,
                       size_t index) {
    const char *name = cb_arena_text(&table->arena, track->name);
    size_t column = table->columns.count;
    if (cb_map_get(&table->column_index, name, strlen(name), &column) &&
        column < run->tracks.count && run->tracks.items[column] != SIZE_MAX) {
        name = cb_arena_printf(&table->arena, "%s [GPU %" PRId32 "]", name, track->gpu_id);
        column = table->columns.count;
    }
    if (!cb_map_get(&table->column_index, name, strlen(name), &column) &&
        (!CB_PUSH(table->columns, (cb_span_column){name, false}) ||
         !cb_map_put(&table->column_index, name, strlen(name), column))) {
        return false;
    }
    while (run->tracks.count <= column) {
        if (!CB_PUSH(run->tracks, SIZE_MAX)) {
            return false;
        }
    }
    run->tracks.items[column] = index;
    table->columns.items[column].has_total |= cb_given(run->sums.tracks[index].total_unit);
    if (cb_given(track->unreliable)) {
        cb_buf_join(&run->unreliable, "; ", name);
    }
    return true;
}

bool cb_span_table_end(cb_span_table *table, cb_span_run *run, cb_tracks tracks, cb_diag *diag) {
    bool ok = true;
    for (size_t i = 0; ok && i < tracks.count; i++) {
        ok = !run->sums.tracks[i].wanted || add_column(table, run, tracks.items[i], i);
    }
    ok = ((ok && !table->arena.failed && !run->unreliable.failed) || cb_fail_memory(diag)) &&
         cb_spans_check(&run->spans, diag);
    cb_spans_free_times(&run->spans);
    cb_pages_set_aside(&run->spans.spans);
    return ok;
}

typedef struct {
    cb_span_table *table;
    bool json, has_unreliable;
    CB_VEC(const char *) keys; /* what goes before each cell */
    size_t cell;
    cb_buf out, name;
    uint64_t rows, unresolved;
} writer;

static void put_escaped(cb_buf *out, bool json, const char *text) {
    if (json) {
        cb_json_put_text(out, text);
    } else {
        cb_escape_csv(out, text);
    }
}

static void add_key(writer *self, const char *name, const char *suffix) {
    cb_arena *arena = &self->table->arena;
    const bool first = self->keys.count == 0;
    cb_buf *out = self->json ? &self->name : &self->out;
    cb_buf_clear(&self->name);
    cb_buf_puts(out, !first ? "," : self->json ? "{" : "");
    put_escaped(out, self->json, cb_arena_printf(arena, "%s%s", name, suffix));
    arena->failed |=
        !CB_PUSH(self->keys, self->json ? cb_arena_printf(arena, "%s:", cb_buf_text(out))
                             : first    ? ""
                                        : ",");
}

static void put_header(writer *self) {
    static const char *const NAMES[] = {"run",          "index",       "name",
                                        "timestamp_ns", "duration_ns", "gpu_busy_ns"};
    const cb_span_table *table = self->table;
    for (size_t i = table->runs.count == 1; i < CB_COUNT_OF(NAMES); i++) {
        add_key(self, NAMES[i], "");
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        add_key(self, table->columns.items[i].name, "");
        if (table->columns.items[i].has_total) {
            add_key(self, table->columns.items[i].name, "/total");
        }
    }
    add_key(self, "shared", "");
    if (self->has_unreliable) {
        add_key(self, "unreliable", "");
    }
    cb_buf_puts(&self->out, self->json ? "" : "\n");
}

/* Begins the next cell, and ends it if it has no value. */
static bool open_cell(writer *self, bool known) {
    cb_buf_puts(&self->out, self->keys.items[self->cell++]);
    if (!known && self->json) {
        cb_buf_puts(&self->out, "null");
    }
    return known;
}

static void put_int(writer *self, bool known, int64_t value) {
    if (open_cell(self, known)) {
        cb_buf_printf(&self->out, "%" PRId64, value);
    }
}

/* The last digits of a sum are only its rounding. */
static void put_number(writer *self, double value) {
    if (open_cell(self, isfinite(value))) {
        cb_buf_printf(&self->out, "%.13g", value);
    }
}

static void put_text(writer *self, const char *text) {
    if (open_cell(self, cb_given(text))) {
        put_escaped(&self->out, self->json, text);
    }
}

static void put_row(writer *self, cb_span_run *run, uint64_t index) {
    const cb_span_table *table = self->table;
    const cb_span span = CB_READ(cb_span, &run->spans.spans, index);
    cb_span_extent extent = {0};
    double shared = NAN;
    bool unresolved = false;
    cb_span_extent_add(&extent, &span);
    cb_buf_clear(&self->name);
    cb_span_put_name(&run->spans, &span, &self->name);
    self->cell = 0;
    if (table->runs.count > 1) {
        put_text(self, run->name);
    }
    put_int(self, true, (int64_t)index);
    put_text(self, cb_buf_text(&self->name));
    put_int(self, true, span.range.start_ns);
    put_int(self, true, cb_range_ns(span.range));
    put_int(self, span.busy_ns >= 0, span.busy_ns);
    for (size_t i = 0; i < table->columns.count; i++) {
        const size_t track = i < run->tracks.count ? run->tracks.items[i] : SIZE_MAX;
        const cb_span_figure figure =
            track == SIZE_MAX
                ? (cb_span_figure){.mean = NAN, .total = NAN}
                : cb_span_figure_of(&run->sums, track, cb_span_sum_at(&run->sums, index, track),
                                    &extent);
        const double total = figure.coverage >= WHOLE_COVERAGE ? figure.total : NAN;
        put_number(self, figure.mean);
        if (table->columns.items[i].has_total) {
            put_number(self, total);
        }
        shared = isnan(total) ? shared : fmax(shared, figure.shared);
        unresolved |= figure.coarse;
    }
    put_number(self, shared);
    if (self->has_unreliable) {
        put_text(self, cb_buf_text(&run->unreliable));
    }
    cb_buf_puts(&self->out, self->json ? "}\n" : "\n");
    self->rows++;
    self->unresolved += unresolved;
}

/* A full disk or a closed pipe ends the run at once, with the reason that commit gives. */
static bool flush(writer *self, const cb_span_run *run, cb_output *output, cb_diag *diag) {
    if (!cb_spans_check(&run->spans, diag) || !cb_pages_check(&self->table->sums, diag) ||
        ((self->out.failed || self->name.failed) && !cb_fail_memory(diag))) {
        return false;
    }
    fwrite(cb_buf_text(&self->out), 1, self->out.size, output->stream);
    cb_buf_clear(&self->out);
    return !ferror(output->stream) || cb_output_commit(output, diag);
}

bool cb_span_table_write(cb_span_table *table, bool json, cb_output *output, cb_diag *diag) {
    writer self = {.table = table, .json = json};
    const char *name = output->name;
    for (size_t i = 0; i < table->runs.count; i++) {
        self.has_unreliable |= table->runs.items[i]->unreliable.size > 0;
    }
    put_header(&self);
    bool ok = !table->arena.failed || cb_fail_memory(diag);
    for (size_t i = 0; ok && i < table->runs.count; i++) {
        cb_span_run *run = table->runs.items[i];
        for (uint64_t index = 0; ok && index < run->spans.spans.count; index++) {
            put_row(&self, run, index);
            ok = self.out.size < FLUSH_BYTES || flush(&self, run, output, diag);
        }
        ok = ok && flush(&self, run, output, diag);
        cb_spans_free(&run->spans);
    }
    ok = ok && cb_output_commit(output, diag);
    if (ok && self.unresolved > 0) {
        cb_warn(diag,
                "%" PRIu64 " of %" PRIu64
                " spans are much shorter than the samples of some metric, which is left empty for "
                "them; sample faster, or use `cbridge report --by` for means over their repeats",
                self.unresolved, self.rows);
    }
    if (ok) {
        cb_inform(diag, "wrote %" PRIu64 " row%s to %s", self.rows, self.rows == 1 ? "" : "s",
                  name);
    }
    free(self.keys.items);
    cb_buf_free(&self.out);
    cb_buf_free(&self.name);
    return ok;
}

void cb_span_table_free(cb_span_table *table) {
    for (size_t i = 0; i < table->runs.count; i++) {
        cb_span_run *run = table->runs.items[i];
        cb_spans_free(&run->spans);
        cb_arena_free(&run->sums.arena);
        free(run->tracks.items);
        cb_buf_free(&run->unreliable);
    }
    free(table->runs.items);
    free(table->columns.items);
    cb_map_free(&table->column_index);
    cb_pages_free(&table->sums);
    cb_arena_free(&table->arena);
}
