"""Modes, exemptions and users' policies, through the API server."""

import pytest
from expect import logged, passes, refused, warns
from workloads import listed, pod, workload

from testbed import objects
from testbed.guard import ROOT
from testbed.objects import CONFIG_MAP, DATABASE, SECRET, new, owned_by, owners_of, ref, volume
from testbed.processes import wait_for


@pytest.fixture
def wrong_secret(api, ns):
    machine = api.create(objects.machine(ns, "node")).require()
    api.create(objects.kubeadm_config(ns, "node")).require()
    return objects.bootstrap_secret(ns, "node", [ref(machine)])


def test_the_enforce_example_refuses_owners_without_a_controller(cluster, api, ns, owner):
    cluster.guarded("--config", ROOT / "examples" / "enforce.yaml")
    refused(api.create(new(SECRET, ns, "s", [ref(owner, controller=False)])), "no-controller")
    other = ref(api.create(new(DATABASE, ns, "other")).require(), controller=False)
    stored = passes(api.create(new(SECRET, ns, "s", [ref(owner), other])))
    passes(api.patch(stored, owned_by(other)))


def test_observing_denies_and_patches_nothing(cluster, api, ns, owner, wrong_secret):
    cluster.guarded("--observe")
    reply = api.create(wrong_secret)
    assert owners_of(warns(reply, "cluster-api-bootstrap-secret")) == owners_of(wrong_secret)
    assert ["would have removed" in warning for warning in reply.warnings] == [True]
    warns(api.create(new(SECRET, ns, "s", [ref(owner, uid="old")])), "owner-missing")


def test_strict_settings_repair_nothing_and_deny_warnings(cluster, api, ns, owner, wrong_secret):
    cluster.guarded("--strict")
    refused(api.create(wrong_secret), "cluster-api-bootstrap-secret")
    refused(api.create(new(SECRET, ns, "s", [ref(owner, kind="Db")])), "owner-kind-unknown")


def test_flags_win_over_the_file_and_exemptions_hold(cluster, plane, api, ns, owner, tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text(r"""
apiVersion: ownerguard.dev/v1
kind: Settings
modes: {owner-self: audit, owner-kind-unknown: off}
exempt:
  namespaces: [exact, "vendor-*"]
  users: ["it's \"me\" \\ {x}", "system:serviceaccount:backup:*"]
  groups: [migrators]
""")
    guard = cluster.guarded("--config", settings, "--mode=owner-self=warn")
    warns(api.patch(owner, owned_by(ref(owner))), "owner-self")
    passes(api.create(new(SECRET, ns, "unserved", [ref(owner, kind="Db")])))

    dead = [ref(owner, uid="old")]
    refused(api.create(new(SECRET, ns, "s", dead)), "owner-missing")
    plane.grant("migrator", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}])
    calls = guard.count("reviews")
    for namespace in ("exact", "vendor-a"):
        passes(api.create(new(SECRET, plane.namespace(namespace), "s", dead)))
    users = ['it\'s "me" \\ {x}', "system:serviceaccount:backup:velero"]
    for writer in [api.acting_as(user, "system:masters") for user in users] + [api.acting_as("migrator", "migrators")]:
        passes(writer.create(new(SECRET, ns, "s", dead), dryRun="All"))
    assert guard.count("reviews") == calls


def test_a_policy_can_forbid_a_reference_in_volume_claim_templates(cluster, plane, api, ns):
    cluster.guarded("--policies", ROOT / "examples" / "policies")
    rabbit = api.create(new(objects.RABBITMQ, ns, "queue")).require()
    metadata = {"name": "persistence", "ownerReferences": [ref(rabbit)]}
    template = {"metadata": metadata, "spec": volume(ns, "")["spec"]}
    api.create(workload("StatefulSet", ns, "queue", volumeClaimTemplates=[template])).require()
    [claim] = wait_for("the volume", lambda: listed(api, ("v1", "PersistentVolumeClaim"), ns))
    assert owners_of(claim) == []
    api.delete(rabbit).require()
    assert plane.survives(volume(ns, claim["metadata"]["name"]))


def test_a_policy_can_forbid_adopting_a_users_own_secret(cluster, plane, api, ns):
    guard = cluster.guarded("--policies", ROOT / "examples" / "policies")
    host = api.create(new(objects.BARE_METAL_HOST, ns, "host")).require()
    mine = passes(api.create(new(SECRET, ns, "mine", labels={"example.com/user-provided": "true"})))
    assert owners_of(warns(api.patch(mine, owned_by(ref(host))), "user-provided-secret")) == []
    generated = passes(api.create(new(SECRET, ns, "generated", [ref(host)])))
    api.delete(host).require()
    api.wait_until_gone(generated)
    assert plane.survives(mine)
    assert logged(guard, ns) == []


def test_narrowing_the_api_groups_leaves_the_others_alone(cluster, api, ns, owner, tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text("{apiVersion: ownerguard.dev/v1, kind: Settings, apiGroups: ['']}")
    cluster.guarded("--config", settings)
    refused(api.create(new(CONFIG_MAP, ns, "c", [ref(owner, uid="old")])), "owner-missing")
    passes(api.create(new(DATABASE, ns, "d", [ref(owner, uid="old")])))


def test_a_restore_users_dead_references_are_stripped_and_the_volume_survives(cluster, plane, api, ns, owner):
    cluster.guarded("--restore-user=velero")
    restored = volume(ns, "data", [ref(owner, uid="old", blockOwnerDeletion=True)])
    refused(api.create(restored), "owner-missing")
    plane.grant("velero", [{"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["create"]}])
    stored = warns(api.acting_as("velero").create(restored), "owner-missing")
    assert owners_of(stored) == []
    assert plane.survives(stored)


def test_a_policy_can_keep_a_phase_terminal(cluster, api, ns):
    cluster.guarded("--policies", ROOT / "examples" / "policies")
    stored = api.create(pod(ns, "job")).require()
    for phase in ("Running", "Succeeded"):
        passes(api.patch(stored, {"status": {"phase": phase}}, "status"))
    refused(api.patch(stored, {"status": {"phase": "Pending"}}, "status"), "terminal-phase")
    trusted = api.acting_as("system:serviceaccount:kube-system:job-controller", "system:masters")
    refused(trusted.patch(stored, {"status": {"phase": "Running"}}, "status"), "terminal-phase")


def test_a_policy_can_make_any_operators_volumes_belong_to_their_resource(cluster, api, ns, owner):
    cluster.guarded("--policies", ROOT / "examples" / "policies")
    labels = {"app.kubernetes.io/managed-by": "database-operator", "app.kubernetes.io/instance": "orders"}
    adopted = warns(api.create(volume(ns, "data", labels=labels)), "volume-owner-by-label")
    assert owners_of(passes(api.create(volume(ns, "kept", labels=labels | {"example.com/retain": "true"})))) == []
    api.delete(owner).require()
    api.wait_until_gone(adopted)
