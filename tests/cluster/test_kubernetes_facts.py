"""What Kubernetes does without ownerguard. The rules and their default modes rest on these."""

import pytest
from workloads import workload

from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, new, owned_by, owners_of, ref
from testbed.processes import wait_for

pytestmark = pytest.mark.usefixtures("unguarded")


@pytest.mark.parametrize("mistake", [{"uid": "old"}, {"name": "other"}, {"kind": "Secret"}, {"kind": "ConfigMapList"}])
def test_a_wrong_reference_is_stored_and_the_dependent_deleted(api, ns, mistake):
    owner = api.create(new(CONFIG_MAP, ns, "owner")).require()
    api.wait_until_gone(api.create(new(CONFIG_MAP, ns, "dependent", [ref(owner, **mistake)])).require())


def test_a_dead_owner_beside_a_live_one_is_stripped(api, ns):
    owner = api.create(new(CONFIG_MAP, ns, "owner")).require()
    dead = ref(new(CONFIG_MAP, ns, "gone"), controller=False)
    dependent = api.create(new(CONFIG_MAP, ns, "dependent", [ref(owner), dead])).require()
    wait_for("the stripping", lambda: owners_of(api.get(dependent).require()) == [ref(owner)])


def test_an_unknown_kind_or_a_wrong_scope_is_never_collected(plane, api, ns):
    gone = new(CONFIG_MAP, ns, "gone")
    assert plane.survives(api.create(new(CONFIG_MAP, ns, "kind", [ref(gone, kind="Unknown")])).require())
    assert plane.survives(api.create(new(CLUSTER_ROLE, "", ns, [ref(gone)])).require())


def test_a_kind_in_lower_case_is_followed(plane, api, ns):
    owner = api.create(new(CONFIG_MAP, ns, "owner")).require()
    dependent = api.create(new(CONFIG_MAP, ns, "dependent", [ref(owner, kind="configmap")])).require()
    assert plane.survives(dependent)
    api.delete(owner).require()
    api.wait_until_gone(dependent)


def test_foreground_deletion_of_an_object_that_owns_itself_never_ends(plane, api, ns):
    obj = api.create(new(CONFIG_MAP, ns, "self")).require()
    api.patch(obj, owned_by(ref(obj, blockOwnerDeletion=True))).require()
    plane.let_collector_run()
    api.delete(obj, propagationPolicy="Foreground").require()
    plane.let_collector_run()
    assert api.get(obj).require()["metadata"]["finalizers"] == ["foregroundDeletion"]


def test_references_change_through_status_only_on_built_in_kinds(api, ns):
    owner = api.create(new(CONFIG_MAP, ns, "owner")).require()
    deployment = api.create(workload("Deployment", ns, "web", replicas=0)).require()
    database = api.create(new(DATABASE, ns, "db")).require()
    assert owners_of(api.patch(deployment, owned_by(ref(owner)), "status").require()) == [ref(owner)]
    assert owners_of(api.patch(database, owned_by(ref(owner)), "status").require()) == []


def test_a_status_patch_without_a_version_overwrites_a_newer_status(api, ns):
    database = api.create(new(DATABASE, ns, "db")).require()
    api.patch(database, {"status": {"observedGeneration": 2}}, "status").require()
    stored = api.patch(database, {"status": {"observedGeneration": 1}}, "status").require()
    assert stored["status"] == {"observedGeneration": 1}
