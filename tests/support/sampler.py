"""Synthetic GPUs for the stand-in drivers (tests/lab/drivers), and the sampler's stream.

usage: sampler.py GPU ROOT [SETTING...]   writes that GPU's device node under ROOT
       sampler.py <STREAM                 prints each record as a line
"""
import os
import sys

import pb

KINDS = ["", "driver", "chip", "constant", "slots", "file", "sample", "error", "end",
         "request", "gpu", "counter", "file_counter"]
MAGIC = b"cbridge sampler 1\n"

# Rates are per microsecond. Mali's places are from Arm's hardwarelayout files, and Adreno's from
# kgsl's msm_kgsl.h and Mesa's register XML.
KGSL_BUS = ["slots 13 4", "held 13 34", "held 13 35", "held 13 46", "held 13 47",
            "rate 13 34 40", "rate 13 35 60", "rate 13 46 10", "rate 13 47 15"]
GPUS = {
    # A job manager with vinstr, and three cores with holes between them.
    "g78": ["id 0x90020000", "version 11 31", "cores 0x15", "slices 2", "bus_bits_log2 7",
            "rate 0 6 600",  # GPU_ACTIVE
            "rate 0 10 450",  # JS0_ACTIVE
            "rate 3 26 300",  # EXEC_CORE_ACTIVE
            "rate 2 32 50",  # L2_EXT_READ_BEATS
            "rate 2 47 20"],  # L2_EXT_WRITE_BEATS
    # CSF with kinstr_prfcnt.
    "g710": ["id 0xa0020000", "version 1 32", "cores 0x110055", "slices 4", "bus_bits_log2 8",
             "rate 0 4 800",  # GPU_ACTIVE
             "rate 3 26 600", "rate 2 32 25", "rate 2 47 10"],
    "660": ["id 0x06060001", *KGSL_BUS, "slots 10 24", "held 0 0",
            "rate 0 0 500", "rate 0 2 400",  # CP: always, busy
            "rate 10 0 900",  # SP: busy
            "rate 10 74 300", "rate 10 76 100"],  # SP: fragment and vertex shaders working
    "740": ["id 0x43050a01", *KGSL_BUS, "slots 10 24", "slots 1 4", "held 0 0",
            "rate 0 0 680", "rate 1 6 340",  # CP: always; RBBM: status masked
            "rate 10 0 2448",  # SP: busy
            "rate 10 74 800", "rate 10 78 100",  # SP: fragment with compute, and compute
            "rate 10 76 120", "rate 49 76 80"],  # vertex, in SP and BV_SP
}


def write_node(gpu, root, settings=()):
    """Of two settings for one thing, the stand-in takes the first."""
    os.makedirs(root + "/dev", exist_ok=True)
    with open(root + ("/dev/mali0" if gpu[0] == "g" else "/dev/kgsl-3d0"), "w") as node:
        node.write("".join(line + "\n" for line in [*settings, *GPUS[gpu]]))


def checksum(body):
    total = 0x811C9DC5
    for byte in body:
        total = (total ^ byte) * 0x01000193 & 0xFFFFFFFF
    return total.to_bytes(4, "little")


def record(kind, *numbers, text=""):
    body = b"".join(map(pb.varint, [KINDS.index(kind), len(numbers), *numbers])) + text.encode()
    return len(body).to_bytes(2, "little") + body + checksum(body)


def request(producer, gpu, period_ns, names):
    """How the host starts a file, for counters that need no shift."""
    return (MAGIC + record("request", period_ns, text=producer) + record("gpu", text=gpu)
            + b"".join(record("counter", 0, text=name) for name in names))


def sample(start_ns, end_ns, *values, boottime_ahead_ns=0, loss=0):
    return record("sample", loss, start_ns, end_ns, end_ns, end_ns + boottime_ahead_ns, *values)


def records(stream):
    """Yields (kind, numbers, text)."""
    while head := stream.read(2):
        body = stream.read(int.from_bytes(head, "little"))
        assert stream.read(4) == checksum(body)
        numbers, at = [], 0
        while len(numbers) < 2 or len(numbers) < 2 + numbers[1]:
            end = next(i for i in range(at, len(body)) if body[i] < 128) + 1
            numbers.append(sum((byte & 127) << 7 * i for i, byte in enumerate(body[at:end])))
            at = end
        yield KINDS[numbers[0]], numbers[2:], body[at:].decode()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_node(sys.argv[1], sys.argv[2], sys.argv[3:])
    else:
        for kind, numbers, text in records(sys.stdin.buffer):
            print(kind, *numbers, *text.split())
