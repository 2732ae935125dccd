#include "tests/support/fuzz_export.h"
#include "vendors/adreno/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_export(&cb_vrapi_reader, data, size);
    return 0;
}
