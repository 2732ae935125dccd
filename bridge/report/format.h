/* The format and colour of a command's result. */
#ifndef CB_REPORT_FORMAT_H
#define CB_REPORT_FORMAT_H

#include "base/text.h"
#include "bridge/context.h"

#include <strings.h>

/* `format`, or else the one that the output's extension names, or else DEFAULT. */
static inline cbridge_format cb_format_for(cbridge_format format, const char *output) {
    static const struct {
        const char *extension;
        cbridge_format format;
    } KNOWN[] = {{".json", CBRIDGE_FORMAT_JSON},   {".jsonl", CBRIDGE_FORMAT_JSONL},
                 {".md", CBRIDGE_FORMAT_MARKDOWN}, {".html", CBRIDGE_FORMAT_HTML},
                 {".htm", CBRIDGE_FORMAT_HTML},    {".csv", CBRIDGE_FORMAT_CSV},
                 {".txt", CBRIDGE_FORMAT_TEXT}};
    const char *dot = output != NULL ? strrchr(output, '.') : NULL;
    for (size_t i = 0; format == CBRIDGE_FORMAT_DEFAULT && dot != NULL && i < CB_COUNT_OF(KNOWN);
         i++) {
        format = strcasecmp(dot, KNOWN[i].extension) == 0 ? KNOWN[i].format : format;
    }
    return format;
}

static inline bool cb_colour_for(const cbridge *cb, const char *output) {
    return cb->colour && (!cb_given(output) || cb_equal(output, "-"));
}

#endif
