/* One capture: Perfetto, a vendor's profiler and the user's workload, side by side. */
#ifndef CB_BRIDGE_DEVICE_CAPTURE_H
#define CB_BRIDGE_DEVICE_CAPTURE_H

#include "bridge/device/profiler.h"
#include "bridge/device/sampler.h"

typedef struct {
    const cbridge_record_options *options;
    size_t run, pass; /* from 0 */
    const cb_node *config;
    cb_job *producer;    /* need not run */
    cb_sampler *sampler; /* likewise; it is stopped with the capture */
    int64_t duration_ns;
    const char *path, *raw_path; /* of the finished trace, and of the one that is pulled */

    int workload_status; /* the result: 0 unless options->run failed by itself */
    cb_diag sampling; /* an error of the sampler ends the capture early, but is no failure here */
} cb_capture_request;

bool cb_should_stop(const cbridge_record_options *options);
bool cb_run_capture(cb_capture_request *request, cb_phone *phone, cb_profiler *profiler,
                    cb_diag *diag);

#endif
