/* The host's list of what is changed on one device. An entry is saved before its change is made,
 * so it outlives a crash. */
#ifndef CB_BRIDGE_DEVICE_JOURNAL_H
#define CB_BRIDGE_DEVICE_JOURNAL_H

#include "base/arena.h"
#include "base/array.h"

enum { CB_JOURNAL_VERSION = 1, CB_JOURNAL_MAX_BYTES = 1024 * 1024 };

typedef enum {
    CB_CHANGE_PROPERTY,
    CB_CHANGE_SETTING,
    CB_CHANGE_PROCESS,
    CB_CHANGE_TRACE,
    CB_CHANGE_SWITCH, /* a vendor's cb_device_switch */
    CB_CHANGE_FILE,   /* one that cbridge put there */
    CB_CHANGE_KINDS
} cb_change_kind;

const char *cb_change_kind_name(cb_change_kind kind);

/* A text that does not apply is NULL or "". */
typedef struct {
    cb_change_kind kind;
    const char *name;           /* of the property, setting or program; a trace's path */
    const char *before, *after; /* of a property or setting, as the device prints them */
    const char *boot;           /* these three name a process */
    int64_t pid, started;
    const char *file; /* a process's pid file; where on the host a trace belongs */
} cb_change;

/* Start from {0}. */
typedef struct {
    const char *path; /* NULL while closed */
    int lock;
    CB_VEC(cb_change) changes; /* oldest first */
    cb_arena arena;
} cb_journal;

/* Fails while another process has the device's journal open. Close it either way. */
bool cb_journal_open(cb_journal *journal, const char *device, cb_diag *diag);
/* Appends the entries of a saved journal. */
bool cb_journal_parse(cb_journal *journal, const char *name, const char *text, size_t size,
                      cb_diag *diag);
/* Both save. The change's texts must outlive the journal. */
bool cb_journal_add(cb_journal *journal, cb_change change, cb_diag *diag);
bool cb_journal_remove(cb_journal *journal, size_t index, cb_diag *diag);
void cb_journal_close(cb_journal *journal);

#endif
