/* What compilers spell differently. */
#ifndef CB_BASE_SYS_COMPILER_H
#define CB_BASE_SYS_COMPILER_H

/* To MinGW, plain `printf` means Microsoft's, which knows no %zu. */
#ifdef __MINGW32__
#define CB_PRINTF(format_at, values_at) __attribute__((format(gnu_printf, format_at, values_at)))
#define getc_unlocked _getc_nolock
#else
#define CB_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#endif

/* ISO C has no M_PI. */
#define CB_PI 3.14159265358979323846

/* Wire formats and runs of digits are read as whole words. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

#endif
