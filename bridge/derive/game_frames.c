#include "bridge/derive/game_frames.h"

#include "base/text.h"

#include <stdlib.h>

/* In `ends`, `key` is the end of a buffer or fence, a when it was queued, b when it was drawn, and
 * c when it was latched or the wait for it began. `name` is its number, `kind` the thread, and
 * `flags` changes where events were lost. A marker has its start in `key` and its end in b. */
#define UNKNOWN INT64_MIN

typedef enum { FENCE_SIGNALED, FENCE_PENDING, FENCE_WAIT, NO_FENCE } fence_step;
typedef enum {
    SWAP_INTERVAL,
    REFRESH_PERIOD,
    SWAP_DURATION,
    LOSSES,
    DEQUEUE,
    SETTINGS
} pacing_setting;

static int64_t group_of(cb_frame_source source, uint32_t owner) {
    return (int64_t)source << 32 | owner;
}
static cb_frame_source source_of(const cb_record *record) {
    return (cb_frame_source)(record->group >> 32);
}

void cb_game_add_buffer(cb_game_frames *game, const cb_buffer_event *event, size_t layer,
                        uint32_t losses) {
    /* A layer that is made anew under its old name counts from 1 again, with other buffers. */
    cb_sorter_add(&game->steps, (cb_record){.group = group_of(CB_FRAMES_BUFFERS, (uint32_t)layer),
                                            .key = (int64_t)((uint64_t)event->frame_number << 32 |
                                                             event->buffer_id),
                                            .a = event->time_ns,
                                            .kind = (int32_t)event->step,
                                            .name = event->frame_number,
                                            .flags = losses});
}

/* The names are those of Android's libs/gui/FenceMonitor.cpp. */
static fence_step read_fence_name(const char *name, uint32_t *number) {
    static const char *const NAMES[][2] = {
        [FENCE_SIGNALED] = {"GPU completion fence ", " has signaled"},
        [FENCE_PENDING] = {"Trace GPU completion fence ", ""},
        [FENCE_WAIT] = {"waiting for GPU completion ", ""}};
    for (fence_step step = 0; step < NO_FENCE; step++) {
        if (name[0] == NAMES[step][0][0] && cb_starts_with(name, NAMES[step][0])) {
            const char *digits = name + strlen(NAMES[step][0]);
            char *end = NULL;
            *number = (uint32_t)strtoull(digits, &end, 10);
            return end != digits && cb_equal(end, NAMES[step][1]) ? step : NO_FENCE;
        }
    }
    return NO_FENCE;
}

/* Where an app waits for the display to give a buffer back. */
static bool is_dequeue(const char *name) { return cb_starts_with(name, "dequeueBuffer"); }

bool cb_game_wants(const char *slice_name) {
    uint32_t number;
    return read_fence_name(slice_name, &number) != NO_FENCE || is_dequeue(slice_name);
}

bool cb_game_add_fence(cb_game_frames *game, const cb_slice *slice) {
    uint32_t number = 0;
    const fence_step step = read_fence_name(slice->name, &number);
    if (step != NO_FENCE && !(step == FENCE_WAIT && slice->unfinished)) {
        cb_sorter_add(&game->steps,
                      (cb_record){.group = group_of(CB_FRAMES_FENCES, (uint32_t)slice->pid),
                                  .key = number,
                                  .a = cb_time_clamp(slice->start_ns),
                                  .b = cb_time_clamp(slice->end_ns),
                                  .c = slice->tid,
                                  .pid = slice->pid,
                                  .kind = (int32_t)step,
                                  .name = number});
    }
    if (is_dequeue(slice->name) && !slice->unfinished) {
        const int64_t end_ns = cb_time_clamp(slice->end_ns);
        cb_sorter_add(&game->pacing.sorter,
                      (cb_record){.key = end_ns,
                                  .a = end_ns - cb_time_clamp(slice->start_ns),
                                  .pid = slice->pid,
                                  .kind = DEQUEUE});
    }
    return step < FENCE_WAIT;
}

void cb_game_add_marker(cb_game_frames *game, const cb_slice *slice) {
    cb_sorter_add(&game->ends.sorter,
                  (cb_record){.group = group_of(CB_FRAMES_MARKER, (uint32_t)slice->pid),
                              .key = cb_time_clamp(slice->start_ns),
                              .b = cb_time_clamp(slice->end_ns)});
}

void cb_game_add_loss(cb_game_frames *game, int64_t time_ns) {
    cb_sorter_add(&game->pacing.sorter, (cb_record){.key = time_ns - 1, .kind = LOSSES});
}

/* The names are those of SwappyCommon.cpp in the Android Game Development Kit, old and new. */
void cb_game_add_counter(cb_game_frames *game, const cb_atrace_counter *counter) {
    static const struct {
        const char *name;
        pacing_setting setting;
    } NAMES[] = {{"mAutoSwapInterval", SWAP_INTERVAL},
                 {"mCommonSettings.refreshPeriod", REFRESH_PERIOD},
                 {"mRefreshPeriod", REFRESH_PERIOD},
                 {"mSwapDuration", SWAP_DURATION},
                 {"mSwapIntervalNS", SWAP_DURATION}};
    char text[12] = "";
    if (counter->name.size == 0 || counter->name.data[0] != 'm' ||
        counter->value.size >= sizeof text) {
        return;
    }
    memcpy(text, counter->value.data, counter->value.size);
    int64_t value = 0;
    for (size_t i = 0; i < CB_COUNT_OF(NAMES); i++) {
        if (cb_bytes_equal(counter->name, NAMES[i].name) && cb_parse_int(text, &value) &&
            value > 0 && value <= INT32_MAX) {
            cb_sorter_add(&game->pacing.sorter, (cb_record){.key = counter->time_ns,
                                                            .a = value,
                                                            .pid = counter->pid,
                                                            .kind = (int32_t)NAMES[i].setting});
        }
    }
}

static void add_buffer_step(cb_record *buffer, const cb_record *step) {
    int64_t *time_ns = step->kind == CB_BUFFER_QUEUED    ? &buffer->a
                       : step->kind == CB_BUFFER_DRAWN   ? &buffer->b
                       : step->kind == CB_BUFFER_LATCHED ? &buffer->c
                                                         : &buffer->key;
    *time_ns = *time_ns == UNKNOWN ? step->a : cb_earlier(*time_ns, step->a);
    buffer->flags = step->flags > buffer->flags ? step->flags : buffer->flags;
}

static void add_fence_step(cb_record *fence, const cb_record *step) {
    if (step->kind != FENCE_WAIT) {
        fence->a = step->a;
        fence->kind = (int32_t)step->c;
    }
    if (step->kind != FENCE_PENDING) {
        fence->c = step->a;
        fence->key = fence->b = step->kind == FENCE_WAIT ? step->b : step->a;
    }
}

static bool join_steps(cb_game_frames *game, cb_diag *diag) {
    cb_record step, last = {0};
    if (!cb_sorter_rewind(&game->steps, diag)) {
        return false;
    }
    for (bool more = cb_sorter_next(&game->steps, &step); more;) {
        const bool fence = source_of(&step) == CB_FRAMES_FENCES;
        const int64_t key = step.key;
        cb_record end = {.group = step.group,
                         .key = UNKNOWN,
                         .a = UNKNOWN,
                         .b = UNKNOWN,
                         .c = UNKNOWN,
                         .pid = step.pid,
                         .name = step.name};
        for (; more && step.group == end.group && step.key == key;
             more = cb_sorter_next(&game->steps, &step)) {
            (fence ? add_fence_step : add_buffer_step)(&end, &step);
        }
        if (end.key != UNKNOWN && (!fence || end.a != UNKNOWN)) {
            /* A process numbers all its fences, so one that is skipped was lost. */
            end.flags = fence ? last.flags + (end.name != last.name + 1) : end.flags;
            cb_sorter_add(&game->ends.sorter, end);
            last = end;
        }
    }
    const bool ok = cb_sorter_check(&game->steps, diag);
    cb_sorter_free(&game->steps);
    return ok;
}

/* When both the CPU and the GPU were done with it, as far as is known. */
static int64_t ready_ns(const cb_record *end) { return cb_later(end->a, end->b); }
static bool has_wait(const cb_record *end) { return end->a != UNKNOWN && end->b != UNKNOWN; }

/* The time spent behind the frame before is not this one's. */
static cb_range wait_of(const cb_record *end, const cb_record *before) {
    int64_t start_ns = source_of(end) == CB_FRAMES_FENCES ? cb_later(end->a, end->c) : end->a;
    start_ns = before->group == end->group ? cb_later(start_ns, before->b) : start_ns;
    return (cb_range){cb_earlier(start_ns, ready_ns(end)), ready_ns(end)};
}

bool cb_game_finish(cb_game_frames *game, int32_t (*pid_of)(void *user, size_t layer), void *user,
                    cb_diag *diag) {
    cb_record_queue *ends = &game->ends;
    if (!join_steps(game, diag) || !cb_queue_restart(ends, diag)) {
        return false;
    }
    int32_t pid = 0;
    for (cb_record before = {0}; ends->has_next && source_of(&ends->next) != CB_FRAMES_MARKER;
         cb_queue_advance(ends)) {
        const cb_record *end = &ends->next;
        if (end->group != before.group) {
            pid =
                source_of(end) == CB_FRAMES_FENCES ? end->pid : pid_of(user, (uint32_t)end->group);
        }
        if (pid != 0 && has_wait(end)) {
            const cb_range wait = wait_of(end, &before);
            cb_sorter_add(
                &game->waits.sorter,
                (cb_record){.group = pid, .key = end->a, .a = wait.start_ns, .b = wait.end_ns});
        }
        before = *end;
    }
    return cb_sorter_check(&ends->sorter, diag);
}

typedef struct {
    cb_game_frames *game;
    cb_game_id id;
    cb_record end, before;
    cb_frame frame, previous;
    int64_t settings[SETTINGS]; /* DEQUEUE is the longest in this frame; UNKNOWN before any */
    int64_t paced_ns;           /* Swappy's target for this frame, or 0 */
    int64_t usual_ns; /* the wait for the last frame that was on time; UNKNOWN before one */
} cursor;

static bool start(cursor *at, cb_game_frames *game, cb_game_id id, cb_diag *diag) {
    *at = (cursor){.game = game, .id = id, .settings[DEQUEUE] = UNKNOWN, .usual_ns = UNKNOWN};
    return cb_queue_restart(&game->ends, diag) && cb_queue_restart(&game->pacing, diag) &&
           cb_queue_restart(&game->waits, diag);
}

static bool check(const cb_game_frames *game, cb_diag *diag) {
    return cb_sorter_check(&game->ends.sorter, diag) &&
           cb_sorter_check(&game->pacing.sorter, diag) &&
           cb_sorter_check(&game->waits.sorter, diag);
}

static bool take_end(cursor *at) {
    cb_record_queue *ends = &at->game->ends;
    const cb_game_id id = at->id;
    const int64_t group =
        group_of(id.source, id.source == CB_FRAMES_BUFFERS ? id.layer : (uint32_t)id.pid);
    while (cb_queue_seek(ends, group, INT64_MIN) && id.tid != 0 && ends->next.kind != id.tid) {
        cb_queue_advance(ends);
    }
    if (!cb_queue_seek(ends, group, INT64_MIN)) {
        return false;
    }
    at->before = at->end;
    at->end = ends->next;
    cb_queue_advance(ends);
    if (id.source == CB_FRAMES_MARKER) {
        /* A marker inside another, as queueBuffer always has, is the same frame. */
        for (; cb_queue_seek(ends, group, INT64_MIN) &&
               (ends->next.key == at->end.key || ends->next.b <= at->end.b);
             cb_queue_advance(ends)) {
            at->end.b = cb_later(at->end.b, ends->next.b);
        }
        at->end.a = at->end.key;
        at->end.key = at->end.b;
        at->end.name = at->before.name + 1;
    }
    return true;
}

static void follow_pacing(cursor *at) {
    cb_record_queue *pacing = &at->game->pacing;
    at->settings[DEQUEUE] = cb_earlier(at->settings[DEQUEUE], 0);
    for (; pacing->has_next && pacing->next.key < at->end.key; cb_queue_advance(pacing)) {
        if (pacing->next.kind == LOSSES) {
            at->settings[LOSSES]++;
        } else if (at->id.pid == 0 || pacing->next.pid == at->id.pid) {
            int64_t *setting = &at->settings[pacing->next.kind];
            *setting =
                pacing->next.kind == DEQUEUE ? cb_later(*setting, pacing->next.a) : pacing->next.a;
        }
    }
    const int64_t interval_ns =
        cb_time_clamp(at->settings[SWAP_INTERVAL] * at->settings[REFRESH_PERIOD]);
    at->paced_ns = interval_ns > 0 ? interval_ns : at->settings[SWAP_DURATION];
}

/* A marker's fence is the last one that its process queued in the frame. */
static void take_wait(cursor *at, cb_frame *frame) {
    cb_record_queue *waits = &at->game->waits;
    for (; cb_queue_seek(waits, frame->pid, frame->work.start_ns) &&
           waits->next.key <= frame->work.end_ns;
         cb_queue_advance(waits)) {
        frame->fenced = true;
        frame->queued_ns = waits->next.key;
        frame->gpu = (cb_range){waits->next.a, waits->next.b};
    }
}

/* All of the next frame but its verdict. */
static bool next_frame(cursor *at) {
    if (!take_end(at)) {
        return false;
    }
    follow_pacing(at);
    at->end.flags += (uint32_t)at->settings[LOSSES];
    const cb_record *end = &at->end, *before = &at->before;
    const bool buffer = at->id.source == CB_FRAMES_BUFFERS;
    const bool follows = before->group == end->group && before->flags == end->flags &&
                         (!buffer || end->name > before->name);
    const int64_t drawn_ns = buffer && end->b != UNKNOWN ? ready_ns(end) : end->key;
    const int64_t first_ns = end->a != UNKNOWN ? end->a : drawn_ns;
    at->previous = at->frame;
    at->frame = (cb_frame){
        .source = at->id.source,
        .pid = at->id.pid,
        .chosen = true,
        .token = end->name,
        .actual = {follows ? before->key : end->key, end->key},
        .work = {cb_earlier(follows ? at->previous.work.end_ns : first_ns, drawn_ns), drawn_ns},
        .presented = true,
        .dropped_before = follows && buffer ? end->name - before->name - 1 : 0};
    if (at->id.source == CB_FRAMES_MARKER) {
        take_wait(at, &at->frame);
    } else if (has_wait(end)) {
        at->frame.fenced = true;
        at->frame.queued_ns = end->a;
        at->frame.gpu = wait_of(end, before);
    }
    return true;
}

bool cb_game_find_target(cb_game_frames *game, cb_game_id id, int64_t *paced_ns, cb_diag *diag) {
    cb_sorter times = {0};
    uint64_t counts[2] = {0};
    int64_t medians[2] = {0};
    cursor at;
    bool ok = start(&at, game, id, diag);
    while (ok && next_frame(&at)) {
        const bool paced = at.paced_ns > 0;
        if (cb_range_ns(at.frame.actual) > 0) {
            cb_sorter_add(&times,
                          (cb_record){.group = paced,
                                      .key = paced ? at.paced_ns : cb_range_ns(at.frame.actual)});
            counts[paced]++;
        }
    }
    ok = ok && check(game, diag) && cb_sorter_rewind(&times, diag);
    cb_record time;
    for (uint64_t ranks[2] = {0}; ok && cb_sorter_next(&times, &time);) {
        medians[time.group] =
            ranks[time.group]++ == (counts[time.group] - 1) / 2 ? time.key : medians[time.group];
    }
    ok = ok && cb_sorter_check(&times, diag);
    cb_sorter_free(&times);
    game->target_ns = medians[0];
    *paced_ns = counts[1] >= counts[0] ? medians[1] : 0;
    return ok;
}

/* Whether it was ready one target after SurfaceFlinger took the buffer before. Where that one was
 * taken unfinished, or at an unknown time, its own pace stands in, with room for jitter. */
static bool was_ready(const cursor *at, int64_t target_ns) {
    const int64_t before_ns = at->previous.work.end_ns, latched_ns = at->before.c;
    return at->end.b != UNKNOWN &&
           at->frame.work.end_ns <=
               (latched_ns >= before_ns ? latched_ns : before_ns + target_ns / 8) + target_ns;
}

static cb_frame_cause find_cause(const cursor *at, int64_t target_ns) {
    const cb_frame *frame = &at->frame;
    if (frame->source == CB_FRAMES_BUFFERS &&
        (at->before.b != UNKNOWN && was_ready(at, target_ns))) {
        return CB_CAUSE_DISPLAY;
    }
    if (!frame->fenced) {
        return CB_CAUSE_UNKNOWN;
    }
    int64_t gpu_ns = cb_range_ns(frame->gpu);
    if (frame->source == CB_FRAMES_MARKER) {
        /* A marker is on the CPU, which a slow GPU holds up only in the next frame. */
        gpu_ns = cb_later(gpu_ns, cb_overlap_ns(at->previous.gpu, frame->work));
    }
    /* From one frame's fence to the next, the GPU either works or waits for the CPU. */
    const int64_t idle_ns = cb_range_ns(frame->work) - gpu_ns;
    const int64_t usual_ns = at->usual_ns != UNKNOWN ? at->usual_ns : gpu_ns;
    const bool gpu_grew_more = gpu_ns - usual_ns > idle_ns - (target_ns - usual_ns);
    if (gpu_ns > target_ns ? gpu_ns >= idle_ns : gpu_grew_more) {
        return CB_CAUSE_GPU;
    }
    /* A display that holds a buffer also makes the next frame queue late. Without buffer events,
     * the CPU is to blame only if the frame is too long even without its wait for a buffer. */
    const int64_t blocked_ns = at->settings[DEQUEUE];
    return frame->source == CB_FRAMES_BUFFERS ||
                   (blocked_ns != UNKNOWN && cb_range_ns(frame->work) - blocked_ns > target_ns)
               ? CB_CAUSE_CPU
               : CB_CAUSE_UNKNOWN;
}

bool cb_game_each(cb_game_frames *game, cb_game_id id, const char *layer, cb_frame_fn visit,
                  void *user, cb_diag *diag) {
    cursor at;
    if (!start(&at, game, id, diag)) {
        return false;
    }
    while (next_frame(&at)) {
        cb_frame *frame = &at.frame;
        const int64_t target_ns =
            at.paced_ns > 0 && !game->fixed_target ? at.paced_ns : game->target_ns;
        const int64_t length_ns = cb_range_ns(frame->actual);
        frame->layer = layer;
        if (length_ns > 0) {
            frame->expected = (cb_range){frame->actual.start_ns,
                                         cb_time_clamp(frame->actual.start_ns + target_ns)};
            frame->jank = length_ns > target_ns + target_ns / 2 ? CB_JANK_SLOW : CB_JANK_NONE;
        }
        if (cb_frame_janky(frame)) {
            frame->cause = find_cause(&at, target_ns);
        } else if (frame->fenced) {
            at.usual_ns = cb_earlier(cb_range_ns(frame->gpu), target_ns);
        }
        visit(user, frame);
    }
    return check(game, diag);
}

void cb_game_free(cb_game_frames *game) {
    cb_sorter_free(&game->steps);
    cb_sorter_free(&game->ends.sorter);
    cb_sorter_free(&game->pacing.sorter);
    cb_sorter_free(&game->waits.sorter);
}
