"""Measures cbridge beside md5sum and /bin/true on generated inputs. docs/performance.md has the
method. usage: run.py CBRIDGE FOLDER MEBIBYTES"""
import json
import os
import random
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple, Optional

import pb
import traces

MIB = 1 << 20
USUAL_MIB, EXPORT_ROWS = 256, 2_000_000
TRACE_MEMORY = 64 * MIB
DSP_METRICS = [(4097, "QDSP6 Load", "MCPS"), (4098, "QDSP6 Utilization", "%"),
               (4182, "QDSP Clock", "MHz"), (5634, "Total DDR BW", "MBps")]
CHIP = ["--const=mali.bus_bytes=16", "--const=mali.shader_cores=8", "--const=mali.l2_slices=2"]
MALI_COUNTERS = Path(__file__).parent.parent / "vendors/mali/counters/arm.json"

Command = list[object]


class Job(NamedTuple):
    name: str
    command: Command
    time_limit: Optional[float] = None  # times the baseline
    memory_limit: Optional[int] = None


def write_trace(path: Path, cbridge: str, size: int, device: str,
                value: Callable[[random.Random], float]) -> None:
    """48 counters of a built-in device, about 1.1 ms apart."""
    listing = subprocess.check_output([cbridge, "catalog", "list", "--device", device, "--json"],
                                      stderr=subprocess.DEVNULL)
    names = {counter["id"]: counter["name"] for counter in json.loads(listing)["counters"][:48]}
    rng, stamp = random.Random(1), traces.T0
    bodies = [pb.encode(traces.samples(None, {i: value(rng) for i in names})) for _ in range(997)]
    with path.open("wb") as file:
        written = file.write(traces.encode(traces.snapshot(), traces.descriptor(names)))
        while written < size:
            stamp += rng.randrange(1_050_000, 1_200_000)
            written += file.write(pb.field(1, pb.field(8, stamp) + rng.choice(bodies)))


def write_ftrace(path: Path, size: int) -> None:
    """As real traces are: scheduler events and atrace markers, with a GPU's clock and counters."""
    rng = random.Random(5)

    def event(at: int) -> tuple[int, int, int, dict[int, object]]:
        tid, kind = rng.randrange(1000, 1040), rng.random()
        name = f"thread {tid}"
        if kind < 0.5:
            return at, tid, 4, {1: name, 2: tid, 3: 120, 4: 1, 5: name, 6: tid + 1, 7: 120}
        if kind < 0.8:
            return at, tid, 20, {1: name, 2: tid, 3: 120, 4: 1, 5: 3}
        if kind < 0.998:
            return at, tid, 3, {2: f"B|1000|job {tid % 9}\n" if kind < 0.9 else "E|1000\n"}
        return at, tid, 332, {1: 0, 2: rng.choice([300_000, 600_000])}

    # The same bundles again and again, with the top three bytes of each time replaced.
    stamp = 1 << 42
    block = traces.encode([traces.ftrace([event(stamp + k * 10_000) for k in range(i, i + 400)])
                           for i in range(0, 26_800, 400)])
    prefix = pb.field(1, stamp)[-3:]
    with path.open("wb") as file:
        written = file.write(traces.encode(traces.snapshot({traces.BOOTTIME: stamp}),
                                           traces.descriptor(traces.ADRENO)))
        while written < size:
            written += file.write(block.replace(prefix, pb.field(1, stamp)[-3:]))
            written += file.write(traces.encode(
                [traces.samples(stamp + (i << 24), {3: rng.uniform(0, 100)}) for i in range(16)]))
            stamp += 1 << 28


def count_of_any_length(rng: random.Random) -> int:
    return int(10 ** rng.uniform(1, 5.9))


def write_export(path: Path, rows: int) -> None:
    """Qualcomm Profiler's verbose text, or the same rows as CSV."""
    rng = random.Random(2)
    with path.open("w", encoding="utf-8") as file:
        if path.suffix == ".csv":
            file.write("Timestamp (ns),Metric ID,Metric Name,Value,Unit\n")
        for row in range(rows):
            stamp = traces.T0 + row // len(DSP_METRICS) * traces.MS
            metric, name, unit = DSP_METRICS[row % len(DSP_METRICS)]
            value = f"{rng.uniform(0, 100):.3f}"
            file.write(f"{stamp},{metric},{name},{value},{unit}\n" if path.suffix == ".csv" else
                       f"Timestamp:{stamp}  Metric ID:{metric}  {name}:{value} {unit}\n")


def write_table(path: Path, rows: int) -> None:
    """A plain table of four short numbers for each millisecond."""
    rng = random.Random(3)
    with path.open("w", encoding="utf-8") as file:
        file.write("time_ms,load (%),clock (MHz),temperature (C),power (mW)\n")
        for row in range(rows):
            file.write(f"{1_000_000 + row},{rng.uniform(0, 100):.1f},{rng.randrange(300, 1500)},"
                       f"{rng.uniform(30, 80):.1f},{rng.randrange(3000)}\n")


def write_timeline(path: Path, rows: int, columns: int) -> None:
    """Streamline's layout: a row for each millisecond, with the first counters of a Mali-G78."""
    names = [alias["name"] for counter in json.loads(MALI_COUNTERS.read_bytes())["counters"]
             if "Mali-G78" in counter.get("gpus", [])
             and "streamline" in counter.get("producers", [])
             for alias in [a for a in counter["aliases"] if isinstance(a, dict)
                           and "streamline" in a.get("producers", [])][:1]][:columns]
    rng = random.Random(4)
    bodies = [",".join(str(count_of_any_length(rng)) for _ in names) for _ in range(9973)]
    with path.open("w", encoding="utf-8") as file:
        file.write(f"Index (s),{','.join(names)}\n")
        for row in range(rows):
            file.write(f"{1000 + row / 1000:.3f},{rng.choice(bodies)}\n")


def seconds(command: Command) -> float:
    words = [str(word) for word in command]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(words)}")
    return elapsed


def peak_memory(command: Command, folder: Path) -> int:
    """Through GNU time: a child of this process would be charged with Python's own peak."""
    result = folder / "memory.txt"
    seconds(["time", "-f", "%M", "-o", result, *command])
    return int(result.read_text()) * 1024


def measure(title: str, baseline: Command, jobs: list[Job], rounds: int, folder: Path) -> int:
    """Prints a row for each job, and returns how many are over a limit."""
    output = folder / "out.pftrace"
    runs: list[list[float]] = [[] for _ in range(len(jobs) + 1)]
    os.sync()  # or the disk would still be busy with the input
    memory = [peak_memory(job.command, folder) for job in jobs]  # also fills the page cache
    for _ in range(rounds):
        for times, command in zip(runs, [baseline] + [job.command for job in jobs]):
            output.unlink(missing_ok=True)
            times.append(seconds(command))
    output.unlink(missing_ok=True)
    base, *medians = map(statistics.median, runs)
    print(f"\n{title}: {Path(str(baseline[0])).name} takes {base * 1000:.1f} ms", flush=True)
    misses = 0
    for job, median, peak in zip(jobs, medians, memory):
        over = (median / base > (job.time_limit or median / base)
                or peak > (job.memory_limit or peak))
        misses += over
        print(f"  {job.name:<28}{median * 1000:9.1f} ms {median / base:6.2f} x"
              f"{f' (limit {job.time_limit})' if job.time_limit else '':<13}{peak / MIB:7.1f} MiB"
              f"{f' (limit {job.memory_limit // MIB})' if job.memory_limit else ''}"
              f"{'  OVER' if over else ''}", flush=True)
    return misses


def measure_traces(cbridge: str, folder: Path, size: int, rounds: int) -> int:
    trace, table, out = folder / "big.pftrace", folder / "table.csv", folder / "out.pftrace"

    def report(limit: float) -> Job:
        return Job("report", [cbridge, "report", trace, "--format=json"], limit, TRACE_MEMORY)

    def on_trace(kind: str, *jobs: Job) -> int:
        title = f"{trace.stat().st_size // MIB:,} MiB, {kind}"
        return measure(title, ["md5sum", trace], list(jobs), rounds, folder)

    write_trace(trace, cbridge, size * MIB, "adreno-660", lambda rng: rng.uniform(0, 100))
    misses = on_trace("48 counters of doubles", report(0.8),
                      Job("normalize", [cbridge, "normalize", trace, "-o", out], 2, TRACE_MEMORY))
    write_ftrace(trace, size * MIB)
    misses += on_trace("mostly ftrace", report(2))
    write_trace(trace, cbridge, size * MIB, "mali-g715", count_of_any_length)
    misses += on_trace("48 Mali integers", report(2))
    write_timeline(table, size * 450, 140)
    trace.unlink()
    seconds([cbridge, "normalize", table, "-o", trace, *CHIP])
    table.unlink()
    misses += on_trace("a merged table of 140 Mali counters", report(2))
    trace.unlink()
    return misses


def main(cbridge: str, folder: Path, mebibytes: int) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    misses = measure_traces(cbridge, folder, mebibytes, 5)
    misses += measure_traces(cbridge, folder, 10 * mebibytes, 3)

    # Two samples that span the export, so that the trace adds nothing to the time.
    trace, out = folder / "small.pftrace", folder / "out.pftrace"
    traces.write(trace, traces.snapshot(), traces.descriptor(traces.ADRENO),
                 [traces.samples(traces.T0 + at * traces.S, {3: 50.0}) for at in (0, 20_000)])
    merge: Command = [cbridge, "merge", "--no-normalize", "--align", "offset:0s", "-o", out, trace]
    rows = EXPORT_ROWS * mebibytes // USUAL_MIB
    for name, count, columns, write in (
            ("export.txt", rows, 1, write_export), ("export.csv", rows, 1, write_export),
            ("table.csv", rows, 4, write_table),
            ("timeline.csv", rows, 24, partial(write_timeline, columns=24)),
            ("export.csv", 10 * rows, 1, write_export)):
        export = folder / name
        write(export, count)
        job = Job("merge", [*merge, export, *CHIP], 10, 32 * columns * count + 64 * MIB)
        misses += measure(f"{columns * count:,} samples in {count:,} rows of {name}",
                          ["md5sum", export], [job], 3, folder)
        export.unlink()

    wanted = ["--metrics", "gpu.memory.read.throughput,gpu.utilization"]
    misses += measure("Start-up", ["/bin/true"], [
        Job("catalog show METRIC", [cbridge, "catalog", "show", "gpu.utilization"], 10),
        Job("catalog show qcom:4098", [cbridge, "catalog", "show", "qcom:4098"], 10),
        Job("catalog show ID --device", [cbridge, "catalog", "show", "145", "--device", trace], 10),
        Job("config --device TRACE", [cbridge, "config", "--device", trace, *wanted], 10),
        Job("config --device adreno-660",
            [cbridge, "config", "--device", "adreno-660", *wanted], 10),
        Job("config --device mali-g715",
            [cbridge, "config", "--device", "mali-g715", "--metrics", "overview"], 10),
    ], 300, folder)
    print(f"\n{misses} over a limit")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])))
