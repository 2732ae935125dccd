# qprof beside Perfetto.
load lab

setup() {
    lab_setup
    start_phone
    cp "$LAB/phone/vendor/qprof" "$PHONE/vendor/bin"
}

@test "each DSP and DDR join the GPU's trace, within the stated uncertainty" {
    local before times truth bound
    before=$(phone_state)
    run -0 --separate-stderr record --json --period 50ms --metrics gpu.utilization,dsp.utilization,ddr.throughput
    [ "$(result 'dsp.utilization [adsp]')" = "recorded: " ]
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    [ "$(values t.pftrace 'dsp.utilization [adsp]')" = 10 ]
    [ "$(values t.pftrace 'dsp.utilization [nsp]')" = 40 ]
    [ "$(values t.pftrace ddr.throughput)" = 1.5e+09 ]
    restored "$before"

    [ "$(echo t.*)" = "t.pftrace t.qprof-adsp.txt t.qprof-nsp.txt t.qprof.txt" ]

    # qprof stamps an interval's end, and a track its start.
    read -ra times < <(values t.pftrace 'dsp.utilization [adsp]' times)
    truth=$(($(grep adsp "$PHONE/lab/qprof" | tail -n 1 | cut -d' ' -f1) - 50000000))
    bound=$(grep -aoP '"how":"measured"[^}]*"uncertainty_ns":"\K[0-9]+' t.pftrace | head -n 1)
    [ "${times[-1]}" -ge $((truth - bound)) ]
    [ "${times[-1]}" -le $((truth + bound)) ]
    contains "$stderr" uncertainty
}

@test "Ctrl-C keeps qprof's samples and stops it" {
    local before
    before=$(phone_state)
    begin_recording --metrics dsp.utilization
    eventually awk '/nsp/ { n++ } END { exit n < 3 }' "$PHONE/lab/qprof"
    interrupt_recording
    [ "$status" = 0 ]
    [ "$(values t.pftrace 'dsp.utilization [nsp]')" = 40 ]
    restored "$before"
}

@test "a timer that contradicts the clock is not merged, and both files are kept" {
    fault qprof-fast-timer
    run -1 --separate-stderr record --metrics gpu.utilization,ddr.throughput
    contains "$stderr" "contradict the device's clock"
    [ ! -e t.pftrace ]
    [ -s t.raw.pftrace ]
    grep -q "Metric ID:5634" t.raw.qprof.txt
}

@test "a qprof that fails or is missing is named" {
    fault qprof-fails
    run -1 --separate-stderr record --json --metrics ddr.throughput
    contains "$(result ddr.throughput)" "Failed to start profiling"
    rm "$PHONE/vendor/bin/qprof"
    run -1 --separate-stderr record --metrics ddr.throughput
    contains "$stderr" "needs qprof, which is not on the device"
    run -0 --separate-stderr record --json --metrics 'gpu.utilization,dsp.util*'
    contains "$(result dsp.utilization)" "unsupported: it needs qprof"
}
