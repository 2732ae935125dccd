/* A report on any bytes, in every format. The input's size chooses the window and the format, so
 * that every seed is also a plain trace. */
#include "bridge/context.h"
#include "bridge/report/analysis.h"
#include "bridge/report/render.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const WINDOWS[] = {"", "jank", "marker:m", "trigger", "1ms..1s"};
    static const cbridge_format FORMATS[] = {CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_MARKDOWN,
                                             CBRIDGE_FORMAT_HTML};
    const cbridge_format format = FORMATS[size % CB_COUNT_OF(FORMATS)];
    cb_diag diag = {0};
    cb_input input = {0};
    cb_device_info device = {0};
    cb_analysis analysis = {.catalog = &cb_builtin_catalog,
                            .device = &device,
                            .app = size % 7 == 0 ? "com.example.app" : NULL,
                            .plots =
                                format == CBRIDGE_FORMAT_HTML ? CB_PLOT_PAGE : CB_PLOT_SPARKLINES};
    if (!cb_window_parse(WINDOWS[size % CB_COUNT_OF(WINDOWS)], &analysis.window, &diag) ||
        !cb_device_info_load(&device, &cb_builtin_catalog, NULL, &diag) ||
        !cb_input_from_bytes(&input, "input", data, size, &diag)) {
        abort();
    }
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", input.fd);
    cb_report_result result;
    const cJSON *report = cb_analyze_file(&analysis, path, &result, &diag) ? result.json : NULL;
    if (report != NULL) {
        cb_buf out = {0};
        cb_json_print(report, false, &out);
        cJSON *read_back = cb_json_parse("report", out.data, out.size, &diag);
        if (read_back == NULL) {
            abort();
        }
        cb_render_report(report, format, false, size % 2 == 0, &out);
        cJSON_Delete(read_back);
        cb_buf_free(&out);
    } else if (diag.fault == CB_FAULT_NONE) {
        abort();
    }
    cb_result_free(&result);
    cb_input_close(&input);
    cb_device_info_free(&device);
    return 0;
}
