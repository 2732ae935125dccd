#include "bridge/input/stages.h"

#include "catalog/lookup.h"

#include <stdlib.h>

enum { MOST_KINDS = 1 << 17 };

bool cb_stages_add(cb_stages *stages, const cb_slice *stage, uint32_t sequence, cb_diag *diag) {
    const int64_t start_ns = cb_time_clamp(stage->start_ns), end_ns = cb_time_clamp(stage->end_ns);
    const char *kind_name = stage->kind != NULL ? stage->kind : stage->name;
    uintptr_t key[] = {(uintptr_t)stage->name, (uintptr_t)kind_name, (uintptr_t)stage->queue,
                       (uintptr_t)stage->gpu_id, sequence};
    size_t at = stages->kinds.count;
    /* A driver may give each stage a name of its own. Past half the limit, those are let go. */
    const bool unnamed = at >= MOST_KINDS / 2 && !cb_map_get(&stages->index, key, sizeof key, NULL);
    key[0] = unnamed ? key[1] : key[0];
    if (!cb_map_get(&stages->index, key, sizeof key, &at)) {
        const cb_stage_kind kind = {{.start_ns = INT64_MAX,
                                     .end_ns = INT64_MIN,
                                     .name = unnamed ? kind_name : stage->name,
                                     .queue = stage->queue,
                                     .kind = kind_name,
                                     .gpu_id = stage->gpu_id},
                                    sequence};
        if (at == MOST_KINDS) {
            return cb_fail(diag, "has more than the limit of %d kinds of GPU stages", MOST_KINDS);
        }
        if (!CB_PUSH(stages->kinds, kind) || !cb_map_put(&stages->index, key, sizeof key, at)) {
            return cb_fail_memory(diag);
        }
    }
    cb_slice *span = &stages->kinds.items[at].slice;
    if (end_ns > start_ns) {
        span->start_ns = cb_earlier(span->start_ns, start_ns);
        span->end_ns = cb_later(span->end_ns, end_ns);
    }
    cb_sorter_add(&stages->sorted, (cb_record){.group = start_ns,
                                               .key = -end_ns,
                                               .a = (int64_t)stage->target,
                                               .b = (int64_t)stage->pass,
                                               .c = stage->instance,
                                               .flags = stage->submission,
                                               .pid = stage->pid,
                                               .name = (uint32_t)at});
    return true;
}

void cb_stages_classify(cb_stages *stages, const cb_catalog *catalog, const char *vendor,
                        const cb_manifest *manifest) {
    for (size_t i = 0; i < stages->kinds.count; i++) {
        cb_slice *kind = &stages->kinds.items[i].slice;
        const cb_stored_source *owner =
            cb_manifest_owner(manifest, stages->kinds.items[i].sequence);
        const char *own = owner != NULL ? owner->origin.gpu_info.vendor : vendor;
        /* A stage with a name of its own, such as a surface's size, is classed by its queue. */
        const cb_stage_name *known = cb_find_stage(catalog, own, kind->kind);
        known = known != NULL ? known : cb_find_stage(catalog, own, kind->queue);
        kind->stage_class = known != NULL ? known->stage_class : CB_STAGE_OTHER;
        kind->container = known != NULL && known->container;
        kind->whole_pass = known != NULL && known->pass;
        kind->origin = owner != NULL ? &owner->origin : NULL;
    }
}

bool cb_stages_each(cb_stages *stages, bool (*visit)(void *, const cb_slice *, cb_diag *),
                    void *user, cb_diag *diag) {
    bool ok = cb_sorter_rewind(&stages->sorted, diag);
    for (cb_record record; ok && cb_sorter_next(&stages->sorted, &record);) {
        cb_slice stage = stages->kinds.items[record.name].slice;
        stage.start_ns = record.group;
        stage.end_ns = -record.key;
        stage.submission = record.flags;
        stage.target = (uint64_t)record.a;
        stage.pass = (uint64_t)record.b;
        stage.instance = (uint32_t)record.c;
        stage.pid = record.pid;
        ok = visit(user, &stage, diag);
    }
    return ok && cb_sorter_check(&stages->sorted, diag);
}

void cb_stages_clear(cb_stages *stages) {
    free(stages->kinds.items);
    cb_map_free(&stages->index);
    cb_sorter_free(&stages->sorted);
    *stages = (cb_stages){0};
}
