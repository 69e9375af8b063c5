"""What the tests of protection share."""

import contextlib

from chart import succeeded

from testbed.admission_policies import wait_for_admission_policies
from testbed.guard import ownerguard
from testbed.objects import bind, protect, volume
from testbed.processes import free_ports


def label(api, obj, value="true", **query):
    reply = api.patch(obj, {"metadata": {"labels": protect(value)}}, **query)
    api.catch_up(obj)
    return reply


def stored(api, obj):
    """Returns once lists from the API server's cache hold it."""
    created = api.create(obj).require()
    api.catch_up(created)
    return created


def bound(api, ns, name, owners=None, labels=None, reclaim_policy="Delete"):
    claim = volume(ns, name, owners, labels)
    stored(api, bind(claim, reclaim_policy))
    return stored(api, claim)


def try_delete(api, obj, cascade="Background"):
    return api.delete(obj, dryRun=["All"], propagationPolicy=cascade)


def is_by_backstop(reply):
    return reply.code == 403 and "ValidatingAdmissionPolicy" in reply.text


@contextlib.contextmanager
def server_down(plane, ca, *settings):
    """All that `manifests` prints, with nothing listening."""
    url = f"--url=https://127.0.0.1:{free_ports(1)[0]}"
    manifests = succeeded(ownerguard("manifests", url, f"--ca-file={ca}", *settings))
    succeeded(plane.kubectl("apply", "-f", "-", stdin=manifests))
    try:
        wait_for_admission_policies(plane.api)
        yield
    finally:
        succeeded(plane.kubectl("delete", "-f", "-", stdin=manifests))
