#include "bridge/device/adb/parser.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { USUAL_PORT = 5037 };

static bool set_host(cb_adb_address *address, const char *text, size_t size) {
    if (size == 0 || size >= sizeof address->host) {
        return false;
    }
    memcpy(address->host, text, size);
    address->host[size] = '\0';
    return true;
}

static bool set_port(cb_adb_address *address, const char *text) {
    int64_t port = 0;
    if (!cb_parse_int(text, &port) || port < 1 || port > UINT16_MAX) {
        return false;
    }
    address->port = (uint16_t)port;
    return true;
}

static bool parse_socket(const char *spec, cb_adb_address *address) {
    const char *colon = strchr(spec, ':');
    if (colon == NULL) {
        return false;
    }
    const char *rest = colon + 1;
    bool abstract = cb_starts_with(spec, "localabstract:");
    if (abstract || cb_starts_with(spec, "localfilesystem:") || cb_starts_with(spec, "local:")) {
        address->family = abstract ? CB_ADB_ABSTRACT : CB_ADB_UNIX;
        return set_host(address, rest, strlen(rest));
    }
    if (!cb_starts_with(spec, "tcp:")) {
        return false;
    }
    const char *port = strrchr(rest, ':');
    if (port == NULL) {
        return set_port(address, rest);
    }
    size_t brackets = rest[0] == '[' && port[-1] == ']' ? 1 : 0;
    return set_host(address, rest + brackets, (size_t)(port - rest) - 2 * brackets) &&
           set_port(address, port + 1);
}

bool cb_adb_parse_address(const char *socket_spec, const char *host, const char *port,
                          cb_adb_address *address, cb_diag *diag) {
    *address = (cb_adb_address){.host = "localhost", .port = USUAL_PORT};
    if (cb_given(socket_spec)) {
        if (!parse_socket(socket_spec, address)) {
            return cb_fail(diag,
                           "ADB_SERVER_SOCKET is '%s': write tcp:PORT, tcp:HOST:PORT, "
                           "localfilesystem:PATH or localabstract:NAME",
                           socket_spec);
        }
    } else if (cb_given(host) && !set_host(address, host, strlen(host))) {
        return cb_fail(diag, "ANDROID_ADB_SERVER_ADDRESS is too long for a host's name");
    } else if (cb_given(port) && !set_port(address, port)) {
        return cb_fail(diag, "ANDROID_ADB_SERVER_PORT is '%s': write a port from 1 to 65535", port);
    }
    address->local = address->family != CB_ADB_TCP || cb_equal(address->host, "localhost");
    return true;
}

bool cb_adb_parse_length(const char digits[4], size_t *length) {
    char text[5] = "";
    for (size_t i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)digits[i])) {
            return false;
        }
        text[i] = digits[i];
    }
    *length = strtoul(text, NULL, 16);
    return true;
}

static const struct {
    const char *name;
    cb_adb_state state;
} states[] = {
    {"device", CB_ADB_READY},
    {"unauthorized", CB_ADB_UNAUTHORIZED},
    {"authorizing", CB_ADB_UNAUTHORIZED},
    {"offline", CB_ADB_OFFLINE},
    {"connecting", CB_ADB_OFFLINE},
    {"no permissions", CB_ADB_NO_PERMISSION},
    {"bootloader", CB_ADB_OTHER},
    {"recovery", CB_ADB_OTHER},
    {"rescue", CB_ADB_OTHER},
    {"sideload", CB_ADB_OTHER},
    {"detached", CB_ADB_OTHER},
    {"host", CB_ADB_OTHER},
    {"unknown", CB_ADB_OTHER},
};

static const char *labelled(cb_arena *arena, const char *text, const char *label) {
    const char *value = strstr(text, label);
    if (value == NULL) {
        return "";
    }
    value += strlen(label);
    return cb_arena_span(arena, value, strcspn(value, " \t"));
}

/* A serial may hold spaces, as in "(no serial number)", so the state marks its end. */
static cb_adb_device parse_device(cb_arena *arena, const char *line) {
    size_t first_word = strcspn(line, " \t");
    for (size_t end = first_word; line[end] != '\0';) {
        const char *word = line + end + strspn(line + end, " \t");
        for (size_t i = 0; i < CB_COUNT_OF(states); i++) {
            if (cb_starts_with(word, states[i].name) &&
                strchr(" \t;", word[strlen(states[i].name)]) != NULL) {
                return (cb_adb_device){cb_arena_span(arena, line, end), states[i].name,
                                       labelled(arena, word, " usb:"),
                                       labelled(arena, word, " model:"), states[i].state};
            }
        }
        end = (size_t)(word - line) + strcspn(word, " \t");
    }
    return (cb_adb_device){cb_arena_span(arena, line, first_word), "unknown",
                           labelled(arena, line, " usb:"), "", CB_ADB_OTHER};
}

cb_adb_devices cb_adb_parse_devices(cb_arena *arena, const char *text) {
    cb_strings lines = cb_split(arena, text, '\n');
    cb_adb_device *devices = cb_arena_alloc(arena, lines.count, sizeof *devices);
    if (devices == NULL) {
        return (cb_adb_devices){0};
    }
    for (size_t i = 0; i < lines.count; i++) {
        devices[i] = parse_device(arena, lines.items[i]);
    }
    return (cb_adb_devices){devices, lines.count};
}

cb_frame_result cb_adb_parse_frame(const char *bytes, size_t size, cb_shell_frame *frame) {
    if (size < CB_FRAME_HEADER) {
        return CB_FRAME_PARTIAL;
    }
    const uint8_t *header = (const uint8_t *)bytes;
    size_t length = (size_t)header[1] | (size_t)header[2] << 8 | (size_t)header[3] << 16 |
                    (size_t)header[4] << 24;
    bool output = header[0] == CB_FRAME_STDOUT || header[0] == CB_FRAME_STDERR;
    if (output ? length > CB_FRAME_MAX : (header[0] != CB_FRAME_EXIT || length != 1)) {
        return CB_FRAME_INVALID;
    }
    if (size - CB_FRAME_HEADER < length) {
        return CB_FRAME_PARTIAL;
    }
    *frame = (cb_shell_frame){(cb_frame_kind)header[0], bytes + CB_FRAME_HEADER, length};
    return CB_FRAME_WHOLE;
}
