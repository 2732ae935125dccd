# What a report says first, and what it advises, on synthetic traces.
load ../support/common
load ../support/report

# window ARGUMENTS: reports on 2 s to 8 s of scene(ARGUMENTS), which has no late frame or stages.
window() {
    build "scene('t.pftrace', late=False, with_stages=False, $1)"
    report t.pftrace --window 2s..8s
}

# overlay MAPPING...: own.json maps the counters A, B and C, in %, as METRIC:COUNTER:FIDELITY says.
overlay() {
    printf '%s\n' "$@" | jq -Rn '{format_version: 1, vendor: "adreno",
        counters: ["A", "B", "C"] | map({name: ., unit: "%", reading: "ratio", description: "Synthetic.", source: "test"}),
        mappings: [inputs | split(":") | {metric: .[0], formula: "{\(.[1])}", fidelity: .[2],
            caveat: "Synthetic.", source: "test", verified: "inferred"}]}' >own.json
}

# own COUNTERS: as `window`, with the counters 7, 8 and 9 named A, B and C, under own.json.
own() {
    build "scene('t.pftrace', late=False, with_stages=False, counters={READS: 1e8, **$1},
    names={**COUNTERS, 7: ('A', '%'), 8: ('B', '%'), 9: ('C', '%')})"
    report t.pftrace --window 2s..8s --catalog own.json
}

# npu CALM BUSY: merges a DSP profiler's samples, by id, into a scene whose GPU reads more in BUSY.
npu() {
    build "scene('t.pftrace', late=False, counters={READS: ${3:-(1e9, 6e9)}})
with open('dsp.csv', 'w') as out:
    out.write('time (ns),metric id,value\n')
    for i in range(101):
        for id, value in {4182: 1000, 4377: 400, **($2 if 20 < i <= 80 else $1)}.items():
            out.write(f'{T0 + i * 100 * MS},{id},{value}\n')"
    "$CBRIDGE" merge -q t.pftrace --vendor qcom dsp.csv --align clock:boottime -o m.pftrace
    report m.pftrace --window 2s..8s
}

@test "a load that is high and flat is steady" {
    window "counters={LOAD: 95}"
    holds '.conclusions[0] | .id == "steady" and (.text | says("steady") and says("95%"))' \
        'found("hardware_trend") == null and .evidence_grade == "missing" and .gpu_counter_status == "load_only"'
    window "counters={LOAD: (40, 95)}"
    holds '.conclusions[0].id == "hardware_trend" and found("steady") == null'
}

@test "a clock that halves in the heat is throttling, which comes before pressure" {
    window "counters={STALL: 90}, khz=(900000, 450000), celsius=(88, 96)"
    holds '.conclusions | map(.id)[:2] == ["gpu_throttled", "hardware_trend"]' '.summary | says("throttled")' \
        'found("gpu_throttled") | .grade == "correlated" and (.evidence | says("450 MHz") and says("96 °C"))'
    window "counters={}, khz=(900000, 450000), celsius=40"
    holds 'found("gpu_throttled") == null'
}

@test "a clock that falls with little to do is no throttling, however hot" {
    overlay gpu.activity:A:exact
    build "scene('t.pftrace', late=False, counters={READS: 1e8, 7: (60, 10)}, names={**COUNTERS, 7: ('A', '%')},
    khz=(900000, 450000), celsius=80)"
    report t.pftrace --window 2s..8s --catalog own.json
    holds 'found("gpu_throttled") == null and found("thermal_trend") != null'
}

@test "no verdict rests on a proxy alone, though it is cited beside a counter" {
    overlay gpu.shader.stall:A:proxy gpu.texture.fetch.stall:B:exact
    own "{7: (10, 90)}"
    holds 'found("hardware_trend") == null and .evidence_grade == "missing" and .app_actions == []' \
        '.gpu_counter_status == "did_not_rise" and .metrics["gpu.shader.stall"].trend == "rose"'
    own "{7: (10, 90), 8: (10, 40)}"
    holds '.gpu_counter_status == "texture_pressure"' 'found("hardware_trend").evidence | says("(a proxy)")'
}

@test "a high share of the busy time is no pressure on a GPU that mostly idles" {
    overlay gpu.activity:A:exact gpu.shader.stall:B:exact
    own "{7: 34, 8: 90}"
    holds 'found("hardware_trend") == null and (.summary | says("busy 34%"))'
    own "{7: 75, 8: 90}"
    holds '.gpu_counter_status == "shader_pressure"'
}

@test "more work on a GPU that mostly idles is a change of load, and no pressure" {
    need_shared
    report "$SHARED/data/quest/quest2-ovrgpuprofiler.log" --window 180s..240s
    holds '.gpu_counter_status | says("pressure") | not' \
        'found("hardware_trend") | (.text | says("load changed")) and (.evidence | says("gpu.primitive.input.rate rose"))'
}

@test "an NPU whose stalls rise with the GPU's traffic slowed for it" {
    npu "{4358: 20}" "{4358: 140}"
    holds '.conclusions[0] | .text == "The NPU slowed as the GPU took memory bandwidth." and .grade == "correlated"
        and (.evidence | says("dsp.hvx.stall.rate [load] rose") and says("gpu.memory.read.throughput rose"))' '.app_actions | says("textures") | not' \
        'found("npu_duty").text | says("vector unit ran 40% of the time")'
    npu "{4358: 20, 5633: 500}" "{4358: 140, 5633: 4000}" 1e9
    holds '.summary == "The NPU slowed as another client took memory bandwidth."'
}

@test "stalls that rise with the NPU's own work, or without other traffic, are no contention" {
    npu "{4358: 20, 4377: 100}" "{4358: 140, 4377: 700}"
    holds 'found("npu_bandwidth") == null'
    npu "{4358: 20}" "{4358: 140}" 1e9
    holds 'found("npu_bandwidth") == null' 'found("npu_duty").evidence | says("dsp.hvx.stall.rate [load] rose")'
}

@test "an NPU is said not to be throttled only where a counter could have shown it" {
    npu "{}" "{}"
    holds 'found("npu_duty") | (.text | says("throttled") | not) and (.limits | says("no counter of throttling"))'
    npu "{4523: 1400}" "{4523: 1400}"
    holds 'found("npu_duty").text | says("was not throttled")'
    npu "{4523: 1400}" "{4523: 1000}" 1e9
    holds '.summary == "The NPU was throttled."'
}

@test "a whole trace says what the levels are" {
    build "scene('t.pftrace', late=False, counters={LOAD: 60, READS: 2e9}, khz=600000, mw=300, celsius=41)"
    report t.pftrace
    holds '.conclusions[0] | .id == "levels" and (.text | says("0 of 500 frames") and says("GPU was"))' \
        '.conclusions[0].evidence | says("2 GB/s") and says("300 mW") and says("41 °C")' '.evidence_grade == "missing"'
}

@test "recording is advised only for a signal that is absent, and that the phone could give" {
    build "scene('elsewhere.pftrace', stages([(T0, MS, 'q', 'Render')]), late=False, with_stages=False)
scene('absent.pftrace', sources('android.surfaceflinger.frametimeline', 'gpu.counters'), with_stages=False)
scene('silent.pftrace', sources('gpu.renderstages'), with_stages=False)"
    report elsewhere.pftrace --window 2s..8s
    holds 'found("missing_evidence") != null' '.next_tools | says("record") | not'
    report absent.pftrace
    holds '.next_tools | says("cbridge record")'
    report silent.pftrace
    holds '.next_tools | says("cbridge doctor") and (says("cbridge record") | not)'
}

@test "a game's late frames are blamed by their fences, which is never more than correlated" {
    build "from games import *
for name, slow in dict(gpu=dict(gpu={50: 40, 90: 30}, cpu={140: 25}), cpu=dict(cpu={50: 40})).items():
    write(name + '.pftrace', game(simulate(**slow), buffers, fences))"
    report gpu.pftrace
    holds '.summary == "3 of 200 frames were janky, and 2 of them were finished late by the GPU."' \
        '.conclusions[0] | .grade == "correlated" and (.limits | says("proxy")) and (.evidence | says("by the CPU: 1"))' \
        '.conclusions | says("whether the GPU delayed") | not'
    report gpu.pftrace --window jank
    holds '.conclusions[0] | .id == "gpu_bound" and .grade == "correlated" and (.evidence | says("waited 40 ms"))' \
        '.evidence_grade == "correlated" and .cannot_claim != null and .next_tool == "AGI"'
    report cpu.pftrace --window jank
    holds '.conclusions[0] | .id == "cpu_bound" and (.evidence | says("waited 4 ms for the GPU, so the GPU is not"))' \
        'found("gpu_bound") == null and .next_tool == "Perfetto UI"'
}

@test "a game's frame is judged by its fence, with stages as without" {
    build "from games import *
for name, slow in dict(gpu=dict(gpu={50: 20, 51: 20}), cpu=dict(cpu={50: 20}, usual=(3, 9))).items():
    frames = simulate(**slow)
    write(name + '.pftrace', game(frames, buffers, fences),
          stages([(f.gpu_start, f.done - f.gpu_start, 'q', 'Render') for f in frames], pid=GAME))"
    report gpu.pftrace --window jank
    holds '.conclusions[0].id == "gpu_bound" and found("gpu_late") == null'
    report cpu.pftrace --window jank
    holds '.conclusions[0].id == "cpu_bound" and found("gpu_late") == null and (.app_actions | says("resolution") | not)'
}

@test "the kernel's word that it capped the GPU is throttling, and one about a CPU is not" {
    for device in thermal-cpufreq-0:false thermal-gpufreq-0:true; do
        window "*[ftrace([(T0 + t * S, 0, 342, {1: step, 2: '${device%:*}'}) for t, step in ((0, 0), (3, 2), (5, 0))])]"
        holds "(.summary | says(\"the kernel capped\")) == ${device#*:}"
    done
    report t.pftrace --window 6s..9s
    holds 'found("gpu_throttled") == null'
}

@test "the kernel's signals are evidence of a change, but are no GPU counters" {
    build "scene('t.pftrace', ftrace([(T0 + t * S, 0, 541, {1: 'bus', 2: 900 if 2 <= t < 8 else 400}) for t in range(10)]),
    ftrace([(T0 + t * 100 * MS, 0, 488, {2: 10123, 3: CLOCKS[MONOTONIC_RAW] + t * 100 * MS, 4: CLOCKS[MONOTONIC_RAW] + (t + 1) * 100 * MS, 5: 90 * MS})
        for t in range(99)]), late=False, with_stages=False, counters={})"
    report t.pftrace --window 2s..8s
    holds 'found("hardware_trend").evidence | says("bus") and says("900")' \
        '.has_gpu_counters == false and .gpu_counter_status == "unavailable"' \
        '.metrics["gpu.activity [uid 10123]"].mean | near(90)' '.gpu_work_periods[0] | .periods == 60 and (.active_percent | near(90))'
}

@test "with --by, the answer is the costliest name, and what set its slowest span apart" {
    build "from passes import *
for name, slow in ('slow', 20), ('even', None):
    runs = [marker('infer', T0 + i * 20 * MS, T0 + (i * 20 + (15 if i == slow else 8)) * MS) for i in range(59)]
    write(name + '.pftrace', snapshot(), runs, marker('idle', T0, T0 + MS, track=78),
          traffic([Stage(T0 + i * 20 * MS, 20 * MS, 140e6 if i == slow else 20e6) for i in range(59)]))"
    report slow.pftrace --by 'marker:i*'
    holds '.summary == "infer cost most: it ran 59 times, typically for 8 ms. The slowest took 15 ms, while gpu.memory.read.throughput was 7 GB/s against 1 GB/s."' \
        '.conclusions[0].grade == "correlated"'
    report even.pftrace --by marker:infer
    holds '.summary == "infer ran 59 times, typically for 8 ms." and .evidence_grade == "missing"'
}
