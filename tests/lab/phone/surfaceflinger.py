"""FrameTimeline: synthetic frames at 60 Hz, with a layer for each app that is not a SurfaceView."""
import itertools
import os

from producer import Producer, read, ticks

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


def start(_):
    passed = ticks(FRAME_NS)
    return lambda: [packet for at in passed() for packet in frame(at)]


Producer("android.surfaceflinger.frametimeline", start).run()
