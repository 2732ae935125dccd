/* Decodes GPU render stages, with interned names or with the older lists of names. */
#ifndef CB_BRIDGE_PERFETTO_STAGES_H
#define CB_BRIDGE_PERFETTO_STAGES_H

#include "bridge/perfetto/interned.h"
#include "catalog/capture.h"

/* Texts are never NULL, and live until the decoder is freed. Equal texts are one pointer. */
typedef struct {
    cb_stage stage;        /* in trace time, under the name that Perfetto shows */
    const char *kind_name; /* the stage's name before any override: look its class up by this */
    int32_t gpu_id;
    uint32_t sequence; /* for cb_manifest_owner */
} cb_trace_stage;

/* Start from {.on_stage, .user}. Stages come in the order of the file, not of time. */
typedef struct {
    bool (*on_stage)(void *user, const cb_trace_stage *stage, cb_diag *diag);
    void *user;
    uint64_t dropped; /* without a time or a queue, which Perfetto drops too */
    cb_interned interned;
    CB_VEC(const char *) queues, kinds;
} cb_stage_decoder;

/* A cb_packet_fn, whose `decoder` is a cb_stage_decoder. Give it every packet. */
bool cb_stages_feed(void *decoder, const cb_packet *packet, cb_diag *diag);
void cb_stages_free(cb_stage_decoder *decoder);

#endif
