load lab

names() {
    jq -c '[.counters[] | [.id, .name]]' "$1"
}

@test "probe starts a slow producer, writes the profile and stops the producer" {
    start_phone
    fault needs-property
    fault registers-late 0.5
    local before
    before=$(phone_state)
    cbridge probe -o phone.json
    [ "$(names phone.json)" = "$(names "$PHONE/lab/gpu.json")" ]
    for fact in "Lab Phone" lab/phone/synthetic "Adreno (TM) 660" "V@0530.0 (synthetic)" v56; do
        contains "$(<phone.json)" "$fact"
    done
    restored "$before"
    [ "$(cbridge config --device phone.json --metrics gpu.memory.read.throughput --format ids)" = 145 ]
}

@test "another tool's producer is used, and left running" {
    start_phone
    fault registers-late 0.5
    on_phone gpu_counter_producer
    eventually test -s "$PHONE/data/local/tmp/gpu_counter_producer.pid"
    local before
    before=$(phone_state)
    cbridge probe -o phone.json
    [ "$(jq '.counters | length' phone.json)" = 6 ]
    restored "$before"
}

@test "a stale pid file does not get another process interrupted" {
    start_phone
    cp "$PHONE/lab/services.pid" pids
    tail -n 1 pids >"$PHONE/data/local/tmp/gpu_counter_producer.pid"
    cbridge probe -o phone.json
    on_phone "kill -0 $(tail -n 1 pids) && perfetto --query-raw | grep -q frametimeline"
}

@test "counters that are described only in a trace are found by a trial capture" {
    start_phone
    fault descriptor-only-in-trace
    local before
    before=$(phone_state)
    cbridge probe -o phone.json
    [ "$(names phone.json)" = "$(names "$PHONE/lab/gpu.json")" ]
    restored "$before"
}

@test "a Mali phone is named by Vulkan, and its driver gives the core count" {
    start_phone
    prop lab.gles ""
    prop lab.vkjson $'"driverInfo" : "v1.r38p1",\n"deviceName" : "Mali-G78",'
    edit_gpu '.counters = [{id: 6, name: "GPU active cycles", value: 1000}]'
    mkdir -p "$PHONE/sys/class/misc/mali0/device"
    echo "Mali-G78 20 cores r1p1 0x9202" >"$PHONE/sys/class/misc/mali0/device/gpuinfo"
    [ "$(cbridge probe | jq -c '[.gpu, .gpu_driver, .constants["mali.shader_cores"]]')" = '["mali-g78","v1.r38p1",20]' ]
    [ "$(cbridge probe --const mali.shader_cores=7 | jq '.constants["mali.shader_cores"]')" = 7 ]
}

@test "missing counters are false without support, and unknown when the producer fails" {
    start_phone
    rm "$PHONE/lab/gpu.json"
    run -1 --separate-stderr cbridge probe
    contains "$stderr" "producer not running"
    [ "$(jq .has_gpu_counters <<<"$output")" = null ]
    prop graphics.gpu.profiler.support ""
    run -0 --separate-stderr cbridge probe
    contains "$stderr" "no GPU profiling support"
    [ "$(jq .has_gpu_counters <<<"$output")" = false ]
}
