/* A stand-in for Arm's kbase driver, with vinstr and kinstr_prfcnt. Arguments are read as arrays of
 * words, so that it shares no struct with the code under test. Further settings:
 *
 *   version MAJOR MINOR   11 for a job manager, 1 for CSF
 *   cores MASK, slices N, bus_bits_log2 N
 *   values N              in a kinstr_prfcnt block; 64 without it
 *   buffers N             the most that there is memory for
 *   flags N BITS, state N BITS, saturate N   what befalls the Nth sample */
#include "tests/lab/drivers/driver.h"

enum { FRONT_END, TILER, MEMORY, SHADER_CORE, FIRMWARE, TYPES };
enum { MAX_BUFFERS = 32, BUFFER_SIZE = 65536, ITEM_WORDS = 6, FIRST_VALUES = 4096, JUNK = 7777777 };

static uint64_t ring[MAX_BUFFERS][BUFFER_SIZE / 8];
static struct {
    bool vinstr, active, overflowed, holding;
    uint64_t enabled[TYPES][2], rates[TYPES][128];
    uint64_t buffers, written, read;
    uint64_t period_us, last_us, due_us, user_data;
    uint64_t ends_us[MAX_BUFFERS];
    bool manual[MAX_BUFFERS], patterned[TYPES][128];
} client;

void *kbase_ring(void) { return ring; }

static bool is_csf(void) { return number("version") == 1; }
static uint64_t minor_version(void) { return next_setting("version", NULL)->numbers[1]; }
static uint64_t block_values(void) { return number("values") != 0 ? number("values") : 64; }

static uint64_t bit_positions(uint64_t mask) {
    return mask == 0 ? 0 : 1 + bit_positions(mask >> 1);
}
static uint64_t bits_set(uint64_t mask) { return mask == 0 ? 0 : (mask & 1) + bits_set(mask >> 1); }

static uint64_t instances(uint64_t type) {
    return type == SHADER_CORE ? bits_set(number("cores"))
           : type == MEMORY    ? number("slices")
           : type == FIRMWARE  ? is_csf()
                               : 1;
}

static uint64_t vinstr_size(void) {
    return 256 * (2 + number("slices") + bit_positions(number("cores")));
}

/* The second number of a setting whose first is the number of this sample. */
static uint64_t befalls(const char *word) {
    const setting *line = next_setting(word, NULL);
    return line != NULL && line->numbers[0] == client.written + 1 ? line->numbers[1] : 0;
}

static uint64_t counted(uint64_t type, uint64_t index, uint64_t instance, uint64_t us) {
    if (index < 4 || (client.enabled[type][index / 64] >> index % 64 & 1) == 0) {
        return index == 2 ? 0xFFFF : 0;
    }
    const uint64_t value =
        (client.rates[type][index] + (client.patterned[type][index] ? instance : 0)) * us;
    return value < UINT32_MAX ? value : UINT32_MAX;
}

static void write_vinstr(uint64_t us) {
    uint32_t *out = (uint32_t *)ring + client.written % client.buffers * vinstr_size() / 4;
    const uint64_t cores = number("cores");
    for (uint64_t type = FRONT_END; type <= SHADER_CORE; type++) {
        const uint64_t places = type == SHADER_CORE ? bit_positions(cores) : instances(type);
        for (uint64_t place = 0, instance = 0; place < places; place++) {
            const bool hole = type == SHADER_CORE && (cores >> place & 1) == 0;
            for (uint64_t index = 0; index < 64; index++) {
                *out++ = hole ? JUNK : (uint32_t)counted(type, index, instance, us);
            }
            instance += !hole;
        }
    }
}

/* Early versions number a core by its place in the mask. */
static uint64_t block_index(uint64_t type, uint64_t instance) {
    if (type != SHADER_CORE || minor_version() >= (is_csf() ? 17 : 37)) {
        return instance;
    }
    uint64_t place = 0;
    while (bits_set(number("cores") & ((UINT64_C(2) << place) - 1)) <= instance) {
        place++;
    }
    return place;
}

static void write_kinstr(uint64_t us, uint64_t end_us) {
    uint64_t *item = ring[client.written % client.buffers], *values = item + FIRST_VALUES / 8;
    const uint64_t count = block_values(), state = 0x15 | befalls("state");
    item[0] = 0x2000;
    item[1] = client.last_us * 1000;
    item[2] = end_us * 1000;
    item[3] = client.written;
    item[4] = client.user_data;
    item[5] = client.overflowed | befalls("flags");
    item += ITEM_WORDS;
    item[0] = 0x2001;
    item[1] = 1;
    item[2] = 800 * us;
    for (uint64_t type = 0; type < TYPES; type++) {
        const bool on = (client.enabled[type][0] | client.enabled[type][1]) != 0;
        for (uint64_t instance = 0; on && instance < instances(type); instance++) {
            item += ITEM_WORDS;
            item[0] = 0x2002;
            item[1] = type | block_index(type, instance) << 8 | state << 32;
            item[2] = (uint64_t)(values - ring[0]) * 8;
            for (uint64_t index = 0; index < count; index++) {
                *values++ = counted(type, index, instance, us);
            }
        }
    }
    item[ITEM_WORDS] = 0;
}

/* As in the driver, a full ring takes no sample, and the next one is the longer for it. */
static int64_t dump(uint64_t end_us, bool manual, uint64_t reserve) {
    if (client.written - client.read + reserve >= client.buffers) {
        client.overflowed = !manual;
        return -E_BUSY;
    }
    const uint64_t us =
        number("saturate") == client.written + 1 ? UINT32_MAX : end_us - client.last_us;
    if (client.vinstr) {
        write_vinstr(us);
    } else {
        write_kinstr(us, end_us);
    }
    client.manual[client.written % client.buffers] = manual;
    client.ends_us[client.written++ % client.buffers] = client.last_us = end_us;
    client.overflowed = false;
    return 0;
}

/* Takes the samples that the driver's timer would have taken by now. */
static void catch_up(void) {
    for (const uint64_t now = now_us();
         client.active && client.period_us > 0 && client.due_us <= now;
         client.due_us += client.period_us) {
        dump(client.due_us, false, !client.vinstr);
    }
}

uint64_t kbase_ready_us(void) {
    catch_up();
    return client.written > client.read            ? 0
           : client.active && client.period_us > 0 ? client.due_us
                                                   : UINT64_MAX;
}

static void begin(void) {
    client.active = true;
    client.last_us = now_us();
    client.due_us = client.last_us + client.period_us;
}

static void new_client(bool vinstr, uint64_t buffers) {
    for (size_t i = 0; i < sizeof client; i++) {
        ((char *)&client)[i] = 0;
    }
    client.vinstr = vinstr;
    client.buffers = buffers;
    for (uint64_t type = 0; type < TYPES; type++) {
        for (uint64_t index = 0; index < 128; index++) {
            client.rates[type][index] = rate(type, index, 0);
            client.patterned[type][index] = rate(type, index, 1) != rate(type, index, 0);
        }
    }
}

static int64_t set_up_vinstr(const uint32_t *words) {
    static const uint64_t order[] = {FRONT_END, SHADER_CORE, TILER, MEMORY};
    if (minor_version() >= (is_csf() ? 21 : 40)) {
        return -E_NOTTY;
    }
    if (words[0] > MAX_BUFFERS || (number("buffers") != 0 && words[0] > number("buffers"))) {
        return -E_NOMEM;
    }
    new_client(true, words[0]);
    for (size_t i = 0; i < 4; i++) {
        for (uint64_t index = 0; index < 64; index++) {
            client.enabled[order[i]][0] |= (uint64_t)(words[1 + i] >> index / 4 & 1) << index;
        }
    }
    begin();
    return open_reader();
}

static int64_t vinstr_ioctl(uint32_t request, void *argument) {
    uint64_t *words = argument;
    const uint64_t index = client.read % client.buffers;
    switch (request) {
    case 0x4004BEFF: /* API version */
        *(uint32_t *)argument = 1;
        return 0;
    case 0x8004BE01:
        *(uint32_t *)argument = (uint32_t)vinstr_size();
        return 0;
    case 0x4004BE10:
        return dump(now_us(), true, 0);
    case 0x4004BE11:
        client.last_us = now_us();
        return 0;
    case 0x4004BE30:
        client.period_us = (uint32_t)(uintptr_t)argument / 1000;
        client.due_us = now_us() + client.period_us;
        return 0;
    case 0x8010BE20:
        if (client.read == client.written || client.holding) {
            return -E_AGAIN;
        }
        maybe_suspend();
        client.holding = true;
        words[0] = client.ends_us[index] * 1000;
        words[1] = !client.manual[index] | index << 32;
        return 0;
    case 0x4010BE21:
        if (!client.holding || words[1] >> 32 != index) {
            return -E_INVAL;
        }
        client.holding = false;
        client.read++;
        return 0;
    default:
        return -E_INVAL;
    }
}

static int64_t list_kinstr(uint64_t *words) {
    enum { COUNT = TYPES + 4 };
    uint64_t *item = ((uint64_t **)words)[1];
    words[0] = 32 | (uint64_t)COUNT << 32;
    for (size_t i = 0; item != NULL && i < (size_t)COUNT * 4; i++) {
        item[i] = 0;
    }
    if (item == NULL) {
        return 0;
    }
    for (uint64_t kind = 0; kind < 2; kind++, item += 4) {
        item[0] = 1; /* a request that is understood, in version 0 */
        item[1] = kind | UINT64_C(1) << 32;
    }
    item[0] = 2; /* clocks */
    item[1] = 1;
    for (uint64_t type = 0; type < TYPES && instances(type) > 0; type++) {
        item += 4;
        item[1] = type | instances(type) << 32 | block_values() << 48;
        item[2] = UINT64_MAX;
        item[3] = block_values() > 64 ? UINT64_MAX : 0;
    }
    words[0] -= is_csf() ? 0 : UINT64_C(1) << 32;
    return 0;
}

static int64_t set_up_kinstr(uint64_t *words) {
    const uint64_t count = (uint32_t)words[0], *item = ((uint64_t **)words)[1];
    if (minor_version() < (is_csf() ? 10 : 34)) {
        return -E_NOTTY;
    }
    if (words[0] >> 32 != 32 || count < 2 || item[(count - 1) * 4] != 0) {
        return -E_INVAL;
    }
    new_client(false, number("buffers") != 0 ? number("buffers") : MAX_BUFFERS);
    for (; item[0] != 0; item += 4) {
        if (item[0] == 0x1000 && item[1] <= 1) {
            client.period_us = item[1] * item[2] / 1000;
        } else if (item[0] == 0x1001 && item[1] < TYPES) {
            client.enabled[item[1]][0] = item[2] | 0xF;
            client.enabled[item[1]][1] = item[3];
        } else {
            return -E_INVAL;
        }
    }
    words[0] = ITEM_WORDS * sizeof *words | client.buffers * BUFFER_SIZE << 32;
    return open_reader();
}

static int64_t command_kinstr(const uint64_t *words) {
    client.user_data = words[1];
    switch (words[0]) {
    case 1:
        begin();
        return 0;
    case 2:
        client.active = false;
        return dump(now_us(), true, 0);
    case 3:
        return client.active && client.period_us == 0 ? dump(now_us(), true, 1) : -E_INVAL;
    case 5:
        client.read = client.written;
        return 0;
    default:
        return -E_INVAL;
    }
}

static int64_t kinstr_ioctl(uint32_t request, uint64_t *words) {
    const uint64_t offset = client.read % client.buffers * BUFFER_SIZE;
    if (request == 0x4010BF00) {
        return command_kinstr(words);
    }
    if (request == 0x8010BF01 && client.read < client.written && !client.holding) {
        maybe_suspend();
        client.holding = true;
        words[0] = client.read;
        words[1] = offset;
        return 0;
    }
    if (request == 0x4010BF10 && client.holding && words[0] == client.read && words[1] == offset) {
        client.holding = false;
        client.read++;
        return 0;
    }
    return -E_INVAL;
}

static int64_t give_properties(void *argument) {
    /* Two core groups, so that a client must join their masks. Each is a key, a size and a value.
     */
    const uint64_t properties[][3] = {
        {14, 0, 18},
        {15, 0, number("slices")},
        {29, 2, number("bus_bits_log2") << 24 | 0x1206},
        {30, 2, 4},
        {55, 3, number("id")},
        {59, 2, 0x400000},
        {62, 2, 2},
        {64, 3, number("cores") & 1},
        {65, 3, number("cores") & ~UINT64_C(1)},
        {66, 3, JUNK},
        {85, 1, 1},
    };
    uint8_t *out = *(uint8_t **)argument;
    const uint32_t room = ((uint32_t *)argument)[2];
    uint32_t size = 0;
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        const uint64_t tag = properties[i][0] << 2 | properties[i][1];
        for (uint64_t byte = 0; byte < 4 + (1U << properties[i][1]); byte++, size++) {
            if (size < room) {
                out[size] =
                    (uint8_t)(byte < 4 ? tag >> 8 * byte : properties[i][2] >> 8 * (byte - 4));
            }
        }
    }
    return room == 0 || room >= size ? (int64_t)size : -E_INVAL;
}

int64_t kbase_ioctl(bool on_reader, uint32_t request, void *argument) {
    static bool greeted, flagged;
    if (on_reader) {
        catch_up();
        return client.vinstr ? vinstr_ioctl(request, argument) : kinstr_ioctl(request, argument);
    }
    if (request == (is_csf() ? 0xC0048034 : 0xC0048000)) {
        *(uint32_t *)argument = (uint32_t)(number("version") | minor_version() << 16);
        greeted = true;
        return 0;
    }
    flagged |= greeted && request == 0x40048001;
    if (!flagged) {
        return -E_PERM;
    }
    switch (request) {
    case 0x40048001:
        return 0;
    case 0x40108003:
        return give_properties(argument);
    case 0x40148008:
        return set_up_vinstr(argument);
    case 0xC0108038:
        return list_kinstr(argument);
    case 0xC0108039:
        return set_up_kinstr(argument);
    default:
        return -E_NOTTY;
    }
}
