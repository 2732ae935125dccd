# Loaded by every bats file. A file that needs its own setup() calls common_setup from it.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CBRIDGE=${CBRIDGE:-$ROOT/build/cbridge}
# Reference material that the project may not carry: real traces and vendors' files.
SHARED=${SHARED:-$ROOT/../shared}
ADRENO_TRACE=$SHARED/data/traces/adreno660-counters.pftrace
PIXEL_TRACE=$SHARED/data/traces/pixel6a-frames-power.pftrace
export ROOT CBRIDGE SHARED ADRENO_TRACE PIXEL_TRACE
# No test may start a real browser on the Perfetto UI.
export BROWSER=$ROOT/tests/support/ui-client
export PYTHONPATH=$ROOT/tests/support PYTHONDONTWRITEBYTECODE=1

common_setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    common_setup
}

need_shared() {
    [ -d "$SHARED/data" ] || skip "no reference material beside the checkout"
}

need() {
    hash "$@" 2>/dev/null || skip "needs $*"
}

# page_dom FILE[#ANCHOR]: the page's DOM in Chromium, after its scripts have run.
page_dom() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update)
    [ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
    chromium "${flags[@]}" --user-data-dir="$(mktemp -d -p "$BATS_TEST_TMPDIR")" \
        --dump-dom "file://$PWD/$1" 2>/dev/null
}

# What Perfetto would draw, as JSON, so with 0 for filler. Fails when the trace has problems.
traceview() {
    local shown
    shown=$(python3 "$SHARED/tools/traceview.py" "$1") || return
    echo "${shown//1e-300/0}"
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected "%s" in:\n%s\n' "$2" "$1" >&2
        return 1
    }
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] || {
        printf 'did not expect "%s" in:\n%s\n' "$2" "$1" >&2
        return 1
    }
}
