/* A stand-in for Qualcomm's kgsl driver. Further settings:
 *
 *   slots GROUP N        8 without it
 *   held GROUP COUNTABLE the kernel or another program has a slot for it
 *   taken GROUP          another program takes its free slots just before a claim
 *   reset N              the totals start again at the Nth read */
#include "tests/lab/drivers/driver.h"

enum { GROUPS = 55, MAX_SLOTS = 32 };

static struct {
    uint32_t countables[MAX_SLOTS];
    uint32_t used, size;
} groups[GROUPS];

static void prepare(void) {
    for (size_t i = 0; i < GROUPS; i++) {
        groups[i].size = 8;
    }
    for (const setting *line = NULL; (line = next_setting("slots", line)) != NULL;) {
        groups[line->numbers[0]].size = (uint32_t)line->numbers[1];
    }
    for (const setting *line = NULL; (line = next_setting("held", line)) != NULL;) {
        const uint64_t group = line->numbers[0];
        groups[group].countables[groups[group].used++] = (uint32_t)line->numbers[1];
    }
}

static bool counts(uint32_t group, uint32_t countable) {
    for (uint32_t slot = 0; slot < groups[group].used; slot++) {
        if (groups[group].countables[slot] == countable) {
            return true;
        }
    }
    return false;
}

static int64_t claim(uint32_t group, uint32_t countable) {
    const setting *taken = next_setting("taken", NULL);
    if (counts(group, countable)) {
        return 0;
    }
    if (groups[group].used == groups[group].size || (taken != NULL && taken->numbers[0] == group)) {
        return -E_BUSY;
    }
    groups[group].countables[groups[group].used++] = countable;
    return 0;
}

static int64_t query(uint32_t *words) {
    uint32_t *out = ((uint32_t **)words)[1];
    words[5] = groups[words[0]].size;
    for (uint32_t slot = 0; out != NULL && slot < words[4] && slot < words[5]; slot++) {
        out[slot] = slot < groups[words[0]].used ? groups[words[0]].countables[slot] : 0xFFFFFFFF;
    }
    return 0;
}

static int64_t read_totals(uint64_t *entries, uint32_t count) {
    static uint64_t reads, origin_us;
    if (first_byte("/sys/class/kgsl/kgsl-3d0/perfcounter") == '0') {
        return -E_PERM;
    }
    if (count == 0 || count > 100) {
        return -E_INVAL;
    }
    maybe_suspend();
    const uint64_t now = hold_clock();
    origin_us = ++reads == number("reset") ? now : origin_us;
    for (uint64_t *entry = entries; entry < entries + (size_t)2 * count; entry += 2) {
        const uint32_t group = (uint32_t)entry[0], countable = (uint32_t)(entry[0] >> 32);
        if (group >= GROUPS) {
            return -E_INVAL;
        }
        entry[1] = counts(group, countable) ? rate(group, countable, 0) * (now - origin_us) : 0;
    }
    return 0;
}

int64_t kgsl_ioctl(uint32_t request, void *argument) {
    uint32_t *words = argument;
    if (groups[0].size == 0) {
        prepare();
    }
    switch (request) {
    case 0xC0180902:
        if (words[0] != 1 || words[4] != 40) {
            return -E_INVAL;
        }
        ((uint32_t **)argument)[1][1] = (uint32_t)number("id");
        return 0;
    case 0xC0140938:
        return words[0] < GROUPS ? claim(words[0], words[1]) : -E_INVAL;
    case 0x40100939: /* a slot given back stays taken, as the process is about to end */
        return words[0] < GROUPS && counts(words[0], words[1]) ? 0 : -E_INVAL;
    case 0xC020093A:
        return words[0] < GROUPS ? query(words) : -E_INVAL;
    case 0xC018093B:
        return read_totals(*(uint64_t **)argument, words[2]);
    default:
        return -E_NOTTY;
    }
}
