/* Which vendor or device gives which metric, and the catalog as one page. */
#include "base/escape.h"
#include "base/text.h"
#include "bridge/asset.h"
#include "bridge/context.h"
#include "bridge/lookup/lookup.h"
#include "bridge/lookup/render.h"
#include "catalog/lookup.h"

typedef struct {
    const char *name;
    const cb_vendor_info *vendor;
    cb_lookup device; /* zeroed in a vendor's column */
    size_t metrics;
} column;

/* The best mapping that the vendor's usual driver can give, else the best of any producer. */
static const cb_mapping *best_mapping(const cb_catalog *catalog, const column *c,
                                      const cb_metric *metric) {
    const cb_mapping *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; c->vendor != NULL && i < catalog->mappings.count; i++) {
        const cb_mapping *mapping = &catalog->mappings.items[i];
        if (!cb_equal(mapping->metric, metric->name) ||
            !cb_equal(mapping->vendor, c->vendor->name) ||
            !cb_applies_to_gpu(mapping->gpus, c->device.plan.gpu)) {
            continue;
        }
        bool usual = mapping->producers.count == 0;
        for (size_t p = 0; p < mapping->producers.count; p++) {
            usual |= cb_find_producer(catalog, mapping->producers.items[p])->is_default;
        }
        const int rank = (int)mapping->fidelity + (usual ? 0 : CB_FIDELITY_PROXY + 1);
        if (best == NULL || mapping->layer > best->layer ||
            (mapping->layer == best->layer && rank < best_rank)) {
            best = mapping;
            best_rank = rank;
        }
    }
    return best;
}

static bool add_cell(const cb_catalog *catalog, cJSON *support, column *c,
                     const cb_metric *metric) {
    const cb_binding *binding = cb_lookup_binding(&c->device, metric);
    const cb_mapping *mapping = NULL;
    if (c->device.facts.descriptor == NULL) {
        mapping = best_mapping(catalog, c, metric);
    } else if (binding != NULL && binding->status != CB_BINDING_NEEDS_COUNTER) {
        mapping = binding->mapping;
    }
    if (mapping == NULL) {
        cJSON_AddNullToObject(support, c->name);
        return false;
    }
    cJSON *cell = cJSON_AddObjectToObject(support, c->name);
    cb_json_add_text(cell, "fidelity", cb_fidelity_name(mapping->fidelity));
    cb_json_add_text(cell, "formula", mapping->formula);
    cb_json_add_text(cell, "caveat", mapping->caveat);
    cb_json_add_text(cell, "missing", c->device.facts.descriptor != NULL ? binding->missing : NULL);
    c->metrics++;
    return true;
}

static cJSON *build_matrix(const cb_catalog *catalog, column *columns, size_t count) {
    cJSON *matrix = cJSON_CreateObject();
    cJSON *headers = cJSON_AddArrayToObject(matrix, "columns");
    cJSON *rows = cJSON_AddArrayToObject(matrix, "metrics");
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        const cb_metric *metric = &catalog->metrics.items[i];
        cJSON *row = cb_json_append_object(rows);
        cb_json_add_text(row, "name", metric->name);
        cb_json_add_text(row, "unit", metric->unit);
        cJSON *support = cJSON_AddObjectToObject(row, "support");
        bool any = false;
        for (size_t c = 0; c < count; c++) {
            any |= add_cell(catalog, support, &columns[c], metric);
        }
        if (!any) {
            cJSON_Delete(cJSON_DetachItemViaPointer(rows, row));
        }
    }
    for (size_t c = 0; c < count; c++) {
        cJSON *header = cb_json_append_object(headers);
        cb_json_add_text(header, "name", columns[c].name);
        cb_json_add_text(header, "vendor",
                         columns[c].vendor != NULL ? columns[c].vendor->name : "");
        cb_json_add_int(header, "metrics", (int64_t)columns[c].metrics);
    }
    return matrix;
}

static void write_page(cb_lookup *everything, cJSON *matrix, cb_buf *out) {
    cb_lookup_all(everything);
    cJSON *data = cb_lookup_json(everything, true);
    cJSON_AddItemReferenceToObject(data, "matrix", matrix);
    cb_buf json = {0};
    cb_json_print(data, false, &json);
    cJSON_Delete(data);
    cb_buf_printf(out, "%s<script id=\"data\" type=\"application/json\">",
                  cb_asset("catalog.html"));
    cb_escape_script_json(out, cb_buf_text(&json));
    cb_buf_printf(out, "</script>\n<script>\n%s</script>\n</html>\n", cb_asset("catalog.js"));
    out->failed |= json.failed || everything->arena.failed;
    cb_buf_free(&json);
}

static bool open_columns(cb_lookup *everything, const cbridge_matrix_options *options,
                         column *columns, size_t *count) {
    const cb_catalog *catalog = everything->catalog;
    for (size_t i = 0; i < options->devices.count; i++) {
        const cbridge_device_options device = {options->devices.items[i], options->constants};
        if (cb_strings_contain((cb_strings){options->devices.items, i}, device.device)) {
            continue;
        }
        column *c = &columns[(*count)++];
        if (!cb_lookup_open(&c->device, catalog, NULL, &device, everything->diag)) {
            return false;
        }
        c->name = device.device;
        c->vendor = c->device.plan.vendor;
    }
    for (size_t i = 0; options->devices.count == 0 && i < catalog->vendors.count; i++) {
        const cb_vendor_info *vendor = &catalog->vendors.items[i];
        if (everything->vendor == NULL || everything->vendor == vendor) {
            columns[(*count)++] = (column){.name = vendor->name, .vendor = vendor};
        }
    }
    return true;
}

static bool write_matrix(cb_lookup *everything, const cbridge_matrix_options *options,
                         cJSON *matrix) {
    cb_buf out = {0};
    bool ok = true;
    switch (options->format) {
    case CBRIDGE_FORMAT_JSON:
        cb_json_print(matrix, true, &out);
        break;
    case CBRIDGE_FORMAT_HTML:
        write_page(everything, matrix, &out);
        break;
    case CBRIDGE_FORMAT_DEFAULT:
    case CBRIDGE_FORMAT_TEXT:
    case CBRIDGE_FORMAT_MARKDOWN:
        cb_render_matrix(
            matrix, (cb_lookup_style){options->format == CBRIDGE_FORMAT_MARKDOWN, false, &out});
        break;
    default:
        ok = cb_fail_usage(everything->diag, "a matrix is text, JSON, Markdown or HTML");
    }
    ok = ok &&
         cb_write_file(options->output, cb_strings_of(options->devices), &out, everything->diag);
    cb_buf_free(&out);
    return ok;
}

cbridge_status cbridge_catalog_matrix(cbridge *cb, const cbridge_matrix_options *options) {
    static const cbridge_matrix_options defaults = {0};
    options = options != NULL ? options : &defaults;
    cb_diag *diag = cb_enter(cb);
    cb_lookup everything;
    bool ok = cb_lookup_open(&everything, &cb->catalog, options->vendor, NULL, diag);
    column *columns = cb_arena_alloc(
        &everything.arena, options->devices.count + cb->catalog.vendors.count, sizeof *columns);
    size_t count = 0;
    ok = ok && (columns != NULL || cb_fail_memory(diag)) &&
         open_columns(&everything, options, columns, &count);
    if (ok) {
        cJSON *matrix = build_matrix(&cb->catalog, columns, count);
        ok = write_matrix(&everything, options, matrix);
        cJSON_Delete(matrix);
    }
    for (size_t i = 0; i < count; i++) {
        cb_lookup_close(&columns[i].device);
    }
    cb_lookup_close(&everything);
    return cb_leave(cb, ok);
}
