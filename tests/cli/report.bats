# A report's arithmetic, windows and formats, on synthetic traces with values worked out by hand.
load ../support/common
load ../support/report

@test "every key of the report schema and the capability inventory is there, even in a bare trace" {
    build "write('bare.pftrace', bounds(S))"
    report bare.pftrace
    # shellcheck disable=SC2016 # a variable of jq's
    holds '"trace_name device android_build gpu_vendor gpu_model scenario window_source window_start_ms
        window_end_ms app_frame_count jank_count app_thread_status rt_status sf_status gpu_stage_status
        gpu_freq_status gpu_counter_status power_rail_status battery_status thermal_status
        stats_quality_level fallback_used conclusion_scope evidence_grade next_tool has_gpu_renderstages
        gpu_renderstages_source_name has_gpu_counters gpu_counter_source_name gpu_counter_selection_mode
        selected_counter_ids_or_names has_gpu_freq has_gpu_mem has_power_rails has_battery_current
        has_thermal missing_reason metrics rails stages" as $wanted | [$wanted | splits("\\s+")] - keys == []' \
        '.trace_name == "bare" and .stats_quality_level == "unknown" and .evidence_grade == "missing"'
}

@test "metrics are weighted by time, clipped, and set against the rest" {
    build "write('t.pftrace', bounds(10 * S), descriptor({**COUNTERS, 9: 'Mystery'}),
        [samples(T0 + t * S, {LINEAR: v, READS: 100 * v, LOAD: v, 9: 7.0}) for t, v in ((0, 99.0), (1, 10.0), (4, 0.0), (6, 40.0))])"
    report t.pftrace --window 0.5s..8s
    # 0.5 s of 10, 3 s of 0 and 2 s of 40; outside, 0.5 s of 10.
    holds '.metrics["gpu.texture.filter.linear"] | (.mean | near(85 / 5.5)) and (.active_mean | near(34))
            and .min == 0 and .max == 40 and .p50 == 0 and .p95 == 40 and .covered_ns == 5.5e9
            and (.coverage | near(5.5 / 7.5)) and .rest_mean == 10 and .unit == "%"' \
        '.metrics["gpu.memory.read.throughput"] | has("active_mean") | not' \
        '.metrics.Mystery | .mean == 7 and .unified == false'
    report t.pftrace --window 7s..8s
    holds '.metrics["gpu.texture.filter.linear"] | .mean == null and .max == null and .covered_ns == 0'
}

@test "impossible values are counted and left out" {
    build "write('t.pftrace', descriptor(COUNTERS), [samples(T0 + i * S, {LINEAR: v}) for i, v in enumerate((0.0, 10.0, 9e9, 30.0))])"
    report t.pftrace
    holds '.metrics["gpu.texture.filter.linear"] | .mean == 20 and .implausible == 1' '.stats_quality_level == "warning"'
}

@test "counters without specs are reported, and named by --device" {
    build "write('t.pftrace', [samples(T0 + i * S, {141: 5.0}) for i in range(3)])"
    report t.pftrace
    holds '.health | named("gpu_counters_missing_spec").value == 1'
    report t.pftrace --device adreno-660
    holds '.metrics["gpu.texture.filter.linear"].mean == 5 and .fallback_used == "counter_names_from_device"'
}

@test "stages are clipped, and busy time is a union" {
    build "write('t.pftrace', bounds(S), stages((T0 + a * MS, n * MS, q, name) for a, n, q, name in (
        (300, 300, 'b', 'Render'), (50, 100, 'a', 'Binning'), (120, 80, 'b', 'Render'), (120, 30, 'b', 'Render'),
        (100, 110, 'a', 'Surface'), (900, 10, 'a', 'Blit'))))"
    report t.pftrace --window 100ms..400ms
    holds '.stages | .busy_ns == 210e6 and .count == 5' \
        '.stages.queues | named("a").busy_ns == 110e6 and named("b").busy_ns == 180e6' \
        '.stages.classes | named("vertex").busy_ns == 50e6 and named("fragment").busy_ns == 180e6 and named("other") == null'
}

@test "frames are distinct tokens, janky if any layer is, and ranked by lateness" {
    build "write('t.pftrace', bounds(20 * S), processes({APP: PACKAGE, 101: PACKAGE + ':gl', OTHER: PACKAGE + '2'}),
        app_frame(1, T0, 4 * MS), app_frame(1, T0, 20 * MS, APP_MISSED, layer='popup'),
        app_frame(2, T0 + 9 * S, 40 * MS, APP_MISSED | 128), app_frame(3, T0 + 10 * S, 6 * MS, pid=101),
        app_frame(4, T0 + 11 * S, 2 * MS, dropped=True), app_frame(5, T0 + 12 * S, None),
        app_frame(6, T0 + 13 * S, 90 * MS, APP_MISSED, pid=OTHER))"
    report t.pftrace --app com.example.app
    holds '.app_frame_count == 5 and .jank_count == 2' '.frames.app | .presented == 4 and .jank_rate == 0.4' \
        '.frames.app.frame_time_ms | .p50 == 6 and .p95 == 40 and .mean == 17' \
        '.frames.janky_frames | map(.late_ms) == [24, 4] and .[1].layer == "popup"
            and .[0].jank_type == "App Deadline Missed, Buffer Stuffing"'
    report t.pftrace --window jank
    holds '.judged_frame.surface_frame_token == 6'
    report t.pftrace --window jank:2 --app com.example.app
    holds '.judged_frame.surface_frame_token == 1 and .window_start_ms == 0 and .window_end_ms == 1020'
    run -1 "$CBRIDGE" report t.pftrace --window jank:3 --app com.example.app
    contains "$output" "only 2 janky frames"
    run -1 "$CBRIDGE" report t.pftrace --app com.example
    contains "$output" "com.example.app (pid 100)"
}

@test "an activity's layer names an app that the trace lists as a zygote" {
    build "write('t.pftrace', app_frame(1, T0, MS, layer='TX - com.a/com.a.Main#3'), processes({APP: 'zygote64'}),
        app_frame(2, T0, MS, pid=OTHER, layer='TX - Splash Screen com.a#4'))"
    report t.pftrace --app com.a
    holds '.app_frame_count == 1'
}

@test "a marker window is every occurrence, and a trigger is padded" {
    build "write('t.pftrace', bounds(20 * S), marker('m', T0 + S, T0 + 2 * S), descriptor(COUNTERS),
        atrace([(T0 + 4 * S, 7, 'B|7|m'), (T0 + 7 * S, 7, 'E|7')]), {8: T0 + 10 * S, 46: {1: 'slow'}, 10: 1},
        [samples(T0 + t * S, {READS: float(t)}) for t in range(21)])"
    report t.pftrace --window marker:m
    holds '.window_parts == 2 and .window_length_ns == 4e9' '.metrics["gpu.memory.read.throughput"].mean == (2 + 5 + 6 + 7) / 4'
    report t.pftrace --window trigger
    holds '.window_source == "trigger" and .window_start_ms == 5000 and .window_end_ms == 11000'
}

@test "a window that cannot be found says why" {
    build "write('t.pftrace', bounds(S))"
    for pair in "jank=needs frames" "marker:x=no slice or instant" "trigger=no such trigger" "5s..6s=lies outside"; do
        run -1 "$CBRIDGE" report t.pftrace --window "${pair%%=*}"
        contains "$output" "t.pftrace: "
        contains "$output" "${pair#*=}"
    done
    run -2 "$CBRIDGE" report t.pftrace --window 2s..1s
}

@test "a rail leaves out a decrease and the time that it does not cover" {
    build "write('t.pftrace', bounds(10 * S), rails([(T0 + t * S, e) for t, e in ((1, 0), (3, 200000), (4, 5), (5, 400005))]))"
    report t.pftrace --window 2s..9s
    holds '.rails[0] | .name == "GPU" and .raw_name == "VDD_G3D" and .avg_power_mw == 250
        and .covered_ns == 2e9 and .valid_samples == 2 and .decreases == 1' '.power_rail_status == "insufficient_coverage"'
}

@test "clocks, memory, work periods, devfreq and temperature, from before the window and out of order" {
    build "raw = CLOCKS[MONOTONIC_RAW]
write('t.pftrace', bounds(4 * S), processes(), {47: {1: {1: PACKAGE, 2: 10123}}},
    ftrace([(T0 + 2 * S, 0, 332, {1: 0, 2: 600000}), (T0 + 2 * S, 0, 340, {2: APP, 3: 2 << 30}),
            (T0 + 2 * S, 0, 488, {2: 10123, 3: raw, 4: raw + 2 * S, 5: S})], 1),
    ftrace([(T0, 0, 332, {1: 0, 2: 200000}), (T0, 0, 340, {2: APP, 3: 1000}), (T0, 0, 541, {1: 'mif', 2: 421}),
            (T0, 0, 341, {2: 75500, 4: 'gpu'}), (T0, 0, 341, {2: -274000, 4: 'off'})]),
    [{8: T0 + t * S, 7: {17: 500}, 10: 9} for t in (0, 1)])"
    report t.pftrace --window 1s..3s
    holds '.gpu_frequency | named("GPU 0 frequency") | .mean == 4e8 and .levels == [{khz: 600000, ns: 1e9}, {khz: 200000, ns: 1e9}]' \
        '.gpu_frequency | named("GPU 0 frequency (polled)") | .mean == 5e8 and .covered_ns == 1e9' \
        '.gpu_memory[0] | .process == "com.example.app" and .max == 2147483648' 'found("gpu_memory") != null' \
        '.gpu_work_periods[0] | .name == "com.example.app" and .active_ns == 5e8' \
        '.devfreq[0] | .mean == 421 and .unit == "raw"' \
        '.temperatures | named("gpu").mean == 75.5 and named("off").mean == null' '.thermal_status == "hot"'
    run -0 "$CBRIDGE" report t.pftrace
    contains "$output" "GPU load of the busiest app [com.example.app]: "
}

@test "a battery whose sign disagrees with its charge has an unknown state" {
    build "write('t.pftrace', [battery(T0 + t * S, 500000, 4000000 - t * 140) for t in range(3)])"
    report t.pftrace
    holds '.battery_status == "unknown"' '.battery | named("batt.current_ua").unit == "uA"'
}

@test "health counts this trace's losses, and not the service's or the kernel's earlier ones" {
    build "cpus = lambda phase, n: {34: {1: phase, 2: {1: 0, 3: n}}, 10: 1}
write('clean.pftrace', bounds(S), trace_stats(), cpus(1, 5), cpus(2, 5), {42: 1, 10: 40})
write('t.pftrace', bounds(S), trace_stats(overwritten=2), cpus(1, 5), cpus(2, 12), {10: 40}, {42: 1, 10: 40}, {1: {3: 1}})"
    report clean.pftrace
    holds '.stats_quality_level == "ok" and .health == []'
    report t.pftrace
    holds '.health | map({(.name): .value}) | add == {traced_buf_chunks_overwritten: 2, ftrace_cpu_overrun: 7,
        ftrace_cpu_has_data_loss: 1, previous_packet_dropped: 1}'
    head -c -2 clean.pftrace >cut.pftrace
    report cut.pftrace
    holds '.stats_quality_level == "data_loss"'
}

@test "NPU duty is from active cycles, with DDR clients and throttling" {
    # In order: the clock, HVX's active cycles and utilization, the thermal ceiling, and DDR.
    build "write('t.pftrace', bounds(2 * S))
with open('dsp.csv', 'w') as out:
    out.write('time (ns),metric id,value\n')
    for i in range(11):
        for id, value in {4182: 1000, 4377: 250, 4352: 99.8, 4523: 1000, 5634: 3000, 5632: 1000}.items():
            out.write(f'{T0 + i * 100 * MS},{id},{value}\n')"
    "$CBRIDGE" merge -q t.pftrace --vendor qcom dsp.csv --align clock:boottime -o m.pftrace
    report m.pftrace
    holds '.npu_duty | named("hvx") | .duty_percent == 25 and .active_cycles_hz == 250e6' \
        '.ddr_clients | named("total").mean == 3e9 and named("gpu").mean == 1e9' \
        '.dsp_throttle_status == "throttled" and .has_gpu_counters == false' 'found("gpu_late") == null'
}

@test "names from the trace stay text in a terminal, in Markdown and in JSON" {
    build "write('t.pftrace', descriptor({1: b'a|<b>\x1b[2J\n# x\xff'.decode('latin1'), 2: (b'bad\xff', '')}), [samples(T0 + t, {1: 1.0, 2: 1.0}) for t in (0, S)])"
    run -0 "$CBRIDGE" report t.pftrace
    lacks "$output" $'\e'
    "$CBRIDGE" report t.pftrace -o r.md
    contains "$(cat r.md)" "## Metrics"
    lacks "$(cat r.md)" "a|<b>"
    lacks "$(cat r.md)" $'\n# x'
    report t.pftrace
    python3 -c "import json; json.loads(open('out.json', encoding='utf-8').read())"
}

@test "several traces give a line each, and a bad one does not stop the rest" {
    build "write('a.pftrace', bounds(S)); write('c.pftrace.gz', bounds(2 * S))"
    echo "not a trace" >b.pftrace
    run -1 --separate-stderr "$CBRIDGE" report a.pftrace b.pftrace absent c.pftrace.gz
    [ "${#lines[@]}" -eq 4 ]
    jq -s . <<<"$output" >out.json
    holds 'map(.window_end_ms) == [1000, null, null, 2000]' '.[1].error | says("b.pftrace")'
    run -2 "$CBRIDGE" report a.pftrace a.pftrace --format html
}

@test "standard input works, and a failure leaves the output and the input alone" {
    build "write('a.pftrace', bounds(S))"
    report - <a.pftrace
    holds '.window_end_ms == 1000'
    echo old >r.json
    run -1 "$CBRIDGE" report a.pftrace --window jank -o r.json
    [ "$(cat r.json)" = old ]
    cp a.pftrace kept
    run ! "$CBRIDGE" report a.pftrace -o a.pftrace
    cmp a.pftrace kept
}

@test "more frames than fit in memory at once are counted exactly" {
    build "write('t.pftrace', (app_frame(i, T0 + i * MS, (i % 100 + 1) * 1000, APP_MISSED if i % 10 == 0 else 1) for i in range(40000)))"
    report t.pftrace
    holds '.app_frame_count == 40000 and .jank_count == 4000' '.frames.app.frame_time_ms.p95 == 0.095'
}

@test "an export gives the report that its trace gives, and takes the flags of export" {
    python3 -c "
print('stamp;GPU % Utilization;% Vertex Fetch Stall;Read Total (Bytes/sec);Clocks / Second')
for i in range(1, 101):
    busy = i % 4 != 0
    print(f'{i * 10};{50 * busy};{30 * (i % 4 == 1)};{1000 * busy};{5000 * busy}')" >e.csv
    flags=(--time-column stamp --time-unit ms)
    "$CBRIDGE" normalize -q e.csv "${flags[@]}" -o e.pftrace
    report e.pftrace
    mv out.json trace.json
    report e.csv "${flags[@]}"
    holds '.metrics["gpu.vertex.fetch.stall"] | (.mean | near(7.5)) and (.active_mean | near(10))' '.gpu_vendor == "adreno"' \
        '.next_tool == "cbridge merge"'
    figures='[.summary, (.metrics | map_values([.mean, .active_mean, .p95, .coverage]))]'
    diff <(jq -S "$figures" out.json) <(jq -S "$figures" trace.json)
    run -1 "$CBRIDGE" report e.csv "${flags[@]}" --window jank
    contains "$output" "needs a Perfetto trace"
}

@test "normalizing a trace changes nothing in its report" {
    build "scene('t.pftrace', counters={LOAD: (20, 60), STALL: 5}, khz=(300000, 600000), mw=100, celsius=40, current=-5000)"
    report t.pftrace --window jank
    jq -S 'del(.trace)' out.json >before.json
    mkdir normalized
    "$CBRIDGE" normalize -q t.pftrace -o normalized/t.pftrace
    report normalized/t.pftrace --window jank
    jq -S 'del(.trace)' out.json | diff before.json -
}

@test "stages are set against the time that they cover, where the rest was lost" {
    build "work = stages([(T0 + t * MS, 5 * MS, 'q', 'Render') for t in range(600, 1000, 10)])
write('idle.pftrace', bounds(S), trace_stats(), work)
write('wrapped.pftrace', bounds(S), trace_stats(overwritten=9), work)"
    report idle.pftrace
    holds '.stages | .busy_percent == 20 and .coverage == 1'
    report wrapped.pftrace
    holds '.stages | (.busy_percent | near(200 / 3.95)) and (.coverage | near(0.395))' '.truncated == false'
}
