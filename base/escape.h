/* Writing users' text into other languages so that it stays text. Each function appends. */
#ifndef CB_BASE_ESCAPE_H
#define CB_BASE_ESCAPE_H

#include "base/buffer.h"

/* One POSIX shell word, quoted only where it needs to be. */
void cb_escape_shell(cb_buf *out, const char *text);
/* One part of a URL: a name in its path, or a value in its query. */
void cb_escape_url(cb_buf *out, const char *text);
/* Element content or a quoted attribute value. */
void cb_escape_html(cb_buf *out, const char *text);
/* Serialized JSON, made safe inside a <script> element. */
void cb_escape_script_json(cb_buf *out, const char *json);
/* Inline Markdown on one line, safe in a table cell. */
void cb_escape_markdown(cb_buf *out, const char *text);
/* One CSV text cell that no spreadsheet runs as a formula. Not for numbers. */
void cb_escape_csv(cb_buf *out, const char *text);
/* One line for a terminal or a comment: control characters become spaces. */
void cb_escape_line(cb_buf *out, const char *text);

#endif
