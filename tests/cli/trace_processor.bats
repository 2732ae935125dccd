# Perfetto's own reader on a merged trace. Debian has no package of it, so TRACE_PROCESSOR names it.
load ../support/common
load ../support/trace_checks

@test "trace processor shows every added sample and stage, and counts no error" {
    [ -n "${TRACE_PROCESSOR-}" ] || skip "needs TRACE_PROCESSOR"
    python3 "$ROOT/examples/synthetic_capture.py"
    "$CBRIDGE" merge capture.pftrace --align offset:-80234s qprof.txt \
        --align start "$ROOT/tests/fuzz/seeds/pvrtune_timing/synthetic.csv" -o out
    check <<'EOF'
import math
def query(sql):
    pathlib.Path("query.sql").write_text(sql)
    text = subprocess.check_output([os.environ["TRACE_PROCESSOR"], "-q", "query.sql", "out"], text=True)
    return list(csv.reader(io.StringIO(text.strip())))[1:]

assert query("select name from stats where value > 0 and severity != 'info'") == []
shown = {(name, int(time)): float(value) for name, time, value in query(
    "select name, ts, printf('%!.17g', value) from counter join track on track.id = track_id")}
tracks = exported("out", "--metrics", "gpu.*,dsp.*")
assert {"gpu.utilization", "dsp.utilization"} <= set(tracks), list(tracks)
for name, rows in tracks.items():
    for start, end, value in rows:
        assert math.isclose(shown[name, start], value) and (name, end) in shown, (name, start)
stages = query("select dur, extract_arg(arg_set_id, 'class') as class from gpu_slice "
               "where class is not null order by ts")
assert stages == [["400000", "vertex"], ["1650000", "fragment"],
                  ["600000", "vertex"], ["900000", "fragment"]], stages
EOF
}
