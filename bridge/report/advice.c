#include "bridge/report/advice.h"

#include "bridge/report/values.h"

typedef struct {
    const char *name; /* NULL for the vendor's profiler */
    const char *why;
} tool;

static const tool AGI = {"AGI", "find the costly pass, draw or shader in Android GPU Inspector"};
static const tool RENDERDOC = {"RenderDoc", "inspect one frame's draws, overdraw and textures"};
static const tool SOKATOA = {"Sokatoa", "follow Vulkan work across several frames"};
static const tool VENDOR = {NULL, "read the hardware counters that Perfetto does not carry"};
static const tool THREADS = {"Perfetto UI",
                             "read the threads' slices, scheduling and Binder calls"};
static const tool LAYERS = {"Perfetto UI", "read SurfaceFlinger's slices, fences and composition"};
static const tool COMPARE = {"cbridge compare", "repeat the scenario under controlled conditions"};
static const tool NARROW = {"cbridge report", "choose a window, such as --window jank"};

static const char SHADING[] =
    "cut overdraw, simplify shaders, and blur or shadow less of the screen";
static const char TRAFFIC[] =
    "use smaller or compressed textures, upload them less often, and avoid "
    "sampling them repeatedly";
static const char DUTY[] =
    "lower the frame rate, pause idle animations and background drawing, and "
    "review the refresh rate";

static const struct {
    const char *direction;
    const tool *tools[3];
    const char *action;
} ADVICE[] = {
    {"fragment", {&AGI, &RENDERDOC, &VENDOR}, SHADING},
    {"shader", {&AGI, &VENDOR}, SHADING},
    {"texture", {&AGI, &RENDERDOC, &VENDOR}, TRAFFIC},
    {"bandwidth", {&AGI, &VENDOR}, TRAFFIC},
    {"vertex",
     {&AGI, &RENDERDOC, &VENDOR},
     "simplify meshes, cull earlier, and shrink vertex formats"},
    {"compute", {&AGI, &SOKATOA, &VENDOR}, "shrink compute dispatches, or spread them over frames"},
    {"gpu_late", {&AGI, &SOKATOA, &VENDOR}, NULL},
    {"slow_after_boost", {&AGI, &VENDOR}, NULL},
    {"cpu_late",
     {&THREADS},
     "move work off the main thread and RenderThread before tuning the GPU"},
    {"composition",
     {&LAYERS},
     "use fewer and more opaque layers, and look for GPU composition or a full BufferQueue"},
    {"gpu_memory", {NULL}, "free surfaces, textures and buffers sooner, and bound their caches"},
    {"power_trend", {&COMPARE}, DUTY},
    {"thermal_trend", {&COMPARE}, DUTY},
    {"dsp_throttled", {&COMPARE}, "give the DSP less work at a time, or let it cool between runs"},
    {"gpu_throttled",
     {&COMPARE},
     "do less work a frame, or cap the frame rate, so that the device stays cool"},
    {"npu_bandwidth",
     {&COMPARE},
     "run inference when the other client is quiet, or cut that client's memory traffic"},
    {"gpu_bound", {&AGI, &VENDOR}, "give the GPU less work a frame, as with a lower resolution"},
    {"cpu_bound", {&THREADS}, "shorten the CPU's work on a frame before tuning the GPU"},
    {"display_bound", {&LAYERS}, NULL},
    {"threads", {&THREADS}, NULL},
    {"repeat", {&COMPARE}, NULL},
    {"narrow", {&NARROW}, NULL},
};

void cb_advise_tool(cJSON *report, const char *name, const char *why) {
    cJSON *tools = cb_member(report, "next_tools");
    const cJSON *other = NULL;
    cJSON_ArrayForEach (other, tools) {
        if (cb_equal(cb_json_text(other, "name"), name)) {
            return;
        }
    }
    if (cb_given(name)) {
        cJSON *entry = cb_json_append_object(tools);
        cb_json_add_text(entry, "name", name);
        cb_json_add_text(entry, "why", why);
    }
}

void cb_advise(cJSON *report, const char *direction, const cb_vendor_info *vendor) {
    for (size_t i = 0; i < CB_COUNT_OF(ADVICE); i++) {
        if (!cb_starts_with(direction, ADVICE[i].direction)) {
            continue;
        }
        for (size_t j = 0; j < CB_COUNT_OF(ADVICE[i].tools) && ADVICE[i].tools[j] != NULL; j++) {
            const tool *next = ADVICE[i].tools[j];
            cb_advise_tool(report,
                           next->name != NULL ? next->name
                           : vendor != NULL   ? vendor->profiler
                                              : "",
                           next->why);
        }
        if (ADVICE[i].action != NULL) {
            cb_json_append_once(cb_member(report, "app_actions"), ADVICE[i].action);
        }
    }
}
