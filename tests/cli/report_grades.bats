# What a report may and may not conclude. tests/support/scenes.py describes the synthetic scene.
load ../support/common
load ../support/report

# judge ARGUMENTS: reports on the worst frame of scene(ARGUMENTS).
judge() {
    build "scene('t.pftrace', $1)"
    report t.pftrace --window jank --app com.example.app
}

only_correlated() {
    holds '.evidence_grade == "correlated" and .conclusion_scope != "gpu_direction" and .cannot_claim != null' \
        'all(.conclusions[]; .grade != "strong")' "found(\"gpu_late\").limits | says(\"$1\")"
}

no_gpu_claim() {
    holds '.evidence_grade != "strong" and found("gpu_late") == null and .cannot_claim == "gpu_execution_delay"'
}

@test "scenario: GPU pressure and a late frame agree, which is strong" {
    judge "khz=(300000, 600000)"
    holds '.evidence_grade == "strong" and .conclusion_scope == "gpu_direction" and .cannot_claim == null' \
        '.window_source == "frametimeline" and .window_start_ms == 2000 and .window_end_ms == 8030' \
        '[.app_thread_status, .rt_status, .sf_status] | unique == ["within_budget"]' \
        '.gpu_counter_status == "fragment_pressure" and .gpu_freq_status == "rose"' \
        '.stages.frame | .busy_ns == 25e6 and .late and .linked' \
        '.next_tool == "AGI" and (.next_tools | says("RenderDoc") and says("Snapdragon Profiler"))' \
        '.app_actions | says("overdraw")' 'all(.conclusions[]; .evidence | length > 0)' \
        'found("gpu_late").evidence | says("25 ms") and says("13 ms after") and says("gpu.fragment.shaded.rate")'
}

@test "scenario: still slow after a boost is correlated, and sends the user inside the GPU" {
    judge "with_stages=False, counters={}, khz=(300000, 600000)"
    no_gpu_claim
    holds '.evidence_grade == "correlated" and .next_tool == "AGI"' \
        '.gpu_stage_status == "unavailable" and .conclusion_scope == "hardware_trend_only"' \
        'found("slow_after_boost").evidence | says("to 598.5 MHz in the window")' '.fallback_used == "trends_without_stages"'
}

@test "scenario: abnormal power is a trend of the whole device, not the app's or the GPU's fault" {
    build "scene('t.pftrace', late=False, counters={}, mw=(100, 400), celsius=(35, 41), current=-800000)"
    report t.pftrace --window 2s..8s
    no_gpu_claim
    holds '.evidence_grade == "correlated" and .jank_count == 0 and .next_tool == "cbridge compare"' \
        'found("power_trend") | (.evidence | says("400 mW")) and (.limits | says("whole device"))' \
        '.thermal_status == "rising" and .battery_status == "discharging"' '.app_actions | says("frame rate")'
}

@test "frames alone are missing evidence" {
    judge "with_stages=False, counters={}"
    holds '.evidence_grade == "missing" and .conclusion_scope == "hardware_trend_only"' \
        '.gpu_counter_status == "unavailable" and .power_rail_status == "unavailable"' \
        '.thermal_status == "unavailable" and .gpu_freq_status == "unavailable"'
}

@test "frequency and power never make a bottleneck while the stages are short" {
    judge "gpu=3, counters={}, khz=(300000, 900000), mw=(100, 900)"
    no_gpu_claim
}

@test "a clock that was only switched on or off was neither boosted nor capped" {
    judge "gpu=3, counters={}, khz=(0, 600000)"
    holds 'found("slow_after_boost") == null and found("hardware_trend") != null'
    build "scene('t.pftrace', late=False, khz=(600000, 0))"
    report t.pftrace --window 2s..8s
    holds '.gpu_freq_status == "did_not_rise"'
}

@test "counters without stages are only a trend" {
    judge "with_stages=False"
    no_gpu_claim
    holds '.evidence_grade == "correlated" and .gpu_counter_status == "fragment_pressure"'
}

@test "late stages without counters, or with flat ones, are correlated" {
    judge "counters={}"
    only_correlated "no GPU counters"
    judge "counters={FRAGMENTS: 1e8}"
    only_correlated "no GPU counter shows"
    holds '.gpu_counter_status == "did_not_rise" and (.next_tools | says("Sokatoa"))'
    judge "counters={LOAD: (20, 90)}"
    only_correlated "no GPU counter shows"
    holds '.gpu_counter_status == "load_only"'
}

@test "stages of another process, or of none, are correlated" {
    judge "stage_pid=OTHER"
    only_correlated "not linked"
    judge "stage_pid=None"
    only_correlated "not linked"
    holds '.stages.frame.own_busy_ns == null'
}

@test "a thread that was late first comes before the GPU" {
    judge "main=17, gpu=10"
    only_correlated "late first"
    holds '.app_thread_status == "over_budget" and .conclusion_scope == "app_cpu_direction"' '.next_tool == "Perfetto UI"'
    judge "main=9, render=9, gpu=10"
    holds '.app_thread_status == "within_budget" and .rt_status == "past_deadline" and .evidence_grade != "strong"'
}

@test "threads that were not recorded are not within budget" {
    judge "threads=False"
    only_correlated "CPU is not ruled out"
    holds '.app_thread_status == "unavailable" and .rt_status == "unavailable"'
}

@test "slices without tokens are matched by time" {
    judge "tokens=False, main=3, render=1"
    holds '.evidence_grade == "strong"' '.judged_frame | .main_thread_ms == 3 and .render_thread_ms == 1'
}

@test "SurfaceFlinger's jank is not the app's" {
    judge "jank=SF_GPU, flinger=SF_GPU"
    only_correlated "does not blame the app"
    holds '.sf_status == "over_budget" and .conclusion_scope == "composition_direction"' \
        '.judged_frame.side == "surfaceflinger" and (.app_actions | says("layers"))'
    judge "flinger=None"
    only_correlated "not in the trace"
}

@test "data loss lowers the grade" {
    judge "losses={'discarded': 3}"
    only_correlated "lost data"
    holds '.stats_quality_level == "data_loss"'
}

@test "the whole trace is a global trend, and a window around the frame is not" {
    build "scene('t.pftrace', marker('scroll', T0 + 2 * S, T0 + 8 * S))"
    report t.pftrace
    no_gpu_claim
    holds '.conclusion_scope == "global_trend_only" and .judged_frame == null' '.next_tools | says("--window jank")'
    report t.pftrace --window marker:scroll
    holds '.evidence_grade == "strong" and .window_source == "track_event" and .scenario == "scroll"'
}

@test "stages elsewhere in the padded window do not make the frame late" {
    judge "stages([(T0 + 3 * S, 2 * S, 'q', 'Render')], pid=APP, sequence=30), gpu=3"
    no_gpu_claim
}

@test "stages and counters that stop before the frame are missing, not idle" {
    judge "stages([(T0, MS, 'q', 'Render')]), descriptor(COUNTERS), [samples(T0 + t * S, {READS: 1.0}) for t in range(4)], with_stages=False, counters={}"
    holds '.evidence_grade == "missing" and .gpu_counter_status == "insufficient_coverage"' \
        'found("missing_evidence").evidence | says("none in this frame") and says("covers enough")'
}

@test "everything recorded and nothing risen is told apart from nothing recorded" {
    judge "gpu=3, counters={FRAGMENTS: 1e8}, khz=300000"
    holds '.conclusion_scope == "no_direction" and .gpu_freq_status == "did_not_rise"' \
        'found("missing_evidence") == null and .signals.gpu_counters.status == "available"'
}

@test "a ratio that only woke from idle is no pressure, and a saturated one is" {
    judge "counters={STALL: (0, 30)}"
    only_correlated "no GPU counter shows"
    judge "counters={STALL: 85}, stage='Binning'"
    holds '.evidence_grade == "strong" and .gpu_counter_status == "vertex_pressure"'
}

@test "the frame's longest stages choose between counters that rose together" {
    judge "counters={STALL: (5, 60), FRAGMENTS: (1e8, 2e8)}"
    holds '.gpu_counter_status == "fragment_pressure"'
}

@test "merged counters are strong on a known clock, and correlated on an assumed alignment" {
    build "scene('t.pftrace', counters={})
rows = (f'{T0 + i * 10 * MS},{2e8 if 200 < i <= 800 else 1e8}' for i in range(1001))
open('e.csv', 'w').write('time (ns),Fragments Shaded / Second\n' + '\n'.join(rows))"
    "$CBRIDGE" merge -q t.pftrace e.csv --align clock:boottime -o known.pftrace
    report known.pftrace --window jank
    holds '.evidence_grade == "strong"'
    "$CBRIDGE" merge -q t.pftrace e.csv --align start -o assumed.pftrace
    report assumed.pftrace --window jank
    only_correlated "assumed"
}

@test "thresholds are catalog data" {
    build "scene('t.pftrace')"
    echo '{"format_version": 1, "thresholds": [{"name": "trend.change", "value": 150},
        {"name": "window.before", "value": 500, "unit": "ms"}]}' >own.json
    report t.pftrace --window jank --catalog own.json
    holds '.window_start_ms == 6500 and .evidence_grade == "correlated" and .gpu_counter_status == "did_not_rise"'
}

@test "unsupported, a wrong name, data loss and not asking stay apart" {
    build "
asked = sources('gpu.renderstages', {1: 'gpu.counters', 108: {2: [77]}},
                {1: 'linux.ftrace', 100: {1: 'power/gpu_frequency'}})
write('t.pftrace', bounds(S), asked, descriptor(COUNTERS), {34: {1: 1, 6: 'power/gpu_frequency'}})
write('lossy.pftrace', bounds(S), asked, trace_stats(overwritten=2))
for path, name in ('mali.raw', 'gpu.renderstages.mali'), ('none.raw', 'linux.ftrace'):
    open(path, 'wb').write(pb.encode({1: {1: 1, 2: 'p'}, 2: {1: {1: name}, 2: 1}, 5: 'Perfetto v49.0'}))"
    report t.pftrace
    holds '.signals | .gpu_renderstages.status == "no_data" and .gpu_counters.status == "name_mismatch"
        and .gpu_freq.status == "unsupported" and .power_rails.status == "not_requested"' \
        '.missing_reason | says("gpu_counters_name_mismatch")'
    report lossy.pftrace
    holds '.signals.gpu_renderstages.status == "data_loss"'
    report t.pftrace --device mali.raw
    holds '.signals.gpu_renderstages | .status == "name_mismatch" and (.detail | says("gpu.renderstages.mali"))'
    report t.pftrace --device none.raw
    holds '.signals.gpu_renderstages.status == "unsupported"'
}
