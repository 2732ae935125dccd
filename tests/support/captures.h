/* Runs an export reader on a text, and gives what it read as one line. */
#ifndef CB_TESTS_CAPTURES_H
#define CB_TESTS_CAPTURES_H

#include "base/text.h"
#include "bridge/context.h"
#include "tests/support/testing.h"
#include "vendors/vendor.h"

static cb_buf capture_text, capture_notes;

static inline void keep_note(void *user, cb_note_level level, const char *text) {
    (void)user;
    (void)level;
    cb_buf_join(&capture_notes, "\n", text);
}

static inline void print_series(const cb_series *series) {
    cb_buf_join(&capture_text, "; ", series->spec.name);
    if (series->spec.id >= 0) {
        cb_buf_printf(&capture_text, " #%d", (int)series->spec.id);
    }
    if (cb_given(series->instance)) {
        cb_buf_printf(&capture_text, " [%s]", series->instance);
    }
    if (cb_given(series->spec.unit)) {
        cb_buf_printf(&capture_text, " <%s>", series->spec.unit);
    }
    for (size_t i = 0; i < series->samples.count; i++) {
        const double value = series->samples.values[i];
        cb_buf_printf(&capture_text, " %s=%s",
                      cb_format_duration(cb_points_time(&series->samples, i)).text,
                      isnan(value) ? "gap" : cb_format_double(value).text);
    }
}

static inline void print_stages_and_period(const cb_capture *capture) {
    for (size_t i = 0; i < capture->stages.count; i++) {
        const cb_slice *stage = &capture->stages.items[i];
        cb_buf_join(&capture_text, "; ", stage->name);
        cb_buf_printf(&capture_text, " %s+%s", cb_format_duration(stage->start_ns).text,
                      cb_format_duration(stage->end_ns - stage->start_ns).text);
    }
    if (capture->period_ns != 0) {
        cb_buf_printf(&capture_text, "; every %s", cb_format_duration(capture->period_ns).text);
    }
    for (size_t i = 0; i < capture->gpu_info.constants.count; i++) {
        cb_constant_value constant = capture->gpu_info.constants.items[i];
        cb_buf_printf(&capture_text, "; %s=%g", constant.name, constant.value);
    }
}

/* "name #id [instance] <unit> time=value ...; ...", or else the error. */
static inline const char *read_export(const cb_export_reader *reader, const char *text,
                                      cb_read_options options) {
    cb_diag diag = {.on_note = keep_note};
    cb_input input;
    cb_capture capture = {0};
    cb_buf_clear(&capture_text);
    cb_buf_clear(&capture_notes);
    options.catalog = &cb_builtin_catalog;
    assert_true(cb_input_from_bytes(&input, "in", text, strlen(text), &diag));
    if (reader->read(&input, &options, &capture, &diag) && cb_capture_finish(&capture, &diag)) {
        for (size_t i = 0; i < capture.series.count; i++) {
            print_series(&capture.series.items[i]);
        }
        print_stages_and_period(&capture);
        cb_buf_puts(&capture_text, capture.clock == CB_CLOCK_REALTIME ? "; wall clock" : "");
        if (capture.skipped_rows > 0) {
            cb_buf_printf(&capture_text, "; skipped %d from line %d", (int)capture.skipped_rows,
                          (int)capture.first_skipped_line);
        }
    } else {
        cb_buf_printf(&capture_text, "error: %s", diag.message);
    }
    cb_capture_free(&capture);
    cb_input_close(&input);
    return cb_buf_text(&capture_text);
}

static inline cb_sniff sniff_export(const cb_export_reader *reader, const char *text) {
    return reader->sniff(text, strlen(text), &cb_builtin_catalog);
}

#endif
