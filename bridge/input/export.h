/* An export, once its reader has filled a capture, as a source. */
#ifndef CB_BRIDGE_INPUT_EXPORT_H
#define CB_BRIDGE_INPUT_EXPORT_H

#include "bridge/input/counters.h"
#include "bridge/input/source_options.h"

/* Adds a set for each vendor and instance. `origin` gives the name and gets what was learned of the
 * device. `*places` gets one place for each series, whose group is UINT32_MAX without any value. */
bool cb_export_add_sets(const cb_capture *capture, const cb_source_options *options,
                        bool may_mix_vendors, const cb_gpu_info *device, cb_origin *origin,
                        cb_counters *counters, const cb_place **places, cb_diag *diag);
/* In time order across the series. */
bool cb_export_feed(const cb_capture *capture, const cb_place *places, const cb_counters *counters,
                    const cb_sample_sink *sink, cb_diag *diag);

#endif
