/* Hands one file, once, to one web origin, on loopback. */
#ifndef CB_BRIDGE_OPEN_SERVER_H
#define CB_BRIDGE_OPEN_SERVER_H

#include "base/file.h"

enum { CB_MAX_REQUEST_BYTES = 16 << 10 };

typedef struct {
    const char *host;   /* "127.0.0.1:9001" */
    const char *target; /* the file's path in its URL */
    const char *origin; /* of the page that may read it */
} cb_served;

typedef enum {
    CB_REQUEST_UNFINISHED,
    CB_REQUEST_FILE,
    CB_REQUEST_PREFLIGHT, /* a browser asks whether the page may reach this machine */
    CB_REQUEST_UNKNOWN,
    CB_REQUEST_FORBIDDEN,
} cb_request_kind;

/* `text` is all that has arrived of an HTTP request. */
cb_request_kind cb_judge_request(const cb_served *served, const char *text);

/* Answers requests until the whole file has been sent. `patience_ns` bounds the wait for the
 * request, and each stall in sending. */
bool cb_serve_once(int listener, const cb_served *served, const cb_input *file, int64_t patience_ns,
                   cb_diag *diag);

#endif
