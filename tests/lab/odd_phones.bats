# Phones whose commands are missing, hang, or print something else.
# shellcheck disable=SC2016 # scripts for the phone's shell
load lab

records_and_restores() {
    local before
    before=$(phone_state)
    run -0 --separate-stderr record --json --metrics gpu.utilization "$@"
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    restored "$before"
}

@test "commands that are missing" {
    start_phone
    for name in settings pm dumpsys cmd stat; do
        replace_command $name "echo $name: not found >&2; exit 127"
    done
    records_and_restores --app "$APP"
    contains "$(result gpu_renderstages)" "settings: not found"
    lacks "$stderr" "not installed"
    run -0 --separate-stderr cbridge doctor
    contains "$output" "not fully checked"
}

@test "commands that print nonsense" {
    start_phone
    for name in pm dumpsys cmd; do
        replace_command $name 'printf "GLES: \377\0\n\"deviceName\"\n"'
    done
    replace_command perfetto '[ "$1" != --query-raw ] || echo WARNING: linker; exec /system/bin/perfetto "$@"'
    records_and_restores --app "$APP"
    contains "$stderr" "a trial capture stands in"
    lacks "$output" "not debuggable. Build"
}

@test "a command that hangs" {
    start_phone
    replace_command dumpsys '[ "$1" != power ] || exec sleep 600; exec /system/bin/dumpsys "$@"'
    records_and_restores --timeout 5s
    contains "$stderr" 'without an answer to `dumpsys power'
}

@test "a trace that may not be deleted, as on Android 10, is emptied" {
    start_phone 29
    replace_command rm 'case $2 in /data/misc/*) echo Permission denied >&2; exit 1 ;; esac; exec /usr/bin/rm "$@"'
    run -0 --separate-stderr record --metrics gpu.utilization
    contains "$stderr" "so it was emptied"
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    run -1 grep -r "GPU % Utilization" "$PHONE/data/misc/perfetto-traces"
}

@test "a tracing service that is down is named, with or without GPU support" {
    start_phone
    on_phone /system/services stop
    prop graphics.gpu.profiler.support ""
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "the tracing service does not answer"
}

@test "a producer that logs more than adb can buffer goes on sampling" {
    start_phone
    fault chatty
    begin_recording --metrics gpu.utilization
    eventually test -e "$PHONE/lab/sampled"
    interrupt_recording
    [ "$status" = 0 ]
}

@test "emulators, which share a hardware serial, are recorded at the same time" {
    start_phone
    prop ro.serialno EMULATOR35X1X4X0
    begin_recording
    mkdir second
    cd second
    start_phone
    prop ro.serialno EMULATOR35X1X4X0
    cbridge probe --serial "$SERIAL"
}

@test "a setting that cannot be read does not keep the rest from being put back" {
    start_phone
    local before
    before=$(phone_state)
    begin_recording --app "$APP"
    replace_command settings "echo Can\\'t find service: settings >&2; exit 20"
    interrupt_recording
    contains "$stderr" "not fully restored"
    [ ! -e "$PHONE/lab/props/debug.graphics.gpu.profiler.perfetto" ]
    rm "$PHONE/lab/bin/settings"
    cbridge doctor --restore
    restored "$before"
}

# As under SELinux, where perfetto has a domain of its own.
protect_perfetto() {
    chmod -R a+rwX "$PHONE"/{tmp,run,data,lab}
    replace_command perfetto 'exec python3 -c "import os, sys
os.setuid(2000)
os.execv(sys.argv[1], sys.argv[1:])" /system/bin/perfetto "$@"'
}

@test "a perfetto that may not be signalled keeps its trace and its service until it ends" {
    new_phone 28
    rm "$PHONE/lab/props/persist.traced.enable"
    boot_phone
    local before
    before=$(phone_state)
    # The service's sockets do not exist yet, and perfetto must be able to reach them.
    replace_command setprop 'umask 0; /system/bin/setprop "$@"; chmod -R a+rwX /run'
    protect_perfetto
    begin_recording --metrics gpu.utilization
    kill -INT "$(<cbridge.pid)"
    eventually grep -q "does not let perfetto be stopped" err
    kill -KILL "$(<cbridge.pid)"
    end_recording
    run -1 cbridge doctor --restore
    contains "$output" "cannot stop perfetto"
    [ "$(<"$PHONE/lab/props/persist.traced.enable")" = 1 ]
    on_phone "python3 -c 'import os; os.setuid(2000); os.kill($(
        jq -r '.changes[-1].pid' "$XDG_STATE_HOME/cbridge/LAB1.json"), 2)'"
    eventually on_phone '! pidof perfetto'
    cbridge doctor --restore
    [ "$(values t.raw.pftrace 'GPU % Utilization')" = 42 ]
    restored "$before"
}

# Holds a probe in its trial capture until /lab/go exists.
begin_probe() {
    replace_command perfetto '/system/bin/perfetto "$@" || exit
touch /lab/held; until [ -e /lab/go ]; do sleep 0.05; done'
    background cbridge probe >out 2>err
    eventually test -e "$PHONE/lab/held"
}

@test "Ctrl-C in a probe puts the phone back, and a killed probe leaves no trial capture" {
    new_phone 28
    rm "$PHONE/lab/props/persist.traced.enable"
    boot_phone
    local before
    before=$(phone_state)
    begin_probe
    kill -INT "$(<cbridge.pid)"
    touch "$PHONE/lab/go"
    end_recording
    [ "$status" != 0 ]
    restored "$before"

    rm "$PHONE"/lab/{go,held}
    begin_probe
    kill -KILL "$(<cbridge.pid)"
    end_recording
    touch "$PHONE/lab/go"
    run -0 cbridge doctor --restore
    lacks "$output" "unfinished capture"
    restored "$before"
}
