# Names, ids and phones as people paste them.
load ../support/common

answer() {
    "$CBRIDGE" catalog "${@:2}" --json 2>/dev/null | jq -rc "$1"
}

# resolves <<< "TEXT => KEY OR METRIC"
resolves() {
    local line got
    while IFS= read -r line; do
        got=$(answer '.metrics[0].name // .counters[0].key // .terms[0].name' show "${line% => *}")
        [ "$got" = "${line##* => }" ] || { echo "$line, but got $got" && return 1; }
    done
}

# values METRIC FILE FLAGS...
values() {
    "$CBRIDGE" export "${@:2}" --format jsonl 2>/dev/null |
        jq -sc --arg name "$1" 'map(select(.metric == $name).value | round) | unique'
}

@test "a name wrapped in code, prose or a log line" {
    resolves <<'END'
"% Linear Filtered" => % Linear Filtered
`% Linear Filtered`, => % Linear Filtered
{Read Total (Bytes/sec)} => Read Total (Bytes/sec)
Metric ID:4098 => QDSP6 utilization
Timestamp:812345  Metric ID:4097  QDSP6 Load:12.000 MCPS => QDSP6 load
1/2/2024 3:16:20 PM - GPU % Bus Busy     :   42.427 => GPU % Bus Busy
hwcpipe::GpuCounter::ExternalMemoryWriteStalls => MaliExtBusWrStallCy
SystemMetricsMali.Instance.GpuTilerUtilization => MaliTilerUtil
END
}

@test "a name without its punctuation, plural, rate or percent sign" {
    resolves <<'END'
Preemption / second => Preemptions / second
Pre-Clipped Polygons => Pre-clipped Polygons/Second
Vertices Shaded => Vertices Shaded / Second
fragments shaded per second => Fragments Shaded / Second
Fragment ALU Instructions (Half) => Fragment ALU Instructions / Sec (Half)
% ICache Miss => % Instruction Cache Miss
time alus working => % Time ALUs Working
culled primitive => MaliGeomTotalCullPrim
% Culled Primitives => UnityCulledPrimitivesPercentage
1 thread packets => 1 thread packets
END
}

@test "the names of Streamline, gator, HWCPipe 1 and Unity" {
    resolves <<'END'
$MaliGPUCyclesGPUActive => MaliGPUActiveCy
$MaliShaderWarpsFragmentWarps => MaliFragWarp
ARM_Mali-TNOx_TILER_ACTIVE => MaliTilerActiveCy
Fragments/pixel => MaliFragOverdraw
Mali Early ZS Rate:FPK kill rate => MaliFragFPKKillRate
Mali MMU Translations:Level 2 misses => MaliMMUL2Rd
Programmable core active cycles => MaliCoreActiveCy
FragmentCycles => MaliFragQueueActiveCy
LateZKilled => MaliFragLZSKillQd
GpuFragmentUtilization => MaliFragQueueUtil
Input Primitives => MaliGeomTotalPrim
END
}

@test "Adreno's compute names, and Hexagon by its other names" {
    resolves <<'END'
% CP Overhead => % CP Overhead
Global Buffer Read BW => Qualcomm Global Buffer Data Read BW
NPU utilization => dsp.utilization
HTP clock frequency => dsp.clock.frequency
Q6 core utilisation => QDSP6 utilization
DDR bandwidth => ddr.throughput
pcycles => QDSP6 load
npu:4633 => GPU Busy
END
    [ "$(answer '.metrics[0].name' search npu utilization)" = dsp.utilization ]
    [ "$(answer '.metrics[0].name' search ASTC)" = gpu.texture.compressed ]
    [ "$(answer '.metrics[0].name' search AFBC)" = gpu.pixel.write.bytes ]
    [ "$(answer '[.counters[] | select(.key)] | length' list --device ovrgpuprofiler-quest-3)" = 81 ]
}

@test "kernel events and files" {
    for pair in power/gpu_frequency=gpu.clock.frequency gpufreq=gpu.clock.frequency gpu_work_period=gpu.activity \
        android.gpu.memory=gpu.memory.size collect_power_rails=power.rail gpubusy=gpu.activity; do
        [ "$(answer '.counters[0] | "\(.vendor) \(.metrics[0])"' show "${pair%=*}")" = "kernel ${pair#*=}" ]
    done
    run -0 "$CBRIDGE" catalog show 'ftrace_events: "power/gpu_work_period"' --device adreno-660
    contains "$output" "API level 33"
    contains "$(answer '.metrics[0].on_device.missing' show gpu.memory.size --device adreno-660)" "kernel's events"
}

@test "several ids, or a piece of a config, get an answer each" {
    for text in 145,146,147 "145 146 147" "counter_ids: [145, 146, 147]" \
        $'counter_period_ns: 1000000\ncounter_ids: 145  # not id 3\ncounter_ids: 146\ncounter_ids: 147\ngpu_id: 1'; do
        [ "$(answer '[.counters[].metrics[0] | split(".")[2]]' show "$text" --device adreno-660)" = \
            '["read","write","texture"]' ]
    done
    [ "$(answer '[.counters[].name]' show 145 adreno-840)" = '["% Time ALUs Working"]' ]
    [ "$(answer '[.counters[].id]' show "qprof --metric-id-list 4097 4098 --profile-time 10")" = '[4097,4098]' ]
    [ "$(answer '[.metrics[].name]' show gpu.activity, gpu.cycle.rate, "gpu.activ*")" = '["gpu.activity","gpu.cycle.rate"]' ]
    run -0 "$CBRIDGE" catalog show 999,145 --device adreno-660
    contains "$output" "no counter with id 999"
    contains "$output" "Read Total"
    run -1 "$CBRIDGE" catalog show 998,999 --device adreno-660
    run -1 "$CBRIDGE" catalog show "$(seq -s, 2000)"
    contains "$output" "at most 1024"
}

@test "a name that only answers lookups feeds no metric" {
    printf '%s\n' 'time_ms,pcycles,QDSP6 utilization' 0,9000000,40 10,9000000,40 >dsp.csv
    [ "$(values dsp.utilization dsp.csv)" = '[40]' ]
    [ "$(values dsp.cycle.rate dsp.csv)" = '[]' ]
}

@test "a table of HWCPipe 1's names: FragmentCycles is the queue, and bytes assume 128 bits" {
    printf '%s\n' time_ms,GpuCycles,FragmentCycles,ExternalMemoryReadBytes {16,32,48},8000000,6000000,32000000 >log.csv
    [ "$(values gpu.cycle.rate log.csv)" = '[500000000]' ]
    [ "$(values gpu.queue.fragment.share log.csv)" = '[75]' ]
    [ "$(values gpu.memory.read.throughput log.csv)" = '[2000000000]' ]
    [ "$(values gpu.memory.read.throughput log.csv --const mali.bus_bytes=32)" = '[4000000000]' ]
    cut -d, -f1-3 log.csv >two.csv
    [ "$(values gpu.queue.fragment.share two.csv --vendor mali)" = '[75]' ]
}

@test "a table of Unity's names is a Mali's" {
    printf '%s\n' 'time_ms,GPU Active Cycles,Fragment Utilization,Shader Core Utilization,Input Primitives,Memory Read Bytes' \
        {20,40,60},8000000,70,55,100000,30000000 >log.csv
    [ "$(values gpu.queue.fragment.share log.csv)" = '[70]' ]
    [ "$(values gpu.primitive.input.rate log.csv)" = '[5000000]' ]
    [ "$(values gpu.memory.read.throughput log.csv)" = '[1500000000]' ]
    [ "$(values gpu.shader.share log.csv --device mali-g76)" = '[55]' ]
    [ "$(values gpu.shader.busy log.csv)" = '[]' ]
}

@test "--device takes a phone, a chip, or a GPU with its cores" {
    # One core of seven is active.
    printf '%s\n' 'time_ms,Any queue active cycles,Execution core active cycles' {10,20},7000,7000 >g715.csv
    for device in pixel-8 "Google Pixel 8 Pro" shiba "Tensor G3" "Mali-G715 MC7"; do
        [ "$(values gpu.shader.share g715.csv --device "$device")" = '[14]' ]
    done
    [ "$(values gpu.shader.share g715.csv --device "Mali-G715-Immortalis MC11")" = '[9]' ]
    [ "$(values gpu.shader.share g715.csv --device pixel-8 --const mali.shader_cores=10)" = '[10]' ]
    [ "$(values gpu.shader.share g715.csv --device mali-g715)" = '[]' ]
    for pair in sm8650=750 SM8650-AB=750 "Snapdragon 7+ Gen 3=732" "Snapdragon 7 Gen 3=720" quest-3=740 adreno-829=829; do
        run -0 "$CBRIDGE" config --device "${pair%=*}" --preset baseline_jank
        contains "$output" "Adreno ${pair#*=}"
    done
    run -1 "$CBRIDGE" config --device sm7675 --metrics gpu.utilization
}

@test "a model that is sold with two chips is ambiguous" {
    run -1 "$CBRIDGE" catalog list --device galaxy-s24
    for part in ambiguous sm8650 s5e9945; do
        contains "$output" $part
    done
    run -0 "$CBRIDGE" catalog list --device galaxy-s24-ultra
    [ "$(answer '[.terms[].name]' show Galaxy S24)" = '["sm8650","s5e9945"]' ]
}

@test "every phone and chip names a GPU of the catalog, or an Xclipse" {
    jq -r '.socs[] | select(.gpu | startswith("Xclipse") | not).name' "$ROOT/catalog/socs.json" |
        sed 's/^/--device=/' | xargs "$CBRIDGE" catalog matrix --json >matrix.json
    jq -e '.columns | length > 60 and all(.vendor)' matrix.json
    run -0 "$CBRIDGE" catalog names devices
    contains "$output" $'\npixel-6a\n'
    lacks "$output" $'\ngalaxy-s24\n'
}

@test "a trace's fingerprint or chip tells its GPU" {
    python3 - <<'END'
import traces as t
for name, info in {"pixel": {2: "google/panther/panther:14/A/1:user/release-keys"},
                   "quest": {2: "oculus/panther/panther:12/A/1:user/release-keys"},
                   "other": {2: "acme/panther/panther:12/A/1:user/release-keys"},
                   "mixed": {2: "google/panther/panther:14/A/1:user/release-keys"},
                   "chip": {2: "acme/x/x:15/A/1:user/release-keys", 9: "MT6989"}}.items():
    t.write(name, t.snapshot(), {45: info}, t.descriptor({1: t.ADRENO[141] if name == "mixed" else "Novel"}),
            [t.samples(t.T0 + i * t.MS, {1: 1}) for i in range(3)])
END
    for pair in "pixel=Mali-G710 MP7" "quest=Adreno 740" "mixed=gpu.texture.filter.linear" "chip=Immortalis-G720 MC12"; do
        run -0 "$CBRIDGE" report "${pair%=*}"
        contains "$output" "${pair#*=}"
    done
    for name in other mixed; do
        run -0 "$CBRIDGE" report $name
        lacks "$output" Mali
    done
    need_shared
    run -0 "$CBRIDGE" report "$PIXEL_TRACE"
    contains "$output" "Mali-G78 MP20"
    "$CBRIDGE" probe --from "$PIXEL_TRACE" -o pixel.json
    grep -q '"mali.shader_cores":\s*20' pixel.json
}
