"""The ClickHouse pack: Delete volumes go with their installation, and Retain volumes never do."""

import pytest
from expect import passes, refused, warns

from testbed.crds import crd
from testbed.guard import ROOT
from testbed.objects import (
    CLICKHOUSE,
    DATABASE,
    KEEPER,
    NAMESPACE,
    clickhouse_labels,
    new,
    owned_by,
    owners_of,
    protect,
    ref,
    volume,
)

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


def set_policies(api, cr, default, *templates):
    claims = [
        {"name": f"t{n}"} | ({} if policy is None else {"reclaimPolicy": policy}) for n, policy in enumerate(templates)
    ]
    spec = {
        "defaults": {"storageManagement": {"reclaimPolicy": default}},
        "templates": {"volumeClaimTemplates": claims},
    }
    api.patch(cr, {"spec": spec}).require()
    api.catch_up(cr)


@pytest.mark.usefixtures("adopting")
class TestDeleteGuard:
    @pytest.fixture
    def lagging(self, api, cr):
        """Adopted while the spec said Delete."""
        return api.create(claim(cr, "Delete")).require()

    @pytest.mark.parametrize("policies", [("Retain",), ("Retain", None, ""), ("Delete", "Retain", "Retain")])
    def test_refuses_while_the_spec_retains_every_volume_until_it_is_relabelled(
        self, plane, api, cr, lagging, policies
    ):
        set_policies(api, cr, *policies)
        assert 'PersistentVolumeClaim "data"' in refused(api.delete(cr), RETAINED)
        api.patch(lagging, relabel(cr, "Retain")).require()
        passes(api.delete(cr))
        assert plane.survives(lagging)

    @pytest.mark.parametrize("policies", [("Retain", "Delete", None), (None, "Retain", None)])
    def test_warns_where_it_retains_some(self, api, cr, lagging, policies):
        set_policies(api, cr, *policies)
        warns(api.delete(cr), RETAINED)

    def test_is_silent_where_every_template_overrides_the_default(self, api, cr, lagging):
        set_policies(api, cr, "Retain", "Delete")
        passes(api.delete(cr))

    @pytest.mark.parametrize("options", [{"propagationPolicy": "Orphan"}, {"orphanDependents": True}, {}])
    def test_lets_each_spelling_of_orphaning_pass(self, plane, api, cr, lagging, options):
        if not options:
            api.patch(cr, {"metadata": {"finalizers": ["orphan"]}}).require()
        set_policies(api, cr, "Retain")
        refused(api.delete(cr, propagationPolicy="Background"), RETAINED)
        plane.let_collector_run()
        passes(api.delete(cr, **options))
        api.wait_until_gone(cr)
        assert plane.survives(lagging)

    def test_covers_the_deletion_of_a_collection(self, api, cr, lagging):
        set_policies(api, cr, "Retain")
        refused(api.request("DELETE", api.collection(cr)), RETAINED)

    def test_covers_a_retain_volume_whose_reference_was_stored_unseen(self, api, exempt, cr):
        exempt.create(claim(cr, "Retain", [ref(cr)])).require()
        refused(api.delete(cr), RETAINED)

    def test_refuses_to_delete_the_crd_without_naming_the_volume(self, api, ns, cr, lagging):
        definition = crd((cr["apiVersion"], cr["kind"]))
        for cascade in ("Background", "Orphan"):
            message = refused(api.delete(definition, propagationPolicy=cascade, dryRun=["All"]), RETAINED)
            assert ns not in message and '"data"' not in message


def test_the_crd_can_go_once_no_volume_names_its_resources(guard, api, exempt, ns):
    kind = ("v1", "PersistentVolumeClaim")
    for stored in api.request("GET", "/api/v1/persistentvolumeclaims").require()["items"]:
        # Other tests leave claims that belong to an installation by a label, and are protected.
        is_ours = "clickhouse.altinity.com/chi" in stored["metadata"].get("labels", {})
        changes = {"ownerReferences": []} | ({"labels": protect(None)} if is_ours else {})
        stored = new(kind, stored["metadata"]["namespace"], stored["metadata"]["name"])
        exempt.patch(stored, {"metadata": changes})
        exempt.catch_up(stored)
    warns(api.delete(crd(CLICKHOUSE), dryRun=["All"]), "delete-loses-data")


def test_the_guard_does_not_hold_up_a_namespace(adopting, api, ns):
    cr = api.create(new(CLICKHOUSE, ns, "events", spec={})).require()
    api.create(claim(cr, "Delete")).require()
    set_policies(api, cr, "Retain")
    passes(api.delete(new(NAMESPACE, "", ns)))
    api.wait_until_gone(cr)
