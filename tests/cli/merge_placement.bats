# What a merge must leave alone, and where it must put an export.
load ../support/common
load ../support/merging
load ../support/report

@test "an export that overhangs changes none of the trace's own numbers, nor its windows" {
    build "scene('t.pftrace', counters={})
import merging
merging.write('long.csv', ['time_ms,Fan'] + [f'{t},{t % 7}' for t in range(100, 20001, 100)])"
    "$CBRIDGE" merge t.pftrace long.csv --align offset:995s -o out.pftrace
    own='[.window_start_ns, .window_end_ns, .frames, .jank_count, .stages]'
    for window in "" 6s..8s; do
        report t.pftrace ${window:+--window "$window"}
        jq "$own" out.json >before
        report out.pftrace ${window:+--window "$window"}
        holds '.jank_count == 1' '.metrics.Fan.coverage == 1'
        jq "$own" out.json | diff before -
    done
    [ "$("$CBRIDGE" export out.pftrace --metrics Fan | grep -c Fan)" = 200 ]
}

@test "nor those of a trace that was made from an export" {
    printf 'time_ms,Fan\n1100,1\n1200,2\n1300,3\n' >first.csv
    printf 'time_ms,Pump\n1000,1\n1200,2\n1400,3\n1600,3\n' >second.csv
    "$CBRIDGE" normalize first.csv -o t.pftrace
    "$CBRIDGE" merge t.pftrace second.csv --align offset:0 -o out.pftrace
    report out.pftrace
    holds '.window_start_ns == 1e9 and .window_end_ns == 1.3e9'
}

@test "a stale packet moves neither --align start nor the default window" {
    printf 'time_ms,Fan\n10,1\n20,2\n30,3\n' >fan.csv
    build "work = [descriptor(COUNTERS), [samples(T0 + t * MS, {LOAD: 50.0}) for t in range(201)]]
stats = lambda time: {8: time, 9: {1: {1: 77}}, 10: 5}
service = lambda time, event: {8: time, 69: {event: 1}, 10: 1}
write('snapshot.pftrace', snapshot(), work, stats(T0 - 900 * S))
write('service.pftrace', service(T0, 2), stats(T0 - 900 * S), stats(T0 - 3 * S), work,
      stats(T0 + 900 * S), service(T0 + 200 * MS, 5))
write('late_snapshot.pftrace', snapshot(), work, [stats(T0 - t * S) for t in range(1, 6)])"
    for trace in snapshot service; do
        "$CBRIDGE" merge $trace.pftrace fan.csv --align start -o out.pftrace
        contains "$("$CBRIDGE" export out.pftrace --metrics Fan)" $'\n1000000000000,10000000,Fan,,1,'
        report out.pftrace
        holds '.window_start_ns == 1000e9 and .window_length_ns == 200e6'
    done
    report late_snapshot.pftrace
    holds '.window_start_ns == 995e9'
}

# The load that both sides see: a new level every few tenths of a second, in steps of 10 ms.
LOAD='import random
def levels(count, choose=lambda: random.uniform(10, 90)):
    values = []
    while len(values) < count:
        values += [choose()] * random.randint(20, 80)
    return values[:count]
def means(values, every):
    return [sum(values[i:i + every]) / every for i in range(0, len(values) - every + 1, every)]
random.seed(3)'

@test "a load that loops is refused, though its longer overlap fits" {
    py <<END
$LOAD
loop = levels(800)
trace("t.pftrace", counter([v + random.gauss(0, 2) for v in loop], period=10 * MS))
write("loop.csv", ["time_ms,GPU % Utilization"] + [
    f"{50 * (i + 1)},{v + random.gauss(0, 1):.2f}" for i, v in enumerate(means(loop[600:] + loop[:600], 5))])
END
    refuses 1 "the signal repeats itself" merge t.pftrace loop.csv -o out.pftrace
}

@test "a slow clock is corrected, in times and in the rates of counts" {
    py <<END
$LOAD
world = levels(12000)
trace("t.pftrace", counter(means(world, 10), period=100 * MS))
write("slow.csv", ["time_ms,GPU % Utilization,Jobs"] + [
    f"{196.8 * (i + 1):.1f},{v:.2f},20" for i, v in enumerate(means(world, 20))])
END
    run -0 "$CBRIDGE" merge t.pftrace slow.csv --reading Jobs=count --align signal -o out.pftrace
    contains "$output" "its clock runs 1.6% slow"
    "$CBRIDGE" export out.pftrace --metrics "Jobs per second" --format jsonl -o jobs.jsonl
    py <<'END'
import json
rows = [json.loads(line) for line in open("jobs.jsonl")]
alignment = manifest("out.pftrace")["sources"][-1]["alignment"]
assert len(rows) == 600 and int(alignment["uncertainty_ns"]) <= 200 * MS, alignment
assert max(abs(row["timestamp_ns"] - (T0 + i * 200 * MS)) for i, row in enumerate(rows)) < 20 * MS
assert max(abs(row["value"] - 100) for row in rows) < 0.05, rows[0]
END
}

@test "a perfect match with the kernel's GPU clock is aligned" {
    py <<END
$LOAD
import traces
clock = levels(2000, lambda: random.choice([300, 450, 600, 840]))
trace("t.pftrace", [(traces.ftrace([(T0 + i * 10 * MS, 0, 332, {1: 0, 2: mhz * 1000})
    for i, mhz in enumerate(clock) if i == 0 or mhz != clock[i - 1]]))])
write("clock.csv", ["time_ms,GPU Clock Speed (MHz)"] + [f"{10 * (i + 1)},{v}" for i, v in enumerate(clock[400:1100])])
END
    run -0 "$CBRIDGE" merge t.pftrace clock.csv --align signal -o out.pftrace
    contains "$output" "aligned by signal, at offset 1004s; uncertainty 10ms"
}

@test "a source keeps all its options until they are given anew" {
    py <<<'plain_trace("t.pftrace")'
    printf 'when;Clocks / Second;Fan\n0;500;1\n500;500;2\n1000;500;3\n' >g.csv
    shows() { contains "$("$CBRIDGE" export "$1" --metrics gpu.cycle.rate,Fan)" "$2"; }
    "$CBRIDGE" merge t.pftrace g.csv --time-column when --time-unit ms --instance left \
        --unit 'Clocks / Second=MHz' --align start -o one.pftrace
    "$CBRIDGE" merge one.pftrace g.csv --align offset:1000.75s -o two.pftrace
    shows two.pftrace "1000750000000,500000000,gpu.cycle.rate,left,500000000,Hz"
    "$CBRIDGE" merge two.pftrace g.csv --unit Fan=Hz --instance right -o three.pftrace
    shows three.pftrace "1000750000000,500000000,gpu.cycle.rate,right,500000000,Hz"
    shows three.pftrace ",Fan,right,2,Hz"
    "$CBRIDGE" merge three.pftrace g.csv --unit 'Clocks*=kHz' --instance '' -o four.pftrace
    shows four.pftrace ",gpu.cycle.rate,,500000,Hz"
}

@test "a source is its text, whatever its encoding and line ends" {
    py <<<'plain_trace("t.pftrace")'
    printf 'time_ms,Fan\n10,1\n20,2\n30,3\n' >lf.csv
    sed 's/$/\r/' lf.csv >crlf.csv
    { printf '\xef\xbb\xbf' && head -c -1 lf.csv; } >marked.csv
    iconv -t UTF-16 crlf.csv >utf16.csv
    gzip -k lf.csv
    "$CBRIDGE" merge t.pftrace crlf.csv --align start -o first.pftrace
    # The first manifests hold the checksum of the bytes.
    py <<'END'
import zlib
name = lambda data: f"crc32:{zlib.crc32(data):08x}:{len(data)}".encode()
data, new, old = open("first.pftrace", "rb").read(), *(name(open(f, "rb").read()) for f in ("lf.csv", "crlf.csv"))
assert data.count(new) == 1 and len(new) == len(old)
open("released.pftrace", "wb").write(data.replace(new, old))
END
    for trace in first released; do
        for file in lf.csv crlf.csv marked.csv utf16.csv lf.csv.gz; do
            "$CBRIDGE" merge $trace.pftrace $file -o out.pftrace
            [ "$("$CBRIDGE" export out.pftrace | grep -c Fan)" = 3 ]
        done
    done
}

@test "two exports merge without a trace, on the times of the first" {
    py <<END
$LOAD
world = levels(2000)
write("a.csv", ["when,GPU % Utilization"] + [f"{5000 + 10 * (i + 1)},{v:.2f}" for i, v in enumerate(world)])
write("b.csv", ["time_ms,GPU % Utilization,Fan"] + [f"{50 * (i + 1)},{v:.2f},1" for i, v in enumerate(means(world[300:1500], 5))])
END
    "$CBRIDGE" merge --time-column when --time-unit ms --instance a a.csv --instance b b.csv -o out.pftrace
    run -0 "$CBRIDGE" export out.pftrace
    contains "$output" $'\n5000000000,10000000,gpu.utilization,a,'
    contains "$output" $'\n8000000000,50000000,Fan,b,1,'
    report out.pftrace
    holds '.window_start_ns == 5e9 and .window_end_ns == 25e9'
}

@test "local times align with each other as they are, and with a trace by their zone" {
    py <<<'trace("t.pftrace", counter([50] * 100, period=100 * MS), snapshot(wall=1702649780 * 10**9))'
    printf 'time,Fan\n2023-12-15 15:16:21,1\n2023-12-15 15:16:22,2\n2023-12-15 15:16:23,3\n' >fan.csv
    printf 'time,Pump\n12/15/2023 3:16:22 PM,7\n12/15/2023 3:16:23 PM,8\n12/15/2023 3:16:24 PM,9\n' >pump.csv
    printf 'time,Lamp\n2023-12-15T14:16:22Z,4\n2023-12-15T14:16:23Z,5\n2023-12-15T14:16:24Z,6\n' >lamp.csv
    refuses 1 "With --align zone:+01:00 the two overlap" merge t.pftrace fan.csv -o out.pftrace
    refuses 1 "With --align zone:+01:00 the two overlap" merge fan.csv lamp.csv -o out.pftrace
    refuses 1 "wholly outside" merge t.pftrace fan.csv --align zone:UTC -o out.pftrace
    refuses 1 "not local dates" merge t.pftrace lamp.csv --align zone:+1 -o out.pftrace
    for zone in CET +25 +1:5 ""; do
        refuses 2 "offset from UTC" merge t.pftrace fan.csv --align "zone:$zone" -o out.pftrace
    done
    for zone in +01:00 +0100 UTC+1; do
        "$CBRIDGE" merge t.pftrace fan.csv --align zone:$zone -o out.pftrace
        contains "$("$CBRIDGE" export out.pftrace)" $'\n1001000000000,1000000000,Fan,,2,'
    done
    "$CBRIDGE" merge fan.csv pump.csv -o out.pftrace
    contains "$("$CBRIDGE" export out.pftrace)" $'\n1702653381000000000,1000000000,Pump,,7,'
    "$CBRIDGE" merge fan.csv lamp.csv --align zone:+1 -o out.pftrace
    contains "$("$CBRIDGE" export out.pftrace)" $'\n1702653381000000000,1000000000,Lamp,,4,'
}

@test "each real pair of Quest logs merges in one command, in either order" {
    need_shared
    for run in quest2:72.871 quest-pro:72.838; do
        logs=("$SHARED/data/quest/${run%:*}"-{ovrgpuprofiler,vrapi}.log)
        for first in 0 1; do
            run -0 "$CBRIDGE" merge "${logs[first]}" "${logs[1 - first]}" -o out.pftrace
            contains "$output" "aligned by local time"
            report out.pftrace
            holds ".metrics[\"frame.rate\"] | .coverage > 0.95 and (.mean | near(${run#*:}; 0.1))" \
                '.metrics["gpu.memory.read.throughput"].coverage > 0.95'
        done
    done
}

@test "the kernel's work periods align an export, by the busiest of many apps" {
    py <<END
$LOAD
import traces
world = levels(1000)
period = lambda uid, i, share: (T0 + (i + 1) * 10 * MS + 1, 0, 488, {
    1: 0, 2: uid, 3: MONO + i * 10 * MS, 4: MONO + (i + 1) * 10 * MS, 5: round(share * MS / 10)})
trace("t.pftrace", [traces.ftrace([period(uid, i, v if uid == 10020 else random.uniform(0, 0.3))
                                   for i, v in enumerate(world) for uid in range(10001, 10021)])])
write("gpu.csv", ["time_ms,GPU % Utilization"] + [f"{50 * (i + 1)},{v:.2f}" for i, v in enumerate(means(world[200:900], 5))])
END
    run -0 "$CBRIDGE" merge t.pftrace gpu.csv -o out.pftrace
    contains "$output" "at offset 1002s"
    contains "$output" "against gpu.activity [uid 10020] from the kernel"
}

@test "a slice of the first export serves as a marker" {
    echo '[{"ph": "X", "name": "run", "pid": 1, "tid": 1, "ts": 9000, "dur": 50000},
           {"ph": "X", "name": "run", "pid": 1, "tid": 2, "ts": 7000, "dur": 1000}]' >model.json
    printf 'time_ms,Fan\n10,1\n20,2\n30,3\n' >fan.csv
    "$CBRIDGE" merge model.json fan.csv --align marker:run -o out.pftrace
    contains "$("$CBRIDGE" export out.pftrace)" $'\n7000000,10000000,Fan,,1,'
}
