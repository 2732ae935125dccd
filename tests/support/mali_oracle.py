"""Checks every Mali mapping on every product against Arm's own XML, read and evaluated here.

Each product gets a synthetic trace of only its raw hardware counters.
"""
import glob
import json
import os
import random
import re
import xml.etree.ElementTree as xml

import gpu_cases

CONSTANTS = {"mali.bus_bytes": ("MALI_CONFIG_EXT_BUS_BYTE_SIZE", 32),
             "mali.shader_cores": ("MALI_CONFIG_SHADER_CORE_COUNT", 7),
             "mali.l2_slices": ("MALI_CONFIG_L2_CACHE_COUNT", 3)}
FLAGS = [word for name, (_, value) in CONSTANTS.items() for word in ("--const", f"{name}={value}")]


def load(pattern, section):
    paths = sorted(glob.glob(os.path.join(os.environ["ROOT"], pattern)))
    return [entry for path in paths for entry in json.load(open(path))[section]]


def read_products():
    """{product: {MachineName: {field: text}}}"""
    products = {}
    for path in sorted(glob.glob(os.environ["SHARED"] + "/data/mali/arm/counterinfo/*.xml")):
        for info in xml.parse(path).getroot():
            fields = {child.tag: " ".join((child.text or "").split()) for child in info}
            for gpu in info.find("SupportedGPUs"):
                products.setdefault(gpu.text, {})[fields["MachineName"]] = fields
    return products


def evaluate(formula, counters, raw, seconds):
    """In base units, with a percentage as a fraction. KeyError when the product lacks a counter."""
    known = {"dt": seconds, "MALI_CONFIG_TIME_SPAN": seconds, **dict(CONSTANTS.values()), **raw}

    def native(name):
        return known[name] if name in known else run(counters[name]["Equation"], native)

    def base(name):
        return native(name) / (100 if counters.get(name, {}).get("Units") == "percent" else 1)

    def run(text, value_of):
        names = re.findall(r"\b(?:dt|M[aA]\w+)", text)
        return eval(text, {name: value_of(name) for name in names})

    for name, (arms_name, _) in CONSTANTS.items():
        formula = formula.replace(name, arms_name)
    return run(formula.replace("[%]", " / 100"), base)


def check(product, counters):
    numbers = random.Random(product)
    raw = [{key: numbers.randrange(1000, 9000) for key, fields in counters.items()
            if "SourceName" in fields} for _ in range(2)]
    gpu_cases.write({counters[key]["HumanName"]: [sample[key] for sample in raw] for key in raw[0]})
    units = {metric["name"]: metric["unit"] for metric in load("catalog/metrics/gpu-*", "metrics")}
    ranks = ["exact", "approximate", "proxy"]
    wanted = {}
    for mapping in sorted(load("vendors/mali/mappings/*", "mappings"),
                          key=lambda mapping: ranks.index(mapping["fidelity"])):
        if product not in mapping.get("gpus", [product]) or "producers" in mapping:
            continue
        scale = 100 if units[mapping["metric"]] == "%" else 1
        try:
            values = [scale * evaluate(mapping["formula"], counters, sample, seconds)
                      for sample, seconds in zip(raw, (0.002, 0.005))]
        except KeyError:
            continue
        wanted.setdefault(mapping["metric"], values)
    assert len(wanted) >= 50, (product, len(wanted))
    gpu_cases.expect(wanted, *FLAGS, "--device", "Mali G1-Pro" if product == "Mali G1" else product)

    # Without the GPU's name there may be fewer metrics, but none may be different.
    unnamed = {name: values for name, values in gpu_cases.export(*FLAGS).items() if name in units}
    assert len(unnamed) >= 40, (product, len(unnamed))
    for name, values in unnamed.items():
        assert gpu_cases.same(values, wanted.get(name, [])), (product, name, values)
    print(product, len(wanted), "metrics;", len(unnamed), "without --device")


PRODUCTS = read_products()
assert len(PRODUCTS) == 13
for item in PRODUCTS.items():
    check(*item)
