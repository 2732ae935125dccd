#include "catalog/unit.h"

#include <stdlib.h>
#include <strings.h>

enum { LONGEST_TERM = 64, MAX_TERMS = 8, MAX_POWER = 100, RECENT_UNITS = 127 };

typedef enum { PREFIX_NONE, PREFIX_LARGE, PREFIX_ANY } prefix_rule;

typedef struct {
    const char *spellings; /* separated by spaces */
    bool any_case;         /* words, which may also end in a plural s */
    prefix_rule prefixes;
    cb_unit unit;
} unit_name;

#define TIME [CB_DIM_TIME]
#define DATA [CB_DIM_DATA]
#define ENERGY [CB_DIM_ENERGY]
#define CURRENT [CB_DIM_CURRENT]

static const unit_name NAMES[] = {
    {"s", false, PREFIX_ANY, {{TIME = 1}, 1, false}},
    {"sec second", true, PREFIX_ANY, {{TIME = 1}, 1, false}},
    {"min minute", true, PREFIX_NONE, {{TIME = 1}, 60, false}},
    {"h hour", true, PREFIX_NONE, {{TIME = 1}, 3600, false}},
    {"hz hertz", true, PREFIX_LARGE, {{TIME = -1}, 1, false}},
    {"mhz mcps mpps", true, PREFIX_NONE, {{TIME = -1}, 1e6, false}},
    {"ghz", true, PREFIX_NONE, {{TIME = -1}, 1e9, false}},
    {"fps", true, PREFIX_NONE, {{TIME = -1}, 1, false}},
    {"B", false, PREFIX_LARGE, {{DATA = 1}, 1, false}},
    {"byte", true, PREFIX_LARGE, {{DATA = 1}, 1, false}},
    {"Bps", false, PREFIX_LARGE, {{DATA = 1, TIME = -1}, 1, false}},
    {"bit", true, PREFIX_LARGE, {{DATA = 1}, 0.125, false}},
    /* A small b is a bit only beside a capital: in "mb" it may be either. */
    {"Mb", false, PREFIX_NONE, {{DATA = 1}, 0.125e6, false}},
    {"Gb", false, PREFIX_NONE, {{DATA = 1}, 0.125e9, false}},
    {"Kb", false, PREFIX_NONE, {{DATA = 1}, 0.125e3, false}},
    {"Mbps", false, PREFIX_NONE, {{DATA = 1, TIME = -1}, 0.125e6, false}},
    {"Gbps", false, PREFIX_NONE, {{DATA = 1, TIME = -1}, 0.125e9, false}},
    {"Kbps", false, PREFIX_NONE, {{DATA = 1, TIME = -1}, 0.125e3, false}},
    {"cel c degc celsius \xc2\xb0"
     "c",
     true,
     PREFIX_ANY,
     {{[CB_DIM_TEMPERATURE] = 1}, 1, false}},
    {"J", false, PREFIX_ANY, {{ENERGY = 1}, 1, false}},
    {"joule", true, PREFIX_ANY, {{ENERGY = 1}, 1, false}},
    {"W", false, PREFIX_ANY, {{ENERGY = 1, TIME = -1}, 1, false}},
    {"watt", true, PREFIX_ANY, {{ENERGY = 1, TIME = -1}, 1, false}},
    {"A", false, PREFIX_ANY, {{CURRENT = 1}, 1, false}},
    {"ampere", true, PREFIX_ANY, {{CURRENT = 1}, 1, false}},
    {"V", false, PREFIX_ANY, {{ENERGY = 1, TIME = -1, CURRENT = -1}, 1, false}},
    {"volt", true, PREFIX_ANY, {{ENERGY = 1, TIME = -1, CURRENT = -1}, 1, false}},
    {"% percent percentage", true, PREFIX_NONE, {{0}, 0.01, true}},
    {"1 ratio", true, PREFIX_NONE, {{0}, 1, false}},
    {"access accesses beat box boxes call clock core count cycle draw event fault fragment frame "
     "hit instance instruction interrupt issue job kernel line lookup miss misses node operation "
     "packet page pixel polygon primitive quad ray request sample slice switch switches task test "
     "texel thread tile transaction triangle vertex vertices warp",
     true,
     PREFIX_LARGE,
     {{0}, 1, false}},
};

static const struct {
    const char *symbol, *word;
    double scale;
} PREFIXES[] = {
    {"Ki", "kibi", 1024}, {"Mi", "mebi", 1048576}, {"Gi", "gibi", 1073741824},
    {"k", "kilo", 1e3},   {"K", "kilo", 1e3},      {"M", "mega", 1e6},
    {"G", "giga", 1e9},   {"T", "tera", 1e12},     {"P", "peta", 1e15},
    {"m", "milli", 1e-3}, {"u", "micro", 1e-6},    {"\xc2\xb5", "micro", 1e-6},
    {"n", "nano", 1e-9},
};

static bool spelled(const unit_name *name, const char *text) {
    const size_t size = strlen(text);
    for (const char *at = name->spellings; *at != '\0'; at += *at == ' ') {
        const size_t word = strcspn(at, " ");
        const bool plural =
            name->any_case && word > 2 && size == word + 1 && (text[word] | 0x20) == 's';
        if ((size == word || plural) &&
            (name->any_case ? strncasecmp : strncmp)(at, text, word) == 0) {
            return true;
        }
        at += word;
    }
    return false;
}

static bool find_name(const char *text, prefix_rule needed, cb_unit *unit) {
    const size_t size = strlen(text);
    if (size > 2 && text[0] == '{' && strchr(text, '}') == text + size - 1) {
        *unit = (cb_unit){.scale = 1};
        return needed <= PREFIX_LARGE;
    }
    for (size_t i = 0; i < CB_COUNT_OF(NAMES); i++) {
        if (NAMES[i].prefixes >= needed && spelled(&NAMES[i], text)) {
            *unit = NAMES[i].unit;
            return true;
        }
    }
    return false;
}

static bool parse_term(const char *text, cb_unit *unit) {
    if (find_name(text, PREFIX_NONE, unit)) {
        return true;
    }
    for (size_t i = 0; i < CB_COUNT_OF(PREFIXES); i++) {
        const prefix_rule needed = PREFIXES[i].scale < 1 ? PREFIX_ANY : PREFIX_LARGE;
        const size_t word = strlen(PREFIXES[i].word);
        if ((strncasecmp(text, PREFIXES[i].word, word) == 0 &&
             find_name(text + word, needed, unit)) ||
            (cb_starts_with(text, PREFIXES[i].symbol) &&
             find_name(text + strlen(PREFIXES[i].symbol), needed, unit))) {
            unit->scale *= PREFIXES[i].scale;
            return true;
        }
    }
    return false;
}

static bool parse_terms(const char *text, cb_unit *unit) {
    int sign = 1;
    for (size_t terms = 0; terms < MAX_TERMS; terms++) {
        char term[LONGEST_TERM];
        const size_t size = strcspn(text, "/*");
        if (size >= sizeof term) {
            return false;
        }
        memcpy(term, text, size);
        term[size] = '\0';
        const char *name = cb_trim(term);
        const bool implied_one = terms == 0 && *name == '\0' && text[size] == '/';
        cb_unit next = {.scale = 1};
        if (!implied_one && !parse_term(name, &next)) {
            return false;
        }
        *unit = cb_unit_combine(*unit, next, sign);
        if (text[size] == '\0') {
            return true;
        }
        sign = text[size] == '/' ? -1 : 1;
        text += size + 1;
    }
    return false;
}

/* A plan asks about a few dozen spellings thousands of times, which was half of its time. */
bool cb_unit_parse(const char *text, cb_unit *unit) {
    static _Thread_local struct {
        char text[24];
        cb_unit unit;
    } recent[RECENT_UNITS];
    const size_t slot = cb_name_hash(text) % RECENT_UNITS, size = strlen(text) + 1;
    if (size > 1 && cb_equal(recent[slot].text, text)) {
        *unit = recent[slot].unit;
        return true;
    }
    *unit = (cb_unit){.scale = 1};
    const bool understood = size > 1 && parse_terms(text, unit);
    if (understood && size <= sizeof recent[slot].text) {
        memcpy(recent[slot].text, text, size);
        recent[slot].unit = *unit;
    }
    return understood;
}

bool cb_unit_same_dimension(cb_unit a, cb_unit b) {
    return memcmp(a.power, b.power, sizeof a.power) == 0;
}

bool cb_unit_convertible(cb_unit a, cb_unit b) {
    return cb_unit_same_dimension(a, b) && a.percent == b.percent;
}

cb_unit cb_unit_combine(cb_unit a, cb_unit b, int sign) {
    for (size_t i = 0; i < CB_DIMENSIONS; i++) {
        const int power = a.power[i] + sign * b.power[i];
        /* A power this high stays wrong, where wrapping around could make it look right. */
        const bool lost = abs(power) >= MAX_POWER || a.power[i] == MAX_POWER;
        a.power[i] = (int8_t)(lost || b.power[i] == MAX_POWER ? MAX_POWER : power);
    }
    a.scale = sign < 0 ? a.scale / b.scale : a.scale * b.scale;
    a.percent = sign < 0 ? a.percent && !b.percent : a.percent || b.percent;
    return a;
}

static void append(cb_short_text *out, const char *joiner, const char *symbol) {
    const size_t size = strlen(out->text);
    snprintf(out->text + size, sizeof out->text - size, "%s%s", joiner, symbol);
}

cb_short_text cb_unit_base_name(cb_unit unit) {
    static const char *const symbols[CB_DIMENSIONS] = {"s", "B", "Cel", "J", "A"};
    cb_short_text out = {""};
    if (unit.percent) {
        append(&out, "", "%");
    }
    for (size_t i = 0; i < CB_DIMENSIONS; i++) {
        for (int power = 0; power < unit.power[i]; power++) {
            append(&out, out.text[0] != '\0' ? "*" : "", symbols[i]);
        }
    }
    if (out.text[0] == '\0') {
        append(&out, "", "1");
    }
    for (size_t i = 0; i < CB_DIMENSIONS; i++) {
        for (int power = 0; power > unit.power[i]; power--) {
            append(&out, "/", symbols[i]);
        }
    }
    return out;
}
