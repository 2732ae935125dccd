/* Any text as a unit, and as a mapping over the built-in counters, which is then run. */
#include "bridge/context.h"
#include "catalog/compile.h"
#include "catalog/lookup.h"
#include "catalog/unit.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    cb_unit unit;
    if (cb_unit_parse(text, &unit) && !(unit.scale > 0)) {
        abort();
    }
    const cb_catalog *catalog = &cb_builtin_catalog;
    const cb_scope scope = {catalog, "mali", cb_find_gpu(catalog, "mali-g715")};
    const cb_mapping mapping = {.formula = text};
    cb_compiled compiled = {0};
    cb_diag diag = {0};
    if (cb_compile_mapping(&scope, &mapping, cb_find_metric(catalog, "gpu.activity"), &compiled,
                           &diag)) {
        const cb_program program = {.ops = {compiled.ops.items, compiled.ops.count}};
        const double value = cb_program_run(&program, NULL, 0.001);
        if (isinf(value) || (compiled.missing_counters.count > 0 && !isnan(value))) {
            abort();
        }
    }
    cb_compiled_free(&compiled);
    free(text);
    return 0;
}
