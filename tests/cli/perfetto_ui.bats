# How added tracks look in Perfetto: groups, gaps, and the SQL view.
load ../support/common
load ../support/trace_checks

@test "metrics are grouped by subject, and the vendor's counters in one more group, after their descriptor" {
    check <<'EOF'
normalize(descriptor(ADRENO), [samples(T0 + i * MS, {3: 50.0, 145: 1e9}) for i in range(3)])
groups, names = {}, {}
for packet in map(pb.decode, read("out")):
    for described in map(pb.decode, pb.decode(packet[52][0]).get(1, []) if 52 in packet else []):
        specs = {spec[1][0]: spec[2][0].decode() for spec in map(pb.decode, described[1])}
        assert not set(specs) & set(names), "an id is reused"
        for group in map(pb.decode, described.get(6, [])):
            groups[group[2][0].decode()] = [specs[member] for member in group[4]]
            assert group[2][0] != b"Vendor counters" or 145 in names
        names.update(specs)
assert groups == {"Load": ["gpu.utilization"], "Memory": ["gpu.memory.read.throughput"],
                  "Vendor counters": ["GPU % Utilization", "Read Total (Bytes/sec)"]}, groups
EOF
}

@test "a gap is a slice named no data, but a ratio's idle time is none" {
    check <<'EOF'
def gaps(path):
    events = [(p[8][0], pb.decode(p[11][0])) for p in map(pb.decode, read(path)) if 11 in p]
    return [((time - T0) / MS, e.get(23, [b""])[0]) for time, e in events if e[9][0] in (1, 2)]
normalize(descriptor(LOAD), load_samples([(0, 5), (1, 5), (2, 5), (50, 7), (51, 7)]))
assert gaps("out") == [(2, b"no data"), (49, b"")]
write_table("t.csv", {"QDSP6 utilization": [1, None, None, 4]}, [T0 + i * MS for i in range(4)])
cbridge("normalize", "t.csv", "-o", "dsp")
assert gaps("dsp") == [(0, b"no data"), (2, b"")]
normalize(descriptor({1: "Reused Vertices / Second", 2: "Vertices Shaded / Second"}),
          [samples(T0 + i * MS, {1: 5.0 * (i != 2), 2: 5.0 * (i != 2)}) for i in range(5)])
assert len(exported("out")["gpu.vertex.reuse"]) == 3 and not gaps("out")
EOF
}

@test "the SQL view tells filler from 0, and the manual's queries give the right answers" {
    need_shared
    check <<'EOF'
import sqlite3, sys
sys.path.append(os.environ["SHARED"] + "/tools")
import traceview
steps = [(0, 9), (1, 0), (2, 0), (3, 0), (4, 80), (50, 40), (51, 40)]
normalize(descriptor(ADRENO), [samples(T0 + ms * MS, {3: float(value), 145: 1e9}) for ms, value in steps])
db = sqlite3.connect(":memory:")
db.executescript("CREATE TABLE counter_track(id, name, description); CREATE TABLE slice(ts, dur, name);"
                 "CREATE TABLE counter(id INTEGER PRIMARY KEY, track_id, ts, value REAL);")
db.execute("INSERT INTO slice VALUES (?, ?, 'draw')", (T0 + 2 * MS, 2 * MS))
for i, track in enumerate(traceview.view("out")["tracks"]):
    db.execute("INSERT INTO counter_track VALUES (?, ?, ?)", (i, track["name"], track["description"]))
    db.executemany("INSERT INTO counter(track_id, ts, value) VALUES (?, ?, ?)", [(i, *point) for point in track["points"]])
root = pathlib.Path(os.environ["ROOT"])
db.executescript((root / "packaging/sql/cbridge/samples.sql").read_text().replace("PERFETTO ", ""))
queries = (root / "docs/traces.md").read_text().split("```sql")[1].split("```")[0].split(";")[:-1]
means, (read,), (busy,) = (db.execute(query).fetchall() for query in queries)
assert dict(means) == {"gpu.utilization": 160 / 6, "gpu.memory.read.throughput": 1e9}, means
assert read == (6e6,) and busy == ("draw", 40)
EOF
}
