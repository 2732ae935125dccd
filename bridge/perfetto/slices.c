#include "bridge/perfetto/slices.h"

#include "base/match.h"
#include "base/sorter.h"
#include "bridge/perfetto/ftrace.h"
#include "bridge/perfetto/interned.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_TRACKS = 1 << 20, MAX_DEPTH = 512 };
enum { PRINT_TEXT = 2, OWNER_PID = 1, OWNER_TID = 2, TRIGGER_NAME = 1 };

/* Some slices have a new name in every frame, such as "DrawFrames 1234". So a name is kept as the
 * index of its stem, how many digits follow the stem, and their value. */
typedef uint64_t packed_name;
enum { STEM_SHIFT = 44, DIGITS_SHIFT = 40, MAX_NAME_DIGITS = 12 };
_Static_assert(CB_MAX_INTERNED <= 1 << (64 - STEM_SHIFT), "every stem's index must fit");

#define UNWANTED UINT64_MAX

typedef enum { TRACK_THREAD, TRACK_ASYNC, TRACK_UUID, TRACK_SEQUENCE } track_kind;

typedef struct {
    uint32_t kind, owner;
    uint64_t id;
} track_key;

typedef struct {
    int64_t start_ns;
    packed_name name;
    uint32_t depth;
} open_slice;

typedef struct {
    int32_t pid, tid;
    uint32_t depth;
    CB_VEC(open_slice) open; /* only the wanted ones */
} slice_track;

struct cb_slice_decoder {
    cb_slice_sink sink;
    cb_interned interned;
    cb_map track_index;
    CB_VEC(slice_track) tracks;
    /* Begins, ends and instants: `key` is the time, `a` the track and `b` the name. Threads move
     * between CPUs, whose events come in separate bundles, so edges are paired only once sorted. */
    cb_sorter edges;
};

cb_slice_decoder *cb_slices_new(cb_slice_sink sink) {
    cb_slice_decoder *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->sink = sink;
    }
    return self;
}

static bool keep_name(cb_slice_decoder *self, cb_bytes text, packed_name *name, cb_diag *diag) {
    char copy[CB_MAX_NAME_BYTES + 1];
    const size_t size =
        text.size == 0 ? 0
                       : strnlen((const char *)text.data,
                                 text.size < CB_MAX_NAME_BYTES ? text.size : CB_MAX_NAME_BYTES);
    if (size > 0) {
        memcpy(copy, text.data, size);
    }
    copy[size] = '\0';
    *name = UNWANTED;
    if (self->sink.wants != NULL && !self->sink.wants(self->sink.user, copy)) {
        return true;
    }
    size_t stem = size, index = 0;
    while (stem > 0 && size - stem < MAX_NAME_DIGITS && isdigit((unsigned char)copy[stem - 1])) {
        stem--;
    }
    const bool ok = cb_interned_text(&self->interned, (cb_bytes){text.data, stem}, &index, diag);
    *name = (uint64_t)index << STEM_SHIFT | (uint64_t)(size - stem) << DIGITS_SHIFT |
            strtoull(copy + stem, NULL, 10);
    return ok;
}

static void unpack_name(const cb_slice_decoder *self, packed_name name, char *text) {
    const size_t digits = (name & ((UINT64_C(1) << STEM_SHIFT) - 1)) >> DIGITS_SHIFT;
    uint64_t number = name & ((UINT64_C(1) << DIGITS_SHIFT) - 1);
    const char *stem = self->interned.texts.items[name >> STEM_SHIFT];
    char *end = (char *)memcpy(text, stem, strlen(stem) + 1) + strlen(stem);
    end[digits] = '\0';
    for (size_t i = digits; i-- > 0; number /= 10) {
        end[i] = (char)('0' + number % 10);
    }
}

/* NULL on failure. A zero pid or tid leaves the track's as it is. */
static slice_track *find_track(cb_slice_decoder *self, track_key key, int32_t pid, int32_t tid,
                               cb_diag *diag) {
    size_t index = self->tracks.count;
    if (!cb_map_get(&self->track_index, &key, sizeof key, &index)) {
        if (index >= MAX_TRACKS) {
            cb_fail(diag, "the trace has more than the limit of %d slice tracks", MAX_TRACKS);
            return NULL;
        }
        if (!CB_PUSH(self->tracks, (slice_track){0}) ||
            !cb_map_put(&self->track_index, &key, sizeof key, index)) {
            cb_fail_memory(diag);
            return NULL;
        }
    }
    slice_track *track = &self->tracks.items[index];
    track->pid = pid != 0 ? pid : track->pid;
    track->tid = tid != 0 ? tid : track->tid;
    return track;
}

/* False when there is no track. */
static bool add_edge(cb_slice_decoder *self, const slice_track *track, int64_t time_ns,
                     uint32_t type, packed_name name) {
    if (track != NULL && (type != CB_EVENT_INSTANT || name != UNWANTED)) {
        cb_sorter_add(&self->edges, (cb_record){.key = time_ns,
                                                .a = track - self->tracks.items,
                                                .b = (int64_t)name,
                                                .kind = (int32_t)type});
    }
    return track != NULL;
}

/* Both take a piece and its bar. */
static cb_bytes take_first(cb_bytes *line) {
    const uint8_t *bar = memchr(line->data, '|', line->size);
    const cb_bytes piece = cb_take(line, bar != NULL ? (size_t)(bar - line->data) : line->size);
    cb_take(line, bar != NULL);
    return piece;
}

static cb_bytes take_last(cb_bytes *line) {
    const uint8_t *bar = (const uint8_t *)cb_find_last(line->data, '|', line->size);
    const size_t start = bar != NULL ? (size_t)(bar - line->data) + 1 : line->size;
    const cb_bytes piece = {line->data + start, line->size - start};
    line->size = bar != NULL ? start - 1 : line->size;
    return piece;
}

/* 0 for anything but a number. */
static int32_t parse_pid(cb_bytes text) {
    enum { MAX_DIGITS = 9 };
    int32_t pid = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' || i == MAX_DIGITS) {
            return 0;
        }
        pid = pid * 10 + (text.data[i] - '0');
    }
    return pid;
}

/* S|pid|name|cookie ends at F|pid|name|cookie, and G|pid|track|name|cookie at H|pid|track|cookie.
 * N|pid|track|name is an instant. */
static bool note_async_line(cb_slice_decoder *self, int64_t time_ns, uint8_t phase, int32_t pid,
                            cb_bytes line, cb_diag *diag) {
    const cb_bytes cookie = phase != 'N' ? take_last(&line) : (cb_bytes){0};
    const cb_bytes scope = phase == 'S' || phase == 'F' ? line : take_first(&line);
    const track_key key = {TRACK_ASYNC, (uint32_t)pid,
                           cb_hash(cb_hash(CB_HASH_START + scope.size, scope.data, scope.size),
                                   cookie.data, cookie.size)};
    packed_name name = UNWANTED;
    if (phase != 'H' && !keep_name(self, line, &name, diag)) {
        return false;
    }
    /* Only an H does not tell whether its slice is wanted. */
    if (phase != 'H' && name == UNWANTED) {
        return true;
    }
    const uint32_t type = phase == 'N'                   ? CB_EVENT_INSTANT
                          : phase == 'S' || phase == 'G' ? CB_EVENT_BEGIN
                                                         : CB_EVENT_END;
    return add_edge(self, find_track(self, key, pid, 0, diag), time_ns, type, name);
}

static bool note_atrace(cb_slice_decoder *self, const cb_ftrace_event *event, cb_diag *diag) {
    cb_bytes line = cb_wire_find(event->payload, PRINT_TEXT).bytes;
    while (line.size > 0 && (line.data[line.size - 1] == '\n' || line.data[line.size - 1] == 0)) {
        line.size--;
    }
    if (line.size == 0 || take_first(&(cb_bytes){line.data, line.size}).size != 1) {
        return true;
    }
    const uint8_t phase = *take_first(&line).data;
    const int32_t pid = parse_pid(take_first(&line));
    if (phase == 'S' || phase == 'F' || phase == 'G' || phase == 'H' || phase == 'N') {
        return note_async_line(self, event->time_ns, phase, pid, line, diag);
    }
    if (phase == 'C' && self->sink.on_counter != NULL) {
        cb_atrace_counter counter = {
            .name = take_first(&line), .time_ns = event->time_ns, .pid = pid};
        counter.value = take_first(&line);
        return self->sink.on_counter(self->sink.user, &counter, diag);
    }
    if (phase != 'B' && phase != 'E' && phase != 'I') {
        return true;
    }
    const track_key key = {TRACK_THREAD, (uint32_t)event->tid, 0};
    const uint32_t type = phase == 'B'   ? CB_EVENT_BEGIN
                          : phase == 'E' ? CB_EVENT_END
                                         : CB_EVENT_INSTANT;
    packed_name name = UNWANTED;
    return (phase == 'E' || keep_name(self, line, &name, diag)) &&
           add_edge(self, find_track(self, key, pid, event->tid, diag), event->time_ns, type, name);
}

static bool note_names(cb_slice_decoder *self, const cb_packet *packet, cb_diag *diag) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->interned); cb_wire_next(&wire, &field);) {
        packed_name name;
        if (field.number == CB_INTERNED_EVENT_NAMES &&
            (!keep_name(self, cb_wire_find(field.bytes, CB_ENTRY_VALUE).bytes, &name, diag) ||
             (name != UNWANTED &&
              !cb_interned_put(&self->interned, packet, field.number,
                               cb_wire_find(field.bytes, CB_ENTRY_IID).value, name, diag)))) {
            return false;
        }
    }
    return true;
}

static bool note_track(cb_slice_decoder *self, cb_bytes descriptor, cb_diag *diag) {
    const cb_bytes thread = cb_wire_find(descriptor, CB_TRACK_THREAD).bytes;
    const cb_bytes owner =
        thread.data != NULL ? thread : cb_wire_find(descriptor, CB_TRACK_PROCESS).bytes;
    const track_key key = {TRACK_UUID, 0, cb_wire_find(descriptor, CB_TRACK_UUID).value};
    const track_key parent = {TRACK_UUID, 0, cb_wire_find(descriptor, CB_TRACK_PARENT).value};
    int32_t pid = (int32_t)cb_wire_find(owner, OWNER_PID).value;
    size_t index;
    if (pid == 0 && cb_map_get(&self->track_index, &parent, sizeof parent, &index)) {
        pid = self->tracks.items[index].pid;
    }
    return find_track(self, key, pid, (int32_t)cb_wire_find(thread, OWNER_TID).value, diag) != NULL;
}

static bool note_track_event(cb_slice_decoder *self, const cb_packet *packet, cb_diag *diag) {
    uint64_t type = 0, uuid = packet->default_track, interned = UNWANTED;
    cb_bytes text = {0};
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->payload); cb_wire_next(&wire, &field);) {
        if (field.number == CB_EVENT_TYPE) {
            type = field.value;
        } else if (field.number == CB_EVENT_TRACK) {
            uuid = field.value;
        } else if (field.number == CB_EVENT_NAME) {
            text = field.bytes;
        } else if (field.number == CB_EVENT_NAME_IID) {
            cb_interned_get(&self->interned, packet, CB_INTERNED_EVENT_NAMES, field.value,
                            &interned);
        }
    }
    if (type < CB_EVENT_BEGIN || type > CB_EVENT_INSTANT) {
        return true;
    }
    const track_key key = uuid != 0 ? (track_key){TRACK_UUID, 0, uuid}
                                    : (track_key){TRACK_SEQUENCE, packet->sequence, 0};
    packed_name name = interned;
    if (text.data != NULL && !keep_name(self, text, &name, diag)) {
        return false;
    }
    slice_track *track = find_track(self, key, 0, 0, diag);
    if (track != NULL && track->pid == 0) {
        track->pid = packet->trusted_pid;
    }
    return add_edge(self, track, packet->time_ns, (uint32_t)type, name);
}

static bool deliver(cb_slice_decoder *self, const slice_track *track, open_slice open,
                    int64_t end_ns, bool unfinished, cb_diag *diag) {
    char name[CB_MAX_NAME_BYTES + 1];
    unpack_name(self, open.name, name);
    const cb_slice slice = {.name = name,
                            .start_ns = open.start_ns,
                            .end_ns = end_ns,
                            .pid = track->pid,
                            .tid = track->tid,
                            .depth = open.depth,
                            .unfinished = unfinished};
    return self->sink.on_slice(self->sink.user, &slice, diag);
}

static bool pair_edge(cb_slice_decoder *self, const cb_record *edge, cb_diag *diag) {
    slice_track *track = &self->tracks.items[edge->a];
    const open_slice here = {edge->key, (packed_name)edge->b, track->depth};
    if (edge->kind == CB_EVENT_INSTANT) {
        return deliver(self, track, here, edge->key, false, diag);
    }
    if (edge->kind == CB_EVENT_BEGIN) {
        track->depth++;
        return here.name == UNWANTED || track->open.count >= MAX_DEPTH ||
               CB_PUSH(track->open, here) || cb_fail_memory(diag);
    }
    if (track->depth == 0) {
        return true; /* it began before the trace did */
    }
    track->depth--;
    return track->open.count == 0 ||
           track->open.items[track->open.count - 1].depth != track->depth ||
           deliver(self, track, track->open.items[--track->open.count], edge->key, false, diag);
}

bool cb_slices_feed(void *decoder, const cb_packet *packet, cb_diag *diag) {
    cb_slice_decoder *self = decoder;
    if (packet->interned.size > 0 && !note_names(self, packet, diag)) {
        return false;
    }
    if (packet->kind == CB_PACKET_TRACK_DESCRIPTOR) {
        return note_track(self, packet->payload, diag);
    }
    if (packet->kind == CB_PACKET_TRACK_EVENT) {
        return !packet->timed || note_track_event(self, packet, diag);
    }
    if (packet->kind == CB_PACKET_FTRACE) {
        cb_ftrace bundle = cb_ftrace_of(packet);
        for (cb_ftrace_event event; cb_ftrace_next(&bundle, CB_FTRACE_PRINT, &event);) {
            if (!note_atrace(self, &event, diag)) {
                return false;
            }
        }
    }
    return true;
}

bool cb_slices_finish(cb_slice_decoder *decoder, cb_diag *diag) {
    bool ok = cb_sorter_rewind(&decoder->edges, diag);
    for (cb_record edge; ok && cb_sorter_next(&decoder->edges, &edge);) {
        ok = pair_edge(decoder, &edge, diag);
    }
    ok = ok && cb_sorter_check(&decoder->edges, diag);
    for (size_t i = 0; ok && i < decoder->tracks.count; i++) {
        slice_track *track = &decoder->tracks.items[i];
        while (ok && track->open.count > 0) {
            const open_slice open = track->open.items[--track->open.count];
            ok = deliver(decoder, track, open, open.start_ns, true, diag);
        }
    }
    return ok;
}

void cb_slices_free(cb_slice_decoder *decoder) {
    if (decoder == NULL) {
        return;
    }
    for (size_t i = 0; i < decoder->tracks.count; i++) {
        free(decoder->tracks.items[i].open.items);
    }
    free(decoder->tracks.items);
    cb_sorter_free(&decoder->edges);
    cb_map_free(&decoder->track_index);
    cb_interned_free(&decoder->interned);
    free(decoder);
}

cb_bytes cb_trigger_name(const cb_packet *trigger) {
    return cb_wire_find(trigger->payload, TRIGGER_NAME).bytes;
}
