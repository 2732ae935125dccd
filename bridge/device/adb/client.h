/* A client of the adb server. No call waits longer than the client's time-out. */
#ifndef CB_BRIDGE_DEVICE_ADB_CLIENT_H
#define CB_BRIDGE_DEVICE_ADB_CLIENT_H

#include "base/buffer.h"
#include "bridge/device/adb/parser.h"

enum {
    CB_ADB_MAX_COMMAND = 4000,            /* what every adbd takes */
    CB_ADB_MAX_OUTPUT = 32 * 1024 * 1024, /* of a command whose output is kept in memory */
    CB_ADB_MAX_ERROR_OUTPUT = 64 * 1024,  /* the rest is dropped */
};

typedef struct {
    cb_adb_address address;
    char name[272]; /* for messages */
    int64_t timeout_ns;
} cb_adb;

/* Finds the server through the environment, and has `adb` start one if none runs. */
bool cb_adb_open(cb_adb *adb, int64_t timeout_ns, cb_diag *diag);
bool cb_adb_list(const cb_adb *adb, cb_arena *arena, cb_adb_devices *devices, cb_diag *diag);
/* The same on a connection that the caller made, and keeps. */
bool cb_adb_list_on(const cb_adb *adb, int fd, cb_arena *arena, cb_adb_devices *devices,
                    cb_diag *diag);

/* A command that runs in a device's shell. Closing it early sends the command SIGHUP. */
typedef struct {
    const cb_adb *adb; /* NULL when closed */
    int fd;
    cb_buf out, err;
    FILE *sink; /* if set, takes standard output instead of `out` */
    uint64_t sunk;
    bool exited;
    int status;
    cb_buf pending;
} cb_shell;

/* Close the shell whether or not this succeeds. */
bool cb_shell_open(cb_shell *shell, const cb_adb *adb, const char *serial, const char *command,
                   cb_diag *diag);
/* The same on a connection that the caller made, which the shell takes over. */
bool cb_shell_open_on(cb_shell *shell, const cb_adb *adb, int fd, const char *serial,
                      const char *command, cb_diag *diag);
/* Sends all of the command's standard input, and closes that. */
bool cb_shell_feed(cb_shell *shell, const char *bytes, size_t size, cb_diag *diag);
/* Whether more can arrive. */
static inline bool cb_shell_is_live(const cb_shell *shell) {
    return shell->adb != NULL && !shell->exited;
}
/* Takes in what has arrived, without waiting. */
bool cb_shell_read(cb_shell *shell, cb_diag *diag);
/* The same, but waits for something until the deadline, which is an error. */
bool cb_shell_await(cb_shell *shell, int64_t deadline, cb_diag *diag);
/* Safe on a zeroed or closed shell. */
void cb_shell_close(cb_shell *shell);

#endif
