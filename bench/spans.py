"""Measures --by beside a plain report. usage: spans.py CBRIDGE FOLDER"""
import random
import sys
from pathlib import Path

import passes
import pb
import traces
from run import TRACE_MEMORY, Command, Job, measure
from traces import MS, T0

PASSES_A_FRAME, PASS_NS = 5, 2 * MS


def write_game(path: Path, count: int, period_ns: int) -> None:
    """`count` named passes, a marker around each frame's, and 48 counters."""
    names = {**traces.ADRENO, **{1000 + i: (f"Counter {i}", "1/s") for i in range(43)}}
    rng, sampled = random.Random(5), T0
    bodies = [pb.encode(traces.samples(None, {i: rng.uniform(1, 100) for i in names}))
              for _ in range(97)]
    stages = [pb.encode({10: 3, 53: {1: 1, 2: rng.randrange(PASS_NS // 4, PASS_NS), 13: 1, 14: 2,
                                     5: 300, 9: i % PASSES_A_FRAME + 1}}) for i in range(995)]
    with path.open("wb") as file:
        file.write(traces.encode(
            traces.snapshot(), traces.descriptor(names),
            passes.stage_packets([passes.Stage(T0, 1)]),
            [passes.debug_name(i + 1, f"Pass {i}") for i in range(PASSES_A_FRAME)]))
        for i in range(count):
            time = T0 + i * PASS_NS
            file.write(pb.field(1, pb.field(8, time) + stages[i % len(stages)]))
            if i % PASSES_A_FRAME == 0:
                end = time + PASSES_A_FRAME * PASS_NS - rng.randrange(MS)
                file.write(traces.encode(traces.atrace([(time, 301, "B|300|Frame"),
                                                        (end, 301, "E|300")])))
            while sampled <= time:
                file.write(pb.field(1, pb.field(8, sampled) + rng.choice(bodies)))
                sampled += period_ns


def main(cbridge: str, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    trace = folder / "spans.pftrace"
    report: Command = [cbridge, "report", trace, "--format", "json", "--frames", "marker:Frame"]
    jobs = [Job(f"report --by {by}", [*report, "--by", by], 2, TRACE_MEMORY)
            for by in ("pass", "frame", "marker:Frame")]
    jobs.append(Job("export --by pass", [cbridge, "export", trace, "--by", "pass", "--metrics",
                                         "gpu.memory.read.throughput"], None, TRACE_MEMORY))
    misses = 0
    for count, period_ns in (1_000_000, 8 * MS), (100_000, MS):
        write_game(trace, count, period_ns)
        title = f"{count:,} passes, sampled every {period_ns // MS} ms, beside a plain report"
        misses += measure(title, report, jobs, 5, folder)
    trace.unlink()
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
