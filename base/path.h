/* Names of files, and the contents of folders. */
#ifndef CB_BASE_PATH_H
#define CB_BASE_PATH_H

#include "base/sys/files.h"

/* What follows the last separator. */
const char *cb_base_name(const char *path);
/* From the base name's last dot, else the empty end of the path. */
const char *cb_extension(const char *path);
/* The paths of all that the folder holds, in the order of their bytes. False with errno. */
bool cb_list_folder(cb_arena *arena, const char *folder, cb_strings *paths);
/* The files that * and ? match, in any name of the path and any case, as Windows' users expect of
 * a program. Without any, the pattern itself. */
cb_strings cb_match_files(cb_arena *arena, const char *pattern);

#endif
