"""Synthetic traces of an app that draws frames, for the tests of report and compare.

scene() lasts 10 s. A frame starts every 20 ms, with a budget of 16 ms. Frame 350, at 7 s, can be
made late, so its padded window is 2 s to 8.03 s. Each `(calm, busy)` pair is a signal's value
outside and inside 2 s..8 s.
"""
import itertools

from traces import MS, S, T0, atrace, descriptor, ftrace, marker, samples, snapshot, stages, write

APP, RENDER_THREAD, FLINGER, OTHER = 100, 101, 50, 200
PACKAGE = "com.example.app"
ON_TIME, SF_GPU, APP_MISSED = 1, 32, 64
FRAGMENTS, READS, LINEAR, STALL, LOAD = 1, 2, 3, 4, 5
COUNTERS = {FRAGMENTS: ("Fragments Shaded / Second", ""), READS: ("Read Total (Bytes/sec)", "B/s"),
            LINEAR: ("% Linear Filtered", "%"), STALL: ("% Vertex Fetch Stall", "%"),
            LOAD: ("GPU % Utilization", "%")}
_cookies = itertools.count(1)


def bounds(length):
    """Packets that make a trace span T0 to T0 + length."""
    return [snapshot(), marker("first", T0), marker("last", T0 + length)]


def system(device="acme/phone/phone", build="14/A1"):
    return {45: {2: f"{device}:{build}:user/release-keys"}, 10: 1}


def processes(names=None):
    names = names or {APP: PACKAGE, FLINGER: "/system/bin/surfaceflinger", OTHER: "com.other"}
    return {2: {1: [{1: pid, 3: name} for pid, name in names.items()]}, 10: 6}


def trace_stats(**losses):
    fields = {"overwritten": 3, "discarded": 18}
    return {35: {1: {2: 9, **{fields[name]: n for name, n in losses.items()}}, 8: 23}, 10: 1}


def sources(*configs):
    """A TraceConfig from data source names, or whole DataSourceConfigs."""
    return {33: {2: [{1: {1: c} if isinstance(c, str) else c} for c in configs]}, 10: 1}


def _timeline(kind, body, start, length):
    cookie = next(_cookies)
    yield {8: start, 76: {kind: {1: cookie, **body}}, 10: 7}
    if length is not None:
        yield {8: start + length, 76: {5: {1: cookie}}, 10: 7}


def app_frame(token, start, length, jank=ON_TIME, pid=APP, layer="TX - main#1", budget=16 * MS,
              dropped=False):
    body = {2: token, 3: token + 100000, 4: pid, 5: layer}
    return [*_timeline(3, body, start, budget),
            *_timeline(4, {**body, 6: 4 if dropped else 1, 9: jank}, start, length)]


def display_frame(token, start, length, jank=ON_TIME):
    body = {2: token + 100000, 3: FLINGER}
    return [*_timeline(1, body, start, 10 * MS), *_timeline(2, {**body, 7: jank}, start, length)]


def thread_work(token, start, main, render):
    """A token of None gives the slices of older releases."""
    ui, draw = ("Choreographer#doFrame", "DrawFrame") if token is None else (
        f"Choreographer#doFrame {token}", f"DrawFrames {token}")
    return atrace([(start, APP, f"B|{APP}|{ui}"), (start + main, APP, f"E|{APP}"),
                   (start + main, RENDER_THREAD, f"B|{APP}|{draw}"),
                   (start + main + render, RENDER_THREAD, f"E|{APP}")])


def rails(readings, names=(("VDD_G3D", "GPU"),)):
    """Each reading is (time, energy of each rail in uWs, ...)."""
    return [{40: {1: [{1: i, 2: raw, 3: part} for i, (raw, part) in enumerate(names)]}, 10: 8}] + [
        {8: time, 40: {2: [{1: i, 2: time // MS, 3: uws} for i, uws in enumerate(energies)]}, 10: 8}
        for time, *energies in readings]


def battery(time, current, charge=None):
    return {8: time, 38: {3: current, 1: charge}, 10: 8}


def _at(pair, time):
    return pair[2 * S <= time - T0 < 8 * S] if isinstance(pair, tuple) else pair


def scene(path, *extra, late=True, jank=APP_MISSED, main=2, render=2, gpu=25, stage="Render",
          stage_pid=APP, with_stages=True, threads=True, tokens=True, flinger=ON_TIME,
          counters=None, khz=None, mw=None, celsius=None, current=None, losses=None, period=20,
          seconds=10, device="acme/phone/phone", names=None):
    """By default the late frame's GPU work takes 25 ms, while fragments double: a strong case."""
    counters = {FRAGMENTS: (1e8, 2e8)} if counters is None else counters
    end = T0 + seconds * S
    packets = [bounds(seconds * S), system(device), processes(), trace_stats(**(losses or {}))]
    work = []
    for i, start in enumerate(range(T0, end, period * MS)):
        slow = late and i == 350
        ui, draw, busy = (main * MS, render * MS, gpu * MS) if slow else (2 * MS, 2 * MS, 4 * MS)
        if late and i == 351:
            continue
        packets += app_frame(i + 1, start, 30 * MS if slow else 8 * MS, jank if slow else ON_TIME)
        if flinger is not None:
            packets += display_frame(i + 1, start + 5 * MS, 4 * MS, flinger if slow else ON_TIME)
        if threads:
            packets.append(thread_work(i + 1 if tokens else None, start, ui, draw))
        work.append((start + ui + draw, busy, "queue 0", stage if slow else "Render"))
    if with_stages:
        packets += stages(work, pid=stage_pid)
    if counters:
        packets.append(descriptor({i: (names or COUNTERS)[i] for i in counters}))
        packets += [samples(time, {i: float(_at(pair, time - 1)) for i, pair in counters.items()})
                    for time in range(T0, end + 1, 10 * MS)]
    seconds_in = range(T0, end + 1, S)
    if khz:
        packets.append(ftrace([(time, 0, 332, {1: 0, 2: _at(khz, time)})
                               for time in seconds_in], 1))
    if mw:
        used = itertools.accumulate((_at(mw, time) * 1000 for time in seconds_in), initial=0)
        packets += rails(list(zip(seconds_in, used)))
    if celsius:
        packets += [{8: time, 7: {15: {2: _at(celsius, time), 3: "skin"}}, 10: 9}
                    for time in seconds_in]
    if current:
        packets += [battery(time, current) for time in seconds_in]
    write(path, packets, *extra)
