#include "bridge/lookup/pasted.h"

#include "base/match.h"
#include "base/text.h"
#include "catalog/lookup.h"

#include <ctype.h>

static const char SPACE[] = " \t\r\n", BETWEEN_ITEMS[] = " \t\r\n,;[]";

static bool in_identifier(char c) { return isalnum((unsigned char)c) || c == '_'; }

static size_t identifier_size(const char *text) {
    size_t size = 0;
    while (in_identifier(text[size])) {
        size++;
    }
    return size;
}

static void add_item(cb_strings *list, const char **room, const char *item) {
    if (list->count <= CB_MAX_PASTED_ITEMS && !cb_strings_contain(*list, item)) {
        room[list->count++] = item;
    }
}

/* Returns where the list ends. */
static const char *take_ids(const char *text, cb_strings *ids, const char **room, cb_arena *arena) {
    for (;;) {
        text += strspn(text, BETWEEN_ITEMS);
        const size_t size = identifier_size(text);
        const char *word = isdigit((unsigned char)*text) ? cb_arena_span(arena, text, size) : "";
        int64_t id = 0;
        if (!cb_parse_int(word, &id) ||
            (text[size] == '.' && isdigit((unsigned char)text[size + 1])) || text[size] == '-') {
            return text;
        }
        add_item(ids, room, word);
        text += size;
    }
}

static const char *take_quoted(const char *text, cb_strings *names, const char **room,
                               cb_arena *arena) {
    for (;;) {
        text += strspn(text, BETWEEN_ITEMS);
        const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;
        if (end == NULL) {
            return text;
        }
        add_item(names, room, cb_arena_span(arena, text + 1, (size_t)(end - text - 1)));
        text = end + 1;
    }
}

static bool word_is(const char *word, size_t size, const char *label) {
    return (*word | 0x20) == (*label | 0x20) && strncasecmp(word, label, size) == 0 &&
           label[size] == '\0';
}

cb_pasted_list cb_pasted_items(const cb_catalog *catalog, const char *text, cb_arena *arena) {
    const char **ids = cb_arena_alloc(arena, CB_MAX_PASTED_ITEMS + 1, sizeof *ids);
    const char **names = cb_arena_alloc(arena, CB_MAX_PASTED_ITEMS + 1, sizeof *names);
    cb_pasted_list list = {.ids = {ids, 0}, .names = {names, 0}};
    if (ids == NULL || names == NULL) {
        return list;
    }
    const char *rest = take_ids(text, &list.ids, ids, arena);
    if (list.ids.count > 0) {
        list.table =
            cb_find_id_table(catalog, rest + (cb_starts_with(rest, "on ") ? strlen("on ") : 0));
        if (*rest == '\0' || list.table != NULL) {
            return list;
        }
    }
    list.ids.count = 0;
    for (const char *at = text; *at != '\0';) {
        const size_t size = identifier_size(at);
        const char *after = at + size + (cb_starts_with(at + size, "-list") ? strlen("-list") : 0);
        after += strspn(after, "\"");
        after += strspn(after, " \t:=");
        if (word_is(at, size, "counter_ids") || word_is(at, size, "ids") ||
            word_is(at, size, "id")) {
            at = take_ids(after, &list.ids, ids, arena);
        } else if (word_is(at, size, "counter_names") || word_is(at, size, "ftrace_events")) {
            at = take_quoted(after, &list.names, names, arena);
        } else {
            at += *at == '#' ? strcspn(at, "\n") : size + (size == 0);
        }
    }
    return list;
}

/* Both a vendor's alias and a GPU start ids such as ARM_Mali-G76_GPU_ACTIVE. */
static const char *after_product(const cb_catalog *catalog, const char *name, cb_arena *arena) {
    const char *hyphen = strchr(name, '-');
    const char *end = strchr(hyphen != NULL ? hyphen : name, '_');
    if (end == NULL) {
        return NULL;
    }
    const bool known =
        cb_find_gpu_in(catalog, cb_arena_span(arena, name, (size_t)(end - name))) != NULL ||
        (hyphen != NULL &&
         cb_find_vendor(catalog, cb_arena_span(arena, name, strcspn(name, "_"))) != NULL);
    return known ? end + 1 : NULL;
}

/* Narrows the name by one wrapping; false when it has none. */
static bool unwrap(const cb_catalog *catalog, const char *name, const char **start,
                   const char **end, cb_arena *arena) {
    const size_t size = strlen(name);
    const char *colon = strrchr(name, ':'), *dot = strrchr(name, '.'),
               *bracket = strrchr(name, '[');
    const char *log = strstr(name, " - "), *product = after_product(catalog, name, arena);
    *start = name + strspn(name, "\"'`${*<");
    for (*end = name + size; *end > *start && strchr("\"'`}*>,;.?:", (*end)[-1]) != NULL;) {
        (*end)--;
    }
    if (*start > name || *end < name + size) {
        return true;
    }
    if (bracket != NULL && name[size - 1] == ']') {
        *end = bracket;
    } else if (colon != NULL && isdigit((unsigned char)colon[1 + strspn(colon + 1, " -")]) &&
               (log == NULL || colon > log)) {
        *end = colon;
    } else if (log != NULL || product != NULL) {
        *start = log != NULL ? log + strlen(" - ") : product;
    } else if (colon != NULL || (dot != NULL && isupper((unsigned char)dot[1]))) {
        *start = (colon != NULL ? colon : dot) + 1;
    }
    return *start > name || *end < name + size;
}

cb_strings cb_unwrapped_names(const cb_catalog *catalog, const char *text, cb_arena *arena) {
    enum { MOST_WRAPPINGS = 6 };
    const char **names = cb_arena_alloc(arena, MOST_WRAPPINGS, sizeof *names);
    size_t count = 0;
    while (names != NULL && count < MOST_WRAPPINGS && cb_given(text)) {
        const char *start = NULL, *end = NULL;
        names[count++] = text;
        if (!unwrap(catalog, text, &start, &end, arena)) {
            break;
        }
        start += strspn(start, SPACE);
        while (end > start && strchr(SPACE, end[-1]) != NULL) {
            end--;
        }
        text = end > start ? cb_arena_span(arena, start, (size_t)(end - start)) : "";
    }
    return (cb_strings){names, count};
}

/* Of the word at `text`, which may be one of several in CamelCase. */
static size_t word_size(const unsigned char *text) {
    size_t size = 1;
    while (isalnum(text[size]) && !(isupper(text[size]) && (islower(text[size - 1]) ||
                                                            (size > 1 && islower(text[size + 1]) &&
                                                             text[size + 1] != 's')))) {
        size++;
    }
    return size;
}

static void append_letters(const char *word, size_t size, cb_buf *out) {
    for (size_t i = 0; i < size; i++) {
        if (isalnum((unsigned char)word[i])) {
            cb_buf_putc(out, (char)tolower((unsigned char)word[i]));
        }
    }
}

static void append_word(const cb_catalog *catalog, const char *word, size_t size, cb_forgiving step,
                        cb_buf *out) {
    for (size_t i = 0; step >= CB_FORGIVE_WORDING && i < catalog->words.count; i++) {
        const cb_word *known = &catalog->words.items[i];
        if (cb_given(known->same) && word_is(word, size, known->name)) {
            word = known->same;
            size = strlen(word);
            break;
        }
    }
    if (step < CB_FORGIVE_WORDING) {
        append_letters(word, size, out);
    } else if (!word_is(word, size, "per") && !word_is(word, size, "sec") &&
               !word_is(word, size, "second") &&
               (step < CB_FORGIVE_PERCENT || !word_is(word, size, "percent"))) {
        append_letters(word, size - (tolower((unsigned char)word[size - 1]) == 's'), out);
    }
}

void cb_name_key(const cb_catalog *catalog, const char *name, cb_forgiving step, cb_buf *out) {
    const char *colon = step >= CB_FORGIVE_TITLE ? strchr(name, ':') : NULL;
    name = colon != NULL ? colon + 1 : name;
    const char *unit = step >= CB_FORGIVE_WORDING ? cb_find_caseless(name, "(bytes/s") : NULL;
    cb_buf_clear(out);
    for (const char *at = name; *at != '\0' && at != unit;) {
        const size_t size = isalnum((unsigned char)*at) ? word_size((const unsigned char *)at) : 1;
        if (*at == '%') {
            append_word(catalog, "percent", strlen("percent"), step, out);
        } else if (isalnum((unsigned char)*at)) {
            append_word(catalog, at, size, step, out);
        }
        at += size;
    }
}
