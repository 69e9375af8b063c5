"""With no label and no policy, a user is told what a DELETE destroys."""

import json

from commands import report
from expect import passes, refused, warns
from policy_files import kind_of, policy, rule
from protection import bound, label, stored, try_delete
from workloads import listed, pod

from testbed.crds import crd
from testbed.objects import CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new, owned_by, protect, ref, volume
from testbed.processes import wait_for

LOSES = "delete-loses-data"


def mounting(ns, name, claim, **volumes):
    obj = pod(ns, name)
    sources = {"persistentVolumeClaim": {"claimName": claim}, **volumes}
    obj["spec"] = obj["spec"] | {
        "volumes": [{"name": f"v{number}", key: source} for number, (key, source) in enumerate(sources.items())]
    }
    return obj


def test_it_says_how_many_how_large_and_the_first_few(guard, api, ns, owner):
    stored(api, volume(ns, "unbound", [ref(owner)]))
    bound(api, ns, "retained", [ref(owner)], reclaim_policy="Retain")
    passes(try_delete(api, owner))
    for number in range(20):
        bound(api, ns, f"data-{number:02}", [ref(owner)])
    for root in (owner, new(NAMESPACE, "", ns)):
        [warning] = try_delete(api, root).warnings
        assert '20 bound claims (20Gi: "data-00", "data-01", "data-02" and 17 more)' in warning
    passes(try_delete(api, owner, "Orphan"))
    assert guard.logged("finding", namespace=ns, rule=LOSES, notice="true")


def test_a_crd_whose_tenants_own_namespaces_gives_counts_and_no_names(guard, plane, api, ns):
    kind = (f"{ns}.example.com/v1", "Team")
    plane.install([crd(kind, scope="Cluster")])
    passes(try_delete(api, crd(kind)))
    api.catch_up(api.patch(new(NAMESPACE, "", ns), owned_by(ref(stored(api, new(kind, "", "red"))))).require())
    bound(api, ns, "data")
    [warning] = try_delete(api, crd(kind)).warnings
    assert '1 instance of Team ("red") and 1 bound claim (1Gi), whose disk' in warning
    assert "data" not in warning.replace("delete-loses-data", "")


def test_a_claim_is_only_mentioned_while_an_unfinished_pod_mounts_it(guard, api, ns):
    claim = bound(api, ns, "data", reclaim_policy="Retain")
    passes(try_delete(api, claim))
    user = stored(api, mounting(ns, "db-0", "data"))
    assert 'mounted by 1 Pod ("db-0")' in try_delete(api, claim).warnings[0]
    api.catch_up(api.patch(user, {"status": {"phase": "Succeeded"}}, "status").require())
    passes(try_delete(api, claim))


def test_in_deny_mode_it_is_a_seat_belt_that_a_label_undoes(cluster, api, ns, owner):
    cluster.guarded(f"--mode={LOSES}=deny")
    claim = bound(api, ns, "data", [ref(owner)])
    assert "label this object ownerguard.dev/protect=false first" in refused(api.delete(owner), LOSES)
    passes(label(api, owner, "false"))
    warns(api.delete(owner), LOSES)
    api.wait_until_gone(claim)


def test_strict_settings_do_not_raise_a_notice(cluster, api, ns, owner):
    cluster.guarded("--strict")
    bound(api, ns, "data", [ref(owner)])
    warns(api.delete(owner), LOSES)


def test_notices_fail_no_report(unguarded, plane, api, ns, owner, serve, tmp_path):
    (tmp_path / "p.json").write_text(
        json.dumps(policy("fyi", rule(SECRET, forbid=[kind_of(DATABASE)]), mode="warn", notice=True))
    )
    flags = ["--register", "--strict", f"--report={tmp_path / 'report.json'}", f"--policies={tmp_path / 'p.json'}"]
    server = serve(f"--kubeconfig={plane.kubeconfig}", *flags)
    wait_for("the registration", lambda: server.logged("in force"))
    bound(api, ns, "data", [ref(owner)])
    warns(api.create(new(SECRET, ns, "s", [ref(owner)])), "fyi")
    warns(api.delete(owner), LOSES)
    assert server.stop() == 0
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert [(finding["rule"], finding["notice"]) for finding in findings] == [("fyi", True), (LOSES, True)]


def test_ending_protection_raises_an_event_and_says_if_the_collector_waits(guard, api, exempt, ns, owner):
    sound = stored(api, volume(ns, "sound", [ref(owner)], protect()))
    assert "waiting" not in label(api, sound, "false", dryRun="All").warnings[0]
    refused(try_delete(exempt, sound), "protected")
    holder = stored(api, new(CONFIG_MAP, ns, "holder"))
    claim = stored(api, volume(ns, "held", [ref(holder, blockOwnerDeletion=True)], protect()))
    exempt.delete(holder, propagationPolicy="Foreground").require()
    assert "Kubernetes has been waiting to delete it" in label(api, claim, "false").warnings[0]
    [event] = wait_for("the Event", lambda: listed(api, ("v1", "Event"), ns))
    assert (event["reason"], event["involvedObject"]["name"]) == ("ProtectionEnded", "held")
    api.wait_until_gone(claim)


def test_impact_marks_what_is_protected_and_what_a_surviving_pod_uses(unguarded, plane, api, ns, owner):
    bound(api, ns, "data", [ref(owner)], protect())
    stored(api, new(CONFIG_MAP, ns, "config", [ref(owner)]))
    own = mounting(ns, "own", "data")
    own["metadata"]["ownerReferences"] = [ref(owner)]
    stored(api, own)
    stored(api, mounting(ns, "other", "elsewhere", configMap={"name": "config"}))
    result = report("impact", "database/orders", "-n", ns, "--kubeconfig", plane.kubeconfig, code=0)
    marks = {item["name"]: (item["protected"], item["usedBy"]) for item in result["deleted"]}
    assert marks == {"orders": (False, []), "own": (False, []), "data": (True, []), "config": (False, ["other"])}
