"""Protection against the real garbage collector, on seeded random graphs."""

import random

import pytest
from commands import report
from protection import label, server_down, stored, try_delete

from testbed.objects import (
    CLUSTER_ROLE,
    CONFIG_MAP,
    DATABASE,
    NAMESPACE,
    SECRET,
    TENANT,
    new,
    owned_by,
    protect,
    ref,
    volume,
)

CASCADES = ["Background", "Foreground", "Orphan"]


def random_graph(api, ns, chance, with_namespace=False):
    """Returns the objects, owners first, and those of them that are protected."""
    nodes = [
        stored(api, new(kind, "", ns)) for kind in (TENANT, CLUSTER_ROLE) if with_namespace or chance.random() < 0.5
    ]
    if with_namespace:
        owners = [ref(owner, controller=False) for owner in chance.sample(nodes, chance.choice([1, 1, 2]))]
        api.catch_up(api.patch(new(NAMESPACE, "", ns), owned_by(*owners)).require())
    protected, count = [], chance.randint(5, 9)
    for number in range(count):
        chosen = chance.sample(nodes, min(len(nodes), chance.choice([1, 1, 1, 2])))
        owners = [ref(owner, controller=False, blockOwnerDeletion=True) for owner in chosen]
        data = [volume(ns, f"n{number}", owners), new(SECRET, ns, f"n{number}", owners)]
        others = [new(kind, ns, f"n{number}", owners) for kind in (CONFIG_MAP, DATABASE)]
        node = chance.choice(data + others * (number < count - 1))
        is_protected = node in data and (chance.random() < 0.3 or number == count - 1)
        node["metadata"]["labels"] = protect() if is_protected else {}
        nodes.append(stored(api, node))
        protected += nodes[-1:] * is_protected
    return nodes, protected


def survivors(plane, nodes):
    """Once the collector has come to rest."""
    before = None
    for _ in range(50):
        plane.let_collector_run()
        plane.let_collector_run()
        now = [
            (reply.body["metadata"].get("resourceVersion"), reply.ok and "deletionTimestamp" not in reply.text)
            for reply in map(plane.api.get, nodes)
        ]
        if now == before:
            return [node for node, (_, is_alive) in zip(nodes, now, strict=True) if is_alive]
        before = now
    raise TimeoutError("the collector did not come to rest")


@pytest.mark.parametrize("seed", range(66))
def test_a_delete_is_refused_exactly_when_kubernetes_would_destroy_something_protected(guard, plane, api, ns, seed):
    chance = random.Random(seed)
    nodes, protected = random_graph(api, ns, chance, with_namespace=seed >= 60)
    root, cascade = chance.choice(nodes[: 2 if seed >= 60 else 4]), CASCADES[seed % 3]
    reply = try_delete(api, root, cascade)
    assert (reply.code in (200, 202, 403), reply.warnings) == (True, []), reply
    target = f"{protected[-1]['kind']}/{protected[-1]['metadata']['name']}"
    [exposed] = report("exposure", target, "-n", ns, "--kubeconfig", plane.kubeconfig, code=0)["exposed"]

    # With nothing protected, Kubernetes is alone.
    for node in protected:
        label(api, node, "false").require()
    plane.let_collector_run()
    api.delete(root, propagationPolicy=cascade).require()
    namespace = new(NAMESPACE, "", ns)
    left = survivors(plane, [*nodes, namespace])
    lost = [node for node in protected if node not in left or namespace not in left]
    assert (reply.code == 403) == bool(lost), reply.text
    if cascade != "Orphan":
        threats = [(threat["kind"], threat["name"]) for threat in exposed["deletedBy"] if threat["refused"]]
        assert ((root["kind"], root["metadata"]["name"]) in threats) == (protected[-1] in lost)


def test_with_the_server_down_nothing_protected_is_lost(unguarded, plane, api, ns, fresh):
    chance = random.Random(1)
    graphs = [
        random_graph(api, plane.namespace(f"{ns}-{number}"), chance, with_namespace=number < 3) for number in range(18)
    ]
    everything = [node for nodes, _ in graphs for node in nodes]
    with server_down(plane, fresh / "ca.crt"):
        for number, (nodes, _) in enumerate(graphs):
            for root in nodes[:3]:
                api.delete(root, propagationPolicy=CASCADES[number % 3])
        # The namespace controller waits a few seconds before it begins.
        canary = new(NAMESPACE, "", plane.namespace(f"{ns}-canary"))
        api.delete(canary).require()
        api.wait_until_gone(canary)
        left = survivors(plane, everything)
        assert all(node in left for _, protected in graphs for node in protected)
        assert len(left) < len(everything) - 30
