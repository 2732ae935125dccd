"""Synthetic `perfetto --query-raw` dumps. Counter names are real; ids and blocks are made up.

    python3 -m devices adreno 'version="Perfetto v45.0"' > phone.dump
"""
import ast
import sys

import pb

BYTE, SECOND, PERCENT = 7, 22, 37
SYSTEM = ["linux.ftrace", "linux.process_stats", "linux.sys_stats", "android.power",
          "android.surfaceflinger.frametimeline"]

# id: (name, numerator, denominator)
GPUS = {
    "adreno": {
        11: ("GPU % Utilization", PERCENT, None),
        12: ("Read Total (Bytes/sec)", BYTE, SECOND),
        13: ("Write Total (Bytes/sec)", BYTE, SECOND),
        14: ("% Linear Filtered", PERCENT, None),
        15: ("% Nearest Filtered", PERCENT, None),
        16: ("% Vertex Fetch Stall", PERCENT, None),
        17: ("Fragments Shaded / Second", None, SECOND),
        18: ("Secret Sauce", None, None),
    },
    "mali": {
        1: ("GPU active cycles", None, None),
        2: ("Output external read beats", None, None),
        3: ("Output external write beats", None, None),
        4: ("Fragment active cycles", None, None),
        5: ("Non-fragment active cycles", None, None),
    },
    "strange": {
        7: ("Warp Wobble", PERCENT, None),
        8: ("Warp Drift", None, None),
        9: ("Flux, filtered", None, None),
        20: ("Twin", None, None),
        21: ("Twin", None, None),
    },
    "none": {},
}


def dump(gpu, source="gpu.counters.lab", stages="gpu.renderstages.lab", version="Perfetto v56.0",
         system=SYSTEM, blocks=(), defaults=(), period=(None, None), names=None, globs=None,
         atrace=None, extra=None, second=None):
    """`blocks` holds (name, capacity, ids), `extra` more counters, `second` a (gpu, suffix)."""
    specs = [{1: id, 2: name, 7: top, 8: bottom, 9: int(id in defaults)}
             for id, (name, top, bottom) in {**GPUS[gpu], **(extra or {})}.items()]
    descriptor = {
        1: specs,
        2: [{1: i, 2: capacity, 3: name, 5: list(ids)}
            for i, (name, capacity, ids) in enumerate(blocks)],
        3: period[0], 4: period[1], 7: names, 8: globs,
    }
    categories = atrace and {1: [{1: name} for name in atrace]}
    sources = [{1: name, 8: categories if name == "linux.ftrace" else None} for name in system]
    sources += [{1: source, 5: descriptor if specs else None}] if source else []
    sources += [{1: stages}] if stages else []
    other = b""
    if second:
        names = [f"gpu.{kind}.{second[1]}" for kind in ("counters", "renderstages")]
        other = dump(second[0], *names, version=version, system=[])
    return pb.encode({1: [{1: 1, 2: "perfetto.traced_probes"}],
                      2: [{1: source, 2: 1} for source in sources], 3: 0, 5: version}) + other


if __name__ == "__main__":
    settings = dict(word.split("=", 1) for word in sys.argv[2:])
    values = {name: ast.literal_eval(text) for name, text in settings.items()}
    sys.stdout.buffer.write(dump(sys.argv[1], **values))
