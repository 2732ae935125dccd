#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load ../support/common
load ../support/configs

ids() {
    run --separate-stderr "$CBRIDGE" config --format ids "$@"
}

config() {
    run --separate-stderr "$CBRIDGE" config "$@"
}

@test "the real Adreno trace gives 3,145" {
    need_shared
    ids --device "$ADRENO_TRACE" --metrics gpu.memory.read.throughput,gpu.utilization
    [ "$status" = 0 ]
    [ "$output" = 3,145 ]
    [ "$stderr" = "" ]
}

@test "ids follow the real descriptor when it is shuffled" {
    need_shared
    for seed in 1 2 3; do
        expected=$(
            python3 - "$seed" <<'PY'
import os, pb, random, sys
for packet in pb.packets(open(os.environ["ADRENO_TRACE"], "rb").read()):
    event = pb.decode(pb.decode(packet).get(52, [b""])[0])
    if 1 in event:
        specs = [pb.decode(spec) for spec in pb.decode(event[1][0])[1]]
ids = [spec[1][0] for spec in specs]
random.Random(sys.argv[1]).shuffle(ids)
for spec, id in zip(specs, ids):
    spec[1] = id
open("shuffled.pftrace", "wb").write(pb.trace([{8: 1, 52: {1: {1: specs}}}]))
wanted = (b"GPU % Utilization", b"Read Total (Bytes/sec)")
print(*sorted(spec[1] for spec in specs if spec[2][0] in wanted), sep=",")
PY
        )
        ids --device shuffled.pftrace --metrics gpu.memory.read.throughput,gpu.utilization
        [ "$expected" != 3,145 ]
        [ "$output" = "$expected" ]
    done
}

@test "a built-in profile warns, and one without ids says to probe" {
    ids --device adreno-660 --metrics gpu.memory.read.throughput,gpu.utilization
    [ "$output" = 3,145 ]
    contains "$stderr" "ids vary by driver"
    ids --device adreno-740 --metrics gpu.memory.read.throughput
    [ "$status" = 1 ]
    contains "$stderr" "cbridge probe"
    config --device ovrgpuprofiler-quest-3 --metrics '*'
    [ "$status" = 1 ]
    contains "$stderr" "not Perfetto's"
}

@test "text names each id, the device and its exact sources" {
    dump phone.dump adreno
    config --device phone.dump --metrics gpu.utilization --period 2ms --duration 5s
    [ "$status" = 0 ]
    contains "$output" 'for phone.dump'
    contains "$output" 'name: "gpu.counters.lab"'
    contains "$output" 'name: "gpu.renderstages.lab"'
    contains "$output" 'counter_ids: 11  # "GPU % Utilization" -> gpu.utilization'
    contains "$output" 'counter_period_ns: 2000000'
    contains "$output" 'duration_ms: 5000'
}

@test "binary has Perfetto's field numbers, and counters a buffer of their own" {
    dump phone.dump adreno
    config --device phone.dump --metrics gpu.memory.total.throughput --format binary -o c.pb
    python3 - <<'PY'
import pb
config = pb.decode(open("c.pb", "rb").read())
sources = {s[1][0]: s for s in (pb.decode(pb.decode(x)[1][0]) for x in config[2])}
counters = sources.pop(b"gpu.counters.lab")
assert pb.decode(counters[108][0]) == {1: [1000000], 2: [12, 13]}
assert counters[2] == [len(config[1]) - 1]
assert counters[2] not in [source.get(2) for source in sources.values()]
assert pb.decode(config[1][-1])[4] == [2] and config[3] == [10000]
PY
}

@test "the counter buffer grows with count, rate and duration, and then goes to the file" {
    size() {
        "$CBRIDGE" config --device adreno-660 "$@" 2>/dev/null | sed -n 's/.*size_kb: //p' | tail -1
    }
    base=$(size --metrics overview)
    [ "$(size --metrics '*')" -gt "$base" ]
    [ "$(size --metrics overview --period 100us)" -gt "$base" ]
    [ "$(size --metrics overview --duration 60s)" -gt "$base" ]
    # The real trace takes 56 bytes for each sample of two counters.
    [ "$(size --metrics 106,141 --duration 10min)" -gt $((600000 * 56 / 1024)) ]
    config --device adreno-660 --metrics '*' --duration 60min
    contains "$output" "write_into_file: true"
    contains "$output" "size_kb: 262144"
    config --device adreno-660 --period 10ns
    [ "$status" = 1 ]
    contains "$stderr" "raise --period"
}

@test "presets differ as documented" {
    dump phone.dump adreno
    config --device phone.dump --preset baseline_jank
    contains "$output" frametimeline
    lacks "$output" gpu.renderstages
    lacks "$output" gpu.counters
    config --device phone.dump --preset gpu_suspect_short
    contains "$output" gpu.renderstages.lab
    contains "$output" collect_power_rails
    contains "$output" gpu_mem/gpu_mem_total
    lacks "$output" gpu.counters
    config --device phone.dump --preset baseline_jank --metrics gpu.utilization
    contains "$output" "counter_ids: 11"
    config --device phone.dump --preset fastest
    [ "$status" = 2 ]
    contains "$stderr" "baseline_jank, gpu_counter_lab, gpu_suspect_short"
}

@test "fields follow the device's Perfetto" {
    dump old.dump adreno 'version="Perfetto v45.0 (abc)"'
    dump new.dump adreno 'version="Perfetto v49.0"'
    config --device old.dump --preset gpu_suspect_short
    lacks "$output" gpufreq_period_ms
    lacks "$output" thermal_period_ms
    contains "$output" devfreq_period_ms
    contains "$stderr" "Perfetto v45 does not know them: cpuidle_period_ms, gpufreq_period_ms"
    config --device new.dump --preset gpu_suspect_short
    contains "$output" gpufreq_period_ms
    contains "$output" thermal_period_ms
}

@test "what the device lacks is left out and reported" {
    dump bare.dump none source=None stages=None 'system=["linux.ftrace"]' 'atrace=["gfx"]'
    config --device bare.dump --preset gpu_suspect_short
    [ "$status" = 0 ]
    for name in android.power gpu.renderstages frametimeline binder_driver; do
        lacks "$output" "$name"
        contains "$stderr" "$name"
    done
    config --device bare.dump
    [ "$status" = 0 ]
    contains "$stderr" "GPU counters are left out"
    config --device bare.dump --metrics gpu.utilization
    [ "$status" = 1 ]
    contains "$stderr" "no gpu.counters data source"
}

@test "named outright is an error, from a set or glob a warning, and nothing an error" {
    dump phone.dump adreno
    ids --device phone.dump --metrics gpu.utilization,gpu.cycle.rate -o out.ids
    [ "$status" = 1 ]
    contains "$stderr" "gpu.cycle.rate needs"
    contains "$stderr" "Clocks / Second"
    [ ! -e out.ids ]
    ids --device phone.dump --metrics bandwidth
    [ "$output" = 11,12,13 ]
    contains "$stderr" "warning: left out of bandwidth"
    ids --device phone.dump --metrics bandwidth,gpu.memory.bus.share
    [ "$status" = 1 ]
    ids --device phone.dump --metrics 'gpu.texture.filter.*'
    [ "$output" = 14,15 ]
    for nothing in 'gpu.primitive.*' 'zzz*' ',' ''; do
        ids --device phone.dump --metrics "$nothing"
        [ "$status" = 1 ]
        contains "$stderr" "nothing is selected"
    done
    ids --device phone.dump --metrics gpu.utilisation
    [ "$status" = 1 ]
    contains "$stderr" 'did you mean "gpu.utilization"'
    ids --device phone.dump --metrics gpu.utilization,dsp.utilization
    [ "$status" = 1 ]
    contains "$stderr" "--format qprof"
}

@test "terms are read as people type them" {
    dump phone.dump adreno
    ids --device phone.dump --metrics ' GPU.Utilization , read total (bytes/sec),' --metrics 0x12
    [ "$output" = 11,12,18 ]
    ids --device phone.dump --metrics '*Filtered'
    [ "$output" = 14,15 ]
}

@test "a formula pulls in its inputs, and a missing constant only warns" {
    dump mali.dump mali
    ids --device mali.dump --metrics gpu.memory.total.throughput
    [ "$output" = 2,3 ]
    contains "$stderr" "mali.bus_bytes"
    ids --device mali.dump --metrics gpu.memory.total.throughput --const mali.bus_bytes=16
    [ "$stderr" = "" ]
}

@test "on an unknown GPU, names, globs and default still work" {
    dump odd.dump strange 'defaults=[8,9]'
    ids --device odd.dump --metrics 'Warp Wobble'
    [ "$output" = 7 ]
    ids --device odd.dump --metrics 'warp*' --metrics 'Flux, filtered'
    [ "$output" = 7,8,9 ]
    ids --device odd.dump --metrics default
    [ "$output" = 8,9 ]
    ids --device odd.dump
    [ "$output" = 8,9 ]
    ids --device odd.dump --metrics Twin
    [ "$status" = 1 ]
    contains "$stderr" "ambiguous: ids 20, 21"
    ids --device odd.dump --metrics gpu.utilization
    [ "$status" = 1 ]
}

@test "--select names needs the descriptor's flag and Perfetto v55" {
    dump yes.dump adreno names=1
    dump no.dump adreno
    dump old.dump adreno names=1 'version="Perfetto v54.0"'
    dump twins.dump strange names=1
    config --device yes.dump --metrics gpu.utilization --select names
    contains "$output" 'counter_names: "GPU % Utilization"'
    lacks "$output" counter_ids
    config --device no.dump --metrics gpu.utilization --select names
    [ "$status" = 1 ]
    contains "$stderr" supports_counter_names
    config --device old.dump --metrics gpu.utilization --select names
    contains "$stderr" "need v55"
    config --device twins.dump --metrics 20 --select names
    contains "$stderr" "may select other counters"
}

@test "the period is checked against the device" {
    dump phone.dump adreno 'period=(2000000,100000000)'
    for period in 1ms 1s; do
        config --device phone.dump --period $period
        [ "$status" = 1 ]
        contains "$stderr" "from 2ms to 100ms"
    done
    config --device phone.dump
    contains "$output" "counter_period_ns: 2000000"
    for period in 5 -2ms 0ms soon 20s; do
        config --device phone.dump --period $period
        [ "$status" = 2 ]
    done
}

@test "passes keep a metric's inputs together" {
    dump phone.dump adreno 'blocks=[("memory",2,[11,12,13,14])]'
    request=(--device phone.dump --metrics 'gpu.utilization,gpu.memory.total.throughput,14')
    ids "${request[@]}"
    [ "$output" = $'12,13\n11,14' ]
    ids "${request[@]}" --pass 2
    [ "$output" = 11,14 ]
    for format in text binary json; do
        config "${request[@]}" --format $format
        [ "$status" = 2 ]
        contains "$stderr" "--pass N"
    done
    config "${request[@]}" --pass 3
    [ "$status" = 2 ]
    config "${request[@]}" -o lab.pbtxt
    [ ! -e lab.pbtxt ]
    contains "$(cat lab.pass2.pbtxt)" "pass 2 of 2"
    "$CBRIDGE" explain lab.pass1.pbtxt --device phone.dump --expect gpu.memory.total.throughput
    dump tight.dump adreno 'blocks=[("memory",1,[12,13])]'
    ids --device tight.dump --metrics gpu.memory.total.throughput
    [ "$status" = 1 ]
    contains "$stderr" "2 counters of block memory"
}

@test "Mesa's producers get no counter_ids" {
    dump panfrost.dump none 'source="gpu.counters.panfrost"'
    for device in freedreno-a6xx panfrost.dump; do
        config --device $device --metrics gpu.cycle.rate
        [ "$status" = 0 ]
        contains "$output" gpu_counter_config
        lacks "$output" counter_ids
        contains "$stderr" "counter_ids is left out"
    done
}

@test "JSON holds the config, what it gives and what it leaves out" {
    dump phone.dump adreno stages=None
    config --device phone.dump --metrics 'gpu.utilization,gpu.cycle.*' --format json
    json_is "$output" 'j["counters"]' \
        '[{"id": 11, "name": "GPU % Utilization", "unit": "%", "metrics": ["gpu.utilization"]}]'
    json_is "$output" 'j["config"]["data_sources"][-1]["config"]["gpu_counter_config"]' \
        '{"counter_period_ns": 1000000, "counter_ids": [11]}'
    json_is "$output" '[x["name"] for x in j["left_out"]]' '["gpu_renderstages", "gpu.cycle.rate"]'
}

@test "users' and devices' text stays text in every format" {
    export APP=$'a"b\\ } #c\nduration_ms: 1 é'
    dump $'new\nline.dump' adreno 'extra={30: ("Two\nlines", None, None)}'
    request=(--device $'new\nline.dump' --metrics 30 --app "$APP")
    config "${request[@]}" -o c.pbtxt
    contains "$(cat c.pbtxt)" 'atrace_apps: "a\"b\\ } #c\012duration_ms: 1 \303\251"'
    "$CBRIDGE" explain c.pbtxt --device $'new\nline.dump'
    config "${request[@]}" --format binary -o c.pb
    config "${request[@]}" --format json -o c.json
    python3 - <<'PY'
import json, os, pb, re
app = os.environ["APP"]
sources = [pb.decode(source) for source in pb.decode(open("c.pb", "rb").read())[2]]
assert pb.decode(pb.decode(sources[0][1][0])[100][0])[3] == [app.encode()]
[pattern] = [source[3][0].decode() for source in sources if 3 in source]
assert re.fullmatch(pattern, app + ":remote")
ftrace = json.load(open("c.json"))["config"]["data_sources"][0]["config"]["ftrace_config"]
assert ftrace["atrace_apps"] == [app]
PY
}

@test "qprof needs no device, and warns until it has the device's capabilities" {
    config --format qprof --metrics dsp.utilization,gpu.utilization,qcom:0x1001 --duration 5s
    [ "$status" = 0 ]
    contains "$output" "--metric-id-list 4097 4098 4865 "
    contains "$output" "profiler:proc-gpu-specific-metrics"
    contains "$output" "--profile-time 5 "
    contains "$stderr" "warning"
    echo profiler:cdsp-dsp-metrics >listed.txt
    for listed in cdsp-dsp-metrics listed.txt; do
        config --format qprof --metrics dsp.utilization --capabilities $listed
        contains "$output" "--capabilities-list profiler:cdsp-dsp-metrics --metric-id-list 4098 "
        [ "$stderr" = "" ]
    done
    config --format qprof --metrics ddr.throughput --capabilities cdsp-dsp-metrics
    [ "$status" = 1 ]
    contains "$stderr" "ddr.throughput is in none of the profiler's capabilities"
}

@test "qprof follows --os" {
    config --format qprof --metrics ddr.throughput
    contains "$output" "--metric-id-list 5634 "
    config --format qprof --metrics ddr.throughput --os qnx
    contains "$output" "--metric-id-list 4628 "
    config --format qprof --metrics ddr.throughput --os plan9
    [ "$status" = 2 ]
    config --format qprof
    [ "$status" = 2 ]
}

@test "a folder of devices gets one config each, and a table" {
    mkdir lab
    dump lab/first.dump adreno
    dump lab/second.dump mali
    echo "Our phones" >lab/README.md
    config --device lab --metrics gpu.memory.read.throughput,texture -o configs
    [ "$status" = 0 ]
    contains "$(cat configs/first.pbtxt)" "counter_ids: 12"
    contains "$(cat configs/second.pbtxt)" "counter_ids: 2"
    contains "$stderr" "skipped lab/README.md"
    contains "$(tr -s ' ' <<<"$output")" "DEVICE first second"
    contains "$(tr -s ' ' <<<"$output")" "gpu.texture.filter.linear exact -"
}

@test "one device's failure spares the others, and equal names stay apart" {
    mkdir a b
    dump a/phone.dump adreno
    dump b/phone.dump adreno 'source="gpu.counters.b"'
    dump odd.dump strange
    config --device a/phone.dump --device odd.dump --device b/phone.dump \
        --metrics gpu.utilization -o configs
    [ "$status" = 1 ]
    [ "$(ls configs)" = "$(printf 'phone.pbtxt\nphone-2.pbtxt\n' | sort)" ]
    contains "$(cat configs/phone-2.pbtxt)" gpu.counters.b
    contains "$(tr -s ' ' <<<"$output")" "passes 1 no config 1"
    config --device a --device b --period soon -o never
    [ "$status" = 2 ]
    [ ! -e never ]
}

@test "bad devices and outputs are named, and inputs stay" {
    dump phone.dump adreno
    cp phone.dump before
    config --device phone.dump -o phone.dump
    [ "$status" = 1 ]
    cmp phone.dump before
    config --device phone.dump -o missing/c.pbtxt
    contains "$stderr" "missing/c.pbtxt: cannot write"
    config --metrics gpu.utilization
    [ "$status" = 2 ]
    config --device adreno-9
    contains "$stderr" "adreno-660"

    "$CBRIDGE" config --device phone.dump --format binary -o config.pb
    head -c 200 phone.dump >cut.dump
    : >empty
    echo '{"traceEvents": []}' >other.json
    printf '\377\376{\0}\0' >wide.json
    for pair in "config.pb:is not a profile" "cut.dump:whole --query-raw dump" "empty:is empty" \
        "other.json:not a device profile" "wide.json:not a device profile" "absent.json:No such file"; do
        config --device "${pair%%:*}"
        [ "$status" = 1 ]
        contains "$stderr" "${pair%%:*}: "
        contains "$stderr" "${pair#*:}"
    done
}
