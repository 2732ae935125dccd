load lab

@test "record goes from nothing to a normalized trace with stages, and restores the phone" {
    start_phone
    prop lab.counter_suffix .lab
    prop lab.stage_suffix .other
    echo some.other.app >"$PHONE/lab/settings/gpu_debug_app"
    echo 585000000 | install -D /dev/stdin "$PHONE/sys/class/kgsl/kgsl-3d0/devfreq/cur_freq"
    local before
    before=$(phone_state)
    run -0 --separate-stderr cbridge record --duration 1500ms -o t.pftrace --app "$APP" --launch --json \
        --metrics gpu.utilization,gpu.memory.read.throughput
    for signal in gpu.utilization gpu.memory.read.throughput gpu_renderstages gpu_freq frame_timeline; do
        [ "$(result $signal)" = "recorded: " ]
    done
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    [ "$(values t.pftrace gpu.memory.read.throughput)" = 2e+09 ]
    contains "$(result kernel_events)" never_sampled
    [ "$(echo t.*)" = t.pftrace ]
    restored "$before"
}

@test "Android 9: tracing is switched on for the capture, and off again" {
    new_phone 28
    rm "$PHONE/lab/props/persist.traced.enable"
    boot_phone
    local before
    before=$(phone_state)
    lacks "$before" traced
    run -0 --separate-stderr record --metrics gpu.utilization --json
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    contains "$(result frame_timeline)" unsupported
    restored "$before"
}

@test "Android 10 that cannot list its sources, and Android 11" {
    for sdk in 29 30; do
        start_phone $sdk
        fault registers-late 3
        run -0 record --serial "$SERIAL" --metrics gpu.utilization
        [ "$(values t.pftrace gpu.utilization)" = 42 ]
        rm t.pftrace
    done
}

@test "Android 10 that can list its sources is asked for them" {
    start_phone 29
    fault query-backported
    prop lab.counter_suffix .lab
    run -0 record --metrics gpu.utilization
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
}

@test "--launch waits for a stage source that registers after the app has started" {
    start_phone
    prop lab.stage_suffix .other
    fault stages-register-late
    begin_recording --app "$APP" --launch --json
    interrupt_recording
    [ "$(result gpu_renderstages)" = "recorded: " ]
}

@test "each pass of each run has its own file and workload" {
    start_phone
    edit_gpu '.blocks = [{name: "narrow", capacity: 1, ids: [3, 106]}]'
    # shellcheck disable=SC2016 # for the workload's shell
    run -0 record --metrics gpu.utilization,gpu.vertex.fetch.stall --repeat 2 \
        --run 'echo $CBRIDGE_RUN $CBRIDGE_PASS $ANDROID_SERIAL >>workloads'
    [ "$(<workloads)" = "$(printf "%s $SERIAL\n" "1 1" "1 2" "2 1" "2 2")" ]
    for run in 1 2; do
        local found=()
        for pass in 1 2; do
            found+=("$(values t.run$run.pass$pass.pftrace gpu.utilization)/$(values t.run$run.pass$pass.pftrace gpu.vertex.fetch.stall)")
        done
        [[ ${found[*]} == "42/ /7" || ${found[*]} == "/7 42/" ]]
    done
    run -0 record --metrics gpu.utilization,gpu.vertex.fetch.stall --pass 2 --json
    contains "$output" '"t.pftrace"'
    run -2 record --metrics gpu.utilization,gpu.vertex.fetch.stall --pass 3
}

@test "--start manual records nothing until a key is pressed" {
    start_phone
    mkfifo keys
    exec 8<>keys
    from_keys() { record --start manual <keys; }
    background from_keys >out 2>err
    eventually grep -q "Press Enter" err
    lacks "$(phone_state)" perfetto-traces
    echo >&8
    end_recording
    [ "$status" = 0 ]
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    run -1 --separate-stderr record --start manual </dev/null
    contains "$stderr" "stopped after 0 of 1"
}

@test "a terminal shows a progress bar, and any key starts" {
    start_phone
    export -f cbridge
    press_key() {
        eventually grep -qs "Press a key" screen
        printf x
        eventually test -e t.pftrace
    }
    press_key | SHELL=/bin/bash script -qefc \
        "cbridge record --start manual --duration 1s -o t.pftrace" screen >/dev/null
    grep -q 'Recording \[#' screen
}

@test "a workload that fails or outlasts the capture, and a screen that is off, are reported" {
    start_phone
    run -1 --separate-stderr record --run 'exit 3'
    contains "$stderr" "failed with status 3"
    lacks "$stderr" "screen is off"
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    prop lab.wakefulness Asleep
    # shellcheck disable=SC2016 # for the workload's shell
    run -0 --separate-stderr record --run 'echo $$ >workload; exec sleep 600'
    contains "$stderr" "outlasted the capture"
    contains "$stderr" "screen is off"
    run ! kill -0 "$(<workload)"
}

@test "the raw trace is kept when a later step fails, and is never overwritten" {
    start_phone
    echo earlier >t.raw.pftrace
    run -1 --separate-stderr record --run 'mkdir t.pftrace'
    contains "$stderr" "kept as t.raw.2.pftrace"
    [ "$(values t.raw.2.pftrace 'GPU % Utilization')" = 42 ]
    [ "$(<t.raw.pftrace)" = earlier ]
}

@test "a package name full of shell characters runs nothing" {
    start_phone
    # shellcheck disable=SC2016 # that is the point
    local name='a;touch pwned1;$(touch pwned2)`touch pwned3`'\''|touch pwned4 #"&>pwned5 *' before
    echo DEBUGGABLE >"$PHONE/lab/apps/$name"
    before=$(phone_state)
    run -0 record --app "$name" --launch --json --run "cp $PHONE/lab/settings/gpu_debug_app seen"
    [ "$(<seen)" = "$name" ]
    [ -z "$(find . -name 'pwned*')" ]
    restored "$before"
}

@test "--launch needs an app that can be launched" {
    start_phone
    run -1 --separate-stderr record --app com.example.typo --launch
    contains "$stderr" "com.example.typo is not installed"
    echo NO_LAUNCHER >"$PHONE/lab/apps/$APP"
    run -1 --separate-stderr record --app "$APP" --launch
    contains "$stderr" "cannot launch $APP"
}

@test "on a full disk the trace stays on the phone, and the rest is restored" {
    start_phone
    local before
    before=$(phone_state)
    mkdir small
    mount -t tmpfs -o size=4k none small
    run -1 --separate-stderr cbridge record --duration 400ms -o small/t.pftrace
    umount small
    contains "$stderr" "No space left"
    contains "$stderr" "adb pull /data/misc/perfetto-traces/cbridge-"
    mv "$PHONE"/data/misc/perfetto-traces/cbridge-* saved
    [ "$(values saved 'GPU % Utilization')" = 42 ]
    restored "$before"
}
