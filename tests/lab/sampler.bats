# Phones with no counter producer. Each runs the sampler's arm64 code under qemu, linked to the
# stand-in drivers of tests/lab/drivers; tests/support/sampler.py has their synthetic rates.
load lab

SWITCH=sys/class/kgsl/kgsl-3d0/perfcounter

# gpu NAME [SETTING...]
gpu() {
    python3 "$ROOT/tests/support/sampler.py" "$1" "$PHONE" "${@:2}"
}

# sampler_phone NAME [SETTING...]. Making the pushed program executable puts qemu in its place.
sampler_phone() {
    new_phone
    gpu "$@"
    rm "$PHONE"/lab/props/{graphics.gpu.profiler.support,lab.gles}
    [[ $1 == g* ]] || echo 0 >"$PHONE/$SWITCH"
    cp "$(command -v qemu-aarch64-static)" "$PHONE/lab/qemu"
    cp "$(dirname "$CBRIDGE")/lab-sampler" "$PHONE/lab/sampler"
    replace_command gpu_counter_producer 'exit 127'
    replace_command uname 'echo aarch64'
    # shellcheck disable=SC2016 # for the phone's shell
    replace_command chmod 'busybox chmod "$@" && cp "$2" /lab/pushed &&
        printf "#!/bin/sh\nexec /lab/qemu /lab/sampler \"\$@\"\n" >"$2"'
    boot_phone
    BEFORE=$(phone_state)
}

sampler_pid() {
    pgrep -f '^/lab/qemu /lab/sampler [1-9]'
}

left_alone() {
    ! sampler_pid >/dev/null && [ -z "$(ls "$PHONE/data/local/tmp")" ] &&
        { [ ! -e "$PHONE/$SWITCH" ] || [ "$(<"$PHONE/$SWITCH")" = 0 ]; }
}

clean() {
    left_alone
    restored "$BEFORE"
}

# value TRACE NAME: its distinct values, to six digits.
value() {
    values "$@" | xargs -n1 | uniq
}

# gives METRIC=VALUE...: in every sample, by `record` and by `top`.
gives() {
    local names
    names=$(printf '%s\n' "${@%=*}" | paste -sd,)
    run -0 --separate-stderr record --period 20ms --metrics "$names" --json
    for pair; do
        contains "$(result "${pair%=*}")" "recorded: "
        [ "$(value t.pftrace "${pair%=*}")" = "$(printf %g "${pair#*=}")" ]
    done
    clean
    run -0 --separate-stderr cbridge top --period 20ms --duration 200ms --metrics "$names" --format jsonl
    for pair; do
        jq -es --arg name "${pair%=*}" --argjson value "${pair#*=}" \
            'length > 1 and all(.[$name] / $value - 1 | fabs < 1e-3)' <<<"$output"
    done
    clean
}

@test "a job-manager Mali with holes in its core mask" {
    sampler_phone g78
    # Two slices move 50 and 20 beats of 16 bytes each microsecond; each core works 300 of 600 cycles.
    gives gpu.cycle.rate=600e6 gpu.memory.read.throughput=1600e6 gpu.memory.write.throughput=640e6 \
        gpu.queue.fragment.share=75 gpu.shader.share=50
    cmp "$PHONE/lab/pushed" "$(dirname "$CBRIDGE")/cbridge-sampler"
    [ "$(echo t.*)" = "t.pftrace t.sampler" ]
    gives gpu.cycle.rate=600e6
    [ "$(echo t.*)" = "t.pftrace t.sampler" ]
    echo mine >t.sampler
    gives gpu.cycle.rate=600e6
    [ "$(echo t.*)" = "t.2.sampler t.pftrace t.sampler" ]
}

@test "a CSF Mali" {
    sampler_phone g710
    gives gpu.cycle.rate=800e6 gpu.memory.read.throughput=3200e6 gpu.memory.write.throughput=1280e6 \
        gpu.shader.share=75
}

@test "an Adreno 660" {
    sampler_phone 660
    gives gpu.cycle.rate=500e6 gpu.activity=80 gpu.memory.read.throughput=3200e6 \
        gpu.memory.write.throughput=800e6 gpu.shader.share=75 gpu.shader.fragment.share=75
}

@test "an Adreno 740, with its binning pipe and a clock file" {
    sampler_phone 740
    echo 680000000 >"$PHONE/sys/class/kgsl/kgsl-3d0/gpuclk"
    gives gpu.clock.frequency=680e6 gpu.activity=50 gpu.memory.total.throughput=4000e6 \
        gpu.shader.share=60 gpu.shader.fragment.share=70 gpu.shader.vertex.share=20 \
        gpu.shader.compute.share=10
}

@test "record with no options takes the overview beside the frames, across a suspend" {
    sampler_phone g78 "suspend 30 300"
    run -0 --separate-stderr cbridge record --duration 1500ms --period 20ms -o t.pftrace --json
    [ "$(result frame_timeline)" = "recorded: " ]
    contains "$stderr" "the device slept"
    "$CBRIDGE" export t.sampler --metrics gpu.cycle.rate --format jsonl >rows
    # The last sample is from a moment ago on BOOTTIME, and the only gap is the suspend.
    jq -es --argjson now "$(cut -d' ' -f1 /proc/uptime)" '
        ($now - .[-1].timestamp_ns / 1e9 | . > 0 and . < 60) and
        ([range(1; length) as $i | .[$i].timestamp_ns - .[$i - 1].timestamp_ns - .[$i - 1].duration_ns
          | select(. > 0)] | length == 1 and .[0] > 300e6)' rows
    run -0 --separate-stderr "$CBRIDGE" report t.pftrace --format json
    jq -e '.metrics["gpu.cycle.rate"].mean / 600e6 - 1 | fabs < 1e-3' <<<"$output"
    clean
}

@test "a working producer is used unless --via says otherwise" {
    sampler_phone 660
    rm "$PHONE/lab/bin/gpu_counter_producer"
    prop graphics.gpu.profiler.support true
    run -0 record --metrics gpu.memory.read.throughput
    [ "$(value t.pftrace gpu.memory.read.throughput)" = 2e+09 ]
    run -0 record --metrics gpu.memory.read.throughput --via sampler
    [ "$(value t.pftrace gpu.memory.read.throughput)" = 3.2e+09 ]
    replace_command gpu_counter_producer 'exit 127'
    run -1 record --metrics gpu.memory.read.throughput --via producer
    contains "$output" "producer not running"
    run -2 record --via adb
}

@test "refused access is named, and nothing is recorded" {
    sampler_phone g78
    while IFS='|' read -r name setting message; do
        rm -f "$PHONE"/dev/{mali0,kgsl-3d0}
        gpu "$name" "$setting"
        run -1 record --metrics gpu.cycle.rate
        contains "$output" "$message"
        run -1 cbridge top
        contains "$output" "$message"
        [ "$(echo t.*)" = "t.*" ]
        clean
    done <<'END'
g78|refuse_open 13|access refused: the sampler cannot open /dev/mali0 (Permission denied)
g710|refuse_ioctl 0xc0108039 1|access refused: the sampler cannot set up kbase's counters
660|refuse_ioctl 0xc018093b 1|access refused: the sampler cannot read kgsl's counters
740|id 0x44050001|unknown chip
END
}

@test "where the driver is refused, a load file still gives its metric" {
    sampler_phone 660 "refuse_open 13"
    echo " 250000 1000000" >"$PHONE/sys/class/kgsl/kgsl-3d0/gpubusy"
    gives gpu.activity=25
    run -1 record --metrics overview
    contains "$output" "cannot open /dev/kgsl-3d0"
}

@test "a counter group with little room takes passes, and a full one is named" {
    sampler_phone 660 "slots 8 3" "held 8 1" "pattern 1"
    local metrics=gpu.memory.vertex.throughput,gpu.memory.shader.throughput,gpu.memory.texture.throughput
    gpu 660 "slots 8 3" "held 8 0" "pattern 1"
    run -0 record --period 20ms --metrics $metrics
    contains "$output" "2 passes"
    # UCHE is group 8, and its beats for vertices are countable 5.
    [ "$(for pass in 1 2; do value t.pass$pass.pftrace gpu.memory.vertex.throughput; done | xargs)" = 2.896e+10 ]
    run -1 cbridge top --metrics $metrics
    contains "$output" "counter group is full"
    gpu 660 "taken 8"
    run -1 record --metrics $metrics
    contains "$output" "counter group UCHE is full"
    clean
}

@test "an overflowed ring is named and leaves a gap, on both of Mali's interfaces" {
    for name in g78 g710; do
        sampler_phone $name "buffers 4"
        begin_recording --serial "$SERIAL" --metrics gpu.cycle.rate --json
        kill -STOP "$(sampler_pid)"
        sleep 0.5
        kill -CONT "$(sampler_pid)"
        sleep 0.2
        interrupt_recording
        [ "$status" = 0 ]
        contains "$stderr" "ring of samples overflowed"
        contains "$(result gpu.cycle.rate)" lost
        "$CBRIDGE" export t.sampler --metrics gpu.cycle.rate --format jsonl | jq -es 'all(.duration_ns == 20e6)'
        clean
    done
}

@test "a dropped connection is named, keeps what arrived, and the phone cleans up by itself" {
    sampler_phone 660
    begin_recording --metrics gpu.cycle.rate
    [ "$(<"$PHONE/$SWITCH")" = 1 ]
    adb disconnect "$SERIAL"
    end_recording
    [ "$status" = 1 ]
    contains "$stderr" "connection"
    contains "$stderr" "t.raw.sampler"
    eventually left_alone
    "$CBRIDGE" normalize t.raw.sampler -o kept.pftrace
    [ "$(value kept.pftrace gpu.cycle.rate)" = 5e+08 ]
    plug_in
    cbridge doctor --restore
    clean
}

@test "a stream that turns to garbage is an error, and the trace has what came before" {
    sampler_phone g710
    mv "$PHONE/lab/qemu" "$PHONE/lab/real-qemu"
    # shellcheck disable=SC2016 # for the phone's shell
    replace_command ../qemu '[ "$2" = 0 ] || { sleep 1; echo garbage; } & exec /lab/real-qemu "$@"'
    run -1 cbridge record --duration 2s --period 20ms --metrics gpu.cycle.rate -o t.pftrace
    contains "$output" "stream is garbled"
    [ "$(value t.pftrace gpu.cycle.rate)" = 8e+08 ]
    eventually left_alone
    clean
}

@test "probe, doctor, config and the matrix say what the sampler gives" {
    sampler_phone g710
    run -0 cbridge probe -o phone.json
    contains "$output" "the sampler reads"
    jq -e '.gpu == "mali-g710" and .sampler.gpu == "mali-g710" and
        .constants == {"mali.shader_cores": 6, "mali.l2_slices": 4, "mali.bus_bytes": 32}' phone.json
    run -0 cbridge doctor
    contains "$output" "ok       sampler"
    run -1 "$CBRIDGE" config --device phone.json --metrics gpu.memory.read.throughput
    contains "$output" "cbridge record"
    "$CBRIDGE" catalog matrix --device phone.json --json | jq -e '.metrics[] |
        select(.name == "gpu.memory.read.throughput") | .support["phone.json (sampler)"].missing == null and
        .unknown == [] and
        .support["phone.json (sampler)"].fidelity == "exact"'
    gpu g710 "refuse_open 13"
    run -1 cbridge doctor
    contains "$output" "cannot open /dev/mali0"
    clean
}

@test "the program that is pushed runs, and finds that a plain file is no driver" {
    sampler_phone g78
    # shellcheck disable=SC2016 # for the phone's shell
    replace_command ../qemu 'shift; exec /lab/real-qemu /lab/pushed "$@"'
    cp "$(command -v qemu-aarch64-static)" "$PHONE/lab/real-qemu"
    echo 848000 | install -D /dev/stdin "$PHONE/sys/class/misc/mali0/device/cur_freq"
    run -0 --separate-stderr cbridge top --metrics gpu.clock.frequency --duration 300ms --format jsonl
    jq -es 'length > 0 and all(.["gpu.clock.frequency [shader]"] == 848e6)' <<<"$output"
    run -1 cbridge top
    contains "$output" "cannot ask kbase for its version"
    clean
}

@test "top draws units and sparklines within the terminal, and Ctrl-C puts the switch back" {
    sampler_phone 740
    run -0 script -qec "stty cols 60 rows 6; '$CBRIDGE' top --duration 1s" /dev/null
    local screen=${output##*$'\e[H'}
    [[ $screen =~ gpu.activity\ +\?50\ ?%\ +▅▅▅ ]]
    contains "$screen" "more"
    [ "$(grep -c $'\e\[K' <<<"$screen")" = 5 ]
    background cbridge top --metrics gpu.memory.read.throughput,PERF_SP_BUSY_CYCLES >out 2>err
    eventually grep -q "3.2 GB/s" out
    interrupt_recording
    [ "$status" = 0 ]
    contains "$output" PERF_SP_BUSY_CYCLES
    lacks "$output" $'\e'
    clean
}

@test "top says when counters fail a check" {
    sampler_phone 740 "rate 10 0 0"
    run -0 --separate-stderr cbridge top --duration 300ms --metrics gpu.activity,gpu.shader.share
    [[ $output =~ gpu.shader.share\ +!0 ]]
    contains "$stderr" "gpu.shader.share is unreliable: the shaders read 0 on a busy GPU"
}

@test "the commands of docs/sampler.md run" {
    sampler_phone 740
    awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/sampler.md" |
        sed -E 's/ --duration [0-9a-z]+//; s/^cbridge (top|record)/& --duration 300ms/' >commands
    [ "$(wc -l <commands)" -ge 4 ]
    while read -r -u 4 command; do
        eval "$command"
    done 4<commands
    clean
}
