/* Which vendor or device gives which metric, and the catalog as one page. */
#include "base/escape.h"
#include "base/text.h"
#include "bridge/asset.h"
#include "bridge/context.h"
#include "bridge/lookup/lookup.h"
#include "bridge/lookup/render.h"
#include "bridge/output.h"
#include "catalog/lookup.h"

typedef struct {
    const char *name;
    const cb_vendor_info *vendor;
    cb_lookup device; /* zeroed in a vendor's column */
    size_t metrics;
} column;

static const cb_producer *usual_producer(const cb_catalog *catalog, const cb_vendor_info *vendor) {
    for (size_t i = 0; i < catalog->producers.count; i++) {
        const cb_producer *producer = &catalog->producers.items[i];
        if (producer->is_default && cb_equal(producer->vendor, vendor->name)) {
            return producer;
        }
    }
    return NULL;
}

/* The best mapping that the producer can give on the GPU. Either may be NULL for any. */
static const cb_mapping *best_mapping(const cb_catalog *catalog, const cb_vendor_info *vendor,
                                      const cb_gpu *gpu, const cb_producer *producer,
                                      const cb_metric *metric) {
    const cb_mapping *best = NULL;
    for (size_t i = 0; i < catalog->mappings.count; i++) {
        const cb_mapping *mapping = &catalog->mappings.items[i];
        if (cb_equal(mapping->metric, metric->name) && cb_equal(mapping->vendor, vendor->name) &&
            (best == NULL || mapping->layer > best->layer ||
             (mapping->layer == best->layer && mapping->fidelity < best->fidelity)) &&
            cb_mapping_works(catalog, mapping, gpu, producer)) {
            best = mapping;
        }
    }
    return best;
}

static cJSON *add_support(cJSON *row, column *c, const cb_mapping *mapping, const char *missing) {
    cJSON *support = cJSON_GetObjectItemCaseSensitive(row, "support");
    if (mapping == NULL) {
        cJSON_AddNullToObject(support, c->name);
        return NULL;
    }
    cJSON *cell = cJSON_AddObjectToObject(support, c->name);
    cb_json_add_text(cell, "fidelity", cb_fidelity_name(mapping->fidelity));
    cb_json_add_text(cell, "formula", mapping->formula);
    cb_json_add_text(cell, "caveat", mapping->caveat);
    cb_json_add_text(cell, "missing", missing);
    c->metrics++;
    return cell;
}

/* The usual driver's best mapping, else the best of any tool. */
static bool add_vendor_cell(const cb_lookup *lookup, cJSON *row, column *c,
                            const cb_metric *metric) {
    const cb_catalog *catalog = lookup->catalog;
    const cb_producer *usual = usual_producer(catalog, c->vendor);
    const cb_mapping *mapping = best_mapping(catalog, c->vendor, NULL, usual, metric);
    mapping = mapping != NULL ? mapping : best_mapping(catalog, c->vendor, NULL, NULL, metric);
    cJSON *cell = add_support(row, c, mapping, NULL);
    if (cell != NULL) {
        cb_lookup_add_reach(lookup, cell, mapping);
    }
    return mapping != NULL;
}

/* A partial profile says nothing of the counters that it does not list. */
static bool add_device_cell(cJSON *row, column *c, const cb_metric *metric) {
    const cb_lookup *device = &c->device;
    const cb_binding *binding = cb_lookup_binding(device, metric);
    const bool given = device->info.descriptor != NULL && binding != NULL &&
                       binding->status != CB_BINDING_NEEDS_COUNTER;
    add_support(row, c, given ? binding->mapping : NULL, given ? binding->missing : NULL);
    if (given || c->vendor == NULL ||
        device->info.profile.has[CB_SIGNAL_GPU_COUNTERS] == CB_EVIDENCE_NO ||
        (device->info.descriptor != NULL && !device->info.profile.partial)) {
        return given;
    }
    const cb_producer *producer = device->info.descriptor != NULL
                                      ? device->plan.producer
                                      : usual_producer(device->catalog, c->vendor);
    if (best_mapping(device->catalog, c->vendor, device->plan.gpu, producer, metric) == NULL) {
        return false;
    }
    cb_json_append_text(cJSON_GetObjectItemCaseSensitive(row, "unknown"), c->name);
    return true;
}

static cJSON *build_matrix(const cb_lookup *lookup, column *columns, size_t count) {
    const cb_catalog *catalog = lookup->catalog;
    cJSON *matrix = cJSON_CreateObject();
    cJSON *headers = cJSON_AddArrayToObject(matrix, "columns");
    cJSON *rows = cJSON_AddArrayToObject(matrix, "metrics");
    for (size_t i = 0; i < catalog->metrics.count; i++) {
        const cb_metric *metric = &catalog->metrics.items[i];
        cJSON *row = cb_json_append_object(rows);
        cb_json_add_text(row, "name", metric->name);
        cb_json_add_text(row, "unit", metric->unit);
        cJSON_AddObjectToObject(row, "support");
        cJSON_AddArrayToObject(row, "unknown");
        bool any = false;
        for (size_t c = 0; c < count; c++) {
            any |= columns[c].device.device != NULL
                       ? add_device_cell(row, &columns[c], metric)
                       : add_vendor_cell(lookup, row, &columns[c], metric);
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

/* What `show` answers for each id, and the names that choose one table of them. */
static void add_ids(cb_lookup *lookup, cJSON *data) {
    const cb_catalog *catalog = lookup->catalog;
    lookup->counters.count = 0;
    cb_lookup_every_id(lookup);
    cJSON *ids = cJSON_AddArrayToObject(data, "ids");
    for (size_t i = 0; i < lookup->counters.count; i++) {
        const cb_counter_hit *hit = &lookup->counters.items[i];
        cJSON *json = cb_json_append_object(ids);
        cb_json_add_int(json, "id", hit->id);
        cb_json_add_text(json, "vendor", hit->vendor);
        cb_json_add_text(json, "device", hit->device);
        cb_json_add_text(json, "name", hit->name);
        cb_json_add_text(json, "key", hit->counter != NULL ? hit->counter->key : NULL);
    }
    cJSON *tables = cJSON_AddObjectToObject(data, "tables");
    for (size_t i = 0; i < catalog->id_tables.count + catalog->gpus.count; i++) {
        const char *name = i < catalog->gpus.count
                               ? catalog->gpus.items[i].name
                               : catalog->id_tables.items[i - catalog->gpus.count].name;
        const cb_id_table *table = cb_find_id_table(catalog, name);
        cb_json_add_text(tables, name, table != NULL ? table->name : NULL);
    }
    cJSON *vendors = cJSON_AddObjectToObject(data, "vendors");
    for (size_t i = 0; i < catalog->vendors.count; i++) {
        const cb_vendor_info *vendor = &catalog->vendors.items[i];
        for (size_t n = 0; n <= vendor->aliases.count; n++) {
            cb_json_add_text(vendors, n == 0 ? vendor->name : vendor->aliases.items[n - 1],
                             vendor->name);
        }
    }
}

static void write_page(cb_lookup *everything, cJSON *matrix, cb_buf *out) {
    cb_lookup_all(everything);
    cJSON *data = cb_lookup_json(everything, true);
    cb_lookup_add_search_terms(everything, data);
    add_ids(everything, data);
    cJSON_AddItemReferenceToObject(data, "matrix", matrix);
    cb_buf json = {0};
    cb_json_print(data, false, &json);
    cJSON_Delete(data);
    cb_buf_printf(out, "%s<script id=\"data\" type=\"application/json\">",
                  cb_asset("catalog.html"));
    cb_escape_script_json(out, cb_buf_text(&json));
    cb_buf_printf(out, "</script>\n<script>\n%s%s</script>\n</html>\n", cb_asset("search.js"),
                  cb_asset("catalog.js"));
    out->failed |= json.failed || everything->arena.failed;
    cb_buf_free(&json);
}

/* Turns a device's column into that of its sampler. False where that reads nothing. */
static bool use_sampler(column *c, const cb_catalog *catalog) {
    cb_device_info *info = &c->device.info;
    cb_diag quiet = {0};
    if (!cb_profile_use_sampler(&info->profile, catalog, &quiet)) {
        return false;
    }
    info->gpu_info = cb_profile_gpu_info(&info->profile);
    info->descriptor = &info->profile.descriptor;
    cb_plan_free(&c->device.plan);
    c->name = cb_arena_printf(&c->device.arena, "%s (sampler)", c->device.device);
    return cb_plan_build(&c->device.plan, catalog, info->descriptor, &info->gpu_info, &quiet);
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
        if (cb_given(c->device.info.profile.sampler.vendor)) {
            c = &columns[(*count)++];
            if (!cb_lookup_open(&c->device, catalog, NULL, &device, &(cb_diag){0}) ||
                !use_sampler(c, catalog)) {
                cb_lookup_close(&c->device);
                columns[--*count] = (column){0};
            }
            c->device.diag = everything->diag;
            c->vendor = c->device.plan.vendor;
        }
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
                         cbridge_format format, cJSON *matrix) {
    cb_buf out = {0};
    if (format == CBRIDGE_FORMAT_JSON) {
        cb_json_print(matrix, true, &out);
    } else if (format == CBRIDGE_FORMAT_HTML) {
        write_page(everything, matrix, &out);
    } else {
        cb_render_matrix(matrix, (cb_lookup_style){format == CBRIDGE_FORMAT_MARKDOWN, false, &out});
    }
    const bool ok =
        cb_write_file(options->output, cb_strings_of(options->devices), &out, everything->diag);
    cb_buf_free(&out);
    return ok;
}

cbridge_status cbridge_catalog_matrix(cbridge *cb, const cbridge_matrix_options *options) {
    static const cbridge_matrix_options defaults = {0};
    options = options != NULL ? options : &defaults;
    cb_diag *diag = cb_enter(cb);
    cbridge_format format = options->format;
    if (!cb_choose_format(&format, options->output,
                          CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSON,
                                     CBRIDGE_FORMAT_MARKDOWN, CBRIDGE_FORMAT_HTML),
                          diag)) {
        return cb_leave(cb, false);
    }
    cb_lookup everything;
    bool ok = cb_lookup_open(&everything, &cb->catalog, options->vendor, NULL, diag);
    column *columns = cb_arena_alloc(
        &everything.arena, 2 * options->devices.count + cb->catalog.vendors.count, sizeof *columns);
    size_t count = 0;
    ok = ok && (columns != NULL || cb_fail_memory(diag)) &&
         open_columns(&everything, options, columns, &count);
    if (ok) {
        cJSON *matrix = build_matrix(&everything, columns, count);
        ok = write_matrix(&everything, options, format, matrix);
        cJSON_Delete(matrix);
    }
    for (size_t i = 0; i < count; i++) {
        cb_lookup_close(&columns[i].device);
    }
    cb_lookup_close(&everything);
    return cb_leave(cb, ok);
}
