/* cbridge_report */
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/output.h"
#include "bridge/report/analysis.h"

#include "bridge/report/render.h"

#include <stdlib.h>

static bool is_json(cbridge_format format) {
    return format == CBRIDGE_FORMAT_JSON || format == CBRIDGE_FORMAT_JSONL;
}

static bool choose_format(const cbridge_report_options *options, cbridge_format *format,
                          cb_diag *diag) {
    const bool several = options->traces.count > 1;
    *format = options->format;
    if (options->traces.count == 0) {
        return cb_fail_usage(diag, "a report needs a trace");
    }
    if (!cb_choose_format(
            format, options->output,
            several ? CB_FORMATS(CBRIDGE_FORMAT_JSONL, CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSON,
                                 CBRIDGE_FORMAT_MARKDOWN, CBRIDGE_FORMAT_HTML)
                    : CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSON, CBRIDGE_FORMAT_JSONL,
                                 CBRIDGE_FORMAT_MARKDOWN, CBRIDGE_FORMAT_HTML),
            diag)) {
        return false;
    }
    *format = several && *format == CBRIDGE_FORMAT_JSON ? CBRIDGE_FORMAT_JSONL : *format;
    return !several || *format != CBRIDGE_FORMAT_HTML ||
           cb_fail_usage(diag, "an HTML page shows one trace; run the command once for each");
}

/* The line of a trace that failed keeps the results in step with the inputs. */
static void put_failure(const char *path, cbridge_format format, cb_buf *out, cb_diag *diag) {
    if (is_json(format)) {
        cJSON *line = cJSON_CreateObject();
        cb_json_add_text(line, "trace", path);
        cb_json_add_text(line, "error", diag->message);
        cb_json_print(line, false, out);
        cJSON_Delete(line);
    }
    char message[CB_MESSAGE_MAX];
    memcpy(message, diag->message, sizeof message);
    cb_clear_error(diag);
    cb_warn(diag, "%s", message);
}

static bool write_reports(cbridge *cb, const cbridge_report_options *options,
                          const cb_analysis *analysis, cbridge_format format, cb_output *output) {
    cb_diag *diag = &cb->diag;
    const size_t count = options->traces.count;
    const bool colour =
        cb->colour && (!cb_given(options->output) || cb_equal(options->output, "-"));
    size_t failures = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count && !ferror(output->stream); i++) {
        cb_buf out = {0};
        cb_report_result result;
        const cJSON *report =
            cb_analyze_file(analysis, options->traces.items[i], &result, diag) ? result.json : NULL;
        if (report == NULL && count == 1) {
            cb_result_free(&result);
            return false;
        }
        if (report == NULL) {
            failures++;
            put_failure(options->traces.items[i], format, &out, diag);
        } else if (is_json(format)) {
            cb_json_print(report, format == CBRIDGE_FORMAT_JSON, &out);
        } else {
            cb_render_report(report, format, colour, options->all, &out);
            cb_buf_puts(&out, i + 1 < count ? "\n" : "");
        }
        ok = !out.failed || cb_fail_memory(diag);
        fputs(ok ? cb_buf_text(&out) : "", output->stream);
        fflush(output->stream);
        cb_result_free(&result);
        cb_buf_free(&out);
    }
    return ok && cb_output_commit(output, diag) &&
           (failures == 0 || cb_fail(diag, "%zu of %zu traces gave no report", failures, count));
}

cbridge_status cbridge_report(cbridge *cb, const cbridge_report_options *options) {
    cb_diag *diag = cb_enter(cb);
    cb_device_info device = {0};
    cb_analysis analysis = {.catalog = &cb->catalog,
                            .device = &device,
                            .source = options->source,
                            .app = options->app,
                            .scenario = options->scenario};
    cbridge_format format = CBRIDGE_FORMAT_DEFAULT;
    cb_output output = {0};
    CB_VEC(const char *) inputs = {0};
    bool ok =
        choose_format(options, &format, diag) &&
        cb_window_parse(options->window, &analysis.window, diag) &&
        cb_by_parse(options->by, &analysis.by, diag) &&
        cb_frame_options_parse(options->frames, options->target_fps, &analysis.frames, diag) &&
        cb_device_info_load(&device, &cb->catalog, &options->device, diag) &&
        (CB_PUSH(inputs, device.profile.path) || cb_fail_memory(diag));
    for (size_t i = 0; ok && i < options->traces.count; i++) {
        ok = CB_PUSH(inputs, options->traces.items[i]) || cb_fail_memory(diag);
    }
    analysis.plots = is_json(format)                 ? CB_PLOT_NONE
                     : format == CBRIDGE_FORMAT_HTML ? CB_PLOT_PAGE
                                                     : CB_PLOT_SPARKLINES;
    ok = ok &&
         cb_output_open(&output, options->output, (cb_strings){inputs.items, inputs.count}, diag) &&
         write_reports(cb, options, &analysis, format, &output);
    cb_output_discard(&output);
    cb_device_info_free(&device);
    free(inputs.items);
    return cb_leave(cb, ok);
}
