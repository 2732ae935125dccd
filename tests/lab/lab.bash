# Loaded by every tests/lab/*.bats. Each test gets an adb server and phones of its own.
load ../support/common

LAB=$ROOT/tests/lab
APP=com.example.game

setup() {
    lab_setup
}

teardown() {
    lab_teardown
}

lab_setup() {
    [ -z "${LAB_MISSING:-}" ] || skip "$LAB_MISSING"
    # Outside the lab's namespace, adb's usual port may lead to someone's phone.
    [ "$(readlink /proc/self/ns/net)" = "${LAB_NETWORK:-}" ] || skip "start it with tests/lab/run"
    common_setup
    export HOME=$BATS_RUN_TMPDIR/home XDG_STATE_HOME=$BATS_TEST_TMPDIR/state
    export ADB_LIBUSB=0 ADB_MDNS=0 ADB_EMU=0
    export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0
    mkdir -p "$HOME"
    STARTED=()
    PHONES=0
}

lab_teardown() {
    [ -n "${PHONES:-}" ] || return 0
    {
        [ ${#STARTED[@]} = 0 ] || kill -KILL "${STARTED[@]}" || true
        adb kill-server || true
        wait
    } 2>/dev/null
}

# Runs a command in the background until the test ends.
background() {
    "$@" 3>&- &
    STARTED+=($!)
}

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || {
            echo "never happened: $*" >&2
            return 1
        }
        sleep 0.05
    done
}

# The command under test. It sees only the USB devices that are described in ./usb.
cbridge() {
    local devices=()
    [ ! -f usb ] || devices=(--device usb)
    # shellcheck disable=SC2016 # for the inner shell
    umockdev-run "${devices[@]}" -- sh -c 'echo $$ >cbridge.pid; exec "$@"' sh "$CBRIDGE" "$@" 3>&-
}

# new_phone [SDK]: files for a phone with an Adreno GPU and one debuggable app. Sets $PHONE, its
# root folder, which a test may change at any time, and $SERIAL.
new_phone() {
    PHONES=$((PHONES + 1))
    PHONE=$BATS_TEST_TMPDIR/phone$PHONES
    SERIAL=127.0.0.1:$((7000 + BATS_SUITE_TEST_NUMBER * 4 + PHONES))
    mkdir -p "$PHONE"/lab/{bin,props,settings,apps,running,refuse,faults} \
        "$PHONE"/{data/local/tmp,data/misc/perfetto-traces,vendor/bin,sys/class/kgsl/kgsl-3d0}
    cp "$LAB/phone/adreno.json" "$PHONE/lab/gpu.json"
    echo DEBUGGABLE >"$PHONE/lab/apps/$APP"
    prop ro.build.version.sdk "${1:-34}"
    prop ro.serialno "LAB$PHONES"
    prop ro.product.model "Lab Phone"
    prop ro.build.fingerprint lab/phone/synthetic:14/LAB1/1:user/test-keys
    prop persist.traced.enable 1
    prop graphics.gpu.profiler.support true
    prop graphics.gpu.profiler.vulkan_layer_apk com.example.layers
    prop lab.gles "Qualcomm, Adreno (TM) 660, OpenGL ES 3.2 V@0530.0 (synthetic)"
    prop lab.wakefulness Awake
}

# prop NAME VALUE
prop() {
    printf '%s\n' "$2" >"$PHONE/lab/props/$1"
}

# fault NAME [VALUE]: see docs/lab.md.
fault() {
    echo "${2:-}" >"$PHONE/lab/faults/$1"
}

# replace_command NAME SCRIPT: the phone runs that script instead.
replace_command() {
    printf '#!/bin/sh\n%s\n' "$2" >"$PHONE/lab/bin/$1"
    chmod +x "$PHONE/lab/bin/$1"
}

# edit_gpu JQ_FILTER
edit_gpu() {
    jq "$1" "$LAB/phone/adreno.json" >"$PHONE/lab/gpu.json"
}

listening() {
    [ -n "$(ss -Hltn "sport = :${1##*:}")" ]
}

plug_in() {
    eventually listening "$SERIAL"
    adb connect "$SERIAL" >/dev/null 2>&1 3>&-
    timeout 60 adb -s "$SERIAL" wait-for-device
}

boot_phone() {
    background unshare --mount --pid --fork --kill-child "$LAB/phone/boot" "$PHONE" "${SERIAL##*:}" \
        </dev/null >"$PHONE/lab/boot.log" 2>&1
    plug_in
}

# start_phone [SDK]
start_phone() {
    new_phone "$@"
    boot_phone
}

# on_phone COMMAND
on_phone() {
    adb -s "$SERIAL" shell -n "$@"
}

# All that cbridge may change on the phone.
phone_state() {
    (cd "$PHONE" && grep -r '' lab/props lab/settings | sort && find data -type f | sort)
    on_phone 'ps -o args' | grep -E 'producer|perfetto|qprof|traced' | sort || true
}

# restored STATE: the phone is as phone_state saw it, and the host has nothing left to put back.
restored() {
    diff <(echo "$1") <(phone_state)
    [ -z "$(find "$XDG_STATE_HOME" -name '*.json')" ]
}

# A short recording into t.pftrace.
record() {
    cbridge record --duration 400ms -o t.pftrace "$@"
}

# Starts a long recording into t.pftrace, and returns when it has run for a moment.
begin_recording() {
    rm -f under-way
    background cbridge record --duration 10min --period 20ms -o t.pftrace \
        --run 'sleep 0.2; touch under-way' "$@" >out 2>err
    eventually test -e under-way
}

# Waits for the last background command, and sets what bats' `run --separate-stderr` does.
# shellcheck disable=SC2034
end_recording() {
    status=0
    wait "${STARTED[-1]}" || status=$?
    output=$(<out)
    stderr=$(<err)
}

# Ctrl-C, and then the same.
interrupt_recording() {
    kill -INT "$(<cbridge.pid)"
    end_recording
}

# result NAME: "RESULT: DETAIL" of a signal in the first capture of `record --json`.
result() {
    jq -r --arg name "$1" \
        '.captures[0].signals[] | select(.name == $name) | "\(.result): \(.detail // "")"' <<<"$output"
}

# values TRACE NAME: the distinct values of the GPU counter of that name, read without cbridge.
values() {
    python3 "$LAB/read_trace.py" "$@"
}
