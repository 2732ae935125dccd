#include "base/match.h"

#include <string.h>

static unsigned char folded(char c, bool caseless) {
    return (unsigned char)(caseless && c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static unsigned char take_literal(const char **at, bool caseless) {
    *at += **at == '\\' && (*at)[1] != '\0';
    return folded(*(*at)++, caseless);
}

/* What follows the pattern's first element, if that matches the character. */
static const char *match_one(const char *pattern, char character, bool caseless) {
    const unsigned char c = folded(character, caseless);
    if (*pattern == '[') {
        const bool negated = pattern[1] == '!' || pattern[1] == '^';
        const char *const first = pattern + 1 + negated, *at = first;
        bool found = false;
        while (*at != '\0' && (*at != ']' || at == first)) {
            const unsigned char low = take_literal(&at, caseless);
            const bool range = at[0] == '-' && at[1] != ']' && at[1] != '\0';
            at += range;
            const unsigned char high = range ? take_literal(&at, caseless) : low;
            found |= low <= c && c <= high;
        }
        if (*at == ']') { /* else the bracket stands for itself */
            return found != negated ? at + 1 : NULL;
        }
    }
    if (*pattern == '?') {
        return pattern + 1;
    }
    return *pattern != '\0' && take_literal(&pattern, caseless) == c ? pattern : NULL;
}

/* Only the latest star is ever tried again, so no pattern takes exponential time. */
static bool glob(const char *pattern, const char *text, bool caseless) {
    const char *after_star = NULL, *star_end = NULL;
    while (*text != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if ((pattern = match_one(pattern, *text++, caseless)) == NULL) {
            if (after_star == NULL) {
                return false;
            }
            pattern = after_star;
            text = ++star_end;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool cb_glob(const char *pattern, const char *text) { return glob(pattern, text, false); }

bool cb_glob_caseless(const char *pattern, const char *text) { return glob(pattern, text, true); }

const char *cb_find_caseless(const char *text, const char *part) {
    for (;; text++) {
        size_t same = 0;
        while (part[same] != '\0' && folded(text[same], true) == folded(part[same], true)) {
            same++;
        }
        if (part[same] == '\0' || text[same] == '\0') {
            return part[same] == '\0' ? text : NULL;
        }
    }
}

const char *cb_find_bytes(const void *bytes, size_t size, const void *part, size_t part_size) {
    for (size_t at = 0; at + part_size <= size; at++) {
        const char *start = (const char *)bytes + at;
        if (part_size == 0 || (*start == *(const char *)part && !memcmp(start, part, part_size))) {
            return start;
        }
    }
    return NULL;
}

const char *cb_find_last(const void *bytes, char byte, size_t size) {
    while (size-- > 0) {
        if (((const char *)bytes)[size] == byte) {
            return (const char *)bytes + size;
        }
    }
    return NULL;
}

int cb_compare_natural(const char *a, const char *b) {
    static const char DIGITS[] = "0123456789";
    for (const char *x = a, *y = b; *x != '\0' || *y != '\0';) {
        size_t size = 1;
        if (strspn(x, DIGITS) > 0 && strspn(y, DIGITS) > 0) {
            x += strspn(x, "0");
            y += strspn(y, "0");
            size = strspn(x, DIGITS);
            if (size != strspn(y, DIGITS)) {
                return size < strspn(y, DIGITS) ? -1 : 1;
            }
        }
        const int order = memcmp(x, y, size);
        if (order != 0) {
            return order;
        }
        x += size;
        y += size;
    }
    return strcmp(a, b); /* they differ in leading zeros at most */
}
