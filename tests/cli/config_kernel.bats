# Metrics that come from the kernel, on devices with and without GPU counters.
load ../support/common
load ../support/configs

cbridge() {
    "$CBRIDGE" "$@"
}

# phone API_LEVEL BUILD_TYPE: phone.json, which has no GPU counters
phone() {
    dump phone.dump none source=None stages=None
    cbridge probe --from phone.dump 2>/dev/null |
        jq ".android_sdk = $1 | .android_build = \"lab/phone/synthetic:14/LAB1/1:$2/test-keys\"" >phone.json
}

events() {
    cbridge config --device phone.json --format json "$@" 2>/dev/null |
        jq -r '.config.data_sources[].config.ftrace_config.ftrace_events // [] | .[]'
}

@test "a device without counters gives the GPU's activity, and hears what a retail build refuses" {
    dump phone.dump none source=None stages=None
    run -0 --separate-stderr cbridge config --device phone.dump --metrics gpu.activity --format json
    [ "$(jq -c .kernel_metrics <<<"$output")" = '["gpu.activity"]' ]
    contains "$output" '"power/gpu_work_period"'
    contains "$output" '"kgsl/kgsl_pwrstats"'
    [[ $stderr =~ "retail build will refuse "[^\;]*kgsl/kgsl_pwrstats ]]
    [[ ${stderr#*will refuse} != *gpu_work_period* ]]
    run -0 --separate-stderr cbridge config --device phone.dump --metrics gpu.memory.stall
    contains "$stderr" "warning: a retail build will refuse what gives gpu.memory.stall"
    run -1 cbridge config --device phone.dump --metrics gpu.fragment.overdraw
    run -1 cbridge config --device phone.dump --metrics bandwidth
    run -0 cbridge config --device phone.dump --metrics overview
    contains "$output" '"power/gpu_frequency"'
    [[ $output != *kgsl* ]]
}

@test "a preset asks for the events that the build and its Android allow" {
    phone 33 user
    events --preset baseline_jank | grep -qx power/gpu_work_period
    events --preset baseline_jank | grep -qx power/clock_set_rate
    [ "$(events --preset baseline_jank | grep -c kgsl)" = 0 ]
    phone 31 user
    [ "$(events | grep -c gpu_work_period)" = 0 ]
    phone 31 userdebug
    events | grep -qx kgsl/kgsl_pwrstats
    [ -z "$(events | sort | uniq -d)" ]
}

@test "a polled metric brings its data source into any preset" {
    phone 34 user
    run -0 --separate-stderr cbridge config --device phone.json --preset baseline_jank \
        --metrics battery.current,power.rail -o c.pbtxt
    [ "$(grep -c '"android.power"' c.pbtxt)" = 1 ]
    grep -q 'battery_counters: BATTERY_COUNTER_CURRENT' c.pbtxt
    run -0 cbridge explain c.pbtxt --device phone.json --expect battery.current,power.rail
    cbridge config --device phone.json --preset baseline_jank -o c.pbtxt
    run -1 cbridge explain c.pbtxt --device phone.json --expect power.rail
    contains "$output" "lacks a kernel signal such as android.power"
}

@test "counters come before the kernel, and a profiler's metric still names the profiler" {
    run -0 --separate-stderr cbridge config --device adreno-660 --metrics gpu.memory.stall --format json
    [ "$(jq -c '[.kernel_metrics, .metrics[0].name]' <<<"$output")" = '[[],"gpu.memory.stall"]' ]
    run -1 cbridge config --device adreno-660 --metrics dsp.utilization
    contains "$output" "--format qprof"
    run -0 cbridge config --device adreno-660 --metrics ddr.clock.frequency
    contains "$output" '"power/clock_set_rate"'
}
