# A report as a terminal shows it.
load ../support/common
load ../support/report

fits() {
    python3 -c "import sys; assert not (wide := [x for x in sys.stdin.read().split('\n') if len(x) > 100]), wide" <<<"$output"
}

@test "the answer comes first, in words, with sparklines and no colour in a pipe" {
    build "scene('t.pftrace', celsius=(35, 41), current=-800000)"
    run -0 "$CBRIDGE" report t.pftrace --window jank
    [ "${lines[1]}" = "The app's GPU work made this frame late, under fragment pressure. (strong evidence)" ]
    contains "$output" "35 °C"
    for all in "" --all; do
        for window in jank 0s..10s; do
            run -0 "$CBRIDGE" report t.pftrace --window $window $all
            fits
            for code in no_baseline did_not_rise within_budget _status gpu_freq Cel $'\e'; do
                lacks "$output" "$code"
            done
        done
    done
    contains "$output" "▅▅▅▅████████████▅▅▅▅"
}

@test "rows and columns with nothing to say wait for --all" {
    build "scene('t.pftrace', late=False, counters={READS: 1e9, LOAD: 50, LINEAR: 0})"
    run -0 "$CBRIDGE" report t.pftrace
    for part in gpu.texture.filter.linear Trend Covers Max "Not in the trace"; do
        lacks "$output" "$part"
    done
    contains "${lines[-1]}" "--all shows more"
    run -0 "$CBRIDGE" report t.pftrace --all
    for part in gpu.texture.filter.linear Covers Max "GPU memory: the trace has no config"; do
        contains "$output" "$part"
    done
    lacks "$output" "--all"
}

@test "a loss of data is never left out" {
    build "scene('t.pftrace', losses={'overwritten': 2})"
    run -0 "$CBRIDGE" report t.pftrace
    [[ $output == *"The trace lost data"*"full ring buffer: 2"*"== Frames"* ]]
}

@test "cycles are counted, and only a clock is in hertz" {
    build "scene('t.pftrace', counters={7: 5e8}, names={7: ('Clocks / Second', '')}, khz=600000)"
    run -0 "$CBRIDGE" report t.pftrace
    grep -q '^gpu.cycle.rate.* 500 M cycles/s' <<<"$output"
    contains "$output" "600 MHz"
    lacks "$output" "500 MHz"
}

@test "long names wrap, and lose nothing" {
    build "names = {1: 'ééééé ' * 30, 2: ' '.join(['word'] * 60), 3: 'x' * 45}
write('t.pftrace', descriptor(names), [samples(T0 + t * S, dict.fromkeys(names, 1234.0 * t)) for t in range(9)])"
    run -0 "$CBRIDGE" report t.pftrace --window 4s..8s --scenario "$(printf 'y%.0s' {1..130})"
    fits
    table=${output#*== Metrics}
    [ $(($(grep -o é <<<"$table" | wc -l) % 150)) = 0 ]
    [ $(($(grep -o word <<<"$table" | wc -l) % 60)) = 0 ]
    contains "$table" "é"
    contains "$table" "$(printf 'x%.0s' {1..45})"
}
