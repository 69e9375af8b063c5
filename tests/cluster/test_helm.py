"""Installing, upgrading and removing the chart, with its pods running under their own account and arguments."""

import base64
import json
import os
import subprocess

import yaml
from chart import CHART, succeeded
from expect import passes, refused, unchecked, warns
from guides import blocks
from installation import CONFIGURATIONS, QUICK, merged, orphan, steady_writes
from protection import bound

from testbed.admission_policies import wait_for_admission_policies
from testbed.guard import ownerguard, sum_of
from testbed.objects import CONFIG_MAP, DATABASE, NAMESPACE, SECRET, bootstrap_secret, machine, new, protect, ref
from testbed.processes import tool, wait_for
from testbed.stories import STORIES

GUARD_DATABASES = yaml.safe_load("""
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: database-in-use}
spec:
  mode: deny
  rules:
    - match: {kinds: [{group: example.com, kind: Database}]}
      guardDelete: {group: "", kind: ConfigMap, labels: {database: "{metadata.name}"}}
      message: "{{braces}} and {metadata.name} arrive as written"
""")


def versions(installation):
    return [stored["metadata"]["resourceVersion"] for stored in installation.stored()]


def comes_to_rest(installation):
    before = versions(installation)
    installation.wait_for_rounds(10)  # More than a CA's overlap.
    return versions(installation) == before


def test_with_no_values_it_enforces_and_its_notes_lead_to_observing_and_back(installation, disks, plane, api, ns):
    """The values only say where the API server reaches the pods, as nothing here routes a Service."""
    notes = succeeded(installation.helm("install", "ownerguard", CHART, "--wait", values=installation.values))
    assert "Phase:          Succeeded" in succeeded(installation.helm("test", "ownerguard"))
    assert len(installation.pods) == 2
    assert all(pod.passes("livenessProbe") and not pod.gauge("observing") for pod in installation.pods)
    wait_for_admission_policies(api)
    outcomes = [story.play(plane, ns).summary for story in STORIES]
    [demo] = [block for block in blocks("README.md", "text") if "with ownerguard:" in block]
    shown = [line.split(": ", 1)[1] for line in demo.splitlines() if "with ownerguard:" in line]
    # Adopting a volume adds a deletion, so the demo asks for it.
    assert outcomes == [line.replace("Delete volume deleted", "Delete volume left behind") for line in shown]

    def follow(notes):
        [upgrade] = [line.split()[1:] for line in notes.splitlines() if "helm upgrade" in line]
        notes = succeeded(installation.helm(*(CHART if word == "CHART" else word for word in upgrade), "--wait"))
        installation.wait_for_old_pods()
        return notes

    notes = follow(notes)
    assert all(pod.gauge("observing") for pod in installation.pods)
    warns(api.create(orphan(ns), dryRun="All"), "owner-missing")
    assert "would deny" in installation.logged("finding")[-1]["message"]
    for exempt in (installation.ns, plane.namespace("openshift-etcd")):
        passes(api.create(orphan(exempt), dryRun="All"))
    dispatched = "apiserver_flowcontrol_dispatched_requests_total"
    assert sum_of(api.request("GET", "/metrics").text, dispatched, flow_schema="ownerguard") > 0

    follow(notes)
    refused(api.create(orphan(ns)), "owner-missing")

    succeeded(installation.helm("uninstall", "ownerguard", "--wait"))
    kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,flowschemas,secrets,configmaps"
    ours = ("-n", installation.ns, "-l", "app.kubernetes.io/instance=ownerguard")
    assert succeeded(plane.kubectl("get", kinds, *ours, "-o", "name")) == ""
    assert {pod.process.child.wait(30) for pod in installation.kubelet.pods.values()} == {0}


def test_upgrades_and_rollbacks_never_leave_it_unguarded_and_replicas_do_not_fight(installation, api, ns, owner):
    installation.install()
    api.create(new(CONFIG_MAP, ns, "user", [ref(owner)], {"database": "orders"})).require()
    with steady_writes(installation, ns):
        before = len(installation.logged("registered"))
        installation.upgrade(policies={"databases": GUARD_DATABASES}, timeoutSeconds=5)
        message = refused(api.delete(owner, dryRun=["All"]), "database-in-use")
        assert "{braces} and orders arrive as written" in message
        assert {hook["timeoutSeconds"] for stored in installation.stored() for hook in stored["webhooks"]} == {5}
        assert len(installation.logged("registered")) - before == len(CONFIGURATIONS)

        succeeded(installation.helm("rollback", "ownerguard", "--wait"))
        installation.wait_for_old_pods()
        passes(api.delete(owner, dryRun=["All"]))
        assert len(installation.logged("registered")) - before == 2 * len(CONFIGURATIONS)

        # The new pods refuse to start, and the old ones carry on.
        broken = installation.values | {"modes": {"owner-mising": "warn"}}
        assert (
            installation.helm("upgrade", "ownerguard", CHART, "--wait", "--timeout=3s", values=broken).returncode == 1
        )
        wait_for("the failed reload", lambda: not installation.pods[0].gauge("last_reload_success", what="policies"))
        wait_for("a new pod to exit", lambda: installation.newest.process.child.poll() == 2)
        assert 'the nearest is "owner-missing"' in installation.newest.process.log.read_text()


def test_applying_the_template_again_changes_nothing(installation, plane, ns):
    values = merged(installation.values, QUICK | {"failurePolicy": "Fail"})
    manifests = succeeded(installation.helm("template", "ownerguard", CHART, "--skip-tests", values=values))
    succeeded(plane.kubectl("apply", "-f", "-", stdin=manifests))
    installation.wait_for_old_pods()
    installation.wait_until_in_force()
    certificates = installation.api.get(installation.secret).body["data"]
    with steady_writes(installation, ns):
        for how in ([], ["--server-side"], ["--server-side", "--force-conflicts", "--field-manager=gitops"], []):
            succeeded(plane.kubectl("apply", *how, "-f", "-", stdin=manifests))
    assert installation.api.get(installation.secret).body["data"] == certificates

    # A replace empties all three. They come back, with the same certificate.
    emptied = [o for o in yaml.safe_load_all(manifests) if o and o["kind"].endswith(("Secret", "Configuration"))]
    succeeded(plane.kubectl("replace", "-f", "-", stdin=yaml.safe_dump_all(emptied)))
    wait_for("the Secret", lambda: installation.api.get(installation.secret).body.get("data") == certificates)
    wait_for("the webhooks", lambda: all(len(stored.get("webhooks", [])) > 1 for stored in installation.stored()))


def test_the_webhooks_follow_edited_policies_and_keep_what_others_add(installation, api, ns, owner):
    installation.install()
    foreign = {"key": "control-plane", "operator": "DoesNotExist"}
    addition = [{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": foreign}]
    for configuration in CONFIGURATIONS:
        api.request("PATCH", api.path(configuration), addition, "json-patch+json").require()
    api.create(new(CONFIG_MAP, ns, "user", [ref(owner)], {"database": "orders"})).require()
    settings = {"apiVersion": "ownerguard.dev/v1", "kind": "Settings", "exempt": {"namespaces": ["legacy"]}}
    files = {"settings.yaml": json.dumps(settings), "databases.yaml": json.dumps(GUARD_DATABASES)}
    api.patch(new(CONFIG_MAP, installation.ns, "ownerguard"), {"data": files}).require()

    wait_for("the reload", lambda: len(installation.logged("reloaded")) >= 2)
    wait_for("the guard on DELETE", lambda: api.delete(owner, dryRun=["All"]).code == 403)
    wait_for("the replicas to agree", lambda: comes_to_rest(installation), 10)
    for stored in installation.stored():
        entries = stored["webhooks"][0]["namespaceSelector"]["matchExpressions"]
        assert [entry.get("values") for entry in entries if entry != foreign] == [
            ["kube-system", "legacy", installation.ns]
        ]
        assert foreign in entries


def test_with_the_server_killed_writes_and_namespace_deletion_go_on(installation, plane, api, ns, owner):
    installation.install(failurePolicy="Ignore")
    for pod in installation.pods:
        pod.process.stop()
    passes(api.create(new(CONFIG_MAP, ns, "dependent", [ref(owner)])))
    passes(api.patch(owner, {"status": {"phase": "Ready"}}, "status"))
    api.delete(new(NAMESPACE, "", ns)).require()
    checked = ownerguard("self-check", f"--kubeconfig={plane.kubeconfig}", "-n", installation.ns)
    assert (checked.returncode, "did not answer" in checked.stdout) == (1, True), checked.stderr
    api.wait_until_gone(new(NAMESPACE, "", ns))


def test_a_server_that_cannot_be_reached_blocks_nothing_and_says_so(installation, api, ns):
    installation.reachable = False
    installation.values = merged(installation.values, QUICK | {"failurePolicy": "Fail"})
    succeeded(installation.helm("install", "ownerguard", CHART, "--wait", values=installation.values))
    wait_for("the reason", lambda: any("reach us" in f["reason"] for f in installation.logged("registration failed")))
    passes(api.create(orphan(ns), dryRun="All"))
    assert [pod.gauge("self_check_success") for pod in installation.pods] == [0, 0]
    assert installation.helm("test", "ownerguard").returncode == 1

    installation.reachable = True
    installation.wait_until_in_force()
    refused(api.create(orphan(ns)), "owner-missing")


def test_the_self_check_notices_when_failing_open_hides_an_outage(installation, api, ns):
    installation.install(failurePolicy="Ignore")
    installation.reachable = False
    # That ends the connections which the API server holds.
    installation.upgrade(podAnnotations={"restarted": "once"})
    # Until then, the new pods' checks may have been answered by the old ones.
    wait_for("both to notice", lambda: [pod.gauge("self_check_success") for pod in installation.pods] == [0, 0])
    wait_for("the reason", lambda: all(pod.logged("self-check failed") for pod in installation.pods))
    passes(api.create(orphan(ns), dryRun="All"))
    installation.reachable = True
    installation.wait_until_in_force()
    assert api.request("GET", "/api/v1/events", labelSelector="ownerguard.dev/probe").body["items"] == []


def test_the_runbooks_switch_works_with_no_server_and_nothing_undoes_it(installation, plane, api, ns, tmp_path):
    def run(commands):
        environment = {"PATH": os.environ["PATH"], "KUBECONFIG": plane.kubeconfig, "HOME": tmp_path}
        succeeded(subprocess.run([tool("bash"), "-ec", commands], env=environment, capture_output=True, text=True))

    off, on = blocks("docs/runbook.md", "sh")[:2]
    installation.install()
    assert off.split() == succeeded(installation.helm("get", "notes", "ownerguard")).split("at once:")[1].split()
    installation.stop_pods()
    assert api.create(orphan(ns), dryRun="All").code == 500
    run(off)
    wait_for("writes to pass", lambda: api.create(orphan(ns), dryRun="All").ok)

    installation.kubelet.held = False
    installation.upgrade(timeoutSeconds=3)
    manifests = succeeded(
        installation.helm("template", "ownerguard", CHART, "--skip-tests", values=installation.values)
    )
    succeeded(plane.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=manifests))
    wait_for("the metric", lambda: all(pod.gauge("switched_off") for pod in installation.pods))
    assert comes_to_rest(installation)
    passes(api.create(orphan(ns), dryRun="All"))

    run(on)
    installation.wait_until_in_force()
    refused(api.create(orphan(ns)), "owner-missing")


def test_it_is_reached_through_its_service(installation, api, ns):
    installation.kubelet.held = True
    values = merged(installation.values, QUICK | {"url": "", "service": {"port": installation.port}})
    succeeded(installation.helm("install", "ownerguard", CHART, values=values))
    # Nothing routes cluster addresses here. The API server follows an external name, and still checks the Service's.
    service = api.get(new(("v1", "Service"), installation.ns, "ownerguard")).require()
    external = {"type": "ExternalName", "externalName": "localhost", "clusterIP": None, "clusterIPs": None}
    api.patch(service, {"spec": external | {"ipFamilies": None, "ipFamilyPolicy": None}}).require()
    installation.kubelet.held = False
    installation.wait_until_in_force()
    refused(api.create(orphan(ns)), "owner-missing")
    pod = installation.pods[0]
    assert pod.manifest["metadata"]["labels"].items() >= service["spec"]["selector"].items()
    assert [port["targetPort"] for port in service["spec"]["ports"]] == list(pod.ports)


def test_its_account_may_do_nothing_else_and_lookups_can_be_narrowed(installation, plane, api, ns):
    installation.install(rbac={"listApiGroups": ["example.com"]})
    database = api.create(new(DATABASE, ns, "orders")).require()
    bound(api, ns, "data", [ref(database)], protect())
    refused(api.delete(database), "protected")
    refused(api.create(new(CONFIG_MAP, ns, "c", [ref(new(DATABASE, ns, "gone"))])), "owner-missing")
    unchecked(api.create(orphan(ns), dryRun="All"))

    def allowed(user):
        review = new(("authorization.k8s.io/v1", "SelfSubjectRulesReview"), "", "", spec={"namespace": installation.ns})
        rules = api.acting_as(f"system:serviceaccount:{installation.ns}:{user}").create(review).require()["status"]
        return {
            (*rule["verbs"], *rule["apiGroups"], *rule["resources"], *rule.get("resourceNames", []))
            for rule in rules["resourceRules"]
        }

    own = ("ownerpolicies", "statuspolicies", "exceptions")
    backstop = ("validatingadmissionpolicies", "validatingadmissionpolicybindings")
    backstop += tuple(
        f"ownerguard{end}" for end in ("", "-labelled", "-warn", "-warn-labelled", "-label", "-label-warn")
    )
    configurations = ("mutatingwebhookconfigurations", "validatingwebhookconfigurations")
    assert allowed("ownerguard") - allowed("anyone") == {
        ("list", "example.com", "*"),
        ("list", "apiregistration.k8s.io", "apiservices"),
        ("list", "ownerguard.dev", *own),
        ("patch", "ownerguard.dev", *(f"{resource}/status" for resource in own)),
        ("create", "", "events"),
        ("create", "authorization.k8s.io", "subjectaccessreviews"),
        ("get", "create", "patch", "admissionregistration.k8s.io", *backstop),
        ("get", "list", "", "namespaces", "persistentvolumeclaims", "persistentvolumes"),
        ("get", "patch", "", "persistentvolumes"),
        ("get", "list", "", "namespaces", "persistentvolumeclaims"),
        ("get", "list", "storage.k8s.io", "storageclasses"),
        ("get", "list", "admissionregistration.k8s.io", *backstop[:2], "ownerguard-trash"),
        ("get", "list", "apps", "statefulsets"),
        ("get", "list", "apiextensions.k8s.io", "customresourcedefinitions"),
        ("get", "patch", "", "secrets", "ownerguard-certs"),
        ("get", "patch", "admissionregistration.k8s.io", *configurations, "ownerguard"),
    }


def test_a_secrets_value_is_in_no_log_event_metric_or_message(installation, api, ns, owner):
    mark = "hunter2-MARKED-VALUE"
    encoded = base64.b64encode(mark.encode()).decode()
    telltale = """
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: telltale}
spec:
  mode: warn
  rules:
    - match:
        kinds: [{group: "", kind: Secret}]
        when: [{path: data.value, exists: true}]
      forbid: [{group: example.com, kind: Database}]
"""
    installation.install(replicas=1, policies={"telltale": telltale})
    node = api.create(machine(ns, "node")).require()

    def marked(name, *owners):
        secret = bootstrap_secret(ns, name, list(owners)) | {"data": {"value": encoded}}
        secret["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(secret)}
        return secret

    replies = [
        api.create(marked("marked", ref(owner))),
        api.create(marked("dead", ref(new(SECRET, ns, "marked")))),
        api.create(marked("two", ref(owner), ref(node))),
        api.create(marked("node", ref(node))),
        api.patch(owner, {"status": {"phase": "Ready"}}, "status"),
        *(api.put(owner | {"status": {"phase": "Old"}}, "status") for _ in range(25)),
    ]
    said = "".join("".join(reply.warnings) + ("" if reply.ok else reply.text) for reply in replies)
    for rule in ("telltale", "owner-missing", "two-controllers", "cluster-api-bootstrap-secret", "status-stale"):
        assert f"ownerguard {rule}" in said
    events = wait_for("the Event", lambda: api.request("GET", f"/api/v1/namespaces/{ns}/events").body["items"])
    [pod] = installation.pods
    everything = said + json.dumps(events) + pod.process.log.read_text() + pod.probe("/metrics")[1]
    key = api.get(installation.secret).body["data"]["tls.key"]
    for secret in (mark, encoded[:16], key[40:80], base64.b64decode(key).decode().splitlines()[1]):
        assert secret not in everything
