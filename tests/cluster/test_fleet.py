"""The path of docs/fleet.md on the chart, and what can go wrong with policy objects."""

import contextlib
import datetime
import os
import re
import shlex
from pathlib import Path

import pytest
import yaml
from chart import CHART, succeeded
from commands import found, report
from expect import passes, refused, warns
from faults import proxied
from guides import blocks
from installation import QUICK, Installation, merged, orphan
from policy_files import exception, kind_of, policy, rule, saved, settings
from protection import bound, is_by_backstop, try_delete

from testbed.admission_policies import wait_for_admission_policies
from testbed.control_plane import ControlPlane
from testbed.crds import crd, minimal_crds
from testbed.guard import ROOT, guarding, ownerguard
from testbed.objects import CLAIM, CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, TENANT, new, protect, ref, volume
from testbed.processes import wait_for

GUIDE = "docs/fleet.md"
PRODUCTION_VOLUMES, LEGACY_IMPORT = map(yaml.safe_load, blocks(GUIDE, "yaml"))
NO_DATABASE = policy("no-database", rule(CONFIG_MAP, forbid=[kind_of(DATABASE)]))
REPORT, CLUSTER_REPORT = (("wgpolicyk8s.io/v1alpha2", kind) for kind in ("PolicyReport", "ClusterPolicyReport"))


def report_crds():
    if directory := os.environ.get("REPORT_CRDS"):
        return [yaml.safe_load(file.read_text()) for file in Path(directory).glob("*.yaml")]
    return [crd(REPORT, status=False), crd(CLUSTER_REPORT, status=False, scope="Cluster")]


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """Its own, as policy objects reach every server of a cluster."""
    with ControlPlane(tmp_path_factory.mktemp("fleet")).running(minimal_crds() + report_crds()) as running:
        yield running


@pytest.fixture(autouse=True)
def no_definitions_left(plane):
    yield
    succeeded(plane.kubectl("delete", "crds", "-l", "app.kubernetes.io/name=ownerguard"))


@pytest.fixture
def installation(plane):
    with contextlib.ExitStack() as stack:
        yield Installation(plane, stack)


@pytest.fixture
def definitions(plane):
    plane.install(list(yaml.safe_load_all(succeeded(ownerguard("manifests", "--crds")))))


def apply(plane, *objects):
    return plane.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(objects))


def reaches(api, obj, state):
    """Returns the Ready condition's message."""

    def ready():
        stored = api.get(obj).require()
        wanted = {"reason": state, "observedGeneration": stored["metadata"]["generation"]}
        return [one for one in stored.get("status", {}).get("conditions", []) if one.items() >= wanted.items()]

    return wait_for(f"{obj['metadata']['name']} to be {state}", ready)[0]["message"]


def labelled(api, ns, **labels):
    api.patch(new(NAMESPACE, "", ns), {"metadata": {"labels": labels}}).require()


def test_the_guide_leads_from_observing_to_enforcing(installation, plane, api, exempt, tmp_path):
    upgrades = iter(shlex.split(block.splitlines()[0]) for block in blocks(GUIDE, "sh"))

    def take_next_step():
        words = next(upgrades)
        succeeded(installation.helm("upgrade", "ownerguard", CHART, *words[words.index("--reuse-values") :]))
        installation.wait_for_old_pods()

    def enforced():
        return [ns for ns in teams if api.create(orphan(ns), dryRun="All").code == 403]

    # 1. With the chart's own intervals, but for the wait before a pod stops.
    teams = [plane.namespace(name) for name in ("shop", "billing", "legacy")]
    values = installation.values | {"extraArgs": ["--drain=500ms"]}
    observing = [word for word in next(upgrades) if word.startswith("observe=")]
    succeeded(installation.helm("install", "ownerguard", CHART, "--set", *observing, "--wait", values=values))
    installation.wait_until_in_force()
    writers = ["legacy:importer"] * 3 + ["shop:operator"]
    for writer in writers:
        client = api.acting_as(f"system:serviceaccount:{writer}", "system:masters")
        warns(client.create(orphan(writer.split(":")[0]), dryRun="All"), "owner-missing")
    wait_for("the log", lambda: len(installation.logged("finding")) == len(writers))
    log = "".join(pod.process.log.read_text() for pod in installation.pods)
    assert succeeded(ownerguard("summary", stdin=log)).splitlines()[:3] == blocks(GUIDE, "console")[0].splitlines()[1:4]

    # 2.
    take_next_step()
    assert enforced() == ["shop"]
    take_next_step()
    labelled(api, "billing", ownerguard="enforce")
    wait_for("the label to count", lambda: enforced() == ["shop", "billing"])
    take_next_step()
    assert enforced() == teams

    # 3.
    labelled(api, "shop", tier="production")
    database = api.create(new(DATABASE, "shop", "orders")).require()
    claim = bound(api, "shop", "data-db-0", [ref(database)])
    succeeded(apply(plane, PRODUCTION_VOLUMES))

    def is_everywhere():
        told = [pod.logged("reloaded") for pod in installation.pods]
        return all(told) and is_by_backstop(try_delete(api, claim)) and try_delete(api, database).code == 403

    wait_for("the policy", is_everywhere, 15)
    refused(try_delete(api, database), "production-volumes")
    reaches(api, PRODUCTION_VOLUMES, "InForce")
    listed = succeeded(plane.kubectl("get", "ownerpolicies")).split()
    assert listed[:-1] == blocks(GUIDE, "console")[1].split()[4:-1]
    mistaken = yaml.safe_load(blocks(GUIDE, "yaml")[0].replace("namespaceSelector", "namespaceSelecter"))
    error = apply(plane, mistaken).stderr
    assert blocks(GUIDE, "text")[0].strip() in error

    # 4.
    succeeded(apply(plane, LEGACY_IMPORT))
    expiry = "exception_expiry_timestamp_seconds"
    wait_for("the exception", lambda: all(pod.gauge(expiry, exception="legacy-import") for pod in installation.pods))
    assert enforced() == ["shop", "billing"]
    wait_for("its finding", lambda: any(f.get("exception") == "legacy-import" for f in installation.logged("finding")))
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=5)
    succeeded(apply(plane, merged(LEGACY_IMPORT, {"spec": {"expires": soon.isoformat(timespec="seconds")}})))
    reaches(api, LEGACY_IMPORT, "Expired")
    wait_for("it to end", lambda: not any(pod.gauge(expiry) for pod in installation.pods))
    assert enforced() == teams

    # 5. The cluster's own policy judges the delete.
    base = saved(tmp_path / "base.yaml", new(NAMESPACE, "", "shop"), new(NAMESPACE, "", "billing"))
    head = saved(tmp_path / "head.yaml", new(NAMESPACE, "", "billing"))
    result = report("check", head, "--base", base, f"--kubeconfig={plane.kubeconfig}", code=1)
    assert ("shop", "production-volumes", "deny") in found(result)
    assert [(one["volume"], one["dataLost"]) for one in result["pruned"][0]["volumes"]] == [("shop-data-db-0", True)]

    # 6. Its own owner keeps an object from being collected.
    take_next_step()
    faulty = [
        exempt.create(one).require() for one in (new(CONFIG_MAP, "billing", "cycle"), new(CLUSTER_ROLE, "", "cycle"))
    ]
    for one in faulty:
        exempt.patch(one, {"metadata": {"ownerReferences": [ref(one)]}}).require()

    def audited(job):
        succeeded(plane.kubectl("create", "job", job, "--from=cronjob/ownerguard-audit", "-n", installation.ns))
        pod = wait_for("its pod", lambda: installation.newest.name.startswith(job) and installation.newest)
        assert pod.process.child.wait(60) == 0, pod.process.log.read_text()
        listed = succeeded(plane.kubectl("get", "policyreports,clusterpolicyreports", "-A", "-o", "yaml"))
        return {one["metadata"].get("namespace", ""): one for one in yaml.safe_load(listed)["items"]}

    reports = audited("first")
    for ns in ("billing", ""):
        assert [(one["rule"], one["resources"][0]["name"]) for one in reports[ns]["results"]] == [
            ("owner-self", "cycle")
        ]
    api.delete(faulty[0]).require()
    again = audited("second")
    assert set(again) == set(reports) - {"billing"}
    assert again[""]["metadata"]["resourceVersion"] == reports[""]["metadata"]["resourceVersion"]
    api.delete(faulty[1]).require()


@pytest.mark.parametrize("is_protected", [True, False])
def test_what_is_stored_counts_for_a_pruned_object_and_not_its_manifest(plane, api, ns, owner, tmp_path, is_protected):
    """Only the stored claim has the owner and the label."""
    bound(api, ns, "data", [ref(owner)], protect() if is_protected else None)
    claim = volume(ns, "data")
    head = saved(tmp_path / "head.yaml", claim)
    for pruned in (new(DATABASE, ns, "orders"), new(NAMESPACE, "", ns)):
        base = saved(tmp_path / "base.yaml", pruned, claim)
        result = report("check", head, "--base", base, f"--kubeconfig={plane.kubeconfig}", code=int(is_protected))
        assert [(one["name"], one["dataLost"]) for one in result["pruned"][0]["volumes"]] == [("data", True)]
        assert result["findings"][0]["rule"] == ("protected" if is_protected else "delete-loses-data")


def test_a_full_report_is_stored_and_those_of_others_are_left_alone(plane, api, ns, owner, tmp_path):
    others = api.create(new(REPORT, ns, "of-another-tool")).require()
    for number in range(1003):
        api.create(new(CONFIG_MAP, ns, f"c-{number}", [ref(owner)])).require()
    publish = ("audit", "--publish", "-n", ns, f"--kubeconfig={plane.kubeconfig}")
    succeeded(ownerguard(*publish, "--policies", saved(tmp_path / "policy.yaml", NO_DATABASE)))
    stored = api.get(new(REPORT, ns, "ownerguard-audit")).require()
    assert (len(stored["results"]), stored["summary"]["fail"]) == (1000, 1003)
    denied = ownerguard("audit", "--publish", "-n", ns, f"--kubeconfig={plane.guard_kubeconfig}")
    assert (denied.returncode, "forbidden" in denied.stderr) == (2, True), denied.stderr
    succeeded(ownerguard(*publish))
    assert (api.get(stored).code, api.get(others).code) == (404, 200)


def test_an_upgrade_from_the_last_release_brings_the_crds_and_uninstalling_keeps_the_objects(
    installation, plane, api, ns, owner
):
    values = merged(installation.values, QUICK | {"observe": False, "policies": {"mine": NO_DATABASE}})
    succeeded(installation.helm("install", "ownerguard", ROOT / "tests/fixtures/0.1.0/chart", "--wait", values=values))
    certificates = api.get(installation.secret).require()["data"]
    assert apply(plane, LEGACY_IMPORT).returncode == 1

    succeeded(installation.helm("upgrade", "ownerguard", CHART, "--reuse-values", "--wait"))
    installation.wait_for_old_pods()
    installation.wait_until_in_force()
    assert api.get(installation.secret).require()["data"] == certificates
    refused(api.create(new(CONFIG_MAP, ns, "c", [ref(owner)])), "no-database")
    succeeded(apply(plane, LEGACY_IMPORT, NO_DATABASE))
    reaches(api, LEGACY_IMPORT, "InForce")
    assert "policy-mine.yaml" in reaches(api, NO_DATABASE, "Overridden")

    succeeded(installation.helm("uninstall", "ownerguard", "--wait"))
    assert api.get(NO_DATABASE).require()["spec"] == NO_DATABASE["spec"]
    installation.install(replicas=1)
    reaches(api, NO_DATABASE, "InForce")


def test_neither_an_invalid_object_nor_an_unread_one_narrows_the_backstop(installation, plane, api, ns, owner):
    installation.install(failurePolicy="Ignore")
    labelled(api, ns, tier="production")
    claim = bound(api, ns, "data", [ref(owner)])
    guarded = policy("guarded", rule(DATABASE, guardDelete=kind_of(CLAIM)))
    succeeded(apply(plane, PRODUCTION_VOLUMES, guarded))
    wait_for("the backstop", lambda: is_by_backstop(try_delete(api, claim)))
    wait_for("the replicas", lambda: all("guarded" in str(pod.logged("reloaded")) for pod in installation.pods))

    def rules():
        return {hook["name"]: hook["rules"] for stored in installation.stored() for hook in stored["webhooks"]}

    # The new replicas may not list the objects.
    wait_for("the guard on DELETE", lambda: "databases" in str(rules()) or "example.com" in str(rules()))
    before = rules()
    role = api.get(new(CLUSTER_ROLE, "", "ownerguard")).require()
    blind = [one for one in role["rules"] if "list" not in one["verbs"]]
    api.patch(role, {"rules": blind}).require()
    wait_for("the complaint", lambda: all(pod.logged("policy sync failed") for pod in installation.pods))
    succeeded(plane.kubectl("rollout", "restart", "deployment/ownerguard", "-n", installation.ns))
    wait_for("new pods", lambda: len(installation.kubelet.pods) == 4)
    installation.wait_for_old_pods()
    installation.wait_for_rounds()
    wait_for_admission_policies(api)
    assert not any(pod.gauge("sync_success", object="policies") for pod in installation.pods)
    assert rules() == before and is_by_backstop(try_delete(api, claim))
    api.patch(role, {"rules": role["rules"]}).require()
    wait_for("them to read", lambda: all(pod.logged("reloaded") for pod in installation.pods))

    # With the webhooks switched off, a mistake gets in.
    configuration = installation.stored()[1]
    api.patch(configuration, {"metadata": {"annotations": {"ownerguard.dev/off": "true"}}, "webhooks": None}).require()
    wait_for("the mistake", lambda: api.patch(PRODUCTION_VOLUMES, {"spec": {"mood": "deny"}}).ok)
    api.patch(configuration, {"metadata": {"annotations": {"ownerguard.dev/off": None}}}).require()
    assert 'unknown key "mood"' in reaches(api, PRODUCTION_VOLUMES, "Invalid")
    wait_for("the metric", lambda: all(pod.gauge("policy_objects_skipped") == 1 for pod in installation.pods))
    wait_for("the other policy", lambda: try_delete(api, owner).code == 403)
    refused(try_delete(api, owner), "guarded")
    installation.wait_for_rounds()
    wait_for_admission_policies(api)
    assert is_by_backstop(try_delete(api, claim))

    # It can be labelled and deleted, and only that frees the claim.
    passes(api.patch(PRODUCTION_VOLUMES, {"metadata": {"labels": {"broken": "yes"}}}))
    api.delete(PRODUCTION_VOLUMES).require()
    wait_for("the backstop to follow", lambda: try_delete(api, claim).ok)


def test_with_the_api_server_away_the_last_good_set_stays(plane, api, ns, owner, definitions, serve):
    api.create(NO_DATABASE).require()
    with proxied(plane) as proxy:
        server = serve(f"--kubeconfig={proxy.kubeconfig}")
        assert "no-database" in server.logged("serving")[0]["policies"]
        for fault in ("500", "a proxy's page"):
            complaints = len(server.logged("policy sync failed"))
            proxy.fault = fault
            wait_for("the complaint", lambda seen=complaints: len(server.logged("policy sync failed")) > seen)
        proxy.mend()
        wait_for("the recovery", lambda: server.logged("policy sync recovered"))
        assert not server.logged("reloaded")
        api.delete(NO_DATABASE).require()
        assert "no-database" not in wait_for("the reload", lambda: server.logged("reloaded"))[0]["policies"]


def test_settings_that_name_a_deleted_object_stop_no_replica(plane, api, ns, definitions, serve, tmp_path):
    named = settings(modes={"no-database": "warn"}, repairs={"no-database": True}, enforce={"rules": ["no-database"]})
    flags = ["--config", str(saved(tmp_path / "s.yaml", named))]
    api.create(NO_DATABASE).require()
    running = serve(f"--kubeconfig={plane.guard_kubeconfig}", settings=flags)
    api.delete(NO_DATABASE).require()
    wait_for("the reload", lambda: running.logged("reloaded"))
    for server in (running, serve(f"--kubeconfig={plane.guard_kubeconfig}", settings=flags)):
        warning = wait_for("the warning", lambda one=server: one.logged("policy warning"))[0]["warning"]
        assert 's.yaml:5: has no effect, as no rule or policy is named "no-database"' in warning
        assert not server.logged("reload failed")
    assert ownerguard("audit", "-n", ns, f"--kubeconfig={plane.kubeconfig}", *flags).returncode == 0
    assert ownerguard("audit", f"--kubeconfig={plane.kubeconfig}", "--mode=owner-mising=warn").returncode == 2


def test_the_objects_that_the_last_release_stored_stay_in_force(plane, api, definitions, serve):
    """One has a name that a rule has taken since."""
    objects = yaml.safe_load((ROOT / "tests/fixtures/0.2.0/objects.yaml").read_text())["items"]
    for obj in objects:
        api.create(obj | {"metadata": {"name": obj["metadata"]["name"]}}).require()
    serve(f"--kubeconfig={plane.guard_kubeconfig}")
    for obj in objects:
        reaches(api, obj, "InForce" if obj["kind"] != "StatusPolicy" else "Warnings")


def test_each_object_says_what_has_become_of_it(plane, api, ns, owner, definitions):
    unserved = policy("unserved", rule(("example.com/v1", "Absent"), forbid=[kind_of(TENANT)]), mode="warn")
    off = policy("rabbitmq-owner", rule(CLAIM, forbid=[kind_of(TENANT)]), mode="off")
    typo = exception("typo", "owner-mising")
    with guarding(plane, ["--observe"], "Fail") as guard:
        succeeded(apply(plane, NO_DATABASE, unserved, off, typo))
        reaches(api, NO_DATABASE, "Observed")
        reaches(api, off, "Off")
        assert "Absent" in reaches(api, unserved, "Warnings")
        assert "owner-mising" in reaches(api, typo, "Warnings")
        for invalid, cause in (
            (policy("owner-missing", *NO_DATABASE["spec"]["rules"]), "the name of a built-in rule"),
            (exception("lift", "protected"), "no exception lifts protection"),
            (NO_DATABASE | {"metadata": {"name": "misplaced"}, "mode": "off"}, 'unknown key "mode"'),
        ):
            assert cause in refused(api.create(invalid), "policy-invalid")

        # A policy's series go with it.
        warns(api.create(new(CONFIG_MAP, ns, "c", [ref(owner)])), "no-database")
        assert guard.count("findings", rule="no-database") == 1
        live = f"--kubeconfig={plane.kubeconfig}"
        assert re.search(r"no-database +warn", succeeded(ownerguard("explain", live, "--mode=no-database=warn")))
        api.delete(typo).require()
        listed = succeeded(plane.kubectl("get", "ownerguard", "-o", "yaml"))
        assert "no-database" in succeeded(ownerguard("explain", "--policies=-", stdin=listed))
        api.delete(NO_DATABASE).require()
        wait_for("the series to go", lambda: "no-database" not in guard.probe("/metrics")[1])
