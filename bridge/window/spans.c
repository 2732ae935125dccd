#include "bridge/window/spans.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Past this many names, those that differ only in a final number share one. */
enum { PLAIN_NAMES = 4096, MAX_DIGITS = 18 };

bool cb_by_parse(const char *text, cb_by *by, cb_diag *diag) {
    *by = (cb_by){.marker = "", .text = cb_given(text) ? text : ""};
    const char *marker = cb_after_word(by->text, "marker");
    by->marker = cb_given(marker) ? marker : "";
    by->kind = cb_given(marker)                  ? CB_BY_MARKER
               : cb_same_name(by->text, "frame") ? CB_BY_FRAME
               : cb_same_name(by->text, "pass")  ? CB_BY_PASS
                                                 : CB_BY_NONE;
    return by->kind != CB_BY_NONE || !cb_given(text) ||
           cb_fail_usage(diag, "--by takes frame, pass or marker:NAME, not '%s'", text);
}

bool cb_span_name(cb_interned *names, const char *name, cb_span *span, cb_diag *diag) {
    char stem[CB_MAX_NAME_BYTES + 1];
    size_t size = strlen(name), at = 0;
    span->number = -1;
    if (names->texts.count >= PLAIN_NAMES && size < sizeof stem &&
        !cb_map_get(&names->text_index, name, size, &at)) {
        size_t start = size;
        for (at = size;
             at > 0 && size - at < MAX_DIGITS && name[at - 1] >= '0' && name[at - 1] <= '9'; at--) {
            start = name[at - 1] != '0' || at == size ? at - 1 : start;
        }
        if (start < size) {
            span->number = strtoll(name + start, NULL, 10);
            memcpy(stem, name, start);
            stem[start] = '*';
            name = stem;
            size = start + 1;
        }
    }
    const bool ok = cb_interned_text(names, (cb_bytes){(const uint8_t *)name, size}, &at, diag);
    span->name = (uint32_t)at;
    return ok;
}

bool cb_spans_append(cb_spans *spans, cb_span span, uint32_t *index, cb_diag *diag) {
    if (spans->spans.count == CB_NO_SPAN) {
        return cb_fail(diag, "has more than the limit of %" PRIu32 " spans", CB_NO_SPAN);
    }
    span.busy_ns = -1;
    spans->total_ns += (double)cb_range_ns(span.range);
    *index = span.slot = (uint32_t)spans->spans.count;
    *CB_APPEND(cb_span, &spans->spans) = span;
    return true;
}

bool cb_spans_add(cb_spans *spans, cb_range range, const char *name, uint32_t *index,
                  cb_diag *diag) {
    cb_span span = {.range = range};
    return cb_span_name(&spans->names, name, &span, diag) &&
           cb_spans_append(spans, span, index, diag);
}

void cb_span_put_name(const cb_spans *spans, const cb_span *span, cb_buf *out) {
    const char *name = spans->names.texts.items[span->name];
    cb_buf_append(out, name, strlen(name) - (span->number >= 0));
    if (span->number >= 0) {
        cb_buf_printf(out, "%" PRId64, span->number);
    }
}

static void add_pieces(cb_spans *spans, cb_time_kind kind, cb_range range) {
    struct cb_piece_list *list = &spans->times[kind];
    uint32_t sharers = 0;
    for (size_t i = 0; i < list->running_count; i++) {
        sharers += !list->running[i].nested;
    }
    sharers += sharers == 0;
    for (size_t i = 0; i < list->running_count; i++) {
        const uint32_t index = list->running[i].span;
        *CB_APPEND(cb_piece, &list->pieces) = (cb_piece){range, index, sharers};
        if (index != CB_NO_SPAN) {
            cb_span *span = CB_CHANGE(cb_span, &spans->spans, index);
            span->owned_ns[kind] += (double)cb_range_ns(range) / sharers;
            spans->has_gpu_time |= kind == CB_GPU_TIME;
            span->busy_ns = kind == CB_GPU_TIME ? cb_later(span->busy_ns, 0) + cb_range_ns(range)
                                                : span->busy_ns;
        }
    }
}

static void advance(cb_spans *spans, cb_time_kind kind, int64_t until_ns) {
    struct cb_piece_list *list = &spans->times[kind];
    while (list->running_count > 0 && list->now_ns < until_ns) {
        int64_t end_ns = until_ns;
        for (size_t i = 0; i < list->running_count; i++) {
            end_ns = cb_earlier(end_ns, list->running[i].end_ns);
        }
        add_pieces(spans, kind, (cb_range){list->now_ns, end_ns});
        list->now_ns = end_ns;
        for (size_t i = list->running_count; i-- > 0;) {
            if (list->running[i].end_ns <= end_ns) {
                list->running[i] = list->running[--list->running_count];
            }
        }
    }
    list->now_ns = until_ns;
}

bool cb_spans_run(cb_spans *spans, cb_time_kind kind, uint32_t span, cb_range range, bool nested,
                  cb_diag *diag) {
    struct cb_piece_list *list = &spans->times[kind];
    if (cb_range_ns(range) <= 0) {
        return true;
    }
    for (size_t i = 0; i < list->running_count; i++) {
        if (list->running[i].span == span && list->running[i].end_ns >= range.start_ns) {
            list->running[i].end_ns = cb_later(list->running[i].end_ns, range.end_ns);
            return true;
        }
    }
    advance(spans, kind, range.start_ns);
    if (list->running_count == CB_MAX_OVERLAP) {
        return cb_fail(
            diag, "--by %s: more than the limit of %d spans run at once, at timestamp %" PRId64,
            spans->by.text, CB_MAX_OVERLAP, range.start_ns);
    }
    list->running[list->running_count++] = (cb_running){span, nested, range.end_ns};
    return true;
}

bool cb_spans_finish(cb_spans *spans, cb_diag *diag) {
    advance(spans, CB_WALL_TIME, INT64_MAX);
    advance(spans, CB_GPU_TIME, INT64_MAX);
    return cb_spans_check(spans, diag);
}

bool cb_spans_check(const cb_spans *spans, cb_diag *diag) {
    return cb_pages_check(&spans->spans, diag) &&
           cb_pages_check(&spans->times[CB_WALL_TIME].pieces, diag) &&
           cb_pages_check(&spans->times[CB_GPU_TIME].pieces, diag);
}

void cb_spans_free_times(cb_spans *spans) {
    for (size_t i = 0; i < CB_TIME_KINDS; i++) {
        cb_pages_free(&spans->times[i].pieces);
    }
}

void cb_spans_free(cb_spans *spans) {
    cb_spans_free_times(spans);
    cb_pages_free(&spans->spans);
    cb_interned_free(&spans->names);
}
