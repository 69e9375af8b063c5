"""`audit`, on a real cluster and on its dump."""

import copy
import json
import os
import re
import subprocess
import threading

import pytest
from commands import failure, found, report
from faults import proxied
from relay import relay
from workloads import listed, workload

from testbed import objects
from testbed.control_plane import GUARD_RULES, ControlPlane
from testbed.crds import crd, minimal_crds
from testbed.guard import BINARY, ownerguard
from testbed.objects import (
    CLICKHOUSE,
    CLUSTER_ROLE,
    CONFIG_MAP,
    DATABASE,
    SECRET,
    new,
    owned_by,
    owners_of,
    ref,
    volume,
)
from testbed.processes import tool, wait_for

LEGACY = ("legacy.example.com/v1", "Legacy")


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    """No garbage collector runs here, so dead references stay."""
    definition = crd(LEGACY)
    versions = definition["spec"]["versions"]
    versions.insert(0, copy.deepcopy(versions[0]) | {"name": "v1beta1", "served": False, "storage": False})
    with ControlPlane(tmp_path_factory.mktemp("frozen")).running(
        [*minimal_crds(), definition], controllers=False
    ) as plane:
        yield plane


def live(plane, *arguments, **options):
    return report("audit", "--kubeconfig", plane.kubeconfig, *arguments, **options)


def plant_faults(api, ns):
    """Returns what an audit must find."""

    def create(obj):
        return api.create(obj).require()

    owner = create(new(DATABASE, ns, "owner"))
    create(new(SECRET, ns, "healthy", [ref(owner)]))
    create(new(SECRET, ns, "dead", [ref(owner, uid="old")]))
    create(new(SECRET, ns, "half-dead", [ref(owner), ref(owner, name="gone", uid="x", controller=False)]))
    create(new(SECRET, ns, "no-controller", [ref(owner, controller=False)]))
    create(new(SECRET, ns, "twice", [ref(owner), ref(owner, controller=False)]))
    legacy = create(new(LEGACY, ns, "legacy"))
    create(new(SECRET, ns, "old-version", [ref(legacy, apiVersion="legacy.example.com/v1beta1")]))
    create(new(SECRET, ns, "old-version-dead", [ref(legacy, apiVersion="legacy.example.com/v1beta1", uid="old")]))
    selfish, first = create(new(CONFIG_MAP, ns, "self")), create(new(CONFIG_MAP, ns, "first"))
    api.patch(selfish, owned_by(ref(selfish))).require()
    api.patch(first, owned_by(ref(create(new(CONFIG_MAP, ns, "second", [ref(first)]))))).require()

    machine = create(objects.machine(ns, "node"))
    create(objects.kubeadm_config(ns, "node"))
    create(objects.bootstrap_secret(ns, "node", [ref(machine)]))
    installation = create(new(CLICKHOUSE, ns, "events", spec={}))
    create(volume(ns, "retained", [ref(installation)], objects.clickhouse_labels(installation, "Retain")))
    create(volume(ns, "restored", [], objects.clickhouse_labels(installation, "Delete")))
    create(objects.kubeblocks_config_map(ns, [ref(create(objects.kubeblocks_owner(objects.CONFIGURATION, ns)))]))
    create(objects.kubeblocks_owner(objects.COMPONENT_PARAMETER, ns))
    api.patch(owner, {"status": {"conditions": [objects.condition("Ready")] * 2}}, "status").require()
    driver = create(new(objects.STORAGE_MODULE, ns, "driver"))
    api.patch(driver, {"status": {"nodeStatus": objects.pod_counts(10, 7)}}, "status").require()
    return [
        ("dead", "owner-missing", "deny"),
        ("driver", "dell-csm-status", "warn"),
        ("first", "owner-cycle", "warn"),
        ("half-dead", "owner-missing", "warn"),
        ("no-controller", "no-controller", "audit"),
        ("node", "cluster-api-bootstrap-secret", "deny"),
        ("old-version", "owner-kind-unknown", "warn"),
        ("old-version-dead", "owner-kind-unknown", "warn"),
        ("owner", "status-condition-duplicate", "warn"),
        ("restored", "clickhouse-volume-owner", "warn"),
        ("retained", "clickhouse-retained-volume", "deny"),
        ("second", "owner-cycle", "warn"),
        ("self", "owner-self", "deny"),
        ("shop-mysql-config", "kubeblocks-config-owner", "warn"),
        ("twice", "owner-duplicate", "warn"),
    ]


def test_a_healthy_cluster_has_no_finding_and_then_every_planted_fault_is_found(frozen):
    ns = frozen.namespace("faults")
    assert live(frozen, code=0) == {"findings": [], "fixes": [], "unchecked": []}
    expected = plant_faults(frozen.api, ns)
    assert found(live(frozen, "-n", ns, code=1)) == expected

    frozen.api.create(new(CLUSTER_ROLE, "", "leak", [ref(new(DATABASE, ns, "owner"))])).require()
    expected = sorted([*expected, ("leak", "owner-scope", "warn")])
    assert found(live(frozen, "-A", code=1)) == expected
    kinds = ",".join(
        ["crd,cm,secret,pvc,clusterrole,legacys.legacy.example.com"] + [c["metadata"]["name"] for c in minimal_crds()]
    )
    for output in ("json", "yaml"):
        dump = frozen.kubectl("get", kinds, "-A", "-o", output).stdout
        assert found(report("audit", "-f", "-", stdin=dump, code=1)) == expected


def test_working_controllers_leave_nothing_to_find(unguarded, plane, api, ns):
    api.create(workload("Deployment", ns, "web", replicas=3)).require()
    claim = {"metadata": {"name": "data"}, "spec": volume(ns, "")["spec"]}
    retention = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    api.create(workload("StatefulSet", ns, "db", volumeClaimTemplates=[claim], **retention)).require()
    wait_for("the Pods", lambda: len(listed(api, ("v1", "Pod"), ns)) == 4)
    assert live(plane, "-n", ns, code=0)["findings"] == []


def test_fix_plans_first_and_then_mends_only_what_is_safe(frozen):
    ns = frozen.namespace("fixes")
    before = plant_faults(frozen.api, ns)
    fix = ["-n", ns, "--fix", "--repair=clickhouse-volume-owner=on"]
    mended = ["half-dead", "node", "old-version", "restored", "retained", "self", "shop-mysql-config"]
    assert sorted(item["name"] for item in live(frozen, *fix)["fixes"]) == mended
    assert found(live(frozen, "-n", ns)) == before

    assert {item["outcome"] for item in live(frozen, *fix, "--yes", code=1)["fixes"]} == {"applied"}
    assert found(live(frozen, "-n", ns)) == [finding for finding in before if finding[0] not in mended]
    assert owners_of(frozen.api.get(new(SECRET, ns, "old-version")).require())[0]["apiVersion"] == LEGACY[0]

    assert [item["name"] for item in live(frozen, *fix, "--yes", "--remove-last-dead-owner", code=0)["fixes"]] == [
        "dead"
    ]
    assert owners_of(frozen.api.get(new(SECRET, ns, "dead")).require()) == []


def test_a_policys_repair_does_not_remove_the_last_dead_reference_either(frozen):
    ns = frozen.namespace("forbidden-and-dead")
    frozen.api.create(objects.kubeadm_config(ns, "node")).require()
    frozen.api.create(objects.bootstrap_secret(ns, "node", [ref(objects.machine(ns, "gone"))])).require()
    gone = new(CLICKHOUSE, ns, "gone")
    frozen.api.create(volume(ns, "data", [ref(gone)], objects.clickhouse_labels(gone, "Retain"))).require()
    assert live(frozen, "-n", ns, "--fix", code=1)["fixes"] == []
    assert len(live(frozen, "-n", ns, "--fix", "--remove-last-dead-owner")["fixes"]) == 2


def test_a_fix_is_conditional_on_the_version_that_was_read(frozen):
    ns = frozen.namespace("conditional")
    selfish = frozen.api.create(new(CONFIG_MAP, ns, "self")).require()
    frozen.api.patch(selfish, owned_by(ref(selfish))).require()
    with relay(frozen, before_patch=lambda: frozen.api.patch(selfish, {"data": {"a": "b"}}).require()) as kubeconfig:
        [fix] = report("audit", "--kubeconfig", kubeconfig, "-n", ns, "--fix", "--yes", code=2)["fixes"]
    assert fix["outcome"].startswith("failed: the API server answered 409")
    assert owners_of(frozen.api.get(selfish).require()) == [ref(selfish)]


def test_an_owner_that_appears_during_the_sweep_is_not_called_missing(frozen):
    ns = frozen.namespace("racing")
    dependent = frozen.api.create(new(SECRET, ns, "s")).require()

    def adopt_after_config_maps_were_listed(path, _accept):
        if "/secrets?limit" in path:
            owner = frozen.api.create(new(CONFIG_MAP, ns, "late")).require()
            frozen.api.patch(dependent, owned_by(ref(owner))).require()

    with relay(frozen, before_get=adopt_after_config_maps_were_listed) as kubeconfig:
        assert report("audit", "--kubeconfig", kubeconfig, "-n", ns, code=0)["findings"] == []
    assert owners_of(frozen.api.get(dependent).require())


def test_it_asks_for_whole_objects_only_where_they_can_hold_a_status(frozen):
    accepted = {}
    with relay(frozen, before_get=accepted.__setitem__) as kubeconfig:
        report("audit", "--kubeconfig", kubeconfig, "-n", "default", code=0)
    lists = {
        path.split("?")[0].rsplit("/", 1)[1]: "PartialObjectMetadata" in accept for path, accept in accepted.items()
    }
    assert [lists[resource] for resource in ("secrets", "configmaps", "pods", "databases")] == [
        True,
        True,
        False,
        False,
    ]


def test_it_lists_in_pages(frozen):
    ns = frozen.namespace("many")
    for number in range(520):
        frozen.api.create(
            new(CONFIG_MAP, ns, f"c-{number:03}", [ref(new(CONFIG_MAP, ns, "gone"))] * (number > 510))
        ).require()
    result = ownerguard("audit", "--kubeconfig", frozen.kubeconfig, "-n", ns)
    assert "Audited 520 objects (0 more are exempt): 9 deny" in result.stdout
    assert "kinds, 520 objects" in result.stderr


def test_what_cannot_be_listed_or_is_not_in_the_dump_is_unchecked(frozen):
    ns = frozen.namespace("limited")
    secret = frozen.api.create(new(SECRET, ns, "s", [ref(new(DATABASE, ns, "gone"))])).require()
    kubeconfig = frozen.write_kubeconfig("nobody", {"token": frozen.tokens["nobody"]})
    assert "nothing could be listed" in failure("audit", "--kubeconfig", kubeconfig)
    frozen.grant("nobody", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    for result in (
        report("audit", "--kubeconfig", kubeconfig, "-n", ns),
        report("audit", "-f", "-", stdin=json.dumps(secret)),
    ):
        assert result["findings"] == []
        assert "owners of kind Database" in [item["what"] for item in result["unchecked"]]


def test_it_follows_kubectls_habits(frozen, tmp_path):
    plugin = tmp_path / "credentials"
    credential = {"kind": "ExecCredential", "status": {"token": "%s", "expirationTimestamp": "2099-01-01T00:00:00Z"}}
    printing = f"printf '{json.dumps(credential)}' $1$REST"
    plugin.write_text(f"#!/bin/sh\ncase $KUBERNETES_EXEC_INFO in *ExecCredential*) {printing};; esac\n")
    plugin.chmod(0o700)
    token = frozen.tokens["admin"]
    command = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./credentials", "args": [token[:5]]}
    command |= {"env": [{"name": "REST", "value": token[5:]}], "installHint": "Install it first."}
    contexts = [
        {"name": "plugin", "context": {"cluster": "local", "user": "plugin", "namespace": frozen.namespace("mine")}}
    ]
    (tmp_path / "extra").write_text(
        json.dumps({"contexts": contexts, "users": [{"name": "plugin", "user": {"exec": command}}]})
    )
    frozen.api.create(new(CONFIG_MAP, "mine", "c")).require()

    environment = {"KUBECONFIG": f"{tmp_path}/absent:{tmp_path}/extra:{frozen.guard_kubeconfig}", "HOME": str(tmp_path)}
    as_plugin = subprocess.run(
        [tool("kubectl"), "ownerguard", "impact", "cm/c", "--context", "plugin"],
        env=environment | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert as_plugin.stdout.startswith("ConfigMap mine/c\n"), as_plugin.stderr
    assert 'no context named "other"' in failure("audit", "--context=other", env=environment)
    plugin.unlink()
    assert "Install it first." in failure("audit", "--context=plugin", env=environment)


def with_dead_owners(plane, name, count):
    """Each also has a live owner, so each can be fixed."""
    ns = plane.namespace(name)
    owner = plane.api.create(new(DATABASE, ns, "live")).require()
    for number in range(count):
        dead = ref(new(CONFIG_MAP, ns, f"gone-{number}"), controller=False)
        plane.api.create(new(CONFIG_MAP, ns, f"faulty-{number}", [ref(owner), dead])).require()
    return ns


def test_faulty_objects_are_read_again_side_by_side(frozen):
    ns, together = with_dead_owners(frozen, "side-by-side", 8), threading.Barrier(4, timeout=20)
    with proxied(frozen) as proxy:
        frozen.grant("ownerguard", [*GUARD_RULES, {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}])
        proxy.before_reply = lambda path: "/configmaps/faulty-" in path and together.wait()
        result = report("audit", "--kubeconfig", proxy.kubeconfig, "-n", ns, code=0)
    assert [finding["name"] for finding in result["findings"]] == [f"faulty-{number}" for number in range(8)]
    assert sum("/configmaps/faulty-" in path for path in proxy.paths) == 8 and not together.broken


@pytest.mark.parametrize("output", ["text", "json"])
def test_an_interrupted_fix_has_told_of_what_it_changed(frozen, background, output):
    ns = with_dead_owners(frozen, f"interrupted-{output}", 60)
    command = [BINARY, "audit", "--kubeconfig", frozen.kubeconfig, "-n", ns, "--fix", "--yes", "-o", output]
    child = background(command, stdout=subprocess.PIPE, env={}, pipesize=4096)

    def fixed():
        stored = frozen.api.request("GET", f"/api/v1/namespaces/{ns}/configmaps").body["items"]
        return {one["metadata"]["name"] for one in stored if len(owners_of(one)) == 1}

    # The pipe is full long before the end.
    wait_for("some fixes", lambda: len(fixed()) >= 5)
    child.kill()
    told = set(re.findall(r"faulty-\d+(?=.*applied)", child.stdout.read()))
    assert 4 <= len(told) < 60 and told <= fixed() and len(fixed() - told) <= 1
