#!/usr/bin/env bats
# Adreno's and PowerVR's names and ids, and the importers of their descriptors.
load ../support/common

SEEDS=$ROOT/tests/fuzz/seeds

# Reads lines of NAME, and wants each to be a described counter of the vendor.
# A search would forgive a wrong name; show does not.
names_resolve() {
    local name count=0
    while IFS= read -r name; do
        "$CBRIDGE" catalog show "$name" --vendor "$1" --json || return
        count=$((count + 1))
    done >shown.json
    [ "$count" -ge "$2" ]
    jq -se --argjson count "$count" \
        'map(select(.counters[0].description | length > 0)) | length == $count' shown.json
}

# Reads lines of DEVICE, ID and NAME, separated by tabs.
ids_resolve() {
    local device id name
    while IFS=$'\t' read -r device id name; do
        "$CBRIDGE" catalog show "$id" --device "$device" --json >>by_id.json || return
        "$CBRIDGE" catalog show "$name" --device "$device" --json >>by_name.json || return
    done
    jq -r '.counters[0].name' by_id.json >by_id.txt
    jq -r '.counters[0].name' by_name.json | diff - by_id.txt
    [ "$(grep -cvx null by_id.txt)" -eq "$1" ]
}

@test "each of the real Adreno trace's 48 counters gives a metric" {
    need_shared
    awk -F'\t' '$1 == "Adreno 660" {print $2}' "$SHARED/facts/adreno-ids.tsv" | while read -r id; do
        "$CBRIDGE" catalog show "$id" --device "$ADRENO_TRACE" --json
    done >shown.json
    jq -se 'map(select(.counters[0].metrics | length > 0)) | length == 48' shown.json
}

@test "every Adreno id in the fact sheets resolves on its GPU" {
    need_shared
    awk -F'\t' -v OFS='\t' 'BEGIN {
        table["Adreno 660"] = "adreno-660"
        table["Adreno 840"] = "adreno-840"
        table["Adreno (any AGI-validated)"] = "adreno-common"
        table["ovrgpuprofiler/Quest"] = "ovrgpuprofiler-quest"
        table["ovrgpuprofiler/Quest 3"] = "ovrgpuprofiler-quest-3"
        table["ovrgpuprofiler/Quest 3 (earlier OS)"] = "ovrgpuprofiler-quest-3-earlier"
        table["a6xx"] = "freedreno-a6xx"
        table["a7xx"] = "freedreno-a7xx"
    } FNR > 1 {print table[$1], $2, $3}' "$SHARED"/facts/adreno-{ids,freedreno}.tsv >ids.tsv
    ids_resolve 228 <ids.tsv
}

@test "every Adreno name in the fact sheets resolves" {
    need_shared
    {
        tail -qn +2 "$SHARED"/facts/adreno-{ids,freedreno}.tsv | cut -f3
        tail -n +2 "$SHARED/facts/adreno-freedreno.tsv" | cut -f5 | tr , '\n'
        printf '%s\n' 'GPU % Busy' '% GPU Busy' Clocks
    } | sort -u | grep . >names.txt
    names_resolve adreno 150 <names.txt
}

@test "every raw Adreno event is built in, under the XML's spelling too" {
    need_shared
    sed -n 's/.*<value .* name="\([^"]*\)".*/\1/p' "$SHARED"/data/adreno/a[67]xx_*.xml >xml.txt
    "$CBRIDGE" catalog list --vendor adreno --json | jq -r '.counters[].name' | sort -u >known.txt
    [ -z "$(sed s/^A7XX_// xml.txt | sort -u | comm -23 - known.txt)" ]
    awk 'NR % 40 == 1' xml.txt >sample.txt
    names_resolve adreno 30 <sample.txt
}

@test "the built-in raw events are what the importer makes of Mesa's XML" {
    need_shared
    "$CBRIDGE" catalog import "$SHARED"/data/adreno/a[67]xx_perfcntrs.xml --facts-only -o made.json
    diff <(jq -S . made.json) <(jq -S . "$ROOT/vendors/adreno/counters/countables.json")
}

@test "the XML of a new Adreno family becomes an overlay that lookups use" {
    "$CBRIDGE" catalog import "$SEEDS/freedreno/synthetic.xml" -o new.json
    jq -e '[.counters[].name] == ["PERF_SP_EXAMPLE_CYCLES", "PERF_SP_RESERVED_16",
        "PERF_XYZ_EXAMPLE"]' new.json
    "$CBRIDGE" catalog check --catalog new.json
    run -0 "$CBRIDGE" catalog show A9XX_PERF_SP_RESERVED_16 --catalog new.json
    contains "$output" "selector 16 in group SP"
}

@test "bad freedreno XML is refused with its place, and writes nothing" {
    sed 's/value="3"/value="three"/' "$SEEDS/freedreno/synthetic.xml" >number.xml
    run -1 "$CBRIDGE" catalog import number.xml -o out.json
    contains "$output" "number.xml:9: PERF_XYZ_EXAMPLE needs a whole number"
    sed s/RESERVED_16/EXAMPLE_CYCLES/ "$SEEDS/freedreno/synthetic.xml" >twice.xml
    run -1 "$CBRIDGE" catalog import twice.xml -o out.json
    contains "$output" "twice.xml:6: PERF_SP_EXAMPLE_CYCLES is defined twice"
    head -n 6 "$SEEDS/freedreno/synthetic.xml" >cut.xml
    run -1 "$CBRIDGE" catalog import cut.xml -o out.json
    contains "$output" cut.xml
    [ ! -e out.json ]
}

@test "every PowerVR id in the fact sheets resolves on its GPU" {
    need_shared
    awk -F'\t' -v OFS='\t' 'NR > 1 {
        print $1 == "Rogue" ? "powervr-ge8320" : "powervr-bxm-8-256", $2, $3
    }' "$SHARED/facts/powervr-ids.tsv" >ids.tsv
    ids_resolve 53 <ids.tsv
}

@test "every PowerVR name in the fact sheets resolves, with its folder or without" {
    need_shared
    awk -F'\t' 'NR > 1 {print $4} $1 == "PVRScope" && $3 != "" {print $3 "/" $4}' \
        "$SHARED/facts/powervr-names.tsv" | sort -u >names.txt
    names_resolve powervr 200 <names.txt
}

@test "importing the PowerVR fact sheet finds no new counter" {
    need_shared
    "$CBRIDGE" catalog import "$SHARED/facts/powervr-names.tsv" -o names.json
    "$CBRIDGE" catalog check --catalog names.json
    diff <("$CBRIDGE" catalog list --vendor powervr --json | jq '.counters[].name') \
        <("$CBRIDGE" catalog list --vendor powervr --json --catalog names.json | jq '.counters[].name')
}

@test "a PVRScope list adds new names, and amends known ones" {
    run -0 "$CBRIDGE" catalog import "$SEEDS/powervr_names/list.txt" -o list.json
    contains "$output" "1 of 6 names have no known unit"
    jq -e '[.counters[] | [.name, .unit, .reading]] == [
        ["Tiler Active", "%", "ratio"], ["GPU Clock Speed", "MHz", "gauge"],
        ["HSR Efficiency", "%", "ratio"], ["Example stall", "percent", "ratio"],
        ["Example Mbytes/sec", "MB/s", "rate"], ["Example depth", null, "unknown"]]' list.json
    "$CBRIDGE" catalog check --catalog list.json
    "$CBRIDGE" catalog show "Shader/Example stall" --catalog list.json
    "$CBRIDGE" catalog show "Geometry active" --catalog list.json --json |
        jq -e '.counters | length == 1 and any(.[0].metrics[]; . == "gpu.queue.vertex.busy")'
}

@test "a PVRScope list reads the same however it was saved" {
    "$CBRIDGE" catalog import "$SEEDS/powervr_names/list.txt" -o clean.json
    grep -v '^#' "$SEEDS/powervr_names/list.txt" >plain.txt
    { printf '\xef\xbb\xbf'; sed 's/$/\r\n\r/' plain.txt; } >windows.txt
    tr , ';' <plain.txt >semicolons.txt
    { printf 'My counters\n\nName\tUnit\n'; tr , '\t' <plain.txt; } >titled.txt
    sed 's/^[^,]*/"&"/' plain.txt >quoted.txt
    printf '%s\n' '```' "$(cat plain.txt)" '```' >pasted.txt
    for variant in plain windows semicolons titled quoted pasted; do
        "$CBRIDGE" catalog import "$variant.txt" -o "$variant.json"
        diff clean.json "$variant.json"
    done
}

@test "a unit that contradicts a known PowerVR counter is left out, with a warning" {
    printf 'Renderer active, MHz\nFrame time, ms\nExample, furlongs per fortnight!\n' >names.txt
    run -0 "$CBRIDGE" catalog import names.txt -o names.json
    contains "$output" "line 1: Renderer Active is in %"
    contains "$output" "line 3:"
    jq -e '[.counters[].unit] == ["%", "ms", null]' names.json
}

@test "prose and PVRTune exports are not taken for lists of names" {
    printf 'Notes\n- Tiler active cycles\nSee the Shader/Texture folder.\n' >notes.txt
    run -1 "$CBRIDGE" catalog import notes.txt -o out.json
    printf -- '---\n- Shader Core:\n  - Cycles, Tiler active\n  - Loads\n' >layout.yaml
    run -1 "$CBRIDGE" catalog import layout.yaml -o out.json
    printf 'Time,Tiler active,Renderer active\n0,10,20\n' >export.csv
    run -1 "$CBRIDGE" catalog import export.csv -o out.json
    contains "$output" "export.csv: line 1: has 3 cells"
    [ ! -e out.json ]
}

@test "at least 30 metrics come from two GPU vendors, and 15 from all three" {
    "$CBRIDGE" catalog list --json | jq '[.metrics[] |
        [.mappings[].vendor | select(. != "qcom_dsp")] | unique | length]' >vendors.json
    jq -e '(map(select(. >= 2)) | length >= 30) and (map(select(. == 3)) | length >= 15)' vendors.json
}
