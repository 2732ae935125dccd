/* Turns an export's series into vendor tracks and metric tracks, one instance at a time. */
#include "bridge/input/source.h"

#include "base/text.h"
#include "bridge/profile/hints.h"
#include "catalog/lookup.h"
#include "catalog/plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    cb_series *series;
    const char *other_vendor; /* NULL for the export's own */
    cb_intervals intervals;   /* the source's set owns the points */
    size_t line;
    bool amounts, mapped;
} member;

/* The series of one vendor and instance, and what the catalog makes of them. */
typedef struct {
    cb_source *source;
    const cb_hints *device;
    int64_t lone_ns;
    cb_map warned;
    cb_diag *diag;

    const char *instance, *other_vendor;
    member *members;
    cb_spec *specs;
    cb_line_input *inputs; /* room for one program's */
    cb_pacing pacing;
    cb_descriptor descriptor;
    cb_plan plan;
} mapper;

static int compare_groups(const member *a, const member *b) {
    const int order = strcmp(a->other_vendor != NULL ? a->other_vendor : "",
                             b->other_vendor != NULL ? b->other_vendor : "");
    return order != 0 ? order : strverscmp(a->series->instance, b->series->instance);
}

static int by_group(const void *a, const void *b) {
    const member *left = a, *right = b;
    const int order = compare_groups(left, right);
    return order != 0 ? order : (left->series > right->series) - (left->series < right->series);
}

static bool first_time(mapper *m, const char *text) {
    size_t unused = 0;
    return !cb_map_get(&m->warned, text, strlen(text), &unused) &&
           cb_map_put(&m->warned, text, strlen(text), 0);
}

/* --device names the GPU only for an export that has counters of that GPU's vendor. */
static bool is_of_device(const mapper *m, const cb_hints *with_device) {
    if (m->plan.vendor != NULL) {
        return cb_equal(m->plan.vendor->name, with_device->vendor);
    }
    return cb_hints_try(m->source->options.read.catalog, &m->descriptor, with_device).known > 0;
}

static bool build_plan(mapper *m) {
    const cb_catalog *catalog = m->source->options.read.catalog;
    cb_hints hints = m->source->origin.hints;
    hints.vendor = m->other_vendor != NULL ? m->other_vendor : hints.vendor;
    if (!cb_plan_build(&m->plan, catalog, &m->descriptor, &hints, m->diag)) {
        return false;
    }
    hints.vendor = m->device->vendor;
    hints.gpu = m->device->gpu;
    if (!cb_given(hints.vendor) || !is_of_device(m, &hints)) {
        return true;
    }
    cb_plan_free(&m->plan);
    return cb_plan_build(&m->plan, catalog, &m->descriptor, &hints, m->diag);
}

static bool take_samples(mapper *m, size_t index) {
    member *one = &m->members[index];
    const cb_match *match = &m->plan.matches.items[index];
    const cb_interval_rule rule = {match->stamp, match->reading == CB_READING_CUMULATIVE,
                                   m->source->capture.period_ns, m->lone_ns};
    const bool ok = cb_intervals_take(&one->intervals, one->series, rule, &m->pacing);
    one->amounts = rule.cumulative || match->reading == CB_READING_COUNT;
    one->line = m->source->set.lines.count;
    m->source->gaps += one->intervals.gaps;
    return cb_track_set_add_line(&m->source->set, (cb_line){.points = one->intervals.points},
                                 m->diag) &&
           (ok || cb_fail_memory(m->diag));
}

/* Adds the program's results as the set's last line. */
static bool compute(mapper *m, const cb_program *program, const uint32_t *specs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const member *input = &m->members[specs[i]];
        m->inputs[i] = (cb_line_input){specs[i], &input->intervals, input->amounts};
    }
    cb_line line;
    const bool ok = cb_line_derive(&line, program, m->inputs, count);
    return cb_track_set_add_line(&m->source->set, line, m->diag) && (ok || cb_fail_memory(m->diag));
}

static void warn_of_implausible(const mapper *m, const cb_metric *metric, const cb_line *line) {
    size_t count = 0;
    double first = 0;
    for (cb_line_block block = {.line = line}; cb_line_next(&block);) {
        for (size_t i = 0; i < block.count; i++) {
            const double value = block.values[i];
            first = count == 0 ? value : first;
            count += (size_t)(value < metric->min) + (size_t)(value > metric->max);
        }
    }
    if (count > 0) {
        const cb_track_set *set = &m->source->set;
        cb_warn(m->diag,
                "%s: %s is outside its plausible range of %g to %g %s in %zu of %zu samples, "
                "such as %g; check the counter's unit, which --unit sets",
                m->source->input.name, set->tracks.items[set->tracks.count - 1].track.name,
                metric->min, metric->max, metric->unit, count, line->points.count - 1, first);
    }
}

static bool add_metric(mapper *m, const cb_binding *binding) {
    cb_track_set *set = &m->source->set;
    const cb_program *program = &binding->program;
    const bool unchanged = program->direct && program->factor == 1;
    const size_t line = unchanged ? m->members[program->input].line : set->lines.count;
    if (!unchanged && !compute(m, program, binding->inputs.items, binding->inputs.count)) {
        return false;
    }
    if (!cb_line_has_value(&set->lines.items[line])) {
        if (first_time(m, binding->metric->name)) {
            cb_inform(m->diag,
                      "%s: %s has no value, as an input, a divisor or the sample's length "
                      "is missing in every sample",
                      m->source->input.name, binding->metric->name);
        }
        return true;
    }
    cb_track track = cb_metric_track(binding->metric);
    track.instance = cb_join_instances(&set->arena, m->instance, binding->mapping->instance);
    track.vendor = binding->mapping->vendor;
    if (m->other_vendor != NULL && cb_track_set_has(set, track.base, track.instance)) {
        track.instance = cb_join_instances(&set->arena, track.instance, track.vendor);
    }
    track.formula = binding->mapping->formula;
    track.fidelity = binding->mapping->fidelity;
    track.caveat = binding->mapping->caveat;
    if (!cb_track_set_add(set, &track, line, m->diag)) {
        return false;
    }
    for (size_t i = 0; i < binding->inputs.count; i++) {
        m->members[binding->inputs.items[i]].mapped = true;
    }
    warn_of_implausible(m, binding->metric, &set->lines.items[line]);
    return true;
}

static const char *counter_name(mapper *m, size_t index) {
    const cb_spec *spec = &m->specs[index];
    const cb_counter *counter = m->plan.matches.items[index].counter;
    const char *name = cb_given(spec->name) || counter == NULL ? spec->name : counter->name;
    if (spec->id < 0) {
        return name;
    }
    bool needs_id = !cb_given(name);
    for (size_t i = 0; !needs_id && i < m->descriptor.specs.count; i++) {
        needs_id = i != index && cb_equal(m->specs[i].name, name);
    }
    return !needs_id ? name
                     : cb_arena_printf(&m->source->arena, "%s%sid %" PRId64, name,
                                       cb_given(name) ? ", " : "", spec->id);
}

/* An amount per sample depends on the sample's length, so it is given per second as well. */
static bool add_rate(mapper *m, uint32_t index, cb_track track) {
    const cb_op ops[] = {
        {.code = CB_OP_INPUT, .input = index}, {.code = CB_OP_INTERVAL}, {.code = CB_OP_DIVIDE}};
    const cb_program program = {.ops = {ops, CB_COUNT_OF(ops)}, .uses_interval = true};
    cb_track_set *set = &m->source->set;
    track.base = cb_arena_printf(&m->source->arena, "%s per second", track.base);
    track.unit =
        cb_arena_printf(&m->source->arena, "%s/s", cb_given(track.unit) ? track.unit : "1");
    track.reading = CB_READING_RATE;
    return compute(m, &program, &index, 1) &&
           (!cb_line_has_value(&set->lines.items[set->lines.count - 1]) ||
            cb_track_set_add(set, &track, set->lines.count - 1, m->diag));
}

/* An unknown name needs no note, unless a flag would make it known. */
static void tell_match(mapper *m, const cb_match *match, const char *name) {
    const bool unknown = match->status == CB_MATCH_UNKNOWN;
    if (cb_given(match->note) && (!unknown || strstr(match->note, "--vendor") != NULL) &&
        first_time(m, unknown ? match->note : name)) {
        (unknown || match->status == CB_MATCH_FOUND ? cb_inform : cb_warn)(
            m->diag, "%s: '%s': %s", m->source->input.name, name, match->note);
    }
}

static bool add_counter(mapper *m, size_t index) {
    const cb_match *match = &m->plan.matches.items[index];
    const member *one = &m->members[index];
    const cb_source *source = m->source;
    const char *name = counter_name(m, index);
    if (!cb_line_has_value(&source->set.lines.items[one->line])) {
        if (first_time(m, name)) {
            cb_inform(m->diag, "%s: '%s' is listed but has no value", source->input.name, name);
        }
        return true;
    }
    tell_match(m, match, name);
    const cb_counter *counter = match->counter;
    const cb_track track = {
        .base = name,
        .instance = m->instance,
        .unit = match->unit,
        .description = counter != NULL ? counter->description : m->specs[index].description,
        .vendor = m->plan.vendor != NULL ? m->plan.vendor->name : NULL,
        .mapped = one->mapped,
        .reading = one->amounts ? CB_READING_COUNT : match->reading,
        .on_gpu = counter != NULL && cb_makes_gpus(source->options.read.catalog, counter->vendor),
        .group = source->origin.name,
    };
    return cb_track_set_add(&m->source->set, &track, one->line, m->diag) &&
           (!one->amounts || one->mapped || add_rate(m, (uint32_t)index, track));
}

/* Its counters are there, and what it lacks is something that the user can say. */
static bool lacks_a_flag(const cb_binding *binding) {
    return binding->status != CB_BINDING_READY && (binding->status != CB_BINDING_NEEDS_COUNTER ||
                                                   strstr(binding->missing, "--unit") != NULL);
}

static void warn_of_missing_flags(mapper *m) {
    const cb_binding *bindings = m->plan.bindings.items;
    for (size_t i = 0; i < m->plan.bindings.count; i++) {
        if (!lacks_a_flag(&bindings[i]) || !first_time(m, bindings[i].missing)) {
            continue;
        }
        cb_buf names = {0};
        for (size_t j = i; j < m->plan.bindings.count; j++) {
            if (lacks_a_flag(&bindings[j]) && cb_equal(bindings[j].missing, bindings[i].missing)) {
                cb_buf_join(&names, ", ", bindings[j].metric->name);
            }
        }
        cb_warn(m->diag, "%s: not mapped: %s: %s", m->source->input.name, cb_buf_text(&names),
                bindings[i].missing);
        cb_buf_free(&names);
    }
}

static bool reads_alike(const cb_spec *a, const cb_spec *b) {
    return a->id == b->id && a->reading == b->reading && a->stamp == b->stamp &&
           a->unsampled == b->unsampled && cb_equal(a->name, b->name) && cb_equal(a->unit, b->unit);
}

/* Cores, zones and processes mostly have the same counters, and then share one plan. */
static bool plan_instance(mapper *m, size_t count) {
    bool alike =
        count == m->descriptor.specs.count && m->other_vendor == m->members[0].other_vendor;
    m->other_vendor = m->members[0].other_vendor;
    for (size_t i = 0; i < count; i++) {
        const cb_series *series = m->members[i].series;
        cb_spec spec = series->spec;
        spec.unsampled = true;
        for (size_t at = 0; spec.unsampled && at < series->samples.count; at++) {
            spec.unsampled = isnan(series->samples.values[at]);
        }
        alike = alike && reads_alike(&spec, &m->specs[i]);
        m->specs[i] = spec;
    }
    if (alike) {
        return true;
    }
    cb_plan_free(&m->plan);
    m->descriptor = (cb_descriptor){.specs = {m->specs, count}};
    return build_plan(m);
}

static bool map_instance(mapper *m, size_t count, cb_hints *learned) {
    m->instance = cb_join_instances(&m->source->arena, m->source->options.read.instance,
                                    m->members[0].series->instance);
    bool ok = plan_instance(m, count);
    for (size_t i = 0; ok && i < count; i++) {
        ok = take_samples(m, i);
    }
    for (size_t i = 0; ok && i < m->plan.bindings.count; i++) {
        const cb_binding *binding = &m->plan.bindings.items[i];
        ok = binding->status != CB_BINDING_READY || binding->inputs.count == 0 ||
             add_metric(m, binding);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_counter(m, i);
    }
    if (ok && m->plan.vendor != NULL) {
        warn_of_missing_flags(m);
        if (m->plan.gpu != NULL || !cb_given(learned->vendor)) {
            learned->vendor = m->plan.vendor->name;
            learned->gpu = m->plan.gpu != NULL ? m->plan.gpu->name : NULL;
        }
    }
    for (size_t i = 0; i < count; i++) {
        free(m->members[i].intervals.estimated.items);
    }
    return ok;
}

bool cb_source_map_capture(cb_source *source, const cb_hints *device, cb_diag *diag) {
    const size_t count = source->capture.series.count;
    member *members = cb_arena_alloc(&source->arena, count, sizeof *members);
    mapper m = {.source = source,
                .device = device,
                .diag = diag,
                .specs = cb_arena_alloc(&source->arena, count, sizeof *m.specs),
                .inputs = cb_arena_alloc(&source->arena, count, sizeof *m.inputs)};
    const char **vendors = cb_arena_alloc(&source->arena, count, sizeof *vendors);
    /* The user's constants outrank those that the export states. */
    const cb_hints constants = {.constants = device->constants};
    source->origin.hints = cb_hints_lay_over(&source->capture.hints, &constants, &source->arena);
    if (source->arena.failed) {
        return cb_fail_memory(diag);
    }
    if (source->reader->plain_table && source->options.read.vendor == NULL &&
        !cb_source_find_other_vendors(source, vendors, diag)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        members[i] =
            (member){.series = &source->capture.series.items[i], .other_vendor = vendors[i]};
        m.lone_ns = m.lone_ns > 0 ? m.lone_ns : cb_usual_spacing(members[i].series);
    }
    if (m.lone_ns == 0 && source->samples > 0 && source->capture.period_ns == 0) {
        m.lone_ns = CB_LONE_SAMPLE_NS;
        cb_warn(diag,
                "%s: no counter has a second sample to show how long one lasts, so each is "
                "drawn for %s",
                source->input.name, cb_format_duration(m.lone_ns).text);
    }
    qsort(members, count, sizeof *members, by_group);
    cb_hints learned = source->origin.hints;
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && compare_groups(&members[first], &members[end]) == 0) {
            end++;
        }
        m.members = members + first;
        ok = map_instance(&m, end - first, &learned);
    }
    source->origin.hints = learned;
    cb_plan_free(&m.plan);
    cb_pacing_free(&m.pacing);
    cb_map_free(&m.warned);
    return ok;
}
