/* Reads protobuf's whole text format, and notes where Perfetto's narrower parser
 * (src/protozero/text_to_proto in google/perfetto) would not. */
#include "base/text.h"
#include "bridge/traceconfig/text_scan.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static bool read_fields(cb_scanner *scanner, cb_node *message, char closer, unsigned depth);

static bool all_of(const char *text, const char *characters) {
    return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

static bool parse_unsigned(cb_scanner *scanner, const char *word, uint64_t *value) {
    bool hex = word[0] == '0' && tolower((unsigned char)word[1]) == 'x';
    const char *digits = hex ? word + 2 : word;
    if (!all_of(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")) {
        return false;
    }
    errno = 0;
    *value = strtoull(digits, NULL, hex ? 16 : 10);
    if (errno != 0) {
        return false;
    }
    if (hex) {
        cb_scan_quirk(scanner, "a hex number; write it in decimal");
    } else if (word[0] == '0' && *value > 7) {
        cb_scan_quirk(scanner, "a leading 0 as octal, as protoc does; remove it");
    }
    return true;
}

static bool read_bool(cb_scanner *scanner, cb_node *field, const char *word) {
    static const char *const spellings[] = {"false", "true", "False", "True", "f", "t", "0", "1"};
    for (size_t i = 0; i < CB_COUNT_OF(spellings); i++) {
        if (cb_equal(word, spellings[i])) {
            if (i > 1) {
                cb_scan_quirk(scanner, "this spelling of a bool; write true or false");
            }
            field->number = i % 2;
            return true;
        }
    }
    return cb_scan_fail(scanner, "%s takes true or false, not %s", field->name, word);
}

static bool read_enum(cb_scanner *scanner, cb_node *field, const char *word) {
    const cb_field_info *value = cb_member_named(field->info, word);
    if (value != NULL) {
        field->number = value->number;
    } else if (parse_unsigned(scanner, word, &field->number)) {
        cb_scan_quirk(scanner, "a number for an enum; write the value's name");
    } else {
        field->kind = CB_VALUE_WORD; /* perhaps a value of a later release */
    }
    return true;
}

static bool read_word_value(cb_scanner *scanner, cb_node *field, cb_config_type type) {
    const char *word = cb_scan_word(scanner);
    if (word[0] == '\0') {
        return cb_scan_expected(scanner, "a value");
    }
    char next = cb_scan_peek(scanner);
    bool numeric = !isalpha((unsigned char)word[0]);
    if (next == '}' || (next == '#' && numeric)) {
        cb_scan_quirk(scanner, "a value that touches } or #; put a space between them");
    }
    field->kind = CB_VALUE_NUMBER;
    field->text = word;
    field->size = strlen(word);
    if (type == CB_TYPE_BOOL) {
        return read_bool(scanner, field, word);
    }
    if (type == CB_TYPE_ENUM) {
        return read_enum(scanner, field, word);
    }
    bool whole = parse_unsigned(scanner, word, &field->number);
    if (type == CB_TYPE_OPAQUE) {
        field->kind = whole ? CB_VALUE_NUMBER : CB_VALUE_WORD;
        return true;
    }
    uint64_t most = type == CB_TYPE_UINT32 ? UINT32_MAX : UINT64_MAX;
    if (!whole || field->number > most) {
        return cb_scan_fail(scanner, "%s takes a whole number from 0 to %" PRIu64 ", not %s",
                            field->name, most, word);
    }
    return true;
}

static bool read_message(cb_scanner *scanner, cb_node *field, unsigned depth) {
    char opener = *scanner->at++;
    if (opener == '<') {
        cb_scan_quirk(scanner, "a message in < >; use braces");
    }
    if (depth >= CB_CONFIG_MAX_DEPTH) {
        return cb_scan_fail(scanner, "messages are nested more than %d deep", CB_CONFIG_MAX_DEPTH);
    }
    return read_fields(scanner, field, opener == '<' ? '>' : '}', depth + 1);
}

static bool read_value(cb_scanner *scanner, cb_node *parent, const char *name, unsigned depth) {
    char next = cb_scan_next(scanner);
    cb_node *field = cb_node_add(&scanner->file->arena, parent, name);
    if (field == NULL) {
        return cb_fail_memory(scanner->diag);
    }
    field->line = scanner->line;
    field->above = cb_scan_comments(scanner);
    field->after_gap = scanner->gap;
    scanner->gap = false;
    scanner->on_this_line = field;

    cb_config_type type = field->info != NULL ? field->info->type : CB_TYPE_OPAQUE;
    bool opens = next == '{' || next == '<';
    bool quoted = next == '"' || next == '\'';
    if (type == CB_TYPE_MESSAGE && !opens) {
        return cb_scan_fail(scanner, "%s takes fields between { and }", name);
    }
    if (type == CB_TYPE_STRING && !quoted) {
        return cb_scan_fail(scanner, "%s takes a string between straight double quotes", name);
    }
    if (opens && (type == CB_TYPE_MESSAGE || type == CB_TYPE_OPAQUE)) {
        return read_message(scanner, field, depth);
    }
    if (quoted && (type == CB_TYPE_STRING || type == CB_TYPE_OPAQUE)) {
        return cb_scan_string(scanner, field);
    }
    if (opens || quoted) {
        return cb_scan_fail(scanner, "%s takes a bare value, without quotes or braces", name);
    }
    return read_word_value(scanner, field, type);
}

static bool read_list(cb_scanner *scanner, cb_node *parent, const char *name, unsigned depth) {
    cb_scan_quirk(scanner, "a list in [ ]; repeat the field, once for each value");
    while (!cb_scan_take(scanner, ']')) {
        if (!read_value(scanner, parent, name, depth)) {
            return false;
        }
        if (!cb_scan_take(scanner, ',') && cb_scan_next(scanner) != ']') {
            return cb_scan_expected(scanner, "',' or ']'");
        }
    }
    return true;
}

static bool read_name(cb_scanner *scanner, const char **name) {
    bool extension = cb_scan_take(scanner, '[');
    char next = cb_scan_next(scanner);
    if (!isalpha((unsigned char)next) && next != '_') {
        return cb_scan_expected(scanner, "a field's name");
    }
    *name = cb_scan_word(scanner);
    if (extension) {
        *name = cb_arena_printf(&scanner->file->arena, "[%s]", *name);
        return cb_scan_take(scanner, ']') || cb_scan_expected(scanner, "']'");
    }
    if (cb_scan_peek(scanner) == '{' || cb_scan_peek(scanner) == '"') {
        cb_scan_quirk(scanner, "a name that touches its value; put a space between them");
    }
    return true;
}

/* `seen` has one bit for each of the message's members in the schema. */
static void note_repeat(cb_scanner *scanner, const cb_node *message, const char *name,
                        uint64_t *seen) {
    const cb_field_info *info = cb_member_named(message->info, name);
    if (info != NULL && !info->repeated) {
        uint64_t bit = UINT64_C(1) << (info - message->info->members);
        if ((*seen & bit) != 0) {
            cb_scan_quirk(scanner, "a second value for a field that takes one; remove either");
        }
        *seen |= bit;
    }
}

static bool read_fields(cb_scanner *scanner, cb_node *message, char closer, unsigned depth) {
    uint64_t seen = 0;
    while (cb_scan_next(scanner) != closer) {
        if (scanner->at == scanner->end) {
            return cb_scan_fail(scanner, "the file ends inside %s, which line %u opens; add a %c",
                                message->name, (unsigned)message->line, closer);
        }
        const char *name = "";
        if (!read_name(scanner, &name)) {
            return false;
        }
        note_repeat(scanner, message, name, &seen);
        (void)cb_scan_take(scanner, ':');
        if (!(cb_scan_take(scanner, '[') ? read_list : read_value)(scanner, message, name, depth)) {
            return false;
        }
        if (!cb_scan_take(scanner, ';') && cb_scan_take(scanner, ',')) {
            cb_scan_quirk(scanner, "a comma after a field; remove it");
        }
    }
    message->closing = cb_scan_comments(scanner);
    scanner->gap = false;
    if (closer == '\0') {
        return scanner->at == scanner->end || cb_scan_expected(scanner, "a field's name");
    }
    scanner->at++;
    return true;
}

bool cb_config_parse_text(cb_config_file *file, const char *text, size_t size, cb_diag *diag) {
    cb_scanner scanner = {.at = text, .end = text + size, .line = 1, .file = file, .diag = diag};
    file->is_text = true;
    file->root = cb_tree_new(&file->arena);
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        cb_scan_quirk(&scanner, "a byte order mark; save the file as UTF-8 without one");
        scanner.at += 3;
    }
    bool ok = file->root != NULL && read_fields(&scanner, file->root, '\0', 0);
    cb_buf_free(&scanner.comments);
    cb_buf_free(&scanner.scratch);
    return file->arena.failed ? cb_fail_memory(diag) : ok;
}
