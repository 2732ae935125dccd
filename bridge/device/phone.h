/* One connected device, and commands in its shell. */
#ifndef CB_BRIDGE_DEVICE_PHONE_H
#define CB_BRIDGE_DEVICE_PHONE_H

#include "bridge/device/adb/client.h"
#include "bridge/device/journal.h"
#include "bridge/device/usb.h"
#include "cbridge.h"

enum { CB_ANDROID_9 = 28, CB_ANDROID_11 = 30 }; /* API levels */

/* Start from {0}, and do not move it. */
typedef struct {
    cb_adb adb;
    const char *serial;
    /* How a command in a message starts, so that it reaches this device among those attached. */
    const char *adb_words, *restore_words;
    const char *properties; /* as they were at the start */
    const char *boot;       /* differs after a restart */
    uint32_t sdk;
    cb_shell reply;     /* of the last command */
    cb_journal journal; /* changes.h opens it */
    cb_arena arena;
} cb_phone;

/* All three steps below, with any trouble as the error. Close the phone either way. */
bool cb_phone_connect(cb_phone *phone, const cbridge_connection *connection, cb_diag *diag);
void cb_phone_close(cb_phone *phone);

bool cb_phone_list(cb_phone *phone, const cbridge_connection *connection, cb_adb_devices *listed,
                   cb_diag *diag);
bool cb_phone_choose(cb_phone *phone, const cbridge_connection *connection, cb_adb_devices listed,
                     cb_trouble *trouble);
bool cb_phone_identify(cb_phone *phone, cb_diag *diag);

/* "" when it is not set. */
const char *cb_phone_property(cb_phone *phone, const char *name);

/* A script is the program's own text. All other text goes in `words`, which the script sees as
 * "$1", "$2" and so on, and which no shell reads as code. */
typedef struct {
    const char *script;
    cb_strings words;
} cb_command;

#define CB_SCRIPT(text) ((cb_command){.script = (text)})
#define CB_COMMAND(text, ...)                                                                      \
    ((cb_command){(text),                                                                          \
                  {(const char *[]){__VA_ARGS__}, CB_COUNT_OF(((const char *[]){__VA_ARGS__}))}})

/* Starts it. Close the shell either way. */
bool cb_phone_open_shell(const cb_phone *phone, cb_command command, cb_shell *shell, cb_diag *diag);
/* Runs it to its end, into phone->reply. A status other than 0 is no failure. */
bool cb_phone_run(cb_phone *phone, cb_command command, cb_diag *diag);
/* The same, and gives its output without the last line end. */
bool cb_phone_ask(cb_phone *phone, cb_command command, const char **answer, cb_diag *diag);
/* The same for a question that can go unanswered. If the command hangs while the device still
 * responds, this warns, and the answer is "" with a status above 1. */
bool cb_phone_try(cb_phone *phone, cb_command command, const char **answer, cb_diag *diag);
/* Its last words, for an error message. */
const char *cb_phone_complaint(cb_phone *phone, const cb_shell *shell);
/* Copies a file of the device to the host, whole or not at all. */
bool cb_phone_pull(cb_phone *phone, const char *from, uint64_t size, const char *to, cb_diag *diag);
/* 0 for a file that is not there. */
bool cb_phone_file_size(cb_phone *phone, const char *path, uint64_t *size, cb_diag *diag);

#endif
