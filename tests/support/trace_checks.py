"""Runs cbridge on synthetic traces, for tests/cli/traces*.bats."""
import csv
import io
import itertools  # noqa: F401
import json
import os
import pathlib
import random
import subprocess

import pb  # noqa: F401  (the tests build traces with these)
from traces import *  # noqa: F401, F403
from traces import (ADRENO, MS, T0, deflated, descriptor, end_window, interned_descriptor,
                    originals, read, samples, snapshot, write)

LOAD = {3: ADRENO[3]}
# A made-up vendor, with every way of reading a counter.
ACME = {1: "Cycles", 2: "Busy", 3: "Beats", 4: "Written"}
ACME_CATALOG = {
    "format_version": 1, "vendor": "acme", "source": "synthetic",
    "vendors": [{"name": "acme", "title": "Acme"}],
    "constants": [{"name": "acme.bus_bytes", "unit": "B", "description": "Bytes in a beat."}],
    "counters": [{"name": "Cycles", "unit": "cycles", "reading": "count"},
                 {"name": "Busy", "unit": "cycles", "reading": "count"},
                 {"name": "Beats", "unit": "beats", "reading": "count"},
                 {"name": "Written", "unit": "B", "reading": "cumulative"}],
    "mappings": [
        {"metric": metric, "formula": formula, "fidelity": "proxy", "caveat": "Made up.",
         "verified": "inferred"}
        for metric, formula in {"gpu.cycle.rate": "Cycles / dt", "gpu.activity": "Busy / Cycles",
                                "gpu.memory.read.throughput": "Beats * acme.bus_bytes / dt",
                                "gpu.memory.write.throughput": "Written / dt"}.items()]}


def cbridge(*arguments, status=0):
    result = subprocess.run([os.environ["CBRIDGE"], *arguments], capture_output=True, text=True)
    assert result.returncode == status, (arguments, result.returncode, result.stderr)
    return result


def acme():
    pathlib.Path("acme.json").write_text(json.dumps(ACME_CATALOG))
    return "--catalog=acme.json"


def content(path):
    return pathlib.Path(path).read_bytes()


def normalize(*packets, flags=()):
    """Writes `in`, makes `out` of it, checks what must always hold, and gives the messages."""
    write("in", *packets)
    messages = cbridge("normalize", "in", "-o", "out", *flags).stderr
    assert originals("out") == read("in")
    cbridge("normalize", "out", "-o", "twice", *flags)
    assert content("twice") == content("out")
    return messages


def refused(path):
    """The error for an input that must leave no output."""
    message = cbridge("normalize", path, "-o", "refused", status=1).stderr
    assert not os.path.exists("refused")
    assert path in message, message
    return message


def exported(path, *flags):
    """{track: [(start, end, value), ...]}"""
    tracks = {}
    for row in csv.DictReader(io.StringIO(cbridge("export", path, *flags).stdout)):
        name = row["metric"] + (f" [{row['instance']}]" if row["instance"] else "")
        start = int(row["timestamp_ns"])
        tracks.setdefault(name, []).append(
            (start, start + int(row["duration_ns"]), float(row["value"])))
    return tracks


def report(path, *flags):
    return json.loads(cbridge("report", path, "--format=json", *flags).stdout)


def means(path, *flags):
    return {name: metric["mean"] for name, metric in report(path, *flags)["metrics"].items()}


def in_ms(rows):
    """Rows or points, with times in milliseconds from T0 and values rounded."""
    return [(*((time - T0) / MS for time in row[:-1]), round(row[-1], 6)) for row in rows]


def load_samples(pairs, **options):
    return [samples(T0 + ms * MS, {3: float(value)}, **options) for ms, value in pairs]


def write_table(path, columns, times):
    """`columns` is {header: values}; None is an empty cell. Times are nanoseconds."""
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([["time (ns)", *columns], *zip(times, *columns.values())])


def merge(trace, table, out, *flags, offset="0ns"):
    return cbridge("merge", trace, "--stamp=end", table, f"--align=offset:{offset}", "-o", out,
                   *flags).stderr


def random_trace(seed):
    """A long trace as the service writes it: in each window, one sequence's packets after
    another's. Some windows are empty and some events late. Gives the packets and its end."""
    rng = random.Random(seed)
    interned = rng.random() < 0.3
    counters = {i: ADRENO[i] for i in rng.sample(sorted(ADRENO), rng.randint(1, len(ADRENO)))}
    packets = [snapshot(), (interned_descriptor if interned else descriptor)(
        counters, forwards=rng.random() < 0.3)]
    period, end, now = rng.choice([5, 20, 250]) * MS, T0, T0
    for _ in range(rng.randint(6, 16)):
        start, end = end, end + 100 * MS
        own = []
        while now < end:
            kind = rng.choice([float, float, int])
            present = [i for i in counters if now <= T0 + 2 * period or rng.random() < 0.9]
            own.append(samples(now, {i: kind(rng.uniform(0, 100)) for i in present},
                               iid=1 if interned else None))
            now += rng.randint(period // 2, 2 * period)
        late = rng.choice([0, 0, 40, 160, 400]) * MS
        others = [{8: rng.randint(start - late, end), 7: b"", 10: 9,
                   900: rng.randbytes(rng.choice([0, 200]))} for _ in range(rng.choice([0, 1, 5]))]
        window = rng.sample([own, others], 2) + [end_window(end)]
        packets.append(deflated(window) if rng.random() < 0.2 else window)
    return packets, end
