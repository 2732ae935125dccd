#include "tests/support/fuzz_importer.h"
#include "vendors/mali/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_importers((const cb_importer *const[]){&cb_mali_database_importer, NULL}, data, size);
    return 0;
}
