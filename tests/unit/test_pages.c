/* Pages must act as a plain array, however much of it is in the file. */
#include "base/pages.h"
#include "tests/support/testing.h"

#include <stdlib.h>

/* Of a size that does not divide a page. */
typedef struct {
    uint64_t values[3];
} item;

static void random_changes_match_a_plain_array(void **state) {
    enum { COUNT = CB_PAGE_BYTES / sizeof(item) * CB_PAGES_AT_HAND * 3, CHANGES = 5000 };
    uint64_t *plain = calloc(COUNT, sizeof *plain), random = 1;
    cb_pages *pages = calloc(1, sizeof *pages);
    cb_diag diag = {0};
    (void)state;
    assert_non_null(plain);
    assert_non_null(pages);
    pages->count = COUNT;
    for (uint64_t i = 1; i <= CHANGES; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        const uint64_t at = (random >> 33) % COUNT;
        plain[at] += i;
        CB_CHANGE(item, pages, at)->values[2] += i;
        if (i == CHANGES / 2) {
            cb_pages_set_aside(pages);
        }
    }
    for (uint64_t at = 0; at < COUNT; at++) {
        const item read = CB_READ(item, pages, at);
        assert_true(read.values[0] == 0 && read.values[2] == plain[at]);
    }
    assert_true(pages->stored_pages > CB_PAGES_AT_HAND && cb_pages_check(pages, &diag));
    cb_pages_free(pages);
    free(pages);
    free(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_changes_match_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
