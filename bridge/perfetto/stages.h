/* Decodes GPU render stages, with interned names or with the older lists of names. */
#ifndef CB_BRIDGE_PERFETTO_STAGES_H
#define CB_BRIDGE_PERFETTO_STAGES_H

#include "bridge/perfetto/interned.h"
#include "catalog/capture.h"

/* Start from {.on_stage, .user}. Stages come in the order of the file, not of time, and
 * have no class yet. Their texts live until the decoder is freed, and equal ones are one pointer.
 */
typedef struct {
    bool (*on_stage)(void *user, const cb_slice *stage, uint32_t sequence, cb_diag *diag);
    void *user;
    uint64_t dropped; /* without a time or a queue, which Perfetto drops too */
    cb_interned interned;
    CB_VEC(const char *) queues, kinds;
} cb_stage_decoder;

/* A cb_packet_fn, whose `decoder` is a cb_stage_decoder. Give it every packet. */
bool cb_stages_feed(void *decoder, const cb_packet *packet, cb_diag *diag);
void cb_stages_free(cb_stage_decoder *decoder);

#endif
