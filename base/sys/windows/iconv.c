#include "base/sys/windows/iconv.h"

#include "base/match.h"
#include "base/sys/windows/errors.h"
#include "base/text.h"

#include <stdlib.h>

static UINT code_page_named(const char *name) {
    static const struct {
        const char *pattern;
        UINT page;
    } NAMES[] = {
        {"utf*8", CP_UTF8}, {"s*jis", 932},    {"gbk", 936},         {"gb2312", 936},
        {"euc*cn", 936},    {"euc*kr", 949},   {"uhc", 949},         {"big*5", 950},
        {"gb18030", 54936}, {"euc*jp", 20932}, {"koi8*r", 20866},    {"koi8*u", 21866},
        {"latin*1", 28591}, {"mac*", 10000},   {"windows-31j", 932},
    };
    for (size_t i = 0; i < CB_COUNT_OF(NAMES); i++) {
        if (cb_glob_caseless(NAMES[i].pattern, name)) {
            return NAMES[i].page;
        }
    }
    const bool iso = cb_glob_caseless("iso*8859-*", name);
    const char *digits = iso ? strrchr(name, '-') + 1 : name + strcspn(name, "0123456789");
    const UINT number = (UINT)strtoul(digits, NULL, 10);
    return iso                                                                    ? 28590 + number
           : cb_glob_caseless("cp*", name) || cb_glob_caseless("windows-*", name) ? number
                                                                                  : 0;
}

/* libxml2 opens both directions, and cbridge only reads. */
iconv_t iconv_open(const char *to, const char *from) {
    const UINT source = code_page_named(from);
    if (!IsValidCodePage(source) || !IsValidCodePage(code_page_named(to))) {
        errno = EINVAL;
        return (iconv_t)-1;
    }
    return (iconv_t)(uintptr_t)source;
}

/* A character at a time, as Windows does not say where a longer text went wrong. */
size_t iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left) {
    enum { LONGEST = 4 };
    const UINT page = (UINT)(uintptr_t)converter;
    while (in != NULL && *in_left > 0) {
        char utf8[2 * LONGEST] = {**in};
        size_t taken = 1, made = 1;
        if ((unsigned char)**in >= 0x80) {
            wchar_t wide[2];
            int units;
            while ((units = MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, *in, (int)taken, wide,
                                                2)) == 0) {
                if (taken == LONGEST || taken == *in_left) {
                    errno = taken == LONGEST ? EILSEQ : EINVAL;
                    return (size_t)-1;
                }
                taken++;
            }
            made =
                (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, units, utf8, sizeof utf8, NULL, NULL);
        }
        if (made > *out_left) {
            errno = E2BIG;
            return (size_t)-1;
        }
        memcpy(*out, utf8, made);
        *in += taken, *in_left -= taken;
        *out += made, *out_left -= made;
    }
    return 0;
}

int iconv_close(iconv_t converter) {
    (void)converter;
    return 0;
}
