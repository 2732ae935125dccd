#include "bridge/compare/gate.h"

#include "bridge/report/values.h"
#include "catalog/unit.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static bool refuse(const char *text, const char *why, cb_diag *diag) {
    return cb_fail_usage(
        diag,
        "--fail-if '%s': %s; write a test such as 'gpu.memory.read.throughput/frame > "
        "+10%%' or 'frame_time.p95 > 16ms', in quotes",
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
    const size_t at = strcspn(text, "<>");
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
    gate->per_frame = cut_divisor(name, "frame");
    if (!gate->per_frame && !cut_divisor(name, "s")) {
        cut_divisor(name, "second");
    }
    gate->name = usual_name(arena, cb_trim(name), &in_ms);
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

/* A metric's name also takes each of its instances. A vendor's name may itself end in "/ Second".
 */
static bool takes(const cb_gate *gate, const char *name) {
    const size_t size = strlen(gate->name);
    const char *ending = gate->per_frame ? "/frame" : "";
    if (strcasecmp(name, gate->typed_name) == 0) {
        return true;
    }
    if (strncasecmp(name, gate->name, size) != 0) {
        return false;
    }
    const char *rest = name + size, *close = strrchr(rest, ']');
    return cb_equal(cb_starts_with(rest, " [") && close != NULL ? close + 1 : rest, ending);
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

static bool is_complete(const cb_pairing *pair, const cb_change *change, cb_group group) {
    return change->runs[group].count > 0 && change->runs[group].count == pair->run_count[group];
}

static bool passes(const cb_gate *gate, const cb_pairing *pair, const cb_change *change,
                   cb_buf *detail) {
    const char *unit = change->unit;
    const double before = cb_change_mean(change, CB_BEFORE),
                 after = cb_change_mean(change, CB_AFTER);
    const bool relative = gate->of_change && cb_equal(gate->unit, "%");
    const double limit = relative ? gate->limit : limit_in(gate, unit);
    if (!is_complete(pair, change, CB_AFTER) ||
        (gate->of_change && !is_complete(pair, change, CB_BEFORE))) {
        cb_buf_printf(detail, "%s is missing from some or all of the runs %s the change",
                      change->name, is_complete(pair, change, CB_AFTER) ? "before" : "after");
        cb_buf_puts(detail, change->basis == CB_BASIS_ACTIVE_MEAN
                                ? ", or is 0 throughout one, which leaves a ratio no active mean"
                                : "");
        return false;
    }
    if (change->unreliable) {
        cb_buf_printf(detail,
                      "%s had many impossible values, so its mean cannot pass a test; "
                      "`cbridge report` counts them",
                      change->name);
        return false;
    }
    if (relative && before < 0) {
        cb_buf_printf(detail,
                      "%s is negative, so a change in %% could mean either way; give the limit in "
                      "%s, or for a battery test battery.drain",
                      change->name, unit);
        return false;
    }
    if (isnan(limit)) {
        cb_buf_printf(detail, "%s is in '%s', which the limit's '%s' does not fit%s", change->name,
                      unit, gate->unit,
                      cb_equal(gate->unit, "%") ? "; for a change, give the limit a sign" : "");
        return false;
    }
    const double percent = cb_change_percent(change, change->step);
    cb_buf_printf(detail, "%s went from %s to %s", change->name, cb_show(before, unit).text,
                  cb_show(after, unit).text);
    if (isfinite(percent)) {
        cb_buf_printf(detail, " (%s)", cb_show_change(percent).text);
    }
    return !holds(gate, relative ? percent : gate->of_change ? change->step : after, limit);
}

static void add_result(cb_comparison *all, const cb_gate *gate, const cb_pairing *pair, bool passed,
                       cb_buf *detail) {
    const cb_test_result result = {gate->text, pair->title,
                                   cb_arena_text(&all->arena, cb_buf_text(detail)), passed};
    all->arena.failed |= detail->failed || !CB_PUSH(all->tests, result);
    all->failures += !passed;
    cb_buf_free(detail);
}

void cb_gate_apply(const cb_gate *gate, cb_comparison *all) {
    for (size_t p = 0; p < all->pairings.count; p++) {
        const cb_pairing *pair = &all->pairings.items[p];
        const size_t results = all->tests.count;
        cb_buf detail = {0};
        for (size_t i = 0; i < pair->changes.count; i++) {
            const cb_change *change = &pair->changes.items[i];
            if (takes(gate, change->name)) {
                add_result(all, gate, pair, passes(gate, pair, change, &detail), &detail);
            }
        }
        if (all->tests.count == results) {
            cb_buf_printf(&detail,
                          "%s%s is missing: no run has a value of that name%s; the table of "
                          "changes lists the names",
                          gate->name, gate->per_frame ? "/frame" : "",
                          gate->per_frame ? ", which needs presented frames and a rate or a share"
                                          : "");
            add_result(all, gate, pair, false, &detail);
        }
    }
}
