/* The part of POSIX's iconv that libxml2 uses, over the code pages of Windows. */
#ifndef CB_BASE_SYS_WINDOWS_ICONV_H
#define CB_BASE_SYS_WINDOWS_ICONV_H

#include <stddef.h>

typedef void *iconv_t;

iconv_t iconv_open(const char *to, const char *from);
/* Converts only to UTF-8. */
size_t iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left);
int iconv_close(iconv_t converter);

#endif
