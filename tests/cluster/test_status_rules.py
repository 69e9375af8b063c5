"""Status written from a stale read."""

import time

import pytest
from expect import logged, passes, refused, warns

from testbed.objects import NOTE, new, volume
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
