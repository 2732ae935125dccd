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
EXPORT_ROWS = 2_000_000
TRACE_MEMORY = 64 * MIB
DSP_METRICS = [(4097, "QDSP6 Load", "MCPS"), (4098, "QDSP6 Utilization", "%"),
               (4182, "QDSP Clock", "MHz"), (5634, "Total DDR BW", "MBps")]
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


def main(cbridge: str, folder: Path, mebibytes: int) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    trace, small, out = folder / "big.pftrace", folder / "small.txt", folder / "out.pftrace"
    merge: Command = [cbridge, "merge", "--no-normalize", "--align", "offset:0s", "-o", out, trace]
    write_export(small, 4000)
    trace_jobs = [
        Job("report --format json", [cbridge, "report", trace, "--format", "json"], 0.8,
            TRACE_MEMORY),
        Job("normalize", [cbridge, "normalize", trace, "-o", out], 1.5, TRACE_MEMORY),
        Job("merge --no-normalize", [*merge, small], 0.8, TRACE_MEMORY)]
    misses = 0
    for size, rounds in (mebibytes, 7), (10 * mebibytes, 5):
        write_trace(trace, cbridge, size * MIB, "adreno-660", lambda rng: rng.uniform(0, 100))
        jobs = list(trace_jobs)
        if os.environ.get("TRACE_PROCESSOR") and size == mebibytes:
            (folder / "load.sql").write_text("select count(*) from counter;")
            jobs.append(Job("trace_processor, loading",
                            [os.environ["TRACE_PROCESSOR"], "-q", folder / "load.sql", trace]))
        misses += measure(f"A trace of {size} MiB", ["md5sum", trace], jobs, rounds, folder)
    write_trace(trace, cbridge, mebibytes * MIB, "mali-g715", count_of_any_length)
    misses += measure(f"A trace of {mebibytes} MiB of integers", ["md5sum", trace],
                      [job._replace(time_limit=None) for job in trace_jobs], 3, folder)

    # Two samples that span the export, so that the trace adds nothing to the time.
    traces.write(trace, traces.snapshot(), traces.descriptor(traces.ADRENO),
                 [traces.samples(traces.T0 + at * traces.S, {3: 50.0}) for at in (0, 500)])
    chip = ["--const", "mali.bus_bytes=16", "--const", "mali.shader_cores=8",
            "--const", "mali.l2_slices=2"]
    for name, columns, write in (
            ("export.txt", 1, write_export), ("export.csv", 1, write_export),
            ("table.csv", 4, write_table),
            ("timeline.csv", 3, partial(write_timeline, columns=3)),
            ("timeline.csv", 24, partial(write_timeline, columns=24))):
        export, samples = folder / name, columns * EXPORT_ROWS
        write(export, EXPORT_ROWS)
        job = Job("merge", [*merge, export, *chip], 6, 32 * samples + 64 * MIB)
        misses += measure(f"{samples:,} samples in {EXPORT_ROWS:,} rows of {name}",
                          ["md5sum", export], [job], 7, folder)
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
