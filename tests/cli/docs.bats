# The documentation's commands run as they are written, and its links lead somewhere.
load ../support/common

# Synthetic stand-ins for the files that the pages name, and links to the vendors' own.
make_inputs() {
    python3 "$ROOT/examples/synthetic_capture.py"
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

@test "every block of commands that needs no phone succeeds" {
    need_shared
    make_inputs
    mkdir blocks bin
    ln -s "$CBRIDGE" bin/cbridge
    awk '/^```sh$/ { out = sprintf("blocks/%03d", ++count); next } /^```/ { out = "" } out { print >out }' \
        "$ROOT/README.md" "$ROOT"/docs/*.md
    ran=0
    for block in blocks/*; do
        if grep -qE '(^| )cbridge [a-z]+ ' "$block" &&
            ! grep -qE '\badb\b|cbridge (record|top|doctor|probe( -o|$| --serial))' "$block"; then
            PATH=$PWD/bin:$PATH bash -eo pipefail "$block" >log 2>&1 || { cat "$block" && tail log && false; }
            ran=$((ran + 1))
        fi
    done
    [ "$ran" -ge 20 ]
}

@test "every link names a file, and the README reaches every page" {
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        while read -r target; do
            [ -e "$(dirname "$page")/$target" ] || { echo "$page: $target" && false; }
        done < <(grep -oP '\]\(\K(?!https?:)[^)#]+' "$page")
        [[ $page == */README.md ]] || grep -qF "(docs/${page##*/})" "$ROOT/README.md"
    done
}
