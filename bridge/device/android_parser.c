#include "bridge/device/android_parser.h"

#include "base/sys/clock.h"
#include "base/text.h"

/* Copies the word at `text`, if it fits. */
static bool first_word(const char *text, cb_short_text *word) {
    size_t size = strcspn(text, " \r\n");
    if (size >= sizeof word->text) {
        return false;
    }
    memcpy(word->text, text, size);
    word->text[size] = '\0';
    return true;
}

const char *cb_parse_property(cb_arena *arena, const char *listing, const char *name) {
    const char *key = cb_arena_printf(arena, "[%s]: [", name);
    for (const char *line = listing; *line != '\0'; line += strspn(line, "\r\n")) {
        size_t size = strcspn(line, "\r\n");
        if (cb_starts_with(line, key) && size > strlen(key) && line[size - 1] == ']') {
            return cb_arena_span(arena, line + strlen(key), size - strlen(key) - 1);
        }
        line += size;
    }
    return "";
}

bool cb_parse_process(const char *text, cb_process *process) {
    enum { STATE_FIELD = 3, START_FIELD = 22 };
    /* The name, in parentheses, may hold anything. */
    const char *field = strrchr(text, ')');
    if (field == NULL || field[1] != ' ' || field[2] == 'Z' || field[2] == 'X') {
        return false;
    }
    for (int number = STATE_FIELD; number <= START_FIELD; number++) {
        field = strchr(field, ' ');
        if (field == NULL) {
            return false;
        }
        field++;
    }
    cb_short_text word;
    return first_word(text, &word) && cb_parse_int(word.text, &process->pid) && process->pid > 1 &&
           first_word(field, &word) && cb_parse_int(word.text, &process->started);
}

bool cb_parse_uptime(const char *text, int64_t *ns) {
    cb_short_text word;
    return first_word(text, &word) && cb_parse_time(word.text, CB_SECOND, ns) && *ns >= 0 &&
           *ns < INT64_MAX / 4;
}

bool cb_parse_renderer(cb_arena *arena, const char *text, const char **renderer,
                       const char **driver) {
    static const char api[] = ", OpenGL ES ";
    const char *start = strstr(text, "GLES: ");
    if (start == NULL) {
        return false;
    }
    const char *line = cb_arena_span(arena, start, strcspn(start, "\r\n"));
    const char *name = strstr(line, ", ");
    const char *version = name == NULL ? NULL : strstr(name + 2, api);
    if (version == NULL) {
        return false;
    }
    *renderer = cb_arena_span(arena, name + 2, (size_t)(version - name - 2));
    version += strlen(api);
    version += strcspn(version, " ");
    *driver = version + strspn(version, " ");
    return true;
}

const char *cb_parse_vulkan_text(cb_arena *arena, const char *text, const char *key) {
    const char *quoted = cb_arena_printf(arena, "\"%s\"", key);
    const char *value = strstr(text, quoted);
    if (value == NULL) {
        return "";
    }
    value += strlen(quoted);
    value += strspn(value, " :");
    return *value == '"' ? cb_arena_span(arena, value + 1, strcspn(value + 1, "\"\\\n")) : "";
}
