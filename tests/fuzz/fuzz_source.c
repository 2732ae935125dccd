/* Any bytes as an export: recognized, read, mapped to tracks, and matched against themselves. */
#include "tests/support/fuzz_stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_diag diag = {0};
    cb_stream stream = {0};
    const cb_load_options options = {&(cb_device_info){0}, &(cb_manifest){0}};
    if (load_bytes(&stream, data, size, &options, &diag)) {
        const cb_placement alone = cb_place_alone(&stream, &diag);
        check_stream(&alone, true);
    }
    cb_stream_close(&stream);
    return 0;
}
