"""`exposure`, `check`, `test` and `explain` on protection, with no cluster."""

import json

import pytest
from commands import failure, found, report
from guides import blocks
from policy_files import policy, rule, saved, settings
from reviews import review_of

from testbed.crds import crd
from testbed.guard import ROOT, ownerguard
from testbed.objects import (
    CLAIM,
    CONFIG_MAP,
    DATABASE,
    NAMESPACE,
    NOTE,
    SECRET,
    TENANT,
    bind,
    new,
    protect,
    ref,
    volume,
)


def with_uid(obj):
    obj["metadata"]["uid"] = f"uid-{obj['metadata']['name']}"
    return obj


@pytest.fixture
def cluster():
    tenant = with_uid(new(TENANT, "", "acme"))
    database = with_uid(new(DATABASE, "shop", "orders", labels=protect()))
    claims = [
        with_uid(volume("shop", name, [ref(database)], labels)) for name, labels in [("data", protect()), ("cache", {})]
    ]
    namespace = with_uid(new(NAMESPACE, "", "shop", [ref(tenant)], {"tier": "production"}))
    return [
        tenant,
        namespace,
        database,
        *claims,
        *map(bind, claims),
        volume("shop", "unbound"),
        crd(DATABASE),
        crd(TENANT, scope="Cluster"),
    ]


def exposure(objects, *arguments, code=0):
    return report("exposure", *arguments, "-f", "-", stdin=json.dumps(objects), code=code)["exposed"]


def threats(item):
    return [(threat["name"], threat["refused"], threat["backstop"]) for threat in item["deletedBy"]]


def test_it_lists_the_deletes_that_destroy_each_bound_claim(cluster):
    cache, data = exposure(cluster)
    assert [(item["name"], item["protected"], item["held"]) for item in (cache, data)] == [
        ("cache", False, False),
        ("data", True, False),
    ]
    above = ["orders", "shop", "databases.example.com", "acme", "tenants.example.com"]
    assert threats(data) == [(name, True, True) for name in ["data", *above]]
    assert threats(cache) == [("cache", False, False), *((name, True, False) for name in above)]


def test_the_backstop_does_not_hold_against_a_crd_or_a_claim(cluster):
    assert ("databases.example.com", True, False) in threats(exposure(cluster, "database/orders", "-n", "shop")[0])
    cluster[6]["metadata"]["labels"] = protect()
    assert threats(exposure(cluster, "pv/shop-cache")[0])[:2] == [("shop-cache", True, True), ("cache", True, False)]
    assert 'PersistentVolumeClaim "x" was not found' in failure(
        "exposure", "pvc/x", "-f", "-", stdin=json.dumps(cluster)
    )


def test_a_second_owner_takes_a_delete_off_the_list(cluster):
    other = with_uid(new(CONFIG_MAP, "shop", "other"))
    cluster[3]["metadata"]["ownerReferences"].append(ref(other, controller=False))
    assert [name for name, *_ in threats(exposure([*cluster, other], "pvc/data", "-n", "shop")[0])] == [
        "data",
        "shop",
        "acme",
        "tenants.example.com",
    ]


def test_held_objects_of_any_kind_are_listed_and_give_exit_code_1(cluster):
    assert exposure(cluster, "--held") == []
    key = new(SECRET, "shop", "key", [ref(new(DATABASE, "shop", "gone"))], protect())
    assert [(item["name"], item["held"]) for item in exposure([*cluster, key], "--held", code=1)] == [("key", True)]
    assert exposure([*cluster, key], "--held", "--observe") == []
    assert ownerguard("exposure", "--held", "-f", "-", stdin=json.dumps(cluster[2:])).returncode == 2


@pytest.mark.parametrize(("mode", "is_protected"), [("deny", True), ("warn", False)])
def test_only_a_policy_that_denies_protects(cluster, tmp_path, mode, is_protected):
    production = rule(CLAIM, {"namespaceSelector": {"matchLabels": {"tier": "production"}}}, protect={})
    file = saved(tmp_path / "p.yaml", policy("production", production, mode=mode))
    assert exposure(cluster, "--policies", file)[0]["protected"] == is_protected
    assert ("only reports, and protects nothing" in ownerguard("explain", "--policies", file).stderr) != is_protected


def test_explain_says_which_rules_the_backstop_leaves_out(tmp_path):
    rules = [
        rule(NOTE, {"when": [test]}, protect={})
        for test in ({"path": "spec.a", "equals": "b"}, {"path": "spec.a", "atLeast": 2})
    ]
    text = ownerguard("explain", "p", "--policies", saved(tmp_path / "p.yaml", policy("p", *rules))).stdout
    assert (text.count("is in the backstop too"), text.count("left out of the backstop")) == (1, 1)


def test_check_judges_a_recorded_delete(cluster, tmp_path):
    review = review_of(cluster[0])
    review["request"] |= {"operation": "DELETE", "oldObject": cluster[0], "object": None}
    result = report(
        "check", "-", "--inventory", saved(tmp_path / "dump.yaml", *cluster), stdin=json.dumps(review), code=1
    )
    assert found(result) == [("acme", "protected", "deny")]
    result = report("check", "-", "--inventory", tmp_path / "dump.yaml", "--observe", stdin=json.dumps(review), code=0)
    assert found(result) == [("acme", "delete-loses-data", "warn"), ("acme", "protected", "warn")]
    assert [finding.get("notice") for finding in result["findings"]] == [None, True]
    assert "label what matters" not in result["findings"][1]["message"]


@pytest.mark.parametrize(
    ("extra", "expected", "code"),
    [
        ({}, [], 0),
        ({"strict": True}, [], 0),
        ({}, ["warn"], 0),
        ({}, ["deny"], 1),
        ({"modes": {"delete-loses-data": "deny"}}, [], 1),
    ],
)
def test_a_test_ignores_a_notice_unless_it_expects_it(tmp_path, extra, expected, code):
    database = with_uid(new(DATABASE, "shop", "orders"))
    claim = volume("shop", "data", [ref(database)])
    findings = [{"rule": "delete-loses-data", "mode": mode} for mode in expected]
    case = {
        "name": "a delete",
        "settings": extra,
        "inventory": [bind(claim), claim],
        "oldObject": database,
        "expect": {"findings": findings},
    }
    assert (
        ownerguard(
            "test", saved(tmp_path / "t.yaml", {"apiVersion": "ownerguard.dev/v1", "kind": "Test", "cases": [case]})
        ).returncode
        == code
    )


def test_an_enforced_policy_repairs_while_the_rest_observes(tmp_path):
    database = with_uid(new(DATABASE, "shop", "orders"))
    policies = [
        policy(name, rule(SECRET, forbid=[{"group": "example.com", "kind": kind}]), repair=True)
        for name, kind in [("one", "Database"), ("two", "Note")]
    ]
    note = with_uid(new(NOTE, "shop", "n"))
    secret = new(SECRET, "shop", "s", [ref(database), ref(note, controller=False)])
    flags = [
        "--policies",
        saved(tmp_path / "p.yaml", *policies),
        "--config",
        saved(tmp_path / "s.yaml", settings(observe=True, enforce={"rules": ["two"]})),
    ]
    result = report("check", "-", *flags, stdin=json.dumps([database, note, secret]), code=0)
    assert [(finding["rule"], finding["repaired"]) for finding in result["findings"]] == [("two", True), ("one", False)]
    assert result["repairs"][0]["ownerReferences"] == [ref(database)]
    assert 'the nearest is "protected"' in failure(
        "explain", "--config", saved(tmp_path / "s.yaml", settings(enforce={"rules": ["protect"]}))
    )


def test_a_policy_that_had_the_name_of_a_later_rule_still_loads(tmp_path):
    file = saved(
        tmp_path / "p.yaml", policy("protected", rule(SECRET, forbid=[{"group": "apps", "kind": "Deployment"}]))
    )
    result = ownerguard("explain", "protected", "--policies", file, "--mode=protected=warn", "--repair=protected=on")
    assert "Mode: warn. Repair: on" in result.stdout
    assert "has the name of the built-in rule protected" in result.stderr
    listed = ownerguard("explain", "--policies", file, "--mode=protected=off").stdout
    assert [line.split()[1] for line in listed.splitlines() if line.startswith("protected ")] == ["deny", "off"]


def test_the_guide_shows_what_exposure_prints():
    command, printed = blocks("docs/protect.md", "text")[0].split("\n", 1)
    arguments = [ROOT / word if word.startswith("examples/") else word for word in command.split()[2:]]
    assert ownerguard(*arguments).stdout == printed
