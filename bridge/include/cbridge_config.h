/* Profiles and capture configs */

typedef struct {
    const char *from;          /* anything that cbridge_device_options.device takes */
    const char *gpu;           /* the GPU's name, where the input cannot show it */
    cbridge_strings constants; /* NAME=VALUE, kept in the profile */
    const char *output;
} cbridge_profile_options;

/* Writes a device profile from a file, without the device. */
CBRIDGE_API cbridge_status cbridge_make_profile(cbridge *cb,
                                                const cbridge_profile_options *options);

typedef enum { CBRIDGE_SELECT_IDS, CBRIDGE_SELECT_NAMES } cbridge_select;

/* What to record, in words that suit any device. Other options structs embed this one, so it
 * never grows. */
typedef struct {
    const char *preset; /* gpu_counter_lab by default */
    /* Comma-separated metrics, globs, vendor counter names, sets, or `default`. */
    cbridge_strings metrics;
    const char *period;   /* between counter samples; by default 1ms, or the nearest allowed */
    const char *duration; /* by default the preset's */
    const char *app;      /* the package whose markers are recorded */
    cbridge_select select;
    const char *source_name;      /* the counter data source, where the profile cannot show it */
    const char *system;           /* for a vendor's profiler: the device's OS; Android by default */
    cbridge_strings capabilities; /* for a vendor's profiler: those that the device lists */
} cbridge_capture_options;

typedef struct {
    /* Each as cbridge_device_options.device, or a folder of profiles. */
    cbridge_strings devices;
    cbridge_strings constants; /* NAME=VALUE */
    cbridge_capture_options capture;
    const char *format; /* text (the default), binary, ids, json, or a vendor profiler's name */
    uint32_t pass;      /* from 1; 0 for all */
    /* Several passes go to NAME.pass1.EXT and so on. For several devices this is a folder. */
    const char *output;
} cbridge_config_options;

/* Writes the capture config of each device. */
CBRIDGE_API cbridge_status cbridge_config(cbridge *cb, const cbridge_config_options *options);

typedef struct {
    const char *config; /* a TraceConfig, as text or binary */
    cbridge_device_options device;
    cbridge_strings expect; /* what the config should give, spelled as capture metrics are */
    const char *port_to;    /* write the config for this device instead of an explanation */
    uint32_t pass;          /* of the ported config, from 1; 0 for all */
    cbridge_format format;  /* TEXT or JSON */
    const char *output;
} cbridge_explain_options;

/* Names a config's counters and checks it against a device. With any problem, it writes the
 * explanation and returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_explain(cbridge *cb, const cbridge_explain_options *options);
