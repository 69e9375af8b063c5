"""No single DELETE destroys what is protected, and all else goes on."""

import pytest
from chart import helm, succeeded
from expect import passes, refused, unchecked, warns
from policy_files import kind_of, policy, rule, saved, settings
from protection import bound, is_by_backstop, label, stored, try_delete
from workloads import listed, pod, stateful_set_with_claims, workload

from testbed.crds import crd
from testbed.guard import sum_of
from testbed.objects import (
    CLAIM,
    CLUSTER_ROLE,
    CONFIG_MAP,
    DATABASE,
    NAMESPACE,
    NOTE,
    SECRET,
    TENANT,
    bind,
    new,
    owned_by,
    protect,
    ref,
    volume,
)
from testbed.processes import wait_for

POD = ("v1", "Pod")


def test_nothing_above_a_labelled_claim_can_be_deleted(guard, plane, api, ns):
    tenant, role = (stored(api, new(kind, "", ns)) for kind in (TENANT, CLUSTER_ROLE))
    namespace = api.patch(new(NAMESPACE, "", ns), owned_by(ref(tenant))).require()
    api.catch_up(namespace)
    top = stored(api, new(NOTE, ns, "top", [ref(role)]))
    database = stored(api, new(DATABASE, ns, "orders", [ref(top)]))
    stateful_set = workload("StatefulSet", ns, "db", replicas=0)
    stateful_set["metadata"]["ownerReferences"] = [ref(database)]
    stateful_set = stored(api, stateful_set)
    claim = stored(api, volume(ns, "data", [ref(stateful_set)]))
    roots = [claim, stateful_set, database, top, role, namespace, tenant, *map(crd, (DATABASE, NOTE, TENANT))]
    assert all(try_delete(api, root).ok for root in roots[:7])

    assert plane.kubectl("label", "pvc", "data", "-n", ns, "ownerguard.dev/protect=true").returncode == 0
    for root in roots:
        for cascade in ("Background", "Foreground"):
            assert "label it ownerguard.dev/protect=false" in refused(try_delete(api, root, cascade), "protected")
    refused(api.request("DELETE", api.collection(claim)), "protected")
    refused(api.request("DELETE", api.collection(database)), "protected")
    assert (
        'Note "top" -> Database "orders" -> StatefulSet "db" -> PersistentVolumeClaim "data"' in api.delete(top).message
    )
    for root in (tenant, role):
        assert "a PersistentVolumeClaim" in (message := api.delete(root).message)
        assert '"data"' not in message
    for container in (namespace, crd(DATABASE)):
        refused(try_delete(api, container, "Orphan"), "protected")
    passes(try_delete(api, tenant, "Orphan"))
    assert plane.survives(claim)

    warns(label(api, claim, "false"), "protection-ended")
    passes(api.delete(top))
    api.wait_until_gone(claim)


def test_a_namespace_and_a_crd_are_searched_for_every_kind(guard, plane, api, ns):
    kind = (f"{ns}.example.com/v1", "Gadget")
    plane.install([crd(kind)])
    gadget = stored(api, new(kind, ns, "g", labels=protect()))
    assert 'Gadget "g"' in refused(try_delete(api, new(NAMESPACE, "", ns)), "protected")
    refused(api.delete(crd(kind)), "protected")
    label(api, gadget, "false").require()
    passes(try_delete(api, new(NAMESPACE, "", ns)))
    assert "1 instance of Gadget" in api.delete(crd(kind)).warnings[0]


def test_a_labelled_secret_or_volume_is_found_below_its_owner(guard, api, ns, owner):
    key = stored(api, new(SECRET, ns, "key", [ref(owner)], protect()))
    refused(api.delete(owner), "protected")
    label(api, key, "false").require()
    claim = volume(ns, "data", [ref(owner)])
    disk = stored(api, bind(claim))
    stored(api, claim)
    label(api, disk).require()
    for root in (claim, owner, new(NAMESPACE, "", ns)):
        assert "-> PersistentVolume " in refused(try_delete(api, root), "protected")
    api.patch(disk, {"spec": {"persistentVolumeReclaimPolicy": "Retain"}}).require()
    passes(api.delete(owner))


def test_one_label_protects_every_claim_of_a_namespace(guard, api, ns, owner):
    claim = bound(api, ns, "data", [ref(owner)], reclaim_policy="Retain")
    other = stored(api, new(CONFIG_MAP, ns, "other"))
    namespace = label(api, new(NAMESPACE, "", ns), "volumes").require()
    for root in (owner, claim, namespace):
        refused(try_delete(api, root), "protected")
    passes(api.delete(other))
    passes(api.delete(stored(api, volume(ns, "pending"))))
    warns(label(api, claim, "false"), "protection-ended")
    passes(api.delete(owner))


def test_true_protects_a_namespace_alone_and_says_how_many_claims_that_leaves_out(guard, api, ns):
    claims = [bound(api, ns, name, labels=labels) for name, labels in [("a", {}), ("b", {}), ("c", protect())]]
    warns(reply := label(api, new(NAMESPACE, "", ns)), "protection-ineffective")
    assert "leaves out 2 claims" in reply.warnings[0]
    warns(try_delete(api, claims[0]), "delete-loses-data")
    passes(api.create(new(NAMESPACE, "", f"{ns}-empty", labels=protect())))


def test_only_false_ends_protection_and_from_there_the_label_can_go(guard, api, ns, owner):
    for obj, value in [(new(NAMESPACE, "", ns), "volumes"), (owner, "true")]:
        passes(label(api, obj, value))
        assert warns(label(api, obj, None), "protected")["metadata"]["labels"].items() >= protect(value).items()
        warns(label(api, obj, "false"), "protection-ended")
        assert "ownerguard.dev/protect" not in passes(label(api, obj, None))["metadata"].get("labels", {})


def test_a_rollback_to_a_revision_without_the_label_keeps_it(guard, plane, api, ns, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: db, version: 1.0.0}")
    for command, labels in [("install", {}), ("upgrade", protect())]:
        saved(tmp_path / "templates" / "claim.yaml", claim := volume(ns, "data", labels=labels))
        succeeded(helm(plane.directory, command, "db", tmp_path, "-n", ns, "--kubeconfig", plane.kubeconfig))
    succeeded(helm(plane.directory, "rollback", "db", "-n", ns, "--kubeconfig", plane.kubeconfig))
    refused(api.delete(claim), "protected")


def test_with_its_repair_off_the_label_can_be_dropped(cluster, api, ns):
    cluster.guarded("--repair=protected=off")
    key = stored(api, new(SECRET, ns, "key", labels=protect()))
    warns(label(api, key, None), "protection-ended")
    passes(api.delete(key))


def test_a_label_that_protects_nothing_gets_a_warning_once(guard, api, ns, owner):
    controlled = stateful_set_with_claims(ns, 0)
    controlled["metadata"]["ownerReferences"] = [ref(owner)]
    warns(reply := label(api, stored(api, controlled)), "protection-ineffective")
    assert 'Database "orders" controls it' in reply.warnings[0]
    passes(api.patch(controlled, owned_by(ref(owner, blockOwnerDeletion=True))))
    assert "labels" not in passes(label(api, controlled, None))["metadata"]

    adopted = passes(api.create(new(CONFIG_MAP, ns, "adopted", labels=protect())))
    warns(api.patch(adopted, owned_by(ref(owner))), "protection-ineffective")
    for unguarded in (new(CONFIG_MAP, "kube-system", ns), new(("coordination.k8s.io/v1", "Lease"), ns, "l")):
        warns(label(api, stored(api, unguarded)), "protection-ineffective")
        passes(api.patch(unguarded, {"metadata": {"labels": {"a": "b"}}}))


def test_a_refused_delete_draws_no_other_advice(guard, api, ns, owner):
    bound(api, ns, "data", [ref(owner)], protect())
    refused(reply := api.delete(owner), "protected")
    assert reply.warnings == []


def test_a_policy_with_the_name_of_the_rule_leaves_both_layers_on(cluster, api, ns, owner, tmp_path):
    namesake = saved(tmp_path / "p.yaml", policy("protected", rule(SECRET, forbid=[kind_of(DATABASE)])))
    cluster.guarded("--policies", namesake, "--mode=protected=warn")
    claim = stored(api, volume(ns, "data", [ref(owner)], protect()))
    refused(api.delete(owner), "protected")
    assert is_by_backstop(api.delete(claim))
    warns(api.create(new(SECRET, ns, "s", [ref(owner)])), "protected")


def test_a_long_warning_keeps_its_advice(guard, api, ns, owner):
    for letter in "abc":
        bound(api, ns, letter * 70, [ref(owner)])
    [warning] = try_delete(api, owner).warnings
    assert warning.endswith(f"ownerguard trash restore {'a' * 70} {'b' * 70} {'c' * 70} -n {ns}")


def test_among_many_claims_a_new_one_and_a_new_label_count_at_once(guard, api, ns, owner):
    claims = [stored(api, volume(ns, f"v{number}", [ref(owner)])) for number in range(40)]
    for number in range(3):
        newcomer = stored(api, new(DATABASE, ns, f"d{number}"))
        passes(try_delete(api, newcomer))
        stored(api, volume(ns, f"new-{number}", [ref(newcomer)], protect()))
        refused(try_delete(api, newcomer), "protected")
    passes(try_delete(api, owner))
    label(api, claims[-1]).require()
    refused(try_delete(api, owner), "protected")


def test_an_unrelated_delete_does_not_list_many_claims_every_time(unguarded, plane, api, ns, owner, proxy, serve):
    for number in range(40):
        stored(api, volume(ns, f"v{number}", [ref(owner)], protect()))
    unrelated = stored(api, new(CONFIG_MAP, ns, "unrelated"))
    with serve(f"--kubeconfig={proxy.kubeconfig}").registered(plane, "Fail"):
        wait_for("the webhook", lambda: try_delete(api, owner).code == 403)
        proxy.paths.clear()
        for _ in range(30):
            passes(try_delete(api, unrelated))
        assert sum("persistentvolumeclaims" in path for path in proxy.paths) < 15
        refused(try_delete(api, owner), "protected")


PRODUCTION = rule(
    CLAIM,
    {"namespaceSelector": {"matchLabels": {"tier": "production"}}},
    protect={"exceptBy": {"users": ["operators:*"]}},
)


def test_a_policy_protects_production_and_lets_the_operator_scale_down(under, plane, api, ns, owner):
    under(policy("production", PRODUCTION))
    claims = [bound(api, ns, f"data-{number}", [ref(owner)], reclaim_policy="Retain") for number in range(2)]
    passes(try_delete(api, owner))
    api.patch(new(NAMESPACE, "", ns), {"metadata": {"labels": {"tier": "production"}}}).require()
    operator = api.acting_as("operators:postgres", "system:masters")
    for client, root in [(api, claims[0]), (api, owner), (operator, owner), (operator, new(NAMESPACE, "", ns))]:
        refused(try_delete(client, root), "production")
    passes(operator.delete(claims[1]))
    warns(label(api, claims[0], "false"), "protection-ended")
    wait_for("the other claim to go", lambda: api.get(claims[1]).code == 404)
    passes(api.delete(owner))


def test_a_policy_protects_other_kinds_and_in_warn_mode_only_reports(under, api, ns, owner):
    backups = rule(NOTE, {"when": [{"path": "spec.sizes[*]", "atLeast": 2, "for": "some"}]}, protect={})
    under(policy("backups", backups), policy("logins", rule(SECRET, protect={}), mode="warn"))
    note = stored(api, new(NOTE, ns, "n", [ref(owner)], spec={"sizes": [1, 2]}))
    secret = stored(api, new(SECRET, ns, "s", [ref(owner)]))
    refused(try_delete(api, owner), "backups")
    refused(try_delete(api, note), "backups")
    api.patch(note, {"spec": {"sizes": [1]}}).require()
    warns(api.delete(owner), "logins")
    api.wait_until_gone(secret)


def test_a_namespace_selector_works_for_every_clause(under, api, ns, owner):
    under(
        policy(
            "staging",
            rule(
                SECRET,
                {"namespaceSelector": {"matchLabels": {"tier": "staging"}}},
                forbid=[{"group": "example.com", "kind": "Database"}],
            ),
        )
    )
    passes(api.create(new(SECRET, ns, "s", [ref(owner)]), dryRun="All"))
    api.patch(new(NAMESPACE, "", ns), {"metadata": {"labels": {"tier": "staging"}}}).require()
    refused(api.create(new(SECRET, ns, "s", [ref(owner)])), "staging")


@pytest.mark.parametrize("enforced", [[], ["protected"]])
def test_while_observing_both_layers_only_warn_unless_protection_is_enforced(
    cluster, api, ns, owner, tmp_path, enforced
):
    config = saved(tmp_path / "s.yaml", settings(observe=True, enforce={"rules": enforced}))
    secrets = saved(tmp_path / "p.yaml", policy("logins", rule(SECRET, protect={})))
    cluster.guarded("--config", config, "--policies", secrets)
    claim = stored(api, volume(ns, "data", [ref(owner)], protect()))
    outcome = refused if enforced else warns
    outcome(try_delete(api, owner), "protected")
    outcome(reply := try_delete(api, claim), "protected")
    assert "ValidatingAdmissionPolicy" in (reply.text if enforced else "".join(reply.warnings))
    outcome(try_delete(api, stored(api, new(SECRET, ns, "s"))), "logins")
    warns(api.create(new(SECRET, ns, "dead", [ref(owner, uid="old")]), dryRun="All"), "owner-missing")


def test_a_search_that_runs_out_of_time_allows_and_says_so(unguarded, plane, api, ns, owner, proxy, serve):
    stored(api, volume(ns, "data", [ref(owner)], protect()))
    with serve(f"--kubeconfig={proxy.kubeconfig}").registered(plane, "Fail"):
        wait_for("the webhook", lambda: try_delete(api, owner).code == 403)
        proxy.fault = "silent"
        unchecked(try_delete(api, owner), "protected")
        proxy.mend()


def labelled_workload(kind, ns, **spec):
    obj = workload(kind, ns, "web", **spec)
    obj["spec"]["template"]["metadata"]["labels"] |= protect()
    return obj


def test_rollouts_scale_downs_and_drains_go_on_where_the_label_was_copied(guard, api, ns):
    def images():
        return [item["spec"]["containers"][0]["image"] for item in listed(api, POD, ns)]

    deployment = stored(
        api, labelled_workload("Deployment", ns, replicas=3, revisionHistoryLimit=0, strategy={"type": "Recreate"})
    )
    wait_for("the pods", lambda: images() == ["none"] * 3)
    calls = guard.count("reviews")
    api.patch(
        deployment, {"spec": {"replicas": 2, "template": {"spec": {"containers": [{"name": "main", "image": "next"}]}}}}
    ).require()
    wait_for("the rollout", lambda: images() == ["next"] * 2)
    assert guard.count("reviews") == calls

    evicted, deleted = (new(POD, ns, item["metadata"]["name"]) for item in listed(api, POD, ns))
    passes(
        api.request(
            "POST", api.path(evicted, "eviction"), new(("policy/v1", "Eviction"), ns, evicted["metadata"]["name"])
        )
    )
    passes(api.delete(deleted))
    api.delete(stored(api, new(("v1", "Endpoints"), ns, "web", labels=protect()))).require()
    passes(api.delete(deployment))
    wait_for("the pods to go", lambda: not images())


def claims_of(api, ns):
    return {item["metadata"]["name"]: item for item in listed(api, CLAIM, ns)}


def test_a_stateful_set_whose_claims_have_no_volume_goes_down_and_up_in_a_protected_namespace(guard, api, ns):
    label(api, new(NAMESPACE, "", ns), "volumes").require()
    stateful_set = stored(api, stateful_set_with_claims(ns, 2, whenScaled="Delete"))
    for replicas in (2, 1, 2):
        passes(api.patch(stateful_set, {"spec": {"replicas": replicas}}))
        wait_for(f"{replicas} of each", lambda n=replicas: len(claims_of(api, ns)) == len(listed(api, POD, ns)) == n)


def test_a_stateful_set_is_orphaned_to_grow_its_volumes(guard, plane, api, ns):
    def owner_of_the_claim():
        return [
            owner["uid"]
            for owner in claims_of(api, ns).get("data-db-0", {"metadata": {}})["metadata"].get("ownerReferences", [])
        ]

    first = stored(api, stateful_set_with_claims(ns, 1, whenDeleted="Delete"))
    wait_for("the claim", lambda: owner_of_the_claim() == [first["metadata"]["uid"]])
    claim = label(api, new(CLAIM, ns, "data-db-0")).require()
    refused(api.delete(first), "protected")
    passes(api.delete(first, propagationPolicy="Orphan"))
    api.wait_until_gone(first)
    second = stored(api, stateful_set_with_claims(ns, 1, whenDeleted="Delete"))
    wait_for("the adoption", lambda: owner_of_the_claim() == [second["metadata"]["uid"]])
    assert plane.survives(claim)


def test_one_of_two_owners_may_go_and_the_last_may_not(guard, plane, api, ns):
    first, second = (stored(api, new(DATABASE, ns, name)) for name in ("first", "second"))
    claim = stored(api, volume(ns, "data", [ref(first), ref(second, controller=False)], protect()))
    passes(try_delete(api, second))
    passes(api.delete(first))
    refused(api.delete(second), "protected")
    assert plane.survives(claim)


def test_a_deletion_that_is_under_way_can_finish(guard, api, ns):
    slow = pod(ns, "slow")
    slow["metadata"]["finalizers"] = ["example.com/slow"]
    passes(api.delete(stored(api, slow)))
    assert "too late" in label(api, slow).warnings[0]
    passes(api.delete(slow, gracePeriodSeconds=0))
    passes(api.patch(slow, {"metadata": {"finalizers": None}}))
    api.wait_until_gone(slow)


def test_a_namespace_with_nothing_protected_goes_and_kubernetes_own_deletes_make_no_call(guard, api, ns, owner):
    def calls():
        return sum_of(
            api.request("GET", "/metrics").text,
            "apiserver_admission_webhook_request_total",
            name="protect.ownerguard.dev",
        )

    bound(api, ns, "kept", [ref(owner)], protect("false"), "Retain")
    stored(api, labelled_workload("Deployment", ns, replicas=2))
    wait_for("the pods", lambda: len(listed(api, POD, ns)) == 2)
    before = calls()
    passes(api.delete(new(NAMESPACE, "", ns)))
    api.wait_until_gone(new(NAMESPACE, "", ns))
    assert calls() - before == 1
