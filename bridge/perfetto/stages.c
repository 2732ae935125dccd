#include "bridge/perfetto/stages.h"

#include <inttypes.h>
#include <stdlib.h>

/* GpuRenderStageEvent.Specifications, its Description and its ContextSpec */
enum { LISTS_CONTEXT = 1, LISTS_QUEUE, LISTS_STAGE };
enum { DESCRIPTION_NAME = 1 };
enum { CONTEXT_ID = 1, CONTEXT_PID };
/* GpuRenderStageEvent */
enum { RENDER_TARGET = 8, RENDER_PASS = 9, RENDER_SUBMISSION = 10, RENDER_INSTANCE = 16 };

/* The event's fields by number. One that is absent has the number 0. */
typedef struct {
    cb_field at[CB_RENDER_NAME_IID + 1];
} stage_event;

static bool keep_text(cb_stage_decoder *self, cb_bytes bytes, const char **text, cb_diag *diag) {
    size_t index;
    if (!cb_interned_text(&self->interned, bytes, &index, diag)) {
        return false;
    }
    *text = self->interned.texts.items[index];
    return true;
}

static bool keep_numbered(cb_stage_decoder *self, const char *before, uint64_t number,
                          const char *after, const char **text, cb_diag *diag) {
    char made[64];
    snprintf(made, sizeof made, "%s%" PRIu64 "%s", before, number, after);
    return keep_text(self, (cb_bytes){(const uint8_t *)made, strlen(made)}, text, diag);
}

static const char *interned_name(const cb_stage_decoder *self, const cb_packet *packet,
                                 uint32_t table, uint64_t iid) {
    uint64_t index;
    return cb_interned_get(&self->interned, packet, table, iid, &index)
               ? self->interned.texts.items[index]
               : NULL;
}

static bool note_interned(cb_stage_decoder *self, const cb_packet *packet, cb_diag *diag) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->interned); cb_wire_next(&wire, &field);) {
        /* Track events have many names, and sequences of their own. */
        const bool named =
            field.number == CB_INTERNED_STAGE_NAMES ||
            (field.number == CB_INTERNED_EVENT_NAMES && packet->kind != CB_PACKET_TRACK_EVENT);
        if (!named && field.number != CB_INTERNED_CONTEXTS) {
            continue;
        }
        const cb_field value = cb_wire_find(field.bytes, CB_ENTRY_VALUE);
        size_t index = 0;
        if ((named && !cb_interned_text(&self->interned, value.bytes, &index, diag)) ||
            !cb_interned_put(&self->interned, packet, field.number,
                             cb_wire_find(field.bytes, CB_ENTRY_IID).value,
                             named ? index : value.value, diag)) {
            return false;
        }
    }
    return true;
}

/* A later list replaces an earlier one, entry by entry. */
static bool note_lists(cb_stage_decoder *self, const cb_packet *packet, cb_bytes lists,
                       cb_diag *diag) {
    size_t queues = 0, kinds = 0;
    cb_field field;
    for (cb_wire wire = cb_wire_of(lists); cb_wire_next(&wire, &field);) {
        const char *name;
        if (field.number == LISTS_CONTEXT &&
            !cb_interned_put(&self->interned, packet, CB_INTERNED_CONTEXTS,
                             cb_wire_find(field.bytes, CONTEXT_ID).value,
                             cb_wire_find(field.bytes, CONTEXT_PID).value, diag)) {
            return false;
        }
        if (field.number != LISTS_QUEUE && field.number != LISTS_STAGE) {
            continue;
        }
        if (queues + kinds >= CB_MAX_INTERNED) {
            return cb_fail(diag, "the trace lists more than the limit of %d GPU queues and stages",
                           CB_MAX_INTERNED);
        }
        if (!keep_text(self, cb_wire_find(field.bytes, DESCRIPTION_NAME).bytes, &name, diag)) {
            return false;
        }
        if (!CB_RESERVE(self->queues, queues + 1) || !CB_RESERVE(self->kinds, kinds + 1)) {
            return cb_fail_memory(diag);
        }
        *(field.number == LISTS_QUEUE ? &self->queues.items[queues++]
                                      : &self->kinds.items[kinds++]) = name;
    }
    self->queues.count = queues > self->queues.count ? queues : self->queues.count;
    self->kinds.count = kinds > self->kinds.count ? kinds : self->kinds.count;
    return true;
}

/* Leaves the queue NULL when its interned name was lost. */
static bool name_queue(cb_stage_decoder *self, const cb_packet *packet, const stage_event *event,
                       const char **queue, cb_diag *diag) {
    const uint64_t index = event->at[CB_RENDER_QUEUE_INDEX].value;
    if (event->at[CB_RENDER_QUEUE_IID].number != 0) {
        *queue = interned_name(self, packet, CB_INTERNED_STAGE_NAMES,
                               event->at[CB_RENDER_QUEUE_IID].value);
    } else if (index < self->queues.count) {
        *queue = self->queues.items[index];
    } else {
        return keep_numbered(self, "Unknown GPU Queue ", index, "", queue, diag);
    }
    return true;
}

static bool name_stage(cb_stage_decoder *self, const cb_packet *packet, const stage_event *event,
                       cb_slice *stage, cb_diag *diag) {
    const uint64_t index = event->at[CB_RENDER_STAGE_INDEX].value;
    if (event->at[CB_RENDER_STAGE_IID].number != 0) {
        stage->kind = interned_name(self, packet, CB_INTERNED_STAGE_NAMES,
                                    event->at[CB_RENDER_STAGE_IID].value);
    } else if (index < self->kinds.count) {
        stage->kind = self->kinds.items[index];
    } else if (!keep_numbered(self, "render stage(", index, ")", &stage->kind, diag)) {
        return false;
    }
    if (stage->kind == NULL && !keep_text(self, (cb_bytes){0}, &stage->kind, diag)) {
        return false;
    }
    if (event->at[CB_RENDER_NAME_IID].number != 0) {
        stage->name = interned_name(self, packet, CB_INTERNED_EVENT_NAMES,
                                    event->at[CB_RENDER_NAME_IID].value);
    } else if (event->at[CB_RENDER_NAME].number != 0) {
        return keep_text(self, event->at[CB_RENDER_NAME].bytes, &stage->name, diag);
    }
    stage->name = stage->name != NULL ? stage->name : stage->kind;
    return true;
}

static bool decode_stage(cb_stage_decoder *self, const cb_packet *packet, const stage_event *event,
                         cb_diag *diag) {
    const uint64_t duration = event->at[CB_RENDER_DURATION].value;
    cb_slice stage = {.start_ns = packet->time_ns,
                      .gpu_id = (int32_t)event->at[CB_RENDER_GPU].value,
                      .submission = (uint32_t)event->at[RENDER_SUBMISSION].value,
                      .pass = event->at[RENDER_PASS].value,
                      .target = event->at[RENDER_TARGET].value,
                      .instance = (uint32_t)(event->at[RENDER_INSTANCE].value ^
                                             event->at[RENDER_INSTANCE].value >> 32)};
    if (!name_queue(self, packet, event, &stage.queue, diag)) {
        return false;
    }
    if (!packet->timed || stage.queue == NULL ||
        duration > (uint64_t)(INT64_MAX - packet->time_ns)) {
        self->dropped++;
        return true;
    }
    stage.end_ns = stage.start_ns + (int64_t)duration;
    uint64_t pid;
    if (event->at[CB_RENDER_CONTEXT].number != 0 &&
        cb_interned_get(&self->interned, packet, CB_INTERNED_CONTEXTS,
                        event->at[CB_RENDER_CONTEXT].value, &pid)) {
        stage.pid = (int32_t)pid;
    }
    return name_stage(self, packet, event, &stage, diag) &&
           self->on_stage(self->user, &stage, packet->sequence, diag);
}

bool cb_stages_feed(void *decoder, const cb_packet *packet, cb_diag *diag) {
    cb_stage_decoder *self = decoder;
    if (packet->interned.size > 0 && !note_interned(self, packet, diag)) {
        return false;
    }
    if (packet->kind != CB_PACKET_GPU_STAGE) {
        return true;
    }
    stage_event event = {0};
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->payload); cb_wire_next(&wire, &field);) {
        if (field.number < CB_COUNT_OF(event.at)) {
            event.at[field.number] = field;
        }
    }
    return note_lists(self, packet, event.at[CB_RENDER_LISTS].bytes, diag) &&
           (event.at[CB_RENDER_EVENT_ID].number == 0 || decode_stage(self, packet, &event, diag));
}

void cb_stages_free(cb_stage_decoder *decoder) {
    cb_interned_free(&decoder->interned);
    free(decoder->queues.items);
    free(decoder->kinds.items);
    *decoder = (cb_stage_decoder){0};
}
