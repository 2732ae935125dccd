/* Device constants, as --const gives them. */
#include "base/text.h"
#include "catalog/lookup.h"
#include "catalog/plan.h"

static bool fail_unknown(const cb_catalog *catalog, const char *name, cb_diag *diag) {
    cb_buf names = {0};
    for (size_t i = 0; i < catalog->constants.count; i++) {
        cb_buf_join(&names, ", ", catalog->constants.items[i].name);
    }
    cb_fail_usage(diag, "--const: unknown constant '%s'; the constants are %s", name,
                  cb_buf_text(&names));
    cb_buf_free(&names);
    return false;
}

static bool read_constant(const cb_catalog *catalog, const char *assignment, cb_arena *arena,
                          cb_constant_value *out, cb_diag *diag) {
    const cb_strings parts = cb_split(arena, assignment, '=');
    if (parts.count != 2) {
        return cb_fail_usage(diag, "--const takes NAME=VALUE, not '%s'", assignment);
    }
    const cb_constant *constant = cb_find_constant(catalog, parts.items[0]);
    if (constant == NULL) {
        return fail_unknown(catalog, parts.items[0], diag);
    }
    out->name = constant->name;
    if (!cb_parse_double(parts.items[1], &out->value) || out->value <= 0) {
        return cb_fail_usage(diag, "--const %s takes a number above 0 (unit: %s), not '%s'",
                             constant->name, constant->unit, parts.items[1]);
    }
    return cb_constant_admits(constant, out->value, diag);
}

bool cb_gpu_info_add_constants(cb_gpu_info *gpu_info, const cb_catalog *catalog,
                               cb_strings assignments, cb_arena *arena, cb_diag *diag) {
    const size_t kept = gpu_info->constants.count;
    cb_constant_value *values = cb_arena_alloc(arena, kept + assignments.count, sizeof *values);
    if (values == NULL) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < kept; i++) {
        values[i] = gpu_info->constants.items[i];
    }
    for (size_t i = 0; i < assignments.count; i++) {
        if (!read_constant(catalog, assignments.items[i], arena, &values[kept + i], diag)) {
            return false;
        }
    }
    gpu_info->constants.items = values;
    gpu_info->constants.count = kept + assignments.count;
    return true;
}
