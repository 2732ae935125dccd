/* The public list, search, show, names and check. */
#include "base/escape.h"
#include "base/text.h"
#include "bridge/context.h"
#include "bridge/lookup/lookup.h"
#include "bridge/lookup/render.h"
#include "bridge/output.h"
#include "catalog/check.h"
#include "catalog/lookup.h"
#include "catalog/schema.h"
#include "catalog/socs.h"

#include <ctype.h>

enum { USUAL_SEARCH_LIMIT = 15 };

typedef enum { LIST, SEARCH, SHOW } lookup_kind;

static bool find(cb_lookup *lookup, lookup_kind kind, const char *text,
                 const cbridge_lookup_options *options) {
    if (kind == SHOW || (kind == SEARCH && cb_lookup_is_ids(lookup, text))) {
        return cb_lookup_resolve(lookup, text);
    }
    if (kind == LIST) {
        cb_lookup_all(lookup);
    } else {
        const size_t usual = options->format == CBRIDGE_FORMAT_JSON ? SIZE_MAX : USUAL_SEARCH_LIMIT;
        cb_lookup_search(lookup, text, options->limit > 0 ? options->limit : usual);
    }
    if (lookup->metrics.count + lookup->counters.count > 0) {
        return true;
    }
    return kind == LIST ? cb_fail(lookup->diag, "that device has no counters of that vendor")
                        : cb_fail(lookup->diag, "nothing matches '%s'; try fewer words", text);
}

static bool write_answer(const cbridge *cb, cb_lookup *lookup, lookup_kind kind,
                         const cbridge_lookup_options *options) {
    cJSON *answer = cb_lookup_json(lookup, kind == SHOW);
    cb_buf out = {0};
    const bool markdown = options->format == CBRIDGE_FORMAT_MARKDOWN;
    const cb_lookup_style style = {markdown, cb->colour && !markdown && options->output == NULL,
                                   &out};
    const bool narrowed = kind == SEARCH || lookup->vendor != NULL || lookup->device != NULL;
    if (options->format == CBRIDGE_FORMAT_JSON) {
        cb_json_print(answer, true, &out);
    } else if (kind == SHOW) {
        cb_render_answer(answer, lookup->listing, options->all, style);
    } else {
        cb_render_tables(answer, narrowed, style);
    }
    cJSON_Delete(answer);
    out.failed |= lookup->arena.failed;
    const bool ok =
        cb_write_file(options->output, (cb_strings){&lookup->device, 1}, &out, lookup->diag);
    if (ok && kind == LIST && !narrowed && options->format != CBRIDGE_FORMAT_JSON) {
        cb_inform(lookup->diag, "%zu metrics. --vendor or --device lists their %zu counters too.",
                  lookup->metrics.count, lookup->counters.count);
    }
    cb_buf_free(&out);
    return ok;
}

static cbridge_status look_up(cbridge *cb, lookup_kind kind, const char *text,
                              const cbridge_lookup_options *given) {
    cbridge_lookup_options chosen = given != NULL ? *given : (cbridge_lookup_options){0};
    const cbridge_lookup_options *options = &chosen;
    cb_diag *diag = cb_enter(cb);
    if (!cb_choose_format(
            &chosen.format, chosen.output,
            CB_FORMATS(CBRIDGE_FORMAT_TEXT, CBRIDGE_FORMAT_JSON, CBRIDGE_FORMAT_MARKDOWN), diag)) {
        return cb_leave(cb, false);
    }
    if (kind != LIST && (text == NULL || cb_same_name(text, ""))) {
        return cb_leave(cb, cb_fail_usage(diag, "say what to look up"));
    }
    cb_lookup lookup;
    bool ok = cb_lookup_open(&lookup, &cb->catalog, options->vendor, &options->device, diag);
    if (ok && lookup.device != NULL && lookup.info.descriptor == NULL) {
        cb_inform(diag, "%s lists no counters, so this is what the catalog knows of its kind",
                  lookup.device);
    }
    if (ok) {
        ok = find(&lookup, kind, text, options);
        /* A script that reads JSON gets its empty lists, beside the failure. */
        if (ok || (chosen.format == CBRIDGE_FORMAT_JSON && options->output == NULL)) {
            ok &= write_answer(cb, &lookup, kind, options);
        }
    }
    cb_lookup_close(&lookup);
    return cb_leave(cb, ok);
}

cbridge_status cbridge_catalog_list(cbridge *cb, const cbridge_lookup_options *options) {
    return look_up(cb, LIST, NULL, options);
}

cbridge_status cbridge_catalog_search(cbridge *cb, const char *words,
                                      const cbridge_lookup_options *options) {
    return look_up(cb, SEARCH, words, options);
}

cbridge_status cbridge_catalog_show(cbridge *cb, const char *what,
                                    const cbridge_lookup_options *options) {
    return look_up(cb, SHOW, what, options);
}

static void write_names(const cb_catalog *catalog, const char *key, cb_buf *out) {
    const cb_property *section = cb_schema_property(&cb_catalog_schema, key);
    const cb_any_list entries = cb_property_list(section, catalog);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = cb_property_text(cb_schema_property(section->item, "name"),
                                            cb_list_item(section, entries, i));
        if (!cb_equal(key, "id_tables") || cb_find_gpu(catalog, name) == NULL) {
            cb_escape_line(out, name);
            cb_buf_putc(out, '\n');
        }
    }
}

/* As one word each, and without those that come with two GPUs. */
static void write_phones(const cb_catalog *catalog, cb_buf *out) {
    cb_diag ignored = {0};
    for (const cb_soc *soc = catalog->socs.items, *only = NULL;
         soc < catalog->socs.items + catalog->socs.count; soc++) {
        for (size_t i = 0; i < soc->phones.count; i++) {
            const char *name = soc->phones.items[i].name;
            if (!cb_find_soc(catalog, name, &only, &ignored) || only != soc) {
                continue;
            }
            for (; *name != '\0'; name++) {
                cb_buf_putc(out, (char)(isalnum((unsigned char)*name) || *name == '+'
                                            ? tolower((unsigned char)*name)
                                            : '-'));
            }
            cb_buf_putc(out, '\n');
        }
    }
}

cbridge_status cbridge_catalog_names(cbridge *cb, const char *kind) {
    static const char *const sections[] = {"metrics", "sets", "vendors", "constants"};
    cb_diag *diag = cb_enter(cb);
    cb_buf out = {0};
    bool ok = true;
    kind = kind != NULL ? kind : "";
    if (cb_equal(kind, "devices")) {
        write_names(&cb->catalog, "gpus", &out);
        write_names(&cb->catalog, "id_tables", &out);
        write_names(&cb->catalog, "socs", &out);
        write_phones(&cb->catalog, &out);
    } else if (cb_strings_contain((cb_strings){sections, CB_COUNT_OF(sections)}, kind)) {
        write_names(&cb->catalog, kind, &out);
    } else {
        ok = cb_fail_usage(diag,
                           "there are names of metrics, sets, devices, vendors and constants, "
                           "but not of '%s'",
                           kind);
    }
    ok = ok && cb_write_file(NULL, (cb_strings){0}, &out, diag);
    cb_buf_free(&out);
    return cb_leave(cb, ok);
}

cbridge_status cbridge_catalog_check(cbridge *cb, cbridge_format format) {
    cb_diag *diag = cb_enter(cb);
    if (format > CBRIDGE_FORMAT_JSON) {
        return cb_leave(cb, cb_fail_usage(diag, "a check's result is text or JSON"));
    }
    cb_catalog catalog = cb->catalog;
    cb_arena arena = {0};
    bool ok = cb_catalog_check(&catalog, &arena, diag);
    cJSON *counts = cJSON_CreateObject();
    cb_buf out = {0};
    for (const cb_property *section = cb_catalog_schema.properties; section->member != NULL;
         section++) {
        const size_t count = cb_property_list(section, &catalog).count;
        cb_json_add_int(counts, section->key, (int64_t)count);
        cb_buf_printf(&out, "%s%zu %s", out.size > 0 ? ", " : "ok: ", count, section->key);
    }
    cb_buf_putc(&out, '\n');
    if (format == CBRIDGE_FORMAT_JSON) {
        cb_buf_clear(&out);
        cb_json_print(counts, true, &out);
    }
    ok = ok && cb_write_file(NULL, (cb_strings){0}, &out, diag);
    cJSON_Delete(counts);
    cb_buf_free(&out);
    cb_arena_free(&arena);
    return cb_leave(cb, ok);
}
