/* A profile as JSON. docs/profiles.md has the format. */
#include "base/json.h"
#include "base/text.h"
#include "bridge/profile/profile.h"
#include "catalog/plan.h"

static void add_evidence(cJSON *json, const char *key, cb_evidence evidence) {
    if (evidence == CB_EVIDENCE_UNKNOWN) {
        cJSON_AddNullToObject(json, key);
    } else {
        cJSON_AddBoolToObject(json, key, evidence == CB_EVIDENCE_YES);
    }
}

static void add_flag(cJSON *json, const char *key, bool known, bool value) {
    add_evidence(json, key, value ? CB_EVIDENCE_YES : known ? CB_EVIDENCE_NO : CB_EVIDENCE_UNKNOWN);
}

/* 0 stands for unknown. */
static void add_amount(cJSON *json, const char *key, int64_t value) {
    if (value > 0) {
        cb_json_add_int(json, key, value);
    } else {
        cJSON_AddNullToObject(json, key);
    }
}

static void add_texts(cJSON *json, const char *key, bool known, cb_strings texts) {
    cJSON *array = known ? cJSON_AddArrayToObject(json, key) : cJSON_AddNullToObject(json, key);
    for (size_t i = 0; known && i < texts.count; i++) {
        cb_json_append_text(array, texts.items[i]);
    }
}

static const char *selection_mode(const cb_profile *profile) {
    if (profile->selected_by_names) {
        return "counter_names";
    }
    return profile->descriptor.specs.count > 0 || profile->selected.count > 0 ? "counter_ids" : "";
}

static void add_inventory(cJSON *json, const cb_profile *profile) {
    cb_buf reasons = {0};
    for (cb_signal signal = 0; signal < CB_SIGNALS; signal++) {
        cb_short_text key;
        snprintf(key.text, sizeof key.text, "has_%s", cb_signal_name(signal));
        add_evidence(json, key.text, profile->has[signal]);
        if (profile->has[signal] == CB_EVIDENCE_NO) {
            cb_buf_join(&reasons, ",", cb_signal_name(signal));
            cb_buf_puts(&reasons, "_not_offered");
        }
    }
    cb_json_add_text(json, "missing_reason", cb_buf_text(&reasons));
    cb_buf_free(&reasons);
    cb_json_add_text(json, "gpu_renderstages_source_name", profile->stage_source);
    cb_json_add_text(json, "gpu_counter_source_name", profile->counter_source);
    cb_json_add_text(json, "gpu_counter_selection_mode", selection_mode(profile));
    add_texts(json, "selected_counter_ids_or_names", profile->selected.count > 0,
              profile->selected);
    add_texts(json, "data_sources", profile->lists_sources, profile->sources);
    add_texts(json, "atrace_categories", profile->atrace_categories.count > 0,
              profile->atrace_categories);
}

static void add_spec(cJSON *json, const cb_spec *spec, bool probed) {
    cb_json_add_int(json, "id", spec->id);
    cb_json_add_text(json, "name", spec->name);
    cb_json_add_text(json, "unit", spec->unit);
    add_flag(json, "default", probed, spec->by_default);
    if (spec->stamp != CB_STAMP_UNKNOWN) {
        cb_json_add_text(json, "stamps", spec->stamp == CB_STAMP_END ? "end" : "start");
    }
    if (cb_given(spec->description)) {
        cb_json_add_text(json, "description", spec->description);
    }
}

static void add_block(cJSON *json, const cb_block *block) {
    cb_json_add_int(json, "id", block->id);
    cb_json_add_text(json, "name", block->name);
    add_amount(json, "capacity", block->capacity);
    cJSON *ids = cJSON_AddArrayToObject(json, "counter_ids");
    for (size_t i = 0; ids != NULL && i < block->counter_ids.count; i++) {
        cJSON_AddItemToArray(ids, cJSON_CreateNumber(block->counter_ids.items[i]));
    }
}

static void add_descriptor(cJSON *json, const cb_profile *profile) {
    const cb_descriptor *descriptor = &profile->descriptor;
    const bool described = descriptor->specs.count > 0;
    const bool probed = described && profile->origin != CB_ORIGIN_BUILTIN;
    add_flag(json, "supports_counter_names", probed, descriptor->supports_names);
    add_flag(json, "supports_counter_name_globs", probed, descriptor->supports_globs);
    add_amount(json, "min_period_ns", descriptor->min_period_ns);
    add_amount(json, "max_period_ns", descriptor->max_period_ns);
    add_flag(json, "counters_complete", described || profile->partial,
             described && !profile->partial);
    cJSON *counters = cJSON_AddArrayToObject(json, "counters");
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        add_spec(cb_json_append_object(counters), &descriptor->specs.items[i], probed);
    }
    cJSON *blocks = probed || descriptor->blocks.count > 0 ? cJSON_AddArrayToObject(json, "blocks")
                                                           : cJSON_AddNullToObject(json, "blocks");
    for (size_t i = 0; i < descriptor->blocks.count; i++) {
        add_block(cb_json_append_object(blocks), &descriptor->blocks.items[i]);
    }
}

static void add_sampler(cJSON *json, const cb_sampler_info *info) {
    cb_json_add_text(json, "vendor", info->vendor);
    cb_json_add_text(json, "gpu", info->gpu);
    cb_json_add_text(json, "trouble", info->trouble);
    add_texts(json, "files", true, info->files);
}

static void add_identity(cJSON *json, const cb_profile *profile, const cb_plan *plan) {
    cb_json_add_text(json, "origin", cb_profile_origin_name(profile->origin));
    cb_json_add_text(json, "caveat", profile->caveat);
    cb_json_add_text(json, "device", profile->model);
    cb_json_add_text(json, "android_build", profile->build);
    add_amount(json, "android_sdk", profile->android_sdk);
    cb_json_add_text(json, "perfetto_version", profile->perfetto_version);
    cb_json_add_text(json, "gpu_vendor",
                     plan->vendor != NULL ? plan->vendor->name : profile->vendor);
    cb_json_add_text(json, "gpu_model", profile->gpu_model);
    cb_json_add_text(json, "gpu", profile->gpu);
    cb_json_add_text(json, "gpu_driver", profile->driver);
    /* Without counters, the plan's producer is only the vendor's usual one. */
    const bool matched = plan->producer != NULL && profile->descriptor.specs.count > 0;
    cb_json_add_text(json, "gpu_counter_producer",
                     matched ? plan->producer->name : profile->producer);
}

bool cb_profile_write(const cb_profile *profile, const cb_catalog *catalog, cb_buf *out,
                      cb_diag *diag) {
    const cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    cb_plan plan = {0};
    const bool ok = cb_plan_build(&plan, catalog, &profile->descriptor, &gpu_info, diag);
    if (ok) {
        cJSON *json = cJSON_CreateObject();
        cb_json_add_int(json, "format_version", CB_PROFILE_VERSION);
        add_identity(json, profile, &plan);
        add_inventory(json, profile);
        cJSON *constants = cJSON_AddObjectToObject(json, "constants");
        for (size_t i = 0; i < profile->constants.count; i++) {
            cb_json_add_number(constants, profile->constants.items[i].name,
                               profile->constants.items[i].value);
        }
        add_descriptor(json, profile);
        if (cb_given(profile->sampler.gpu) || cb_given(profile->sampler.trouble)) {
            add_sampler(cJSON_AddObjectToObject(json, "sampler"), &profile->sampler);
        }
        cb_json_print(json, true, out);
        cJSON_Delete(json);
    }
    cb_plan_free(&plan);
    return ok && (!out->failed || cb_fail_memory(diag));
}
