"""How `audit -f` scales from 10,000 to 100,000 objects in a JSON dump."""

import json
import os
import subprocess
import tempfile
import time
import uuid

from testbed.guard import BINARY
from tests.bench.figures import alternate, heading, ratio, row, spread, verdict

SIZES = (10_000, 100_000)
RUNS = 7
KINDS = [("apps/v1", "Deployment"), ("apps/v1", "ReplicaSet")] + [("v1", "Pod")] * 6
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
        "labels": {f"app.kubernetes.io/label-{index}": "value" for index in range(5)},
    }
    if place > 0:
        parent = 1 if kind == "Pod" else 0
        uid = uuid.UUID(int=number - place + parent + (10**9 if number % 1000 == 8 else 0))
        name = f"application-{number // 10}-{parent}"
        owner = {"apiVersion": "apps/v1", "kind": KINDS[parent][1], "name": name, "uid": str(uid), "controller": True}
        metadata["ownerReferences"] = [owner]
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


def measure(dump, size):
    """Seconds, and the peak of resident memory in MB."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen([BINARY, "audit", "-f", dump, "-o", "json"], stdout=output)
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - start
        output.seek(0)
        assert len(json.load(output)["findings"]) == size // 1000
    return seconds, usage.ru_maxrss * 1024 / 1e6


def audit(stage, _reviews):
    heading("`audit -f`", "10,000 objects, s", "100,000 objects, s", "ratio", "target", "peak memory, MB", "target")
    dumps = {size: stage.directory / f"dump-{size}.json" for size in SIZES}
    for size, dump in dumps.items():
        write_dump(dump, size)
    runs = alternate(RUNS, {size: lambda size=size: measure(dumps[size], size) for size in SIZES})
    small, large = ([seconds for seconds, _ in results] for results in runs.values())
    peak = max(megabytes for _, megabytes in runs[SIZES[1]])
    memory = (f"{peak:.0f}", verdict("audit's memory", peak < 200, "under 200"))
    row(spread(small), spread(large), *ratio("audit", large, small, at_most=12), *memory)
