/* ---- Lookups: list, search, show, matrix, check and import. See docs/lookups.md. ---- */

typedef struct {
    const char *vendor; /* only this vendor's counters and metrics */
    /* With a device, only its counters, under its own ids. */
    cbridge_device_options device;
    cbridge_format format; /* TEXT, the default, JSON or MARKDOWN */
    const char *output;
    uint32_t limit; /* of a search's metrics, and of its counters; by default 15, or all in JSON */
} cbridge_lookup_options;

/* `options` may be NULL. Finding nothing is CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_catalog_list(cbridge *cb, const cbridge_lookup_options *options);
CBRIDGE_API cbridge_status cbridge_catalog_search(cbridge *cb, const char *words,
                                                  const cbridge_lookup_options *options);
/* `what` is a metric, a counter's name, VENDOR:ID, a bare id, a set, a constant or a capability. */
CBRIDGE_API cbridge_status cbridge_catalog_show(cbridge *cb, const char *what,
                                                const cbridge_lookup_options *options);

typedef struct {
    cbridge_strings devices; /* the columns; without any, the vendors */
    cbridge_strings constants;
    const char *vendor;
    cbridge_format format; /* TEXT, JSON, MARKDOWN, or HTML for the whole catalog as one page */
    const char *output;
} cbridge_matrix_options;

CBRIDGE_API cbridge_status cbridge_catalog_matrix(cbridge *cb,
                                                  const cbridge_matrix_options *options);

/* Writes one name a line. `kind` is metrics, sets, devices, vendors or constants. */
CBRIDGE_API cbridge_status cbridge_catalog_names(cbridge *cb, const char *kind);

/* Proves the handle's catalog, overlays included, and writes what it holds as TEXT or JSON. */
CBRIDGE_API cbridge_status cbridge_catalog_check(cbridge *cb, cbridge_format format);

typedef struct {
    cbridge_strings inputs; /* vendors' descriptor files, folders of them, traces or profiles */
    const char *vendor;     /* whose a Perfetto descriptor is, where its names do not show that */
    bool facts_only;        /* leave the vendors' sentences out */
    const char *output;
} cbridge_import_options;

/* Writes an overlay for cbridge_add_overlay. */
CBRIDGE_API cbridge_status cbridge_catalog_import(cbridge *cb,
                                                  const cbridge_import_options *options);
