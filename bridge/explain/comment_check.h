/* An id that exists on two devices can mean two things, and its comment says which was meant.
 * Comments are free text, so one counts against its id only where it points to something else. */
#ifndef CB_BRIDGE_EXPLAIN_COMMENT_CHECK_H
#define CB_BRIDGE_EXPLAIN_COMMENT_CHECK_H

#include "bridge/explain/review.h"

/* Adds a problem for each comment that does not suit its id. */
void cb_check_comments(cb_review *review);
/* Removes from `root`, a copy of the reviewed config, the comments that hold for its device alone.
 */
void cb_drop_device_comments(const cb_review *review, cb_node *root, cb_arena *arena);

#endif
