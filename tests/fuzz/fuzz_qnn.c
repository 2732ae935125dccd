#include "tests/support/fuzz_export.h"
#include "vendors/qcom_dsp/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_export(&cb_qnn_reader, data, size);
    return 0;
}
