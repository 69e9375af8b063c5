"""Under the chart's defaults and with no label, a delete can be undone. Loss is judged by a file on a real volume."""

import json
import os
import pty
import re
import subprocess
import time

import pytest
import yaml
from chart import helm, succeeded
from commands import report
from expect import passes, refused, warns
from guides import blocks
from protection import is_by_backstop, label, stored, try_delete
from trash import HOUR, LABEL, RECORD, annotated, name_of, seconds, with_policy
from workloads import listed, pod, running_set, scale

from testbed.crds import crd
from testbed.guard import BINARY, ROOT, ownerguard
from testbed.objects import CLAIM, NAMESPACE, NOTE, VOLUME, new, owners_of, ref
from testbed.processes import tool, wait_for

PLANE = "trash"
LABELS = {"app": "db", "operator.example.com/instance": "1"}


def delete_claim(trash, ns):
    disk = trash.create(ns, "d" * 253, labels=LABELS, annotations={"operator.example.com/serial": "7"})
    return disk, trash.api.delete(disk.claim)


def delete_stateful_set(trash, ns):
    stateful_set, [disk] = running_set(trash.disks, ns, 1, whenDeleted="Delete")
    wait_for("the claim's owner", lambda: owners_of(trash.api.get(disk.claim).body))
    trash.api.catch_up(disk.claim)
    return disk, trash.api.delete(stateful_set)


def scale_away(trash, ns):
    stateful_set, [disk] = running_set(trash.disks, ns, 1)
    return disk, scale(trash.api, stateful_set, 0)


def delete_custom_resource(trash, ns):
    note = stored(trash.api, new(NOTE, ns, "orders"))
    return trash.disks.create(ns, "data", [ref(note)], LABELS), trash.api.delete(note)


def delete_namespace(trash, ns):
    return trash.disks.create(ns, "data", labels=LABELS), trash.api.delete(new(NAMESPACE, "", ns))


def delete_definition(trash, ns):
    """The last, as no Note can be made after it."""
    disk = trash.disks.create(ns, "data", [ref(stored(trash.api, new(NOTE, ns, "orders")))], LABELS)
    return disk, trash.api.delete(crd(NOTE))


@pytest.mark.parametrize(
    ("delete", "deleted_with"),
    [
        (delete_claim, None),
        (delete_stateful_set, "StatefulSet/db"),
        (scale_away, "StatefulSet/db"),
        (delete_custom_resource, "Note/orders"),
        (delete_namespace, "Namespace/{ns}"),
        (delete_definition, "CustomResourceDefinition/notes.example.com"),
    ],
)
def test_each_way_to_lose_a_claim_is_told_listed_and_undone(trash, api, ns, delete, deleted_with):
    disk, reply = delete(trash, ns)
    warns(reply, "delete-loses-data")
    [warning] = reply.warnings
    trash.wait_until_inside(disk)
    if delete is delete_namespace:
        api.wait_until_gone(new(NAMESPACE, "", ns))
    wait_for("who deleted it", lambda: trash.record(disk).get("deletedBy") == "admin")
    entry = trash.entry(disk)
    assert (entry["claim"], entry["size"], entry["deletedBy"]) == (name_of(disk.claim), "1Gi", "admin")
    assert entry["deletedWith"] == (deleted_with and deleted_with.format(ns=ns))
    assert 0 <= seconds(entry["expiresAt"]) - seconds(re.search(r"until (\S+Z)", warning)[1]) < 60
    assert HOUR <= trash.kept_for(disk) < HOUR + 60
    [event] = wait_for("the Event", lambda: trash.events(disk))
    assert (event["reason"], f"trash restore pv/{entry['name']}" in event["message"]) == ("Trashed", True)

    if delete is delete_definition:
        # Of another namespace, a message gives no names.
        assert warning.endswith("see `ownerguard trash`")
        succeeded(trash.run("restore", "--all", "-n", ns))
    else:
        trash.follow(warning)
    claim = trash.require_restored(disk)
    assert (claim["metadata"]["labels"], owners_of(claim)) == (disk.claim["metadata"]["labels"], [])
    assert claim["metadata"]["annotations"].get("operator.example.com/serial") == ("7" if not deleted_with else None)
    assert trash.listed(ns) == []
    assert "already" in succeeded(trash.run("restore", name_of(disk.claim), "-n", ns))


def test_an_uninstalled_chart_adopts_its_restored_claim(trash, disks, plane, ns, tmp_path):
    (tmp_path / "db" / "templates").mkdir(parents=True)
    (tmp_path / "db" / "Chart.yaml").write_text("{apiVersion: v2, name: db, version: 1.0.0}")
    (tmp_path / "db" / "templates" / "claim.yaml").write_text(yaml.dump(disks.claim(ns, "data")))
    where = (f"--kubeconfig={plane.kubeconfig}", f"--namespace={ns}")
    succeeded(helm(tmp_path, "install", "db", tmp_path / "db", *where))
    disk = disks.fill(new(CLAIM, ns, "data"))
    uninstalled = helm(tmp_path, "uninstall", "db", *where)
    assert f"ownerguard trash restore data -n {ns}" in succeeded(uninstalled) + uninstalled.stderr
    trash.wait_until_inside(disk)
    succeeded(trash.run("restore", "data", "-n", ns))
    succeeded(helm(tmp_path, "install", "db", tmp_path / "db", *where))
    trash.require_restored(disk)


def dump_of(obj):
    """As people save one to apply it later."""
    kept = {k: v for k, v in obj["metadata"].items() if k in ("name", "namespace", "labels", "annotations")}
    return obj | {"metadata": kept}


def test_an_old_manifest_over_a_live_volume_erases_nothing_however_long_the_claim_is_lost(trash, disks, api, ns):
    api.patch(new(NAMESPACE, "", ns), annotated(keep_for="1s")).require()
    disk = disks.create(ns, "data", labels=LABELS)
    reply = api.patch(disk.volume, {"spec": {"claimRef": {"uid": "of-an-earlier-claim"}}})
    warns(reply, "delete-loses-data")
    trash.wait_until_inside(disk)
    disks.wait_until_erased(trash.throw_away(disks.create(ns, "later")))
    assert (trash.entry(disk)["expiresAt"], trash.entry(disk)["reason"]) == (None, 'the claim "data" asks for it')
    assert "Delete that claim first" in trash.run("purge", "data", "-n", ns, "--yes").stderr
    trash.follow(reply.warnings[0])
    assert trash.require_restored(disk)["metadata"]["uid"] == disk.claim["metadata"]["uid"]


@pytest.mark.parametrize("verb", ["apply", "replace"])
def test_a_dump_that_is_applied_after_the_delete_erases_nothing(trash, disks, plane, ns, verb):
    disk = trash.throw_away(disks.create(ns, "data"))
    applied = plane.kubectl(verb, "-f", "-", stdin=json.dumps(dump_of(disk.volume)))
    assert "this volume stays Retain" in succeeded(applied) + applied.stderr
    succeeded(plane.kubectl("apply", "-f", "-", stdin=json.dumps(dump_of(disk.claim))))
    assert disks.are_kept(disk)
    succeeded(trash.run("restore", "data", "-n", ns))
    assert trash.api.get(disk.claim).body["status"]["phase"] == "Bound"
    assert trash.volume(disk)["spec"]["persistentVolumeReclaimPolicy"] == "Delete"


def test_a_dump_of_claim_and_volume_is_applied_to_a_cluster_that_has_neither(trash, disks, api, ns):
    disk = disks.create(ns, "data")
    api.patch(disk.volume, with_policy("Retain")).require()
    for obj in (disk.claim, disk.volume):
        api.delete(obj).require()
        api.wait_until_gone(obj)
    api.create(dump_of(disk.claim)).require()
    disk.volume = api.create(dump_of(disk.volume)).require()
    trash.wait_until_inside(disk)
    succeeded(trash.run("restore", "data", "-n", ns))
    trash.require_restored(disk)


def test_a_volume_is_looked_at_under_another_name_and_then_given_its_own(trash, disks, plane, api, ns):
    disk = disks.create(ns, "data", labels=LABELS)
    label(api, disk.claim, "false").require()
    trash.throw_away(disk)
    elsewhere = plane.namespace(f"{ns}-look")
    succeeded(trash.run("restore", "data", "-n", ns, "--to", f"{elsewhere}/look"))
    disk.claim = trash.require_restored(disk, elsewhere, "look")
    trash.throw_away(disk)
    succeeded(trash.run("restore", f"pv/{name_of(disk.volume)}", "--to", f"{ns}/data"))
    assert trash.require_restored(disk, ns, "data")["metadata"]["labels"] == LABELS


def test_replace_puts_the_old_disk_under_a_stateful_set_that_has_made_an_empty_one(trash, disks, api, ns):
    stateful_set, [disk] = running_set(disks, ns, 1)
    scale(api, stateful_set, 0).require()
    trash.wait_until_inside(disk)
    scale(api, stateful_set, 1).require()
    empty = disks.fill(disk.claim)
    [first_pod] = wait_for("the Pod", lambda: listed(api, ("v1", "Pod"), ns))
    assert empty.file != disk.file

    restore = ("restore", "data-db-0", "-n", ns)
    for flags, advice in [((), "--replace deletes"), (("--replace",), "add --yes")]:
        stopped = trash.run(*restore, *flags)
        assert (stopped.returncode, advice in stopped.stderr, "1 Pod (db-0)" in stopped.stderr) == (2, True, True)
    label(api, empty.claim).require()
    assert "ownerguard protected" in trash.run(*restore, "--replace", "--yes").stderr
    assert trash.entry(disk)["expiresAt"] and trash.volume(empty)["spec"] == empty.volume["spec"]
    label(api, empty.claim, "false").require()

    succeeded(trash.run(*restore, "--replace", "--yes"))
    trash.require_restored(disk)
    [second_pod] = wait_for("the new Pod", lambda: listed(api, ("v1", "Pod"), ns))
    assert second_pod["metadata"]["uid"] != first_pod["metadata"]["uid"]
    wait_for("the empty one's expiry", lambda: trash.record(empty)["expiresAt"])
    assert "already" in succeeded(trash.run(*restore, "--replace", "--yes"))
    trash.require_restored(disk)
    assert disks.are_kept(empty)


def answering(trash, answer, *arguments):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    try:
        return subprocess.run([BINARY, "trash", *arguments, trash.flag], stdin=theirs, capture_output=True, timeout=60)
    finally:
        os.close(ours)
        os.close(theirs)


def test_of_several_volumes_none_is_guessed_and_purge_asks_first(trash, disks, ns):
    first, second = (trash.throw_away(disks.create(ns, "data")) for _ in range(2))
    for command in ("restore", "purge"):
        stopped = trash.run(command, "data", "-n", ns, "--yes")
        assert stopped.returncode == 2 and all(name_of(disk.volume) in stopped.stderr for disk in (first, second))
    table = succeeded(trash.run("-n", ns)).splitlines()
    assert [table[0].split()[:2], table[1].split()[:3], table[3]] == [
        ["NAMESPACE", "CLAIM"],
        [ns, "data", "1Gi"],
        "2 volumes (2Gi) in the trash.",
    ]
    purge = ("purge", f"pv/{name_of(first.volume)}")
    assert "add --yes" in trash.run(*purge).stderr
    assert "of the namespace default" in trash.run(*purge, "-n", "default", "--yes").stderr
    assert answering(trash, b"\n", *purge).returncode == 2
    assert disks.are_kept(first, second)
    assert answering(trash, b"y\n", *purge).returncode == 0
    disks.wait_until_erased(first)
    succeeded(trash.run("restore", "data", "-n", ns))
    trash.require_restored(second)
    assert "no volume" in trash.run("purge", "data", "-n", ns, "--yes").stderr


def test_annotations_say_how_long_and_then_the_disk_is_erased(trash, disks, api, ns):
    long, capped, bad = (trash.create(ns, f"c{n}", text) for n, text in enumerate(["100h", "9000h", "7d"]))
    at_once, inherited = trash.create(ns, "at-once", "0"), trash.create(ns, "inherited")
    warns(api.patch(bad.claim, annotated(keep_for="8d")), "keep-for-ineffective")
    for disk in (long, capped, bad):
        trash.throw_away(disk)
    for disk, hours in ((long, 100), (capped, 720), (bad, 1)):
        assert 0 <= trash.kept_for(disk) - hours * HOUR < 60
    [event] = wait_for("the Event", lambda: trash.events(bad))
    assert (event["type"], '"8d", which is no duration' in event["message"]) == ("Warning", True)
    passes(api.delete(at_once.claim))
    disks.wait_until_erased(at_once)

    # The Namespace goes too, and still has its say.
    passes(api.patch(new(NAMESPACE, "", ns), annotated(keep_for="3s")))
    api.delete(new(NAMESPACE, "", ns)).require()
    trash.wait_until_inside(inherited)
    expiry = seconds(trash.record(inherited)["expiresAt"])
    assert 3 <= expiry - seconds(trash.record(inherited)["deletedAt"]) < 60
    disks.wait_until_erased(inherited)
    assert time.time() >= expiry
    assert disks.are_kept(long, capped, bad)


def test_a_storage_class_may_ask_for_more_than_a_claim(trash, disks, api, ns):
    storage = disks.storage_class(ns)
    storage["metadata"] |= annotated(keep_for="9000h")["metadata"]
    passes(api.create(storage))
    claim = disks.claim(ns, "data")
    claim["spec"]["storageClassName"] = ns
    assert 0 <= trash.kept_for(trash.throw_away(disks.fill(stored(api, claim)))) - 9000 * HOUR < 60


def test_scratch_and_local_volumes_go_at_once(trash, disks, api, ns):
    worker = stored(api, pod(ns, "worker"))
    scratch, other = (disks.create(ns, name, [ref(worker)]) for name in ("worker-cache", "data-worker"))
    passes(api.delete(worker))
    disks.wait_until_erased(scratch)
    trash.wait_until_inside(other)

    claim = disks.claim(ns, "local")
    claim["spec"] |= {"storageClassName": "", "volumeName": ns}
    nodes = {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]}}
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "local": {"path": "/a"}}
    local = new(VOLUME, "", ns, spec=spec | {"nodeAffinity": nodes} | with_policy("Delete")["spec"])
    # Kubernetes leaves the erasing to whichever provisioner is named.
    local["metadata"]["annotations"] = {"pv.kubernetes.io/provisioned-by": "example.com/local"}
    api.create(local).require()
    api.create(claim).require()
    wait_for("the binding", lambda: api.get(claim).body["status"]["phase"] == "Bound")
    passes(api.delete(claim))
    wait_for("the release", lambda: api.get(local).body["status"]["phase"] == "Released")
    assert api.get(local).body["spec"]["persistentVolumeReclaimPolicy"] == "Delete"


def outlast_expiry(trash, ns, *kept):
    """Whether they outlast a volume that is thrown away now, under their Namespace's annotation."""
    trash.disks.wait_until_erased(trash.throw_away(trash.disks.create(ns, "marker")))
    return trash.disks.are_kept(*kept)


@pytest.fixture
def brief(api, ns):
    """A namespace whose volumes expire at once."""
    api.patch(new(NAMESPACE, "", ns), annotated(keep_for="1s")).require()
    return ns


def test_a_live_volume_and_one_that_a_user_has_retained_are_not_touched(trash, disks, api, brief):
    tried, protected, retained, rescued = (disks.create(brief, name) for name in ("a", "b", "c", "d"))
    warns(try_delete(api, tried.claim), "delete-loses-data")
    assert api.delete(tried.claim, preconditions={"resourceVersion": "1"}).code == 409
    label(api, protected.volume).require()
    refused(api.delete(protected.claim), "protected")
    before = [trash.volume(disk) for disk in (tried, protected)]
    api.patch(retained.volume, with_policy("Retain")).require()
    passes(api.delete(retained.claim))

    # Its owner sees the claim terminating, and saves the disk as Kubernetes' manual says.
    api.patch(rescued.claim, {"metadata": {"finalizers": ["example.com/mounted"]}}).require()
    api.delete(rescued.claim).require()
    wait_for("the note", lambda: trash.record(rescued))
    assert trash.volume(rescued)["spec"] == rescued.volume["spec"]
    api.patch(rescued.volume, with_policy("Retain")).require()
    api.patch(rescued.claim, {"metadata": {"finalizers": None}}).require()

    assert outlast_expiry(trash, brief, tried, protected, retained, rescued)
    assert [trash.volume(disk) for disk in (tried, protected)] == before
    assert trash.listed(brief) == []


def test_what_is_edited_by_hand_is_kept_and_reported_until_it_is_purged(chart, trash, disks, api, ns):
    edits = {
        "reserved": {"spec": {"claimRef": {"uid": None, "resourceVersion": None}}},
        "garbled": annotated(record="{"),
        "later-format": annotated(record='{"format":2}'),
        "unrecorded": annotated(record=None),
        "protected": {"metadata": {"labels": {"ownerguard.dev/protect": "true"}}},
        "unlabelled": {"metadata": {"labels": {LABEL: None}}},
        "asked-for": {},
    }
    made = {name: disks.create(ns, name) for name in edits}
    for name, disk in made.items():
        trash.throw_away(disk)
        if name == "asked-for":
            asking = disks.claim(ns, "other-name")
            asking["spec"]["volumeName"] = name_of(disk.volume)
            stored(api, asking)
        overdue = annotated(record=json.dumps(trash.record(disk) | {"expiresAt": "2020-01-01T00:00:00Z"}))
        edit = edits[name] | {"metadata": overdue["metadata"] | edits[name].get("metadata", {})}
        api.patch(disk.volume, edit).require()
    for name in ("reserved", "garbled", "later-format", "unrecorded", "protected"):
        wait_for("the report", lambda n=name: "TrashDoesNotExpire" in [e["reason"] for e in trash.events(made[n])])
    wait_for("the metric", lambda: all(one.gauge("trash_unexpiring_volumes") >= 6 for one in chart.pods))
    assert disks.are_kept(*made.values())
    assert {one["claim"]: one["expiresAt"] for one in trash.listed(ns)} == dict.fromkeys(edits.keys() - {"unlabelled"})
    assert RECORD in trash.entry(made["garbled"])["reason"]

    assert "keeps the reclaim policy Retain" in succeeded(trash.run("restore", "garbled", "-n", ns))
    assert api.get(made["garbled"].claim).body["status"]["phase"] == "Bound"
    purged = trash.run("purge", "--all", "-n", ns, "--yes")
    assert (purged.returncode, purged.stderr.count("is not purged")) == (2, 2), purged.stderr
    for name in ("reserved", "later-format", "unrecorded"):
        disks.wait_until_erased(made[name])
    assert disks.are_kept(*(made[name] for name in ("garbled", "protected", "unlabelled", "asked-for")))


def test_a_volume_that_was_deleted_before_its_claim_keeps_its_record(trash, disks, api, ns):
    restored, expiring = trash.create(ns, "restored"), trash.create(ns, "expiring", "2s")
    for disk in (restored, expiring):
        warns(api.delete(disk.volume), "delete-loses-data")
        api.delete(disk.claim).require()
        trash.wait_until_inside(disk, "Bound")
    # As with no trash, Kubernetes 1.30 drops such a volume and leaves its disk.
    api.wait_until_gone(expiring.volume)
    assert "goes when the claim does" in succeeded(trash.run("restore", "restored", "-n", ns))
    trash.require_restored(restored)


def test_a_volume_that_is_pointed_at_a_claim_bound_elsewhere_goes_to_no_stranger(trash, disks, api, ns):
    disk, other = disks.create(ns, "data"), disks.create(ns, "other")
    api.patch(disk.volume, {"spec": {"claimRef": {"name": "other", "uid": other.claim["metadata"]["uid"]}}}).require()
    trash.wait_until_inside(disk, "Bound")
    assert disks.create("default", f"stranger-{ns}").file != disk.file
    succeeded(trash.run("restore", f"pv/{name_of(disk.volume)}", "--to", "data"))
    trash.require_restored(disk)


def test_the_commands_say_what_the_trash_keeps(trash, disks, plane, api, ns, owner):
    kept, retained = (disks.create(ns, name, [ref(owner)]) for name in ("kept", "retained"))
    trash.create(ns, "lost", "0", ownerReferences=[ref(owner)])
    api.patch(retained.volume, with_policy("Retain")).require()
    [warning] = try_delete(api, owner).warnings
    assert '("lost"), with the data and' in warning.replace("1Gi: ", "")
    assert re.search(r'"kept"\), whose disk the trash keeps until .* trash restore kept -n', warning)

    arguments = ("database.example.com/orders", "-n", ns, trash.flag)
    volumes = {one["name"]: (one["dataLost"], one["trashSeconds"]) for one in report("impact", *arguments)["volumes"]}
    assert volumes == {"kept": (True, HOUR), "retained": (False, 0), "lost": (True, 0)}
    tree = succeeded(ownerguard("impact", *arguments))
    assert f"[in the trash for 1h: PersistentVolume {name_of(kept.volume)}" in tree
    assert "Volumes that lose their data: 1. In the trash: 1." in tree
    exposure = succeeded(ownerguard("exposure", "-n", ns, trash.flag))
    for name, fate in (
        ("kept", "in the trash for 1h"),
        ("retained", "its volume is retained"),
        ("lost", "DESTROYS it"),
    ):
        assert f"delete PersistentVolumeClaim {ns}/{name}: {fate}\n" in exposure
    assert "trash" not in succeeded(ownerguard("exposure", "-n", ns, trash.flag, "--observe")).replace(ns, "")


def test_the_role_can_take_the_steps_of_the_trash_and_no_others(chart, trash, disks, api, ns):
    server = api.acting_as(f"system:serviceaccount:{chart.ns}:ownerguard")
    live, retained, trashed = (disks.create(ns, name) for name in ("live", "retained", "trashed"))
    api.patch(retained.volume, with_policy("Retain")).require()
    trash.throw_away(trashed)
    into_the_trash = with_policy("Retain") | {"metadata": {"labels": {LABEL: "true"}}}
    source = "csi" if "csi" in live.volume["spec"] else "hostPath"
    assert server.patch(live.volume, {"spec": {source: {"path": "/etc", "volumeHandle": "other"}}}).code in (403, 422)
    for patch in (
        {"spec": {"claimRef": {"uid": "dead"}}},
        {"spec": {"claimRef": {"name": "other"}}},
        {"spec": {"claimRef": None}},
        {"spec": {"mountOptions": ["ro"]}},
        {"spec": {"capacity": {"storage": "2Gi"}}},
        {"spec": {"storageClassName": "other"}},
        {"metadata": {"finalizers": None}},
        {"metadata": {"labels": {"ownerguard.dev/protect": "false"}}},
        {"metadata": {"annotations": {"pv.kubernetes.io/provisioned-by": None}}},
        {"metadata": {"annotations": {"a": "b"}}},
    ):
        for disk in (live, trashed):
            assert is_by_backstop(server.patch(disk.volume, patch, dryRun="All")), patch
    assert server.patch(live.volume, {"metadata": {"ownerReferences": [ref(new(NAMESPACE, "", "a"))]}}).code == 403
    assert is_by_backstop(server.patch(live.volume, with_policy("Retain")))
    for patch in (with_policy("Delete"), into_the_trash):
        assert is_by_backstop(server.patch(retained.volume, patch))
    assert server.patch(live.volume, {"status": {"phase": "Released"}}, "status").code == 403
    assert server.delete(live.volume).code == 403
    server.patch(live.volume, into_the_trash).require()
    assert is_by_backstop(server.patch(live.volume, with_policy("Delete")))
    assert disks.are_kept(live, retained, trashed)


def test_the_guide_works_as_written(trash, disks, plane, api, tmp_path):
    _, [disk] = running_set(disks, plane.namespace("shop"), 1, whenDeleted="Delete")
    wait_for("the claim's owner", lambda: owners_of(api.get(disk.claim).body))
    api.catch_up(disk.claim)
    environment = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "KUBECONFIG": plane.kubeconfig, "HOME": tmp_path}

    def shape(text):
        return re.sub(r"pvc-[-0-9a-f]+|\d{4}-\S+?Z", "_", text).split()

    for block in blocks("docs/trash.md", "console"):
        command, expected = block.removeprefix("$ ").split("\n", 1)
        shell = [tool("bash"), "-ec", f"exec 2>&1; {command}"]
        output = subprocess.run(shell, env=environment, stdout=subprocess.PIPE, text=True, timeout=60).stdout
        assert shape(output) == shape(expected)
        if "kubectl" in command:
            wait_for("who deleted it", lambda: trash.record(disk).get("deletedWith"))
            trash.wait_until_inside(disk)
    trash.require_restored(disk)


def test_a_record_of_format_1_is_listed_and_restored(trash, disks, api, ns):
    disk = trash.throw_away(disks.create(ns, "data"))
    text = (ROOT / "tests/fixtures/0.3.0/trash-record.json").read_text().strip()
    identity = {"VOLUME-UID": disk.volume["metadata"]["uid"], "CLAIM-UID": disk.claim["metadata"]["uid"], "shop": ns}
    for placeholder, value in identity.items():
        text = text.replace(placeholder, value)
    api.patch(disk.volume, annotated(record=text)).require()
    entry = trash.entry(disk)
    assert [entry[key] for key in ("deletedAt", "deletedBy", "deletedWith", "expiresAt")] == [
        "2026-12-31T12:00:00Z",
        "admin",
        "StatefulSet/db",
        "2099-01-01T00:00:00Z",
    ]
    succeeded(trash.run("restore", "data", "-n", ns))
    assert api.get(disk.claim).body["metadata"]["labels"] == {"app": "db"}
    assert trash.volume(disk)["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
