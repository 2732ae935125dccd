#include "bridge/lookup/render.h"

#include "base/escape.h"
#include "base/grid.h"
#include "base/map.h"
#include "base/match.h"
#include "base/text.h"

enum { LABEL_WIDTH = 16, LINE_WIDTH = 100 };

#define EACH(item, object, key)                                                                    \
    for (const cJSON *item = first_of(object, key); item != NULL; item = item->next)

typedef struct {
    cb_lookup_style style;
    bool all;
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

static void add_cells(cb_grid *grid, const char *const *titles) {
    for (; *titles != NULL; titles++) {
        cb_grid_add(grid, *titles);
    }
}

static const char *vendors_of(writer *w, const cJSON *metric) {
    const char *vendors = "";
    EACH(mapping, metric, "mappings") {
        const char *vendor = field(w, mapping, "vendor");
        if (strstr(vendors, vendor) == NULL) {
            vendors = cb_arena_printf(&w->arena, "%s%s", framed(w, "", vendors, ", "), vendor);
        }
    }
    return vendors;
}

static void end_table(writer *w, cb_grid *grid) {
    grid->width = LINE_WIDTH;
    separate(w);
    cb_grid_finish(grid, w->style.markdown, w->style.out);
}

static void metric_table(writer *w, const cJSON *answer) {
    cb_grid grid = {.columns = 3};
    add_cells(&grid, (const char *[]){"Metric", "Unit", "Meaning", NULL});
    EACH(metric, answer, "metrics") {
        const cJSON *device = member(metric, "on_device");
        cb_grid_add(&grid, field(w, metric, "name"));
        cb_grid_add(&grid, field(w, metric, "unit"));
        cb_grid_addf(&grid, "%s%s%s", field(w, metric, "description"),
                     device != NULL ? framed(w, " Ids: ", field(w, device, "counter_ids"), ".")
                                    : framed(w, " From ", vendors_of(w, metric), "."),
                     framed(w, " It ", field(w, device, "missing"), "."));
    }
    end_table(w, &grid);
}

/* Where a counter comes from, which tells two of one name apart. */
static const char *origin_of(writer *w, const cJSON *counter) {
    const char *vendor = or_else(field(w, counter, "vendor"), "unknown");
    const char *tool = text_of(w, first_of(counter, "only_from"));
    return cb_arena_printf(&w->arena, "%s%s", vendor, framed(w, ", ", tool, ""));
}

static void counter_table(writer *w, const cJSON *answer, bool with_device) {
    cb_grid grid = {.columns = 5};
    add_cells(&grid, (const char *[]){with_device ? "Device" : "Vendor", "Id", "Counter", "Unit",
                                      "Metric", NULL});
    EACH(counter, answer, "counters") {
        const int metrics = cJSON_GetArraySize(member(counter, "metrics"));
        const char *vendor = or_else(field(w, counter, "vendor"), "unknown");
        const bool numbered = !cJSON_IsNull(member(counter, "id"));
        cb_grid_add(&grid, with_device && numbered
                               ? or_else(field(w, counter, "device"),
                                         framed(w, "", vendor, " (vendor's id)"))
                               : vendor);
        cb_grid_add(&grid, field(w, counter, "id"));
        cb_grid_addf(&grid, "%s%s", field(w, counter, "name"),
                     numbered ? ""
                              : framed(w, " [", text_of(w, first_of(counter, "only_from")), "]"));
        cb_grid_add(&grid, or_else(field(w, counter, "unit"), "unknown"));
        cb_grid_addf(&grid, "%s%s", text_of(w, first_of(counter, "metrics")),
                     metrics > 1 ? cb_arena_printf(&w->arena, " +%d", metrics - 1) : "");
    }
    end_table(w, &grid);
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
        add_cells(&grid, (const char *[]){"Capability", "Meaning", NULL});
        EACH(capability, answer, "capabilities") {
            cb_grid_add(&grid, field(&w, capability, "name"));
            cb_grid_add(&grid, field(&w, capability, "description"));
        }
        end_table(&w, &grid);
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
        const char *space = cb_find_last(text, ' ', LINE_WIDTH - indent + 1);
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
        if (cb_starts_with(text, "cbridge ")) {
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

static const char *reach_of(writer *w, const cJSON *entry) {
    const char *gpus = framed(w, " on ", field(w, entry, "only_on"), "");
    const char *tools = framed(w, " from ", field(w, entry, "only_from"), "");
    return cb_given(gpus) || cb_given(tools) ? cb_arena_printf(&w->arena, "only%s%s", gpus, tools)
                                             : "";
}

/* Lower is what more people have: the device's own formula, then the usual driver's on any GPU. */
static int rarity(writer *w, const cJSON *entry, const cJSON *mapping) {
    const bool own =
        cb_equal(field(w, mapping, "formula"), field(w, member(entry, "on_device"), "formula"));
    return 4 * !own + 2 * (first_of(mapping, "only_from") != NULL) +
           (first_of(mapping, "only_on") != NULL);
}

/* Whether a short card has it: as one of a family, or as one of its vendor's two commonest. */
static bool leads_its_vendor(writer *w, const cJSON *entry, const char *key, const cJSON *mapping) {
    size_t ahead = 0;
    bool passed = false;
    EACH(other, entry, key) {
        passed |= other == mapping;
        if (cb_equal(field(w, other, "vendor"), field(w, mapping, "vendor"))) {
            if (rarity(w, entry, other) < rarity(w, entry, mapping)) {
                return false;
            }
            ahead += !passed && rarity(w, entry, other) == rarity(w, entry, mapping);
        }
    }
    return ahead < 2 || cb_given(field(w, mapping, "instance"));
}

static void mapping_rows(writer *w, const cJSON *entry, const char *key, const char *label) {
    EACH(mapping, entry, key) {
        if (!w->all && !leads_its_vendor(w, entry, key, mapping)) {
            continue;
        }
        const char *formula = field(w, mapping, "formula"), *names = field(w, mapping, "counters");
        const bool named = strstr(formula, text_of(w, first_of(mapping, "counters"))) != NULL;
        const char *vendor = field(w, mapping, "vendor");
        const bool foreign = label != NULL && !cb_equal(vendor, field(w, entry, "vendor"));
        row(w, label != NULL ? label : vendor,
            cb_arena_printf(&w->arena, "%s%s%s%s",
                            foreign ? framed(w, "", vendor, ": ")
                                    : framed(w, "", field(w, mapping, "metric"), " = "),
                            formula, framed(w, " [", field(w, mapping, "instance"), "]"),
                            named ? "" : framed(w, ", which reads ", names, "")));
        const char *caveat = field(w, mapping, "caveat");
        row(w, "",
            cb_arena_printf(
                &w->arena, "%s, %s%s%s", field(w, mapping, "fidelity"),
                field(w, mapping, "verified"), framed(w, ", ", reach_of(w, mapping), ""),
                cb_equal(caveat, field(w, entry, "caveat")) ? "" : framed(w, ". ", caveat, "")));
    }
}

static void closing_rows(writer *w, const cJSON *entry) {
    static const char RECORD[] = "Record it: ";
    row(w, "Source", w->all ? field(w, entry, "source") : "");
    EACH(step, entry, "next") {
        const char *text = text_of(w, step);
        if (cb_starts_with(text, RECORD)) {
            row(w, "Record it", text + strlen(RECORD));
        } else if (w->all) {
            row(w, "Next", text);
        }
    }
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

static void id_row(writer *w, const cJSON *counter, const char *key, const char *label) {
    cb_buf ids = {0};
    EACH(known, counter, key) {
        cb_buf_join(&ids, ", ", field(w, known, "id"));
        cb_buf_printf(&ids, " on %s", field(w, known, "device"));
    }
    row(w, label, cb_buf_text(&ids));
    cb_buf_free(&ids);
}

static void counter_card(writer *w, const cJSON *counter) {
    const char *id = field(w, counter, "id");
    title(w, field(w, counter, "name"),
          cb_arena_printf(
              &w->arena, "%scounter%s%s", framed(w, "", field(w, counter, "vendor"), " "),
              framed(w, ", id ", id, ""), framed(w, " on ", field(w, counter, "device"), "")));
    rows(w, counter, (const char *[]){"Note", "note", "Only from", "only_from", NULL});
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
        } else if (w->all) {
            row(w, "Available", scope + cb_given(scope));
        }
        fact_rows(w, variant, cb_given(equation) || (w->all && cb_given(scope)) ? "" : "Fact");
        if (!w->all) {
            break;
        }
    }
    id_row(w, counter, "perfetto_ids", "Perfetto ids");
    row(w, "Capabilities", field(w, counter, "capabilities"));
    if (w->all) {
        id_row(w, counter, "list_positions", "Tool's lists");
        rows(w, counter,
             (const char *[]){"Seen on", "seen_on", "Also called", "aliases", "Once called",
                              "old_names", NULL});
    }
    closing_rows(w, counter);
}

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

static void first_card(writer *w, const cJSON *answer) {
    const cJSON *metric = first_of(answer, "metrics");
    const cJSON *shown = metric != NULL ? metric : first_of(answer, "counters");
    if (shown == NULL) {
        return;
    }
    (metric != NULL ? metric_card : counter_card)(w, shown);
    EACH(other, answer, "metrics") {
        row(w, "See also", other != shown ? field(w, other, "name") : "");
    }
    EACH(other, answer, "counters") {
        if (other != shown && !repeats_a_card(w, answer, other)) {
            row(w, "See also",
                cb_arena_printf(&w->arena, "%s (%s)", field(w, other, "name"),
                                origin_of(w, other)));
        }
    }
    row(w, "More", "--all adds every entry, formula, spelling and source");
}

void cb_render_answer(const cJSON *answer, bool listing, bool all, cb_lookup_style style) {
    writer w = {.style = style, .all = all};
    if (listing && !all && first_of(answer, "metrics") != NULL) {
        metric_table(&w, answer);
    }
    if (listing && first_of(answer, "counters") != NULL) {
        counter_table(&w, answer,
                      spans_devices(&w, answer) ||
                          cb_given(field(&w, first_of(answer, "counters"), "device")));
    }
    size_t distinct = (size_t)cJSON_GetArraySize(member(answer, "metrics"));
    EACH(metric, all ? answer : NULL, "metrics") { metric_card(&w, metric); }
    EACH(counter, answer, "counters") {
        const bool fresh = !repeats_a_card(&w, answer, counter);
        distinct += fresh;
        if (all && fresh) {
            counter_card(&w, counter);
        }
    }
    if (!all && (!listing || distinct == 1)) {
        first_card(&w, answer);
    } else if (!all && distinct > 1 && !style.markdown) {
        cb_buf_puts(style.out, "\n--all explains each of them.\n");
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

static const char *cell_word(writer *w, const cJSON *metric, const cJSON *cell) {
    EACH(column, metric, "unknown") {
        if (cb_equal(text_of(w, column), cell->string)) {
            return "?";
        }
    }
    const char *fidelity = or_else(field(w, cell, "fidelity"), "-");
    return cb_given(field(w, cell, "missing"))                       ? "needs"
           : !w->style.markdown && cb_equal(fidelity, "approximate") ? "approx"
                                                                     : fidelity;
}

void cb_render_matrix(const cJSON *matrix, cb_lookup_style style) {
    writer w = {.style = style};
    /* Units would take a terminal past its width. */
    const size_t leading = style.markdown ? 2 : 1;
    cb_grid grid = {.columns = leading + (size_t)cJSON_GetArraySize(member(matrix, "columns"))};
    cb_grid notes = {.columns = 2};
    cb_map numbers = {0};
    add_cells(&notes, (const char *[]){"Note", "Caveat", NULL});
    add_cells(&grid, (const char *[]){"Metric", style.markdown ? "Unit" : NULL, NULL});
    EACH(column, matrix, "columns") { cb_grid_add(&grid, field(&w, column, "name")); }
    EACH(metric, matrix, "metrics") {
        add_cells(&grid, (const char *[]){field(&w, metric, "name"),
                                          style.markdown ? field(&w, metric, "unit") : NULL, NULL});
        EACH(cell, metric, "support") {
            const char *note = cb_arena_printf(
                &w.arena, "%s%s%s", framed(&w, " It ", field(&w, cell, "missing"), "."),
                framed(&w, " This formula works ", reach_of(&w, cell), "."),
                framed(&w, " ", field(&w, cell, "caveat"), ""));
            note += cb_given(note);
            size_t number = numbers.count + 1;
            if (cb_given(note) && !cb_map_get(&numbers, note, strlen(note), &number)) {
                w.arena.failed |= !cb_map_put(&numbers, note, strlen(note), number);
                cb_grid_addf(&notes, "(%zu)", number);
                cb_grid_add(&notes, note);
            }
            cb_grid_addf(&grid, "%s%s", cell_word(&w, metric, cell),
                         cb_given(note) ? cb_arena_printf(&w.arena, " (%zu)", number) : "");
        }
    }
    add_cells(&grid, (const char *[]){"Total", style.markdown ? "" : NULL, NULL});
    EACH(column, matrix, "columns") { cb_grid_add(&grid, field(&w, column, "metrics")); }
    end_table(&w, &grid);
    cb_buf_puts(
        style.out,
        "\nexact: the vendor's definition is the metric's. approximate: the same quantity, "
        "measured another\n"
        "way. proxy: another quantity that moves with it. needs: see its note. ?: unknown until\n"
        "`cbridge probe` has read the device. -: not available.\n");
    end_table(&w, &notes);
    cb_map_free(&numbers);
    finish(&w);
}
