#include "bridge/derive/frames.h"

#include "base/text.h"
#include "bridge/input/source_options.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_SURFACES = 1 << 17, MAX_FPS = 10000, LISTED_SURFACES = 12 };

bool cb_frame_options_parse(const char *frames, const char *target_fps, cb_frame_options *options,
                            cb_diag *diag) {
    *options = (cb_frame_options){0};
    double fps = 0;
    if (cb_given(target_fps) &&
        (!cb_parse_double(target_fps, &fps) || fps < 0.01 || fps > MAX_FPS)) {
        return cb_fail_usage(diag, "--target-fps takes frames a second, such as 60, not '%s'",
                             target_fps);
    }
    options->target_ns = fps > 0 ? llround(1e9 / fps) : 0;
    if (!cb_given(frames)) {
        return true;
    }
    options->marker = cb_after_word(frames, "marker");
    options->source = cb_given(options->marker) ? CB_FRAMES_MARKER : CB_FRAMES_NONE;
    for (cb_frame_source source = CB_FRAMES_TIMELINE; source < CB_FRAMES_MARKER; source++) {
        options->source =
            cb_same_name(frames, cb_frame_source_name(source)) ? source : options->source;
    }
    return options->source != CB_FRAMES_NONE ||
           cb_fail_usage(diag,
                         "--frames takes marker:NAME, frametimeline, buffers or fences, not '%s'",
                         frames);
}

/* The one for all of a process's threads, which also notes whether it is SurfaceFlinger. */
static cb_game_id process_id(int32_t pid) {
    return (cb_game_id){.source = CB_FRAMES_FENCES, .pid = pid};
}

static cb_surface surface_at(const cb_frames *frames, cb_game_id id) {
    size_t index = 0;
    return cb_map_get(&frames->surface_index, &id, sizeof id, &index)
               ? frames->surfaces.items[index]
               : (cb_surface){0};
}

/* Adds the count and the marks of `seen` to its surface. */
static bool note_surface(cb_frames *frames, cb_surface seen, cb_diag *diag) {
    size_t index = frames->surfaces.count;
    if (!cb_map_get(&frames->surface_index, &seen.id, sizeof seen.id, &index)) {
        if (index == MAX_SURFACES) {
            return cb_fail(diag, "more than the limit of %d layers and threads draw frames",
                           MAX_SURFACES);
        }
        if (!CB_PUSH(frames->surfaces, (cb_surface){.id = seen.id, .pid = seen.id.pid}) ||
            !cb_map_put(&frames->surface_index, &seen.id, sizeof seen.id, index)) {
            return cb_fail_memory(diag);
        }
    }
    cb_surface *surface = &frames->surfaces.items[index];
    surface->count += seen.count;
    surface->last_ns = cb_later(surface->last_ns, cb_time_clamp(seen.last_ns));
    surface->render_thread |= seen.render_thread;
    surface->flinger |= seen.flinger;
    return true;
}

/* Markers are atrace or track events, which each have their own sign of a loss. */
static bool note_marker_loss(cb_frames *frames, const cb_packet *packet) {
    int64_t lost_ns = 0;
    size_t seen = 0;
    if (cb_read_marker_loss(packet, &lost_ns)) {
        cb_game_add_loss(&frames->game, lost_ns);
    }
    if (packet->kind != CB_PACKET_TRACK_EVENT || !packet->timed || packet->losses == 0 ||
        (cb_map_get(&frames->losses, &packet->sequence, sizeof packet->sequence, &seen) &&
         seen == packet->losses)) {
        return true;
    }
    cb_game_add_loss(&frames->game, cb_time_clamp(packet->time_ns));
    return cb_map_put(&frames->losses, &packet->sequence, sizeof packet->sequence, packet->losses);
}

bool cb_frames_feed(cb_frames *frames, const cb_packet *packet, cb_diag *diag) {
    cb_timeline_event event;
    cb_buffer_event buffer;
    size_t layer = 0;
    if (cb_read_timeline_event(packet, &event)) {
        const bool app = event.kind == CB_ACTUAL_SURFACE;
        if (app && !cb_interned_text(&frames->layers, event.layer, &layer, diag)) {
            return false;
        }
        cb_timeline_add_event(&frames->timeline, &event, cb_time_clamp(packet->time_ns), layer);
        return app ? note_surface(
                         frames,
                         (cb_surface){.id = {CB_FRAMES_TIMELINE, (uint32_t)layer, event.pid, 0},
                                      .count = 1},
                         diag)
                   : event.kind != CB_ACTUAL_DISPLAY ||
                         note_surface(frames,
                                      (cb_surface){.id = process_id(event.pid), .flinger = true},
                                      diag);
    }
    if (frames->options.source == CB_FRAMES_MARKER && !note_marker_loss(frames, packet)) {
        return cb_fail_memory(diag);
    }
    if (cb_read_buffer_event(packet, &buffer)) {
        if (buffer.step == CB_BUFFER_INCOMPLETE) {
            frames->incomplete++;
            return true;
        }
        if (!cb_interned_text(&frames->layers, buffer.layer, &layer, diag)) {
            return false;
        }
        cb_game_add_buffer(&frames->game, &buffer, layer, packet->losses);
        return buffer.step != CB_BUFFER_PRESENTED ||
               note_surface(frames,
                            (cb_surface){.id = {CB_FRAMES_BUFFERS, (uint32_t)layer, 0, 0},
                                         .count = 1,
                                         .last_ns = buffer.time_ns},
                            diag);
    }
    return true;
}

static bool is_marker(const cb_frames *frames, const char *name) {
    return frames->options.source == CB_FRAMES_MARKER &&
           cb_name_matches(frames->options.marker, name);
}

bool cb_frames_want(const cb_frames *frames, const char *slice_name) {
    return cb_timeline_thread(slice_name) != CB_THREADS || cb_game_wants(slice_name) ||
           is_marker(frames, slice_name);
}

bool cb_frames_add_slice(cb_frames *frames, const cb_slice *slice, cb_diag *diag) {
    const cb_game_id thread = {CB_FRAMES_FENCES, 0, slice->pid, slice->tid};
    cb_timeline_add_slice(&frames->timeline, slice);
    if (is_marker(frames, slice->name) && !slice->unfinished) {
        cb_game_add_marker(&frames->game, slice);
        if (!note_surface(frames,
                          (cb_surface){.id = {CB_FRAMES_MARKER, 0, slice->pid, 0},
                                       .count = 1,
                                       .last_ns = slice->end_ns},
                          diag)) {
            return false;
        }
    }
    if (cb_game_add_fence(&frames->game, slice)) {
        frames->fence_count++;
        return note_surface(frames, (cb_surface){.id = process_id(slice->pid), .count = 1}, diag) &&
               (slice->tid == 0 ||
                note_surface(frames,
                             (cb_surface){.id = thread, .count = 1, .last_ns = slice->end_ns},
                             diag));
    }
    return cb_timeline_thread(slice->name) != CB_THREAD_RENDER ||
           note_surface(frames, (cb_surface){.id = thread, .render_thread = true}, diag);
}

bool cb_frames_add_counter(cb_frames *frames, const cb_atrace_counter *counter, cb_diag *diag) {
    cb_game_add_counter(&frames->game, counter);
    return !cb_bytes_equal(counter->name, "VSYNC-app") ||
           note_surface(frames, (cb_surface){.id = process_id(counter->pid), .flinger = true},
                        diag);
}

uint64_t cb_frames_fences(const cb_frames *frames, int32_t pid) {
    return surface_at(frames, process_id(pid)).count;
}

static const char *layer_of(const cb_frames *frames, const cb_surface *surface) {
    return surface->id.source <= CB_FRAMES_BUFFERS ? frames->layers.texts.items[surface->id.layer]
                                                   : "";
}

/* Buffer events name no process. FrameTimeline may have their layer, as "TX - LAYER". */
static bool find_owners(cb_frames *frames, cb_diag *diag) {
    for (size_t i = 0; i < frames->surfaces.count; i++) {
        cb_surface *surface = &frames->surfaces.items[i];
        const char *layer = layer_of(frames, surface);
        if (surface->id.source == CB_FRAMES_BUFFERS && surface->pid == 0) {
            surface->pid = cb_layer_pid(frames->processes, layer);
        }
        if (surface->id.source != CB_FRAMES_TIMELINE) {
            continue;
        }
        const char *bare = cb_starts_with(layer, "TX - ") ? layer + strlen("TX - ") : layer;
        size_t index = 0;
        if (!cb_processes_note_layer(frames->processes, surface->pid, layer, diag) ||
            !cb_interned_text(&frames->layers, (cb_bytes){(const uint8_t *)bare, strlen(bare)},
                              &index, diag)) {
            return false;
        }
        const cb_game_id buffers = {CB_FRAMES_BUFFERS, (uint32_t)index, 0, 0};
        if (cb_map_get(&frames->surface_index, &buffers, sizeof buffers, &index)) {
            frames->surfaces.items[index].pid = surface->pid;
            frames->surfaces.items[index].timeline_count += surface->count;
        }
    }
    return true;
}

/* Fence markers already give the waits of a process that has them. */
static int32_t waiting_pid(void *user, size_t layer) {
    const int32_t pid =
        surface_at(user, (cb_game_id){CB_FRAMES_BUFFERS, (uint32_t)layer, 0, 0}).pid;
    return cb_frames_fences(user, pid) == 0 ? pid : 0;
}

static bool is_apps(const cb_frames *frames, const cb_surface *surface) {
    if (cb_given(frames->app)) {
        return cb_process_is(frames->processes, surface->pid, frames->app) ||
               (surface->id.source == CB_FRAMES_BUFFERS &&
                cb_layer_names(layer_of(frames, surface), frames->app));
    }
    return surface->id.source != CB_FRAMES_FENCES ||
           !(surface_at(frames, process_id(surface->pid)).flinger ||
             cb_process_is(frames->processes, surface->pid, "surfaceflinger"));
}

static bool is_timed(const cb_surface *surface) {
    return surface->render_thread || surface->timeline_count * 2 > surface->count;
}

/* The app's surface that drew most. With `untimed`, of those that FrameTimeline does not follow. */
static cb_surface busiest(const cb_frames *frames, cb_frame_source source, bool untimed) {
    cb_surface best = {0};
    for (size_t i = 0; i < frames->surfaces.count; i++) {
        const cb_surface *each = &frames->surfaces.items[i];
        if (each->id.source == source && each->count > best.count &&
            (source != CB_FRAMES_FENCES || each->id.tid != 0) && !(untimed && is_timed(each)) &&
            is_apps(frames, each)) {
            best = *each;
        }
    }
    return best;
}

/* A process counts its fences across all its surfaces, which its threads tell apart; but an engine
 * may also queue one surface's buffers from whichever thread is free. */
static cb_surface busiest_fences(const cb_frames *frames, bool untimed) {
    const cb_surface thread = busiest(frames, CB_FRAMES_FENCES, untimed);
    const cb_surface process = surface_at(frames, process_id(thread.pid));
    uint64_t others = 0;
    for (size_t i = 0; i < frames->surfaces.count; i++) {
        const cb_surface *each = &frames->surfaces.items[i];
        others += each->id.source == CB_FRAMES_FENCES && each->pid == thread.pid &&
                          each->id.tid != 0 && each->id.tid != thread.id.tid && !each->render_thread
                      ? each->count
                      : 0;
    }
    return thread.count > 0 && others * 2 > thread.count ? process : thread;
}

static cb_surface choose(const cb_frames *frames, const cb_surface *timeline) {
    const cb_frame_source asked = frames->options.source;
    if (asked != CB_FRAMES_NONE) {
        return asked == CB_FRAMES_FENCES ? busiest_fences(frames, false)
                                         : busiest(frames, asked, false);
    }
    cb_surface game = busiest(frames, CB_FRAMES_BUFFERS, timeline->count > 0);
    const cb_surface fences = busiest_fences(frames, timeline->count > 0);
    /* Buffers say more, unless they are only an overlay's or mostly lost. */
    game = game.count * 2 >= fences.count ? game : fences;
    return game.count > timeline->count + 1 ? game : *timeline;
}

/* A layer that is made anew differs only after its '#'. An overlay may draw on while a game hangs.
 */
static int64_t last_drawn_ns(const cb_frames *frames, const cb_surface *game) {
    const char *layer = layer_of(frames, game);
    int64_t last_ns = game->last_ns;
    for (size_t i = 0; i < frames->surfaces.count; i++) {
        const cb_surface *each = &frames->surfaces.items[i];
        if (each->id.source == game->id.source && !is_timed(each) &&
            ((game->pid != 0 && each->pid == game->pid) ||
             (cb_given(frames->app) && is_apps(frames, each)) ||
             (cb_given(layer) &&
              strncmp(layer_of(frames, each), layer, strcspn(layer, "#") + 1) == 0))) {
            last_ns = cb_later(last_ns, each->last_ns);
        }
    }
    return last_ns;
}

static bool refuse_source(const cb_frames *frames, const char *file, cb_diag *diag) {
    static const char *const NEEDS[] = {
        [CB_FRAMES_TIMELINE] = "the data source android.surfaceflinger.frametimeline",
        [CB_FRAMES_BUFFERS] = "the data source android.surfaceflinger.frame",
        [CB_FRAMES_FENCES] = "the atrace category gfx",
        [CB_FRAMES_MARKER] = "an app's markers with `cbridge config --app PACKAGE`"};
    const cb_frame_source source = frames->options.source;
    const bool marker = source == CB_FRAMES_MARKER, app = cb_given(frames->app);
    return cb_fail(diag, "%s: --frames %s%s%s finds no frames%s%s; record %s", file,
                   cb_frame_source_name(source), marker ? ":" : "",
                   marker ? frames->options.marker : "", app ? " of " : "", app ? frames->app : "",
                   NEEDS[source]);
}

/* A misspelt app must not read as one without jank. */
static bool check_app(cb_frames *frames, const char *file, cb_diag *diag) {
    cb_buf list = {0};
    cb_map listed = {0};
    for (size_t i = 0, unused; i < frames->surfaces.count && listed.count < LISTED_SURFACES; i++) {
        const cb_surface *each = &frames->surfaces.items[i];
        const char *layer = layer_of(frames, each);
        const int64_t key = each->pid != 0 ? each->pid : -(int64_t)each->id.layer;
        if ((each->count == 0 && !each->flinger) ||
            cb_map_get(&listed, &key, sizeof key, &unused) ||
            !cb_map_put(&listed, &key, sizeof key, 0)) {
            continue;
        }
        cb_buf_join(&list, ", ",
                    each->pid != 0 ? cb_process_title(frames->processes, each->pid, &frames->arena)
                                   : "a process");
        if (cb_given(layer) && !cb_given(cb_process_name(frames->processes, each->pid))) {
            cb_buf_printf(&list, " with the layer '%s'", layer);
        }
    }
    bool ok = true;
    const bool named = frames->processes->by_pid.count > 0;
    if (listed.count > 0 && named && cb_processes_know(frames->processes, frames->app)) {
        cb_warn(diag,
                "%s: has no frames of %s, so its frame counts are unknown; for a game, record "
                "android.surfaceflinger.frame or the atrace category gfx",
                file, frames->app);
    } else if (listed.count > 0 && !named) {
        ok = cb_fail(
            diag, "%s: names no processes, so give --app a pid in place of %s; it has frames of %s",
            file, frames->app, cb_buf_text(&list));
    } else if (listed.count > 0) {
        ok = cb_fail(diag, "%s: has no frames of --app %s; it has frames of %s", file, frames->app,
                     cb_buf_text(&list));
    }
    cb_buf_free(&list);
    cb_map_free(&listed);
    return ok;
}

/* `--app surfaceflinger` takes the display's frames for the app's. */
static bool wants_display(const cb_frames *frames) {
    for (size_t i = 0; cb_given(frames->app) && i < frames->surfaces.count; i++) {
        if (frames->surfaces.items[i].flinger && is_apps(frames, &frames->surfaces.items[i])) {
            return frames->timeline.actual_count > 0 &&
                   frames->options.source <= CB_FRAMES_TIMELINE;
        }
    }
    return false;
}

static bool set_target(cb_frames *frames, const char *file, cb_diag *diag) {
    int64_t paced_ns = 0;
    if (frames->chosen.source <= CB_FRAMES_TIMELINE) {
        if (frames->chosen.source == CB_FRAMES_TIMELINE && frames->options.target_ns > 0) {
            cb_warn(diag,
                    "%s: FrameTimeline's frames have their own deadlines, so the target frame rate "
                    "is not used",
                    file);
        }
        return true;
    }
    frames->game.target_ns = frames->options.target_ns;
    frames->game.fixed_target = frames->options.target_ns > 0;
    if (!frames->game.fixed_target &&
        !cb_game_find_target(&frames->game, frames->chosen, &paced_ns, diag)) {
        return false;
    }
    frames->target_ns = paced_ns > 0 ? paced_ns : frames->game.target_ns;
    frames->target_source = frames->game.fixed_target ? "given"
                            : paced_ns > 0            ? "swappy"
                                                      : "median";
    return true;
}

bool cb_frames_finish(cb_frames *frames, const char *file, cb_diag *diag) {
    if (!find_owners(frames, diag) || !cb_timeline_finish(&frames->timeline, diag) ||
        !cb_game_finish(&frames->game, waiting_pid, frames, diag)) {
        return false;
    }
    if (frames->incomplete > 0) {
        cb_warn(diag,
                "%s: skipped %" PRIu64 " buffer event%s without a time, a type or a frame number",
                file, frames->incomplete, cb_plural(frames->incomplete));
    }
    const cb_surface timeline = busiest(frames, CB_FRAMES_TIMELINE, false);
    const cb_surface best = wants_display(frames) ? (cb_surface){.id.source = CB_FRAMES_TIMELINE}
                                                  : choose(frames, &timeline);
    frames->chosen = best.id;
    frames->chosen.pid = best.pid;
    frames->layer = best.id.source == CB_FRAMES_BUFFERS ? layer_of(frames, &best) : "";
    frames->note = frames->target_source = "";
    if (best.id.source == CB_FRAMES_NONE) {
        return frames->options.source != CB_FRAMES_NONE
                   ? refuse_source(frames, file, diag)
                   : !cb_given(frames->app) || check_app(frames, file, diag);
    }
    frames->last_ns = last_drawn_ns(frames, &best);
    if (best.id.source != CB_FRAMES_TIMELINE && timeline.count > 0 &&
        frames->options.source == CB_FRAMES_NONE) {
        frames->note = cb_arena_printf(
            &frames->arena,
            "the frames are the %" PRIu64
            " %s of %s, which drew most; FrameTimeline has only %" PRIu64 ", of the layer %s",
            best.count, cb_frame_source_name(best.id.source),
            cb_given(frames->layer) ? frames->layer
                                    : cb_process_title(frames->processes, best.pid, &frames->arena),
            timeline.count, layer_of(frames, &timeline));
        cb_inform(diag, "%s: %s", file, frames->note);
    }
    return (!frames->arena.failed || cb_fail_memory(diag)) && set_target(frames, file, diag);
}

typedef struct {
    const cb_frames *frames;
    cb_frame_fn visit;
    void *user;
} visitor;

static void mark_chosen(void *user, const cb_frame *frame) {
    const visitor *to = user;
    const cb_frames *frames = to->frames;
    cb_frame marked = *frame;
    marked.chosen =
        frames->chosen.source == CB_FRAMES_TIMELINE &&
        (cb_given(frames->app) ? cb_process_is(frames->processes, frame->pid, frames->app)
                               : !frame->display);
    to->visit(to->user, &marked);
}

bool cb_frames_each(cb_frames *frames, cb_frame_fn visit, void *user, cb_diag *diag) {
    visitor to = {frames, visit, user};
    return cb_timeline_each(&frames->timeline, &frames->layers, &frames->game.waits, mark_chosen,
                            &to, diag) &&
           (frames->chosen.source <= CB_FRAMES_TIMELINE ||
            cb_game_each(&frames->game, frames->chosen, frames->layer, visit, user, diag));
}

void cb_frames_free(cb_frames *frames) {
    cb_timeline_free(&frames->timeline);
    cb_game_free(&frames->game);
    cb_interned_free(&frames->layers);
    free(frames->surfaces.items);
    cb_map_free(&frames->surface_index);
    cb_map_free(&frames->losses);
    cb_arena_free(&frames->arena);
}
