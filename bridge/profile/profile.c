#include "bridge/profile/profile.h"

#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "catalog/lookup.h"
#include "catalog/plan.h"
#include "catalog/socs.h"

#include <inttypes.h>
#include <stdlib.h>

/* The API level that brought each of Android's later data sources. */
static const struct {
    const char *name;
    uint32_t sdk;
} LATER_SOURCES[] = {{CB_SOURCE_PACKAGES, 29},
                     {CB_SOURCE_BUFFERS, 30},
                     {CB_SOURCE_FRAMES, 31},
                     {CB_SOURCE_GPU_MEMORY, 31}};

/* The Perfetto of each Android release, newest first. Perfetto publishes no such table. Android
 * 13's is from a real trace. The rest is inferred from fields that its protos mark "Introduced in
 * Android X", and the first tags that have them. From Android 14 on, quarterly updates bring newer
 * ones. */
static const struct android_release {
    uint32_t sdk, release, oldest, newest;
} RELEASES[] = {
    {36, 16, 49, UINT32_MAX},
    {35, 15, 45, 50},
    {34, 14, 34, 45},
    {33, 13, 25, 26},
    {31, 12, 15, 16},
    {30, 11, CB_PERFETTO_ANDROID_11, CB_PERFETTO_ANDROID_11},
    {29, 10, CB_PERFETTO_ANDROID_10, CB_PERFETTO_ANDROID_10},
    {28, 9, CB_PERFETTO_ANDROID_9, CB_PERFETTO_ANDROID_9},
};

const char *cb_profile_origin_name(cb_profile_origin origin) {
    static const char *const NAMES[] = {"device", "query", "trace", "built-in"};
    return (size_t)origin < CB_COUNT_OF(NAMES) ? NAMES[origin] : NULL;
}

void cb_profile_init(cb_profile *profile, const char *name, cb_profile_origin origin) {
    *profile = (cb_profile){.origin = origin};
    profile->model = profile->build = profile->gpu_model = profile->driver = "";
    profile->perfetto_version = profile->vendor = profile->producer = profile->gpu = "";
    profile->counter_source = profile->stage_source = profile->caveat = "";
    profile->name = cb_arena_text(&profile->arena, name);
}

bool cb_profile_drop_repeated_ids(cb_profile *profile, cb_diag *diag) {
    cb_descriptor *descriptor = &profile->descriptor;
    cb_spec *kept = cb_arena_alloc(&profile->arena, descriptor->specs.count, sizeof *kept);
    cb_map places = {0};
    bool ok = kept != NULL, warned = false;
    for (size_t i = 0, first = 0; ok && i < descriptor->specs.count; i++) {
        const cb_spec *spec = &descriptor->specs.items[i];
        if (!cb_map_get(&places, &spec->id, sizeof spec->id, &first)) {
            kept[places.count] = *spec;
            ok = cb_map_put(&places, &spec->id, sizeof spec->id, places.count);
        } else if (!warned && !cb_equal(kept[first].name, spec->name)) {
            warned = true;
            cb_warn(diag,
                    "%s: gives the id %" PRId64 " to both '%.80s' and '%.80s'; of counters that "
                    "share an id, only the first is used",
                    profile->name, spec->id, kept[first].name, spec->name);
        }
    }
    descriptor->specs.items = kept;
    descriptor->specs.count = places.count;
    cb_map_free(&places);
    return ok || cb_fail_memory(diag);
}

void cb_profile_free(cb_profile *profile) {
    cb_arena_free(&profile->arena);
    *profile = (cb_profile){0};
}

bool cb_profile_set_gpu(cb_profile *profile, const cb_catalog *catalog, const char *text) {
    const cb_gpu *gpu = cb_find_gpu(catalog, text);
    gpu = gpu != NULL ? gpu : cb_find_gpu_in(catalog, text);
    profile->gpu_model = cb_arena_text(&profile->arena, text);
    if (gpu != NULL) {
        profile->gpu = gpu->name;
        profile->vendor = gpu->vendor;
    }
    cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    cb_gpu_info_add_gpu_constant(&gpu_info, catalog, text, &profile->arena);
    profile->constants.items = gpu_info.constants.items;
    profile->constants.count = gpu_info.constants.count;
    return gpu != NULL;
}

bool cb_profile_check_source(const cb_profile *profile, const char *name, cb_diag *diag) {
    const char *known = profile->counter_source;
    return !cb_given(name) || !cb_given(known) || cb_equal(name, known) ||
           profile->origin == CB_ORIGIN_BUILTIN ||
           cb_fail(diag, "%s: these counters belong to %s, not to %s; drop --source-name",
                   profile->name, known, name);
}

bool cb_profile_add_constants(cb_profile *profile, const cb_catalog *catalog,
                              cb_strings assignments, cb_diag *diag) {
    cb_gpu_info gpu_info = cb_profile_gpu_info(profile);
    if (!cb_gpu_info_add_constants(&gpu_info, catalog, assignments, &profile->arena, diag)) {
        return false;
    }
    cb_constant_value *kept =
        cb_arena_alloc(&profile->arena, gpu_info.constants.count, sizeof *kept);
    if (kept == NULL) {
        return cb_fail_memory(diag);
    }
    size_t count = 0;
    for (size_t i = 0; i < gpu_info.constants.count; i++) {
        size_t at = 0;
        while (at < count && !cb_equal(kept[at].name, gpu_info.constants.items[i].name)) {
            at++;
        }
        kept[at] = gpu_info.constants.items[i];
        count += at == count ? 1 : 0;
    }
    profile->constants.items = kept;
    profile->constants.count = count;
    return true;
}

bool cb_profile_use_sampler(cb_profile *profile, const cb_catalog *catalog, cb_diag *diag) {
    const cb_sampler_info *info = &profile->sampler;
    const cb_sampler_place *places = NULL;
    const cb_descriptor descriptor = cb_sampler_descriptor(info, catalog, &places, &profile->arena);
    if (profile->arena.failed) {
        return cb_fail_memory(diag);
    }
    if (descriptor.specs.count == 0) {
        return cb_fail(diag, "%s",
                       cb_given(info->trouble) ? info->trouble
                                               : "the sampler has no counters here");
    }
    const cb_producer *producer = cb_sampler_producer(catalog, info->vendor);
    profile->descriptor = descriptor;
    profile->sampler_places = places;
    profile->vendor = producer->vendor;
    profile->producer = producer->name;
    profile->gpu = cb_given(info->gpu) ? info->gpu : profile->gpu;
    profile->counter_source = "";
    profile->partial = false;
    return true;
}

cb_gpu_info cb_profile_gpu_info(const cb_profile *profile) {
    return (cb_gpu_info){.vendor = profile->vendor,
                         .producer = profile->producer,
                         .gpu = profile->gpu,
                         .source_name = profile->counter_source,
                         .constants = {profile->constants.items, profile->constants.count}};
}

/* From "Perfetto v49.0 (N/A)", or a plain "49". */
static uint32_t stated_perfetto(const cb_profile *profile) {
    const char *text = profile->perfetto_version;
    text += cb_starts_with(text, "Perfetto ") ? strlen("Perfetto ") : 0;
    text += *text == 'v' ? 1 : 0;
    return strspn(text, "0123456789") <= 4 && *text != '-' ? (uint32_t)strtoull(text, NULL, 10) : 0;
}

/* By the API level, else by the fingerprint: "brand/product/device:11/...". */
static const struct android_release *android_release_of(const cb_profile *profile) {
    const char *colon = strchr(profile->build, ':');
    const uint64_t release = colon != NULL ? strtoull(colon + 1, NULL, 10) : 0;
    for (size_t i = 0; i < CB_COUNT_OF(RELEASES); i++) {
        if (profile->android_sdk != 0 ? profile->android_sdk >= RELEASES[i].sdk
                                      : release >= RELEASES[i].release) {
            return &RELEASES[i];
        }
    }
    return NULL;
}

uint32_t cb_profile_perfetto(const cb_profile *profile) {
    const struct android_release *android = android_release_of(profile);
    const uint32_t stated = stated_perfetto(profile);
    return stated == 0 && android != NULL ? android->oldest : stated;
}

uint32_t cb_profile_perfetto_at_most(const cb_profile *profile) {
    const struct android_release *android = android_release_of(profile);
    const uint32_t stated = stated_perfetto(profile);
    if (stated == 0) {
        return android != NULL ? android->newest : UINT32_MAX;
    }
    /* Android's own builds name no commit, and are cut between two releases. */
    return stated + (cb_ends_with(profile->perfetto_version, "(N/A)") ? 1 : 0);
}

const char *cb_profile_perfetto_title(const cb_profile *profile, cb_arena *arena) {
    const struct android_release *android = android_release_of(profile);
    if (stated_perfetto(profile) != 0) {
        return cb_arena_printf(arena, "Perfetto v%u", (unsigned)stated_perfetto(profile));
    }
    return android != NULL
               ? cb_arena_printf(arena, "Android %u's Perfetto", (unsigned)android->release)
               : "a Perfetto of unknown version";
}

cb_evidence cb_profile_has_source(const cb_profile *profile, const char *name) {
    if (cb_given(name) &&
        (cb_strings_contain(profile->sources, name) || cb_equal(name, profile->counter_source) ||
         cb_equal(name, profile->stage_source))) {
        return CB_EVIDENCE_YES;
    }
    if (profile->lists_sources ||
        (cb_source_in_family(name, CB_SOURCE_COUNTERS) && cb_given(profile->counter_source) &&
         profile->origin != CB_ORIGIN_BUILTIN) ||
        (cb_source_in_family(name, CB_SOURCE_STAGES) && cb_given(profile->stage_source))) {
        return CB_EVIDENCE_NO;
    }
    const struct android_release *android = android_release_of(profile);
    for (size_t i = 0; android != NULL && i < CB_COUNT_OF(LATER_SOURCES); i++) {
        if (cb_equal(name, LATER_SOURCES[i].name) && android->sdk < LATER_SOURCES[i].sdk) {
            return CB_EVIDENCE_NO;
        }
    }
    return cb_equal(name, CB_SOURCE_FRAMES) ? profile->has[CB_SIGNAL_FRAMES] : CB_EVIDENCE_UNKNOWN;
}

const char *cb_profile_title(const cb_profile *profile, cb_arena *arena) {
    const char *file = cb_base_name(profile->name);
    if (profile->origin == CB_ORIGIN_BUILTIN && profile->path == NULL) {
        return cb_arena_printf(arena, "%s (built-in profile %s)", profile->gpu_model, file);
    }
    const bool both = cb_given(profile->model) && cb_given(profile->gpu_model);
    if (!cb_given(profile->model) && !cb_given(profile->gpu_model)) {
        return file;
    }
    return cb_arena_printf(arena, "%s%s%s (%s)", profile->model, both ? ", " : "",
                           profile->gpu_model, file);
}
