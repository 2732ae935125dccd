/* The names of a trace's processes and packages. */
#ifndef CB_BRIDGE_PERFETTO_PROCESSES_H
#define CB_BRIDGE_PERFETTO_PROCESSES_H

#include "base/arena.h"
#include "bridge/perfetto/interned.h"

/* Start from {0}. A pid that was reused keeps its last name. */
typedef struct {
    cb_map by_pid, by_layer, by_uid; /* to indexes of `names.texts` */
    cb_map pids;                     /* by name */
    cb_map owners;                   /* pids, by thread */
    cb_interned names;
} cb_processes;

bool cb_processes_feed(cb_processes *processes, const cb_packet *packet, cb_diag *diag);
/* After the last packet. An activity's layer names an app that is still listed as a zygote. */
bool cb_processes_note_layer(cb_processes *processes, int32_t pid, const char *layer,
                             cb_diag *diag);

/* The process whose name is in the layer's, or 0. */
int32_t cb_layer_pid(const cb_processes *processes, const char *layer);
bool cb_layer_names(const char *layer, const char *package);

/* 0 when unknown. */
int32_t cb_thread_pid(const cb_processes *processes, int32_t tid);

/* Both are "" when unknown. */
const char *cb_process_name(const cb_processes *processes, int32_t pid);
const char *cb_package_name(const cb_processes *processes, int32_t uid);
/* "name (pid 12)", or "pid 12". */
const char *cb_process_title(const cb_processes *processes, int32_t pid, cb_arena *arena);
/* `app` is a package, with its ":service" processes; a program's file name; or a pid. */
bool cb_process_is(const cb_processes *processes, int32_t pid, const char *app);
/* Whether any process or package has that name, whatever it drew. */
bool cb_processes_know(const cb_processes *processes, const char *app);
void cb_processes_free(cb_processes *processes);

#endif
