/* Stand-ins for GPU drivers, with synthetic values. They are linked into a test build of the
 * sampler, between it and the kernel. A device node is a text file whose lines are a word and
 * numbers:
 *
 *   id N              the GPU's id, as its driver gives it
 *   rate B I N        counter I of block B counts N each microsecond, in each core or slice
 *   pattern 1         any other counts 100 * (B + 1) + I, plus the number of its core or slice
 *   refuse_open E     opening fails with errno E
 *   refuse_ioctl R E  request R does
 *   suspend N MS      the phone sleeps for MS before its Nth sample
 *
 * kbase.c and kgsl.c list their own. */
#ifndef CB_TESTS_LAB_DRIVERS_DRIVER_H
#define CB_TESTS_LAB_DRIVERS_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { E_PERM = 1, E_AGAIN = 11, E_NOMEM = 12, E_BUSY = 16, E_INVAL = 22, E_NOTTY = 25 };

typedef struct {
    const char *word;
    uint64_t numbers[3];
} setting;

/* The next line with that word after `previous`, or with NULL the first; else NULL. */
const setting *next_setting(const char *word, const setting *previous);
/* The first number of such a line, or 0. */
uint64_t number(const char *word);
uint64_t rate(uint64_t block, uint64_t index, uint64_t instance);

/* MONOTONIC_RAW, which is far from BOOTTIME and stops in a suspend. */
uint64_t now_us(void);
/* The same, and time stands still until the next look at the clock, so that rates are exact. */
uint64_t hold_clock(void);
/* Call it before each sample is handed over. */
void maybe_suspend(void);
/* A new descriptor, whose calls come to the same driver. */
int64_t open_reader(void);
/* The file's first byte, or 0. */
char first_byte(const char *path);

int64_t kbase_ioctl(bool on_reader, uint32_t request, void *argument);
void *kbase_ring(void);
/* When the reader has a sample; UINT64_MAX for never. */
uint64_t kbase_ready_us(void);
int64_t kgsl_ioctl(uint32_t request, void *argument);

#endif
