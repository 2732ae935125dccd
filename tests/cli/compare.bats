load ../support/common
load ../support/report

READS=gpu.memory.read.throughput

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build "
def run(name, reads, *extra, **options):
    options = dict(late=False, seconds=2, counters={READS: reads}) | options
    scene(name + '.pftrace', *extra, **options)
for name, reads in dict(a1=100e6, a2=110e6, a3=120e6, b1=150e6, b2=160e6, b3=170e6).items():
    run(name, reads, mw=400, current=-800000, celsius=35)
run('half_rate', 100e6, period=40)
run('none', 0, counters={})
run('tablet_a', 900e6, device='acme/tab/tab')
run('tablet_b', 450e6, device='acme/tab/tab')
run('unlike', 100e6, sources('other'), seconds=1, period=10, current=5000, celsius=45)
run('configured', 100e6, sources('one'), current=-800000, celsius=35)
run('adreno', 0, counters={READS: 64e6, 9: 1}, names={**COUNTERS, 9: 'Mystery'}, mw=400)
run('mali', 0, device='acme/m/m', counters={1: 80000, 9: 2}, mw=400, names={1: 'Output external read beats', 9: 'Mystery'})
scene('smooth.pftrace', late=False)
scene('janky.pftrace')
for name, busy in ('idle', 2), ('busy', 8):
    write(name + '.pftrace', descriptor(COUNTERS), [samples(T0 + t * S, dict.fromkeys((LINEAR, LOAD), 50.0 * (t <= busy))) for t in range(11)])"
}

setup() {
    common_setup
    ln -s "$BATS_FILE_TMPDIR"/*.pftrace .
}

compare() {
    "$CBRIDGE" compare "$@" --format json >out.json
}

# gate STATUS BEFORE AFTER TEST
gate() {
    run "-$1" "$CBRIDGE" compare --before "$2.pftrace" --after "$3.pftrace" --fail-if "$4"
}

@test "the A/B table has a row for each run, and unknown conditions stay empty" {
    run -0 "$CBRIDGE" compare --before a1.pftrace --after b1.pftrace --format csv --network =wifi
    [ "${lines[0]}" = run_id,group,device,brightness,refresh_rate,network,thermal_state,usb_power_state,scenario_duration_ms,avg_gpu_rail_mw,avg_display_rail_mw,avg_battery_current_ua,jank_rate,frame_count,confidence_notes ]
    [ "${lines[1]//\"/}" = "run-001,before,acme/phone,,50hz,'=wifi,nominal,disconnected,2000,400,,-800000,0,100," ]
    [[ ${lines[2]} == run-002,after,* ]]
}

@test "three runs a side give Welch's interval" {
    compare --before a?.pftrace --after b?.pftrace
    # Both deviations are 10e6, so the margin is t(0.975, 4) = 2.776445 times 10e6 * sqrt(2 / 3).
    holds ".comparisons[0].changes[\"$READS\"] | .before == 110e6 and .after == 160e6
        and (.change_percent | near(50 / 1.1)) and (.ci_low | near(27330420; 10)) and (.ci_high | near(72669580; 10))" \
        '.warnings == []' '.comparisons[0].changes["rail.VDD_G3D/frame"].before == 8'
    run -0 "$CBRIDGE" compare --before a?.pftrace --after b?.pftrace --format md
    contains "$output" "| 110 MB/s | 160 MB/s | +45.5% | +24.8% to +66.1% | rose |"
}

@test "one run a side has no interval, and the same traffic over half the frames doubles per frame" {
    compare --before a1.pftrace --after half_rate.pftrace
    holds ".comparisons[0].changes[\"$READS\"] | .change == 0 and .ci_low == null" \
        ".comparisons[0].changes[\"$READS/frame\"] | .before == 2e6 and .after == 4e6 and .unit == \"B/frame\""
}

@test "a ratio is compared while it is active" {
    compare --before idle.pftrace --after busy.pftrace
    holds '.comparisons[0].changes["gpu.texture.filter.linear"] | .basis == "active_mean" and .before == 50 and .change == 0' \
        '.warnings | says("do not name their device")'
}

@test "devices are never pooled" {
    compare --before a1.pftrace tablet_a.pftrace --after tablet_b.pftrace b1.pftrace
    holds ".comparisons | map([.before_device, (.changes[\"$READS\"].change_percent | round)]) == [[\"acme/phone\", 50], [\"acme/tab\", -50]]"
    run -1 "$CBRIDGE" compare --before a1.pftrace tablet_a.pftrace --after a1.pftrace --fail-if "$READS > +10%"
    contains "$output" "acme/tab (adreno): has no run after"
}

@test "unlike conditions are warned of" {
    run -0 --separate-stderr "$CBRIDGE" compare --before configured.pftrace --after unlike.pftrace
    for what in "capture config" duration "refresh rate" temperature "USB power"; do
        # shellcheck disable=SC2154 # set by run
        contains "$stderr" "$what differs"
    done
}

@test "across vendors only unified metrics are compared, with their fidelity" {
    compare --before adreno.pftrace --after mali.pftrace --const mali.bus_bytes=16
    holds '.comparisons[0] | .cross_vendor and (.changes | has("Mystery") or has("rail.VDD_G3D") | not)' \
        ".comparisons[0].changes[\"$READS\"] | (.after | near(128e6)) and .after_vendor == \"mali\" and .before_fidelity != null"
    run -0 "$CBRIDGE" compare --before adreno.pftrace --after mali.pftrace --const mali.bus_bytes=16
    contains "$output" "$READS on mali is"
    contains "$output" "$READS on adreno is"
}

@test "the gate takes changes, values and units" {
    gate 1 a1 half_rate "$READS/frame > +10%"
    contains "$output" "from 2 MB/frame to 4 MB/frame (+100.0%)"
    gate 0 a1 half_rate "$READS > +10%"
    gate 0 half_rate a1 "$READS/frame>+10%"
    gate 1 half_rate a1 "$READS / frame < -10 %"
    gate 0 a1 a2 "$READS/s > +10%"
    gate 1 a1 a2 "$READS >= +10%"
    gate 1 a1 b1 "$READS > +49MB/s"
    gate 0 a1 b1 "$READS > 0.2GB/s"
    gate 1 a1 b1 "$READS > 10%"
    contains "$output" "give the limit a sign"
}

@test "the gate takes jank and frame times" {
    gate 1 smooth janky "jank_rate > +10%"
    gate 0 smooth smooth "jank_rate > +10%"
    # One frame in 499.
    gate 1 smooth janky "jank_rate > 0.2%"
    gate 0 smooth janky "jank_rate > +0.21pp"
    gate 1 smooth janky "frame_time.max > +21ms"
    gate 0 smooth janky "frame_time.p95 > 8ms"
    gate 1 smooth janky "frame_time_p95_ms > 7.9"
}

@test "a missing metric fails the gate" {
    gate 1 a1 none "$READS > +10%"
    contains "$output" "missing"
    gate 1 a1 a1 "gpu.misspelt > +10%"
    gate 1 idle busy "jank_rate > +10%"
    run -1 "$CBRIDGE" compare --before a1.pftrace --after a1.pftrace none.pftrace --fail-if "$READS > +10%"
}

@test "wrong usage is refused before any trace is read, and a bad trace stops the comparison" {
    for test in "jank_rate" "> +1%" "jank_rate > much" "jank_rate > 1,5%" "jank_rate > +1 parsec" "jank_rate > 1pp"; do
        gate 2 absent absent "$test"
    done
    run -2 "$CBRIDGE" compare --before a1.pftrace
    run -2 "$CBRIDGE" compare a1.pftrace --before a1.pftrace --after a1.pftrace
    run -1 "$CBRIDGE" compare --before a1.pftrace --after absent.pftrace
    contains "$output" absent.pftrace
}
