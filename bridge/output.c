#include "bridge/output.h"

#include "base/match.h"
#include "base/path.h"
#include "base/text.h"

/* Each extension stands between spaces. The first is the usual one. */
static const struct {
    const char *name, *extensions;
} FORMATS[] = {
    [CBRIDGE_FORMAT_TEXT] = {"text", " .txt "},
    [CBRIDGE_FORMAT_JSON] = {"JSON", " .json "},
    [CBRIDGE_FORMAT_JSONL] = {"JSON Lines", " .jsonl .ndjson "},
    [CBRIDGE_FORMAT_MARKDOWN] = {"Markdown", " .md .markdown "},
    [CBRIDGE_FORMAT_HTML] = {"HTML", " .html .htm "},
    [CBRIDGE_FORMAT_CSV] = {"CSV", " .csv "},
};
static const char TRACES[] = " .pftrace .perfetto-trace .perfetto ";
static const char NEVER_WRITTEN[] =
    " .parquet .arrow .feather .avro .orc .h5 .npy .pkl .sqlite .db .tsv .xlsx .xls .ods .docx .pdf"
    " .png .jpg .jpeg .svg .xml .yaml .yml .toml .gz .zst .xz .bz2 .zip .7z .tar .tgz ";

static bool has_extension(const char *path, const char *extensions) {
    char word[24];
    return path != NULL &&
           snprintf(word, sizeof word, " %s ", cb_extension(path)) < (int)sizeof word &&
           cb_find_caseless(extensions, word) != NULL;
}

static cbridge_format format_named(const char *path) {
    for (size_t i = CBRIDGE_FORMAT_TEXT; i < CB_COUNT_OF(FORMATS); i++) {
        if (has_extension(path, FORMATS[i].extensions)) {
            return (cbridge_format)i;
        }
    }
    return CBRIDGE_FORMAT_DEFAULT;
}

static bool is_among(cbridge_format format, const cbridge_format *list) {
    while (*list != format && *list != CBRIDGE_FORMAT_DEFAULT) {
        list++;
    }
    return *list != CBRIDGE_FORMAT_DEFAULT;
}

/* `path` is NULL if it was not the name that chose the format. */
static bool refuse(const char *path, const cbridge_format *written, cb_diag *diag) {
    cb_buf list = {0};
    for (size_t i = 0; written[i] != CBRIDGE_FORMAT_DEFAULT; i++) {
        const char *extension = FORMATS[written[i]].extensions + 1;
        cb_buf_join(&list, written[i + 1] == CBRIDGE_FORMAT_DEFAULT ? " or " : ", ",
                    FORMATS[written[i]].name);
        cb_buf_printf(&list, " (%.*s)", (int)strcspn(extension, " "), extension);
    }
    if (path != NULL) {
        cb_set_error(diag, CB_FAULT_USAGE, "%s: this command writes no %s files; name one of %s",
                     path, cb_extension(path), cb_buf_text(&list));
    } else {
        cb_set_error(diag, CB_FAULT_USAGE, "this command writes only %s", cb_buf_text(&list));
    }
    cb_buf_free(&list);
    return false;
}

bool cb_choose_format(cbridge_format *format, const char *path, const cbridge_format *written,
                      cb_diag *diag) {
    if (*format != CBRIDGE_FORMAT_DEFAULT) {
        return is_among(*format, written) || refuse(NULL, written, diag);
    }
    const cbridge_format named = format_named(path);
    *format = is_among(named, written) ? named : written[0];
    /* Every format here is text. Whether a trace may be replaced is asked when it is opened. */
    const bool untrue =
        (named != *format && named != CBRIDGE_FORMAT_DEFAULT && named != CBRIDGE_FORMAT_TEXT) ||
        has_extension(path, NEVER_WRITTEN) || (has_extension(path, TRACES) && !cb_exists(path));
    return !untrue || refuse(path, written, diag);
}

bool cb_check_trace_name(const char *path, cb_diag *diag) {
    const bool forced = diag->may_replace == NULL && path != NULL && cb_exists(path);
    return forced ||
           (format_named(path) == CBRIDGE_FORMAT_DEFAULT && !has_extension(path, NEVER_WRITTEN)) ||
           cb_fail_usage(diag, "%s: this command writes no %s files; name a trace (.pftrace)", path,
                         cb_extension(path));
}
