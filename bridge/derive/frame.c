#include "bridge/derive/frame.h"

#include "base/array.h"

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
    if (frame->jank == CB_JANK_SLOW) {
        cb_buf_puts(out, "Over 1.5 Times the Target");
    } else if (frame->jank >> (CB_COUNT_OF(NAMES) + 1) != 0) {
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
    if (frame->source == CB_FRAMES_BUFFERS && frame->jank != 0) {
        return frame->cause == CB_CAUSE_DISPLAY ? CB_BUDGET_LATE : CB_BUDGET_WITHIN;
    }
    if ((frame->jank & (CB_JANK_SF_CPU | CB_JANK_SF_GPU)) != 0) {
        return CB_BUDGET_OVER;
    }
    if ((frame->jank & (CB_JANK_SF_SCHEDULING | CB_JANK_DISPLAY_HAL)) != 0) {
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

const char *cb_frame_cause_name(cb_frame_cause cause) {
    static const char *const NAMES[] = {"unknown", "gpu", "cpu", "display"};
    return NAMES[cause];
}

const char *cb_frame_source_name(cb_frame_source source) {
    static const char *const NAMES[] = {"", "frametimeline", "buffers", "fences", "marker"};
    return NAMES[source];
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
