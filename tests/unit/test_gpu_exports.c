/* The GPU profilers' export readers, on synthetic files. */
#include "tests/support/captures.h"
#include "vendors/adreno/readers.h"
#include "vendors/mali/streamline.h"
#include "vendors/powervr/pvrtune.h"

#define STREAMLINE (&cb_streamline_reader)
#define REALTIME (&cb_snapdragon_realtime_reader)
#define TRACE (&cb_snapdragon_trace_reader)
#define OVR (&cb_ovrgpuprofiler_reader)
#define PVRTUNE (&cb_pvrtune_counter_reader)
#define TIMING (&cb_pvrtune_timing_reader)

#define REALTIME_HEADER "Process,Category,Metric,Timestamp,TimestampRaw,Value\n"
#define TRACE_HEADER "Group,Process ID,Track,Block Name,TimestampStart,TimestampEnd,Value\n"

static const char *read_text(const cb_export_reader *reader, const char *text) {
    return read_export(reader, text, (cb_read_options){0});
}

/* The names of the readers here that are sure of the text. */
static const char *claims(const char *text) {
    const cb_export_reader *readers[] = {STREAMLINE, REALTIME, TRACE, OVR, PVRTUNE, TIMING};
    cb_buf_clear(&capture_text);
    for (size_t i = 0; i < CB_COUNT_OF(readers); i++) {
        if (sniff_export(readers[i], text) == CB_SNIFF_YES) {
            cb_buf_join(&capture_text, " ", readers[i]->name);
        }
    }
    return cb_buf_text(&capture_text);
}

static void expect_all(const cb_export_reader *reader, const char *expected,
                       const char *const *forms) {
    for (; *forms != NULL; forms++) {
        assert_string_equal(claims(*forms), reader->name);
        assert_string_equal(read_text(reader, *forms), expected);
    }
}
#define EXPECT(reader, expected, ...)                                                              \
    expect_all(reader, expected, (const char *const[]){__VA_ARGS__, NULL})

static void other_files_are_left_to_other_readers(void **state) {
    (void)state;
    assert_string_equal(claims("time,Frame time,FPS\n1,16,60\n"), "");
    assert_string_equal(claims("Timestamp,Metric,Value\n1,Tiler active,3\n"), "");
    assert_string_equal(claims("time,ta_start,ta_end\n1,2,3\n"), "");
    assert_string_equal(claims("GPU % Utilization: 5\ntime,load\n1,2\n2,3\n"), "");
}

static void streamline_reads_any_locale(void **state) {
    (void)state;
    EXPECT(STREAMLINE, "A:B 22.001s=1234 22.002s=0.5 22.004s=gap; every 1ms",
           "Index (s),A:B\n22.001,1234\n22.002,0.50 \n22.004,-\n",
           "Range: 22 seconds to 23 seconds.\n\n\"Index (s)\",A:B\n\"22,001\",\"1.234\"\n"
           "\"22,002\",\"0,50 \"\n\"22,004\",\n",
           "\xef\xbb\xbf"
           "A:B;INDEX (S)\r\nNA;22,004\r\n\r\n1 234;22,001\r\n;\r\n0,5;22,002\r\n",
           "Index (s)\tA:B\n22.001 s\t\"1,234\"\n22002ms\t.5\n22.004 s\tn/a\n");
    /* Nothing but the index shows that this comma is a decimal mark. */
    EXPECT(STREAMLINE, "A:B 22.001s=7 22.002s=8; every 1ms",
           "Index (s),A:B\n\"22,001\",7\n\"22,002\",8\n");
}

static void streamline_never_guesses_its_bin(void **state) {
    (void)state;
    assert_contains(read_text(STREAMLINE, "Index (s),A:B\n0.00,5\n"), "fewer than two bins");
    assert_contains(read_text(STREAMLINE, "Index (s),A:B\n0.00,5\n0.02,5\n0.05,5\n"),
                    "the bin at 50ms is off the grid of 20ms");
}

static void streamline_takes_constants_that_hold_still(void **state) {
    (void)state;
    assert_contains(
        read_text(STREAMLINE, "Index (s),Mali Constants:Bus Width Bits\n0,0\n1,128\n2,128\n"),
        "; mali.bus_bytes=16");
    assert_null(strstr(read_text(STREAMLINE, "Index (s),Mali Constants:L2 Slice Count\n0,2\n1,4\n"),
                       "mali.l2_slices"));
    assert_contains(cb_buf_text(&capture_notes), "--const mali.l2_slices=N");
}

static void bad_rows_and_cells_are_counted(void **state) {
    (void)state;
    assert_string_equal(read_text(STREAMLINE, "Index (s),A,B\n0,1,2\nTotal,9,9\n1,oops,4\n2,12"),
                        "A 0s=1 1s=gap; B 0s=2 1s=4; every 1s; skipped 2 from line 3");
    assert_contains(cb_buf_text(&capture_notes), "\"oops\" on line 4");
}

static void units_in_cells_are_converted_or_refused(void **state) {
    (void)state;
    EXPECT(PVRTUNE, "Tiler active <%> 1s=5 2s=6; GPU clock speed <MHz> 1s=800 2s=1200",
           "Time (s),Tiler active,GPU clock speed\n1,5 %,800 MHz\n2,6,1.2GHz\n",
           "time_ms,Tiler active [%],GPU clock speed (MHz)\n1000,5,800\n2000,6%,1.2 GHz\n");
    assert_contains(read_text(PVRTUNE, "Time (s),GPU clock speed\n1,600\n2,1.2 GHz\n3,5 MHz\n"),
                    "line 2: this value of \"GPU clock speed\" has no unit");
    assert_contains(read_text(PVRTUNE, "Time (s),Clock (MHz)\n1,3 MB\n"), "is in MB here");
    assert_contains(
        read_text(PVRTUNE, "Time (s),GPU clock speed (MHz),GPU clock speed (Hz)\n1,1,1\n"),
        "is there twice");
}

static void snapdragon_keeps_processes_apart(void **state) {
    (void)state;
    EXPECT(REALTIME,
           "Load 1700000000.000001s=1; Load [app] 1700000000.000001s=2; "
           "Load [twin 8] 1700000000.000001s=3; Load [twin 9] 1700000000.000001s=4; wall clock",
           REALTIME_HEADER "GLOBAL,G,Load,0,1700000000000001,1\n"
                           "app,G,Load[7],0,1700000000000001,2\n"
                           "twin,G,Load[8],0,1700000000000001,3\n"
                           "twin,G,Load [9],0,\"1,700,000,000,000,001\",4\n");
    EXPECT(REALTIME, "Clock [CPU] 0s=1; Clock [GPU] 0s=2",
           "Process,Category,Metric,Timestamp,Value\nGlobal,CPU,Clock,0,1\nGlobal,GPU,Clock,0,2\n");
}

static void snapdragon_trusts_only_a_whole_date(void **state) {
    (void)state;
    EXPECT(REALTIME, "Load 0s=1 50ms=2",
           REALTIME_HEADER "Global,G,Load,0,,1\nGlobal,G,Load,50000,,2\n",
           REALTIME_HEADER "Global,G,Load,0,900000,1\nGlobal,G,Load,50000,950000,2\n",
           REALTIME_HEADER "Global,G,Load,0,1.7E+15,1\nGlobal,G,Load,50000,1.7E+15,2\n");
    assert_contains(cb_buf_text(&capture_notes), "line 2: TimestampRaw has an exponent");
    assert_contains(read_text(REALTIME, "Metric,TimestampRaw,Value\nLoad,1.7E+15,1\n"),
                    "use the original export");
    assert_string_equal(read_export(REALTIME, REALTIME_HEADER "Global,G,Load,0,900000,1\n",
                                    (cb_read_options){.time_column = "TimestampRaw"}),
                        "Load 900ms=1");
}

static void an_ambiguous_number_is_named(void **state) {
    (void)state;
    static const char text[] = REALTIME_HEADER "Global,G,Load,0,,\"1,234\"\n";
    assert_contains(read_text(REALTIME, text), "line 2: \"1,234\" could be read two ways");
    assert_string_equal(read_export(REALTIME, text, (cb_read_options){.decimal_mark = ','}),
                        "Load 0s=1.234");
    assert_contains(read_text(OVR, "Load : 1,234\n"), "line 1: \"1,234\" could be read two ways");
}

static void snapdragon_trace_takes_only_gpu_slices(void **state) {
    (void)state;
    EXPECT(TRACE, "jobs [pid 4321] 5us=2 9us=0; Render 10us+5us; skipped 2 from line 8",
           TRACE_HEADER "GPU Stages,4321,Render,Render,10,15,\n"
                        "Trace gpu-4321,4321,Render,Render,10,90,\n"
                        "GPU Stages,4321,Flush Markers,Flush,15,15,\n"
                        "Trace gpu-4321,4321,jobs - CounterValue:,,5,,1\n"
                        "Trace gpu-4321,4321,jobs - CounterValue:,,5,,2\n"
                        "Trace gpu-4321,\"4,321\",jobs - CounterValue:,,NA,9,0\n"
                        "GPU Stages,4321,Render,Render,30,20,\n"
                        "GPU Stages,4321,Render,Render,40,,\n");
    assert_contains(cb_buf_text(&capture_notes), "which are not GPU stages: 2");
}

static void ovrgpuprofiler_counts_seconds_whatever_the_spacing(void **state) {
    (void)state;
#define A "GPU % Utilization   :   "
#define B "% Shaders Busy      :   "
    EXPECT(OVR, "GPU % Utilization 1s=1.125 2s=3; % Shaders Busy 1s=2 2s=gap; every 1s",
           A "1.125\n" B "2.000\n\n" A "3.000\n" B "-1.000\n",
           "Run at 12:30\r\n\r\n" A "1.125\r\n\r\n" B "2.000\r\n\r\n\r\n" A "3.000\r\n\r\n" B "NA",
           A "1,1250\n" B "2,0\n" A "3,0\n" B "-1,0\n",
           "\033[2J" A "1.125\n" B "2.000\n\n\033[H" A "3.000\n" B "-1.000");
    /* It starts and ends in the middle of a block. */
    EXPECT(OVR,
           "% Shaders Busy 1s=1 2s=3; GPU % Utilization 2s=2 3s=4; every 1s; "
           "skipped 1 from line 7",
           B "1.000\n\n" A "2.000\n" B "3.000\n\n" A "4.000\n" B "5");
    assert_contains(read_text(OVR, A "1.0\n" A "1.0\n\n" A "2.0\n" A "2.0\n"),
                    "line 2 repeats a metric within one block");
}

static void ovrgpuprofilers_other_outputs_are_explained(void **state) {
    (void)state;
    static const char stages[] = "Surface 1 | 64x64 | 0.30 ms | 2 stages : Render : 0.210ms\n";
    assert_string_equal(claims(stages), "ovrgpuprofiler");
    assert_contains(read_text(OVR, stages), "no start times");
    assert_contains(read_text(OVR, "2 metrics supported:\n1\tClocks / Second\n"), "(-m)");
}

static void pvrtune_asks_for_what_its_header_does_not_say(void **state) {
    (void)state;
    static const char text[] = "Tiler active,Folder/Renderer active,at\n5,6,250\n";
    assert_contains(read_text(PVRTUNE, text), "give --time-column");
    assert_contains(read_export(PVRTUNE, text, (cb_read_options){.time_column = "x"}),
                    "names no column");
    assert_contains(read_export(PVRTUNE, text, (cb_read_options){.time_column = "at"}),
                    "--time-unit");
    assert_string_equal(
        read_export(PVRTUNE, text, (cb_read_options){.time_column = "3", .time_unit_ns = 1000}),
        "Tiler active 250us=5; Renderer active 250us=6");
}

static void pvrtune_pairs_the_events_of_each_unit(void **state) {
    (void)state;
    EXPECT(TIMING, "Tiler 1us+4us; Renderer 2us+1us; Tiler 5us+2us",
           "a,b\n1,ta_start\n2,3d_start\n3,3d_end\n5,ta_end\n5,ta_start\n7,ta_end\n",
           "Event;Pid;Time (ns)\nTA_END;9;7000\nTA_START;9;5000\nTA_END;9;5000\n3D_END;9;3000\n"
           "3D_START;9;2000\nTA_START;9;1000\n",
           "a,b\n1,ta_start\n2,3d_start\n3,3d_end\n4,3d_start\n4,3d_end\n5,ta_end\n5,ta_start\n"
           "7,ta_end\n");
    EXPECT(TIMING, "Tiler 3us+1us; new 6us+1us; skipped 3 from line 2",
           "a,b\n1,ta_end\n2,ta_start\n3,ta_start\n4,ta_end\n5,ta_start\n6,new_start\n7,new_end\n");
    assert_contains(read_text(TIMING, "a,b,c\n1,2,ta_start\n"), "give --time-column");
}

static void flags_are_obeyed_or_warned_of(void **state) {
    (void)state;
    assert_string_equal(
        read_export(REALTIME,
                    "Process,Category,Metric,Timestamp,Value,In\nGlobal,G,Clock,50,1,MHz\n",
                    (cb_read_options){.time_unit_ns = 1000000, .unit_column = "In"}),
        "Clock <MHz> 50ms=1");
    assert_string_equal(
        read_export(STREAMLINE, "Index (s),A\n0,1\n1,2\n", (cb_read_options){.value_column = "A"}),
        "A 0s=1 1s=2; every 1s");
    assert_contains(cb_buf_text(&capture_notes), "--value-column does not apply");
}

static void pvrtune_finds_its_time_like_any_table(void **state) {
    (void)state;
    EXPECT(PVRTUNE, "Tiler active <%> 1ms=5 2ms=gap", "Tiler active (%),Elapsed (ms)\n5,1\nNA,2\n",
           "Sample,Tiler active\nus,%\n1000,5\n2000,\n",
           "Time,noon,on,Monday\nTime,Tiler active\n0:00:00.001,5%\n0:00:00.002,-\n");
    EXPECT(TIMING, "Tiler 1ms+1ms", "TimeMs,Event\n1,ta_start\n2,ta_end\n",
           "Exported by,Ana,on,Monday\nEvent,Time\nta_start,1000\nta_end,2000\n");
    assert_contains(read_text(TIMING, "Time (ticks),Event\n1,ta_start\n2,ta_end\n"), "--time-unit");
}

static void ovrgpuprofilers_seconds_survive_titles_and_garbled_values(void **state) {
    (void)state;
    EXPECT(OVR, "GPU % Utilization 1s=5 2s=gap 3s=7; every 1s; skipped 1 from line 5",
           "Run: 3\n\n" A "5.000\n\n" A "oops\n\n"
           "gpu % utilization : 7.000\n");
    assert_string_equal(read_text(OVR, "Clock : 500 MHz\n\nClock : 0.6 GHz\n"),
                        "Clock <MHz> 1s=500 2s=600; every 1s");
    assert_contains(read_text(OVR, A "5.125\n\n" A "1.234,5\n"), "a later number disagrees");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_files_are_left_to_other_readers),
        cmocka_unit_test(streamline_reads_any_locale),
        cmocka_unit_test(streamline_never_guesses_its_bin),
        cmocka_unit_test(streamline_takes_constants_that_hold_still),
        cmocka_unit_test(bad_rows_and_cells_are_counted),
        cmocka_unit_test(units_in_cells_are_converted_or_refused),
        cmocka_unit_test(snapdragon_keeps_processes_apart),
        cmocka_unit_test(snapdragon_trusts_only_a_whole_date),
        cmocka_unit_test(an_ambiguous_number_is_named),
        cmocka_unit_test(snapdragon_trace_takes_only_gpu_slices),
        cmocka_unit_test(ovrgpuprofiler_counts_seconds_whatever_the_spacing),
        cmocka_unit_test(ovrgpuprofilers_other_outputs_are_explained),
        cmocka_unit_test(pvrtune_asks_for_what_its_header_does_not_say),
        cmocka_unit_test(pvrtune_pairs_the_events_of_each_unit),
        cmocka_unit_test(flags_are_obeyed_or_warned_of),
        cmocka_unit_test(pvrtune_finds_its_time_like_any_table),
        cmocka_unit_test(ovrgpuprofilers_seconds_survive_titles_and_garbled_values),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    cb_buf_free(&capture_text);
    cb_buf_free(&capture_notes);
    return failed;
}
