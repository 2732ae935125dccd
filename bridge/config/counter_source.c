#include "bridge/config/counter_source.h"

#include "base/escape.h"
#include "base/text.h"

/* A packet's time, sequence and framing, and one counter's id and double. */
enum { BYTES_PER_PACKET = 24, BYTES_PER_COUNTER = 14 };

bool cb_check_perfetto_ids(const cb_profile *profile, const cb_plan *plan, cb_diag *diag) {
    const cb_producer *producer = plan->producer;
    return profile->origin != CB_ORIGIN_BUILTIN || cb_given(profile->counter_source) ||
           !cb_given(profile->producer) || producer == NULL || producer->is_default ||
           producer->source_names.count > 0 ||
           cb_fail(diag,
                   "%s: lists the ids of %s, which are not Perfetto's; `cbridge probe` reads those",
                   profile->name, producer->title);
}

int64_t cb_nearest_period(const cb_descriptor *descriptor, int64_t period_ns) {
    if (period_ns < descriptor->min_period_ns) {
        return descriptor->min_period_ns;
    }
    return descriptor->max_period_ns > 0 && period_ns > descriptor->max_period_ns
               ? descriptor->max_period_ns
               : period_ns;
}

const char *cb_period_limits(const cb_descriptor *descriptor, cb_arena *arena) {
    const cb_short_text least = cb_format_duration(descriptor->min_period_ns);
    const cb_short_text most = cb_format_duration(descriptor->max_period_ns);
    if (descriptor->max_period_ns <= 0) {
        return cb_arena_printf(arena, "at least %s", least.text);
    }
    return descriptor->min_period_ns <= 0
               ? cb_arena_printf(arena, "at most %s", most.text)
               : cb_arena_printf(arena, "from %s to %s", least.text, most.text);
}

double cb_counter_bytes(size_t counters, int64_t period_ns, int64_t span_ns) {
    return (double)span_ns / (double)period_ns *
           (BYTES_PER_PACKET + BYTES_PER_COUNTER * (double)counters);
}

const char *cb_why_no_names(const cb_profile *profile, cb_arena *arena) {
    const cb_field_info *field = &cb_trace_config_info;
    static const char *const PATH[] = {"data_sources", "config", "gpu_counter_config",
                                       "counter_names"};
    for (size_t i = 0; i < CB_COUNT_OF(PATH); i++) {
        field = cb_member_named(field, PATH[i]);
    }
    const uint32_t version = cb_profile_perfetto(profile);
    if (!profile->descriptor.supports_names) {
        return "the device's descriptor does not set supports_counter_names";
    }
    return version != 0 && version < field->since
               ? cb_arena_printf(arena, "the device has %s, and they need v%u",
                                 cb_profile_perfetto_title(profile, arena), (unsigned)field->since)
               : NULL;
}

const cb_spec *cb_unsafe_name(const cb_selection *selection) {
    const cb_descriptor *descriptor = &selection->profile->descriptor;
    const cb_spec *specs = descriptor->specs.items;
    for (size_t pass = 0; pass < selection->passes.count; pass++) {
        for (size_t i = 0; i < selection->passes.items[pass].specs.count; i++) {
            const cb_spec *spec = &specs[selection->passes.items[pass].specs.items[i]];
            const size_t first = cb_layout_named(&selection->layout, spec->name, CB_NO_SPEC);
            if ((descriptor->supports_globs && strpbrk(spec->name, "*?[") != NULL) ||
                cb_layout_named(&selection->layout, spec->name, first) != CB_NO_SPEC) {
                return spec;
            }
        }
    }
    return NULL;
}

static const char *finish_comment(cb_buf *line, cb_arena *arena) {
    const char *comment = cb_arena_text(arena, cb_buf_text(line));
    arena->failed |= line->failed;
    cb_buf_free(line);
    return comment;
}

CB_PRINTF(2, 3) static const char *marked_comment(cb_arena *arena, const char *format, ...) {
    cb_buf text = {0};
    cb_buf line = {0};
    va_list values;
    va_start(values, format);
    cb_buf_vprintf(&text, format, values);
    va_end(values);
    cb_buf_puts(&line, CB_COMMENT_MARK);
    cb_escape_line(&line, cb_buf_text(&text));
    cb_buf_putc(&line, '\n');
    cb_buf_free(&text);
    return finish_comment(&line, arena);
}

static const char *describe(const cb_selection *selection, size_t pass, size_t spec,
                            cb_arena *arena) {
    cb_buf line = {0};
    cb_buf_puts(&line, " \"");
    cb_escape_line(&line, selection->profile->descriptor.specs.items[spec].name);
    cb_buf_putc(&line, '"');
    const char *separator = CB_COMMENT_ARROW;
    for (size_t i = 0;
         selection->plan->matches.items[spec].counter != NULL && i < selection->choices.count;
         i++) {
        const cb_choice *choice = &selection->choices.items[i];
        if (choice->pass == pass && choice->binding != NULL &&
            cb_binding_uses(choice->binding, spec)) {
            cb_buf_puts(&line, separator);
            cb_escape_line(&line, choice->name);
            separator = ", ";
        }
    }
    return finish_comment(&line, arena);
}

void cb_put_counters(cb_node *counters, const cb_selection *selection, size_t pass, bool by_names,
                     cb_arena *arena) {
    cb_node_remove_all(counters, "counter_ids");
    cb_node_remove_all(counters, "counter_names");
    if (selection->omit_ids && counters != NULL) {
        counters->closing =
            cb_arena_printf(arena, "%s%s", counters->closing != NULL ? counters->closing : "",
                            marked_comment(arena, "without a selection, %s records its own choice",
                                           cb_selection_producer(selection)));
        return;
    }
    const cb_pass *chosen = &selection->passes.items[pass];
    for (size_t i = 0; i < chosen->specs.count; i++) {
        const cb_spec *spec = &selection->profile->descriptor.specs.items[chosen->specs.items[i]];
        cb_node *field =
            by_names ? cb_node_add_text(arena, counters, "counter_names", spec->name)
                     : cb_node_add_number(arena, counters, "counter_ids", (uint64_t)spec->id);
        if (field != NULL) {
            field->beside = describe(selection, pass, chosen->specs.items[i], arena);
        }
    }
}

const char *cb_config_heading(const cb_profile *profile, const char *what, size_t pass,
                              size_t passes, bool has_ids, cb_arena *arena) {
    cb_buf lines = {0};
    cb_buf_puts(&lines, marked_comment(arena, "%s for %s", what, cb_profile_title(profile, arena)));
    if (cb_given(profile->build)) {
        cb_buf_puts(&lines, marked_comment(arena, "build %s", profile->build));
    }
    if (has_ids && cb_given(profile->caveat)) {
        cb_buf_puts(&lines, marked_comment(arena, "%s", profile->caveat));
    }
    if (passes > 1) {
        cb_buf_puts(&lines, marked_comment(arena, "pass %zu of %zu", pass + 1, passes));
    }
    if (has_ids) {
        cb_buf_puts(&lines,
                    marked_comment(arena, "ids mean other counters on other devices and drivers; "
                                          "`cbridge explain` checks them"));
    }
    return finish_comment(&lines, arena);
}
