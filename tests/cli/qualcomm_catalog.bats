#!/usr/bin/env bats
# Qualcomm's tables in the catalog, and their importer.
load ../support/common

TABLE=$SHARED/data/qualcomm/metrics-and-capabilities.md

@test "importing Qualcomm's table gives the built-in counters and capabilities" {
    need_shared
    "$CBRIDGE" catalog import "$TABLE" --facts-only -o facts.json
    diff <(jq -S . facts.json) <(jq -S . "$ROOT/vendors/qcom_dsp/counters/table.json")
    [ "$(jq -c '[.counters, .capabilities] | map(length)' facts.json)" = '[251,22]' ]
    diff <(jq '.counters[].id' facts.json) <(sed -n 's,^| 0x[0-9A-F]*/\([0-9]*\) .*,\1,p' "$TABLE" | sort -n)
}

@test "an import with prose keeps a misplaced description apart, and passes the check" {
    need_shared
    "$CBRIDGE" catalog import "$TABLE" -o prose.json
    "$CBRIDGE" catalog check --catalog prose.json
    jq -e '.counters[] | select(.id == 4380) | has("description") == false and
        any(.facts[]; .label == "Description as misprinted")' prose.json
    jq -e '.counters[] | select(.id == 4097) | has("description")' prose.json
}

@test "every id has a description, and every numeric one a metric" {
    "$CBRIDGE" catalog list --vendor qcom --json >list.json
    jq -e '.counters | map(select(.id != 4633)) | length == 251 and all(.description != null) and
        all((.reading == "text") == (.metrics == []))' list.json
}

@test "lookups show the table's errors beside their corrections" {
    run -0 "$CBRIDGE" catalog show qcom:0x1073
    contains "$output" "TLP CPP"
    contains "$output" "misprinted: 0x1703"
    run -0 "$CBRIDGE" catalog show qcom:0x1703
    contains "$output" "Audio Heap"
    run -0 "$CBRIDGE" catalog show qcom:0x1113
    contains "$output" "MB/s"
    contains "$output" "as printed: MIPS"
    run -0 "$CBRIDGE" catalog show qcom:6400
    contains "$output" "not hertz"
}

@test "a table in another layout is read, and a new unit is reported" {
    printf '|Unit|name|id\r\n|:-|-|-|\r\n|MBPS|New\\_one|0x1F40/8000\r\n|furlongs|Other|8001|\r\n' >new.md
    run -0 "$CBRIDGE" catalog import new.md -o new.json
    contains "$output" 'id 8001 has the unknown unit "furlongs"'
    [ "$(jq -c '[.counters[] | [.id, .name, .unit]]' new.json)" = '[[8000,"New_one","MB/s"],[8001,"Other",null]]' ]
}

@test "a bad row is named, and nothing is written" {
    printf '| ID | Name | Unit |\n| 8000 | One | %% |\n| 8000 | Two | %% |\n' >twice.md
    run -1 "$CBRIDGE" catalog import twice.md -o out.json
    contains "$output" 'twice.md: line 3: id 8000 is both "One"'
    printf '| ID | Name | Unit |\n| soon | One | %% |\n' >bad.md
    run -1 "$CBRIDGE" catalog import bad.md -o out.json
    contains "$output" 'bad.md: line 2: "soon" is not a metric id'
    [ ! -e out.json ]
}
