#!/usr/bin/env bats
# Frames from each source, their jank, and what made them late.
load ../support/common
load ../support/report

# play CODE: as build, with a game whose frames 20, 60 and 100 are slow on the GPU and 40 and 80 on
# the CPU. SurfaceFlinger holds frame 120 back.
play() {
    build "from games import *
slow = dict(gpu={20: 30, 60: 45, 100: 24}, cpu={40: 25, 80: 50})
known = simulate(**slow)
$1"
}

@test "a game's buffers are counted and blamed on the GPU, the CPU or the display" {
    play 'write("t.pftrace", game(simulate(**slow, held=[120]), buffers, fences))'
    report t.pftrace --app com.example.game
    holds '.frames.source == "buffers"' '.app_frame_count == 200' '.jank_count == 6' \
        '.frames.bound == {gpu: 3, cpu: 2, display: 1, unknown: 0}' \
        '.frames.target_ms == 16 and .frames.target_source == "median"' \
        '.frames.app.frame_time_ms | .p50 == 16 and .max == 64' \
        '.frames.app.frame_rate | near(199 / (199 + 2 + 3 + 1 + 1 + 3 + 2) / 0.016)' \
        '.frames.layer | startswith("SurfaceView[com.example.game")' \
        '.frames.process == "com.example.game" and .frames.surfaceflinger == null' \
        '.frames.janky_frames | map([.surface_frame_token, .bound]) | sort ==
            [[20, "gpu"], [40, "cpu"], [60, "gpu"], [80, "cpu"], [100, "gpu"], [120, "display"]]'
}

@test "fences alone give the same frames and causes" {
    play 'write("t.pftrace", game(known, fences))'
    report t.pftrace
    holds '.frames.source == "fences"' '.app_frame_count == 200' '.frames.fences == 200' \
        '.frames.bound == {gpu: 3, cpu: 2, display: 0, unknown: 0}' \
        '.frames.janky_frames[0] | .surface_frame_token == 80 and .duration_ms == 61'
}

@test "a marker gives frames, and fences blame them where the trace has any" {
    play 'write("bare.pftrace", game(known, markers)); write("t.pftrace", game(known, markers, fences))'
    report bare.pftrace
    holds '.frames == null and .app_frame_count == null'
    report bare.pftrace --frames 'marker:Fr*'
    holds '.frames.source == "marker"' '.app_frame_count == 200' \
        '.frames.bound == {gpu: 0, cpu: 0, display: 0, unknown: 5}'
    report t.pftrace --frames marker:Frame
    holds '.frames.bound == {gpu: 3, cpu: 2, display: 0, unknown: 0}'
}

@test "fences and markers do not blame the CPU for what may be the display" {
    play 'held = simulate(**slow, held=[120])
write("waits", game(held, markers, fences))
write("bare", game(held, markers), fences(held, dequeues=False))'
    for source in fences marker:Frame; do
        report waits --frames $source
        holds '.frames.bound == {gpu: 3, cpu: 2, display: 0, unknown: 1}'
        report bare --frames $source
        holds '.frames.bound == {gpu: 3, cpu: 0, display: 0, unknown: 3}'
    done
}

@test "a game that stops drawing fails a gate on its frame rate, unless it moved to another layer" {
    play 'frames, whole = simulate(300), bounds(4820 * MS)
early, late = frames[:200], frames[200:]
for source in buffers, fences:
    write(f"whole-{source.__name__}", whole, game(frames, source))
    write(f"hung-{source.__name__}", whole, game(early, source), buffers(late[-30:], "StatusBar#2"))
write("moved-buffers", whole, game(early, buffers), buffers(late, LAYER + "1"))
write("moved-fences", whole, game(early, fences), fences(late[1:], thread=305))
write("lost", whole, game(early, buffers), trace_stats(overwritten=5))'
    for source in buffers fences; do
        run -1 "$CBRIDGE" compare --before whole-$source --after hung-$source --fail-if "frame_rate < -5%" -o out.json
        contains "$output" "drew nothing in the last 1.6"
        holds '.tests[0].outcome == "failed"' '.comparisons[0].changes.frame_rate.after | near(200 / 4.8; 0.5)'
        "$CBRIDGE" compare --before whole-$source --after moved-$source --fail-if "frame_rate < -5%"
    done
    report lost
    holds '.frames.app.frame_rate | near(62.5)'
}

@test "a marker inside another of its name is the same frame" {
    play 'inner = [f._replace(start=f.start + MS * (f.number % 2), queued=f.queued - MS) for f in known]
write("t.pftrace", game(known, markers), markers(inner))'
    report t.pftrace --frames marker:Frame
    holds '.app_frame_count == 200' '.jank_count == 5'
}

@test "a game that is always slow is bound by what takes the time" {
    play 'for source in buffers, fences:
    write(f"gpu-{source.__name__}", game(simulate(50, usual=(3, 22)), source))
    write(f"cpu-{source.__name__}", game(simulate(50, usual=(17, 12)), source))'
    for source in buffers fences; do
        report "gpu-$source"
        holds '.jank_count == 0' '.frames.target_ms == 32'
        report "gpu-$source" --target-fps 62.5
        holds '.frames.bound.gpu == 49' '.frames.target_source == "given"'
        report "cpu-$source" --target-fps 62.5
        holds '.frames.bound.cpu == 49'
    done
}

@test "Swappy's target holds from when it is set, and --target-fps overrides it" {
    play 'fast = simulate(100, cpu={50: 20})
half = simulate(60, vsyncs=2, cpu={30: 50}, start=fast[-1].latched + LATCH_LEAD)
frames = fast + [f._replace(number=f.number + 100) for f in half]
write("t.pftrace", game(frames, buffers), swappy(T0, 1), swappy(fast[-1].shown, 2), swappy(T0, 9, pid=7))'
    report t.pftrace
    holds '.frames.target_source == "swappy" and .frames.target_ms == 16' \
        '.frames.janky_frames | map([.surface_frame_token, .budget_ms]) == [[130, 32], [50, 16]]'
    report t.pftrace --target-fps 62.5
    holds '.jank_count == 61'
}

@test "four overlay frames do not stand for a game" {
    play 'overlay = [app_frame(i + 1, T0 + i * 500 * MS, 8 * MS, pid=GAME) for i in range(4)]
for source in buffers, fences:
    write(source.__name__, game(known, source), overlay)
write("video", game(simulate(3), buffers), overlay)'
    for source in buffers fences; do
        for app in "" com.example.game; do
            report "$source" ${app:+--app "$app"} 2>said
            holds ".frames.source == \"$source\"" '.app_frame_count == 200' '.jank_count == 5' \
                '.frames.note | says("drew most") and says("only 4")'
            contains "$(cat said)" "drew most"
        done
    done
    report buffers --frames frametimeline
    holds '.app_frame_count == 4'
    report video
    holds '.frames.source == "frametimeline"' '.app_frame_count == 4' '.frames.note == null'
}

@test "the fences of an overlay and of SurfaceFlinger are not the game's frames" {
    play 'frames = simulate(50)
overlay = [f._replace(queued=f.start + 12 * MS, gpu_start=f.start + 12 * MS, done=f.start + 12 * MS)
           for f in frames[:10]]
write("t.pftrace", game(frames), processes(),
      fences(frames, number=lambda f: f.number + min(f.number - 1, 10)),
      fences(overlay, thread=305, number=lambda f: 2 * f.number),
      fences(simulate(80), pid=FLINGER, thread=FLINGER, waiter=51))'
    report t.pftrace
    holds '.frames.process == "com.example.game"' '.app_frame_count == 50' \
        '.frames.app.frame_time_ms | .p25 == 16 and .max == 16'
}

@test "lost track events are no long frame" {
    play 'frames = [marker("Frame", T0 + i * 16 * MS, T0 + i * 16 * MS + 10 * MS) for i in range(100)]
frames[60][0][42] = 1
write("lost", frames[:40], frames[60:])
write("slow", frames[:40], frames[61:])'
    report lost --frames marker:Frame
    holds '.jank_count == 0' '.frames.app.frame_rate | near(62.5)'
    report slow --frames marker:Frame
    holds '.jank_count == 1'
}

@test "lost events are no long frame, but a buffer that was never shown is" {
    play 'frames = simulate(100)
before, after = frames[:40], frames[60:]
write("fences", game(before + after, fences))
write("buffers", game(before, buffers), {10: 11, 42: 1}, buffers(after))
resumed = markers(after)
resumed[0][1][3] = 1
write("markers", game(before, markers), resumed)
write("dropped", game(frames[:40] + frames[41:], buffers))'
    for source in fences buffers; do
        report "$source"
        holds '.app_frame_count == 80' '.jank_count == 0' '.frames.app.frame_rate | near(62.5)' \
            '.frames.app.coverage | near(0.78; 0.02)'
    done
    report markers --frames marker:Frame
    holds '.app_frame_count == 80' '.jank_count == 0'
    report dropped
    holds '.jank_count == 1' '.frames.app.dropped == 1'
}

@test "--window jank finds a game's worst frame" {
    play 'write("t.pftrace", game(simulate(gpu={60: 45}, cpu={40: 28}), buffers))'
    report t.pftrace --window jank
    holds '.judged_frame | .surface_frame_token == 60 and .bound == "gpu" and .gpu_wait_ms == 45
        and .duration_ms == 64 and .late_ms == 48 and .pid == 300' '.evidence_grade != "strong"'
    report t.pftrace --window jank:2
    holds '.judged_frame | .bound == "cpu" and .gpu_wait_ms == 4'
}

@test "buffers and fences blame FrameTimeline's frames too" {
    play 'frames = simulate(30, gpu={10: 30}, cpu={20: 28})
timeline = [app_frame(f.number, f.start, f.done - f.start, layer="TX - main#1", pid=GAME,
                      jank={10: APP_MISSED, 20: APP_MISSED, 25: SF_GPU}.get(f.number, ON_TIME))
            for f in frames]
write("fences", game(frames, fences), timeline)
write("buffers", game(frames), buffers(frames, "main#1"), timeline)
write("neither", game(frames), timeline)'
    for source in fences buffers; do
        report "$source"
        holds '.frames.source == "frametimeline"' '.frames.target_ms == null' \
            '.frames.bound == {gpu: 1, cpu: 1, display: 1, unknown: 0}'
    done
    report neither
    holds '.frames.bound == {gpu: 0, cpu: 0, display: 1, unknown: 2}'
}

@test "only the types that Perfetto calls missed are jank, and stuffed frames are counted apart" {
    build 'types = [1 << bit for bit in range(17)] + [128 | 64, 128]
write("t.pftrace", bounds(S), processes(),
      [app_frame(i + 1, T0 + i * 40 * MS, (35 if t == 128 else 20) * MS, t) for i, t in enumerate(types)])'
    report t.pftrace --window jank
    holds '.frames.app | .count == 19 and .janky == 9 and .stuffed == 3' \
        '.judged_frame.duration_ms == 20' \
        '.frames.janky_frames | map(.jank_type) | sort == ["App Deadline Missed",
            "App Deadline Missed, Buffer Stuffing", "App Resynced Jitter", "Display HAL",
            "Dropped Frame", "Prediction Error", "SurfaceFlinger CPU Deadline Missed",
            "SurfaceFlinger GPU Deadline Missed", "SurfaceFlinger Scheduling"]'
}

@test "the frame rate is over the time that frames cover, which an idle screen does" {
    build 'frames = [app_frame(i, T0 + i * 20 * MS, 8 * MS) for i in range(300, 500)]
write("wrapped", bounds(10 * S), frames, trace_stats(overwritten=5))
write("idle", bounds(10 * S), frames, trace_stats())'
    report wrapped
    holds '.frames.app | (.frame_rate | near(50)) and (.coverage | near(0.4))'
    report wrapped --window 1s..2s
    holds '.frames.app == null and .app_frame_count == null and .jank_count == null'
    report idle
    holds '.frames.app | (.frame_rate | near(20)) and .coverage == 1'
}

@test "SurfaceFlinger's frames alone leave the app's unknown" {
    build 'write("t.pftrace", bounds(S), trace_stats(), [display_frame(i, T0 + i * 20 * MS, 4 * MS) for i in range(50)])'
    report t.pftrace
    holds '.app_frame_count == null and .jank_count == null' '.frames.surfaceflinger.count == 50' \
        '.frames | .app == null and .source == null and .bound == null'
}

@test "a process is not named after its layer, and --app lists the pids with their layers" {
    build 'write("t.pftrace", bounds(S), app_frame(1, T0, MS, layer="TX - Dim(com.a)/@0x1#3"))'
    report t.pftrace
    holds '.frames.processes[0] | .process == null and .pid == 100 and .layer == "TX - Dim(com.a)/@0x1#3"'
    run -0 "$CBRIDGE" report t.pftrace
    contains "$output" "names no processes"
    contains "$output" "TX - Dim(com.a)"
    run -1 "$CBRIDGE" report t.pftrace --app com.a
    contains "$output" "names no processes"
    contains "$output" "pid 100 with the layer 'TX - Dim(com.a)/@0x1#3'"
}

@test "a bad source or target is refused with its cause" {
    play 'write("t.pftrace", game(known, fences))'
    run -2 "$CBRIDGE" report t.pftrace --frames marker:
    contains "$output" "--frames takes marker:NAME"
    run -2 "$CBRIDGE" report t.pftrace --target-fps 0
    contains "$output" "such as 60"
    run -1 "$CBRIDGE" report t.pftrace --frames marker:Tick
    contains "$output" "marker:Tick finds no frames"
    run -1 "$CBRIDGE" report t.pftrace --frames buffers
    contains "$output" "record the data source android.surfaceflinger.frame"
}

@test "the real Pixel 6a's fences clear its GPU" {
    need_shared
    report "$PIXEL_TRACE" --window jank
    holds '.frames.source == "frametimeline"' '.frames.fences == 8' \
        '.frames.processes | map([.pid, .fences]) | sort == [[513, 1], [2348, 2], [2969, 2], [7663, 3]]' \
        '.frames.bound == {gpu: 0, cpu: 1, display: 0, unknown: 0}' \
        '.judged_frame.gpu_wait_ms | near(0.066121)'
}

@test "the real Pixel 7 Pro has the missed frames that Perfetto counts" {
    need_shared
    report "$SHARED/data/traces/pixel7pro-frames.pftrace"
    holds '.frames.processes | map(select(.pid != 458) | [.pid, .count, .janky, .process]) ==
        [[9305, 739, 16, null], [1265, 111, 0, null], [4586, 67, 0, null], [13407, 34, 1, null]]'
}

@test "export and normalize give a game's frame rate and GPU time" {
    play 'write("t.pftrace", game(known, buffers))'
    "$CBRIDGE" normalize t.pftrace -o n.pftrace
    for trace in t n; do
        "$CBRIDGE" export $trace.pftrace --format jsonl | jq -s . >out.json
        holds 'map(.metric) | unique == ["frame.gpu.time", "frame.rate"]' \
            'map(select(.metric == "frame.rate")) | length == 199 and .[0].value == 62.5
                and (.[58] | .duration_ns == 64e6 and .value == 15.625)' \
            'map(select(.metric == "frame.gpu.time")) | length == 200 and .[0].fidelity == "proxy"
                and (map(.value) | unique == [0.004, 0.024, 0.03, 0.045])'
    done
    need_shared
    build 'shown = shown("n.pftrace")
assert {15.625, 62.5} < {value for _, value in shown["frame.rate"]}, shown
assert 0.045 in [value for _, value in shown["frame.gpu.time"]]'
}

@test "a normalize that adds nothing can be run again" {
    build 'write("t.pftrace", bounds(S))'
    for _ in 1 2; do
        run -0 "$CBRIDGE" normalize t.pftrace -o n.pftrace
        contains "$output" "nothing was added"
    done
    "$CBRIDGE" normalize n.pftrace -o again.pftrace
    cmp n.pftrace again.pftrace
}

@test "normalize takes the app, the source of frames and the target" {
    play 'other = [atrace([(f.start, 7, "B|7|Frame"), (f.queued, 7, "E|7")]) for f in simulate(300)]
write("t.pftrace", game(known, markers), other)'
    "$CBRIDGE" normalize t.pftrace --app com.example.game --frames marker:Frame --target-fps 30 -o n.pftrace
    "$CBRIDGE" export n.pftrace --metrics frame.rate --format jsonl | jq -s . >out.json
    holds 'length == 199 and .[0].value == 62.5'
    run -2 "$CBRIDGE" normalize t.pftrace --target-fps 0 -o n.pftrace
}

@test "the real Pixel 6a's fence waits are exported" {
    need_shared
    "$CBRIDGE" export "$PIXEL_TRACE" --metrics frame.gpu.time --format jsonl | jq -s . >out.json
    holds 'length == 5' '.[0] | .timestamp_ns == 157479809639353 and (.value | near(66121e-9))'
}

@test "a buffer event without its frame is skipped and counted" {
    play 'write("t.pftrace", game(known, buffers), {8: T0 + S + MS, 10: 11, 57: {1: {2: 8, 3: LAYER}}})'
    report t.pftrace 2>said
    holds '.app_frame_count == 200'
    contains "$(cat said)" "skipped 1 buffer event without"
}
