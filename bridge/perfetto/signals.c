#include "bridge/perfetto/signals.h"

#include "base/match.h"
#include "base/text.h"
#include "bridge/perfetto/ftrace.h"
#include "bridge/perfetto/scan.h"
#include "catalog/capture.h"
#include "catalog/lookup.h"

#include <math.h>
#include <stdlib.h>

/* PowerRails and its RailDescriptor */
enum { RAILS_DESCRIPTOR = 1, RAILS_SESSION = 3, RAIL_INDEX = 1, RAIL_NAME, RAIL_SUBSYSTEM };
enum { LATEST_PERIOD_S = 3 };

/* One message that a signal may be in. */
typedef struct {
    cb_signal_collector *collector;
    const cb_packet *packet;
    cb_ftrace_event event; /* outside ftrace, only its time and payload */
    cb_field scalar;       /* a repeated number that stands for a message: its field 0 */
    int32_t position;      /* among those */
    cb_diag *diag;
} reading;

static double number_of(cb_field field) {
    const uint32_t bits = (uint32_t)field.value;
    float single = 0;
    memcpy(&single, &bits, sizeof single);
    return field.type == CB_WIRE_FIXED32   ? single
           : field.type == CB_WIRE_FIXED64 ? cb_double_of_bits(field.value)
                                           : (double)(int64_t)field.value;
}

static bool matches(cb_strings patterns, cb_bytes text) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(text.size < sizeof name ? text.size : sizeof name),
             text.size > 0 ? (const char *)text.data : "");
    bool found = patterns.count == 0;
    for (size_t i = 0; !found && i < patterns.count; i++) {
        found = cb_glob(patterns.items[i], name);
    }
    return found;
}

static const char *keep_text(const reading *at, cb_bytes text, size_t *index) {
    cb_interned *texts = &at->collector->texts;
    return cb_interned_text(texts, text, index, at->diag) ? texts->texts.items[*index] : NULL;
}

static bool add_sample(const reading *at, cb_collected_signal series, cb_bytes name,
                       const cb_signal_sample *sample) {
    cb_signal_collector *self = at->collector;
    size_t text = 0, index = self->series.count;
    if ((series.identity.name = keep_text(at, name, &text)) == NULL) {
        return false;
    }
    const uint64_t key[] = {
        (uint64_t)(series.identity.signal - self->catalog->signals.items) << 32 | text,
        (uint64_t)series.machine << 32 | (uint32_t)series.gpu_id, (uint64_t)series.identity.id,
        series.session};
    if (!cb_map_get(&self->index, key, sizeof key, &index)) {
        if (index == CB_MAX_SIGNAL_SERIES) {
            self->left_out++;
            return true;
        }
        if (!CB_PUSH(self->series, series) || !cb_map_put(&self->index, key, sizeof key, index)) {
            return cb_fail_memory(at->diag);
        }
    }
    cb_sorter_add(&self->samples, (cb_record){.group = sample->range.end_ns,
                                              .key = sample->range.start_ns,
                                              .a = (int64_t)cb_bits_of_double(sample->values[0]),
                                              .b = (int64_t)cb_bits_of_double(sample->values[1]),
                                              .c = (int64_t)cb_bits_of_double(sample->values[2]),
                                              .name = (uint32_t)index});
    return true;
}

/* Mali stamps a period with MONOTONIC_RAW, which Perfetto assumes, and kgsl with MONOTONIC. The
 * right clock has it end shortly before its event. */
static bool place_period(const reading *at, uint64_t start, uint64_t end, cb_range *range) {
    static const cb_clock CLOCKS[] = {CB_CLOCK_MONOTONIC_RAW, CB_CLOCK_MONOTONIC};
    bool placed = false, plausible = false;
    for (size_t i = 0; start < end && end <= CB_TIME_MAX_NS && !plausible && i < 2; i++) {
        int64_t end_ns = 0;
        if (cb_clocks_convert(at->packet->clocks, CLOCKS[i], (int64_t)end, &end_ns)) {
            end_ns = cb_time_clamp(end_ns);
            const int64_t late_ns = cb_time_clamp(at->event.time_ns) - end_ns;
            plausible = late_ns >= 0 && late_ns <= LATEST_PERIOD_S * INT64_C(1000000000);
            *range =
                plausible || !placed ? (cb_range){end_ns - (int64_t)(end - start), end_ns} : *range;
            placed = true;
        }
    }
    return placed;
}

/* A record's group is the job's key, and its key the time. */
static bool add_job_event(const reading *at, const cb_kernel_signal *signal, uint64_t job,
                          cb_bytes queue, uint64_t start, uint64_t end) {
    size_t text = 0;
    job = cb_hash(job, signal->stage, strlen(signal->stage));
    if (keep_text(at, queue, &text) == NULL) {
        return false;
    }
    cb_sorter_add(
        &at->collector->job_events,
        (cb_record){.group = (int64_t)cb_hash(job, &at->packet->machine, sizeof(uint32_t)),
                    .key = cb_time_clamp(at->event.time_ns),
                    .a = (int64_t)start,
                    .b = (int64_t)end,
                    .pid = at->event.tid,
                    .kind = (int32_t)(signal - at->collector->catalog->signals.items),
                    .name = (uint32_t)text});
    return true;
}

static bool read_signal(const reading *at, const cb_kernel_signal *signal) {
    cb_collected_signal series = {
        {cb_signal_continued(at->collector->catalog, signal), "", "", 0, 0},
        at->packet->machine,
        at->position,
        0};
    int64_t time_ns = at->event.time_ns;
    uint64_t start = 0, end = 0, length_us = 0, job = CB_HASH_START;
    cb_signal_sample sample = {0};
    cb_bytes name = {0};
    size_t counters = 0;
    bool complete = true, timed = at->packet->timed || cb_given(signal->event);
    for (size_t i = 0; i < signal->fields.count; i++) {
        const cb_signal_field *wanted = &signal->fields.items[i];
        const cb_field field = wanted->number == 0
                                   ? at->scalar
                                   : cb_ftrace_field(&at->event, wanted->name, wanted->number);
        if (!matches(wanted->matches, field.bytes)) {
            return true;
        }
        switch (wanted->role) {
        case CB_ROLE_COUNTER:
            complete &= field.number != 0 && field.type != CB_WIRE_BYTES;
            sample.values[counters++] = number_of(field);
            break;
        case CB_ROLE_KEY:
            complete &= field.number != 0;
            job = cb_hash(job, &field.value, sizeof field.value);
            break;
        case CB_ROLE_MATCH:
        case CB_ROLE_NAME:
            name = name.size > 0 ? name : field.bytes;
            break;
        case CB_ROLE_GPU:
            series.gpu_id = (int32_t)field.value;
            break;
        case CB_ROLE_RAIL:
            timed = cb_rail_time(at->packet, at->event.payload, &time_ns);
            series.session = cb_wire_find(at->packet->payload, RAILS_SESSION).value;
            series.identity.id = (int32_t)field.value;
            break;
        case CB_ROLE_PID:
        case CB_ROLE_UID:
            series.identity.id = (int32_t)field.value;
            break;
        case CB_ROLE_START:
            complete &= field.number != 0;
            start = field.value;
            break;
        case CB_ROLE_END:
            complete &= field.number != 0;
            end = field.value;
            break;
        case CB_ROLE_LENGTH:
            length_us = field.value;
            complete &= length_us > 0 && length_us <= CB_TIME_MAX_NS / 1000;
            break;
        }
    }
    time_ns = cb_time_clamp(time_ns);
    sample.range = (cb_range){time_ns - (complete ? (int64_t)length_us * 1000 : 0), time_ns};
    if (signal->timing == CB_TIMING_PERIOD && length_us == 0) {
        complete = complete && place_period(at, start, end, &sample.range);
    }
    /* A polled message holds only the values that were asked for. */
    at->collector->incomplete += !complete && cb_given(signal->event);
    return !complete || !timed ||
           (cb_given(signal->stage) ? add_job_event(at, signal, job, name, start, end)
                                    : add_sample(at, series, name, &sample));
}

static bool read_events(reading at) {
    const cb_catalog *catalog = at.collector->catalog;
    bool ok = true;
    for (cb_ftrace bundle = cb_ftrace_of(at.packet);
         ok && cb_ftrace_next(&bundle, CB_FTRACE_ANY, &at.event);) {
        if (!cb_ftrace_name_generic(&bundle, &at.event) &&
            (at.event.kind >= CB_TYPED_EVENTS || !at.collector->wanted[at.event.kind])) {
            continue;
        }
        for (size_t i = 0; ok && i < catalog->signals.count; i++) {
            const cb_kernel_signal *signal = &catalog->signals.items[i];
            ok = !cb_ftrace_is(&at.event, signal->event, signal->message) ||
                 read_signal(&at, signal);
        }
    }
    return ok;
}

static bool read_packet(reading at, const cb_kernel_signal *signal) {
    at.event = (cb_ftrace_event){.time_ns = at.packet->time_ns, .payload = at.packet->payload};
    bool ok = signal->message >= 0 || read_signal(&at, signal);
    for (cb_wire wire = cb_wire_of(at.packet->payload); ok && cb_wire_next(&wire, &at.scalar);) {
        if (at.scalar.number == signal->message) {
            at.event.payload = at.scalar.bytes;
            ok = read_signal(&at, signal);
            at.position += at.scalar.type != CB_WIRE_BYTES;
        }
    }
    return ok;
}

/* The texts of a rail are known by its machine, session and index, and which text it is. */
static bool name_rails(const reading *at) {
    const uint64_t session = cb_wire_find(at->packet->payload, RAILS_SESSION).value;
    cb_map *rails = &at->collector->rails;
    bool ok = true;
    cb_field rail;
    for (cb_wire wire = cb_wire_of(at->packet->payload); ok && cb_wire_next(&wire, &rail);) {
        for (uint32_t which = RAIL_NAME; rail.number == RAILS_DESCRIPTOR && ok &&
                                         which <= RAIL_SUBSYSTEM && rails->count < CB_MAX_INTERNED;
             which++) {
            const uint64_t key[] = {at->packet->machine, session,
                                    (uint32_t)cb_wire_find(rail.bytes, RAIL_INDEX).value, which};
            size_t text = 0;
            ok = keep_text(at, cb_wire_find(rail.bytes, which).bytes, &text) != NULL &&
                 (cb_map_put(rails, key, sizeof key, text) || cb_fail_memory(at->diag));
        }
    }
    return ok;
}

bool cb_signals_collect(cb_signal_collector *self, const cb_packet *packet, cb_diag *diag) {
    if (packet->kind == CB_PACKET_GPU_COUNTERS || packet->kind == CB_PACKET_TRACK_EVENT) {
        return true;
    }
    const reading at = {.collector = self, .packet = packet, .diag = diag};
    const cb_kernel_signal *signals = self->catalog->signals.items;
    for (size_t i = 0; !self->prepared && i < self->catalog->signals.count; i++) {
        if (cb_given(signals[i].event) && (uint64_t)signals[i].message < CB_TYPED_EVENTS) {
            self->wanted[signals[i].message] = true;
        }
    }
    self->prepared = true;
    if (packet->kind == CB_PACKET_FTRACE) {
        return read_events(at);
    }
    bool ok = packet->kind != CB_PACKET_POWER_RAILS || name_rails(&at);
    for (size_t i = 0; ok && i < self->catalog->signals.count; i++) {
        ok = signals[i].packet != packet->kind || read_packet(at, &signals[i]);
    }
    return ok;
}

bool cb_signals_rewind(cb_signal_collector *self, cb_diag *diag) {
    for (size_t i = 0; i < self->series.count; i++) {
        cb_collected_signal *series = &self->series.items[i];
        const char **texts[] = {&series->identity.name, &series->identity.subsystem};
        for (size_t k = 0, text = 0;
             series->identity.signal->packet == CB_PACKET_POWER_RAILS && k < CB_COUNT_OF(texts);
             k++) {
            const uint64_t key[] = {series->machine, series->session, (uint32_t)series->identity.id,
                                    RAIL_NAME + k};
            *texts[k] = cb_map_get(&self->rails, key, sizeof key, &text)
                            ? self->texts.texts.items[text]
                            : "";
        }
    }
    return cb_sorter_rewind(&self->samples, diag);
}

bool cb_signals_next(cb_signal_collector *self, cb_signal_sample *sample) {
    cb_record record;
    if (!cb_sorter_next(&self->samples, &record)) {
        return false;
    }
    *sample = (cb_signal_sample){record.name,
                                 {record.key, record.group},
                                 {cb_double_of_bits((uint64_t)record.a),
                                  cb_double_of_bits((uint64_t)record.b),
                                  cb_double_of_bits((uint64_t)record.c)}};
    return true;
}

static int64_t time_of_ticks(const cb_record *begin, int64_t ticks, int64_t tick_hz) {
    const double ns =
        (double)(int64_t)((uint64_t)ticks - (uint64_t)begin->a) * 1e9 / (double)tick_hz;
    return cb_time_clamp(begin->key + llround(fmax(-1e18, fmin(ns, 1e18))));
}

bool cb_signals_each_job(cb_signal_collector *self,
                         bool (*visit)(void *, const cb_slice *, cb_diag *), void *user,
                         cb_diag *diag) {
    bool ok = cb_sorter_rewind(&self->job_events, diag), begun = false;
    cb_record queued = {0}, begin = {0};
    for (cb_record event; ok && cb_sorter_next(&self->job_events, &event);) {
        const cb_kernel_signal *signal = &self->catalog->signals.items[event.kind];
        if (signal->timing == CB_TIMING_QUEUE) {
            queued = event;
        } else if (signal->timing == CB_TIMING_BEGIN) {
            begin = event;
            begun = true;
        } else if (begun && begin.group == event.group) {
            const bool ticks = signal->tick_hz > 0;
            const char *queue = self->texts.texts.items[begin.name];
            const cb_slice job = {
                .start_ns = ticks ? time_of_ticks(&begin, event.a, signal->tick_hz) : begin.key,
                .end_ns = ticks ? time_of_ticks(&begin, event.b, signal->tick_hz) : event.key,
                .name = signal->stage,
                .tid = queued.group == event.group ? queued.pid : 0,
                .queue = cb_given(queue) ? queue : signal->instance};
            /* A batch that did no work has no ticks, so it would lie far from its event. */
            const bool placed =
                job.start_ns >= 0 && job.end_ns >= job.start_ns && (!ticks || event.a != 0);
            self->incomplete += !placed;
            ok = !placed || visit(user, &job, diag);
            begun = false;
        }
    }
    return ok && cb_sorter_check(&self->job_events, diag);
}

void cb_signal_collector_free(cb_signal_collector *self) {
    free(self->series.items);
    cb_map_free(&self->index);
    cb_map_free(&self->rails);
    cb_interned_free(&self->texts);
    cb_sorter_free(&self->samples);
    cb_sorter_free(&self->job_events);
}
