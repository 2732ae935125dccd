/* A review, for people and for scripts. */
#ifndef CB_BRIDGE_EXPLAIN_EXPLANATION_H
#define CB_BRIDGE_EXPLAIN_EXPLANATION_H

#include "base/json.h"
#include "bridge/explain/review.h"

void cb_explanation_text(cb_review *review, const char *config_name, bool markdown, cb_buf *out);
/* For the caller to delete. */
cJSON *cb_explanation_json(cb_review *review, const char *config_name);
void cb_json_add_texts(cJSON *object, const char *key, const char *const *texts, size_t count);

#endif
