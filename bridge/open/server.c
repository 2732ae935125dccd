#include "bridge/open/server.h"

#include "base/match.h"
#include "base/sys/clock.h"
#include "base/sys/socket.h"
#include "base/text.h"

#include <inttypes.h>

/* Browsers open connections in advance and leave them silent, so several wait at once. */
enum { CONNECTIONS = 8 };

/* `name` is between a line end and a colon. True also where the request has no such header. */
static bool header_agrees(const char *text, const char *end, const char *name, const char *value) {
    for (const char *at = text; (at = cb_find_caseless(at, name)) != NULL && at < end;) {
        at += strlen(name);
        at += strspn(at, " \t");
        if (!cb_starts_with(at, value) || at[strlen(value)] != '\r') {
            return false;
        }
    }
    return true;
}

cb_request_kind cb_judge_request(const cb_served *served, const char *text) {
    const char *end = strstr(text, "\r\n\r\n");
    if (end == NULL) {
        return CB_REQUEST_UNFINISHED;
    }
    /* A page elsewhere shows in Origin, or in Host if its name was pointed at this machine. One
     * that shows in neither does not know the target, and cannot read the answer. */
    if (!header_agrees(text, end, "\r\nhost:", served->host) ||
        !header_agrees(text, end, "\r\norigin:", served->origin)) {
        return CB_REQUEST_FORBIDDEN;
    }
    const char *target = text + strcspn(text, " ");
    if (*target++ != ' ' || !cb_starts_with(target, served->target) ||
        target[strlen(served->target)] != ' ') {
        return CB_REQUEST_UNKNOWN;
    }
    return cb_starts_with(text, "GET ")       ? CB_REQUEST_FILE
           : cb_starts_with(text, "OPTIONS ") ? CB_REQUEST_PREFLIGHT
                                              : CB_REQUEST_UNKNOWN;
}

typedef struct {
    const cb_served *served;
    const cb_input *file;
    int64_t patience_ns;
    cb_watch watches[CONNECTIONS + 1]; /* the listener is last */
    cb_buf requests[CONNECTIONS];
    size_t accepted;
} server;

static bool send_all(const server *self, int socket, const char *bytes, size_t size) {
    for (int64_t sent; size > 0; bytes += sent, size -= (size_t)sent) {
        if (!cb_wait_for(&(cb_watch){.socket = socket, .sending = true}, 1,
                         cb_now() + self->patience_ns) ||
            (sent = cb_socket_send(socket, bytes, size)) < 0) {
            return false;
        }
    }
    return true;
}

static bool send_head(const server *self, int socket, cb_request_kind kind) {
    static const char *const STATUS[] = {[CB_REQUEST_FILE] = "200 OK",
                                         [CB_REQUEST_PREFLIGHT] = "200 OK",
                                         [CB_REQUEST_UNKNOWN] = "404 Not Found",
                                         [CB_REQUEST_FORBIDDEN] = "403 Forbidden"};
    cb_buf head = {0};
    cb_buf_printf(&head,
                  "HTTP/1.1 %s\r\nContent-Length: %" PRIu64 "\r\nConnection: close\r\n"
                  "Content-Type: application/octet-stream\r\nCache-Control: no-store\r\n",
                  STATUS[kind], kind == CB_REQUEST_FILE ? self->file->size : 0);
    if (kind != CB_REQUEST_FORBIDDEN) {
        cb_buf_printf(
            &head,
            "Access-Control-Allow-Origin: %s\r\nAccess-Control-Allow-Private-Network: true\r\n",
            self->served->origin);
    }
    cb_buf_puts(&head, "\r\n");
    const bool ok = !head.failed && send_all(self, socket, head.data, head.size);
    cb_buf_free(&head);
    return ok;
}

static bool send_file(const server *self, int socket) {
    char block[64 << 10];
    int64_t size = 0;
    for (uint64_t done = 0; done < self->file->size; done += (uint64_t)size) {
        const uint64_t left = self->file->size - done;
        size = cb_read_at(self->file->fd, block, left < sizeof block ? (size_t)left : sizeof block,
                          done);
        if (size <= 0 || !send_all(self, socket, block, (size_t)size)) {
            return false;
        }
    }
    return true;
}

static void hang_up(server *self, size_t index) {
    if (self->watches[index].socket >= 0) {
        cb_socket_close(self->watches[index].socket);
    }
    self->watches[index] = (cb_watch){.socket = -1};
    cb_buf_free(&self->requests[index]);
}

/* True once the file is delivered. A page that is reloaded halfway may ask again. */
static bool listen_to(server *self, size_t index) {
    const int socket = self->watches[index].socket;
    cb_buf *request = &self->requests[index];
    char bytes[4096];
    const int64_t size = cb_socket_receive(socket, bytes, sizeof bytes);
    cb_buf_append(request, bytes, size > 0 ? (size_t)size : 0);
    const cb_request_kind kind = cb_judge_request(self->served, cb_buf_text(request));
    const bool delivered = kind != CB_REQUEST_UNFINISHED && send_head(self, socket, kind) &&
                           kind == CB_REQUEST_FILE && send_file(self, socket);
    if (kind != CB_REQUEST_UNFINISHED || size < 0 || request->size > CB_MAX_REQUEST_BYTES) {
        hang_up(self, index);
    }
    return delivered;
}

bool cb_serve_once(int listener, const cb_served *served, const cb_input *file, int64_t patience_ns,
                   cb_diag *diag) {
    server self = {.served = served, .file = file, .patience_ns = patience_ns};
    for (size_t i = 0; i <= CONNECTIONS; i++) {
        self.watches[i].socket = i < CONNECTIONS ? -1 : listener;
    }
    const int64_t deadline = cb_now() + patience_ns;
    bool delivered = false;
    while (!delivered && cb_wait_for(self.watches, CONNECTIONS + 1, deadline)) {
        for (size_t i = 0; i < CONNECTIONS && !delivered; i++) {
            delivered = self.watches[i].ready && listen_to(&self, i);
        }
        if (self.watches[CONNECTIONS].ready) {
            const size_t oldest = self.accepted++ % CONNECTIONS;
            hang_up(&self, oldest);
            self.watches[oldest].socket = cb_socket_accept(listener);
        }
    }
    for (size_t i = 0; i < CONNECTIONS; i++) {
        hang_up(&self, i);
    }
    return delivered ||
           cb_fail(diag,
                   "%s: no browser fetched it within %s. Run this again and open the link on this "
                   "machine, and let the page reach the local network if the browser asks",
                   file->name, cb_format_duration(patience_ns).text);
}
