# However a recording ends, the phone is put back and what was recorded is kept.
load lab

setup() {
    lab_setup
    start_phone
    echo "another tool's value" >"$PHONE/lab/settings/gpu_debug_layers"
    BEFORE=$(phone_state)
    begin_recording --app "$APP" --launch --metrics gpu.utilization
    [ "$(<"$PHONE/lab/settings/gpu_debug_layers")" = VkRenderStagesProducer ]
}

crash() {
    kill -KILL "$(<cbridge.pid)"
    end_recording
}

@test "Ctrl-C keeps the recording and restores the phone" {
    interrupt_recording
    [ "$status" = 0 ]
    [ "$(values t.pftrace gpu.utilization)" = 42 ]
    restored "$BEFORE"
}

@test "after a kill, doctor tells and doctor --restore restores and saves the trace" {
    crash
    run -1 --separate-stderr cbridge doctor
    contains "$output" "did not put back the setting gpu_debug_layers"
    contains "$output" "cbridge doctor --restore"
    [ "$(<"$PHONE/lab/settings/gpu_debug_layers")" = VkRenderStagesProducer ]
    mkdir elsewhere
    (cd elsewhere && cbridge doctor --restore)
    restored "$BEFORE"
    [ "$(values t.raw.pftrace 'GPU % Utilization')" = 42 ]
}

@test "after a kill, the next record restores the first values, not the killed one's" {
    crash
    run -0 --separate-stderr record --app "$APP"
    contains "$stderr" "Putting back"
    restored "$BEFORE"
    [ -s t.raw.pftrace ]
}

@test "after a dropped connection, the phone is restored once it is back" {
    adb disconnect "$SERIAL"
    end_recording
    [ "$status" = 1 ]
    contains "$stderr" "connection lost"
    contains "$stderr" "cbridge doctor --restore"
    plug_in
    cbridge doctor --restore
    restored "$BEFORE"
    [ "$(values t.raw.pftrace 'GPU % Utilization')" = 42 ]
}

@test "a second cbridge does not undo a recording that is under way" {
    mkdir second
    cd second
    run -1 cbridge doctor --restore
    contains "$output" "in use"
    run -1 record
    contains "$output" "in use"
    [ "$(<"$PHONE/lab/settings/gpu_debug_layers")" = VkRenderStagesProducer ]
}

@test "restoring spares a newer value, and a process that took over an id" {
    crash
    echo newer >"$PHONE/lab/settings/gpu_debug_app"
    local journal=$XDG_STATE_HOME/cbridge/LAB1.json other
    other=$(tail -n 1 "$PHONE/lab/services.pid")
    jq --arg pid "$other" '.changes += [.changes[] | select(.kind == "process") | .pid = $pid]' \
        "$journal" >edited
    mv edited "$journal"
    cbridge doctor --restore
    [ "$(<"$PHONE/lab/settings/gpu_debug_app")" = newer ]
    on_phone kill -0 "$other"
}

@test "what cannot be put back yet stays listed, and an unsaved trace stays on the phone" {
    crash
    touch "$PHONE/lab/refuse/gpu_debug_layers"
    sed -i "s|$PWD|$PWD/gone|" "$XDG_STATE_HOME/cbridge/LAB1.json"
    run -1 cbridge doctor --restore
    contains "$output" "not fully restored"
    contains "$output" "adb pull /data/misc/perfetto-traces/cbridge-"
    mv "$PHONE"/data/misc/perfetto-traces/cbridge-* saved
    [ "$(values saved 'GPU % Utilization')" = 42 ]
    rm "$PHONE/lab/refuse/gpu_debug_layers"
    cbridge doctor --restore
    restored "$BEFORE"
}
