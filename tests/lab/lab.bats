# The lab itself, without cbridge.
load lab

@test "the lab has no network but its own loopback" {
    [ "$(ip -o link show up | cut -d: -f2 | xargs)" = lo ]
}

@test "the real perfetto records the simulated GPU through the real adb" {
    start_phone
    on_phone gpu_counter_producer
    eventually on_phone 'perfetto --query-raw | grep -q gpu.counters'
    adb -s "$SERIAL" shell perfetto --txt -c - -o - >trace <<'CONFIG'
duration_ms: 300
buffers { size_kb: 1024 }
data_sources { config { name: "gpu.counters" gpu_counter_config { counter_ids: 3 } } }
CONFIG
    run python3 -c '
import pb
events = [pb.decode(event) for packet in pb.packets(open("trace", "rb").read())
          for event in pb.decode(packet).get(52, [])]
print({(sample[1][0], sample[3][0]) for event in events for sample in map(pb.decode, event.get(2, []))})'
    [ "$output" = "{(3, 42.0)}" ]
}
