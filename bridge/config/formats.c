/* A plan's pass as text, binary, ids and JSON. */
#include "base/text.h"
#include "bridge/config/capture_plan.h"
#include "bridge/traceconfig/tree.h"

#include <inttypes.h>

static bool write_tree(cb_capture_plan *plan, size_t pass, void (*write)(const cb_node *, cb_buf *),
                       cb_buf *out, cb_diag *diag) {
    const cb_node *root = cb_capture_plan_tree(plan, pass);
    if (root != NULL) {
        write(root, out);
    }
    return (root != NULL && !out->failed) || cb_fail_memory(diag);
}

bool cb_capture_plan_binary(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag) {
    return write_tree(plan, pass, cb_tree_write_binary, out, diag);
}

bool cb_capture_plan_text(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag) {
    if (cb_profile_perfetto(plan->profile) == CB_PERFETTO_ANDROID_9) {
        cb_warn(diag, "Android 9 takes only binary configs; use --format binary");
    }
    return write_tree(plan, pass, cb_tree_write_text, out, diag);
}

bool cb_capture_plan_ids(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag) {
    if (!cb_given(plan->counter_source)) {
        return cb_fail(diag, "%s: no GPU counters are selected, so there are no ids%s",
                       plan->profile->name, plan->preset_has_counters ? "" : "; give --metrics");
    }
    const cb_pass *chosen = &plan->selection.passes.items[pass];
    for (size_t i = 0; !plan->selection.omit_ids && i < chosen->specs.count; i++) {
        cb_buf_printf(out, "%s%" PRId64, i > 0 ? "," : "",
                      plan->profile->descriptor.specs.items[chosen->specs.items[i]].id);
    }
    cb_buf_putc(out, '\n');
    return !out->failed || cb_fail_memory(diag);
}

static void add_fields(cJSON *json, const cb_node *message);

static void add_value(cJSON *json, const cb_node *field) {
    const cb_field_info *value = cb_member_numbered(field->info, field->number);
    if (field->kind == CB_VALUE_MESSAGE) {
        add_fields(cJSON_AddObjectToObject(json, field->name), field);
    } else if (field->kind == CB_VALUE_STRING || value != NULL) {
        cb_json_add_text(json, field->name, value != NULL ? value->name : field->text);
    } else if (field->info->type == CB_TYPE_BOOL) {
        cJSON_AddBoolToObject(json, field->name, field->number != 0);
    } else {
        cb_json_add_int(json, field->name, (int64_t)field->number);
    }
}

/* Protobuf's JSON mapping, with the fields' own names. An array ignores its members' keys. */
static void add_fields(cJSON *json, const cb_node *message) {
    for (const cb_node *field = message->first; field != NULL; field = field->next) {
        cJSON *into = json;
        if (field->info->repeated) {
            into = cJSON_GetObjectItemCaseSensitive(json, field->name);
            into = into != NULL ? into : cJSON_AddArrayToObject(json, field->name);
        }
        add_value(into, field);
    }
}

static void add_counters(cJSON *json, const cb_capture_plan *plan, size_t pass) {
    cJSON *counters = cJSON_AddArrayToObject(json, "counters");
    for (size_t i = 0; i < plan->selection.passes.items[pass].specs.count; i++) {
        const uint32_t index = plan->selection.passes.items[pass].specs.items[i];
        const cb_spec *spec = &plan->profile->descriptor.specs.items[index];
        cJSON *counter = cb_json_append_object(counters);
        cb_json_add_int(counter, "id", spec->id);
        cb_json_add_text(counter, "name", spec->name);
        cb_json_add_text(counter, "unit", plan->mapped.matches.items[index].unit);
        cJSON *metrics = cJSON_AddArrayToObject(counter, "metrics");
        for (size_t j = 0; j < plan->selection.choices.count; j++) {
            const cb_choice *choice = &plan->selection.choices.items[j];
            if (choice->binding != NULL && choice->pass == pass &&
                cb_binding_uses(choice->binding, index)) {
                cb_json_append_text(metrics, choice->name);
            }
        }
    }
}

static void add_metrics(cJSON *json, const cb_capture_plan *plan, size_t pass) {
    cJSON *kernel = cJSON_AddArrayToObject(json, "kernel_metrics");
    for (size_t i = 0; i < plan->selection.kernel_metrics.count; i++) {
        cb_json_append_text(kernel, plan->selection.kernel_metrics.items[i].name);
    }
    cJSON *metrics = cJSON_AddArrayToObject(json, "metrics");
    for (size_t i = 0; i < plan->selection.choices.count; i++) {
        const cb_binding *binding = plan->selection.choices.items[i].binding;
        if (binding != NULL && plan->selection.choices.items[i].pass == pass) {
            cJSON *metric = cb_json_append_object(metrics);
            cb_json_add_text(metric, "name", plan->selection.choices.items[i].name);
            cb_json_add_text(metric, "unit", binding->metric->unit);
            cb_json_add_text(metric, "fidelity", cb_fidelity_name(binding->mapping->fidelity));
            cb_json_add_text(metric, "caveat", binding->mapping->caveat);
            cb_json_add_text(metric, "missing", binding->missing);
        }
    }
}

static void add_omission(cJSON *list, const char *name, const char *why) {
    cJSON *omission = cb_json_append_object(list);
    cb_json_add_text(omission, "name", name);
    cb_json_add_text(omission, "why", why);
}

static void add_omissions(cJSON *json, const cb_capture_plan *plan) {
    cJSON *list = cJSON_AddArrayToObject(json, "left_out");
    for (size_t i = 0; i < plan->signals.count; i++) {
        const cb_wanted_signal *signal = &plan->signals.items[i];
        if (signal->left_out != NULL) {
            add_omission(list, cb_signal_name(signal->signal), signal->left_out);
        }
    }
    for (size_t i = 0; i < plan->selection.omissions.count; i++) {
        add_omission(list, plan->selection.omissions.items[i].name,
                     plan->selection.omissions.items[i].why);
    }
    for (size_t i = 0; i < plan->selection.profiler_counters.count; i++) {
        add_omission(list, plan->selection.profiler_counters.items[i].wanted_for,
                     "needs the vendor's own profiler");
    }
}

bool cb_capture_plan_json(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag) {
    const cb_node *root = cb_capture_plan_tree(plan, pass);
    if (root == NULL) {
        return cb_fail_memory(diag);
    }
    cJSON *json = cJSON_CreateObject();
    cb_json_add_text(json, "device", cb_profile_title(plan->profile, &plan->arena));
    cb_json_add_text(json, "preset", plan->preset);
    cb_json_add_text(json, "app", plan->app);
    cb_json_add_int(json, "pass", (int64_t)pass + 1);
    cb_json_add_int(json, "passes", (int64_t)plan->selection.passes.count);
    cb_json_add_text(json, "gpu_counter_source_name", plan->counter_source);
    add_counters(json, plan, pass);
    add_metrics(json, plan, pass);
    add_omissions(json, plan);
    add_fields(cJSON_AddObjectToObject(json, "config"), root);
    cb_json_print(json, true, out);
    cJSON_Delete(json);
    return !out->failed || cb_fail_memory(diag);
}
