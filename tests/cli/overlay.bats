# --catalog, catalog check, and importing a Perfetto descriptor.
load ../support/common

OVERLAY=$ROOT/tests/fixtures/overlay-v1.json

# refuses JQ_EDIT PART...: the edited overlay fails its check with a message that has each part.
refuses() {
    jq "$1" "$OVERLAY" >bad.json
    run -1 "$CBRIDGE" catalog check --catalog bad.json
    for part in bad.json "${@:2}"; do
        contains "$output" "$part"
    done
}

@test "the built-in catalog passes its check" {
    run -0 "$CBRIDGE" catalog check
    contains "$output" "ok: 5 vendors"
}

@test "a format 1 overlay adds a vendor, a GPU and a metric with no rebuild" {
    run -0 --separate-stderr "$CBRIDGE" config --catalog "$OVERLAY" --device acme-1 \
        --metrics shiny,gpu.memory.read.throughput --format ids
    [ "$output" = 11,12 ]
    python3 -c 'import traces as t
t.write("t", t.snapshot(), t.descriptor({1: "BEATS_RD", 2: "Sparkles"}),
        [t.samples(t.T0 + i * 2 * t.MS, {1: 1000, 2: 1.5}) for i in range(2)])'
    "$CBRIDGE" export t --catalog "$OVERLAY" --const acme.beat_bytes=32 --format jsonl >samples
    [ "$(jq -sc 'map({(.metric): .value}) | add | [.["gpu.memory.read.throughput"], .["gpu.sparkle.rate"]]' samples)" = \
        '[16000000,1500]' ]
}

@test "an overlay corrects a counter by name, and its mapping comes first" {
    cat >fix.json <<'END'
{"format_version": 1, "vendor": "adreno", "source": "Our lab",
 "counters": [{"name": "Read Total (Bytes/sec)", "caveat": "Reads double on our build."}],
 "mappings": [{"metric": "gpu.memory.read.throughput", "formula": "{Read Total (Bytes/sec)} / 2",
               "fidelity": "approximate", "caveat": "Halved.", "verified": "real-capture"}]}
END
    run -0 "$CBRIDGE" catalog show 145 --device adreno-660 --catalog fix.json
    contains "$output" "Reads double on our build."
    contains "$output" "Bytes that the GPU reads"
    "$CBRIDGE" catalog show gpu.memory.read.throughput --device adreno-660 --catalog fix.json --json |
        jq -e '.metrics[0].on_device.formula == "{Read Total (Bytes/sec)} / 2"'
}

@test "check fails on wrong units" {
    refuses '.mappings[0].formula = "{Bus bytes}"' "mappings 'gpu.memory.read.throughput'" "unit B"
    refuses '.mappings[1].formula = "Sparkles + Beats"' "unlike units"
    refuses '.mappings[1].formula = "Sparkles * Beats"' "length of a sample"
    refuses '.mappings[1].formula = "Sparkles * (100 - 3[%])"' "100[%]"
    refuses '.counters[0].unit = "furlongs"' "counters 'Bus beats'" "unknown unit 'furlongs'"
    refuses '.metrics[0].unit = "MHz"' "metrics 'gpu.sparkle.rate'" "not a base unit"
}

@test "check fails on broken references" {
    refuses '.mappings[1].formula = "Glints"' "'Glints' is no counter"
    refuses '.mappings[1].metric = "gpu.sparkle.rat"' "did you mean gpu.sparkle.rate"
    refuses '.counters[1].equation = "Beats * acme.nothing"' "counters 'Bus bytes'" acme.nothing
    refuses '.mappings[1].formula = "Sparkles * mali.l2_slices"' "a constant of mali"
    refuses '.mappings[1].formula = "50[Hz]"' "reads no counter"
    refuses '.mappings[1].formula = "Sparkles / (2 - 2)"' "divides by zero"
    refuses '.counters[0].gpus = ["second"]' "'second' is no GPU"
    refuses '.counters[0].producers = ["freedreno"]' "no producer of acme"
    refuses '.stages[0].vendor = "nobody"' "unknown vendor 'nobody'"
    refuses '.notes[0].key = "Nothing"' "notes, entry 1 'Nothing'"
    refuses '.sets[0].metrics = ["dull.*"]' "matches no metric"
}

@test "check fails on a cycle" {
    refuses '.counters[0].equation = "{Bus bytes} / 4"' "counters 'Bus beats'" cycle
}

@test "check fails on duplicates" {
    refuses '.counters += [.counters[2]]' "counters, entry 4 'Sparkles'" duplicate
    refuses '.metrics += .metrics' "metrics, entry 2 'gpu.sparkle.rate'" duplicate
    refuses '.mappings += [.mappings[0]]' "mappings, entry 3" duplicate
    refuses '.counters += [.counters[2] | .name = "SPARKLES"]' "duplicate of 'Sparkles'"
    refuses '.counters[2].id = 7' "id 7 is a duplicate"
    refuses '.id_tables[0].counters[1].id = 11' "id 11 is a duplicate"
}

@test "check fails on a missing caveat or field" {
    refuses 'del(.mappings[1].caveat)' "mappings 'gpu.sparkle.rate'" 'needs a "caveat"'
    refuses 'del(.mappings[1].verified)' 'needs "verified"'
    refuses '.metrics[0].max = -1' '"min" must be below "max"'
}

@test "a malformed overlay gets its cause" {
    refuses '.mappings[1].formula = "Sparkles * ("' "column 13"
    refuses '.counters[0].units = "B"' 'unknown key "units"'
    refuses '.mappings[1].fidelity = "close"' "exact, approximate, proxy"
    refuses '.counters = {}' "must be a list"
    refuses '.format_version = 2' "upgrade cbridge"
    refuses 'del(.format_version)' format_version
    printf '{\n"format_version": 1,\n}' >comma.json
    run -1 "$CBRIDGE" catalog check comma.json
    contains "$output" "comma.json: line 3"
}

@test "formulas and files past the limits are refused" {
    refuses '.mappings[1].formula = ("(" * 5000) + "Sparkles"' "nests too deeply"
    refuses '.counters += [range(20) | {name: "c\(.)", reading: "count", equation: "c\(.+1) + c\(.+1)"}]
             + [{name: "c20", reading: "count"}]' "too long"
    truncate -s 1G huge.json
    run -1 "$CBRIDGE" catalog check huge.json
    contains "$output" "limit of 16777216 bytes"
}

@test "importing a descriptor keeps its ids, and adds only its new names" {
    python3 -c 'import traces as t; t.write("lab-phone.pftrace", t.descriptor({**t.ADRENO, 900: ("Novel", "%")}))'
    "$CBRIDGE" catalog import lab-phone.pftrace -o phone.json
    [ "$(jq -c '[.counters[] | [.vendor, .name, .unit]]' phone.json)" = '[["adreno","Novel","%"]]' ]
    run -0 "$CBRIDGE" catalog show 900 --device lab-phone --catalog phone.json
    contains "$output" "Novel (adreno counter"
    run -1 "$CBRIDGE" catalog import lab-phone.pftrace -o lab-phone.pftrace
    contains "$output" "is also an input"
}

@test "importing what no backend knows writes nothing" {
    python3 -c 'import traces as t; t.write("t", t.descriptor({1: "Novel"}))'
    run -1 "$CBRIDGE" catalog import t -o out.json
    contains "$output" --vendor
    echo '<html></html>' >page.xml
    run -1 "$CBRIDGE" catalog import page.xml -o out.json
    contains "$output" page.xml
    [ ! -e out.json ]
}
