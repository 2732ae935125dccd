#include "bridge/device/verdict.h"

#include "base/escape.h"
#include "base/grid.h"
#include "base/text.h"

#include <stdlib.h>

static const struct {
    const char *key, *title;
} outcomes[] = {
    [CB_RECORDED] = {"recorded", "recorded"},
    [CB_ALL_ZERO] = {"all_zero", "all zero"},
    [CB_LOST] = {"lost_in_buffer", "lost in the buffer"},
    [CB_NEVER_SAMPLED] = {"never_sampled", "never sampled"},
    [CB_NAME_MISMATCH] = {"name_mismatch", "name mismatch"},
    [CB_UNSUPPORTED] = {"unsupported", "unsupported"},
};

void cb_verdicts_add(cb_verdicts *verdicts, cb_verdict verdict) {
    if (!CB_PUSH(verdicts->list, verdict)) {
        verdicts->arena.failed = true;
    }
}

bool cb_verdicts_any_arrived(const cb_verdicts *verdicts) {
    bool has_counters = false, counter_arrived = false, arrived = false;
    for (size_t i = 0; i < verdicts->list.count; i++) {
        const cb_verdict *verdict = &verdicts->list.items[i];
        const bool usable = verdict->outcome == CB_RECORDED ||
                            (verdict->outcome == CB_LOST && verdict->samples > 0);
        has_counters |= verdict->counter;
        counter_arrived |= verdict->counter && usable;
        arrived |= usable;
    }
    return has_counters ? counter_arrived : arrived;
}

/* One cause often explains many rows, so each is a numbered note below the table. */
void cb_verdicts_text(const cb_verdicts *verdicts, cb_buf *out) {
    CB_VEC(const char *) notes = {0};
    cb_grid grid = {.columns = 3};
    cb_grid_add(&grid, "Signal");
    cb_grid_add(&grid, "Samples");
    cb_grid_add(&grid, "Result");
    for (size_t i = 0; i < verdicts->list.count; i++) {
        const cb_verdict *verdict = &verdicts->list.items[i];
        cb_grid_add(&grid, verdict->name);
        cb_grid_addf(&grid, "%llu", (unsigned long long)verdict->samples);
        if (!cb_given(verdict->detail)) {
            cb_grid_add(&grid, outcomes[verdict->outcome].title);
            continue;
        }
        size_t note = 0;
        while (note < notes.count && !cb_equal(notes.items[note], verdict->detail)) {
            note++;
        }
        out->failed |= note == notes.count && !CB_PUSH(notes, verdict->detail);
        cb_grid_addf(&grid, "%s [%zu]", outcomes[verdict->outcome].title, note + 1);
    }
    cb_grid_finish(&grid, false, out);
    for (size_t i = 0; i < notes.count; i++) {
        cb_buf_printf(out, "%s[%zu] ", i == 0 ? "\n" : "", i + 1);
        cb_escape_line(out, notes.items[i]);
        cb_buf_putc(out, '\n');
    }
    free(notes.items);
}

void cb_verdicts_json(const cb_verdicts *verdicts, cJSON *array) {
    for (size_t i = 0; i < verdicts->list.count; i++) {
        const cb_verdict *verdict = &verdicts->list.items[i];
        cJSON *item = cb_json_append_object(array);
        cb_json_add_text(item, "name", verdict->name);
        cb_json_add_text(item, "result", outcomes[verdict->outcome].key);
        cb_json_add_int(item, "samples", (int64_t)verdict->samples);
        cb_json_add_text(item, "detail", verdict->detail);
    }
}

void cb_verdicts_free(cb_verdicts *verdicts) {
    free(verdicts->list.items);
    cb_arena_free(&verdicts->arena);
}
