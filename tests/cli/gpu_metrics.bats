#!/usr/bin/env bats
# The GPU mappings, on synthetic samples of 2 ms and 5 ms. Expected values are worked out by hand.
load ../support/common

# Runs the Python on standard input with gpu_cases.py's names in scope.
check() {
    python3 -c "from gpu_cases import *
$(cat)"
}

@test "Adreno: rates and ratios pass through, scaled to base units" {
    check <<'END'
write({("GPU % Utilization", "%"): [40.0, 80.0],
       ("Clocks / Second", "1/s"): [3e8, 6e8],
       ("Read Total (Bytes/sec)", "B/s"): [1e9, 2e9],
       ("Write Total (Bytes/sec)", "MB/s"): [500.0, 250.0],
       ("Avg Preemption Delay", "us"): [20.0, 150.0],
       ("% Shaders Busy", "%"): [50.0, 90.0],
       ("% Time Shading Fragments", "%"): [80.0, 10.0],
       "Reused Vertices / Second": [3e6, 1e6],
       "vertices shaded/second": [1e6, 3e6]})
for flags in (), ("--device", "adreno-660"), ("--device", "adreno-840"):
    expect({"gpu.utilization": [40, 80],
            "gpu.cycle.rate": [3e8, 6e8],
            "gpu.clock.frequency": None,
            "gpu.memory.write.throughput": [5e8, 2.5e8],
            "gpu.memory.total.throughput": [1.5e9, 2.25e9],
            "gpu.preemption.delay": [20e-6, 150e-6],
            "gpu.shader.fragment.share": [80, 10],
            "gpu.vertex.reuse": [75, 25]}, *flags)
END
}

@test "Adreno under Mesa: its frequency is a cycle rate, and faulty counters feed nothing" {
    check <<'END'
write({"GPU Frequency": [3e8, 6e8],
       ("GPU % Utilization", "%"): [40.0, 80.0],
       ("% Linear Filtered", "%"): [1.0, 0.0],
       "Fragments Shaded / Second": [1e8, 2e8],
       "Fragment ALU Instructions / Sec (Full)": [1e9, 1e9],
       "Fragment ALU Instructions / Sec (Half)": [4e8, 2e9]},
      source="gpu.counters.msm", stamps="start")
both = {"gpu.cycle.rate": [3e8, 6e8], "gpu.clock.frequency": None,
        "gpu.fragment.alu.instructions": [12, 10]}
faulty_on_a7xx = {"gpu.utilization": None, "gpu.texture.filter.linear": None}
expect({**both, "gpu.utilization": [40, 80], "gpu.texture.filter.linear": [1, 0]},
       "--device", "freedreno-a6xx")
expect({**both, **faulty_on_a7xx}, "--device", "freedreno-a7xx")
expect({**both, **faulty_on_a7xx})
END
}

@test "a built-in profile does not turn Mesa's counters into the driver's" {
    check <<'END'
write({"GPU Frequency": [3e8, 6e8], ("GPU % Utilization", "%"): [40.0, 80.0],
       "Fragments Shaded / Second": [1e8, 2e8]}, source="gpu.counters.msm", stamps="start")
expect({"gpu.cycle.rate": [3e8, 6e8], "gpu.utilization": [40, 80]}, "--device", "adreno-660")
expect({"gpu.cycle.rate": [3e8, 6e8], "gpu.utilization": None}, "--device", "adreno-740")
END
}

@test "Adreno under Mesa is known by its descriptor where the source has no suffix" {
    need_shared
    check <<'END'
rows = [line.split("\t") for line in open(os.environ["SHARED"] + "/facts/adreno-freedreno.tsv")]
for family, utilization in ("a6xx", [40, 80]), ("a7xx", None):
    write({row[2]: [40.0, 80.0] for row in rows if row[0] == family}, stamps="start")
    expect({"gpu.cycle.rate": [40, 80], "gpu.memory.vertex.throughput": [40, 80],
            "gpu.utilization": utilization})
END
}

@test "Mali: counts become rates over each sample's own length" {
    check <<'END'
write({"GPU active cycles": [1_000_000, 4_000_000],
       "Fragment queue active cycles": [900_000, 1_000_000],
       "Non-fragment queue active cycles": [200_000, 2_000_000],
       "Visible primitives": [4000, 5000],
       "Facing or XY plane test culled primitives": [3000, 10000],
       "Z plane culled primitives": [500, 0],
       "Sample test culled primitives": [500, 5000],
       "Texture unit read beats from external memory": [1000, 10000]})
for flags in (), ("--device", "mali-g78"):
    expect({"gpu.cycle.rate": [5e8, 8e8],
            "gpu.queue.fragment.share": [90, 25],
            "gpu.queue.nonfragment.share": [20, 50],
            "gpu.primitive.input.rate": [4e6, 4e6],
            "gpu.primitive.culled": [50, 75],
            "gpu.primitive.culled.small": [6.25, 25],
            "gpu.memory.texture.throughput": [8e6, 32e6],
            "gpu.utilization": None, "gpu.activity": None}, *flags)
END
}

@test "Mali: bus width, cores and slices are never assumed" {
    check <<'END'
write({"GPU active cycles": [1_000_000, 4_000_000],
       "Output external read beats": [100_000, 500_000],
       "Output external write beats": [50_000, 25_000],
       "Output external read stall cycles": [400_000, 800_000],
       "Execution core active cycles": [5_000_000, 36_000_000]})
needy = ["gpu.memory.read.throughput", "gpu.memory.write.throughput",
         "gpu.memory.total.throughput", "gpu.memory.stall", "gpu.shader.share"]
for device in (), ("--device", "mali-g78"):
    expect(dict.fromkeys(needy), *device)
    expect(dict(zip(needy, [[8e8, 16e8], [4e8, 8e7], [12e8, 16.8e8], [10, 5], [50, 90]])), *device,
           "--const", "mali.bus_bytes=16", "--const", "mali.l2_slices=4",
           "--const", "mali.shader_cores=10")
END
    run -0 "$CBRIDGE" normalize case.pftrace -o out.pftrace
    contains "$output" "--const mali.bus_bytes"
}

@test "Mali: a capture may supply the constants" {
    check <<'END'
write({"GPU active cycles": [1_000_000, 4_000_000],
       "Output external read beats": [100_000, 500_000],
       "Execution core active cycles": [5_000_000, 36_000_000],
       "External bus beat size": [32, 32], "Shader core count": [10, 10]})
expect({"gpu.memory.read.throughput": [16e8, 32e8], "gpu.shader.share": [50, 90]})
END
}

@test "Mali: a derived counter from the driver outranks its equation" {
    check <<'END'
write({"GPU active cycles": [1_000_000, 4_000_000],
       "Fragment queue active cycles": [900_000, 1_000_000],
       ("Fragment queue utilization", "%"): [33.0, 44.0],
       ("GPU utilization", "%"): [60.0, 95.0],
       "Output external read beats": [1, 1],
       ("Output external read bytes", "B"): [2_000_000, 1_000_000],
       "Output external write beats": [1, 1],
       ("Output external write bytes/second", "B/s"): [3e8, 4e8]})
for flags in (), ("--const", "mali.bus_bytes=16"):
    expect({"gpu.queue.fragment.share": [33, 44], "gpu.utilization": [60, 95],
            "gpu.memory.read.throughput": [1e9, 2e8],
            "gpu.memory.write.throughput": [3e8, 4e8],
            "gpu.memory.total.throughput": [13e8, 6e8]}, *flags)
END
}

@test "Mali: --device settles an equation that differs between products" {
    check <<'END'
write({"GPU active cycles": [1_000_000, 4_000_000], "Fragment warps": [1000, 5000],
       "Fragment tasks": [2, 25]})
expect({"gpu.fragment.shaded.rate": None, "gpu.pixel.output.rate": [1.024e6, 5.12e6]})
for gpu, warp in ("mali-g72", 4), ("mali-g76", 8), ("mali-g78", 16):
    expect({"gpu.fragment.shaded.rate": [warp * 5e5, warp * 1e6]}, "--device", gpu)

write({"Execution core active cycles": [1000, 1000], "Arithmetic FMA pipe instructions": [400, 800],
       "Arithmetic CVT pipe instructions": [200, 0], "Arithmetic SFU pipe instructions": [50, 0]})
expect({"gpu.shader.alu.utilization": None, "gpu.shader.sfu.busy": [20, 0]})
for gpu, values in ("mali-g78", [40, 80]), ("mali-g710", [65, 80]), ("mali-g715", [32.5, 40]):
    expect({"gpu.shader.alu.utilization": values}, "--device", gpu)
END
}

@test "Mali: core utilization is a share of the GPU's active time on every product" {
    check <<'END'
write({("Execution core utilization", "%"): [80.0, 50.0], ("GPU utilization", "%"): [9.0, 9.0]})
expect({"gpu.shader.share": [80, 50]}, "--device", "mali-g76")
expect({"gpu.shader.share": None}, "--device", "mali-g78")
expect({"gpu.shader.share": None})
write({("Execution core utilization", "%"): [80.0, 50.0],
       ("Shader core clock ratio", "%"): [50.0, 90.0]})
expect({"gpu.shader.share": [40, 45]})
END
}

@test "Mali: partly filled warps do not make the rejected share negative" {
    check <<'END'
write({"Rasterized fine quads": [1000, 1000], "Early ZS killed quads": [100, 100],
       "Fragment warps": [300, 500]})
expect({"gpu.fragment.rejected": [40, 10]}, "--device", "mali-g76")
END
}

@test "Mali: an idle sample gives no ratio" {
    check <<'END'
write({"GPU active cycles": [0, 4_000_000], "Tiler active cycles": [0, 1_000_000]})
expect({"gpu.cycle.rate": [0, 8e8], "gpu.tiler.share": [25]})
END
}

@test "Mali: Streamline's clock turns cycles into shares of time" {
    cat >timeline.csv <<'END'
Index (s),Mali Clock:Frequency (Device #0),Mali GPU Cycles:GPU active,Mali Shader Core Cycles:Execution core active
0.00,800000000,4000000,8000000
0.01,500000000,4500000,15000000
END
    check <<'END'
expect({"gpu.clock.frequency": [8e8, 5e8], "gpu.activity": [50, 90], "gpu.shader.busy": [25, 75]},
       "--const", "mali.shader_cores=4", path="timeline.csv")
END
}

@test "Mali under Panfrost: the one L2 slice that it reads is scaled to all" {
    check <<'END'
write({"GPU active": [1_000_000, 4_000_000], "Read beat": [100_000, 500_000]},
      source="gpu.counters.panfrost")
expect({"gpu.cycle.rate": [5e8, 8e8], "gpu.memory.read.throughput": None},
       "--const", "mali.bus_bytes=16")
expect({"gpu.memory.read.throughput": [16e8, 32e8]},
       "--const", "mali.bus_bytes=16", "--const", "mali.l2_slices=2")
END
}

@test "Mali: raw counters alone give Arm's values on every product" {
    need_shared
    python3 "$ROOT/tests/support/mali_oracle.py"
}

@test "PowerVR: counts become rates, and overdraw starts at 1" {
    check <<'END'
write({"Triangles In": [8000, 10000], "Triangles Out": [2000, 6000],
       "Shaded Vertices": [12000, 30000], "Shaded Fragments": [2_000_000, 1_000_000],
       ("Overdraw", "%"): [0.0, 150.0], ("GPU Clock Speed", "MHz"): [400.0, 650.0],
       ("Vertex Shader Load", "%"): [10.0, 50.0], ("Fragment Shader Load", "%"): [30.0, 60.0],
       ("Compute Shader Load", "%"): [0.0, 15.0], "Texturing Unit Active": [12.0, 34.0]})
for flags in (), ("--device", "powervr-ge8320"), ("--device", "powervr-dxt"):
    expect({"gpu.primitive.input.rate": [4e6, 2e6], "gpu.primitive.culled": [75, 40],
            "gpu.primitive.vertices": [1.5, 3], "gpu.fragment.shaded.rate": [1e9, 2e8],
            "gpu.fragment.overdraw": [1, 2.5], "gpu.clock.frequency": [4e8, 6.5e8],
            "gpu.shader.busy": [40, 100], "gpu.shader.fragment.share": [75, 48],
            "gpu.texture.busy": [12, 34], "gpu.memory.read.throughput": None}, *flags)
END
}

@test "PVRTune: overdraw is a plain ratio, queues are not added, and the clock needs a unit" {
    cat >counters.csv <<'END'
Time (ms),Geometry  active,Renderer active,Overdraw,GPU clock speed,GPU Memory Read Rate (Bytes per Second)
2,30,80,1,400,1000000
7,70,60,2.5,650,3000000
END
    printf '# PVRScope\nGPU clock speed, kHz\n' >names.txt
    "$CBRIDGE" catalog import names.txt -o names.json
    check <<'END'
wanted = {"gpu.activity": [80, 70], "gpu.fragment.overdraw": [1, 2.5],
          "gpu.memory.read.throughput": [1e6, 3e6]}
expect({**wanted, "gpu.clock.frequency": None}, path="counters.csv")
expect({**wanted, "gpu.clock.frequency": [4e8, 6.5e8]}, "--unit", "GPU clock speed=MHz",
       path="counters.csv")
expect({"gpu.clock.frequency": [4e5, 6.5e5]}, "--catalog", "names.json", path="counters.csv")
END
}
