/* A profile from the output of `perfetto --query-raw`. */
#include "base/map.h"
#include "base/text.h"
#include "bridge/config/profile.h"
#include "bridge/config/service_state.pb-c.h"
#include "bridge/trace/descriptor.h"

/* A binary TraceConfig has the same outline, but its buffers lack a producer's name. */
static bool is_a_dump(const Cb__ServiceState *state) {
    for (size_t i = 0; i < state->n_producers; i++) {
        if (state->producers[i]->name == NULL) {
            return false;
        }
    }
    for (size_t i = 0; i < state->n_data_sources; i++) {
        const Cb__SourceDescriptor *source = state->data_sources[i]->described;
        if (source == NULL || source->name == NULL) {
            return false;
        }
    }
    return state->n_producers > 0 || state->n_data_sources > 0 || state->version != NULL;
}

/* The first source with counters wins, and until then the first source. */
static bool add_counter_source(cb_profile *profile, const Cb__SourceDescriptor *source,
                               const char *name, cb_diag *diag) {
    const cb_bytes bytes = {source->gpu_counter_descriptor.data,
                            source->gpu_counter_descriptor.len};
    if (profile->descriptor.specs.count > 0) {
        if (bytes.size > 0 && !cb_equal(name, profile->counter_source)) {
            cb_warn(diag, "%s: both %s and %s describe counters; the first is used", profile->name,
                    profile->counter_source, name);
        }
        return true;
    }
    if (bytes.size > 0 &&
        !cb_descriptor_decode(bytes, &profile->arena, &profile->descriptor, diag)) {
        return cb_fail_in(diag, "%s: %s", profile->name, name);
    }
    if (profile->descriptor.specs.count > 0 || !cb_given(profile->counter_source)) {
        profile->counter_source = name;
    }
    return true;
}

static void add_categories(cb_profile *profile, const Cb__FtraceDescriptor *ftrace) {
    const char **names =
        cb_arena_alloc(&profile->arena, ftrace->n_atrace_categories, sizeof *names);
    for (size_t i = 0; names != NULL && i < ftrace->n_atrace_categories; i++) {
        names[i] = cb_arena_text(&profile->arena, ftrace->atrace_categories[i]->name);
        profile->atrace_categories = (cb_strings){names, i + 1};
    }
}

static bool add_sources(cb_profile *profile, const Cb__ServiceState *state, cb_diag *diag) {
    const char **names = cb_arena_alloc(&profile->arena, state->n_data_sources, sizeof *names);
    cb_map seen = {0};
    bool ok = names != NULL || cb_fail_memory(diag);
    for (size_t i = 0; ok && i < state->n_data_sources; i++) {
        const Cb__SourceDescriptor *source = state->data_sources[i]->described;
        const char *name = cb_arena_text(&profile->arena, source->name);
        const size_t count = seen.count;
        ok = cb_map_put(&seen, name, strlen(name) + 1, 0) || cb_fail_memory(diag);
        names[count] = name;
        profile->sources = (cb_strings){names, seen.count};
        if (cb_source_in_family(name, CB_SOURCE_COUNTERS) ||
            source->gpu_counter_descriptor.len > 0) {
            ok = ok && add_counter_source(profile, source, name, diag);
        } else if (cb_source_in_family(name, CB_SOURCE_STAGES) &&
                   !cb_given(profile->stage_source)) {
            profile->stage_source = name;
        } else if (source->ftrace_descriptor != NULL) {
            add_categories(profile, source->ftrace_descriptor);
        }
    }
    cb_map_free(&seen);
    return ok;
}

/* A registered source proves a signal of its own, but not the hardware behind a shared one. */
static void take_inventory(cb_profile *profile) {
    cb_evidence *has = profile->has;
    has[CB_SIGNAL_GPU_COUNTERS] = cb_profile_has_source(profile, profile->counter_source);
    has[CB_SIGNAL_GPU_STAGES] = cb_profile_has_source(profile, profile->stage_source);
    has[CB_SIGNAL_FRAMES] = cb_profile_has_source(profile, CB_SOURCE_FRAMES);
    if (cb_profile_has_source(profile, CB_SOURCE_POWER) == CB_EVIDENCE_NO) {
        has[CB_SIGNAL_POWER_RAILS] = has[CB_SIGNAL_BATTERY_CURRENT] = CB_EVIDENCE_NO;
    }
}

bool cb_profile_from_query(cb_profile *profile, const cb_catalog *catalog, const char *name,
                           const void *bytes, size_t size, cb_diag *diag) {
    (void)catalog; /* a dump names no GPU */
    cb_profile_init(profile, name, CB_ORIGIN_QUERY);
    profile->lists_sources = true;
    Cb__ServiceState *state = cb__service_state__unpack(NULL, size, bytes);
    bool ok = (state != NULL && is_a_dump(state)) ||
              cb_fail(diag,
                      "%s: is not a profile, a trace or a whole --query-raw dump; save a dump with "
                      "`adb exec-out perfetto --query-raw > FILE`",
                      name);
    if (ok) {
        profile->perfetto_version = cb_arena_text(&profile->arena, state->version);
        ok = add_sources(profile, state, diag);
        take_inventory(profile);
    }
    if (state != NULL) {
        cb__service_state__free_unpacked(state, NULL);
    }
    return ok && (!profile->arena.failed || cb_fail_memory(diag));
}
