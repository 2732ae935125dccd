# What a recording may replace, and what may replace it.
load lab

@test "only record replaces a recording, and it replaces no other capture" {
    start_phone
    python3 "$ROOT/examples/synthetic_capture.py"
    record
    record
    cp t.pftrace kept
    run -1 "$CBRIDGE" normalize capture.pftrace -o t.pftrace
    contains "$output" --force
    cmp t.pftrace kept
    "$CBRIDGE" normalize t.pftrace -o made.pftrace
    "$CBRIDGE" normalize t.pftrace -o made.pftrace

    cp capture.pftrace t.pftrace
    run -1 record
    contains "$output" --force
    cmp t.pftrace capture.pftrace
}

@test "record replaces its own files beside the trace, and no others" {
    start_phone
    cp "$LAB/phone/vendor/qprof" "$PHONE/vendor/bin"
    echo mine >t.qprof.txt
    for _ in 1 2; do
        run -0 record --period 50ms --metrics dsp.utilization,ddr.throughput
        contains "$output" "the samples go to t.qprof.2.txt"
        [ "$(echo t.*)" = "t.pftrace t.qprof-adsp.txt t.qprof-nsp.txt t.qprof.2.txt t.qprof.txt" ]
    done
    [ "$(cat t.qprof.txt)" = mine ]
}
