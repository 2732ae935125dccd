# The documentation's commands run as they are written, and its links lead somewhere.
# tests/lab/docs.bats runs those that need a phone, and tests/lab/sampler.bats the sampler's page.
load ../support/common

setup_file() {
    "$ROOT/examples/demo" "$CBRIDGE" "$BATS_FILE_TMPDIR/demo" >"$BATS_FILE_TMPDIR/demo.log" 2>&1
}

# follow PAGE...: runs their commands. `open` gets a free port, as other tests use its own.
follow() {
    local port
    port=$(python3 -c 'import socket
with socket.create_server(("127.0.0.1", 0)) as free: print(free.getsockname()[1])')
    mkdir -p bin
    cat >bin/cbridge <<END
#!/bin/sh
[ "\$1" != open ] || set -- "\$@" --port $port
exec "\$CBRIDGE" "\$@"
END
    chmod +x bin/cbridge
    PATH=$PWD/bin:$PATH python3 "$ROOT/tests/support/manual.py" run "$@"
}

# Synthetic stand-ins for the files that the pages name, and links to the vendors' own.
make_inputs() {
    cp "$BATS_FILE_TMPDIR"/demo/{capture.pftrace,qprof.txt} .
    python3 - <<'END'
import scenes, traces
for name in "trace", "game":
    scenes.scene(name + ".pftrace", traces.snapshot({**traces.CLOCKS, traces.REALTIME: 1634246537 * traces.S}),
                 counters={scenes.READS: (1e9, 2e9)})
END
    mkdir old new runs mesa mesa/src mesa/src/panfrost libGPUCounters libGPUCounters/specification
    for folder in old new runs; do
        cp trace.pftrace "$folder"
    done
    cp qprof.txt adsp.txt
    sed 's/Utilization:/Utilization:0/' qprof.txt >nsp.txt
    cp "$ROOT/tests/fuzz/seeds/streamline/synthetic.csv" timeline.csv
    cp "$ROOT/tests/fuzz/seeds/snapdragon/synthetic.csv" snapdragon.csv
    cp "$ROOT/tests/fuzz/seeds/pvrtune_timing/synthetic.csv" pvrtune-timing.csv
    # shellcheck disable=SC2016
    sed -n '/^```json/,/^```$/p' "$ROOT/docs/extending.md" | grep -v '^```' >ours.json
    ln -s "$SHARED"/data/{adreno/a7xx_perfcntrs.xml,qualcomm/metrics-and-capabilities.md} .
    ln -s "$SHARED/data/mali/arm" libGPUCounters/specification/database
    ln -s "$SHARED/data/mali/panfrost" mesa/src/panfrost/perf
}

@test "the README and each guide run on a fresh demo, and print what they show" {
    for page in "$ROOT/README.md" "$ROOT"/docs/guide-*.md; do
        cp -r "$BATS_FILE_TMPDIR/demo" "$BATS_TEST_TMPDIR/${page##*/}"
        cd "$BATS_TEST_TMPDIR/${page##*/}"
        # What the README's first command would have recorded.
        [[ $page != */README.md ]] || cp capture.pftrace game.pftrace
        count=$(follow "$page")
        [ "$count" -ge 3 ]
    done
    # The gate that the guide shows failing passes on the good build.
    "$CBRIDGE" compare --before ../guide-change.md/baseline.jsonl --after after/*.pftrace \
        --fail-if "jank_rate > +1pp" --fail-if "gpu.memory.read.throughput/frame > +10%"
}

@test "the demo's NPU verdict is part of the answer, though its frames come first" {
    run -0 "$CBRIDGE" report "$BATS_FILE_TMPDIR/demo/merged.pftrace" --window 5s..6s
    contains "${lines[1]}" "The GPU finished this frame late"
    contains "${output%%== *}" "The NPU slowed"
    lacks "${output#*== }" "The NPU slowed"
}

@test "the demo's DDR and GPU bursts line up, and merge finds that by itself" {
    cp "$BATS_FILE_TMPDIR"/demo/{capture.pftrace,qprof.txt,merged.pftrace} .
    "$CBRIDGE" merge -q capture.pftrace qprof.txt --align offset:-80234s -o true.pftrace
    for trace in true merged; do
        "$CBRIDGE" export -q $trace.pftrace --metrics gpu.memory.total.throughput,ddr.throughput -o $trace.csv
    done
    cmp true.csv merged.csv
    python3 - <<'END'
import csv
rows = {"gpu.memory.total.throughput": [], "ddr.throughput": []}
for row in csv.DictReader(open("true.csv")):
    rows[row["metric"]].append((int(row["timestamp_ns"]), int(row["duration_ns"]), float(row["value"])))
gpu, ddr = rows.values()
assert len(ddr) == 160 and max(value for *_, value in ddr) > 2 * ddr[0][2]
for start, length, value in ddr:
    own = sum(v * d for t, d, v in gpu if start <= t < start + length) / length
    # The CPU takes 0.9 GB/s, and the NPU up to 1.2.
    assert 0.89e9 < value - own < 2.11e9, (start, value, own)
END
}

@test "every command of the reference pages that needs no phone succeeds" {
    need_shared
    make_inputs
    pages=()
    for page in "$ROOT"/docs/*.md; do
        [[ $page == */guide-* || $page == */sampler.md ]] || pages+=("$page")
    done
    count=$(follow "${pages[@]}")
    [ "$count" -ge 50 ]
}

@test "every link names a file, and the README reaches every page" {
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        while read -r target; do
            [ -e "$(dirname "$page")/$target" ] || { echo "$page: $target" && false; }
        done < <(grep -oP '(\]\(|src=")\K(?!https?:)[^)#"]+' "$page")
        [[ $page == */README.md ]] || grep -qF "(docs/${page##*/})" "$ROOT/README.md"
    done
}

@test "the manual stays short" {
    [ "$(cat "$ROOT/README.md" "$ROOT"/docs/*.md | wc -w)" -le 18750 ]
}
