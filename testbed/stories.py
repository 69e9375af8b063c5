"""The demo's stories. Each makes the same writes whoever guards the cluster, and reports what it then reads back."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from testbed import objects
from testbed.api import Object, Reply
from testbed.control_plane import ControlPlane
from testbed.disks import Disks
from testbed.guard import ownerguard
from testbed.objects import CLICKHOUSE, DATABASE, clickhouse_labels, new, owners_of, ref, volume
from testbed.processes import wait_for


@dataclass
class Outcome:
    summary: str
    reply: Reply  # To the write that the story is about.


@dataclass
class Story:
    title: str
    play: Callable[[ControlPlane, str], Outcome]


STORIES: list[Story] = []


def story(title: str) -> Callable[[Callable[[ControlPlane, str], Outcome]], None]:
    return lambda play: STORIES.append(Story(title, play))


def verdict(reply: Reply) -> str:
    return "stored" if reply.ok else f"refused ({reply.code})"


def fate(plane: ControlPlane, obj: Object) -> str:
    return "kept" if plane.survives(obj) else "DELETED"


def controller_kinds(obj: Object) -> str:
    return " and ".join(owner["kind"] for owner in owners_of(obj) if owner.get("controller"))


@story("A database is deleted by mistake, and has no label")
def undone_delete(plane: ControlPlane, ns: str) -> Outcome:
    with contextlib.closing(Disks(plane)) as disks:
        database = plane.api.create(new(DATABASE, ns, "shop")).require()
        disk = disks.create(ns, "shop-data", [ref(database)])
        disk.file.write_text("order 1\norder 2\norder 3\n")
        reply = plane.api.delete(database)
        plane.api.wait_until_gone(disk.claim)

        def has_settled() -> bool:
            return not disk.file.exists() or "ownerguard.dev/trashed" in plane.api.get(disk.volume).text

        wait_for("the disk to be erased or kept", has_settled)
        restored = ownerguard("trash", "restore", "shop-data", "-n", ns, f"--kubeconfig={plane.kubeconfig}")
        if restored.returncode != 0:
            return Outcome(f"deleted; its disk is {'kept' if disk.file.exists() else 'ERASED'}", reply)
        rows = disks.find(disk.claim).file.read_text().splitlines()
        return Outcome(f"deleted; `ownerguard trash restore` brings back its {len(rows)} rows", reply)


@story("A database is deleted by mistake; its volume has the label ownerguard.dev/protect")
def deleted_database(plane: ControlPlane, ns: str) -> Outcome:
    database = plane.api.create(new(DATABASE, ns, "accounts")).require()
    claim = plane.api.create(volume(ns, "accounts-data", [ref(database)], objects.protect())).require()
    plane.api.catch_up(claim)
    reply = plane.api.delete(database)
    return Outcome(f"{'deleted' if reply.ok else verdict(reply)}; the volume is {fate(plane, claim)}", reply)


@story("Cluster API: a bootstrap Secret is sent with two controllers")
def two_controllers(plane: ControlPlane, ns: str) -> Outcome:
    machine = plane.api.create(objects.machine(ns, "node-1")).require()
    config = plane.api.create(objects.kubeadm_config(ns, "node-1", [ref(machine)])).require()
    reply = plane.api.create(objects.bootstrap_secret(ns, "node-1", [ref(machine), ref(config)]))
    result = f"controlled by the {controller_kinds(reply.body)}" if reply.ok else "so the node never boots"
    return Outcome(f"{verdict(reply)}, {result}", reply)


@story("A volume is applied from a dump, with its owner's old UID")
def restored_volume(plane: ControlPlane, ns: str) -> Outcome:
    backed_up = plane.api.create(new(DATABASE, ns, "orders")).require()
    plane.api.delete(backed_up).require()
    plane.api.create(new(DATABASE, ns, "orders")).require()
    reply = plane.api.create(volume(ns, "orders-data", [ref(backed_up)]))
    result = f"then {fate(plane, reply.body)} by the garbage collector" if reply.ok else "so the restore can be fixed"
    return Outcome(f"{verdict(reply)}, {result}", reply)


@story("ClickHouse: an installation goes; its Delete volume had no owner, its Retain volume had one")
def reclaim_policies(plane: ControlPlane, ns: str) -> Outcome:
    installation = plane.api.create(new(CLICKHOUSE, ns, "events", spec={})).require()
    scratch = plane.api.create(volume(ns, "scratch", [], clickhouse_labels(installation, "Delete"))).require()
    reply = plane.api.create(volume(ns, "archive", [ref(installation)], clickhouse_labels(installation, "Retain")))
    plane.api.delete(installation).require()
    scratch_fate = "left behind" if plane.survives(scratch) else "deleted"
    return Outcome(f"Delete volume {scratch_fate}, Retain volume {fate(plane, reply.require())}", reply)


def overtaken_read(plane: ControlPlane, ns: str, name: str) -> Object:
    """Returns a read at generation 1, after another writer has reported on generation 2."""
    database = plane.api.create(new(DATABASE, ns, name, spec={"replicas": 1})).require()
    plane.api.patch(database, {"spec": {"replicas": 3}}).require()
    newer = {"status": {"observedGeneration": 2, "phase": "Ready"}}
    plane.api.patch(database, newer, "status", fieldManager="new-leader").require()
    return database


def stored_status(plane: ControlPlane, obj: Object) -> str:
    status = plane.api.get(obj).require()["status"]
    return f"status is {status['phase']} at generation {status['observedGeneration']}"


STALE_STATUS = {"status": {"observedGeneration": 1, "phase": "Creating"}}


@story("A status is PUT from a stale read")
def stale_put(plane: ControlPlane, ns: str) -> Outcome:
    stale = overtaken_read(plane, ns, "billing")
    reply = plane.api.put(stale | STALE_STATUS, "status")
    explained = "names the other writer" if "new-leader" in reply.text else "no word of who won"
    return Outcome(f"{verdict(reply)}, {explained}; {stored_status(plane, stale)}", reply)


@story("A status is patched from a stale read")
def stale_patch(plane: ControlPlane, ns: str) -> Outcome:
    stale = overtaken_read(plane, ns, "ledger")
    reply = plane.api.patch(stale, STALE_STATUS, "status")
    return Outcome(f"{verdict(reply)}; {stored_status(plane, stale)}", reply)


@story("KubeBlocks: a ConfigMap is annotated while its old owner still controls it")
def superseded_owner(plane: ControlPlane, ns: str) -> Outcome:
    old_owner = plane.api.create(objects.kubeblocks_owner(objects.CONFIGURATION, ns)).require()
    config = plane.api.create(objects.kubeblocks_config_map(ns, [ref(old_owner)])).require()
    plane.api.create(objects.kubeblocks_owner(objects.COMPONENT_PARAMETER, ns)).require()
    reply = plane.api.patch(config, {"metadata": {"annotations": {"touched": "true"}}})
    return Outcome(f"{verdict(reply)}, controlled by the {controller_kinds(reply.require())}", reply)


@story("Percona: an old status is written under a fresh resourceVersion")
def old_copy(plane: ControlPlane, ns: str) -> Outcome:
    old = {"conditions": [objects.condition("Ready", "False")]}
    newer = [objects.condition(kind, time="2026-01-01T10:05:00Z") for kind in ("Ready", "InnoDBClusterBootstrapped")]
    mysql = plane.api.create(new(objects.PERCONA, ns, "mysql")).require()
    fresh = plane.api.patch(mysql, {"status": {"conditions": newer}}, "status").require()
    reply = plane.api.put(fresh | {"status": old}, "status")
    kept = newer[1] in plane.api.get(mysql).require()["status"]["conditions"]
    return Outcome(f"{verdict(reply)}; InnoDBClusterBootstrapped is {'kept' if kept else 'LOST'}", reply)


@story("Dell CSM: a status says 10 node pods available of 7 desired")
def miscount(plane: ControlPlane, ns: str) -> Outcome:
    driver = plane.api.create(new(objects.STORAGE_MODULE, ns, "powerflex")).require()
    reply = plane.api.patch(driver, {"status": {"state": "Failed", "nodeStatus": objects.pod_counts(10, 7)}}, "status")
    return Outcome(
        f"{verdict(reply)} {'with a warning that names the miscount' if reply.warnings else 'in silence'}", reply
    )
