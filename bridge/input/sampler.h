/* The sampler's stream as a source: live, or from the file that a recording keeps. */
#ifndef CB_BRIDGE_INPUT_SAMPLER_H
#define CB_BRIDGE_INPUT_SAMPLER_H

#include "bridge/input/counters.h"
#include "bridge/input/sampler_stream.h"
#include "vendors/vendor.h"

/* Only a name: a file of any length is read in bounded memory, by the functions below. */
extern const cb_export_reader cb_sampler_reader;

/* For a stream that has reached its samples. Adds its columns, in their order, as the only group of
 * `counters`. `gpu_info` brings the user's constants, and takes what is known of the device. */
bool cb_sampler_add_set(const cb_sampler_stream *stream, const cb_catalog *catalog, cb_track model,
                        cb_gpu_info *gpu_info, cb_counters *counters, cb_diag *diag);

bool cb_is_sampler_file(const cb_input *input);
/* The same for a file. What comes before any damage is used, with a warning and `cut_off`. */
bool cb_sampler_load(const cb_input *input, const cb_catalog *catalog, cb_track model,
                     cb_gpu_info *gpu_info, cb_counters *counters, bool *cut_off, cb_diag *diag);
bool cb_sampler_feed(const cb_input *input, const cb_sample_sink *sink, cb_diag *diag);

#endif
