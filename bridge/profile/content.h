/* Tells profiles, dumps, configs and traces apart by their first bytes. */
#ifndef CB_BRIDGE_PROFILE_CONTENT_H
#define CB_BRIDGE_PROFILE_CONTENT_H

#include "base/file.h"

typedef enum {
    CB_CONTENT_JSON,
    CB_CONTENT_TEXT,
    CB_CONTENT_MESSAGE, /* protobuf with more than the one field of a trace */
    CB_CONTENT_TRACE,
    CB_CONTENT_OTHER,
} cb_content;

/* Replaces an archive with its one file, and text with UTF-8. Refuses an empty input. */
bool cb_content_of(cb_input *input, cb_content *content, cb_diag *diag);

#endif
