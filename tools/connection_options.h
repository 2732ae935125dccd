/* What `probe`, `record` and `doctor` share: choosing a device, and Ctrl-C while it is changed. */
#ifndef CB_TOOLS_CONNECTION_OPTIONS_H
#define CB_TOOLS_CONNECTION_OPTIONS_H

#include "base/sys/terminal.h"
#include "tools/cli.h"

extern const cli_option cli_connection_options[];
cbridge_connection cli_connection(const cli_args *args);

/* From now on a signal only sets a mark, so that the device can be put back. A second one of its
 * kind ends the program, and leaves that to the next run. */
void cli_defer_signals(void);

#endif
