"""Synthetic traces of a game that draws to a SurfaceView, so that FrameTimeline does not see it.

simulate() plays the pipeline. A frame starts on a vsync, is queued after its CPU time, and runs on
the GPU after the frame before. SurfaceFlinger takes it 2 ms before a vsync and shows it one vsync
later. Each source of frames is then one view of the same frames.
"""
from collections import namedtuple

from traces import CLOCKS, MONOTONIC, MS, T0, US, atrace, snapshot

GAME, GAME_THREAD, FENCE_THREAD, GAME_PACKAGE = 300, 301, 302, "com.example.game"
LAYER = f"SurfaceView[{GAME_PACKAGE}/{GAME_PACKAGE}.Main](BLAST)#7"
VSYNC, LATCH_LEAD = 16 * MS, 2 * MS
Frame = namedtuple("Frame", "number start queued gpu_start done latched shown")


def simulate(count=200, cpu=None, gpu=None, held=(), usual=(5, 4), vsyncs=1, start=T0,
             period=VSYNC):
    """`cpu` and `gpu` are {frame number: ms} for frames that differ from the `usual` (cpu, gpu).
    SurfaceFlinger takes those in `held` two vsyncs late. The game draws every `vsyncs`."""
    def vsync_from(time):
        return start + -(-(time - start) // period) * period

    frames, begin = [], start
    for number in range(1, count + 1):
        queued = begin + round((cpu or {}).get(number, usual[0]) * MS)
        gpu_start = max(queued, frames[-1].done) if frames else queued
        done = gpu_start + round((gpu or {}).get(number, usual[1]) * MS)
        vsync = max(vsync_from(done + LATCH_LEAD), begin + vsyncs * period)
        vsync += 2 * period * (number in held)
        frames.append(Frame(number, begin, queued, gpu_start, done, vsync - LATCH_LEAD,
                            vsync + period))
        begin = vsync
    return frames


def buffers(frames, layer=LAYER, sequence=11):
    """android.surfaceflinger.frame, which is stamped MONOTONIC and writes fences late."""
    def event(frame, kind, time):
        return {8: time - T0 + CLOCKS[MONOTONIC], 58: MONOTONIC, 10: sequence,
                57: {1: {1: frame.number, 2: kind, 3: layer, 5: 40 + frame.number % 3}}}
    packets = [event(f, kind, time) for f in frames
               for kind, time in ((1, f.start), (2, f.queued), (5, f.latched))]
    return packets + [event(f, kind, time) for f in frames
                      for kind, time in ((8, f.shown), (4, f.done))]


def fences(frames, pid=GAME, thread=GAME_THREAD, waiter=FENCE_THREAD, number=lambda f: f.number,
           dequeues=True):
    """The atrace markers of the category gfx. Between frames, the game waits for a buffer."""
    def span(tid, name, start, end):
        return [(start, tid, f"B|{pid}|{name}"), (end, tid, f"E|{pid}")]

    def lines(f):
        if f.done == f.queued:
            return span(thread, f"GPU completion fence {number(f)} has signaled", f.queued,
                        f.queued + US)
        return (span(thread, f"Trace GPU completion fence {number(f)}", f.queued, f.queued + US)
                + span(waiter, f"waiting for GPU completion {number(f)}", f.gpu_start, f.done))

    def wait(before, f):
        start = before.queued + 3 * US
        return span(thread, "dequeueBuffer", start, f.start - US) * (dequeues and start < f.start)
    return [atrace(wait(before, f) + lines(f)) for before, f in zip(frames[:1] + frames, frames)]


def markers(frames, name="Frame", pid=GAME):
    """The game's own slice around each frame's CPU work."""
    return [atrace([(f.start, GAME_THREAD, f"B|{pid}|{name}"),
                    (f.queued + 2 * US, GAME_THREAD, f"E|{pid}")]) for f in frames]


def swappy(time, interval, pid=GAME):
    return atrace([(time, GAME_THREAD, f"C|{pid}|mAutoSwapInterval|{interval}"),
                   (time, GAME_THREAD, f"C|{pid}|mCommonSettings.refreshPeriod|{VSYNC}")])


def game(frames, *sources):
    """A whole trace, as in game(simulate(), buffers, fences)."""
    return [snapshot(), {2: {1: {1: GAME, 3: GAME_PACKAGE}}, 10: 6},
            [source(frames) for source in sources]]
