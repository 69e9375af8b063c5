"""The Percona Server for MySQL pack."""

import pytest
from expect import passes, refused, warns

from testbed.objects import PERCONA, condition, new

pytestmark = pytest.mark.packs

POLICY = "percona-status"
READY, BOOTSTRAPPED = condition("Ready"), condition("InnoDBClusterBootstrapped")
HEALTHY = {"state": "ready", "mysql": {"state": "ready", "size": 3, "ready": 3}, "conditions": [READY, BOOTSTRAPPED]}


@pytest.fixture
def write(api, ns):
    stored = api.create(new(PERCONA, ns, "mysql")).require()
    return lambda status: api.put(api.get(stored).require() | {"status": status}, "status")


def test_a_cluster_that_comes_up_passes(guard, write):
    starting = [condition("Ready", "False", "2026-01-01T09:00:00Z"), condition("Initializing")]
    passes(write({"state": "initializing", "mysql": {"state": "initializing", "size": 3}, "conditions": starting}))
    passes(write(HEALTHY | {"router": {"state": "ready"}}))


def test_an_old_status_under_a_fresh_version_is_a_conflict_that_a_re_read_cures(guard, write):
    passes(write(HEALTHY))
    old = {"state": "initializing", "conditions": [condition("Ready", "False", "2026-01-01T09:00:00Z")]}
    assert "the object has been modified" in refused(write(old), "status-condition-rewound", 409)
    passes(write(HEALTHY | {"host": "mysql"}))


def test_losing_the_bootstrapped_condition_gets_a_warning(guard, write):
    passes(write(HEALTHY))
    warns(write(HEALTHY | {"conditions": [READY]}), POLICY)


@pytest.mark.parametrize(
    "change",
    [
        {"state": "error", "conditions": [READY, condition("Error")]},
        {"state": "stopping", "conditions": [READY, condition("Initializing")]},
        {"conditions": [READY, condition("Error")]},
        {"conditions": [condition("Ready", "False")]},
        {"conditions": []},
        {"mysql": {"state": "initializing"}},
        {"state": "initializing"},
        {"state": "error", "conditions": [condition("Error", "False")]},
        {"state": "error", "conditions": []},
        {"mysql": {"state": "ready", "size": 3, "ready": 2}},
        {"haproxy": {"state": "ready", "size": 2}},
        {"router": {"state": "ready", "ready": 1}},
        {"orchestrator": {"state": "ready", "size": 3, "ready": 4}},
    ],
)
def test_a_contradiction_gets_a_warning_once(guard, write, change):
    warns(write(HEALTHY | change), POLICY)
    passes(write(HEALTHY | change | {"host": "mysql"}))


def test_the_error_path_is_not_refused_even_where_the_policy_denies(cluster, write):
    cluster.guarded(f"--mode={POLICY}=deny")
    refused(write(HEALTHY | {"state": "initializing"}), POLICY)
    warns(write(HEALTHY | {"state": "error", "conditions": [READY, condition("Error")]}), POLICY)
