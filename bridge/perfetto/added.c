#include "bridge/perfetto/added.h"

#include "base/text.h"
#include "bridge/perfetto/descriptor.h"

#include <math.h>

enum { SERVICE_SEQUENCE = 1 };
/* GpuCounterDescriptor's GpuCounterGroupSpec. Perfetto gives the first few ids meanings. */
enum {
    DESCRIPTOR_GROUP = 6,
    GROUP_ID = 1,
    GROUP_NAME = 2,
    GROUP_COUNTER = 4,
    FIRST_GROUP_ID = 256
};

/* Groups sort by name, so this one comes last. */
static const char VENDOR_GROUP[] = "Vendor counters";

static void add_sentence(cb_buf *text, const char *label, const char *body) {
    if (cb_given(body)) {
        cb_buf_join(text, " ", label);
        cb_buf_printf(text, "%s%s", body, cb_ends_with(body, ".") ? "" : ".");
    }
}

static const char *describe(cb_buf *text, const cb_track *track, const cb_stored_source *source) {
    cb_buf_clear(text);
    /* Without this word, Perfetto's UI divides a GPU counter by its sample interval. */
    add_sentence(text, "", track->on_gpu ? "Current value" : "");
    add_sentence(text, "Unreliable: ", track->unreliable);
    add_sentence(text, "", track->description);
    add_sentence(text, "Unit: ", track->unit);
    add_sentence(text, "Formula: ", track->formula);
    add_sentence(text, "Fidelity: ", track->unified ? cb_fidelity_name(track->fidelity) : "");
    add_sentence(text, "Caveat: ", track->caveat);
    add_sentence(text, "Vendor: ", track->vendor);
    add_sentence(text, "Added by cbridge from ",
                 source->normalized ? "this trace" : source->origin.name);
    return cb_buf_text(text);
}

static size_t begin_packet(cb_buf *out, uint32_t sequence) {
    const size_t packet = cb_begin_message(out, CB_TRACE_PACKET);
    cb_put_uint(out, CB_PACKET_SEQUENCE, sequence);
    return packet;
}

/* It has no timestamp, so that it cannot be sorted behind a sample, or widen the trace. */
static void put_descriptor(cb_buf *out, uint32_t sequence, int32_t gpu_id, cb_buf *specs) {
    if (specs->size > 0) {
        const size_t packet = begin_packet(out, sequence);
        const size_t event = cb_begin_message(out, CB_PACKET_GPU_COUNTERS);
        cb_put_bytes(out, CB_COUNTERS_DESCRIPTOR, cb_bytes_of(specs));
        cb_put_uint(out, CB_COUNTERS_GPU, (uint64_t)(int64_t)gpu_id);
        cb_end_message(out, event);
        cb_end_message(out, packet);
    }
    out->failed |= specs->failed;
    cb_buf_clear(specs);
}

void cb_put_recovered_spec(cb_buf *out, uint32_t sequence, int32_t gpu_id, const cb_spec *spec) {
    cb_buf specs = {0};
    cb_descriptor_put_spec(&specs, spec);
    put_descriptor(out, sequence, gpu_id, &specs);
    cb_buf_free(&specs);
}

static size_t begin_group(cb_buf *descriptor, const char *name) {
    const size_t group = cb_begin_message(descriptor, DESCRIPTOR_GROUP);
    cb_put_uint(descriptor, GROUP_ID, FIRST_GROUP_ID + cb_name_hash(name) % (1 << 24));
    cb_put_text(descriptor, GROUP_NAME, name);
    return group;
}

void cb_put_vendor_group(cb_buf *out, uint32_t sequence, int32_t gpu_id, const cb_descriptor *own,
                         const uint32_t *ids) {
    cb_buf specs = {0}, members = {0};
    const size_t group = begin_group(&members, VENDOR_GROUP);
    for (size_t i = 0; i < own->specs.count; i++) {
        cb_spec spec = own->specs.items[i];
        if (!spec.unsampled) {
            spec.id = ids[i];
            spec.by_default = false;
            cb_descriptor_put_spec(&specs, &spec);
            cb_put_uint(&members, GROUP_COUNTER, ids[i]);
        }
    }
    cb_end_message(&members, group);
    cb_buf_append(&specs, members.data, specs.size > 0 ? members.size : 0);
    specs.failed |= members.failed;
    put_descriptor(out, sequence, gpu_id, &specs);
    cb_buf_free(&members);
    cb_buf_free(&specs);
}

static const char *subject_of(const cb_track *track) {
    return !track->unified                                             ? VENDOR_GROUP
           : track->metric != NULL && cb_given(track->metric->subject) ? track->metric->subject
                                                                       : "Other metrics";
}

/* For the tracks of one GPU, from `first` up to `end`. */
static void put_groups(cb_buf *specs, const cb_stored_track *first, const cb_stored_track *end) {
    cb_map done = {0};
    for (; first < end; first++) {
        const char *subject = subject_of(&first->track);
        if (!first->track.on_gpu || cb_map_get(&done, subject, strlen(subject), NULL)) {
            continue;
        }
        specs->failed |= !cb_map_put(&done, subject, strlen(subject), 0);
        const size_t group = begin_group(specs, subject);
        for (const cb_stored_track *member = first; member < end; member++) {
            if (member->track.on_gpu && cb_equal(subject_of(&member->track), subject)) {
                cb_put_uint(specs, GROUP_COUNTER, member->id);
            }
        }
        cb_end_message(specs, group);
    }
    cb_map_free(&done);
}

static void put_gpu_tracks(cb_buf *out, const cb_stored_source *source, cb_buf *text) {
    cb_buf specs = {0};
    const cb_stored_track *first = source->tracks.items;
    int32_t gpu_id = 0;
    for (size_t i = 0; i < source->tracks.count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        if (!stored->track.on_gpu) {
            continue;
        }
        if (stored->track.gpu_id != gpu_id) {
            put_groups(&specs, first, stored);
            put_descriptor(out, source->sequence, gpu_id, &specs);
            first = stored;
            gpu_id = stored->track.gpu_id;
        }
        const cb_spec spec = {.id = (int64_t)stored->id,
                              .name = stored->track.name,
                              .unit = stored->track.unit,
                              .description = describe(text, &stored->track, source)};
        cb_descriptor_put_spec(&specs, &spec);
    }
    put_groups(&specs, first, source->tracks.items + source->tracks.count);
    put_descriptor(out, source->sequence, gpu_id, &specs);
    cb_buf_free(&specs);
}

static void put_group(cb_buf *out, uint32_t sequence, const cb_stored_track *member) {
    const size_t packet = begin_packet(out, sequence);
    const size_t track = cb_begin_message(out, CB_PACKET_TRACK_DESCRIPTOR);
    cb_put_uint(out, CB_TRACK_UUID, member->parent);
    cb_put_text(out, CB_TRACK_NAME, member->track.group);
    cb_end_message(out, track);
    cb_end_message(out, packet);
}

static void put_counter_track(cb_buf *out, uint32_t sequence, const cb_stored_track *stored,
                              const char *description) {
    const size_t packet = begin_packet(out, sequence);
    const size_t track = cb_begin_message(out, CB_PACKET_TRACK_DESCRIPTOR);
    cb_put_uint(out, CB_TRACK_UUID, stored->id);
    cb_put_uint(out, CB_TRACK_PARENT, stored->parent);
    cb_put_text(out, CB_TRACK_NAME, stored->track.name);
    cb_put_text(out, CB_TRACK_DESCRIPTION, description);
    const size_t counter = cb_begin_message(out, CB_TRACK_COUNTER);
    if (cb_given(stored->track.unit)) {
        cb_put_text(out, CB_TRACK_COUNTER_UNIT, stored->track.unit);
    }
    cb_end_message(out, counter);
    cb_end_message(out, track);
    cb_end_message(out, packet);
}

/* Each source describes its groups itself, as the others may be replaced. */
static void put_event_tracks(cb_buf *out, const cb_stored_source *source, cb_buf *text) {
    cb_map groups = {0};
    for (size_t i = 0; i < source->tracks.count; i++) {
        const cb_stored_track *stored = &source->tracks.items[i];
        if (stored->track.on_gpu) {
            continue;
        }
        if (!cb_map_get(&groups, &stored->parent, sizeof stored->parent, NULL)) {
            put_group(out, source->sequence, stored);
            out->failed |= !cb_map_put(&groups, &stored->parent, sizeof stored->parent, 0);
        }
        put_counter_track(out, source->sequence, stored, describe(text, &stored->track, source));
    }
    cb_map_free(&groups);
}

void cb_put_source_header(cb_buf *out, const cb_stored_source *source) {
    const size_t packet = begin_packet(out, source->sequence);
    cb_put_uint(out, CB_PACKET_FLAGS, CB_SEQUENCE_CLEARED);
    cb_end_message(out, packet);
    cb_buf text = {0};
    put_gpu_tracks(out, source, &text);
    put_event_tracks(out, source, &text);
    out->failed |= text.failed;
    cb_buf_free(&text);
}

/* A GPU counter's id and a track's uuid are each distinct, and neither reaches this bit. */
static uint64_t gap_track_of(const cb_stored_track *first) { return UINT64_C(1) << 52 | first->id; }

void cb_put_gap_track(cb_buf *out, uint32_t sequence, const cb_stored_track *first, size_t count) {
    cb_buf name = {0};
    cb_buf_printf(&name, "gaps in %s", first->track.name);
    if (count > 1) {
        cb_buf_printf(&name, " and %zu more", count - 1);
    }
    const size_t packet = begin_packet(out, sequence);
    const size_t track = cb_begin_message(out, CB_PACKET_TRACK_DESCRIPTOR);
    cb_put_uint(out, CB_TRACK_UUID, gap_track_of(first));
    if (!first->track.on_gpu) {
        cb_put_uint(out, CB_TRACK_PARENT, first->parent);
    }
    cb_put_text(out, CB_TRACK_NAME, cb_buf_text(&name));
    cb_end_message(out, track);
    cb_end_message(out, packet);
    out->failed |= name.failed;
    cb_buf_free(&name);
}

void cb_put_gap_edge(cb_buf *out, uint32_t sequence, const cb_stored_track *first, int64_t time_ns,
                     bool begins) {
    const size_t packet = begin_packet(out, sequence);
    cb_put_uint(out, CB_PACKET_TIMESTAMP, (uint64_t)time_ns);
    const size_t event = cb_begin_message(out, CB_PACKET_TRACK_EVENT);
    cb_put_uint(out, CB_EVENT_TYPE, begins ? CB_EVENT_BEGIN : CB_EVENT_END);
    cb_put_uint(out, CB_EVENT_TRACK, gap_track_of(first));
    if (begins) {
        cb_put_text(out, CB_EVENT_NAME, "no data");
    }
    cb_end_message(out, event);
    cb_end_message(out, packet);
}

void cb_put_first_snapshot(cb_buf *out, cb_clock clock, int64_t time_ns) {
    const size_t packet = begin_packet(out, SERVICE_SEQUENCE);
    const size_t snapshot = cb_begin_message(out, CB_PACKET_CLOCK_SNAPSHOT);
    const size_t reading = cb_begin_message(out, CB_SNAPSHOT_CLOCK);
    cb_put_uint(out, CB_READING_CLOCK, clock);
    cb_put_uint(out, CB_READING_TIME, (uint64_t)time_ns);
    cb_end_message(out, reading);
    cb_put_uint(out, CB_SNAPSHOT_PRIMARY, clock);
    cb_end_message(out, snapshot);
    cb_end_message(out, packet);
}

cb_sample_code cb_sample_code_of(const cb_stored_track *track) {
    const bool on_gpu = track->track.on_gpu;
    uint8_t bytes[sizeof(cb_sample_code) + CB_VARINT_MAX] = {0}, *at = bytes;
    *at++ = (uint8_t)cb_tag(on_gpu ? CB_COUNTERS_SAMPLE : CB_PACKET_TRACK_EVENT, CB_WIRE_BYTES);
    uint8_t *length = at++;
    if (!on_gpu) {
        *at++ = (uint8_t)cb_tag(CB_EVENT_TYPE, CB_WIRE_VARINT);
        *at++ = CB_EVENT_COUNTER;
    }
    *at++ = (uint8_t)cb_tag(on_gpu ? CB_SAMPLE_ID : CB_EVENT_TRACK, CB_WIRE_VARINT);
    at = cb_store_varint(at, track->id);
    at = cb_store_varint(at, cb_tag(on_gpu ? CB_SAMPLE_DOUBLE : CB_EVENT_DOUBLE, CB_WIRE_FIXED64));
    *length = (uint8_t)((size_t)(at - length) - 1 + sizeof(double));
    cb_sample_code prefix = {.size = (uint8_t)(at - bytes)};
    memcpy(prefix.bytes, bytes, sizeof prefix.bytes);
    return prefix;
}

/* A GPU's lengths are padded, as Perfetto's own are, so that they can be filled in afterwards. */
enum { PADDED_LENGTH = 4, PACKET_ROOM = 64, SAMPLE_ROOM = sizeof(cb_sample_code) + 8 };

static uint8_t *store_number(uint8_t *at, uint32_t number, uint64_t value) {
    *at = (uint8_t)cb_tag(number, CB_WIRE_VARINT);
    return cb_store_varint(at + 1, value);
}

bool cb_sample_packet_begin(cb_sample_packet *packet, cb_buf *out, size_t count, int64_t time_ns,
                            uint32_t sequence, const int32_t *gpu_id) {
    if (!cb_buf_reserve(out, PACKET_ROOM + count * SAMPLE_ROOM)) {
        return false;
    }
    uint8_t *at = packet->start = (uint8_t *)out->data + out->size;
    *at = (uint8_t)cb_tag(CB_TRACE_PACKET, CB_WIRE_BYTES);
    at = store_number(at + 1 + (gpu_id != NULL ? PADDED_LENGTH : 1), CB_PACKET_TIMESTAMP,
                      (uint64_t)time_ns);
    at = store_number(at, CB_PACKET_SEQUENCE, sequence);
    packet->event = NULL;
    if (gpu_id != NULL) {
        packet->event = cb_store_varint(at, cb_tag(CB_PACKET_GPU_COUNTERS, CB_WIRE_BYTES));
        at = store_number(packet->event + PADDED_LENGTH, CB_COUNTERS_GPU,
                          (uint64_t)(int64_t)*gpu_id);
    }
    packet->samples = packet->end = at;
    return true;
}

static void store_length(uint8_t *at, size_t bytes, const uint8_t *end) {
    const size_t length = (size_t)(end - at) - bytes;
    for (size_t i = 0; i < bytes; i++) {
        at[i] = (uint8_t)((length >> 7 * i & 0x7f) | (i + 1 < bytes ? 0x80 : 0));
    }
}

void cb_sample_packet_end(const cb_sample_packet *packet, cb_buf *out) {
    if (packet->event != NULL) {
        store_length(packet->start + 1, PADDED_LENGTH, packet->end);
        store_length(packet->event, PADDED_LENGTH, packet->end);
    } else {
        store_length(packet->start + 1, 1, packet->end);
    }
    out->size += packet->end > packet->samples ? (size_t)(packet->end - packet->start) : 0;
    out->data[out->size] = '\0';
}

double cb_added_event_value(cb_bytes event, uint64_t *uuid) {
    double value = NAN;
    cb_field field;
    for (cb_wire wire = cb_wire_of(event); cb_wire_next(&wire, &field);) {
        *uuid = field.number == CB_EVENT_TRACK ? field.value : *uuid;
        value = field.number == CB_EVENT_DOUBLE ? cb_double_of_bits(field.value) : value;
    }
    return value;
}

/* Appends an InternedData entry for a name that is new. */
static size_t intern_name(cb_buf *out, cb_map *names, const char *name) {
    size_t iid = names->count + 1;
    if (!cb_map_get(names, name, strlen(name), &iid)) {
        out->failed |= !cb_map_put(names, name, strlen(name), iid);
        const size_t entry = cb_begin_message(out, CB_INTERNED_STAGE_NAMES);
        cb_put_uint(out, CB_ENTRY_IID, iid);
        cb_put_text(out, CB_ENTRY_VALUE, name);
        cb_end_message(out, entry);
    }
    return iid;
}

/* A context stands for a process, and has its pid as its iid. */
static void intern_context(cb_buf *out, cb_map *contexts, int32_t pid) {
    if (pid > 0 && !cb_map_get(contexts, &pid, sizeof pid, NULL)) {
        out->failed |= !cb_map_put(contexts, &pid, sizeof pid, 0);
        const size_t entry = cb_begin_message(out, CB_INTERNED_CONTEXTS);
        cb_put_uint(out, CB_ENTRY_IID, (uint64_t)pid);
        cb_put_uint(out, CB_ENTRY_VALUE, (uint64_t)pid);
        cb_end_message(out, entry);
    }
}

void cb_put_stage(cb_buf *out, cb_stage_encoder *encoder, const cb_slice *stage) {
    const size_t packet = begin_packet(out, encoder->sequence);
    cb_put_uint(out, CB_PACKET_TIMESTAMP, (uint64_t)stage->start_ns);
    cb_put_uint(out, CB_PACKET_FLAGS, CB_SEQUENCE_NEEDS_STATE);

    const size_t before = out->size, interned = cb_begin_message(out, CB_PACKET_INTERNED);
    const size_t queue = intern_name(out, &encoder->names, stage->queue);
    const size_t kind = intern_name(out, &encoder->names, stage->kind);
    intern_context(out, &encoder->contexts, stage->pid);
    if (out->size > interned) {
        cb_end_message(out, interned);
    } else {
        out->size = before;
    }

    const size_t event = cb_begin_message(out, CB_PACKET_GPU_STAGE);
    cb_put_uint(out, CB_RENDER_EVENT_ID, ++encoder->count);
    cb_put_uint(out, CB_RENDER_DURATION, (uint64_t)(stage->end_ns - stage->start_ns));
    cb_put_uint(out, CB_RENDER_QUEUE_IID, queue);
    cb_put_uint(out, CB_RENDER_STAGE_IID, kind);
    cb_put_uint(out, CB_RENDER_GPU, (uint64_t)(int64_t)stage->gpu_id);
    if (!cb_equal(stage->name, stage->kind)) {
        cb_put_text(out, CB_RENDER_NAME, stage->name);
    }
    if (stage->pid > 0) {
        cb_put_uint(out, CB_RENDER_CONTEXT, (uint64_t)stage->pid);
    }
    const size_t extra = cb_begin_message(out, CB_RENDER_EXTRA);
    cb_put_text(out, CB_EXTRA_NAME, "class");
    cb_put_text(out, CB_EXTRA_VALUE, cb_stage_class_name(stage->stage_class));
    cb_end_message(out, extra);
    cb_end_message(out, event);
    cb_end_message(out, packet);
}

/* Lane 0 is the source's group. No other track's uuid reaches this bit. */
static uint64_t marker_track_of(uint32_t sequence, uint32_t lane) {
    return UINT64_C(1) << 56 | (uint64_t)sequence << 16 | lane;
}

void cb_put_marker_track(cb_buf *out, const cb_stored_source *source, const cb_slice *marker) {
    const uint64_t group = marker_track_of(source->sequence, 0);
    put_group(out, source->sequence,
              &(cb_stored_track){.track.group = source->origin.name, .parent = group});
    const size_t packet = begin_packet(out, source->sequence);
    const size_t track = cb_begin_message(out, CB_PACKET_TRACK_DESCRIPTOR);
    cb_put_uint(out, CB_TRACK_UUID, marker_track_of(source->sequence, marker->lane));
    cb_put_uint(out, CB_TRACK_PARENT, group);
    cb_put_text(out, CB_TRACK_NAME, marker->queue);
    cb_end_message(out, track);
    cb_end_message(out, packet);
}

static void put_argument(cb_buf *out, const cb_argument *argument) {
    enum {
        EVENT_ANNOTATION = 4,
        ANNOTATION_INT = 4,
        ANNOTATION_DOUBLE,
        ANNOTATION_TEXT,
        ANNOTATION_NAME = 10
    };
    const size_t annotation = cb_begin_message(out, EVENT_ANNOTATION);
    cb_put_text(out, ANNOTATION_NAME, argument->name);
    if (argument->text != NULL) {
        cb_put_text(out, ANNOTATION_TEXT, argument->text);
    } else if (fabs(argument->number) < 1e18 && argument->number == floor(argument->number)) {
        cb_put_uint(out, ANNOTATION_INT, (uint64_t)(int64_t)argument->number);
    } else {
        uint8_t field[1 + sizeof(double)] = {(uint8_t)cb_tag(ANNOTATION_DOUBLE, CB_WIRE_FIXED64)};
        cb_store_fixed64(field + 1, cb_bits_of_double(argument->number));
        cb_buf_append(out, field, sizeof field);
    }
    cb_end_message(out, annotation);
}

void cb_put_marker_edge(cb_buf *out, uint32_t sequence, const cb_slice *marker, bool begins) {
    const bool instant = marker->start_ns == marker->end_ns;
    if (instant && !begins) {
        return;
    }
    const size_t packet = begin_packet(out, sequence);
    cb_put_uint(out, CB_PACKET_TIMESTAMP, (uint64_t)(begins ? marker->start_ns : marker->end_ns));
    const size_t event = cb_begin_message(out, CB_PACKET_TRACK_EVENT);
    cb_put_uint(out, CB_EVENT_TYPE,
                instant  ? CB_EVENT_INSTANT
                : begins ? CB_EVENT_BEGIN
                         : CB_EVENT_END);
    cb_put_uint(out, CB_EVENT_TRACK, marker_track_of(sequence, marker->lane));
    if (begins) {
        cb_put_text(out, CB_EVENT_NAME, marker->name);
    }
    for (size_t i = 0; begins && i < marker->arguments.count; i++) {
        put_argument(out, &marker->arguments.items[i]);
    }
    cb_end_message(out, event);
    cb_end_message(out, packet);
}
