#!/usr/bin/env bats
# Configs against the real perfetto command.
load lab
load ../support/configs

# record CONFIG [--txt] > TRACE
record() {
    adb -s "$SERIAL" shell perfetto "${@:2}" -c - -o - <"$1"
}

# The config that the service ran, as it keeps it in the trace.
config_in() {
    python3 - "$1" <<'PY'
import pb, sys
[config] = [p[33][0] for p in map(pb.decode, pb.packets(open(sys.argv[1], "rb").read())) if 33 in p]
for source in map(pb.decode, pb.decode(config)[2]):
    print(sorted(source.items()))
PY
}

sampled_ids() {
    python3 - "$1" <<'PY'
import pb, sys
events = [pb.decode(p[52][0]) for p in map(pb.decode, pb.packets(open(sys.argv[1], "rb").read())) if 52 in p]
print(*sorted({pb.decode(sample)[1][0] for event in events for sample in event.get(2, [])}), sep=",")
PY
}

dump_has_counters() {
    on_phone perfetto --query-raw >phone.dump
    grep -q gpu.counters phone.dump
}

@test "perfetto accepts every preset as text and as binary, and reads both alike" {
    start_phone
    dump all.dump adreno
    for preset in baseline_jank gpu_suspect_short gpu_counter_lab; do
        request=(--device all.dump --preset "$preset" --duration 100ms --app $'a.b"\\ }#(\n[é')
        "$CBRIDGE" config "${request[@]}" -o c.pbtxt
        "$CBRIDGE" config "${request[@]}" --format binary -o c.pb
        record c.pbtxt --txt >text.pftrace
        record c.pb >binary.pftrace
        config_in text.pftrace >text.txt
        contains "$(cat text.txt)" frametimeline
        config_in binary.pftrace | cmp - text.txt
    done
}

@test "a config from the phone's own dump records the chosen counters" {
    start_phone
    on_phone gpu_counter_producer
    eventually dump_has_counters
    request=(--device phone.dump --metrics 'gpu.utilization,gpu.memory.read.throughput' --duration 1s)
    expected=$(jq -r '[.. | objects | select(.name == "GPU % Utilization" or .name == "Read Total (Bytes/sec)") | .id] | sort | join(",")' "$LAB/phone/adreno.json")
    "$CBRIDGE" config "${request[@]}" -o c.pbtxt
    record c.pbtxt --txt >c.pftrace
    [ "$(sampled_ids c.pftrace)" = "$expected" ]
    "$CBRIDGE" explain c.pftrace --device phone.dump --expect gpu.memory.read.throughput
}

@test "perfetto accepts names, a capture that goes to the file, and a ported config" {
    start_phone
    dump all.dump adreno names=1
    "$CBRIDGE" config --device all.dump --select names --duration 5min |
        sed 's/^duration_ms:.*/duration_ms: 100/' >c.pbtxt
    contains "$(cat c.pbtxt)" write_into_file
    adb -s "$SERIAL" shell perfetto --txt -c - -o /data/misc/perfetto-traces/long <c.pbtxt
    contains "$(config_in "$PHONE/data/misc/perfetto-traces/long")" "GPU % Utilization"
    counter_config gpu.counters "counter_ids: [3, 0x91]" | sed s/10000/100/ >list.pbtxt
    "$CBRIDGE" explain list.pbtxt --device adreno-660 --port-to all.dump -o ported.pbtxt
    record ported.pbtxt --txt >ported.pftrace
    contains "$(config_in ported.pftrace)" gpu.counters.lab
}

@test "explain flags the syntax that perfetto refuses or misreads, and no other" {
    start_phone
    # verdict LINE: what perfetto makes of it, or nothing
    verdict() {
        counter_config gpu.counters "$1" | sed s/10000/1/ >c.pbtxt
        ! record c.pbtxt --txt >c.pftrace 2>/dev/null || config_in c.pftrace
    }
    : >wrong
    while IFS='|' read -r plain variant; do
        expected=$(verdict "$plain")
        [ -n "$expected" ]
        reads=$([ "$(verdict "$variant")" = "$expected" ] && echo yes || echo no)
        passes=$("$CBRIDGE" explain c.pbtxt --device adreno-660 2>&1 | grep -q "parser does not read" && echo no || echo yes)
        [ "$reads" = "$passes" ] || echo "$variant: perfetto reads it: $reads; explain passes it: $passes" >>wrong
    done <<'CASES'
counter_ids: 3 counter_ids: 145|counter_ids: [3, 145]
counter_ids: 145|counter_ids: 0x91
counter_ids: 3 counter_ids: 145|counter_ids: 3, counter_ids: 145
counter_ids: 3 counter_ids: 145|counter_ids: 3; counter_ids: 145
counter_ids: 3|counter_ids:3
counter_ids: 3|counter_ids : 3
counter_ids: 3|counter_ids 3
counter_ids: 3|counter_ids: 3 // note
counter_ids: 3|counter_ids: 3# note
fix_gpu_clock: true|fix_gpu_clock: True
fix_gpu_clock: true|fix_gpu_clock: 1
fix_gpu_clock: true|fix_gpu_clock: true# note
fix_gpu_clock: true|fix_gpu_clock: true fix_gpu_clock: true
counter_names: "ab"|counter_names: 'ab'
counter_names: "ab"|counter_names: "a" "b"
counter_names: "ab"|counter_names: "\x61b"
counter_names: "ab"|counter_names: "\141b"
CASES
    [ "$(cat wrong)" = "" ] || { cat wrong && false; }
}
