"""How `audit -f` scales from 10,000 to 100,000 objects in a JSON dump, and what `learn` and YAML take beside it."""

import json
import os
import subprocess
import tempfile
import textwrap
import uuid

import yaml

from testbed.guard import BINARY
from tests.bench.figures import alternate, heading, ratio, row, spread, verdict

SIZES = (10_000, 100_000)
RUNS = 5
KINDS = [("example.com/v1", "Database"), ("apps/v1", "ReplicaSet")] + [("v1", "Pod")] * 6
KINDS += [("v1", "Secret"), ("v1", "PersistentVolumeClaim")]


def make_object(number):
    """Each ten objects are one application. One Secret in a hundred has a dead owner."""
    place = number % 10
    api_version, kind = KINDS[place]
    metadata = {
        "name": f"application-{number // 10}-{place}",
        "namespace": f"team-{number // 1000}",
        "uid": str(uuid.UUID(int=number)),
        "resourceVersion": str(number),
        "labels": {f"app.kubernetes.io/label-{index}": "value" for index in range(4)}
        | {"example.com/database": f"application-{number // 10}-0"},
    }
    if place > 0:
        parent = 1 if kind == "Pod" else 0
        uid = uuid.UUID(int=number - place + parent + (10**9 if number % 1000 == 8 else 0))
        name = f"application-{number // 10}-{parent}"
        owner = dict(zip(("apiVersion", "kind"), KINDS[parent], strict=True))
        metadata["ownerReferences"] = [owner | {"name": name, "uid": str(uid), "controller": True}]
    spec = {"containers": [{"name": "main", "env": [{"name": f"SETTING_{n}", "value": "x" * 20} for n in range(8)]}]}
    time_of = {"status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    status = {"conditions": [{"type": name, **time_of} for name in ("Ready", "Initialized", "Scheduled")]}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def write_dump(path, size):
    with path.open("w") as dump:
        dump.write('{\n"apiVersion": "v1",\n"items": [\n')
        for number in range(size):
            dump.write(("," if number else "") + json.dumps(make_object(number), indent=4) + "\n")
        dump.write('],\n"kind": "List"\n}\n')


def measure(dump, size, command=("audit", "-o", "json")):
    """Seconds of CPU, and the peak of resident memory in MB."""
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([BINARY, *command, "-f", dump], stdout=output)
        usage = os.wait4(child.pid, 0)[2]
        output.seek(0)
        if command[0] == "audit":
            assert len(json.load(output)["findings"]) == size // 1000
        else:
            assert f"# {size // 10} examples".encode() in output.read()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def audit(stage, _reviews):
    heading("`audit -f`", "10,000 objects, s", "100,000 objects, s", "ratio", "target", "peak memory, MB", "target")
    dumps = {size: stage.directory / f"dump-{size}.json" for size in SIZES}
    for size, dump in dumps.items():
        write_dump(dump, size)
    sides = {size: lambda size=size: measure(dumps[size], size) for size in SIZES}
    runs = alternate(RUNS, sides | {"learn": lambda: measure(dumps[SIZES[1]], SIZES[1], ["learn"])})
    learnt = runs.pop("learn")
    small, large = ([seconds for seconds, _ in results] for results in runs.values())
    peak = max(megabytes for _, megabytes in runs[SIZES[1]])
    memory = (f"{peak:.0f}", verdict("audit's memory", peak < 200, "under 200"))
    row(spread(small), spread(large), *ratio("audit", large, small, at_most=12), *memory)
    heading("`learn -f` on 100,000 objects", "", "learn", "learn / audit", "target")
    for index, unit in enumerate(("seconds", "peak memory, MB")):
        ours, theirs = ([result[index] for result in results] for results in (learnt, runs[SIZES[1]]))
        row(unit, spread(ours), *ratio(f"learn's {unit}", ours, theirs, at_most=2))


def write_yaml_dump(path, size):
    """As kubectl writes it, with the list's kind last. Only the metadata differs within a kind."""
    bodies = {}
    with path.open("w") as dump:
        dump.write("apiVersion: v1\nitems:\n")
        for number in range(size):
            obj = make_object(number)
            rest = {key: obj.pop(key) for key in ("spec", "status")}
            if obj["kind"] not in bodies:
                bodies[obj["kind"]] = textwrap.indent(yaml.safe_dump(rest), "  ")
            dump.write(yaml.dump([obj], Dumper=yaml.CSafeDumper) + bodies[obj["kind"]])
        dump.write("kind: List\n")


def as_yaml(stage, _reviews):
    size = 200_000
    heading("`audit -f` on 200,000 objects", "", "YAML", "JSON", "YAML / JSON", "target")
    dumps = {form: stage.directory / f"large.{form}" for form in ("yaml", "json")}
    write_yaml_dump(dumps["yaml"], size)
    write_dump(dumps["json"], size)
    row("file, MB", *(f"{dump.stat().st_size / 1e6:.0f}" for dump in dumps.values()), "", "")
    runs = alternate(3, {form: lambda dump=dump: measure(dump, size) for form, dump in dumps.items()})
    for index, (unit, target) in enumerate((("CPU, s", 3), ("peak memory, MB", 2))):
        sides = [[result[index] for result in results] for results in runs.values()]
        row(unit, *map(spread, sides), *ratio(f"YAML's {unit}", *sides, at_most=target))
