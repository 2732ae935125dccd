/* What is known about one device, from anything that --device takes. */
#ifndef CB_BRIDGE_PROFILE_PROFILE_H
#define CB_BRIDGE_PROFILE_PROFILE_H

#include "base/arena.h"
#include "base/file.h"
#include "bridge/profile/sampler.h"
#include "bridge/traceconfig/request.h"
#include "catalog/descriptor.h"
#include "cbridge.h"

enum {
    CB_PROFILE_VERSION = 1,
    CB_PROFILE_MAX_BYTES = 32 * 1024 * 1024, /* of a profile or a dump; a trace may be any size */
};

typedef enum { CB_EVIDENCE_UNKNOWN, CB_EVIDENCE_NO, CB_EVIDENCE_YES } cb_evidence;

/* Where the information first came from. A saved profile keeps this. */
typedef enum {
    CB_ORIGIN_DEVICE,
    CB_ORIGIN_QUERY,
    CB_ORIGIN_TRACE,
    CB_ORIGIN_BUILTIN
} cb_profile_origin;

/* Texts are never NULL: an unknown one is "". They live in `arena` or in the catalog. */
typedef struct {
    const char *name; /* for messages: the path as given, or the built-in profile's name */
    const char *path; /* the file that was read, which no output may replace; else NULL */
    cb_profile_origin origin;
    const char *model, *build;
    uint32_t android_sdk;  /* the API level; 0 when unknown */
    const char *gpu_model; /* as the device or the user spells it */
    const char *driver, *perfetto_version;
    const char *vendor, *producer, *gpu; /* catalog names */

    bool lists_sources; /* `sources` is all that was registered, so any other name is absent */
    cb_strings sources;
    cb_strings atrace_categories; /* empty when unknown */
    const char *counter_source, *stage_source;
    cb_evidence has[CB_SIGNALS];
    cb_strings selected; /* the ids or names that a trace's own config asked for */
    bool selected_by_names;

    cb_descriptor descriptor; /* without specs when the input has none */
    bool partial;             /* the device has counters that the descriptor does not list */
    const char *caveat;
    CB_LIST(cb_constant_value) constants;

    cb_sampler_info sampler;
    const cb_sampler_place *sampler_places; /* by spec, once the descriptor is the sampler's */
    cb_arena arena;
} cb_profile;

/* Each loader starts by overwriting `profile`. Free it whether or not loading succeeds. */

/* A profile, a --query-raw dump or a trace, told apart by content; else a built-in profile or a
 * GPU of the catalog. A built-in profile with ids warns that they vary by driver. */
bool cb_profile_load(cb_profile *profile, const cb_catalog *catalog, const char *device,
                     cb_diag *diag);
/* The same, with --const. Of a dump's counter sources it takes `source`, which may be NULL. */
bool cb_profile_open(cb_profile *profile, const cb_catalog *catalog, const char *device,
                     const char *source, cb_strings constants, cb_diag *diag);
/* That warning, for a profile of cb_device_info_load whose ids are used. */
void cb_profile_warn_unprobed(const cb_profile *profile, cb_diag *diag);
/* An open file. */
bool cb_profile_read(cb_profile *profile, const cb_catalog *catalog, cb_input *input,
                     const char *source, cb_diag *diag);
/* The output of `perfetto --query-raw`. */
bool cb_profile_from_query(cb_profile *profile, const char *name, const char *source,
                           const void *bytes, size_t size, cb_diag *diag);
/* A trace. */
bool cb_profile_from_trace(cb_profile *profile, const cb_catalog *catalog, const cb_input *input,
                           cb_diag *diag);
/* What cb_profile_write wrote, in this or any earlier release. */
bool cb_profile_from_json(cb_profile *profile, const cb_catalog *catalog, const char *name,
                          const char *json_text, size_t size, cb_diag *diag);
/* A profile that knows nothing. */
void cb_profile_init(cb_profile *profile, const char *name, cb_profile_origin origin);
/* Of counters that share an id, keeps the first, as Perfetto does. Warns where their names differ.
 */
bool cb_profile_drop_repeated_ids(cb_profile *profile, cb_diag *diag);
/* Safe on a zeroed profile. */
void cb_profile_free(cb_profile *profile);

/* Copies `text`, a GPU's name or a renderer string, to gpu_model. If the catalog knows that GPU,
 * sets `gpu` and `vendor` too and is true. */
bool cb_profile_set_gpu(cb_profile *profile, const cb_catalog *catalog, const char *text);
/* Fails when --source-name is given, and the device showed another. */
bool cb_profile_check_source(const cb_profile *profile, const char *name, cb_diag *diag);
/* NAME=VALUE texts, which replace the profile's constants of the same name. */
bool cb_profile_add_constants(cb_profile *profile, const cb_catalog *catalog,
                              cb_strings assignments, cb_diag *diag);

/* Puts the sampler's counters in the place of any producer's. Fails where it has none. */
bool cb_profile_use_sampler(cb_profile *profile, const cb_catalog *catalog, cb_diag *diag);

/* For cb_plan_build. Borrows from the profile. */
cb_gpu_info cb_profile_gpu_info(const cb_profile *profile);
/* The major version of the device's Perfetto: as stated, else the lowest that its Android release
 * shipped with, else 0 for unknown. */
uint32_t cb_profile_perfetto(const cb_profile *profile);
/* The latest version whose fields it may know; UINT32_MAX for any. */
uint32_t cb_profile_perfetto_at_most(const cb_profile *profile);
/* Whether the device has a data source of exactly this name. */
cb_evidence cb_profile_has_source(const cb_profile *profile, const char *name);

/* For people: "Adreno 660 (phone.json)". */
const char *cb_profile_title(const cb_profile *profile, cb_arena *arena);
/* Its Perfetto and how that is known, for messages: "Perfetto v45". */
const char *cb_profile_perfetto_title(const cb_profile *profile, cb_arena *arena);

/* As in a profile's "origin"; NULL past the last. */
const char *cb_profile_origin_name(cb_profile_origin origin);
/* Appends the profile as JSON. */
bool cb_profile_write(const cb_profile *profile, const cb_catalog *catalog, cb_buf *out,
                      cb_diag *diag);

/* --device and --const, resolved. */
typedef struct {
    cb_profile profile;   /* knows nothing without --device */
    cb_gpu_info gpu_info; /* with the constants of --const after the profile's */
    /* Names for samples whose own descriptor is lost; NULL when the profile has no counters. It
     * points into this struct, so do not copy that. profile.origin tells whether it was probed. */
    const cb_descriptor *descriptor;
} cb_device_info;

/* `options` may be NULL or empty. Free the result either way. */
bool cb_device_info_load(cb_device_info *info, const cb_catalog *catalog,
                         const cbridge_device_options *options, cb_diag *diag);
/* Of a profile that outlives it. */
void cb_device_info_borrow(cb_device_info *info, const cb_profile *profile);
void cb_device_info_free(cb_device_info *info);

#endif
