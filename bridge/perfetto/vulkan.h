/* What an app told Vulkan: the names of its passes and targets, and when it submitted work. */
#ifndef CB_BRIDGE_PERFETTO_VULKAN_H
#define CB_BRIDGE_PERFETTO_VULKAN_H

#include "base/sorter.h"
#include "bridge/perfetto/interned.h"

/* Values of VkObjectType. */
typedef enum { CB_VK_RENDER_PASS = 18, CB_VK_FRAMEBUFFER = 24 } cb_vk_object;

/* Start from {0}. */
typedef struct {
    CB_VEC(cb_record) names;
    cb_interned texts;
    cb_record_queue submits; /* `key` is the time, and `name` the submission's id */
} cb_vulkan;

bool cb_vulkan_feed(cb_vulkan *vulkan, const cb_packet *packet, cb_diag *diag);
/* After the last packet. */
void cb_vulkan_finish(cb_vulkan *vulkan);
/* The latest name given by that time, or NULL. A pid of 0 is any. */
const char *cb_vulkan_name(const cb_vulkan *vulkan, cb_vk_object type, uint64_t handle, int32_t pid,
                           int64_t time_ns);
void cb_vulkan_free(cb_vulkan *vulkan);

#endif
