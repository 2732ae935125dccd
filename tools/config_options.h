/* The options that say what to record, shared by `config` and `record`. */
#ifndef CB_TOOLS_CONFIG_OPTIONS_H
#define CB_TOOLS_CONFIG_OPTIONS_H

#include "tools/cli.h"

extern const cli_option cli_capture_options[];

/* Prints a usage error and is false on a bad value. */
bool cli_capture(const cli_args *args, cbridge_capture_options *capture);

#endif
