"""Writes a synthetic capture into the current folder: capture.pftrace, two seconds of an Adreno
drawing 60 frames a second with a heavy stretch in the middle, and qprof.txt, a DSP's side of it.
No number in either comes from a device."""
import math
from typing import Iterator

import traces
from traces import MS, S, T0, US

FRAME = S // 60
QPROF_ZERO = 81_234 * S  # the DSP profiler's timer when the trace starts
COUNTERS = {**traces.ADRENO, 146: ("Write Total (Bytes/sec)", "B/s")}


def load(time: int) -> float:
    heavy = 800 * MS <= time < 1200 * MS
    return (0.9 if heavy else 0.4) + 0.05 * math.sin(time / (70 * MS))


def stages() -> Iterator[tuple[int, int, str, str]]:
    for start in range(0, 2 * S - FRAME, FRAME):
        busy = int(load(start) * FRAME)
        yield T0 + start, busy // 5, "GPU Queue 0", "Binning"
        yield T0 + start + busy // 5, busy - busy // 5, "GPU Queue 0", "Render"


def samples() -> Iterator[dict]:
    for step in range(2000):
        time = step * MS + step % 7 * 20 * US
        busy = time % FRAME < load(time - time % FRAME) * FRAME
        values = {1: 585e6, 3: 96.0, 106: 2.5, 141: 80.0, 145: 6e9 * load(time), 146: 1.5e9}
        yield traces.samples(T0 + time, {key: value * busy for key, value in values.items()})


def qprof_lines() -> Iterator[str]:
    for time in range(0, 2 * S, 50 * MS):
        stamp = f"Timestamp:{QPROF_ZERO + time}"
        busy = 30 + 20 * math.sin(time / S * 5)
        yield f"{stamp}  Metric ID:4098  QDSP6 Utilization:{busy:.3f} %\n"
        yield f"{stamp}  Metric ID:5634  Total DDR BW:{2000 + 7000 * load(time) ** 2:.3f} MBps\n"


traces.write("capture.pftrace", traces.snapshot(), traces.config(ids=COUNTERS),
             traces.descriptor(COUNTERS), traces.stages(stages()), samples())
with open("qprof.txt", "w", encoding="utf-8") as export:
    export.writelines(qprof_lines())
