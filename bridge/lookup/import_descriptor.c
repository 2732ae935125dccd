#include "bridge/lookup/import_descriptor.h"

#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "bridge/profile/profile.h"
#include "catalog/plan.h"
#include "catalog/unit.h"
#include "vendors/vendor.h"

typedef struct {
    const cb_profile *profile;
    const cb_plan *plan;
    const char *name, *source;
    bool with_prose;
    cJSON *overlay;
} import;

static void add_unit(cJSON *entry, const char *text) {
    cb_unit unit;
    if (cb_unit_parse(text, &unit)) {
        cb_json_add_text(entry, "unit", text);
    }
}

static void add_table(const import *in) {
    cJSON *table = cb_overlay_add(in->overlay, "id_tables", in->plan->vendor->name);
    cb_json_add_text(table, "name", in->name);
    cb_json_add_text(table, "title", cb_given(in->profile->model) ? in->profile->model : in->name);
    if (in->plan->gpu != NULL) {
        cb_overlay_append(table, "gpus", in->plan->gpu->name);
    }
    cb_json_add_text(table, "producer", in->plan->producer != NULL ? in->plan->producer->name : "");
    cb_json_add_text(table, "source_name", in->profile->counter_source);
    cJSON_AddBoolToObject(table, "complete", !in->profile->partial);
    if (in->profile->descriptor.min_period_ns > 0) {
        cb_json_add_int(table, "min_period_ns", in->profile->descriptor.min_period_ns);
    }
    if (in->profile->descriptor.blocks.count > 0) {
        cb_json_add_text(
            table, "caveat",
            "This table lacks the device's block limits, so make configs from the profile "
            "that `cbridge probe --from` writes.");
    }
    cb_json_add_text(table, "source", in->source);
    cJSON *counters = cJSON_AddArrayToObject(table, "counters");
    for (size_t i = 0; i < in->profile->descriptor.specs.count; i++) {
        const cb_spec *spec = &in->profile->descriptor.specs.items[i];
        cJSON *counter = cb_json_append_object(counters);
        cb_json_add_int(counter, "id", spec->id);
        cb_json_add_text(counter, "name", spec->name);
        add_unit(counter, spec->unit);
    }
}

/* A descriptor does not say whether a plain amount is a level or a count. */
static cb_reading reading_of(const char *text) {
    cb_unit unit;
    if (!cb_unit_parse(text, &unit)) {
        return CB_READING_UNKNOWN;
    }
    return unit.percent                  ? CB_READING_RATIO
           : unit.power[CB_DIM_TIME] < 0 ? CB_READING_RATE
                                         : CB_READING_UNKNOWN;
}

static void add_new_counter(const import *in, const cb_spec *spec) {
    cJSON *counter = cb_overlay_add(in->overlay, "counters", in->plan->vendor->name);
    cb_json_add_text(counter, "name", spec->name);
    if (in->plan->producer != NULL) {
        cb_overlay_append(counter, "producers", in->plan->producer->name);
    }
    add_unit(counter, spec->unit);
    cb_json_add_text(counter, "reading", cb_reading_name(reading_of(spec->unit)));
    if (in->with_prose) {
        cb_json_add_text(counter, "description", spec->description);
    }
    cb_json_add_text(counter, "source", in->source);
}

static void add_driver_words(const import *in, const cb_counter *known, const cb_spec *spec) {
    cJSON *note = cb_overlay_add(in->overlay, "notes", known->vendor);
    cb_json_add_text(note, "key", known->key);
    cb_overlay_fact(note, "The driver says", spec->description);
}

static bool add_counters(const import *in) {
    cb_map added = {0};
    bool ok = true;
    const cJSON *counter = NULL;
    cJSON_ArrayForEach (counter, cJSON_GetObjectItemCaseSensitive(in->overlay, "counters")) {
        const char *name = cb_json_text(counter, "name");
        ok = ok && cb_map_put(&added, name, strlen(name), 0);
    }
    for (size_t i = 0, ignored = 0; i < in->plan->matches.count; i++) {
        const cb_spec *spec = &in->profile->descriptor.specs.items[i];
        const cb_match *match = &in->plan->matches.items[i];
        if (match->status == CB_MATCH_UNKNOWN &&
            !cb_map_get(&added, spec->name, strlen(spec->name), &ignored)) {
            add_new_counter(in, spec);
        } else if (match->counter != NULL && in->with_prose &&
                   !cb_same_name(spec->description, "")) {
            add_driver_words(in, match->counter, spec);
        }
    }
    cb_map_free(&added);
    return ok;
}

bool cb_import_descriptor(const cb_catalog *catalog, const char *path,
                          const cbridge_import_options *options, cJSON *overlay, cb_diag *diag) {
    cb_profile profile;
    cb_plan plan = {0};
    bool ok = cb_profile_load(&profile, catalog, path, diag) ||
              cb_fail_in(diag, "no backend knows this file, and it is no Perfetto descriptor");
    if (ok && profile.descriptor.specs.count == 0) {
        ok = cb_fail(diag, "%s: holds no GPU counter descriptor", path);
    }
    cb_gpu_info gpu_info = cb_profile_gpu_info(&profile);
    gpu_info.vendor = cb_given(options->vendor) ? options->vendor : gpu_info.vendor;
    ok = ok && cb_plan_match(&plan, catalog, &profile.descriptor, &gpu_info, diag);
    if (ok && plan.vendor == NULL) {
        ok =
            cb_fail(diag, "%s: its counter names do not show whose GPU it is; give --vendor", path);
    }
    if (ok) {
        const char *file = cb_base_name(path);
        const import in = {&profile,
                           &plan,
                           cb_arena_span(&plan.arena, file, 1 + strcspn(file + 1, ".")),
                           cb_arena_printf(&plan.arena, "The descriptor in %s", file),
                           !options->facts_only,
                           overlay};
        add_table(&in);
        ok = (add_counters(&in) && !plan.arena.failed) || cb_fail_memory(diag);
    }
    cb_plan_free(&plan);
    cb_profile_free(&profile);
    return ok;
}
