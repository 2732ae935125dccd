#include "tests/support/fuzz_importer.h"

extern const cb_importer *const cb_qcom_dsp_importers[];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_importers(cb_qcom_dsp_importers, data, size);
    return 0;
}
