/* The quick reader of plain rows, against strtod and against the reader of any row. */
#include "tests/support/number_runs.h"
#include "tests/support/testing.h"

static void put_digits(cb_buf *text, uint64_t *random, size_t count) {
    for (size_t i = 0; i < count; i++) {
        cb_buf_putc(text, (char)('0' + test_random(random) % 10));
    }
}

static void every_length_of_number_is_what_strtod_gives(void **state) {
    (void)state;
    uint64_t random = 1;
    cb_buf text = {0}, expected = {0}, actual = {0};
    cb_buf_puts(&text, "time,value\n");
    enum { ROWS = 20000 };
    for (int row = 0; row < ROWS; row++) {
        cb_buf_printf(&text, "%d.25,", row);
        const size_t start = text.size, whole = 1 + test_random(&random) % 17;
        cb_buf_puts(&text, row % 7 == 0 ? "-" : "");
        put_digits(&text, &random, whole);
        if (row % 2 == 0) {
            cb_buf_putc(&text, '.');
            put_digits(&text, &random, 1 + test_random(&random) % (18 - whole));
        }
        cb_buf_printf(&expected, "\n%d: %" PRId64 " %a", row + 2, row * INT64_C(1000000) + 250000,
                      strtod(text.data + start, NULL));
        cb_buf_puts(&text, row % 3 == 0 ? "\r\n" : "\n");
    }
    assert_in_range(print_table(text.data, text.size, '.', true, &actual), ROWS - 20, ROWS);
    assert_string_equal(cb_buf_text(&actual), cb_buf_text(&expected));
    cb_buf_free(&text);
    cb_buf_free(&expected);
    cb_buf_free(&actual);
}

static void quotes_spaces_and_empty_cells_stay_in_a_run(void **state) {
    (void)state;
    static const char TEXT[] = "time,a,b\n1,1.5,2\n\"2\",\"-4\",\"\"\n3, 0.25 , 8\r\n4,,16\n5,,\n";
    cb_buf actual = {0};
    assert_int_equal(print_table(TEXT, strlen(TEXT), 0, true, &actual), 4);
    assert_string_equal(cb_buf_text(&actual), "\n2: 1000000 0x1.8p+0 0x1p+1"
                                              "\n3: 2000000 -0x1p+2 nan"
                                              "\n4: 3000000 0x1p-2 0x1p+3"
                                              "\n5: 4000000 nan 0x1p+4"
                                              "\n6: 5000000 nan nan");
    cb_buf_free(&actual);
}

static void untidy_rows_among_plain_ones_read_as_they_do_alone(void **state) {
    (void)state;
    static const char *const CELLS[] = {
        "1.5",    "1,5",       "1.234",   "1,234",  "0.123",
        "-1.234", "1234.567",  "1.",      ".5",     "",
        "NA",     "5 ms",      "\"1,5\"", " 7",     "1e3",
        "-",      "-0",        "1 234",   "1\r",    "12345678901234567890123",
        "\"\"",   "\" 2 \"",   "\"3\" ",  " \"4\"", "\"5",
        "6\"",    "\"7\"\"\"", "8 ",      " ",      "\"1.234\""};
    size_t rows_in_runs = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        uint64_t random = seed;
        const char separator = ",;\t"[seed % 3], mark = "\0\0.,"[seed % 4];
        cb_buf text = {0}, by_row = {0}, by_run = {0};
        cb_buf_printf(&text, "time%ca%cb\n", separator, separator);
        for (int cell = 0; cell < 90; cell++) {
            if (test_random(&random) % 20 == 0) {
                cb_buf_puts(&text, CELLS[test_random(&random) % CB_COUNT_OF(CELLS)]);
            } else {
                put_digits(&text, &random, 1 + test_random(&random) % 10);
            }
            if (cell % 3 < 2 || test_random(&random) % 10 == 0) {
                cb_buf_putc(&text, separator);
            }
            cb_buf_puts(&text, cell % 3 == 2 ? "\n" : "");
        }
        print_table(text.data, text.size, mark, false, &by_row);
        rows_in_runs += print_table(text.data, text.size, mark, true, &by_run);
        assert_string_equal(cb_buf_text(&by_run), cb_buf_text(&by_row));
        cb_buf_free(&text);
        cb_buf_free(&by_row);
        cb_buf_free(&by_run);
    }
    assert_true(rows_in_runs > 30000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_of_number_is_what_strtod_gives),
        cmocka_unit_test(quotes_spaces_and_empty_cells_stay_in_a_run),
        cmocka_unit_test(untidy_rows_among_plain_ones_read_as_they_do_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
