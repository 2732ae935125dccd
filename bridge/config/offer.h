/* What a vendor's own profiler can record, as a descriptor with a plan. */
#ifndef CB_BRIDGE_CONFIG_OFFER_H
#define CB_BRIDGE_CONFIG_OFFER_H

#include "catalog/plan.h"
#include "cbridge.h"
#include "vendors/vendor.h"

typedef struct {
    const cb_vendor *vendor;
    CB_LIST(const cb_counter *) counters; /* one per spec */
    cb_descriptor descriptor;             /* `unsampled` where no capability gives the counter */
    cb_plan plan;
    cb_arena arena;
} cb_offer;

/* With `options`, only what their system and capabilities give. Free it either way. */
bool cb_offer_build(cb_offer *offer, const cb_catalog *catalog, const cb_vendor *vendor,
                    const cbridge_capture_options *options, cb_diag *diag);
void cb_offer_free(cb_offer *offer);

/* The vendor whose profiler has that format, or with NULL any that has a profiler; else NULL. */
const cb_vendor *cb_profiler_vendor(const char *format);
/* A request for the options' system and capabilities, still without counters. */
cb_profiler_request cb_profiler_request_of(const cb_catalog *catalog,
                                           const cbridge_capture_options *options);

#endif
