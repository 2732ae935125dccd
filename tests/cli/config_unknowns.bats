# What a profile does not know is never taken for an answer.
load ../support/common
load ../support/configs

PERIOD='counter_period_ns: 1000000'

cbridge() {
    "$CBRIDGE" "$@"
}

@test "a set or a port that would keep only the GPU's load fails while the ids are unknown" {
    run -1 --separate-stderr cbridge config --device immortalis-g925 --metrics bandwidth
    contains "$stderr" "bandwidth needs ids that are unknown until the device is probed"
    [ -z "$output" ]
    cbridge config --device adreno-660 --metrics bandwidth -o c.pbtxt
    run -1 cbridge explain c.pbtxt --device adreno-660 --port-to immortalis-g925 -o ported.pbtxt
    contains "$output" "unknown until the device is probed"
    [ ! -e ported.pbtxt ]
    dump phone.dump mali
    run -1 cbridge config --device phone.dump --metrics texture
    [[ $output != *unknown* ]]
}

@test "an unknown id is not shown as not available" {
    run -0 --separate-stderr cbridge config --device adreno-750 --metrics 'gpu.utilization,gpu.memory.*'
    grep 'gpu.memory.read.throughput' <<<"$stderr" | grep -q 'unknown until'
    run -0 --separate-stderr cbridge config --device adreno-660 --device adreno-750 \
        --metrics 'gpu.utilization,gpu.memory.*'
    [[ $output =~ gpu.memory.read.throughput\ +exact\ +unknown ]]
    # Only a Mali counts this.
    [[ $output =~ gpu.memory.write.stall\ +-\ +- ]]
    [[ $output =~ DEVICE\ +adreno-660\ +adreno-750 ]]
}

@test "no id is given where there is evidence against it" {
    run -1 cbridge config --device adreno-830 --metrics gpu.utilization
    contains "$output" "unknown until the device is probed"
}

@test "a comment with the wrong direction or kind of unit is a problem" {
    for line in '146 # read bandwidth' '145 # write bandwidth' '106 # bytes read' '109 # L2 misses' \
        '145 # percent of the bus' '109 # texture hit rate' '106 # clock in MHz'; do
        counter_config gpu.counters "$PERIOD" "counter_ids: $line" >c.pbtxt
        run -1 cbridge explain c.pbtxt --device adreno-660
        contains "$output" "but its comment says"
    done
    for line in '145 # read bandwidth' '146 # bytes written' '145 # reads and writes' \
        '109 # texture L1 miss' '3 # percent busy' '146 # render thread traffic'; do
        counter_config gpu.counters "$PERIOD" "counter_ids: $line" >c.pbtxt
        run -0 cbridge explain c.pbtxt --device adreno-660
    done
}

@test "a misspelt ftrace event is a note" {
    counter_config gpu.counters "$PERIOD" 'counter_ids: 3' >c.pbtxt
    echo 'data_sources { config { name: "linux.ftrace" ftrace_config {
        ftrace_events: "power/gpu_frequncy" ftrace_events: "power/cpu_frequency"
        ftrace_events: "sched/sched_wakeup" } } }' >>c.pbtxt
    run -0 --separate-stderr cbridge explain c.pbtxt --device adreno-660 --json
    [ "$(jq -r '.notes[] | select(contains("misspelt"))' <<<"$output" | grep -o '"[^"]*"' | xargs)" = \
        "power/gpu_frequncy power/gpu_frequency" ]
}

@test "a built-in profile cannot rule a source name out, nor name another producer's ids" {
    counter_config gpu.counters.oculus "$PERIOD" >c.pbtxt
    run -0 cbridge explain c.pbtxt --device adreno-740
    contains "$output" 'can tell whether the device has "gpu.counters.oculus"'
    counter_config gpu.counters.panfrost "$PERIOD" >c.pbtxt
    run -0 cbridge explain c.pbtxt --device mali-g52
    counter_config gpu.counters.panfrost "$PERIOD" 'counter_ids: 6' >c.pbtxt
    run -1 cbridge explain c.pbtxt --device mali-g52
    [[ $output != *"GPU active cycles"* ]]
    run -0 --separate-stderr cbridge config --device mali-g52 --source-name gpu.counters.panfrost
    [[ $output != *counter_ids:* ]]
    counter_config gpu_counters "$PERIOD" >c.pbtxt
    run -1 cbridge explain c.pbtxt --device mali-g52
}

@test "a source that lists no ids is recorded without any" {
    dump quest.dump none 'source="gpu.counters.oculus"'
    for metrics in '*' default ''; do
        run -0 --separate-stderr cbridge config --device quest.dump ${metrics:+--metrics "$metrics"}
        contains "$output" 'name: "gpu.counters.oculus"'
        [[ $output != *counter_ids:* ]]
    done
    run -1 cbridge config --device quest.dump --metrics gpu.memory.read.throughput
}

@test "the advice for a formula that differs between GPUs works" {
    dump pixel.dump none 'extra={1: ("Any queue active cycles", None, None),
        2: ("Fragment active cycles", None, None), 3: ("Execution core active cycles", None, None)}'
    run -1 cbridge config --device pixel.dump --metrics gpu.cycle.rate
    # shellcheck disable=SC2016 # backquotes in the output
    advice=$(grep -oP '`cbridge \Kprobe[^`]*' <<<"$output")
    read -ra words <<<"${advice/NAME/mali-g715}"
    cbridge "${words[@]}"
    run -0 --separate-stderr cbridge config --device phone.json --metrics gpu.cycle.rate --format ids
    [ "$output" = 1 ]
}

@test "qprof samples at a period that the device lists" {
    period() {
        printf '%s\n' "$@" >listed.txt
        cbridge config --format qprof --metrics dsp.utilization --capabilities listed.txt |
            grep -oP 'sampling-rate \K\d+'
    }
    header='Friendly Name   Capability   Streaming Rate(s)   Sampling Rate(s)'
    [ "$(period "$header" 'NPU0   profiler:nsp-dsp-metrics   1000   200')" = 200 ]
    [ "$(period "$header" 'NPU0   profiler:nsp-dsp-metrics   200, 1000   1, 10')" = 10 ]
    [ "$(period 'Capability   Sampling Rate   Streaming Rate' 'nsp-dsp-metrics   100   500')" = 100 ]
}

@test "in every preset, no ring can overwrite names, frames or stages" {
    for preset in baseline_jank gpu_suspect_short gpu_counter_lab; do
        cbridge config --device adreno-660 --preset "$preset" -o c.json
        jq -e '.config as $c | [$c.data_sources[].config] as $sources |
            ($sources | map(.name)) as $names |
            ($sources | map(.target_buffer // 0) | unique) == [range($c.buffers | length)] and
            all($sources[]; .name == "linux.ftrace" or
                $c.buffers[.target_buffer].fill_policy == "DISCARD") and
            (["android.gpu.memory", "android.packages_list", "android.surfaceflinger.frame",
              "linux.process_stats"] - $names) == [] and
            (["task/task_newtask", "task/task_rename", "power/gpu_work_period"] -
                $sources[0].ftrace_config.ftrace_events) == []' c.json
    done
    dump phone.dump adreno stages=None 'system=["linux.ftrace", "linux.process_stats"]'
    cbridge config --device phone.dump -o c.json
    [ "$(jq -c '[(.config.buffers | length), [.config.data_sources[].config.target_buffer]]' c.json)" = \
        '[3,[null,1,2]]' ]
}

@test "the output's extension chooses the format" {
    cbridge config --device adreno-660 -o c.pb
    cbridge config --device adreno-660 --format binary -o other
    cmp c.pb other
    run -2 cbridge config --device adreno-660 -o c.parquet
    run -2 cbridge probe --from adreno-660 -o phone.csv
    cbridge explain c.pb --device adreno-660 -o review.json
    jq -e '.problems == []' review.json
}

@test "an explanation in Markdown keeps names as text" {
    dump phone.dump strange 'extra={30: ("a|b <i>*c*", None, None)}'
    counter_config gpu.counters.lab "$PERIOD" 'counter_ids: 30' 'counter_ids: 99' >c.pbtxt
    run -1 cbridge explain c.pbtxt --device phone.dump -o review.md
    grep -q '^## c.pbtxt on phone.dump' review.md
    grep -q '^### Problems' review.md
    grep -q '^- line 8: id 99 is unknown' review.md
    [ "$(grep '^| 30 ' review.md | sed 's/\\.//g' | tr -cd '|<*')" = '|||||' ]
}

@test "five devices give each warning once" {
    run -0 --separate-stderr cbridge config --device adreno-660 --device adreno-840 \
        --device adreno-750 --device mali-g78 --device powervr-rogue --metrics overview -o configs
    [ "$(grep -c 'built-in ids vary' <<<"$stderr")" = 1 ]
    [ "${#stderr}" -lt 1000 ]
}

@test "on a wide terminal a warning fits 100 columns, and a command in it stays whole" {
    python3 - "$CBRIDGE" <<'PY'
import fcntl, os, pty, struct, subprocess, sys, termios
reader, writer = pty.openpty()
fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
subprocess.run([sys.argv[1], "config", "--device", "mali-g78", "--metrics", "bandwidth", "-o", "c.pb"],
               stderr=writer, env={**os.environ, "NO_COLOR": "1"}, check=True)
lines = os.read(reader, 4096).decode().splitlines()
assert 80 < max(map(len, lines)) <= 100, lines
assert any(line.startswith("  ") for line in lines), lines
assert all(line.count("`") % 2 == 0 for line in lines), lines
PY
}
