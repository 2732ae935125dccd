#include "base/xml.h"

#include "base/text.h"

#include <ctype.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>

enum {
    PARSE_OPTIONS = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_BIG_LINES,
};

/* What the parser's callbacks share, through its `_private` pointer. */
typedef struct {
    const char *name;
    cb_diag *diag;
    bool failed;
    const char *wanted_root;
    bool root_matches;
} parse_state;

static parse_state *state_of(void *parser) { return ((xmlParserCtxt *)parser)->_private; }

static void fail_once(xmlParserCtxt *parser, int line, const char *cause) {
    parse_state *state = state_of(parser);
    if (!state->failed && state->diag != NULL) {
        cb_set_error(state->diag, CB_FAULT_FAILED, "%s:%d: cannot read this XML: %.*s", state->name,
                     line, (int)strcspn(cause, "\n"), cause);
    }
    state->failed = true;
}

#if LIBXML_VERSION >= 21200
typedef const xmlError reported_error;
#else
typedef xmlError reported_error;
#endif

static void keep_first_error(void *parser, reported_error *error) {
    if (error->level == XML_ERR_FATAL) {
        fail_once(parser, error->line, error->message != NULL ? error->message : "it is malformed");
    }
}

/* libxml2 fixes these parameters. NOLINTBEGIN(readability-non-const-parameter) */
static void refuse_entity(void *parser, const xmlChar *name, int type, const xmlChar *public_id,
                          const xmlChar *system_id, xmlChar *content) {
    (void)name, (void)type, (void)public_id, (void)system_id, (void)content;
    fail_once(parser, xmlSAX2GetLineNumber(parser), "it declares an entity; write the text out");
    xmlStopParser(parser);
}
/* NOLINTEND(readability-non-const-parameter) */

static void stop_at_root(void *parser, const xmlChar *name, const xmlChar *prefix,
                         const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                         int attribute_count, int defaulted_count, const xmlChar **attributes) {
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces;
    (void)attribute_count, (void)defaulted_count, (void)attributes;
    parse_state *state = state_of(parser);
    state->root_matches = cb_equal((const char *)name, state->wanted_root);
    xmlStopParser(parser);
}

/* Encoding errors bypass the parser's own handler and would reach standard error. */
static void ignore_message(void *user, const char *format, ...) { (void)user, (void)format; }

static xmlDoc *run_parser(parse_state *state, const char *text, size_t size) {
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (parser == NULL) {
        return NULL;
    }
    parser->_private = state;
    parser->sax->serror = keep_first_error;
    if (state->wanted_root != NULL) {
        parser->sax->startElementNs = stop_at_root;
    } else {
        parser->sax->entityDecl = refuse_entity;
    }
    xmlGenericErrorFunc earlier_handler = xmlGenericError;
    void *earlier_user = xmlGenericErrorContext;
    xmlSetGenericErrorFunc(NULL, ignore_message);
    xmlDoc *document = xmlCtxtReadMemory(parser, text, (int)size, NULL, NULL, PARSE_OPTIONS);
    xmlSetGenericErrorFunc(earlier_user, earlier_handler);
    xmlFreeParserCtxt(parser);
    return document;
}

xmlDoc *cb_xml_parse(const char *name, const char *text, size_t size, cb_diag *diag) {
    if (size > CB_XML_MAX_BYTES) {
        cb_set_error(diag, CB_FAULT_FAILED, "%s: XML files are limited to %d MiB", name,
                     CB_XML_MAX_BYTES / (1024 * 1024));
        return NULL;
    }
    parse_state state = {.name = name, .diag = diag};
    xmlDoc *document = run_parser(&state, text, size);
    if (document == NULL || state.failed) {
        if (!state.failed) {
            cb_set_error(diag, CB_FAULT_FAILED, "%s: this is not an XML document", name);
        }
        xmlFreeDoc(document);
        return NULL;
    }
    /* Set here because the parser would percent-encode the name. */
    xmlFree((void *)document->URL);
    document->URL = xmlStrdup((const xmlChar *)name);
    return document;
}

xmlDoc *cb_xml_parse_roots(const char *name, const char *text, size_t size, cb_diag *diag) {
    /* A byte order mark and the declaration have to stay in front. */
    static const char mark[] = "\xEF\xBB\xBF";
    static const char declaration[] = "<?xml";
    size_t prolog =
        size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
    if (size - prolog >= strlen(declaration) &&
        memcmp(text + prolog, declaration, strlen(declaration)) == 0) {
        const char *end = memchr(text + prolog, '>', size - prolog);
        prolog = end != NULL ? (size_t)(end + 1 - text) : prolog;
    }
    cb_buf wrapped = {0};
    cb_buf_append(&wrapped, text, prolog);
    cb_buf_puts(&wrapped, "<file>");
    cb_buf_append(&wrapped, text + prolog, size - prolog);
    cb_buf_puts(&wrapped, "</file>");
    xmlDoc *document = NULL;
    if (wrapped.failed) {
        cb_set_error(diag, CB_FAULT_MEMORY, "out of memory");
    } else {
        document = cb_xml_parse(name, wrapped.data, wrapped.size, diag);
    }
    cb_buf_free(&wrapped);
    return document;
}

bool cb_xml_root_is(const char *text, size_t size, const char *element) {
    /* Room for any licence header, and no more, so that a large file is not copied. */
    const size_t head = (size_t)64 * 1024;
    parse_state state = {.wanted_root = element};
    xmlFreeDoc(run_parser(&state, text, size < head ? size : head));
    return state.root_matches;
}

bool cb_xml_is(const xmlNode *node, const char *element) {
    return node != NULL && node->type == XML_ELEMENT_NODE &&
           (element == NULL || cb_equal((const char *)node->name, element));
}

static const xmlNode *first_from(const xmlNode *node, const char *element) {
    while (node != NULL && !cb_xml_is(node, element)) {
        node = node->next;
    }
    return node;
}

const xmlNode *cb_xml_child(const xmlNode *parent, const char *element) {
    return parent != NULL ? first_from(parent->children, element) : NULL;
}

const xmlNode *cb_xml_next(const xmlNode *node, const char *element) {
    return first_from(node->next, element);
}

/* Frees `text`, which may be NULL. */
static const char *keep_collapsed(cb_arena *arena, xmlChar *text) {
    if (text == NULL) {
        return "";
    }
    size_t size = 0;
    for (const xmlChar *at = text; *at != '\0'; at++) {
        if (!isspace(*at)) {
            text[size++] = *at;
        } else if (size > 0 && at[1] != '\0' && !isspace(at[1])) {
            text[size++] = ' ';
        }
    }
    const char *kept = cb_arena_span(arena, (const char *)text, size);
    xmlFree(text);
    return kept;
}

const char *cb_xml_text(cb_arena *arena, const xmlNode *node) {
    return node != NULL ? keep_collapsed(arena, xmlNodeGetContent(node)) : "";
}

const char *cb_xml_child_text(cb_arena *arena, const xmlNode *parent, const char *element) {
    return cb_xml_text(arena, cb_xml_child(parent, element));
}

const char *cb_xml_attribute(cb_arena *arena, const xmlNode *node, const char *attribute) {
    return node != NULL ? keep_collapsed(arena, xmlGetProp(node, (const xmlChar *)attribute)) : "";
}

void cb_xml_set_error(cb_diag *diag, const xmlNode *node, const char *format, ...) {
    char cause[CB_MESSAGE_MAX];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    const char *name = node->doc->URL != NULL ? (const char *)node->doc->URL : "XML";
    cb_set_error(diag, CB_FAULT_FAILED, "%s:%ld: %s", name, xmlGetLineNo(node), cause);
}
