"""Exceptions, and enforcing in some namespaces, as `check` judges them."""

import pytest
from commands import failure, found, report
from dumps import bound_claim, dump, dumped
from policy_files import exception, kind_of, policy, rule, saved, settings

from testbed.crds import crd
from testbed.objects import CLAIM, CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, TENANT, new, protect, ref

NAMESPACES = [dumped(NAMESPACE, "", name, labels={"team": name}) for name in ("shop", "legacy", "billing")]


def orphan(ns):
    return new(CONFIG_MAP, ns, ns, [ref(new(CONFIG_MAP, ns, "gone"))], {"made-by": ns})


@pytest.fixture
def check(tmp_path):
    def run(objects, *documents, flags=(), inventory=(), **keys):
        files = ["--inventory", dump(tmp_path / "dump.json", [*NAMESPACES, *inventory])]
        files += ["--policies", saved(tmp_path / "policies.yaml", *documents)] if documents else []
        files += ["--config", saved(tmp_path / "settings.yaml", settings(**keys))]
        return report("check", saved(tmp_path / "input.yaml", *objects), *files, *flags)

    return run


def modes(result):
    return {name: mode for name, _, mode in found(result)}


@pytest.mark.parametrize(
    "match",
    [
        {"namespaces": ["leg*"]},
        {"namespaceSelector": {"matchLabels": {"team": "legacy"}}},
        {"selector": {"matchLabels": {"made-by": "legacy"}}},
        {"kinds": [kind_of(CONFIG_MAP)], "when": [{"path": "metadata.name", "equals": "legacy"}]},
    ],
)
def test_an_exception_lowers_only_what_it_matches_and_the_finding_names_it(check, match):
    result = check([orphan("legacy"), orphan("shop")], exception("import", "owner-missing", **match))
    assert modes(result) == {"legacy": "audit", "shop": "deny"}
    assert [finding.get("exception") for finding in result["findings"]] == ["import", None]


@pytest.mark.parametrize(
    "other",
    [
        exception("ended", "owner-missing", expires="2020-01-01T00:00:00+02:00"),
        exception("other-rule", "owner-cycle"),
        exception("other-kind", "owner-missing", kinds=[kind_of(CLAIM)]),
        exception("other-writer", "owner-missing", users=["importer"]),
    ],
    ids=lambda other: other["metadata"]["name"],
)
def test_an_exception_for_something_else_changes_nothing(check, other):
    assert modes(check([orphan("legacy")], other)) == {"legacy": "deny"}


def test_an_exception_stops_a_repair_and_outweighs_strict(check):
    owner = dumped(DATABASE, "legacy", "orders")
    strip = policy("strip", rule(CONFIG_MAP, forbid=[kind_of(DATABASE)]), repair=True)
    owned = [new(CONFIG_MAP, "legacy", "owned", [ref(owner)])]
    assert check(owned, strip, inventory=[owner])["repairs"]
    for flags in ([], ["--strict"]):
        result = check(owned, strip, exception("import", "strip"), inventory=[owner], flags=flags)
        assert (result["repairs"], found(result)) == ([], [("owned", "strip", "audit")])


def test_no_exception_lifts_protection(check, tmp_path):
    keep = policy("keep", rule(CLAIM, {"namespaces": ["shop"]}, protect={}))
    claims = [bound_claim("shop", "by-policy"), bound_claim("legacy", "by-label", labels=protect())]
    base = ["--base", saved(tmp_path / "base.yaml", *claims)]
    result = check(NAMESPACES, keep, exception("all", "keep", "delete-loses-data"), flags=base)
    assert {entry for entry in found(result) if entry[2] != "audit"} == {
        ("by-policy", "keep", "deny"),
        ("by-label", "protected", "deny"),
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rules": ["protected"]}, "spec.rules[0]: no exception lifts protection"),
        ({"rules": ["owner-mising"]}, 'the nearest is "owner-missing"'),
        ({"reason": " "}, "spec.reason: is empty"),
        ({"expires": "2030-01-31"}, 'spec.expires: "2030-01-31" is not a time with its zone'),
        ({"expiry": "never"}, 'unknown key "expiry"'),
    ],
)
def test_a_mistake_in_an_exception_is_named(tmp_path, change, cause):
    mistaken = exception("import", "owner-missing")
    mistaken["spec"] |= change
    error = failure("explain", "--policies", saved(tmp_path / "e.yaml", mistaken))
    assert "e.yaml:" in error and cause in error


def test_enforce_names_namespaces_or_their_labels_and_leaves_the_rest_observed(check):
    objects = [*map(orphan, ("shop", "legacy", "billing")), new(CLUSTER_ROLE, "", "role", [ref(new(TENANT, "", "t"))])]
    tenants = [crd(TENANT, scope="Cluster")]

    def denied(**enforce):
        result = check(objects, inventory=tenants, observe=True, enforce=enforce)
        assert len(result["findings"]) == len(objects)
        assert all((f["mode"] == "deny") != ("would deny" in f["message"]) for f in result["findings"])
        return {name for name, mode in modes(result).items() if mode == "deny"}

    assert denied(namespaces=["shop"]) == {"shop"}
    assert denied(namespaces=["shop"], namespaceSelector={"matchLabels": {"team": "billing"}}) == {"shop", "billing"}
    not_shop = {"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["shop"]}]}
    assert denied(namespaceSelector=not_shop) == {"legacy", "billing"}
    assert denied(namespaceSelector={}) == set()


def test_a_repair_is_made_only_where_it_is_enforced(check):
    owners = [dumped(DATABASE, ns, "orders") for ns in ("shop", "legacy")]
    owned = [new(CONFIG_MAP, owner["metadata"]["namespace"], "owned", [ref(owner)]) for owner in owners]
    strip = policy("strip", rule(CONFIG_MAP, forbid=[kind_of(DATABASE)]), repair=True)
    result = check(owned, strip, inventory=owners, observe=True, enforce={"namespaces": ["shop"]})
    assert [repair["namespace"] for repair in result["repairs"]] == ["shop"]
    assert [f["namespace"] for f in result["findings"] if "would have" in f["message"]] == ["legacy"]


def test_a_policy_among_the_manifests_is_loaded_on_trial(check):
    sound = policy("sound", rule(CONFIG_MAP, forbid=[kind_of(DATABASE)]))
    result = check([sound, policy("typo", rule(CONFIG_MAP, forbids=[kind_of(DATABASE)]))], observe=True)
    assert found(result) == [("typo", "policy-invalid", "deny")]
