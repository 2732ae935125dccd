"""Synthetic frames at 60 Hz. FrameTimeline omits a SurfaceView, and buffer events do not."""
import itertools
import os

from producer import Producer, prop, read, ticks

FRAME_NS = 16_666_667
numbers = itertools.count(1)


def frame(at):
    token = next(numbers)
    starts = [(1, {2: token, 3: 1}), (2, {2: token, 3: 1, 4: 1, 5: 1, 7: 1})]
    for app in os.listdir("/lab/running"):
        if "SURFACE_VIEW" not in read("/lab/apps/" + app):
            layer = {2: next(numbers), 3: token, 4: 1000, 5: f"TX - {app}/{app}.Main#0"}
            starts += [(3, layer), (4, {**layer, 6: 1, 7: 1, 9: 1})]
    for kind, start in starts:
        cookie = next(numbers)
        yield {8: at - FRAME_NS, 76: {kind: {1: cookie, **start}}}
        yield {8: at - FRAME_NS // 4, 76: {5: {1: cookie}}}


def buffers(at):
    """Dequeued, queued, finished by the GPU, latched and presented."""
    number = at // FRAME_NS
    for app in os.listdir("/lab/running"):
        layer = f"{app}/{app}.Main#0"
        if "SURFACE_VIEW" in read("/lab/apps/" + app):
            layer = f"SurfaceView[{app}/{app}.Main](BLAST)#1"
        for kind, ms_ago in (1, 30), (2, 24), (4, 19), (5, 12), (8, 0):
            yield {8: at - ms_ago * 1_000_000,
                   57: {1: {1: number, 2: kind, 3: layer, 5: number % 3 + 1}}}


def each_frame(packets):
    def start(_):
        passed = ticks(FRAME_NS)
        return lambda: [packet for at in passed() for packet in packets(at)]

    return start


sources = {"android.surfaceflinger.frame": each_frame(buffers)}
if int(prop("ro.build.version.sdk")) >= 31:
    sources["android.surfaceflinger.frametimeline"] = each_frame(frame)
Producer(sources).run()
