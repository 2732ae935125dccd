#include "bridge/config/offer.h"

#include "base/text.h"

#include <stdlib.h>

enum { USUAL_SECONDS = 10 };

const cb_vendor *cb_profiler_vendor(const char *format) {
    for (const cb_vendor *const *vendor = cb_vendors; *vendor != NULL; vendor++) {
        const cb_vendor_profiler *profiler = (*vendor)->profiler;
        if (profiler != NULL && (format == NULL || cb_equal(profiler->format, format))) {
            return *vendor;
        }
    }
    return NULL;
}

cb_profiler_request cb_profiler_request_of(const cb_catalog *catalog,
                                           const cbridge_capture_options *options) {
    return (cb_profiler_request){
        .catalog = catalog,
        .system = options->system,
        .capabilities = {options->capabilities.items, options->capabilities.count},
        .duration_ns = USUAL_SECONDS * cb_time_unit_ns("s"),
    };
}

/* Plans a capture of everything, without its warnings, to see what comes back. */
static bool mark_unoffered(cb_offer *offer, cb_spec *specs, cb_profiler_request request,
                           cb_diag *diag) {
    cb_diag quiet = {0};
    cb_profiler_runs runs = {0};
    request.counters.items = offer->counters.items;
    request.counters.count = offer->counters.count;
    if (!offer->vendor->profiler->plan(&request, &offer->arena, &runs, &quiet)) {
        cb_set_error(diag, quiet.fault, "%s", quiet.message);
        return false;
    }
    for (size_t i = 0; i < offer->counters.count; i++) {
        specs[i].unsampled = true;
        for (const cb_profiler_run *run = runs.items; run < runs.items + runs.count; run++) {
            for (size_t j = 0; specs[i].unsampled && j < run->counters.count; j++) {
                specs[i].unsampled = run->counters.items[j] != offer->counters.items[i];
            }
        }
    }
    return true;
}

bool cb_offer_build(cb_offer *offer, const cb_catalog *catalog, const cb_vendor *vendor,
                    const cbridge_capture_options *options, cb_diag *diag) {
    *offer = (cb_offer){.vendor = vendor};
    const size_t most = catalog->counters.count;
    const cb_counter **counters = cb_arena_alloc(&offer->arena, most, sizeof *counters);
    cb_spec *specs = cb_arena_alloc(&offer->arena, most, sizeof *specs);
    if (counters == NULL || specs == NULL) {
        return cb_fail_memory(diag);
    }
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        const cb_counter *counter = &catalog->counters.items[i];
        if (counter->id >= 0 && cb_equal(counter->vendor, vendor->name)) {
            counters[count] = counter;
            specs[count++] =
                (cb_spec){.id = counter->id, .name = counter->name, .unit = "", .description = ""};
        }
    }
    offer->counters.items = counters;
    offer->counters.count = count;
    offer->descriptor = (cb_descriptor){.specs = {specs, count}};
    const cb_gpu_info gpu_info = {.vendor = vendor->name, .fixed_ids = true};
    return (options == NULL ||
            mark_unoffered(offer, specs, cb_profiler_request_of(catalog, options), diag)) &&
           cb_plan_build(&offer->plan, catalog, &offer->descriptor, &gpu_info, diag);
}

void cb_offer_free(cb_offer *offer) {
    cb_plan_free(&offer->plan);
    cb_arena_free(&offer->arena);
}
