# catalog list, search, show and matrix.
load ../support/common

# answer FILTER ARGUMENTS...
answer() {
    "$CBRIDGE" catalog "${@:2}" --json 2>/dev/null | jq -rc "$1"
}

@test "a vendor's id, in decimal or hex, gives name, unit, meaning and metric" {
    for what in qcom:0x1002 qcom:4098 QCOM_DSP:4098; do
        [ "$(answer '.counters[] | [.vendor, .id, .unit, .metrics[0]]' show $what)" = \
            '["qcom_dsp",4098,"%","dsp.utilization"]' ]
    done
    run -0 "$CBRIDGE" catalog show qcom:0x1002
    contains "$output" "QDSP6 utilization"
    contains "$output" "Meaning"
}

@test "a bare id is read from the real trace's descriptor" {
    need_shared
    [ "$(answer '.counters[] | [.id, .name, .unit, .metrics[0]]' show 145 --device "$ADRENO_TRACE")" = \
        '[145,"Read Total (Bytes/sec)","B/s","gpu.memory.read.throughput"]' ]
    [ "$(answer '[.counters[] | select(.metrics != [])] | length' list --device "$ADRENO_TRACE")" = 48 ]
}

@test "a bare id follows the device, not the built-in table" {
    python3 -c 'import traces as t; t.write("t", t.descriptor({145: t.ADRENO[141], 9: t.ADRENO[145], 5: "Novel"}))'
    [ "$(answer '.counters[].name' show 145 --device t)" = "% Linear Filtered" ]
    [ "$(answer '.counters[].id' show 'read total (bytes/sec)' --device t)" = 9 ]
    [ "$(answer '.metrics[].on_device.counter_ids' show gpu.memory.read.throughput --device t)" = '[9]' ]
    [ "$(answer '.counters[] | [.name, .unit, .metrics]' show 5 --device t)" = '["Novel",null,[]]' ]
    [ "$(answer '.counters[].id' show 'GPU % Utilization' --device t)" = null ]
    run -1 "$CBRIDGE" catalog show 3 --device t
    contains "$output" "no counter with id 3"
}

@test "a GPU's descriptor is never taken for the DSP profiler's" {
    python3 -c 'import traces as t; t.write("t", t.descriptor({1: "GPU Utilization", 2: "GPU Memory Read Total"}))'
    [ "$(answer '[.counters[] | [.vendor, .metrics]]' list --device t)" = '[[null,[]],[null,[]]]' ]
}

@test "a bare id without a device lists each GPU's meaning and warns" {
    run -0 --separate-stderr "$CBRIDGE" catalog show 145
    [[ $output =~ adreno-660\ +145\ +Read\ Total ]]
    [[ $output =~ adreno-840\ +145\ +%\ Time\ ALUs\ Working ]]
    # shellcheck disable=SC2154
    contains "$stderr" "differs between GPUs"
}

@test "show gives limits, equivalents and a next step" {
    run -0 "$CBRIDGE" catalog show Read Total '(Bytes/sec)'
    for part in "Cannot prove" "mali: MaliExtBusRdBt" "Output external read beats" "cbridge config"; do
        contains "$output" "$part"
    done
}

@test "show takes a tool's spelling, a track's name, a set and a constant" {
    [ "$(answer '.counters[0].name' show 'Mali GPU Cycles:GPU active')" = "GPU active cycles" ]
    [ "$(answer '.metrics[].name' show 'dsp.utilization [adsp]')" = dsp.utilization ]
    contains "$(answer '.metrics[].name' show bandwidth)" gpu.memory.read.throughput
    [ "$(answer '.terms[].unit' show mali.bus_bytes)" = B ]
    [ "$(answer '.terms[].name' show gpu.counters.msm)" = freedreno ]
    [ "$(answer '.counters[0].name' show '% Shaders Busy[4321]')" = "% Shaders Busy" ]
    [ "$(answer '.counters[0].name' show ARM_Mali-G76_GPU_ACTIVE)" = "GPU active cycles" ]
    [ "$(answer '.counters[0].name' show 'read total')" = "Read Total (Bytes/sec)" ]
}

@test "show never guesses: a near miss fails and suggests" {
    run -1 "$CBRIDGE" catalog show gpu.utilisation
    contains "$output" "did you mean"
    contains "$output" gpu.utilization
    run -1 --separate-stderr "$CBRIDGE" catalog show qcom:1 --json
    [ "$(jq -c '[.metrics, .counters]' <<<"$output")" = '[[],[]]' ]
}

@test "search ranks, and forgives case, punctuation and typos" {
    [ "$(answer '.counters[0].name' search 'READ-TOTAL bytes sec')" = "Read Total (Bytes/sec)" ]
    [ "$(answer '.metrics[0].name' search vertx fetch stal)" = gpu.vertex.fetch.stall ]
    [ "$(answer '.metrics[0].name' search linear filtered)" = gpu.texture.filter.linear ]
    [[ $(answer '.metrics[0].name' search gpu memory bandwith) == gpu.memory.*.throughput ]]
    [ "$(answer '[.counters[].vendor] | unique' search texture --vendor mali)" = '["mali"]' ]
    [ "$(answer '.counters | length' search texture --limit 2)" = 2 ]
    [ "$(answer '[.metrics[:2][].name] | sort' search how busy is the gpu)" = '["gpu.activity","gpu.utilization"]' ]
    [ "$(answer '.counters[0].name' search 145)" = "Read Total (Bytes/sec)" ]
    run -1 "$CBRIDGE" catalog search zzqqxx
    run -2 "$CBRIDGE" catalog search texture --vendor nvidia
    contains "$output" "adreno, mali"
}

@test "list has the promised keys, and no mapping is without its evidence" {
    "$CBRIDGE" catalog list --json >list.json
    jq -e '.metrics | length >= 120' list.json
    jq -e 'all(.metrics[]; .name and .unit and .description)' list.json
    jq -e 'all(.metrics[].mappings[]; .vendor and .formula and .source and .verified
               and (.fidelity == "exact" or .caveat))' list.json
    jq -e 'all(.counters[]; .vendor and .name and has("unit") and (.metrics | type == "array")
               and (.id | type == "number" or type == "null"))' list.json
}

@test "the design's fixed metrics have their units" {
    "$CBRIDGE" catalog list --json | jq -r '.metrics[] | "\(.name)=\(.unit)"' >units
    for pair in gpu.clock.frequency=Hz gpu.cycle.rate=Hz gpu.activity=% gpu.utilization=% \
        gpu.memory.{read,write}.throughput=B/s gpu.fragment.shaded.rate=1/s gpu.vertex.fetch.stall=% \
        gpu.texture.filter.linear=% dsp.{,hvx.,hmx.}utilization=% dsp.{cycle.rate,clock.frequency}=Hz \
        ddr.{,gpu.}throughput=B/s thermal.temperature=Cel; do
        grep -qxF "$pair" units
    done
}

@test "a matrix shows fidelity and caveats, by vendor or by device" {
    run -0 "$CBRIDGE" catalog matrix --format md
    contains "$output" "| adreno | mali | powervr | qcom\_dsp |"
    contains "$output" "| Note | Caveat |"
    row='.metrics[] | select(.name == "gpu.memory.read.throughput") | .support'
    python3 -c 'import traces as t; t.write("t", t.descriptor({1: "Output external read beats"}))'
    [ "$(answer "$row | map_values(.missing)" matrix --device adreno-660 --device t)" = \
        '{"adreno-660":null,"t":"needs --const mali.bus_bytes=VALUE"}' ]
}

@test "each claim says what it applies to" {
    [ "$(answer '.counters[0] | [.perfetto_ids, .list_positions] | map(map(.device | test("ovr")) | unique)' \
        show '% Shaders Busy')" = '[[false],[true]]' ]
    "$CBRIDGE" catalog matrix --json >matrix.json
    reach() { jq -c --arg name "$1" ".metrics[] | select(.name == \$name).support.$2 | [.only_on, .only_from]" matrix.json; }
    [ "$(reach gpu.memory.read.throughput powervr)" = '[[],["PVRTune and PVRScope"]]' ]
    [ "$(reach gpu.memory.read.throughput adreno)" = '[[],[]]' ]
    # In Arm's database, only these have a ray tracing unit.
    [ "$(reach gpu.ray.started.rate mali)" = '[["Mali-G615","Mali-G715","5th Generation"],[]]' ]
    run -0 "$CBRIDGE" catalog show gpu.memory.read.throughput --vendor powervr
    contains "$output" "only from PVRTune"
}

@test "a matrix tells what is unknown from what is there and what is not" {
    "$CBRIDGE" catalog matrix --device powervr-dxt --device adreno-840 --device adreno-660 --json >matrix.json
    [ "$(jq '.columns[0].metrics' matrix.json)" = 0 ]
    unknown() { jq -c --arg name "$1" '.metrics[] | select(.name == $name).unknown' matrix.json; }
    [ "$(unknown gpu.memory.read.throughput)" = '["adreno-840"]' ]
    [ "$(unknown gpu.fragment.overdraw)" = '["powervr-dxt"]' ]
    run -0 "$CBRIDGE" catalog matrix --device powervr-dxt
    [[ $output =~ gpu.fragment.overdraw\ +\? ]]
}

@test "the first screen answers the question, and --all has the rest" {
    run -0 "$CBRIDGE" catalog show '% Shaders Busy'
    [ "${#lines[@]}" -le 24 ]
    [ "$(grep -c '^% Shaders Busy' <<<"$output")" = 1 ]
    contains "$output" "21 on adreno-660"
    contains "$output" "Mesa freedreno"
    run -0 "$CBRIDGE" catalog show '% Shaders Busy' --all
    [ "$(grep -c '^% Shaders Busy' <<<"$output")" = 2 ]
    contains "$output" PERF_SP_BUSY_CYCLES
    [ "$(answer '[.counters[].key]' show 'GPU Frequency' | jq -r first)" = "Adreno GPU Frequency" ]
}

@test "lookups fit 100 columns" {
    for words in list "list --vendor "{adreno,mali,powervr,qcom} "list --device "{adreno-660,mali-g715} matrix \
        "search "{texture,hvx,cycles} "show "{1,145,overview,npu} "show --all "{'*',GPU_ACTIVE,4378}; do
        (set -f && eval "\"\$CBRIDGE\" catalog $words") >out 2>/dev/null
        run -1 env LC_ALL=C.UTF-8 grep -E '.{101}' out
    done
}

@test "the name of the output chooses the format" {
    "$CBRIDGE" catalog show gpu.activity -o out.json
    jq -e '.metrics[0].name == "gpu.activity"' out.json
    "$CBRIDGE" catalog matrix -o out.md
    grep -q '^| Metric' out.md
    run -2 "$CBRIDGE" catalog list -o out.html
}
