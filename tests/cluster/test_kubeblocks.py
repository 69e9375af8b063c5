"""The KubeBlocks pack."""

import pytest
from expect import logged, passes, warns

from testbed import objects
from testbed.objects import COMPONENT_PARAMETER, CONFIGURATION, OPS_REQUEST, PARAMETER, new, owners_of, ref

pytestmark = [pytest.mark.packs, pytest.mark.usefixtures("guard")]

TOUCH = {"metadata": {"annotations": {"touched": "true"}}}


@pytest.fixture
def old_owner(api, ns):
    return api.create(objects.kubeblocks_owner(CONFIGURATION, ns)).require()


@pytest.fixture
def config_map(api, ns, old_owner):
    return passes(api.create(objects.kubeblocks_config_map(ns, [ref(old_owner, blockOwnerDeletion=True)])))


def create_new_owner(api, ns):
    return api.create(objects.kubeblocks_owner(COMPONENT_PARAMETER, ns)).require()


def test_the_config_map_is_handed_over_on_the_next_write_and_never_back(plane, api, ns, guard, old_owner, config_map):
    assert owners_of(passes(api.patch(config_map, {"data": {"a": "b"}}))) == owners_of(config_map)
    new_owner = create_new_owner(api, ns)
    for write in (TOUCH, objects.owned_by(ref(old_owner)), objects.owned_by(ref(old_owner), ref(new_owner))):
        assert owners_of(warns(api.patch(config_map, write), "kubeblocks-config-owner")) == [ref(new_owner)]
    assert logged(guard, ns) == []
    api.delete(old_owner).require()
    assert plane.survives(config_map)


def test_a_writer_who_may_not_delete_is_not_blocked_by_the_handover(plane, api, ns, config_map):
    create_new_owner(api, ns)
    plane.grant("annotator", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "patch"]}])
    assert owners_of(passes(api.acting_as("annotator").patch(config_map, TOUCH))) == owners_of(config_map)


def create_parameter(api, ns):
    return api.create(new(PARAMETER, ns, "tune", spec={"componentParameters": [{"componentName": "mysql"}]})).require()


@pytest.mark.parametrize(
    ("create", "parts", "key"),
    [
        (create_new_owner, "configurationStatus", "name"),
        (create_parameter, "componentReconfiguringStatus", "componentName"),
    ],
)
def test_finished_contradicts_an_unfinished_part(api, ns, create, parts, key):
    stored = create(api, ns)

    def report(phase, *phases):
        status = {"phase": phase, parts: [{key: f"p{n}", "phase": part} for n, part in enumerate(phases)]}
        return api.patch(stored, {"status": status}, "status")

    passes(report("Running", "Finished", "Running"))
    warns(report("Finished", "Finished", "Upgrading"), "kubeblocks-parameter-status")
    passes(report("Finished", "Finished", "Finished"))
    passes(report("Running", "Running", "Finished"))


@pytest.mark.parametrize(
    ("operation", "parameter_status", "rules"),
    [
        ("Reconfiguring", {"phase": "Running"}, ["kubeblocks-ops-status"]),
        ("Reconfiguring", {}, ["kubeblocks-ops-status"]),
        ("Reconfiguring", {"phase": "Finished"}, []),
        ("Reconfiguring", None, []),
        ("Restart", {"phase": "Running"}, []),
    ],
)
def test_an_ops_request_succeeds_only_after_its_parameter(api, ns, operation, parameter_status, rules):
    if parameter_status is not None:
        api.patch(create_parameter(api, ns), {"status": parameter_status}, "status").require()
    request = api.create(new(OPS_REQUEST, ns, "tune", spec={"type": operation})).require()
    passes(api.patch(request, {"status": {"phase": "Running"}}, "status"))
    warns(api.patch(request, {"status": {"phase": "Succeed"}}, "status"), *rules)
    passes(api.patch(request, {"status": {"progress": "1/1"}}, "status"))
