#include "bridge/write/rewriter_source.h"

#include "catalog/lookup.h"

#include <math.h>
#include <stdlib.h>

enum { HELD_ROWS = CB_PROGRAM_BLOCK + 1 };

bool cb_source_writer_open(cb_source_writer *writer, const cb_new_source *source,
                           const cb_catalog *catalog) {
    const size_t count = source->stored->tracks.count;
    *writer = (cb_source_writer){.source = source,
                                 .catalog = catalog,
                                 .tracks = calloc(count + 1, sizeof(cb_bundled_track)),
                                 .bundles = calloc(count + 1, sizeof(cb_bundle)),
                                 .rows = calloc(count + 1, HELD_ROWS * sizeof(double))};
    bool ok = writer->tracks != NULL && writer->bundles != NULL && writer->rows != NULL;
    for (size_t i = 0, bundles = 0; ok && i < count; i++) {
        const cb_stored_track *stored = &source->stored->tracks.items[i];
        const cb_points *points = &source->lines[i]->points;
        writer->tracks[i] = (cb_bundled_track){source->lines[i], cb_sample_code_of(stored)};
        if (i > 0 && stored[-1].track.on_gpu == stored->track.on_gpu &&
            stored[-1].track.gpu_id == stored->track.gpu_id &&
            cb_points_same_times(&source->lines[i - 1]->points, points)) {
            writer->bundles[bundles - 1].count++;
            continue;
        }
        cb_bundle *bundle = &writer->bundles[bundles++];
        *bundle = (cb_bundle){.tracks = &writer->tracks[i],
                              .count = 1,
                              .times = points->axis->times.items,
                              .last = points->count - 1,
                              .rows = writer->rows + i * HELD_ROWS,
                              .on_gpu = stored->track.on_gpu,
                              .gpu_id = stored->track.gpu_id};
        /* At equal times the GPU's tracks come together, so that they can share a packet. */
        ok = cb_heap_push(&writer->due, (cb_heap_entry){bundle->times[0],
                                                        bundle->on_gpu ? i : count + i, bundle});
    }
    return ok &&
           (source->added->stages.count == 0 ||
            cb_heap_push(&writer->due, (cb_heap_entry){source->added->stages.items[0].start_ns,
                                                       2 * count, NULL}));
}

static void reschedule(cb_source_writer *writer, int64_t time_ns) {
    cb_heap_entry *earliest = &writer->due.items[0];
    if (writer->due.count == 1) {
        earliest->time_ns = time_ns;
    } else {
        cb_heap_replace_earliest(&writer->due,
                                 (cb_heap_entry){time_ns, earliest->order, earliest->item});
    }
}

static void advance(cb_source_writer *writer, cb_bundle *bundle) {
    if (bundle->next++ == bundle->last) {
        cb_heap_pop(&writer->due);
    } else {
        reschedule(writer, bundle->times[bundle->next]);
    }
}

static void hold_rows(cb_bundle *bundle) {
    const size_t first = bundle->next, count = bundle->count;
    const size_t rows = bundle->last - first < HELD_ROWS - 1 ? bundle->last - first : HELD_ROWS - 1;
    const size_t latest = (first - bundle->first_row) * count;
    for (size_t i = 0; i < count; i++) {
        double room[CB_PROGRAM_BLOCK], *column = bundle->rows + i;
        const double *values = cb_line_values(bundle->tracks[i].line, first, rows, room);
        column[0] = first > 0 ? column[latest] : NAN;
        column[count] = NAN; /* where the last point is alone */
        for (size_t row = 0; row < rows; row++) {
            column[(row + 1) * count] = values[row];
        }
    }
    bundle->first_row = first;
    bundle->end_row = first + (rows > 0 ? rows : 1);
}

/* The tracks' values up to their next point. Those from that point on follow. */
static inline const double *values_before(cb_bundle *bundle) {
    if (bundle->next == bundle->end_row) {
        hold_rows(bundle);
    }
    return bundle->rows + (bundle->next - bundle->first_row) * bundle->count;
}

/* `other` is the value on the point's other side. Inside a gap, nothing is stored. */
static inline uint8_t *store_point(uint8_t *at, const cb_sample_code *code, double value,
                                   const double *other) {
    if (__builtin_expect(!isnan(value), 1)) {
        return cb_store_value(at, code, value);
    }
    return !isnan(*other) ? cb_store_filler(at, code) : at;
}

/* A track event describes the time after it. */
static void write_track_events(cb_source_writer *writer, int64_t time_ns, cb_buf *out) {
    cb_bundle *due = writer->due.items[0].item;
    const size_t count = due->count;
    const cb_bundled_track *tracks = due->tracks;
    const double *before = values_before(due), *after = before + count;
    if (!cb_buf_reserve(out, count * (CB_PACKET_ROOM + CB_SAMPLE_ROOM))) {
        return;
    }
    const cb_held_varint time = cb_hold_varint((uint64_t)time_ns);
    const cb_held_varint sequence = cb_hold_varint(writer->source->stored->sequence);
    uint8_t *at = (uint8_t *)out->data + out->size;
    for (size_t i = 0; i < count; i++) {
        uint8_t *event = cb_store_packet_head(at, 1, time, sequence);
        uint8_t *end = store_point(event, &tracks[i].code, after[i], &before[i]);
        at[1] = (uint8_t)(end - at - 2);
        at = end > event ? end : at;
    }
    *at = '\0';
    out->size = (size_t)(at - (uint8_t *)out->data);
    advance(writer, due);
}

static bool joins_packet(const cb_source_writer *writer, int64_t time_ns, int32_t gpu_id) {
    const cb_bundle *bundle = cb_source_is_due(writer, time_ns) ? writer->due.items[0].item : NULL;
    return bundle != NULL && bundle->on_gpu && bundle->gpu_id == gpu_id;
}

/* A GPU sample describes the time before it. */
static void write_gpu_samples(cb_source_writer *writer, int64_t time_ns, int32_t gpu_id,
                              cb_buf *out) {
    const cb_stored_source *stored = writer->source->stored;
    cb_gpu_packet packet;
    if (!cb_gpu_packet_begin(&packet, out, stored->tracks.count, time_ns, stored->sequence,
                             gpu_id)) {
        return;
    }
    /* A track that has two points at this time gets a second packet. */
    for (cb_bundle *due = NULL;
         joins_packet(writer, time_ns, gpu_id) && writer->due.items[0].item != due;) {
        due = writer->due.items[0].item;
        const size_t count = due->count;
        const cb_bundled_track *tracks = due->tracks;
        const double *before = values_before(due), *after = before + count;
        uint8_t *at = packet.end;
        for (size_t i = 0; i < count; i++) {
            at = store_point(at, &tracks[i].code, before[i], &after[i]);
        }
        packet.end = at;
        advance(writer, due);
    }
    cb_gpu_packet_end(&packet, out);
}

/* Appends an InternedData entry for a name that is new. */
static size_t intern_name(cb_source_writer *writer, const char *name, cb_buf *out) {
    size_t iid = writer->classes.count + 1;
    name = name != NULL ? name : "";
    if (cb_map_get(&writer->iids, name, strlen(name), &iid)) {
        return iid;
    }
    const char *vendor = writer->source->added->origin.hints.vendor;
    if (!CB_PUSH(writer->classes, cb_find_stage(writer->catalog, vendor, name)) ||
        !cb_map_put(&writer->iids, name, strlen(name), iid)) {
        out->failed = true;
    }
    const size_t entry = cb_begin_message(out, CB_INTERNED_STAGE_NAMES);
    cb_put_uint(out, CB_ENTRY_IID, iid);
    cb_put_text(out, CB_ENTRY_VALUE, name);
    cb_end_message(out, entry);
    return iid;
}

/* A context stands for a process, and has its pid as its iid. */
static void intern_context(cb_source_writer *writer, int32_t pid, cb_buf *out) {
    if (pid > 0 && !cb_map_get(&writer->contexts, &pid, sizeof pid, NULL)) {
        out->failed |= !cb_map_put(&writer->contexts, &pid, sizeof pid, 0);
        const size_t entry = cb_begin_message(out, CB_INTERNED_CONTEXTS);
        cb_put_uint(out, CB_ENTRY_IID, (uint64_t)pid);
        cb_put_uint(out, CB_ENTRY_VALUE, (uint64_t)pid);
        cb_end_message(out, entry);
    }
}

static void put_class(const cb_source_writer *writer, size_t name, size_t queue, cb_buf *out) {
    if (out->failed) {
        return;
    }
    const cb_stage_name *known = writer->classes.items[name - 1];
    known = known != NULL ? known : writer->classes.items[queue - 1];
    const size_t extra = cb_begin_message(out, CB_RENDER_EXTRA);
    cb_put_text(out, CB_EXTRA_NAME, "class");
    cb_put_text(out, CB_EXTRA_VALUE,
                cb_stage_class_name(known != NULL ? known->stage_class : CB_STAGE_OTHER));
    cb_end_message(out, extra);
}

static void write_stage(cb_source_writer *writer, cb_buf *out) {
    const cb_added_source *added = writer->source->added;
    const cb_stage *stage = &added->stages.items[writer->next_stage++];
    const size_t packet = cb_begin_message(out, CB_TRACE_PACKET);
    cb_put_uint(out, CB_PACKET_TIMESTAMP, (uint64_t)stage->start_ns);
    cb_put_uint(out, CB_PACKET_SEQUENCE, writer->source->stored->sequence);
    cb_put_uint(out, CB_PACKET_FLAGS, CB_SEQUENCE_NEEDS_STATE);

    const size_t before = out->size, interned = cb_begin_message(out, CB_PACKET_INTERNED);
    const size_t queue = intern_name(writer, stage->queue, out);
    const size_t name = intern_name(writer, stage->name, out);
    intern_context(writer, stage->pid, out);
    if (out->size > interned) {
        cb_end_message(out, interned);
    } else {
        out->size = before;
    }

    const size_t event = cb_begin_message(out, CB_PACKET_GPU_STAGE);
    cb_put_uint(out, CB_RENDER_EVENT_ID, writer->next_stage);
    cb_put_uint(out, CB_RENDER_DURATION, (uint64_t)stage->duration_ns);
    cb_put_uint(out, CB_RENDER_QUEUE_IID, queue);
    cb_put_uint(out, CB_RENDER_STAGE_IID, name);
    cb_put_uint(out, CB_RENDER_GPU, (uint64_t)(int64_t)added->stage_gpu_id);
    if (stage->pid > 0) {
        cb_put_uint(out, CB_RENDER_CONTEXT, (uint64_t)stage->pid);
    }
    put_class(writer, name, queue, out);
    cb_end_message(out, event);
    cb_end_message(out, packet);

    if (writer->next_stage < added->stages.count) {
        reschedule(writer, stage[1].start_ns);
    } else {
        cb_heap_pop(&writer->due);
    }
}

void cb_source_write(cb_source_writer *writer, int64_t until_ns, size_t enough, cb_buf *out) {
    while (cb_source_is_due(writer, until_ns) && out->size < enough && !out->failed) {
        const int64_t time_ns = writer->due.items[0].time_ns;
        const cb_bundle *bundle = writer->due.items[0].item;
        if (bundle == NULL) {
            write_stage(writer, out);
        } else if (bundle->on_gpu) {
            write_gpu_samples(writer, time_ns, bundle->gpu_id, out);
        } else {
            write_track_events(writer, time_ns, out);
        }
    }
}

void cb_source_writer_free(cb_source_writer *writer) {
    free(writer->tracks);
    free(writer->bundles);
    free(writer->rows);
    free(writer->due.items);
    free(writer->classes.items);
    cb_map_free(&writer->iids);
    cb_map_free(&writer->contexts);
    *writer = (cb_source_writer){0};
}
