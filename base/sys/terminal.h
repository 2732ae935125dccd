/* The terminal, and being interrupted from it. All but cb_is_terminal and cb_delete_if_killed
 * change the whole process, so only the command calls them. */
#ifndef CB_BASE_SYS_TERMINAL_H
#define CB_BASE_SYS_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* First of all: makes the standard streams safe to use, and sees to cb_delete_if_killed. */
void cb_start_program(void);

bool cb_is_terminal(FILE *stream);
/* A terminal that understands colours and cursor movements. */
bool cb_takes_escapes(FILE *stream);
/* False if the stream is no terminal, or has no size. */
bool cb_terminal_size(FILE *stream, size_t *columns, size_t *rows);

/* Waits for any key on a terminal, else for a line, or until cb_interrupted. `prompt` is called
 * once keys typed earlier are dropped. False at the end of the input. */
bool cb_wait_for_key(void (*prompt)(const void *user, bool terminal), const void *user);

/* The first Ctrl-C, or the like, then only prints `message` and makes cb_interrupted true. */
void cb_defer_interrupts(const char *message);
bool cb_interrupted(void);
/* Ends the process as the deferred interrupt would have, if there was one. */
void cb_obey_interrupt(void);

/* Lists a half-written file, or takes it off the list. The path is borrowed until then. */
void cb_delete_if_killed(const char *path, bool listed);
/* For the host's own handlers. Safe in a signal handler. */
void cb_delete_listed_files(void);

/* Whether the shell hands `*` and `?` on, so that the program must match them to files. */
extern const bool cb_shell_leaves_wildcards;

#endif
