/* --expect: whether a config gives what its user thinks it gives. */
#ifndef CB_BRIDGE_EXPLAIN_EXPECT_H
#define CB_BRIDGE_EXPLAIN_EXPECT_H

#include "bridge/explain/review.h"

/* Adds a problem for each of `terms`, as --metrics takes them, that the config does not give. */
bool cb_check_expected(cb_review *review, cb_strings terms, cb_diag *diag);

#endif
