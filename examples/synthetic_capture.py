"""Writes a synthetic game into the current folder. No number in it comes from a device.

The game draws 60 frames a second on an Adreno, and runs a model on the NPU ten times a second.
Two explosions draw smoke that is too heavy for the GPU, and whose memory traffic stalls the model.
Three other frames are late on the CPU.

capture.pftrace is the trace, and qprof.txt is Qualcomm Profiler's side of it. With --runs, before/
and after/ get three more runs each, before and after the smoke is drawn at half resolution.
"""
import os
import random
import sys
from typing import Iterable, Iterator

import games
import passes
import scenes
import traces
from traces import MS, S, T0

LENGTH, PERIOD, QPROF_PERIOD = 8 * S, 2 * MS, 50 * MS
QPROF_ZERO = 81_234 * S  # the profiler's timer when the trace starts
GPU_HZ, NPU_MHZ = 585e6, 1000
COUNTERS = {1: ("Clocks / Second", "1/s"), 3: ("GPU % Utilization", "%"),
            107: ("% Texture Fetch Stall", "%"), 122: ("Fragments Shaded / Second", "fragments/s"),
            145: ("Read Total (Bytes/sec)", "B/s"), 146: ("Write Total (Bytes/sec)", "B/s")}
# For each frame: ms, millions of fragments, MB read, MB written, and the texture stall in %.
PASSES = {"Shadows": (1.2, 0.5, 3, 2, 2), "Scene": (4.2, 4, 16, 9, 6),
          "Smoke": (14, 20, 220, 10, 48), "Bloom": (1.1, 1, 5, 3, 5)}
SMOKY_FRAMES = {*range(100, 109), *range(291, 321)}
CPU_LATE_MS = {45: 21, 190: 24, 400: 19}

Span = tuple[int, int, list[float]]  # a start, a length, and amounts spread evenly over it


def per_second(spans: Iterable[Span], period: int, width: int) -> list[list[float]]:
    """The rate of each amount, in each period of the run."""
    rows = [[0.0] * width for _ in range(LENGTH // period)]
    for start, length, amounts in spans:
        start -= T0
        for i in range(start // period, min(len(rows), (start + length) // period + 1)):
            inside = min(start + length, (i + 1) * period) - max(start, i * period)
            rows[i] = [rate + amount * inside / length * S / period
                       for rate, amount in zip(rows[i], amounts)]
    return rows


def play(seed: int, smoke: float) -> tuple[list, list, list[Span]]:
    """A run's frames and GPU stages, and what each stage adds to the counters."""
    chance = random.Random(seed)
    pace = chance.uniform(0.98, 1.02)
    smoky = SMOKY_FRAMES | set(range(321, 321 + seed % 3))
    sizes = {number: {name: pace * chance.uniform(0.95, 1.05) * (smoke if name == "Smoke" else 1)
                      for name in PASSES if name != "Smoke" or number in smoky}
             for number in range(1, 481)}
    gpu = {number: sum(PASSES[name][0] * size for name, size in drawn.items())
           for number, drawn in sizes.items()}
    frames = [frame for frame in games.simulate(len(sizes), CPU_LATE_MS, gpu, usual=(3.5, 0),
                                                period=S // 60) if frame.shown <= T0 + LENGTH]
    stages, work = [], []
    for frame in frames:
        start = frame.gpu_start
        for name, size in sizes[frame.number].items():
            ms, fragments, read, written, stall = PASSES[name]
            length = int(ms * size * MS)
            stages.append(passes.Stage(start, length, name="Render", queue="GPU Queue 0",
                                       render_pass=list(PASSES).index(name) + 1,
                                       submission=frame.number))
            work.append((start, length, [length / S, stall * length / S, fragments * size * 1e6,
                                         read * size * 1e6, written * size * 1e6]))
            start += length
    return frames, stages, work


def samples(work: list[Span]) -> Iterator[dict]:
    rows = [[0.0] * 5] + per_second(work, PERIOD, 5)
    for i, (busy, stall, fragments, read, written) in enumerate(rows):
        values = [busy * GPU_HZ, busy * 100, stall / (busy or 1), fragments, read, written]
        yield traces.samples(T0 + i * PERIOD, dict(zip(COUNTERS, values)))


def inferences(work: list[Span]) -> Iterator[Span]:
    """Each computes for 20 ms, and waits for memory: longer, the more of it the GPU takes."""
    for i, (*_, read, written) in enumerate(per_second(work, 100 * MS, 5)):
        waiting = round(2 * MS + ((read + written) / 2e9) ** 2 * MS)
        yield T0 + i * 100 * MS + 10 * MS, 20 * MS + waiting, [0.02, waiting / S, 60e6]


def write_trace(path: str, frames: list, stages: list, work: list[Span]) -> None:
    names = [passes.debug_name(i + 1, name) for i, name in enumerate(PASSES)]
    submits = [passes.submit(frame.queued - MS // 10, frame.number) for frame in frames]
    model = [traces.marker("inference", start, start + length)
             for start, length, _ in inferences(work)]
    clock = traces.ftrace([(T0, 0, 332, {1: 0, 2: int(GPU_HZ) // 1000})], cpu=1)
    traces.write(path, games.game(frames, games.buffers, games.fences),
                 scenes.system("synthetic/demo/demo"), scenes.trace_stats(),
                 traces.config(ids=COUNTERS, period_ns=PERIOD), traces.descriptor(COUNTERS),
                 names, submits, passes.stage_packets(stages), samples(work), clock, model)


def qprof_lines(work: list[Span]) -> Iterator[str]:
    rows = zip(per_second(work, QPROF_PERIOD, 5), per_second(inferences(work), QPROF_PERIOD, 3))
    for i, ((*_, read, written), (active, waiting, npu_bytes)) in enumerate(rows):
        gpu, npu, cpu = (read + written) / 1e6, npu_bytes / 1e6, 900
        for metric, name, value, unit in (
                (4098, "QDSP6 Utilization", (active + waiting) * 100, "%"),
                (4182, "QDSP Clock", NPU_MHZ, "MHz"),
                (4358, "HVX L2 load stalls", waiting * NPU_MHZ, "MCPS"),
                (4377, "HVX active", (active / 2 + waiting) * NPU_MHZ, "MCPS"),
                (4481, "HMX Active", active / 2 * NPU_MHZ, "MCPS"),
                (4523, "Thermal Q6 throttle frequency", 1400, "MHz"),
                (5632, "GPU BW at DDR", gpu, "MBps"), (5633, "CPU BW at DDR", cpu, "MBps"),
                (5638, "NSP BW at DDR", npu, "MBps"),
                (5634, "Total DDR BW", gpu + cpu + npu, "MBps")):
            # A sample is stamped with its end, as the GPU's are.
            stamp = QPROF_ZERO + (i + 1) * QPROF_PERIOD
            yield f"Timestamp:{stamp}  Metric ID:{metric}  {name}:{value:.3f} {unit}\n"


def main() -> None:
    frames, stages, work = play(0, smoke=1)
    write_trace("capture.pftrace", frames, stages, work)
    with open("qprof.txt", "w", encoding="utf-8") as export:
        export.writelines(qprof_lines(work))
    if "--runs" in sys.argv:
        for folder, smoke, seed in ("before", 1, 10), ("after", 0.25, 20):
            os.makedirs(folder, exist_ok=True)
            for run in range(1, 4):
                write_trace(f"{folder}/run{run}.pftrace", *play(seed + run, smoke))


main()
