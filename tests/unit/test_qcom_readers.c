/* The readers of Qualcomm Profiler's results, on synthetic files. */
#include "tests/support/captures.h"
#include "vendors/qcom_dsp/readers.h"

#define TEXT(text) read_export(&cb_qcom_text_reader, text, (cb_read_options){0})
#define CSV(text) read_export(&cb_qcom_csv_reader, text, (cb_read_options){0})
#define JSON(text) read_export(&cb_qcom_events_reader, text, (cb_read_options){0})

static const char EXPECTED[] = "QDSP6 load #4097 <Mcycles/s> 1316796.899638501s=1.25";

static void text_fields_may_be_separated_in_any_way(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "Timestamp:1316796899638501  Metric ID:4097  QDSP6 Load:1.250 MCPS\n",
        "Timestamp:1316796899638501 Metric ID:4097 QDSP6 Load:1.250 MCPS",
        "Timestamp: 1316796899638501,Metric ID: 4097, QDSP6 Load: 1.250 MCPS,\r\n",
        "TIMESTAMP:1316796899638501\tMETRIC ID:4097\tANOTHER NAME:1,25 mcps\n",
        "Timestamp:1316796899638501\u00a0 Metric\u00a0ID:4097  Load:1.25\u00a0MCPS\n",
        "Metric ID:0x1001 | QDSP6 Load:1.25MCPS | Timestamp:1316796899638501\n",
        "Ready: 1\n\033[32mTimestamp:\033[0m1316796899638501  Metric ID:4097  L:1.25 MCPS\r\n",
        "12:00:01 I qprof: Timestamp:1316796899638501; Metric ID:4097; Load:1.25 MCPS; Took:50\n",
    };
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(TEXT(FORMS[i]), EXPECTED);
        assert_int_equal(sniff_export(&cb_qcom_text_reader, FORMS[i]), CB_SNIFF_YES);
    }
    assert_int_equal(sniff_export(&cb_qcom_text_reader, "Timestamp,Metric ID,Value\n1,2,3\n"),
                     CB_SNIFF_NO);
}

static void text_labels_become_instances(void **state) {
    (void)state;
    assert_string_equal(TEXT("Timestamp:5  Metric ID:4633  GPU Busy:4.5 %   pid:57  name:app:ui\n"
                             "Timestamp:5 Metric ID:4633 GPU Busy:1 % pid:58 name:other\n"),
                        "GPU Busy #4633 [pid 57 app:ui] <%> 5ns=4.5; "
                        "GPU Busy #4633 [pid 58 other] <%> 5ns=1");
    static const char *const ZONES[] = {
        "Timestamp:5  Metric ID:6464  Zone:cpu-0  Temp:40 deg C\n"
        "Timestamp:5 Metric ID:6464 Zone:gpu Temp:41 deg C\n",
        "Timestamp:5  Metric ID:6464  cpu-0:40 deg C\nTimestamp:5  Metric ID:6464  gpu:41 deg C\n",
        "Timestamp:5  Metric ID:6464  Thermal Zone Temperature (cpu-0):40 deg C\n"
        "Timestamp:5  Metric ID:6464  gpu Thermal Zone Temperature:41 deg C\n",
    };
    for (size_t i = 0; i < CB_COUNT_OF(ZONES); i++) {
        assert_string_equal(TEXT(ZONES[i]), "Thermal Zone Temperature #6464 [cpu-0] <Cel> 5ns=40; "
                                            "Thermal Zone Temperature #6464 [gpu] <Cel> 5ns=41");
    }
}

#define LOAD(time, value) "Timestamp:" #time "  Metric ID:4097  QDSP6 Load:" value "\n"

static void two_processors_in_one_text_are_refused(void **state) {
    (void)state;
    assert_contains(TEXT(LOAD(5, "1 MCPS") LOAD(5, "2 MCPS")), "two values at time 5ns");
    assert_contains(TEXT(LOAD(0, "1 MCPS") LOAD(100000, "2 MCPS") LOAD(50000000, "1 MCPS")
                             LOAD(50100000, "2 MCPS")),
                    "cannot be told apart");
    assert_contains(TEXT("$ qprof --capabilities-list profiler:adsp-dsp-metrics "
                         "profiler:nsp-dsp-metrics\n" LOAD(5, "1 MCPS")),
                    "both adsp and nsp");
    /* An idle DSP slows down, and is still one series. */
    assert_string_equal(
        TEXT(LOAD(0, "1") LOAD(1000000, "2") LOAD(2000000, "3") LOAD(512000000, "0")),
        "QDSP6 load #4097 0s=1 1ms=2 2ms=3 512ms=0");
}

static void bad_text_lines_are_counted_or_named(void **state) {
    (void)state;
    assert_string_equal(TEXT(LOAD(0, "1 MCPS") LOAD(50000000, "NA") LOAD(x, "3 MCPS") LOAD(
                            9, "oops") "Timestamp:5  Metric ID:5888  DSP Core Clock:800\n"
                                       "Timestamp:100000000  Metric ID:4097  QDSP6 Load:12"),
                        "QDSP6 load #4097 <Mcycles/s> 0s=1 50ms=gap; skipped 4 from line 3");
    assert_contains(TEXT(LOAD(0, "1,250 MCPS")), "line 1: \"1,250 MCPS\" could be read two ways");
    assert_string_equal(read_export(&cb_qcom_text_reader, LOAD(1316796899638501, "1,250 MCPS"),
                                    (cb_read_options){.decimal_mark = ','}),
                        EXPECTED);
}

static void misprinted_and_odd_units_are_corrected(void **state) {
    (void)state;
    assert_string_equal(TEXT("Timestamp:5  Metric ID:4371  HVX L2 loads:2 MIPS\n"
                             "Timestamp:5  Metric ID:4504  WR:3 MBPS\n"
                             "Timestamp:5  Metric ID:4182  QDSP Clock:4 GHz\n"),
                        "HVX L2 loads #4371 <MB/s> 5ns=2; UDMA L2 Coherent WR #4504 <MB/s> 5ns=3; "
                        "QDSP Clock #4182 <GHz> 5ns=4");
}

static void csv_columns_are_found_by_name(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "Timestamp,Metric ID,Metric Name,Value,Unit\n1316796899638501,4097,Load,1.25,MCPS\n",
        "Run 1\nVALUE;METRIC_ID;TIMESTAMP\n1,25 MCPS;0x1001;1316796899638501\n",
        "Time (us),Name,Value,Unit\n1316796899638.501,qdsp6 load,1.25,MCPS\n",
        "Timestamp,QDSP6 Load (MCPS)\n1316796899638501,1.25\n",
        "Timestamp,Id,Name,Value\n1316796899638501,4097,Cycles,1.25 MCPS\n",
        "Timestamp,4097 (MCPS)\n1316796899638501,1.25\n",
    };
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(CSV(FORMS[i]), EXPECTED);
        assert_int_equal(sniff_export(&cb_qcom_csv_reader, FORMS[i]), CB_SNIFF_YES);
    }
    assert_int_equal(
        sniff_export(&cb_qcom_csv_reader,
                     "Timestamp,Metric ID,Value\n1,4097,1 MCPS\n2,4097,1 MCPS\n3,4097,1 %\n"),
        CB_SNIFF_YES);
    assert_int_equal(sniff_export(&cb_qcom_csv_reader, "time,IPC,GPU Utilization\n1,2,3\n"),
                     CB_SNIFF_NO);
    assert_string_equal(
        CSV("Timestamp (ns),Capability,Metric ID,Value\n"
            "5,profiler:adsp-dsp-metrics,4097,1\n5,profiler:nsp-dsp-metrics,4097,2\n"
            "5,profiler:bw-profiler-ddr-metrics,5634,3\n"),
        "QDSP6 load #4097 [adsp] 5ns=1; QDSP6 load #4097 [nsp] 5ns=2; "
        "Total DDR BW #5634 5ns=3");
}

static void csv_times_that_do_not_look_like_nanoseconds_name_the_flag(void **state) {
    (void)state;
    assert_contains(CSV("Timestamp,Metric ID,Value\n0.05,4097,1\n"), "--time-unit");
    assert_contains(CSV("Timestamp;Metric ID;Value\n0,05;4097;1\n"), "--time-unit");
    assert_contains(CSV("Timestamp,Metric ID,Value\n50,4097,1\n100,4097,1\n"), "--time-unit");
    assert_contains(CSV("Timestamp,Metric ID,Value\n81234500000,4097,1\n81234550000,4097,1\n"),
                    "too close together to be nanoseconds; give --time-unit");
    assert_contains(TEXT(LOAD(81234500000, "1") LOAD(81234550000, "1")), "too close together");
}

#define EVENT(fields) "{\"ph\": \"C\", \"ts\": 1316796899638.501, " fields "}"

static void events_name_their_counter_in_any_place(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "[" EVENT("\"name\": \"QDSP6 Load\", \"args\": {\"MCPS\": 1.25}") "]",
        "[" EVENT("\"name\": \"QDSP6 Load (MCPS)\", \"args\": {\"value\": 1.25}") ",\n",
        "[" EVENT(
            "\"name\": \"DSP\", \"args\": {\"QDSP6 Load\": \"1.25 MCPS\", \"ts\": \"x\"}") "]",
        "\xef\xbb\xbf{\"meta\": {\"traceEvents\": [1], \"s\": \"\\\"[\"}, \"traceEvents\": "
        "[\n" EVENT("\"name\": \"x\", \"args\": {\"Metric ID\": 4097, \"v\": 1.25, \"unit\": "
                    "\"MCPS\"}") "]}",
    };
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(JSON(FORMS[i]), EXPECTED);
        assert_int_equal(sniff_export(&cb_qcom_events_reader, FORMS[i]), CB_SNIFF_YES);
    }
    assert_int_equal(sniff_export(&cb_qcom_events_reader, "{\"counters\": []}"), CB_SNIFF_NO);
}

static void events_keep_processes_and_arguments_apart(void **state) {
    (void)state;
    assert_string_equal(
        JSON("[{\"ph\":\"C\",\"ts\":1,\"pid\":1,\"name\":\"4097\",\"args\":{\"value\":1}},"
             "{\"ph\":\"C\",\"ts\":1,\"pid\":2,\"name\":\"4097\",\"args\":{\"value\":2}},"
             "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"aDSP\"}}]"),
        "QDSP6 load #4097 [aDSP] 1us=1; QDSP6 load #4097 [pid 2] 1us=2");
    assert_string_equal(
        JSON("[{\"ph\":\"C\",\"ts\":1,\"pid\":1,\"name\":\"6464\",\"args\":{\"cpu0\":1,\"gpu\":2}}"
             "]"),
        "Thermal Zone Temperature #6464 [cpu0] 1us=1; Thermal Zone Temperature #6464 [gpu] 1us=2");
    assert_string_equal(JSON("[{\"ph\":\"C\",\"ts\":1e3,\"name\":\"pets\",\"args\":{\"cats\":1}},"
                             "{\"ph\":\"s\",\"ts\":1},\n{\"ph\":\"C\",\"ts\":2,\"na"),
                        "pets cats 1ms=1; skipped 1 from line 2");
    assert_contains(cb_buf_text(&capture_notes), "neither counters nor slices: 1");
    assert_contains(JSON("[\n{\"ph\": C}]"), "line 2: this event is not valid JSON");
    assert_contains(JSON("{\"a\": 1}"), "not trace-event JSON");
}

static void text_values_are_never_taken_from_another_field(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "Timestamp:1316796899638501  Metric ID:4097  Index:3  Load:1.25 MCPS\n",
        "Timestamp:1316796899638501  Metric ID:4097  Took:3 ms  QDSP6 Load:1.25 MCPS\n",
        "\"Timestamp:1316796899638501  Metric ID:4097  Load:1.25 MCPS\"\n",
    };
    for (size_t i = 0; i < CB_COUNT_OF(FORMS); i++) {
        assert_string_equal(TEXT(FORMS[i]), EXPECTED);
    }
    assert_string_equal(
        TEXT("Timestamp:1  Metric ID:4098  U:5 %Timestamp:2  Metric ID:4865  G:1 %\n" LOAD(5, "1")),
        "QDSP6 load #4097 5ns=1; skipped 1 from line 1");
}

static void text_has_one_decimal_mark(void **state) {
    (void)state;
    assert_string_equal(TEXT(LOAD(0, "1.234,5") LOAD(50000000, "1.234")),
                        "QDSP6 load #4097 0s=1234.5 50ms=1234");
    assert_string_equal(TEXT(LOAD(0, "0,5") LOAD(50000000, "1,250")),
                        "QDSP6 load #4097 0s=0.5 50ms=1.25");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_fields_may_be_separated_in_any_way),
        cmocka_unit_test(text_labels_become_instances),
        cmocka_unit_test(two_processors_in_one_text_are_refused),
        cmocka_unit_test(bad_text_lines_are_counted_or_named),
        cmocka_unit_test(misprinted_and_odd_units_are_corrected),
        cmocka_unit_test(csv_columns_are_found_by_name),
        cmocka_unit_test(csv_times_that_do_not_look_like_nanoseconds_name_the_flag),
        cmocka_unit_test(events_name_their_counter_in_any_place),
        cmocka_unit_test(events_keep_processes_and_arguments_apart),
        cmocka_unit_test(text_values_are_never_taken_from_another_field),
        cmocka_unit_test(text_has_one_decimal_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
