# Each cause of an empty capture is called by its name.
load lab

@test "no GPU profiling support" {
    start_phone
    rm "$PHONE"/lab/{gpu.json,props/graphics.gpu.profiler.*}
    run -1 record --preset gpu_counter_lab
    contains "$output" "no GPU profiling support"
    [ ! -e t.pftrace ]
    run -0 --separate-stderr record --preset baseline_jank --json
    [ "$(result frame_timeline)" = "recorded: " ]
}

@test "producer not running: it dies, never registers, or has no library" {
    start_phone
    fault dies-at-start
    run -1 --separate-stderr record --metrics gpu.utilization --json
    contains "$(result gpu.utilization)" "never_sampled: producer not running"
    fault never-registers
    run -1 record --timeout 2s --metrics overview
    contains "$output" "producer not registered"
    rm "$PHONE/lab/gpu.json"
    run -1 record --metrics overview
    contains "$output" "producer not running"
    contains "$output" "Did not find the producer library"
}

@test "wrong source name" {
    start_phone
    prop lab.counter_suffix .lab
    run -1 record --metrics gpu.utilization --source-name gpu.counters
    contains "$output" "wrong source name"
    contains "$output" gpu.counters.lab
    prop lab.stage_suffix .other
    begin_recording --app "$APP" --json
    on_phone am start -W -n "$APP/.Main"
    eventually on_phone 'perfetto --query-raw | grep -q gpu.renderstages.other'
    interrupt_recording
    contains "$(result gpu_renderstages)" "name_mismatch: wrong source name"
    contains "$(result gpu_renderstages)" gpu.renderstages.other
}

@test "ids of another device are caught, and never used where the phone lists its own" {
    start_phone
    edit_gpu '.counters[5].id = 160 | .counters += [{id: 145, name: "% Time ALUs Working", unit: 37, value: 9}]'
    run -0 record --device adreno-660 --metrics gpu.memory.read.throughput
    [ "$(values t.pftrace gpu.memory.read.throughput)" = 2e+09 ]
    fault descriptor-only-in-trace
    run -1 --separate-stderr record --device adreno-660 --metrics gpu.memory.read.throughput --json
    contains "$(result gpu.memory.read.throughput)" \
        'name_mismatch: ids of another device: here id 145 is "% Time ALUs Working"'
}

@test "counters that are all zero leave an earlier trace alone" {
    start_phone
    edit_gpu '.counters[].value = 0'
    echo earlier >t.pftrace
    run -1 --separate-stderr record --json --repeat 3 --metrics gpu.utilization
    [ "$(jq '.captures | length' <<<"$output")" = 1 ]
    contains "$(result gpu.utilization)" "all_zero: every counter is 0"
    contains "$stderr" "nothing that was requested arrived"
    [ "$(<t.pftrace)" = earlier ]
    [ -s t.run1.raw.pftrace ]
}

@test "a producer that ends halfway, and a capture that ends early, are named" {
    start_phone
    begin_recording --json --metrics gpu.utilization
    eventually test -e "$PHONE/lab/sampled"
    # shellcheck disable=SC2016 # for the phone's shell
    on_phone 'kill $(cat /data/local/tmp/gpu_counter_producer.pid)'
    eventually on_phone '! perfetto --query-raw | grep -q gpu.counters'
    on_phone "kill -INT $(jq -r '.changes | map(select(.name == "perfetto"))[0].pid' \
        "$XDG_STATE_HOME/cbridge/LAB1.json")"
    end_recording
    [ "$status" = 0 ]
    contains "$(result gpu.utilization)" "recorded: producer not running: it ended during"
    contains "$stderr" "perfetto ended early"
}

@test "one capture tells recorded, all zero, never sampled and unsupported apart" {
    start_phone
    run -0 --separate-stderr record --json \
        --metrics 'gpu.utilization,% Time Compute,% Texture Fetch Stall,bandwidth'
    [ "$(result gpu.utilization)" = "recorded: " ]
    contains "$(result '% Time Compute')" "all_zero: other counters moved"
    contains "$(result '% Texture Fetch Stall')" "never_sampled: described but never sampled"
    contains "$(result gpu.memory.write.throughput)" "unsupported: "
    run -1 record --metrics '% Texture Fetch Stall'
    [[ $output =~ "% Texture Fetch Stall"\ +0\ +"never sampled [1]" ]]
}

@test "stages not enabled: not restarted, not debuggable, or a setting is refused" {
    start_phone
    on_phone am start -W -n "$APP/.Main"
    run -0 --separate-stderr record --json --app "$APP"
    contains "$(result gpu_renderstages)" "stages not enabled: the app must start after"
    echo >"$PHONE/lab/apps/$APP"
    run -0 --separate-stderr record --json --app "$APP" --launch
    contains "$(result gpu_renderstages)" "stages not enabled: the app is not debuggable"
    touch "$PHONE/lab/refuse/gpu_debug_layers"
    local before
    before=$(phone_state)
    run -0 --separate-stderr record --json --app "$APP" --launch
    contains "$(result gpu_renderstages)" "refuses to set the setting gpu_debug_layers"
    restored "$before"
}

@test "a lost descriptor is replaced by the probed one" {
    start_phone
    fault no-descriptor
    run -0 --separate-stderr record --json --metrics gpu.utilization
    contains "$(result gpu.utilization)" "lost_in_buffer: descriptor lost"
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
}

@test "a full buffer loses the counters, and not the frames in another" {
    start_phone
    fault flood 20000000
    run -1 --separate-stderr cbridge record --duration 1s -o t.pftrace --json --metrics gpu.utilization
    contains "$(result gpu.utilization)" "lost_in_buffer: buffer overflow"
    [ "$(result frame_timeline)" = "recorded: " ]
}

@test "no frames from a SurfaceView, or from an app that is not there" {
    start_phone
    echo SURFACE_VIEW >>"$PHONE/lab/apps/$APP"
    run -0 --separate-stderr record --json --app "$APP" --launch
    contains "$(result frame_timeline)" "never_sampled: FrameTimeline omits"
    contains "$(result frame_timeline)" SurfaceView
    run -1 --separate-stderr record --json --preset baseline_jank --app com.example.typo
    contains "$(result frame_timeline)" "no frames: the app is not installed"
}
