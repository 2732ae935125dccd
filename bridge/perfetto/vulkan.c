#include "bridge/perfetto/vulkan.h"

#include <stdlib.h>

enum { PACKET_VULKAN = 65 };
/* VulkanApiEvent, its VkDebugUtilsObjectName and its VkQueueSubmit */
enum { EVENT_NAME = 1, EVENT_SUBMIT = 2 };
enum { NAME_PID = 1, NAME_TYPE = 3, NAME_OBJECT = 4, NAME_TEXT = 5 };
enum { SUBMIT_PID = 2, SUBMIT_ID = 6 };

enum { MAX_NAMES = 1 << 18, MAX_NAMESAKES = 16 };

bool cb_vulkan_feed(cb_vulkan *vulkan, const cb_packet *packet, cb_diag *diag) {
    if (packet->kind != PACKET_VULKAN) {
        return true;
    }
    const cb_bytes submit = cb_wire_find(packet->payload, EVENT_SUBMIT).bytes;
    const cb_bytes name = cb_wire_find(packet->payload, EVENT_NAME).bytes;
    const uint64_t type = cb_wire_find(name, NAME_TYPE).value;
    if (submit.data != NULL && packet->timed) {
        cb_sorter_add(&vulkan->submits.sorter,
                      (cb_record){.key = packet->time_ns,
                                  .pid = (int32_t)cb_wire_find(submit, SUBMIT_PID).value,
                                  .name = (uint32_t)cb_wire_find(submit, SUBMIT_ID).value});
    }
    if (type != CB_VK_RENDER_PASS && type != CB_VK_FRAMEBUFFER) {
        return true;
    }
    if (vulkan->names.count == MAX_NAMES) {
        return cb_fail(diag, "names more than the limit of %d render passes and framebuffers",
                       MAX_NAMES);
    }
    size_t text = 0;
    return cb_interned_text(&vulkan->texts, cb_wire_find(name, NAME_TEXT).bytes, &text, diag) &&
           (CB_PUSH(vulkan->names,
                    (cb_record){.group = (int64_t)cb_wire_find(name, NAME_OBJECT).value,
                                .key = packet->time_ns,
                                .arrival = vulkan->names.count,
                                .pid = (int32_t)cb_wire_find(name, NAME_PID).value,
                                .kind = (int32_t)type,
                                .name = (uint32_t)text}) ||
            cb_fail_memory(diag));
}

void cb_vulkan_finish(cb_vulkan *vulkan) {
    if (vulkan->names.count > 1) {
        cb_sort(vulkan->names.items, vulkan->names.count, sizeof(cb_record), cb_compare_records);
    }
}

const char *cb_vulkan_name(const cb_vulkan *vulkan, cb_vk_object type, uint64_t handle, int32_t pid,
                           int64_t time_ns) {
    const cb_record *names = vulkan->names.items;
    const int64_t object = (int64_t)handle;
    size_t low = 0, high = handle != 0 ? vulkan->names.count : 0;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (names[middle].group < object ||
            (names[middle].group == object && names[middle].key <= time_ns)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    /* Handles are only distinct within a type and a process. */
    for (; low > 0 && names[low - 1].group == object && high - low < MAX_NAMESAKES; low--) {
        const cb_record *name = &names[low - 1];
        if (name->kind == (int32_t)type && (name->pid == pid || name->pid == 0 || pid == 0)) {
            const char *text = vulkan->texts.texts.items[name->name];
            return *text != '\0' ? text : NULL;
        }
    }
    return NULL;
}

void cb_vulkan_free(cb_vulkan *vulkan) {
    free(vulkan->names.items);
    cb_interned_free(&vulkan->texts);
    cb_sorter_free(&vulkan->submits.sorter);
    *vulkan = (cb_vulkan){0};
}
