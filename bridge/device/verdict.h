/* What became of each thing that a capture was asked for. */
#ifndef CB_BRIDGE_DEVICE_VERDICT_H
#define CB_BRIDGE_DEVICE_VERDICT_H

#include "base/arena.h"
#include "base/array.h"
#include "base/json.h"

/* From the best to the worst. */
typedef enum {
    CB_RECORDED,
    CB_ALL_ZERO,
    CB_LOST,
    CB_NEVER_SAMPLED,
    CB_NAME_MISMATCH,
    CB_UNSUPPORTED,
} cb_outcome;

typedef struct {
    const char *name;
    cb_outcome outcome;
    uint64_t samples;
    const char *detail; /* the cause and the remedy; NULL for none */
    bool counter;       /* what the capture is for, and not context around it */
} cb_verdict;

/* Start from {0}. Running out of memory sets arena.failed. */
typedef struct {
    CB_VEC(cb_verdict) list;
    cb_arena arena;
} cb_verdicts;

void cb_verdicts_add(cb_verdicts *verdicts, cb_verdict verdict);
/* Whether a counter holds something but zeros; without counters, whether any signal does. */
bool cb_verdicts_any_arrived(const cb_verdicts *verdicts);
void cb_verdicts_text(const cb_verdicts *verdicts, cb_buf *out);
void cb_verdicts_json(const cb_verdicts *verdicts, cJSON *array);
void cb_verdicts_free(cb_verdicts *verdicts);

#endif
