#include "bridge/device/adb/client.h"

#include "base/file.h"
#include "base/sys/clock.h"
#include "base/sys/process.h"
#include "base/sys/socket.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

/* A connected socket, or -1 and errno. */
static int connect_server(const cb_adb *adb) {
    const cb_adb_address *server = &adb->address;
    const int64_t deadline = cb_now() + adb->timeout_ns;
    return server->family == CB_ADB_TCP
               ? cb_socket_connect(server->local ? "127.0.0.1" : server->host, server->port,
                                   deadline)
               : cb_socket_connect_local(server->host, server->family == CB_ADB_ABSTRACT, deadline);
}

static bool fail_unreachable(const cb_adb *adb, cb_diag *diag) {
    return cb_fail(diag, "cannot reach the adb server at %s: %s. %s", adb->name,
                   cb_socket_error(errno),
                   adb->address.local ? "Run `adb start-server`"
                                      : "Start it there, or unset ADB_SERVER_SOCKET and "
                                        "ANDROID_ADB_SERVER_ADDRESS");
}

static bool fail_timeout(const cb_adb *adb, cb_diag *diag) {
    return cb_fail(diag,
                   "timed out: no answer through the adb server at %s within %s. Check the cable, "
                   "run `adb kill-server`, or raise --timeout",
                   adb->name, cb_format_duration(adb->timeout_ns).text);
}

static bool fail_lost(cb_diag *diag) {
    return cb_fail(diag, "connection lost: adb closed the connection. Check the cable");
}

static bool fail_protocol(const cb_adb *adb, cb_diag *diag) {
    return cb_fail(diag, "what answers at %s does not speak adb's protocol. Check the port",
                   adb->name);
}

/* Sends or receives exactly `size` bytes. */
static bool transfer(const cb_adb *adb, int fd, bool sending, char *bytes, size_t size,
                     cb_diag *diag) {
    int64_t deadline = cb_now() + adb->timeout_ns;
    for (size_t done = 0; done < size;) {
        if (!cb_wait_for(&(cb_watch){.socket = fd, .sending = sending}, 1, deadline)) {
            return fail_timeout(adb, diag);
        }
        const int64_t moved = sending ? cb_socket_send(fd, bytes + done, size - done)
                                      : cb_socket_receive(fd, bytes + done, size - done);
        if (moved < 0) {
            return fail_lost(diag);
        }
        done += (size_t)moved;
    }
    return true;
}

static bool send_and_free(const cb_adb *adb, int fd, cb_buf *message, cb_diag *diag) {
    bool ok = message->failed ? cb_fail_memory(diag)
                              : transfer(adb, fd, true, message->data, message->size, diag);
    cb_buf_free(message);
    return ok;
}

/* The caller frees the text. NULL on failure. */
static char *receive_text(const cb_adb *adb, int fd, cb_diag *diag) {
    char digits[4] = "";
    size_t size = 0;
    if (!transfer(adb, fd, false, digits, sizeof digits, diag) ||
        !(cb_adb_parse_length(digits, &size) || fail_protocol(adb, diag))) {
        return NULL;
    }
    char *text = calloc(size + 1, 1);
    if (text == NULL ? cb_fail_memory(diag) : transfer(adb, fd, false, text, size, diag)) {
        return text;
    }
    free(text);
    return NULL;
}

static bool request(const cb_adb *adb, int fd, const char *service, const char *argument,
                    cb_diag *diag) {
    if (strlen(argument) > CB_ADB_MAX_COMMAND) {
        return cb_fail(diag, "a command for the device is longer than %d bytes: %.60s...",
                       CB_ADB_MAX_COMMAND, argument);
    }
    cb_buf message = {0};
    cb_buf_printf(&message, "%04zx%s%s", strlen(service) + strlen(argument), service, argument);
    char status[5] = "";
    if (!send_and_free(adb, fd, &message, diag) || !transfer(adb, fd, false, status, 4, diag)) {
        return false;
    }
    if (!cb_equal(status, "FAIL")) {
        return cb_equal(status, "OKAY") || fail_protocol(adb, diag);
    }
    char *reason = receive_text(adb, fd, diag);
    if (reason != NULL) {
        cb_set_error(diag, CB_FAULT_FAILED, "adb refused: %.*s", (int)strcspn(reason, "\n"),
                     reason);
        free(reason);
    }
    return false;
}

static bool start_server(const cb_adb *adb, cb_diag *diag) {
    static const char *const argv[] = {"adb", "start-server", NULL};
    int log = cb_temporary_file(diag);
    if (log < 0) {
        return false;
    }
    cb_host_process process;
    int error = cb_host_start(&process, argv, (cb_strings){0}, log);
    bool ended = cb_host_wait(&process, cb_now() + adb->timeout_ns);
    cb_host_stop(&process);
    char said[512] = "";
    bool spoke = cb_read_at(log, said, sizeof said - 1, 0) > 0;
    cb_close(log);
    if (error != 0) {
        return cb_fail(diag,
                       "no adb: no server runs at %s, and `adb` cannot be started (%s). Install it "
                       "with `sudo apt install adb`, or put Android's platform-tools on PATH",
                       adb->name, strerror(error));
    }
    if (!ended) {
        return fail_timeout(adb, diag);
    }
    return process.status == 0 || cb_fail(diag, "`adb start-server` failed: %s",
                                          spoke ? cb_trim(said) : "no reason given");
}

bool cb_adb_open(cb_adb *adb, int64_t timeout_ns, cb_diag *diag) {
    *adb = (cb_adb){.timeout_ns = timeout_ns};
    cb_adb_address *address = &adb->address;
    if (!cb_adb_parse_address(getenv("ADB_SERVER_SOCKET"), getenv("ANDROID_ADB_SERVER_ADDRESS"),
                              getenv("ANDROID_ADB_SERVER_PORT"), address, diag)) {
        return false;
    }
    if (address->family == CB_ADB_TCP) {
        snprintf(adb->name, sizeof adb->name, "%s:%u", address->host, address->port);
    } else {
        snprintf(adb->name, sizeof adb->name, "%s", address->host);
    }
    int fd = connect_server(adb);
    if (fd >= 0) {
        cb_socket_close(fd);
        return true;
    }
    bool absent = errno == ECONNREFUSED || errno == ENOENT;
    return absent && address->local ? start_server(adb, diag) : fail_unreachable(adb, diag);
}

bool cb_adb_list(const cb_adb *adb, cb_arena *arena, cb_adb_devices *devices, cb_diag *diag) {
    const int fd = connect_server(adb);
    if (fd < 0) {
        return fail_unreachable(adb, diag);
    }
    const bool ok = cb_adb_list_on(adb, fd, arena, devices, diag);
    cb_socket_close(fd);
    return ok;
}

bool cb_adb_list_on(const cb_adb *adb, int fd, cb_arena *arena, cb_adb_devices *devices,
                    cb_diag *diag) {
    char *text = request(adb, fd, "host:devices-l", "", diag) ? receive_text(adb, fd, diag) : NULL;
    if (text == NULL) {
        return false;
    }
    *devices = cb_adb_parse_devices(arena, text);
    free(text);
    return !arena->failed || cb_fail_memory(diag);
}

bool cb_shell_open(cb_shell *shell, const cb_adb *adb, const char *serial, const char *command,
                   cb_diag *diag) {
    *shell = (cb_shell){0};
    const int fd = connect_server(adb);
    return fd < 0 ? fail_unreachable(adb, diag)
                  : cb_shell_open_on(shell, adb, fd, serial, command, diag);
}

bool cb_shell_open_on(cb_shell *shell, const cb_adb *adb, int fd, const char *serial,
                      const char *command, cb_diag *diag) {
    *shell = (cb_shell){.adb = adb, .fd = fd};
    if (!request(adb, shell->fd, "host:transport:", serial, diag)) {
        return false;
    }
    /* Version 2 keeps the two output streams apart, leaves bytes alone and gives the status. An
     * adbd without it closes the stream, as it does for any service that it does not know. */
    return request(adb, shell->fd, "shell,v2,raw:", command, diag) ||
           (cb_equal(diag->message, "adb refused: closed") &&
            cb_fail(diag,
                    "%s opens no shell: it is restarting, or its adbd lacks shell_v2, as before "
                    "Android 7. Perfetto needs Android 9 or later",
                    serial));
}

static void put_frame(cb_buf *out, cb_frame_kind kind, const char *bytes, size_t size) {
    uint8_t header[CB_FRAME_HEADER] = {(uint8_t)kind, (uint8_t)size, (uint8_t)(size >> 8)};
    cb_buf_append(out, header, sizeof header);
    cb_buf_append(out, bytes, size);
}

bool cb_shell_feed(cb_shell *shell, const char *bytes, size_t size, cb_diag *diag) {
    enum { PIECE = 4000 };
    cb_buf frames = {0};
    for (size_t at = 0; at < size; at += PIECE) {
        put_frame(&frames, CB_FRAME_STDIN, bytes + at, size - at < PIECE ? size - at : PIECE);
    }
    put_frame(&frames, CB_FRAME_CLOSE_STDIN, "", 0);
    return send_and_free(shell->adb, shell->fd, &frames, diag);
}

static bool take_frame(cb_shell *shell, const cb_shell_frame *frame, cb_diag *diag) {
    if (frame->kind == CB_FRAME_EXIT) {
        shell->exited = true;
        shell->status = (uint8_t)frame->payload[0];
    } else if (frame->kind == CB_FRAME_STDERR) {
        if (shell->err.size < CB_ADB_MAX_ERROR_OUTPUT) {
            cb_buf_append(&shell->err, frame->payload, frame->size);
        }
    } else if (shell->sink != NULL) {
        shell->sunk += frame->size;
        return fwrite(frame->payload, 1, frame->size, shell->sink) == frame->size ||
               cb_fail(diag, "cannot write what the device sent: %s", strerror(errno));
    } else if (shell->out.size + frame->size > CB_ADB_MAX_OUTPUT) {
        return cb_fail(diag, "the device printed more than %d bytes", CB_ADB_MAX_OUTPUT);
    } else {
        cb_buf_append(&shell->out, frame->payload, frame->size);
    }
    return !(shell->out.failed || shell->err.failed) || cb_fail_memory(diag);
}

bool cb_shell_read(cb_shell *shell, cb_diag *diag) {
    char bytes[64 * 1024];
    const int64_t size = cb_socket_receive(shell->fd, bytes, sizeof bytes);
    if (size <= 0) {
        return size == 0 || fail_lost(diag);
    }
    cb_buf *pending = &shell->pending;
    cb_buf_append(pending, bytes, (size_t)size);
    if (pending->failed) {
        return cb_fail_memory(diag);
    }
    size_t used = 0;
    cb_shell_frame frame;
    cb_frame_result result;
    while ((result = cb_adb_parse_frame(pending->data + used, pending->size - used, &frame)) ==
           CB_FRAME_WHOLE) {
        if (!take_frame(shell, &frame, diag)) {
            return false;
        }
        used += CB_FRAME_HEADER + frame.size;
    }
    cb_buf_drop_front(pending, used);
    return result == CB_FRAME_PARTIAL || fail_protocol(shell->adb, diag);
}

bool cb_shell_await(cb_shell *shell, int64_t deadline, cb_diag *diag) {
    return cb_wait_for(&(cb_watch){.socket = shell->fd}, 1, deadline)
               ? cb_shell_read(shell, diag)
               : fail_timeout(shell->adb, diag);
}

void cb_shell_close(cb_shell *shell) {
    if (shell->adb != NULL) {
        cb_socket_close(shell->fd);
    }
    cb_buf_free(&shell->out);
    cb_buf_free(&shell->err);
    cb_buf_free(&shell->pending);
    *shell = (cb_shell){0};
}
