"""Synthetic GPU traces with unfamiliar ids and uneven spacing, and the metrics that they give."""
import json
import math
import os
import subprocess

import traces
from traces import MS, T0

# Two samples, of 2 ms and 5 ms.
TIMES = [T0, T0 + 2 * MS, T0 + 7 * MS]


def write(counters, source="gpu.counters", stamps="end"):
    """Writes case.pftrace from {name or (name, unit): [first value, second value]}."""
    ids = {name: 70001 + 3 * i for i, name in enumerate(reversed(counters))}
    # The value at the other end has no interval, and so must not show up in any metric.
    padded = {name: [7, *values] if stamps == "end" else [*values, 7]
              for name, values in counters.items()}
    traces.write("case.pftrace", traces.snapshot(), traces.config(source),
                 traces.descriptor({i: name for name, i in ids.items()}),
                 [traces.samples(time, {ids[name]: values[k] for name, values in padded.items()})
                  for k, time in enumerate(TIMES)])


def export(*flags, path="case.pftrace"):
    """{track: [values]}"""
    text = subprocess.check_output([os.environ["CBRIDGE"], "export", path, "--format", "jsonl",
                                    *flags])
    tracks = {}
    for row in map(json.loads, text.splitlines()):
        tracks.setdefault(row["metric"], []).append(row["value"])
    return tracks


def report():
    """{track: its statistics} for case.pftrace"""
    return json.loads(subprocess.check_output([os.environ["CBRIDGE"], "report", "case.pftrace",
                                               "--format", "json"]))["metrics"]


def same(actual, expected):
    return len(actual) == len(expected) and all(
        math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) for a, b in zip(actual, expected))


def expect(wanted, *flags, path="case.pftrace"):
    """`wanted` is {track: [values], or None for a track that must be absent}."""
    tracks = export(*flags, path=path)
    for name, values in wanted.items():
        actual = tracks.get(name)
        assert actual is None if values is None else same(actual or [], values), \
            f"{name} is {actual}, not {values}, with {flags}"
