#!/usr/bin/env bats
# Qualcomm Profiler's formats and any CSV, from synthetic files to what Perfetto would show.
load ../support/common

setup() {
    common_setup
    need_shared
}

# shows TRACE TRACK JSON: the track's unit and points. A value is drawn from its sample's start.
shows() {
    traceview "$1" >view.json
    diff <(jq -c --arg name "$2" '.tracks[] | select(.name == $name) | [.unit, .points]' view.json) \
        <(jq -c . <<<"$3")
}

write_text() {
    printf '%s\r\n' $'\e[1mProfiling started\e[0m' \
        'Timestamp:81234500000001  Metric ID:4098  QDSP6 Utilization:12.500 Percentage' \
        'Timestamp:81234500000001  Metric ID:5634  Total DDR BW:1500.500 MBps' \
        'Timestamp:81234550000001  Metric ID:4098  QDSP6 Utilization:20.000 Percentage' \
        'Timestamp:81234550000001  Metric ID:5634  Total DDR BW:2000.000 MBps' >"$1"
}

shows_the_two_samples() {
    "$CBRIDGE" normalize "$@" -o out.pftrace
    shows out.pftrace dsp.utilization \
        '["%", [[81234450000001, 12.5], [81234500000001, 20], [81234550000001, 0]]]'
    shows out.pftrace ddr.throughput \
        '["B/s", [[81234450000001, 1500500000], [81234500000001, 2e9], [81234550000001, 0]]]'
}

@test "verbose text gives base units at the right times" {
    write_text qprof.txt
    shows_the_two_samples qprof.txt
}

@test "its CSV gives the same, as a spreadsheet saves it" {
    printf '%s\r\n' $'\xef\xbb\xbfResults' '' 'UNIT;VALUE;METRIC ID;TIMESTAMP' \
        'MBps;2.000;5634;81234550000001' 'MBps;1.500,5;5634;81234500000001' ';;;' \
        '%;12,5;4098;81234500000001' '%;20;0x1002;81234550000001' >qprof.csv
    shows_the_two_samples qprof.csv
}

@test "its trace-event JSON gives the same" {
    cat >qprof.json <<'JSON'
{"traceEvents": [
  {"ph": "C", "pid": 1, "ts": 81234500000.001, "name": "QDSP6 Utilization", "args": {"value": 12.5}},
  {"ph": "C", "pid": 1, "ts": 81234550000.001, "name": "QDSP6 Utilization", "args": {"value": 20}},
  {"ph": "C", "pid": 2, "ts": 81234500000.001, "name": "DDR", "args": {"Total DDR BW": 1500.5}},
  {"ph": "C", "pid": 2, "ts": 81234550000.001, "name": "DDR", "args": {"Total DDR BW": 2000}}
]}
JSON
    shows_the_two_samples qprof.json
}

@test "any CSV gives the same, once the flags that its errors name are given" {
    printf '%s\n' 'tick,code,amount' '81234500000.001,4098,12.5' '81234550000.001,4098,20' \
        '81234500000.001,5634,1500.5' '81234550000.001,5634,2000' >any.csv
    run -1 "$CBRIDGE" normalize any.csv -o out.pftrace
    contains "$output" "any.csv: line 1: no column is named as the time; give --time-column"
    run -1 "$CBRIDGE" normalize any.csv --time-column tick -o out.pftrace
    contains "$output" "--time-unit"
    [ ! -e out.pftrace ]
    shows_the_two_samples any.csv --time-column tick --time-unit us --id-column code \
        --value-column amount --vendor qcom
}

@test "a CSV with a column per counter keeps unknown counters, and marks NA as a gap" {
    printf '%s\n' 'Time (s),Fan (Hz),Read Total (Bytes/sec)' '1,40,1000' '2,NA,2000' '3,42,3000' >wide.csv
    "$CBRIDGE" normalize wide.csv --stamp start -o out.pftrace
    shows out.pftrace Fan '["Hz", [[1e9, 40], [2e9, 0], [3e9, 42], [4e9, 0]]]'
    shows out.pftrace gpu.memory.read.throughput \
        '["B/s", [[1e9, 1000], [2e9, 2000], [3e9, 3000], [4e9, 0]]]'
    [ "$("$CBRIDGE" export wide.csv --metrics Fan | grep -c ,Fan,)" = 2 ]
}

@test "everyday names are Qualcomm's only when --vendor says so" {
    printf '%s\n' 'time_ms,Used Memory,IPC' '100,5,1' '200,6,1' >mine.csv
    run -0 "$CBRIDGE" export mine.csv
    contains "$output" ',Used Memory,,5,'
    lacks "$output" dsp.instruction.ipc
    run -0 "$CBRIDGE" export mine.csv --vendor qcom
    contains "$output" ',memory.ram.size,used,5000,B,'
}

@test "duty comes from active cycles and the clock, though they are stamped apart" {
    printf 'Timestamp:%s  Metric ID:%s  Made up:%s\n' \
        1000000000 4182 '1000 MHz' 1000100000 4481 '250 MCPS' \
        1050000000 4182 '800 MHz' 1050100000 4481 '400 MCPS' >duty.txt
    "$CBRIDGE" normalize duty.txt -o out.pftrace
    shows out.pftrace dsp.hmx.duty '["%", [[950000000, 25], [1000000000, 50], [1050000000, 0]]]'
}

@test "an idle DSP's long sample is no gap" {
    printf 'Timestamp:%s  Metric ID:4098  Made up:%s %%\n' \
        1000000000 80 1050000000 90 1560000000 1 1610000000 70 >idle.txt
    "$CBRIDGE" normalize idle.txt -o out.pftrace
    shows out.pftrace dsp.utilization \
        '["%", [[95e7, 80], [1e9, 90], [105e7, 1], [156e7, 70], [161e7, 0]]]'
}

@test "DDR clients are instances, and make no total" {
    printf 'Timestamp:%s  Metric ID:%s  Made up:%s MBps\n' \
        1000000000 5632 1 1000000000 5633 2 2000000000 5632 3 2000000000 5633 4 >ddr.txt
    "$CBRIDGE" normalize ddr.txt -o out.pftrace
    shows out.pftrace 'ddr.client.throughput [gpu]' '["B/s", [[0, 1e6], [1e9, 3e6], [2e9, 0]]]'
    shows out.pftrace 'ddr.client.throughput [cpu]' '["B/s", [[0, 2e6], [1e9, 4e6], [2e9, 0]]]'
    jq -e 'all(.tracks[]; .name != "ddr.throughput")' view.json
}

@test "every numeric id of Qualcomm's table becomes a unified track in base units" {
    local id unit scale
    while IFS='|' read -r _ id _ unit _; do
        id=${id#*/} id=${id% } unit=${unit// /}
        case $unit in
        NA) continue ;;
        M*) scale=1e6 ;;
        K*) scale=1e3 ;;
        us) scale=1e-6 ;;
        ns) scale=1e-9 ;;
        *) scale=1 ;;
        esac
        # The label carries the id and the scale to the check.
        printf "Timestamp:%s  Metric ID:$id  Value:7 %s  label:$id/$scale/\n" \
            1000000000 "$unit" 2000000000 "$unit" 3000000000 "$unit"
    done < <(grep '^| 0x' "$SHARED/data/qualcomm/metrics-and-capabilities.md") >all.txt
    "$CBRIDGE" export all.txt --format jsonl >all.jsonl
    jq -se 'map(. + (.instance | capture("(?<id>[0-9]+)/(?<scale>[^/]+)/"))) |
        all(.metric | test("^[a-z]+[.]")) and all(.value / (.scale | tonumber) - 7 | fabs < 1e-9)
        and (map(.id) | unique | length == 228)' all.jsonl
}

@test "two DSPs merge into a real trace, each under its own name" {
    write_text adsp.txt
    sed 's/12.500/90/; /5634/d' adsp.txt >nsp.txt
    "$CBRIDGE" merge "$ADRENO_TRACE" --align offset:1235563s \
        --instance adsp adsp.txt --instance nsp nsp.txt -o out.pftrace
    shows out.pftrace 'dsp.utilization [adsp]' \
        '["%", [[1316797450000001, 12.5], [1316797500000001, 20], [1316797550000001, 0]]]'
    shows out.pftrace 'dsp.utilization [nsp]' \
        '["%", [[1316797450000001, 90], [1316797500000001, 20], [1316797550000001, 0]]]'
    cat adsp.txt nsp.txt >both.txt
    run -1 "$CBRIDGE" normalize both.txt -o both.pftrace
    contains "$output" "cannot be told apart"
}

@test "skipped lines are counted, and the first is shown" {
    write_text qprof.txt
    echo 'Timestamp:81234600000001  Metric ID:4098  QDSP6 Utilization:error' >>qprof.txt
    run -0 "$CBRIDGE" normalize qprof.txt -o out.pftrace
    contains "$output" 'line 6'
    contains "$output" '"error" is not a number'
}
