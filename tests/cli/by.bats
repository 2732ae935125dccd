#!/usr/bin/env bats
# --by frame, pass and marker:NAME, on synthetic work whose bytes are known.
load ../support/common
load ../support/report

# draw CODE: as build. scene() is `count` frames of 20 ms, each with a shadow pass of 2 ms and 1 MB
# and then a main pass of 6 ms and 12 MB.
draw() {
    build "import games; from games import GAME, simulate, game, buffers, fences; from passes import *
def scene(count=20, shift=0, main=lambda i: (6 * MS, 12e6)):
    return [s for i in range(count) for t in [T0 + i * 20 * MS + shift] for s in (
        Stage(t + 2 * MS, 2 * MS, 1e6, render_pass=1, target=0x10, submission=i + 1),
        Stage(t + 4 * MS, *main(i), render_pass=2, target=0x20, submission=i + 1))]
names = [debug_name(1, 'Shadows'), debug_name(2, 'Main')]
$1"
}

# rows INPUT [OPTION...]: writes the rows of export to out.json, as one list.
rows() {
    "$CBRIDGE" export "$@" --format jsonl >rows.jsonl
    jq -s 'map(.bytes = .["gpu.memory.read.throughput/total"] | .rate = .["gpu.memory.read.throughput"])' \
        rows.jsonl >out.json
}

# group NAME: a jq expression for the group's figures of the read bandwidth.
group() {
    echo ".breakdown | named(\"$1\") | .metrics[\"gpu.memory.read.throughput\"]"
}

@test "each pass has its own bytes where no sample straddles" {
    draw 'write("t.pftrace", snapshot(), names, work(scene()))'
    rows t.pftrace --by pass
    holds 'length == 40 and map(.index) == [range(40)]' \
        '.[2] | .name == "Shadows" and .timestamp_ns == 1000022000000 and .duration_ns == 2e6
            and .gpu_busy_ns == 2e6 and .bytes == 1e6 and .rate == 5e8 and .shared == 0' \
        'map(select(.name == "Main").bytes) | unique == [12e6]'
    "$CBRIDGE" export t.pftrace --by pass --metrics gpu.memory.read.throughput >t.csv
    [ "$(head -2 t.csv)" = "index,name,timestamp_ns,duration_ns,gpu_busy_ns,gpu.memory.read.throughput,gpu.memory.read.throughput/total,shared
0,Shadows,1000002000000,2000000,2000000,500000000,1000000,0" ]
}

@test "a sample that straddles passes is shared by their GPU time, and the totals add up" {
    draw 'write("t.pftrace", snapshot(), names, work(scene(shift=MS // 4)))'
    rows t.pftrace --by pass
    # The shared sample has 0.25 ms of the one (0.125 MB) and 0.75 ms of the other (1.5 MB).
    holds 'map(.bytes) | add | near(20 * 13e6)' \
        '.[0] | (.bytes | near(0.875e6 + 1.625e6 / 4)) and (.shared | near(0.40625 / 1.28125))'
}

@test "passes that overlap, and another process, take their shares" {
    draw 'stages = [Stage(T0, 4 * MS, 4e6, "fragment", "fragment", 1), Stage(T0 + 2 * MS, 4 * MS, 4e6, "vertex", "vertex", 2),
          Stage(T0 + 5 * MS, 2 * MS, 2e6, "fragment", "fragment", 1, pid=FLINGER)]
write("t.pftrace", snapshot(), processes({300: "game", FLINGER: "sf"}), names, work(stages))'
    rows t.pftrace --by pass --app game
    holds 'map([.name, .bytes, .shared]) == [["Shadows", 4e6, 0.5], ["Main", 4e6, 0.75]]'
    rows t.pftrace --by pass
    holds '.[2] | .name == "fragment [pass 0x1]" and .bytes == 2e6'
}

@test "a pass is named by its debug name at the time, else by its stage and target" {
    draw 'stages = [Stage(T0 + i * 2 * MS, MS, 1, render_pass=p, target=t) for i, (p, t) in
          enumerate([(1, 9), (1, 9), (1, 9), (2, 9), (2, 0x2a), (None, None)])]
write("t.pftrace", snapshot(), work(stages), debug_name(1, "=Late", T0 + 3 * MS),
      debug_name(1, "Early", T0 + MS), debug_name(9, "GBuffer", kind=24), debug_name(2, "An image", kind=10))'
    rows t.pftrace --by pass
    holds 'map(.name) == ["Surface [GBuffer]", "Early", "=Late", "Surface [GBuffer]", "Surface [0x2a]", "Surface"]'
    run -0 "$CBRIDGE" export t.pftrace --by pass
    lacks "$output" ",=Late"
}

@test "a pass holds the stages inside it, and a command buffer is no pass" {
    draw 'stages = [Stage(T0, 10 * MS, 0, "Command Buffer"), Stage(T0, 2 * MS, 2e6, "Binning"),
          Stage(T0, 6 * MS, 0, "Render Pass", render_pass=2), Stage(T0 + 2 * MS, 4 * MS, 8e6, "GMEM"),
          Stage(T0 + 7 * MS, 3 * MS, 3e6, "Compute")]
write("t.pftrace", snapshot(), names, work(stages))
write("bare.pftrace", snapshot(), work([Stage(T0, 10 * MS, 5e6, "CMDBUF")]))'
    rows t.pftrace --by pass
    holds 'map([.name, .duration_ns, .bytes]) == [["Main", 6e6, 10e6], ["Compute", 3e6, 3e6]]'
    rows bare.pftrace --by pass
    holds 'map([.name, .bytes]) == [["CMDBUF", 5e6]]'
}

@test "a tiler's vertex and fragment stages are one pass" {
    draw 'stages = [s for t in (T0, T0 + 10 * MS) for s in (
    Stage(t, MS, 1e6, "vertex", "vertex", 2), Stage(t + 3 * MS, 4 * MS, 8e6, "fragment", "fragment", 2))]
write("t.pftrace", snapshot(), names, work(stages))'
    rows t.pftrace --by pass
    holds 'map([.name, .duration_ns, .gpu_busy_ns, .bytes]) == [range(2) | ["Main", 7e6, 5e6, 9e6]]'
}

@test "a span much shorter than a sample has a figure only as the mean of its repeats" {
    draw 'stages = scene(main=lambda i: (12 * MS, 6e6))
stages += [Stage(T0 + 17 * MS, MS, 5e5, "Blit")]
write("t.pftrace", snapshot(), names, work(stages, 20 * MS))'
    rows t.pftrace --by pass 2>said
    holds 'map(select(.name != "Main") | .bytes, .rate) | unique == [null]' '.[1].bytes | near(6e6)'
    contains "$(cat said)" "21 of 41 spans are much shorter"
    report t.pftrace --by pass
    holds "$(group Shadows) | (.per_span | near(1e6)) and .coarse and .shared == 1" \
        "$(group Blit) | .mean == null and .per_span == null and .coarse"
}

@test "a span that samples do not cover has no total" {
    draw 'stages = scene(3)
write("t.pftrace", snapshot(), names, stage_packets(stages), traffic(stages, end=T0 + 28 * MS))'
    rows t.pftrace --by pass
    holds 'map(.bytes) == [1e6, 12e6, 1e6, null, null, null]' 'map(.rate)[3:] == [2e9, null, null]'
}

@test "report groups passes by name, costliest first, and explains the slowest" {
    draw 'write("t.pftrace", snapshot(), names, work(scene(main=lambda i: (12 * MS, 48e6) if i == 7 else (6 * MS, 12e6))))'
    report t.pftrace --by pass
    holds '.breakdown_by == "pass"' '.breakdown | map([.name, .count]) == [["Main", 20], ["Shadows", 20]]' \
        '.breakdown[0].duration_ns == {mean: 6.3e6, p50: 6e6, p95: 6e6, max: 12e6}' \
        "$(group Main) | (.total | near(276e6)) and (.per_span | near(13.8e6)) and .total_unit == \"B\"" \
        '.breakdown[0].slowest | length == 1 and .[0].index == 15' '.breakdown[1].slowest == []' \
        '.breakdown[0].slowest[0].differences[0] | .metric == "gpu.memory.read.throughput"
            and (.value | near(48e6)) and (.typical | near(12e6))'
    run -0 "$CBRIDGE" report t.pftrace --by pass
    contains "$output" "By pass, costliest first"
    contains "$output" "Main at 0.144 s took 12 ms"
    report t.pftrace
    holds '.breakdown == null'
    report t.pftrace --by pass --window 100ms..200ms
    holds '.breakdown | map(.count) == [5, 5]'
}

@test "a frame owns the GPU work that produced it, from each source of frames" {
    draw 'frames = simulate(30, gpu={10: 30})
stages = [Stage(f.gpu_start, f.done - f.gpu_start, f.number * 1e6, submission=f.number) for f in frames]
timeline = [app_frame(f.number, f.start, f.done - f.start, pid=GAME) for f in frames]
flinger = [Stage(f.latched, MS, 7e6, pid=FLINGER) for f in frames]
write("buffers", game(frames, buffers), work(stages + flinger))
write("fences", game(frames, fences), work(stages + flinger))
write("timeline", game(frames), timeline, work(stages + flinger))
write("buffers-alone", game(frames, buffers), traffic(stages))
write("timeline-alone", game(frames), timeline, traffic(stages))'
    for trace in buffers fences timeline buffers-alone timeline-alone; do
        rows "$trace" --by frame
        holds 'map(.bytes / 1e6 * 1e6 | round / 1e6) == [range(1; 31)]' 'map(.name) | unique == ["frame"]'
    done
    holds 'map(.gpu_busy_ns) | unique == [null]'
    rows buffers --by frame
    holds '.[9] | .duration_ns == 48e6 and .gpu_busy_ns == 30e6 and (.rate | near(10e6 / 0.048))'
    report buffers --by frame
    holds '.breakdown[0] | .count == 30 and .duration_ns.p50 == 16e6 and .slowest[0].index == 9'
}

@test "a submission stays whole, and goes to the frame that made it" {
    draw 'frames = simulate(10)
early = [s for f in frames[1:] for s in (
    Stage(f.start - 9 * MS, MS, 1e6, "vertex", "vertex", submission=f.number),
    Stage(f.gpu_start + 3 * MS, MS, f.number * 1e6, "fragment", "fragment", submission=f.number))]
write("early", game(frames, fences), work(early))
late = [Stage(f.start + 18 * MS, MS, f.number * 1e6, submission=f.number) for f in frames]
write("late", game(frames, games.markers), work(late), [submit(f.start + MS, f.number) for f in frames])'
    rows early --by frame
    holds 'map(.bytes) == [null, (range(3; 12) * 1e6)]'
    rows late --by frame --frames marker:Frame
    holds 'map(.bytes) == [range(1; 11) * 1e6]'
}

@test "slow inferences are tied to the GPU's traffic" {
    draw 'slow = lambda i: i in (20, 21, 40)
runs = [marker("infer_resnet", T0 + i * 20 * MS, T0 + (i * 20 + (15 if slow(i) else 8)) * MS) for i in range(59)]
stages = [Stage(T0 + i * 20 * MS, 20 * MS, 140e6 if slow(i) else 20e6) for i in range(59)]
write("t.pftrace", snapshot(), runs, marker("load", T0, T0 + S, track=78), traffic(stages))'
    rows t.pftrace --by 'marker:infer*'
    holds 'length == 59' '.[0] | .name == "infer_resnet" and .bytes == 8e6 and .gpu_busy_ns == null'
    report t.pftrace --by 'marker:infer*'
    holds '.breakdown[0].slowest | map(.index) == [20, 21, 40]' \
        '.breakdown[0].slowest[0].differences[0] | .metric == "gpu.memory.read.throughput"
            and .of == "mean" and (.value | near(7e9)) and (.typical | near(1e9))'
}

@test "markers side by side share their time, and one inside another takes none from it" {
    draw 'stages = [Stage(T0, 10 * MS, 10e6), Stage(T0 + 10 * MS, 10 * MS, 10e6, "Blit")]
write("t.pftrace", snapshot(), work(stages), atrace([(T0 + t * MS, tid, text) for t, tid, text in [
    (0, 1, "B|1|outer"), (2, 1, "B|1|inner"), (4, 1, "E|1"), (8, 1, "E|1"), (6, 2, "B|1|beside"), (22, 2, "E|1")]]))'
    rows t.pftrace --by 'marker:*' --window 0s..7ms
    holds 'map([.name, .gpu_busy_ns]) == [["outer", 8e6], ["inner", 2e6], ["beside", 14e6]]' \
        'map(.bytes)[:2] == [7e6, 2e6]'
}

@test "several runs give one table with every run's columns" {
    draw 'write("a.pftrace", snapshot(), names, work(scene(2)))
write("b.pftrace", snapshot(), names, stage_packets(scene(1)), descriptor({3: ADRENO[3]}),
      [samples(T0 + i * MS, {3: 80.0}) for i in range(12)])'
    rows a.pftrace b.pftrace --by pass
    holds 'map([.run, .index]) == [(range(4) | ["a.pftrace", .]), (range(2) | ["b.pftrace", .])]' \
        'map(keys) | unique | length == 1' '.[4] | .bytes == null and .["gpu.utilization"] == 80'
    run -2 "$CBRIDGE" export a.pftrace b.pftrace
    contains "$output" "--by"
}

@test "spans past what memory holds, each with a name of its own, keep their names and totals" {
    draw 'count = 70000
write("t.pftrace", snapshot(), traffic([Stage(T0, count * MS, count * 1e3)], 2 * MS),
      [atrace([e for i in range(at, at + 500) for e in
               ((T0 + i * MS, 1, f"B|1|step {i:05}"), (T0 + (i + 1) * MS, 1, "E|1"))]) for at in range(0, count, 500)])'
    "$CBRIDGE" export t.pftrace --by 'marker:step*' >t.csv
    awk -F, 'NR > 1 && ($2 != sprintf("step %05d", NR - 2) || $7 != 1000) { bad++ }
        END { exit bad || NR != 70001 }' t.csv
    report t.pftrace --by 'marker:step*'
    holds '.breakdown | length == 200 and (map(.count) | add) == 70000 and .[0].name == "step *"'
}

@test "an input without such spans says what to record" {
    draw 'write("t.pftrace", snapshot(), traffic(scene()), marker("tick", T0))'
    for command in export report; do
        for pair in pass=gpu.renderstages frame=android.surfaceflinger.frame marker:x=--app \
            "marker:tick=--by frame --frames marker:tick"; do
            run -1 "$CBRIDGE" "$command" t.pftrace --by "${pair%%=*}"
            contains "$output" "t.pftrace: "
            contains "$output" "${pair#*=}"
        done
        run -2 "$CBRIDGE" "$command" t.pftrace --by draw
    done
}

@test "a ratio leaves out the time when the GPU is idle" {
    draw 'write("t.pftrace", snapshot(), marker("step", T0, T0 + 10 * MS), descriptor(COUNTERS),
      [samples(T0 + i * MS, {LOAD: 90.0 * (i < 3), STALL: 30.0 * (i < 3)}) for i in range(11)])'
    rows t.pftrace --by marker:step
    holds '.[0] | .["gpu.vertex.fetch.stall"] == 30 and .["gpu.utilization"] == 18'
    rows t.pftrace --by marker:step --metrics gpu.vertex.fetch.stall
    holds '.[0] | .["gpu.vertex.fetch.stall"] == 30 and .["gpu.utilization"] == null'
}

@test "one GPU's counters are not given to another's stages" {
    draw 'write("t.pftrace", snapshot(), traffic(scene()), stages([(T0, MS, "q", "Render")], gpu=0),
      stages([(T0, MS, "q", "Render")], gpu=1, sequence=9))'
    run -1 "$CBRIDGE" export t.pftrace --by pass
    contains "$output" "needs the stages of one GPU"
}

@test "samples that were merged at an assumed time get a warning" {
    draw 'write("t.pftrace", snapshot(), stage_packets(scene()))'
    (echo 'time_ms,load (%)' && seq -f '%g,50' 0 400) >load.csv
    "$CBRIDGE" merge t.pftrace load.csv --align start -o m.pftrace
    for command in export report; do
        run -0 "$CBRIDGE" "$command" m.pftrace --by pass
        contains "$output" "may be given to the wrong spans"
    done
}

@test "a judged buffer is held against the stages that drew it" {
    draw 'frames = simulate(50, gpu={20: 30})
write("t.pftrace", game(frames, buffers), stage_packets([Stage(f.gpu_start, f.done - f.gpu_start) for f in frames]))'
    report t.pftrace --window jank
    holds '.stages.frame | .count == 1 and .busy_ns == 30e6'
}

@test "a breakdown shows cycles as cycles, and large counts with a prefix" {
    draw 'write("t.pftrace", snapshot(), names, stage_packets(scene(1)), descriptor({1: ADRENO[1], 9: COUNTERS[FRAGMENTS]}),
      [samples(T0 + i * MS, {1: 5e8, 9: 2e9}) for i in range(12)])'
    run -0 "$CBRIDGE" report t.pftrace --by pass
    contains "$output" "500 M cycles/s"
    contains "$output" "12 M/span"
    lacks "$output" "MHz"
}
