/* Finding out what a connected device can record. */
#ifndef CB_BRIDGE_DEVICE_PROBE_H
#define CB_BRIDGE_DEVICE_PROBE_H

#include "bridge/device/changes.h"
#include "bridge/profile/profile.h"
#include "vendors/device.h"

/* Start from {0}. */
typedef struct {
    cb_profile profile;
    bool claims_support;             /* the device says that it has GPU profiling */
    cb_trouble no_counters;          /* why the profile has none; else `what` is NULL */
    cb_job producer;                 /* if the probe started it; restoring the device stops it */
    const cb_device_switch *service; /* if the probe switched it on */
    cb_profile given, trial; /* lend their descriptor where the device's list of sources has none */
} cb_probe;

typedef struct {
    cbridge_device_options device; /* what the user adds */
    const char *gpu, *source_name; /* may be NULL */
    cbridge_via via;               /* the other way is not tried */
} cb_probe_request;

/* Starts the tracing service and the GPU counter producer if needed. Free it either way. */
bool cb_probe_phone(cb_probe *probe, cb_phone *phone, const cb_catalog *catalog,
                    const cb_probe_request *request, cb_diag *diag);
void cb_probe_free(cb_probe *probe);
/* Only the part that needs no Perfetto: the GPU, its constants, and what the sampler reads. */
bool cb_probe_gpu(cb_profile *profile, cb_phone *phone, const cb_catalog *catalog, cbridge_via via,
                  cb_diag *diag);

/* What is registered now, or a profile that knows nothing where the device cannot list its sources.
 * Frees the old one. */
bool cb_query_sources(cb_profile *profile, cb_phone *phone, cb_diag *diag);

#endif
