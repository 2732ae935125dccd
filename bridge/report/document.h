/* Headings, paragraphs, lists and tables, as terminal text, Markdown or HTML. All text is escaped.
 */
#ifndef CB_REPORT_DOCUMENT_H
#define CB_REPORT_DOCUMENT_H

#include "base/grid.h"
#include "cbridge.h"

/* Start from {.out, .format, .colour}. Failures set out->failed. */
typedef struct {
    cb_buf *out;
    cbridge_format format;
    bool colour;
    bool in_list;
    cb_grid grid;
} cb_document;

typedef enum {
    CB_DOC_TITLE,
    CB_DOC_HEADING,
    CB_DOC_LEAD,
    CB_DOC_PARAGRAPH,
    CB_DOC_ITEM,
    CB_DOC_CODE
} cb_doc_block;

void cb_doc_write(cb_document *doc, cb_doc_block block, const char *format, ...) CB_PRINTF(3, 4);
/* `headers` are separated by '|'. Then add cells row by row, and end the table. */
void cb_doc_table(cb_document *doc, const char *headers);
static inline void cb_doc_cell(cb_document *doc, const char *text) {
    cb_grid_add(&doc->grid, text);
}
/* A table without rows writes nothing. As text it fits 100 columns. */
void cb_doc_end_table(cb_document *doc);
/* Closes any open list. */
void cb_doc_finish(cb_document *doc);
/* Starts an HTML page, up to its body. */
void cb_doc_page_head(cb_buf *out, const char *title);

#endif
