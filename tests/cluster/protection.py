"""What the tests of protection share."""

import contextlib
import secrets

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


def wait_for_admission_policies(api):
    """Returns once the API server acts on every admission policy and binding written so far, and on no deleted one.

    It takes up changes once a second, so it may act on half of a backstop, or on the one before. Policies reach it in
    the order of their writes, and so do bindings: when a pair that is written now is in force, all the others are."""
    name, version = f"last-{secrets.token_hex(4)}", "admissionregistration.k8s.io/v1"
    creates = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    refusing = {
        "matchConstraints": {"resourceRules": [creates | {"resourceNames": [name]}]},
        "validations": [{"expression": "false"}],
    }
    binding = {"policyName": name, "validationActions": ["Deny"]}
    pair = [
        api.create(new((version, "ValidatingAdmissionPolicy"), "", name, spec=refusing)).require(),
        api.create(new((version, "ValidatingAdmissionPolicyBinding"), "", name, spec=binding)).require(),
    ]
    probe = new(CONFIG_MAP, "kube-system", name)
    wait_for("the admission policies", lambda: f"with binding '{name}'" in api.create(probe, dryRun="All").text)
    for obj in pair:
        api.delete(obj).require()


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
