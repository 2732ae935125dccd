# Reaching a phone through the real adb server, and each way of not reaching one.
load lab

listed_as() {
    adb devices | grep -q "$SERIAL.*$1"
}

# deaf_phone STATE
deaf_phone() {
    new_phone
    adb start-server 3>&- 2>/dev/null
    background python3 "$LAB/deaf_adbd.py" "${SERIAL##*:}" "$1"
    eventually listening "$SERIAL"
    background adb connect "$SERIAL" >/dev/null
    eventually listed_as "$1"
}

@test "no adb says how to install it" {
    mkdir bin
    ln -s "$(command -v umockdev-run)" "$(command -v sh)" bin
    without_adb() { PATH=$PWD/bin cbridge "$@"; }
    run -1 --separate-stderr without_adb probe
    contains "$stderr" "no adb"
    contains "$stderr" "apt install adb"
}

@test "adb is asked to start its server, which lists no device" {
    run ! listening 5037
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "no device"
    listening 5037
}

@test "several devices are listed, and --serial outranks ANDROID_SERIAL" {
    start_phone
    local first=$SERIAL
    start_phone
    prop ro.product.model Second
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "several devices"
    contains "$stderr" "$first"
    contains "$stderr" "$SERIAL"
    contains "$(ANDROID_SERIAL=$SERIAL cbridge probe)" '"Second"'
    contains "$(ANDROID_SERIAL=$SERIAL cbridge probe --serial "$first")" '"Lab Phone"'
    echo 1 >"$PHONE/lab/settings/gpu_debug_app"
    contains "$(cbridge doctor --serial "$SERIAL")" "adb -s $SERIAL shell settings delete global gpu_debug_app"
    run -1 --separate-stderr cbridge probe --serial nobody
    contains "$stderr" "no device has the serial nobody"
}

@test "an unauthorized phone" {
    deaf_phone unauthorized
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "unauthorized: $SERIAL"
    contains "$stderr" "Allow USB debugging"
}

@test "an offline phone" {
    deaf_phone offline
    run -1 --separate-stderr record
    contains "$stderr" "offline: $SERIAL"
    contains "$stderr" "adb reconnect"
}

@test "an adbd without shell_v2" {
    deaf_phone device
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "lacks shell_v2"
    contains "$stderr" "needs Android 9"
}

@test "the server is found through ANDROID_ADB_SERVER_PORT and ADB_SERVER_SOCKET" {
    export ANDROID_ADB_SERVER_PORT=6037
    start_phone
    contains "$(cbridge probe)" '"Lab Phone"'
    contains "$(ANDROID_ADB_SERVER_PORT=6038 ADB_SERVER_SOCKET=tcp:127.0.0.1:6037 cbridge probe)" '"Lab Phone"'
    run ! listening 5037
}

@test "a phone that stops answering times out" {
    start_phone
    # shellcheck disable=SC2016 # for the phone's shell
    background on_phone 'touch /lab/frozen; kill -STOP $(cat /lab/adbd.pid)'
    eventually test -e "$PHONE/lab/frozen"
    run -1 --separate-stderr cbridge probe --timeout 500ms
    contains "$stderr" "timed out"
    contains "$stderr" "500ms"
}

@test "a phone older than Android 9 is refused" {
    start_phone 27
    run -1 --separate-stderr record
    contains "$stderr" "needs Android 9"
}

@test "wrong usage is refused before adb is reached" {
    run -2 cbridge record
    run -2 cbridge record -o -
    run -2 record --launch
    run -2 record --start later
    run -2 record --repeat 0
    run -2 cbridge doctor --timeout soon
    run -2 cbridge probe --serial x --from adreno-660
    run -1 --separate-stderr cbridge record -o missing/t.pftrace
    contains "$stderr" "cannot write"
    run ! listening 5037
}
