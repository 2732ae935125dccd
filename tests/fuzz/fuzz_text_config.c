#include "tests/fuzz/config_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_config(data, size, true);
    return 0;
}
