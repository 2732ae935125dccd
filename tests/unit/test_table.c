#include "base/table.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <stdlib.h>

static cb_buf result;

static void on_note(void *user, cb_note_level level, const char *text) {
    (void)user;
    (void)level;
    cb_buf_printf(&result, "[%s] ", text);
}

/* Each row of the columns `time` (in ms) and `gpu load` as "ns=value ", or else the error. */
static const char *read_bytes(const char *text, size_t size, char mark) {
    cb_diag diag = {.on_note = on_note};
    cb_input input;
    assert_true(cb_input_from_bytes(&input, "in", text, size, &diag));
    cb_buf_clear(&result);
    cb_table table;
    cb_table_open(&table, &input, &(cb_table_options){.decimal_mark = mark}, &diag);
    while (cb_table_next(&table)) {
        int64_t ns = -1;
        double value = 0;
        const char *unit = NULL;
        cb_table_time(&table, cb_find_column(table.header, "time"), 1000000, &ns);
        cb_table_number(&table, cb_find_column(table.header, "gpu load"), &value, &unit);
        cb_buf_printf(&result, "%" PRId64 "=%g%s ", ns, value, unit);
    }
    if (!cb_table_close(&table)) {
        cb_buf_clear(&result);
        cb_buf_puts(&result, diag.message);
    }
    cb_input_close(&input);
    return cb_buf_text(&result);
}

static const char *read_text(const char *text) { return read_bytes(text, strlen(text), 0); }

static void every_form_reads_like_the_clean_one(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "time,gpu load\n1.5,1234\n2,0.25\n",
        "\xef\xbb\xbftime,gpu load\r\n1.5,1234\r\n2,0.25",
        "time,gpu load\r1.5,1234\r2,0.25\r",
        "time,gpu load\r\r\n1.5,1234\r\r\n2,0.25\r\r\n",
        "time;gpu load\n1,5;1.234\n2;0,25\n",
        "time\tgpu load\n1.5\t1 234\n2\t0.25\n",
        "time,gpu load\n\"1,5\",\"1.234,0 \"\n2,\"0,25\"\n",
        "time,gpu load\n1500us,\"1,234\"\n2,0.25\n",
        "sep=;\nMy run;\nRate;1000\n;\ntime;gpu load\n\n1.5;1234\n;\n  \n2;0.25\n",
        "Range: 1 to 2, all\n\nGPU_Load , note, TIME,\n1234, \"a,\"\"b\nc\", 1.5,\n.25,,2,\n",
        "time;gpu load;a, b, c, d, e\n1.5;1234;x\n2;0.25;y\n",
        "\"time\";\"gpu load\"\n\"1.5\";\"1234\"\n\"2\";\"0.25\"\n",
    };
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(read_text(FORMS[i]), "1500000=1234 2000000=0.25 ");
    }
    assert_string_equal(read_text("time,gpu load\n1,NA\n2\nTotal,5 %\n"),
                        "1000000=nan 2000000=nan -1=5% ");
}

static void names_a_number_that_reads_two_ways(void **state) {
    (void)state;
    const char *text = "time,gpu load\n\n1,7\n2,\"1,234\"\n";
    assert_contains(read_text(text), "line 4: \"1,234\" could be read two ways");
    assert_contains(read_text(text), "--decimal");
    assert_string_equal(read_bytes(text, strlen(text), '.'), "1000000=7 2000000=1234 ");
    assert_string_equal(read_bytes(text, strlen(text), ','), "1000000=7 2000000=1.234 ");
    assert_contains(read_text("time;gpu load\n1;1.234\n"), "line 2: \"1.234\" could");
    assert_contains(read_text("time;gpu load\n1;1.234\n2;1.5\n3;1,5\n"), "both marks");
    assert_string_equal(read_text("time,gpu load\n1,1.234\n"), "1000000=1.234 ");
    assert_contains(read_text("time\tgpu load\n1\t1.234\n"), "give --decimal ,] 1000000=1.234 ");
}

static void a_late_contradiction_is_an_error(void **state) {
    (void)state;
    cb_buf text = {0};
    cb_buf_puts(&text, "time,gpu load\n");
    for (int i = 0; i < 20000; i++) {
        cb_buf_printf(&text, "%d,1.234\r\n", i);
    }
    assert_contains(read_text(text.data), " 19999000000=1.234 ");
    cb_buf_puts(&text, "1,2,3\n");
    assert_contains(read_text(text.data), "line 20002 has 3 cells");
    text.size -= strlen("1,2,3\n");
    cb_buf_puts(&text, "1,\"2,5\"\n");
    assert_contains(read_text(text.data), "line 2: \"1.234\" could be read two ways");
    cb_buf_free(&text);
}

static void refuses_what_is_not_a_table(void **state) {
    (void)state;
    assert_contains(read_text(""), "no header row");
    assert_contains(read_text("1,2\n3,4\n"), "no header row");
    assert_contains(read_text("time,gpu load\n1,\"2\n3,4\n"), "line 2 opens a quote");
    assert_contains(read_bytes("\xff\xfet\0,\0a\0", 8, 0), "NUL byte");
    cb_buf text = {0};
    cb_buf_printf(&text, "time,gpu load\n1,%*s\n", CB_MAX_LINE_BYTES, "2");
    assert_contains(read_text(text.data), "line 2 is longer than the limit");
    cb_buf_free(&text);
}

static void join_cells(const char *text, cb_buf *out) {
    cb_diag diag = {0};
    cb_rows rows = {.separator = ','};
    cb_lines_open_text(&rows.lines, text, strlen(text), &diag);
    cb_buf_clear(out);
    for (size_t i = 1; (i > 1 || cb_rows_next(&rows)) && i < rows.cells.count; i++) {
        cb_buf_printf(out, "%s|", rows.cells.items[i]);
    }
    cb_rows_close(&rows);
}

/* An escaped quote in the first cell sends the whole line through libcsv. */
static void the_fast_splitter_agrees_with_libcsv(void **state) {
    (void)state;
    uint64_t seed = 1;
    cb_buf fast = {0}, slow = {0};
    for (int i = 0; i < 20000; i++) {
        char line[32] = "\"a\"\"\",";
        for (int at = 6; at < 7 + i % 12; at++) {
            line[at] = "ab,,\"\" \t"[test_random(&seed) % 8];
        }
        join_cells(line, &slow);
        line[2] = line[3] = 'a';
        join_cells(line, &fast);
        assert_string_equal(cb_buf_text(&fast), cb_buf_text(&slow));
    }
    cb_buf_free(&fast);
    cb_buf_free(&slow);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_reads_like_the_clean_one),
        cmocka_unit_test(names_a_number_that_reads_two_ways),
        cmocka_unit_test(a_late_contradiction_is_an_error),
        cmocka_unit_test(refuses_what_is_not_a_table),
        cmocka_unit_test(the_fast_splitter_agrees_with_libcsv),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cb_buf_free(&result);
    return failures;
}
