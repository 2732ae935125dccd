/* A TraceConfig as a tree of fields. It keeps comments, and fields that the schema lacks, which
 * protobuf-c cannot do for text. */
#ifndef CB_BRIDGE_TRACECONFIG_TREE_H
#define CB_BRIDGE_TRACECONFIG_TREE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "bridge/traceconfig/schema.h"

enum { CB_CONFIG_MAX_BYTES = 4 * 1024 * 1024, CB_CONFIG_MAX_DEPTH = 64 };

/* Starts each comment line that cbridge writes about one device, so that porting can drop it. */
#define CB_COMMENT_MARK " cbridge: "

typedef enum {
    CB_VALUE_MESSAGE,
    CB_VALUE_NUMBER, /* also a known bool or enum */
    CB_VALUE_STRING,
    CB_VALUE_WORD, /* any other scalar of a text config, as it is written */
    CB_VALUE_RAW,  /* a whole field of a binary config, with its tag */
} cb_value_kind;

/* Everything lives in the arena that the tree was made with. */
typedef struct cb_node {
    const cb_field_info *info; /* NULL when the schema lacks it */
    const char *name;          /* "" for an unknown field of a binary config */
    cb_value_kind kind;
    uint64_t number;
    const char *text; /* NUL-terminated, but may hold NULs */
    size_t size;
    uint32_t line; /* 0 unless read from text */
    /* Comments, without their '#'; NULL for none. The lines of `above` and `closing`, which is
     * the end of a message, each end in a newline. */
    const char *above, *beside, *closing;
    bool after_gap; /* an empty line comes before it */
    struct cb_node *first, *last, *previous, *next;
} cb_node;

/* Reading. Each takes a NULL parent as an empty one, and sees only fields of the schema. */
cb_node *cb_node_first(const cb_node *parent, const char *name);
/* The next field of the same name. */
cb_node *cb_node_next(const cb_node *field);
size_t cb_node_count(const cb_node *parent, const char *name);
/* The last value, as protobuf has it; 0 or "" when there is none. */
uint64_t cb_node_number(const cb_node *parent, const char *name);
const char *cb_node_text(const cb_node *parent, const char *name);
/* The version that the field needs, its enum value included; 0 when unknown. */
uint32_t cb_node_since(const cb_node *field);

/* Building. Without memory these set arena->failed and give NULL, which they all accept. */
cb_node *cb_tree_new(cb_arena *arena);
cb_node *cb_tree_copy(cb_arena *arena, const cb_node *field);
/* Appends an empty message, which the caller may turn into another kind. */
cb_node *cb_node_add(cb_arena *arena, cb_node *parent, const char *name);
cb_node *cb_node_add_number(cb_arena *arena, cb_node *parent, const char *name, uint64_t value);
/* Borrows `text`. */
cb_node *cb_node_add_text(cb_arena *arena, cb_node *parent, const char *name, const char *text);
/* These replace every value that the field has, or add one. */
void cb_node_set_number(cb_arena *arena, cb_node *parent, const char *name, uint64_t value);
void cb_node_set_text(cb_arena *arena, cb_node *parent, const char *name, const char *text);
/* The field keeps its `next`, so a loop can go on. */
void cb_node_remove(cb_node *parent, cb_node *field);
void cb_node_remove_all(cb_node *parent, const char *name);
/* Moves `field` to just after `earlier`, a field of the same parent. */
void cb_node_move_after(cb_node *parent, cb_node *field, cb_node *earlier);

/* Valid protobuf that the device's own parser refuses or misreads. */
typedef struct {
    const char *what;
    uint32_t line; /* of the first; 0 in a binary config */
    size_t count;
} cb_quirk;

typedef struct {
    cb_node *root;
    bool is_text;
    CB_VEC(cb_quirk) quirks;
    cb_arena arena;
} cb_config_file;

/* These fill a zeroed `file`. Free it either way. Errors start with the line or the offset. */
bool cb_config_parse_text(cb_config_file *file, const char *text, size_t size, cb_diag *diag);
bool cb_config_parse_binary(cb_config_file *file, const void *bytes, size_t size, cb_diag *diag);
void cb_config_file_free(cb_config_file *file);
void cb_config_add_quirk(cb_config_file *file, const char *what, uint32_t line);

/* The `config` of each of the root's data sources, in turn. Start with a NULL `*source`. */
cb_node *cb_next_source(const cb_node *root, cb_node **source);
/* The `config` of the first data source of that name; else NULL. */
cb_node *cb_source_named(const cb_node *root, const char *name);

/* A tree that was read with unknown fields can only be written in the form that it came in. */
void cb_tree_write_text(const cb_node *root, cb_buf *out);
void cb_tree_write_binary(const cb_node *root, cb_buf *out);

#endif
