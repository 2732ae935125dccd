#include "bridge/input/sampler.h"

#include "base/text.h"
#include "bridge/profile/gpu_info.h"
#include "catalog/lookup.h"

#include <errno.h>

enum { MAGIC_SIZE = sizeof CB_SAMPLER_MAGIC - 1, VERSION_SIZE = 2, BLOCK_BYTES = 64 * 1024 };

const cb_export_reader cb_sampler_reader = {.name = "sampler", .title = "cbridge's sampler"};

/* An implausible one stays unknown, and --const supplies it. */
static void add_constants(cb_gpu_info *gpu_info, const cb_catalog *catalog, cb_strings constants,
                          cb_arena *arena) {
    for (size_t i = 0; i < constants.count; i++) {
        cb_gpu_info_add_constants(gpu_info, catalog, (cb_strings){&constants.items[i], 1}, arena,
                                  &(cb_diag){0});
    }
}

bool cb_sampler_add_set(const cb_sampler_stream *stream, const cb_catalog *catalog, cb_track model,
                        cb_gpu_info *gpu_info, cb_counters *counters, cb_diag *diag) {
    cb_arena *arena = &counters->arena;
    const size_t count = stream->columns.count;
    const cb_producer *producer = cb_find_producer(catalog, stream->producer);
    const cb_gpu *gpu = cb_find_gpu(catalog, stream->gpu);
    if (producer == NULL || count == 0) {
        return cb_fail(diag, "it names no counters of a sampler that this catalog knows");
    }
    cb_gpu_info stated = {.vendor = producer->vendor,
                          .producer = producer->name,
                          .gpu = gpu != NULL ? gpu->name : NULL};
    add_constants(&stated, catalog, gpu != NULL ? gpu->constants : (cb_strings){0}, arena);
    add_constants(&stated, catalog, (cb_strings){stream->constants.items, stream->constants.count},
                  arena);
    *gpu_info =
        cb_gpu_info_lay_over(&stated, &(cb_gpu_info){.constants = gpu_info->constants}, arena);

    const cb_sampling sampling = {.stamp = CB_STAMP_END, .period_ns = stream->period_ns};
    const cb_sampling **samplings = cb_arena_alloc(arena, count, sizeof *samplings);
    cb_spec *specs = cb_arena_alloc(arena, count, sizeof *specs);
    cb_descriptor *descriptor = cb_arena_alloc(arena, 1, sizeof *descriptor);
    if (arena->failed) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < count; i++) {
        const cb_sampler_column *column = &stream->columns.items[i];
        samplings[i] = &sampling;
        specs[i] = (cb_spec){.id = -1,
                             .name = cb_arena_text(arena, column->name),
                             .unit = "",
                             .description = "",
                             .reading = column->in_file ? CB_READING_GAUGE : CB_READING_COUNT};
    }
    *descriptor = (cb_descriptor){.specs = {specs, count}};
    const cb_counter_set set = {.descriptor = *descriptor,
                                .plan =
                                    cb_counters_plan(counters, catalog, descriptor, gpu_info, diag),
                                .model = model};
    return set.plan != NULL &&
           (cb_counters_add_set(counters, set, samplings) != NULL || cb_fail_memory(diag));
}

static bool starts_as(const cb_input *input, size_t size) {
    char head[MAGIC_SIZE];
    return cb_read_at(input->fd, head, size, 0) == (int64_t)size &&
           memcmp(head, CB_SAMPLER_MAGIC, size) == 0;
}

bool cb_is_sampler_file(const cb_input *input) {
    return starts_as(input, MAGIC_SIZE - VERSION_SIZE);
}

/* Damage ends the samples, and is left in `damage`. `sink` may be NULL. */
static bool read_file(const cb_input *input, cb_sampler_stream *stream, const cb_sample_sink *sink,
                      cb_diag *damage, cb_diag *diag) {
    char block[BLOCK_BYTES];
    uint64_t at = MAGIC_SIZE;
    for (bool found = false; cb_sampler_stream_next(stream, &found, damage);) {
        if (found && sink != NULL && !sink->put(sink->engine, 0, stream->range, stream->values)) {
            return false;
        }
        if (found) {
            continue;
        }
        const int64_t got = cb_read_at(input->fd, block, sizeof block, at);
        if (got <= 0) {
            return got == 0 || cb_fail(diag, "cannot read: %s", strerror(errno));
        }
        cb_sampler_stream_add(stream, block, (size_t)got);
        at += (uint64_t)got;
    }
    return damage->fault != CB_FAULT_MEMORY || cb_fail_memory(diag);
}

bool cb_sampler_load(const cb_input *input, const cb_catalog *catalog, cb_track model,
                     cb_gpu_info *gpu_info, cb_counters *counters, bool *cut_off, cb_diag *diag) {
    if (!starts_as(input, MAGIC_SIZE)) {
        return cb_fail(diag, "it is from a later cbridge's sampler; update this one");
    }
    cb_sampler_stream stream = {0};
    cb_diag damage = {0};
    bool ok = read_file(input, &stream, NULL, &damage, diag);
    if (damage.fault == CB_FAULT_NONE && !stream.ended) {
        cb_fail(&damage, "the sampler's stream is cut short");
    }
    *cut_off = damage.fault != CB_FAULT_NONE;
    cb_sampler_stream_warn(&stream, diag);
    if (ok && stream.samples == 0) {
        ok = cb_fail(diag, "%s", *cut_off ? damage.message : "it holds no samples");
    } else if (ok && *cut_off) {
        cb_warn(diag, "%s: %s; the samples before that are kept", input->name, damage.message);
    }
    ok = ok && cb_sampler_add_set(&stream, catalog, model, gpu_info, counters, diag);
    cb_sampler_stream_free(&stream);
    return ok;
}

bool cb_sampler_feed(const cb_input *input, const cb_sample_sink *sink, cb_diag *diag) {
    cb_sampler_stream stream = {0};
    const bool ok = !sink->needed[0] || read_file(input, &stream, sink, &(cb_diag){0}, diag);
    cb_sampler_stream_free(&stream);
    return ok;
}
