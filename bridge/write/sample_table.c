#include "bridge/write/sample_table.h"

#include "base/escape.h"
#include "base/json.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static const char CSV_HEADER[] =
    "timestamp_ns,duration_ns,metric,instance,value,unit,vendor,fidelity,reliability\n";
/* Below this, a whole number has at most 15 digits, and prints the same either way. */
static const double WHOLE_LIMIT = 1e15;

/* Each cell comes after a comma. */
static const char *cells_of(cb_sample_table *table, const cb_fact *cells, size_t count,
                            const char *ending) {
    cb_buf text = {0};
    for (size_t i = 0; i < count; i++) {
        cb_buf_putc(&text, ',');
        if (!table->json) {
            cb_escape_csv(&text, cells[i].value);
            continue;
        }
        cb_buf_printf(&text, "\"%s\":%s", cells[i].label, cb_given(cells[i].value) ? "" : "null");
        if (cb_given(cells[i].value)) {
            cb_json_put_text(&text, cells[i].value);
        }
    }
    const char *kept = cb_arena_printf(&table->arena, "%s%s", cb_buf_text(&text), ending);
    table->arena.failed |= text.failed;
    cb_buf_free(&text);
    return kept;
}

bool cb_sample_table_start(cb_sample_table *table, cb_tracks tracks, cb_diag *diag) {
    table->tracks = cb_arena_alloc(&table->arena, tracks.count, sizeof *table->tracks);
    for (size_t i = 0; table->tracks != NULL && i < tracks.count; i++) {
        const cb_track *track = tracks.items[i];
        const cb_fact before[] = {{"metric", track->base}, {"instance", track->instance}};
        const cb_fact after[] = {
            {"unit", track->unit},
            {"vendor", track->vendor},
            {"fidelity", track->unified ? cb_fidelity_name(track->fidelity) : "raw"},
            {"reliability", cb_given(track->unreliable) ? "unreliable" : ""}};
        table->tracks[i] = (cb_table_track){
            cells_of(table, before, CB_COUNT_OF(before), table->json ? ",\"value\":" : ","),
            cells_of(table, after, CB_COUNT_OF(after), table->json ? "}\n" : "\n"),
            !track->unified && track->reading == CB_READING_COUNT};
    }
    return !table->arena.failed || cb_fail_memory(diag);
}

static bool put_row(cb_sample_table *table, const cb_table_track *track, int64_t start_ns,
                    int64_t end_ns, double value, cb_diag *diag) {
    cb_buf *out = &table->pending;
    if (table->rows++ == 0 && !table->json) {
        cb_buf_puts(out, CSV_HEADER);
    }
    cb_buf_printf(out, "%s%" PRId64 "%s%" PRId64 "%s", table->json ? "{\"timestamp_ns\":" : "",
                  start_ns, table->json ? ",\"duration_ns\":" : ",", end_ns - start_ns,
                  track->before_value);
    if (fabs(value) < WHOLE_LIMIT && value == floor(value)) {
        cb_buf_printf(out, "%" PRId64, (int64_t)value);
    } else {
        cb_buf_puts(out, cb_format_double(value).text);
    }
    cb_buf_puts(out, track->after_value);
    return cb_output_drain_if_full(table->output, out, diag);
}

static bool put_sample(cb_sample_table *table, const cb_table_track *track, int64_t start_ns,
                       int64_t end_ns, double value, cb_diag *diag) {
    const cb_window *window = table->window;
    if (isnan(value)) {
        return true;
    }
    if (window == NULL) {
        return put_row(table, track, start_ns, end_ns, value, diag);
    }
    bool ok = true;
    for (size_t i = cb_window_next(window, start_ns);
         ok && i < window->ranges.count && window->ranges.items[i].start_ns < end_ns; i++) {
        const int64_t from = cb_later(start_ns, window->ranges.items[i].start_ns);
        const int64_t to = cb_earlier(end_ns, window->ranges.items[i].end_ns);
        const double share = (double)(to - from) / (double)(end_ns - start_ns);
        ok = put_row(table, track, from, to, track->amounts ? value * share : value, diag);
    }
    return ok;
}

bool cb_sample_table_row(void *table, const cb_row *row, cb_diag *diag) {
    cb_sample_table *self = table;
    bool ok = true;
    for (size_t i = 0; ok && i < row->count; i++) {
        ok = put_sample(self, &self->tracks[row->first + i], row->start_ns, row->end_ns,
                        row->values[i], diag);
    }
    return ok;
}

bool cb_sample_table_finish(cb_sample_table *table, cb_diag *diag) {
    return cb_output_drain(table->output, &table->pending, diag) &&
           cb_output_commit(table->output, diag);
}

void cb_sample_table_free(cb_sample_table *table) {
    cb_buf_free(&table->pending);
    cb_arena_free(&table->arena);
}
