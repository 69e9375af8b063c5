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
from installation import QUICK, merged, orphan
from policy_files import policy, rule, saved, settings
from protection import bound, is_by_backstop, label, server_down, stored, try_delete
from random_policies import random_match
from reviews import post, review_of
from workloads import pod

from testbed.admission_policies import wait_for_admission_policies
from testbed.crds import crd
from testbed.guard import ROOT
from testbed.objects import CLAIM, CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new, protect, ref, volume
from testbed.processes import tool, wait_for

pytestmark = pytest.mark.usefixtures("unguarded")
BACKSTOP = new(("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"), "", "ownerguard")
KEEPING = policy("keeping", rule(CLAIM, {"selector": {"matchLabels": {"keep": "me"}}}, protect={}))
RELEASED_CHART = ROOT / "tests" / "fixtures" / "0.2.0" / "chart"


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


def test_an_admission_policy_is_beyond_protection_and_is_not_shown_as_protected(plane, api, ns, fresh):
    spec = {"policyName": "none", "validationActions": ["Audit"]}
    binding = stored(
        api, new((BACKSTOP["apiVersion"], "ValidatingAdmissionPolicyBinding"), "", ns, [], protect(), spec=spec)
    )
    [exposed] = report("exposure", f"{binding['kind']}/{ns}", "--kubeconfig", plane.kubeconfig)["exposed"]
    assert (exposed["protected"], exposed["deletedBy"][0]["refused"]) == (False, False)
    with server_down(plane, fresh / "ca.crt"):
        passes(api.delete(binding))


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
        new(NAMESPACE, "", ns),
        {"metadata": {"labels": {"tier": "a"} | protect([None, "volumes", "true", "volume"][seed])}},
    ).require()
    holder = stored(api, volume(ns, "holder"))

    def random_object(name):
        labels = {key: chance.choice("xyz") for key in "ab" if chance.random() < 0.6} | (
            protect(chance.choice(["true", "", "false"])) if chance.random() < 0.3 else {}
        )
        both = [ref(owner), ref(holder, controller=False)]
        owners = chance.choice([[], [ref(owner)], [ref(owner, controller=False)], [ref(holder)], both])
        claim = volume(ns, name, owners, labels)
        claim["spec"] |= chance.choice([{}, {"volumeName": name}, {"volumeName": name}])
        others = [
            new(CONFIG_MAP, ns, name, owners, labels, data={"a": chance.choice("xy")}),
            new(DATABASE, ns, name, owners, labels),
        ]
        return stored(api, chance.choice([claim, others[0], chance.choice(others)]))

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
    label(api, new(NAMESPACE, "", ns), "false").require()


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

    succeeded(installation.helm("uninstall", "ownerguard", "--wait"))
    assert_holds()

    [removal] = [commands for commands in blocks("docs/runbook.md", "sh") if "delete validatingadmission" in commands]
    succeeded(subprocess.run([tool("bash"), "-ec", removal], env=environment, capture_output=True, text=True))
    wait_for("the backstop to go", lambda: all(try_delete(exempt, claim).code != 403 for claim in claims))


def test_no_replace_or_prune_of_the_charts_objects_touches_it(installation, plane, api, exempt, ns, owner):
    values = merged(installation.values, QUICK | {"crds": {"install": False}})
    manifests = succeeded(installation.helm("template", "ownerguard", CHART, "--skip-tests", values=values))
    succeeded(plane.kubectl("apply", "-f", "-", stdin=manifests))
    claim = bound(api, ns, "data", [ref(owner)], protect())
    wait_for("the backstop", lambda: is_by_backstop(try_delete(exempt, claim)))
    exempt.delete(owner).require()
    installation.wait_for_old_pods()
    installation.stop_pods()
    for verb in ("replace", "delete"):
        succeeded(plane.kubectl(verb, "-f", "-", stdin=manifests))
        wait_for_admission_policies(api)
        assert is_by_backstop(try_delete(exempt, claim)) and plane.survives(claim)


def test_an_upgrade_from_the_chart_that_owned_it_never_drops_it(installation, plane, api, exempt, ns, owner):
    installation.values = merged(installation.values, QUICK)
    succeeded(installation.helm("install", "ownerguard", RELEASED_CHART, "--wait", values=installation.values))
    claim = bound(api, ns, "data", [ref(owner)], protect())
    wait_for("the backstop", lambda: is_by_backstop(try_delete(exempt, claim)))
    exempt.delete(owner).require()

    def backstop():
        listed = plane.kubectl("get", "validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "json")
        items = json.loads(succeeded(listed))["items"]
        of_the_trash = ("ownerguard-trash", "ownerguard-volumes")
        return {one["metadata"]["uid"]: one["spec"] for one in items if one["metadata"]["name"] not in of_the_trash}

    installation.stop_pods()
    before = backstop()
    succeeded(installation.helm("upgrade", "ownerguard", CHART, "--reset-then-reuse-values"))
    assert backstop() == before
    succeeded(plane.kubectl("get", "validatingadmissionpolicybinding", "ownerguard-trash"))
    installation.kubelet.held = False
    wait_for("the new role", lambda: len(backstop()) == len(before) + 4)
    wait_for("enforcing", lambda: api.create(orphan(ns), dryRun="All").code == 403)

    succeeded(installation.helm("upgrade", "ownerguard", CHART, "--reuse-values", "--set=observe=true", "--wait"))
    installation.wait_for_old_pods()
    warns(api.create(orphan(ns), dryRun="All"), "owner-missing")
    assert plane.survives(claim)

    succeeded(installation.helm("rollback", "ownerguard", "1", "--wait"))
    assert backstop().keys() > before.keys() and plane.survives(claim)
    succeeded(installation.helm("upgrade", "ownerguard", CHART, "--reset-then-reuse-values", "--wait"))
    succeeded(installation.helm("uninstall", "ownerguard", "--wait"))
    assert backstop().keys() > before.keys() and plane.survives(claim)


def test_a_policy_of_thousands_of_namespaces_is_in_it_and_one_that_cannot_be_says_so(installation, api, exempt, ns):
    many = [f"the-namespace-of-a-tenant-{number}" for number in range(4000)]
    installation.install(replicas=1)

    def state(obj):
        conditions = api.get(obj).require().get("status", {}).get("conditions", [])
        return [(condition["status"], condition["reason"]) for condition in conditions]

    def is_held(obj):
        return is_by_backstop(try_delete(exempt, obj))

    key, note = (stored(api, new(kind, ns, "one")) for kind in (SECRET, CONFIG_MAP))
    tenants = api.create(policy("tenants", rule(SECRET, {"namespaces": [*many, ns]}, protect={}))).require()
    later = policy("later", rule(CONFIG_MAP, {"namespaces": [ns]}, protect={}))
    try:
        wait_for("the policy", lambda: is_held(key) and state(tenants) == [("True", "InForce")])
        api.patch(tenants, {"spec": {"exempt": {"users": many}}}).require()
        wait_for("the status", lambda: state(tenants) == [("False", "TooLarge")])
        api.create(later).require()
        wait_for("the later policy", lambda: is_held(note))
        assert is_held(key) and installation.pods[0].gauge("sync_success", object="backstop")
    finally:
        for obj in (tenants, later):
            api.delete(obj)


def test_the_replicas_restore_an_edited_backstop_and_follow_the_policies(installation, api, ns):
    installation.install()
    labelled = stored(api, new(CONFIG_MAP, ns, "labelled", labels=protect()))
    wait_for("the backstop", lambda: is_by_backstop(try_delete(api, labelled)))
    api.patch(BACKSTOP, {"spec": {"validations": [{"expression": "true"}]}}).require()
    wait_for("the repair", lambda: api.get(BACKSTOP).body["spec"]["validations"][0]["expression"] != "true")
    secret = stored(api, new(SECRET, ns, "key"))
    installation.upgrade(policies={"keys": policy("keys", rule(SECRET, {"namespaces": [ns]}, protect={}))})
    wait_for("the policy", lambda: is_by_backstop(try_delete(api, secret)))
    # Each replica may make all ten objects.
    assert len(installation.logged("backstop written")) <= 2 * 10 + 4
    api.delete(BACKSTOP).require()
    wait_for("it to be made again", lambda: api.get(BACKSTOP).ok)
