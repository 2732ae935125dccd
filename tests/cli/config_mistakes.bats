#!/usr/bin/env bats
# Configs that look right and are not, and good ones that look wrong.
# shellcheck disable=SC2154 # run sets stderr
load ../support/common
load ../support/configs

PERIOD="counter_period_ns: 1000000"

cbridge() {
    run --separate-stderr "$CBRIDGE" "$@"
}

# verdict STATUS DEVICE LINE...: explains a config of these lines, with what is in EXTRA after it
verdict() {
    { counter_config gpu.counters "$PERIOD" "${@:3}" && echo "${EXTRA:-}"; } >c.pbtxt
    cbridge explain c.pbtxt --device "$2" ${EXPECT:+--expect "$EXPECT"}
    [ "$status" = "$1" ] || { echo "${*:3} ${EXTRA:-} gave $status: $output$stderr" && false; }
}

mesa_dump() {
    dump mesa.dump none 'source="gpu.counters.msm"'
}

@test "a comment that starts with another counter's name is a problem, whatever follows" {
    for comment in "145 % Time ALUs Working" "% Time ALUs Working for the shadow pass" \
        "Write Total B/s" "gpu.memory.write.throughput." "ALUs working"; do
        verdict 1 adreno-660 "counter_ids: 145 # $comment"
    done
    for comment in '"read bandwidth"' "145 Read Total" "pairs with Write Total" "TODO: check" \
        "memory" "Read Total for the shadow pass" "from the old config, all the time"; do
        verdict 0 adreno-660 "counter_ids: 145 # $comment"
    done
}

@test "a comment that describes what the id is on another GPU is a problem" {
    for comment in "read bandwidth" "bytes read" "GPU memory reads" '"read bandwidth"'; do
        verdict 1 adreno-840 "counter_ids: 145 # $comment"
    done
    verdict 0 adreno-840 "counter_ids: 145 # ALU load"
}

@test "a legend and a comment above an id are checked, and a port drops the legend" {
    verdict 1 adreno-660 "# % Time ALUs Working" "counter_ids: 145" "counter_ids: 3 # load"
    EXTRA="# id 145 = % Time ALUs Working" verdict 1 adreno-660 "counter_ids: 145"
    contains "$output" "that counter is id 138 here"
    EXTRA=$'# 1. start the game\n# 145: Read Total\n# 3 runs each' \
        verdict 0 adreno-660 "# 3: GPU % Utilization" "counter_ids: 145" "counter_ids: 3 # load"
    dump phone.dump adreno
    cbridge explain c.pbtxt --device adreno-660 --port-to phone.dump
    lacks "$output" "145"
    contains "$output" $'# 1. start the game\n# 3 runs each'
}

@test "a misplaced or misspelt field, value or source is a problem anywhere" {
    while IFS='|' read -r extra message; do
        EXTRA=$extra verdict 1 adreno-660 "counter_ids: 3"
        contains "$output" "$message"
    done <<'CASES'
counter_ids: 145|it belongs in gpu_counter_config
data_sources { config { name: "gpu.counters" counter_ids: 145 } }|it belongs in gpu_counter_config
data_sources { name: "linux.ftrace" }|it belongs in config
data_source { config { name: "linux.ftrace" } }|did you mean data_sources?
buffers { size_kb: 10 fill_policy: RINGBUFFER }|did you mean RING_BUFFER?
data_sources { config { } }|has no name
data_sources { config { name: "gpu_counters" } }|wrong data source name
data_sources { config { name: "gpu.render_stages" } }|wrong data source name
data_sources { config { name: "linux.frace" } }|Perfetto's is "linux.ftrace"
data_sources { config { name: "linux.ftrace" target_buffer_name: "x" } }|no buffer is named "x"
CASES
    EXTRA='max_file_size_bytes: 1 later { name: "x" } data_sources { config { name: "my.own" } }' \
        verdict 0 adreno-660 "counter_ids: 3"
    contains "$output" "did not check: 1 (later)"
}

@test "a field that the device may know is a note, and one that it cannot know is a problem" {
    EXTRA='data_sources { config { name: "linux.sys_stats" sys_stats_config { thermal_period_ms: 9 } } }'
    while IFS='|' read -r fact status; do
        echo "{\"format_version\": 1, \"has_gpu_counters\": null, $fact}" >p.json
        verdict "$status" p.json
        contains "$output" "thermal_period_ms needs Perfetto v47"
    done <<'CASES'
"android_sdk": 35|0
"android_sdk": 34|1
"perfetto_version": "Perfetto v46.0 (N/A)"|0
"perfetto_version": "Perfetto v46.0-7114ea53e"|1
"perfetto_version": "Perfetto v45.0 (N/A)"|1
CASES
}

@test "names are a problem on a built-in profile that was read from a whole descriptor" {
    verdict 1 adreno-660 'counter_names: "GPU % Utilization"'
    verdict 0 adreno-840 'counter_names: "GPU % Utilization"'
}

@test "--expect that a partial profile cannot show is not met" {
    for EXPECT in gpu.memory.read.throughput "Read Total (Bytes/sec)"; do
        verdict 1 adreno-840 "counter_ids: 1" "counter_ids: 999"
        contains "$output" "cbridge probe"
        verdict 1 adreno-840 "counter_ids: 145" "counter_ids: 999"
        contains "$output" 'id 145 is "Read Total (Bytes/sec)" on adreno-660'
        verdict 1 adreno-840 "counter_ids: 1"
    done
    EXPECT=gpu.utilzation verdict 1 adreno-840 "counter_ids: 999"
}

@test "on a Mesa dump, a typo and a metric that Mesa never gives are errors" {
    mesa_dump
    for term in gpu.utilizaton gpu.memory.bus.share "GPU % Bus Busy"; do
        cbridge config --device mesa.dump --metrics "$term"
        [ "$status" = 1 ]
    done
    for term in gpu.utilization overview "% Shaders Busy" '*' default; do
        cbridge config --device mesa.dump --metrics "$term" -o c.pbtxt
        [ "$status" = 0 ]
        cbridge explain c.pbtxt --device mesa.dump --expect "$term"
        case $term in
        '*' | default) [ "$status" = 0 ] ;;
        *) [ "$status" = 1 ] && contains "$output" "cannot be shown" || false ;;
        esac
    done
    cbridge explain c.pbtxt --device mesa.dump --expect gpu.memory.bus.share
    [ "$status" = 1 ]
    "$CBRIDGE" config --device mesa.dump --preset baseline_jank -o c.pbtxt
    cbridge explain c.pbtxt --device mesa.dump --expect gpu.utilization
    [ "$status" = 1 ]
}

@test "a port says what Mesa loses, and why it cannot be made" {
    mesa_dump
    dump strange.dump strange stages=None
    EXTRA='data_sources { config { name: "gpu.renderstages" } }' verdict 0 adreno-660 "counter_ids: 104"
    cbridge explain c.pbtxt --device adreno-660 --port-to mesa.dump
    contains "$stderr" "lost: gpu.memory.bus.share"
    cbridge explain c.pbtxt --device adreno-660 --port-to strange.dump
    contains "$stderr" "none of the config's counters: gpu.memory.bus.share"
    verdict 0 adreno-660
    cbridge explain c.pbtxt --device adreno-660 --port-to strange.dump
    [ "$status" = 0 ]
    contains "$output" gpu.counters.lab
    counter_config gpu.counters.msm >c.pbtxt
    cbridge explain c.pbtxt --device mesa.dump --port-to adreno-660
    contains "$stderr" "give --device a trace"
}

@test "each GPU of a dump can be configured, saved and explained" {
    dump two.dump mali 'second=("adreno","b")'
    cbridge config --device two.dump --source-name gpu.counters.b --metrics gpu.utilization -o b.pbtxt
    lacks "$stderr" "the first is used"
    contains "$(cat b.pbtxt)" "counter_ids: 11"
    contains "$(cat b.pbtxt)" gpu.renderstages.b
    cbridge probe --from two.dump --source-name gpu.counters.b
    json_is "$output" 'j["gpu_vendor"], j["gpu_renderstages_source_name"]' '("adreno", "gpu.renderstages.b")'
    cbridge probe --from two.dump --source-name gpu.counters.c
    [ "$status" = 1 ]
    echo 'data_sources { config { name: "gpu.counters.lab" gpu_counter_config { counter_ids: 1 } } }' >>b.pbtxt
    cbridge explain b.pbtxt --device two.dump --expect gpu.utilization
    [ "$status" = 0 ]
    contains "$output" "is another GPU's"
    dump same.dump mali 'second=("adreno","lab")'
    cbridge probe --from same.dump
    contains "$stderr" "two producers register gpu.counters.lab"
}

@test "'*' takes every counter quietly, a name may hold a comma, and a stem is completed" {
    dump strange.dump strange
    cbridge config --device strange.dump --metrics '*' --format ids
    [ "$output$stderr" = 7,8,9,20,21 ]
    cbridge config --device strange.dump --metrics 'Warp Drift,Flux, filtered,7' --format ids
    [ "$output" = 7,8,9 ]
    cbridge config --device adreno-660 --metrics 'gpu.texture,Read Total'
    contains "$stderr" 'did you mean "gpu.texture.*"?'
    contains "$stderr" 'did you mean "Read Total (Bytes/sec)"?'
}

@test "the table says unknown for Mesa's metrics, and what a device without a config has" {
    mesa_dump
    dump strange.dump strange
    mkdir out && touch out/strange.pbtxt
    cbridge config --device mesa.dump --device strange.dump --metrics gpu.utilization -o out
    contains "$(tr -s ' ' <<<"$output")" $'gpu.utilization unknown -\n'
    contains "$(tr -s ' ' <<<"$output")" "has_gpu_counters yes yes"
    contains "$stderr" "out/strange.pbtxt is from an earlier run"
}

@test "files of an earlier run's passes are pointed out" {
    dump phone.dump adreno 'blocks=[("all",1,[11,12,13])]'
    "$CBRIDGE" config --device phone.dump --metrics 11,12,13 -o c.pbtxt
    cbridge config --device phone.dump --metrics 11,12,13 -o c.pbtxt
    lacks "$stderr" "earlier run"
    cbridge config --device phone.dump --metrics 11 -o c.pbtxt
    contains "$stderr" "c.pass1.pbtxt is from an earlier run"
    cbridge config --device phone.dump --metrics 11,12 -o c.pbtxt
    contains "$stderr" "c.pass3.pbtxt is from an earlier run"
    contains "$stderr" "c.pbtxt is from an earlier run"
}

@test "options that may do nothing say so" {
    dump phone.dump adreno
    cbridge config --device phone.dump --metrics 11 --period 100us
    contains "$stderr" "states no shortest period"
    cbridge config --device phone.dump --preset baseline_jank --period 5ms
    contains "$stderr" "--period and --select do nothing"
    cbridge config --metrics dsp.utilization --format qprof --capabilities missing.txt
    contains "$stderr" missing.txt
}
