# Reading traces: containers, clocks, descriptors, damage and limits.
load ../support/common
load ../support/trace_checks

@test "gzip, deflate and zstd give what the plain trace gives" {
    check <<'EOF'
head, body = [snapshot(), descriptor(LOAD)], load_samples((i, i % 97) for i in range(20000))
normalize(head, body)
plain = content("out")
assert len(exported("in")["gpu.utilization"]) == 19999
write("t.gz", head, deflated(body[:5]), body[5:])
write("packets", deflated(head, body[:9000]), zstd(body[9000:19000], deflated(body[19000:])))
pathlib.Path("members").write_bytes(gzip.compress(encode(head)) + gzip.compress(encode(body)))
subprocess.run(["zstd", "-q", "in", "-o", "whole"], check=True)
for path in "t.gz", "packets", "members", "whole":
    cbridge("normalize", path, "-o", "expanded")
    assert content("expanded") == plain, path
EOF
}

@test "a cut-off tail is dropped and told, wherever the cut is" {
    check <<'EOF'
whole = encode(snapshot(), descriptor(LOAD), load_samples([(0, 1), (1, 2), (2, 3)]))
last = encode({**samples(T0 + 3 * MS, {3: 4.0}), 900: bytes(200)})
for size in 1, 2, 3, 20, len(last) - 1:
    pathlib.Path("cut").write_bytes(whole + last[:size])
    message = cbridge("normalize", "cut", "-o", "out").stderr
    assert "cut off" in message and f"{size} byte" in message, message
    assert originals("out") == pb.packets(whole)
long = encode(snapshot(), descriptor(LOAD), load_samples((i, i % 97) for i in range(5000)))
pathlib.Path("cut.gz").write_bytes(gzip.compress(long)[:-2000])
assert "cut off" in cbridge("normalize", "cut.gz", "-o", "out").stderr
kept = originals("out")
assert 3000 < len(kept) < 5002 and kept == pb.packets(long)[:len(kept)]
EOF
}

@test "damage is an error that gives the place" {
    check <<'EOF'
good = encode(snapshot(), descriptor(LOAD), load_samples([(0, 1), (1, 2)]))
packed = bytearray(gzip.compress(good * 200))
packed[-6] ^= 1
for data, expected in [
        (b"", "empty"),
        (good + b"\xff" * 40, f"corrupt at byte {len(good)}"),
        (good + encode(b"\x42\x7f") + good, f"corrupt at byte {len(good)}"),
        (good + encode({50: zlib.compress(good)[:-9]}), "corrupt"),
        (good + encode({133: b"not zstd"}), "corrupt"),
        (good + encode({8: T0, 52: b"\x12\x7f"}), "counter event is corrupt"),
        (good + encode({52: {1: b"\x0a\x7f"}}), "descriptor is corrupt"),
        (bytes(packed), "corrupt")]:
    pathlib.Path("bad").write_bytes(data)
    message = refused("bad")
    assert expected in message, (expected, message)
EOF
}

@test "input past a limit is refused, and input at it is read" {
    check <<'EOF'
def nest(depth):
    return deflated(nest(depth - 1)) if depth else load_samples([(0, 1), (1, 2)])
head = [snapshot(), descriptor(LOAD)]
normalize(head, nest(4), {900: bytes(3 << 20)})
many = {i: f"c{i}" for i in range(10, 16384 + 9)}
normalize(head, descriptor(many), nest(0))
filler = encode({900: bytes(1 << 20)})
bomb = subprocess.check_output(["zstd", "-qc"], input=filler * 16) * 1000
for data, expected in [
        (encode(head, nest(5)), "deeper than the limit of 4"),
        (encode(head) + b"\x0a" + pb.varint((64 << 20) + 1), "limit of 64 MiB"),
        (encode(head, {133: bomb}), "decompresses to more than the limit"),
        (gzip.compress(encode(head) + encode({}) * (20 << 20)), "more than the limit"),
        (encode(head, descriptor({**many, 1: "more"})), "limit of 16384"),
        (encode(head, samples(T0, dict.fromkeys(range(20000), 1))), "limit of 16384"),
        (encode(head, [descriptor(LOAD, gpu=gpu) for gpu in range(65)]), "limit of 64 GPUs")]:
    pathlib.Path("big").write_bytes(data)
    message = refused("big")
    assert expected in message, (expected, message)
EOF
}

@test "times reach trace time through the snapshot before them" {
    need_shared
    check <<'EOF'
mono = CLOCKS[MONOTONIC]
resumed = snapshot({BOOTTIME: T0 + 50 * MS, MONOTONIC: mono + 2 * MS})
at = lambda ms, value: samples(mono + ms * MS, {3: value}, clock=MONOTONIC)
normalize(snapshot(), descriptor(LOAD), at(0, 1.0), at(1, 2.0), resumed, at(3, 3.0))
tracks = shown("out")
assert in_ms(tracks["gpu.utilization"]) == [(0, 2), (1, 0), (50, 3), (51, 0)]  # a gap in suspend
assert in_ms(tracks["GPU % Utilization"]) == [(0, 2), (1, 3), (51, 0)]
EOF
}

@test "a sequence's default clock, a private clock and a late snapshot are followed" {
    check <<'EOF'
expected = [(0, 1, 2), (1, 3, 3)]
mono = CLOCKS[MONOTONIC]
def run(*packets):
    normalize(*packets)
    assert in_ms(exported("out")["gpu.utilization"]) == expected
def series(times, **options):
    return [samples(time, {3: i + 1.0}, **options) for i, time in enumerate(times)]
run(snapshot(), descriptor(LOAD), {10: 2, 13: 1, 59: {58: MONOTONIC}},
    series([mono, mono + MS, mono + 3 * MS]))
private = {6: {1: [{1: BOOTTIME, 2: T0}, {1: 64, 2: 500, 3: 1, 4: US}]}, 10: 2}
run(snapshot(), descriptor(LOAD), private, series([0, 1000, 2000], clock=64))
run(descriptor(LOAD), series([mono, mono + MS, mono + 3 * MS], clock=MONOTONIC), snapshot())

message = normalize(snapshot(), descriptor(LOAD), series([T0, T0 + MS]), series([5], clock=999))
assert "1 GPU counter packet was skipped" in message, message
EOF
}

@test "a primary clock other than BOOTTIME is kept" {
    need_shared
    check <<'EOF'
mono = CLOCKS[MONOTONIC]
normalize(snapshot(primary=MONOTONIC), descriptor(LOAD),
          load_samples([(0, 1), (1, 2), (4, 3)], clock=BOOTTIME))
write_table("t.csv", {"heat": [7, 8, 9]}, [T0 + MS, T0 + 2 * MS, T0 + 3 * MS])
cbridge("merge", "out", "--stamp=end", "t.csv", "--align=clock:boottime", "-o", "merged")
tracks = shown("merged")
assert tracks["gpu.utilization"] == [[mono, 2], [mono + MS, 3], [mono + 4 * MS, 0]]
assert tracks["heat"][-3:] == [[mono + MS, 8], [mono + 2 * MS, 9], [mono + 3 * MS, 0]]
EOF
}

@test "each GPU gets its own tracks" {
    need_shared
    check <<'EOF'
normalize(snapshot(), descriptor(LOAD), descriptor({7: ADRENO[3]}, gpu=1),
          [[samples(T0 + i * MS, {3: 10.0 + i}), samples(T0 + i * MS, {7: 50.0 + i}, gpu=1)]
           for i in range(3)])
result = view("out")
assert not result["problems"]
assert {track["gpu_id"]: in_ms(track["points"]) for track in result["tracks"]
        if track["name"] == "gpu.utilization"} == {0: [(0, 11), (1, 12), (2, 0)],
                                                   1: [(0, 51), (1, 52), (2, 0)]}
assert sorted(exported("out")) == ["gpu.utilization [gpu0]", "gpu.utilization [gpu1]"]

# Samples may leave the GPU to their descriptor, and two GPUs may use the same ids.
normalize(descriptor(LOAD, gpu=1), load_samples([(0, 1), (1, 2)]))
assert [t["gpu_id"] for t in view("out")["tracks"]] == [1, 1]
write("same", [[descriptor(LOAD, gpu=g), load_samples([(0, 0), (1, 5 + g)], gpu=g)] for g in (0, 1)])
assert [rows[0][2] for _, rows in sorted(exported("same").items())] == [5, 6]
EOF
}

@test "interned descriptors belong to their sequence, until it is cleared" {
    need_shared
    check <<'EOF'
normalize(snapshot(), interned_descriptor(LOAD), interned_descriptor({3: ADRENO[141]}, sequence=3),
          load_samples([(0, 1), (1, 2)], iid=1), load_samples([(0, 7), (2, 8)], iid=1, sequence=3),
          interned_descriptor({9: ADRENO[3], 3: ADRENO[106]}, iid=2),
          [samples(T0 + ms * MS, {9: 3.0, 3: 4.0}, iid=2) for ms in (5, 6)])
tracks = shown("out")
assert in_ms(tracks["gpu.utilization"]) == [(0, 2), (1, 3), (5, 3), (6, 0)]
assert in_ms(tracks["gpu.texture.filter.linear"]) == [(0, 8), (2, 0)]
assert in_ms(tracks["gpu.vertex.fetch.stall"]) == [(5, 4), (6, 0)]
EOF
}

@test "a lost descriptor is named by --device, which the trace then remembers" {
    need_shared
    check <<'EOF'
lost = [snapshot(), [samples(T0 + i * MS, {3: 1.0 + i, 145: 5.0}) for i in range(3)]]
write("lost", lost)
message = subprocess.run([os.environ["CBRIDGE"], "normalize", "lost", "-o", "x"],
                         capture_output=True, text=True).stderr
assert "3, 145" in message and "--device" in message, message
write("device", snapshot(), descriptor(ADRENO))
assert "--device" in normalize(lost, flags=["--device=device"])
tracks = shown("out")
assert in_ms(tracks["gpu.utilization"]) == [(0, 2), (1, 3), (2, 0)]
assert tracks["GPU % Utilization"] == tracks["gpu.utilization"]
assert sorted(exported("out")) == ["gpu.memory.read.throughput", "gpu.utilization"]
cbridge("normalize", "out", "-o", "again")
assert shown("again") == tracks

write("other", snapshot(), descriptor({3: ADRENO[141], 145: ADRENO[106]}))
cbridge("normalize", "out", "--device=other", "-o", "corrected")
assert sorted(exported("corrected")) == ["gpu.texture.filter.linear", "gpu.vertex.fetch.stall"]
EOF
}

@test "a descriptor may follow its samples" {
    check <<'EOF'
normalize(snapshot(), load_samples([(0, 1), (1, 2)]), descriptor(LOAD), load_samples([(2, 3)]))
assert in_ms(exported("out")["gpu.utilization"]) == [(0, 1, 2), (1, 2, 3)]
EOF
}
