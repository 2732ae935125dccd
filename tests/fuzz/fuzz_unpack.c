#include "base/text.h"
#include "bridge/input/sampler.h"
#include "bridge/input/unpack.h"

#include <stdlib.h>

/* Whatever is neither a trace nor the sampler's stream comes out as UTF-8, or with an error. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const ENCODINGS[] = {NULL, "ISO-8859-1", "UTF-16BE"};
    cb_diag diag = {.encoding = ENCODINGS[size % CB_COUNT_OF(ENCODINGS)]};
    cb_arena arena = {0};
    cb_buf text = {0};
    cb_input input;
    bool is_trace = false;
    if (!cb_input_from_bytes(&input, "fuzz", data, size, &diag)) {
        abort();
    }
    const bool ok = cb_unpack(&input, size % 5 == 0 ? "1" : NULL, &is_trace, &arena, &diag);
    if (ok && !is_trace && !cb_is_sampler_file(&input) &&
        cb_input_read(&input, 1 << 20, &text, &diag)) {
        for (size_t at = 0; at < text.size; at += cb_utf8_size(text.data + at)) {
            if (text.data[at] == '\0' || cb_utf8_size(text.data + at) == 0) {
                abort();
            }
        }
    }
    if (!ok && diag.message[0] == '\0') {
        abort();
    }
    cb_buf_free(&text);
    cb_arena_free(&arena);
    cb_input_close(&input);
    return 0;
}
