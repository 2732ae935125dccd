#include "tests/support/fuzz_export.h"
#include "vendors/powervr/pvrtune.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_export(&cb_pvrtune_counter_reader, data, size);
    return 0;
}
