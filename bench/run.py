"""Measures cbridge beside md5sum and /bin/true on generated inputs. docs/performance.md has the
method. usage: run.py CBRIDGE FOLDER MEBIBYTES"""
import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, Optional

import pb
import traces

MIB = 1 << 20
EXPORT_ROWS = 2_000_000
TRACE_MEMORY = 64 * MIB
EXPORT_MEMORY = 32 * EXPORT_ROWS + 64 * MIB
DSP_METRICS = [(4097, "QDSP6 Load", "MCPS"), (4098, "QDSP6 Utilization", "%"),
               (4182, "QDSP Clock", "MHz"), (5634, "Total DDR BW", "MBps")]

Command = list[object]


class Job(NamedTuple):
    name: str
    command: Command
    time_limit: Optional[float] = None  # times the baseline
    memory_limit: Optional[int] = None


def write_trace(path: Path, cbridge: str, size: int) -> None:
    """All 48 counters of an Adreno 660, about 1.1 ms apart."""
    listing = subprocess.check_output([cbridge, "catalog", "list", "--device", "adreno-660", "--json"],
                                      stderr=subprocess.DEVNULL)
    names = {counter["id"]: counter["name"] for counter in json.loads(listing)["counters"]}
    rng, stamp = random.Random(1), traces.T0
    bodies = [pb.encode({10: 2, 52: {2: [{1: i, 3: rng.uniform(0, 100)} for i in names]}})
              for _ in range(997)]
    with path.open("wb") as file:
        written = file.write(traces.encode(traces.snapshot(), traces.descriptor(names)))
        while written < size:
            stamp += rng.randrange(1_050_000, 1_200_000)
            written += file.write(pb.field(1, pb.field(8, stamp) + rng.choice(bodies)))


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


def write_timeline(path: Path, rows: int) -> None:
    """Streamline's layout: a row for each millisecond, with a column for each of three counters."""
    rng = random.Random(3)
    with path.open("w", encoding="utf-8") as file:
        file.write("Index (s),Mali Clock:Frequency (Device #0),Mali External Bus Beats:Read beats,"
                   "Mali GPU Cycles:GPU active\n")
        for row in range(rows):
            file.write(f"{1000 + row / 1000:.3f},800000000,{rng.randrange(150000)},{rng.randrange(800000)}\n")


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
        over = median / base > (job.time_limit or median / base) or peak > (job.memory_limit or peak)
        misses += over
        print(f"  {job.name:<28}{median * 1000:9.1f} ms {median / base:6.2f} x"
              f"{f' (limit {job.time_limit})' if job.time_limit else '':<13}{peak / MIB:7.1f} MiB"
              f"{f' (limit {job.memory_limit // MIB})' if job.memory_limit else ''}"
              f"{'  OVER' if over else ''}", flush=True)
    return misses


def main(cbridge: str, folder: Path, mebibytes: int) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    trace, small, out = folder / "big.pftrace", folder / "small.txt", folder / "out.pftrace"
    merge: Command = [cbridge, "merge", "--no-normalize", "--align", "offset:0s", "-o", out, trace]
    write_export(small, 4000)
    misses = 0
    for size, rounds in (mebibytes, 7), (10 * mebibytes, 3):
        write_trace(trace, cbridge, size * MIB)
        jobs = [Job("report --format json", [cbridge, "report", trace, "--format", "json"], 0.8, TRACE_MEMORY),
                Job("normalize", [cbridge, "normalize", trace, "-o", out], 1.5, TRACE_MEMORY),
                Job("merge --no-normalize", [*merge, small], 0.8, TRACE_MEMORY)]
        if os.environ.get("TRACE_PROCESSOR") and size == mebibytes:
            (folder / "load.sql").write_text("select count(*) from counter;")
            jobs.append(Job("trace_processor, loading",
                            [os.environ["TRACE_PROCESSOR"], "-q", folder / "load.sql", trace]))
        misses += measure(f"A trace of {size} MiB", ["md5sum", trace], jobs, rounds, folder)

    # Two samples that span the export, so that the trace adds nothing to the time.
    traces.write(trace, traces.snapshot(), traces.descriptor(traces.ADRENO),
                 [traces.samples(traces.T0 + at * traces.S, {3: 50.0}) for at in (0, 500)])
    for export in folder / "export.txt", folder / "export.csv":
        write_export(export, EXPORT_ROWS)
        misses += measure(f"{EXPORT_ROWS:,} rows in {export.name}", ["md5sum", export],
                          [Job("merge", [*merge, export], 6, EXPORT_MEMORY)], 7, folder)
        export.unlink()
    export = folder / "timeline.csv"
    write_timeline(export, EXPORT_ROWS)
    job = Job("merge", [*merge, export, "--const", "mali.bus_bytes=16"], 6, 3 * 32 * EXPORT_ROWS + 64 * MIB)
    misses += measure(f"{EXPORT_ROWS:,} rows of three samples in {export.name}", ["md5sum", export], [job], 7, folder)
    export.unlink()

    wanted = ["--metrics", "gpu.memory.read.throughput,gpu.utilization"]
    misses += measure("Start-up", ["/bin/true"], [
        Job("catalog show METRIC", [cbridge, "catalog", "show", "gpu.utilization"], 10),
        Job("catalog show qcom:4098", [cbridge, "catalog", "show", "qcom:4098"], 10),
        Job("catalog show ID --device", [cbridge, "catalog", "show", "145", "--device", trace], 10),
        Job("config --device TRACE", [cbridge, "config", "--device", trace, *wanted], 10),
        Job("config --device adreno-660", [cbridge, "config", "--device", "adreno-660", *wanted], 10),
        Job("config --device mali-g715", [cbridge, "config", "--device", "mali-g715", "--metrics", "overview"], 10),
    ], 300, folder)
    print(f"\n{misses} over a limit")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])))
