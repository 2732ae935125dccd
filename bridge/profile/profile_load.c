/* Turns whatever --device names into a profile. */
#include "base/path.h"
#include "base/text.h"
#include "bridge/profile/content.h"
#include "bridge/profile/profile.h"
#include "catalog/lookup.h"
#include "catalog/plan.h"
#include "catalog/socs.h"

#include <errno.h>

bool cb_profile_read(cb_profile *profile, const cb_catalog *catalog, cb_input *input,
                     const char *source, cb_diag *diag) {
    *profile = (cb_profile){0};
    cb_content content = CB_CONTENT_OTHER;
    if (!cb_content_of(input, &content, diag)) {
        return false;
    }
    if (content == CB_CONTENT_TRACE) {
        return cb_profile_from_trace(profile, catalog, input, diag);
    }
    if (content != CB_CONTENT_JSON && content != CB_CONTENT_MESSAGE) {
        return cb_fail(diag,
                       "%s: is not a profile, a --query-raw dump or a trace%s; make a profile with "
                       "`cbridge probe -o FILE`",
                       input->name,
                       content == CB_CONTENT_TEXT
                           ? " (a profile starts with {, and `perfetto --query` lists no counters)"
                           : "");
    }
    cb_buf bytes = {0};
    bool ok = cb_input_read(input, CB_PROFILE_MAX_BYTES, &bytes, diag);
    if (ok && content == CB_CONTENT_JSON) {
        ok = cb_profile_from_json(profile, catalog, input->name, bytes.data, bytes.size, diag);
    } else if (ok) {
        ok = cb_profile_from_query(profile, input->name, source, bytes.data, bytes.size, diag);
    }
    cb_buf_free(&bytes);
    return ok;
}

static bool add_id_table(cb_profile *profile, const cb_id_table *table, cb_diag *diag) {
    cb_spec *specs = cb_arena_alloc(&profile->arena, table->counters.count, sizeof *specs);
    if (specs == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < table->counters.count; i++) {
        const cb_id_entry *entry = &table->counters.items[i];
        specs[i] =
            (cb_spec){.id = entry->id, .name = entry->name, .unit = entry->unit, .description = ""};
    }
    profile->descriptor = (cb_descriptor){
        .specs = {specs, table->counters.count},
        .min_period_ns = table->min_period_ns > 0 ? table->min_period_ns : 0,
    };
    profile->vendor = table->vendor;
    profile->producer = table->producer;
    profile->counter_source = table->source_name;
    profile->partial = !table->complete;
    profile->caveat = table->caveat;
    return true;
}

/* The vendor's producer that registers this data source; else NULL. */
static const cb_producer *producer_of(const cb_catalog *catalog, const char *vendor,
                                      const char *source) {
    for (size_t i = 0; source != NULL && i < catalog->producers.count; i++) {
        const cb_producer *producer = &catalog->producers.items[i];
        if (cb_equal(producer->vendor, vendor) &&
            cb_strings_contain(producer->source_names, source)) {
            return producer;
        }
    }
    return NULL;
}

static bool load_builtin(cb_profile *profile, const cb_catalog *catalog, const char *name,
                         const char *source, cb_diag *diag) {
    const cb_id_table *table = cb_find_id_table(catalog, name);
    const cb_gpu *gpu = cb_find_gpu(catalog, name);
    if (gpu == NULL && table != NULL && table->gpus.count == 1) {
        gpu = cb_find_gpu(catalog, table->gpus.items[0]);
    }
    cb_profile_init(profile, name, CB_ORIGIN_BUILTIN);
    profile->partial = true;
    if (gpu != NULL) {
        profile->gpu = gpu->name;
        profile->vendor = gpu->vendor;
        profile->gpu_model = gpu->title;
    } else if (table != NULL) {
        profile->gpu_model = table->title;
    }
    /* The table's ids mean nothing to another producer. */
    const cb_producer *producer = producer_of(catalog, profile->vendor, source);
    if (producer != NULL && (table == NULL || !cb_equal(table->producer, producer->name))) {
        profile->producer = producer->name;
        return true;
    }
    return table == NULL || add_id_table(profile, table, diag);
}

/* A phone, a chip, or a GPU with its cores. Its ids, if any, are those of the GPU. */
static bool load_hardware(cb_profile *profile, const cb_catalog *catalog, const char *name,
                          const char *gpu_name, const char *source, cb_diag *diag) {
    const cb_gpu *gpu = cb_find_gpu_in(catalog, gpu_name);
    const bool ok = load_builtin(profile, catalog, gpu != NULL ? gpu->name : "", source, diag);
    profile->name = name;
    cb_profile_set_gpu(profile, catalog, gpu_name);
    return ok;
}

static bool no_such_device(const cb_catalog *catalog, const char *device, cb_diag *diag) {
    cb_buf names = {0};
    for (size_t i = 0; i < catalog->id_tables.count; i++) {
        cb_buf_join(&names, ", ", catalog->id_tables.items[i].name);
    }
    cb_fail(diag,
            "%s: no such file, and no built-in profile has that name. Make a profile with "
            "`cbridge probe -o FILE`, name a phone, chip or GPU (`cbridge catalog names devices`), "
            "or use one of: %s",
            device, cb_buf_text(&names));
    cb_buf_free(&names);
    return false;
}

static bool load_file(cb_profile *profile, const cb_catalog *catalog, const char *path,
                      const char *source, cb_diag *diag) {
    cb_input input = {0};
    const bool ok = cb_input_open(&input, path, diag) &&
                    cb_profile_read(profile, catalog, &input, source, diag);
    cb_input_close(&input);
    profile->path = cb_arena_text(&profile->arena, path);
    return ok;
}

static bool load(cb_profile *profile, const cb_catalog *catalog, const char *device,
                 const char *source, cb_diag *diag) {
    *profile = (cb_profile){0};
    if (!cb_given(device)) {
        return cb_fail_usage(diag, "name a device: a profile, a --query-raw dump, a trace, or a "
                                   "built-in profile");
    }
    const cb_file_kind kind = cb_path_info(device).kind;
    const bool missing = kind == CB_FILE_ABSENT && errno == ENOENT && !cb_equal(device, "-");
    const bool is_name = (missing || kind == CB_FILE_FOLDER) && cb_base_name(device) == device;
    const bool builtin = is_name && (cb_find_id_table(catalog, device) != NULL ||
                                     cb_find_gpu(catalog, device) != NULL);
    if (is_name && !builtin && strchr(device, '.') == NULL) {
        const cb_soc *soc = NULL;
        if (!cb_find_soc(catalog, device, &soc, diag)) {
            return false;
        }
        if (soc != NULL || cb_constant_in_name(catalog, device, &(cb_constant_value){0})) {
            return load_hardware(profile, catalog, device, soc != NULL ? soc->gpu : device, source,
                                 diag);
        }
    }
    if (missing && !builtin && cb_base_name(device) == device && strchr(device, '.') == NULL) {
        return no_such_device(catalog, device, diag);
    }
    return (builtin ? load_builtin(profile, catalog, device, source, diag)
                    : load_file(profile, catalog, device, source, diag)) &&
           (!profile->arena.failed || cb_fail_memory(diag));
}

void cb_profile_warn_unprobed(const cb_profile *profile, cb_diag *diag) {
    if (profile->origin == CB_ORIGIN_BUILTIN && profile->descriptor.specs.count > 0) {
        cb_warn(diag, "%s: built-in ids vary by driver; `cbridge probe` reads the device's own",
                profile->name);
        if (cb_given(profile->caveat)) {
            cb_inform(diag, "%s", profile->caveat);
        }
    }
}

bool cb_profile_open(cb_profile *profile, const cb_catalog *catalog, const char *device,
                     const char *source, cb_strings constants, cb_diag *diag) {
    if (!load(profile, catalog, device, source, diag)) {
        return false;
    }
    cb_profile_warn_unprobed(profile, diag);
    return cb_profile_add_constants(profile, catalog, constants, diag);
}

bool cb_profile_load(cb_profile *profile, const cb_catalog *catalog, const char *device,
                     cb_diag *diag) {
    return cb_profile_open(profile, catalog, device, NULL, (cb_strings){0}, diag);
}

bool cb_device_info_load(cb_device_info *info, const cb_catalog *catalog,
                         const cbridge_device_options *options, cb_diag *diag) {
    *info = (cb_device_info){0};
    if (options == NULL || !cb_given(options->device)) {
        cb_profile_init(&info->profile, "", CB_ORIGIN_BUILTIN);
    } else if (!load(&info->profile, catalog, options->device, NULL, diag)) {
        return false;
    }
    if (options != NULL &&
        !cb_profile_add_constants(&info->profile, catalog,
                                  (cb_strings){options->constants.items, options->constants.count},
                                  diag)) {
        return false;
    }
    info->gpu_info = cb_profile_gpu_info(&info->profile);
    if (info->profile.descriptor.specs.count > 0) {
        info->descriptor = &info->profile.descriptor;
    }
    return true;
}

void cb_device_info_borrow(cb_device_info *info, const cb_profile *profile) {
    *info = (cb_device_info){*profile, cb_profile_gpu_info(profile),
                             profile->descriptor.specs.count > 0 ? &profile->descriptor : NULL};
    info->profile.arena = (cb_arena){0};
}

void cb_device_info_free(cb_device_info *info) {
    cb_profile_free(&info->profile);
    *info = (cb_device_info){0};
}
