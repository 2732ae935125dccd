#include "catalog/socs.h"

#include "base/match.h"
#include "base/text.h"
#include "catalog/lookup.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NAME = 63, MOST_DIGITS = 3 };

typedef struct {
    char text[LONGEST_NAME + sizeof "plus"];
} spelling;

/* Letters and digits in lower case. A plus sign counts: the 7+ Gen 3 is not the 7 Gen 3. */
static spelling spell(const char *name, size_t size) {
    spelling out = {""};
    for (size_t i = 0, used = 0; i < size && used < LONGEST_NAME; i++) {
        if (name[i] == '+') {
            memcpy(out.text + used, "plus", strlen("plus"));
            used += strlen("plus");
        } else if (isalnum((unsigned char)name[i])) {
            out.text[used++] = (char)tolower((unsigned char)name[i]);
        }
    }
    return out;
}

static bool spells(const char *spelled, const char *name) {
    return cb_given(spelled) && cb_equal(spelled, spell(name, strlen(name)).text);
}

static bool is_chip(const cb_soc *soc, const char *name) {
    const spelling whole = spell(name, strlen(name));
    /* A part number may end in its speed grade, as SM8650-AB does. */
    const size_t part = strcspn(name, "-/");
    const bool graded =
        part > 0 && isdigit((unsigned char)name[part - 1]) && strlen(name + part) <= strlen("-AB");
    bool found = spells(whole.text, soc->name) || spells(whole.text, soc->title) ||
                 (graded && spells(spell(name, part).text, soc->name));
    for (size_t i = 0; !found && i < soc->aliases.count; i++) {
        found = spells(whole.text, soc->aliases.items[i]);
    }
    return found;
}

bool cb_soc_has_name(const cb_soc *soc, const char *name) {
    const spelling typed = spell(name, strlen(name));
    for (size_t i = 0; i < soc->phones.count; i++) {
        const cb_phone_model *phone = &soc->phones.items[i];
        const spelling brand = spell(phone->brand, strlen(phone->brand));
        const char *bare =
            typed.text + (cb_starts_with(typed.text, brand.text) ? strlen(brand.text) : 0);
        if (spells(typed.text, phone->name) || spells(bare, phone->name) ||
            spells(bare, phone->codename)) {
            return true;
        }
    }
    return is_chip(soc, name);
}

bool cb_find_soc(const cb_catalog *catalog, const char *name, const cb_soc **soc, cb_diag *diag) {
    *soc = NULL;
    for (size_t i = 0; i < catalog->socs.count; i++) {
        const cb_soc *other = &catalog->socs.items[i], *first = *soc;
        if (!cb_soc_has_name(other, name)) {
            continue;
        }
        if (first != NULL && !cb_equal(first->gpu, other->gpu)) {
            return cb_fail(diag,
                           "%s is ambiguous: it comes with the %s (%s) or the %s (%s). Give "
                           "--device %s or %s; "
                           "`adb shell getprop ro.soc.model` tells which",
                           name, first->title, first->gpu, other->title, other->gpu, first->name,
                           other->name);
        }
        *soc = other;
    }
    return true;
}

/* A fingerprint reads brand/product/device:release/... Codenames repeat between brands. */
static bool has_build(const cb_soc *soc, const char *fingerprint) {
    const size_t end = strcspn(fingerprint, ":");
    const char *slash = cb_find_last(fingerprint, '/', end);
    if (slash == NULL) {
        return false;
    }
    const spelling brand = spell(fingerprint, strcspn(fingerprint, "/"));
    const spelling device = spell(slash, (size_t)(fingerprint + end - slash));
    for (size_t i = 0; i < soc->phones.count; i++) {
        if (spells(brand.text, soc->phones.items[i].brand) &&
            spells(device.text, soc->phones.items[i].codename)) {
            return true;
        }
    }
    return false;
}

const char *cb_gpu_of_build(const cb_catalog *catalog, const char *soc_model,
                            const char *fingerprint) {
    const char *by_build = "";
    for (size_t i = 0; i < catalog->socs.count; i++) {
        const cb_soc *soc = &catalog->socs.items[i];
        if (cb_given(soc_model) && is_chip(soc, soc_model)) {
            return soc->gpu;
        }
        by_build = cb_given(fingerprint) && has_build(soc, fingerprint) ? soc->gpu : by_build;
    }
    return by_build;
}

bool cb_constant_in_name(const cb_catalog *catalog, const char *gpu_name, cb_constant_value *out) {
    const cb_gpu *gpu = cb_find_gpu_in(catalog, gpu_name);
    for (size_t c = 0; gpu != NULL && c < catalog->constants.count; c++) {
        const cb_constant *constant = &catalog->constants.items[c];
        for (size_t i = 0;
             cb_equal(constant->vendor, gpu->vendor) && i < constant->written_after.count; i++) {
            const char *mark = constant->written_after.items[i];
            const char *at = cb_find_caseless(gpu_name, mark);
            const size_t digits = at != NULL ? strspn(at + strlen(mark), "0123456789") : 0;
            if (digits > 0 && digits <= MOST_DIGITS) {
                *out = (cb_constant_value){constant->name,
                                           (double)strtol(at + strlen(mark), NULL, 10)};
                return out->value > 0;
            }
        }
    }
    return false;
}

void cb_gpu_info_add_gpu_constant(cb_gpu_info *gpu_info, const cb_catalog *catalog,
                                  const char *gpu_name, cb_arena *arena) {
    cb_constant_value stated;
    if (!cb_constant_in_name(catalog, gpu_name, &stated)) {
        return;
    }
    cb_constant_value *values =
        cb_arena_alloc(arena, gpu_info->constants.count + 1, sizeof *values);
    for (size_t i = 0; values != NULL && i < gpu_info->constants.count; i++) {
        values[i] = gpu_info->constants.items[i];
        if (cb_equal(values[i].name, stated.name)) {
            return;
        }
    }
    if (values != NULL) {
        values[gpu_info->constants.count++] = stated;
        gpu_info->constants.items = values;
    }
}
