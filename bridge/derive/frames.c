#include "bridge/derive/frames.h"

#include "base/text.h"
#include "bridge/perfetto/frame_events.h"

#include <stdlib.h>

/* In a record, a and b are the start and end, c is the display token, and flags the jank types. */
enum { THREAD_SLICE = 16, DROPPED_FLAG = 1 << 30 };

static int64_t group_of(int32_t pid, bool display) { return (int64_t)pid * 2 + display; }

bool cb_frames_feed(cb_frames *frames, cb_processes *processes, const cb_packet *packet,
                    cb_diag *diag) {
    cb_timeline_event event;
    size_t layer = 0;
    if (!cb_read_timeline_event(packet, &event)) {
        return true;
    }
    if (event.kind == CB_ACTUAL_SURFACE &&
        (!cb_interned_text(&frames->layers, event.layer, &layer, diag) ||
         !cb_processes_note_layer(processes, event.pid, frames->layers.texts.items[layer], diag))) {
        return false;
    }
    frames->actual_count += event.kind == CB_ACTUAL_DISPLAY || event.kind == CB_ACTUAL_SURFACE;
    cb_sorter_add(&frames->events, (cb_record){.key = event.cookie,
                                               .kind = (int32_t)event.kind,
                                               .a = cb_time_clamp(packet->time_ns),
                                               .b = event.token,
                                               .c = event.display_token,
                                               .pid = event.pid,
                                               .name = (uint32_t)layer,
                                               .flags = event.jank % DROPPED_FLAG |
                                                        (event.dropped ? DROPPED_FLAG : 0)});
    return true;
}

/* The token is -1 where the name has none. */
static bool read_slice_name(const char *name, cb_thread *thread, int64_t *token) {
    static const struct {
        const char *prefix;
        cb_thread thread;
    } NAMES[] = {{"Choreographer#doFrame - resynced to", CB_THREAD_MAIN},
                 {"Choreographer#doFrame", CB_THREAD_MAIN},
                 {"DrawFrames", CB_THREAD_RENDER},
                 {"DrawFrame", CB_THREAD_RENDER}};
    for (size_t i = 0; i < CB_COUNT_OF(NAMES); i++) {
        if (cb_starts_with(name, NAMES[i].prefix)) {
            const char *rest = name + strlen(NAMES[i].prefix);
            char *end = NULL;
            *thread = NAMES[i].thread;
            *token = *rest == '\0' ? -1 : strtoll(rest, &end, 10);
            return *rest == '\0' || (*rest == ' ' && end != rest);
        }
    }
    return false;
}

bool cb_frames_want(const char *slice_name) {
    cb_thread thread;
    int64_t token;
    return read_slice_name(slice_name, &thread, &token);
}

void cb_frames_add_slice(cb_frames *frames, const cb_slice *slice) {
    cb_thread thread;
    int64_t token;
    if (slice->unfinished || !read_slice_name(slice->name, &thread, &token)) {
        return;
    }
    const int64_t start_ns = cb_time_clamp(slice->start_ns);
    cb_sorter_add(token < 0 ? &frames->tokenless[thread].sorter : &frames->parts.sorter,
                  (cb_record){.group = group_of(slice->pid, false),
                              .key = token < 0 ? start_ns : token,
                              .kind = THREAD_SLICE + (int32_t)thread,
                              .a = start_ns,
                              .b = cb_later(start_ns, cb_time_clamp(slice->end_ns)),
                              .pid = slice->pid});
}

static void add_part(cb_frames *frames, cb_record start, int64_t end_ns) {
    start.group = group_of(start.pid, start.kind <= CB_ACTUAL_DISPLAY);
    start.key = start.b;
    start.b = cb_later(start.a, end_ns);
    cb_sorter_add(&frames->parts.sorter, start);
}

bool cb_frames_finish(cb_frames *frames, cb_diag *diag) {
    cb_record start = {0}, record;
    bool open = false;
    if (!cb_sorter_rewind(&frames->events, diag)) {
        return false;
    }
    while (cb_sorter_next(&frames->events, &record)) {
        if (open) {
            add_part(frames, start,
                     record.kind == CB_TIMELINE_END && record.key == start.key ? record.a
                                                                               : start.a);
        }
        start = record;
        open = record.kind != CB_TIMELINE_END;
    }
    if (open) {
        add_part(frames, start, start.a);
    }
    const bool ok = cb_sorter_check(&frames->events, diag);
    cb_sorter_free(&frames->events);
    return ok;
}

static void advance(cb_record_queue *queue) {
    queue->has_next = cb_sorter_next(&queue->sorter, &queue->next);
}

static bool restart(cb_record_queue *queue, cb_diag *diag) {
    const bool ok = cb_sorter_rewind(&queue->sorter, diag);
    advance(queue);
    return ok;
}

static void add_work(cb_thread_work *work, const cb_record *slice) {
    work->start_ns = work->known ? cb_earlier(work->start_ns, slice->a) : slice->a;
    work->end_ns = work->known ? cb_later(work->end_ns, slice->b) : slice->b;
    work->busy_ns = cb_time_clamp(work->busy_ns + (slice->b - slice->a));
    work->known = true;
}

static void add_layer(const cb_frames *frames, cb_frame *frame, const cb_record *part, bool first) {
    const bool was_janky = cb_frame_janky(frame);
    frame->actual.start_ns = first ? part->a : cb_earlier(frame->actual.start_ns, part->a);
    frame->actual.end_ns = first ? part->b : cb_later(frame->actual.end_ns, part->b);
    frame->jank |= part->flags % DROPPED_FLAG;
    frame->presented |= (part->flags & DROPPED_FLAG) == 0;
    frame->display = part->kind == CB_ACTUAL_DISPLAY;
    if (first || was_janky != cb_frame_janky(frame)) {
        frame->display_token = part->c;
        frame->layer = frame->display ? "" : frames->layers.texts.items[part->name];
    }
}

/* Takes the parts of one token. False when they hold no actual frame. */
static bool take_frame(cb_frames *frames, cb_frame *frame) {
    cb_record_queue *parts = &frames->parts;
    const cb_record head = parts->next;
    bool found = false;
    *frame = (cb_frame){.pid = head.pid, .token = head.key};
    for (; parts->has_next && parts->next.group == head.group && parts->next.key == head.key;
         advance(parts)) {
        const cb_record *part = &parts->next;
        if (part->kind >= THREAD_SLICE) {
            add_work(&frame->threads[part->kind - THREAD_SLICE], part);
        } else if (part->kind == CB_ACTUAL_DISPLAY || part->kind == CB_ACTUAL_SURFACE) {
            add_layer(frames, frame, part, !found);
            found = true;
        } else if (part->b > part->a) {
            frame->expected = (cb_range){part->a, part->b};
        }
    }
    return found;
}

/* A slice without a token belongs to the first frame that it starts in. */
static void take_tokenless(cb_record_queue *slices, const cb_frame *frame, cb_thread_work *work) {
    /* A slice opens just before FrameTimeline stamps the frame's start. */
    enum { LEAD_NS = 100000 };
    const int64_t group = group_of(frame->pid, frame->display);
    while (slices->has_next &&
           (slices->next.group < group ||
            (slices->next.group == group && slices->next.a < frame->actual.start_ns - LEAD_NS))) {
        advance(slices);
    }
    if (!work->known && slices->has_next && slices->next.group == group &&
        slices->next.a < frame->actual.end_ns) {
        add_work(work, &slices->next);
        advance(slices);
    }
}

bool cb_frames_each(cb_frames *frames, void (*visit)(void *user, const cb_frame *frame), void *user,
                    cb_diag *diag) {
    cb_record_queue *ui = &frames->tokenless[CB_THREAD_MAIN];
    cb_record_queue *render = &frames->tokenless[CB_THREAD_RENDER];
    if (!restart(&frames->parts, diag) || !restart(ui, diag) || !restart(render, diag)) {
        return false;
    }
    while (frames->parts.has_next) {
        cb_frame frame;
        if (take_frame(frames, &frame)) {
            take_tokenless(ui, &frame, &frame.threads[CB_THREAD_MAIN]);
            take_tokenless(render, &frame, &frame.threads[CB_THREAD_RENDER]);
            visit(user, &frame);
        }
    }
    return cb_sorter_check(&frames->parts.sorter, diag) && cb_sorter_check(&ui->sorter, diag) &&
           cb_sorter_check(&render->sorter, diag);
}

void cb_frames_free(cb_frames *frames) {
    cb_sorter_free(&frames->events);
    cb_sorter_free(&frames->parts.sorter);
    for (size_t i = 0; i < CB_THREADS; i++) {
        cb_sorter_free(&frames->tokenless[i].sorter);
    }
    cb_interned_free(&frames->layers);
}

void cb_frame_put_jank(const cb_frame *frame, cb_buf *out) {
    static const char *const NAMES[] = {"SurfaceFlinger Scheduling",
                                        "Prediction Error",
                                        "Display HAL",
                                        "SurfaceFlinger CPU Deadline Missed",
                                        "SurfaceFlinger GPU Deadline Missed",
                                        "App Deadline Missed",
                                        "Buffer Stuffing",
                                        "Unknown Jank",
                                        "SurfaceFlinger Stuffing",
                                        "Dropped Frame",
                                        "Non Animating",
                                        "App Resynced Jitter",
                                        "Display not ON",
                                        "ModeChange in progress",
                                        "PowerModeChange in progress"};
    const char *separator = "";
    for (size_t i = 0; i < CB_COUNT_OF(NAMES); i++) {
        if ((frame->jank >> (i + 1) & 1) != 0) {
            cb_buf_printf(out, "%s%s", separator, NAMES[i]);
            separator = ", ";
        }
    }
    if (frame->jank >> (CB_COUNT_OF(NAMES) + 1) != 0) {
        cb_buf_printf(out, "%sa newer jank type", separator);
    }
}

cb_budget cb_frame_thread_budget(const cb_frame *frame, cb_thread thread) {
    const cb_thread_work *work = &frame->threads[thread];
    if (!work->known || cb_range_ns(frame->expected) == 0) {
        return CB_BUDGET_UNKNOWN;
    }
    if (work->busy_ns > cb_range_ns(frame->expected)) {
        return CB_BUDGET_OVER;
    }
    /* The main thread's part ends when RenderThread takes over, and no part outlasts the frame. */
    const cb_thread_work *render = &frame->threads[CB_THREAD_RENDER];
    int64_t done_ns = cb_earlier(work->end_ns, frame->actual.end_ns);
    if (thread == CB_THREAD_MAIN && render->known) {
        done_ns = cb_earlier(done_ns, render->start_ns);
    }
    return done_ns > frame->expected.end_ns ? CB_BUDGET_LATE : CB_BUDGET_WITHIN;
}

cb_budget cb_frame_display_budget(const cb_frame *frame) {
    if ((frame->jank & (CB_JANK_SF_CPU | CB_JANK_SF_GPU)) != 0) {
        return CB_BUDGET_OVER;
    }
    if ((frame->jank & (CB_JANK_SF_SCHEDULING | CB_JANK_DISPLAY_HAL | CB_JANK_SF_STUFFING)) != 0) {
        return CB_BUDGET_LATE;
    }
    /* Other types, such as a prediction error, do not say which way the frame missed. */
    if (frame->display && cb_frame_janky(frame)) {
        return cb_range_ns(frame->expected) == 0 || cb_range_ns(frame->actual) == 0
                   ? CB_BUDGET_UNKNOWN
               : frame->actual.end_ns > frame->expected.end_ns ? CB_BUDGET_LATE
                                                               : CB_BUDGET_WITHIN;
    }
    return frame->display && frame->jank != 0 ? CB_BUDGET_WITHIN : CB_BUDGET_UNKNOWN;
}

const char *cb_budget_name(cb_budget budget) {
    static const char *const NAMES[] = {"unavailable", "within_budget", "past_deadline",
                                        "over_budget"};
    return NAMES[budget];
}

/* A frame without a deadline ranks by its length. */
static int64_t lateness(const cb_frame *frame) {
    return frame->actual.end_ns -
           (cb_range_ns(frame->expected) > 0 ? frame->expected.end_ns : frame->actual.start_ns);
}

static bool is_worse(const cb_frame *a, const cb_frame *b) {
    if (a->display != b->display) {
        return b->display;
    }
    return lateness(a) != lateness(b) ? lateness(a) > lateness(b)
                                      : a->actual.start_ns < b->actual.start_ns;
}

void cb_worst_frames_add(cb_worst_frames *worst, const cb_frame *frame) {
    size_t at = worst->count;
    worst->count += worst->count < worst->capacity;
    for (; at > 0 && is_worse(frame, &worst->items[at - 1]); at--) {
        if (at < worst->capacity) {
            worst->items[at] = worst->items[at - 1];
        }
    }
    if (at < worst->capacity) {
        worst->items[at] = *frame;
    }
}
