"""The Dell Container Storage Modules pack."""

import pytest
from expect import passes, warns

from testbed.objects import STORAGE_MODULE, new, pod_counts

pytestmark = [pytest.mark.packs, pytest.mark.usefixtures("guard")]


@pytest.fixture(params=["nodeStatus", "controllerStatus"])
def report(request, api, ns):
    stored = api.create(new(STORAGE_MODULE, ns, "powerflex")).require()

    def write(state, available, desired):
        return api.patch(stored, {"status": {"state": state, request.param: pod_counts(available, desired)}}, "status")

    return write


def test_more_available_than_desired_is_compared_as_integers(report):
    passes(report("Failed", 9, 10))
    reply = report("Failed", 10, 7)
    warns(reply, "dell-csm-status")
    assert "pods available of 7 desired" in reply.warnings[0]


def test_succeeded_means_that_the_counts_are_equal(report):
    passes(report("Succeeded", 7, 7))
    warns(report("Succeeded", 6, 7), "dell-csm-status")
    passes(report("Succeeded", "unknown", 7))
