# The catalog as one page, in a real browser.
load ../support/common

setup_file() {
    jq '.counters[2].description = "</script><img src=x>"' "$ROOT/tests/fixtures/overlay-v1.json" >"$BATS_FILE_TMPDIR/o.json"
    "$CBRIDGE" catalog matrix --format html --catalog "$BATS_FILE_TMPDIR/o.json" -o "$BATS_FILE_TMPDIR/page.html"
}

setup() {
    need chromium chromedriver
    cd "$BATS_FILE_TMPDIR" || return
}

browse() {
    python3 -c "import json, os, subprocess
from urllib.parse import urlencode
from browser import Browser
$(cat)"
}

@test "every link opens the entry that it names" {
    browse <<'END'
with Browser() as page:
    page.open("page.html#gpu.fragment.overdraw")
    page.tap(page.point('a[href*="PVRTune"]'))
    assert page.texts("h2")[0] == "Overdraw (powervr)"
    facts = dict(zip(page.texts("dt"), page.texts("dd")))
    assert "PVRTune" in facts["Only from"] and not facts["Unit"].startswith("%"), facts
    page.open("page.html")
    count, wrong = page.run("""
        const rows = [...data.metrics, ...data.counters], wrong = [], seen = new Map();
        const visit = (hash) => {
          if (!seen.has(hash)) {
            const entry = entryAt(hash.slice(1)), view = document.createElement("div");
            view.append(...(entry.key ? counterPage : metricPage)(entry));
            seen.set(hash, view);
          }
          return seen.get(hash);
        };
        for (const entry of rows) {
          const hash = link(entry).hash;
          if (entryAt(hash.slice(1)) !== entry) wrong.push(hash);
          for (const a of visit(hash).querySelectorAll("a")) {
            const target = entryAt(a.hash.slice(1)), formula = a.closest("tr")?.querySelector("code");
            const title = visit(a.hash).firstChild.textContent.replace(/ \\(\\w+\\)$/, target.key ? "" : "$&");
            if (title !== a.textContent || (target.key && !formula.textContent.includes(target.key))) {
              wrong.push(`${hash} to ${a.hash}`);
            }
          }
        }
        return [seen.size, wrong];""")
    assert count > 2500 and not wrong, (count, wrong[:9])
END
}

@test "the page and the command search alike, and the search is in the address" {
    browse <<'END'
def command(query, vendor):
    run = subprocess.run([os.environ["CBRIDGE"], "catalog", "search", query, "--json", "--catalog", "o.json",
                          *(["--vendor", vendor] if vendor else [])], capture_output=True)
    found = json.loads(run.stdout)
    return [metric["name"] for metric in found["metrics"]], found["counters"]

with Browser() as page:
    page.open("page.html")
    page.type("texture bandwidth")
    assert page.run("return location.hash") == "#?q=texture+bandwidth"
    typed = page.texts("td:first-child")
    page.open("page.html#?q=texture+bandwidth")
    assert typed[0] == "gpu.memory.texture.throughput" and page.texts("td:first-child") == typed
    assert page.run("return document.getElementById('search').value") == "texture bandwidth"

    def shown(query, vendor):
        page.run("location.hash = arguments[0]", "?" + urlencode({"q": query, "vendor": vendor}))
        page.settle()
        return page.texts("td:first-child")

    for query, vendor in [(words, "") for words in (
            "texture bandwidth", "memory bandwidth powervr", "% Shader Bussy", "how busy is the gpu",
            "NPU utilization", "vertx fetch stal", "$MaliGPUCyclesGPUActive", "Hexagon™ vector", "ASTC",
            "triangle rate zzqqxx", "zzqqxx", "l2", "1 thread packets")] + [("miss", "mali"), ("load", "powervr")]:
        metrics, counters = command(query, vendor)
        assert shown(query, vendor) == metrics + [counter["name"] for counter in counters[:200]], query
        assert bool(metrics or counters) == (query != "zzqqxx"), query
    for query in "145", "mali:145", "145 adreno-660", "3 adreno-750", "0x1002", "counter_ids: 145 counter_ids: 3", "1,3":
        counters = command(query, "")[1]
        assert counters and shown(query, "") == [counter["name"] for counter in counters], query
        assert page.texts("td:nth-child(2)") == [
            counter["device"] or f"{counter['vendor']} (vendor's id)" for counter in counters], query
    shown("145", "")
    assert "differs between GPUs" in page.texts("[role=status]")[0]
END
}

@test "the matrix has a legend, rows name their producer, and text stays text" {
    browse <<'END'
with Browser(390, 720, touch=True) as page:
    page.open("page.html")
    assert all(word in page.texts("#legend")[0] for word in ("exact", "approximate", "proxy", "*"))
    assert page.run("return document.documentElement.scrollWidth") <= 390
    page.open("page.html#?q=%25+Shaders+Busy")
    rows = [row for row in page.texts("tr") if row.startswith("% Shaders Busyadreno")]
    assert len(rows) == 2 and "usual driver" in rows[0] and "Mesa" in rows[1], rows
    page.open("page.html#acme/Sparkles")
    assert "</script><img src=x>" in page.texts("dd")
    page.open("page.html#%zz")
    assert page.texts("#legend")
END
}
