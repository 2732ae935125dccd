/* Reading XML with libxml2: no network, no external entities, and nothing printed. */
#ifndef CB_BASE_XML_H
#define CB_BASE_XML_H

#include "base/arena.h"

#include <libxml/tree.h>

enum { CB_XML_MAX_BYTES = 64 * 1024 * 1024 };

/* NULL on bad XML, with `name` and the line in the error. A document that declares entities is
 * refused. Release the result with xmlFreeDoc. */
xmlDoc *cb_xml_parse(const char *name, const char *text, size_t size, cb_diag *diag);
/* The same for a file with several root elements, which become the children of one. */
xmlDoc *cb_xml_parse_roots(const char *name, const char *text, size_t size, cb_diag *diag);

/* Whether the first element has this name. It reads no further, so a file that is broken later on
 * is still recognized, and then gets its error from cb_xml_parse. */
bool cb_xml_root_is(const char *text, size_t size, const char *element);

/* The first child element of that name, and the next sibling of that name; NULL when there is
 * none. A NULL `element` matches any name, and a NULL node has no children. */
const xmlNode *cb_xml_child(const xmlNode *parent, const char *element);
const xmlNode *cb_xml_next(const xmlNode *node, const char *element);
#define CB_XML_EACH(node, parent, element)                                                         \
    for (const xmlNode *node = cb_xml_child((parent), (element)); (node) != NULL;                  \
         (node) = cb_xml_next((node), (element)))

bool cb_xml_is(const xmlNode *node, const char *element);
/* These trim the text and collapse its white space. They give "" for what is absent. */
const char *cb_xml_text(cb_arena *arena, const xmlNode *node);
const char *cb_xml_child_text(cb_arena *arena, const xmlNode *parent, const char *element);
const char *cb_xml_attribute(cb_arena *arena, const xmlNode *node, const char *attribute);

/* Like cb_fail, after "FILE:LINE: " of the node. */
void cb_xml_set_error(cb_diag *diag, const xmlNode *node, const char *format, ...) CB_PRINTF(3, 4);
#define cb_xml_fail(diag, ...) (cb_xml_set_error((diag), __VA_ARGS__), cb_failed())

#endif
