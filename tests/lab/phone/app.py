"""An app. Its driver offers synthetic render stages only if all was set up before it started."""
import os
import signal
import sys
import time

from producer import Producer, fault, prop, read, ticks

package = sys.argv[1]
layer_app = prop("graphics.gpu.profiler.vulkan_layer_apk")
layer = {"enable_gpu_debug_layers": "1", "gpu_debug_app": package,
         "gpu_debug_layer_app": layer_app, "gpu_debug_layers": "VkRenderStagesProducer"}
profiled = (prop("debug.graphics.gpu.profiler.perfetto") == "1"
            and "DEBUGGABLE" in read("/lab/apps/" + package)
            and (not layer_app
                 or all(read("/lab/settings/" + name) == value for name, value in layer.items())))


def start(_):
    passed = ticks(16_666_667)
    first = [{13: 1, 12: {24: [{1: 1, 2: "GPU Queue"}, {1: 2, 2: "Binning"}, {1: 3, 2: "Render"}]}}]

    def due():
        packets = list(first)
        first.clear()
        for at in passed():
            packets.append({8: at - 8_000_000, 53: {1: at, 2: 2_000_000, 5: 1, 13: 1, 14: 2}})
            packets.append({8: at - 6_000_000, 53: {1: at + 1, 2: 6_000_000, 5: 1, 13: 1, 14: 3}})
        return packets

    return due


def announce():
    with open("/lab/running/" + package, "w") as file:
        file.write(str(os.getpid()))


if fault("stages-register-late"):
    announce()
    time.sleep(0.5)
producer = Producer({"gpu.renderstages" + prop("lab.stage_suffix"): start}) if profiled else None
announce()
if producer:
    producer.run()
signal.pause()
