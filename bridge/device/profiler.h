/* A vendor's own profiler, run on the device beside Perfetto. */
#ifndef CB_BRIDGE_DEVICE_PROFILER_H
#define CB_BRIDGE_DEVICE_PROFILER_H

#include "bridge/config/capture_plan.h"
#include "bridge/device/changes.h"
#include "bridge/device/timer_bounds.h"
#include "vendors/device.h"

enum { CB_MAX_PROFILER_RUNS = 16 };

/* One process. Everything after `plan` belongs to the current capture. */
typedef struct {
    cb_profiler_run plan;
    cb_job job;
    cb_output output;
    const char *label, *path;
    cb_timer_bounds bounds;
    bool anchored; /* the device's clock has been read */
} cb_profiler_job;

/* Start from {0}. */
typedef struct {
    const cb_vendor *vendor;
    const cb_device_profiler *tool;
    const char *unusable; /* why it cannot run; else NULL */
    const char *listing;  /* of its capabilities */
    cb_profiler_job jobs[CB_MAX_PROFILER_RUNS];
    size_t count;
    CB_VEC(cb_omission) omissions; /* what no job records */
    cb_arena arena;
} cb_profiler;

/* Looks for it on the device. If `options` has no capabilities, it borrows the device's. */
bool cb_profiler_find(cb_profiler *profiler, cb_phone *phone, cbridge_capture_options *options,
                      cb_diag *diag);
/* Fails when something that was named outright cannot be recorded. */
bool cb_profiler_plan(cb_profiler *profiler, cb_phone *phone, const cb_capture_plan *plan,
                      const cbridge_capture_options *options, cb_diag *diag);
/* Each job writes a file beside `trace`. */
bool cb_profiler_start(cb_profiler *profiler, cb_phone *phone, const char *trace, cb_diag *diag);
/* Takes in what a job has sent, without waiting. */
bool cb_profiler_read(cb_profiler *profiler, size_t index, cb_diag *diag);
/* Keeps each file that holds samples. */
bool cb_profiler_save(cb_profiler *profiler, cb_diag *diag);
/* Moves the saved files beside another trace. */
bool cb_profiler_move(cb_profiler *profiler, const char *trace, cb_diag *diag);
/* From all jobs, which share a timer. False when they contradict the device's clock. */
bool cb_profiler_offset(const cb_profiler *profiler, cbridge_measured_offset *offset);
void cb_profiler_free(cb_profiler *profiler);

/* The metric, or else the counter's own name. */
const char *cb_profiler_wanted_for(const cb_capture_plan *plan, const cb_counter *counter);

#endif
