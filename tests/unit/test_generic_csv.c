/* The reader for any CSV, on synthetic files. */
#include "tests/support/captures.h"
#include "vendors/common/generic_csv.h"

#define WITH(text, ...) read_export(&cb_generic_csv_reader, text, (cb_read_options){__VA_ARGS__})
#define READ(text) WITH(text, 0)

static void every_shape_reads_like_the_clean_one(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "time (ms),load (%),clock (MHz)\n1.5,12.5,1200\n3,50,800\n",
        "\xef\xbb\xbftime_ms;load [%];clock [MHz]\r\n1,5;12,5;1.200\r\n\r\n;;\r\n3;50;800\r\n",
        "My run\nDate,2025-03-01\n\nTIME IN MS\tload (%)\tclock (MHz)\n3\t50\t800\n1.5\t12.5\t1200",
        "load,clock,Timestamp\n12.5%,\"1,200 MHz\",1500 us\n50 %,0.8 GHz,3ms\n",
        "time,load,clock\n(ms),(%),(MHz)\n1.5,12.5,1200\n# a comment, with a comma, or, "
        "more\n3,50,800\n",
        "time\u00a0(ms),\033[1mload (%)\033[0m,clock (MHz)\n1.5,12.5,1200\n3,50,800\n",
        "time_ms,load,clock\n,%,MHz\n1.5,12.5,1200\n3,50,800\n",
        "time\uff08ms\uff09,load \uff08%\uff09,clock (MHz)\n1.5,12.5,1200\n\uff13,50,800\n",
        "time_ms|load (%)|clock (MHz)\n1.5|12.5|1200\n3|50|800\n",
        ",time/ms,load (%),clock (MHz)\n0,1.5,12.5,1200\n1,3,50,800\n",
        "time_ms,name,value,unit\n1.5,load,12.5,%\n1.5,clock,1200,MHz\n3,Load,50,%\n3,clock,0.8,"
        "GHz\n",
        "Value,Counter,Time [s]\n50,load (%),0.003\n800,clock (MHz),3e-3\n12.5,load (%),.0015\n"
        "1200,clock (MHz),0.0015\n",
        "time,metric,value,group\n0:00:00.0015,load,12.5 %,a\n0:00:00.003,load,50 %,a\n"
        "0:00:00.0015,clock,1200 MHz,b\n00:00.003,clock,800 MHz,b\n",
    };
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(READ(FORMS[i]),
                            "load <%> 1.5ms=12.5 3ms=50; clock <MHz> 1.5ms=1200 3ms=800");
        assert_string_equal(cb_buf_text(&capture_notes), "");
        assert_int_equal(sniff_export(&cb_generic_csv_reader, FORMS[i]), CB_SNIFF_MAYBE);
    }
    assert_int_equal(sniff_export(&cb_generic_csv_reader, "some words\n"), CB_SNIFF_NO);
}

static void each_unknown_names_the_flag_that_supplies_it(void **state) {
    (void)state;
    const char *text = "when,what,amount,in,where\n1,load,5,%,a\n2,load,6,%,b\n";
    assert_contains(READ(text), "--time-column, one of \"when\", \"what\", \"amount\"");
    assert_contains(WITH(text, .time_column = "when"), "--time-unit");
    assert_contains(WITH(text, .time_column = "1", .name_column = "what"), "--value-column");
    assert_contains(WITH(text, .time_column = "then"), "--time-column then names no column");
    assert_contains(WITH(text, .time_column = "1", .value_column = "when"), "another flag");
    assert_string_equal(WITH(text, .time_column = "when", .time_unit_ns = 1000, .name_column = "2",
                             .value_column = "Amount", .unit_column = "in",
                             .instance_column = "where"),
                        "load [a] <%> 1us=5; load [b] <%> 2us=6");
    assert_contains(READ("time_s,kind,value\n1,load,5\n"), "--name-column");
    assert_string_equal(WITH("time_s,value,b\n1,2,3\n", .value_column = "none"),
                        "value 1s=2; b 1s=3");
    assert_contains(READ("time_s,time_ms,a\n1,1000,3\n"), "may be the time; give --time-column");
    assert_contains(READ("timestamps,a\n1,3\n"), "--time-unit");
    assert_contains(READ("time_s,a\n1,\"1,234\"\n"), "--decimal");
    assert_string_equal(WITH("time_s,a\n1,\"1,234\"\n", .decimal_mark = ','), "a 1s=1.234");
    assert_string_equal(WITH("tick_us,a\n1,3\n", .time_column = "tick_us"), "a 1us=3");
    assert_string_equal(WITH("time_s,a\n1,3\n", .time_unit_ns = 1), "a 1ns=3");
}

static void ids_belong_to_the_vendor_given(void **state) {
    (void)state;
    const char *text = "time_s,id,value\n1,0x1002,5\n2,4098,6\n";
    assert_string_equal(READ(text), "id 4098 #4098 1s=5 2s=6");
    assert_contains(cb_buf_text(&capture_notes), "--vendor");
    assert_string_equal(WITH(text, .vendor = "qcom"), "QDSP6 utilization #4098 1s=5 2s=6");
    assert_string_equal(READ("id,time_s,name,value\n1,1,a,5\n2,2,a,6\n"), "a 1s=5 2s=6");
}

static void labels_tell_series_apart(void **state) {
    (void)state;
    assert_string_equal(READ("time_s,core,cpu\n1,0,5\n1,1,6\n"),
                        "cpu [core 0] 1s=5; cpu [core 1] 1s=6");
    assert_string_equal(
        READ("time_s,name,value,side\n1,a,5,left\n2,a,6,right\n1,b,7,left\n1,c,8,top\n"),
        "a [left] 1s=5; a [right] 2s=6; b [left] 1s=7; c 1s=8");
    assert_contains(cb_buf_text(&capture_notes), "some rows say \"left\" and others \"right\"");
    const char *numbered = "time_s,name,value,port\n1,a,5,0\n1,a,6,1\n";
    assert_contains(READ(numbered), "--instance-column");
    assert_string_equal(WITH(numbered, .instance_column = "port"),
                        "a [port 0] 1s=5; a [port 1] 1s=6");
    assert_contains(READ("time_s,a,b,a\n1,2,3,4\n"), "columns 2 and 4 are both named \"a\"");
}

static void units_never_mix_silently(void **state) {
    (void)state;
    assert_string_equal(READ("time_s,Read Total (Bytes/sec),Fan (left)\n1,2,3\n"),
                        "Read Total (Bytes/sec) 1s=2; Fan (left) 1s=3");
    assert_string_equal(READ("time_s,a (MB/S)\n1,2\n2,3 GB/s\n"), "a <MB/s> 1s=2 2s=3000");
    assert_contains(READ("time_s,a\n1,2 MHz\n2,3 %\n"), "line 3: \"a\" is in % here and in MHz");
    assert_contains(READ("time_s,a\n1,2 MHz\n2,3 GHz\n3,4\n"),
                    "line 4: this value of \"a\" has no unit");
    assert_contains(READ("time_s,GPU Memory Read Total\n1,2500000\n2,7 MB/s\n"),
                    "line 2: this value");
    assert_string_equal(READ("time_s,a\n1,2\n2,7 MB/s\n"), "a <MB/s> 1s=2 2s=7");
    assert_contains(cb_buf_text(&capture_notes), "line 2: took this value of \"a\" to be in MB/s");
    assert_contains(READ("time_s,a (MHz),a (%)\n1,2,3\n"), "\"a\" is there twice");
    assert_string_equal(READ("time_s,a\n1,2 rpm\n"), "a <rpm> 1s=2");
    assert_contains(cb_buf_text(&capture_notes), "--unit");
}

static void missing_values_are_gaps_unless_the_counter_is_just_slower(void **state) {
    (void)state;
    assert_string_equal(READ("time_s,a,b\n1,5,\n2,NA,\n3,7,\n"), "a 1s=5 2s=gap 3s=7");
    assert_contains(cb_buf_text(&capture_notes), "no values: b");
    assert_string_equal(READ("time_s,a,b\n1,1,\n2,,2\n3,3,\n4,,4\n5,5,\n6,,6\n7,7,\n"),
                        "a 1s=1 3s=3 5s=5 7s=7; b 2s=2 4s=4 6s=6");
    assert_string_equal(READ("time_s,a,b\n1,1,\n1,,2\n"), "a 1s=1; b 1s=2");
}

static void bad_rows_and_cells_are_counted(void **state) {
    (void)state;
    assert_string_equal(READ("time_s,name,value\n1,a,5\n2,a,oops\nmean,a,5\n3,,1\n4,a"),
                        "a 1s=5 2s=gap; skipped 4 from line 3");
    assert_string_equal(READ("time_s,a,note\n1,5,hi\n2,oops,ho\n"), "a 1s=5 2s=gap");
    assert_contains(cb_buf_text(&capture_notes), "\"oops\" on line 3");
    assert_contains(cb_buf_text(&capture_notes), "left out the column \"note\"");
    assert_contains(READ("time_s,a\nx,5\n"), "on line 2, was skipped because \"x\" is not a time");
    assert_contains(READ("time_s,a\n"), "found no samples");
    assert_contains(READ("1,2\n3,4\n"), "found no header row");
}

static void times_keep_nanoseconds_in_every_spelling(void **state) {
    (void)state;
    /* date -u -d '2025-03-01 12:00' +%s */
    const char *expected = "a 1740830400.000000001s=5";
    static const char *const SAME[] = {"1740830400.000000001 s", "2025-03-01 12:00:00.000000001",
                                       "2025/3/1 12:00:00.000000001 PM",
                                       "01.03.2025 12:00:00,000000001"};
    static const char *const ZONED[] = {
        "2025-03-01T12:00:00.000000001Z", "2025-03-01T13:30:00.000000001+01:30",
        "2025-03-01 04:00:00.000000001 -0800", "2025-03-02T01:00:00.000000001+13"};
    char text[100];
    for (size_t i = 0; i < CB_COUNT_OF(SAME); i++) {
        snprintf(text, sizeof text, "time;a\n%s;5\n", SAME[i]);
        assert_string_equal(READ(text), expected);
        snprintf(text, sizeof text, "time;a\n%s;5\n", ZONED[i]);
        assert_string_equal(READ(text), "a 1740830400.000000001s=5; wall clock");
    }
    assert_contains(READ("time,a\n01/03/2025 12:00:00,5\n05/06/2025 12:00:00,5\n"),
                    "line 3: the time \"05/06/2025");
    assert_contains(READ("time,a\n12:30,5\n"), "two ways");
    assert_contains(READ("time,a\n2025-02-30 12:00:00,5\n"), "is not a time");
    assert_contains(READ("time,a\n23:59:59,5\n00:00:00,6\n"), "midnight");
    assert_contains(READ("time_s,a\n1,5\n00:00:02,6\n"), "another kind");
}

static void too_many_series_are_refused(void **state) {
    (void)state;
    cb_buf text = {0};
    cb_buf_puts(&text, "time_s,name,value\n");
    for (int i = 0; i <= CB_MAX_COUNTERS; i++) {
        cb_buf_printf(&text, "1,c%d,1\n", i);
    }
    assert_contains(READ(text.data), "limit of 16384 series");
    cb_buf_free(&text);
}

static void short_rows_under_a_wide_header_cost_no_memory(void **state) {
    (void)state;
    cb_buf text = {0};
    cb_buf_puts(&text, "time_s");
    for (int i = 0; i < 100; i++) {
        cb_buf_printf(&text, ",c%d", i);
    }
    cb_buf_puts(&text, "\n1,5\n");
    assert_contains(READ(text.data), "it has 2 of the 101 cells");
    cb_buf_free(&text);
}

static void a_second_table_is_never_read_under_the_first_header(void **state) {
    (void)state;
    assert_contains(READ("time_s,a,b\n1,1,10\n2,2,20\nb,a,time_s\n30,3,3\n"),
                    "line 4 is a second header");
    assert_contains(READ("time_s,a\n1,1\ntime_ms,a\n2000,2\n"), "line 3 is a second header");
    assert_contains(READ("time_s,a\n1,1\n2,2\ntime_s,b,c\n3,5,1\n"), "line 4 has 3 cells");
    assert_string_equal(READ("time_s,a\n1,1\nTIME_S,A\n2,2\nTime,up\n"),
                        "a 1s=1 2s=2; skipped 2 from line 3");
}

static void only_columns_that_are_read_show_the_decimal_mark(void **state) {
    (void)state;
    assert_contains(READ("time_s;name;value;os\n1;a;1,234;14.1\n"),
                    "\"1,234\" could be read two ways");
    assert_string_equal(READ("time_s;a;b\n1;1,234;14.1\n"), "a 1s=1234; b 1s=14.1");
    assert_contains(cb_buf_text(&capture_notes),
                    "took the comma in \"1,234\" to separate thousands");
    assert_string_equal(WITH("time_s,id,value\n1,\"4,098\",5\n", .vendor = "qcom"),
                        "QDSP6 utilization #4098 1s=5");
}

static void what_a_spreadsheet_does_to_cells_is_undone_or_named(void **state) {
    (void)state;
    assert_string_equal(READ("TIME_S,POWER (MW),WAIT (MS)\n1,5,6\n"),
                        "POWER <mW> 1s=5; WAIT <ms> 1s=6");
    assert_string_equal(READ("time_s,name,value,core\n1,a,5,NA\n2,a,6,\n3,NA,7,\n"),
                        "a 1s=5 2s=6; skipped 1 from line 4");
    assert_contains(READ("time_s,a\n1,900\n2,1.5k\n"), "line 2: this value of \"a\" has no unit");
    READ("time_ns,a\n8.12345E+13,5\n");
    assert_contains(cb_buf_text(&capture_notes), "\"8.12345E+13\" has lost its last digits");
    /* date -u -d '2025-03-02' +%s */
    assert_string_equal(READ("date,time,a\n2025-03-01,23:59:59,5\n2025-03-02,00:00:00,6\n"),
                        "a 1740873599s=5 1740873600s=6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_reads_like_the_clean_one),
        cmocka_unit_test(each_unknown_names_the_flag_that_supplies_it),
        cmocka_unit_test(ids_belong_to_the_vendor_given),
        cmocka_unit_test(labels_tell_series_apart),
        cmocka_unit_test(units_never_mix_silently),
        cmocka_unit_test(missing_values_are_gaps_unless_the_counter_is_just_slower),
        cmocka_unit_test(bad_rows_and_cells_are_counted),
        cmocka_unit_test(times_keep_nanoseconds_in_every_spelling),
        cmocka_unit_test(too_many_series_are_refused),
        cmocka_unit_test(short_rows_under_a_wide_header_cost_no_memory),
        cmocka_unit_test(a_second_table_is_never_read_under_the_first_header),
        cmocka_unit_test(only_columns_that_are_read_show_the_decimal_mark),
        cmocka_unit_test(what_a_spreadsheet_does_to_cells_is_undone_or_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
