#!/usr/bin/env bats
# normalize and merge: each source's values and times, labels, replacement and bad input.
load ../support/common
load ../support/merging

setup() {
    common_setup
    py <<'PY'
plain_trace("trace.pftrace")
qprof("dsp.txt", 5 * S, 100 * MS, dsp=[10, 20, 30], clock=[800, 800, 1000], ddr=[1.5, 2500, 0])
qprof("other.txt", 5 * S, 100 * MS, dsp=[70, 80, 90])
PY
}

@test "Qualcomm text lands at its offset, in base units, beside its own counters" {
    need_shared
    run -0 "$CBRIDGE" merge trace.pftrace dsp.txt --align offset:995.25s -o out.pftrace
    contains "$output" "dsp.utilization"
    contains "$output" "aligned by offset:995.25s"
    py <<'PY'
shown, start = Shown("out.pftrace"), T0 + 250 * MS
shown.holds("dsp.utilization", start, 100 * MS, [10, 20, 30])
shown.holds("dsp.clock.frequency", start, 100 * MS, [8e8, 8e8, 1e9])
shown.holds("ddr.throughput", start, 100 * MS, [1.5e6, 2.5e9, 0])
shown.holds("QDSP Clock", start, 100 * MS, [800, 800, 1000])
shown.holds("gpu.utilization", T0, 100 * MS, [50] * 20)
assert shown.tracks["ddr.throughput"]["unit"] == "B/s"
assert shown.tracks["ddr.throughput"]["parent"] == "ddr"
PY
}

@test "Qualcomm CSV and trace events land like the text" {
    need_shared
    printf '%s\n' 'Timestamp,Metric ID,Metric Name,Value' \
        '1100000000,4098,QDSP6 Utilization,10' '1200000000,4098,QDSP6 Utilization,20' >dsp.csv
    cat >dsp.json <<'JSON'
{"traceEvents": [{"ph": "C", "name": "QDSP6 Utilization", "ts": 1100000, "args": {"value": 30}},
                 {"ph": "C", "name": "QDSP6 Utilization", "ts": 1200000, "args": {"value": 40}}]}
JSON
    "$CBRIDGE" merge trace.pftrace --instance a --time-unit ns dsp.csv --instance b dsp.json \
        --align offset:1000s -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("dsp.utilization [a]", T0 + S, 100 * MS, [10, 20])
shown.holds("dsp.utilization [b]", T0 + S, 100 * MS, [30, 40])
PY
}

@test "Snapdragon's realtime CSV lands by its wall clock, per process where it says so" {
    need_shared
    cat >sdp.csv <<'CSV'
Process,Category,Metric,Timestamp,TimestampRaw,Value
Global,GPU Memory Stats,Read Total (Bytes/sec),0,1700000000300000,1000000
com.example.app,GPU Shader Processing,% Shaders Busy[4321],1200,1700000000301200,63.25
Global,GPU Memory Stats,Read Total (Bytes/sec),50000,1700000000350000,3000000
com.example.app,GPU Shader Processing,% Shaders Busy[4321],51200,1700000000351200,64
CSV
    run -0 "$CBRIDGE" merge trace.pftrace sdp.csv -o out.pftrace
    contains "$output" "aligned by clock:realtime"
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("gpu.memory.read.throughput", T0 + 250 * MS, 50 * MS, [1e6, 3e6])
[busy] = [name for name in shown.tracks if name.startswith("gpu.shader.share [com.example.app")]
shown.holds(busy, T0 + 251_200 * US, 50 * MS, [63.25, 64])
assert shown.tracks[busy]["kind"] == "gpu"
PY
}

@test "Snapdragon's trace CSV gives stages, and activity and shares follow from them" {
    need_shared
    cat >stages.csv <<'CSV'
Process,Group,Process ID,Context ID,Thread ID,Track,Block Name,TimestampStart,TimestampEnd,Value, Extra Data
Process,GPU Stages,4321,0x1,0x2,Surfaces,"Surface [640, 480]",1000,5000,,
Process,GPU Stages,4321,0x1,0x2,Binning,Binning,1000,2000,,
Process,GPU Stages,4321,0x1,0x2,Render,Render,1500,4000,,
Process,GPU Stages,4321,0x1,0x2,Render,Render,8000,9000,,
CSV
    "$CBRIDGE" merge trace.pftrace stages.csv --align offset:1000s -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
at = lambda *points: [(T0 + us * US, value) for us, value in points]
assert sorted(shown.stages) == [(T0 + MS, MS, "Binning"), (T0 + MS, 4 * MS, "Surface [640, 480]"),
                                (T0 + 1500 * US, 2500 * US, "Render"), (T0 + 8 * MS, MS, "Render")]
shown.has_points("gpu.activity", at((1000, 100), (5000, 0), (8000, 100), (9000, 0)))
shown.has_points("gpu.stage.share [vertex]", at((1000, 100), (2000, 0), (9000, 0)))
shown.has_points("gpu.stage.share [fragment]", at((1000, 0), (1500, 100), (4000, 0), (8000, 100), (9000, 0)))
assert "gpu.stage.share [other]" not in shown.tracks
PY
}

@test "ovrgpuprofiler gives one block a second" {
    need_shared
    printf '%s\n' '% Texture Fetch Stall     :      3.125' '% Texture L1 Miss   :   18.500' '' \
        '% Texture Fetch Stall     :      3.250' '% Texture L1 Miss   :   19.000' '' >ovr.txt
    "$CBRIDGE" merge trace.pftrace ovr.txt --align start -o out.pftrace
    py <<<'Shown("out.pftrace").holds("gpu.texture.fetch.stall", T0, S, [3.125, 3.25])'
}

@test "Streamline's counts become rates, and a missing constant is named and then corrected" {
    need_shared
    cat >timeline.csv <<'CSV'
Range: 2 seconds to 3 seconds.

Index (s),Mali Clock:Frequency (Device #0),Mali External Bus Beats:Read beats,Mali GPU Cycles:GPU active
"2,00",800000000,1500000,7200000
"2,01",800000000,1100000,6400000
"2,03",600000000,900000,5100000
CSV
    run -0 "$CBRIDGE" merge trace.pftrace timeline.csv --align offset:998.5s -o first.pftrace
    contains "$output" "--const mali.bus_bytes"
    "$CBRIDGE" merge first.pftrace timeline.csv --align offset:998.5s --const mali.bus_bytes=16 -o out.pftrace
    py <<'PY'
assert "gpu.memory.read.throughput" not in Shown("first.pftrace").tracks
shown, start = Shown("out.pftrace"), T0 + 500 * MS
shown.holds("gpu.cycle.rate", start, 10 * MS, [7.2e8, 6.4e8, 0, 5.1e8])
shown.holds("gpu.memory.read.throughput", start, 10 * MS, [2.4e9, 1.76e9, 0, 1.44e9])
shown.holds("gpu.clock.frequency", start, 10 * MS, [8e8, 8e8, 0, 6e8])
assert shown.tracks["gpu.clock.frequency"]["description"].startswith("Current ")
PY
}

@test "PVRTune gives counters by name, and tiler and renderer stages" {
    need_shared
    printf '%s\n' 'Time (us),Tiler active,Renderer active' 500000,10,60 1000000,20,70 >counters.csv
    printf '%s\n' 'time,event' 100000,ta_start 102000,3d_start 103000,ta_end 109000,3d_end >timing.csv
    "$CBRIDGE" merge trace.pftrace counters.csv timing.csv --align offset:1000s -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("gpu.queue.fragment.busy", T0, 500 * MS, [60, 70])
assert [stage[:2] for stage in shown.stages] == [(T0 + 100 * MS, 3 * MS), (T0 + 102 * MS, 7 * MS)]
shown.has_points("gpu.stage.share [vertex]", [(T0 + 100 * MS, 100), (T0 + 103 * MS, 0), (T0 + 109 * MS, 0)])
PY
}

@test "any table gets in through flags, with nanosecond times" {
    need_shared
    printf '%s\n' 'what;when;how much;where' 'jobs;1,000000001;100;a' 'jobs;1,500000001;130;a' \
        'jobs;2,000000001;190;a' 'heat;1,000000001;41,5;b' 'heat;1,500000001;42;b' >any.csv
    "$CBRIDGE" merge trace.pftrace any.csv --time-column when --time-unit s --name-column 1 \
        --value-column 'how much' --instance-column where --unit 'h*=Cel' --reading jobs=cumulative \
        --stamp start --align offset:999s -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("heat [b]", T0 + 1, 500 * MS, [41.5, 42])
shown.holds("jobs [a]", T0 + 1, 500 * MS, [30, 60])
shown.holds("jobs per second [a]", T0 + 1, 500 * MS, [60, 120])
assert shown.tracks["heat [b]"]["unit"] == "Cel"
PY
}

@test "each instance is mapped in its own units" {
    py <<'PY'
write("dsps.csv", ["time (s),name,value,unit,instance"] + [
    f"{time},QDSP Clock,5,{unit},{dsp}" for time in (1, 2) for dsp, unit in zip("abc", ("MHz", "MHz", "kHz"))])
PY
    run -0 --separate-stderr "$CBRIDGE" export dsps.csv --instance-column instance
    [ "$(tail -n +2 <<<"$output" | cut -d, -f4,5 | sort -u | xargs)" = "a,5000000 b,5000000 c,5000" ]
}

@test "a second trace gives its counters and the stages of each GPU" {
    need_shared
    py <<'PY'
trace("second.pftrace", counter([5, 6, 7], "% Vertex Fetch Stall", start=T0 + S)
      + stages([(S, MS, "Render")]) + stages([(S + 2 * MS, MS, "Compute")], gpu=1))
PY
    "$CBRIDGE" merge trace.pftrace second.pftrace -o first.pftrace
    "$CBRIDGE" merge first.pftrace second.pftrace -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("gpu.vertex.fetch.stall", T0 + S, MS, [5, 6, 7])
shown.holds("% Vertex Fetch Stall", T0 + S, MS, [5, 6, 7])
shown.holds("gpu.activity [gpu1]", T0 + S + 2 * MS, MS, [100])
assert shown.stages == [(T0 + S, MS, "Render"), (T0 + S + 2 * MS, MS, "Compute")]
PY
}

@test "one command merges a GPU export and a DSP export into each real trace" {
    need_shared
    py <<'PY'
snapdragon("gpu.csv", 1634246537143429265 // US * US + S, 50 * MS, [40, 45, 50])
write("mali.csv", ["Index (s),Mali GPU Cycles:GPU active", "0.00,1000000", "0.01,2000000"])
PY
    "$CBRIDGE" merge "$ADRENO_TRACE" --align clock:realtime gpu.csv --align offset:1316792s dsp.txt -o adreno.pftrace
    "$CBRIDGE" merge "$PIXEL_TRACE" --align offset:157480s mali.csv --align offset:157475s dsp.txt -o pixel.pftrace
    py <<'PY'
adreno, pixel = Shown("adreno.pftrace"), Shown("pixel.pftrace")
start = adreno.points("gpu.utilization")[0][0]
assert abs(start - (1316796896497775 + S)) < US  # the snapshots differ by some 50 ns
adreno.holds("gpu.utilization", start, 50 * MS, [40, 45, 50])
adreno.holds("dsp.utilization", 1316797 * S, 100 * MS, [10, 20, 30])
adreno.holds("ddr.throughput", 1316797 * S, 100 * MS, [1.5e6, 2.5e9, 0])
assert adreno.points("gpu.texture.filter.linear") == adreno.points("% Linear Filtered")
assert adreno.points("gpu.vertex.fetch.stall") == adreno.points("% Vertex Fetch Stall")
pixel.holds("gpu.cycle.rate", 157480 * S, 10 * MS, [1e8, 2e8])
pixel.holds("dsp.utilization", 157480 * S, 100 * MS, [10, 20, 30])
PY
}

@test "a trace written in flushed windows loses no merged sample" {
    need_shared
    py <<'PY'
packets = []
for i, packet in enumerate(counter([50] * 2000)):
    packets += [packet] + (traces.end_window(packet[8]) if i % 100 == 99 else [])
trace("long.pftrace", packets)
qprof("long.txt", T0, 7 * MS, dsp=[i % 100 for i in range(280)], gpu=[i % 50 for i in range(280)])
PY
    "$CBRIDGE" merge long.pftrace --instance q long.txt --align offset:0s -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("dsp.utilization [q]", T0, 7 * MS, [i % 100 for i in range(280)])
shown.holds("gpu.utilization [q]", T0, 7 * MS, [i % 50 for i in range(280)])
PY
}

@test "a gap is filler, not the last value held" {
    need_shared
    py <<<'qprof("gap.txt", T0, 10 * MS, dsp=[10, 20, 30] + [None] * 99 + [40, 50])'
    "$CBRIDGE" merge trace.pftrace gap.txt --align offset:0s -o out.pftrace
    py <<'PY'
Shown("out.pftrace").has_points("dsp.utilization", [
    (T0 + ms * MS, value) for ms, value in [(0, 10), (10, 20), (20, 30), (30, 0), (1020, 40), (1030, 50), (1040, 0)]])
PY
    run -0 --separate-stderr "$CBRIDGE" export out.pftrace --metrics dsp.utilization
    [ "$(cut -d, -f5 <<<"$output" | xargs)" = "value 10 20 30 40 50" ]
}

@test "one slow sample of an idle DSP is no gap, but the same step in DDR traffic is" {
    py <<<'values = [10, 20, 30] + [None] * 50 + [1, 50]; qprof("idle.txt", S, 10 * MS, dsp=values, ddr=values)'
    run -0 --separate-stderr "$CBRIDGE" export idle.txt
    contains "$output" "1030000000,510000000,dsp.utilization,,1,"
    contains "$output" "1530000000,10000000,ddr.throughput,,1000000,"
}

@test "normalize makes a trace from an export alone" {
    need_shared
    "$CBRIDGE" normalize --instance adsp dsp.txt -o out.pftrace
    py <<<'Shown("out.pftrace").holds("dsp.utilization [adsp]", 5 * S, 100 * MS, [10, 20, 30])'
}

@test "an export that starts at zero keeps its times and its first value" {
    need_shared
    printf '%s\n' 'time (ms),load,GPU % Utilization' 0,1,5 10,2,6 30,3,7 >zero.csv
    run -0 "$CBRIDGE" normalize zero.csv -o out.pftrace
    contains "$output" "--stamp start"
    py <<'PY'
shown = Shown("out.pftrace")
shown.has_points("load", [(0, 1), (0, 2), (10 * MS, 3), (30 * MS, 0)])
shown.has_points("gpu.utilization", [(0, 5), (0, 6), (10 * MS, 7), (30 * MS, 0)])
PY
    run -0 --separate-stderr "$CBRIDGE" export out.pftrace
    [ "$(tail -n +2 <<<"$output" | cut -d, -f1,3,5 | sort | xargs)" = \
        "0,gpu.utilization,6 0,load,2 10000000,gpu.utilization,7 10000000,load,3" ]

    printf '%s\n' 'time (ms),load' 4,1 14,2 >early.csv
    "$CBRIDGE" normalize early.csv -o out.pftrace
    py <<<'Shown("out.pftrace").has_points("load", [(0, 1), (4 * MS, 2), (14 * MS, 0)])'
}

@test "an export with whole samples before zero is moved, and loses nothing" {
    need_shared
    printf '%s\n' 'time (ms),load' -10,1 0,2 >before.csv
    run -0 "$CBRIDGE" normalize before.csv -o out.pftrace
    contains "$output" "20ms was added to every time"
    py <<<'Shown("out.pftrace").holds("load", 0, 10 * MS, [1, 2])'
}

@test "--device of another vendor serves the export, and leaves the trace's counters mapped" {
    need_shared
    printf '%s\n' 'Index (s),Mali External Bus Beats:Read beats' 0.00,1000 0.01,3000 >mali.csv
    run -0 "$CBRIDGE" merge trace.pftrace mali.csv --align start --device mali-g78 \
        --const mali.bus_bytes=16 -o out.pftrace
    contains "$output" "its counters are adreno's, not mali's"
    [[ $output != *"ids vary"* ]]
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("gpu.utilization", T0, 100 * MS, [50] * 20)
shown.holds("gpu.memory.read.throughput", T0, 10 * MS, [1.6e6, 4.8e6])
PY
}

@test "a trace with one sample says why its metric has no value" {
    py <<<'trace("short.pftrace", counter([]))'
    run -0 "$CBRIDGE" normalize short.pftrace -o out.pftrace
    contains "$output" "no value for gpu.utilization: a counter's first sample only opens its track"
}

@test "compressed, cut-off and nameless traces take a merge, on either side" {
    need_shared
    py <<'PY'
packets = counter([50] * 20, period=100 * MS)
trace("a.gz", packets)
trace("deflated", [traces.deflated(packets)])
trace("zstd", [traces.zstd(packets)])
trace("nameless", packets[1:])
trace("interned", [traces.interned_descriptor({3: ("GPU % Utilization", "%")})]
      + [traces.samples(T0 + i * 100 * MS, {3: 50.0}, iid=1) for i in range(21)])
open("cut", "wb").write(open("trace.pftrace", "rb").read() + b"\x0a\x20half")
PY
    for kind in a.gz deflated zstd nameless interned cut; do
        "$CBRIDGE" merge "$kind" dsp.txt --align start --device adreno-660 -o out.pftrace
        "$CBRIDGE" merge trace.pftrace --instance b "$kind" --device adreno-660 -o second.pftrace
        py <<'PY'
shown = Shown("out.pftrace")
shown.holds("dsp.utilization", T0, 100 * MS, [10, 20, 30])
shown.holds("gpu.utilization", T0, 100 * MS, [50] * 20)
Shown("second.pftrace").holds("gpu.utilization [b]", T0, 100 * MS, [50] * 20)
PY
    done
}

@test "an export as a spreadsheet saves it gives the same samples as a clean one" {
    printf '%s\n' Process,Category,Metric,Timestamp,TimestampRaw,Value \
        'Global,GPU,Read Total (Bytes/sec),0,1700000000300000,1234567.5' \
        'Global,GPU,Read Total (Bytes/sec),1,1700000000350000,' \
        'Global,GPU,Read Total (Bytes/sec),2,1700000000400000,2000000' >clean.csv
    printf '%s\r\n' $'\xef\xbb\xbfMy capture' '' 'VALUE;metric;timestampraw;process;category;timestamp' \
        '2 MB/s;read total (bytes/sec);1700000000400000;Global;GPU;2' ';;;;;' \
        '"1.234.567,5 B/s";read total (bytes/sec);1700000000300000;Global;GPU;0' \
        'NA;read total (bytes/sec);1700000000350000;Global;GPU;1' >saved.csv
    for file in clean saved; do
        "$CBRIDGE" merge trace.pftrace "$file.csv" -o out.pftrace
        run -0 --separate-stderr "$CBRIDGE" export out.pftrace --metrics 'gpu.memory.read.*'
        [ "$(tail -n +2 <<<"$output" | cut -d, -f1,2,5 | xargs)" = \
            "1000250000000,50000000,1234567.5 1000350000000,50000000,2000000" ]
    done
}

@test "a number that could be read two ways is named, and --decimal settles it" {
    printf '%s\n' 'time (s);load' '1;1,234' '2;5' >unsure.csv
    refuses 1 "1,234" normalize unsure.csv -o out.pftrace
    run -0 --separate-stderr "$CBRIDGE" export unsure.csv --decimal ,
    contains "$output" ",1.234,"
    run -0 --separate-stderr "$CBRIDGE" export unsure.csv --decimal .
    contains "$output" ",1234,"
}

@test "normalize derives activity from a trace's own stages, and twice equals once" {
    need_shared
    py <<<'plain_trace("own.pftrace", stages([(6 * MS, 2 * MS, "Blit"), (MS, 2 * MS, "Render"), (2 * MS, 2 * MS, "odd")]))'
    "$CBRIDGE" normalize own.pftrace -o once.pftrace
    "$CBRIDGE" normalize once.pftrace -o out.pftrace
    cmp once.pftrace out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
at = lambda *points: [(T0 + ms * MS, value) for ms, value in points]
shown.has_points("gpu.activity", at((1, 100), (4, 0), (6, 100), (8, 0)))
shown.has_points("gpu.stage.share [transfer]", at((1, 0), (6, 100), (8, 0)))
shown.has_points("gpu.stage.share [other]", at((1, 0), (2, 100), (4, 0), (8, 0)))
assert len(shown.stages) == 3
PY
}

@test "merging again replaces, keeps every original packet, and records the source" {
    "$CBRIDGE" merge trace.pftrace dsp.txt --align start -o wrong.pftrace
    "$CBRIDGE" merge wrong.pftrace --instance adsp dsp.txt --align offset:996s -o out.pftrace
    run -0 --separate-stderr "$CBRIDGE" export out.pftrace --metrics dsp.utilization
    [ "${#lines[@]}" = 4 ]
    [ "${lines[1]}" = "1001000000000,100000000,dsp.utilization,adsp,10,%,qcom_dsp,exact," ]
    py <<'PY'
assert originals("out.pftrace") == traces.read("trace.pftrace")
[source] = [s for s in manifest("out.pftrace")["sources"] if not s["normalized"]]
assert (source["name"], source["format"]) == ("dsp.txt", "qprof-text"), source
assert source["options"] == [{"name": "instance", "value": "adsp"}], source
assert source["alignment"] == {"how": "offset:996s", "offset_ns": str(996 * S)}, source
PY
}

@test "--no-normalize adds only the export" {
    "$CBRIDGE" merge trace.pftrace dsp.txt --align start --no-normalize -o out.pftrace
    py <<<'assert [s["name"] for s in manifest("out.pftrace")["sources"]] == ["dsp.txt"]'
}

@test "series that cannot be told apart are refused until they are labelled" {
    refuses 1 "--instance" merge trace.pftrace dsp.txt other.txt --align start -o out.pftrace
    refuses 1 "same content" merge trace.pftrace dsp.txt dsp.txt --align start -o out.pftrace
    cat dsp.txt other.txt >both.txt
    refuses 1 "--instance" merge trace.pftrace both.txt --align start -o out.pftrace
    "$CBRIDGE" merge trace.pftrace dsp.txt --align start -o one.pftrace
    refuses 1 "--instance" merge one.pftrace other.txt --align start -o out.pftrace
    "$CBRIDGE" merge trace.pftrace --instance adsp dsp.txt --instance cdsp other.txt --align start -o out.pftrace
    run -0 --separate-stderr "$CBRIDGE" export out.pftrace --metrics dsp.utilization
    [ "$(tail -n +2 <<<"$output" | cut -d, -f4,5 | sort | xargs)" = \
        "adsp,10 adsp,20 adsp,30 cdsp,70 cdsp,80 cdsp,90" ]
}

@test "one metric from several tools gets a track for each" {
    need_shared
    py <<<'qprof("gpu.txt", T0, 100 * MS, gpu=[1, 2]); snapdragon("gpu.csv", WALL, 100 * MS, [3, 4])'
    "$CBRIDGE" merge trace.pftrace --align clock:realtime gpu.csv --align offset:0s gpu.txt -o out.pftrace
    py <<'PY'
shown = Shown("out.pftrace")
shown.holds("gpu.utilization", T0, 100 * MS, [50] * 20)
shown.holds("gpu.utilization [gpu.txt]", T0, 100 * MS, [1, 2])
shown.holds("gpu.utilization [gpu.csv]", T0, 100 * MS, [3, 4])
PY
}

@test "skipped rows, unknown counters and implausible values are reported" {
    printf '%s\n' 'time (ms),GPU % Utilization,Mystery' 10,50,1 soon,1,1 20,5000,2 later,2,2 >table.csv
    run -0 "$CBRIDGE" merge trace.pftrace table.csv --vendor adreno --align start -o out.pftrace
    contains "$output" "skipped 2 rows; the first is line 3"
    contains "$output" "outside its plausible range"
    contains "$output" "not mapped: 'Mystery': not in the catalog"
}

@test "a counter without a known unit names --unit, which then maps it" {
    printf '%s\n' 'Time (us),Tiler active,GPU clock speed' 500000,10,600 1000000,20,700 >pvr.csv
    run -0 "$CBRIDGE" export pvr.csv
    contains "$output" "no value for gpu.clock.frequency"
    contains "$output" "--unit"
    run -0 "$CBRIDGE" export pvr.csv --unit 'GPU clock speed=MHz'
    contains "$output" "gpu.clock.frequency,,600000000,Hz"
}

@test "an input can be a pipe, and the output standard output" {
    "$CBRIDGE" merge trace.pftrace - --align start -o - <dsp.txt >out.pftrace
    run -0 --separate-stderr "$CBRIDGE" export - --metrics dsp.utilization <out.pftrace
    [ "${#lines[@]}" = 4 ]
    rm out.pftrace
    refuses 2 "only one input" merge - - -o out.pftrace </dev/null
}

@test "bad input names its cause and writes nothing" {
    : >void
    echo "Dear diary" >prose.txt
    echo "time (s),load" >header.csv
    printf '%s\n' 'time (s),load' 0,1 1700000000,2 >ages.csv
    refuses 1 "missing.txt" merge trace.pftrace missing.txt -o out.pftrace
    refuses 1 "empty" merge trace.pftrace void -o out.pftrace
    refuses 1 "empty" normalize void -o out.pftrace
    refuses 1 "prose.txt: not a Perfetto trace, nor an export" normalize prose.txt -o out.pftrace
    refuses 1 "Name the trace before" merge dsp.txt trace.pftrace -o out.pftrace
    refuses 1 "header.csv" normalize header.csv -o out.pftrace
    refuses 1 "over a year" normalize ages.csv -o out.pftrace
    refuses 1 "none of its counters" normalize dsp.txt --unit nothing=Hz -o out.pftrace
    refuses 1 "--input-format csv" normalize dsp.txt --vendor mali -o out.pftrace
    refuses 1 "nowhere/out.pftrace" normalize dsp.txt -o nowhere/out.pftrace
}

@test "an output that cannot be finished is not left behind" {
    py <<<'qprof("long.txt", S, MS, dsp=[1] * 2000)'
    ulimit -f 8
    refuses 1 "out.pftrace" normalize long.txt -o out.pftrace
    refuses 1 "out.csv" export long.txt -o out.csv
    [ ! -e out.csv ]
}

@test "an output that is an input is refused, and the input is kept" {
    before=$(cat trace.pftrace dsp.txt | cksum)
    ln -s trace.pftrace link
    for target in trace.pftrace ./dsp.txt link; do
        run ! "$CBRIDGE" merge trace.pftrace dsp.txt --align start -o "$target"
        contains "$output" "input"
    done
    run ! "$CBRIDGE" normalize trace.pftrace -o trace.pftrace
    run ! "$CBRIDGE" export dsp.txt -o dsp.txt
    [ "$(cat trace.pftrace dsp.txt | cksum)" = "$before" ]
}

@test "wrong usage exits 2" {
    refuses 2 "-o FILE" merge trace.pftrace dsp.txt
    refuses 2 "-o FILE" normalize dsp.txt
    refuses 2 "no export follows --instance" merge trace.pftrace dsp.txt other.txt --instance a -o out.pftrace
    refuses 2 "twice" merge trace.pftrace --instance a --instance b dsp.txt -o out.pftrace
    refuses 2 "qprof-text" normalize dsp.txt --input-format xls -o out.pftrace
    refuses 2 "adreno" normalize dsp.txt --vendor acme -o out.pftrace
    refuses 2 "does not apply" normalize trace.pftrace --time-unit ms -o out.pftrace
    for flag in --time-unit=days --decimal=x --stamp=middle --unit=Hz --unit=a=furlongs --reading=a=b; do
        refuses 2 "${flag%%=*}" normalize dsp.txt "$flag" -o out.pftrace
    done
}
