#!/usr/bin/env bats
# Each GPU profiler's export, from a synthetic file to what Perfetto would show.
load ../support/common

setup() {
    common_setup
    need_shared
    SEEDS=$ROOT/tests/fuzz/seeds
}

# shows TRACK EXPECTED [ORIGIN]: "NANOSECONDS=VALUE ..." of out.pftrace, counted from ORIGIN.
shows() {
    python3 - "$@" <<'PYTHON'
import sys, traces
track, expected, origin = (sys.argv[1:] + ["0"])[:3]
shown = traces.shown("out.pftrace")
assert track in shown, list(shown)
actual = " ".join(f"{time - int(origin)}={value:.10g}" for time, value in shown[track])
assert actual == expected, actual
PYTHON
}

# stages_are EXPECTED [ORIGIN]: "NAME@START+DURATION ...", in nanoseconds.
stages_are() {
    python3 - "$@" <<'PYTHON'
import sys, traces
expected, origin = (sys.argv[1:] + ["0"])[:2]
stages = traces.view("out.pftrace")["stages"]
stages.sort(key=lambda stage: (stage["ts"], -stage["dur"]))
actual = " ".join(f"{s['name']}@{s['ts'] - int(origin)}+{s['dur']}" for s in stages)
assert actual == expected, actual
PYTHON
}

# The export's zero, one second into the real Adreno trace.
ORIGIN=1316797900000000

merge_at_origin() {
    "$CBRIDGE" merge "$ADRENO_TRACE" --no-normalize --align "offset:${ORIGIN}ns" "$@" -o out.pftrace
}

@test "Streamline's counts per bin become rates from the start of each bin" {
    merge_at_origin "$SEEDS/streamline/synthetic.csv" --const mali.bus_bytes=16
    shows gpu.cycle.rate \
        '0=400000000 10000000=250000000 20000000=0 30000000=300000000 40000000=0' $((ORIGIN + 4000000000))
    shows gpu.memory.read.throughput \
        '0=1600000000 10000000=400000000 20000000=0 30000000=1200000000 40000000=0' $((ORIGIN + 4000000000))
    shows gpu.activity '0=80 10000000=50 20000000=0 30000000=75 40000000=0' $((ORIGIN + 4000000000))
}

@test "Streamline's bus width is asked for, never assumed" {
    run --separate-stderr "$CBRIDGE" normalize "$SEEDS/streamline/synthetic.csv" -o out.pftrace
    [ "$status" -eq 0 ]
    contains "${stderr:?}" '--const mali.bus_bytes'
    lacks "$(traceview out.pftrace)" gpu.memory.read.throughput
}

@test "Streamline's own constants are used, and missing bins do not stretch the others" {
    "$CBRIDGE" normalize "$SEEDS/streamline/synthetic-constants.csv" -o out.pftrace
    shows gpu.memory.read.throughput \
        '1000000=32000000 2000000=96000000 3000000=0 5000000=64000000 6000000=0' 22000000000
    "$CBRIDGE" normalize "$SEEDS/streamline/synthetic-constants.csv" --const mali.bus_bytes=16 -o out.pftrace
    shows gpu.memory.read.throughput \
        '1000000=16000000 2000000=48000000 3000000=0 5000000=32000000 6000000=0' 22000000000
}

@test "the Mali-G715's raw active count is not taken for the true one" {
    printf '%s\n' 'Index (s),Mali GPU Cycles:GPU active,Mali GPU Cycles:Any queue active' \
        0,900,500 1,900,700 >g715.csv
    "$CBRIDGE" normalize g715.csv --device mali-g715 -o out.pftrace
    shows gpu.cycle.rate '0=500 1000000000=700 2000000000=0'
    "$CBRIDGE" normalize g715.csv --device mali-g710 -o out.pftrace
    shows gpu.cycle.rate '0=900 1000000000=900 2000000000=0'
}

@test "Snapdragon's realtime CSV places itself by the wall clock, per process" {
    "$CBRIDGE" merge "$ADRENO_TRACE" --no-normalize "$SEEDS/snapdragon/synthetic.csv" -o out.pftrace
    # The export's first time, through the last clock snapshot before it. Its first
    # sample is taken to be as long as the next.
    local start
    start=$(python3 -c '
import os, pb, traces
first = 1634246538000000000
snapshots = [{clock[1][0]: clock[2][0] for clock in map(pb.decode, pb.decode(packet[6][0])[1])}
             for packet in map(pb.decode, traces.read(os.environ["ADRENO_TRACE"])) if 6 in packet]
last = [s for s in snapshots if s[traces.REALTIME] <= first][-1]
print(first - last[traces.REALTIME] + last[traces.BOOTTIME])')
    shows gpu.utilization '-50000000=12.5 0=48 50000000=73.75 110001000=0' "$start"
    shows gpu.memory.read.throughput '-50000000=2500000 0=7250000 50000000=9000000 110001000=0' "$start"
    shows 'gpu.shader.share [org.example.game]' '-49300000=30.25 700000=61.5 50700000=80 110700000=0' "$start"
}

@test "Snapdragon's trace CSV gives GPU stages and counters, and no CPU slice" {
    merge_at_origin "$SEEDS/snapdragon_trace/synthetic.csv"
    stages_are 'Surface [800, 600]@2000000+4000000 Binning@2000000+1000000 Render@3250000+2250000' $ORIGIN
    shows 'gpu.shader.share [pid 812]' '2000000=22.5 3250000=87.25 6000000=0 7250000=0' $ORIGIN
    shows 'jobs [pid 812]' '2200000=3 4200000=1 6200000=0' $ORIGIN
}

@test "ovrgpuprofiler's blocks are seconds, and a failed read is a gap" {
    merge_at_origin "$SEEDS/ovrgpuprofiler/synthetic.txt"
    shows gpu.utilization '0=52.125 1000000000=64 2000000000=70.25 3000000000=0' $ORIGIN
    shows gpu.vertex.fetch.stall '0=1.5 1000000000=0 2000000000=2.75 3000000000=0' $ORIGIN
    run -0 --separate-stderr "$CBRIDGE" export "$SEEDS/ovrgpuprofiler/synthetic.txt" \
        --metrics gpu.vertex.fetch.stall --format jsonl
    [ "$(jq -sc 'map(.value)' <<<"$output")" = '[1.5,2.75]' ]
}

@test "PVRTune's counters are matched by column name" {
    merge_at_origin "$SEEDS/pvrtune/synthetic.csv"
    shows gpu.queue.fragment.busy '0=40 500000000=75.5 1000000000=15 1500000000=0' $ORIGIN
    shows gpu.activity '0=40 500000000=75.5 1000000000=35.25 1500000000=0' $ORIGIN
    shows gpu.clock.frequency '0=600000000 500000000=800000000 1000000000=800000000 1500000000=0' $ORIGIN
    shows gpu.fragment.rejected '0=25.25 500000000=30 1000000000=12.5 1500000000=0' $ORIGIN
}

@test "PVRTune's timing events become tiler and renderer stages" {
    merge_at_origin "$SEEDS/pvrtune_timing/synthetic.csv"
    stages_are 'Tiler@1000000+400000 Renderer@1450000+1650000 Tiler@2000000+600000 Renderer@3100000+900000' $ORIGIN
}

@test "a skipped row is reported with its line" {
    sed '7s/^4.01/later/' "$SEEDS/streamline/synthetic.csv" >damaged.csv
    run -0 "$CBRIDGE" normalize damaged.csv -o out.pftrace
    contains "$output" 'line 7'
    contains "$output" '"later" is not a time'
}
