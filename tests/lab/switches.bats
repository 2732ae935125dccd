# What must be switched on, or waited for, before a capture holds anything.
load lab

SWITCH=sys/class/kgsl/kgsl-3d0/perfcounter

@test "Adreno's counter switch is on for the capture, and off after it" {
    start_phone
    edit_gpu '.counters[].value = 37'
    echo 0 >"$PHONE/$SWITCH"
    before=$(phone_state)
    run -0 record --metrics gpu.utilization
    [ "$(values t.pftrace 'GPU % Utilization')" = 37 ]
    [ "$(<"$PHONE/$SWITCH")" = 0 ]
    restored "$before"
    run -0 cbridge doctor
    [ "$(<"$PHONE/$SWITCH")" = 0 ]
}

@test "the switch is put back after a crash" {
    start_phone
    echo 0 >"$PHONE/$SWITCH"
    begin_recording --metrics gpu.utilization
    kill -KILL "$(<cbridge.pid)"
    end_recording
    [ "$(<"$PHONE/$SWITCH")" = 1 ]
    run -0 cbridge doctor --restore
    [ "$(<"$PHONE/$SWITCH")" = 0 ]
}

@test "a phone that refuses the switch stops the recording before its capture" {
    start_phone
    ln -s /system/off "$PHONE/$SWITCH"
    before=$(phone_state)
    run -1 record --metrics gpu.utilization --run 'touch ran'
    contains "$output" "counters locked"
    [ ! -e ran ]
    [ -z "$(find . -maxdepth 1 -name '*.pftrace')" ]
    restored "$before"
    run -1 cbridge doctor
    [[ $output =~ PROBLEM\ +lock\ +"counters locked" ]]
    run -0 record --preset gpu_suspect_short
}

new_quest() {
    new_phone
    fault quest
    prop graphics.gpu.profiler.support ''
    prop lab.counter_suffix .oculus
    replace_command gpu_counter_producer 'exit 127'
}

@test "a Quest's GPU service runs for the capture, and only for one that needs it" {
    new_quest
    boot_phone
    before=$(phone_state)
    run -0 --separate-stderr record --json --metrics gpu.utilization
    contains "$(result gpu.utilization)" recorded
    contains "$stderr" "10%"
    [ ! -e "$PHONE/lab/quest.pid" ]
    restored "$before"
    run -0 cbridge record --duration 1s -o t.pftrace --preset baseline_jank \
        --run "adb shell ovrgpuprofiler -i >mode"
    contains "$(<mode)" disabled
    restored "$before"
}

@test "a Quest's service that was on stays on" {
    new_quest
    boot_phone
    on_phone ovrgpuprofiler -e
    eventually on_phone 'perfetto --query-raw | grep -q gpu.counters'
    run -0 record --metrics gpu.utilization
    [ -e "$PHONE/lab/quest.pid" ]
}

@test "--run waits for sources that are slow to start" {
    start_phone
    # The service of ftrace wakes 1.5 s after the capture's perfetto has appeared.
    # shellcheck disable=SC2016 # for the phone's shell
    replace_command perfetto 'case "$*" in *perfetto-traces*)
        probes=$(pidof traced_probes); kill -STOP $probes
        (sleep 1.5; touch /lab/started; kill -CONT $probes) </dev/null >/dev/null 2>&1 &
    esac; exec /system/bin/perfetto "$@"'
    run -0 cbridge record --duration 3s -o t.pftrace --metrics gpu.utilization \
        --run "test -e '$PHONE/lab/started' && touch ran"
    [ -e ran ]
}

@test "an Exynos's GPU has its own name, and its counters keep theirs" {
    new_phone
    prop lab.gles "Samsung Electronics Co., Ltd., ANGLE ((Samsung Xclipse 940) on Vulkan 1.3.279), OpenGL ES 3.2 ANGLE git hash: 0"
    edit_gpu '{counters: [{id: 1, name: "Synthetic Waves", value: 7}]}'
    boot_phone
    run -0 cbridge probe -o phone.json
    [ "$(jq -c '[.gpu_model, .gpu_vendor]' phone.json)" = '["Xclipse 940",null]' ]
    run -0 record
    [ "$(values t.pftrace 'Synthetic Waves')" = 7 ]
}

@test "an event that the build forbids is not blamed on the kernel" {
    new_phone
    fault ftrace "$(printf '%s\n' 'failed gpu_mem/gpu_mem_total' 'unknown thermal/thermal_temperature')"
    boot_phone
    run -0 --separate-stderr record --json --preset gpu_suspect_short
    contains "$(result gpu_mem)" "unsupported: this build forbids"
    contains "$(result thermal)" "unsupported: the kernel does not have"
    contains "$(result gpu_freq)" recorded
}
