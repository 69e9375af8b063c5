"""What is called protected is not erased. Loss is judged by a file that the real volume controller would remove."""

import os
import subprocess

import pytest
from chart import succeeded
from commands import report
from expect import passes, refused, warns
from guides import blocks
from policy_files import policy, rule, saved
from protection import is_by_backstop, label, server_down, stored, try_delete
from workloads import listed, pod, running_set, scale

from testbed.crds import crd
from testbed.disks import NO_TRASH
from testbed.objects import CLAIM, NAMESPACE, new, owned_by, owners_of, protect, ref
from testbed.processes import tool, wait_for

AUTOSCALER = "system:serviceaccount:kube-system:horizontal-pod-autoscaler"


@pytest.fixture
def guard(cluster):
    """The trash would keep these disks whether or not protection works."""
    return cluster.guarded(NO_TRASH)


def exposed(plane, ns, *arguments):
    return report("exposure", *arguments, "-n", ns, "--kubeconfig", plane.kubeconfig)["exposed"]


def test_an_unprotected_scale_down_is_told_and_erases_the_disks(guard, disks, plane, api, ns):
    stateful_set, made = running_set(disks, ns)
    assert [[threat["refused"] for threat in one["scaledAwayBy"]] for one in exposed(plane, ns)] == [[False]] * 3
    warns(reply := scale(api, stateful_set, 1), "delete-loses-data")
    assert '2 bound claims (2Gi: "data-db-1", "data-db-2")' in reply.warnings[0]
    for disk in made[1:]:
        disks.wait_until_erased(disk)
    assert disks.are_kept(made[0])
    passes(scale(api, stateful_set, 2))


@pytest.mark.parametrize("retention", [{}, {"whenDeleted": "Delete"}], ids=["unowned", "owned"])
def test_no_scale_down_erases_a_disk_in_a_protected_namespace(guard, disks, plane, api, ns, retention):
    label(api, new(NAMESPACE, "", ns), "volumes").require()
    stateful_set, made = running_set(disks, ns, **retention)
    [threat] = exposed(plane, ns)[2]["scaledAwayBy"]
    assert (threat["name"], threat["refused"], threat["backstop"]) == ("db", True, False)

    scaled = plane.kubectl("scale", "statefulset/db", "-n", ns, "--replicas=0")
    assert (scaled.returncode, '"data-db-0" (and 2 more)' in scaled.stderr) == (1, True), scaled.stderr
    refused(scale(api, stateful_set, 2, ""), "protected")
    refused(api.patch(stateful_set, {"spec": {"ordinals": {"start": 1}}}), "protected")
    for controller in (AUTOSCALER, "system:kube-controller-manager"):
        refused(scale(api.acting_as(controller, "system:masters"), stateful_set, 2), "protected")
    assert disks.are_kept(*made)

    label(api, made[2].claim, "false").require()
    warns(scale(api, stateful_set, 2), "delete-loses-data")
    disks.wait_until_erased(made[2])
    passes(scale(api, stateful_set, 3))
    assert disks.are_kept(*made[:2], disks.fill(new(CLAIM, ns, "data-db-2")))


def test_the_advice_lets_a_set_with_a_labelled_claim_shrink_and_grow_again(guard, disks, api, ns):
    stateful_set, made = running_set(disks, ns, 2)
    label(api, made[1].claim).require()
    assert "whenScaled to Retain" in refused(scale(api, stateful_set, 1), "protected")
    retention = {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Retain"}}
    passes(api.patch(stateful_set, {"spec": retention}))
    both = {"replicas": 1, "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}
    refused(api.patch(stateful_set, {"spec": both}), "protected")
    for replicas in (0, 2):
        passes(scale(api, stateful_set, replicas))
        wait_for("the pods", lambda n=replicas: len(listed(api, ("v1", "Pod"), ns)) == n)
    assert disks.are_kept(*made)


def test_a_claim_that_has_another_owner_outlives_a_scale_down(guard, disks, api, ns, owner):
    stateful_set, [disk] = running_set(disks, ns, 1)
    api.patch(disk.claim, owned_by(ref(owner, controller=False))).require()
    label(api, disk.claim).require()
    passes(scale(api, stateful_set, 0))
    wait_for("the pod to go", lambda: not listed(api, ("v1", "Pod"), ns))
    assert disks.are_kept(disk)


def test_a_policy_lets_only_its_operator_scale_a_claim_away(cluster, disks, api, ns, tmp_path):
    protecting = policy("data", rule(CLAIM, {"namespaces": [ns]}, protect={"exceptBy": {"users": ["operator"]}}))
    cluster.guarded(NO_TRASH, "--policies", saved(tmp_path / "policies.yaml", protecting))
    stateful_set, [disk] = running_set(disks, ns, 1)
    refused(scale(api, stateful_set, 0), "data")
    scale(api.acting_as("operator", "system:masters"), stateful_set, 0).require()
    disks.wait_until_erased(disk)


def without_labels(api, obj):
    sent = api.get(obj).require()
    del sent["metadata"]["labels"]
    return sent


def test_a_held_claim_outlives_an_operator_that_resets_its_labels(guard, disks, api, exempt, ns, owner):
    disk = disks.create(ns, "data", [ref(owner)], protect("yes"))
    exempt.delete(owner).require()
    for subresource in ("", "status"):
        kept = warns(api.put(without_labels(api, disk.claim), subresource), "protected")
        assert kept["metadata"]["labels"] == protect("yes")
    relabelled = api.patch(disk.claim, {"metadata": {"labels": protect(None) | {"a": "b"}}})
    assert warns(relabelled, "protected")["metadata"]["labels"] == protect("yes") | {"a": "b"}
    assert disks.are_kept(disk)
    assert "has been waiting" in label(api, disk.claim, "false").warnings[0]
    disks.wait_until_erased(disk)


def test_with_the_server_down_the_label_cannot_be_dropped(unguarded, disks, plane, api, ns, owner, fresh):
    disk = disks.create(ns, "data", [ref(owner)], protect())
    with server_down(plane, fresh / "ca.crt", NO_TRASH):
        api.delete(owner).require()
        for subresource in ("", "status"):
            assert is_by_backstop(api.put(without_labels(api, disk.claim), subresource))
        passes(api.patch(disk.claim, {"metadata": {"labels": {"a": "b"}}}))
        assert disks.are_kept(disk)
        passes(label(api, disk.claim, "false"))
        disks.wait_until_erased(disk)


@pytest.mark.parametrize("value", ["volumes", "volume"])
def test_a_pod_as_second_owner_leaves_a_claim_protected(guard, disks, api, exempt, ns, owner, value):
    passes(label(api, new(NAMESPACE, "", ns), value))
    worker = stored(api, pod(ns, "worker"))
    disk = disks.create(ns, "data", [ref(owner), ref(worker, controller=False)])
    scratch = disks.create(ns, "worker-scratch", [ref(worker)])
    assert is_by_backstop(try_delete(exempt, disk.claim))
    passes(api.delete(worker))
    disks.wait_until_erased(scratch)
    refused(api.delete(owner), "protected")
    assert disks.are_kept(disk)


OLD_REFERENCES = [{"uid": "of-an-earlier-claim"}, {"uid": None}, {"name": "other"}, None]


@pytest.mark.parametrize("labelled", ["claim", "volume"])
def test_a_volume_cannot_be_taken_from_a_protected_claim(guard, disks, api, ns, labelled):
    disk = disks.create(ns, "data")
    label(api, getattr(disk, labelled)).require()
    for reference in OLD_REFERENCES:
        refused(api.patch(disk.volume, {"spec": {"claimRef": reference}}), "protected")
    refused(api.delete(disk.volume), "protected")
    passes(api.patch(disk.volume, {"spec": {"claimRef": {"resourceVersion": "1"}, "mountOptions": ["ro"]}}))
    for reclaim_policy in ("Retain", "Delete"):
        passes(api.patch(disk.volume, {"spec": {"persistentVolumeReclaimPolicy": reclaim_policy}}))
    assert disks.are_kept(disk)


def test_an_old_manifest_of_an_unprotected_volume_is_told_and_erases_the_disk(guard, disks, api, ns):
    disk = disks.create(ns, "data")
    warns(try_delete(api, disk.volume), "delete-loses-data")
    warns(api.patch(disk.volume, {"spec": {"claimRef": OLD_REFERENCES[0]}}), "delete-loses-data")
    disks.wait_until_erased(disk)


def test_a_protected_volume_that_was_retained_is_not_erased_by_its_old_policy(guard, disks, api, ns):
    disk = disks.create(ns, "data")
    passes(api.patch(disk.volume, {"spec": {"persistentVolumeReclaimPolicy": "Retain"}}))
    label(api, disk.volume).require()
    passes(api.delete(disk.claim))
    api.wait_until_gone(disk.claim)
    erase = {"spec": {"persistentVolumeReclaimPolicy": "Delete"}}
    refused(api.patch(disk.volume, erase), "protected")
    assert disks.are_kept(disk)
    label(api, disk.volume, "false").require()
    passes(api.patch(disk.volume, erase))
    disks.wait_until_erased(disk)


def test_an_unbound_copy_of_a_claim_takes_no_volume(guard, disks, plane, api, ns, owner):
    disk = disks.create(ns, "data")
    label(api, disk.volume).require()
    copy = stored(api, new(CLAIM, ns, "copy", [ref(owner)], spec=disk.claim["spec"]))
    assert [one["name"] for one in exposed(plane, ns)] == ["data"]
    assert report("impact", "database.example.com/orders", "-n", ns, "--kubeconfig", plane.kubeconfig)["volumes"] == []
    passes(api.delete(owner))
    api.wait_until_gone(copy)
    assert disks.are_kept(disk)


def test_kubernetes_ignores_orphaning_for_a_crd_and_so_do_we(guard, disks, plane, api, exempt, ns):
    definition = crd((f"{ns}.example.com/v1", "Gadget"))
    plane.install([definition])
    disk = disks.create(ns, "data", [ref(api.get(definition).require())], protect())
    for cascade in ("Background", "Orphan"):
        assert "orphan" not in refused(try_delete(api, definition, cascade), "protected")
    label(api, disk.claim, "false").require()
    exempt.delete(definition, propagationPolicy="Orphan").require()
    disks.wait_until_erased(disk)


def follow_runbook(plane, tmp_path, word, **variables):
    [commands] = [commands for commands in blocks("docs/runbook.md", "sh") if word in commands]
    environment = {"PATH": os.environ["PATH"], "KUBECONFIG": plane.kubeconfig, "HOME": tmp_path} | variables
    succeeded(subprocess.run([tool("bash"), "-ec", commands], env=environment, capture_output=True, text=True))


def test_the_runbook_rescues_a_held_claim(unguarded, disks, plane, api, ns, owner, fresh, tmp_path):
    disk = disks.create(ns, "data", [ref(owner)], protect())
    with server_down(plane, fresh / "ca.crt", NO_TRASH):
        api.delete(owner).require()
        follow_runbook(plane, tmp_path, "Retain", NS=ns, CLAIM="data")
        assert (owners_of(api.get(disk.claim).require()), exposed(plane, ns, "--held")) == ([], [])
        label(api, disk.claim, "false").require()
        assert plane.survives(disk.claim) and disks.are_kept(disk)


def test_the_runbook_moves_a_disk_out_of_a_deleted_namespace_past_a_stranger(
    unguarded, disks, plane, api, ns, fresh, tmp_path
):
    disk = disks.create(ns, "data", labels=protect())
    name = disk.volume["metadata"]["name"]
    with server_down(plane, fresh / "ca.crt", NO_TRASH):
        api.delete(new(NAMESPACE, "", ns)).require()
        follow_runbook(plane, tmp_path, "Retain", NS=ns, CLAIM="data")
        label(api, disk.claim, "false").require()
        api.wait_until_gone(new(NAMESPACE, "", ns))
    follow_runbook(plane, tmp_path, "claimRef", VOLUME=name)
    wait_for("the volume to be available", lambda: api.get(disk.volume).body["status"]["phase"] == "Available")
    assert disks.create("default", f"stranger-{ns}").file != disk.file
    again = disks.create(plane.namespace(ns), "data")
    assert (again.claim["spec"]["volumeName"], again.file) == (name, disk.file)
