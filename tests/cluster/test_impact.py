"""`impact` against the real garbage collector."""

import json
import random

import pytest
from commands import names, report
from workloads import POD_SPEC

from testbed.crds import crd
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new, owned_by, ref, volume
from testbed.processes import wait_for

pytestmark = pytest.mark.usefixtures("unguarded")

CASCADES = ["background", "foreground", "orphan"]


def impact(plane, target, *flags):
    return report("impact", target, "--kubeconfig", plane.kubeconfig, *flags, code=0)


def random_graph(api, ns, generator):
    """Any object may own any other that can name it, so there are shared owners and cycles. The first is the root."""
    nodes = []
    for number in range(generator.randint(6, 12)):
        kind = generator.choice([CONFIG_MAP, SECRET, DATABASE, CLUSTER_ROLE])
        nodes.append(api.create(new(kind, "" if kind == CLUSTER_ROLE else ns, f"{ns}-{number}")).require())
    nodes.sort(key=lambda node: node["kind"] != CLUSTER_ROLE[1])
    for position, node in enumerate(nodes):
        usable = [
            n for n in nodes if n is not node and ("namespace" in node["metadata"] or "namespace" not in n["metadata"])
        ]
        earlier = [n for n in usable if nodes.index(n) < position]
        chosen = generator.sample(earlier, min(len(earlier), generator.choice([1, 1, 1, 2])))
        chosen += [n for n in usable if n not in chosen and generator.random() < (0.04 if position else 0.15)]
        owners = [ref(n, controller=False, blockOwnerDeletion=generator.random() < 0.5) for n in chosen]
        api.patch(node, owned_by(*owners)).require()
    return nodes


@pytest.mark.parametrize("seed", range(60))
def test_it_agrees_with_the_garbage_collector_on_a_random_graph(plane, api, ns, seed):
    generator = random.Random(seed)
    nodes = random_graph(api, ns, generator)
    root, cascade = generator.choice(nodes[:3]), CASCADES[seed % 3]
    predicted = names(
        impact(plane, f"{root['kind']}/{root['metadata']['name']}", "-n", ns, "--cascade", cascade)["deleted"]
    )

    def gone():
        return {node["metadata"]["name"] for node in nodes if api.get(node).code == 404}

    plane.let_collector_run()
    api.delete(root, propagationPolicy=cascade.title()).require()
    wait_for(f"{predicted} to go", lambda: gone() >= predicted)
    survivors = [node for node in nodes if node["metadata"]["name"] not in predicted]
    assert not survivors or plane.survives(survivors[0])
    assert gone() == predicted
    assert [node for node in survivors if "deletionTimestamp" in api.get(node).require()["metadata"]] == []


def random_tree_with_habits(api, ns, generator, cascade):
    """Objects with an orphan finalizer, kinds that orphan by default, and a second owner that is already going."""
    going = new(CONFIG_MAP, ns, "going")
    going["metadata"]["finalizers"] = ["example.com/slow"]
    going = api.create(going).require()
    api.delete(going).require()
    nodes = []
    for number in range(generator.randint(5, 9)):
        pods = {"metadata": {"labels": {"app": str(number)}}, "spec": POD_SPEC | {"restartPolicy": "Never"}}
        job = new(("batch/v1", "Job"), ns, f"n{number}", spec={"suspend": True, "template": pods})
        replicas = new(("v1", "ReplicationController"), ns, f"n{number}", spec={"template": pods | {"spec": POD_SPEC}})
        node = generator.choice([job, replicas, new(CONFIG_MAP, ns, f"n{number}"), new(SECRET, ns, f"n{number}")])
        owners = [ref(generator.choice(nodes), controller=False, blockOwnerDeletion=True)] if nodes else []
        # In the foreground, the collector would delete it before the other owner has gone or after, as it happens.
        if nodes and cascade != "foreground" and generator.random() < 0.3:
            owners.append(ref(going, controller=False))
        node["metadata"] |= {"ownerReferences": owners, "finalizers": ["orphan"] * (generator.random() < 0.3)}
        nodes.append(api.create(node).require())
    return nodes, going


@pytest.mark.parametrize("seed", range(32))
def test_it_agrees_on_finalizers_defaults_and_owners_that_are_going(plane, api, ns, seed):
    cascade = [*CASCADES, "default"][seed % 4]
    nodes, going = random_tree_with_habits(api, ns, random.Random(seed), cascade)
    predicted = names(impact(plane, f"{nodes[0]['kind']}/n0", "-n", ns, "--cascade", cascade)["deleted"])

    def gone():
        return {node["metadata"]["name"] for node in nodes if api.get(node).code == 404}

    plane.let_collector_run()
    api.delete(nodes[0], **({} if cascade == "default" else {"propagationPolicy": cascade.title()})).require()
    api.wait_until_gone(nodes[0])
    plane.let_collector_run()
    plane.let_collector_run()
    api.patch(going, {"metadata": {"finalizers": None}}).require()
    wait_for(f"{predicted} to go", lambda: gone() >= predicted)
    plane.let_collector_run()
    plane.let_collector_run()
    assert gone() == predicted


@pytest.mark.parametrize("seed", range(12))
def test_with_a_kind_left_out_of_a_dump_what_goes_is_deleted_or_unknown(plane, api, ns, seed):
    nodes = [api.get(node).require() for node in random_graph(api, ns, random.Random(seed))]
    root = next(node for node in nodes if node["kind"] != DATABASE[1])
    target = [f"{root['kind']}/{root['metadata']['name']}", "-n", ns]
    given = [node for node in nodes if node["kind"] != DATABASE[1]]
    partial = report("impact", *target, "-f", "-", stdin=json.dumps(given), code=0)
    whole = impact(plane, *target)
    assert names(partial["deleted"]) <= names(whole["deleted"])
    assert not names(partial["survivors"]) & names(whole["deleted"])


def test_it_shows_survivors_finalizers_and_which_volumes_lose_their_data(plane, api, ns):
    owner, other = (api.create(new(DATABASE, ns, name)).require() for name in ("orders", "other"))
    api.create(new(SECRET, ns, "shared", [ref(owner), ref(other, controller=False)])).require()
    for policy in ("Delete", "Retain"):
        claim = volume(ns, policy.lower(), [ref(owner)])
        claim["spec"]["volumeName"] = f"{ns}-{policy.lower()}"
        spec = {
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "persistentVolumeReclaimPolicy": policy,
        }
        spec["csi"] = {"driver": "example.com", "volumeHandle": "h"}
        api.create(new(("v1", "PersistentVolume"), "", claim["spec"]["volumeName"], spec=spec)).require()
        api.create(claim).require()
    result = impact(plane, "databases.example.com/orders", "-n", ns)
    assert {item["name"]: item["finalizers"] for item in result["deleted"]} == {
        "orders": [],
        "delete": ["kubernetes.io/pvc-protection"],
        "retain": ["kubernetes.io/pvc-protection"],
    }
    assert [(item["name"], item["reason"]) for item in result["survivors"]] == [
        ("shared", 'also owned by Database "other"')
    ]
    assert {item["name"]: item["dataLost"] for item in result["volumes"]} == {"delete": True, "retain": False}
    assert impact(plane, "database/orders", "-n", ns, "--cascade=orphan")["volumes"] == []


def test_a_namespace_takes_its_contents_even_when_orphaning(plane, api, ns):
    namespace = api.get(new(NAMESPACE, "", ns)).require()
    inside = api.create(new(CONFIG_MAP, ns, "inside")).require()
    role = api.create(new(CLUSTER_ROLE, "", f"{ns}-role", [ref(namespace)])).require()
    assert names(impact(plane, f"ns/{ns}")["deleted"]) == {ns, "inside", f"{ns}-role"}
    assert names(impact(plane, f"ns/{ns}", "--cascade=orphan")["deleted"]) == {ns, "inside"}
    plane.let_collector_run()
    api.delete(namespace, propagationPolicy="Orphan").require()
    api.wait_until_gone(inside)
    assert plane.survives(role)


def test_a_crd_takes_its_resources_and_their_dependents(plane, api, ns):
    kind = ("impact.example.com/v1", "Gadget")
    api.create(crd(kind)).require()
    api.create(new(SECRET, ns, "s", [ref(api.create(new(kind, ns, "g")).require())])).require()
    assert names(impact(plane, "crd/gadgets.impact.example.com")["deleted"]) == {"gadgets.impact.example.com", "g", "s"}


def test_an_orphan_finalizer_or_an_unresolvable_owner_saves_a_dependent(plane, api, ns):
    root = api.create(new(CONFIG_MAP, ns, "root")).require()
    middle = new(CONFIG_MAP, ns, "middle", [ref(root)])
    middle["metadata"]["finalizers"] = ["orphan"]
    middle = api.create(middle).require()
    unserved = ref(root, kind="Unknown", uid="x", controller=False)
    saved = [
        api.create(new(SECRET, ns, n, o)).require() for n, o in (("a", [ref(middle)]), ("b", [ref(root), unserved]))
    ]
    assert names(impact(plane, "cm/root", "-n", ns)["deleted"]) == {"root", "middle"}
    plane.let_collector_run()
    api.delete(root).require()
    api.wait_until_gone(middle)
    assert all(plane.survives(obj) for obj in saved)
