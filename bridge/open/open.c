/* Opens a trace in the Perfetto UI: makes the link, starts the browser and serves the file. */
#include "base/escape.h"
#include "base/json.h"
#include "base/path.h"
#include "base/sys/clock.h"
#include "base/sys/process.h"
#include "base/sys/socket.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/open/server.h"
#include "bridge/window/landmarks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define PUBLIC_UI "https://ui.perfetto.dev"
/* The only local port that the UI's content security policy lets it fetch from. */
enum { UI_PORT = 9001 };

/* Tracks are matched by their path in the UI, as queues have the names that their driver chose. */
static const char QUEUES[] = "^GPU > Hardware Queues > (?!.*Hardware Queues[^>]*$)";
static const char METRICS[] = "(^| > )(gpu\\.activity|gpu\\.utilization|gpu\\.clock\\.frequency|"
                              "gpu\\.memory\\.read\\.throughput|gpu\\.memory\\.write\\.throughput|"
                              "dsp\\.utilization|ddr\\.throughput|frame\\.rate)( \\[.*\\])?$";

typedef struct {
    const cbridge_open_options *options;
    cb_arena arena;
    cb_stream stream;
    const char *ui;
    cb_served served;
    cb_buf link;
} opening;

static bool choose_ui(opening *self, cb_diag *diag) {
    const char *ui = cb_given(self->options->ui) ? self->options->ui : PUBLIC_UI;
    const size_t scheme = cb_starts_with(ui, "https://")  ? 8
                          : cb_starts_with(ui, "http://") ? 7
                                                          : 0;
    const size_t host = strcspn(ui + scheme, "/");
    if (scheme == 0 || host == 0 ||
        ui[strspn(ui, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~:/[]")] !=
            '\0') {
        return cb_fail_usage(diag, "--ui takes an address such as http://localhost:10000, not '%s'",
                             ui);
    }
    self->ui = cb_arena_printf(&self->arena, "%s%s", ui, ui[scheme + host] == '\0' ? "/" : "");
    self->served.origin = cb_arena_span(&self->arena, ui, scheme + host);
    return true;
}

/* The link is the only way to the file: its path starts with a secret. The UI shows the rest. */
static bool name_file(opening *self, uint16_t port, cb_diag *diag) {
    uint64_t secret[2];
    if (!cb_random_bytes(secret, sizeof secret)) {
        return cb_fail(diag, "the system gives no random numbers: %s", strerror(errno));
    }
    cb_buf name = {0};
    cb_escape_url(&name, cb_base_name(self->stream.source.input.name));
    self->served.host = cb_arena_printf(&self->arena, "127.0.0.1:%u", port);
    self->served.target = cb_arena_printf(&self->arena, "/%016" PRIx64 "%016" PRIx64 "/%s",
                                          secret[0], secret[1], cb_buf_text(&name));
    cb_buf_free(&name);
    cb_buf_printf(&self->link, "%s#!/?url=", self->ui);
    cb_escape_url(&self->link, cb_arena_printf(&self->arena, "http://%s%s", self->served.host,
                                               self->served.target));
    return true;
}

static void add_pin(cJSON *commands, const char *pattern) {
    cJSON *command = cb_json_append_object(commands);
    cb_json_add_text(command, "id", "dev.perfetto.PinTracksByRegex");
    /* Without the second, the UI stops to ask for it. */
    cJSON_AddItemToObject(command, "args",
                          cJSON_CreateStringArray((const char *[]){pattern, "path"}, 2));
}

/* `pid` is 0 where no app is known. A process's group is named "NAME PID". */
static void put_pins(opening *self, int32_t pid) {
    cJSON *commands = cJSON_CreateArray();
    if (pid != 0) {
        add_pin(commands,
                cb_arena_printf(&self->arena, " %" PRId32 " > (Expected|Actual) Timeline$", pid));
    }
    add_pin(commands, QUEUES);
    add_pin(commands, METRICS);
    cb_buf json = {0};
    cb_json_print(commands, false, &json);
    cb_buf_puts(&self->link, "&startupCommands=");
    cb_escape_url(&self->link, json.data != NULL ? cb_trim(json.data) : "");
    self->link.failed |= json.failed;
    cb_buf_free(&json);
    cJSON_Delete(commands);
}

typedef struct {
    int32_t pid, best_pid;
    uint64_t count, best_count;
} busiest;

/* Frames come process by process. */
static void count_frame(void *user, const cb_frame *frame) {
    busiest *apps = user;
    if (frame->chosen) {
        apps->count = frame->pid == apps->pid ? apps->count + 1 : 1;
        apps->pid = frame->pid;
        if (apps->count > apps->best_count) {
            apps->best_pid = apps->pid;
            apps->best_count = apps->count;
        }
    }
}

/* The app is the janky frame's, or else the one that drew the most. The UI ignores a range that
 * leaves the trace, which a window never does. */
static bool put_view(opening *self, const cb_window_spec *spec, const cb_catalog *catalog,
                     cb_diag *diag) {
    cb_landmarks landmarks = {.spec = spec, .app = self->options->app};
    cb_device_info device = {0};
    cb_window window = {0};
    cb_frame frame = {0};
    busiest apps = {0};
    const bool ok = cb_device_info_load(&device, catalog, &(cbridge_device_options){0}, diag) &&
                    cb_landmarks_scan(&landmarks, &self->stream, &device, diag) &&
                    cb_landmarks_window(&landmarks, catalog, &window, &frame, diag) &&
                    cb_frames_each(&self->stream.frames, count_frame, &apps, diag);
    if (ok && spec->kind != CB_WINDOW_WHOLE && window.ranges.count > 0) {
        cb_buf_printf(&self->link, "&visStart=%" PRId64 "&visEnd=%" PRId64,
                      window.ranges.items[0].start_ns,
                      window.ranges.items[window.ranges.count - 1].end_ns);
    }
    put_pins(self, frame.pid != 0 ? frame.pid : apps.best_pid);
    cb_window_free(&window);
    cb_landmarks_free(&landmarks);
    cb_device_info_free(&device);
    return ok && (!(self->link.failed || self->arena.failed) || cb_fail_memory(diag));
}

/* An earlier `open` may be about to let go of the port. */
static int listen_on(uint16_t port, cb_diag *diag) {
    const int64_t deadline = cb_now() + 2 * CB_SECOND;
    int listener;
    while ((listener = cb_socket_listen(port)) < 0 && errno == EADDRINUSE && cb_now() < deadline) {
        cb_sleep(CB_POLL_INTERVAL);
    }
    if (listener < 0) {
        cb_fail(diag,
                "cannot serve the trace on port %u: %s. End any other `cbridge open` or "
                "`trace_processor --httpd`",
                port, cb_socket_error(errno));
    }
    return listener;
}

/* $BROWSER outranks the desktop's choice. What a browser prints is of no use here. */
static bool start_browser(const char *link, cb_host_process *browser) {
    const char *chosen = getenv("BROWSER");
    const int log = cb_open_unnamed(cb_temporary_folder());
    const bool ok =
        log >= 0 && (cb_given(chosen) ? cb_host_start(browser, (const char *[]){chosen, link, NULL},
                                                      (cb_strings){0}, log) == 0
                                      : cb_host_open_link(browser, link, log));
    if (log >= 0) {
        cb_close(log);
    }
    return ok;
}

static bool serve(opening *self, int listener, int64_t patience_ns, cb_diag *diag) {
    cb_host_process browser = {0};
    const bool started = !self->options->no_browser && start_browser(self->link.data, &browser);
    cb_inform(diag, "%s within %s:",
              started ? "Starting the browser. If no page appears, open this link"
                      : "Open this link in a browser on this machine",
              cb_format_duration(patience_ns).text);
    cb_buf_putc(&self->link, '\n');
    const bool ok =
        ((started && diag->results == NULL) ||
         cb_write_file(NULL, (cb_strings){&self->options->trace, 1}, &self->link, diag)) &&
        cb_serve_once(listener, &self->served, &self->stream.source.input, patience_ns, diag);
    cb_host_wait(&browser, 0);
    return ok;
}

static bool open_trace(opening *self, const cb_catalog *catalog, cb_diag *diag) {
    const cbridge_open_options *options = self->options;
    int64_t patience_ns = 120 * CB_SECOND;
    if (cb_given(options->timeout) && !(cb_parse_duration(options->timeout, &patience_ns) &&
                                        patience_ns > 0 && patience_ns <= 86400 * CB_SECOND)) {
        return cb_fail_usage(diag, "--timeout takes a time of up to a day, such as 30s, not '%s'",
                             options->timeout);
    }
    if (options->port > UINT16_MAX) {
        return cb_fail_usage(diag, "--port is at most %d", UINT16_MAX);
    }
    const uint16_t port = options->port != 0 ? (uint16_t)options->port : UI_PORT;
    cb_window_spec spec;
    if (!choose_ui(self, diag) || !cb_window_parse(options->window, &spec, diag) ||
        !cb_source_open(&self->stream.source, &(cbridge_source){.path = options->trace}, catalog,
                        diag)) {
        return false;
    }
    if (self->stream.source.reader != NULL) {
        return cb_fail(diag,
                       "%s: is not a Perfetto trace. `cbridge normalize` makes one from an export",
                       self->stream.source.input.name);
    }
    if (!name_file(self, port, diag) || !put_view(self, &spec, catalog, diag)) {
        return false;
    }
    const int listener = listen_on(port, diag);
    const bool ok = listener >= 0 && serve(self, listener, patience_ns, diag);
    if (listener >= 0) {
        cb_socket_close(listener);
    }
    return ok;
}

cbridge_status cbridge_open(cbridge *cb, const cbridge_open_options *options) {
    cb_diag *diag = cb_enter(cb);
    opening self = {.options = options};
    const bool ok = open_trace(&self, &cb->catalog, diag);
    cb_buf_free(&self.link);
    cb_stream_close(&self.stream);
    cb_arena_free(&self.arena);
    return cb_leave(cb, ok);
}
