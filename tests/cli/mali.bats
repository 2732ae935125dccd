#!/usr/bin/env bats
# Mali's importers, and the built-in tables that they made.
load ../support/common

SEEDS=$ROOT/tests/fuzz/seeds

# reproduces FOLDER FILE
reproduces() {
    "$CBRIDGE" catalog import "$SHARED/data/mali/$1" --facts-only -o imported.json
    diff <(jq -S . imported.json) <(jq -S . "$ROOT/vendors/mali/counters/$2")
}

@test "importing Arm's database gives the built-in table" {
    need_shared
    reproduces arm arm.json
    [ "$(jq '[.counters[].key] | unique | length' imported.json)" -eq 448 ]
}

@test "importing Panfrost's XML gives the built-in table" {
    need_shared
    reproduces panfrost panfrost.json
}

@test "every Mali name in the inputs finds its counter, with a unit and a description" {
    need_shared
    python3 - <<'PYTHON'
import collections, glob, json, os, mali_inputs
names = mali_inputs.keys_by_name()
assert len(names) > 2000
for counter in mali_inputs.catalog("list", "--vendor", "mali"):
    assert counter["description"] and counter["unit"], counter["key"]
# Every name is in the tables, and one in twenty is looked up too, to keep this quick.
listed = collections.defaultdict(set)
for path in glob.glob(os.environ["ROOT"] + "/vendors/mali/*/*.json"):
    table = json.load(open(path))
    for entry in table.get("counters", []) + table.get("notes", []):
        for name in (entry.get("name", ""), *entry.get("aliases", ())):
            listed[(name if isinstance(name, str) else name["name"]).lower()].add(entry["key"])
for name, keys in names.items():
    assert listed[name.lower()] and keys <= listed[name.lower()], name
for name, keys in list(names.items())[::20]:
    found = mali_inputs.catalog("show", name, "--vendor", "mali")
    assert found and keys <= {counter["key"] for counter in found}, name
PYTHON
}

@test "every Perfetto id in the fact sheet resolves on its device" {
    need_shared
    python3 - <<'PYTHON'
import mali_inputs
tables = {"Job Manager GPUs (G31 to G78AE)": "mali-g52",
          "Job Manager GPUs, driver of early 2020": "mali-job-manager-2020",
          "CSF GPUs, driver before r37": "mali-csf-before-r37",
          "CSF GPUs, driver r37 to r49p0": "mali-g710",
          "CSF GPUs, driver r49p1 and later": "mali-csf-r49p1",
          "Mali-G78 (Pixel 6a)": "mali-g78",
          "Mali-G715 (Pixel 8)": "mali-g715-pixel-8",
          "Perfetto UI preset": "mali-g715"}
listed = {source: {c["id"]: c for c in mali_inputs.catalog("list", "--device", device)}
          for source, device in tables.items()}
for row in mali_inputs.fact_sheet("mali-ids"):
    found = listed[row["gpu_or_driver"]][int(row["id"])]
    assert not row["name"] or (found["name"] == row["name"] and found["description"]), row
PYTHON
}

@test "every product has exactly the counters that Arm gives it" {
    need_shared
    python3 - <<'PYTHON'
import json, os, mali_inputs
counters = list(mali_inputs.counters())
table = json.load(open(os.environ["ROOT"] + "/vendors/mali/counters/arm.json"))
for product, key in mali_inputs.products().items():
    [gpu] = [gpu for gpu in table["gpus"] if product in (gpu["title"], *gpu.get("aliases", ()))]
    ours = {c["key"] for c in table["counters"] if set(c["gpus"]) & set(gpu["families"])}
    assert ours == {entry["MachineName"] for entry in counters if key in entry["gpus"]}, product
    assert mali_inputs.catalog("show", "GPU active cycles", "--device", product), product
PYTHON
}

@test "no built-in description repeats seven of Arm's or Mesa's words in a row" {
    need_shared
    python3 - <<'PYTHON'
import glob, os, re, mali_inputs
def runs(text):
    words = re.findall(r"[a-z0-9]+", text.lower())
    return {tuple(words[i:i + 7]) for i in range(len(words) - 6)}
theirs = [e[field] for e in mali_inputs.counters() for field in ("ShortDescription", "LongDescription")]
theirs += [event["description"] for event in mali_inputs.panfrost_events()]
theirs = set().union(*map(runs, theirs))
for path in glob.glob(os.environ["ROOT"] + "/vendors/mali/**/*.json", recursive=True):
    for text in re.findall(r'"(?:description|caveat)": ?"([^"]*)"', open(path).read()):
        assert not runs(text) & theirs, text
PYTHON
}

@test "a new product and its counters work as an overlay" {
    "$CBRIDGE" catalog import "$SEEDS/mali_database" -o new.json
    [ "$(jq -c '[.counters[] | [.name, .unit, .reading]]' new.json)" = \
        '[["Widget beats","beats","count"],["Widget bytes/second","B/s","rate"],["Widget share","%","ratio"]]' ]
    [ "$(jq -r '.counters[1].equation' new.json)" = 'MaliWidget * mali.bus_bytes / dt' ]
    run -0 "$CBRIDGE" catalog show 'Mali Widgets:Beats' --catalog new.json
    contains "$output" 'A made-up sentence.'
    contains "$output" '4 on Mali-G78'
    run -0 "$CBRIDGE" catalog show 'GPU active cycles' --device Immortalis-X99 --catalog new.json
    run -0 "$CBRIDGE" catalog import "$SEEDS/mali_database" --facts-only
    lacks "$output" 'made-up'
}

@test "Panfrost's counters take Arm's keys, but not those of one L2 slice" {
    "$CBRIDGE" catalog import "$SEEDS/panfrost" -o new.json
    [ "$(jq -c '[.counters[] | [.key, .unit, .gpus[0]]]' new.json)" = \
        '[["MaliGPUActiveCy","cycles","mali-g710"],["Panfrost_WIDGETS","1","mali-g710"],["PanfrostSlice0_L2_EXT_READ_BEATS","beats","mali-g710"]]' ]
    "$CBRIDGE" catalog check --catalog new.json
}

@test "gator's events teach the Streamline reader new column names" {
    printf '%s\n' 'Index (s),Mali Load:Busy' 0.0,300 0.5,400 >timeline.csv
    run -1 "$CBRIDGE" export timeline.csv --metrics gpu.cycle.rate
    "$CBRIDGE" catalog import "$SEEDS/gator" -o new.json
    "$CBRIDGE" export timeline.csv --metrics gpu.cycle.rate --catalog new.json --format jsonl >rates
    [ "$(jq -sc 'map(.value)' rates)" = '[600,800]' ]
    [ "$(jq -c '[.counters[].name]' new.json)" = '["Mali Widgets:Made"]' ]
}

@test "a faulty descriptor is refused with its file and line" {
    local counters=$SEEDS/mali_database/synthetic-counters.xml
    sed '/<Units>beats/d' "$counters" >bad.xml
    run -1 "$CBRIDGE" catalog import bad.xml -o new.json
    contains "$output" 'bad.xml:3: this <CounterInfo> has no <Units>'
    sed 's/TIME_SPAN/MOON_PHASE/' "$counters" >bad.xml
    run -1 "$CBRIDGE" catalog import bad.xml -o new.json
    contains "$output" 'MALI_CONFIG_MOON_PHASE'
    head -n 12 "$counters" >bad.xml
    run -1 "$CBRIDGE" catalog import bad.xml -o new.json
    contains "$output" 'bad.xml:'
    echo secret >private.txt
    { echo '<!DOCTYPE x [<!ENTITY e SYSTEM "private.txt">]>' && sed 's/A made-up/\&e;/' "$counters"; } >bad.xml
    run -1 "$CBRIDGE" catalog import bad.xml -o new.json
    contains "$output" 'entit'
    [ ! -e new.json ]
}
