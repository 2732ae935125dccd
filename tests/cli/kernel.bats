# The kernel's signals, as catalog data. All traces but the Pixel's are synthetic.
load ../support/common
load ../support/trace_checks

kernel() {
    {
        cat <<'EOF'
def generic(name, events, dense=False):
    """Each event is (milliseconds, {field: value}), in the old or the dense encoding."""
    group, name = name.split("/")
    if not dense:
        field = lambda key, value: {1: key, 3 if isinstance(value, str) else 5: value}
        return ftrace([(T0 + ms * MS, 0, 327, {1: name, 2: [field(*item) for item in fields.items()]})
                       for ms, fields in events])
    bundle = ftrace([(T0 + ms * MS, 0, 70001, dict(enumerate(fields.values(), 1))) for ms, fields in events])
    described = lambda number, name: {1: number, 3: group, 2: {
        1: name, 2: [{1: key, 3: i} for i, key in enumerate(events[0][1], 1)]}}
    bundle[1][11] = [described(70000, "other"), described(70001, name)]
    return bundle
typed = lambda number, events, tid=0: ftrace([(T0 + ms * MS, tid, number, fields) for ms, fields in events])
def tracks(*packets, flags=()):
    write("in", snapshot(), marker("first", T0), marker("last", T0 + 100 * MS), *packets)
    return {name: in_ms(rows) for name, rows in exported("in", *flags).items()}
EOF
        cat
    } | check
}

@test "a real Pixel 6a trace gives its GPU load and DDR clock, also once normalized" {
    need_shared
    kernel <<'EOF'
mean = lambda rows: sum((end - start) * value for start, end, value in rows) / sum(end - start for start, end, _ in rows)
cbridge("normalize", os.environ["PIXEL_TRACE"], "-o", "out")
drawn = shown("out")
assert max(value for _, value in drawn["gpu.activity"]) == 2
assert {round(value) for _, value in drawn["ddr.clock.frequency"]} >= {845_000_000, 3_172_000_000}
assert {"gpu.clock.frequency [top]", "gpu.clock.frequency [shader]"} <= set(drawn) and "battery.current" not in drawn
for path in os.environ["PIXEL_TRACE"], "out":
    load = exported(path)["gpu.activity"]
    assert (len(load), load[0][1], load[-1][1]) == (75, 157479557821727, 157481067828034)
    assert abs(mean(load) - 0.0929) < 0.002, mean(load)  # the reference holds each value forwards
    ddr = exported(path, "--window=157479549515045..157480846049470")["ddr.clock.frequency"]
    assert abs(mean(ddr) - 1881.648e6) < 1e3, mean(ddr)
EOF
}

@test "kgsl's load and traffic come from either generic encoding, and its sleep is idle" {
    kernel <<'EOF'
stats = lambda busy: {"device_name": "kgsl-3d0", "total_time": 10000, "busy_time": busy, "ram_time": 50000, "ram_wait": 0}
for dense in False, True:
    found = tracks(generic("kgsl/kgsl_pwrstats", [(10, stats(8000)), (20, stats(2000)), (60, stats(5000))], dense),
                   generic("kgsl/kgsl_pwrlevel", [(5, {"pwrlevel": 1, "freq": 585_000_000})], dense))
    assert found["gpu.activity"] == [(0, 10, 80), (10, 20, 20), (20, 50, 0), (50, 60, 50)], found
    assert found["gpu.memory.total.throughput"][0] == (0, 10, 160e6)
    assert found["gpu.clock.frequency"] == [(5, 100, 585e6)]
tracks(generic("kgsl/kgsl_pwrstats", [(10, {**stats(8000), "ram_time": 0})]))
assert "unreliable: gpu.memory.total.throughput" in cbridge("export", "in").stderr
EOF
}

@test "jitter between two periods is no idle time" {
    kernel <<'EOF'
stats = {"device_name": "kgsl-3d0", "total_time": 9990, "busy_time": 5000, "ram_time": 1, "ram_wait": 0}
found = tracks(generic("kgsl/kgsl_pwrstats", [(ms, stats) for ms in (10, 20, 30)]))
assert found["gpu.activity"][1:] == [(10, 20, 50), (20, 30, 50)], found
EOF
}

@test "an event without its fields is skipped and counted, and an unknown name is no clock" {
    kernel <<'EOF'
found = tracks(generic("ged/GPU_DVFS__Loading", [(10, {"active": 30}), (20, {"active": 40}), (25, {"tiler": 1}), (30, {"active": "x"})]),
               typed(16, [(1, {1: "UCLAMP_MIN_TA", 2: 500})]), generic("other/kgsl_pwrlevel", [(5, {"freq": 5})], dense=True))
assert found == {"gpu.activity": [(0, 10, 30), (10, 20, 40)]}, found
assert "2 kernel events were skipped" in cbridge("export", "in").stderr
EOF
}

@test "work periods give each app's share, on whichever clock the driver stamps them" {
    kernel <<'EOF'
raw = {**CLOCKS, MONOTONIC_RAW: CLOCKS[MONOTONIC] - 5 * S}
period = lambda clock, uid, start, end, active: (end + 1, {1: 0, 2: uid, 3: raw[clock] + start * MS, 4: raw[clock] + end * MS, 5: active * MS})
for clock in MONOTONIC, MONOTONIC_RAW:
    write("in", snapshot(raw), {47: {1: {1: "com.game", 2: 10123}}, 10: 1},
          typed(488, [period(clock, 10123, 0, 20, 10), period(clock, 1000, 0, 20, 1), period(clock, 10123, 60, 80, 20)]))
    assert {name: in_ms(rows) for name, rows in exported("in").items()} == {
        "gpu.activity [com.game]": [(0, 20, 50), (20, 60, 0), (60, 80, 100)], "gpu.activity [uid 1000]": [(0, 20, 5)]}
EOF
}

@test "GPU memory, temperatures and throttling steps hold until they change" {
    kernel <<'EOF'
found = tracks({2: {1: {1: 7, 3: "com.game"}}, 10: 6}, {8: T0, 71: {1: 0, 2: 7, 3: 4096}, 10: 1},
               typed(340, [(40, {1: 0, 2: 7, 3: 8192}), (40, {1: 0, 2: 0, 3: 9000})]),
               typed(341, [(10, {2: 45500, 4: "G3D"})]), typed(342, [(50, {1: 2, 2: "thermal-gpufreq-0"})]))
assert found == {"gpu.memory.size [com.game]": [(0, 40, 4096), (40, 100, 8192)], "gpu.memory.size": [(40, 100, 9000)],
                 "thermal.temperature [G3D]": [(10, 100, 45.5)], "thermal.throttle.step [thermal-gpufreq-0]": [(50, 100, 2)]}, found
EOF
}

@test "devfreq_monitor gives the load and clock of a GPU, an NPU and a memory controller" {
    kernel <<'EOF'
polls = [(ms, {"freq": hz, "busy_time": 1, "total_time": parts, "dev_name": name}) for ms in (50, 100)
         for name, hz, parts in (("fb000000.gpu", 3 * 10**8, 2), ("fdab0000.npu", 10**9, 4), ("dmc", 2 * 10**9, 5), ("ufs", 7, 1))]
assert {name: rows[0][2] for name, rows in tracks(generic("devfreq/devfreq_monitor", polls)).items()} == {
    "gpu.activity": 50, "gpu.clock.frequency": 3e8, "dsp.utilization [fdab0000.npu]": 25,
    "dsp.clock.frequency [fdab0000.npu]": 1e9, "ddr.utilization": 20, "ddr.clock.frequency": 2e9}
EOF
}

@test "kgsl's batches and the DRM scheduler's jobs are stages, unless the driver has its own" {
    kernel <<'EOF'
ticks = lambda ms: 10**9 + ms * 19200
def batch(context, start, end):
    ids = {1: context, 2: 1}  # each context counts for itself
    return [typed(534, [(1, ids)], tid=8), typed(536, [(context, {**ids, 3: ticks(context)})]),
            typed(537, [(end + 9, {**ids, 6: ticks(start), 7: ticks(end)})])]
old = [typed(412, [(10, {2: 77, 6: "ring"}), (40, {2: 77, 6: "ring"})]), typed(413, [(20, {1: 77}), (45, {1: 77}), (70, {1: 5})])]
new = [typed(594, [(10, {1: "ring", 5: 3, 6: 1}), (40, {1: "ring", 5: 3, 6: 2})]), typed(592, [(20, {1: 3, 2: 1}), (45, {1: 3, 2: 2})])]
for jobs in [batch(2, 10, 20), batch(3, 40, 45)], old, new:
    assert tracks(jobs) == {"gpu.activity": [(10, 20, 100), (20, 40, 0), (40, 45, 100)]}
    assert tracks(jobs, stages([(T0, MS, "queue", "Render")]))["gpu.activity"] == [(0, 1, 100)]
EOF
}

@test "the kernel's track is labelled where another gives the same metric" {
    kernel <<'EOF'
util = typed(16, [(ms, {1: "gpu_util", 2: 30}) for ms in (20, 40)])
found = tracks(util, stages([(T0, MS, "queue", "Render")]), typed(332, [(0, {1: 0, 2: 500000})]))
assert found["gpu.activity"] == [(0, 1, 100)] and found["gpu.activity [kernel]"] == [(0, 20, 30), (20, 40, 30)]
write_table("t.csv", {"Mali Clock:Frequency (Hz)": [7e8, 7e8]}, [T0 + MS, T0 + 2 * MS])
merge("in", "t.csv", "out")
values = {name: rows[0][2] for name, rows in exported("out").items()}
assert (values["gpu.clock.frequency"], values["gpu.clock.frequency [kernel]"]) == (7e8, 5e8), values
EOF
}

@test "an overlay adds an event with JSON alone" {
    kernel <<'EOF'
manual = pathlib.Path(os.environ["ROOT"], "docs/traces.md").read_text()
overlay = json.loads(manual.split("```json")[1].split("```")[0])
pathlib.Path("events.json").write_text(json.dumps(overlay))
found = tracks(generic("acme/npu_load", [(10, {"percent": 30}), (20, {"percent": 60})]), flags=["--catalog=events.json"])
assert found == {"dsp.utilization": [(0, 10, 30), (10, 20, 60)]}, found
overlay["signals"][0]["fields"][0]["counter"] = "nothing"
pathlib.Path("events.json").write_text(json.dumps(overlay))
assert "needs a \"counter\"" in cbridge("catalog", "check", "--catalog=events.json", status=1).stderr
EOF
}

@test "the kernel's clock makes a driver's cycles a share of wall time, and sleep counts as idle" {
    kernel <<'EOF'
clock = typed(332, [(0, {1: 0, 2: 0}), (5, {1: 0, 2: 400_000}), (15, {1: 0, 2: 0}), (30, {1: 0, 2: 800_000})])
for name, unit, scale in ("Clocks / Second", "1/s", 100), ("GPU active cycles", "1", 1):
    cycles = [samples(T0 + i * 10 * MS, {6: 2e6 * scale * (i != 3)}) for i in range(5)]
    found = tracks(descriptor({6: (name, unit)}), cycles, clock)
    assert found["gpu.activity"] == [(0, 10, 50), (10, 20, 50), (20, 30, 0), (30, 40, 25)], found
    assert [name for name in found if "requency" in name] == ["gpu.clock.frequency"], found
    assert "gpu.activity" not in tracks(descriptor({6: (name, unit)}), cycles)
EOF
}
