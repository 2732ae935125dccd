#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load ../support/common
load ../support/configs

PERIOD="counter_period_ns: 1000000"

setup() {
    common_setup
    dump phone.dump adreno 'blocks=[("filters",1,[14,15])]' 'period=(500000,100000000)'
}

explain() {
    run --separate-stderr "$CBRIDGE" explain "$@"
}

# problem PART LINE...: a config of these lines has exactly one problem on phone.dump
problem() {
    counter_config gpu.counters.lab "${@:2}" >c.pbtxt
    explain c.pbtxt --device phone.dump
    contains "${output#*Problems}" "$1"
    contains "$stderr" "1 problem"
    explain c.pbtxt --device phone.dump --json
    [ "$status" = 1 ]
}

sound() {
    counter_config gpu.counters.lab "$@" >c.pbtxt
    explain c.pbtxt --device phone.dump
    contains "$output" "No problems found."
    [ "$status" = 0 ]
}

# The text of the article's Nth example config.
article_config() {
    python3 - "$1" <<'PY'
import os, re, sys
text = open(os.environ["SHARED"] + "/data/reference/gpu-power-analysis.txt").read()
examples = re.findall(r"^(?:duration_ms|data_sources).*?^}\n(?=\n[A-Z])", text, re.M | re.S)
assert len(examples) == 3
print(examples[int(sys.argv[1]) - 1])
PY
}

@test "the article's short trace has a placeholder, and fields that Android 11 lacks" {
    need_shared
    article_config 1 >c.pbtxt
    explain c.pbtxt --device "$ADRENO_TRACE" --json
    [ "$status" = 1 ]
    json_is "$output" 'j["counters"]' '[]'
    contains "$output" 'wrong data source name \"<gpu.renderstages descriptor name>\"'
    contains "$output" "gpufreq_period_ms needs Perfetto v48"
    contains "$output" 'no data source \"android.surfaceflinger.frametimeline\"'
}

@test "the article's ids are right for the real Adreno" {
    need_shared
    article_config 2 >c.pbtxt
    explain c.pbtxt --device "$ADRENO_TRACE" --json
    [ "$status" = 0 ]
    json_is "$output" '[(c["id"], c["name"], c["metrics"]) for c in j["counters"]]' '[
        (1, "Clocks / Second", ["gpu.cycle.rate"]), (3, "GPU % Utilization", ["gpu.utilization"]),
        (106, "% Vertex Fetch Stall", ["gpu.vertex.fetch.stall"])]'
}

@test "the article's names are wrong for the real Adreno in three ways" {
    need_shared
    article_config 3 >c.pbtxt
    explain c.pbtxt --device "$ADRENO_TRACE"
    [ "$status" = 1 ]
    contains "$output" "\"gpu.counters.adreno\": the device's is \"gpu.counters\""
    contains "$output" supports_counter_names
    contains "$output" '"GPU % Busy" matches no counter'
    contains "$output" "Fragments Shaded / Second"
    contains "$stderr" "3 problems"
}

@test "a trace is explained by its own config" {
    need_shared
    explain "$ADRENO_TRACE" --device "$ADRENO_TRACE" --json
    json_is "$output" 'sorted(c["id"] for c in j["counters"]), j["problems"]' '([106, 141], [])'
}

@test "every preset that cbridge writes is sound, as text and binary" {
    for preset in baseline_jank gpu_suspect_short gpu_counter_lab; do
        for format in text binary; do
            "$CBRIDGE" config --device phone.dump --preset $preset --format $format --app a.b \
                --metrics bandwidth -o c
            explain c --device phone.dump --json --expect bandwidth
            json_is "$output" '[c["id"] for c in j["counters"]], j["problems"], j["notes"]' \
                '([11, 12, 13], [], [])'
        done
    done
}

@test "each fault is one problem" {
    problem "id 99 is unknown" "$PERIOD" "counter_ids: 99"
    json_is "$output" 'j["counters"][0]["name"], j["counters"][0]["metrics"]' '(None, [])'
    problem "block filters is exceeded" "$PERIOD" "counter_ids: 14" "counter_ids: 15"
    problem "line 6: the period of 100us is out of range" "counter_period_ns: 100000" "counter_ids: 11"
    problem "out of range" "counter_period_ns: 200000000" "counter_ids: 11"
    problem "supports_counter_names" "$PERIOD" 'counter_names: "GPU % Utilization"'
    problem "did you mean counter_ids" "$PERIOD" "counter_id: 11"
    dump phone.dump adreno names=1
    problem "are mixed" "$PERIOD" "counter_ids: 11" 'counter_names: "Secret Sauce"'
    problem "supports_counter_name_globs" "$PERIOD" 'counter_names: "*Filtered"'
    problem 'spells it "Secret Sauce"' "$PERIOD" 'counter_names: "secret sauce"'
    dump phone.dump adreno 'source="gpu.counters"'
    problem "wrong data source name" "$PERIOD" "counter_ids: 11"
}

@test "a buffer must hold the capture, or one write period of it" {
    counter_config gpu.counters.lab "$PERIOD" "counter_ids: 11" "counter_ids: 12" |
        sed 's/8192/128/' >c.pbtxt
    explain c.pbtxt --device phone.dump
    [ "$status" = 1 ]
    contains "$output" "buffer 0 is too small"
    printf 'write_into_file: true\nfile_write_period_ms: 1000\n' >>c.pbtxt
    explain c.pbtxt --device phone.dump
    [ "$status" = 0 ]
    sed -i 's/^name:.*/& target_buffer: 1/' c.pbtxt
    explain c.pbtxt --device phone.dump
    contains "$output" "there is no buffer 1"
}

@test "list and hex syntax are read, and flagged" {
    problem "line 7: the device's parser does not read a list" "$PERIOD" "counter_ids: [11, 12]"
    json_is "$output" '[c["id"] for c in j["counters"]]' '[11, 12]'
    problem "a hex number" "$PERIOD" "counter_ids: 0xB"
    json_is "$output" 'j["counters"][0]["name"]' '"GPU % Utilization"'
}

@test "a comment that names another counter is a problem" {
    for comment in '"Write Total (Bytes/sec)" -> x' 'Write Total (Bytes/sec)' 'write total' \
        '12: % Linear Filtered (keep)' 'gpu.utilization' '% Time ALUs Working' '"Warp Wobble"'; do
        problem 'id 12 is "Read Total (Bytes/sec)" on this device' "$PERIOD" "counter_ids: 12 # $comment"
    done
    problem "that counter is id 11 here" "$PERIOD" "# GPU % Utilization" "counter_ids: 12"
}

@test "a comment that agrees, or is only prose, is none" {
    for comment in 'GPU % Utilization' 'GPU utilization' 'gpu.utilization' 'TODO: ask about overdraw' \
        'load' 'compare with Read Total later'; do
        sound "$PERIOD" "counter_ids: 11 # $comment"
    done
    sound "$PERIOD" "counter_ids: 11 counter_ids: 12 # GPU % Utilization"
    sound "$PERIOD" "# counter_ids: 14 # % Linear Filtered" "counter_ids: 11"
}

@test "id 145 of an Adreno 660 is caught on an 840, where other ids are unverified" {
    "$CBRIDGE" config --device adreno-660 --metrics gpu.memory.total.throughput -o c.pbtxt
    explain c.pbtxt --device adreno-840 --json
    [ "$status" = 1 ]
    json_is "$output" '[(c["id"], c["name"], c["status"]) for c in j["counters"]], len(j["problems"])' \
        '([(145, "% Time ALUs Working", "known"), (146, None, "unverified")], 1)'
    counter_config gpu.counters "$PERIOD" "counter_ids: 146" >c.pbtxt
    explain c.pbtxt --device adreno-840
    [ "$status" = 0 ]
    counter_config gpu.counters "$PERIOD" "counter_ids: 145" "counter_ids: 146" >c.pbtxt
    explain c.pbtxt --device adreno-840 --expect gpu.memory.read.throughput
    [ "$status" = 1 ]
}

@test "--expect names the id that is missing and the one that is there instead" {
    sound "$PERIOD" "counter_ids: 13"
    explain c.pbtxt --device phone.dump --expect gpu.memory.read.throughput
    [ "$status" = 1 ]
    contains "$output" 'lacks id 12 ("Read Total (Bytes/sec)")'
    contains "$output" 'not expected: id 13'
    explain c.pbtxt --device phone.dump --expect gpu.cycle.rate
    [ "$status" = 1 ]
    explain c.pbtxt --device phone.dump --expect gpu.memory.write.throughput
    [ "$status" = 0 ]
}

@test "a port to another vendor rewrites counters and sources, and keeps the rest" {
    dump mali.dump mali 'source="gpu.counters.mali"' 'stages="gpu.renderstages.mali"' 'period=(2000000,None)'
    {
        echo '# Ask the graphics team.'
        counter_config gpu.counters.lab "$PERIOD" "counter_ids: 12" "counter_ids: 16" "counter_ids: 18" \
            "fix_gpu_clock: true"
        echo 'data_sources { config { name: "gpu.renderstages.lab" } }'
        echo 'future_field { depth: -1.5 mode: FAST label: "a\"b" }'
    } >c.pbtxt
    explain c.pbtxt --device phone.dump --port-to mali.dump
    [ "$status" = 0 ]
    [ "$(grep -o 'counter_ids: [0-9]*' <<<"$output")" = "counter_ids: 2" ]
    for kept in '"gpu.counters.mali"' '"gpu.renderstages.mali"' '# Ask the graphics team.' \
        'fix_gpu_clock: true' 'depth: -1.5' 'mode: FAST' 'label: "a\"b"' 'counter_period_ns: 2000000'; do
        contains "$output" "$kept"
    done
    contains "$stderr" "lost: gpu.vertex.fetch.stall"
    contains "$stderr" 'lost: id 18 ("Secret Sauce")'
    contains "$stderr" "the period is 2ms instead of 1ms"
    echo "$output" | "$CBRIDGE" explain - --device mali.dump --expect gpu.memory.read.throughput
}

@test "a port lists what became approximate, and forgets the old device" {
    "$CBRIDGE" config --device adreno-660 --metrics gpu.shader.fragment.share -o c.pbtxt
    dump mali.dump mali
    explain c.pbtxt --device adreno-660 --port-to mali.dump --json -o ported.pbtxt
    json_is "$output" '[line.split()[0] for line in j["port"]["approximate"]]' '["gpu.shader.fragment.share"]'
    json_is "$output" '[c["id"] for c in j["port"]["passes"][0]["counters"]]' '[4, 5]'
    lacks "$(cat ported.pbtxt)" 660
}

@test "a binary port keeps unknown fields byte for byte, and unmapped counters by name" {
    dump other.dump adreno 'source="gpu.counters"' 'extra={18: ("Spare", None, None), 40: ("Secret Sauce", None, None)}'
    python3 - <<'PY'
import pb
for name, source, id in (("c.pb", "gpu.counters.lab", 18), ("expected.pb", "gpu.counters", 40)):
    open(name, "wb").write(pb.encode({
        1: {1: 4096, 77: 1.5}, 2: {1: {1: source, 108: {1: 1000000, 99: "x", 2: id}}}, 500: {1: 2}}))
PY
    explain c.pb --device phone.dump --port-to other.dump -o ported.pb
    [ "$status" = 0 ]
    cmp ported.pb expected.pb
}

@test "a port splits into passes, drops ids for Mesa, and warns of what it kept" {
    counter_config gpu.counters "$PERIOD" "counter_ids: 140" "counter_ids: 141" >c.pbtxt
    explain c.pbtxt --device adreno-660 --port-to phone.dump -o ported.pbtxt
    contains "$(cat ported.pass1.pbtxt ported.pass2.pbtxt)" "counter_ids: 14 "
    "$CBRIDGE" explain ported.pass2.pbtxt --device phone.dump
    explain c.pbtxt --device adreno-660 --port-to freedreno-a6xx
    contains "$output" gpu.counters.msm
    lacks "$output" counter_ids
    dump old.dump adreno 'version="Perfetto v45.0"'
    "$CBRIDGE" config --device phone.dump -o c.pbtxt
    explain c.pbtxt --device phone.dump --port-to old.dump
    contains "$stderr" "gpufreq_period_ms needs Perfetto v48"
}

@test "a port is refused when the ids are another device's, or nothing carries over" {
    counter_config gpu.counters.lab "$PERIOD" "counter_ids: 12 # GPU % Utilization" >c.pbtxt
    explain c.pbtxt --device phone.dump --port-to adreno-660 -o ported.pbtxt
    [ "$status" = 1 ]
    contains "$stderr" "the device that it was written for"
    dump odd.dump strange
    sound "$PERIOD" "counter_ids: 12"
    explain c.pbtxt --device phone.dump --port-to odd.dump -o ported.pbtxt
    [ "$status" = 1 ]
    [ ! -e ported.pbtxt ]
    explain c.pbtxt --device phone.dump --port-to adreno-660 -o c.pbtxt
    contains "$stderr" "is also an input"
}

@test "Windows line ends change nothing, and old Mac ones are read and flagged" {
    counter_config gpu.counters.lab "$PERIOD" 'counter_ids: 11 # "GPU % Utilization"' | sed 's/$/\r/' >c.pbtxt
    explain c.pbtxt --device phone.dump
    [ "$status" = 0 ]
    tr -d '\n' <c.pbtxt >mac.pbtxt
    explain mac.pbtxt --device phone.dump
    contains "$output" "gpu.utilization"
    contains "$output" "line 7: the device's parser does not read past a comment"
}

@test "what is not a config is refused with its place" {
    printf 'data_sources {\n  config {\n' >cut.pbtxt
    printf 'data_sources { config { name: \342\200\234x\342\200\235 } }' >curly.pbtxt
    python3 -c 'print("a {" * 100)' >deep.pbtxt
    head -c 5000000 /dev/zero | tr '\0' '#' >huge.pbtxt
    echo 'duration_ms: 5' >bare.pbtxt
    for pair in "cut.pbtxt:line 3: the file ends inside config" "curly.pbtxt:straight double quotes" \
        "deep.pbtxt:nested more than 64" "huge.pbtxt:limit" "bare.pbtxt:no data_sources" \
        "phone.dump:not a whole TraceConfig"; do
        explain "${pair%%:*}" --device phone.dump
        [ "$status" = 1 ]
        [ "$output" = "" ]
        contains "$stderr" "${pair#*:}"
    done
    explain bare.pbtxt
    [ "$status" = 2 ]
}
