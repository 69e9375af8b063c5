"""Legitimate writes. None may be refused or warned about, whoever makes them."""

import pytest
from expect import logged, passes
from workloads import listed, pod, workload

from testbed import objects
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, new, owned_by, owners_of, ref, volume
from testbed.processes import wait_for

REPLICA_SET = ("apps/v1", "ReplicaSet")
POD = ("v1", "Pod")
CLAIM = ("v1", "PersistentVolumeClaim")


@pytest.fixture(autouse=True)
def nothing_to_complain_of(guard, ns):
    yield
    assert logged(guard, ns, mode="warn") + logged(guard, ns, mode="deny") == []
    assert guard.logged("lookup unknown", namespace=ns) == []


@pytest.mark.parametrize("cascade", ["Background", "Foreground"])
def test_a_rollout_and_its_cascading_deletion(api, ns, cascade):
    deployment = passes(api.create(workload("Deployment", ns, "web", replicas=2, strategy={"type": "Recreate"})))
    wait_for("the Pods", lambda: len(listed(api, POD, ns)) == 2)
    passes(api.patch(deployment, {"spec": {"template": {"metadata": {"labels": {"release": "2"}}}}}))
    wait_for("the rollout", lambda: [p["metadata"]["labels"].get("release") for p in listed(api, POD, ns)] == ["2"] * 2)
    passes(api.delete(deployment, propagationPolicy=cascade))
    wait_for("the cascade", lambda: not listed(api, POD, ns) and not listed(api, REPLICA_SET, ns))


def test_orphaning_and_later_adoption(api, ns):
    first = passes(api.create(workload("ReplicaSet", ns, "web")))
    wait_for("the Pod", lambda: listed(api, POD, ns))
    by_hand = passes(api.create(new(CONFIG_MAP, ns, "c", [ref(first)])))
    passes(api.delete(first, propagationPolicy="Orphan"))
    api.wait_until_gone(first)
    second = passes(api.create(workload("ReplicaSet", ns, "web")))
    passes(api.patch(by_hand, owned_by(ref(second))))
    uid = second["metadata"]["uid"]
    wait_for("adoption", lambda: [[o["uid"] for o in owners_of(p)] for p in listed(api, POD, ns)] == [[uid]])


def test_a_stateful_set_that_owns_its_volumes(api, ns):
    claim = {"metadata": {"name": "data"}, "spec": volume(ns, "data")["spec"]}
    retention = {"whenDeleted": "Delete"}
    spec = {"volumeClaimTemplates": [claim], "persistentVolumeClaimRetentionPolicy": retention}
    stateful_set = passes(api.create(workload("StatefulSet", ns, "db", **spec)))
    wait_for("an owned volume", lambda: any(owners_of(claim) for claim in listed(api, CLAIM, ns)))
    passes(api.delete(stateful_set))
    wait_for("the cascade", lambda: not listed(api, CLAIM, ns))


def test_an_owner_that_was_just_created_or_recreated(api, ns):
    for turn in range(60):
        owner = api.create(new(DATABASE, ns, "owner")).require()
        passes(api.create(new(CONFIG_MAP, ns, f"c-{turn}", [ref(owner)])))
        api.delete(owner).require()


def test_an_object_that_is_created_first_and_owned_later(api, ns):
    dependent = passes(api.create(new(CONFIG_MAP, ns, "c")))
    passes(api.patch(dependent, owned_by(ref(api.create(new(DATABASE, ns, "db")).require()))))


def test_many_owners_and_no_controller(api, ns):
    owners = [ref(api.create(new(DATABASE, ns, f"db-{n}")).require(), controller=False) for n in range(50)]
    passes(api.create(new(CONFIG_MAP, ns, "shared", owners)))


def test_a_volume_owned_by_a_pod(api, ns):
    passes(api.create(volume(ns, "scratch", [ref(api.create(pod(ns, "p")).require(), blockOwnerDeletion=True)])))


def test_a_cluster_scoped_owner(api, ns):
    passes(api.create(new(CONFIG_MAP, ns, "a", [ref(api.create(new(CLUSTER_ROLE, "", ns)).require())])))
    passes(api.create(new(CONFIG_MAP, ns, "b", [ref(api.get(new(NAMESPACE, "", ns)).require())])))


def test_deleting_a_namespace_with_faults_in_it(plane, api, exempt, ns):
    leak = ref(new(("example.com/v1", "Unknown"), ns, "x"))
    exempt.create(volume(ns, "data", [leak])).require()
    passes(api.delete(new(NAMESPACE, "", ns)))
    api.wait_until_gone(new(NAMESPACE, "", ns))


def test_clusterctl_move_rebuilds_references_with_new_uids(plane, api, ns):
    for namespace in (plane.namespace(f"{ns}-source"), ns):
        machine = passes(api.create(objects.machine(namespace, "m")))
        config = passes(api.create(objects.kubeadm_config(namespace, "m", [ref(machine, blockOwnerDeletion=True)])))
        secret = passes(api.create(objects.bootstrap_secret(namespace, "m", [ref(config, blockOwnerDeletion=True)])))
    assert plane.survives(secret)


def write_statuses(api, ns, *statuses, generation=1):
    database = api.create(new(DATABASE, ns, "db")).require()
    for replicas in range(1, generation):
        api.patch(database, {"spec": {"replicas": replicas}}).require()
    for status in statuses:
        passes(api.patch(database, {"status": status}, "status"))


def ready(generation, time):
    return {"type": "Ready", "status": "True", "observedGeneration": generation, "lastTransitionTime": time}


def test_a_restored_status(api, ns):
    fresh = {"observedGeneration": 1, "conditions": [ready(1, "2026-06-01T00:00:00Z")]}
    restored = {"observedGeneration": 40, "conditions": [ready(40, "2025-01-01T00:00:00Z")]}
    write_statuses(api, ns, fresh, restored, fresh)


def test_a_lagging_or_non_numeric_observed_generation(api, ns):
    write_statuses(api, ns, *({"observedGeneration": value} for value in (1, 2, "7f9c", "3", "2", 3)), generation=3)


def test_one_condition_type_in_two_lists(api, ns):
    lists = [{"name": n, "conditions": [ready(g, f"202{g}-01-01T00:00:00Z")]} for n, g in (("a", 2), ("b", 1))]
    write_statuses(api, ns, {"listeners": lists}, {"listeners": lists[::-1]}, {"listeners": lists[1:]}, generation=2)


def test_hundreds_of_status_writes_back_to_back(api, ns):
    database = api.create(new(DATABASE, ns, "db")).require()
    for count in range(400):
        database = passes(api.put(database | {"status": {"observedGeneration": 1, "count": count}}, "status"))
