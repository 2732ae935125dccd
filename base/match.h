/* Searching and ordering text, where the hosts' C libraries have no common call. Case is ASCII's.
 */
#ifndef CB_BASE_MATCH_H
#define CB_BASE_MATCH_H

#include <stdbool.h>
#include <stddef.h>

/* The whole text, against *, ?, [a-z], [!a-z] and \ as the shell has them. */
bool cb_glob(const char *pattern, const char *text);
bool cb_glob_caseless(const char *pattern, const char *text);

/* Each is NULL if there is none. */
const char *cb_find_caseless(const char *text, const char *part);
const char *cb_find_bytes(const void *bytes, size_t size, const void *part, size_t part_size);
const char *cb_find_last(const void *bytes, char byte, size_t size);

/* As strcmp, but runs of digits go by their value: core2 is before core10. */
int cb_compare_natural(const char *a, const char *b);

#endif
