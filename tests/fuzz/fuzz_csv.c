#include "tests/support/fuzz_export.h"
#include "vendors/common/generic_csv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_export(&cb_generic_csv_reader, data, size);
    return 0;
}
