/* One device's config, from loading its profile to writing its files. */
#ifndef CB_BRIDGE_CONFIG_JOB_H
#define CB_BRIDGE_CONFIG_JOB_H

#include "bridge/config/capture_plan.h"

typedef struct {
    const char *name, *extension;
    bool (*render)(cb_capture_plan *plan, size_t pass, cb_buf *out, cb_diag *diag);
    bool ids_only; /* every pass is a line of one output, and the preset does not matter */
} cb_config_format;

typedef struct {
    const cb_catalog *catalog;
    const cbridge_config_options *options;
    const cb_config_format *format;
    cb_profile profile;
    cb_capture_plan plan;
} cb_config_job;

/* The caller sets the first three fields, and frees the job either way. */
bool cb_config_job_load(cb_config_job *job, const char *device, cb_diag *diag);
/* A NULL `output` writes nothing. */
bool cb_config_job_run(cb_config_job *job, const char *output, cb_strings inputs, cb_diag *diag);
void cb_config_job_free(cb_config_job *job);

#endif
