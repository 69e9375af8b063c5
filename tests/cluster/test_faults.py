"""The API server fails ownerguard. It calls the webhook failing closed, so a late answer is a failed write."""

import concurrent.futures
import contextlib
import threading

import pytest
from expect import passes, refused, unchecked, warns
from faults import FAULTS
from installation import Installation, orphan, steady_writes
from reviews import PLAIN, answer

from testbed.control_plane import ControlPlane
from testbed.crds import minimal_crds
from testbed.guard import guarding
from testbed.objects import (
    CLICKHOUSE,
    CONFIG_MAP,
    DATABASE,
    bootstrap_secret,
    clickhouse_labels,
    kubeadm_config,
    machine,
    new,
    owners_of,
    ref,
    volume,
)
from testbed.processes import wait_for


@pytest.mark.parametrize("fault", FAULTS)
def test_no_fault_causes_a_wrong_denial_or_repair_and_it_recovers(unguarded, plane, api, ns, proxy, serve, fault):
    node = api.create(machine(ns, "node")).require()
    config = api.create(kubeadm_config(ns, "node", [ref(node)])).require()
    installation = api.create(new(CLICKHOUSE, ns, "logs")).require()
    repairable = bootstrap_secret(ns, "node", [ref(node)])
    writes = [
        orphan(ns),
        repairable,
        volume(ns, "sound", [ref(node)]),
        volume(ns, "adoptable", labels=clickhouse_labels(installation)),
    ]
    settings = ["--repair=clickhouse-volume-owner=on", "--restore-user=velero"]
    server = serve(f"--kubeconfig={proxy.kubeconfig}", settings=settings)
    clients = [plane.api.acting_as() for _ in writes] + [plane.api.acting_as("velero", "system:masters")]
    with server.registered(plane, "Fail"), concurrent.futures.ThreadPoolExecutor(8) as pool:
        # So that discovery has seen some kinds and not others.
        warns(api.create(repairable, dryRun="All"), "cluster-api-bootstrap-secret")
        proxy.fault = fault
        deletion = pool.submit(api.delete, installation, dryRun=["All"])
        sent = [*writes, orphan(ns)]
        replies = pool.map(lambda client, obj: client.create(obj, dryRun="All"), clients, sent)
        assert [owners_of(reply.require()) for reply in replies] == list(map(owners_of, sent))
        deletion.result().require()
        assert server.count("lookups", answer="unknown") >= len(sent)

        proxy.mend()
        wait_for("the denial", lambda: api.create(orphan(ns), dryRun="All").code == 403)
        assert owners_of(api.create(repairable).require()) == [ref(config)]


def test_it_outlives_a_restart_of_the_api_server(tmp_path):
    with contextlib.ExitStack() as stack:
        plane = stack.enter_context(ControlPlane(tmp_path).running(minimal_crds()))
        owner = plane.api.create(new(DATABASE, "default", "orders")).require()
        with contextlib.ExitStack() as inner:
            installation = Installation(plane, inner).install()
            pods = installation.pods
            plane.api_server.stop()
            wait_for("the complaint", lambda: all(pod.logged("registration failed") for pod in pods))
            assert all(pod.passes("readinessProbe") and pod.passes("livenessProbe") for pod in pods)
            plane.start_api_server(stack)
            installation.api = plane.api
            # At first its caches are cold.
            for number in range(20):
                passes(plane.api.create(volume("default", f"volume-{number}", [ref(owner)])))
            installation.wait_until_in_force()
            wait_for("the denial", lambda: plane.api.create(orphan("default"), dryRun="All").code == 403)
            assert installation.pods == pods


def test_a_broken_aggregated_api_affects_only_its_own_kinds(tmp_path):
    with ControlPlane(tmp_path).running(minimal_crds(), controllers=False) as plane:
        api = plane.api
        spec = {"group": "broken.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
        spec |= {"service": {"namespace": "default", "name": "absent"}, "insecureSkipTLSVerify": True}
        service = api.create(new(("apiregistration.k8s.io/v1", "APIService"), "", "v1.broken.example.com", spec=spec))
        wait_for("it to break", lambda: api.request("GET", "/apis/broken.example.com/v1").code == 503)
        dependent = new(CONFIG_MAP, "default", "c", [ref(new(("broken.example.com/v1", "Thing"), "default", "t"))])
        with guarding(plane, failure_policy="Fail") as guard:
            unchecked(api.create(dependent, dryRun="All"))
            assert "503" in guard.logged("lookup unknown")[0]["reason"]
            refused(api.create(orphan("default")), "owner-missing")
            api.delete(service.require()).require()
            wait_for(
                "the warning", lambda: "owner-kind-unknown" in "".join(api.create(dependent, dryRun="All").warnings)
            )


def test_reviews_share_a_lookup_but_not_one_that_began_before_they_arrived(api, ns, proxy, serve):
    server = serve(f"--kubeconfig={proxy.kubeconfig}")
    owner = new(CONFIG_MAP, ns, "late")
    read, replying = threading.Event(), threading.Event()

    def hold_the_first(path):
        if "late" in path and not read.is_set():
            read.set()
            replying.wait(30)

    proxy.before_reply = hold_the_first
    with concurrent.futures.ThreadPoolExecutor(33) as pool:
        early = pool.submit(answer, server, volume(ns, "early", [ref(owner)]))
        assert read.wait(30)
        # The reply that is under way says that this owner does not exist.
        claim = volume(ns, "later", [ref(api.create(owner).require())])
        later = [pool.submit(answer, server, claim) for _ in range(32)]
        assert all(review.result()["allowed"] for review in later)
        replying.set()
        assert not early.result()["allowed"]
    assert sum("late" in path for path in proxy.paths) < 32


def test_a_reviews_lookups_run_side_by_side_and_no_more_than_sixteen_at_once(ns, proxy, serve):
    server = serve(f"--kubeconfig={proxy.kubeconfig}")
    together, seen = threading.Barrier(16, lambda: seen.append(len(proxy.paths)), 30), []
    proxy.before_reply = lambda path: "gone-" in path and together.wait()
    owners = [ref(new(("apps/v1", "StatefulSet"), ns, f"gone-{n}"), uid=str(n), controller=n == 0) for n in range(48)]
    assert not answer(server, volume(ns, "v", owners), path="/validate?timeout=30s")["allowed"]
    assert seen == [17, 33, 49]  # The first is for discovery.


def test_reviews_that_wait_for_the_api_server_hold_up_no_others(ns, proxy, serve):
    server = serve(f"--kubeconfig={proxy.kubeconfig}")
    assert not answer(server, orphan(ns))["allowed"]
    proxy.fault, proxy.paths = "silent", []
    unseen = new(CONFIG_MAP, ns, "c", [ref(new(DATABASE, ns, "d"))])
    with concurrent.futures.ThreadPoolExecutor(64) as pool:
        waiting = [pool.submit(answer, server, obj, path="/validate?timeout=30s") for obj in [orphan(ns), unseen] * 32]
        wait_for("a lookup and discovery to hang", lambda: len(proxy.paths) >= 2)
        assert all(answer(server, PLAIN)["allowed"] for _ in range(20))
        assert not any(review.done() for review in waiting)
        proxy.mend()


def test_steady_writes_notice_a_failure(installation, ns):
    """The other tests rest on it."""
    installation.install(replicas=1)
    with pytest.raises(AssertionError, match="failed calling webhook"), steady_writes(installation, ns):
        installation.pods[0].process.stop()
        wait_for("a failed write", lambda: installation.api.create(orphan(ns), dryRun="All").code == 500)
        threading.Event().wait(0.5)
