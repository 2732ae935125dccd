#include "base/diag.h"

#include "base/buffer.h"

#include <stdarg.h>
#include <string.h>

void cb_set_error(cb_diag *diag, cb_fault fault, const char *format, ...) {
    char text[CB_MESSAGE_MAX]; /* the arguments may include the old message */
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    memcpy(diag->message, text, strlen(text) + 1);
    diag->fault = fault;
}

void cb_prefix_error(cb_diag *diag, const char *format, ...) {
    char prefix[CB_MESSAGE_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(prefix, sizeof prefix, format, values);
    va_end(values);
    cb_set_error(diag, diag->fault == CB_FAULT_NONE ? CB_FAULT_FAILED : diag->fault, "%s: %s",
                 prefix, diag->message);
}

void cb_clear_error(cb_diag *diag) {
    diag->fault = CB_FAULT_NONE;
    diag->message[0] = '\0';
}

CB_PRINTF(3, 0)
static void note(cb_diag *diag, cb_note_level level, const char *format, va_list values) {
    if (diag->on_note == NULL) {
        return;
    }
    cb_buf text = {0};
    cb_buf_vprintf(&text, format, values);
    diag->on_note(diag->user, level, cb_buf_text(&text));
    cb_buf_free(&text);
}

void cb_inform(cb_diag *diag, const char *format, ...) {
    va_list values;
    va_start(values, format);
    note(diag, CB_NOTE_INFO, format, values);
    va_end(values);
}

void cb_warn(cb_diag *diag, const char *format, ...) {
    va_list values;
    va_start(values, format);
    note(diag, CB_NOTE_WARNING, format, values);
    va_end(values);
}

void cb_progress(cb_diag *diag, const char *task, uint64_t done, uint64_t total) {
    if (diag->on_progress != NULL) {
        diag->on_progress(diag->user, task, done, total);
    }
}
