"""Synthetic GPU work whose bytes are known, for the tests of --by."""
from collections import namedtuple

from traces import MS, T0, descriptor, samples

READS = 2
# One stage. It reads `bytes` evenly over its length.
Stage = namedtuple("Stage",
                   "start length bytes name queue render_pass target submission pid instance",
                   defaults=(0, "Surface", "queue 0", None, None, None, 300, None))


def stage_packets(stages, sequence=3):
    names = dict.fromkeys(name for s in stages for name in (s.queue, s.name))
    iids = {name: i + 1 for i, name in enumerate(names)}
    interned = {24: [{1: iid, 2: name} for name, iid in iids.items()],
                23: [{1: pid, 2: pid} for pid in {s.pid for s in stages}]}
    return [{10: sequence, 13: 1, 12: interned}] + [
        {8: s.start, 10: sequence,
         53: {1: i + 1, 2: s.length, 13: iids[s.queue], 14: iids[s.name], 5: s.pid, 8: s.target,
              9: s.render_pass, 10: s.submission, 16: s.instance}} for i, s in enumerate(stages)]


def debug_name(handle, name, time=T0, kind=18, pid=300):
    """Of a render pass, or with the kind 24 of a framebuffer."""
    return {8: time, 10: 12, 65: {1: {1: pid, 3: kind, 4: handle, 5: name}}}


def submit(time, submission, pid=300):
    return {8: time, 10: 12, 65: {2: {1: 1000, 2: pid, 6: submission}}}


def traffic(stages, period=MS, start=T0, end=None):
    """The counter that a GPU would give for these stages, until just after the last."""
    end = end or max(s.start + s.length for s in stages) + period
    amounts = [0.0] * -(-(end - start) // period)
    for s in stages:
        for i in range(max(0, (s.start - start) // period), len(amounts)):
            time = start + i * period
            overlap = min(s.start + s.length, time + period) - max(s.start, time)
            if overlap <= 0:
                break
            amounts[i] += s.bytes * overlap / s.length
    return [descriptor({READS: ("Read Total (Bytes/sec)", "B/s")})] + [
        samples(start + i * period, {READS: amount * 1e9 / period})
        for i, amount in enumerate([0.0] + amounts)]


def work(stages, period=MS):
    return [stage_packets(stages), traffic(stages, period)]
