/* Any text as a table, whose numbers must be the same in runs as row by row. */
#include "tests/support/number_runs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char mark = "\0.,"[size % 3];
    cb_buf by_row = {0}, by_run = {0};
    print_table(data, size, mark, false, &by_row);
    print_table(data, size, mark, true, &by_run);
    if (strcmp(cb_buf_text(&by_row), cb_buf_text(&by_run)) != 0) {
        abort();
    }
    cb_buf_free(&by_row);
    cb_buf_free(&by_run);
    return 0;
}
