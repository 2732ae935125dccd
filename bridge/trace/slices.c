#include "bridge/trace/slices.h"

#include "bridge/trace/ftrace.h"
#include "bridge/trace/interned.h"

#include <stdlib.h>

enum { MAX_PENDING_EDGES = 1 << 23, MAX_TRACKS = 1 << 20, MAX_DEPTH = 512 };
enum { MIN_NAMES_TO_DROP = 4096 };
enum { PRINT_TEXT = 2, OWNER_PID = 1, OWNER_TID = 2 };

#define UNWANTED UINT32_MAX

typedef enum { TRACK_THREAD, TRACK_ASYNC, TRACK_UUID, TRACK_SEQUENCE } track_kind;

typedef struct {
    uint32_t kind, owner;
    uint64_t id;
} track_key;

typedef struct {
    int64_t start_ns;
    uint32_t name, depth;
} open_slice;

typedef struct {
    int32_t pid, tid;
    uint32_t depth;
    CB_VEC(open_slice) open; /* only the wanted ones */
} slice_track;

/* A begin, an end or an instant. Threads move between CPUs, whose events come in separate bundles,
 * so edges are paired only after sorting. */
typedef struct {
    int64_t time_ns;
    uint32_t order, track, name, type;
} edge;

struct cb_slice_decoder {
    cb_slice_sink sink;
    cb_interned interned; /* only entries: each is an index of `names` */
    cb_interned names;    /* only texts */
    size_t names_in_use;  /* when they were last counted */
    cb_map track_index;
    CB_VEC(slice_track) tracks;
    CB_VEC(edge) edges;
    size_t window_start; /* the first edge of the open window */
};

cb_slice_decoder *cb_slices_new(cb_slice_sink sink) {
    cb_slice_decoder *self = calloc(1, sizeof *self);
    if (self != NULL) {
        self->sink = sink;
    }
    return self;
}

static bool keep_name(cb_slice_decoder *self, cb_bytes text, uint32_t *name, cb_diag *diag) {
    *name = UNWANTED;
    if (self->sink.wants != NULL) {
        char copy[CB_MAX_NAME_BYTES + 1];
        const size_t size = text.size < CB_MAX_NAME_BYTES ? text.size : CB_MAX_NAME_BYTES;
        if (size > 0) {
            memcpy(copy, text.data, size);
        }
        copy[size] = '\0';
        if (!self->sink.wants(self->sink.user, copy)) {
            return true;
        }
    }
    size_t index = 0;
    const bool ok = cb_interned_text(&self->names, text, &index, diag);
    *name = (uint32_t)index;
    return ok;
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

static bool add_edge(cb_slice_decoder *self, const slice_track *track, int64_t time_ns,
                     uint32_t type, uint32_t name, cb_diag *diag) {
    if (track == NULL || (type == CB_EVENT_INSTANT && name == UNWANTED)) {
        return track != NULL;
    }
    if (self->edges.count >= MAX_PENDING_EDGES) {
        return cb_fail(diag,
                       "the trace has more than the limit of %d slice events between two flushes; "
                       "record fewer atrace categories, or set flush_period_ms",
                       MAX_PENDING_EDGES);
    }
    const edge item = {time_ns, (uint32_t)self->edges.count, (uint32_t)(track - self->tracks.items),
                       name, type};
    return CB_PUSH(self->edges, item) || cb_fail_memory(diag);
}

/* Both take a piece and its bar. */
static cb_bytes take_first(cb_bytes *line) {
    const uint8_t *bar = memchr(line->data, '|', line->size);
    const cb_bytes piece = cb_take(line, bar != NULL ? (size_t)(bar - line->data) : line->size);
    cb_take(line, bar != NULL);
    return piece;
}

static cb_bytes take_last(cb_bytes *line) {
    const uint8_t *bar = memrchr(line->data, '|', line->size);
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
    uint32_t name = UNWANTED;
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
    return add_edge(self, find_track(self, key, pid, 0, diag), time_ns, type, name, diag);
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
    if (phase != 'B' && phase != 'E' && phase != 'I') {
        return true;
    }
    const track_key key = {TRACK_THREAD, (uint32_t)event->tid, 0};
    const uint32_t type = phase == 'B'   ? CB_EVENT_BEGIN
                          : phase == 'E' ? CB_EVENT_END
                                         : CB_EVENT_INSTANT;
    uint32_t name = UNWANTED;
    return (phase == 'E' || keep_name(self, line, &name, diag)) &&
           add_edge(self, find_track(self, key, pid, event->tid, diag), event->time_ns, type, name,
                    diag);
}

static bool note_names(cb_slice_decoder *self, const cb_packet *packet, cb_diag *diag) {
    cb_field field;
    for (cb_wire wire = cb_wire_of(packet->interned); cb_wire_next(&wire, &field);) {
        uint32_t name;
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
    uint32_t name = (uint32_t)interned;
    if (text.data != NULL && !keep_name(self, text, &name, diag)) {
        return false;
    }
    slice_track *track = find_track(self, key, 0, 0, diag);
    if (track != NULL && track->pid == 0) {
        track->pid = packet->trusted_pid;
    }
    return add_edge(self, track, packet->time_ns, (uint32_t)type, name, diag);
}

static bool deliver(cb_slice_decoder *self, const slice_track *track, open_slice open,
                    int64_t end_ns, bool unfinished, cb_diag *diag) {
    const cb_slice slice = {.name = self->names.texts.items[open.name],
                            .start_ns = open.start_ns,
                            .end_ns = end_ns,
                            .pid = track->pid,
                            .tid = track->tid,
                            .depth = open.depth,
                            .unfinished = unfinished};
    return self->sink.on_slice(self->sink.user, &slice, diag);
}

static bool pair_edge(cb_slice_decoder *self, const edge *item, cb_diag *diag) {
    slice_track *track = &self->tracks.items[item->track];
    const open_slice here = {item->time_ns, item->name, track->depth};
    if (item->type == CB_EVENT_INSTANT) {
        return deliver(self, track, here, item->time_ns, false, diag);
    }
    if (item->type == CB_EVENT_BEGIN) {
        track->depth++;
        return item->name == UNWANTED || track->open.count >= MAX_DEPTH ||
               CB_PUSH(track->open, here) || cb_fail_memory(diag);
    }
    if (track->depth == 0) {
        return true; /* it began before the trace did */
    }
    track->depth--;
    if (track->open.count == 0 || track->open.items[track->open.count - 1].depth != track->depth) {
        return true;
    }
    const open_slice open = track->open.items[--track->open.count];
    return item->time_ns < open.start_ns || deliver(self, track, open, item->time_ns, false, diag);
}

static int compare_edges(const void *left, const void *right) {
    const edge *a = left, *b = right;
    if (a->time_ns != b->time_ns) {
        return a->time_ns < b->time_ns ? -1 : 1;
    }
    return (a->order > b->order) - (a->order < b->order);
}

/* Pairs edges in time order, up to the first one at index `limit` or later. */
static bool release(cb_slice_decoder *self, size_t limit, cb_diag *diag) {
    edge *edges = self->edges.items;
    if (self->edges.count == 0) {
        return true;
    }
    qsort(edges, self->edges.count, sizeof *edges, compare_edges);
    size_t done = 0;
    for (; done < self->edges.count && edges[done].order < limit; done++) {
        if (!pair_edge(self, &edges[done], diag)) {
            return false;
        }
    }
    self->edges.count -= done;
    self->window_start = self->edges.count;
    for (size_t i = 0; i < self->edges.count; i++) {
        edges[i] = edges[done + i];
        edges[i].order = (uint32_t)i;
    }
    return true;
}

static bool move_name(const cb_interned *from, cb_interned *to, uint32_t *name, cb_diag *diag) {
    if (*name == UNWANTED) {
        return true;
    }
    const char *text = from->texts.items[*name];
    size_t index = 0;
    const bool ok =
        cb_interned_text(to, (cb_bytes){(const uint8_t *)text, strlen(text)}, &index, diag);
    *name = (uint32_t)index;
    return ok;
}

/* Some slices have a new name in every frame, so a long trace's names are dropped once unused. */
static bool drop_unused_names(cb_slice_decoder *self, cb_diag *diag) {
    const size_t cost = self->names_in_use + self->tracks.count + self->interned.entries.count;
    if (self->names.texts.count < self->names_in_use + cost / 8 + MIN_NAMES_TO_DROP) {
        return true;
    }
    cb_interned old = self->names;
    self->names = (cb_interned){0};
    bool ok = true;
    for (size_t i = 0; ok && i < self->edges.count; i++) {
        ok = move_name(&old, &self->names, &self->edges.items[i].name, diag);
    }
    for (size_t i = 0; ok && i < self->tracks.count; i++) {
        for (size_t k = 0; ok && k < self->tracks.items[i].open.count; k++) {
            ok = move_name(&old, &self->names, &self->tracks.items[i].open.items[k].name, diag);
        }
    }
    for (size_t i = 0; ok && i < self->interned.entries.count; i++) {
        uint32_t name = (uint32_t)self->interned.entries.items[i].value;
        ok = move_name(&old, &self->names, &name, diag);
        self->interned.entries.items[i].value = name;
    }
    cb_interned_free(&old);
    self->names_in_use = self->names.texts.count;
    return ok;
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
        for (cb_ftrace_event event; cb_ftrace_next(&bundle, &event);) {
            if (event.kind == CB_FTRACE_PRINT && !note_atrace(self, &event, diag)) {
                return false;
            }
        }
    }
    /* Waiting until the new edges are a fair share keeps the sorting from growing quadratic. */
    return !packet->ends_window ||
           self->edges.count - self->window_start <= self->window_start / 4 ||
           (release(self, self->window_start, diag) && drop_unused_names(self, diag));
}

bool cb_slices_finish(cb_slice_decoder *decoder, cb_diag *diag) {
    bool ok = release(decoder, decoder->edges.count, diag);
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
    free(decoder->edges.items);
    cb_map_free(&decoder->track_index);
    cb_interned_free(&decoder->interned);
    cb_interned_free(&decoder->names);
    free(decoder);
}
