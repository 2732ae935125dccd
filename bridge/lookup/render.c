#include "bridge/lookup/render.h"

#include "base/escape.h"
#include "base/grid.h"
#include "base/map.h"
#include "base/text.h"

enum { LABEL_WIDTH = 16, LINE_WIDTH = 100, MANY_CARDS = 3 };

#define EACH(item, object, key)                                                                    \
    for (const cJSON *item = first_of(object, key); item != NULL; item = item->next)

typedef struct {
    cb_lookup_style style;
    cb_arena arena;
} writer;

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const cJSON *first_of(const cJSON *object, const char *key) {
    const cJSON *list = member(object, key);
    return list != NULL ? list->child : NULL;
}

/* A text, a number or a list of them, as text; "" for null. */
static const char *text_of(writer *w, const cJSON *value) {
    if (cJSON_IsString(value) || cJSON_IsRaw(value)) {
        return value->valuestring;
    }
    if (cJSON_IsNumber(value)) {
        return cb_arena_text(&w->arena, cb_format_double(value->valuedouble).text);
    }
    cb_buf joined = {0};
    for (const cJSON *item = value != NULL ? value->child : NULL; item != NULL; item = item->next) {
        cb_buf_join(&joined, ", ", text_of(w, item));
    }
    const char *text = cb_arena_text(&w->arena, cb_buf_text(&joined));
    cb_buf_free(&joined);
    return text;
}

static const char *field(writer *w, const cJSON *object, const char *key) {
    return text_of(w, member(object, key));
}

static const char *or_else(const char *text, const char *fallback) {
    return cb_given(text) ? text : fallback;
}

/* `before`, the text and `after`; nothing for an empty text. */
static const char *framed(writer *w, const char *before, const char *text, const char *after) {
    return cb_given(text) ? cb_arena_printf(&w->arena, "%s%s%s", before, text, after) : "";
}

static void separate(writer *w) {
    if (w->style.out->size > 0) {
        cb_buf_putc(w->style.out, '\n');
    }
}

static void finish(writer *w) {
    w->style.out->failed |= w->arena.failed;
    cb_arena_free(&w->arena);
}

static void add_header(cb_grid *grid, const char *const *titles) {
    for (; *titles != NULL; titles++) {
        cb_grid_add(grid, *titles);
    }
}

static const char *vendors_of(writer *w, const cJSON *metric) {
    const char *vendors = "";
    EACH(mapping, metric, "mappings") {
        const char *vendor = field(w, mapping, "vendor");
        if (strstr(vendors, vendor) == NULL) {
            vendors = cb_arena_printf(&w->arena, "%s%s", framed(w, "", vendors, " "), vendor);
        }
    }
    return vendors;
}

static void metric_table(writer *w, const cJSON *answer) {
    const bool on_device = member(first_of(answer, "metrics"), "on_device") != NULL;
    cb_grid grid = {.columns = 4};
    add_header(&grid,
               (const char *[]){"Metric", "Unit", on_device ? "Ids" : "Vendors", "Meaning", NULL});
    EACH(metric, answer, "metrics") {
        const cJSON *device = member(metric, "on_device");
        cb_grid_add(&grid, field(w, metric, "name"));
        cb_grid_add(&grid, field(w, metric, "unit"));
        cb_grid_add(&grid, on_device ? field(w, device, "counter_ids") : vendors_of(w, metric));
        cb_grid_addf(&grid, "%s%s", field(w, metric, "description"),
                     framed(w, " It ", field(w, device, "missing"), "."));
    }
    separate(w);
    cb_grid_finish(&grid, w->style.markdown, w->style.out);
}

static void counter_table(writer *w, const cJSON *answer, bool with_device) {
    cb_grid grid = {.columns = 5};
    add_header(&grid, (const char *[]){with_device ? "Device" : "Vendor", "Id", "Counter", "Unit",
                                       "Metric", NULL});
    EACH(counter, answer, "counters") {
        const int metrics = cJSON_GetArraySize(member(counter, "metrics"));
        const char *vendor = or_else(field(w, counter, "vendor"), "unknown");
        cb_grid_add(&grid, with_device ? or_else(field(w, counter, "device"),
                                                 framed(w, "", vendor, " (vendor's id)"))
                                       : vendor);
        cb_grid_add(&grid, field(w, counter, "id"));
        cb_grid_add(&grid, field(w, counter, "name"));
        cb_grid_add(&grid, or_else(field(w, counter, "unit"), "unknown"));
        cb_grid_addf(&grid, "%s%s", text_of(w, first_of(counter, "metrics")),
                     metrics > 1 ? cb_arena_printf(&w->arena, " and %d more", metrics - 1) : "");
    }
    separate(w);
    cb_grid_finish(&grid, w->style.markdown, w->style.out);
}

static bool spans_devices(writer *w, const cJSON *answer) {
    const char *first = field(w, first_of(answer, "counters"), "device");
    EACH(counter, answer, "counters") {
        if (!cb_equal(field(w, counter, "device"), first)) {
            return true;
        }
    }
    return false;
}

void cb_render_tables(const cJSON *answer, bool with_counters, cb_lookup_style style) {
    writer w = {.style = style};
    if (first_of(answer, "metrics") != NULL) {
        metric_table(&w, answer);
    }
    if (with_counters && first_of(answer, "counters") != NULL) {
        counter_table(&w, answer, spans_devices(&w, answer));
    }
    if (with_counters && first_of(answer, "capabilities") != NULL) {
        cb_grid grid = {.columns = 2};
        add_header(&grid, (const char *[]){"Capability", "Meaning", NULL});
        EACH(capability, answer, "capabilities") {
            cb_grid_add(&grid, field(&w, capability, "name"));
            cb_grid_add(&grid, field(&w, capability, "description"));
        }
        separate(&w);
        cb_grid_finish(&grid, style.markdown, style.out);
    }
    finish(&w);
}

static void title(writer *w, const char *name, const char *kind) {
    cb_buf *out = w->style.out;
    void (*const escape)(cb_buf *, const char *) =
        w->style.markdown ? cb_escape_markdown : cb_escape_line;
    separate(w);
    cb_buf_puts(out, w->style.markdown ? "### " : w->style.colour ? "\033[1m" : "");
    escape(out, name);
    cb_buf_puts(out, w->style.colour ? "\033[0m (" : " (");
    escape(out, kind);
    cb_buf_puts(out, w->style.markdown ? ")\n\n" : ")\n");
}

static void wrap(writer *w, const char *text, size_t indent) {
    while (strlen(text) > LINE_WIDTH - indent) {
        const char *space = memrchr(text, ' ', LINE_WIDTH - indent + 1);
        if (space == NULL || space == text) {
            break;
        }
        cb_escape_line(w->style.out, cb_arena_span(&w->arena, text, (size_t)(space - text)));
        cb_buf_printf(w->style.out, "\n%*s", (int)indent, "");
        text = space + 1;
    }
    cb_escape_line(w->style.out, text);
}

/* An empty text writes nothing. A command stays on one line, so that it can be copied. */
static void row(writer *w, const char *label, const char *text) {
    cb_buf *out = w->style.out;
    if (!cb_given(text)) {
        return;
    }
    if (w->style.markdown) {
        cb_buf_puts(out, cb_given(label) ? "- **" : "  - ");
        cb_escape_markdown(out, label);
        cb_buf_puts(out, cb_given(label) ? ":** " : "");
        cb_escape_markdown(out, text);
    } else {
        cb_escape_line(out, cb_arena_printf(&w->arena, "  %-*s ", LABEL_WIDTH - 3, label));
        if (cb_equal(label, "Next")) {
            cb_escape_line(out, text);
        } else {
            wrap(w, text, LABEL_WIDTH);
        }
    }
    cb_buf_putc(out, '\n');
}

static void rows(writer *w, const cJSON *entry, const char *const *labels_and_keys) {
    for (const char *const *pair = labels_and_keys; *pair != NULL; pair += 2) {
        row(w, pair[0], field(w, entry, pair[1]));
    }
}

static const char *scope_of(writer *w, const cJSON *entry) {
    return cb_arena_printf(&w->arena, "%s%s", framed(w, " on ", field(w, entry, "gpus"), ""),
                           framed(w, " from ", field(w, entry, "producers"), ""));
}

static void mapping_rows(writer *w, const cJSON *entry, const char *key, const char *label) {
    EACH(mapping, entry, key) {
        const char *formula = field(w, mapping, "formula"), *names = field(w, mapping, "counters");
        const bool named = strstr(formula, text_of(w, first_of(mapping, "counters"))) != NULL;
        const char *vendor = field(w, mapping, "vendor");
        const bool foreign = label != NULL && !cb_equal(vendor, field(w, entry, "vendor"));
        row(w, label != NULL ? label : vendor,
            cb_arena_printf(&w->arena, "%s%s%s",
                            foreign ? framed(w, "", vendor, ": ")
                                    : framed(w, "", field(w, mapping, "metric"), " = "),
                            formula, framed(w, " [", field(w, mapping, "instance"), "]")));
        row(w, "", named ? "" : framed(w, "reads ", names, ""));
        row(w, "",
            cb_arena_printf(&w->arena, "%s, %s%s", field(w, mapping, "fidelity"),
                            field(w, mapping, "verified"), scope_of(w, mapping)));
        const char *caveat = field(w, mapping, "caveat");
        row(w, "",
            cb_equal(caveat, field(w, entry, "caveat")) ? "" : framed(w, "Caveat: ", caveat, ""));
    }
}

static void closing_rows(writer *w, const cJSON *entry) {
    row(w, "Source", field(w, entry, "source"));
    EACH(step, entry, "next") { row(w, "Next", text_of(w, step)); }
}

static void fact_rows(writer *w, const cJSON *entry, const char *label) {
    EACH(fact, entry, "facts") {
        row(w, label,
            cb_arena_printf(&w->arena, "%s: %s", field(w, fact, "label"), field(w, fact, "value")));
    }
}

static void metric_card(writer *w, const cJSON *metric) {
    title(w, field(w, metric, "name"), "unified metric");
    row(w, "Unit",
        cb_arena_printf(&w->arena, "%s; a %s, plausible from %g to %g", field(w, metric, "unit"),
                        field(w, metric, "kind"), cJSON_GetNumberValue(member(metric, "min")),
                        cJSON_GetNumberValue(member(metric, "max"))));
    rows(w, metric,
         (const char *[]){"Meaning", "description", "When high", "high", "Cannot prove",
                          "cannot_prove", "Points to", "pressure", NULL});
    const cJSON *device = member(metric, "on_device");
    row(w, "Device ids", field(w, device, "counter_ids"));
    row(w, "This device", field(w, device, "missing"));
    mapping_rows(w, metric, "mappings", NULL);
    closing_rows(w, metric);
}

static const char *reading_of(const char *reading) {
    return cb_equal(reading, "count")        ? "a count within each sample"
           : cb_equal(reading, "cumulative") ? "a running total"
           : cb_equal(reading, "text")       ? "text, so never a track"
           : cb_equal(reading, "unknown")    ? "not known to be a level or a count"
                                             : reading;
}

static void counter_card(writer *w, const cJSON *counter) {
    const char *id = field(w, counter, "id");
    title(w, field(w, counter, "name"),
          cb_arena_printf(
              &w->arena, "%scounter%s%s", framed(w, "", field(w, counter, "vendor"), " "),
              framed(w, ", id ", id, ""), framed(w, " on ", field(w, counter, "device"), "")));
    row(w, "Note", field(w, counter, "note"));
    row(w, "Unit",
        cb_arena_printf(&w->arena, "%s%s", or_else(field(w, counter, "unit"), "unknown"),
                        framed(w, "; ", reading_of(field(w, counter, "reading")), "")));
    rows(w, counter,
         (const char *[]){"Meaning", "description", "Device says", "device_description", "Caveat",
                          "caveat", "Cannot prove", "cannot_prove", NULL});
    row(w, "Metrics", or_else(field(w, counter, "metrics"), "none; it keeps its own name"));
    mapping_rows(w, counter, "mappings", "Formula");
    mapping_rows(w, counter, "equivalents", "Equivalent");
    EACH(variant, counter, "variants") {
        const char *scope = scope_of(w, variant), *equation = field(w, variant, "equation");
        if (cb_given(equation)) {
            row(w, "Equation", cb_arena_printf(&w->arena, "%s%s", equation, scope));
        } else {
            row(w, "Available", scope + cb_given(scope));
        }
        fact_rows(w, variant, cb_given(equation) || cb_given(scope) ? "" : "Fact");
    }
    cb_buf ids = {0};
    EACH(known, counter, "perfetto_ids") {
        cb_buf_join(&ids, ", ", field(w, known, "id"));
        cb_buf_printf(&ids, " on %s", field(w, known, "device"));
    }
    row(w, "Perfetto ids", cb_buf_text(&ids));
    cb_buf_free(&ids);
    rows(w, counter,
         (const char *[]){"Seen on", "seen_on", "Capabilities", "capabilities", "Also called",
                          "aliases", "Once called", "old_names", NULL});
    closing_rows(w, counter);
}

/* One id on many devices is a table first, and then a card for each distinct counter. */
static bool repeats_a_card(writer *w, const cJSON *answer, const cJSON *counter) {
    for (const cJSON *other = first_of(answer, "counters"); other != counter; other = other->next) {
        if (cb_given(field(w, counter, "key")) &&
            cb_equal(field(w, other, "key"), field(w, counter, "key")) &&
            cb_equal(field(w, other, "vendor"), field(w, counter, "vendor"))) {
            return true;
        }
    }
    return false;
}

void cb_render_cards(const cJSON *answer, cb_lookup_style style) {
    writer w = {.style = style};
    EACH(metric, answer, "metrics") { metric_card(&w, metric); }
    const bool by_device = spans_devices(&w, answer);
    const int counters = cJSON_GetArraySize(member(answer, "counters"));
    if (by_device) {
        counter_table(&w, answer, by_device);
    }
    EACH(counter, answer, "counters") {
        if ((!by_device || counters <= MANY_CARDS) && !repeats_a_card(&w, answer, counter)) {
            counter_card(&w, counter);
        }
    }
    EACH(capability, answer, "capabilities") {
        title(&w, field(&w, capability, "name"),
              framed(&w, "", field(&w, capability, "vendor"), " capability"));
        rows(&w, capability,
             (const char *[]){"Meaning", "description", "Caveat", "caveat", "Systems", "systems",
                              "Ids", "ids", "Also called", "aliases", NULL});
        fact_rows(&w, capability, "Fact");
        closing_rows(&w, capability);
    }
    EACH(term, answer, "terms") {
        title(&w, field(&w, term, "name"), field(&w, term, "kind"));
        rows(&w, term, (const char *[]){"Unit", "unit", "Meaning", "description", NULL});
    }
    finish(&w);
}

void cb_render_matrix(const cJSON *matrix, cb_lookup_style style) {
    writer w = {.style = style};
    cb_grid grid = {.columns = 2 + (size_t)cJSON_GetArraySize(member(matrix, "columns"))};
    cb_grid notes = {.columns = 2};
    cb_map numbers = {0};
    add_header(&notes, (const char *[]){"Note", "Caveat", NULL});
    cb_grid_add(&grid, "Metric");
    cb_grid_add(&grid, "Unit");
    EACH(column, matrix, "columns") { cb_grid_add(&grid, field(&w, column, "name")); }
    EACH(metric, matrix, "metrics") {
        cb_grid_add(&grid, field(&w, metric, "name"));
        cb_grid_add(&grid, field(&w, metric, "unit"));
        EACH(cell, metric, "support") {
            const char *missing = field(&w, cell, "missing");
            const char *note = cb_arena_printf(&w.arena, "%s%s", framed(&w, "It ", missing, ". "),
                                               field(&w, cell, "caveat"));
            size_t number = numbers.count + 1;
            if (cb_given(note) && !cb_map_get(&numbers, note, strlen(note), &number)) {
                w.arena.failed |= !cb_map_put(&numbers, note, strlen(note), number);
                cb_grid_addf(&notes, "(%zu)", number);
                cb_grid_add(&notes, note);
            }
            cb_grid_addf(&grid, "%s%s",
                         cb_given(missing) ? "needs" : or_else(field(&w, cell, "fidelity"), "-"),
                         cb_given(note) ? cb_arena_printf(&w.arena, " (%zu)", number) : "");
        }
    }
    cb_grid_add(&grid, "Total");
    cb_grid_add(&grid, "");
    EACH(column, matrix, "columns") { cb_grid_add(&grid, field(&w, column, "metrics")); }
    cb_grid_finish(&grid, style.markdown, style.out);
    separate(&w);
    cb_grid_finish(&notes, style.markdown, style.out);
    cb_map_free(&numbers);
    finish(&w);
}
