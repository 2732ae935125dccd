/* ---- A connected Android device: probe, record and doctor. See docs/recording.md. ---- */

/* Other options structs embed this one, so it never grows. */
typedef struct {
    const char *serial;  /* by default $ANDROID_SERIAL, else the only device */
    const char *timeout; /* of each wait for the device; 15s by default */
} cbridge_connection;

typedef struct {
    cbridge_connection connection;
    const char *gpu;           /* the GPU's name, where the device does not tell it */
    cbridge_strings constants; /* NAME=VALUE, kept in the profile */
    const char *output;
} cbridge_probe_options;

/* Writes the device's profile. If the device claims GPU counters and shows none, it writes the
 * profile and returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_probe(cbridge *cb, const cbridge_probe_options *options);

typedef struct {
    cbridge_connection connection;
    cbridge_capture_options capture;
    cbridge_device_options device; /* for what the connected device does not tell */
    uint32_t pass;                 /* from 1; 0 for all */
    uint32_t repeat;               /* runs; 0 is one */
    bool launch;                   /* restart capture.app before each capture */
    const char *run;               /* a command for the host's shell, run in each capture */
    const char *output;    /* a file; NAME.run1.pass1.EXT and so on where several are made */
    cbridge_format format; /* of what arrived, on the results stream: TEXT or JSON */
    /* Either may be NULL. The first is called before each capture, which starts when it returns.
     * The second is polled: once it is true, the capture ends, is kept, and is the last. */
    void (*wait_to_start)(void *user, const char *file);
    bool (*should_stop)(void *user);
    void *user;
} cbridge_record_options;

/* Records, verifies and normalizes, and puts back what it changed on the device. A capture in
 * which nothing requested arrived is CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_record(cbridge *cb, const cbridge_record_options *options);

typedef struct {
    cbridge_connection connection;
    bool restore; /* first put back what an earlier run left changed */
} cbridge_doctor_options;

/* Writes each check, with the fix where it fails, to the results stream. With any problem it
 * returns CBRIDGE_FAILED. */
CBRIDGE_API cbridge_status cbridge_doctor(cbridge *cb, const cbridge_doctor_options *options);
