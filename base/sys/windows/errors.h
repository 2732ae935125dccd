/* Windows' own calls, and their errors as errno has them. */
#ifndef CB_BASE_SYS_WINDOWS_ERRORS_H
#define CB_BASE_SYS_WINDOWS_ERRORS_H

#include <errno.h>
#include <stdbool.h>
#include <winsock2.h>

/* Gives `ok`, and sets errno from the last call where that is false. */
bool cb_windows_check(bool ok);

#endif
