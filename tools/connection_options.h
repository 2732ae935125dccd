/* The options that choose a connected device, shared by `probe`, `record` and `doctor`. */
#ifndef CB_TOOLS_CONNECTION_OPTIONS_H
#define CB_TOOLS_CONNECTION_OPTIONS_H

#include "tools/cli.h"

extern const cli_option cli_connection_options[];
cbridge_connection cli_connection(const cli_args *args);

#endif
