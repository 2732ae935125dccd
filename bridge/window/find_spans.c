#include "bridge/window/find_spans.h"

#include "base/text.h"
#include "bridge/input/source_options.h"

#include <inttypes.h>
#include <stdlib.h>

/* Passes and submissions that may get more stages are kept by a hash of their ids. Those in flight
 * are few, and one that loses its place only ends early. */
enum { RECENT = 4096 };
static const int64_t LONGEST_SUBMISSION_NS = 1000000000;

typedef struct {
    cb_slice first; /* its end is that of all its stages so far */
    uint32_t span;
} open_pass;

typedef struct {
    cb_spans *spans;
    const cb_span_input *input;
    bool has_parts;   /* some stage is more than a container of passes */
    uint64_t outside; /* spans that --app or --window rules out */
    open_pass running[CB_MAX_OVERLAP];
    size_t running_count;
    open_pass *recent;
    cb_buf name;
} finder;

static size_t recent_at(uint64_t a, uint64_t b) {
    return (size_t)((a * UINT64_C(0x9e3779b97f4a7c15) + b) * UINT64_C(0xbf58476d1ce4e5b9) >> 40) %
           RECENT;
}

/* Work that names no process may be anyone's. */
static bool is_wanted(finder *self, int32_t pid, cb_range range) {
    const cb_frames *frames = self->input->frames;
    const bool wanted = (pid == 0 || !cb_given(frames->app) ||
                         cb_process_is(frames->processes, pid, frames->app)) &&
                        (self->input->window == NULL ||
                         cb_window_overlap(self->input->window, range.start_ns, range.end_ns) > 0);
    self->outside += !wanted;
    return wanted;
}

static cb_range range_of(const cb_slice *slice) {
    return (cb_range){slice->start_ns, slice->end_ns};
}

/* ---- Passes ---- */

static bool agree(uint64_t a, uint64_t b) { return a == b || a == 0 || b == 0; }

/* The running pass that the stage is a part of, or NULL. */
static const open_pass *enclosing(finder *self, const cb_slice *stage) {
    const open_pass *found = NULL;
    for (size_t i = self->running_count; i-- > 0;) {
        if (self->running[i].first.end_ns <= stage->start_ns) {
            self->running[i] = self->running[--self->running_count];
        }
    }
    for (size_t i = 0; i < self->running_count && !stage->whole_pass; i++) {
        const cb_slice *outer = &self->running[i].first;
        if (outer->end_ns >= stage->end_ns && outer->pid == stage->pid &&
            agree(outer->pass, stage->pass) && agree(outer->target, stage->target) &&
            (outer->whole_pass || (outer->queue == stage->queue && outer->kind != stage->kind))) {
            found = &self->running[i];
        }
    }
    return found;
}

/* A tiler runs a pass as a vertex stage and a later fragment stage. Where the stages do not number
 * the pass's runs, one ends when its first kind of stage comes again. */
static bool continues(const cb_slice *first, const cb_slice *stage) {
    return first->kind != NULL && first->pid == stage->pid &&
           first->submission == stage->submission && first->pass == stage->pass &&
           first->target == stage->target && first->instance == stage->instance &&
           stage->start_ns - first->end_ns < LONGEST_SUBMISSION_NS &&
           (stage->instance != 0 || (first->kind != stage->kind && !stage->whole_pass));
}

static const char *unnamed_pass(finder *self, const cb_slice *stage) {
    const char *target = cb_vulkan_name(self->input->vulkan, CB_VK_FRAMEBUFFER, stage->target,
                                        stage->pid, stage->start_ns);
    if (stage->target == 0 && stage->pass == 0) {
        return stage->name;
    }
    cb_buf_clear(&self->name);
    if (target != NULL) {
        cb_buf_printf(&self->name, "%s [%s]", stage->name, target);
    } else {
        cb_buf_printf(&self->name, "%s [%s0x%" PRIx64 "]", stage->name,
                      stage->target != 0 ? "" : "pass ",
                      stage->target != 0 ? stage->target : stage->pass);
    }
    return cb_buf_text(&self->name);
}

static bool pass_of(finder *self, const cb_slice *stage, uint32_t *span, cb_diag *diag) {
    const char *name = cb_vulkan_name(self->input->vulkan, CB_VK_RENDER_PASS, stage->pass,
                                      stage->pid, stage->start_ns);
    open_pass *recent =
        name != NULL ? &self->recent[recent_at(stage->pass ^ stage->target << 1,
                                               (uint64_t)stage->submission << 32 | stage->instance)]
                     : NULL;
    if (recent != NULL && continues(&recent->first, stage)) {
        *span = recent->span;
        recent->first.end_ns = cb_later(recent->first.end_ns, stage->end_ns);
        if (*span != CB_NO_SPAN) {
            CB_CHANGE(cb_span, &self->spans->spans, *span)->range.end_ns = recent->first.end_ns;
        }
        return true;
    }
    *span = CB_NO_SPAN;
    if (is_wanted(self, stage->pid, range_of(stage)) &&
        !cb_spans_add(self->spans, range_of(stage), name != NULL ? name : unnamed_pass(self, stage),
                      span, diag)) {
        return false;
    }
    if (recent != NULL) {
        *recent = (open_pass){*stage, *span};
    }
    return true;
}

static bool add_to_pass(void *user, const cb_slice *stage, cb_diag *diag) {
    finder *self = user;
    uint32_t span = CB_NO_SPAN;
    if (stage->end_ns == stage->start_ns ||
        (stage->container && !stage->whole_pass && self->has_parts) ||
        enclosing(self, stage) != NULL) {
        return true;
    }
    if (!pass_of(self, stage, &span, diag)) {
        return false;
    }
    if (self->running_count < CB_MAX_OVERLAP) {
        self->running[self->running_count++] = (open_pass){*stage, span};
    }
    return cb_spans_run(self->spans, CB_GPU_TIME, span, range_of(stage), false, diag);
}

static bool find_passes(finder *self, cb_diag *diag) {
    cb_stages *stages = self->input->stages;
    for (size_t i = 0; i < stages->kinds.count; i++) {
        const cb_slice *kind = &stages->kinds.items[i].slice;
        self->has_parts |= kind->end_ns > kind->start_ns && (!kind->container || kind->whole_pass);
    }
    self->recent = calloc(RECENT, sizeof *self->recent);
    return (self->recent != NULL || cb_fail_memory(diag)) &&
           cb_stages_each(stages, add_to_pass, self, diag) &&
           (!self->name.failed || cb_fail_memory(diag));
}

/* ---- Frames ---- */

/* What decides whose a submission is. They are kept by process and then time. */
typedef struct {
    int64_t from_ns;   /* work that ends before this is an earlier frame's */
    int64_t queued_ns; /* or 0 when unknown */
    int64_t done_ns;
    int32_t pid;
    uint32_t span;
} frame_owner;

typedef struct {
    cb_range range;
    uint64_t head; /* the index of its submission's first stage, which has the rest */
    int64_t last_ns, submitted_ns;
    int32_t pid;
    uint32_t span;
} frame_stage;

typedef struct {
    uint64_t id, head;
    int64_t time_ns;
    int32_t pid;
} submission;

typedef struct {
    finder *find;
    cb_sorter by_time;
    cb_pages owners, stages;
    submission submitted[RECENT], started[RECENT];
} frame_finder;

static void note_frame(void *user, const cb_frame *frame) {
    frame_finder *self = user;
    const bool game = frame->source != CB_FRAMES_TIMELINE,
               partial = cb_range_ns(frame->actual) == 0;
    const cb_range range = {partial ? frame->work.start_ns : frame->actual.start_ns,
                            frame->actual.end_ns};
    if (!frame->chosen || (!game && partial)) {
        return;
    }
    const bool marker = frame->source == CB_FRAMES_MARKER;
    frame_owner owner = {
        .from_ns = frame->work.start_ns -
                   (game && partial && !marker ? self->find->input->frames->target_ns : 0),
        .queued_ns = frame->fenced ? frame->queued_ns
                     : marker      ? range.end_ns
                                   : 0,
        .done_ns = marker && frame->fenced ? frame->gpu.end_ns : frame->work.end_ns,
        .pid = frame->pid,
        .span = CB_NO_SPAN};
    const frame_owner before = self->owners.count > 0
                                   ? CB_READ(frame_owner, &self->owners, self->owners.count - 1)
                                   : owner;
    owner.done_ns =
        before.pid == owner.pid ? cb_later(owner.done_ns, before.done_ns) : owner.done_ns;
    if (is_wanted(self->find, 0, range)) {
        cb_sorter_add(&self->by_time, (cb_record){.group = range.start_ns,
                                                  .key = range.end_ns,
                                                  .a = frame->work.start_ns,
                                                  .b = frame->work.end_ns,
                                                  .c = (int64_t)self->owners.count,
                                                  .pid = frame->pid,
                                                  .flags = partial});
    }
    *CB_APPEND(frame_owner, &self->owners) = owner;
}

static bool add_frames(frame_finder *self, cb_diag *diag) {
    cb_spans *spans = self->find->spans;
    cb_frames *frames = self->find->input->frames;
    cb_buf *name = &self->find->name;
    bool ok =
        cb_frames_each(frames, note_frame, self, diag) && cb_sorter_rewind(&self->by_time, diag);
    int64_t now_ns = INT64_MIN;
    for (cb_record frame; ok && cb_sorter_next(&self->by_time, &frame);) {
        const char *process = cb_process_name(frames->processes, frame.pid);
        uint32_t span = CB_NO_SPAN;
        cb_buf_clear(name);
        cb_buf_puts(name, "frame");
        if (frame.pid != frames->chosen.pid && cb_given(process)) {
            cb_buf_printf(name, " of %s", process);
        } else if (frame.pid != frames->chosen.pid) {
            cb_buf_printf(name, " of pid %" PRId32, frame.pid);
        }
        now_ns = cb_later(now_ns, frame.a);
        ok = cb_spans_add(spans, (cb_range){frame.group, frame.key}, cb_buf_text(name), &span,
                          diag) &&
             cb_spans_run(spans, CB_WALL_TIME, span, (cb_range){now_ns, frame.b}, false, diag);
        if (ok) {
            CB_CHANGE(cb_span, &spans->spans, span)->partial = frame.flags != 0;
            CB_CHANGE(frame_owner, &self->owners, (uint64_t)frame.c)->span = span;
        }
    }
    return ok && cb_sorter_check(&self->by_time, diag) && (!name->failed || cb_fail_memory(diag));
}

static bool is_submission(const submission *known, const cb_slice *stage) {
    return stage->submission != 0 && known->id == stage->submission &&
           agree((uint64_t)known->pid, (uint64_t)stage->pid) &&
           stage->start_ns - known->time_ns < LONGEST_SUBMISSION_NS;
}

static bool note_stage(void *user, const cb_slice *stage, cb_diag *diag) {
    frame_finder *self = user;
    (void)diag;
    cb_record_queue *submits = &self->find->input->vulkan->submits;
    for (; submits->has_next && submits->next.key <= stage->start_ns; cb_queue_advance(submits)) {
        const cb_record *next = &submits->next;
        self->submitted[recent_at(next->name, 0)] =
            (submission){next->name, 0, next->key, next->pid};
    }
    const submission *submitted = &self->submitted[recent_at(stage->submission, 0)];
    submission *started = &self->started[recent_at(stage->submission, (uint64_t)stage->pid)];
    if (is_submission(started, stage)) {
        frame_stage *head = CB_CHANGE(frame_stage, &self->stages, started->head);
        head->last_ns = cb_later(head->last_ns, stage->end_ns);
    } else {
        *started = (submission){stage->submission, self->stages.count, stage->start_ns, stage->pid};
    }
    *CB_APPEND(frame_stage, &self->stages) =
        (frame_stage){.range = range_of(stage),
                      .head = started->head,
                      .last_ns = stage->end_ns,
                      .submitted_ns = is_submission(submitted, stage) ? submitted->time_ns : 0,
                      .pid = stage->pid};
    return true;
}

/* The process's first frame that was not done before `time_ns`, or one that is not the process's.
 */
static uint64_t frame_from(frame_finder *self, int32_t pid, int64_t time_ns) {
    uint64_t low = 0, high = self->owners.count;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        const frame_owner owner = CB_READ(frame_owner, &self->owners, middle);
        if (owner.pid < pid || (owner.pid == pid && owner.done_ns < time_ns)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool owner_at(frame_finder *self, uint64_t index, int32_t pid, frame_owner *owner) {
    if (index < self->owners.count) {
        *owner = CB_READ(frame_owner, &self->owners, index);
    }
    return index < self->owners.count && owner->pid == pid;
}

/* A submission is the first frame's to be queued after it was made or, where that is not known, to
 * be done after it ended. */
static uint32_t owner_of(frame_finder *self, const frame_stage *head) {
    /* A stage can seem to end just after its fence, as the GPU's clock is not the CPU's. */
    enum { SKEW_NS = 500000 };
    const cb_frames *frames = self->find->input->frames;
    const int32_t pid = head->pid == 0 || frames->chosen.pid == 0 ? frames->chosen.pid : head->pid;
    const int64_t start_ns = head->range.start_ns;
    frame_owner owner, before;
    uint64_t at = frame_from(self, pid, head->submitted_ns);
    for (size_t ahead = 0; head->submitted_ns != 0 && ahead < CB_MAX_OVERLAP &&
                           owner_at(self, at, pid, &owner) && owner.queued_ns != 0;
         at++, ahead++) {
        if (owner.queued_ns >= head->submitted_ns) {
            return head->last_ns > owner.from_ns ? owner.span : CB_NO_SPAN;
        }
    }
    at = frame_from(self, pid, head->last_ns - cb_earlier((head->last_ns - start_ns) / 2, SKEW_NS));
    const bool found = owner_at(self, at, pid, &owner);
    /* Without a fence, a frame that began after the work did has not made it. */
    if (at > 0 && owner_at(self, at - 1, pid, &before) && before.done_ns > start_ns &&
        (before.queued_ns == 0 || before.queued_ns == before.done_ns) &&
        (!found || owner.from_ns > start_ns)) {
        return head->last_ns > before.from_ns ? before.span : CB_NO_SPAN;
    }
    return found && head->last_ns > owner.from_ns ? owner.span : CB_NO_SPAN;
}

static bool give_stages(frame_finder *self, cb_diag *diag) {
    const cb_span_input *input = self->find->input;
    bool ok = cb_queue_restart(&input->vulkan->submits, diag) &&
              cb_stages_each(input->stages, note_stage, self, diag) &&
              cb_sorter_check(&input->vulkan->submits.sorter, diag);
    for (uint64_t i = 0; ok && i < self->stages.count; i++) {
        const frame_stage stage = CB_READ(frame_stage, &self->stages, i);
        const uint32_t span = stage.head == i
                                  ? owner_of(self, &stage)
                                  : CB_READ(frame_stage, &self->stages, stage.head).span;
        CB_CHANGE(frame_stage, &self->stages, i)->span = span;
        ok = cb_spans_run(self->find->spans, CB_GPU_TIME, span, stage.range, false, diag);
    }
    return ok;
}

static bool find_frames(finder *find, cb_diag *diag) {
    frame_finder *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return cb_fail_memory(diag);
    }
    self->find = find;
    const bool ok = add_frames(self, diag) && give_stages(self, diag) &&
                    cb_pages_check(&self->owners, diag) && cb_pages_check(&self->stages, diag);
    cb_sorter_free(&self->by_time);
    cb_pages_free(&self->owners);
    cb_pages_free(&self->stages);
    free(self);
    return ok;
}

/* ---- Markers ---- */

bool cb_span_markers_want(const cb_by *by, const char *name) {
    return by->kind == CB_BY_MARKER && cb_name_matches(by->marker, name);
}

bool cb_span_markers_add(cb_span_markers *markers, const cb_slice *slice, cb_diag *diag) {
    cb_span span = {0};
    if (slice->end_ns <= slice->start_ns) {
        markers->instants += !slice->unfinished;
        return true;
    }
    if (!cb_span_name(&markers->names, slice->name, &span, diag)) {
        return false;
    }
    cb_sorter_add(&markers->sorted, (cb_record){.group = cb_time_clamp(slice->start_ns),
                                                .key = -cb_time_clamp(slice->end_ns),
                                                .a = span.number,
                                                .b = slice->tid,
                                                .pid = slice->pid,
                                                .name = span.name,
                                                .flags = slice->depth});
    return true;
}

void cb_span_markers_free(cb_span_markers *markers) {
    cb_sorter_free(&markers->sorted);
    cb_interned_free(&markers->names);
    *markers = (cb_span_markers){0};
}

static bool is_nested(finder *self, const cb_slice *marker) {
    bool nested = false;
    for (size_t i = self->running_count; i-- > 0;) {
        const cb_slice *outer = &self->running[i].first;
        nested |= outer->end_ns >= marker->end_ns && outer->pid == marker->pid &&
                  outer->tid == marker->tid && outer->depth < marker->depth;
        if (outer->end_ns <= marker->start_ns) {
            self->running[i] = self->running[--self->running_count];
        }
    }
    if (!nested && self->running_count < CB_MAX_OVERLAP) {
        self->running[self->running_count++].first = *marker;
    }
    return nested;
}

static bool add_busy_time(void *user, const cb_slice *stage, cb_diag *diag) {
    return cb_spans_run(user, CB_GPU_TIME, CB_NO_SPAN, range_of(stage), false, diag);
}

/* A marker owns no stages, but can say how long the GPU ran during it. */
static bool measure_busy_time(cb_spans *spans, cb_stages *stages, cb_diag *diag) {
    cb_pages *busy = &spans->times[CB_GPU_TIME].pieces;
    if (!cb_stages_each(stages, add_busy_time, spans, diag) || !cb_spans_finish(spans, diag)) {
        return false;
    }
    const cb_range covered = {
        CB_READ(cb_piece, busy, 0).range.start_ns,
        CB_READ(cb_piece, busy, busy->count - (busy->count > 0)).range.end_ns};
    for (uint64_t i = 0, first = 0; i < spans->spans.count && busy->count > 0; i++) {
        cb_span *span = CB_CHANGE(cb_span, &spans->spans, i);
        /* Outside the time that stages cover, none is not known to be idle. */
        span->busy_ns = cb_overlap_ns(span->range, covered) > 0 ? 0 : -1;
        while (first < busy->count &&
               CB_READ(cb_piece, busy, first).range.end_ns <= span->range.start_ns) {
            first++;
        }
        for (uint64_t at = first;
             at < busy->count && CB_READ(cb_piece, busy, at).range.start_ns < span->range.end_ns;
             at++) {
            span->busy_ns += cb_overlap_ns(span->range, CB_READ(cb_piece, busy, at).range);
        }
    }
    return true;
}

static bool find_markers(finder *self, cb_span_markers *markers, cb_diag *diag) {
    cb_spans *spans = self->spans;
    spans->names = markers->names;
    markers->names = (cb_interned){0};
    bool ok = cb_sorter_rewind(&markers->sorted, diag);
    for (cb_record record; ok && cb_sorter_next(&markers->sorted, &record);) {
        const cb_slice marker = {.start_ns = record.group,
                                 .end_ns = -record.key,
                                 .pid = record.pid,
                                 .tid = (int32_t)record.b,
                                 .depth = record.flags};
        uint32_t span = CB_NO_SPAN;
        ok = !is_wanted(self, marker.pid, range_of(&marker)) ||
             (cb_spans_append(
                  spans,
                  (cb_span){.range = range_of(&marker), .number = record.a, .name = record.name},
                  &span, diag) &&
              cb_spans_run(spans, CB_WALL_TIME, span, range_of(&marker), is_nested(self, &marker),
                           diag));
    }
    return ok && cb_sorter_check(&markers->sorted, diag) &&
           measure_busy_time(spans, self->input->stages, diag);
}

static bool refuse(const finder *self, const cb_span_markers *markers, cb_diag *diag) {
    const cb_by *by = &self->spans->by;
    if (self->outside > 0) {
        return cb_fail(diag, "--by %s: --app or --window leaves out all %" PRIu64 " spans",
                       by->text, self->outside);
    }
    if (by->kind == CB_BY_FRAME) {
        return cb_fail(diag, "--by frame finds no frames; record " CB_FRAMES_ADVICE
                             ", or give --frames marker:NAME");
    }
    if (by->kind == CB_BY_PASS) {
        return cb_fail(
            diag,
            "--by pass finds no GPU stages; record gpu.renderstages, or merge a profiler's stages");
    }
    if (markers->instants > 0) {
        return cb_fail(diag,
                       "--by %s finds only instants, which have no length; for the time between "
                       "them, give --by frame --frames %s",
                       by->text, by->text);
    }
    return cb_fail(diag,
                   "--by %s finds no slice of that name; record an app's markers with `cbridge "
                   "config --app PACKAGE`",
                   by->text);
}

/* Time is shared out on one GPU, whose counters must not be given to another's stages. */
static bool find_gpu(cb_spans *spans, const cb_stages *stages, cb_diag *diag) {
    for (size_t i = 0; i < stages->kinds.count && spans->by.kind != CB_BY_MARKER; i++) {
        const int32_t gpu_id = stages->kinds.items[i].slice.gpu_id;
        if (i > 0 && gpu_id != spans->gpu_id) {
            return cb_fail(
                diag,
                "--by %s needs the stages of one GPU, but there are some of GPUs %" PRId32
                " and %" PRId32,
                spans->by.text, spans->gpu_id, gpu_id);
        }
        spans->gpu_id = gpu_id;
    }
    return true;
}

bool cb_find_spans(cb_spans *spans, const cb_span_input *input, cb_span_markers *markers,
                   cb_diag *diag) {
    finder self = {.spans = spans, .input = input};
    const bool ok = find_gpu(spans, input->stages, diag) &&
                    (spans->by.kind == CB_BY_PASS    ? find_passes(&self, diag)
                     : spans->by.kind == CB_BY_FRAME ? find_frames(&self, diag)
                                                     : find_markers(&self, markers, diag)) &&
                    cb_spans_finish(spans, diag) &&
                    (spans->spans.count > 0 || refuse(&self, markers, diag));
    free(self.recent);
    cb_buf_free(&self.name);
    return ok;
}
