#include "bridge/config/preset.h"

#include "base/text.h"
#include "bridge/asset.h"
#include "bridge/config/counter_source.h"
#include "bridge/config/kernel_signals.h"

#define EXTENSION ".pbtxt"
/* It has every event and polled source that the others have. */
#define FULLEST_PRESET "gpu_suspect_short" EXTENSION

static bool no_such_preset(const char *name, cb_diag *diag) {
    cb_buf names = {0};
    for (const cb_asset_file *file = cb_assets; file->name != NULL; file++) {
        if (cb_ends_with(file->name, EXTENSION)) {
            cb_buf_printf(&names, "%s%.*s", names.size > 0 ? ", " : "",
                          (int)(strlen(file->name) - strlen(EXTENSION)), file->name);
        }
    }
    cb_fail_usage(diag, "there is no preset '%s'; use one of: %s", name, cb_buf_text(&names));
    cb_buf_free(&names);
    return false;
}

/* NULL without memory. */
static cb_node *parse(const char *text, cb_arena *arena) {
    cb_config_file file = {.arena = *arena};
    cb_node *root =
        cb_config_parse_text(&file, text, strlen(text), &(cb_diag){0}) ? file.root : NULL;
    *arena = file.arena;
    file.arena = (cb_arena){0};
    cb_config_file_free(&file);
    return root;
}

cb_strings cb_preset_events(const cb_catalog *catalog, cb_arena *arena) {
    const cb_node *root = parse(cb_asset(FULLEST_PRESET), arena);
    const cb_node *ftrace = cb_node_first(cb_source_named(root, CB_SOURCE_FTRACE), "ftrace_config");
    const char **events = cb_arena_alloc(
        arena, cb_node_count(ftrace, "ftrace_events") + catalog->signals.count, sizeof *events);
    size_t count = 0;
    for (const cb_node *f = cb_node_first(ftrace, "ftrace_events"); f != NULL && events != NULL;
         f = cb_node_next(f)) {
        events[count++] = f->text;
    }
    for (size_t i = 0; events != NULL && i < catalog->signals.count; i++) {
        events[count] = catalog->signals.items[i].event;
        count += cb_given(events[count]);
    }
    return (cb_strings){events, count};
}

bool cb_preset_load(cb_capture_plan *plan, bool *wants_counters, cb_diag *diag) {
    const char *text = cb_asset(cb_arena_printf(&plan->arena, "%s" EXTENSION, plan->preset));
    if (text == NULL) {
        return no_such_preset(plan->preset, diag);
    }
    plan->base = parse(text, &plan->arena);
    if (plan->base == NULL) {
        return cb_fail_memory(diag);
    }
    plan->duration_ns = (int64_t)cb_node_number(plan->base, "duration_ms") * CB_NS_PER_MS;
    cb_node *source = NULL;
    for (cb_node *config; (config = cb_next_source(plan->base, &source)) != NULL;) {
        if (cb_equal(cb_node_text(config, "name"), CB_SOURCE_COUNTERS)) {
            *wants_counters = true;
            cb_node_remove(plan->base, source);
        }
    }
    return true;
}

/* The app's main process and its others, such as "com.example:remote". */
static const char *process_pattern(cb_arena *arena, const char *app) {
    cb_buf pattern = {0};
    for (const char *at = app; *at != '\0'; at++) {
        cb_buf_puts(&pattern, strchr("\\^$.|?*+()[{", *at) != NULL ? "\\" : "");
        cb_buf_putc(&pattern, *at);
    }
    const char *text = cb_arena_printf(arena, "%s(:.*)?", cb_buf_text(&pattern));
    arena->failed |= pattern.failed;
    cb_buf_free(&pattern);
    return text;
}

static void fit_ftrace(cb_capture_plan *plan, cb_node *ftrace, cb_buf *lacking) {
    const cb_strings known = plan->profile->atrace_categories;
    for (cb_node *f = cb_node_first(ftrace, "atrace_categories"); f != NULL; f = cb_node_next(f)) {
        if (known.count > 0 && !cb_strings_contain(known, f->text)) {
            cb_buf_join(lacking, ", ", cb_arena_printf(&plan->arena, "atrace %s", f->text));
            cb_node_remove(ftrace, f);
        }
    }
    if (cb_given(plan->app)) {
        cb_node_set_text(&plan->arena, ftrace, "atrace_apps", plan->app);
    } else {
        cb_node_remove_all(ftrace, "atrace_apps");
    }
}

/* An app registers track_event only while it runs, so no profile can rule that source out. */
static void fit_markers(cb_capture_plan *plan, cb_node *source) {
    if (cb_given(plan->app)) {
        cb_node_set_text(&plan->arena, source, "producer_name_filter", plan->app);
        cb_node_set_text(&plan->arena, source, "producer_name_regex_filter",
                         process_pattern(&plan->arena, plan->app));
    } else {
        cb_node_remove(plan->base, source);
    }
}

static void fit_sources(cb_capture_plan *plan, cb_buf *lacking, cb_diag *diag) {
    const cb_profile *profile = plan->profile;
    cb_node *source = NULL;
    for (cb_node *config; (config = cb_next_source(plan->base, &source)) != NULL;) {
        const char *name = cb_node_text(config, "name");
        const bool stages = cb_equal(name, CB_SOURCE_STAGES);
        const cb_evidence has = cb_profile_has_source(profile, name);
        if (stages && cb_given(profile->stage_source)) {
            cb_node_set_text(&plan->arena, config, "name", profile->stage_source);
        } else if (cb_equal(name, CB_SOURCE_TRACK_EVENT)) {
            fit_markers(plan, source);
        } else if (cb_equal(name, CB_SOURCE_VULKAN)) {
            /* It registers inside the app, beside the stages, which come before it in a preset. */
            cb_node_remove(plan->base, cb_source_asking(plan->base, CB_SIGNAL_GPU_STAGES) == NULL
                                           ? source
                                           : NULL);
        } else if (has == CB_EVIDENCE_NO ||
                   (stages && profile->has[CB_SIGNAL_GPU_STAGES] == CB_EVIDENCE_NO)) {
            cb_buf_join(lacking, ", ", name);
            cb_node_remove(plan->base, source);
        } else if (stages) {
            cb_warn(diag, "the source name %s is a guess; `cbridge record --launch` learns it",
                    name);
        } else {
            fit_ftrace(plan, cb_node_first(config, "ftrace_config"), lacking);
        }
    }
}

/* Removes what the inventory rules out of a shared source, and what is too new for the device. */
static void fit_fields(const cb_profile *profile, cb_node *message, cb_buf *lacking,
                       cb_buf *too_new) {
    const uint32_t known = cb_profile_perfetto(profile);
    const uint32_t version = known != 0 ? known : CB_PERFETTO_ANDROID_11;
    for (cb_node *field = message->first; field != NULL; field = field->next) {
        const cb_signal signal = cb_signal_of_field(field);
        if (signal != CB_SIGNALS && profile->has[signal] == CB_EVIDENCE_NO) {
            cb_buf_join(lacking, ", ", field->info->repeated ? field->text : field->name);
            cb_node_remove(message, field);
        } else if (cb_node_since(field) > version) {
            cb_buf_join(too_new, ", ", field->info->since > version ? field->name : field->text);
            cb_node_remove(message, field);
        } else {
            fit_fields(profile, field, lacking, too_new);
        }
    }
}

/* A poller that is left with nothing to poll. */
static void drop_idle_pollers(cb_node *root) {
    cb_node *source = NULL;
    for (cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
        const cb_node *stats = cb_node_first(config, "sys_stats_config");
        if (cb_equal(cb_node_text(config, "name"), CB_SOURCE_SYS_STATS) &&
            (stats == NULL || stats->first == NULL)) {
            cb_node_remove(root, source);
        }
    }
}

static bool is_target(const cb_node *root, size_t index) {
    cb_node *source = NULL;
    for (const cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
        if (cb_node_number(config, "target_buffer") == index) {
            return true;
        }
    }
    return false;
}

/* The device sets a buffer's memory aside even when no source is left to fill it. */
static void drop_idle_buffers(cb_node *root) {
    size_t index = 0;
    for (cb_node *buffer = cb_node_first(root, "buffers"); buffer != NULL;
         buffer = cb_node_next(buffer)) {
        if (is_target(root, index)) {
            index++;
            continue;
        }
        cb_node_remove(root, buffer);
        cb_node *source = NULL;
        for (const cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
            cb_node *target = cb_node_first(config, "target_buffer");
            if (target != NULL && target->number > index) {
                target->number--;
            }
        }
    }
}

static void fit(cb_capture_plan *plan, cb_diag *diag) {
    const uint32_t version = cb_profile_perfetto(plan->profile);
    cb_buf lacking = {0};
    cb_buf too_new = {0};
    fit_sources(plan, &lacking, diag);
    fit_fields(plan->profile, plan->base, &lacking, &too_new);
    drop_idle_pollers(plan->base);
    drop_idle_buffers(plan->base);
    if (lacking.size > 0) {
        cb_warn(diag, "left out, as the device lacks them: %s", cb_buf_text(&lacking));
    }
    if (too_new.size > 0 && version != 0) {
        cb_inform(diag, "left out, as %s does not know them: %s",
                  cb_profile_perfetto_title(plan->profile, &plan->arena), cb_buf_text(&too_new));
    } else if (too_new.size > 0) {
        cb_warn(diag,
                "left out, as an old Perfetto refuses them: %s; `cbridge probe` reads the device's "
                "version",
                cb_buf_text(&too_new));
    }
    cb_buf_free(&lacking);
    cb_buf_free(&too_new);
}

bool cb_preset_fit(cb_capture_plan *plan, const cb_wanted_signal *counters, cb_diag *diag) {
    cb_ask_for_allowed_events(plan->base, plan->catalog, plan->profile, &plan->arena);
    const cb_node *model = parse(cb_asset(FULLEST_PRESET), &plan->arena);
    for (size_t i = 0; i < plan->selection.kernel_metrics.count; i++) {
        cb_ask_for_kernel_metric(plan->base, model, plan->catalog, plan->profile,
                                 plan->selection.kernel_metrics.items[i], &plan->arena, diag);
    }
    const cb_node *asked = cb_tree_copy(&plan->arena, plan->base);
    cb_wanted_signal *signals = cb_arena_alloc(&plan->arena, CB_SIGNALS, sizeof *signals);
    if (asked == NULL || signals == NULL) {
        return cb_fail_memory(diag);
    }
    fit(plan, diag);
    size_t count = 0;
    if (counters != NULL) {
        signals[count++] = *counters;
    }
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        const char *before = cb_node_text(cb_source_asking(asked, signal), "name");
        const char *after = cb_node_text(cb_source_asking(plan->base, signal), "name");
        if (cb_given(after)) {
            signals[count++] = (cb_wanted_signal){signal, after, NULL};
        } else if (cb_given(before)) {
            const bool lacks = plan->profile->has[signal] == CB_EVIDENCE_NO ||
                               cb_profile_has_source(plan->profile, before) == CB_EVIDENCE_NO;
            signals[count++] = (cb_wanted_signal){signal, before,
                                                  lacks ? "the device does not offer it"
                                                        : "it needs a newer Perfetto"};
        }
    }
    plan->signals.items = signals;
    plan->signals.count = count;
    return !plan->arena.failed || cb_fail_memory(diag);
}
