/* Whether a comment suits the counter that it is about. Comments are free text, so one counts
 * against its id only where it points to another counter or metric. */
#ifndef CB_BRIDGE_EXPLAIN_COMMENT_CHECK_H
#define CB_BRIDGE_EXPLAIN_COMMENT_CHECK_H

#include "bridge/explain/review.h"

enum { CB_LONGEST_COMMENT = 400 };

typedef enum { CB_SAYS_NOTHING, CB_AGREES, CB_DISAGREES } cb_agreement;

typedef struct {
    char text[CB_LONGEST_COMMENT + 1];
} cb_phrase;

typedef struct {
    const cb_review *review;
    const cb_descriptor *descriptor;
    cb_map by_name; /* letters of a name, with and without its unit, to the spec */
    bool generated; /* cbridge wrote the config, so a quoted name is exact */
} cb_judge;

/* Trimmed, and cut to fit. */
cb_phrase cb_phrase_of(const char *text, size_t size);

/* "145: Read Total" gives "Read Total" and its id; NULL for a comment that starts otherwise. */
const char *cb_after_id(const char *comment, uint64_t *id);

/* Without memory it sets arena->failed. */
void cb_judge_start(cb_judge *c, const cb_review *review, cb_arena *arena);
void cb_judge_free(cb_judge *c);
/* The device's counter of that name, forgiving punctuation and a missing unit. */
bool cb_judge_find(const cb_judge *c, const char *name, size_t *spec);
/* `spec` may be CB_NO_SPEC. When it disagrees, `claim` is the part of the comment that does. */
cb_agreement cb_judge_comment(const cb_judge *c, size_t spec, const char *comment,
                              cb_phrase *claim);

#endif
