"""What the tests of protection share."""

import contextlib
import secrets

import yaml
from chart import succeeded

from testbed.guard import ownerguard
from testbed.objects import CONFIG_MAP, bind, new, protect, volume
from testbed.processes import free_ports, wait_for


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


def wait_for_backstop(api, state=is_by_backstop):
    probe = stored(api, new(CONFIG_MAP, "default", f"probe-{secrets.token_hex(4)}", labels=protect()))
    wait_for("the backstop", lambda: state(try_delete(api, probe)))
    label(api, probe, None).require()


@contextlib.contextmanager
def server_down(plane, ca, *settings):
    """All that `manifests` prints, with nothing listening."""
    wait_for_backstop(plane.api, lambda reply: reply.ok and not reply.warnings)
    url = f"--url=https://127.0.0.1:{free_ports(1)[0]}"
    manifests = succeeded(ownerguard("manifests", url, f"--ca-file={ca}", *settings))
    # The API server may take up some bindings a second before the rest, so the one that the probe meets goes last.
    in_order = sorted(yaml.safe_load_all(manifests), key=lambda obj: obj["metadata"]["name"] == "ownerguard-labelled")
    succeeded(plane.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(in_order)))
    try:
        wait_for_backstop(plane.api)
        yield
    finally:
        succeeded(plane.kubectl("delete", "-f", "-", stdin=manifests))
