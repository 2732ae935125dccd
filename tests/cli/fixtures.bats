#!/usr/bin/env bats
# Files that a release wrote. merged-v1.pftrace is synthetic: counters, stages, frames and system
# signals, with a DSP, a table with a gap, and an export's stages merged in. merged-v1.csv and
# report-v1.json are what that release made of it.
load ../support/common

MERGED=$ROOT/tests/fixtures/merged-v1.pftrace

# has_released_rows TRACE: every sample that the release exported is still there.
has_released_rows() {
    "$CBRIDGE" export "$1" --metrics '*' | cut -d, -f1-6 | sort >now.csv
    [ -z "$(cut -d, -f1-6 "$ROOT/tests/fixtures/merged-v1.csv" | sort | comm -23 - now.csv)" ]
}

@test "a merged trace of manifest version 1 opens whole" {
    has_released_rows "$MERGED"
}

@test "a merged trace of manifest version 1 keeps its tracks when it is normalized again" {
    "$CBRIDGE" normalize "$MERGED" -o again.pftrace
    has_released_rows again.pftrace
}

@test "a trace of the first release may be a recording, so no result replaces it" {
    cp "$MERGED" old.pftrace
    run -1 "$CBRIDGE" normalize "$MERGED" -o old.pftrace
    contains "$output" --force
    cmp old.pftrace "$MERGED"
    "$CBRIDGE" normalize old.pftrace -o new.pftrace
    "$CBRIDGE" normalize old.pftrace -o new.pftrace
}
