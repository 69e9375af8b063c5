"""How owners are read on a current etcd, where a consistent list waits and a GET does not."""

import contextlib
import http.client
import json

import pytest
from commands import found, report
from expect import passes, refused, unchecked
from neighbours import https_server
from policy_files import saved
from reviews import answer
from workloads import workload

from testbed.api import create_at_once
from testbed.control_plane import GUARD_RULES, ControlPlane
from testbed.crds import crd
from testbed.guard import guarding, sum_of
from testbed.objects import CONFIG_MAP, DATABASE, SECRET, new, ref, volume
from testbed.processes import wait_for


def test_the_api_server_serves_consistent_lists_from_its_cache(plane, api, ns):
    def from_cache():
        metrics = api.request("GET", "/metrics").text
        return sum_of(metrics, "apiserver_watch_cache_consistent_read_total", resource="configmaps", success="true")

    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", plane.etcd_port)) as etcd:
        etcd.request("GET", "/version")
        assert json.load(etcd.getresponse())["etcdserver"].startswith("3.6.")
    before = from_cache()
    api.request("GET", f"/api/v1/namespaces/{ns}/configmaps", fieldSelector="metadata.name=x").require()
    assert from_cache() > before


def test_a_claims_owner_takes_one_get_where_that_is_permitted(api, ns, proxy, serve):
    server = serve(f"--kubeconfig={proxy.kubeconfig}")
    owner = api.create(workload("StatefulSet", ns, "db", replicas=0)).require()
    assert answer(server, volume(ns, "first", [ref(owner)]))["allowed"]
    proxy.paths.clear()
    assert answer(server, volume(ns, "second", [ref(owner)]))["allowed"]
    api.delete(owner).require()
    assert not answer(server, volume(ns, "third", [ref(owner)]))["allowed"]
    assert proxy.paths == [api.path(owner)] * 2


@pytest.mark.parametrize("stored", [1, 40, 120])
def test_without_get_a_list_tells_the_living_from_the_dead(guard, api, ns, stored):
    last = [api.create(new(DATABASE, ns, f"d{number:03}")).require() for number in range(stored)][-1]
    passes(api.create(volume(ns, "sound", [ref(last)])))
    refused(api.create(volume(ns, "replaced", [ref(last, uid="old")])), "owner-missing")
    api.delete(last).require()
    refused(api.create(volume(ns, "late", [ref(last)])), "owner-missing")


@pytest.mark.alone
@pytest.mark.parametrize("kind", [DATABASE, ("apps/v1", "StatefulSet")], ids=["listed", "read by name"])
def test_of_a_burst_of_claims_with_dead_owners_none_is_stored(unguarded, plane, api, ns, server, kind):
    def waiting_lists():
        metrics = api.request("GET", "/metrics").text
        return sum_of(metrics, "apiserver_request_total", resource="databases", verb="LIST", scope="cluster")

    claims = [volume(ns, f"v{n}", [ref(new(kind, ns, f"gone-{n}"))]) for n in range(1000)]
    before = waiting_lists()
    # The time that it takes is for the benchmark to judge.
    with server.registered(plane, "Ignore", "--timeout=30"):
        assert {reply.code for reply in create_at_once(api, claims, 500)} == {403}
    assert waiting_lists() - before < len(claims) / 4


@pytest.mark.alone
def test_dead_owners_in_hundreds_of_api_groups_are_all_found(tmp_path):
    kinds = [(f"g{number}.example.com/v1", "Thing") for number in range(500)]
    with ControlPlane(tmp_path).running([crd(kind) for kind in kinds], controllers=False) as plane:
        plane.grant("ownerguard", [*GUARD_RULES, {"apiGroups": ["*"], "resources": ["things"], "verbs": ["get"]}])
        with guarding(plane, failure_policy="Fail"):
            for kind in kinds:
                refused(plane.api.create(volume("default", "v", [ref(new(kind, "default", "gone"))])), "owner-missing")


def test_an_aggregated_api_that_filters_its_lists_proves_no_absence(tmp_path):
    group, root = "projects.example.com", "/apis/projects.example.com/v1"
    project = new((f"{group}/v1", "Project"), "", "shop")
    project["metadata"]["uid"] = "uid-shop"
    resource = {
        "name": "projects",
        "singularName": "project",
        "kind": "Project",
        "namespaced": False,
        "verbs": ["get", "list"],
    }
    replies = {
        root: {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": f"{group}/v1", "resources": [resource]},
        f"{root}/projects": {"kind": "ProjectList", "apiVersion": f"{group}/v1", "items": []},
        f"{root}/projects/shop": project,
    }

    def respond(path, _):
        return (200, replies[path]) if path in replies else (404, {"details": {"name": path.rsplit("/")[-1]}})

    with contextlib.ExitStack() as stack:
        plane = stack.enter_context(ControlPlane(tmp_path).running([], controllers=False))
        api = plane.api
        sound, orphan = (new(CONFIG_MAP, "default", "c", [ref(project, name=name)]) for name in ("shop", "gone"))
        with guarding(plane, failure_policy="Fail") as guard:
            port = stack.enter_context(https_server(guard.ca.parent, respond))
            api.create(
                new(
                    ("v1", "Service"), "default", "projects", spec={"type": "ExternalName", "externalName": "localhost"}
                )
            ).require()
            spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
            spec |= {
                "service": {"namespace": "default", "name": "projects", "port": port},
                "insecureSkipTLSVerify": True,
            }
            api.create(new(("apiregistration.k8s.io/v1", "APIService"), "", f"v1.{group}", spec=spec)).require()
            wait_for(
                "the API",
                lambda: api.request("GET", f"{root}/projects").ok and group in api.request("GET", "/apis").text,
            )

            def is_doubted():
                assert api.create(sound, dryRun="All").ok
                return any("grant `get` on projects" in line["reason"] for line in guard.logged("lookup unknown"))

            wait_for("the doubt", is_doubted)
            unchecked(api.create(sound, dryRun="All"))

        plane.grant("ownerguard", [*GUARD_RULES, {"apiGroups": [group], "resources": ["projects"], "verbs": ["get"]}])
        with guarding(plane, failure_policy="Fail"):
            passes(api.create(sound, dryRun="All"))
            refused(api.create(orphan), "owner-missing")


def test_check_looks_owners_up_in_a_cluster_only_when_asked(plane, ns, owner, tmp_path):
    path = saved(
        tmp_path / "m.yaml", new(SECRET, ns, "live", [ref(owner)]), new(SECRET, ns, "dead", [ref(owner, uid="old")])
    )
    environment = {"KUBECONFIG": str(plane.kubeconfig)}
    assert found(report("check", path, env=environment)) == []
    for flags in (["--live"], ["--kubeconfig", plane.kubeconfig]):
        assert found(report("check", path, *flags, env=environment)) == [("dead", "owner-missing", "deny")]
