/* Putting the sampler on a device, and running it there. */
#ifndef CB_BRIDGE_DEVICE_SAMPLER_H
#define CB_BRIDGE_DEVICE_SAMPLER_H

#include "bridge/config/selection.h"
#include "bridge/device/changes.h"
#include "bridge/device/verdict.h"
#include "bridge/input/sampler_stream.h"

/* Fills in profile->sampler, and adds the constants that the driver knows. It fails only where the
 * device does not answer. */
bool cb_sampler_probe(cb_profile *profile, cb_phone *phone, const cb_catalog *catalog,
                      cb_diag *diag);

/* For people: how much it reads there; NULL for nothing. */
const char *cb_sampler_offer(const cb_profile *profile, const cb_catalog *catalog, cb_arena *arena);

/* For a profile that uses the sampler. Where the driver's counters cannot be read, only a request
 * that files meet in full may go on; else this fails with the cause. `selection` is NULL where
 * selecting failed, which stays a failure. */
bool cb_sampler_suffices(const cb_profile *profile, const cb_selection *selection, cb_diag *diag);
/* Whether anything is selected but files. */
bool cb_sampler_needs_driver(const cb_selection *selection);

/* One run. Start from {0}, and set any of the first three. */
typedef struct {
    const char *path; /* a file that takes the stream */
    bool (*on_sample)(void *user, const cb_sampler_stream *stream, cb_diag *diag);
    void *user;

    cb_shell shell;
    cb_sampler_stream stream;
    cb_output output;
    const cb_selection *selection;
    CB_LIST(uint32_t) specs;            /* by column of the stream */
    bool moved[CB_SAMPLER_MAX_COLUMNS]; /* it has had a value other than 0 */
    bool stopping;
    int64_t heard_ns;
} cb_sampler;

/* Reads a pass of a selection from a profile that uses the sampler. Returns with the first sample,
 * so that a refusal comes before any capture. */
bool cb_sampler_start(cb_sampler *sampler, cb_phone *phone, const cb_selection *selection,
                      size_t pass, int64_t period_ns, cb_diag *diag);
/* Takes in what has arrived, without waiting. After a failure it no longer runs. */
bool cb_sampler_read(cb_sampler *sampler, cb_phone *phone, cb_diag *diag);
/* Takes in the rest. Does nothing unless it runs. */
bool cb_sampler_stop(cb_sampler *sampler, cb_phone *phone, cb_diag *diag);
/* What became of one choice of the selection. */
cb_verdict cb_sampler_verdict(const cb_sampler *sampler, const cb_choice *choice);
/* Keeps the file if it holds samples, however the run ended. */
bool cb_sampler_save(cb_sampler *sampler, cb_diag *diag);
void cb_sampler_free(cb_sampler *sampler);

#endif
