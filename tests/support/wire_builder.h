/* Writes protobuf messages from a short notation, for unit tests:
 * "8:100 52{2{1:3 3=0.5} 9'text'}" has an integer, nested messages, a double and a string. */
#ifndef CB_TESTS_WIRE_BUILDER_H
#define CB_TESTS_WIRE_BUILDER_H

#include "bridge/perfetto/scan.h"
#include "tests/support/testing.h"

#include <stdlib.h>

/* Gives the end of the message's notation. */
static inline const char *put_fields(cb_buf *out, const char *text) {
    while (*(text += strspn(text, " ")) != '\0' && *text != '}') {
        char *at;
        const uint32_t number = (uint32_t)strtoul(text, &at, 10);
        const char mark = *at++;
        if (mark == ':') {
            cb_put_uint(out, number, strtoull(at, &at, 10));
        } else if (mark == '=') {
            cb_put_double(out, number, strtod(at, &at));
        } else if (mark == '\'') {
            const size_t size = strcspn(at, "'");
            cb_put_bytes(out, number, (cb_bytes){(const uint8_t *)at, size});
            at += size + 1;
        } else {
            assert_int_equal(mark, '{');
            const size_t begun = cb_begin_message(out, number);
            at = (char *)put_fields(out, at) + 1;
            cb_end_message(out, begun);
        }
        text = at;
    }
    return text;
}

static inline cb_input input_of(const char *notation) {
    cb_buf bytes = {0};
    cb_diag diag = {0};
    cb_input input;
    put_fields(&bytes, notation);
    assert_true(cb_input_from_bytes(&input, "in", cb_buf_text(&bytes), bytes.size, &diag));
    cb_buf_free(&bytes);
    return input;
}

/* Scans a trace, and closes it. */
static inline void scan_notation(cb_scan *scan, const char *notation, cb_packet_fn on_packet,
                                 void *user) {
    cb_diag diag = {0};
    cb_input input = input_of(notation);
    if (!cb_scan_trace(scan, &input, on_packet, user, &diag)) {
        fail_msg("%s", diag.message);
    }
    cb_input_close(&input);
}

#endif
