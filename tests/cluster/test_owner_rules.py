"""Faults in owner references that people have reported, and their kin."""

import copy
import itertools
import json

import pytest
from expect import logged, passes, refused, warns
from workloads import workload

from testbed.crds import crd
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new, owned_by, ref, volume
from testbed.processes import wait_for

pytestmark = pytest.mark.usefixtures("guard")


def test_an_owner_in_another_namespace_is_refused_without_revealing_it(plane, api, ns, owner):
    other = plane.namespace(f"{ns}-other")
    message = refused(api.create(new(SECRET, other, "credentials", [ref(owner)])), "owner-missing")
    assert f"does not exist in namespace {other}," in message


def test_a_copied_secret_is_refused_and_never_pointed_at_a_namesake(plane, api, ns, owner):
    passes(api.create(new(SECRET, ns, "credentials", [ref(owner)])))
    other = plane.namespace(f"{ns}-other")
    api.create(new(DATABASE, other, "orders")).require()
    duplicate = new(SECRET, other, "credentials", [ref(owner)])
    refused(api.create(duplicate), "owner-missing")
    assert api.get(duplicate).code == 404


def test_a_volume_with_an_old_uid_is_refused_even_if_the_owner_was_just_seen(api, ns, owner):
    passes(api.create(new(SECRET, ns, "fills-the-cache", [ref(owner)])))
    api.delete(owner).require()
    api.create(new(DATABASE, ns, "orders")).require()
    assert "another UID" in refused(api.create(volume(ns, "data", [ref(owner)])), "owner-missing")


@pytest.mark.parametrize(
    "mistake", [{"apiVersion": "exmaple.com/v1"}, {"apiVersion": "example.com/v9"}, {"kind": "Db"}]
)
def test_a_kind_that_is_not_served_gets_a_warning(plane, api, ns, owner, mistake):
    assert plane.survives(warns(api.create(new(SECRET, ns, "s", [ref(owner, **mistake)])), "owner-kind-unknown"))


@pytest.mark.parametrize("kind", ["Note", "DatabaseList"])
def test_a_wrong_kind_that_the_collector_resolves_is_refused(api, ns, owner, kind):
    refused(api.create(new(SECRET, ns, "s", [ref(owner, kind=kind)])), "owner-missing")


def test_a_kind_in_lower_case_is_resolved(api, ns, owner):
    passes(api.create(new(SECRET, ns, "live", [ref(owner, kind="database")])))
    refused(api.create(new(SECRET, ns, "dead", [ref(owner, kind="database", uid="old")])), "owner-missing")


def test_a_dead_owner_beside_a_live_one_gets_a_warning(plane, api, ns, owner):
    owners = [ref(owner), ref(new(DATABASE, ns, "gone"), controller=False)]
    assert plane.survives(warns(api.create(new(SECRET, ns, "s", owners)), "owner-missing"))


@pytest.mark.parametrize("kind", [CLUSTER_ROLE, NAMESPACE])
def test_a_namespaced_owner_of_a_cluster_scoped_object_gets_a_warning(api, ns, owner, kind):
    stored = api.create(new(kind, "", f"{ns}-leaks")).require()
    warns(api.patch(stored, owned_by(ref(owner))), "owner-scope")


def test_two_controllers_are_refused_with_advice_that_kubectl_shows(plane, api, ns, owner):
    other = api.create(new(DATABASE, ns, "other")).require()
    stored = api.create(new(SECRET, ns, "s")).require()
    refused(api.patch(stored, owned_by(ref(owner), ref(other))), "two-controllers", 422)
    patch = json.dumps(owned_by(ref(owner), ref(other)))
    assert "Keep controller: true on one" in plane.kubectl("patch", "-n", ns, "secret/s", "-p", patch).stderr


def test_identical_controllers_are_merged_and_differing_duplicates_get_a_warning(api, ns, owner):
    stored = api.create(new(SECRET, ns, "s")).require()
    warns(api.patch(stored, owned_by(ref(owner), ref(owner))))
    warns(api.patch(stored, owned_by(ref(owner), ref(owner, controller=False))), "owner-duplicate")


def test_an_object_cannot_own_itself(api, owner):
    refused(api.patch(owner, owned_by(ref(owner, blockOwnerDeletion=True))), "owner-self")


@pytest.mark.parametrize("length", [2, 4])
def test_the_reference_that_closes_a_cycle_gets_a_warning(api, ns, length):
    ring = [api.create(new(CONFIG_MAP, ns, f"link-{index}")).require() for index in range(length)]
    for dependent, link in itertools.pairwise(ring):
        passes(api.patch(dependent, owned_by(ref(link))))
    warns(api.patch(ring[-1], owned_by(ref(ring[0]))), "owner-cycle")


def test_reversing_a_reference_is_no_cycle(api, ns, owner):
    dependent = passes(api.create(new(CONFIG_MAP, ns, "a", [ref(owner)])))
    passes(api.create(new(CONFIG_MAP, ns, "fills-the-cache", [ref(dependent)])))
    passes(api.patch(dependent, owned_by()))
    passes(api.patch(owner, owned_by(ref(dependent))))


def test_controllers_that_take_turns_are_logged_without_a_warning(api, ns, guard, owner):
    rival = api.create(new(DATABASE, ns, "rival")).require()
    stored = passes(api.create(new(SECRET, ns, "s", [ref(owner)])))
    for controller in (rival, owner):
        passes(api.patch(stored, owned_by(ref(controller))))
    assert logged(guard, ns, mode="audit") == ["controller-takeover"] * 2


def test_references_through_status_are_judged_only_where_they_are_stored(api, ns, owner):
    dead = [ref(owner, uid="old")]
    for built_in in (volume(ns, "data"), workload("Deployment", ns, "web", replicas=0)):
        refused(api.patch(api.create(built_in).require(), owned_by(*dead), "status"), "owner-missing")
    passes(api.patch(owner, owned_by(*dead, ref(owner, uid="older")), "status"))


def test_a_stored_fault_blocks_nothing_and_is_not_repeated(api, exempt, ns, owner):
    leak = ref(owner, kind="Db", uid="x", controller=False)
    stored = exempt.create(new(CONFIG_MAP, ns, "c", [leak])).require()
    passes(api.patch(stored, {"data": {"a": "b"}}))
    passes(api.patch(stored, owned_by(leak, ref(owner))))


def test_a_finalizer_can_always_be_removed(api, ns, owner):
    held = new(CONFIG_MAP, ns, "held")
    held["metadata"]["finalizers"] = ["example.com/hold"]
    api.create(held).require()
    api.delete(held).require()
    passes(api.patch(held, {"metadata": {"finalizers": [], "ownerReferences": [ref(owner, uid="old")]}}))
    assert api.get(held).code == 404


@pytest.mark.parametrize("name", ["a,metadata.namespace=x", "a&limit=1#", "a\\", "../../x", 'a"\nb', "é%2F +"])
def test_an_owners_name_stays_text(api, ns, guard, owner, name):
    refused(api.create(new(SECRET, ns, "s", [ref(owner, name=name)])), "owner-missing")
    assert logged(guard, ns) == ["owner-missing"]


def test_an_owner_with_an_awkward_name_is_found(api, ns):
    role = api.create(new(CLUSTER_ROLE, "", f"{ns}:a,b=c\\d &é+?")).require()
    passes(api.create(volume(ns, "data", [ref(role)])))


def test_a_new_crd_is_learnt_when_first_met_and_a_withdrawn_version_soon_after(api, ns):
    kind = ("later.example.com/v1", "Widget")
    warns(api.create(new(SECRET, ns, "early", [ref(new(kind, ns, "w"))]), dryRun="All"), "owner-kind-unknown")
    definition = crd(kind)
    second = copy.deepcopy(definition["spec"]["versions"][0]) | {"name": "v2", "storage": False}
    definition["spec"]["versions"].append(second)
    api.create(definition).require()
    widget = api.create(new(kind, ns, "w")).require()
    passes(api.create(new(SECRET, ns, "live", [ref(widget)])))
    refused(api.create(new(SECRET, ns, "dead", [ref(widget, uid="old")])), "owner-missing")

    definition["spec"]["versions"][0]["served"] = False
    api.patch(definition, {"spec": definition["spec"]}).require()
    late = volume(ns, "late", [ref(widget)])
    wait_for("the warning", lambda: "is not served" in "".join(api.create(late, dryRun="All").warnings))
    warns(api.create(late, dryRun="All"), "owner-kind-unknown")
