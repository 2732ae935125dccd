#include "bridge/window/window.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { END_TEXT_MAX = 64 };

static bool refuse(const char *text, const char *why, cb_diag *diag) {
    return cb_fail_usage(diag,
                         "--window '%s': %s; use jank, jank:N, marker:NAME, trigger, 30s..45s from "
                         "the start, or two nanosecond timestamps A..B",
                         text, why);
}

static bool parse_end(const char *text, size_t size, int64_t *ns, bool *has_unit) {
    char copy[END_TEXT_MAX] = "";
    if (size >= sizeof copy) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        copy[i] = (char)tolower((unsigned char)text[i]);
    }
    const char *end = cb_trim(copy);
    *has_unit = end[strspn(end, "0123456789")] != '\0';
    return (*has_unit ? cb_parse_duration(end, ns) : cb_parse_int(end, ns)) && *ns >= 0 &&
           *ns <= CB_TIME_MAX_NS;
}

static bool parse_manual(const char *text, cb_window_spec *spec, cb_diag *diag) {
    const char *dots = strstr(text, "..");
    bool start_has_unit = false;
    if (dots == NULL) {
        return refuse(text, "not a window", diag);
    }
    if (dots[2] == '.' ||
        !parse_end(text, (size_t)(dots - text), &spec->range.start_ns, &start_has_unit) ||
        !parse_end(dots + 2, strlen(dots + 2), &spec->range.end_ns, &spec->relative)) {
        return refuse(text, "each end must be a time of zero or more", diag);
    }
    if (start_has_unit != spec->relative && (start_has_unit || spec->range.start_ns != 0)) {
        return refuse(text, "give both ends a unit, or neither", diag);
    }
    if (spec->range.end_ns <= spec->range.start_ns) {
        return refuse(text, "the end is not after the start", diag);
    }
    spec->kind = CB_WINDOW_MANUAL;
    return true;
}

bool cb_window_parse(const char *text, cb_window_spec *spec, cb_diag *diag) {
    *spec = (cb_window_spec){.text = cb_given(text) ? text : "", .name = ""};
    if (!cb_given(text)) {
        return true;
    }
    const char *rank = cb_after_word(text, "jank"), *marker = cb_after_word(text, "marker");
    const char *trigger = cb_after_word(text, "trigger");
    if (rank != NULL) {
        int64_t number = 1;
        if (strchr(text, ':') != NULL &&
            (!cb_parse_int(rank, &number) || number < 1 || number > CB_WINDOW_MAX_RANK)) {
            return cb_fail_usage(diag, "--window '%s': N in jank:N is a rank from 1 to %d", text,
                                 CB_WINDOW_MAX_RANK);
        }
        spec->kind = CB_WINDOW_JANK;
        spec->rank = (uint32_t)number;
        return true;
    }
    if (marker != NULL) {
        spec->kind = CB_WINDOW_MARKER;
        spec->name = marker;
        return cb_given(marker) || refuse(text, "the marker has no name", diag);
    }
    if (trigger != NULL) {
        spec->kind = CB_WINDOW_TRIGGER;
        spec->name = trigger;
        return true;
    }
    return parse_manual(text, spec, diag);
}

bool cb_window_add(cb_window *window, cb_range range, cb_range bounds, cb_diag *diag) {
    range.start_ns = cb_time_clamp(cb_later(range.start_ns, bounds.start_ns));
    range.end_ns = cb_time_clamp(cb_earlier(range.end_ns, bounds.end_ns));
    if (range.end_ns <= range.start_ns) {
        return true;
    }
    size_t count = window->ranges.count;
    if (count > 0 && range.start_ns <= window->ranges.items[count - 1].end_ns) {
        cb_range *last = &window->ranges.items[count - 1];
        window->length_ns += cb_later(0, range.end_ns - last->end_ns);
        last->end_ns = cb_later(last->end_ns, range.end_ns);
        return true;
    }
    if (count == CB_WINDOW_MAX_RANGES) {
        return cb_fail(diag, "the window has more than %d separate parts; choose a rarer marker",
                       CB_WINDOW_MAX_RANGES);
    }
    if (!CB_PUSH(window->earlier_ns, window->length_ns) || !CB_PUSH(window->ranges, range)) {
        return cb_fail_memory(diag);
    }
    window->length_ns += range.end_ns - range.start_ns;
    return true;
}

bool cb_window_within(const cb_window_spec *spec, cb_range bounds, cb_window *window,
                      cb_diag *diag) {
    bounds = (cb_range){cb_time_clamp(bounds.start_ns), cb_time_clamp(bounds.end_ns)};
    if (spec->kind == CB_WINDOW_WHOLE) {
        return cb_window_add(window, bounds, bounds, diag);
    }
    if (spec->kind != CB_WINDOW_MANUAL) {
        return cb_fail(diag, "--window %s needs a Perfetto trace; give a range such as 1s..2s",
                       spec->text);
    }
    int64_t origin = spec->relative ? bounds.start_ns : 0;
    cb_range range = {origin + spec->range.start_ns, origin + spec->range.end_ns};
    if (!cb_window_add(window, range, bounds, diag)) {
        return false;
    }
    if (window->ranges.count > 0 && window->length_ns < cb_range_ns(range)) {
        cb_warn(diag, "--window %s reaches outside the data, so only %s of it is used", spec->text,
                cb_format_duration(window->length_ns).text);
    }
    if (window->ranges.count == 0) {
        return cb_fail(diag,
                       "--window %s lies outside the data, which lasts %s (timestamps %" PRId64
                       "..%" PRId64 ")%s",
                       spec->text, cb_format_duration(bounds.end_ns - bounds.start_ns).text,
                       bounds.start_ns, bounds.end_ns,
                       spec->relative ? "" : "; add units, as in 1s..2s, to count from the start");
    }
    return true;
}

size_t cb_window_next(const cb_window *window, int64_t time_ns) {
    size_t low = 0, high = window->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (window->ranges.items[middle].end_ns <= time_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static int64_t length_before(const cb_window *window, int64_t time_ns) {
    size_t at = cb_window_next(window, time_ns);
    if (at == window->ranges.count) {
        return window->length_ns;
    }
    int64_t start_ns = window->ranges.items[at].start_ns;
    return window->earlier_ns.items[at] + (time_ns > start_ns ? time_ns - start_ns : 0);
}

int64_t cb_window_overlap(const cb_window *window, int64_t start_ns, int64_t end_ns) {
    return end_ns > start_ns ? length_before(window, end_ns) - length_before(window, start_ns) : 0;
}

void cb_window_free(cb_window *window) {
    free(window->ranges.items);
    free(window->earlier_ns.items);
    *window = (cb_window){0};
}
