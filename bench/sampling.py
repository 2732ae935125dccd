"""What all of a Mali's counters cost at 1 ms: the sampler's instructions for each sample, and the
host's share of a core. docs/sampler.md has the method. usage: sampling.py BUILD FOLDER"""
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import sampler

MS = 1_000_000
CORE_LIMIT = 0.1
MEMORY_LIMIT_MIB = 64
CATALOG = json.loads((Path(__file__).parent.parent / "vendors/mali/counters/arm.json").read_bytes())
COUNTERS = [(block["id"], counter) for block in CATALOG["hardware_blocks"]
            if block["gpus"] == ["Mali-G715"] for counter in block["counters"]]
GPU = ["id 0xb0020000", "values 128", "cores 0x3ff", "slices 4", "pattern 1"]


def instructions(program: Path, folder: Path, samples: int) -> tuple[int, int]:
    """Of a run of at least that many samples, and how many it had. qemu logs each instruction up
    to where the stand-in driver starts."""
    symbols = subprocess.check_output(["nm", program], text=True).splitlines()
    stand_in = next(line.split()[0] for line in symbols if line.endswith(" next_setting"))
    log = folder / "instructions.log"
    with subprocess.Popen(
            ["qemu-aarch64-static", "-L", folder, "-d", "exec,nochain", "-D", log, "-dfilter",
             f"0+0x{stand_in}", program, str(100 * MS),
             ",".join(f"{block}.{counter['index']}" for block, counter in COUNTERS)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=-1,
            env={**os.environ, "QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}) as run:
        assert run.stdin is not None
        seen = 0
        for kind, _, _ in sampler.records(run.stdout):
            seen += kind == "sample"
            if seen == samples and not run.stdin.closed:
                run.stdin.write(b"\n")
                run.stdin.close()
    with log.open("rb") as lines:
        count = sum(line.startswith(b"Trace") for line in lines)
    log.unlink()
    return count, seen


def host_cost(cbridge: Path, folder: Path, seconds: int) -> tuple[float, float]:
    """The share of a core and the MiB that it takes to make a trace of that long a stream."""
    stream, trace, result = folder / "all.sampler", folder / "out.pftrace", folder / "time.txt"
    rng = random.Random(5)
    rows = [[int(10 ** rng.uniform(1, 5.9)) for _ in COUNTERS] for _ in range(997)]
    with stream.open("wb") as file:
        file.write(sampler.request("mali-sampler", "mali-g715", MS,
                                   [counter["key"] for _, counter in COUNTERS]))
        for name, value in ("shader_cores", 10), ("l2_slices", 4), ("bus_bytes", 32):
            file.write(sampler.record("constant", value, text="mali." + name))
        for i in range(1, 1000 * seconds + 1):
            file.write(sampler.sample(i * MS, (i + 1) * MS, *rng.choice(rows)))
        file.write(sampler.record("end"))
    subprocess.run(["time", "-f", "%U %S %M", "-o", result, cbridge, "normalize", stream,
                    "-o", trace], check=True, stderr=subprocess.DEVNULL)
    stream.unlink()
    trace.unlink()
    user, system, kib = map(float, result.read_text().split())
    return (user + system) / seconds, kib / 1024


def main(build: Path, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    sampler.write_node("g710", str(folder), GPU)
    (short, few), (long, many) = (instructions(build / "lab-sampler", folder, samples)
                                  for samples in (5, 25))
    print(f"\nAll {len(COUNTERS)} counters of a Mali-G715 with 10 cores")
    print(f"  sampler{(long - short) // (many - few):15,} instructions for each sample")
    misses = 0
    for seconds in 10, 100:
        share, mebibytes = host_cost(build / "cbridge", folder, seconds)
        over = share > CORE_LIMIT or mebibytes > MEMORY_LIMIT_MIB
        misses += over
        print(f"  host, {seconds:3} s at 1 ms{share:7.3f} of a core (limit {CORE_LIMIT})"
              f"{mebibytes:7.1f} MiB (limit {MEMORY_LIMIT_MIB}){'  OVER' if over else ''}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]).resolve()))
