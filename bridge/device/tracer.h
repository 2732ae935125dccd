/* The device's perfetto command. A binary config on standard input suits every Android. */
#ifndef CB_BRIDGE_DEVICE_TRACER_H
#define CB_BRIDGE_DEVICE_TRACER_H

#include "bridge/device/changes.h"
#include "bridge/traceconfig/tree.h"

/* Starts the tracing service, which is off on most devices before Android 11. */
bool cb_tracer_enable(cb_phone *phone, cb_diag *diag);

/* One data source, with its defaults. NULL without memory. */
cb_node *cb_short_config(cb_arena *arena, const char *source, uint32_t buffer_kb,
                         int64_t duration_ns);

/* Start from {0}. */
typedef struct {
    cb_job job;
    const char *path; /* on the device */
} cb_tracer;

/* Chooses the file. If it is never collected, restoring the device moves it to `host_path`, or
 * deletes it where that is "". */
bool cb_tracer_init(cb_tracer *tracer, cb_phone *phone, const char *host_path, cb_diag *diag);
/* Returns once tracing is under way. Another start replaces the file. */
bool cb_tracer_start(cb_tracer *tracer, cb_phone *phone, const cb_node *config, cb_diag *diag);
/* Starts a job that ends once Perfetto's own sources have started for every earlier session. */
bool cb_tracer_await_sources(cb_job *job, cb_phone *phone, cb_diag *diag);
/* After the job has exited, moves the trace to the host. */
bool cb_tracer_collect(cb_tracer *tracer, cb_phone *phone, const char *host_path, cb_diag *diag);

#endif
