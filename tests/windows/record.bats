# The Windows build records from the lab phone. Start it with tests/lab/run.
load ../lab/lab
load ../support/wine

setup() {
    lab_setup
    start_wine
    start_phone
    BEFORE=$(phone_state)
    RECORD=(wine "$EXE" record --timeout 2min --period 20ms --metrics gpu.utilization -o "Spiel 游戏.pftrace")
}

teardown() {
    [ -z "${PHONES:-}" ] || stop_wine
    lab_teardown
}

@test "record runs a command in cmd, writes a trace and puts the phone back" {
    "${RECORD[@]}" --duration 3s \
        --run 'echo %ANDROID_SERIAL%>"ran ü.txt"'
    contains "$(<"ran ü.txt")" "$SERIAL"
    [ "$(values "Spiel 游戏.pftrace" gpu.utilization)" = 42 ]
    restored "$BEFORE"
}

@test "Ctrl-C keeps the capture, ends the command and puts the phone back" {
    background env --default-signal=INT "${RECORD[@]}" --duration 10min \
        --run 'ping -n 2 127.0.0.1 >NUL & echo.>under-way & ping -n 600 127.0.0.1 >NUL' >out 2>err
    eventually test -e under-way
    kill -INT "${STARTED[-1]}"
    end_recording
    # shellcheck disable=SC2154
    contains "$stderr" "Putting the device back"
    contains "$("$CBRIDGE" export "Spiel 游戏.pftrace")" gpu.utilization
    restored "$BEFORE"
}
