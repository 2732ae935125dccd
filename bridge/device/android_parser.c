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

/* "ANGLE ((Maker GPU 9) on Vulkan 1.3)" and "ANGLE (Maker, Vulkan 1.3 (GPU 9 (0x1F)), driver)" both
 * give "GPU 9". */
static const char *without_angle(cb_arena *arena, const char *renderer, const char *maker) {
    if (!cb_starts_with(renderer, "ANGLE (")) {
        return renderer;
    }
    const char *vulkan = strstr(renderer, ", Vulkan "), *id = strstr(renderer, " (0x");
    const char *name = strchr(vulkan != NULL && id != NULL ? vulkan : renderer, '(');
    if (name == NULL) {
        return renderer;
    }
    name += strspn(name, "(");
    const size_t word = strcspn(maker, " ,") + 1;
    name += strncmp(name, maker, word) == 0 ? word : 0;
    return cb_arena_span(arena, name,
                         id != NULL && id > name ? (size_t)(id - name) : strcspn(name, ")"));
}

bool cb_parse_renderer(cb_arena *arena, const char *text, const char **renderer,
                       const char **driver) {
    static const char api[] = ", OpenGL ES ";
    const char *start = strstr(text, "GLES: ");
    if (start == NULL) {
        return false;
    }
    start += strlen("GLES: ");
    const char *line = cb_arena_span(arena, start, strcspn(start, "\r\n"));
    const char *version = strstr(line, api), *name = NULL;
    /* A maker's name may hold commas, and a renderer's only inside parentheses. */
    int depth = 0;
    for (const char *at = line; version != NULL && at + 1 < version; at++) {
        depth += (*at == '(') - (*at == ')');
        name = depth == 0 && cb_starts_with(at, ", ") ? at + 2 : name;
    }
    if (name == NULL) {
        return false;
    }
    *renderer = without_angle(arena, cb_arena_span(arena, name, (size_t)(version - name)), line);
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
