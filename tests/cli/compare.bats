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
scene('flinger_only.pftrace', [display_frame(i, T0 + i * 20 * MS, 4 * MS) for i in range(50)], seconds=0, counters={}, with_stages=False)
def counters(name, values, until=1000):
    write(name + '.pftrace', bounds(S), descriptor(COUNTERS),
          [samples(T0 + t * MS, values(t)) for t in range(0, until + 1, 2)])
for name, busy in ('idle', 200), ('busy', 800):
    counters(name, lambda t: {LINEAR: 50.0 * (t <= busy), LOAD: 90.0 * (t <= busy)})
for name, stall in dict(rare=lambda t: 40.0 * (t % 40 == 2), often=lambda t: 30.0, fixed=lambda t: 0.0).items():
    counters(name, lambda t: {LOAD: 90.0, STALL: stall(t), READS: 1e9})
counters('no_load', lambda t: {STALL: 40.0 * (t % 40 == 2)})
counters('brief', lambda t: {LOAD: 90.0, READS: 1e6}, until=4)
counters('blocked', lambda t: {LOAD: 0.0, STALL: 0.0, READS: 0.0})
for name, reads in dict(n1=3e9, n2=4e9, n3=5e9, m1=3.5e9, m2=4.5e9, m3=5.5e9).items():
    counters(name, lambda t: {READS: reads})
run('cool', 1e8, khz=800000, mw=400, current=-800000, celsius=35)
run('hot', 1e8, khz=400000, mw=500, current=-900000, celsius=45)
run('big_textures', 600e6, period=30, seconds=3)
run('small_textures', 720e6, period=20, seconds=3)
for name, first in ('whole', 0), ('wrapped', 60):
    write(name + '.pftrace', bounds(2 * S), processes(), trace_stats(overwritten=first),
          [app_frame(i + 1, T0 + i * 20 * MS, 8 * MS) for i in range(first, 100)])
import games
for name, vsyncs in ('sixty', 1), ('thirty', 2):
    for device in 'phone', 'tab':
        write(f'{name}_{device}.pftrace', games.game(games.simulate(50, vsyncs=vsyncs), games.buffers), system(f'acme/{device}/{device}'))"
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

# missing BEFORE AFTER TEST REASON
missing() {
    run -1 compare --before "$1.pftrace" --after "$2.pftrace" --fail-if "$3"
    holds ".tests[0] | .outcome == \"missing\" and (.detail | says(\"$4\"))"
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
    contains "$output" "| 110 MB/s | 160 MB/s | +45.5% | +24.8% to +66.1% |"
    run -0 "$CBRIDGE" compare --before a?.pftrace --after b?.pftrace
    contains "$(tr -s ' ' <<<"$output")" "110 MB/s 160 MB/s +45.5% ±20.6%"
}

@test "one run a side has no interval, and the same traffic over half the frames doubles per frame" {
    compare --before a1.pftrace --after half_rate.pftrace
    holds ".comparisons[0].changes[\"$READS\"] | .change == 0 and .ci_low == null" \
        ".comparisons[0].changes[\"$READS/frame\"] | .before == 2e6 and .after == 4e6 and .unit == \"B/frame\""
}

@test "a ratio leaves out the time when the GPU is idle, not the time when the ratio is 0" {
    compare --before idle.pftrace --after busy.pftrace
    holds '.comparisons[0].changes["gpu.texture.filter.linear"] | .basis == "active_mean" and .before == 50 and .change == 0' \
        '.warnings | says("do not name their device")'
    gate 1 rare often "gpu.vertex.fetch.stall > +10%"
    contains "$output" "from 2% to 30%"
    gate 0 rare fixed "gpu.vertex.fetch.stall > +10%"
}

@test "with no signal of load a ratio is a plain mean, and is not set against a busy one" {
    compare --before no_load.pftrace --after no_load.pftrace
    holds '.comparisons[0].changes["gpu.vertex.fetch.stall"] | .basis == "mean" and (.before | near(2))'
    run -0 "$CBRIDGE" compare --before no_load.pftrace --after no_load.pftrace --all
    contains "$output" "with idle time"
    missing rare no_load "gpu.vertex.fetch.stall > +10%" "for want of a signal of load"
}

@test "blocked counters fail a gate as missing" {
    missing rare blocked "gpu.utilization > +10%" "blocked"
    missing blocked rare "gpu.utilization < -10%" "blocked"
}

@test "a gate needs a whole file, and its signal over half the window" {
    missing rare brief "$READS > +10%" "covers 0.4% of the window"
    head -c -3 rare.pftrace >cut.pftrace
    missing rare cut "$READS > +10%" "cut off"
    gate 0 cut rare "$READS > 2GB/s"
    "$CBRIDGE" normalize cut.pftrace -o once.pftrace
    "$CBRIDGE" normalize once.pftrace -o twice.pftrace
    missing rare twice "$READS > +10%" "cut off"
}

@test "unknown frames are null, never 0" {
    missing flinger_only flinger_only "frame_rate < -5%" "frame_rate is missing"
    holds '.runs[0] | .frame_count == null and .jank_rate == null'
}

@test "a wrapped ring buffer keeps its frame rate, and passes no gate" {
    missing whole wrapped "frame_rate < -5%" "covers 40% of the window"
    holds '.comparisons[0].changes.frame_rate | (.before | near(50; 0.5)) and (.after | near(50; 0.5))'
}

@test "a failure within the noise is called inconclusive" {
    run -1 compare --before n?.pftrace --after m?.pftrace --fail-if "$READS > +10%"
    # Both deviations are 1 GB/s, so the change is 0.5 +- 2.776445 * sqrt(2 / 3), of 4.
    holds '.tests[0] | .passed == false and .outcome == "inconclusive"' \
        '.tests[0].detail | says("-44.2% to +69.2%") and says("more runs")'
    run -1 compare --before a?.pftrace --after b?.pftrace --fail-if "$READS > +10%"
    holds '.tests[0].outcome == "failed"'
}

@test "an assumed alignment is warned of" {
    printf 'time_ms,Widgets\n100,1\n200,2\n300,3\n' >w.csv
    "$CBRIDGE" merge a1.pftrace w.csv --align start -o merged.pftrace
    compare --before a1.pftrace --after merged.pftrace
    holds '.warnings == ["w.csv: its place in time (start) is assumed or loose"]'
}

@test "a gate works on a clock, a rail, the battery and a temperature" {
    for test in "gpu.clock.frequency < -49%" "gpu.clock.frequency < 401MHz" "power.rail > +24%" \
        "power.rail [VDD_G3D] > 0.49W" "rail.VDD_G3D/frame > +24%" "battery.current < -0.09A" \
        "thermal.temperature > +9C" "thermal.temperature[skin] > 44"; do
        run -1 compare --before cool.pftrace --after hot.pftrace --fail-if "$test"
        holds '.tests | map(.outcome) == ["failed"]'
        gate 0 cool cool "$test"
    done
}

@test "an export is a run" {
    printf 'time_ms,Read Total (Bytes/sec)\n100,4\n200,4\n300,4\n' >old.csv
    printf 'time_ms,Read Total (Bytes/sec)\n100,5\n200,5\n300,5\n' >new.csv
    compare --before old.csv --after new.csv
    holds ".comparisons[0].changes[\"$READS\"].change_percent == 25"
}

@test "a game's runs are held to the target from before, device by device" {
    compare --before sixty_phone.pftrace --after thirty_phone.pftrace
    holds '.comparisons[0] | .verdict == "worse" and (.changes.jank_rate | .before == 0 and .after == 1)'
    compare --before sixty_phone.pftrace thirty_tab.pftrace --after thirty_phone.pftrace thirty_tab.pftrace
    holds '.comparisons | map(.changes.jank_rate | [.before, .after]) == [[0, 1], [0, 0]]'
    compare --before sixty_phone.pftrace --after thirty_phone.pftrace --target-fps 30
    holds '.comparisons[0].changes.jank_rate.after == 0'
    "$CBRIDGE" report thirty_phone.pftrace -o own_target.json
    run -1 compare --before sixty_phone.pftrace --after own_target.json --fail-if "jank_rate > +1pp"
    holds '.tests[0].detail | says("not against --target-fps 62.5")'
}

@test "frames that end early in a trace that lost data are pointed out" {
    build "import games
write('hung.pftrace', games.game(games.simulate(30), games.buffers), bounds(816 * MS),
      trace_stats(overwritten=5), system('acme/phone/phone'))"
    run -0 "$CBRIDGE" compare --before sixty_phone.pftrace --after hung.pftrace
    contains "$output" "the share of time with frames differs"
    run -0 "$CBRIDGE" report hung.pftrace
    contains "$output" "62.5 frames a second in the 57% of the time that has frames"
}

@test "fewer bytes a frame at a higher frame rate is a gain, though more are read each second" {
    compare --before big_textures.pftrace --after small_textures.pftrace --fail-if "$READS/frame > +0%"
    holds '.comparisons[0].verdict == "better"' \
        ".comparisons[0].changes[\"$READS\"] | (.change_percent | near(20)) and .effect == null" \
        ".comparisons[0].changes[\"$READS/frame\"] | (.change_percent | near(-20; 0.5)) and .effect == \"better\""
    run -0 "$CBRIDGE" compare --before big_textures.pftrace --after small_textures.pftrace
    [[ $output == *"Better: the frame rate rose "*"; bytes read per frame fell "* ]]
}

@test "a pass that is new or gone is in the verdict, unless a side has no passes at all" {
    build "from passes import *
for name, count in ('one', 1), ('two', 2):
    write(name, snapshot(), debug_name(1, 'Main'), debug_name(2, 'Bloom'), work([
        Stage(t + 4 * i * MS, 2 * MS, 1e6, render_pass=i + 1)
        for t in range(T0, T0 + 400 * MS, 20 * MS) for i in range(count)]))"
    run -0 "$CBRIDGE" compare --before one --after two --by pass
    contains "$output" "Worse: the pass Bloom is new."
    "$CBRIDGE" report two --by pass -o two.json
    compare --before two.json --after one --by pass
    holds '.comparisons[0] | .verdict == "better" and .changes["pass.time [Bloom]"].effect == "better"'
    jq '.breakdown = []' two.json >empty.json
    run -0 "$CBRIDGE" compare --before two.json --after empty.json --by pass
    lacks "$output" "is gone"
}

@test "a gate on frame_rate points to the rate that a log has" {
    for second in 1 2 3; do
        echo "01-01 00:00:0$second.000  100  101 I VrApi   : FPS=72/72,Prd=45ms,Tear=0,Early=0,Stale=0,GPU%=0.50"
    done >vrapi.log
    run -1 compare --before vrapi.log --after vrapi.log --fail-if "frame_rate < -5%"
    holds '.tests[0].detail | says("test frame.rate")'
    compare --before vrapi.log --after vrapi.log --fail-if "frame.rate < -5%"
}

@test "--by pass shows which pass changed, and a gate can name one" {
    build "from passes import *
for name, length, size in ('old', 6 * MS, 12e6), ('new', 9 * MS, 9e6):
    write(name + '.pftrace', snapshot(), debug_name(1, 'Shadows'), debug_name(2, 'Main <lit>'), work([
        stage for t in range(T0, T0 + 400 * MS, 20 * MS)
        for stage in (Stage(t + 2 * MS, 2 * MS, 1e6, render_pass=1), Stage(t + 4 * MS, length, size, render_pass=2))]))"
    "$CBRIDGE" report old.pftrace --by pass -o old.json
    for old in old.pftrace old.json; do
        run -1 compare --before $old --after new.pftrace --by pass --fail-if "pass.time > +10%" \
            --fail-if "$READS [Main <lit>]/pass > +0%" --fail-if "pass.time [Shadows] > 2ms"
        holds '.tests | map(.outcome) == ["failed", "passed", "passed", "passed"]' \
            '.comparisons[0].changes["pass.time [Main <lit>]"] | .before == 0.006 and .after == 0.009' \
            ".comparisons[0].changes[\"$READS [Main <lit>]/pass\"] | (.before | near(12e6)) and (.after | near(9e6)) and .unit == \"B\"" \
            ".comparisons[0].changes[\"$READS [Shadows]/pass\"] | (.before | near(1e6)) and .change == 0"
    done
    run -0 "$CBRIDGE" compare --before old.pftrace --after new.pftrace --by pass
    contains "$output" "Mixed: the time of Main <lit> rose 50.0%; bytes read by Main <lit> fell 25.0%."
    "$CBRIDGE" report old.pftrace -o plain.json
    run -1 compare --before plain.json --after new.pftrace --by pass --fail-if "pass.time [Shadows] > +1%"
    holds '.tests[0].detail | says("that stored report lacks it")' '.warnings | says("not reported with --by pass")'
}

@test "text opens with the answer, fits 100 columns, and says each warning once" {
    run -1 "$CBRIDGE" compare --before a?.pftrace --after b?.pftrace unlike.pftrace --fail-if "$READS > +1%"
    [ "${lines[0]}" = "The test failed." ]
    [ "$(grep -c "went from" <<<"$output")" = 1 ]
    [ "$(grep -c "capture config\|USB power" <<<"$output")" = 1 ]
    lacks "$output" frame_time.p50
    "$CBRIDGE" compare --before cool.pftrace a?.pftrace --after hot.pftrace b?.pftrace --all >all.txt
    grep -q frame_time.p50 all.txt
    python3 -c "assert max(map(len, open('all.txt', encoding='utf-8').read().splitlines())) <= 100"
}

@test "the page plots every run of each change" {
    need chromium chromedriver
    cp b3.pftrace '<b>&.pftrace'
    "$CBRIDGE" compare --before a?.pftrace --after b[12].pftrace '<b>&.pftrace' -o page.html
    python3 -c "from browser import Browser
with Browser(390, 720, touch=True) as page:
    page.open('page.html')
    dots = page.run('''const row = [...document.querySelectorAll('tr')].find(r => r.cells[0].textContent == '$READS');
        return [...row.querySelectorAll('circle')].map(c => [c.parentNode.classList[0], c.textContent, c.getBoundingClientRect().x])''')
    assert [dot[0] for dot in dots] == ['before'] * 3 + ['after'] * 3, dots
    assert dots[5][1] == '<b>&.pftrace: 170 MB/s', dots
    places = [(dot[2] - dots[0][2]) / (dots[5][2] - dots[0][2]) * 70 for dot in dots]
    assert [round(place) for place in places] == [0, 10, 20, 50, 60, 70], places
    assert page.run('return document.documentElement.scrollWidth') <= 390"
}

@test "stored reports, as JSON or JSON Lines, compare as their traces do" {
    same='[.comparisons, .warnings, (.runs | map(del(.trace)))]
        | walk(if type == "number" and fabs < 1e9 then . * 1e6 | round else . end)'
    printf 'time_ms,Widgets\n100,1\n200,2\n300,3\n' >w.csv
    "$CBRIDGE" merge hot.pftrace w.csv --align start -o merged.pftrace
    for runs in "cool a2 merged adreno" "rare no_load blocked brief" "whole whole wrapped wrapped" \
        "sixty_phone sixty_tab sixty_tab sixty_phone"; do
        read -r one two three four <<<"$runs"
        compare --before "$one.pftrace" "./$two.pftrace" --after "$three.pftrace" "./$four.pftrace"
        jq -S "$same" out.json >live
        "$CBRIDGE" report "$one.pftrace" "./$two.pftrace" -o before.jsonl
        "$CBRIDGE" report "$three.pftrace" -o after.json
        compare --before before.jsonl --after after.json "./$four.pftrace"
        jq -S "$same" out.json | sed 's/ (in [a-z.]*)//' | diff live -
    done
}

@test "a stored report opens however a tool saved it" {
    "$CBRIDGE" report a?.pftrace -o base.jsonl
    jq -S . base.jsonl >sorted.json
    jq -s . base.jsonl >array.json
    sed 's/$/\r/' base.jsonl | iconv -t UTF-16 >powershell.json
    gzip -k base.jsonl
    for file in sorted.json array.json - powershell.json base.jsonl.gz; do
        compare --before "$file" --after b?.pftrace <base.jsonl
        holds ".comparisons[0].changes[\"$READS\"] | .before_values == [100e6, 110e6, 120e6]"
    done
}

@test "a report of the first release opens, and is never set against a new figure" {
    old=$ROOT/tests/fixtures/report-v1.json
    compare --before "$old" --after "$old" --fail-if "$READS > +1%" --fail-if "thermal.temperature > 42"
    holds ".comparisons[0].changes | .[\"$READS/frame\"].before == 150e6 and .[\"rail.VDD_G3D\"].after == 1000"
    run -1 compare --before "$old" --after "$ROOT/tests/fixtures/merged-v1.pftrace" --fail-if "$READS > +1%"
    holds '.tests[0] | .outcome == "missing" and (.detail | says("older rules"))' \
        '.comparisons[0].changes | map(.change) | unique == [null]' '.runs[0].frame_count == 10'
}

@test "a stored report that lacks a figure, failed, or was made otherwise passes nothing" {
    "$CBRIDGE" report none.pftrace -o none.json
    run -1 "$CBRIDGE" compare --before none.json --after a1.pftrace --fail-if "$READS > +1%" -o out.json
    holds '.tests[0].detail | says("(in none.json); that stored report lacks it")'
    run -1 "$CBRIDGE" report a1.pftrace absent.pftrace -o farm.jsonl
    run -1 "$CBRIDGE" compare --before farm.jsonl --after a1.pftrace
    contains "$output" "farm.jsonl: line 2: absent.pftrace gave no report"
    head -c -100 none.json >cut.json
    run -1 "$CBRIDGE" compare --before cut.json --after a1.pftrace
    contains "$output" "not valid JSON"
    "$CBRIDGE" report a1.pftrace --app com.example.app --window 0s..1s -o part.json
    run -1 "$CBRIDGE" compare --before part.json --after a1.pftrace --window 0s..1s
    contains "$output" "the same --app"
    run -1 "$CBRIDGE" compare --before part.json --after a1.pftrace --app com.example.app
    contains "$output" "the same --window"
    compare --before part.json --after a1.pftrace --app com.example.app --window 0s..1s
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
    run -0 "$CBRIDGE" compare --before adreno.pftrace --after mali.pftrace --const mali.bus_bytes=16 --all
    contains "$output" "$READS on mali is"
    contains "$output" "$READS on adreno is"
}

@test "the gate takes changes, values and units" {
    gate 1 a1 half_rate "$READS/frame > +10%"
    # With the comparison in a file, the error gives the reason.
    run -1 "$CBRIDGE" compare --before a1.pftrace --after half_rate.pftrace --fail-if "$READS/frame > +10%" -o out.txt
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
    contains "$output" "(+0.2004pp)"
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
