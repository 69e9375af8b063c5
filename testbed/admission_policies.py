"""Waiting for ValidatingAdmissionPolicies to take effect."""

import secrets

from testbed.api import Api
from testbed.objects import CONFIG_MAP, new
from testbed.processes import wait_for


def wait_for_admission_policies(api: Api) -> None:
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
