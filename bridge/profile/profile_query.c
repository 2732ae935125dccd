/* A profile from the output of `perfetto --query-raw`. */
#include "base/map.h"
#include "base/text.h"
#include "bridge/perfetto/descriptor.h"
#include "bridge/profile/profile.h"
#include "bridge/profile/service_state.pb-c.h"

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

/* The wanted source, else the first with counters, else the first; NULL for none. */
static const Cb__SourceDescriptor *counter_source_of(const Cb__ServiceState *state,
                                                     const char *wanted) {
    const Cb__SourceDescriptor *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < state->n_data_sources; i++) {
        const Cb__SourceDescriptor *source = state->data_sources[i]->described;
        int rank = cb_source_in_family(source->name, CB_SOURCE_COUNTERS) ? 1 : 0;
        if (source->gpu_counter_descriptor.len > 0) {
            rank = wanted != NULL && cb_equal(source->name, wanted) ? 3 : 2;
        }
        if (rank > best_rank) {
            best = source;
            best_rank = rank;
        }
    }
    return best;
}

static bool same_counters(const Cb__SourceDescriptor *a, const Cb__SourceDescriptor *b) {
    const ProtobufCBinaryData left = a->gpu_counter_descriptor, right = b->gpu_counter_descriptor;
    return left.len == right.len && memcmp(left.data, right.data, left.len) == 0;
}

static void warn_of_other_gpus(const cb_profile *profile, const Cb__ServiceState *state,
                               const Cb__SourceDescriptor *used, bool chosen, cb_diag *diag) {
    for (size_t i = 0; i < state->n_data_sources; i++) {
        const Cb__SourceDescriptor *other = state->data_sources[i]->described;
        const bool namesake = cb_equal(other->name, used->name);
        if (other->gpu_counter_descriptor.len == 0) {
            continue;
        }
        if (namesake && !same_counters(used, other)) {
            cb_warn(diag,
                    "%s: two producers register %s with different counters, and a config's ids go "
                    "to both; the first is used",
                    profile->name, used->name);
            return;
        }
        if (!namesake && !chosen) {
            cb_warn(diag,
                    "%s: both %s and %s describe counters; the first is used, and `cbridge probe "
                    "--from FILE --source-name NAME` makes the other's profile",
                    profile->name, used->name, other->name);
            return;
        }
    }
}

static bool add_counters(cb_profile *profile, const Cb__ServiceState *state, const char *wanted,
                         cb_diag *diag) {
    const Cb__SourceDescriptor *source = counter_source_of(state, wanted);
    if (source == NULL) {
        return true;
    }
    const cb_bytes bytes = {source->gpu_counter_descriptor.data,
                            source->gpu_counter_descriptor.len};
    profile->counter_source = cb_arena_text(&profile->arena, source->name);
    warn_of_other_gpus(profile, state, source, wanted != NULL && cb_equal(wanted, source->name),
                       diag);
    return bytes.size == 0 ||
           cb_descriptor_decode(bytes, &profile->arena, &profile->descriptor, diag) ||
           cb_fail_in(diag, "%s: %s", profile->name, source->name);
}

/* Of several GPUs' stages, those with the counters' suffix. */
static void consider_stages(cb_profile *profile, const char *name) {
    const char *counters = profile->counter_source;
    if (!cb_given(profile->stage_source) ||
        (cb_starts_with(counters, CB_SOURCE_COUNTERS) &&
         cb_equal(counters + strlen(CB_SOURCE_COUNTERS), name + strlen(CB_SOURCE_STAGES)))) {
        profile->stage_source = name;
    }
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
        if (cb_source_in_family(name, CB_SOURCE_STAGES)) {
            consider_stages(profile, name);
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

bool cb_profile_from_query(cb_profile *profile, const char *name, const char *source,
                           const void *bytes, size_t size, cb_diag *diag) {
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
        ok = add_counters(profile, state, source, diag) && add_sources(profile, state, diag);
        take_inventory(profile);
    }
    if (state != NULL) {
        cb__service_state__free_unpacked(state, NULL);
    }
    return ok && cb_profile_drop_repeated_ids(profile, diag) &&
           (!profile->arena.failed || cb_fail_memory(diag));
}
