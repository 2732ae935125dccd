/* Checks the catalog's JSON files and prints them as C tables, so that start-up parses nothing.
 * usage: compile-catalog FILE... >catalog_tables.c */
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "catalog/load.h"
#include "catalog/schema.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void write_entry(cb_map *arrays, const cb_schema *schema, const void *entry, cb_buf *out);

static void write_text(const char *text, cb_buf *out) {
    cb_buf_putc(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at) != NULL) {
            cb_buf_printf(out, "\\%03o", *at);
        } else {
            cb_buf_putc(out, (char)*at);
        }
    }
    cb_buf_putc(out, '"');
}

/* Prints the array unless an equal one was printed before, and appends a list that points to it. */
static void write_array(cb_map *arrays, const char *c_type, cb_buf *items, size_t count,
                        cb_buf *out) {
    const size_t size = items->size;
    size_t number = arrays->count;
    cb_buf_puts(items, c_type);
    out->failed |= items->failed;
    if (count == 0 || items->failed) {
        cb_buf_puts(out, "{0}");
    } else {
        if (!cb_map_get(arrays, items->data, items->size, &number)) {
            out->failed |= !cb_map_put(arrays, items->data, items->size, number);
            printf("static %s const a%zu[] = {\n%.*s};\n", c_type, number, (int)size, items->data);
        }
        cb_buf_printf(out, "{a%zu, %zu}", number, count);
    }
    cb_buf_free(items);
}

static void write_property(cb_map *arrays, const cb_property *property, const void *entry,
                           cb_buf *out) {
    union {
        bool flag;
        int choice;
        int64_t integer;
        double number;
        const char *text;
        cb_any_list list;
    } value = {0};
    cb_property_get(property, entry, &value);
    cb_buf items = {0};
    switch (property->type) {
    case CB_PROPERTY_TEXT:
        write_text(value.text, out);
        break;
    case CB_PROPERTY_BOOL:
        cb_buf_puts(out, value.flag ? "true" : "false");
        break;
    case CB_PROPERTY_CHOICE:
        cb_buf_printf(out, "%d", value.choice);
        break;
    case CB_PROPERTY_INTEGER:
        cb_buf_printf(out, "%" PRId64, value.integer);
        break;
    case CB_PROPERTY_NUMBER:
        cb_buf_printf(out, isnan(value.number) ? "NAN" : "%a", value.number);
        break;
    case CB_PROPERTY_LIST:
        for (size_t i = 0; i < value.list.count; i++) {
            write_entry(arrays, property->item, cb_list_item(property, value.list, i), &items);
            cb_buf_puts(&items, ",\n");
        }
        write_array(arrays, property->item->c_type, &items, value.list.count, out);
        break;
    }
}

static void write_members(cb_map *arrays, const cb_schema *schema, const void *entry, cb_buf *out) {
    for (const cb_property *property = schema->properties; property->member != NULL; property++) {
        cb_buf_printf(out, ".%s = ", property->member);
        write_property(arrays, property, entry, out);
        cb_buf_puts(out, ", ");
    }
}

static void write_entry(cb_map *arrays, const cb_schema *schema, const void *entry, cb_buf *out) {
    if (cb_schema_is_plain(schema)) {
        write_property(arrays, schema->properties, entry, out);
    } else {
        cb_buf_putc(out, '{');
        write_members(arrays, schema, entry, out);
        cb_buf_putc(out, '}');
    }
}

static void write_index(cb_map *arrays, const char *member, cb_index index, cb_buf *out) {
    cb_buf items = {0};
    for (size_t i = 0; i < index.count; i++) {
        cb_buf_printf(&items, "{%" PRIu32 "u, %" PRIu32 ", %" PRIu32 "},\n", index.items[i].hash,
                      index.items[i].counter, index.items[i].alias);
    }
    cb_buf_printf(out, ".%s = ", member);
    write_array(arrays, "cb_index_entry", &items, index.count, out);
    cb_buf_puts(out, ", ");
}

static bool write_catalog(const cb_catalog *catalog, cb_diag *diag) {
    cb_map arrays = {0};
    cb_buf members = {0};
    puts("/* Made by compile-catalog. */\n#include \"catalog/model.h\"\n#include <math.h>");
    write_members(&arrays, &cb_catalog_schema, catalog, &members);
    write_index(&arrays, "by_name", catalog->by_name, &members);
    write_index(&arrays, "by_key", catalog->by_key, &members);
    printf("const cb_catalog cb_builtin_catalog = {%s};\n", cb_buf_text(&members));
    const bool ok = !members.failed && fflush(stdout) == 0 && !ferror(stdout);
    cb_buf_free(&members);
    cb_map_free(&arrays);
    return ok || cb_fail(diag, "cannot write the catalog's tables");
}

int main(int argc, char **argv) {
    cb_diag diag = {0};
    cb_arena arena = {0};
    cb_catalog catalog = {0};
    const size_t count = (size_t)argc - 1;
    cb_catalog_file *files = cb_arena_alloc(&arena, count, sizeof *files);
    bool ok = files != NULL || cb_fail_memory(&diag);
    for (size_t i = 0; ok && i < count; i++) {
        cb_buf text = {0};
        ok = cb_read_file(argv[i + 1], CB_MAX_CATALOG_BYTES, &text, &diag);
        files[i] = (cb_catalog_file){
            argv[i + 1], cb_arena_span(&arena, cb_buf_text(&text), text.size), text.size};
        cb_buf_free(&text);
        ok = ok && (!arena.failed || cb_fail_memory(&diag));
    }
    ok = ok && cb_catalog_load(&catalog, files, count, &arena, &diag) &&
         write_catalog(&catalog, &diag);
    if (!ok) {
        fprintf(stderr, "%s\n", diag.message);
    }
    cb_arena_free(&arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
