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

#endif
