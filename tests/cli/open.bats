# `cbridge open`, with a client that stands in for the browser. No test reaches the Perfetto UI.
load ../support/common

setup() {
    common_setup
    python3 -c 'import scenes; scenes.scene("my #1 größe.pftrace")'
    TRACE="my #1 größe.pftrace"
    PORT=$(python3 -c 'import socket
with socket.create_server(("127.0.0.1", 0)) as free: print(free.getsockname()[1])')
    export TRACE PORT BROWSER_RESULT=$PWD/seen
}

browse() {
    rm -f seen.json
    "$CBRIDGE" open "$@" >link.txt
    timeout 60 sh -c 'until [ -e seen.json ]; do sleep 0.02; done'
}

# Runs Python from standard input, while `server` waits with `link`.
with_server() {
    python3 -c "import os, socket, subprocess, ui_link
from ui_link import ask
server = subprocess.Popen([os.environ['CBRIDGE'], 'open', os.environ['TRACE'], '--no-browser',
    '--port', os.environ['PORT'], '--timeout', '60s'], stdout=subprocess.PIPE, text=True)
try:
    link = ui_link.parse(server.stdout.readline())
$(sed 's/^/    /')
finally:
    server.kill()"
}

@test "the browser gets the whole trace, on the port and for the origin that the UI needs" {
    browse "$TRACE" --port "$PORT"
    cmp seen.trace "$TRACE"
    jq -e '.origin == "https://ui.perfetto.dev" and .headers["Access-Control-Allow-Origin"] == .origin
        and (has("visStart") | not)' seen.json
    browse - <"$TRACE" --ui http://localhost:10000/ui/
    cmp seen.trace "$TRACE"
    jq -e '.port == 9001 and .headers["Access-Control-Allow-Origin"] == "http://localhost:10000"' seen.json
    contains "$(<link.txt)" "http://localhost:10000/ui/#!/?url="
}

@test "the link shows the window" {
    browse "$TRACE" --port "$PORT" --window 100ms..250ms
    start=$(python3 -c 'import traces; print(traces.T0)')
    jq -e --argjson t "$start" '[.visStart, .visEnd | tonumber - $t] == [100e6, 250e6]' seen.json
}

@test "the link pins the app's frames, the queues and the main metrics, and nothing else" {
    with_server <<'END'
import scenes
for path in (f"{scenes.PACKAGE} {scenes.APP} > Actual Timeline", "GPU > Hardware Queues > Vertex",
             "GPU > Hardware Queues > GPU 1 Hardware Queues > GPU Queue 0",
             "GPU > Counters > Load > gpu.activity", "DSP > dsp.utilization [nsp]"):
    assert ui_link.pins(link, path), path
for path in (f"other 1{scenes.APP} > Actual Timeline", "GPU > Hardware Queues", "Power > ddr.a",
             "GPU > Hardware Queues > GPU 1 Hardware Queues", "GPU > Counters > gpu.activity.other"):
    assert not ui_link.pins(link, path), path
END
}

@test "every pinned metric is in the catalog" {
    browse "$TRACE" --port "$PORT"
    for metric in $(jq -r '.startupCommands[-1].args[0]' seen.json | tr -d "\\\\" | grep -oE '[a-z]+(\.[a-z]+)+'); do
        "$CBRIDGE" catalog names metrics | grep -qxF "$metric" || { echo "$metric" && false; }
    done
}

@test "only that file is served, only to the UI, and only once" {
    with_server <<'END'
idle = [socket.create_connection(("127.0.0.1", link["port"])) for _ in range(10)]
ours = {"Origin": link["origin"]}
for headers in ({"Origin": "https://other.example"}, {"origin": link["origin"] + ".other.example"},
                {"Origin": "null"}, {**ours, "Host": f"other.example:{link['port']}"}):
    status, answer, body = ask(link, headers=headers)
    assert (status, body) == (403, b"") and "Access-Control-Allow-Origin" not in answer
for method, target in (("POST", "/status"), ("GET", "/"), ("GET", link["target"][33:]),
                       ("GET", link["target"] + "/../link"), ("POST", link["target"])):
    assert ask(link, method, target, ours)[::2] == (404, b""), target
status, answer, body = ask(link, "OPTIONS", headers=ours)
assert (status, body, answer["Access-Control-Allow-Private-Network"]) == (200, b"", "true")
listeners = [line.split()[1] for line in open("/proc/net/tcp") if line.split()[3] == "0A"] \
    if os.path.exists("/proc/net/tcp") else None
assert listeners is None or f"0100007F:{link['port']:04X}" in listeners
assert ask(link, headers=ours)[2] == open(os.environ["TRACE"], "rb").read()
assert server.wait(60) == 0
END
}

@test "with no browser it prints the link, and gives up in time" {
    for browser in "" no-such-browser; do
        DISPLAY='' WAYLAND_DISPLAY='' BROWSER=$browser PATH=/nowhere \
            run -1 "$CBRIDGE" open "$TRACE" --port "$PORT" --timeout 50ms
        contains "$output" "Open this link"
        contains "$output" "https://ui.perfetto.dev/#!/?url=http%3A%2F%2F127.0.0.1%3A$PORT%2F"
        contains "$output" "no browser fetched it within 50ms"
    done
}

@test "a taken port, an export and bad options are refused before any browser starts" {
    with_server <<'END'
second = subprocess.run(server.args, capture_output=True, text=True)
assert second.returncode == 1 and "End any other" in second.stderr and not second.stdout
END
    printf 'time_ms,load\n1,2\n' >table.csv
    run -1 "$CBRIDGE" open table.csv
    contains "$output" "cbridge normalize"
    run -1 "$CBRIDGE" open "$TRACE" --window marker:absent
    for words in "--ui file:///x" "--ui http://a&b" "--port 65536" "--timeout 0s" "--window soon"; do
        # shellcheck disable=SC2086
        run -2 "$CBRIDGE" open "$TRACE" $words
    done
    [ ! -e seen.json ]
}
