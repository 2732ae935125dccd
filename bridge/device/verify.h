/* Verifying a capture: what arrived, and why the rest did not. */
#ifndef CB_BRIDGE_DEVICE_VERIFY_H
#define CB_BRIDGE_DEVICE_VERIFY_H

#include "bridge/device/app.h"
#include "bridge/device/checks.h"
#include "bridge/device/probe.h"
#include "bridge/device/profiler.h"
#include "bridge/device/sampler.h"
#include "bridge/device/verdict.h"

/* What was asked for, and what is known of the device around the capture. */
typedef struct {
    const cb_capture_plan *plan;
    size_t pass;
    const cb_node *config;
    const cb_probe *probe;
    const cb_sampler *sampler;
    const cb_profile *after; /* the sources that were registered at the end */
    cb_counter_lock lock;
    const cb_app *app;
    bool launched;
} cb_capture_context;

bool cb_verify_trace(const cb_capture_context *context, const char *path, cb_verdicts *verdicts,
                     cb_diag *diag);
/* After cb_profiler_save. */
void cb_verify_profiler(const cb_profiler *profiler, const cb_capture_plan *plan, cb_phone *phone,
                        cb_verdicts *verdicts);

#endif
