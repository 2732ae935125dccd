/* cbridge: one catalog of mobile GPU and DSP counters, and Perfetto configs and traces from it.
 *
 * Every operation takes a handle and an options struct, and returns a status. Zero the struct
 * first: zero is each field's default, and later releases only add fields at the end. Texts are
 * spelled as on the command line and are borrowed for the call. An `output` that is NULL or "-" is
 * the stream given to cbridge_set_results; a file is written whole or not at all.
 *
 * The library never prints or exits. Use a handle from one thread at a time. */
#ifndef CBRIDGE_H
#define CBRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CBRIDGE_VERSION "0.1.0"
#define CBRIDGE_API __attribute__((visibility("default")))

typedef struct cbridge cbridge;

typedef enum {
    CBRIDGE_OK = 0,
    CBRIDGE_FAILED = 1, /* bad input, failed I/O, no match, or a check that found problems */
    CBRIDGE_USAGE = 2,  /* the options are malformed */
    CBRIDGE_NO_MEMORY = 3,
} cbridge_status;

typedef enum { CBRIDGE_NOTE_INFO, CBRIDGE_NOTE_WARNING } cbridge_note_level;

/* Each operation takes some of these, and refuses the rest with CBRIDGE_USAGE. */
typedef enum {
    CBRIDGE_FORMAT_DEFAULT,
    CBRIDGE_FORMAT_TEXT,
    CBRIDGE_FORMAT_JSON,
    CBRIDGE_FORMAT_JSONL,
    CBRIDGE_FORMAT_MARKDOWN,
    CBRIDGE_FORMAT_HTML,
    CBRIDGE_FORMAT_CSV,
} cbridge_format;

typedef struct {
    const char *const *items;
    size_t count;
} cbridge_strings;

/* Either function may be NULL. */
typedef struct {
    /* Summaries and warnings: everything that is not a result. */
    void (*note)(void *user, cbridge_note_level level, const char *text);
    /* done == total ends the task. */
    void (*progress)(void *user, const char *task, uint64_t done, uint64_t total);
    void *user;
} cbridge_callbacks;

/* What is known about the device, for every operation that reads samples. */
typedef struct {
    const char *device; /* a profile, a --query-raw dump, a trace, or a built-in profile's name */
    cbridge_strings constants; /* NAME=VALUE */
} cbridge_device_options;

CBRIDGE_API const char *cbridge_version(void);

/* A handle with the built-in catalog; NULL without memory. */
CBRIDGE_API cbridge *cbridge_new(void);
CBRIDGE_API void cbridge_free(cbridge *cb);
/* Why the last call failed, or "". Valid until the next call. */
CBRIDGE_API const char *cbridge_error(const cbridge *cb);
CBRIDGE_API void cbridge_set_callbacks(cbridge *cb, const cbridge_callbacks *callbacks);
/* Where results go when no output file is named. The caller keeps the stream. */
CBRIDGE_API void cbridge_set_results(cbridge *cb, FILE *stream, bool colour);
/* Lays a catalog file over the handle's catalog, which a faulty file leaves unchanged. */
CBRIDGE_API cbridge_status cbridge_add_overlay(cbridge *cb, const char *path);

#include "cbridge_catalog.h"
#include "cbridge_config.h"
#include "cbridge_merge.h"
#include "cbridge_device.h"
#include "cbridge_report.h"

#ifdef __cplusplus
}
#endif

#endif
