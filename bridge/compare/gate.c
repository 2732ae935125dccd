#include "bridge/compare/gate.h"

#include "catalog/unit.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static bool refuse(const char *text, const char *why, cb_diag *diag) {
    return cb_fail_usage(
        diag,
        "--fail-if \"%s\": %s; write a test such as \"gpu.memory.read.throughput/frame > +10%%\" "
        "or \"frame_time.p95 > 16ms\", in quotes",
        text, why);
}

static char *copy_trimmed(cb_arena *arena, const char *text, size_t size) {
    char *copy = cb_arena_alloc(arena, size + 1, 1);
    return copy != NULL ? cb_trim(memcpy(copy, text, size)) : NULL;
}

/* Cuts a last "/word" from the name. */
static bool cut_divisor(char *name, const char *word) {
    char *slash = strrchr(name, '/');
    if (slash == NULL || !cb_same_name(slash + 1, word)) {
        return false;
    }
    *slash = '\0';
    return true;
}

/* Frame-time percentiles go by many spellings: p95, frame_p95, frame_time_p95_ms, frame_time.p95.
 */
static const char *usual_name(cb_arena *arena, const char *name, bool *in_ms) {
    static const char *const WORDS[] = {"frame", "time", "ms"};
    const char *rest = name;
    for (size_t i = 0; i < CB_COUNT_OF(WORDS); i++) {
        if (strncasecmp(rest, WORDS[i], strlen(WORDS[i])) == 0) {
            rest += strlen(WORDS[i]);
            rest += strspn(rest, "._-");
        }
    }
    const size_t digits = tolower((unsigned char)*rest) == 'p' ? strspn(rest + 1, "0123456789") : 0;
    if (digits == 2 && (rest[3] == '\0' || strcasecmp(rest + 3, "_ms") == 0)) {
        name = cb_arena_printf(arena, "frame_time.p%.2s", rest + 1);
    }
    *in_ms = strncasecmp(name, "frame_time.", strlen("frame_time.")) == 0;
    return name;
}

static bool parse_limit(char *text, cb_gate *gate, cb_diag *diag) {
    const bool negative = *text == '-';
    cb_unit unit;
    char *end = NULL;
    gate->of_change = negative || *text == '+';
    text = cb_trim(text + gate->of_change);
    gate->limit = strtod(text, &end) * (negative ? -1 : 1);
    if ((!isdigit((unsigned char)*text) && *text != '.') || end == text || !isfinite(gate->limit)) {
        return refuse(gate->text, "the limit is not a number", diag);
    }
    if (*end == ',') {
        return refuse(gate->text, "the limit has a comma, where only a decimal point is read",
                      diag);
    }
    gate->unit = cb_trim(end);
    if (cb_equal(gate->unit, "pp")) {
        return gate->of_change || refuse(gate->text, "pp is a change, so it needs + or -", diag);
    }
    return !cb_given(gate->unit) || cb_unit_parse(gate->unit, &unit) ||
           refuse(gate->text, "the limit's unit is unknown", diag);
}

bool cb_gate_parse(const char *text, cb_arena *arena, cb_gate *gate, cb_diag *diag) {
    /* The last one, as the name of a pass may hold others. */
    size_t at = strcspn(text, "<>");
    while (text[at] != '\0' && strpbrk(text + at + 1, "<>") != NULL) {
        at += 1 + strcspn(text + at + 1, "<>");
    }
    bool in_ms = false;
    if (text[at] == '\0') {
        return refuse(text, "it has no > or <", diag);
    }
    *gate = (cb_gate){.text = text, .above = text[at] == '>', .inclusive = text[at + 1] == '='};
    const char *rest = text + at + 1 + gate->inclusive;
    char *name = copy_trimmed(arena, text, at), *limit = copy_trimmed(arena, rest, strlen(rest));
    if (name == NULL || limit == NULL) {
        return cb_fail_memory(diag);
    }
    gate->typed_name = cb_arena_text(arena, name);
    static const char *const DIVISORS[] = {"/frame", "/pass", "/span"};
    for (size_t i = 0; i < CB_COUNT_OF(DIVISORS) && !cb_given(gate->divisor); i++) {
        gate->divisor = cut_divisor(name, DIVISORS[i] + 1) ? DIVISORS[i] : "";
    }
    if (!cb_given(gate->divisor) && !cut_divisor(name, "s")) {
        cut_divisor(name, "second");
    }
    gate->name = usual_name(arena, cb_trim(name), &in_ms);
    gate->full_name = cb_arena_printf(arena, "%s%s", gate->name, gate->divisor);
    if (!cb_given(gate->name)) {
        return refuse(text, "it names no metric", diag);
    }
    if (!parse_limit(limit, gate, diag)) {
        return false;
    }
    gate->unit = in_ms && !cb_given(gate->unit) ? "ms" : gate->unit;
    if (strcasecmp(gate->name, "jank_rate") == 0 && !cb_given(gate->unit) &&
        fabs(gate->limit) >= 1) {
        return refuse(text, "jank_rate is from 0 to 1, so give the limit in % or pp", diag);
    }
    return true;
}

/* A vendor's name may itself end in "/ Second". */
static bool is_named(const cb_gate *gate, const char *name) {
    return cb_same_name(name, gate->typed_name) || cb_same_name(name, gate->full_name);
}

static bool is_instance(const cb_gate *gate, const char *name) {
    const size_t size = strlen(gate->name);
    const char *close = strrchr(name, ']');
    return close != NULL && strncasecmp(name, gate->name, size) == 0 &&
           cb_starts_with(name + size, " [") && cb_equal(close + 1, gate->divisor);
}

/* The limit in the quantity's unit; NaN when it cannot be. */
static double limit_in(const cb_gate *gate, const char *unit) {
    cb_unit given, wanted;
    if (!cb_given(gate->unit)) {
        return gate->limit;
    }
    if (cb_equal(gate->unit, "%") || cb_equal(gate->unit, "pp")) {
        return cb_equal(unit, "%") ? gate->limit : cb_equal(unit, "1") ? gate->limit / 100 : NAN;
    }
    return cb_unit_parse(gate->unit, &given) && cb_unit_parse(unit, &wanted) && !wanted.percent &&
                   cb_unit_same_dimension(given, wanted)
               ? gate->limit * given.scale / wanted.scale
               : NAN;
}

/* Rounding must not decide a test whose value is exactly its limit. */
static bool holds(const cb_gate *gate, double value, double limit) {
    if (fabs(value - limit) <= fabs(limit) * 1e-9) {
        return gate->inclusive;
    }
    return gate->above == (value > limit);
}

static bool is_needed(const cb_gate *gate, const cb_run *run) {
    return gate->of_change || run->group == CB_AFTER;
}

/* Says why the runs can pass no test at all, if so. */
static bool has_whole_runs(const cb_gate *gate, const cb_pairing *pair, cb_buf *detail) {
    if (pair->run_count[CB_AFTER] == 0 || (gate->of_change && pair->run_count[CB_BEFORE] == 0)) {
        cb_buf_printf(detail, "%s is missing: this device has no run %s the change",
                      gate->full_name,
                      cb_group_name(pair->run_count[CB_AFTER] == 0 ? CB_AFTER : CB_BEFORE));
    }
    for (size_t i = 0; detail->size == 0 && i < pair->runs.count; i++) {
        const cb_run *run = pair->runs.items[i];
        if (is_needed(gate, run) && (run->truncated || run->rules_version != pair->rules_version)) {
            cb_buf_printf(detail, "%s is missing from %s, which %s", gate->full_name, run->trace,
                          run->truncated ? "was cut off; a test needs a whole file"
                                         : "was stored under older rules; report its trace again");
        }
    }
    return detail->size == 0;
}

static void describe_method(const cb_quantity *quantity, const cb_quantity *other, cb_buf *detail) {
    if (!cb_equal(quantity->unit, other->unit)) {
        cb_buf_printf(detail, "in '%s'", quantity->unit);
    } else if (!cb_equal(quantity->method, other->method)) {
        cb_buf_puts(detail, quantity->method);
    } else {
        cb_buf_printf(detail, "against --target-fps %.4g", 1e3 / quantity->target_ms);
    }
}

/* Says why one run's value is no evidence, if so. */
static bool is_evidence(const cb_change *change, size_t index, const cb_run *run,
                        double least_coverage, cb_buf *detail) {
    const cb_quantity *quantity = change->by_run[index];
    if (cb_change_counts(change, index) && !cb_given(quantity->fault) &&
        !(quantity->coverage < least_coverage)) {
        return true;
    }
    cb_buf_printf(detail, "%s is missing from %s", change->first->name, run->trace);
    if (quantity == NULL) {
        cb_buf_puts(detail, run->stored ? "; that stored report lacks it" : "");
    } else if (!cb_change_counts(change, index)) {
        cb_buf_puts(detail, ", where it is measured ");
        describe_method(quantity, change->first, detail);
        cb_buf_puts(detail, ", and not ");
        describe_method(change->first, quantity, detail);
    } else if (cb_given(quantity->fault)) {
        cb_buf_printf(detail, ", where it is unreliable: %s", quantity->fault);
    } else {
        cb_buf_printf(detail, ", where it covers %.2g%% of the window; a test needs %g%%",
                      quantity->coverage * 100, least_coverage * 100);
    }
    return false;
}

/* In points where the limit is, so that the two can be read together. */
static cb_shown show_step(const cb_gate *gate, const cb_change *change, double step) {
    cb_shown shown = cb_show_step(change, step);
    if (cb_equal(gate->unit, "pp")) {
        snprintf(shown.text, sizeof shown.text, "%+.4gpp",
                 cb_equal(change->first->unit, "%") ? step : step * 100);
    }
    return shown;
}

static cb_outcome test_change(const cb_gate *gate, const cb_change *change, cb_buf *detail) {
    const char *name = change->first->name, *unit = change->first->unit;
    const double before = cb_change_mean(change, CB_BEFORE),
                 after = cb_change_mean(change, CB_AFTER);
    const bool relative = gate->of_change && cb_equal(gate->unit, "%");
    const double limit = relative ? gate->limit : limit_in(gate, unit);
    if (relative && before < 0) {
        cb_buf_printf(detail,
                      "%s is negative, so a change in %% could mean either way; give the limit in "
                      "%s, or for a battery test battery.drain",
                      name, unit);
        return CB_TEST_FAILED;
    }
    if (isnan(limit)) {
        cb_buf_printf(detail, "%s is in '%s', which the limit's '%s' does not fit%s", name, unit,
                      gate->unit,
                      cb_equal(gate->unit, "%") ? "; for a change, give the limit a sign" : "");
        return CB_TEST_FAILED;
    }
    const double percent = cb_change_percent(change, change->step);
    if (isnan(before)) {
        cb_buf_printf(detail, "%s is %s", name, cb_show_quantity(change->first, after).text);
    } else {
        cb_buf_printf(detail, "%s went from %s to %s (%s)", name,
                      cb_show_quantity(change->first, before).text,
                      cb_show_quantity(change->first, after).text,
                      show_step(gate, change, change->step).text);
    }
    const bool fails = holds(gate,
                             relative          ? percent
                             : gate->of_change ? change->step
                                               : after,
                             limit);
    const double limit_step = relative ? limit / 100 * before : limit;
    const bool unsure = gate->of_change && fabs(change->step - limit_step) < change->margin;
    if (unsure) {
        cb_buf_printf(detail,
                      ", but %s: its interval, %s to %s, lies on both sides of the limit; "
                      "record more runs",
                      fails ? "that is inconclusive" : "not for sure",
                      show_step(gate, change, change->step - change->margin).text,
                      show_step(gate, change, change->step + change->margin).text);
    }
    return !fails ? CB_TEST_PASSED : unsure ? CB_TEST_INCONCLUSIVE : CB_TEST_FAILED;
}

static void add_result(cb_comparison *all, const cb_gate *gate, const cb_pairing *pair,
                       cb_outcome outcome, cb_buf *detail) {
    const cb_test_result result = {gate->text, pair->title,
                                   cb_arena_text(&all->arena, cb_buf_text(detail)), outcome};
    all->arena.failed |= detail->failed || !CB_PUSH(all->tests, result);
    all->failures += outcome != CB_TEST_PASSED;
    cb_buf_free(detail);
}

static void apply_to_change(const cb_gate *gate, cb_comparison *all, const cb_pairing *pair,
                            const cb_change *change) {
    cb_buf detail = {0};
    bool known = true;
    for (size_t i = 0; known && i < pair->runs.count; i++) {
        known = !is_needed(gate, pair->runs.items[i]) ||
                is_evidence(change, i, pair->runs.items[i], all->least_coverage, &detail);
    }
    add_result(all, gate, pair, known ? test_change(gate, change, &detail) : CB_TEST_MISSING,
               &detail);
}

/* Without the GPU's clock, a run has gpu.shader.share and no gpu.shader.busy. */
static const char *share_instead(const cb_gate *gate, const cb_pairing *pair) {
    const size_t stem = cb_ends_with(gate->name, ".busy") ? strlen(gate->name) - strlen("busy") : 0;
    for (size_t i = 0; stem > 0 && i < pair->changes.count; i++) {
        const char *name = pair->changes.items[i].first->name;
        if (strncasecmp(name, gate->name, stem) == 0 && cb_starts_with(name + stem, "share")) {
            return name;
        }
    }
    return NULL;
}

/* An export has no frames, but may have its own figure for their rate. */
static bool has_logged_rate(const cb_pairing *pair) {
    bool found = false;
    for (size_t i = 0; !found && i < pair->changes.count; i++) {
        found = cb_equal(pair->changes.items[i].first->name, "frame.rate");
    }
    return found;
}

/* A metric's name takes all its instances, but not its parts by process where there is a whole:
 * processes come and go between runs. */
static void apply_to_pairing(const cb_gate *gate, cb_comparison *all, const cb_pairing *pair) {
    const size_t results = all->tests.count;
    cb_buf detail = {0};
    const bool whole = has_whole_runs(gate, pair, &detail);
    for (int parts = 0; whole && parts < 2 && all->tests.count == results; parts++) {
        for (size_t i = 0; i < pair->changes.count; i++) {
            const cb_quantity *one = pair->changes.items[i].first;
            if (is_named(gate, one->name) ||
                (one->of_process == parts && is_instance(gate, one->name))) {
                apply_to_change(gate, all, pair, &pair->changes.items[i]);
            }
        }
    }
    if (all->tests.count > results) {
        return;
    }
    const char *share = share_instead(gate, pair);
    if (whole && share != NULL) {
        cb_buf_printf(&detail,
                      "%s is missing from every run, as it needs the GPU's clock; test %s, which "
                      "leaves out idle time",
                      gate->full_name, share);
    } else if (whole && is_named(gate, "frame_rate") && has_logged_rate(pair)) {
        cb_buf_puts(&detail, "frame_rate is missing from every run, as it needs a trace's frames; "
                             "test frame.rate, the rate that was logged");
    } else if (whole) {
        cb_buf_printf(&detail, "%s is missing from every run%s; --all lists the names",
                      gate->full_name,
                      cb_equal(gate->divisor, "/frame")
                          ? ": it needs frames, and a rate or a share over half the window"
                          : "");
    }
    add_result(all, gate, pair, CB_TEST_MISSING, &detail);
}

void cb_gate_apply(const cb_gate *gate, cb_comparison *all) {
    for (size_t i = 0; i < all->pairings.count; i++) {
        apply_to_pairing(gate, all, &all->pairings.items[i]);
    }
}
