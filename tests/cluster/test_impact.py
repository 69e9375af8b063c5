"""`impact` against the real garbage collector."""

import random

import pytest
from commands import failure, report
from guides import blocks

from testbed.crds import crd
from testbed.guard import ROOT, ownerguard
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new, owned_by, ref, volume
from testbed.processes import wait_for

pytestmark = pytest.mark.usefixtures("unguarded")

CASCADES = ["background", "foreground", "orphan"]


def impact(plane, target, *flags):
    return report("impact", target, "--kubeconfig", plane.kubeconfig, *flags, code=0)


def names(items):
    return {item["name"] for item in items}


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


def test_the_documented_tree_and_its_dot_come_from_a_dump():
    dump = ["-n", "shop", "-f", ROOT / "examples" / "dump.yaml"]
    tree = blocks("docs/dry-runs.md", "text")[0].split("\n", 1)[1]
    assert ownerguard("impact", "sts/db", *dump).stdout.startswith(tree)
    dot = ownerguard("impact", "statefulsets.v1.apps/db", *dump, "-o", "dot").stdout
    assert (dot.startswith("digraph impact {"), dot.count("n0 -> ")) == (True, 3)
    assert 'StatefulSet "other" was not found in namespace shop' in failure("impact", "sts/other", *dump)
    assert 'no kind called "stss"' in failure("impact", "stss/db", *dump)
