/* A reviewed config, rewritten to record the same on another device. */
#ifndef CB_BRIDGE_EXPLAIN_PORT_H
#define CB_BRIDGE_EXPLAIN_PORT_H

#include "bridge/explain/review.h"

typedef struct {
    const cb_review *review;
    cb_profile target;
    cb_plan plan;
    cb_selection selection;
    bool has_counters, by_names;
    CB_VEC(const char *) lost;
    CB_VEC(const char *) approximate;
    CB_VEC(const char *) changes; /* other than to the selection and the source names */
    cb_node *base;                /* everything but the selection */
    cb_arena arena;
} cb_port;

/* Borrows the review, and must not be copied. Free it either way. */
bool cb_port_build(cb_port *port, const cb_review *review, const char *device, cb_strings constants,
                   cb_diag *diag);
/* The config of a pass, counted from 0; NULL without memory. */
cb_node *cb_port_tree(cb_port *port, size_t pass);
void cb_port_free(cb_port *port);

#endif
