/* What the adb server says, as pure functions. The protocol is in SERVICES.TXT and
 * shell_protocol.h of Android's adb. */
#ifndef CB_BRIDGE_DEVICE_ADB_PARSER_H
#define CB_BRIDGE_DEVICE_ADB_PARSER_H

#include "base/arena.h"
#include "base/array.h"

typedef enum { CB_ADB_TCP, CB_ADB_UNIX, CB_ADB_ABSTRACT } cb_adb_family;

typedef struct {
    cb_adb_family family;
    char host[256]; /* or the socket's name */
    uint16_t port;
    bool local; /* adb can start a server there */
} cb_adb_address;

/* From ADB_SERVER_SOCKET, ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT; each may be
 * NULL. The first outranks the others. */
bool cb_adb_parse_address(const char *socket_spec, const char *host, const char *port,
                          cb_adb_address *address, cb_diag *diag);

/* The four hex digits before each text. */
bool cb_adb_parse_length(const char digits[4], size_t *length);

typedef enum {
    CB_ADB_READY,
    CB_ADB_UNAUTHORIZED,
    CB_ADB_OFFLINE,
    CB_ADB_NO_PERMISSION,
    CB_ADB_OTHER, /* recovery, sideload, bootloader and so on */
} cb_adb_state;

typedef struct {
    const char *serial, *state_name;
    const char *usb_path, *model; /* "" when not listed */
    cb_adb_state state;
} cb_adb_device;
typedef CB_LIST(cb_adb_device) cb_adb_devices;

/* The answer to host:devices-l. */
cb_adb_devices cb_adb_parse_devices(cb_arena *arena, const char *text);

typedef enum {
    CB_FRAME_STDIN = 0,
    CB_FRAME_STDOUT = 1,
    CB_FRAME_STDERR = 2,
    CB_FRAME_EXIT = 3,
    CB_FRAME_CLOSE_STDIN = 4,
} cb_frame_kind;

enum { CB_FRAME_HEADER = 5, CB_FRAME_MAX = 1024 * 1024 };

typedef struct {
    cb_frame_kind kind;
    const char *payload;
    size_t size; /* of the payload; 1 for an exit */
} cb_shell_frame;

typedef enum { CB_FRAME_WHOLE, CB_FRAME_PARTIAL, CB_FRAME_INVALID } cb_frame_result;

/* The first frame that a shell sent. */
cb_frame_result cb_adb_parse_frame(const char *bytes, size_t size, cb_shell_frame *frame);

#endif
