"""The API server sends what can matter and nothing else."""

import contextlib
import json
import os
import re

import yaml
from expect import passes, refused, warns
from protection import try_delete
from workloads import workload

from testbed import objects
from testbed.guard import ROOT, ownerguard
from testbed.objects import CLICKHOUSE, CONFIG_MAP, DATABASE, NOTE, SECRET, new, owned_by, owners_of, ref, volume


@contextlib.contextmanager
def calls(guard, mutating=0, validating=0):
    phases = ("mutating", "validating")
    before = [guard.count("reviews", phase=phase) for phase in phases]
    yield
    after = [guard.count("reviews", phase=phase) for phase in phases]
    assert [new - old for old, new in zip(before, after, strict=True)] == [mutating, validating]


def test_an_ordinary_write_makes_no_call(guard, api, ns, owner):
    installation = api.create(new(CLICKHOUSE, ns, "events", spec={})).require()
    stored = [
        api.create(obj).require()
        for obj in (
            new(CONFIG_MAP, ns, "owned", [ref(owner)]),
            objects.bootstrap_secret(ns, "bootstrap", [ref(owner)]),
            volume(ns, "unadopted", [], objects.clickhouse_labels(installation, "Delete")),
        )
    ]
    api.patch(owner, {"status": {"phase": "Ready"}}, "status").require()
    with calls(guard):
        for obj in (new(SECRET, ns, "s"), volume(ns, "v"), new(DATABASE, ns, "d"), workload("Deployment", ns, "web")):
            stored.append(passes(api.create(obj)))
        for obj in (*stored, owner):
            passes(api.patch(obj, {"metadata": {"labels": {"a": "b"}}}))
        passes(api.patch(owner, {"status": {"phase": "Ready"}}, "status"))
        passes(api.patch(stored[-1], {"spec": {"replicas": 2}}, "scale"))
    with calls(guard, validating=len(stored)):
        for obj in stored:
            # A real one is asked about again where a controller has just written the object.
            passes(try_delete(api, obj))


def test_a_write_to_owners_or_status_makes_one_call(guard, api, ns, owner):
    with calls(guard, validating=1):
        dependent = passes(api.create(volume(ns, "data", [ref(owner)])))
    with calls(guard, validating=1):
        passes(api.patch(dependent, owned_by()))
    with calls(guard, validating=1):
        passes(api.patch(owner, {"status": {"phase": "Ready"}}, "status"))
    api.catch_up(owner)
    with calls(guard, mutating=1):
        refused(api.put(owner, "status"), "status-stale", 409)
    with calls(guard, mutating=1):
        refused(api.create(new(SECRET, ns, "s", [ref(owner), ref(dependent)])), "two-controllers", 422)


def test_a_repair_makes_two_calls(guard, api, ns):
    machine = api.create(objects.machine(ns, "node")).require()
    api.create(objects.kubeadm_config(ns, "node")).require()
    with calls(guard, mutating=1, validating=1):
        api.create(objects.bootstrap_secret(ns, "node", [ref(machine)])).require()


def test_what_keeps_a_cluster_alive_is_never_sent(guard, api, ns, owner):
    dead = [ref(owner, uid="old")]
    system = "system:serviceaccount:kube-system:"
    with calls(guard):
        for obj in (
            new(("coordination.k8s.io/v1", "Lease"), ns, "leader", dead),
            new(("v1", "Event"), ns, "event", dead, involvedObject={"namespace": ns}),
            new(("v1", "Node"), "", "node", dead),
            new(SECRET, "kube-system", "s", dead),
        ):
            passes(api.create(obj, dryRun="All"))
        for user in (system + "generic-garbage-collector", system + "namespace-controller"):
            passes(api.acting_as(user, "system:masters").create(volume(ns, "v", dead), dryRun="All"))
        for user in (system + "replicaset-controller", "system:kube-scheduler"):
            passes(api.acting_as(user, "system:masters").create(new(SECRET, ns, "s", dead), dryRun="All"))
    stateful_sets = api.acting_as(system + "statefulset-controller", "system:masters")
    refused(stateful_sets.create(volume(ns, "v", dead)), "owner-missing")


def test_a_kubelets_writes_are_never_sent(plane, guard, api, ns, owner):
    plane.grant("system:node:n1", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}])
    with calls(guard):
        kubelet = api.acting_as("system:node:n1", "system:nodes")
        passes(kubelet.create(new(SECRET, ns, "s", [ref(owner, uid="old")]), dryRun="All"))


def test_every_controller_of_this_kubernetes_is_known(guard, api):
    bindings = api.request("GET", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings").require()["items"]
    accounts = [b["subjects"][0]["name"] for b in bindings if b["metadata"]["name"].startswith("system:controller:")]
    manifests = guard.manifests("Ignore")
    assert len(accounts) > 30
    assert [account for account in accounts if f'kube-system:{account}"' not in manifests] == []


def policy(name, kind, **match):
    group = kind[0].rpartition("/")[0]
    rule = {
        "match": {"kinds": [{"group": group, "kind": kind[1]}], **match},
        "forbid": [{"group": "example.com", "kind": "Database"}],
    }
    spec = {"mode": "deny", "repair": True, "rules": [rule]}
    return {"apiVersion": "ownerguard.dev/v1", "kind": "OwnerPolicy", "metadata": {"name": name}, "spec": spec}


def test_conditions_evaluate_on_objects_of_any_shape(cluster, api, ns, owner, tmp_path):
    awkward = 'it\'s "x" \\ é\n'
    when = [
        {"path": "spec.a['b.c'].d", "in": [awkward, "other"]},
        {"path": "spec.list[*].x", "default": 1, "atMost": {"path": "spec.limit", "default": 2}},
        {"path": "spec.off", "exists": False},
    ]
    (tmp_path / "p.json").write_text(json.dumps(policy("shapes", NOTE, when=when)))
    cluster.guarded("--policies", tmp_path)
    shapes = [None, 7, "text", [1], [], {}, True, 1.5]
    specs = shapes + [{"a": s} for s in shapes] + [{"a": {"b.c": s}} for s in shapes]
    specs += [{"a": {"b.c": {"d": s}}} for s in shapes]
    note = passes(api.create(new(NOTE, ns, "n", [ref(owner)])))
    for spec in specs:
        note = passes(api.put(note | {"spec": spec, "status": spec}))
    assert owners_of(warns(api.put(note | {"spec": {"a": {"b.c": {"d": awkward}}}}), "shapes")) == []


def test_hundreds_of_policies_register_and_still_apply(cluster, api, ns, owner, tmp_path):
    def selecting(number):
        return {"matchLabels": {"tier": f"t{number}"}}

    policies = [policy(f"kind-{n}", ("example.com/v1", f"Kind{n}"), selector=selecting(n)) for n in range(300)]
    policies += [policy(f"map-{n}", CONFIG_MAP, selector=selecting(n)) for n in range(200)]
    (tmp_path / "many.yaml").write_text(yaml.safe_dump_all(policies))
    guard = cluster.guarded("--policies", tmp_path)
    stored = passes(api.create(new(CONFIG_MAP, ns, "c", [ref(owner)])))
    with calls(guard):
        passes(api.patch(stored, {"data": {"a": "b"}}))
    assert owners_of(warns(api.patch(stored, {"metadata": {"labels": {"tier": "t199"}}}), "map-199")) == []


def test_thousands_of_owners_do_not_break_the_conditions(guard, api, ns):
    installation = api.create(new(CLICKHOUSE, ns, "events", spec={})).require()
    padding = [{"apiVersion": "none.example.com/v1", "kind": "X", "name": "x", "uid": str(n)} for n in range(5000)]
    sent = volume(ns, "v", [*padding, ref(installation)], objects.clickhouse_labels(installation, "Retain"))
    refused(api.create(sent), "clickhouse-retained-volume")


def test_manifests_for_a_service_fail_open_and_exclude_its_namespace(plane, guard):
    printed = ownerguard("manifests", "--service=guard-system/ownerguard", f"--ca-file={guard.ca}")
    plane.kubectl("apply", "--dry-run=server", "-f", "-", stdin=printed.stdout).check_returncode()
    webhooks = [
        hook for configuration in yaml.safe_load_all(printed.stdout) for hook in configuration.get("webhooks", [])
    ]
    assert {hook["clientConfig"]["service"]["path"] for hook in webhooks} == {
        "/mutate",
        "/validate",
        "/trash/mutating",
        "/trash/validating",
    }
    for hook in webhooks:
        assert (hook["failurePolicy"], hook["timeoutSeconds"]) == ("Ignore", 2)
        # The objects of the first are in no namespace, and the second judges nothing.
        if hook["name"] not in ("policies.ownerguard.dev", "trash.ownerguard.dev"):
            assert hook["namespaceSelector"]["matchExpressions"][0]["values"] == ["kube-system", "guard-system"]


def test_a_rule_that_is_off_costs_no_call(cluster, api, ns, owner):
    guard = cluster.guarded("--mode=status-stale=off", "--mode=clickhouse-volume-owner=off")
    api.patch(owner, {"status": {"phase": "Ready"}}, "status").require()
    api.catch_up(owner)
    with calls(guard):
        assert api.put(owner, "status").code == 409
        passes(api.create(volume(ns, "v", [], objects.clickhouse_labels(new(CLICKHOUSE, ns, "x"), "Delete"))))


def test_delete_is_registered_only_for_the_kinds_that_a_policy_guards(guard):
    def deleted(*settings):
        printed = ownerguard("manifests", "--service=a/b", f"--ca-file={guard.ca}", *settings).stdout
        hooks = [hook for doc in yaml.safe_load_all(printed) for hook in doc.get("webhooks", [])]
        others = ("protect.ownerguard.dev", "trash.ownerguard.dev")
        rules = [rule for hook in hooks if hook["name"] not in others for rule in hook["rules"]]
        return sorted(resource for rule in rules if "DELETE" in rule["operations"] for resource in rule["resources"])

    assert deleted() == ["clickhouseinstallations", "clickhousekeeperinstallations", "customresourcedefinitions"]
    assert deleted("--mode=clickhouse-retained-volume=off") == []


def test_the_control_plane_is_a_pinned_release_and_the_oldest_is_the_charts(api):
    oldest, current = (
        re.search(r"kubernetes-server=(.*)", (ROOT / file).read_text())[1]
        for file in ("tests/cluster/oldest-kubernetes.yml", "testbed/environment.yml")
    )
    running = api.request("GET", "/version").require()["gitVersion"]
    assert running.startswith(f"v{oldest if os.environ.get('CONTROL_PLANE_BIN') else current}")
    assert f">={oldest.rpartition('.')[0]}.0" in (ROOT / "charts/ownerguard/Chart.yaml").read_text()
