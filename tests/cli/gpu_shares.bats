# Shares of wall time against shares of busy time, stopped clocks, means over cores, and constants.
# The samples are synthetic, but for the Quest's.
load ../support/common

check() {
    python3 -c "from gpu_cases import *
$(cat)"
}

# values METRIC FILE FLAGS...
values() {
    "$CBRIDGE" export "${@:2}" --format jsonl 2>/dev/null |
        jq -sc --arg name "$1" 'map(select(.metric == $name).value * 1000 | round / 1000)'
}

# streamline TITLES ROW...: a timeline with bins of 10 ms.
streamline() {
    echo "Index (s),$1"
    for ((bin = 2; bin <= $#; bin++)); do
        echo "0.0$((bin - 2)),${!bin}"
    done
}

@test "Adreno: shares of busy cycles become shares of time only with the clock" {
    check <<'END'
busy = {"% Shaders Busy": [90.0, 50.0], "% Texture Pipes Busy": [60.0, 30.0],
        "GPU % Bus Busy": [40.0, 20.0], "% Time Shading Fragments": [80.0, 10.0],
        "Clocks / Second": [2e8, 3e8]}
shares = {"gpu.shader.share": [90, 50], "gpu.texture.share": [60, 30],
          "gpu.memory.bus.share": [40, 20]}
of_time = {"gpu.activity": [40, 50], "gpu.shader.busy": [36, 25], "gpu.texture.busy": [24, 15],
           "gpu.memory.bus.busy": [16, 10], "gpu.shader.fragment.busy": [28.8, 2.5]}
write(busy)
expect({**shares, **dict.fromkeys(of_time)})
write({**busy, ("GPU Frequency", "MHz"): [500.0, 600.0]})
expect({**shares, **of_time, "gpu.clock.frequency": [5e8, 6e8], "gpu.cycle.rate": [2e8, 3e8]})
END
}

@test "asking for a share of time without the clock points to the share of busy time" {
    check <<<'write({"% Shaders Busy": [90.0, 50.0], "GPU % Bus Busy": [40.0, 20.0]})'
    for name in gpu.shader gpu.memory.bus; do
        run -1 "$CBRIDGE" config --device adreno-660 --metrics $name.busy
        contains "$output" $name.share
        run -1 "$CBRIDGE" export case.pftrace --metrics $name.busy
        contains "$output" $name.share
        run -1 "$CBRIDGE" compare --before case.pftrace --after case.pftrace --fail-if "$name.busy > +5%"
        contains "$output" $name.share
    done
}

@test "Adreno: bytes for each fragment count compressed textures too" {
    check <<'END'
write({"Avg Bytes / Fragment": [0.01, 0.02], "Fragments Shaded / Second": [8e8, 4e8],
       "Texture Memory Read BW (Bytes/Second)": [1.6e9, 1.6e9]})
expect({"gpu.fragment.read.bytes": [2, 4], "gpu.fragment.uncompressed.bytes": [0.01, 0.02]})
write({"Avg Bytes / Fragment": [0.01, 0.02], "% Shaders Busy": [90.0, 50.0]})
expect({"gpu.fragment.read.bytes": None})
END
}

@test "the real Quest logs bear out what is marked real-capture" {
    need_shared
    for run in quest2=34.186 quest-pro=27.664; do
        sed 's/^[^-]*- *//' "$SHARED/data/quest/${run%=*}-ovrgpuprofiler.log" >quest.log
        ACTIVITY=${run#*=} check <<'END'
from statistics import mean
tracks = export(path="quest.log")
assert abs(mean(tracks["gpu.activity"]) - float(os.environ["ACTIVITY"])) < 0.001
assert set(tracks["gpu.clock.frequency"]) == {525e6}
for row in zip(*tracks.values()):
    value = dict(zip(tracks, row))
    g = lambda name: value["gpu." + name]
    vertices, primitives = g("vertex.shaded.rate"), g("primitive.input.rate")
    parts = sum(g(f"memory.{part}.throughput") for part in ("texture", "vertex", "shader"))
    for got, wanted, slack in [
        (sum(g(f"shader.{kind}.share") for kind in ("fragment", "vertex", "compute")), 100, 0.001),
        (g("texture.filter.nearest") + g("texture.filter.linear"), 100, 0.001),
        (g("fragment.alu.full.rate") + g("fragment.alu.half.rate") / 2 + g("fragment.sfu.rate"),
         g("fragment.instruction.rate"), 0.001),
        ((g("vertex.alu.instructions") + g("vertex.sfu.instructions")) * vertices,
         g("vertex.instruction.rate"), 0.001),
        (g("vertex.read.bytes") * vertices, g("memory.vertex.throughput"), 0.001),
        (g("primitive.vertices") * primitives, vertices, 0.002),
        (vertices + g("vertex.reused.rate"), 3 * primitives, 0.03),
        (g("primitive.area") * primitives, g("fragment.shaded.rate"), 0.05),
        (parts, g("memory.read.throughput"), 0.15),
    ]:
        assert math.isclose(got, wanted, rel_tol=slack), (got, wanted)
    assert max(g("shader.busy"), g("texture.busy"), g("memory.bus.busy")) <= g("activity")
END
    done
}

@test "a clock of 0 is idle time, unless cycles ran" {
    titles="Mali Clock:Frequency (Device #0),Mali GPU Cycles:GPU active,Mali GPU Cycles:Fragment queue active"
    streamline "$titles" 5e8,5e6,4e6 0,0,0 0,0,0 >idle.csv
    [ "$(values gpu.activity idle.csv)" = '[100,0,0]' ]
    [ "$(values gpu.queue.fragment.busy idle.csv)" = '[80,0,0]' ]
    [ "$(values gpu.queue.fragment.share idle.csv)" = '[80]' ]
    "$CBRIDGE" normalize idle.csv -o idle.pftrace
    "$CBRIDGE" report idle.pftrace --format json | jq -e '.metrics["gpu.activity"].mean | round == 33'
    streamline "$titles" 5e8,5e6,4e6 0,1e6,1e6 0,0,0 >woke.csv
    [ "$(values gpu.activity woke.csv)" = '[100,0]' ]
    # A kernel that never reports the clock says nothing of idle time.
    streamline "$titles" 0,5e6,4e6 0,0,0 0,0,0 >unreported.csv
    [ "$(values gpu.activity unreported.csv)" = '[]' ]
}

@test "old gator: means and sums over the cores give the same metrics, or none" {
    gpu="Mali Clock:Frequency (Device #0),Mali GPU Cycles:GPU active,Mali GPU Cycles:Fragment queue active"
    cores="Mali Core Cycles:Execution core active,Mali Core Cycles:Fragment active,Mali Core Cycles:Non-fragment active"
    # shellcheck disable=SC2034 # read through ${!kind}
    mean=8e8,8e6,7e6,7.2e6,6e6,2e6 sum=8e8,8e6,7e6,72e6,60e6,20e6
    for kind in mean sum; do
        streamline "$gpu,$cores,Mali Constants:Shader Core Count" "${!kind},10" "${!kind},10" >$kind.csv
        [ "$(values gpu.shader.busy $kind.csv --device mali-g78)" = '[90,90]' ]
        "$CBRIDGE" normalize $kind.csv --device mali-g78 -o $kind.pftrace
        [ "$(values gpu.shader.busy $kind.pftrace)" = '[90,90]' ]
    done
    # On two cores, these may be a mean of 90% or a sum of 45%.
    streamline "$gpu,$cores,Mali Constants:Shader Core Count" $mean,2 $mean,2 >either.csv
    run -0 "$CBRIDGE" export either.csv --device mali-g78
    contains "$output" "--const mali.core_scale"
    [ "$(values gpu.shader.busy either.csv --device mali-g78)" = '[]' ]
    [ "$(values gpu.shader.fragment.share either.csv --device mali-g78)" = '[75,75]' ]
    [ "$(values gpu.shader.busy either.csv --device mali-g78 --const mali.core_scale=2)" = '[90,90]' ]
    [ "$(values gpu.shader.busy either.csv --device mali-g78 --const mali.core_scale=1)" = '[45,45]' ]
    # Later releases have other names, and always send the sum.
    sed 's/Mali Core/Mali Shader Core/g' either.csv >new.csv
    [ "$(values gpu.shader.busy new.csv --device mali-g78)" = '[45,45]' ]
}

@test "Mali: vertices that a miss shaded are not reused" {
    check <<'END'
write({"Position cache hit requests": [2000, 5000], "Position cache miss requests": [1000, 1000],
       "Tiler position shading requests": [1000, 600]})
expect({"gpu.vertex.reuse": [0, 60]}, "--device", "mali-g78")
END
}

@test "skew between counters is not implausible, in any command" {
    titles="Mali GPU Cycles:GPU active,Mali GPU Cycles:Fragment queue active"
    streamline "$titles" 6906675,6906682 6906675,6906682 >skew.csv
    streamline "$titles" 6906675,9000000 6906675,9000000 >wrong.csv
    for pair in skew=0 wrong=2; do
        name=${pair%=*}
        "$CBRIDGE" export "$name.csv" >/dev/null 2>"$name.log"
        "$CBRIDGE" normalize "$name.csv" -o "$name.pftrace" 2>>"$name.log"
        [ "$(grep -c 'plausible\|unreliable' "$name.log" | sed 's/[1-9].*/2/')" = "${pair#*=}" ]
    done
    "$CBRIDGE" report skew.pftrace --format json |
        jq -e '.metrics["gpu.queue.fragment.share"] | .implausible == 0 and .mean > 100'
}

@test "a constant outside its range is refused, with a word on bits" {
    streamline "Mali External Bus Beats:Read beats" 1e6 1e6 >bus.csv
    [ "$(values gpu.memory.read.throughput bus.csv --const mali.bus_bytes=16)" = '[1600000000,1600000000]' ]
    run -2 "$CBRIDGE" export bus.csv --const mali.bus_bytes=128
    contains "$output" "128 bits"
    contains "$output" "mali.bus_bytes=16"
    run -2 "$CBRIDGE" export bus.csv --const mali.shader_cores=850
    contains "$output" "from 1 to 64"
    # One that a file states gives no value either.
    streamline "Mali External Bus Beats:Read beats,Mali Constants:Bus Width Bits" 1e6,1024 1e6,1024 >wide.csv
    [ "$(values gpu.memory.read.throughput wide.csv)" = '[]' ]
}

@test "no mapping claims more than its vendor's definition allows" {
    "$CBRIDGE" catalog list --json | jq -r '.metrics[] | .name as $name | .mappings[] |
        "\($name) \(.vendor) \(.gpus | join(",")) \(.fidelity) \(.verified)"' >claims
    for wrong in 'gpu.fragment.cycles mali .*(exact|approx)' 'gpu.fragment.overdraw powervr .*(exact|approx)' \
        'gpu.cycle.rate mali .*exact' 'gpu.utilization (adreno|qcom_dsp) .*exact' \
        'gpu.primitive.clipped adreno .*exact' 'gpu.texture.l2.miss adreno .*(exact|approx)' \
        'dsp.(h[vm]x.utilization|l2fetch.throughput) .*(docs|capture)' \
        'gpu.shader.sfu.busy adreno a6xx (exact|approx)'; do
        grep -qE "^${wrong%% *} " claims
        run -1 grep -E "^$wrong" claims
    done
}

@test "an Adreno 830 is given no id that a Galaxy S25 lacks" {
    run -1 "$CBRIDGE" config --device adreno-830 --metrics gpu.utilization
    [ "$("$CBRIDGE" config --device adreno-830 --metrics gpu.cycle.rate --format ids)" = 1 ]
}

@test "the npu set asks for duty, throttling and DDR traffic" {
    run -0 "$CBRIDGE" config --format qprof --metrics npu
    for id in 4097 4098 4377 4481; do
        contains "$output" " $id"
    done
    contains "$output" ddr-metrics
}
