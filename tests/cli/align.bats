#!/usr/bin/env bats
# Every way of putting an export on a trace's timeline, and every refusal to.
load ../support/common
load ../support/merging

setup() {
    common_setup
    py <<'PY'
plain_trace("trace.pftrace", instants("go", 700 * MS) + instants("frame", 300 * MS, 900 * MS))
qprof("dsp.txt", 5 * S, 100 * MS, dsp=[10, 20, 30])
PY
}

# times_of METRIC [COLUMN]: the timestamps of its rows in out.pftrace.
times_of() {
    "$CBRIDGE" export -q out.pftrace --metrics "$1" | tail -n +2 | cut -d, -f"${2:-1}" | xargs
}

# lands_near OFFSET_NS SLACK_NS: the manifest's offset, which its uncertainty must cover too.
lands_near() {
    py "$@" <<'PY'
how = manifest("out.pftrace")["sources"][-1]["alignment"]
error = abs(int(how["offset_ns"]) - int(sys.argv[1]))
assert how["how"] == "signal" and error <= min(int(sys.argv[2]), int(how["uncertainty_ns"])), (error, how)
PY
}

@test "start, marker and offset" {
    "$CBRIDGE" merge trace.pftrace dsp.txt --align start -o out.pftrace
    [ "$(times_of dsp.utilization)" = "1000000000000 1000100000000 1000200000000" ]
    "$CBRIDGE" merge trace.pftrace dsp.txt --align marker:go -o out.pftrace
    [ "$(times_of dsp.utilization)" = "1000700000000 1000800000000 1000900000000" ]
    run -0 "$CBRIDGE" merge trace.pftrace dsp.txt --align marker:frame -o out.pftrace
    contains "$output" "occurs 2 times"
    [ "$(times_of dsp.utilization)" = "1000300000000 1000400000000 1000500000000" ]
    py <<<'qprof("late.txt", 2000 * S, 100 * MS, dsp=[1, 2])'
    "$CBRIDGE" merge trace.pftrace late.txt --align offset:-999999999999ns -o out.pftrace
    [ "$(times_of dsp.utilization)" = "1000000000001 1000100000001" ]
}

@test "a clock follows the snapshots across a suspend, which is a gap" {
    py <<'PY'
trace("slept.pftrace", counter([50] * 100, period=100 * MS) + [snapshot(T0 + 6 * S, MONO + S, WALL + 6 * S)])
write("mono.csv", ["time (ms),load"] + [f"{400_000 + ms},1" for ms in (200, 700, 1200, 1700)])
PY
    run -0 "$CBRIDGE" merge slept.pftrace mono.csv --stamp start --align clock:monotonic -o out.pftrace
    contains "$output" "uncertainty 5s"
    [ "$(times_of load)" = "1000200000000 1000700000000 1006200000000 1006700000000" ]
    [ "$(times_of load 2)" = "500000000 500000000 500000000 500000000" ]
}

@test "a known clock reaches a trace whose own clock is MONOTONIC" {
    need_shared
    py <<'PY'
trace("mono.pftrace", instants("go", MONO - T0, MONO - T0 + 2 * S), snapshot(primary=3))
snapdragon("gpu.csv", WALL + S, 50 * MS, [7, 8], "% Shaders Busy")
PY
    "$CBRIDGE" merge mono.pftrace gpu.csv -o out.pftrace
    py <<<'Shown("out.pftrace").holds("gpu.shader.share", MONO + S, 50 * MS, [7, 8])'
}

@test "a clock on Qualcomm's timer warns, and its uncertainty is unknown" {
    py <<<'qprof("timer.txt", T0, 100 * MS, dsp=[1, 2])'
    run -0 "$CBRIDGE" merge -q trace.pftrace timer.txt --align clock:boottime -o out.pftrace
    contains "$output" "may put it in the wrong place"
    [ "$(times_of dsp.utilization)" = "1000000000000 1000100000000" ]
    py <<<'assert "uncertainty_ns" not in manifest("out.pftrace")["sources"][-1]["alignment"]'
}

@test "a second trace from another boot warns" {
    py <<<'trace("other.pftrace", counter([1, 2]), snapshot(wall=WALL + 3600 * S))'
    run -0 "$CBRIDGE" merge -q trace.pftrace other.pftrace -o out.pftrace
    contains "$output" "disagree by 3600 s"
}

@test "--align applies to the exports after it" {
    py <<<'qprof("b.txt", 7 * S, S, ddr=[1, 2]); qprof("c.txt", 9 * S, S, clock=[1, 2])'
    "$CBRIDGE" merge trace.pftrace --align marker:go dsp.txt b.txt --align start c.txt -o out.pftrace
    [ "$(times_of ddr.throughput)" = "1000700000000 1001700000000" ]
    [ "$(times_of dsp.clock.frequency)" = "1000000000000 1001000000000" ]
    rm out.pftrace
    refuses 2 "no export follows" merge trace.pftrace --align start dsp.txt --align signal -o out.pftrace
}

@test "it never guesses" {
    refuses 1 "no quantity in common" merge trace.pftrace dsp.txt -o out.pftrace
    for how in offset: clock: start marker: signal; do
        contains "$output" "--align $how"
    done
    refuses 1 "'absent'" merge trace.pftrace dsp.txt --align marker:absent -o out.pftrace
    refuses 1 "no snapshot of the monotonic_raw" merge trace.pftrace dsp.txt --align clock:monotonic_raw -o out.pftrace
    refuses 1 "64 bits" merge trace.pftrace dsp.txt --align offset:9223372035s -o out.pftrace
    for how in offset:5 offset: clock:wall marker: soon; do
        refuses 2 "--align" merge trace.pftrace dsp.txt --align "$how" -o out.pftrace
    done
}

@test "an export wholly outside the trace prints both ranges" {
    refuses 1 "wholly outside" merge trace.pftrace dsp.txt --align offset:1s -o out.pftrace
    contains "$output" "6s to 6.3s"
    contains "$output" "1000s to 1002s"
    py <<<'snapdragon("gpu.csv", WALL, S, [1, 2])'
    refuses 1 "put --align clock:realtime before it" merge trace.pftrace gpu.csv --align offset:995s -o out.pftrace
}

@test "an --align for all spares an export that only its own clock puts in the trace" {
    py <<<'snapdragon("gpu.csv", WALL + 250 * MS, 100 * MS, [1, 2], "% Vertex Fetch Stall")'
    run -0 "$CBRIDGE" merge trace.pftrace gpu.csv --align offset:995s dsp.txt -o out.pftrace
    contains "$output" "so its own clock is used"
    [ "$(times_of gpu.vertex.fetch.stall)" = "1000250000000 1000350000000" ]
    [ "$(times_of dsp.utilization)" = "1000000000000 1000100000000 1000200000000" ]

    run -0 "$CBRIDGE" merge trace.pftrace gpu.csv --align start dsp.txt -o out.pftrace
    contains "$output" "250ms earlier than its own clock does"
    [ "$(times_of gpu.vertex.fetch.stall)" = "1000000000000 1000100000000" ]
}

@test "exports on one timer that start apart are told the offset that keeps them in step" {
    py <<<'qprof("ddr.txt", 5100 * MS, 100 * MS, ddr=[1, 2])'
    run -0 "$CBRIDGE" merge trace.pftrace --align start dsp.txt ddr.txt -o out.pftrace
    contains "$output" "--align offset:995s keeps them in step"
    run -0 "$CBRIDGE" merge trace.pftrace --align offset:995s dsp.txt ddr.txt -o out.pftrace
    [[ $output != *warning* ]]
    [ "$(times_of ddr.throughput)" = "1000100000000 1000200000000" ]
}

@test "merging again keeps the alignment or the constants that it does not correct" {
    printf '%s\n' 'Index (s),Mali External Bus Beats:Read beats' 2.00,1000 2.01,3000 >mali.csv
    "$CBRIDGE" merge trace.pftrace mali.csv --align marker:go --device mali-g78 --const mali.bus_bytes=16 \
        --no-normalize -o first.pftrace
    "$CBRIDGE" merge first.pftrace mali.csv --const mali.bus_bytes=32 -o out.pftrace
    [ "$(times_of gpu.memory.read.throughput 1,5)" = "1000700000000,3200000 1000710000000,9600000" ]
    "$CBRIDGE" merge first.pftrace mali.csv --align offset:999s -o out.pftrace
    [ "$(times_of gpu.memory.read.throughput 1,5)" = "1001000000000,1600000 1001010000000,4800000" ]
    "$CBRIDGE" merge out.pftrace mali.csv -o again.pftrace
    cmp out.pftrace again.pftrace
    py <<<'assert manifest("again.pftrace")["sources"][-1]["gpu"].lower() == "mali-g78"'
}

@test "signal lands within one export sample on noisy data, asked for or not" {
    for seed in 1 2 3; do
        py "$seed" <<'PY'
world = load(int(sys.argv[1]), 15000)
trace("load.pftrace", counter(observe(world[:12000], 1, 8, 1)))
qprof("gpu.txt", 81234 * S, 50 * MS, gpu=observe(world[3217:], 50, 3, 2))
PY
        run -0 "$CBRIDGE" merge load.pftrace gpu.txt --align signal -o out.pftrace
        contains "$output" "gpu.utilization against gpu.utilization; confidence: correlation 0.9"
        lands_near $((1003217000000 - 81234000000000)) 50000000
    done
    "$CBRIDGE" merge load.pftrace gpu.txt --align start -o wrong.pftrace
    "$CBRIDGE" merge wrong.pftrace gpu.txt -o out.pftrace
    lands_near $((1003217000000 - 81234000000000)) 50000000
}

@test "signal pairs a load with the trace's stages, and a clock with the kernel's" {
    py <<'PY'
world = load(4, 12000)
trace("stages.pftrace", stages([(ms * MS, int(world[ms] * 80 * US), "Render") for ms in range(0, 12000, 8)]))
qprof("gpu.txt", 0, 50 * MS, gpu=observe(world[2000:], 50, 3, 2))
changes = [{1: T0 + ms * MS, 332: {1: 0, 2: int(world[ms] * 10_000)}}
           for ms in range(12000) if ms == 0 or world[ms] != world[ms - 1]]
trace("kernel.pftrace", [{10: 5, 1: {1: cpu, 2: changes[cpu::2]}} for cpu in (0, 1)])
write("mali.csv", ["Index (s),Mali Clock:Frequency (Device #0)"]
      + [f"{i / 100:.2f},{int(v * 1e7)}" for i, v in enumerate(observe(world[2000:], 10, 1, 2))])
PY
    run -0 "$CBRIDGE" merge stages.pftrace gpu.txt -o out.pftrace
    contains "$output" "against gpu.activity from stages"
    lands_near 1002000000000 50000000
    run -0 "$CBRIDGE" merge kernel.pftrace mali.csv -o out.pftrace
    contains "$output" "gpu.clock.frequency from the kernel"
    lands_near 1002000000000 10000000
}

@test "signal refuses flat, unrelated, periodic and barely overlapping records" {
    py <<'PY'
world, waves = load(5, 30000), [90 if ms % 600 < 200 else 10 for ms in range(12000)]
trace("load.pftrace", counter(observe(world[:12000], 1, 5, 1)))
trace("waves.pftrace", counter(observe(waves, 1, 3, 1)))
qprof("flat.txt", S, 50 * MS, gpu=[40] * 200)
qprof("other.txt", S, 50 * MS, gpu=observe([50] * 10000, 50, 9, 2))
qprof("waves.txt", S, 50 * MS, gpu=observe(waves[1000:9000], 50, 3, 2))
qprof("brief.txt", S, 10 * MS, gpu=observe(world[8700:], 10, 1, 2))
qprof("few.txt", S, 100 * MS, gpu=observe(world[:1000], 100, 1, 2))
PY
    refuses 1 ": one of them is flat" merge load.pftrace flat.txt --align signal -o out.pftrace
    refuses 1 ": unrelated" merge load.pftrace other.txt --align signal -o out.pftrace
    refuses 1 ": periodic" merge waves.pftrace waves.txt --align signal -o out.pftrace
    refuses 1 "short overlap" merge load.pftrace brief.txt --align signal -o out.pftrace
    refuses 1 "too short" merge load.pftrace few.txt --align signal -o out.pftrace
}

@test "signal refuses pairs that disagree" {
    py <<'PY'
first, second = load(7, 12000), load(8, 12000)
trace("two.pftrace", counter(first) + counter(second, "% Vertex Fetch Stall", gpu=1))
rows = zip(observe(first[1000:], 20, 1, 1), observe(second[3000:], 20, 1, 2))
write("two.csv", ["time (ms),GPU % Utilization,% Vertex Fetch Stall"]
      + [f"{20 * i},{a:.2f},{b:.2f}" for i, (a, b) in enumerate(rows)])
PY
    refuses 1 "pairs disagree" merge two.pftrace two.csv --align signal -o out.pftrace
}
