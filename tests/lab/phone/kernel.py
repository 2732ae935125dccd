"""A kernel's ftrace, with synthetic values. /lab/faults/ftrace holds, for each event that is not to
work, a line such as "failed power/gpu_frequency" or "unknown kgsl/gpu_frequency"."""
import pb
from producer import Producer, read, ticks

PERIOD_NS = 50_000_000
APP_UID = 10123


def events(at):
    return {"power/gpu_frequency": {332: {1: 0, 2: 500_000}},
            "power/gpu_work_period": {488: {1: 0, 2: APP_UID, 3: at - PERIOD_NS, 4: at,
                                            5: PERIOD_NS * 40 // 100}},
            "gpu_mem/gpu_mem_total": {340: {1: 0, 2: 0, 3: 64 << 20}}}


def start(config):
    asked = [name.decode() for name in pb.decode(config[100][0]).get(1, [])]
    broken = {name: why for why, name in map(str.split, read("/lab/faults/ftrace").splitlines())}
    passed = ticks(PERIOD_NS)
    first = [{34: {1: 1, 6: [name for name in asked if broken.get(name) == "unknown"],
                   7: [name for name in asked if broken.get(name) == "failed"]}}]

    def due():
        packets = first + [{1: {1: 0, 2: [{1: at, 2: 1, **event}
                                          for name, event in events(at).items()
                                          if name in asked and name not in broken]}}
                           for at in passed()]
        first.clear()
        return packets

    return due


Producer({"linux.ftrace": start, "lab.kernel": None}).run()
