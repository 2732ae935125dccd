#!/usr/bin/env bats
# The arm64 sampler under qemu, and the host's reading of its stream. All values are synthetic.
load ../support/common

BUILT=$(dirname "$CBRIDGE")

gpu() {
    rm -rf phone
    python3 "$ROOT/tests/support/sampler.py" "$1" phone "${@:2}"
}

# sample PROGRAM SAMPLES ARGUMENT...: prints the records until that many samples have come, with
# each sample as its loss and its counts for each microsecond.
sample() {
    need qemu-aarch64-static
    mkdir -p phone
    python3 - "$BUILT/$1" "${@:2}" <<'END'
import subprocess, sys, sampler
run = subprocess.Popen(["qemu-aarch64-static", "-L", "phone", sys.argv[1], *sys.argv[3:]],
                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
left = int(sys.argv[2])
for kind, numbers, text in sampler.records(run.stdout):
    if kind == "sample" and left > 0:
        left -= 1
        print(kind, numbers[0], *(f"{1000 * n / (numbers[2] - numbers[1]):g}" for n in numbers[5:]))
        if left == 0:
            run.stdin.close()
    elif kind not in ("sample", "slots"):
        print(kind, *numbers, *text.split())
print("status", run.wait())
END
}

# stream PYTHON: writes s.sampler, which has a G78's active cycles and read beats, and then those
# records. `good(i)` is the millisecond after the ith.
stream() {
    python3 - <<END
from sampler import *
MS = 1000000
def good(i, **more):
    return sample(i * MS, (i + 1) * MS, 500000, 1000, **more)
open("s.sampler", "wb").write(
    request("mali-sampler", "mali-g78", MS, ["MaliGPUActiveCy", "MaliExtBusRdBt"])
    + record("constant", 16, text="mali.bus_bytes") + b"".join([$1]))
END
}

# rows METRIC: the start, length and value of each row.
rows() {
    "$CBRIDGE" export s.sampler --metrics "$1" --format jsonl |
        jq -r '"\(.timestamp_ns) \(.duration_ns) \(.value)"' | paste -sd,
}

@test "the sampler is a static arm64 program of at most 64 KiB" {
    [ "$(wc -c <"$BUILT/cbridge-sampler")" -le 65536 ]
    run -0 readelf -hl "$BUILT/cbridge-sampler"
    contains "$output" AArch64
    lacks "$output" INTERP
    lacks "$output" DYNAMIC
}

@test "the real program reads files, keeps its period, and ends when its input closes" {
    echo "37 %" >load
    run -0 sample cbridge-sampler 3 10000000 "" "$PWD/load" "$PWD/absent"
    contains "$output" $'file 0 0 37 %\nfile 1 2\n'
    [ "$(grep -c '^sample 0$' <<<"$output")" = 3 ]
    [ "${lines[-1]}" = "status 1" ]
    for bad in "" 1x "5 1" "5 1.x" "5 1.2;"; do
        # shellcheck disable=SC2086
        run -0 sample cbridge-sampler 0 $bad
        [ "$output" = $'error 22 read its arguments\nstatus 2' ]
    done
}

@test "each Mali interface sums over cores and slices, and skips the holes in the core mask" {
    # With the pattern, counter 20 of 3 cores is 420 + 421 + 422, and of 2 slices 320 + 321.
    for version in "11 31" "11 40" "1 12" "1 32"; do
        gpu g78 "version $version" "pattern 1" "buffers 8"
        run -0 sample lab-sampler 2 50000000 3.20,0.20,2.20,1.63
        contains "$output" $'chip 36866\nconstant 3 mali.shader_cores\nconstant 2 mali.l2_slices'
        contains "$output" $'constant 16 mali.bus_bytes\nsample 0 1263 120 641 263\nsample 0 1263'
    done
    gpu g710 "id 0x0e000003f0000000" "version 1 12" "values 128" "pattern 1"
    run -0 sample lab-sampler 1 50000000 1.127
    contains "$output" "chip $((0xe003))"
    contains "$output" "sample 0 327"
    gpu g710
    run -0 sample lab-sampler 1 50000000 0.4,1.64
    contains "$output" "error 22 1 find a counter"
}

@test "a sample that the driver spoils is marked with its cause" {
    while read -r name counter loss setting; do
        gpu "$name" "$setting"
        run -0 sample lab-sampler 4 50000000 "$counter"
        [ "$(awk '$1 == "sample" && $2 != 0 { print $2 }' <<<"$output")" = "$loss" ]
    done <<'END'
g710 0.4 1 flags 2 1
g710 0.4 2 flags 2 0x40000000
g710 0.4 3 saturate 2
g78 0.6 3 saturate 3
g710 0.4 4 state 2 32
660 0.2 5 reset 3
END
}

@test "kgsl is read a hundred counters at a time, and each is claimed first" {
    gpu 740 "pattern 1"
    run -0 sample lab-sampler 1 50000000 "$(echo {14..27}.{1..8} | tr ' ' ,)"
    contains "$output" "sample 0 1501 1502"
    contains "$output" " 2807 2808"$'\n'
}

@test "a stream gives metrics on BOOTTIME with the driver's constants, unless --const has others" {
    stream 'good(1, boottime_ahead_ns=7 * MS), good(2, boottime_ahead_ns=7 * MS + 900), record("end")'
    [ "$(rows gpu.memory.read.throughput)" = "8000000 1000000 16000000,9000000 1000000 16000000" ]
    run -0 "$CBRIDGE" export s.sampler --metrics gpu.memory.read.throughput --const mali.bus_bytes=32
    contains "$output" 32000000
}

@test "a lost sample is a gap, however short, and its cause is named" {
    stream 'good(1), good(2, loss=1), good(3), record("end")'
    run -0 --separate-stderr rows gpu.cycle.rate
    [ "$output" = "1000000 1000000 500000000,3000000 1000000 500000000" ]
    contains "$stderr" "1 sample is left as a gap: the driver's ring of samples overflowed"
}

@test "samples after a suspend move with BOOTTIME, and those around it are a gap" {
    # The second ended before the suspend, but was read after it.
    stream 'good(1), record("sample", 0, 2 * MS, 3 * MS, 4 * MS, 904 * MS, 1, 1),
        good(3, boottime_ahead_ns=900 * MS), good(4, boottime_ahead_ns=900 * MS), record("end")'
    run -0 --separate-stderr rows gpu.cycle.rate
    [ "$output" = "1000000 1000000 500000000,904000000 1000000 500000000" ]
    contains "$stderr" "2 samples are left as a gap: the device slept"
}

@test "a drifting clock is followed without a gap" {
    stream '*(good(i, boottime_ahead_ns=500 * i) for i in range(1, 4000)), record("end")'
    run -0 --separate-stderr rows gpu.cycle.rate
    lacks "$stderr" gap
    read -r start _ <<<"${output##*,}"
    ((start > 4001000000 - 30000 && start < 4001000000 + 30000))
}

@test "a garbled, cut or failed stream is named, and what came before is kept" {
    while IFS='|' read -r rest message; do
        stream "good(1), $rest"
        run -0 --separate-stderr rows gpu.cycle.rate
        [ "$output" = "1000000 1000000 500000000" ]
        contains "$stderr" "$message"
    done <<'END'
good(2)[:-1]|cut short
good(2).replace(b"\xe8\x07", b"\xe9\x07"), good(3), record("end")|garbled at byte 153
sample(2 * MS, 3 * MS, 1), record("end")|garbled
b"\xff\xff"|garbled
record("error", 1, text="read the counters")|access refused: the sampler cannot read the counters
record("sample", 0, 2 * MS, 9 * MS, 3 * MS, 3 * MS, 1, 1)|not on MONOTONIC_RAW
END
    "$CBRIDGE" report s.sampler --format json | jq -e '.. | .truncated? // empty'
    stream 'b"junk" * 9000'
    run -1 "$CBRIDGE" export s.sampler
    contains "$output" "s.sampler: the sampler's stream is garbled"
    sed -i '1s/ 1$/ 2/' s.sampler
    run -1 "$CBRIDGE" export s.sampler
    contains "$output" "later cbridge"
}

@test "a shifted counter is scaled, and a file's numbers hold until it is read again" {
    python3 - <<'END'
from sampler import *
open("s.sampler", "wb").write(
    request("adreno-sampler", "adreno-660", 10, []) + record("counter", 2, text="PERF_CP_ALWAYS_COUNT")
    + record("file_counter", 0, 0, text="kgsl busy time") + record("file_counter", 0, 1, text="kgsl awake time")
    + record("file", 0, 0, text=" 250000 1000000\n") + sample(10, 20, 1) + sample(20, 30, 1)
    + record("file", 0, 0, text="      0       0\n") + sample(30, 40, 1)
    + record("file", 0, 13) + sample(40, 50, 1) + record("end"))
END
    [ "$(rows gpu.activity)" = "10 10 25,20 10 25" ]
    contains "$(rows gpu.cycle.rate)" "40 10 400000000"
}

@test "power figures say so where reading the counters kept the GPU awake" {
    python3 - <<'END'
import scenes, traces
from sampler import *
T0, S = traces.T0, traces.S
traces.write("t.pftrace", traces.snapshot(), scenes.rails([(T0 + i * S, i * 1000000) for i in range(4)]))
for producer, gpu, name in ("adreno", "adreno-660", "PERF_CP_ALWAYS_COUNT"), ("mali", "mali-g78", "MaliGPUActiveCy"):
    open(producer + ".sampler", "wb").write(request(producer + "-sampler", gpu, S, [name]) + b"".join(
        sample(T0 + i * S, T0 + (i + 1) * S, 1000) for i in range(3)) + record("end"))
END
    for vendor in adreno mali; do
        "$CBRIDGE" merge t.pftrace $vendor.sampler -o $vendor.pftrace
    done
    run -0 "$CBRIDGE" export adreno.pftrace --metrics power.rail
    contains "$output" "keeps it awake"
    run -0 --separate-stderr "$CBRIDGE" report adreno.pftrace
    contains "$output" "kept the GPU awake"
    run -0 "$CBRIDGE" report mali.pftrace
    lacks "$output" awake
}

@test "an overlay's hardware block must name known counters" {
    echo '{"format_version": 1, "hardware_blocks": [{"vendor": "mali", "name": "Tiler", "gpus": ["mali-g78"],
        "id": 1, "source": "synthetic", "counters": [{"key": "Nothing", "index": 4}]}]}' >bad.json
    run -1 "$CBRIDGE" catalog check bad.json
    contains "$output" "no counter has the key 'Nothing'"
}
