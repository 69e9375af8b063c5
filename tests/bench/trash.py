"""What the trash costs: a large delete, a volume's writes, and a full trash."""

import concurrent.futures
import contextlib
import json
import time

from testbed.admission_policies import wait_for_admission_policies
from testbed.api import create_at_once
from testbed.disks import NO_TRASH, VOLUME_CONTROLLERS, Disks
from testbed.guard import ROOT, sum_of
from testbed.objects import NAMESPACE, bind, new
from testbed.processes import wait_for
from tests.bench.figures import alternate, heading, ratio, row, spread, verdict
from tests.bench.recording import LABELS

# With Kubernetes' own interval, as every look at a volume that waits at the gate is a write.
CONTROLLERS = VOLUME_CONTROLLERS | {"pvclaimbinder-sync-period": "15s"}
CLAIMS, VOLUMES, PAGE = 500, 5000, 100


def requests(api, verb, resource):
    return sum_of(api.request("GET", "/metrics").text, "apiserver_request_total", verb=verb, resource=resource)


def slowly(probe):
    """Asks twice a second, so that asking takes little of the CPU."""
    return lambda: probe() or time.sleep(0.5)


def listed(api, path, **query):
    return api.request("GET", f"/api/v1/{path}", **query).require()["items"]


def deleting(stage):
    api, plane = stage.api, stage.plane
    disks = Disks(plane)
    targets = {
        "on": stage.guard("trash-on"),
        "off": stage.guard("trash-off", NO_TRASH),
    }
    # Its sweep would take part.
    stage.ours.process.stop()
    writes = []

    def delete_namespace(side):
        ns = plane.namespace(f"{side}-{time.time_ns()}")
        api.patch(new(NAMESPACE, "", ns), {"metadata": {"annotations": {"ownerguard.dev/keep-for": "30s"}}}).require()
        create_at_once(api, [disks.claim(ns, f"data-{number}", labels=LABELS) for number in range(CLAIMS)], 4)
        claims = f"namespaces/{ns}/persistentvolumeclaims"
        wait_for("the disks", slowly(lambda: all(c["status"]["phase"] == "Bound" for c in listed(api, claims))), 300)
        with targets[side].guard.registered(plane, "Ignore", "--timeout=2"):
            wait_for_admission_policies(api)
            patches, began = requests(api, "PATCH", "persistentvolumes"), time.perf_counter()
            events = len(listed(api, "events", fieldSelector="source=ownerguard"))
            api.delete(new(NAMESPACE, "", ns)).require()
            wait_for("the Namespace to go", lambda: api.get(new(NAMESPACE, "", ns)).code == 404, 300)
            took = time.perf_counter() - began
            wait_for("the disks to be erased", slowly(lambda: not listed(api, "persistentvolumes", limit="1")), 300)
        events = len(listed(api, "events", fieldSelector="source=ownerguard")) - events
        assert events == (CLAIMS if side == "on" else 0)
        writes.append((requests(api, "PATCH", "persistentvolumes") - patches + events) / CLAIMS)
        return took

    on, off = alternate(3, {side: lambda side=side: delete_namespace(side) for side in targets}).values()
    heading(f"Deleting a Namespace with {CLAIMS} claims, in s", "trash on", "trash off", "ratio", "target")
    row(spread(on), spread(off), *ratio("Namespace with the trash", on, off, at_most=1.2))
    heading("Our patches and Events in a volume's life", "in the worst round", "target")
    row(f"{max(writes):.2f}", verdict("writes for a volume", max(writes) <= 4, "at most 4"))


def throw_away(api, numbers):
    """As the server would have."""
    record = json.loads((ROOT / "tests/fixtures/0.3.0/trash-record.json").read_text())
    with contextlib.closing(api.connection):
        for number in numbers:
            volume = bind(Disks.claim("shop", f"data-{number}"), "Retain")
            volume["spec"]["claimRef"]["uid"] = f"uid-{number}"
            volume["metadata"]["labels"] = {"ownerguard.dev/trashed": "true"}
            volume = api.create(volume).require()
            record["claim"]["metadata"] |= volume["spec"]["claimRef"] | {"labels": LABELS}
            record["volumeUid"] = volume["metadata"]["uid"]
            volume["metadata"]["annotations"] = {"ownerguard.dev/trash-record": json.dumps(record)}
            api.put(volume).require()


def full(stage):
    api = stage.api
    stage.ours.process.stop()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(throw_away, [api.acting_as() for _ in range(4)], [range(n, VOLUMES, 4) for n in range(4)]))
    target = stage.guard("full-trash")
    wait_for("the first sweep", lambda: target.guard.gauge("trash_volumes") == VOLUMES)
    pages, cpu = requests(api, "LIST", "persistentvolumes"), target.cpu_seconds()
    time.sleep(120)
    wait_for(
        "the sweep to end", slowly(lambda: (requests(api, "LIST", "persistentvolumes") - pages) % (VOLUMES / PAGE) == 0)
    )
    lists = (requests(api, "LIST", "persistentvolumes") - pages) / (VOLUMES / PAGE) / 2
    assert target.guard.gauge("trash_unexpiring_volumes") == 0
    memory = target.megabytes("VmHWM")
    columns = (
        "peak memory, MB",
        "target",
        f"lists of volumes a minute, in pages of {PAGE}",
        "target",
        "CPU, s a minute",
    )
    heading(f"An idle replica with {VOLUMES:,} volumes in the trash", *columns)
    row(
        f"{memory:.1f}",
        verdict("memory with a full trash", memory < 40, "under 40"),
        f"{lists:.1f}",
        verdict("lists with a full trash", lists <= 1, "at most 1"),
        f"{(target.cpu_seconds() - cpu) / 2:.2f}",
    )
