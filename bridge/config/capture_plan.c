#include "bridge/config/capture_plan.h"

#include "base/text.h"
#include "bridge/config/counter_source.h"
#include "bridge/config/preset.h"

#include <math.h>

enum {
    USUAL_PERIOD_NS = CB_NS_PER_MS,
    WAKING_PERIOD_NS = 10 * CB_NS_PER_MS, /* where each sample wakes the GPU */
    /* A preset's own buffer is meant for no longer than this, so longer captures go to the file. */
    LONGEST_IN_MEMORY_MS = 30000,
    WRITE_PERIOD_MS = 2500,
    FLUSH_PERIOD_MS = 10000,
    LARGEST_BUFFER_MIB = 256,
    /* For a producer that records every counter and lists none beforehand. */
    UNLISTED_COUNTERS = 256,
};

/* Room for wider ids, half-filled chunks and a producer that samples early. */
static const double BUFFER_MARGIN = 2;

static bool read_span(const char *flag, const char *text, int64_t least_ns, int64_t *ns,
                      cb_diag *diag) {
    const int64_t most_ns = (int64_t)UINT32_MAX * CB_NS_PER_MS;
    if (text == NULL || (cb_parse_duration(text, ns) && *ns >= least_ns && *ns <= most_ns)) {
        return true;
    }
    return cb_fail_usage(diag,
                         "%s takes a time from %s to 49 days with its unit (ns, us, ms, s or min), "
                         "such as 10ms, not '%s'",
                         flag, cb_format_duration(least_ns).text, text);
}

bool cb_read_timing(const cbridge_capture_options *options, int64_t *period_ns,
                    int64_t *duration_ns, cb_diag *diag) {
    *period_ns = 0;
    return read_span("--period", options->period, 1, period_ns, diag) &&
           read_span("--duration", options->duration, CB_NS_PER_MS, duration_ns, diag) &&
           (*period_ns <= *duration_ns ||
            cb_fail_usage(diag, "--period %s is longer than the capture's %s; raise --duration",
                          options->period, cb_format_duration(*duration_ns).text));
}

/* The overview where the catalog knows the GPU, else the descriptor's own choice. */
static bool select_unasked(cb_selection *selection, cb_diag *diag) {
    static const char *const FALLBACKS[] = {"overview", "default"};
    for (size_t i = selection->profile->descriptor.specs.count == 0;
         i < CB_COUNT_OF(FALLBACKS) && selection->choices.count == 0; i++) {
        selection->omissions.count = 0;
        if (!cb_select_terms(selection, (cb_strings){&FALLBACKS[i], 1}, diag)) {
            return false;
        }
        if (selection->choices.count > 0) {
            selection->omissions.count = 0;
            cb_inform(diag, "selected `%s`; --metrics selects others", FALLBACKS[i]);
        }
    }
    return true;
}

static void warn_of_constants(const cb_selection *selection, cb_diag *diag) {
    const cb_choice *choices = selection->choices.items;
    for (size_t i = 0; i < selection->choices.count; i++) {
        const cb_binding *binding = choices[i].binding;
        bool first = binding != NULL && binding->status == CB_BINDING_NEEDS_CONSTANT;
        for (size_t j = 0; first && j < i; j++) {
            first = choices[j].binding == NULL || choices[j].binding->status != binding->status ||
                    !cb_equal(choices[j].binding->missing, binding->missing);
        }
        if (first) {
            cb_warn(diag, "the inputs of %s are recorded, but computing it %s", choices[i].name,
                    binding->missing);
        }
    }
}

/* Sets `*records` when the config is to have a counter source. */
static bool select_counters(cb_capture_plan *plan, cb_strings metrics, bool unasked, bool *records,
                            cb_diag *diag) {
    cb_selection *selection = &plan->selection;
    if (metrics.count == 0 && !unasked) {
        return true;
    }
    if (metrics.count == 0 && plan->profile->descriptor.specs.count == 0 && !selection->unlisted &&
        !cb_given(plan->profile->counter_source)) {
        cb_warn(diag, "GPU counters are left out%s", cb_selection_shortfall(selection));
        return true;
    }
    if (!(metrics.count > 0 ? cb_select_terms(selection, metrics, diag)
                            : select_unasked(selection, diag))) {
        return false;
    }
    if (!cb_selection_check(selection, diag)) {
        return cb_fail_in(diag, "%s", plan->profile->name);
    }
    warn_of_constants(selection, diag);
    if (selection->unverified.count > 0 && metrics.count > 0 && selection->unlisted) {
        cb_warn(diag,
                "%s lists its counters only in a trace, so --metrics is not checked; give such a "
                "trace as --device",
                cb_selection_producer(selection));
    }
    *records = selection->choices.count > 0 || selection->unverified.count > 0;
    return true;
}

static void name_source(cb_capture_plan *plan, const char *given, cb_diag *diag) {
    const char *known = plan->profile->counter_source;
    plan->counter_source = cb_given(given) ? given : cb_given(known) ? known : CB_SOURCE_COUNTERS;
    if (!cb_given(given) && !cb_given(known)) {
        cb_warn(diag, "the profile does not show the counter source, so " CB_SOURCE_COUNTERS
                      " is a guess; --source-name sets it");
    }
}

static bool fit_period(cb_capture_plan *plan, cb_diag *diag) {
    const cb_descriptor *descriptor = &plan->profile->descriptor;
    const int64_t nearest = cb_nearest_period(descriptor, plan->period_ns);
    if (nearest != plan->period_ns && plan->period_given) {
        return cb_fail(diag, "%s: --period %s is out of range: the device's period is %s",
                       plan->profile->name, cb_format_duration(plan->period_ns).text,
                       cb_period_limits(descriptor, &plan->arena));
    }
    if (nearest != plan->period_ns) {
        cb_inform(diag, "the period is %s, the nearest to 1ms that the device allows",
                  cb_format_duration(nearest).text);
    }
    if (descriptor->min_period_ns == 0 && nearest < USUAL_PERIOD_NS) {
        cb_warn(diag, "the device states no shortest period, so it may not keep to %s",
                cb_format_duration(nearest).text);
    }
    plan->period_ns = nearest;
    return true;
}

static bool check_names(cb_capture_plan *plan, cb_diag *diag) {
    const char *why = cb_why_no_names(plan->profile, &plan->arena);
    const cb_spec *unsafe = why == NULL ? cb_unsafe_name(&plan->selection) : NULL;
    if (unsafe != NULL) {
        why = cb_arena_printf(&plan->arena, "\"%s\" may select other counters too", unsafe->name);
    }
    return why == NULL || cb_fail(diag, "%s: counter names will not work, as %s; drop --select",
                                  plan->profile->name, why);
}

/* Whole MiB for a span of a pass, and one more for the descriptor. */
static double buffer_mib(const cb_capture_plan *plan, size_t pass, int64_t span_ns) {
    const size_t listed = plan->profile->descriptor.specs.count;
    const size_t all = listed > 0 ? listed : UNLISTED_COUNTERS;
    const size_t count =
        plan->selection.omit_ids ? all : plan->selection.passes.items[pass].specs.count;
    const double bytes = BUFFER_MARGIN * cb_counter_bytes(count, plan->period_ns, span_ns);
    return ceil(bytes / CB_KIB / CB_KIB) + 1;
}

static bool check_rate(const cb_capture_plan *plan, cb_diag *diag) {
    const int64_t write_ns = (int64_t)WRITE_PERIOD_MS * CB_NS_PER_MS;
    const int64_t span_ns = plan->duration_ns < write_ns ? plan->duration_ns : write_ns;
    for (size_t pass = 0; pass < plan->selection.passes.count; pass++) {
        if (buffer_mib(plan, pass, span_ns) > LARGEST_BUFFER_MIB) {
            return cb_fail(diag,
                           "at a period of %s the counters would fill %d MiB within %s; raise "
                           "--period or select fewer",
                           cb_format_duration(plan->period_ns).text, LARGEST_BUFFER_MIB,
                           cb_format_duration(span_ns).text);
        }
    }
    return true;
}

static bool fit_counters(cb_capture_plan *plan, const cbridge_capture_options *options,
                         cb_diag *diag) {
    plan->sampled = plan->profile->sampler_places != NULL;
    if (!plan->sampled) {
        name_source(plan, options->source_name, diag);
    } else if (!plan->period_given && plan->mapped.producer->wakes_gpu) {
        plan->period_ns = WAKING_PERIOD_NS;
    }
    if (!fit_period(plan, diag) ||
        (!plan->sampled &&
         (!check_rate(plan, diag) || (plan->by_names && !check_names(plan, diag))))) {
        return false;
    }
    if (plan->selection.omit_ids && plan->mapped.producer != NULL &&
        plan->mapped.producer->omit_ids) {
        cb_inform(diag, "counter_ids is left out for %s. %s", plan->mapped.producer->title,
                  plan->mapped.producer->caveat);
    } else if (plan->selection.omit_ids) {
        cb_warn(diag,
                "%s lists no ids, so the config has none, and the driver chooses the counters; a "
                "trace of it, as --device, gives the ids",
                plan->counter_source);
    }
    if (plan->selection.passes.count > 1) {
        cb_inform(diag, "the counters exceed the device's blocks, so they take %zu passes%s",
                  plan->selection.passes.count,
                  plan->selection.fewest_passes ? "" : " (fewer may be possible)");
    }
    return true;
}

bool cb_capture_plan_select(cb_capture_plan *plan, const cb_catalog *catalog,
                            const cb_profile *profile, const cbridge_capture_options *options,
                            cb_diag *diag) {
    *plan = (cb_capture_plan){
        .catalog = catalog,
        .profile = profile,
        .preset = options->preset != NULL ? options->preset : CB_DEFAULT_PRESET,
        .app = options->app != NULL ? options->app : "",
        .counter_source = "",
        .period_given = options->period != NULL,
        .by_names = options->select == CBRIDGE_SELECT_NAMES,
    };
    cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    gpu_info.source_name =
        cb_given(options->source_name) ? options->source_name : gpu_info.source_name;
    const cb_strings metrics = {options->metrics.items, options->metrics.count};
    bool records = false;
    bool ok = cb_preset_load(plan, &plan->preset_has_counters, diag) &&
              cb_read_timing(options, &plan->period_ns, &plan->duration_ns, diag) &&
              cb_profile_check_source(profile, options->source_name, diag) &&
              cb_plan_build(&plan->mapped, catalog, &profile->descriptor, &gpu_info, diag) &&
              cb_selection_start(&plan->selection, catalog, profile, &plan->mapped, diag);
    plan->period_ns = plan->period_given ? plan->period_ns : USUAL_PERIOD_NS;
    plan->selection.options = options;
    plan->selection.takes_kernel = metrics.count > 0;
    ok = ok && select_counters(plan, metrics, plan->preset_has_counters, &records, diag) &&
         cb_selection_split(&plan->selection, diag);
    if (ok && !plan->preset_has_counters && metrics.count == 0 &&
        (plan->period_given || plan->by_names)) {
        cb_warn(diag, "%s has no counters without --metrics, so --period and --select do nothing",
                plan->preset);
    }
    return ok && (!records || fit_counters(plan, options, diag));
}

bool cb_capture_plan_build(cb_capture_plan *plan, const cb_catalog *catalog,
                           const cb_profile *profile, const cbridge_capture_options *options,
                           cb_diag *diag) {
    if (!cb_capture_plan_select(plan, catalog, profile, options, diag) ||
        !cb_check_perfetto_ids(profile, &plan->mapped, diag)) {
        return false;
    }
    const bool records = cb_given(plan->counter_source);
    const cb_wanted_signal counters = {CB_SIGNAL_GPU_COUNTERS,
                                       records ? plan->counter_source : CB_SOURCE_COUNTERS,
                                       records ? NULL : "the device describes no GPU counters"};
    const bool wanted =
        records || (plan->preset_has_counters && options->metrics.count == 0 && !plan->sampled);
    if (!cb_preset_fit(plan, wanted ? &counters : NULL, diag)) {
        return false;
    }
    return records || cb_node_first(plan->base, "data_sources") != NULL ||
           cb_fail(diag, "%s: has none of the data sources of the preset %s", profile->name,
                   plan->preset);
}

void cb_capture_plan_free(cb_capture_plan *plan) {
    cb_selection_free(&plan->selection);
    cb_plan_free(&plan->mapped);
    cb_arena_free(&plan->arena);
    *plan = (cb_capture_plan){0};
}

static cb_node *add_section(cb_arena *arena, cb_node *root, const char *name) {
    cb_node *section = cb_node_add(arena, root, name);
    if (section != NULL) {
        section->after_gap = true;
    }
    return section;
}

/* A ring would overwrite the descriptor first, so only a buffer that must be reused is one. */
static void add_counters(cb_capture_plan *plan, cb_node *root, size_t pass, double mib) {
    cb_arena *arena = &plan->arena;
    cb_node *earlier = cb_node_first(root, "buffers");
    const size_t index = cb_node_count(root, "buffers");
    while (earlier != NULL && cb_node_next(earlier) != NULL) {
        earlier = cb_node_next(earlier);
    }
    cb_node *buffer = add_section(arena, root, "buffers");
    cb_node_move_after(root, buffer, earlier);
    cb_node_add_number(arena, buffer, "size_kb", (uint64_t)fmin(mib, LARGEST_BUFFER_MIB) * CB_KIB);
    cb_node_add_number(arena, buffer, "fill_policy",
                       mib > LARGEST_BUFFER_MIB ? CB_FILL_RING : CB_FILL_DISCARD);

    cb_node *config = cb_node_add(arena, add_section(arena, root, "data_sources"), "config");
    cb_node_add_text(arena, config, "name", plan->counter_source);
    cb_node_add_number(arena, config, "target_buffer", index);
    cb_node *counters = cb_node_add(arena, config, "gpu_counter_config");
    cb_node_add_number(arena, counters, "counter_period_ns", (uint64_t)plan->period_ns);
    cb_put_counters(counters, &plan->selection, pass, plan->by_names, arena);
}

static void write_while_recording(cb_capture_plan *plan, cb_node *root) {
    cb_arena *arena = &plan->arena;
    cb_node *at = cb_node_first(root, "duration_ms");
    const uint32_t version = cb_profile_perfetto(plan->profile);
    cb_node *fields[] = {cb_node_add_number(arena, root, "write_into_file", 1),
                         cb_node_add_number(arena, root, "file_write_period_ms", WRITE_PERIOD_MS),
                         cb_node_add_number(arena, root, "flush_period_ms", FLUSH_PERIOD_MS)};
    for (size_t i = 0; i < CB_COUNT_OF(fields) && fields[i] != NULL; at = fields[i++]) {
        cb_node_move_after(root, fields[i], at);
        if (version != 0 && cb_node_since(fields[i]) > version) {
            cb_node_remove(root, fields[i]);
        }
    }
}

cb_node *cb_capture_plan_tree(cb_capture_plan *plan, size_t pass) {
    cb_arena *arena = &plan->arena;
    cb_node *root = cb_tree_copy(arena, plan->base);
    if (root == NULL) {
        return NULL;
    }
    const int64_t duration_ms = (plan->duration_ns + CB_NS_PER_MS - 1) / CB_NS_PER_MS;
    const bool records = cb_given(plan->counter_source);
    const double mib = records ? buffer_mib(plan, pass, plan->duration_ns) : 0;
    cb_node_set_number(arena, root, "duration_ms", (uint64_t)duration_ms);
    if (records) {
        add_counters(plan, root, pass, mib);
    }
    if (duration_ms > LONGEST_IN_MEMORY_MS || mib > LARGEST_BUFFER_MIB) {
        write_while_recording(plan, root);
    }
    root->above = cb_config_heading(plan->profile, plan->preset, pass, plan->selection.passes.count,
                                    records && !plan->selection.omit_ids && !plan->by_names, arena);
    return arena->failed ? NULL : root;
}
