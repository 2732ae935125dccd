#include "bridge/derive/selection.h"

#include "base/text.h"
#include "catalog/terms.h"

static bool is_named(const void *user, const cb_track *track) {
    const cb_terms *terms = user;
    bool named = false;
    for (size_t i = 0; !named && i < terms->count; i++) {
        named = cb_term_matches(&terms->items[i], track->base) ||
                cb_same_name(terms->items[i].text, track->name);
    }
    return named;
}

/* What a metric lacks, where the input has some of its counters. */
static const char *lack_of(const cb_counters *counters, const cb_metric *metric) {
    for (size_t s = 0; s < counters->sets.count; s++) {
        const cb_plan *plan = counters->sets.items[s].plan;
        for (size_t i = 0; i < plan->bindings.count; i++) {
            if (plan->bindings.items[i].metric == metric &&
                plan->bindings.items[i].inputs.count > 0) {
                return plan->bindings.items[i].missing;
            }
        }
    }
    return "";
}

static bool refuse(const cb_stream *stream, const cb_term *term, cb_strings names, cb_arena *arena,
                   cb_diag *diag) {
    const cb_source *source = &stream->source;
    const char *suggestion =
        term->kind == CB_TERM_OTHER
            ? cb_suggest_term(source->options.read.catalog, names, term->text, arena)
            : "";
    const char *lack = lack_of(&source->counters, term->metric);
    if (cb_given(suggestion)) {
        return cb_fail(diag, "--metrics: '%s' is no metric, and no counter of %s%s", term->text,
                       source->input.name, suggestion);
    }
    cb_name_list present = {0};
    for (size_t i = 0; i < stream->selected.count; i++) {
        cb_list_name(&present, "%s", stream->selected.items[i]->track.name);
    }
    cb_set_error(diag, CB_FAULT_FAILED, "%s: has no samples of '%s'%s%s; it has %s",
                 source->input.name, term->text, cb_given(lack) ? ", which " : "", lack,
                 cb_listed_names(&present));
    cb_buf_free(&present.text);
    return false;
}

bool cb_stream_select_named(cb_stream *stream, const char *metrics, cb_diag *diag) {
    if (stream->all.count == 0) {
        return cb_fail(
            diag, "%s: has no GPU counters, render stages, kernel signals or merged tracks%s",
            stream->source.input.name,
            stream->source.capture.markers.count > 0 ? "; --by marker:NAME lists its slices" : "");
    }
    if (!cb_given(metrics)) {
        return cb_stream_select(stream, cb_is_main_track, NULL, diag);
    }
    cb_arena arena = {0};
    const size_t count = stream->selected.count;
    const char **names = cb_arena_alloc(&arena, count, sizeof *names);
    for (size_t i = 0; names != NULL && i < count; i++) {
        names[i] = stream->selected.items[i]->track.name;
    }
    const cb_strings own = {names, names != NULL ? count : 0};
    const cb_terms terms =
        cb_terms_parse(stream->source.options.read.catalog, (cb_strings){&metrics, 1}, own, &arena);
    bool ok = !arena.failed || cb_fail_memory(diag);
    for (size_t t = 0; ok && t < terms.count; t++) {
        size_t at = 0;
        while (at < count &&
               !is_named(&(cb_terms){&terms.items[t], 1}, &stream->selected.items[at]->track)) {
            at++;
        }
        ok = at < count || refuse(stream, &terms.items[t], own, &arena, diag);
    }
    ok =
        ok && cb_stream_select(stream, terms.count > 0 ? is_named : cb_is_main_track, &terms, diag);
    cb_arena_free(&arena);
    return ok;
}
