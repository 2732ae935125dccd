/* Taking one file out of a zip or tar archive, with libarchive. */
#ifndef CB_BASE_ARCHIVE_H
#define CB_BASE_ARCHIVE_H

#include "base/arena.h"
#include "base/file.h"

enum { CB_MAX_MEMBERS = 65536 };

bool cb_is_archive(const cb_input *input);
/* Replaces the input with the archive's only file, or with the one that `member` names by its
 * path, its own name, a glob or its number from 1. Refuses one larger than `limit`. `arena` is
 * needed only with a member. */
bool cb_input_extract(cb_input *input, const char *member, uint64_t limit, cb_arena *arena,
                      cb_diag *diag);

#endif
