"""Synthetic traces and exports for the merge tests, and checks on what Perfetto would show."""
import json  # noqa: F401  (the tests use these too)
import math
import random
import sys  # noqa: F401

import traces
from traces import BOOTTIME, CLOCKS, MONOTONIC, MS, REALTIME, T0, US
from traces import S, manifest, originals  # noqa: F401

WALL, MONO = CLOCKS[REALTIME], CLOCKS[MONOTONIC]


def write(path, lines):
    with open(path, "w") as file:
        file.write("".join(f"{line}\n" for line in lines))


def snapshot(boot=T0, mono=MONO, wall=WALL, primary=None):
    return traces.snapshot({BOOTTIME: boot, MONOTONIC: mono, REALTIME: wall}, primary)


def counter(values, name="GPU % Utilization", period=MS, start=T0, gpu=0):
    """values[i] holds from start + i * period."""
    return [traces.descriptor({3 + gpu: (name, "%")}, gpu)] + [
        traces.samples(start + i * period, {3 + gpu: float(value)}, gpu)
        for i, value in enumerate([0] + list(values))]


def stages(spans, gpu=0):
    """Each span is (start, duration, name), in time from the trace's start."""
    return traces.stages([(T0 + start, length, "Queue", name) for start, length, name in spans],
                         gpu, sequence=30 + gpu)


def instants(name, *times):
    return [traces.marker(name, T0 + time) for time in times]


def trace(path, packets, first=None):
    traces.write(path, first or snapshot(), packets)


def plain_trace(path, packets=()):
    """Two seconds of a steady 50% load."""
    trace(path, [counter([50] * 20, period=100 * MS), packets])


def qprof(path, start, period, **series):
    """Qualcomm Profiler's verbose text. Each time is the end of its sample."""
    known = {"dsp": (4098, "QDSP6 utilization", "Percentage"), "clock": (4182, "QDSP Clock", "MHz"),
             "ddr": (5634, "Total DDR BW", "MBps"), "gpu": (4865, "GPU Utilization", "%")}
    write(path, [f"Timestamp:{start + (i + 1) * period}  Metric ID:{known[key][0]}  "
                 f"{known[key][1]}:{value:.3f} {known[key][2]}"
                 for key, values in series.items() for i, value in enumerate(values)
                 if value is not None])


def snapdragon(path, wall_start, period, values, name="GPU % Utilization"):
    write(path, ["Process,Category,Metric,Timestamp,TimestampRaw,Value"] + [
        f"Global,GPU General,{name},{i * period // US},"
        f"{(wall_start + (i + 1) * period) // US},{value}"
        for i, value in enumerate(values)])


def load(seed, count):
    """A load that steps to a new level about four times a second, for each millisecond."""
    rng, level, values = random.Random(seed), 50, []
    for _ in range(count):
        level = rng.uniform(15, 85) if rng.random() < 1 / 250 else level
        values.append(level)
    return values


def observe(values, every, noise, seed):
    rng = random.Random(seed)
    return [min(100, max(0, sum(values[i:i + every]) / every + rng.gauss(0, noise)))
            for i in range(0, len(values) - every + 1, every)]


class Shown:
    """What traceview.py finds in a trace, which must have no problems."""

    def __init__(self, path):
        shown = traces.view(path)
        assert not shown["problems"], shown["problems"]
        self.stages = [(s["ts"], s["dur"], s["name"]) for s in shown["stages"]]
        self.tracks = {track["name"]: track for track in shown["tracks"] if track["points"]}
        assert len(self.tracks) == sum(1 for track in shown["tracks"] if track["points"])

    def points(self, name):
        assert name in self.tracks, f"no {name} among {list(self.tracks)}"
        return self.tracks[name]["points"]

    def holds(self, name, start, period, values):
        """The track is exactly these values, one after another, and then its closing 0."""
        self.has_points(name, [(start + i * period, v) for i, v in enumerate(list(values) + [0])])

    def has_points(self, name, expected):
        actual = self.points(name)
        assert len(actual) == len(expected) and all(
            a[0] == e[0] and math.isclose(a[1], e[1], rel_tol=1e-9)
            for a, e in zip(actual, expected)
        ), f"{name}: {actual[:20]} is not {expected[:20]}"
