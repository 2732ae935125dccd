#include "bridge/compare/render.h"

#include "base/escape.h"
#include "bridge/asset.h"

#include <math.h>
#include <string.h>

enum { PLOT_WIDTH = 240, PLOT_MARGIN = 8, LANE_HEIGHT = 14, NAMES_LISTED = 3, REASONS_LISTED = 6 };

static void put_tests(cb_document *doc, const cb_comparison *all) {
    static const char *const OUTCOMES[] = {"passed", "FAILED", "FAILED", "FAILED"};
    const size_t count = all->tests.count;
    if (count == 1) {
        cb_doc_write(doc, CB_DOC_LEAD, "The test %s.", all->failures > 0 ? "failed" : "passed");
    } else if (all->failures > 0) {
        cb_doc_write(doc, CB_DOC_LEAD, "%zu of %zu tests failed.", all->failures, count);
    } else if (count > 0) {
        cb_doc_write(doc, CB_DOC_LEAD, "All %zu tests passed.", count);
    }
    for (int passed = 0; passed < 2; passed++) {
        for (const cb_test_result *one = all->tests.items;
             count > 0 && one < all->tests.items + count; one++) {
            if ((one->outcome == CB_TEST_PASSED) == passed) {
                const bool several = all->pairings.count > 1;
                cb_doc_write(doc, CB_DOC_ITEM, "%s \"%s\"%s%s: %s", OUTCOMES[one->outcome],
                             one->test, several ? " on " : "", several ? one->pairing : "",
                             one->detail);
            }
        }
    }
}

static void put_answer(cb_document *doc, const cb_pairing *pair) {
    static const char *const VERDICTS[] = {
        [CB_EFFECT_BETTER] = "Better", [CB_EFFECT_WORSE] = "Worse", [CB_EFFECT_MIXED] = "Mixed"};
    size_t compared = 0, moved = 0, effects = 0;
    cb_buf reasons = {0};
    for (size_t i = 0; i < pair->changes.count; i++) {
        const cb_change *change = &pair->changes.items[i];
        compared += change->trusted && !change->first->repeats;
        moved += change->trusted && change->moved && !change->first->repeats;
        if (change->effect > CB_EFFECT_UNCHANGED && effects++ < REASONS_LISTED) {
            cb_buf_join(&reasons, "; ", change->words);
            if (!isnan(change->step)) {
                cb_buf_printf(&reasons, " %s %s", change->step > 0 ? "rose" : "fell",
                              cb_show_step(change, change->step).text + 1);
            }
        }
    }
    if (effects > REASONS_LISTED) {
        cb_buf_printf(&reasons, "; and %zu more", effects - REASONS_LISTED);
    }
    if (reasons.size > 0) {
        cb_doc_write(doc, CB_DOC_LEAD, "%s: %s.", VERDICTS[pair->verdict], cb_buf_text(&reasons));
    } else if (compared == 0) {
        cb_doc_write(doc, CB_DOC_LEAD,
                     "Unknown: the two sides share no figure that is good evidence.");
    } else if (moved == 0) {
        cb_doc_write(doc, CB_DOC_LEAD, "No clear change.");
    } else {
        cb_doc_write(doc, CB_DOC_LEAD, "%zu of %zu figures moved%s.", moved, compared,
                     pair->verdict == CB_EFFECT_UNCHANGED
                         ? ", with no clear change in the frames or their main costs"
                         : "");
    }
    if (compared > 0 && (pair->run_count[CB_BEFORE] < 2 || pair->run_count[CB_AFTER] < 2)) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH,
                     "Any change here may be noise: an interval needs two runs on each side.");
    }
    cb_buf_free(&reasons);
}

/* What a reader must know before trusting a row. */
static void note_doubts(const cb_pairing *pair, const cb_change *change, cb_buf *notes) {
    if (change->unreliable) {
        cb_buf_join(notes, ", ", "unreliable");
    }
    if (!isnan(change->step) &&
        change->runs[CB_BEFORE].count + change->runs[CB_AFTER].count < pair->runs.count) {
        cb_buf_join(notes, ", ", "not in every run");
    }
    if (change->coverage < 0.9) {
        cb_buf_join(notes, ", ", "covers ");
        cb_buf_printf(notes, "%.2g%%", change->coverage * 100);
    }
    if (change->shared > 0.1) {
        cb_buf_join(notes, ", ", "");
        cb_buf_printf(notes, "%.0f%% shared", change->shared * 100);
    }
    if (cb_given(change->first->method) && change->first->basis == CB_BASIS_MEAN) {
        cb_buf_join(notes, ", ", "with idle time");
    }
}

/* A dot for each run, in a lane for each side, with a tick at the side's mean. */
static void put_plot(cb_buf *out, const cb_pairing *pair, const cb_change *change) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < pair->runs.count; i++) {
        if (cb_change_counts(change, i)) {
            low = fmin(low, change->by_run[i]->value);
            high = fmax(high, change->by_run[i]->value);
        }
    }
    /* A plot spans a tenth of its values at least, so that a trifle looks like one. */
    const double middle = low / 2 + high / 2, span = fmax(high - low, fabs(middle) / 10);
    const double scale = span > 0 ? (PLOT_WIDTH - 2 * PLOT_MARGIN) / span : 0;
    cb_buf_printf(out, "<svg width=\"%d\" height=\"%d\" role=\"img\" aria-label=\"each run\">",
                  PLOT_WIDTH, 2 * LANE_HEIGHT);
    for (cb_group group = 0; group < CB_GROUPS; group++) {
        if (change->of[group] == NULL) {
            continue;
        }
        cb_buf_printf(out,
                      "<g class=\"%s\" transform=\"translate(%d %d)\"><path d=\"M%.1f -6v12\"/>",
                      cb_group_name(group), PLOT_WIDTH / 2, (2 * (int)group + 1) * LANE_HEIGHT / 2,
                      (cb_change_mean(change, group) - middle) * scale);
        for (size_t i = 0; i < pair->runs.count; i++) {
            if (pair->runs.items[i]->group == group && cb_change_counts(change, i)) {
                const double value = change->by_run[i]->value;
                cb_buf_printf(out, "<circle cx=\"%.1f\" r=\"4\"><title>", (value - middle) * scale);
                cb_escape_html(out, pair->runs.items[i]->trace);
                cb_buf_puts(out, ": ");
                cb_escape_html(out, cb_show_quantity(change->first, value).text);
                cb_buf_puts(out, "</title></circle>");
            }
        }
        cb_buf_puts(out, "</g>");
    }
    cb_buf_puts(out, "</svg>");
}

static void put_cell(cb_document *doc, const char *text) {
    if (doc->format != CBRIDGE_FORMAT_HTML) {
        cb_doc_cell(doc, text);
        return;
    }
    cb_buf_puts(doc->out, "<td>");
    cb_escape_html(doc->out, text);
    cb_buf_puts(doc->out, "</td>");
}

typedef struct {
    const cb_pairing *pair;
    bool moved; /* which of the changes it lists */
    bool intervals, notes;
} change_table;

/* That a figure is unreliable is news too. */
static bool is_listed(const change_table *table, const cb_change *change) {
    return !change->first->repeats && (change->moved || change->unreliable) == table->moved;
}

static void put_change(cb_document *doc, const change_table *table, const cb_change *change) {
    const bool page = doc->format == CBRIDGE_FORMAT_HTML;
    cb_buf text = {0};
    cb_buf_puts(doc->out, page ? "<tr>" : "");
    put_cell(doc, change->first->name);
    if (page) {
        cb_buf_puts(doc->out, "<td>");
        put_plot(doc->out, table->pair, change);
        cb_buf_puts(doc->out, "</td>");
    }
    put_cell(doc, cb_show_quantity(change->first, cb_change_mean(change, CB_BEFORE)).text);
    put_cell(doc, cb_show_quantity(change->first, cb_change_mean(change, CB_AFTER)).text);
    put_cell(doc, cb_show_step(change, change->step).text);
    if (table->intervals) {
        /* Both ends would not fit a terminal's line. */
        if (doc->format == CBRIDGE_FORMAT_TEXT) {
            const cb_shown margin = cb_show_step(change, change->margin);
            cb_buf_printf(&text, "±%s", margin.text + strspn(margin.text, "+-"));
        } else {
            cb_buf_printf(&text, "%s to %s",
                          cb_show_step(change, change->step - change->margin).text,
                          cb_show_step(change, change->step + change->margin).text);
        }
        put_cell(doc, isnan(change->margin) ? "-" : cb_buf_text(&text));
        cb_buf_clear(&text);
    }
    if (table->notes) {
        note_doubts(table->pair, change, &text);
        put_cell(doc, cb_buf_text(&text));
    }
    cb_buf_puts(doc->out, page ? "</tr>\n" : "");
    cb_buf_free(&text);
}

static void put_changes(cb_document *doc, const cb_comparison *all, const cb_pairing *pair,
                        bool moved) {
    const bool page = doc->format == CBRIDGE_FORMAT_HTML;
    change_table table = {.pair = pair, .moved = moved};
    cb_buf text = {0};
    bool any = false;
    for (size_t i = 0; i < pair->changes.count; i++) {
        if (is_listed(&table, &pair->changes.items[i])) {
            any = true;
            table.intervals |= !isnan(pair->changes.items[i].margin);
            note_doubts(pair, &pair->changes.items[i], &text);
        }
    }
    table.notes = text.size > 0;
    cb_buf_clear(&text);
    const char *between = page ? "<th>" : "|";
    cb_buf_printf(&text, "%s%s%sBefore%sAfter%sChange", moved ? "Figure" : "Other figures", between,
                  page ? "Each run, <span class=\"before\">before</span> and "
                         "<span class=\"after\">after</span><th>"
                       : "",
                  between, between);
    if (table.intervals) {
        cb_buf_printf(&text, "%s%g%% %s", between, all->confidence * 100,
                      doc->format == CBRIDGE_FORMAT_TEXT ? "margin" : "interval");
    }
    if (table.notes) {
        cb_buf_join(&text, between, "Notes");
    }
    if (!page) {
        cb_doc_table(doc, cb_buf_text(&text));
    } else if (any) {
        cb_doc_finish(doc);
        cb_buf_printf(doc->out, "<div class=\"table\"><table>\n<tr><th>%s</tr>\n",
                      cb_buf_text(&text));
    }
    for (size_t i = 0; i < pair->changes.count; i++) {
        if (is_listed(&table, &pair->changes.items[i])) {
            put_change(doc, &table, &pair->changes.items[i]);
        }
    }
    cb_buf_puts(doc->out, page && any ? "</table></div>\n" : "");
    cb_doc_end_table(doc);
    cb_buf_free(&text);
}

/* Names a few of the figures that the other side lacks. */
static void put_unpaired(cb_document *doc, const cb_pairing *pair, cb_group group) {
    cb_buf names = {0};
    size_t count = 0;
    for (size_t i = 0; i < pair->changes.count; i++) {
        const cb_change *change = &pair->changes.items[i];
        if (change->of[group] != NULL && isnan(change->step) && !change->first->repeats &&
            change->first->basis != CB_BASIS_PER_FRAME && count++ < NAMES_LISTED) {
            cb_buf_join(&names, ", ", change->first->name);
        }
    }
    if (count > NAMES_LISTED) {
        cb_buf_printf(&names, " and %zu more", count - NAMES_LISTED);
    }
    if (count > 0) {
        cb_doc_write(doc, CB_DOC_PARAGRAPH, "Only %s: %s.", cb_group_name(group),
                     cb_buf_text(&names));
    }
    cb_buf_free(&names);
}

/* Across vendors every mapping is shown; within one, only those that are not exact. */
static void put_fidelity(cb_document *doc, const cb_change *change, bool across) {
    for (cb_group group = 0; group < CB_GROUPS; group++) {
        const cb_quantity *one = change->of[group], *before = change->of[CB_BEFORE];
        if (one == NULL || !cb_given(one->fidelity) || one->basis >= CB_BASIS_PER_FRAME ||
            one->repeats) {
            continue;
        }
        const bool repeat =
            one != before && before != NULL && cb_equal(one->caveat, before->caveat);
        if (across || (!cb_equal(one->fidelity, "exact") && !repeat)) {
            cb_doc_write(doc, CB_DOC_ITEM, "%s%s%s is %s%s%s", one->name,
                         cb_given(one->vendor) ? " on " : "", one->vendor,
                         cb_equal(one->fidelity, "proxy") ? "a proxy" : one->fidelity,
                         cb_given(one->caveat) ? ": " : "", one->caveat);
        }
    }
}

static void put_pairing(cb_document *doc, const cb_comparison *all, const cb_pairing *pair,
                        bool everything) {
    cb_doc_write(doc, CB_DOC_HEADING, "%s: %zu before, %zu after", pair->title,
                 pair->run_count[CB_BEFORE], pair->run_count[CB_AFTER]);
    put_answer(doc, pair);
    put_unpaired(doc, pair, CB_BEFORE);
    put_unpaired(doc, pair, CB_AFTER);
    put_changes(doc, all, pair, true);
    if (everything) {
        put_changes(doc, all, pair, false);
    }
    for (size_t i = 0; i < pair->changes.count; i++) {
        const cb_change *change = &pair->changes.items[i];
        if (everything ||
            (change->moved && (pair->cross_vendor || cb_equal(change->first->fidelity, "proxy")))) {
            put_fidelity(doc, change, pair->cross_vendor);
        }
    }
}

/* Columns that no run fills are left out. */
static void put_runs(cb_document *doc, const cb_comparison *all, const cb_ab_row *rows) {
    bool used[CB_AB_COLUMNS] = {false};
    cb_buf headers = {0};
    for (size_t i = 0; i < CB_AB_COLUMNS; i++) {
        for (size_t run = 0; run < all->runs.count; run++) {
            const cb_ab_cell *one = &rows[run].cells[i];
            used[i] |= one->text != NULL ? cb_given(one->text) : isfinite(one->number);
        }
        cb_buf_printf(&headers, "%s|", used[i] ? rows->cells[i].title : "");
    }
    cb_buf_puts(&headers, "Trace");
    cb_doc_write(doc, CB_DOC_HEADING, "Runs");
    cb_doc_table(doc, cb_buf_text(&headers));
    for (size_t run = 0; run < all->runs.count; run++) {
        for (size_t i = 0; i < CB_AB_COLUMNS; i++) {
            const cb_ab_cell *one = &rows[run].cells[i];
            if (used[i]) {
                cb_doc_cell(doc, cb_given(one->text) ? one->text
                                 : one->text != NULL ? "-"
                                                     : cb_show(one->number, "").text);
            }
        }
        cb_doc_cell(doc, all->runs.items[run].trace);
    }
    cb_doc_end_table(doc);
    cb_buf_free(&headers);
}

void cb_render_comparison(cb_document *doc, const cb_comparison *all, const cb_ab_row *rows,
                          cb_strings warnings, bool everything) {
    const bool page = doc->format == CBRIDGE_FORMAT_HTML;
    everything |= doc->format != CBRIDGE_FORMAT_TEXT;
    if (page) {
        cb_doc_page_head(doc->out, "Before and after");
        cb_buf_printf(doc->out, "<style>\n%s</style>\n", cb_asset("compare.css"));
    }
    if (doc->format != CBRIDGE_FORMAT_TEXT) {
        cb_doc_write(doc, CB_DOC_TITLE, "Before and after");
    }
    put_tests(doc, all);
    if (warnings.count > 0) {
        cb_doc_write(doc, CB_DOC_HEADING, "Warnings");
    }
    for (size_t i = 0; i < warnings.count; i++) {
        cb_doc_write(doc, CB_DOC_ITEM, "%s", warnings.items[i]);
    }
    for (size_t i = 0; i < all->pairings.count; i++) {
        put_pairing(doc, all, &all->pairings.items[i], everything);
    }
    if (everything) {
        put_runs(doc, all, rows);
    } else {
        cb_buf_puts(doc->out,
                    "\n--all shows every figure, its caveats, and each run's conditions.\n");
    }
    cb_doc_finish(doc);
    cb_buf_puts(doc->out, page ? "</html>\n" : "");
}
