/* What Android's commands print, as pure functions. */
#ifndef CB_BRIDGE_DEVICE_ANDROID_PARSER_H
#define CB_BRIDGE_DEVICE_ANDROID_PARSER_H

#include "base/arena.h"

/* One value from the listing of `getprop`; "" when it is not set. */
const char *cb_parse_property(cb_arena *arena, const char *listing, const char *name);

/* A process id is used again; with its start time it names one process until the next boot. */
typedef struct {
    int64_t pid, started;
} cb_process;

/* A line of /proc/PID/stat. False for anything else, and for a process that has ended. */
bool cb_parse_process(const char *text, cb_process *process);

/* /proc/uptime, which is BOOTTIME cut to hundredths of a second. */
bool cb_parse_uptime(const char *text, int64_t *ns);

/* The "GLES: maker, renderer, OpenGL ES 3.2 driver" line of `dumpsys SurfaceFlinger`. */
bool cb_parse_renderer(cb_arena *arena, const char *text, const char **renderer,
                       const char **driver);

/* The first text of that key in the output of `cmd gpu vkjson`; "" when there is none. */
const char *cb_parse_vulkan_text(cb_arena *arena, const char *text, const char *key);

#endif
