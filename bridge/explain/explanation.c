#include "bridge/explain/explanation.h"

#include "base/escape.h"
#include "base/grid.h"
#include "base/text.h"

#include <inttypes.h>

static const char *status_of(const cb_review *review, const cb_reviewed *counter) {
    if (counter->spec != CB_NO_SPEC) {
        return "known";
    }
    return review->may_have_more ? "unverified" : "unknown";
}

/* The next metric, from `*at`, that the config gives with this counter; NULL after the last. */
static const cb_binding *next_metric(const cb_review *review, size_t spec, size_t *at) {
    while (*at < review->given.bindings.count) {
        const cb_binding *binding = &review->given.bindings.items[(*at)++];
        if (cb_binding_recordable(binding) && cb_binding_uses(binding, spec)) {
            return binding;
        }
    }
    return NULL;
}

static void add_row(cb_grid *grid, cb_review *review, const cb_reviewed *counter) {
    const bool known = counter->spec != CB_NO_SPEC;
    cb_buf metrics = {0};
    size_t at = 0;
    for (const cb_binding *binding; (binding = next_metric(review, counter->spec, &at)) != NULL;) {
        cb_buf_join(&metrics, ", ", cb_binding_name(binding, &review->arena));
        if (binding->mapping->fidelity != CB_FIDELITY_EXACT) {
            cb_buf_printf(&metrics, " (%s)", cb_fidelity_name(binding->mapping->fidelity));
        }
    }
    if (counter->id >= 0) {
        cb_grid_addf(grid, "%" PRId64, counter->id);
    } else {
        cb_grid_add(grid, "-");
    }
    if (known) {
        cb_grid_add(grid, review->selected.specs.items[counter->spec].name);
    } else {
        cb_grid_addf(grid, "%s%s(%s)", counter->asked != NULL ? counter->asked : "",
                     counter->asked != NULL ? " " : "", status_of(review, counter));
    }
    cb_grid_add(grid, known ? review->plan.matches.items[counter->spec].unit : "");
    cb_grid_add(grid, cb_buf_text(&metrics));
    cb_buf_free(&metrics);
}

static void add_section(cb_buf *out, bool markdown, const char *title, const char *const *lines,
                        size_t count) {
    if (count > 0) {
        cb_buf_printf(out, markdown ? "\n### %s\n\n" : "\n%s\n", title);
    }
    for (size_t i = 0; i < count; i++) {
        cb_buf_puts(out, markdown ? "- " : "  ");
        (markdown ? cb_escape_markdown : cb_escape_line)(out, lines[i]);
        cb_buf_putc(out, '\n');
    }
}

void cb_explanation_text(cb_review *review, const char *config_name, bool markdown, cb_buf *out) {
    cb_buf_puts(out, markdown ? "## " : "");
    (markdown ? cb_escape_markdown : cb_escape_line)(
        out, cb_arena_printf(&review->arena, "%s on %s", config_name,
                             cb_profile_title(review->profile, &review->arena)));
    cb_buf_putc(out, '\n');
    if (review->counters.count > 0) {
        static const char *const HEADER[] = {"ID", "COUNTER", "UNIT", "METRICS"};
        cb_grid grid = {.columns = CB_COUNT_OF(HEADER)};
        for (size_t i = 0; i < CB_COUNT_OF(HEADER); i++) {
            cb_grid_add(&grid, HEADER[i]);
        }
        for (size_t i = 0; i < review->counters.count; i++) {
            add_row(&grid, review, &review->counters.items[i]);
        }
        cb_buf_putc(out, '\n');
        cb_grid_finish(&grid, markdown, out);
    }
    add_section(out, markdown, "Notes", review->notes.items, review->notes.count);
    add_section(out, markdown, "Problems", review->problems.items, review->problems.count);
    cb_buf_puts(out, review->problems.count == 0 ? "\nNo problems found.\n" : "");
    out->failed |= review->arena.failed;
}

void cb_json_add_texts(cJSON *object, const char *key, const char *const *texts, size_t count) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < count; i++) {
        cb_json_append_text(array, texts[i]);
    }
}

static void add_counter(cJSON *json, cb_review *review, const cb_reviewed *counter) {
    const bool known = counter->spec != CB_NO_SPEC;
    if (counter->id >= 0) {
        cb_json_add_int(json, "id", counter->id);
    } else {
        cJSON_AddNullToObject(json, "id");
    }
    cb_json_add_text(json, "name", known ? review->selected.specs.items[counter->spec].name : NULL);
    cb_json_add_text(json, "unit", known ? review->plan.matches.items[counter->spec].unit : NULL);
    cb_json_add_text(json, "status", status_of(review, counter));
    cb_json_add_text(json, "selected_by", counter->asked);
    cJSON *metrics = cJSON_AddArrayToObject(json, "metrics");
    size_t at = 0;
    for (const cb_binding *binding; (binding = next_metric(review, counter->spec, &at)) != NULL;) {
        cb_json_append_text(metrics, cb_binding_name(binding, &review->arena));
    }
}

cJSON *cb_explanation_json(cb_review *review, const char *config_name) {
    cJSON *json = cJSON_CreateObject();
    cb_json_add_text(json, "config", config_name);
    cb_json_add_text(json, "device", cb_profile_title(review->profile, &review->arena));
    cJSON *counters = cJSON_AddArrayToObject(json, "counters");
    for (size_t i = 0; i < review->counters.count; i++) {
        add_counter(cb_json_append_object(counters), review, &review->counters.items[i]);
    }
    cb_json_add_texts(json, "problems", review->problems.items, review->problems.count);
    cb_json_add_texts(json, "notes", review->notes.items, review->notes.count);
    return json;
}
