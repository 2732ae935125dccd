/* The properties of every catalog entry. One table drives reading JSON and writing C. */
#ifndef CB_CATALOG_SCHEMA_H
#define CB_CATALOG_SCHEMA_H

#include "catalog/model.h"

typedef enum {
    CB_PROPERTY_TEXT,
    CB_PROPERTY_BOOL,
    CB_PROPERTY_INTEGER,
    CB_PROPERTY_NUMBER,
    CB_PROPERTY_CHOICE,
    CB_PROPERTY_LIST,
} cb_property_type;

enum {
    CB_PROPERTY_REQUIRED = 1,
    CB_PROPERTY_IDENTITY = 2,
    CB_PROPERTY_SCOPE = 4,     /* narrows the identity, where an entry gives it */
    CB_PROPERTY_ADDS = 8,      /* a later file adds to this list, and replaces nothing */
    CB_PROPERTY_IN_NOTE = 16,  /* a note may set it */
    CB_PROPERTY_COMPUTED = 32, /* never in JSON */
};

typedef struct cb_schema cb_schema;

typedef struct {
    const char *key, *member;
    size_t offset;
    cb_property_type type;
    unsigned flags;
    const char *const *choices; /* ends in NULL */
    const cb_schema *item;
} cb_property;

struct cb_schema {
    const char *c_type;
    size_t size;
    /* Ends in a NULL member. A plain value is a schema of one property whose member is "". */
    const cb_property *properties;
    bool from_text; /* a bare text stands for the first property */
};

/* The layout of every CB_LIST. */
typedef struct {
    const void *items;
    size_t count;
} cb_any_list;

extern const cb_schema cb_catalog_schema;

static inline bool cb_schema_is_plain(const cb_schema *schema) {
    return schema->properties[0].member[0] == '\0';
}

const cb_property *cb_schema_property(const cb_schema *schema, const char *key);
/* Gives every property its absent value. */
void cb_schema_clear(const cb_schema *schema, void *entry);
bool cb_schema_equal(const cb_schema *schema, const void *a, const void *b);

bool cb_property_equal(const cb_property *property, const void *entry_a, const void *entry_b);
const char *cb_property_text(const cb_property *property, const void *entry);
cb_any_list cb_property_list(const cb_property *property, const void *entry);
const void *cb_list_item(const cb_property *property, cb_any_list list, size_t index);
/* `value` has the property's C type; a choice is an int. */
void cb_property_get(const cb_property *property, const void *entry, void *value);
void cb_property_set(const cb_property *property, void *entry, const void *value);

#endif
