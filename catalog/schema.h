/* The fields of every catalog entry. One table drives reading JSON and writing C. */
#ifndef CB_CATALOG_SCHEMA_H
#define CB_CATALOG_SCHEMA_H

#include "catalog/model.h"

typedef enum {
    CB_FIELD_TEXT,
    CB_FIELD_BOOL,
    CB_FIELD_INTEGER,
    CB_FIELD_NUMBER,
    CB_FIELD_CHOICE,
    CB_FIELD_LIST,
} cb_field_type;

enum {
    CB_FIELD_REQUIRED = 1,
    CB_FIELD_IDENTITY = 2,
    CB_FIELD_SCOPE = 4,     /* narrows the identity, where an entry gives it */
    CB_FIELD_ADDS = 8,      /* a later file adds to this list, and replaces nothing */
    CB_FIELD_IN_NOTE = 16,  /* a note may set it */
    CB_FIELD_COMPUTED = 32, /* never in JSON */
};

typedef struct cb_record cb_record;

typedef struct {
    const char *key, *member;
    size_t offset;
    cb_field_type type;
    unsigned flags;
    const char *const *choices; /* ends in NULL */
    const cb_record *item;
} cb_field;

struct cb_record {
    const char *c_type;
    size_t size;
    /* Ends in a NULL member. A plain value is a record of one field whose member is "". */
    const cb_field *fields;
    bool from_text; /* a bare text stands for the first field */
};

/* The layout of every CB_LIST. */
typedef struct {
    const void *items;
    size_t count;
} cb_any_list;

extern const cb_record cb_catalog_record;

static inline bool cb_record_is_plain(const cb_record *record) {
    return record->fields[0].member[0] == '\0';
}

const cb_field *cb_record_field(const cb_record *record, const char *key);
/* Gives every field its absent value. */
void cb_record_clear(const cb_record *record, void *entry);
bool cb_record_equal(const cb_record *record, const void *a, const void *b);

bool cb_field_equal(const cb_field *field, const void *entry_a, const void *entry_b);
const char *cb_field_text(const cb_field *field, const void *entry);
cb_any_list cb_field_list(const cb_field *field, const void *entry);
const void *cb_list_item(const cb_field *field, cb_any_list list, size_t index);
/* `value` has the field's C type; a choice is an int. */
void cb_field_get(const cb_field *field, const void *entry, void *value);
void cb_field_set(const cb_field *field, void *entry, const void *value);

#endif
