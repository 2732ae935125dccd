# Most phones have no GPU counters, and most games no FrameTimeline.
load lab

start_plain_phone() {
    new_phone
    rm "$PHONE"/lab/{gpu.json,props/graphics.gpu.profiler.*}
    echo SURFACE_VIEW >"$PHONE/lab/apps/$APP"
    fault ftrace "${1:-}"
    boot_phone
}

@test "record returns a game's frames and the GPU's load" {
    start_plain_phone
    before=$(phone_state)
    run -0 --separate-stderr cbridge record --app "$APP" --launch --duration 1s -o t.pftrace --json
    contains "$(result gpu_counters)" "unsupported: no GPU profiling support"
    contains "$(result frame_timeline)" "never_sampled: FrameTimeline omits"
    [ "$(result buffer_events)" = "recorded: " ]
    restored "$before"
    cbridge report t.pftrace --app "$APP" --format json >report.json
    jq -e '.frames.source == "buffers" and .app_frame_count > 30 and .jank_count == 0' report.json
    cbridge export t.pftrace --metrics gpu.activity --format jsonl >rows
    # A busy machine reads the clocks of a snapshot apart, which shifts a period a little.
    jq -es '((map(.value * .duration_ns) | add) / (map(.duration_ns) | add)) as $mean
        | length > 5 and ($mean - 40 | fabs < 1)' rows
}

@test "a kernel metric that is asked for must arrive" {
    start_plain_phone 'failed gpu_mem/gpu_mem_total'
    run -0 --separate-stderr record --metrics gpu.activity --json
    [ "$(result gpu.activity)" = "recorded: " ]
    run -1 --separate-stderr record --metrics gpu.memory.size --json
    contains "$(result gpu.memory.size)" "unsupported: this build forbids"
}
