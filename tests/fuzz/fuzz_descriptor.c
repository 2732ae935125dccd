#include "bridge/perfetto/descriptor.h"

#include <stdlib.h>

/* Whatever is decoded must survive being written and decoded again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cb_diag diag = {0};
    cb_arena arena = {0};
    cb_buf written = {0};
    cb_descriptor first, second;
    if (cb_descriptor_decode((cb_bytes){data, size}, &arena, &first, &diag)) {
        for (size_t i = 0; i < first.specs.count; i++) {
            cb_descriptor_put_spec(&written, &first.specs.items[i]);
        }
        if (!cb_descriptor_decode(cb_bytes_of(&written), &arena, &second, &diag) ||
            second.specs.count != first.specs.count) {
            abort();
        }
        for (size_t i = 0; i < first.specs.count; i++) {
            if (first.specs.items[i].id != second.specs.items[i].id ||
                strcmp(first.specs.items[i].name, second.specs.items[i].name) != 0) {
                abort();
            }
        }
    }
    cb_buf_free(&written);
    cb_arena_free(&arena);
    return 0;
}
