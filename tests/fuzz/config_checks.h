/* What the fuzzers of text and binary configs share. */
#ifndef CB_TESTS_FUZZ_CONFIG_CHECKS_H
#define CB_TESTS_FUZZ_CONFIG_CHECKS_H

#include "bridge/context.h"
#include "bridge/explain/comment_check.h"
#include "bridge/explain/explanation.h"
#include "bridge/explain/port.h"

#include <stdlib.h>

static bool parse_config(cb_config_file *file, bool is_text, const void *data, size_t size) {
    cb_diag diag = {0};
    return is_text ? cb_config_parse_text(file, data, size, &diag)
                   : cb_config_parse_binary(file, data, size, &diag);
}

/* What cbridge writes, it must read, with as many data sources. */
static void check_rereads(const cb_node *root, bool is_text) {
    cb_buf written = {0};
    cb_config_file again = {0};
    (is_text ? cb_tree_write_text : cb_tree_write_binary)(root, &written);
    if (!parse_config(&again, is_text, cb_buf_text(&written), written.size) ||
        cb_node_count(again.root, "data_sources") != cb_node_count(root, "data_sources")) {
        abort();
    }
    cb_config_file_free(&again);
    cb_buf_free(&written);
}

static void review_and_port(const cb_config_file *file) {
    cb_diag diag = {0};
    cb_profile profile;
    cb_review review = {0};
    cb_port port = {0};
    if (cb_profile_load(&profile, &cb_builtin_catalog, "adreno-840", &diag) &&
        cb_review_config(&review, &cb_builtin_catalog, &profile, file, &diag)) {
        cb_buf text = {0};
        cb_check_comments(&review);
        cb_explanation_text(&review, "fuzz", file->is_text, &text);
        cb_buf_free(&text);
        if (cb_port_build(&port, &review, "adreno-660", (cb_strings){0}, &diag)) {
            check_rereads(cb_port_tree(&port, 0), file->is_text);
        }
    }
    cb_port_free(&port);
    cb_review_free(&review);
    cb_profile_free(&profile);
}

static void check_config(const uint8_t *data, size_t size, bool is_text) {
    cb_config_file file = {0};
    if (parse_config(&file, is_text, data, size)) {
        check_rereads(file.root, is_text);
        if (cb_node_first(file.root, "data_sources") != NULL) {
            review_and_port(&file);
        }
    }
    cb_config_file_free(&file);
}

#endif
