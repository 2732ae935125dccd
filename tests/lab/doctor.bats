load lab

@test "a healthy phone passes every check, and is left as it was" {
    start_phone
    echo 1 >"$PHONE/sys/class/kgsl/kgsl-3d0/perfcounter"
    local before
    before=$(phone_state)
    run -0 --separate-stderr cbridge doctor
    for check in host adb usb device restore leftovers producer lock; do
        [[ $output =~ ok\ +$check ]]
    done
    contains "$output" "gpu.counters has 6 counters"
    restored "$before"
}

@test "doctor removes nothing, and the commands that it prints fix everything" {
    start_phone
    local clean dirty
    clean=$(phone_state)
    local launcher=/data/local/tmp/agi_launch_producer
    echo "import os, signal; open('$launcher.pid', 'w').write(str(os.getpid())); signal.pause()" >"$PHONE$launcher"
    background on_phone python3 "$launcher"
    eventually test -s "$PHONE$launcher.pid"
    touch "$PHONE/lab/apps/com.google.android.gapid.arm64v8a"
    for name in enable_gpu_debug_layers gpu_debug_app gpu_debug_layers gpu_debug_layer_app; do
        echo 1 >"$PHONE/lab/settings/$name"
    done
    dirty=$(phone_state)
    run -0 --separate-stderr cbridge doctor --restore
    contains "$output" "adb uninstall com.google.android.gapid.arm64v8a"
    restored "$dirty"
    # shellcheck disable=SC2016 # backquotes in the output
    grep -oP '`\Kadb shell[^`]*' <<<"$output" >fixes
    sh fixes </dev/null
    restored "$clean"
    run -0 cbridge doctor
}

@test "a failing producer and a damaged list of changes are problems" {
    start_phone
    rm "$PHONE/lab/gpu.json"
    run -1 --separate-stderr cbridge doctor
    [[ $output =~ PROBLEM\ +producer\ +"producer not running" ]]
    echo '{"format_version": 2, "changes": []}' >"$XDG_STATE_HOME/cbridge/LAB1.json"
    run -1 --separate-stderr cbridge doctor --restore
    [[ $output =~ PROBLEM\ +host.*LAB1.json ]]
    [ -s "$XDG_STATE_HOME/cbridge/LAB1.json" ]
}
