"""Reads Arm's and Mesa's files and the fact sheets without cbridge, to give expected values."""
import collections
import csv
import glob
import json
import os
import subprocess
import xml.etree.ElementTree as ElementTree

SHARED = os.environ["SHARED"]


def _text(element):
    return " ".join(element.text.split())


def counters():
    """One dict per entry of Arm's database, with its GPUs and hardware names as lists."""
    for path in sorted(glob.glob(f"{SHARED}/data/mali/arm/counterinfo/*.xml")):
        for info in ElementTree.parse(path).getroot():
            entry = {field.tag: _text(field) for field in info if field.text}
            entry["gpus"] = [_text(gpu) for gpu in info.find("SupportedGPUs")]
            entry["sources"] = [_text(field) for field in info if field.tag.startswith("Source")]
            yield entry


def products():
    """{product name: database key}"""
    root = ElementTree.parse(f"{SHARED}/data/mali/arm/Mali-ProductInfo.xml").getroot()
    return {_text(name): _text(product.find("DatabaseKey"))
            for product in root for name in product.findall("Name")}


def panfrost_events():
    for path in sorted(glob.glob(f"{SHARED}/data/mali/panfrost/*.xml")):
        yield from (event.attrib for event in ElementTree.parse(path).iter("event"))


def fact_sheet(name):
    with open(f"{SHARED}/facts/{name}.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def keys_by_name():
    """{name: the keys that it must find}, for every Mali name in the inputs."""
    names = collections.defaultdict(set)
    for entry in counters():
        column = f"Mali {entry['GroupName']}:{entry['GroupHumanName']}"
        for name in (entry["MachineName"], entry["HumanName"], column, *entry["sources"]):
            names[name].add(entry["MachineName"])
    for row in fact_sheet("mali-name-history"):
        names[row["old_human_name"]].add(row["machine_name"])
    for name in [row["name"] for row in fact_sheet("mali-ids") if row["name"]] + [
            event[field] for event in panfrost_events() for field in ("name", "counter")]:
        names.setdefault(name, set())
    return names


def catalog(*words):
    """The counters that a `catalog` command prints."""
    command = [os.environ["CBRIDGE"], "catalog", *words, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["counters"]
