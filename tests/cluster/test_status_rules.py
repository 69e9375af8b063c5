"""Status that is written from a stale read, or is lost in other ways."""

import concurrent.futures
import random
import time

import pytest
from expect import logged, passes, refused, warns
from workloads import listed, workload

from testbed.objects import (
    COMPONENT_PARAMETER,
    DATABASE,
    NOTE,
    OPS_REQUEST,
    PERCONA,
    STORAGE_MODULE,
    condition,
    new,
    volume,
)
from testbed.processes import wait_for
from testbed.stories import overtaken_read

pytestmark = pytest.mark.usefixtures("guard")

SENTENCE = "the object has been modified; please apply your changes to the latest version and try again"
REWOUND = "status-generation-rewound"


def test_a_stale_put_gets_an_explained_conflict_and_succeeds_after_a_re_read(plane, api, ns):
    stale = overtaken_read(plane, ns, "db")
    current = api.get(stale).require()
    status = {"status": {"observedGeneration": 2, "phase": "Resizing"}}
    message = refused(api.put(stale | status, "status"), "status-stale", 409)
    for part in (SENTENCE, '"new-leader"', "differs in status.phase."):
        assert part in message
    assert f"{stale['metadata']['resourceVersion']}, but {current['metadata']['resourceVersion']} is stored" in message
    assert passes(api.put(current | status, "status"))["status"]["phase"] == "Resizing"


def test_a_conflict_is_blamed_on_whoever_wrote_last_in_any_field(api, ns):
    def overtaken(obj, change, subresource=""):
        read = api.patch(
            api.create(obj).require(), {"status": {"replicas": 1}}, "status", fieldManager="operator"
        ).require()
        api.patch(read, change, subresource, fieldManager="someone").require()
        api.catch_up(read)
        return refused(
            api.put(read | {"status": {"replicas": 2}}, "status", fieldManager="operator"), "status-stale", 409
        )

    for number, change in enumerate([{"spec": {"size": 2}}, {"metadata": {"labels": {"a": "b"}}}]):
        message = overtaken(new(DATABASE, ns, f"d{number}", spec={"size": 1}), change)
        assert ('Overtaken by "someone"' in message, '"operator"' in message) == (True, False), message
    scalable = new(
        ("v1", "ReplicationController"), ns, "scaled", spec={"template": workload("", ns, "web")["spec"]["template"]}
    )
    assert '"someone"' in overtaken(scalable, {"spec": {"replicas": 3}}, "scale")


def test_a_patch_with_an_old_version_is_stale_too(plane, api, ns):
    stale = overtaken_read(plane, ns, "db")
    patch = {"metadata": {"resourceVersion": stale["metadata"]["resourceVersion"]}, "status": {"phase": "x"}}
    refused(api.patch(stale, patch, "status"), "status-stale", 409)


def test_a_stale_write_that_stores_no_status_is_left_to_kubernetes(plane, api, ns):
    reply = api.put(overtaken_read(plane, ns, "db") | {"spec": {"replicas": 9}})
    assert reply.code == 409
    assert "ownerguard" not in reply.text


def test_a_patch_or_apply_that_moves_observed_generation_back_gets_a_conflict(plane, api, ns):
    database = overtaken_read(plane, ns, "db")
    old = {"status": {"observedGeneration": 1}}
    assert SENTENCE in refused(api.patch(database, old, "status"), REWOUND, 409)
    applied = new((database["apiVersion"], database["kind"]), ns, "db") | old
    refused(api.apply(applied, "old-leader", "status"), REWOUND, 409)
    assert api.get(database).require()["status"]["observedGeneration"] == 2


def test_a_rewind_from_a_status_that_is_itself_behind_gets_a_warning(plane, api, ns):
    database = overtaken_read(plane, ns, "db")
    api.patch(database, {"spec": {"replicas": 5}}).require()
    warns(api.patch(database, {"status": {"observedGeneration": 1}}, "status"), REWOUND)


def test_a_controller_that_copies_a_childs_generation_is_not_refused_for_long(plane, api, ns, guard):
    database = overtaken_read(plane, ns, "db")
    for _ in range(60):
        reply = api.patch(database, {"status": {"observedGeneration": 1}}, "status")
        if reply.ok:
            break
        refused(reply, REWOUND, 409)
        time.sleep(0.5)
    warns(reply, REWOUND)
    assert len(logged(guard, ns, mode="deny")) >= 3


def test_a_kind_without_the_subresource_writes_status_through_the_main_resource(api, ns):
    stale = passes(api.create(new(NOTE, ns, "n", status={"observedGeneration": 1})))
    passes(api.patch(stale, {"status": {"observedGeneration": 2}}))
    refused(api.put(stale), "status-stale", 409)
    refused(api.patch(stale, {"status": {"observedGeneration": 1}}), REWOUND, 409)


@pytest.mark.parametrize("version", ["", "0"])
def test_a_status_put_without_a_version_gets_a_warning(api, ns, version):
    claim = api.create(volume(ns, "data")).require()
    claim["metadata"]["resourceVersion"] = version
    warns(api.put(claim | {"status": {"phase": "Bound"}}, "status"), "status-unversioned")


@pytest.fixture
def database(api, ns):
    # The API server keeps no managedFields for an object that is created with no field.
    return api.create(new(DATABASE, ns, "db", spec={"replicas": 1})).require()


def test_an_old_copy_under_a_fresh_version_gets_a_warning_in_nested_lists_too(api, database):
    def parents(time):
        return {"status": {"parents": [{"parentRef": {"name": "gateway"}, "conditions": [condition("A", time=time)]}]}}

    fresh = passes(api.put(database | parents("2026-01-02T00:00:00Z"), "status"))
    warns(api.put(fresh | parents("2026-01-01T00:00:00Z"), "status"), "status-condition-rewound")


def test_conditions_that_are_appended_without_end_get_a_warning(api, database):
    passes(api.patch(database, {"status": {"conditions": [condition("Ready")]}}, "status"))
    for count in (2, 3):
        appended = {"status": {"conditions": [condition("Ready")] * count}}
        warns(api.patch(database, appended, "status"), "status-condition-duplicate")
    passes(api.patch(database, {"status": {"phase": "Ready"}}, "status"))


def test_a_fresh_timestamp_on_every_reconcile_is_logged(api, ns, guard, database):
    for second in range(3):
        ready = condition("Ready", time=f"2026-01-01T00:00:0{second}Z")
        passes(api.patch(database, {"status": {"conditions": [ready]}}, "status"))
    assert logged(guard, ns) == ["status-timestamp-only"] * 2


@pytest.mark.parametrize("query", [{}, {"fieldManager": "main"}], ids=["by-user-agent", "named"])
def test_erasing_another_controllers_fields_is_logged_and_dropping_ones_own_is_not(api, ns, guard, database, query):
    api.patch(database, {"status": {"phase": "Creating", "progress": 1}}, "status", **query).require()
    fresh = api.patch(database, {"status": {"endpoint": {"host": "db"}}}, "status", fieldManager="dns").require()
    fresh = passes(api.put(fresh | {"status": {"phase": "Starting", "endpoint": {"host": "db"}}}, "status", **query))
    assert logged(guard, ns) == []
    passes(api.put(fresh | {"status": {"phase": "Ready"}}, "status", **query))
    [line] = guard.logged("finding", namespace=ns)
    assert (line["rule"], line["mode"]) == ("status-field-erased", "audit")
    assert 'drops status.endpoint, which "dns" wrote' in line["message"]


def test_a_forced_apply_that_drops_another_managers_condition_is_told(api, ns, guard, database):
    def apply(manager, *types):
        api.catch_up(database)
        status = {"conditions": [condition(kind) for kind in types]}
        return api.apply(new(DATABASE, ns, database["metadata"]["name"], status=status), manager, "status")

    passes(apply("main", "Ready", "Progressing"))
    passes(apply("main", "Ready"))
    passes(apply("backup", "Ready", "BackedUp"))
    warns(reply := apply("main", "Ready"), "status-condition-erased")
    assert 'drops "BackedUp" from status.conditions, which "backup" wrote' in reply.warnings[0]


def test_a_conflict_loop_raises_one_event_that_kubectl_describe_shows(plane, api, ns, guard):
    def events():
        return listed(api, ("v1", "Event"), ns)

    looping, rehearsed = overtaken_read(plane, ns, "looping"), overtaken_read(plane, ns, "rehearsed")
    for _ in range(45):
        refused(api.put(rehearsed, "status", dryRun="All"), "status-stale", 409)
        refused(
            api.put(looping | {"status": {"phase": "Old"}}, "status", fieldManager="old-leader"), "status-stale", 409
        )
    [event] = wait_for("the Event", events)
    assert (event["reason"], event["involvedObject"]["name"]) == ("StatusConflictLoop", "looping")
    assert '"old-leader" of user "admin" keeps losing to "new-leader"' in event["message"]
    assert "StatusConflictLoop" in plane.kubectl("describe", "-n", ns, "database", "looping").stdout
    assert len(guard.logged("conflict loop", namespace=ns)) == 1


def test_eight_writers_with_retry_lose_no_update_and_meet_only_real_conflicts(api, ns, guard, database):
    def write(name):
        client = api.acting_as()
        for _ in range(10):
            for _attempt in range(1000):
                read = client.get(database).require()
                status = read.setdefault("status", {"observedGeneration": 1, "total": 0})
                status.update({name: status.get(name, 0) + 1, "total": status["total"] + 1})
                reply = client.put(read, "status", fieldManager=name)
                if reply.ok:
                    assert reply.warnings == []
                    break
                refused(reply, "status-stale", 409)
                current = client.get(database).require()
                assert int(current["metadata"]["resourceVersion"]) > int(read["metadata"]["resourceVersion"])

    writers = [f"writer-{number}" for number in range(8)]
    with concurrent.futures.ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(write, writers))
    assert api.get(database).require()["status"] == {"observedGeneration": 1, "total": 80} | dict.fromkeys(writers, 10)
    assert set(logged(guard, ns)) <= {"status-stale"}


def shapes(generator, depth=0):
    """Any JSON, under the keys that the rules and the packs read."""
    keys = ["conditions", "type", "status", "lastTransitionTime", "observedGeneration", "state", "phase", "mysql"]
    keys += ["ready", "size", "nodeStatus", "available", "desired", "configurationStatus", "parents"]
    choice = generator.random() + depth / 5
    if choice < 0.7:
        return {key: shapes(generator, depth + 1) for key in generator.sample(keys, 8 - 2 * depth)}
    if choice < 0.9:
        return [shapes(generator, depth + 1) for _ in range(generator.randrange(3))]
    return generator.choice([None, True, -1, 1e20, 2.5, "", "7", "ready", "Finished", "True", "2026-13-45T99:00:00Z"])


@pytest.mark.parametrize("kind", [PERCONA, STORAGE_MODULE, COMPONENT_PARAMETER, OPS_REQUEST], ids=lambda kind: kind[1])
def test_a_status_of_any_shape_is_stored(api, ns, kind):
    generator = random.Random(kind[1])
    stored = api.create(new(kind, ns, "odd", spec={"type": "Reconfiguring"})).require()
    for _ in range(150):
        stored = api.put(stored | {"status": shapes(generator)}, "status").require()
