#include "tests/support/fuzz_export.h"
#include "vendors/mali/streamline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_export(&cb_streamline_reader, data, size);
    return 0;
}
