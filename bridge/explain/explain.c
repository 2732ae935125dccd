#include "base/text.h"
#include "bridge/config/pass_files.h"
#include "bridge/context.h"
#include "bridge/explain/comment_check.h"
#include "bridge/explain/expect.h"
#include "bridge/explain/explanation.h"
#include "bridge/explain/port.h"
#include "bridge/output.h"
#include "bridge/perfetto/scan.h"
#include "bridge/profile/content.h"

typedef struct {
    const cbridge_explain_options *options;
    cbridge_format format;
    cb_input input;
    cb_config_file file;
    cb_profile device;
    cb_review review;
    cb_port port;
    const char *paths[3]; /* of the config and the two devices */
} explainer;

static bool parse(cb_config_file *file, const char *name, bool is_text, cb_bytes bytes,
                  cb_diag *diag) {
    const bool ok = is_text ? cb_config_parse_text(file, (const char *)bytes.data, bytes.size, diag)
                            : cb_config_parse_binary(file, bytes.data, bytes.size, diag);
    if (!ok) {
        return cb_fail_in(diag, "%s", name);
    }
    return cb_node_first(file->root, "data_sources") != NULL ||
           cb_fail(diag, "%s: has no data_sources, so it is not a Perfetto config", name);
}

/* A trace holds the config that recorded it. */
static bool read_from_trace(explainer *e, cb_diag *diag) {
    cb_scan scan = {0};
    bool ok = cb_scan_trace(&scan, &e->input, NULL, NULL, diag);
    if (ok && (scan.config.size == 0 || scan.config.size > CB_CONFIG_MAX_BYTES)) {
        ok = cb_fail(diag, "%s: is a trace without a config that can be read", e->input.name);
    }
    ok = ok && parse(&e->file, e->input.name, false, scan.config, diag);
    cb_scan_free(&scan);
    return ok;
}

static bool read_config(explainer *e, cb_diag *diag) {
    cb_content content = CB_CONTENT_OTHER;
    if (!cb_input_open(&e->input, e->options->config, diag) ||
        !cb_content_of(&e->input, &content, diag)) {
        return false;
    }
    if (content == CB_CONTENT_JSON) {
        return cb_fail(diag, "%s: is JSON; give a Perfetto config as text or binary",
                       e->input.name);
    }
    if (content == CB_CONTENT_TRACE) {
        return read_from_trace(e, diag);
    }
    cb_buf bytes = {0};
    const bool ok =
        cb_input_read(&e->input, CB_CONFIG_MAX_BYTES, &bytes, diag) &&
        parse(&e->file, e->input.name, content == CB_CONTENT_TEXT, cb_bytes_of(&bytes), diag);
    cb_buf_free(&bytes);
    return ok;
}

static bool write_result(const explainer *e, const char *path, cb_buf *content, cb_diag *diag) {
    const bool ok =
        cb_write_file(path, (cb_strings){e->paths, CB_COUNT_OF(e->paths)}, content, diag);
    cb_buf_free(content);
    return ok;
}

static bool explain(explainer *e, cb_diag *diag) {
    cb_buf content = {0};
    if (e->format == CBRIDGE_FORMAT_JSON) {
        cJSON *json = cb_explanation_json(&e->review, e->input.name);
        cb_json_print(json, true, &content);
        cJSON_Delete(json);
    } else {
        cb_explanation_text(&e->review, e->input.name, e->format == CBRIDGE_FORMAT_MARKDOWN,
                            &content);
    }
    const size_t problems = e->review.problems.count;
    return write_result(e, e->options->output, &content, diag) &&
           (problems == 0 ||
            cb_fail(diag, "%s: %zu problem%s", e->input.name, problems, problems == 1 ? "" : "s"));
}

static bool render_ported(void *user, size_t pass, cb_buf *out, cb_diag *diag) {
    explainer *e = user;
    const cb_node *root = cb_port_tree(&e->port, pass);
    if (root != NULL) {
        (e->file.is_text ? cb_tree_write_text : cb_tree_write_binary)(root, out);
    }
    return (root != NULL && !out->failed) || cb_fail_memory(diag);
}

/* What the port kept may not suit the new device: a small buffer, a field that is too new. */
static bool review_ported(explainer *e, cJSON *problems, cb_diag *diag) {
    cb_port *port = &e->port;
    cb_map told = {0};
    bool ok = true;
    for (size_t pass = 0; ok && pass < port->selection.passes.count; pass++) {
        cb_buf content = {0};
        cb_config_file file = {0};
        cb_review review = {0};
        ok = render_ported(e, pass, &content, diag) &&
             parse(&file, "the ported config", e->file.is_text, cb_bytes_of(&content), diag) &&
             cb_review_config(&review, e->review.catalog, &port->target, &file, diag);
        for (size_t i = 0, unused; ok && i < review.problems.count; i++) {
            const char *text = review.problems.items[i];
            if (!cb_map_get(&told, text, strlen(text), &unused)) {
                cb_warn(diag, "in the ported config: %s", review.problems.items[i]);
                cb_json_append_text(problems, text);
                ok = cb_map_put(&told, text, strlen(text), 0) || cb_fail_memory(diag);
            }
        }
        cb_review_free(&review);
        cb_config_file_free(&file);
        cb_buf_free(&content);
    }
    cb_map_free(&told);
    return ok;
}

static void tell(cJSON *json, const char *key, const char *const *lines, size_t count,
                 cb_diag *diag) {
    cb_json_add_texts(json, key, lines, count);
    for (size_t i = 0; i < count; i++) {
        cb_warn(diag, "%s: %s", key, lines[i]);
    }
}

static bool report_port(explainer *e, cJSON *json, cb_diag *diag) {
    cb_port *port = &e->port;
    const cb_selection *selection = &port->selection;
    cb_json_add_text(json, "device", cb_profile_title(&port->target, &port->arena));
    cJSON *passes = cJSON_AddArrayToObject(json, "passes");
    for (size_t pass = 0; pass < selection->passes.count; pass++) {
        const cb_pass *chosen = &selection->passes.items[pass];
        cJSON *counters = cJSON_AddArrayToObject(cb_json_append_object(passes), "counters");
        for (size_t i = 0; i < chosen->specs.count; i++) {
            const cb_spec *spec = &port->target.descriptor.specs.items[chosen->specs.items[i]];
            cJSON *counter = cb_json_append_object(counters);
            cb_json_add_int(counter, "id", spec->id);
            cb_json_add_text(counter, "name", spec->name);
        }
    }
    tell(json, "lost", port->lost.items, port->lost.count, diag);
    tell(json, "approximate", port->approximate.items, port->approximate.count, diag);
    tell(json, "changed", port->changes.items, port->changes.count, diag);
    cb_inform(diag, "ported to %s: %zu lost, %zu approximate", port->target.name, port->lost.count,
              port->approximate.count);
    return review_ported(e, cJSON_AddArrayToObject(json, "problems"), diag);
}

/* With JSON, the explanation is the result, and the config goes only to a named file. */
static bool port(explainer *e, cb_diag *diag) {
    const cbridge_explain_options *options = e->options;
    const bool as_json = e->format == CBRIDGE_FORMAT_JSON;
    const bool to_file = cb_given(options->output) && !cb_equal(options->output, "-");
    if (!cb_port_build(&e->port, &e->review, options->port_to,
                       cb_strings_of(options->device.constants), diag)) {
        return false;
    }
    e->paths[2] = e->port.target.path;
    const cb_pass_files files = {.count = e->port.selection.passes.count,
                                 .wanted = options->pass,
                                 .output = options->output,
                                 .inputs = {e->paths, CB_COUNT_OF(e->paths)},
                                 .render = render_ported,
                                 .user = e};
    cJSON *json = cb_explanation_json(&e->review, e->input.name);
    bool ok = ((as_json && !to_file) || cb_write_passes(&files, diag)) &&
              report_port(e, cJSON_AddObjectToObject(json, "port"), diag);
    if (ok && as_json) {
        cb_buf content = {0};
        cb_json_print(json, true, &content);
        ok = write_result(e, NULL, &content, diag);
    }
    cJSON_Delete(json);
    return ok;
}

/* Porting ids that mean something else than their author meant would hide the mistake for good. */
static bool check_meaning(const explainer *e, bool unmet, cb_diag *diag) {
    const cb_review *review = &e->review;
    if (review->contradictions == 0 && !unmet) {
        return true;
    }
    for (size_t i = 0; i < review->problems.count; i++) {
        cb_warn(diag, "%s", review->problems.items[i]);
    }
    return cb_fail(diag,
                   "%s: does not record what it is meant to on %s, so it is not ported; give "
                   "--device the device that it was written for",
                   e->input.name, review->profile->name);
}

static bool check_options(explainer *e, cb_diag *diag) {
    const cbridge_explain_options *options = e->options;
    if (!cb_given(options->config)) {
        return cb_fail_usage(diag, "name a config to explain");
    }
    if (!cb_given(options->device.device)) {
        return cb_fail_usage(diag, "an id means nothing without its device, so give --device");
    }
    /* With --port-to, -o names the config. */
    e->format = options->format;
    if (!(options->port_to != NULL
              ? cb_choose_format(&e->format, NULL,
                                 CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSON), diag)
              : cb_choose_format(
                    &e->format, options->output,
                    CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_MARKDOWN, CBRIDGE_FORMAT_JSON),
                    diag))) {
        return false;
    }
    return options->pass == 0 || options->port_to != NULL ||
           cb_fail_usage(diag, "--pass goes with --port-to");
}

static bool run(explainer *e, const cb_catalog *catalog, cb_diag *diag) {
    const cbridge_explain_options *options = e->options;
    if (!check_options(e, diag) || !read_config(e, diag) ||
        !cb_profile_open(
            &e->device, catalog, options->device.device,
            cb_node_text(cb_source_asking(e->file.root, CB_SIGNAL_GPU_COUNTERS), "name"),
            cb_strings_of(options->device.constants), diag)) {
        return false;
    }
    e->paths[0] = options->config;
    e->paths[1] = e->device.path;
    if (!cb_review_config(&e->review, catalog, &e->device, &e->file, diag)) {
        return cb_fail_in(diag, "%s", e->input.name);
    }
    cb_check_comments(&e->review);
    const size_t before = e->review.problems.count;
    if (options->expect.count > 0 &&
        !cb_check_expected(&e->review, cb_strings_of(options->expect), diag)) {
        return false;
    }
    if (options->port_to == NULL) {
        return explain(e, diag);
    }
    return check_meaning(e, e->review.problems.count > before, diag) && port(e, diag);
}

cbridge_status cbridge_explain(cbridge *cb, const cbridge_explain_options *options) {
    cb_diag *diag = cb_enter(cb);
    explainer e = {.options = options};
    const bool ok = run(&e, &cb->catalog, diag);
    cb_port_free(&e.port);
    cb_review_free(&e.review);
    cb_profile_free(&e.device);
    cb_config_file_free(&e.file);
    cb_input_close(&e.input);
    return cb_leave(cb, ok);
}
