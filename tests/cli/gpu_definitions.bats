#!/usr/bin/env bats
# Places where a counter's name suggests one thing and its vendor's definition says another.
# The samples are synthetic, of 2 ms and 5 ms.
load ../support/common

check() {
    python3 -c "from gpu_cases import *
$(cat)"
}

@test "each defining example of a GPU metric gives it, with no other counter beside it" {
    check <<'END'
for name, metric in [("GPU Clock Speed", "gpu.clock.frequency"),
                     ("Clocks / Second", "gpu.cycle.rate"),
                     ("GPU % Utilization", "gpu.utilization"),
                     ("Read Total (Bytes/sec)", "gpu.memory.read.throughput"),
                     ("Write Total (Bytes/sec)", "gpu.memory.write.throughput"),
                     ("Fragments Shaded / Second", "gpu.fragment.shaded.rate"),
                     ("% Vertex Fetch Stall", "gpu.vertex.fetch.stall"),
                     ("% Linear Filtered", "gpu.texture.filter.linear")]:
    write({name: [40.0, 80.0]})
    expect({metric: [40, 80]})
for name, metric, size in [("GPU active cycles", "gpu.cycle.rate", 1),
                           ("Output external read beats", "gpu.memory.read.throughput", 16),
                           ("Output external write beats", "gpu.memory.write.throughput", 16)]:
    write({name: [1000, 10000]})
    expect({metric: [5e5 * size, 2e6 * size]}, "--const", "mali.bus_bytes=16")
END
    printf '%s\n' 'Timestamp:1000000000  Metric ID:4864  GPU Clocks Cycle Executed:300 MHz' \
        'Timestamp:1000000000  Metric ID:4865  GPU Utilization:41.25 %' \
        'Timestamp:1000000000  Metric ID:4867  GPU Memory Read Total:5000 bytes/sec' >first.txt
    sed 's/:1000000000/:1050000000/' first.txt | cat first.txt - >qprof.txt
    check <<'END'
last = {name: values[-1] for name, values in export(path="qprof.txt").items()}
assert last == {"gpu.cycle.rate": 3e8, "gpu.utilization": 41.25,
                "gpu.memory.read.throughput": 5000}, last
END
}

@test "everyday names alone do not name a vendor" {
    check <<'END'
for names, metric, vendor in [
        (["GPU cycles", "Pixels", "Texture samples"], "gpu.texture.sample.rate", "mali"),
        (["Overdraw", "Shaded Vertices", "Geometry Load"], "gpu.fragment.overdraw", "powervr"),
        (["GPU Frequency", "Shader Core Utilization"], "gpu.cycle.rate", "adreno")]:
    write({name: [40.0, 80.0] for name in names})
    assert sorted(export()) == sorted(names), export()
    assert metric in export("--vendor", vendor)
write({"GPU utilization": [40.0, 80.0], "GPU active cycles": [1000, 10000]})
expect({"gpu.utilization": [40, 80]})
END
}

@test "Adreno: a later driver is not taken for Mesa, which shares most of its names" {
    check <<'END'
def names(file):
    with open(f"{os.environ['ROOT']}/vendors/adreno/counters/{file}.json") as stream:
        return [counter["name"] for counter in json.load(stream)["counters"]]

def plain(name):
    return name.lower().replace(" ", "").replace("second", "sec")

driver, mesa = names("driver"), names("mesa-a7xx")
added = [name for name in mesa if plain(name) not in map(plain, driver)
         and "LRZ" not in name and name != "GPU Frequency"]
assert len(added) == 20
write({name: [40.0, 80.0] for name in driver + added})
for flags in (), ("--device", "adreno-840"):
    expect(dict.fromkeys(["gpu.utilization", "gpu.cycle.rate", "gpu.memory.read.throughput",
                          "gpu.texture.filter.linear", "gpu.shader.stall"], [40, 80]), *flags)
write({name: [40.0, 80.0] for name in mesa}, stamps="start")
expect({"gpu.cycle.rate": [40, 80], "gpu.utilization": None})
END
}

@test "Adreno: an L2 miss ratio above 100 stays in the statistics" {
    check <<'END'
write({"% Texture L2 Miss": [150.0, 10.0]})
assert same([report()["gpu.texture.l2.miss"]["mean"]], [50])
END
}

@test "Mali: a write-back and a sparse index range stay in the statistics" {
    check <<'END'
write({("L2 cache write miss percentage", "%"): [360.0, 10.0],
       "Position threads per input primitive": [352.0, 2.0]})
metrics = report()
assert same([metrics["gpu.cache.l2.write.miss"]["mean"], metrics["gpu.primitive.vertices"]["mean"]],
            [110, 102])
END
}

@test "Mali: saturation is plausible though the reported clock is a little slow; 125% is not" {
    cat >timeline.csv <<'END'
Index (s),Mali Clock:Frequency (Device #0),Mali GPU Cycles:GPU active
0.00,800000000,8016000
0.01,800000000,4000000
0.02,800000000,10000000
END
    "$CBRIDGE" normalize timeline.csv -o case.pftrace
    check <<'END'
activity = report()["gpu.activity"]
assert same([activity["mean"], activity["implausible"]], [75.1, 1]), activity
END
}

@test "PowerVR: clipping does not make the culled share negative, and idleness gives none" {
    check <<'END'
write({"Triangles In": [1, 100], "Triangles Out": [2, 40]})
expect({"gpu.primitive.culled": [0, 60]})
write({"Triangles In": [0, 100], "Triangles Out": [0, 40]})
expect({"gpu.primitive.culled": [60]})
END
}

@test "PVRTune: Slot Occupancy is not occupancy, and TDM active has no known unit" {
    cat >counters.csv <<'END'
Time (ms),Renderer active,Slot Occupancy,Available Slot Occupancy,TDM active
2,80,95,30,0.001
7,60,90,45,0.002
END
    check <<'END'
expect({"gpu.shader.occupancy": [30, 45], "gpu.queue.transfer.busy": None}, path="counters.csv")
END
}
