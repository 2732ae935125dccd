/* Changing a device so that it can be put back. */
#ifndef CB_BRIDGE_DEVICE_CHANGES_H
#define CB_BRIDGE_DEVICE_CHANGES_H

#include "bridge/device/phone.h"

#define CB_TRACING_SWITCH "persist.traced.enable"

/* Reserves the device for this process, and reads what an earlier one left changed. */
bool cb_changes_open(cb_phone *phone, cb_diag *diag);
/* Connects, opens, and puts back what was left. Close the phone either way. */
bool cb_changes_begin(cb_phone *phone, const cbridge_connection *connection, cb_diag *diag);
/* Puts everything back after work that ended as `ok` says, and keeps that work's error. */
bool cb_changes_end(cb_phone *phone, bool ok, cb_diag *diag);
/* Puts back the journal's changes from that index on, newest first. */
bool cb_changes_undo(cb_phone *phone, size_t from, cb_diag *diag);

/* Sets a property, a global setting or a switch. `refusal` is NULL, or what the device said
 * instead. */
bool cb_change_value(cb_phone *phone, cb_change_kind kind, const char *name, const char *value,
                     const char **refusal, cb_diag *diag);

/* A program that runs on the device. Start from {0}; release with cb_shell_close. */
typedef struct {
    cb_shell shell;
    cb_change entry;
    int64_t released_ns; /* the host's time, from before the command began */
    bool unstoppable;    /* the device refused to interrupt it */
} cb_job;

typedef struct {
    const char *name;
    cb_command command;  /* must end in `exec`, so that the program is the process that was noted */
    const cb_buf *input; /* may be NULL */
    const char *pid_file; /* one that the program writes and may leave; may be NULL */
} cb_job_request;

bool cb_job_start(cb_phone *phone, const cb_job_request *request, cb_job *job, cb_diag *diag);
/* Sends SIGINT, unless it has ended. */
bool cb_job_interrupt(cb_phone *phone, cb_job *job, cb_diag *diag);

/* Notes a trace that is about to be written on the device. Undoing that moves it to `host_path`,
 * or beside it if that exists, or deletes it where that is "". */
bool cb_trace_expect(cb_phone *phone, const char *path, const char *host_path, cb_diag *diag);
/* Deletes it from the device, once it is on the host or not wanted. */
bool cb_trace_delete(cb_phone *phone, const char *path, cb_diag *diag);

#endif
