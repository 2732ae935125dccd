"""Builds synthetic Perfetto traces. Functions give a packet (a dict, see pb.py) or a list of them,
and write() takes any nesting of those:

    write("t.pftrace", snapshot(), descriptor(ADRENO),
          [samples(T0 + i * MS, {3: 50.0, 145: 1e9}) for i in range(10)])
"""
import gzip
import json
import os
import subprocess
import sys
import zlib

import pb

US, MS, S = 10**3, 10**6, 10**9
T0 = 1000 * S
FILLER = 1e-300
REALTIME, MONOTONIC, MONOTONIC_RAW, BOOTTIME = 1, 3, 5, 6
# What each clock reads when BOOTTIME is T0.
CLOCKS = {BOOTTIME: T0, REALTIME: 1_700_000_000 * S, MONOTONIC: 400 * S, MONOTONIC_RAW: 400 * S + 7}
UNITS = {"B": 7, "kB": 8, "MB": 9, "Hz": 13, "MHz": 15, "ns": 19, "us": 20, "ms": 21, "s": 22,
         "vertices": 25, "pixels": 26, "Cel": 34, "%": 37, "primitives": 38, "fragments": 39,
         "instructions": 40}
# id: (name, unit), as on an Adreno 660.
ADRENO = {1: ("Clocks / Second", "1/s"), 3: ("GPU % Utilization", "%"),
          106: ("% Vertex Fetch Stall", "%"), 141: ("% Linear Filtered", "%"),
          145: ("Read Total (Bytes/sec)", "B/s")}


def flatten(items):
    for item in items:
        if isinstance(item, (dict, bytes)):
            yield item
        else:
            yield from flatten(item)


def encode(*packets):
    return pb.trace(flatten(packets))


def write(path, *packets):
    """A path that ends in .gz is gzipped."""
    data = encode(*packets)
    with open(path, "wb") as file:
        file.write(gzip.compress(data, mtime=0) if str(path).endswith(".gz") else data)


def deflated(*packets):
    return {50: zlib.compress(encode(*packets))}


def zstd(*packets):
    return {133: subprocess.check_output(["zstd", "-qc"], input=encode(*packets))}


def snapshot(clocks=None, primary=None):
    return {6: {1: [{1: clock, 2: time} for clock, time in (clocks or CLOCKS).items()], 2: primary},
            10: 1}


def config(source_name="gpu.counters", ids=(), period_ns=MS):
    return {33: {2: {1: {1: source_name, 108: {1: period_ns, 2: list(ids)}}}}, 10: 1}


def specs(counters, forwards=False):
    """A GpuCounterDescriptor from {id: name or (name, unit)}."""
    def spec(counter_id, entry):
        name, unit = (entry, "") if isinstance(entry, str) else entry
        above, _, below = unit.partition("/")
        return {1: counter_id, 2: name, 7: UNITS[above] if above not in ("", "1") else None,
                8: UNITS[below] if below else None, 11: 2 if forwards else None}
    return {1: [spec(*item) for item in counters.items()]}


def descriptor(counters, gpu=None, forwards=False, sequence=2):
    return {8: 0, 52: {1: specs(counters, forwards), 3: gpu}, 10: sequence}


def interned_descriptor(counters, iid=1, gpu=None, forwards=False, sequence=2):
    return {10: sequence, 13: 1, 12: {47: {1: iid, 2: specs(counters, forwards), 3: gpu}}}


def samples(time, values, gpu=None, iid=None, clock=None, sequence=2):
    """`values` is {id: value}: a float is sent as a double, an int as an integer."""
    counters = [{1: i, 3 if isinstance(value, float) else 2: value} for i, value in values.items()]
    return {8: time, 58: clock, 52: {2: counters, 3: gpu, 4: iid}, 10: sequence}


def end_window(time):
    """The service events after which Perfetto releases what it has sorted."""
    return [{8: time, 69: {event: 1}, 10: 1} for event in (3, 3, 4)]


def stages(items, gpu=None, pid=None, sequence=3):
    """Each item is (start, duration, queue, name). Names are interned."""
    items = list(items)
    iids = {name: i + 1 for i, name in enumerate(dict.fromkeys(n for s in items for n in s[2:]))}
    names = {24: [{1: iid, 2: name} for name, iid in iids.items()], 23: pid and {1: 1, 2: pid}}
    return [{10: sequence, 13: 1, 12: names}] + [
        {8: start, 10: sequence,
         53: {1: i + 1, 2: duration, 13: iids[queue], 14: iids[name], 11: gpu, 5: pid and 1}}
        for i, (start, duration, queue, name) in enumerate(items)]


def listed_stages(items, sequence=3):
    """As stages(), in the form of older drivers."""
    items = list(items)
    queues, names = (list(dict.fromkeys(item[k] for item in items)) for k in (2, 3))
    lists = {2: [{1: queue} for queue in queues], 3: [{1: name} for name in names]}
    return [{8: 0, 10: sequence, 53: {7: lists}}] + [
        {8: start, 10: sequence,
         53: {1: i + 1, 2: duration, 3: queues.index(queue), 4: names.index(name)}}
        for i, (start, duration, queue, name) in enumerate(items)]


def ftrace(events, cpu=0, sequence=4):
    """Each event is (time, tid, FtraceEvent field number, payload)."""
    bundle = [{1: time, 2: tid, kind: payload} for time, tid, kind, payload in events]
    return {1: {1: cpu, 2: bundle}, 10: sequence}


def atrace(lines, cpu=0, sequence=4):
    """Each line is (time, tid, text), such as (T0, 7, "B|7|draw")."""
    return ftrace([(time, tid, 3, {2: text + "\n"}) for time, tid, text in lines], cpu, sequence)


def marker(name, start, end=None, track=77, sequence=5):
    """A track event slice, or an instant when it has no end."""
    head = [{60: {1: track, 2: "markers"}, 10: sequence},
            {8: start, 11: {9: 3 if end is None else 1, 11: track, 23: name}, 10: sequence}]
    return head if end is None else head + [{8: end, 11: {9: 2, 11: track}, 10: sequence}]


# ---- Reading results ----

def read(path):
    """The packets of a trace as bytes, after decompression."""
    def expand(data):
        for packet in pb.packets(data):
            fields = pb.decode(packet)
            if 50 in fields:
                yield from expand(zlib.decompress(fields[50][0]))
            elif 133 in fields:
                yield from expand(subprocess.check_output(["zstd", "-dc"], input=fields[133][0]))
            else:
                yield packet
    with open(path, "rb") as file:
        data = file.read()
    return list(expand(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data))


def _manifest(packets):
    for fields in map(pb.decode, packets):
        if 126 in fields:
            entry = pb.decode(pb.decode(fields[126][0])[1][0])
            if entry[1] == [b"cbridge.manifest"]:
                return fields[10][0], json.loads(entry[3][0])
    return None, None


def manifest(path):
    """What cbridge recorded in the trace, or None."""
    return _manifest(read(path))[1]


def originals(path):
    """The packets that cbridge did not add."""
    packets = read(path)
    sequence, record = _manifest(packets)
    added = {sequence, *(source["sequence"] for source in record["sources"])} if record else set()
    return [packet for packet in packets if pb.decode(packet).get(10, [0])[0] not in added]


def view(path):
    """What Perfetto would draw, so with 0 for filler. It needs `need_shared`."""
    sys.path.append(os.path.join(os.environ["SHARED"], "tools"))
    import traceview
    result = traceview.view(path)
    for track in result["tracks"]:
        track["points"] = [[time, 0 if value == FILLER else value]
                           for time, value in track["points"]]
    return result


def shown(path):
    """{track name: [[time, value], ...]} of a trace that has no problems."""
    result = view(path)
    assert not result["problems"], result["problems"]
    return {track["name"]: track["points"] for track in result["tracks"]}
