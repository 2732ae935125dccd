#!/usr/bin/env bats
load ../support/common
load ../support/merging

setup() {
    common_setup
    py <<'PY'
trace("trace.pftrace", counter([10, 20.5, 30], period=100 * MS) + stages([(0, 50 * MS, "Render")]))
qprof("dsp.txt", 1_700_000_000_000_000_001, 100 * MS, dsp=[10, 20], ddr=[0.1, 2500])
PY
}

names() {
    "$CBRIDGE" export -q "$@" | tail -n +2 | cut -d, -f3 | LC_ALL=C sort -u | paste -sd'|'
}

@test "a trace gives its metrics, normalized or not" {
    run -0 --separate-stderr "$CBRIDGE" export trace.pftrace
    [ "$output" = "timestamp_ns,duration_ns,metric,instance,value,unit,vendor,fidelity,reliability
1000000000000,50000000,gpu.activity,,100,%,,approximate,
1000000000000,50000000,gpu.stage.share,fragment,100,%,,approximate,
1000000000000,100000000,gpu.utilization,,10,%,adreno,approximate,
1000100000000,100000000,gpu.utilization,,20.5,%,adreno,approximate,
1000200000000,100000000,gpu.utilization,,30,%,adreno,approximate," ]
    "$CBRIDGE" normalize trace.pftrace -o out.pftrace
    [ "$("$CBRIDGE" export out.pftrace | sort)" = "$(sort <<<"$output")" ]
}

@test "JSON Lines keep nanoseconds, and an export gives the same rows as its trace" {
    "$CBRIDGE" export dsp.txt --instance adsp --format jsonl -o direct.jsonl
    "$CBRIDGE" normalize dsp.txt --instance adsp -o out.pftrace
    "$CBRIDGE" export out.pftrace --format jsonl | sort | diff - <(sort direct.jsonl)
    py <<'PY'
rows = [json.loads(line) for line in open("direct.jsonl")]
assert len(rows) == 4, rows
assert {"timestamp_ns": 1_700_000_000_100_000_001, "duration_ns": 100 * MS, "metric": "ddr.throughput",
        "instance": "adsp", "value": 2.5e9, "unit": "B/s", "vendor": "qcom_dsp", "fidelity": "exact",
        "reliability": None} in rows, rows
PY
}

@test "--metrics takes names, globs, sets and vendors' names" {
    [ "$(names trace.pftrace --metrics 'gpu.stage.*, gpu % utilization')" = "GPU % Utilization|gpu.stage.share" ]
    [ "$(names trace.pftrace --metrics overview)" = "gpu.activity|gpu.utilization" ]
    [ "$(names trace.pftrace --metrics 'gpu.stage.share [fragment]')" = "gpu.stage.share" ]
    [ "$(names dsp.txt --metrics 'QDSP6 Utilization')" = "QDSP6 utilization" ]
    refuses 1 'did you mean "gpu.utilization"' export trace.pftrace --metrics gpu.utilisation
    refuses 1 "no samples of 'dsp.utilization'; it has gpu.utilization" export trace.pftrace --metrics dsp.utilization
}

@test "--window cuts samples at its ends" {
    run -0 --separate-stderr "$CBRIDGE" export trace.pftrace --window 150ms..220ms
    [ "$(cut -d, -f1,2,5 <<<"$output" | tail -n +2 | xargs)" = \
        "1000150000000,50000000,20.5 1000200000000,20000000,30" ]
    printf '%s\n' 'time (s),jobs' 0,100 1,200 2,300 >jobs.csv
    run -0 --separate-stderr "$CBRIDGE" export jobs.csv --reading jobs=count --stamp start --window 1s..1.25s
    [ "$(cut -d, -f3,5 <<<"$output" | tail -n +2 | paste -sd'|')" = "jobs,50|jobs per second,200" ]
    refuses 1 "outside" export trace.pftrace --window 9s..10s
    refuses 1 "needs a Perfetto trace" export dsp.txt --window jank
    refuses 2 "--window" export trace.pftrace --window soon
}

@test "no name turns into a formula, or breaks its row" {
    printf '%s\n' 'time (s),=1+1,"@a,""b"""' 1,-1,2 2,-3,4 >names.csv
    "$CBRIDGE" export names.csv --instance '+cmd' -o rows.csv
    "$CBRIDGE" export names.csv --format jsonl -o rows.jsonl
    py <<'PY'
import csv
rows = [(r["metric"], r["instance"], r["value"]) for r in csv.DictReader(open("rows.csv"))]
assert rows[1:3] == [("'@a,\"b\"", "'+cmd", "2"), ("'=1+1", "'+cmd", "-3")], rows
assert {json.loads(line)["metric"] for line in open("rows.jsonl")} == {"=1+1", '@a,"b"'}
PY
}

@test "the real trace's rows give trace_processor's means" {
    need_shared
    "$CBRIDGE" export "$ADRENO_TRACE" -o rows.csv
    py <<'PY'
import csv
for metric, mean in [("gpu.texture.filter.linear", 1.590637353), ("gpu.vertex.fetch.stall", 0.017773452)]:
    rows = [(int(r["duration_ns"]), float(r["value"])) for r in csv.DictReader(open("rows.csv")) if r["metric"] == metric]
    assert len(rows) == 5781
    assert abs(sum(ns * value for ns, value in rows) / sum(ns for ns, _ in rows) - mean) < 1e-9
PY
}

@test "a table's GPU Frequency is not taken for Mesa's count of cycles in Hz" {
    printf 'time_ms,GPU Frequency,GPU %% Utilization\n0,800,10\n10,800,20\n20,800,30\n' >table.csv
    run -0 "$CBRIDGE" export table.csv --vendor adreno
    lacks "$output" gpu.cycle.rate
    run -0 "$CBRIDGE" export table.csv --unit 'GPU Frequency=MHz' --metrics gpu.clock.frequency
    contains "$output" 800000000
}

@test "nothing to write is an error" {
    py <<<'trace("bare.pftrace", instants("go", 0, S))'
    refuses 1 "has no GPU counters" export bare.pftrace -o out.csv
    [ ! -e out.csv ]
    refuses 2 "csv|jsonl" export trace.pftrace --format xml
}

# rows FILE ARGUMENT...: the start in ms, metric, instance, value and vendor of each row.
rows() {
    "$CBRIDGE" export -q "$@" | tail -n +2 | cut -d, -f1,3-5,7 | sed 's/000000,/,/' | xargs -d'\n'
}

@test "a table that mixes vendors gives the metrics of each" {
    printf '%s\n' 'time_ms,GPU % Utilization,Renderer active,GPU active cycles,Fan' \
        200,10,5,1000,1 300,11,6,3000,2 400,12,7,5000,3 >mixed.csv
    run -0 rows mixed.csv --input-format csv --window 100ms..200ms
    contains "$output" "200,gpu.utilization,,11,adreno"
    contains "$output" "200,gpu.queue.fragment.busy,,6,powervr"
    contains "$output" "200,gpu.cycle.rate,,30000,mali"
    contains "$output" "200,Fan,,2,"
    run -0 --separate-stderr rows mixed.csv --vendor adreno --metrics 'gpu.*'
    [ "$output" = "100,gpu.utilization,,10,adreno 200,gpu.utilization,,11,adreno 300,gpu.utilization,,12,adreno" ]
}

@test "two vendors' values of one metric are told apart" {
    printf '%s\n' 'time_ms,Clocks / Second,% Shaders Busy,GPU active cycles' 200,7,1,1 300,7,1,1 400,7,1,1 >mixed.csv
    run -0 rows mixed.csv --metrics gpu.cycle.rate --window 0ms..100ms
    [ "$output" = "100,gpu.cycle.rate,,7,adreno 100,gpu.cycle.rate,mali,10,mali" ]
}

@test "a telling name maps among many; a common one asks for --vendor or --device, and either maps it" {
    printf '%s\n' 'time_ms,GPU % Utilization,a,b,c,d' 200,10,1,1,1,1 300,11,1,1,1,1 >rig.csv
    run -0 --separate-stderr rows rig.csv --metrics 'gpu.*'
    [ "$output" = "100,gpu.utilization,,10,adreno 200,gpu.utilization,,11,adreno" ]
    sed -i 's|GPU % Utilization|Preemptions / second|' rig.csv
    run -0 "$CBRIDGE" export rig.csv
    contains "$output" "adreno has a counter of this name"
    for flag in --vendor=adreno --device=adreno-660; do
        run -0 --separate-stderr rows rig.csv "$flag" --metrics 'gpu.*'
        [ "$output" = "100,gpu.preemption.rate,,10,adreno 200,gpu.preemption.rate,,11,adreno" ]
    done
}

@test "a count gives no rate over a length that is only assumed, and is still written" {
    printf '%s\n' 'time_ms,GPU active cycles' 200,1000 >one.csv
    run -0 --separate-stderr rows one.csv
    [ "$output" = "199,GPU active cycles,,1000,mali" ]
    printf '%s\n' 'time_ms,GPU active cycles' 200,1000 300,3000 >two.csv
    run -0 --separate-stderr rows two.csv
    [ "$output" = "200,gpu.cycle.rate,,30000,mali" ]
}

@test "a table of GPU and DSP counters needs no flag" {
    printf '%s\n' 'time_ms,GPU % Utilization,QDSP Clock (MHz)' 200,10,800 300,11,900 >soc.csv
    run -0 --separate-stderr rows soc.csv --window 0ms..100ms
    [ "$output" = "100,dsp.clock.frequency,,800000000,qcom_dsp 100,gpu.utilization,,10,adreno" ]
}

@test "an exported table is read back at its own times" {
    "$CBRIDGE" export -q trace.pftrace --metrics gpu.utilization -o table.csv
    run -0 --separate-stderr "$CBRIDGE" export -q table.csv
    [ "$(cut -d, -f1,2,5 <<<"$output")" = "$(cut -d, -f1,2,5 table.csv)" ]
    [ -z "$stderr" ]
}
