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
