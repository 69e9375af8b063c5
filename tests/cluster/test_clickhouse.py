"""The ClickHouse pack: Delete volumes go with their installation, and Retain volumes never do."""

import pytest
from expect import passes, refused, warns

from testbed.guard import ROOT
from testbed.objects import CLICKHOUSE, DATABASE, KEEPER, clickhouse_labels, new, owned_by, owners_of, ref, volume

pytestmark = pytest.mark.packs

OWNER, RETAINED = "clickhouse-volume-owner", "clickhouse-retained-volume"


@pytest.fixture
def adopting(cluster):
    return cluster.guarded("--config", ROOT / "examples" / "enforce.yaml")


@pytest.fixture(params=[CLICKHOUSE, KEEPER], ids=["chi", "chk"])
def cr(request, api, ns):
    return api.create(new(request.param, ns, "events", spec={})).require()


def claim(cr, policy, owners=None, name="data"):
    return volume(cr["metadata"]["namespace"], name, owners, clickhouse_labels(cr, policy))


def relabel(cr, policy):
    return {"metadata": {"labels": clickhouse_labels(cr, policy)}}


def test_without_adoption_a_delete_volume_only_gets_a_warning(guard, api, cr):
    assert owners_of(warns(api.create(claim(cr, "Delete")), OWNER)) == []


@pytest.mark.usefixtures("adopting")
class TestWithAdoption:
    def test_a_delete_volume_goes_with_its_cr(self, api, cr):
        stored = warns(api.create(claim(cr, "Delete")), OWNER)
        assert owners_of(stored) == [ref(cr)]
        passes(api.delete(cr))
        api.wait_until_gone(stored)

    def test_a_retain_volume_survives_even_if_sent_with_the_reference(self, plane, api, cr):
        stored = warns(api.create(claim(cr, "Retain", [ref(cr)])), RETAINED)
        passes(api.delete(cr))
        assert plane.survives(stored)

    def test_a_volume_that_is_flipped_to_retain_survives(self, plane, api, cr):
        stored = api.create(claim(cr, "Delete")).require()
        assert owners_of(warns(api.patch(stored, relabel(cr, "Retain")), RETAINED)) == []
        passes(api.delete(cr, propagationPolicy="Foreground"))
        api.wait_until_gone(cr)
        assert plane.survives(stored)

    def test_any_volume_survives_an_orphaning_delete(self, plane, api, ns, cr):
        stored = api.create(claim(cr, "Delete")).require()
        plane.let_collector_run()
        plane.kubectl("delete", "-n", ns, cr["kind"], "events", "--cascade=orphan").check_returncode()
        passes(api.patch(stored, {"metadata": {"annotations": {"a": "b"}}}))
        assert plane.survives(stored)

    def test_a_volume_is_adopted_when_it_gets_its_policy_label_and_not_before(self, api, cr):
        stored = passes(api.create(claim(cr, "")))
        assert owners_of(stored) == []
        assert owners_of(warns(api.patch(stored, relabel(cr, "Delete")), OWNER)) == [ref(cr)]

    def test_a_reference_removed_by_hand_stays_removed(self, api, cr):
        stored = api.create(claim(cr, "Delete")).require()
        passes(api.patch(stored, owned_by()))
        assert owners_of(passes(api.patch(stored, {"metadata": {"labels": {"a": "b"}}}))) == []

    def test_a_volume_with_another_controller_is_left_alone(self, api, ns, cr):
        other = api.create(new(DATABASE, ns, "other")).require()
        assert owners_of(passes(api.create(claim(cr, "Delete", [ref(other)])))) == [ref(other)]

    def test_a_volume_restored_before_its_cr_passes(self, plane, api, ns):
        assert plane.survives(passes(api.create(claim(new(CLICKHOUSE, ns, "later"), "Delete"))))

    def test_a_cr_that_is_being_deleted_adopts_nothing(self, api, cr):
        api.patch(cr, {"metadata": {"finalizers": ["example.com/hold"]}}).require()
        api.delete(cr).require()
        assert owners_of(passes(api.create(claim(cr, "Delete")))) == []

    def test_a_writer_who_may_not_delete_is_not_blocked_by_an_adoption(self, plane, api, cr):
        plane.grant(
            "labeller", [{"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["get", "patch"]}]
        )
        stored = api.create(claim(cr, "")).require()
        assert owners_of(warns(api.acting_as("labeller").patch(stored, relabel(cr, "Delete")), OWNER)) == []

    def test_the_reference_is_not_stripped_where_only_a_dead_one_would_remain(self, api, ns, cr):
        dead = ref(new(DATABASE, ns, "gone"), controller=False)
        assert "no live owner would remain" in refused(api.create(claim(cr, "Retain", [ref(cr), dead])), RETAINED)
