# The normalizer and the rewriter: values, gaps, names, windows and the manifest.
load ../support/common
load ../support/trace_checks

@test "the real Adreno trace gains tracks that equal their sources" {
    need_shared
    check <<'EOF'
message = normalize(read(os.environ["ADRENO_TRACE"]))
assert "46 counters are described but not sampled" in message, message
tracks = shown("out")
for metric, source, total in [("gpu.texture.filter.linear", "% Linear Filtered", 9323.634741403),
                              ("gpu.vertex.fetch.stall", "% Vertex Fetch Stall", 104.147655231)]:
    assert len(tracks[metric]) == 5782 and tracks[metric] == tracks[source]
    assert abs(sum(value for _, value in tracks[metric]) - total) < 1e-6
assert [len(rows) for rows in exported("out").values()] == [5781, 5781]
EOF
}

@test "units and descriptions are those that Perfetto draws unchanged" {
    need_shared
    check <<'EOF'
normalize(snapshot(), descriptor(ADRENO),
          [samples(T0 + i * MS, dict.fromkeys(ADRENO, 1.0)) for i in range(2)])
added = {t["name"]: t for t in view("out")["tracks"] if t["name"].startswith("gpu.")}
assert [added[name]["unit"] for name in
        ("gpu.cycle.rate", "gpu.utilization", "gpu.memory.read.throughput")] == ["Hz", "%", "B/s"]
assert all(t["description"].startswith("Current ") for t in added.values())
assert "Formula: {GPU % Utilization}. Fidelity: " in added["gpu.utilization"]["description"]
EOF
}

@test "rates use each sample's own interval, whichever end is stamped" {
    check <<'EOF'
rows = [(0, 9000, 100), (1, 2000, 300), (5, 2000, 1100), (6, 3000, 50), (8, 1000, 250)]
series = [samples(T0 + ms * MS, {1: cycles, 4: total}) for ms, cycles, total in rows]
write("ends", descriptor(ACME), series)
tracks = exported("ends", acme())
assert in_ms(tracks["gpu.cycle.rate"]) == [(0, 1, 2e6), (1, 5, 5e5), (5, 6, 3e6), (6, 8, 5e5)]
# A total that falls was reset, so that interval has no value.
assert in_ms(tracks["gpu.memory.write.throughput"]) == [(0, 1, 2e5), (1, 5, 2e5), (6, 8, 1e5)]
write("starts", descriptor(ACME, forwards=True), series)
assert in_ms(exported("starts", acme())["gpu.cycle.rate"]) == [
    (0, 1, 9e6), (1, 5, 5e5), (5, 6, 2e6), (6, 8, 1.5e6)]
EOF
}

@test "a formula joins inputs from separate packets, and shares a count out over shorter intervals" {
    check <<'EOF'
at = lambda ms, values: samples(T0 + ms * MS, values)
normalize(descriptor(ACME), at(0, {1: 1}), at(0, {2: 1}), at(1, {1: 100}), at(1, {2: 25}),
          at(2, {1: 100}), at(3, {2: 90, 1: 100}), at(4, {1: 200, 2: 100}), flags=[acme()])
tracks = exported("out", acme())
assert in_ms(tracks["gpu.activity"]) == [(0, 1, 25), (1, 2, 45), (2, 3, 45), (3, 4, 50)]
assert len(tracks["gpu.cycle.rate"]) == 4
EOF
}

@test "a gap is drawn as 0 and marked, so that it is not read back as a value" {
    need_shared
    check <<'EOF'
rows = [(0, 0), (0, 0), (10, 5), (0, 0), (0, 0), (10, 0), (10, 8), (0, 0)]
message = normalize(descriptor(ACME), [samples(T0 + i * MS, {1: cycles, 2: busy})
                                       for i, (cycles, busy) in enumerate(rows)], flags=[acme()])
assert "divisor was 0" in message and "gpu.activity (4)" in message, message
assert in_ms(shown("out")["gpu.activity"]) == [(1, 50), (2, 0), (4, 0), (5, 80), (6, 0)]
# Without the overlay the track is read back, not computed.
for flags in [acme()], []:
    assert in_ms(exported("out", *flags)["gpu.activity"]) == [(1, 2, 50), (4, 5, 0), (5, 6, 80)]

write_table("t.csv", {"heat": [1, 2, None, None, 0, 5]}, [T0 + i * MS for i in range(1, 7)])
merge("out", "t.csv", "merged", acme())
assert in_ms(shown("merged")["heat"]) == [(0, 1), (1, 2), (2, 0), (4, 0), (5, 5), (6, 0)]
assert in_ms(exported("merged")["heat"]) == [(0, 1, 1), (1, 2, 2), (4, 5, 0), (5, 6, 5)]
EOF
}

@test "a missing constant names its flag, and a given one is remembered and can be corrected" {
    check <<'EOF'
packets = [descriptor({**ACME, 9: "Mystery"}),
           [samples(T0 + i * MS, {1: 1, 3: 10, 9: 4}) for i in range(2)]]
message = normalize(packets, flags=[acme()])
assert "gpu.memory.read.throughput: needs --const acme.bus_bytes=VALUE" in message, message
assert "not mapped: 'Mystery': not in the catalog" in message, message
assert sorted(exported("out", acme())) == ["Beats", "Beats per second", "Mystery", "gpu.cycle.rate"]
rate = lambda path: exported(path, acme())["gpu.memory.read.throughput"][0][2]
normalize(packets, flags=[acme(), "--const=acme.bus_bytes=16"])
assert rate("out") == 160000
cbridge("normalize", "out", acme(), "--const=acme.bus_bytes=32", "-o", "corrected")
assert rate("corrected") == 320000
EOF
}

@test "implausible values are counted, and values that are not finite are gaps" {
    check <<'EOF'
message = normalize(descriptor(LOAD), load_samples(enumerate([0, 50, 1e6, -5, "nan", "inf", 100])))
assert "unreliable: gpu.utilization: it is often outside its plausible range" in message, message
assert "gpu.utilization (2)" in message.split("without a value")[1].splitlines()[0]
message = normalize(descriptor(LOAD), load_samples(enumerate([50, 1e6, 100.0001] + [50] * 99)))
assert "outside their metric's plausible range: gpu.utilization (1)" in message, message
EOF
}

@test "samples are put in time order, and lost packets leave a gap" {
    check <<'EOF'
at = lambda ms, **options: samples(T0 + ms * MS, {1: 1000 * ms}, **options)
normalize(descriptor(ACME), [at(ms) for ms in (0, 2, 4)], [at(ms, sequence=3) for ms in (1, 3)],
          flags=[acme()])
for flags in [acme()], []:
    assert in_ms(exported("out", *flags)["gpu.cycle.rate"]) == [
        (i, i + 1, (i + 1) * 1e6) for i in range(4)]
message = normalize({**descriptor(ACME), 42: 1}, at(0), at(1), at(1), {**at(7), 42: 1}, at(8),
                    flags=[acme()])
assert "lost data" in message and "repeating the time" in message, message
assert in_ms(exported("out", acme())["gpu.cycle.rate"]) == [(0, 1, 1e6), (7, 8, 8e6)]
EOF
}

@test "added ids, sequences and uuids avoid those of the trace" {
    need_shared
    check <<'EOF'
write_table("t.csv", {"heat": [1, 2]}, [T0 + MS, T0 + 2 * MS])
normalize(snapshot(), descriptor(LOAD), load_samples([(0, 1), (2, 2)]))
merge("out", "t.csv", "merged")
first = shown("merged")
# Without its manifest, all that was added counts as the trace's own.
write("bare", [p for p in read("merged") if 126 not in pb.decode(p)])
merge("bare", "t.csv", "second")
assert originals("second") == read("bare")
result = view("second")
assert not result["problems"]
assert sorted((t["name"], t["points"]) for t in result["tracks"]) == sorted(
    [*first.items(), ("heat", first["heat"]), ("gpu.utilization [trace]", first["gpu.utilization"])])

# So does an id that is sampled, but in no descriptor.
taken = manifest("out")["sources"][0]["tracks"][0]["id"]
normalize(descriptor(LOAD), load_samples([(0, 1), (2, 2)]), samples(T0 + MS, {taken: 9.0}))
assert manifest("out")["sources"][0]["tracks"][0]["id"] != taken
EOF
}

@test "the same source replaces what it added, and leaves other sources alone" {
    need_shared
    check <<'EOF'
normalize(snapshot(), descriptor(LOAD), load_samples((i, i) for i in range(20)))
times = [T0 + i * MS for i in range(1, 4)]
write_table("a.csv", {"heat": [1, 2, 3]}, times)
write_table("b.csv", {"heat": [7, 8, 9]}, times)
merge("in", "a.csv", "one")
merge("one", "a.csv", "same")
assert content("same") == content("one")
assert "heat [b.csv]" in merge("one", "b.csv", "two")
assert "replaced" in merge("two", "a.csv", "moved", "--no-normalize", offset="5ms")
before, after = shown("two"), shown("moved")
assert in_ms(after.pop("heat")) == [(5, 1), (6, 2), (7, 3), (8, 0)]
assert in_ms(before.pop("heat")) == [(0, 1), (1, 2), (2, 3), (3, 0)]
assert before == after and originals("moved") == read("in")
record = manifest("moved")
assert record["format_version"] == 1
assert [source["name"] for source in record["sources"]] == ["trace", "b.csv", "a.csv"]
assert record["sources"][2]["alignment"]["offset_ns"] == str(5 * MS)
assert sorted(exported("moved")) == ["gpu.utilization", "heat", "heat [b.csv]"]
EOF
}

@test "a version 1 manifest is read, and a newer, damaged or doubled one is refused" {
    check <<'EOF'
def with_manifest(text):
    return [{10: 50, 126: {1: {1: "cbridge.manifest", 3: text}}},
            [{8: T0 + i * MS, 10: 51, 11: {9: 4, 11: 99, 44: 5.0 + i}} for i in range(2)]]
text = """{"format_version": 1, "sources": [{"name": "x.txt", "hash": "1", "sequence": 51,
  "tracks": [{"name": "dsp.utilization [adsp]", "base": "dsp.utilization", "instance": "adsp",
              "unit": "%", "unified": true, "fidelity": "exact", "id": 99, "group": "dsp"}]}]}"""
write("old", with_manifest(text))
assert in_ms(exported("old")["dsp.utilization [adsp]"]) == [(0, 1, 5)]
for packets, expected in [
        (with_manifest(text.replace('version": 1', 'version": 2')), "newer cbridge"),
        (with_manifest(text[:-5]), "corrupt"),
        (with_manifest(text.replace("51", "0")), "corrupt"),
        (with_manifest(text.replace("51", "50")), "corrupt"),
        (with_manifest(text) * 2, "joined"),
        ([{10: 51, 8: T0}, with_manifest(text)], "joined")]:
    write("bad", snapshot(), packets)
    message = refused("bad")
    assert expected in message, (expected, message)
EOF
}

@test "property: originals survive, and twice equals once" {
    check <<'EOF'
for seed in range(25):
    packets, end = random_trace(seed)
    normalize(packets)
    assert exported("out") == exported("in"), seed
    write_table("t.csv", {"heat": range(50)}, range(T0, end, (end - T0) // 50))
    merge("out", "t.csv", "once")
    merge("once", "t.csv", "twice")
    assert originals("once") == read("in") and content("twice") == content("once"), seed
EOF
}

@test "property: in flushed windows no added sample is lost, and no original is pushed out" {
    need_shared
    check <<'EOF'
for seed in range(int(os.environ.get("TRACE_SEEDS", 40))):
    packets, end = random_trace(seed)
    write("in", packets)
    times = range(T0 - 500 * MS, end + 500 * MS, 7 * MS)
    write_table("t.csv", {"heat": range(len(times))}, times)
    merge("in", "t.csv", "out")
    before, after = view("in"), view("out")
    assert sum(after["problems"].values()) <= sum(before["problems"].values()), seed
    tracks = {track["name"]: track["points"] for track in after["tracks"]}
    assert [time for time, _ in tracks["heat"][1:]] == list(times), seed
    assert all(tracks[track["name"]] == track["points"] for track in before["tracks"]), seed
    for name, rows in exported("in").items():
        drawn = dict(map(tuple, tracks[name]))
        assert all(drawn[start] == value and stop in drawn for start, stop, value in rows), seed
EOF
}

@test "ftrace bundles place the windows of a trace that has no other events" {
    check <<'EOF'
write("in", snapshot(), [[atrace([(T0 + (100 * w + ms) * MS, 7, "I|7|tick") for ms in (0, 90)]),
                          end_window(T0 + 100 * (w + 1) * MS)] for w in range(5)])
write_table("t.csv", {"heat": range(49)}, [T0 + (15 + 10 * i) * MS for i in range(49)])
merge("in", "t.csv", "out")
window, seen = 0, 0
for fields in map(pb.decode, read("out")):
    window += fields.get(69) == [pb.encode({4: 1})]
    if 11 in fields:
        assert (fields[8][0] - T0) // (100 * MS) == window
        seen += 1
assert seen == 50
EOF
}

@test "an output of many blocks is the same in a file as in a pipe, or else absent" {
    check <<'EOF'
body = pb.encode(samples(None, dict.fromkeys(ADRENO, 1.5)))
packets = [pb.field(8, T0 + i * MS) + body for i in range(120000)]
packets.insert(70000, pb.encode({10: 9, 900: bytes(range(256)) * 12001}))
write("in", snapshot(), descriptor(ADRENO), packets)
cbridge("normalize", "in", "-o", "out")
assert os.path.getsize("out") > 20 << 20 and originals("out") == read("in")
EOF
    "$CBRIDGE" normalize in -o - | cmp - out
    cp out old
    run -1 bash -c "ulimit -f 19000; \"\$CBRIDGE\" normalize in -o out"
    contains "$output" "out: cannot write"
    cmp old out
}

@test "added samples keep their times, however many bytes those take" {
    check <<'EOF'
for bits in range(7, 62, 7):
    times = [(1 << bits) + step for step in (-2, -1, 0, 1)]
    write_table("t.csv", {"load": [1, 2, 3, 4], "GPU % Utilization": [5, 6, 7, 8]}, times)
    cbridge("normalize", "t.csv", "--stamp=end", "-o", "out")
    packets = [fields for fields in map(pb.decode, read("out")) if 8 in fields]
    for kind in 11, 52:
        assert [fields[8][0] for fields in packets if kind in fields] == [times[0] - 1, *times]
EOF
}

@test "a long table of plain numbers gives the same in quotes, and row by row" {
    check <<'EOF'
rng = random.Random(1)
rows = [[T0 + (i + 500 * (i > 5000)) * MS, round(rng.uniform(0, 100), 2), rng.randrange(10**9), 0,
         "" if rng.random() < 0.01 else -rng.randrange(100)] for i in range(9000)]
tracks = []
# An exponent keeps a row from the quick reader.
slow = [[*row[:3], "0e0", row[4]] for row in rows]
for quoting, body in (csv.QUOTE_MINIMAL, rows), (csv.QUOTE_ALL, rows), (csv.QUOTE_MINIMAL, slow):
    with open("t.csv", "w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(
            [["time (ns)", "GPU % Utilization", "bytes", "idle", "current (mA)"], *body])
    cbridge("normalize", "t.csv", "--stamp=end", "-o", "out")
    tracks.append(exported("out"))
assert tracks[0] == tracks[1] == tracks[2]
for column, name in enumerate(["gpu.utilization", "bytes", "idle", "current"], 1):
    assert [row[1:] for row in tracks[0][name]] == [
        (row[0], row[column]) for row in rows if row[column] != ""], name
EOF
}

@test "a full disk is an error" {
    [ -w /dev/full ] || skip "no /dev/full"
    check <<'EOF'
write("in", descriptor(LOAD), load_samples((i, 1) for i in range(20000)))
assert "No space left" in cbridge("normalize", "in", "-o", "/dev/full", status=1).stderr
EOF
}
