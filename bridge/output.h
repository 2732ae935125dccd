/* What an output's name says about its format. */
#ifndef CB_BRIDGE_OUTPUT_H
#define CB_BRIDGE_OUTPUT_H

#include "base/diag.h"
#include "cbridge.h"

/* The formats that an operation writes, its default first. */
#define CB_FORMATS(...) ((const cbridge_format[]){__VA_ARGS__, CBRIDGE_FORMAT_DEFAULT})

/* Settles `*format`: the one that was asked for, else the one that the extension of `path` names,
 * else the default. Any format that is not in `written` is a usage error. `path` may be NULL. */
bool cb_choose_format(cbridge_format *format, const char *path, const cbridge_format *written,
                      cb_diag *diag);
/* For a trace: refuses a name that promises another format. */
bool cb_check_trace_name(const char *path, cb_diag *diag);

#endif
