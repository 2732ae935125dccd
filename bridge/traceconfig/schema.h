/* The part of Perfetto's TraceConfig that cbridge knows by name. */
#ifndef CB_BRIDGE_TRACECONFIG_SCHEMA_H
#define CB_BRIDGE_TRACECONFIG_SCHEMA_H

#include <stdbool.h>
#include <stdint.h>

/* Perfetto's releases are numbered from 3. The first two stand for the builds before that. */
enum { CB_PERFETTO_ANDROID_9 = 1, CB_PERFETTO_ANDROID_10 = 2, CB_PERFETTO_ANDROID_11 = 4 };

enum { CB_FILL_RING = 1, CB_FILL_DISCARD = 2 }; /* a buffer's fill_policy */

typedef enum {
    CB_TYPE_MESSAGE,
    CB_TYPE_UINT32,
    CB_TYPE_UINT64,
    CB_TYPE_BOOL,
    CB_TYPE_STRING,
    CB_TYPE_ENUM,
    CB_TYPE_ENUM_VALUE,
    /* Known by name and release only, and carried as an unknown field is. */
    CB_TYPE_OPAQUE,
} cb_config_type;

/* A field, or one value of an enum. */
typedef struct cb_field_info {
    const char *name;
    uint32_t number;
    uint32_t since; /* the first major version of Perfetto that has it */
    cb_config_type type;
    bool repeated;
    const struct cb_field_info *members; /* of a message or an enum; ends in a NULL name */
} cb_field_info;

extern const cb_field_info cb_trace_config_info;

/* NULL when `parent` is NULL or has no such member. */
const cb_field_info *cb_member_named(const cb_field_info *parent, const char *name);
const cb_field_info *cb_member_numbered(const cb_field_info *parent, uint64_t number);

#endif
