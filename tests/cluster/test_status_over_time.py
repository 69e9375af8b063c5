"""Status faults in which every single write is valid."""

import pytest
from expect import logged, named_in, passes, warns

from testbed.objects import DATABASE, NOTE, new
from testbed.processes import wait_for

pytestmark = pytest.mark.usefixtures("guard")

LOOP = "status-write-loop"


def stamp(number):
    return f"2026-01-01T10:{number // 60:02}:{number % 60:02}Z"


def written(api, obj, statuses, subresource="status", **options):
    """The warnings that the writes draw."""
    warnings = []
    for status in statuses:
        reply = api.put(obj | {"status": status}, subresource, **options)
        obj, warnings = reply.require(), warnings + reply.warnings
    return warnings


def test_two_load_balancers_that_undo_each_other_are_both_named_once(api, ns):
    spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
    service = api.create(new(("v1", "Service"), ns, "web", spec=spec)).require()
    warnings = []
    for number in range(60):
        name = ("metallb", "cloud")[number % 2]
        status = {"loadBalancer": {"ingress": [{"ip": f"192.0.2.{number % 2 + 1}"}]}}
        reply = api.acting_as(name, "system:masters").put(service | {"status": status}, "status", fieldManager=name)
        service, warnings = reply.require(), warnings + reply.warnings
    [warning] = [warning for warning in warnings if LOOP in warning]
    events = f"/api/v1/namespaces/{ns}/events"
    [event] = wait_for(
        "the Event", lambda: api.request("GET", events, fieldSelector="reason=StatusWriteLoop").body["items"]
    )
    assert event["involvedObject"]["uid"] == service["metadata"]["uid"]
    for part in ("status.loadBalancer.ingress", "metallb", "cloud"):
        assert part in warning
        assert part in event["message"]


@pytest.mark.parametrize(("kind", "subresource"), [(DATABASE, "status"), (NOTE, "")], ids=["subresource", "none"])
@pytest.mark.parametrize(
    "status",
    [lambda n: {"versions": ["a", "b", "c"][n % 3 :] + ["a", "b", "c"][: n % 3]}, lambda n: {"checked": stamp(n)}],
    ids=["reshuffled", "restamped"],
)
def test_writes_that_change_only_an_order_or_a_time_are_a_loop(api, ns, kind, subresource, status):
    obj = api.create(new(kind, ns, "busy")).require()
    assert named_in(written(api, obj, map(status, range(40)), subresource)) == [LOOP]


def test_progress_and_dry_runs_are_no_loop(api, guard, owner, ns):
    assert written(api, owner, ({"done": n, "checked": stamp(n)} for n in range(300))) == []
    current = api.get(owner).require()
    for number in range(30):
        passes(api.put(current | {"status": current["status"] | {"checked": stamp(number)}}, "status", dryRun="All"))
    assert logged(guard, ns) == []


def test_a_gateway_may_change_and_remove_its_own_entry_but_not_another(api, owner):
    def write(*entries):
        parents = [{"controllerName": name, "parentRef": {"name": parent}} for name, parent in entries]
        return api.patch(owner, {"status": {"parents": parents}}, "status", fieldManager="gateway")

    passes(write(("one", "a")))
    passes(write(("one", "a"), ("two", "b")))
    passes(write(("two", "c"), ("one", "a")))
    passes(write(("one", "a")))
    warns(write(("two", "b")), "status-entry-erased")
