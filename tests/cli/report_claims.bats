# Numbers and claims that would look right and be wrong. Expected values are worked out by hand.
load ../support/common
load ../support/report

# judge ARGUMENTS: reports on the worst frame of scene(ARGUMENTS).
judge() {
    build "scene('t.pftrace', $1)"
    report t.pftrace --window jank --app com.example.app
}

@test "processes that share a token draw one frame, which is as bad as its worst part" {
    build "write('t.pftrace', bounds(S), processes({APP: PACKAGE, OTHER: PACKAGE + ':video'}),
    [app_frame(i, T0 + i * 20 * MS, 8 * MS) for i in range(1, 5)],
    app_frame(2, T0 + 40 * MS, 19 * MS, APP_MISSED, pid=OTHER), app_frame(9, T0 + 180 * MS, 3 * MS, pid=OTHER))"
    for app in "" com.example.app; do
        report t.pftrace ${app:+--app "$app"}
        holds '.app_frame_count == 5 and .jank_count == 1' \
            '.frames.app | .presented == 5 and .jank_rate == 0.2 and (.frame_time_ms.mean | near(46 / 5))'
    done
}

@test "an app that FrameTimeline does not follow has unknown frames, and a misspelt one is refused" {
    build "scene('t.pftrace')"
    report t.pftrace --app com.other --window 2s..8s
    holds '.app_frame_count == null and .jank_count == null and .frames.app == null and .judged_frame == null' \
        '.frames.surfaceflinger | .count == 299 and .frame_time_ms.p50 == 4' \
        '.metrics["gpu.fragment.shaded.rate"].mean == 2e8' 'found("missing_evidence").evidence | says("no frame of the app")'
    run -1 "$CBRIDGE" report t.pftrace --app com.other --window jank
    contains "$output" "needs frames of com.other"
    run -1 "$CBRIDGE" compare --before t.pftrace --after t.pftrace --app com.other --fail-if 'jank_rate > 1%'
    contains "$output" "is missing"
    run -1 "$CBRIDGE" report t.pftrace --app com.othre
}

@test "a display frame that came early was not late" {
    judge "flinger=4"
    holds '.sf_status == "within_budget" and found("composition") == null'
}

@test "rails count from their own times, wherever their packet is" {
    build "write('t.pftrace', snapshot(), rails([]), {8: T0 + 3 * S, 10: 8, 40: {2: [
    {1: 0, 2: (T0 + i * S) // MS, 3: uws} for i, uws in enumerate([0, 100000, 50, 300050])]}})"
    report t.pftrace
    holds '.rails[0] | .avg_power_mw == 200 and .covered_ns == 2e9 and .valid_samples == 2 and .decreases == 1'
}

@test "a saturated counter keeps its jitter above 100%, and one stray value does not silence it" {
    build "values = [0, 98, 102] + [100] * 97 + [250]
write('t.pftrace', descriptor(COUNTERS), [samples(T0 + i * S, {LOAD: float(v)}) for i, v in enumerate(values)])"
    run -0 --separate-stderr "$CBRIDGE" report t.pftrace
    contains "$output" "impossible values were left out (1)"
    # shellcheck disable=SC2154 # set by run
    [[ $stderr != *kept* ]]
    report t.pftrace
    holds '.metrics["gpu.utilization"] | .mean == 100 and .max == 102 and .covered_ns == 99e9 and .implausible == 1 and (.unreliable | not)' \
        '.gpu_counter_status == "load_only"'
}

@test "percentiles hold where a bucket's time passes 32 bits, in short samples and in long ones" {
    build "for name, step in ('short', 100 * MS), ('long', 5 * S):
    write(name + '.pftrace', descriptor(COUNTERS), [samples(T0 + i * step, dict.fromkeys(COUNTERS, [10.0, 40.0, 10.0, 20.0, 20.0][i % 5]))
        for i in range(2001)])"
    for name in short long; do
        report $name.pftrace
        holds '.metrics["gpu.utilization"] | .mean == 20 and .p50 == 20 and .p95 == 40'
    done
}

@test "a ratio that rose while the GPU seldom worked is not said not to have risen" {
    build "write('t.pftrace', descriptor(COUNTERS), [samples(T0 + i * 100 * MS,
    dict.fromkeys((STALL, LOAD), 10.0 if i <= 50 else 60.0 * (i == 70))) for i in range(101)])"
    report t.pftrace --window 5s..10s
    holds '.metrics["gpu.vertex.fetch.stall"] | .active_mean == 60 and .rest_active_mean == 10 and .trend == "insufficient_coverage"'
}

@test "a ratio leaves out the time when the GPU is idle, not the time when the ratio is 0" {
    # In each four samples the GPU idles for one, and stalls at 30% in one.
    build "for name, ids in ('load', (STALL, LOAD)), ('wide', COUNTERS), ('alone', (STALL,)):
    scene(name + '.pftrace', descriptor({i: COUNTERS[i] for i in ids}), [samples(T0 + i * 10 * MS,
        {each: 30.0 * (i % 4 == 0 if each == STALL else i % 4 != 1) for each in ids}) for i in range(1001)], counters={})"
    for name in load wide; do
        report $name.pftrace
        holds '.metrics["gpu.vertex.fetch.stall"] | .mean == 7.5 and .active_mean == 10 and .active_ns == 7.5e9 and .plain_mean == false'
    done
    # The frame lasts three samples: an idle one, and two without a stall.
    report load.pftrace --window jank
    holds '.metrics["gpu.vertex.fetch.stall"] | .frame_mean == 0 and .frame_active_mean == 0'
    run -0 "$CBRIDGE" report load.pftrace --format md
    contains "$output" "| gpu.vertex.fetch.stall | 10% |"
    report alone.pftrace
    holds '.metrics["gpu.vertex.fetch.stall"] | .active_mean == 7.5 and .plain_mean'
    run -0 "$CBRIDGE" report alone.pftrace
    contains "$output" "means include idle time"
}

@test "a blocked driver's zeros are missing evidence, not counters that did not rise" {
    judge "gpu=3, counters={FRAGMENTS: 0, READS: 0}"
    holds '.gpu_counter_status == "inconclusive"' '.conclusions[0] | .id == "unreliable" and (.evidence | says("blocked"))' \
        'found("missing_evidence").evidence | says("unreliable")'
}

@test "counters that stop before the frame do not make a strong conclusion" {
    judge "descriptor(COUNTERS), [samples(T0 + i * 10 * MS, {FRAGMENTS: 1e8 + 1e8 * (i > 200)}) for i in range(650)], counters={}"
    holds '.evidence_grade == "correlated"' 'found("gpu_late").limits | says("no value during the frame")'
}

@test "work that fits its budget, but queued behind another process, is not the cause" {
    local own="stages([(T0 + 7020 * MS, 9 * MS, 'q', 'Render')], pid=APP)"
    judge "$own, stages([(T0 + 7 * S, 20 * MS, 'q', 'Render')], pid=OTHER, sequence=30), with_stages=False"
    holds '.evidence_grade == "correlated"' 'found("gpu_late").limits | says("other work on the GPU")'
    judge "main=5, render=5, gpu=10"
    holds '.evidence_grade == "strong"'
}

@test "a window without stages in it does not say that they show nothing" {
    build "scene('t.pftrace', stages([(T0, MS, 'q', 'Render')]), late=False, with_stages=False, counters={READS: 1e8})"
    report t.pftrace --window 2s..8s
    holds 'found("no_direction") == null' 'found("missing_evidence").evidence | says("none in this window")'
}

@test "a clock that was switched on says for how long" {
    judge "gpu=3, counters={}, khz=(0, 600000)"
    holds 'found("hardware_trend").evidence | says("was 600 MHz for 6 s of the window")'
}

@test "this session's refused packets and failed flushes count, and the service's own totals do not" {
    build "for name, field in dict(service=8, refused=10, flush=14).items():
    write(name + '.pftrace', bounds(S), {35: {1: {2: 9}, field: 3}, 10: 1})"
    for pair in service:ok refused:data_loss flush:warning; do
        report "${pair%:*}.pftrace"
        holds ".stats_quality_level == \"${pair#*:}\""
    done
}

@test "a battery that drains now, and charged a moment ago, is not known to be off USB" {
    build "write('t.pftrace', [battery(T0 + t * S, 9000 if t < 2 else -90000) for t in range(6)])"
    report t.pftrace --window 3s..5s
    holds '.battery_status == "discharging" and .usb_power_state == null'
}

@test "a window that reaches past the trace says how much of it is used" {
    build "write('t.pftrace', bounds(4 * S))"
    run -0 "$CBRIDGE" report t.pftrace --window 3s..9s
    contains "$output" "only 1s of it is used"
}

@test "a DSP profiler's export is read as its trace is, and names no GPU vendor and no false trend" {
    build "open('q.txt', 'w').writelines(f'Timestamp:{81234500000000 + i * 100 * MS}  Metric ID:{counter}  x:{mbps} MBps\n'
    for i in range(20) for counter, mbps in [(4867, 300), (4664, 370000 * (i % 2))])"
    "$CBRIDGE" normalize -q q.txt -o t.pftrace
    for input in q.txt t.pftrace; do
        report $input --window 1s..1.9s
        holds '.gpu_vendor == null and .counter_vendor == "qcom_dsp"' \
            '.metrics["gpu.memory.read.throughput"] | .mean == 3e8 and .trend == "did_not_rise"' \
            '.metrics["ddr.client.throughput [noc nsp]"].trend == "unreliable"'
    done
}

@test "a gate cannot pass on a slip of sign or scale, or on an unreliable counter" {
    build "for name, ua, load in ('a', -800000, 50), ('b', -1000000, (50, 900)):
    scene(name + '.pftrace', late=False, current=ua, counters={LOAD: load, 9: ua / -1e5}, names={**COUNTERS, 9: 'Tiles / Second'})"
    gate() { run "-$1" "$CBRIDGE" compare --before a.pftrace --after b.pftrace --fail-if "$2"; }
    gate 1 'avg_battery_current_ua > +10%'
    contains "$output" battery.drain
    gate 1 'battery.drain > +24%'
    gate 0 'battery.drain > +26%'
    gate 2 'jank_rate > 5'
    gate 0 'jank_rate > 0.05'
    gate 1 'gpu.utilization > +10%'
    contains "$(tr -s ' \n' ' ' <<<"$output")" "where it is unreliable"
    gate 0 'Tiles / Second > +26%'
    gate 1 'Tiles / Second > +24%'
}

@test "integers of every length are read exactly, as their ids and their order change" {
    build "import json, random
rng, names = random.Random(1), {i: f'C{i}' for i in (1, 200, 70000, 3000000, 300000000)}
rows = [{i: rng.choice([-1, 1, 1, 1]) * rng.randrange(1 << rng.choice([1, 7, 8, 14, 30, 49, 52])) for i in
         (rng.sample(list(names), 5) if t % 9 == 0 else names)} for t in range(400)]
write('t.pftrace', descriptor(names), [samples(T0 + t * S, row) for t, row in enumerate(rows)])
json.dump({name: [row[i] for row in rows[1:]] for i, name in names.items()}, open('wanted.json', 'w'))"
    "$CBRIDGE" export -q t.pftrace --format jsonl |
        jq -se --slurpfile wanted wanted.json 'group_by(.metric) | map({(.[0].metric): map(.value)}) | add == $wanted[0]'
}

@test "a game's frame is judged by the GPU's work while it was drawn, not while it waited to be shown" {
    build "from games import *
frames = simulate(gpu={50: 40})
write('t.pftrace', game(frames, buffers, fences),
      stages([(f.gpu_start, f.done - f.gpu_start, 'q', 'Render') for f in frames], pid=GAME))"
    report t.pftrace --window jank
    holds '.frames.source == "buffers"' '.stages.frame | .count == 1 and .busy_ns == 40e6'
}
