"""The data stays while ownerguard is down, switched off, misconfigured or being uninstalled."""

import json
import os
import random
import subprocess

import pytest
from chart import CHART, succeeded
from commands import report
from expect import passes, refused, warns
from guides import blocks
from policy_files import policy, rule, saved, settings
from protection import bound, is_by_backstop, label, server_down, stored, try_delete
from random_policies import random_match
from reviews import post, review_of
from workloads import pod

from testbed.crds import crd
from testbed.objects import CLAIM, CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new, owners_of, protect, ref, volume
from testbed.processes import tool, wait_for

pytestmark = pytest.mark.usefixtures("unguarded")
BACKSTOP = new(("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"), "", "ownerguard")
KEEPING = policy("keeping", rule(CLAIM, {"selector": {"matchLabels": {"keep": "me"}}}, protect={}))


def held(plane, ns, *flags):
    return [
        item["name"]
        for item in report("exposure", "--held", "-n", ns, "--kubeconfig", plane.kubeconfig, *flags)["exposed"]
    ]


def test_with_the_server_down_the_owner_and_the_namespace_go_and_the_volume_stays(plane, api, ns, owner, fresh):
    claim = bound(api, ns, "data", [ref(owner)], protect())
    key = stored(api, new(SECRET, ns, "key"))
    with server_down(plane, fresh / "ca.crt"):
        assert "label it ownerguard.dev/protect=false" in refused(api.delete(claim), "protected")
        assert held(plane, ns) == []
        api.delete(owner).require()
        assert plane.survives(claim)
        assert held(plane, ns) == ["data"]
        api.delete(new(NAMESPACE, "", ns)).require()
        api.wait_until_gone(key)
        assert plane.survives(claim)
        label(api, claim, "false").require()
        api.wait_until_gone(claim)


def test_as_documented_it_is_not_asked_about_a_crds_instances_or_an_eviction(plane, api, ns, fresh):
    kind = (f"{ns}.example.com/v1", "Gadget")
    plane.install([crd(kind)])
    bare = pod(ns, "bare")
    bare["metadata"]["labels"] = protect()
    objects = [stored(api, new(kind, ns, "g", labels=protect())), stored(api, bare)]
    with server_down(plane, fresh / "ca.crt"):
        assert all(is_by_backstop(api.delete(obj)) for obj in objects)
        api.delete(crd(kind)).require()
        api.request("POST", api.path(bare, "eviction"), new(("policy/v1", "Eviction"), ns, "bare")).require()
        for obj in objects:
            api.wait_until_gone(obj)


def test_protection_fails_open_whatever_the_failure_policy(plane, api, ns, owner, fresh):
    with server_down(plane, fresh / "ca.crt", "--failure-policy=Fail", "--mode=protection-ended=off"):
        passes(api.delete(owner))


def test_the_runbook_rescues_a_held_claim(plane, api, ns, owner, fresh, tmp_path):
    claim = bound(api, ns, "data", [ref(owner)], protect())
    [rescue] = [commands for commands in blocks("docs/runbook.md", "sh") if "Retain" in commands]
    environment = {
        "PATH": os.environ["PATH"],
        "KUBECONFIG": plane.kubeconfig,
        "HOME": tmp_path,
        "NS": ns,
        "CLAIM": "data",
    }
    with server_down(plane, fresh / "ca.crt"):
        api.delete(owner).require()
        succeeded(subprocess.run([tool("bash"), "-ec", rescue], env=environment, capture_output=True, text=True))
        assert (owners_of(api.get(claim).require()), held(plane, ns)) == ([], [])
        assert (
            api.get(new(("v1", "PersistentVolume"), "", claim["spec"]["volumeName"])).body["spec"][
                "persistentVolumeReclaimPolicy"
            ]
            == "Retain"
        )
        label(api, claim, None).require()
        assert plane.survives(claim)


@pytest.mark.parametrize("seed", range(4))
def test_it_refuses_what_the_engine_would_and_nothing_else(plane, api, ns, owner, fresh, serve, tmp_path, seed):
    """But for a `when` that it cannot state, where it refuses less."""
    chance = random.Random(seed)
    rules = [
        rule(
            chance.choice([CLAIM, CONFIG_MAP]),
            random_match(chance, True),
            protect={"exceptBy": {"users": ["oper*"] * (number % 2)}},
        )
        for number in range(3)
    ]
    rules.append(
        rule(
            CONFIG_MAP,
            {
                "namespaceSelector": {
                    "matchExpressions": [{"key": "tier", "operator": chance.choice(["Exists", "DoesNotExist"])}]
                },
                "selector": {"matchLabels": {"a": "x"}},
            },
            protect={},
        )
    )
    is_plain = [
        all(
            test.keys() <= {"path", "equals", "in"}
            and "*" not in test["path"]
            or test.get("exists")
            and "*" not in test["path"]
            for test in one["match"].get("when", [])
        )
        for one in rules
    ]
    policies = [
        policy(f"{'plain' if plain else 'other'}-{number}", one)
        for number, (one, plain) in enumerate(zip(rules, is_plain, strict=True))
    ]
    flags = [
        "--policies",
        str(saved(tmp_path / "p.yaml", *policies)),
        "--config",
        str(saved(tmp_path / "s.yaml", settings(exempt={"users": ["migration"]}))),
    ]
    server = serve(f"--kubeconfig={plane.guard_kubeconfig}", settings=flags)
    api.patch(
        new(NAMESPACE, "", ns), {"metadata": {"labels": {"tier": "a"} | (protect("volumes") if seed % 2 else {})}}
    ).require()
    holder = stored(api, volume(ns, "holder"))

    def random_object(name):
        labels = {key: chance.choice("xyz") for key in "ab" if chance.random() < 0.6} | (
            protect(chance.choice(["true", "", "false"])) if chance.random() < 0.3 else {}
        )
        owners = chance.choice([[], [ref(owner)], [ref(owner, controller=False)], [ref(holder)]])
        others = [
            new(CONFIG_MAP, ns, name, owners, labels, data={"a": chance.choice("xy")}),
            new(DATABASE, ns, name, owners, labels),
        ]
        return stored(api, chance.choice([volume(ns, name, owners, labels), others[0], chance.choice(others)]))

    def engine_says(obj, user):
        review = review_of(obj)
        review["request"] |= {"operation": "DELETE", "oldObject": obj, "userInfo": {"username": user}}
        return json.loads(post(server, review)[1])["response"].get("status", {}).get("message", "")

    objects, outcomes = [random_object(f"o{number}") for number in range(50)], set()
    with server_down(plane, fresh / "ca.crt", *flags):
        for user in ("operator", "other", "migration"):
            client = api.acting_as(user, "system:masters")
            for obj in objects:
                message = engine_says(obj, user)
                expected = "ownerguard protected:" in message or "ownerguard plain-" in message
                assert is_by_backstop(try_delete(client, obj)) == expected, (user, obj, message, policies)
                outcomes.add(expected)
    assert outcomes == {True, False}
    label(api, new(NAMESPACE, "", ns), None).require()


def test_it_is_enforced_in_the_namespaces_in_which_the_engine_would_be(plane, api, ns, fresh, tmp_path):
    named, chosen = plane.namespace(f"{ns}-named"), plane.namespace(f"{ns}-chosen")
    api.patch(new(NAMESPACE, "", chosen), {"metadata": {"labels": {"guard": "on"}}}).require()
    enforce = {"namespaces": ["default", f"{ns}-n*"], "namespaceSelector": {"matchLabels": {"guard": "on"}}}
    config = saved(tmp_path / "settings.yaml", settings(observe=True, enforce=enforce))
    claims = [stored(api, volume(home, "data", labels=protect())) for home in (named, chosen, ns)]
    with server_down(plane, fresh / "ca.crt", "--config", config):
        assert "protected would deny" in str(try_delete(api, claims[-1]).warnings)
        assert [is_by_backstop(try_delete(api, claim)) for claim in claims] == [True, True, False]


def test_the_chart_protects_from_the_start_and_nothing_drops_what_it_holds(
    installation, plane, api, exempt, ns, owner, tmp_path
):
    installation.install(observe=True, failurePolicy="Ignore", policies={"keeping": KEEPING})
    wait_for("the metric", lambda: all(pod.gauge("sync_success", object="backstop") for pod in installation.pods))
    claims = [
        bound(api, ns, "labelled", [ref(owner)], protect()),
        bound(api, ns, "matched", [ref(owner)], {"keep": "me"}),
    ]
    wait_for("the backstop", lambda: all(is_by_backstop(try_delete(api, claim)) for claim in claims))
    refused(api.delete(owner), "protected")
    warns(api.create(new(SECRET, ns, "dead", [ref(owner, uid="old")]), dryRun="All"), "owner-missing")
    api.acting_as("system:serviceaccount:kube-system:ttl-controller", "system:masters").delete(owner).require()
    validations = api.get(BACKSTOP).require()["spec"]["validations"]

    def assert_holds():
        assert api.get(BACKSTOP).require()["spec"]["validations"] == validations
        assert all(is_by_backstop(try_delete(exempt, claim)) and plane.survives(claim) for claim in claims)

    installation.upgrade(timeoutSeconds=3)
    assert_holds()

    broken = installation.values | {"policies": {"keeping": "apiVersion: ownerguard.dev/v1\nkind: OwnerPolicy\n"}}
    assert installation.helm("upgrade", "ownerguard", CHART, "--wait", "--timeout=3s", values=broken).returncode == 1
    wait_for("the failed reload", lambda: not installation.pods[0].gauge("last_reload_success", what="policies"))
    assert_holds()
    installation.upgrade()

    environment = {"PATH": os.environ["PATH"], "KUBECONFIG": plane.kubeconfig, "HOME": tmp_path}
    succeeded(
        subprocess.run(
            [tool("bash"), "-ec", blocks("docs/runbook.md", "sh")[0]], env=environment, capture_output=True, text=True
        )
    )
    wait_for("the switch", lambda: all(pod.gauge("switched_off") for pod in installation.pods))
    assert_holds()

    assert installation.helm("uninstall", "ownerguard").returncode == 1
    assert "HELD" in installation.newest.process.log.read_text()
    assert_holds()
    for claim in claims:
        api.patch(claim, {"metadata": {"ownerReferences": None}}).require()
    succeeded(installation.helm("uninstall", "ownerguard", "--wait"))
    assert api.get(BACKSTOP).code == 404
    assert all(plane.survives(claim) for claim in claims)


def test_the_replicas_restore_an_edited_backstop_and_follow_the_policies(installation, api, ns):
    installation.install()
    labelled = stored(api, new(CONFIG_MAP, ns, "labelled", labels=protect()))
    wait_for("the backstop", lambda: is_by_backstop(try_delete(api, labelled)))
    api.patch(BACKSTOP, {"spec": {"validations": [{"expression": "true"}]}}).require()
    wait_for("the repair", lambda: api.get(BACKSTOP).body["spec"]["validations"][0]["expression"] != "true")
    secret = stored(api, new(SECRET, ns, "key"))
    installation.upgrade(policies={"keys": policy("keys", rule(SECRET, {"namespaces": [ns]}, protect={}))})
    wait_for("the policy", lambda: is_by_backstop(try_delete(api, secret)))
    assert len(installation.logged("backstop written")) <= 8
