#include "bridge/explain/port.h"

#include "base/text.h"
#include "bridge/explain/comment_check.h"

#include <inttypes.h>
#include <stdlib.h>

#define ADD_LINE(port, list, ...)                                                                  \
    ((port)->arena.failed |= !CB_PUSH((port)->list, cb_arena_printf(&(port)->arena, __VA_ARGS__)))

/* The same counter on the target. A name proves that only within one vendor. */
static bool find_twin(const cb_port *port, size_t spec, size_t *twin) {
    const cb_review *review = port->review;
    const cb_counter *counter = review->plan.matches.items[spec].counter;
    const char *name = review->profile->descriptor.specs.items[spec].name;
    const cb_layout *layout = &port->selection.layout;
    if (review->plan.vendor != port->plan.vendor) {
        return false;
    }
    for (size_t i = 0; counter != NULL && i < port->plan.matches.count; i++) {
        const cb_counter *other = port->plan.matches.items[i].counter;
        if (other != NULL && cb_equal(counter->key, other->key)) {
            *twin = i;
            return true;
        }
    }
    /* Where the catalog knows both, one name for two keys is two counters. */
    *twin = cb_layout_named(layout, name, CB_NO_SPEC);
    return *twin != CB_NO_SPEC && cb_layout_named(layout, name, *twin) == CB_NO_SPEC &&
           (counter == NULL || port->plan.matches.items[*twin].counter == NULL);
}

static const cb_choice *choice_for(const cb_selection *selection, const cb_metric *metric) {
    for (size_t i = 0; i < selection->choices.count; i++) {
        const cb_binding *binding = selection->choices.items[i].binding;
        if (binding != NULL && binding->metric == metric) {
            return &selection->choices.items[i];
        }
    }
    return NULL;
}

static void compare_fidelity(cb_port *port, const cb_mapping *before, const cb_mapping *after) {
    if (before == after) {
        return;
    }
    if (after->fidelity != CB_FIDELITY_EXACT) {
        ADD_LINE(port, approximate, "%s is %s on the new device. %s", after->metric,
                 after->fidelity == CB_FIDELITY_PROXY ? "a proxy" : "approximate", after->caveat);
    } else if (before->fidelity != CB_FIDELITY_EXACT) {
        ADD_LINE(port, approximate, "%s was %s on the old device, so the two may differ. %s",
                 after->metric, before->fidelity == CB_FIDELITY_PROXY ? "a proxy" : "approximate",
                 before->caveat);
    }
}

/* Marks in `accounted` the specs whose fate a metric tells. */
static bool carry_metrics(cb_port *port, bool *accounted, cb_diag *diag) {
    const cb_plan *given = &port->review->given;
    cb_selection *selection = &port->selection;
    for (size_t i = 0; i < given->bindings.count; i++) {
        const cb_binding *binding = &given->bindings.items[i];
        const size_t omitted = selection->omissions.count;
        if (!cb_binding_recordable(binding) || binding->inputs.count == 0) {
            continue;
        }
        if (!cb_select_metric(selection, binding->metric, NULL, diag)) {
            return false;
        }
        const cb_choice *choice = choice_for(selection, binding->metric);
        if (choice != NULL) {
            compare_fidelity(port, binding->mapping, choice->binding->mapping);
        } else if (selection->omissions.count > omitted) {
            ADD_LINE(port, lost, "%s %s", binding->metric->name,
                     selection->omissions.items[omitted].why);
        }
        for (size_t j = 0; j < binding->inputs.count; j++) {
            accounted[binding->inputs.items[j]] = true;
        }
    }
    return true;
}

static void carry_counters(cb_port *port, const bool *accounted) {
    const cb_review *review = port->review;
    for (size_t i = 0; i < review->counters.count; i++) {
        const cb_reviewed *counter = &review->counters.items[i];
        size_t twin = 0;
        if (counter->spec == CB_NO_SPEC && counter->asked != NULL) {
            ADD_LINE(port, lost, "\"%s\" is not in the old device's profile", counter->asked);
        } else if (counter->spec == CB_NO_SPEC) {
            ADD_LINE(port, lost, "id %" PRId64 " is not in the old device's profile", counter->id);
        } else if (find_twin(port, counter->spec, &twin)) {
            cb_select_spec(&port->selection, twin);
        } else if (!accounted[counter->spec] &&
                   !(port->selection.unlisted && review->plan.producer == port->plan.producer)) {
            ADD_LINE(port, lost, "id %" PRId64 " (\"%s\") has no counterpart on the new device",
                     counter->id, review->profile->descriptor.specs.items[counter->spec].name);
        }
    }
}

/* A metric whose ids are unknown, where the port would keep nothing but the context; else NULL. */
static const cb_omission *only_unknown(const cb_selection *selection) {
    for (size_t i = 0; i < selection->choices.count; i++) {
        const cb_binding *binding = selection->choices.items[i].binding;
        if (binding != NULL && !cb_is_context(binding->metric)) {
            return NULL;
        }
    }
    for (size_t i = 0; i < selection->omissions.count; i++) {
        if (selection->omissions.items[i].unknown) {
            return &selection->omissions.items[i];
        }
    }
    return NULL;
}

static bool carry_selection(cb_port *port, cb_diag *diag) {
    const cb_review *review = port->review;
    cb_selection *selection = &port->selection;
    bool *accounted = cb_arena_alloc(&port->arena, review->selected.specs.count, sizeof(bool));
    if (accounted == NULL) {
        return cb_fail_memory(diag);
    }
    const size_t first_lost = port->lost.count;
    if (!carry_metrics(port, accounted, diag)) {
        return false;
    }
    carry_counters(port, accounted);
    if (selection->unlisted) {
        ADD_LINE(port, changes,
                 "%s records every counter, and lists them only in a trace, so more may be lost",
                 port->plan.producer->title);
        return true;
    }
    const cb_omission *unknown = only_unknown(selection);
    if (unknown != NULL) {
        return cb_fail(diag, "%s: %s %s", port->target.name, unknown->name, unknown->why);
    }
    if (!port->has_counters || selection->choices.count > 0) {
        return true;
    }
    if (port->lost.count > first_lost) {
        return cb_fail(diag, "%s can record none of the config's counters: %s", port->target.name,
                       port->lost.items[first_lost]);
    }
    if (review->takes_all) {
        return cb_fail(diag,
                       "%s: lists none of the counters that the config records; give --device a "
                       "trace from that device",
                       review->profile->name);
    }
    ADD_LINE(port, changes, "no counters are selected, so each driver records its own choice");
    return true;
}

static void fit_period(cb_port *port, cb_node *counters) {
    const cb_descriptor *descriptor = &port->target.descriptor;
    const uint64_t asked = cb_node_number(counters, "counter_period_ns");
    const int64_t period_ns = asked > INT64_MAX ? INT64_MAX : (int64_t)asked;
    const int64_t nearest = cb_nearest_period(descriptor, period_ns);
    if (asked != 0 && nearest != period_ns) {
        cb_node_set_number(&port->arena, counters, "counter_period_ns", (uint64_t)nearest);
        ADD_LINE(port, changes, "the period is %s instead of %s, as the new device's is %s",
                 cb_format_duration(nearest).text, cb_format_duration(period_ns).text,
                 cb_period_limits(descriptor, &port->arena));
    }
}

static void rename_source(cb_port *port, cb_node *config, const char *family, const char *known,
                          cb_signal signal) {
    const cb_profile *target = &port->target;
    cb_node_set_text(&port->arena, config, "name", cb_given(known) ? known : family);
    if (!cb_given(known) && (target->lists_sources || target->has[signal] == CB_EVIDENCE_NO)) {
        ADD_LINE(port, lost, "%s is not on the new device, so it records nothing", family);
    } else if (!cb_given(known)) {
        ADD_LINE(port, changes, "the new device's profile does not show the name, so %s is a guess",
                 family);
    }
}

static void rewrite_counter_source(cb_port *port, cb_node *config) {
    cb_node *counters = cb_node_first(config, "gpu_counter_config");
    if (counters == NULL) {
        counters = cb_node_add(&port->arena, config, "gpu_counter_config");
    }
    port->has_counters = true;
    port->by_names = cb_node_first(counters, "counter_names") != NULL &&
                     cb_why_no_names(&port->target, &port->arena) == NULL;
    rename_source(port, config, CB_SOURCE_COUNTERS, port->target.counter_source,
                  CB_SIGNAL_GPU_COUNTERS);
    fit_period(port, counters);
}

/* Several sources of one family would now share a name, and record everything twice. */
static void rewrite_sources(cb_port *port) {
    bool has_stages = false;
    cb_node *source = NULL;
    for (cb_node *config; (config = cb_next_source(port->base, &source)) != NULL;) {
        const bool counters = cb_is_counter_source(config);
        const bool stages = cb_is_stage_source(config);
        if (cb_is_for_another_gpu(port->review, config)) {
            ADD_LINE(port, lost, "\"%s\" is another GPU's than the old device's profile describes",
                     cb_node_text(config, "name"));
            cb_node_remove(port->base, source);
        } else if ((counters && port->has_counters) || (stages && has_stages)) {
            ADD_LINE(port, changes, "\"%s\" is folded into the first source of its kind",
                     cb_node_text(config, "name"));
            cb_node_remove(port->base, source);
        } else if (counters) {
            rewrite_counter_source(port, config);
        } else if (stages) {
            has_stages = true;
            rename_source(port, config, CB_SOURCE_STAGES, port->target.stage_source,
                          CB_SIGNAL_GPU_STAGES);
        }
    }
    cb_drop_device_comments(port->review, port->base, &port->arena);
}

bool cb_port_build(cb_port *port, const cb_review *review, const char *device, cb_strings constants,
                   cb_diag *diag) {
    *port = (cb_port){.review = review};
    if (!cb_profile_open(&port->target, review->catalog, device, NULL, constants, diag)) {
        return false;
    }
    port->base = cb_tree_copy(&port->arena, review->file->root);
    if (port->base == NULL) {
        return cb_fail_memory(diag);
    }
    rewrite_sources(port);
    const cb_gpu_info gpu_info = cb_profile_gpu_info(&port->target);
    if (!cb_plan_build(&port->plan, review->catalog, &port->target.descriptor, &gpu_info, diag) ||
        !cb_check_perfetto_ids(&port->target, &port->plan, diag) ||
        !cb_selection_start(&port->selection, review->catalog, &port->target, &port->plan, diag) ||
        !carry_selection(port, diag) || !cb_selection_split(&port->selection, diag)) {
        return false;
    }
    port->by_names = port->by_names && cb_unsafe_name(&port->selection) == NULL;
    return !port->arena.failed || cb_fail_memory(diag);
}

cb_node *cb_port_tree(cb_port *port, size_t pass) {
    cb_node *root = cb_tree_copy(&port->arena, port->base);
    if (root == NULL) {
        return NULL;
    }
    cb_node *source = NULL;
    for (cb_node *config; (config = cb_next_source(root, &source)) != NULL;) {
        if (cb_is_counter_source(config)) {
            cb_put_counters(cb_node_first(config, "gpu_counter_config"), &port->selection, pass,
                            port->by_names, &port->arena);
        }
    }
    const bool has_ids = port->has_counters && !port->by_names && !port->selection.omit_ids;
    root->above = cb_config_heading(&port->target, "ported", pass, port->selection.passes.count,
                                    has_ids, &port->arena);
    return port->arena.failed ? NULL : root;
}

void cb_port_free(cb_port *port) {
    free(port->lost.items);
    free(port->approximate.items);
    free(port->changes.items);
    cb_selection_free(&port->selection);
    cb_plan_free(&port->plan);
    cb_profile_free(&port->target);
    cb_arena_free(&port->arena);
    *port = (cb_port){0};
}
