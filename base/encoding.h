/* Turning a text file's bytes into UTF-8. */
#ifndef CB_BASE_ENCODING_H
#define CB_BASE_ENCODING_H

#include "base/file.h"

/* Whether the bytes start with the mark of UTF-16. */
bool cb_has_utf16_mark(const char *bytes, size_t size);
/* A name that libxml2 does not know is a usage error. */
bool cb_check_encoding(const char *name, cb_diag *diag);

/* Leaves UTF-8 as it is. Replaces UTF-16, known by its mark, with a decoded copy, and likewise
 * anything else if diag->encoding names it. Otherwise fails, and names --encoding. */
bool cb_input_decode(cb_input *input, cb_diag *diag);
/* As cb_read_file, decoded. */
bool cb_read_text(const char *path, size_t limit, cb_buf *out, cb_diag *diag);

#endif
