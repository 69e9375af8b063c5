"""Users' own policies on a real API server."""

import base64
import contextlib
import json

import pytest
import yaml
from commands import report
from expect import passes, refused, warns
from neighbours import https_server
from policy_files import kind_of, policy, rule, saved, settings

from testbed.guard import ownerguard
from testbed.objects import (
    CLAIM,
    CLICKHOUSE,
    CONFIG_MAP,
    DATABASE,
    NAMESPACE,
    POSTGRESQL,
    SECRET,
    bootstrap_secret,
    clickhouse_labels,
    kubeadm_config,
    machine,
    new,
    owners_of,
    ref,
    volume,
)
from testbed.processes import wait_for


@pytest.mark.parametrize(
    "clause",
    [
        {"onlyControllers": [kind_of(DATABASE)]},
        {"forbid": [kind_of(("bootstrap.cluster.x-k8s.io/v1", "KubeadmConfig"))]},
    ],
)
def test_a_policy_that_audits_does_not_turn_a_repair_into_a_denial(under, api, ns, clause):
    guard = under(policy("watching", rule(SECRET, **clause), mode="audit"))
    node = api.create(machine(ns, "node")).require()
    config = api.create(kubeadm_config(ns, "node")).require()
    assert owners_of(warns(api.create(bootstrap_secret(ns, "node", [ref(node)])), "cluster-api-bootstrap-secret")) == [
        ref(config)
    ]
    assert guard.logged("finding", namespace=ns, rule="watching", mode="audit")


ADOPTING = policy(
    "adopting",
    rule(CONFIG_MAP, {"selector": {"matchLabels": {"adopt": "me"}}}, required=kind_of(DATABASE) | {"name": "top"}),
    repair=True,
)


def test_adoption_closes_no_cycle_of_three(under, api, ns):
    under(ADOPTING)
    bottom, other = (api.create(new(CONFIG_MAP, ns, name)).require() for name in ("bottom", "other"))
    top = api.create(
        new(DATABASE, ns, "top", [ref(api.create(new(SECRET, ns, "middle", [ref(bottom)])).require())])
    ).require()
    label = {"metadata": {"labels": {"adopt": "me"}}}
    assert owners_of(passes(api.patch(bottom, label))) == []
    assert owners_of(warns(api.patch(other, label), "adopting")) == [ref(top)]


def test_two_fixes_close_no_cycle_between_them(unguarded, plane, api, ns, tmp_path):
    mutual = policy("mutual", rule(CONFIG_MAP, required=kind_of(CONFIG_MAP) | {"name": "{data.peer}"}), repair=True)
    for name, peer in ("ab", "ba"):
        api.create(new(CONFIG_MAP, ns, name, data={"peer": peer})).require()
    result = report(
        "audit", "--fix", "-n", ns, "--kubeconfig", plane.kubeconfig, "--policies", saved(tmp_path / "p.yaml", mutual)
    )
    assert [fix["name"] for fix in result["fixes"]] == ["a"]


def test_a_delete_passes_while_another_owner_keeps_the_volume(under, plane, api, ns):
    under(policy("volumes", rule(DATABASE, guardDelete=kind_of(CLAIM))))
    first, second = (api.create(new(DATABASE, ns, name)).require() for name in ("first", "second"))
    claim = api.create(volume(ns, "data", [ref(first), ref(second, controller=False)])).require()
    passes(api.delete(first))
    assert plane.survives(claim)
    refused(api.delete(second), "volumes")


def test_a_namespace_is_guarded_for_what_its_own_resources_own(under, plane, api, ns, owner):
    under(policy("tenants", rule(NAMESPACE, guardDelete=kind_of(CLAIM) | {"ownedBy": kind_of(DATABASE)})))
    api.create(volume(ns, "data", [ref(owner)])).require()
    empty = plane.namespace(f"{ns}-empty")
    wait_for(
        "the guard", lambda: api.delete(new(NAMESPACE, "", ns), dryRun=["All"], propagationPolicy="Orphan").code == 403
    )
    passes(api.delete(new(NAMESPACE, "", empty)))


def test_a_kind_in_lower_case_is_matched_and_named(under, api, ns):
    under(
        policy(
            "spilo", rule(CLAIM, forbid=[kind_of(POSTGRESQL)]), rule(POSTGRESQL, onlyControllers=[kind_of(DATABASE)])
        )
    )
    database = api.create(new(POSTGRESQL, ns, "orders")).require()
    refused(api.create(volume(ns, "data", [ref(database)])), "spilo")
    refused(api.create(new(POSTGRESQL, ns, "copy", [ref(database)])), "spilo")
    passes(api.create(new(SECRET, ns, "login", [ref(database)])))


def test_a_wildcard_reads_the_values_of_a_map(under, api, ns, owner):
    under(
        policy(
            "shards", rule(DATABASE, require=[{"path": "status.shards[*].ready", "equals": True}]), kind="StatusPolicy"
        )
    )
    passes(api.patch(owner, {"status": {"shards": {"a": {"ready": True}}}}, "status"))
    refused(api.patch(owner, {"status": {"shards": {"b": {"ready": False}}}}, "status"), "shards")


def test_what_the_cluster_does_not_serve_gets_a_warning_with_its_line(plane, serve, tmp_path):
    rules = [rule(("example.com/v1", "Databse"), forbid=[kind_of(SECRET)]), rule(DATABASE, guardDelete=kind_of(CLAIM))]
    rules[1]["match"]["kinds"][0]["resource"] = "dbs"
    file = saved(tmp_path / "p.yaml", policy("typos", *rules))
    server = serve(f"--kubeconfig={plane.guard_kubeconfig}", settings=[f"--policies={file}"])
    wait_for("both warnings", lambda: len(server.logged("policy warning")) == 2)
    printed = ownerguard("audit", "-n", "default", "--kubeconfig", plane.kubeconfig, "--policies", file).stderr
    for text in ("\n".join(line["warning"] for line in server.logged("policy warning")), printed):
        assert f'{file}:13: spec.rules[0].match.kinds[0]: the group "example.com" serves no kind Databse' in text
        assert "kinds[0].resource: Database is served as databases" in text


def test_with_guarded_resources_no_rule_holds_a_wildcard(cluster, api, ns, owner, tmp_path):
    resources = ["persistentvolumeclaims", "databases.example.com", "clickhouseinstallations.clickhouse.altinity.com"]
    guard = cluster.guarded(
        "--config", saved(tmp_path / "s.yaml", settings(guardedResources=[*resources, "configmaps"]))
    )
    rules = [
        r
        for document in yaml.safe_load_all(guard.manifests("Fail"))
        for hook in document.get("webhooks", [])
        for r in hook["rules"]
    ]
    assert "*" not in json.dumps([[r["apiGroups"], r["resources"], r["operations"]] for r in rules])
    assert [r["resources"] for r in rules if r["operations"] == ["DELETE"]][0] == ["clickhouseinstallations"]
    dead = [ref(owner, uid="old")]
    refused(api.create(volume(ns, "v", dead)), "owner-missing")
    passes(api.create(new(SECRET, ns, "s", dead)))
    api.patch(owner, {"status": {"phase": "Ready"}}, "status").require()
    api.catch_up(owner)
    refused(api.put(owner, "status"), "status-stale", 409)


@contextlib.contextmanager
def later_webhook(api, guard, ns, owners):
    """Gives every new claim these owners. Configurations are called in the order of their names."""
    patch = base64.b64encode(json.dumps([{"op": "add", "path": "/metadata/ownerReferences", "value": owners}]).encode())

    def respond(_, review):
        response = {"uid": review["request"]["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch.decode()}
        return 200, {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}

    with https_server(guard.ca.parent, respond) as port:
        webhook = {
            "name": "later.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {
                "url": f"https://127.0.0.1:{port}",
                "caBundle": base64.b64encode(guard.ca.read_bytes()).decode(),
            },
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}},
            "rules": [
                {
                    "operations": ["CREATE"],
                    "apiGroups": [""],
                    "apiVersions": ["v1"],
                    "resources": ["persistentvolumeclaims"],
                }
            ],
        }
        configuration = new(
            ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"), "", "zz-later", webhooks=[webhook]
        )
        api.create(configuration).require()
        try:
            wait_for("the webhook", lambda: owners_of(api.create(volume(ns, "probe"), dryRun="All").require()))
            yield
        finally:
            api.delete(configuration).require()


@pytest.mark.parametrize("flags", [[], ["--observe"]])
def test_a_reference_that_a_later_webhook_adds_is_judged(cluster, api, ns, flags):
    guard = cluster.guarded(*flags)
    installation = api.create(new(CLICKHOUSE, ns, "events", spec={})).require()
    with later_webhook(api, guard, ns, [ref(installation)]):
        reply = api.create(volume(ns, "kept", labels=clickhouse_labels(installation, "Retain")))
    (warns if flags else refused)(reply, "clickhouse-retained-volume")
