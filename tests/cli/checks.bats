# A capture is tested against itself, and every command treats a failing track alike.
load ../support/common
load ../support/trace_checks

# python CODE, with capture(PATH, {name: value}) and unreliable(PATH, FLAG...) at hand.
checks() {
    {
        cat <<'EOF'
def capture(path, values, count=20):
    if path.endswith(".csv"):
        return write_table(path, {name: [v] * count for name, v in values.items()}, range(T0, T0 + count * MS, MS))
    write(path, descriptor(dict(enumerate(values, 1))),
          [samples(T0 + i * MS, {k: float(v) for k, v in enumerate(values.values(), 1)}) for i in range(count)])
def unreliable(path, *flags):
    result = cbridge("export", path, *flags)
    names = {row["metric"] for row in csv.DictReader(io.StringIO(result.stdout)) if row["reliability"] == "unreliable"}
    return names, result.stderr
BUSY = {"GPU % Utilization": 56, "% Shaders Busy": 70, "% Vertex Fetch Stall": 0, "Textures / Fragment": 2}
EOF
        cat
    } | check
}

@test "counters that are all 0 look blocked, in every command, and keep their values" {
    checks <<'EOF'
for path in "in", "in.csv":
    capture(path, dict.fromkeys(BUSY, 0))
    names, message = unreliable(path)
    assert {"gpu.utilization", "gpu.vertex.fetch.stall"} <= names and "look blocked" in message, message
    assert "look blocked" in cbridge("normalize", path, "-o", "out").stderr
    assert b"Unreliable: every counter is 0" in content("out")
    assert "gpu.utilization" in unreliable("out")[0]
    assert report("out")["metrics"]["gpu.utilization"]["unreliable"]
    assert {row[2] for row in exported("out")["gpu.utilization"]} == {0}
capture("unknown", {"Widgets": 0})
assert unreliable("unknown")[0] == {"Widgets"}
EOF
}

@test "counters that die partway are unreliable, but not those that rest with the GPU" {
    checks <<'EOF'
def play(path, load, shaders):
    write(path, descriptor({1: "GPU % Utilization", 2: "% Shaders Busy"}),
          [samples(T0 + i * MS, {1: float(load(i)), 2: float(shaders(i))}) for i in range(200)])
    return unreliable(path)[0]
assert "gpu.shader.share" in play("dies", lambda i: 60, lambda i: 70 * (i < 150))
assert not play("idles", lambda i: 60 * (i < 150), lambda i: 70 * (i < 150))
assert not play("copies", lambda i: 60, lambda i: 70 * (i % 16 < 10))
EOF
}

@test "shaders that read 0 on a busy GPU are unreliable, whatever is asked for, but a stall may be 0" {
    checks <<'EOF'
capture("ok", BUSY)
capture("stall", {"% Vertex Fetch Stall": 0})
assert not unreliable("ok")[0] and not unreliable("stall")[0]
capture("dead", {**BUSY, "% Shaders Busy": 0, "Textures / Fragment": 0})
names, message = unreliable("dead")
assert {"gpu.shader.share", "gpu.fragment.texture.samples"} <= names and "busy GPU" in message, names
assert not names & {"gpu.utilization", "gpu.vertex.fetch.stall"}
assert unreliable("dead", "--metrics=gpu.fragment.texture.samples")[0] == {"gpu.fragment.texture.samples"}
EOF
}

@test "a busy GPU that reads no memory has dead bus counters, and an idle one has not" {
    checks <<'EOF'
for load, busy, idle, reads in (("GPU % Utilization", 60, 1, "Read Total (Bytes/sec)"),
                                ("Clocks / Second", 4e8, 1e6, "Read Total (Bytes/sec)"),
                                ("MaliGPUActiveCy", 4e5, 1e3, "MaliExtBusRdBt")):
    flags = ["--const=mali.bus_bytes=16"] * load.startswith("Mali")
    for level, amount, dead in (busy, 0, True), (busy, 1000, False), (idle, 0, False):
        capture("in.csv", {load: level, reads: amount})
        names, message = unreliable("in.csv", *flags)
        assert names == ({"gpu.memory.read.throughput"} if dead else set()), (load, level, names)
        assert ("reads no memory" in message) == dead, message
EOF
}

@test "dead bus and shader counters are caught in other tools' captures too" {
    checks <<'EOF'
import sampler
READS, BEATS = "gpu.memory.read.throughput", "PERF_GBIF_AXI%d_READ_DATA_BEATS_TOTAL"
for load, busy, counters, metric in (
        ("GpuCycles", 400000, ["ExternalMemoryReadBytes"], READS),
        ("GPU Active Cycles", 400000, ["Memory Read Bytes"], READS),
        ("GPU active", 400000, ["Read beat"], READS),
        ("Renderer Active", 60, ["GPU memory read bytes per second"], READS),
        ("Renderer Active", 60, ["Shader Processing Load"], "gpu.shader.busy"),
        ("Fragment Shader Load", 60, ["GPU Memory Interface Load"], "gpu.memory.bus.busy"),
        ("Geometry Load", 60, ["Vertex Shader Load", "Fragment Shader Load"], "gpu.shader.vertex.busy"),
        ("PERF_CP_BUSY_CYCLES", 400000, [BEATS % 0, BEATS % 1], READS),
        ("PERF_RBBM_STATUS_MASKED", 400000, [BEATS % 0, BEATS % 1], READS),
        ("PERF_CP_BUSY_CYCLES", 400000, ["PERF_SP_BUSY_CYCLES"], "gpu.shader.share"),
        ("PERF_RBBM_STATUS_MASKED", 400000, ["PERF_SP_BUSY_CYCLES"], "gpu.shader.share")):
    for level, amount, dead in (busy, 0, True), (busy, 30, False), (1, 0, False):
        path, flags = "in.csv", []
        if load.startswith("PERF"):
            path, flags = "in.sampler", ["--const=adreno.sp_cores=2"]
            with open(path, "wb") as out:
                out.write(sampler.request("adreno-sampler", "adreno-660" if "_CP_" in load else "adreno-740", MS, [load] + counters))
                for i in range(20):
                    out.write(sampler.sample(i * MS, (i + 1) * MS, level, *[amount] * len(counters)))
        elif load.endswith("Load"):
            path = "in"
            capture(path, {load: level, "Triangles In": 5, **dict.fromkeys(counters, amount)})
        else:
            capture(path, {load: level, **dict.fromkeys(counters, amount)})
            flags = ["--vendor=powervr"] if busy == 60 else ["--vendor=mali", "--const=mali.bus_bytes=16", "--const=mali.l2_slices=2"]
        names, message = unreliable(path, *flags)
        assert metric in names if dead else not names, (load, counters, level, names, message)
        assert ("a busy GPU" in message) == dead, message
EOF
}

@test "one sample late in a long capture shows that a counter is alive" {
    checks <<'EOF'
write("in", descriptor({2: "% Shaders Busy"}), [samples(T0 + i * MS, {2: 80.0 * (i == 5000)}) for i in range(5100)])
assert not unreliable("in", "--metrics=gpu.shader.share")[0]
EOF
}

@test "shares that miss 100, and parts that exceed their total, are unreliable" {
    checks <<'EOF'
shares = lambda *values: dict(zip(("% Time Shading Fragments", "% Time Shading Vertices", "% Time Compute"), values))
reads = lambda total: {"Read Total (Bytes/sec)": total, "Texture Memory Read BW (Bytes/Second)": 9e8}
dsp = lambda clock: {"QDSP6 load (MCPS)": 700, "QDSP Clock (MHz)": clock}
for good, bad, metric in ((shares(70, 20, 10), shares(70, 0, 0), "gpu.shader.fragment.share"),
                          (reads(1e9), reads(1e6), "gpu.memory.read.throughput"),
                          (dsp(800), dsp(400), "dsp.cycle.rate")):
    capture("good.csv", good)
    capture("bad.csv", bad)
    assert not unreliable("good.csv")[0] and metric in unreliable("bad.csv")[0], metric
EOF
}

@test "a Mali's bus width in bits, and means taken for sums, are found" {
    checks <<'EOF'
capture("bus", {"Output external read beats": 8000, "Output external read transactions": 1000})
assert not unreliable("bus", "--const=mali.bus_bytes=8")[0]
names, message = unreliable("bus", "--const=mali.bus_bytes=64")
assert names == {"gpu.memory.read.throughput"} and "in bits" in message, message
flags = "--device=mali-g78", "--const=mali.shader_cores=20"
for cores, wrong in (20, False), (1, True):
    capture("cores", {"GPU active cycles": 8e5, "Fragment queue active cycles": 7e5,
                      "Fragment active cycles": 6.5e5 * cores, "Execution core active cycles": 7e5 * cores})
    names, message = unreliable("cores", *flags)
    assert ("gpu.shader.share" in names) == ("means over the cores" in message) == wrong, message
EOF
}

@test "an overlay adds a check, whose units are proved" {
    checks <<'EOF'
rule = {"name": "busy", "left": "Busy / dt", "relation": "at_most", "right": "Cycles / dt", "unit": "Hz",
        "suspects": ["Busy"], "cause": "it is made up"}
def overlay(**changes):
    pathlib.Path("rules.json").write_text(json.dumps({**ACME_CATALOG, "checks": [{**rule, **changes}]}))
    return "--catalog=rules.json"
capture("in", {"Cycles": 100, "Busy": 101})
assert not unreliable("in", acme())[0] and not unreliable("in", overlay(tolerance=2))[0]
names, message = unreliable("in", overlay())
assert names == {"gpu.activity"} and "it is made up" in message
for changes, cause in ({"right": "Written / dt"}, "B/s"), ({"left": "Busy"}, "unit"), ({"suspects": ["Bsy"]}, "Bsy"):
    assert cause in cbridge("catalog", "check", overlay(**changes), status=1).stderr
EOF
}

@test "no check fires on the real files" {
    need_shared
    for file in "$SHARED"/data/traces/{adreno,pixel6a}* "$SHARED"/data/quest/*.log; do
        "$CBRIDGE" export "$file" --metrics '*' >rows.csv 2>notes
        [ "$(grep -c unreliable rows.csv notes | xargs)" = "rows.csv:0 notes:0" ]
    done
}
