#include "bridge/derive/frame_timeline.h"

#include "base/text.h"

#include <stdlib.h>

/* In a record, a and b are the start and end, c is the display token, and flags the jank types. */
enum { THREAD_SLICE = 16, DROPPED_FLAG = 1 << 30 };

static int64_t group_of(int32_t pid, bool display) { return (int64_t)pid * 2 + display; }

void cb_timeline_add_event(cb_frame_timeline *timeline, const cb_timeline_event *event,
                           int64_t time_ns, size_t layer) {
    const cb_range before =
        timeline->events.count > 0 ? timeline->range : (cb_range){time_ns, time_ns};
    timeline->range =
        (cb_range){cb_earlier(before.start_ns, time_ns), cb_later(before.end_ns, time_ns)};
    timeline->actual_count += event->kind == CB_ACTUAL_DISPLAY || event->kind == CB_ACTUAL_SURFACE;
    cb_sorter_add(&timeline->events, (cb_record){.key = event->cookie,
                                                 .kind = (int32_t)event->kind,
                                                 .a = time_ns,
                                                 .b = event->token,
                                                 .c = event->display_token,
                                                 .pid = event->pid,
                                                 .name = (uint32_t)layer,
                                                 .flags = event->jank % CB_JANK_SLOW |
                                                          (event->dropped ? DROPPED_FLAG : 0)});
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

cb_thread cb_timeline_thread(const char *slice_name) {
    cb_thread thread;
    int64_t token;
    return read_slice_name(slice_name, &thread, &token) ? thread : CB_THREADS;
}

void cb_timeline_add_slice(cb_frame_timeline *timeline, const cb_slice *slice) {
    cb_thread thread;
    int64_t token;
    if (slice->unfinished || !read_slice_name(slice->name, &thread, &token)) {
        return;
    }
    const int64_t start_ns = cb_time_clamp(slice->start_ns);
    cb_sorter_add(token < 0 ? &timeline->tokenless[thread].sorter : &timeline->parts.sorter,
                  (cb_record){.group = group_of(slice->pid, false),
                              .key = token < 0 ? start_ns : token,
                              .kind = THREAD_SLICE + (int32_t)thread,
                              .a = start_ns,
                              .b = cb_later(start_ns, cb_time_clamp(slice->end_ns)),
                              .pid = slice->pid});
}

static void add_part(cb_frame_timeline *timeline, cb_record start, int64_t end_ns) {
    start.group = group_of(start.pid, start.kind <= CB_ACTUAL_DISPLAY);
    start.key = start.b;
    start.b = cb_later(start.a, end_ns);
    cb_sorter_add(&timeline->parts.sorter, start);
}

bool cb_timeline_finish(cb_frame_timeline *timeline, cb_diag *diag) {
    cb_record start = {0}, record;
    bool open = false;
    if (!cb_sorter_rewind(&timeline->events, diag)) {
        return false;
    }
    while (cb_sorter_next(&timeline->events, &record)) {
        if (open) {
            add_part(timeline, start,
                     record.kind == CB_TIMELINE_END && record.key == start.key ? record.a
                                                                               : start.a);
        }
        start = record;
        open = record.kind != CB_TIMELINE_END;
    }
    if (open) {
        add_part(timeline, start, start.a);
    }
    const bool ok = cb_sorter_check(&timeline->events, diag);
    cb_sorter_free(&timeline->events);
    return ok;
}

static void add_work(cb_thread_work *work, const cb_record *slice) {
    work->start_ns = work->known ? cb_earlier(work->start_ns, slice->a) : slice->a;
    work->end_ns = work->known ? cb_later(work->end_ns, slice->b) : slice->b;
    work->busy_ns = cb_time_clamp(work->busy_ns + (slice->b - slice->a));
    work->known = true;
}

static void add_layer(const cb_interned *layers, cb_frame *frame, const cb_record *part,
                      bool first) {
    const bool was_janky = cb_frame_janky(frame);
    frame->actual.start_ns = first ? part->a : cb_earlier(frame->actual.start_ns, part->a);
    frame->actual.end_ns = first ? part->b : cb_later(frame->actual.end_ns, part->b);
    frame->jank |= part->flags % DROPPED_FLAG;
    frame->presented |= (part->flags & DROPPED_FLAG) == 0;
    frame->display = part->kind == CB_ACTUAL_DISPLAY;
    if (first || was_janky != cb_frame_janky(frame)) {
        frame->display_token = part->c;
        frame->layer = frame->display ? "" : layers->texts.items[part->name];
    }
}

/* Takes the parts of one token. False when they hold no actual frame. */
static bool take_frame(cb_frame_timeline *timeline, const cb_interned *layers, cb_frame *frame) {
    cb_record_queue *parts = &timeline->parts;
    const cb_record head = parts->next;
    bool found = false;
    *frame = (cb_frame){.source = CB_FRAMES_TIMELINE, .pid = head.pid, .token = head.key};
    for (; parts->has_next && parts->next.group == head.group && parts->next.key == head.key;
         cb_queue_advance(parts)) {
        const cb_record *part = &parts->next;
        if (part->kind >= THREAD_SLICE) {
            add_work(&frame->threads[part->kind - THREAD_SLICE], part);
        } else if (part->kind == CB_ACTUAL_DISPLAY || part->kind == CB_ACTUAL_SURFACE) {
            add_layer(layers, frame, part, !found);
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
    if (cb_queue_seek(slices, group_of(frame->pid, frame->display),
                      frame->actual.start_ns - LEAD_NS) &&
        !work->known && slices->next.a < frame->actual.end_ns) {
        add_work(work, &slices->next);
        cb_queue_advance(slices);
    }
}

/* Every buffer that its RenderThread slice queued; without that slice, the first one. */
static void take_fences(cb_record_queue *waits, cb_frame *frame) {
    /* A fence is marked after its buffer is queued, which can be the end of the frame. */
    enum { LAG_NS = 1000000 };
    const cb_thread_work *render = &frame->threads[CB_THREAD_RENDER];
    const cb_range range = render->known
                               ? (cb_range){render->start_ns, render->end_ns}
                               : (cb_range){frame->actual.start_ns, frame->actual.end_ns + LAG_NS};
    while (!frame->display && (render->known || !frame->fenced) &&
           cb_queue_seek(waits, frame->pid, range.start_ns) && waits->next.key <= range.end_ns) {
        frame->gpu = (cb_range){frame->fenced ? cb_earlier(frame->gpu.start_ns, waits->next.a)
                                              : waits->next.a,
                                cb_later(frame->gpu.end_ns, waits->next.b)};
        frame->queued_ns = waits->next.key;
        frame->fenced = true;
        cb_queue_advance(waits);
    }
}

/* `usual_ns` is the wait for the fence of the process's last frame that was on time. */
static cb_frame_cause find_cause(const cb_frame *frame, int64_t usual_ns) {
    const int64_t deadline_ns = frame->expected.end_ns;
    if ((frame->jank & CB_JANK_BY_APP) == 0 && (frame->jank & CB_JANK_BY_DISPLAY) != 0) {
        return CB_CAUSE_DISPLAY;
    }
    if (!frame->fenced || cb_range_ns(frame->expected) == 0) {
        return cb_frame_thread_budget(frame, CB_THREAD_MAIN) > CB_BUDGET_WITHIN ||
                       cb_frame_thread_budget(frame, CB_THREAD_RENDER) > CB_BUDGET_WITHIN
                   ? CB_CAUSE_CPU
                   : CB_CAUSE_UNKNOWN;
    }
    if (frame->gpu.end_ns <= deadline_ns) {
        return (frame->jank & CB_JANK_BY_APP) == 0 ? CB_CAUSE_DISPLAY : CB_CAUSE_UNKNOWN;
    }
    /* A buffer queued too late for even the usual work is the CPU's, unless the GPU took longer. */
    return frame->queued_ns + usual_ns <= deadline_ns ||
                   frame->gpu.end_ns - frame->queued_ns >
                       frame->queued_ns - frame->expected.start_ns
               ? CB_CAUSE_GPU
               : CB_CAUSE_CPU;
}

bool cb_timeline_each(cb_frame_timeline *timeline, const cb_interned *layers,
                      cb_record_queue *waits, cb_frame_fn visit, void *user, cb_diag *diag) {
    cb_record_queue *ui = &timeline->tokenless[CB_THREAD_MAIN];
    cb_record_queue *render = &timeline->tokenless[CB_THREAD_RENDER];
    if (!cb_queue_restart(&timeline->parts, diag) || !cb_queue_restart(ui, diag) ||
        !cb_queue_restart(render, diag) || !cb_queue_restart(waits, diag)) {
        return false;
    }
    int64_t usual_ns = 0;
    for (cb_frame frame = {0}; timeline->parts.has_next;) {
        usual_ns = timeline->parts.next.pid == frame.pid ? usual_ns : 0;
        if (!take_frame(timeline, layers, &frame)) {
            continue;
        }
        take_tokenless(ui, &frame, &frame.threads[CB_THREAD_MAIN]);
        take_tokenless(render, &frame, &frame.threads[CB_THREAD_RENDER]);
        take_fences(waits, &frame);
        frame.work = frame.actual;
        if (cb_frame_janky(&frame)) {
            frame.cause = find_cause(&frame, usual_ns);
        } else if (frame.fenced) {
            usual_ns = cb_range_ns(frame.gpu);
        }
        visit(user, &frame);
    }
    return cb_sorter_check(&timeline->parts.sorter, diag) && cb_sorter_check(&ui->sorter, diag) &&
           cb_sorter_check(&render->sorter, diag) && cb_sorter_check(&waits->sorter, diag);
}

void cb_timeline_free(cb_frame_timeline *timeline) {
    cb_sorter_free(&timeline->events);
    cb_sorter_free(&timeline->parts.sorter);
    for (size_t i = 0; i < CB_THREADS; i++) {
        cb_sorter_free(&timeline->tokenless[i].sorter);
    }
}
