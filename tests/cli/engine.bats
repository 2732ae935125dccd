# The same samples give the same answer, whichever file they came in and whichever command asks.
load ../support/common
load ../support/trace_checks

@test "a hole in a series is a gap, in a trace as in a table" {
    check <<'EOF'
times = [T0 + (10 * i + 990 * (i >= 10)) * MS for i in range(20)]
values = [90.0 if i == 10 else 10.0 for i in range(20)]
write("in", descriptor(LOAD), [samples(T0 - 10 * MS, {3: 0.0})], [samples(t, {3: v}) for t, v in zip(times, values)])
write_table("t.csv", {"GPU % Utilization": values}, times)
cbridge("normalize", "t.csv", "-o", "table")
assert means("in") == means("table") == {"gpu.utilization": 14}
EOF
}

@test "a count beside missing rows gives no rate" {
    check <<'EOF'
times = [i * 10 * MS for i in range(1, 27) if not 10 < i <= 16]
write_table("t.csv", {"Beats": [1000] * len(times)}, times)
rows = exported("t.csv", acme(), "--const=acme.bus_bytes=16")["gpu.memory.read.throughput"]
assert [row[2] for row in rows] == [1_600_000] * 19, rows
EOF
}

@test "counters that are stamped apart are joined, in a trace as in a table" {
    check <<'EOF'
names = {145: "Read Total (Bytes/sec)", 146: "Write Total (Bytes/sec)"}
write("in", descriptor(names), [[samples(T0 + i * 10 * MS, {145: 100.0}),
                                 samples(T0 + i * 10 * MS + 10 * US, {146: 50.0})] for i in range(6)])
with open("t.csv", "w") as file:
    print("time_ns,metric,value", file=file)
    for i in range(1, 6):
        print(f"{T0 + i * 10 * MS},{names[145]},100\n{T0 + i * 10 * MS + 10 * US},{names[146]},50", file=file)
for path in "in", "t.csv":
    assert in_ms(exported(path)["gpu.memory.total.throughput"]) == [(i, i + 10, 150) for i in range(0, 50, 10)]
EOF
}

@test "zeros that a producer leaves out are zeros" {
    check <<'EOF'
cycles = [1000 * (i % 20 < 12) for i in range(200)]
busy = [600 * (i % 20 < 3) for i in range(200)]
def trace(path, keep, forwards):
    ticks = ({c: v[i] for c, v in ((1, cycles), (2, busy)) if v[i] or keep(v, i)} for i in range(200))
    write(path, descriptor(ACME, forwards=forwards), marker("end", T0 + 199 * MS),
          [samples(T0 + i * MS, tick) for i, tick in enumerate(ticks) if tick])
for forwards, keep in ((False, lambda v, i: v[i - 1] or i == 199 or v[i + 1]),  # the first and the last
                       (False, lambda v, i: v[i - 1]), (True, lambda v, i: v[i - 1])):
    trace("all", lambda v, i: True, forwards)
    trace("omitted", keep, forwards)
    expected = {"gpu.cycle.rate": (119 + forwards) * 1e6 / 199, "gpu.activity": 60 * (29 + forwards) / (119 + forwards)}
    for path in "all", "omitted":
        for name, rows in exported(path, acme()).items():
            mean = sum((end - start) * value for start, end, value in rows) / sum(end - start for start, end, _ in rows)
            assert abs(mean / expected[name] - 1) < 1e-9, (path, forwards, name, mean)
EOF
}

@test "after three zeros in a row, a hole is a gap and no zero" {
    check <<'EOF'
write("in", descriptor(LOAD), load_samples([(0, 5), (1, 0), (2, 0), (3, 0), (50, 7), (51, 7)]))
assert in_ms(exported("in")["gpu.utilization"]) == [(0, 1, 0), (1, 2, 0), (2, 3, 0), (49, 50, 7), (50, 51, 7)]
EOF
}

@test "a stage has one class in every command, and normalizing changes nothing in a report" {
    check <<'EOF'
write("in", snapshot(), stages([(T0 + i * 10 * MS, 4 * MS, "Render", "1920x1080") for i in range(5)]),
      ftrace([(T0, 0, 332, {1: 0, 2: 500000})]))
assert "gpu.stage.share [fragment]" in exported("in")
cbridge("normalize", "in", "-o", "out")
before = report("in")
os.rename("out", "in")
assert report("in") == before
assert [c["name"] for c in before["stages"]["classes"]] == ["fragment"] and not before["has_gpu_counters"]
EOF
}

@test "the kernel's GPU clock is in hertz, from each of its events" {
    check <<'EOF'
steps = (T0, 500000), (T0 + S, 800000)
for packets in (ftrace([(t, 0, 332, {1: 0, 2: khz}) for t, khz in steps]),
                ftrace([(t, 0, 509, {1: khz, 2: 0}) for t, khz in steps]),
                [{8: t, 129: {1: 0, 2: khz}, 10: 1} for t, khz in steps]):
    normalize(snapshot(), packets, marker("end", T0 + 2 * S))
    assert in_ms(exported("out")["gpu.clock.frequency"]) == [(0, 1000, 5e8), (1000, 2000, 8e8)]
    assert [track["name"] for track in manifest("out")["sources"][0]["tracks"]] == ["gpu.clock.frequency"]
EOF
}

@test "each machine has its own tracks, and each session its own rails" {
    check <<'EOF'
rail = lambda session, name, mw: [{40: {1: {1: 0, 2: name}, 3: session}, 10: 8}] + [
    {8: T0 + i * S, 40: {2: {1: 0, 3: i * mw * 1000}, 3: session}, 10: 8} for i in range(3)]
other = [{**packet, 98: 7, 10: 9} for packet in [descriptor(LOAD), *load_samples([(1, 90), (2, 90)])]]
write("in", descriptor(LOAD), load_samples([(0, 10), (1, 10), (2, 10)]), other, rail(1, "A", 250), rail(2, "B", 4000))
assert {name: {round(row[2], 9) for row in rows} for name, rows in exported("in").items()} == {
    "gpu.utilization": {10}, "gpu.utilization [machine 7]": {90}, "power.rail [A]": {0.25}, "power.rail [B]": {4}}
EOF
}

@test "a real Pixel 6a trace gives its clocks, rails and battery" {
    need_shared
    check <<'EOF'
trace = os.environ["PIXEL_TRACE"]
tracks = exported(trace)
for clock, hertz, ns in ("top", 434e6, 4085817), ("shader", 251e6, 4085654):
    rows = tracks[f"gpu.clock.frequency [{clock}]"]
    assert {row[2] for row in rows} == {0, hertz} and sum(end - start for start, end, v in rows if v) == ns
current = [row[2] for row in tracks["battery.current"]]
assert (len(current), round(min(current) * 1e6), round(max(current) * 1e6)) == (8, -91250, 13125)
assert sum(name.startswith("power.rail") for name in tracks) == 16
tracks = exported(trace, "--window=157479616678737..157480616678737")
for rail, mw in ("S2S_VDD_G3D", 15.583925), ("VSYS_PWR_DISPLAY", 148.471085), ("S4M_VDD_CPUCL0", 269.266730):
    rows = tracks[f"power.rail [{rail}]"]
    mean = sum((end - start) * value for start, end, value in rows) / sum(end - start for start, end, _ in rows)
    assert abs(mean * 1000 - mw) < 1e-5, (rail, mean)
EOF
}

@test "property: random samples give the same values as a trace, as a table, and once normalized" {
    check <<'EOF'
flags = acme(), "--const=acme.bus_bytes=16"
for seed in range(int(os.environ.get("TRACE_SEEDS", 25))):
    rng = random.Random(seed)
    period, times = rng.choice([MS, 16 * MS]), [T0]
    while len(times) < 300:
        slow = [rng.randint(5, 40) * period] * rng.randint(1, 4) if rng.random() < 0.03 else []
        for step in slow or [rng.randint(period // 2, 2 * period)]:
            times.append(times[-1] + step)
    columns = {i: [float(rng.randint(1, 1000)) for _ in times] for i in (1, 3)}
    columns[2] = [float(rng.randint(0, int(cycles))) for cycles in columns[1]]
    columns[4] = list(itertools.accumulate(columns[3]))
    write("trace", descriptor(ACME), [samples(t, {i: v[k] for i, v in columns.items()}) for k, t in enumerate(times)])
    write_table("table.csv", {ACME[i]: values for i, values in columns.items()}, times)
    cbridge("normalize", "trace", "-o", "normalized trace", *flags)
    cbridge("normalize", "table.csv", "-o", "normalized table", *flags)
    # A trace's first sample only opens its track.
    window = f"--window={times[0]}..{times[-1]}"
    rows = exported("trace", window, *flags)
    # Without the overlay, the normalized trace's own tracks are read back.
    stored = exported("normalized trace", window, "--metrics=gpu.*")
    assert len(rows) == 4 and rows == stored == exported("table.csv", window, *flags), seed
    assert rows == exported("normalized table", window, *flags), seed
    expected = {name: sum((end - start) * value for start, end, value in series) /
                sum(end - start for start, end, _ in series) for name, series in rows.items()}
    for path in "trace", "normalized trace", "normalized table":
        for name, mean in means(path, window, *flags).items():
            assert abs(mean / expected[name] - 1) < 1e-9, (seed, path, name)
    first = rows["gpu.activity"][0]
    assert first[:2] == tuple(times[:2]) or times[1] - times[0] > 4 * period, seed
    assert abs(first[2] - 100 * columns[2][1] / columns[1][1]) < 1e-9, seed
EOF
}
