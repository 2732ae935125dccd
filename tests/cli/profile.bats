#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load ../support/common
load ../support/configs

V1=$ROOT/tests/fixtures/profile-v1.json

from() {
    run --separate-stderr "$CBRIDGE" probe --from "$@"
}

@test "a version 1 profile still opens, and loses nothing" {
    from "$V1"
    [ "$status" = 0 ]
    python3 - "$V1" "$output" <<'PY'
import json, sys
old, new = json.load(open(sys.argv[1])), json.loads(sys.argv[2])
for key in old.keys() - {"format_version"}:
    assert new[key] == old[key], key
PY
    run --separate-stderr "$CBRIDGE" config --device "$V1" --format ids \
        --metrics gpu.memory.read.throughput,gpu.memory.write.throughput,gpu.utilization
    [ "$output" = $'2,4294967295\n3' ]
    lacks "$stderr" mali.bus_bytes
    run --separate-stderr "$CBRIDGE" config --device "$V1" --preset gpu_suspect_short --metrics default
    contains "$output" 'name: "gpu.counters.mali"'
    contains "$output" "counter_period_ns: 2000000"
    contains "$output" BATTERY_COUNTER_CURRENT
    lacks "$output" collect_power_rails
    lacks "$output" gpufreq_period_ms
}

@test "the real Adreno trace shows its counters, and null for the rest" {
    need_shared
    from "$ADRENO_TRACE"
    json_is "$output" 'len(j["counters"]), j["gpu_vendor"], j["gpu_counter_source_name"], j["blocks"]' \
        '(48, "adreno", "gpu.counters", [])'
    json_is "$output" '[(c["name"], c["unit"]) for c in j["counters"] if c["id"] == 145]' \
        '[("Read Total (Bytes/sec)", "B/s")]'
    json_is "$output" '{k: v for k, v in j.items() if k.startswith("has_") and v is not None}' \
        '{"has_gpu_counters": True}'
    json_is "$output" 'sorted(j["selected_counter_ids_or_names"]), j["gpu_model"], j["min_period_ns"]' \
        '(["106", "141"], "Adreno 660", None)'
}

@test "the real Pixel trace shows frames, frequency and power" {
    need_shared
    from "$PIXEL_TRACE"
    json_is "$output" '[j["has_" + k] for k in "gpu_counters gpu_renderstages gpu_freq power_rails battery_current frame_timeline".split()]' \
        '[None, None, True, True, True, True]'
    json_is "$output" 'j["android_sdk"], j["perfetto_version"]' '(33, "Perfetto v25.0 (N/A)")'
    contains "$stderr" "no GPU counters"
}

@test "a dump shows sources and limits, but not the hardware behind them" {
    dump phone.dump adreno stages=None 'blocks=[("a",2,[11,12])]' 'period=(1000,2000000)' names=1
    from phone.dump --gpu "Adreno (TM) 740"
    json_is "$output" '[j["has_" + k] for k in "gpu_counters gpu_renderstages gpu_freq power_rails".split()]' \
        '[True, False, None, None]'
    json_is "$output" 'j["blocks"], j["min_period_ns"], j["max_period_ns"], j["supports_counter_names"]' \
        '([{"id": 0, "name": "a", "capacity": 2, "counter_ids": [11, 12]}], 1000, 2000000, True)'
    json_is "$output" 'j["gpu"], j["missing_reason"]' '("adreno-740", "gpu_renderstages_not_offered")'
}

@test "a profile gives the same config as what it was made from" {
    dump phone adreno 'blocks=[("a",1,[11,12])]' 'version="Perfetto v45.0"' 'atrace=["gfx"]'
    for source in phone adreno-840 freedreno-a7xx mali-g78; do
        from $source -o saved.json
        "$CBRIDGE" config --device $source --pass 1 | sed 1d >direct
        "$CBRIDGE" config --device saved.json --pass 1 | sed 1d >saved
        [ -s direct ]
        cmp direct saved
    done
    run "$CBRIDGE" config --device saved.json
    contains "$output" "ids vary by driver"
}

@test "a trace proves a source name only where its config tried one" {
    python3 - <<'PY'
import pb
for name, sources in (("one", ["gpu.counters.b"]), ("two", ["gpu.counters.a", "gpu.counters.b"])):
    open(name, "wb").write(pb.trace([{33: {2: [{1: {1: source}} for source in sources]}},
                                     {8: 5, 52: {1: {1: {1: 3, 2: "GPU % Utilization"}}}}, {8: 6, 40: {}}]))
PY
    from one
    json_is "$output" 'j["gpu_counter_source_name"], j["has_power_rails"]' '("gpu.counters.b", False)'
    from two
    json_is "$output" 'j["gpu_counter_source_name"]' None
    run "$CBRIDGE" config --device two
    contains "$output" "gpu.counters is a guess"
    run "$CBRIDGE" config --device two --source-name gpu.counters.a
    contains "$output" 'name: "gpu.counters.a"'
}

@test "a device that gives two counters one id gets a profile that opens, with the first" {
    python3 - <<'PY'
import devices, traces as t
dump = devices.dump("adreno", extra={99: ("Usurper", None, None)})
assert dump.count(b"\x08\x63\x12") == 1
open("dump", "wb").write(dump.replace(b"\x08\x63\x12", b"\x08\x0c\x12"))
t.write("trace", [(t.interned_descriptor({12: name}, sequence=sequence),
                   t.samples(t.T0, {12: 1.0}, iid=1, sequence=sequence))
                  for sequence, name in enumerate(["Read Total (Bytes/sec)", "Usurper"], 2)])
PY
    for input in dump trace; do
        from $input -o saved.json
        contains "$stderr" "$input: gives the id 12 to both 'Read Total (Bytes/sec)' and 'Usurper'"
        from saved.json
        json_is "$output" '[c["name"] for c in j["counters"] if c["id"] == 12]' '["Read Total (Bytes/sec)"]'
    done
}

@test "--const replaces the profile's value" {
    from "$V1" --const mali.bus_bytes=32 --const mali.shader_cores=20
    json_is "$output" 'j["constants"]' '{"mali.bus_bytes": 32, "mali.shader_cores": 20}'
}

@test "a profile as an editor saves it reads the same, and later keys are ignored" {
    { printf '\357\273\277\r\n' && sed 's/$/\r/; s/"origin"/"later": [1], &/' "$V1"; } >edited.txt
    [ "$("$CBRIDGE" probe --from edited.txt)" = "$("$CBRIDGE" probe --from "$V1")" ]
}

@test "a faulty profile is refused with the key" {
    while IFS='|' read -r edit message; do
        sed "$edit" "$V1" >bad.json
        from bad.json -o out.json
        [ "$status" = 1 ]
        contains "$stderr" "bad.json: "
        contains "$stderr" "$message"
        [ ! -e out.json ]
    done <<'CASES'
s/"format_version":.1/"format_version": 2/|format_version 2
s/"id":.3,/"id": 2,/|counters[2]: "id" must be unique
s/"id":.3,/"id": "3",/|counters[2]: "id" must be a whole number
s/"id":.3,/"id": 3.5,/|counters[2]: "id" must be a whole number
s/"id":.3,//|counters[2]: "id" must be given
s/"capacity":.1/"capacity": -1/|blocks[0]: "capacity"
s/"has_gpu_freq":.true/"has_gpu_freq": "yes"/|"has_gpu_freq" must be true, false or null
s/"mali.bus_bytes":.16/"mali.bus_bytes": 0/|mali.bus_bytes
s/"android_sdk":.34,/"android_sdk": 34/|line 8
CASES
}
