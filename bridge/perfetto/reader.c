#include "bridge/perfetto/reader.h"

#include "bridge/perfetto/stream.h"
#include "catalog/capture.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PROGRESS_BYTES = 4 << 20, FLUSHES_PER_WINDOW = 2, PACKETS_TO_RECOGNIZE = 2 };
/* Tiny packets take time out of proportion to their size, so each counts as this much larger. */
enum { PACKET_CHARGE_BYTES = 32 };

typedef struct {
    uint32_t id, generation, losses, default_clock;
    uint64_t default_track;
    bool seen;
    bool valid; /* it was cleared, and has lost nothing since */
} sequence_state;

/* A packet's fields that only the reader needs. */
typedef struct {
    cb_bytes defaults, snapshot;
    uint64_t timestamp, flags;
    uint32_t clock;
    bool stamped, follows_loss;
} envelope;

typedef struct {
    const cb_input *input;
    const cb_read_request *request;
    cb_read_result result;
    uint64_t packet_limit;
    cb_packet blank; /* copying it is much quicker than the way that compilers clear a packet */
    cb_byte_stream streams[CB_MAX_NESTING + 1]; /* the file, then packets inside packets */
    cb_byte_stream_totals totals;
    uint64_t reported; /* bytes, as progress */
    uint64_t offset;   /* of the file's current packet */
    CB_VEC(sequence_state) sequences;
    cb_map sequence_index;
    size_t latest_sequence;
    unsigned flushes;
    bool stopped_by_caller;
    bool unreadable; /* the fault is in the file's compression or its medium, not in a packet */
    cb_diag *diag;
} reader;

static bool fail_malformed(const reader *self) {
    if (self->offset == 0 && self->result.packets == 0) {
        return cb_fail(self->diag, "is not a Perfetto trace, or is corrupt from its start");
    }
    if (self->streams[0].codec != CB_CODEC_NONE) {
        return cb_fail(self->diag,
                       "is corrupt at byte %" PRIu64 " after decompression; copy the trace again",
                       self->offset);
    }
    return cb_fail(self->diag,
                   "is corrupt at byte %" PRIu64 ", after %" PRIu64
                   " packets; copy the trace again, or keep the good part with `head -c %" PRIu64
                   "`",
                   self->offset, self->result.packets, self->offset);
}

/* These outrank any other message in the same packet. */
static bool is_core_payload(uint32_t number) {
    return number == CB_PACKET_GPU_COUNTERS || number == CB_PACKET_GPU_STAGE ||
           number == CB_PACKET_TRACK_EVENT || number == CB_PACKET_FTRACE ||
           number == CB_PACKET_SERVICE_EVENT || number == CB_PACKET_DEFLATED ||
           number == CB_PACKET_ZSTD;
}

static void take_message(const cb_field *field, cb_packet *packet, envelope *outer) {
    if (field->number == CB_PACKET_INTERNED) {
        packet->interned = field->bytes;
    } else if (field->number == CB_PACKET_DEFAULTS) {
        outer->defaults = field->bytes;
    } else if (packet->kind == 0 || is_core_payload(field->number)) {
        packet->kind = field->number;
        packet->payload = field->bytes;
    }
    if (field->number == CB_PACKET_CLOCK_SNAPSHOT) {
        outer->snapshot = field->bytes;
    }
}

static bool parse_packet(cb_packet *packet, envelope *outer) {
    cb_wire wire = cb_wire_of(packet->bytes);
    for (cb_field field; cb_wire_next(&wire, &field);) {
        if (field.type == CB_WIRE_BYTES) {
            take_message(&field, packet, outer);
            continue;
        }
        switch (field.number) {
        case CB_PACKET_TIMESTAMP:
            outer->stamped = true;
            outer->timestamp = field.value;
            break;
        case CB_PACKET_SEQUENCE:
            packet->sequence = (uint32_t)field.value;
            break;
        case CB_PACKET_MACHINE:
            packet->machine = (uint32_t)field.value;
            break;
        case CB_PACKET_CLOCK_ID:
            outer->clock = (uint32_t)field.value;
            break;
        case CB_PACKET_FLAGS:
            outer->flags |= field.value;
            break;
        case CB_PACKET_STATE_CLEARED:
            outer->flags |= field.value != 0 ? CB_SEQUENCE_CLEARED : 0;
            break;
        case CB_PACKET_PREVIOUS_DROPPED:
            outer->follows_loss = field.value != 0;
            break;
        case CB_PACKET_TRUSTED_PID:
            packet->trusted_pid = (int32_t)field.value;
            break;
        case CB_PACKET_FTRACE:
            return false; /* a number here is how configs and service states start */
        default:
            break;
        }
    }
    return !wire.corrupt;
}

static sequence_state *find_sequence(reader *self, uint32_t id) {
    size_t *at = &self->latest_sequence;
    if ((*at < self->sequences.count && self->sequences.items[*at].id == id) ||
        cb_map_get(&self->sequence_index, &id, sizeof id, at)) {
        return &self->sequences.items[*at];
    }
    *at = self->sequences.count;
    if (*at >= CB_MAX_SEQUENCES) {
        cb_fail(self->diag, "has more than the limit of %d packet sequences", CB_MAX_SEQUENCES);
        return NULL;
    }
    if (!CB_PUSH(self->sequences, (sequence_state){.id = id}) ||
        !cb_map_put(&self->sequence_index, &id, sizeof id, *at)) {
        cb_fail_memory(self->diag);
        return NULL;
    }
    return &self->sequences.items[*at];
}

static void follow_sequence(sequence_state *state, const envelope *outer, cb_packet *packet) {
    /* The service marks the first packet of every sequence as following a loss. */
    state->losses += outer->follows_loss && state->seen;
    state->seen = true;
    if ((outer->flags & CB_SEQUENCE_CLEARED) != 0) {
        state->generation++;
        state->valid = true;
        state->default_clock = 0;
        state->default_track = 0;
    } else if (outer->follows_loss) {
        state->valid = false;
    }
    if (outer->defaults.data != NULL) {
        const cb_bytes event = cb_wire_find(outer->defaults, CB_DEFAULTS_TRACK_EVENT).bytes;
        state->default_clock = (uint32_t)cb_wire_find(outer->defaults, CB_DEFAULTS_CLOCK_ID).value;
        state->default_track = cb_wire_find(event, CB_EVENT_TRACK).value;
    }
    if (!state->valid) {
        packet->interned = (cb_bytes){0};
    }
    packet->generation = state->generation;
    packet->losses = state->losses;
    packet->default_track = state->default_track;
}

static void set_time(reader *self, const sequence_state *state, const envelope *outer,
                     cb_packet *packet) {
    if (outer->clock == 0 && (outer->flags & CB_SEQUENCE_NEEDS_STATE) != 0 && !state->valid) {
        return; /* its clock was in the state that is lost */
    }
    uint64_t timestamp = outer->timestamp;
    uint32_t clock = outer->clock != 0 ? outer->clock : state->default_clock;
    if (clock == 0 && packet->kind == CB_PACKET_SERVICE_EVENT) {
        clock = CB_CLOCK_BOOTTIME;
    }
    if (clock == 0) {
        packet->timed = timestamp <= INT64_MAX;
        packet->time_ns = packet->timed ? (int64_t)timestamp : 0;
        return;
    }
    cb_clocks_resolve(&self->result.clocks, packet->sequence, &clock, &timestamp);
    if (timestamp > INT64_MAX) {
        return;
    }
    int64_t time_ns = 0;
    const cb_clocks *all = self->request->all_clocks;
    const bool known = cb_clocks_convert(packet->clocks, clock, (int64_t)timestamp, &time_ns);
    self->result.early_times |= !known;
    packet->timed =
        (known || (all != NULL && cb_clocks_convert(all, clock, (int64_t)timestamp, &time_ns))) &&
        time_ns >= 0;
    packet->time_ns = packet->timed ? time_ns : 0;
}

static bool ends_window(reader *self, cb_bytes service_event) {
    self->flushes += cb_wire_find(service_event, CB_SERVICE_FLUSHED).value != 0;
    if (self->flushes < FLUSHES_PER_WINDOW ||
        cb_wire_find(service_event, CB_SERVICE_BUFFERS_READ).value == 0) {
        return false;
    }
    self->flushes = 0;
    return true;
}

static bool deliver(reader *self, cb_packet *packet, const envelope *outer) {
    sequence_state *state = find_sequence(self, packet->sequence);
    if (state == NULL) {
        return false;
    }
    follow_sequence(state, outer, packet);
    if (outer->snapshot.data != NULL &&
        !cb_clocks_add_snapshot(&self->result.clocks, packet->sequence, outer->snapshot,
                                self->diag)) {
        return false;
    }
    if (outer->stamped) {
        set_time(self, state, outer, packet);
    }
    packet->ends_window =
        packet->kind == CB_PACKET_SERVICE_EVENT && ends_window(self, packet->payload);
    self->result.packets++;
    const cb_read_request *request = self->request;
    self->stopped_by_caller =
        request->on_packet != NULL && !request->on_packet(request->user, packet, self->diag);
    return !self->stopped_by_caller;
}

static bool fill(reader *self, cb_byte_stream *stream, size_t size) {
    self->unreadable = stream->window.size < size && !cb_byte_stream_fill(stream, size, self->diag);
    return !self->unreadable;
}

/* Leaves `framed` absent when the stream ends before a whole packet. */
static bool next_packet(reader *self, cb_byte_stream *stream, cb_packet *packet) {
    if (!fill(self, stream, 1 + CB_VARINT_MAX)) {
        return false;
    }
    cb_bytes rest = stream->window;
    uint64_t size;
    if (rest.size == 0) {
        return true;
    }
    if (*cb_take(&rest, 1).data != cb_tag(CB_TRACE_PACKET, CB_WIRE_BYTES)) {
        return fail_malformed(self);
    }
    if (!cb_take_varint(&rest, &size)) {
        return rest.size < CB_VARINT_MAX || fail_malformed(self);
    }
    if (size > CB_MAX_PACKET_BYTES) {
        return cb_fail(self->diag,
                       "the packet at byte %" PRIu64
                       " is larger than the limit of %d MiB; the trace is probably corrupt",
                       self->offset, CB_MAX_PACKET_BYTES >> 20);
    }
    const size_t head = stream->window.size - rest.size, whole = head + (size_t)size;
    if (!fill(self, stream, whole)) {
        return false;
    }
    if (stream->window.size >= whole) {
        packet->framed = cb_take(&stream->window, whole);
        packet->bytes = (cb_bytes){packet->framed.data + head, (size_t)size};
    }
    return true;
}

static bool enter_packet(reader *self, size_t depth, const cb_packet *packet) {
    if (depth > CB_MAX_NESTING) {
        return cb_fail(self->diag, "nests compressed packets deeper than the limit of %d",
                       CB_MAX_NESTING);
    }
    self->result.compressed = true;
    return cb_byte_stream_open_bytes(&self->streams[depth], packet->payload,
                                     packet->kind == CB_PACKET_ZSTD ? CB_CODEC_ZSTD
                                                                    : CB_CODEC_DEFLATE,
                                     &self->totals, self->diag);
}

static bool read_packets(reader *self) {
    uint64_t next_offset = 0;
    for (size_t depth = 0; self->result.packets < self->packet_limit;) {
        cb_byte_stream *stream = &self->streams[depth];
        cb_packet packet = self->blank;
        envelope outer = {0};
        self->offset = depth == 0 ? next_offset : self->offset;
        if (!next_packet(self, stream, &packet)) {
            return false;
        }
        if (packet.framed.data == NULL) {
            const bool cut_off = stream->window.size > 0 || stream->unfinished;
            if (depth == 0) {
                self->result.cut_off = cut_off;
                self->result.cut_bytes = stream->window.size;
                return true;
            }
            if (cut_off) {
                return fail_malformed(self);
            }
            depth--;
            continue;
        }
        self->totals.expanded += stream->codec != CB_CODEC_NONE ? PACKET_CHARGE_BYTES : 0;
        next_offset += depth == 0 ? packet.framed.size : 0;
        if (!parse_packet(&packet, &outer)) {
            return fail_malformed(self);
        }
        const bool nested = packet.kind == CB_PACKET_DEFLATED || packet.kind == CB_PACKET_ZSTD;
        if (!(nested ? enter_packet(self, ++depth, &packet) : deliver(self, &packet, &outer))) {
            return false;
        }
        if (self->totals.read - self->reported >= PROGRESS_BYTES && self->request->task != NULL &&
            self->totals.read < self->input->size) {
            self->reported = self->totals.read;
            cb_progress(self->diag, self->request->task, self->reported, self->input->size);
        }
    }
    return true;
}

static bool read_input(reader *self) {
    if (self->input->size == 0) {
        return cb_fail(self->diag, "is empty; the recording may have failed to start");
    }
    if (!cb_byte_stream_open_file(&self->streams[0], self->input, &self->totals, self->diag)) {
        return false;
    }
    self->blank.clocks = &self->result.clocks;
    self->result.compressed = self->streams[0].codec != CB_CODEC_NONE;
    return read_packets(self) &&
           (self->result.packets > 0 ||
            cb_fail(self->diag, "is not a Perfetto trace, or ends before its first packet does"));
}

static bool run(reader *self, cb_read_result *result) {
    const bool ok = read_input(self);
    if (!ok && !self->stopped_by_caller) {
        cb_prefix_error(self->diag, "%s", self->input->name);
    }
    if (self->reported > 0) {
        cb_progress(self->diag, self->request->task, self->input->size, self->input->size);
    }
    for (size_t i = 0; i < CB_COUNT_OF(self->streams); i++) {
        cb_byte_stream_free(&self->streams[i]);
    }
    free(self->sequences.items);
    cb_map_free(&self->sequence_index);
    if (result != NULL) {
        *result = self->result;
    } else {
        cb_clocks_free(&self->result.clocks);
    }
    return ok;
}

bool cb_read_trace(const cb_input *input, const cb_read_request *request, cb_read_result *result,
                   cb_diag *diag) {
    reader self = {.input = input, .request = request, .packet_limit = UINT64_MAX, .diag = diag};
    return run(&self, result);
}

static bool note_sequence(void *user, const cb_packet *packet, cb_diag *diag) {
    (void)diag;
    *(bool *)user |= packet->sequence != 0 && packet->kind != 0;
    return true;
}

/* A damaged trace counts as one, so that reading it names the damage. */
bool cb_is_trace(const cb_input *input) {
    cb_diag diag = {0};
    bool sequenced = false;
    const cb_read_request request = {.on_packet = note_sequence, .user = &sequenced};
    reader self = {
        .input = input, .request = &request, .packet_limit = PACKETS_TO_RECOGNIZE, .diag = &diag};
    return run(&self, NULL) || sequenced || self.unreadable;
}
