#!/usr/bin/env bats
# Slices that are no GPU stages, from QNN and trace-event JSON. All inputs are synthetic.
load ../support/common

QNN=$ROOT/tests/fuzz/seeds/qnn/synthetic.csv
EVENTS=$ROOT/tests/fuzz/seeds/trace_events/slices.json

# slices TRACE: each track event slice as "TRACK|NAME|START|END|DEPTH|ARGUMENTS", in microseconds.
slices() {
    python3 - "$1" <<'PY'
import struct, sys

def varint(data, at):
    value = shift = 0
    while True:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at

def fields(data):
    found, at = {}, 0
    while at < len(data):
        tag, at = varint(data, at)
        if tag & 7 == 1:
            value, at = struct.unpack_from("<d", data, at)[0], at + 8
        else:
            value, at = varint(data, at)
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        found.setdefault(tag >> 3, []).append(value)
    return found

packets = [fields(packet) for packet in fields(open(sys.argv[1], "rb").read())[1]]
tracks = {track[1][0]: track[2][0].decode() for track in (fields(p[60][0]) for p in packets if 60 in p)}
stacks, rows = {}, []
for packet in sorted((p for p in packets if 11 in p), key=lambda p: p[8][0]):
    event, time = fields(packet[11][0]), packet[8][0] / 1000
    stack = stacks.setdefault(event[11][0], [])
    if event[9][0] in (1, 3):
        arguments = [f"{a[10][0].decode()}={a[6][0].decode() if 6 in a else (a.get(4) or a[5])[0]}"
                     for a in map(fields, event.get(4, []))]
        rows.append([tracks[event[11][0]], event[23][0].decode(), f"{time:.10g}", "", str(len(stack)), *arguments])
        stack.append(rows[-1])
    if event[9][0] in (2, 3):
        stack.pop()[3] = f"{time:.10g}"
print("\n".join(sorted("|".join(row) for row in rows)))
PY
}

@test "a QNN inference is a slice that ends at its timestamp, with its operators' cycles" {
    "$CBRIDGE" normalize "$QNN" -o qnn.pftrace
    [ "$(slices qnn.pftrace)" = "QNN|DE-INIT|899900|900000|0
QNN|EXECUTE|506000|510000|0|graph=Graph 0: net|QNN (execute) time (us)=3900|conv:OpId_1 (cycles)=700
QNN|EXECUTE|518000|520000|0|QNN (execute) time (us)=2000|conv:OpId_1 (cycles)=300|Time for HVX + HMX power on and acquire (us)=9000" ]
}

@test "trace-event slices nest, and those that only overlap get a track of their own" {
    run -0 "$CBRIDGE" normalize "$EVENTS" -o events.pftrace
    contains "$output" "line 5: its slice has no end"
    [ "$(slices events.pftrace)" = "pid 1, io|load|110|130|0
pid 1, io|load|120|190|0
pid 1, main 2|conv|100|120|1
pid 1, main 2|late|140|170|0
pid 1, main 2|run|100|150.5|0|op=Conv|size=3
pid 1, thread 3|run|200|260|0
pid 1, thread 3|tick|210|210|1" ]
}

@test "merged slices move with their file, are replaced with it, and serve as markers" {
    printf 'time_ms,GPU %% Utilization\n' >load.csv
    for ms in $(seq 1500 2 1530); do echo "$ms,$((ms <= 1510 ? 10 : 90))"; done >>load.csv
    "$CBRIDGE" normalize load.csv -o load.pftrace
    "$CBRIDGE" merge load.pftrace "$QNN" --align offset:1005ms -o first.pftrace
    "$CBRIDGE" merge first.pftrace "$QNN" --align offset:1s -o merged.pftrace
    [ "$(slices merged.pftrace | cut -d'|' -f2-4 | xargs)" = "DE-INIT|1899900|1900000 EXECUTE|1506000|1510000 EXECUTE|1518000|1520000" ]
    [ "$("$CBRIDGE" export -q merged.pftrace --by marker:EXECUTE --metrics gpu.utilization | tail -n +2 | cut -d, -f2-4,6 | xargs)" = \
        "EXECUTE,1506000000,4000000,10 EXECUTE,1518000000,2000000,90" ]
}

@test "an export's own slices serve as markers" {
    [ "$("$CBRIDGE" export -q "$QNN" --by marker:EXECUTE | tail -n +2 | cut -d, -f2-4 | xargs)" = \
        "EXECUTE,506000000,4000000 EXECUTE,518000000,2000000" ]
    run -1 "$CBRIDGE" export "$QNN"
    contains "$output" "--by marker:"
}
