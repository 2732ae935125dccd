#include "bridge/device/top_view.h"

#include "base/escape.h"
#include "base/text.h"
#include "bridge/report/values.h"

#include <math.h>

enum { VALUE_COLUMNS = 16, LEVELS = 8 };

bool cb_top_view_start(cb_top_view *view, cb_arena *arena) {
    view->bins = cb_arena_alloc(arena, view->tracks.count, CB_TOP_BINS * sizeof *view->bins);
    return view->bins != NULL;
}

static cb_top_bin *bin_of(const cb_top_view *view, size_t track, int64_t bin) {
    return &view->bins[track * CB_TOP_BINS + (size_t)(bin % CB_TOP_BINS)];
}

static int64_t bin_for(const cb_top_view *view, const cb_row *row) {
    const int64_t middle_ns = row->start_ns + (row->end_ns - row->start_ns) / 2;
    return cb_later(view->latest, (middle_ns - view->origin_ns) / view->bin_ns);
}

bool cb_top_view_ends_bin(const cb_top_view *view, const cb_row *row) {
    return view->has_rows && bin_for(view, row) > view->latest;
}

void cb_top_view_add(cb_top_view *view, const cb_row *row) {
    view->origin_ns = view->has_rows ? view->origin_ns : row->start_ns;
    view->has_rows = true;
    const int64_t ns = row->end_ns - row->start_ns;
    const int64_t bin = bin_for(view, row);
    for (view->latest = cb_later(view->latest, bin - CB_TOP_BINS); view->latest < bin;) {
        view->latest++;
        for (size_t track = 0; track < view->tracks.count; track++) {
            *bin_of(view, track, view->latest) = (cb_top_bin){0};
        }
    }
    for (size_t i = 0; i < row->count; i++) {
        cb_top_bin *into = bin_of(view, row->first + i, bin);
        if (!isnan(row->values[i])) {
            into->sum += row->values[i] * (double)ns;
            into->ns += (double)ns;
        }
    }
}

static double mean_of(const cb_top_view *view, size_t track, int64_t bin) {
    const cb_top_bin *at = bin_of(view, track, bin);
    return at->ns > 0 ? at->sum / at->ns : NAN;
}

/* From 0 to 100% or to the highest value shown. Time without a value is blank. */
static void draw_sparkline(const cb_top_view *view, size_t track, size_t columns, cb_buf *out) {
    static const char *const levels[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int64_t first = cb_later(0, view->latest + 1 - cb_earlier((int64_t)columns, CB_TOP_BINS));
    double top = cb_equal(view->tracks.items[track]->unit, "%") ? 100 : 0;
    for (int64_t bin = first; bin <= view->latest; bin++) {
        top = fmax(top, mean_of(view, track, bin));
    }
    for (int64_t bin = first; bin <= view->latest; bin++) {
        const double mean = mean_of(view, track, bin);
        const double level = mean > 0 ? round(mean / top * (LEVELS - 1)) : 0;
        cb_buf_puts(out, isnan(mean) ? " " : levels[(size_t)fmin(level, LEVELS - 1)]);
    }
}

/* Cut to at most that many characters, and gives how many it has. */
static size_t put_text(cb_buf *out, const char *text, size_t columns) {
    cb_buf line = {0};
    cb_escape_line(&line, text);
    size_t size = 0, characters = 0;
    for (; size < line.size && (characters < columns || (line.data[size] & 0xC0) == 0x80); size++) {
        characters += (line.data[size] & 0xC0) != 0x80;
    }
    cb_buf_append(out, cb_buf_text(&line), size);
    out->failed |= line.failed;
    cb_buf_free(&line);
    return characters;
}

static void draw_track(const cb_top_view *view, size_t index, size_t name_columns, size_t columns,
                       cb_buf *out) {
    const cb_track *track = view->tracks.items[index];
    const char *kind = track->metric != NULL ? cb_metric_kind_name(track->metric->kind) : "";
    const cb_shown value =
        cb_show(mean_of(view, index, view->latest), cb_unit_shown(track->unit, kind));
    const bool proxy = track->unified && track->fidelity == CB_FIDELITY_PROXY;
    size_t used = put_text(out, track->name, name_columns);
    cb_buf_printf(out, "%*s %c", (int)(name_columns - used), "",
                  cb_given(track->unreliable) ? '!'
                  : proxy                     ? '?'
                                              : ' ');
    used = put_text(out, value.text, VALUE_COLUMNS);
    cb_buf_printf(out, "%*s ", (int)(VALUE_COLUMNS - used), "");
    used = name_columns + VALUE_COLUMNS + 3;
    draw_sparkline(view, index, columns > used ? columns - used : 0, out);
}

void cb_top_view_draw(const cb_top_view *view, size_t columns, size_t rows, const char *line_end,
                      cb_buf *out) {
    const size_t count = view->tracks.count;
    const size_t shown = count + 1 <= rows ? count : rows > 2 ? rows - 2 : 0;
    size_t name_columns = 0;
    for (size_t i = 0; i < shown; i++) {
        const size_t size = strlen(view->tracks.items[i]->name);
        name_columns = size > name_columns ? size : name_columns;
    }
    const size_t room = columns > VALUE_COLUMNS + 3 ? columns - VALUE_COLUMNS - 3 : 0;
    put_text(out, view->title, columns);
    cb_buf_puts(out, line_end);
    for (size_t i = 0; i < shown; i++) {
        draw_track(view, i, name_columns < room ? name_columns : room, columns, out);
        cb_buf_puts(out, line_end);
    }
    if (shown < count) {
        cb_buf_printf(out, "and %zu more%s", count - shown, line_end);
    }
}
