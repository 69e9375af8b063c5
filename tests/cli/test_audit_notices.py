"""The rules that only `audit` applies."""

import os
from datetime import UTC, datetime

import pytest
from commands import found, report
from dumps import bound_claim, dump, dumped

from testbed.objects import DATABASE, POSTGRESQL, condition, ref, volume

MOUNTS = {"spec": {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data-db-3"}}]}}
OTHER_POD = dumped(("v1", "Pod"), "shop", "other")
CLAIM = bound_claim("shop", "data-db-3", labels={"application": "spilo", "cluster-name": "acid"})
TEMPLATES = {"replicas": 1, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]}


@pytest.mark.parametrize(
    ("user", "is_used"),
    [
        (dumped(("v1", "Pod"), "shop", "a", **MOUNTS), True),
        (dumped(("apps/v1", "StatefulSet"), "shop", "db", spec=TEMPLATES), True),
        (dumped(("apps/v1", "Deployment"), "shop", "a", spec={"replicas": 0, "template": MOUNTS}), True),
        (dumped(("batch/v1", "CronJob"), "shop", "a", spec={"jobTemplate": {"spec": {"template": MOUNTS}}}), True),
        (dumped(("v1", "Pod"), "elsewhere", "a", **MOUNTS), False),
        (dumped(("v1", "Pod"), "shop", "a", **MOUNTS, status={"phase": "Succeeded"}), False),
        (dumped(("apps/v1", "StatefulSet"), "shop", "d", spec=TEMPLATES), False),
        (dumped(("apps/v1", "ReplicaSet"), "shop", "a", spec={"replicas": 0, "template": MOUNTS}), False),
    ],
)
def test_a_claim_is_unused_unless_something_mounts_it_or_would(tmp_path, user, is_used):
    result = report("audit", "-f", dump(tmp_path / "d.json", [CLAIM, OTHER_POD, user]), "--strict", code=0)
    assert found(result) == ([] if is_used else [("data-db-3", "volume-unused", "warn")])


def test_an_owned_or_unbound_claim_is_not_unused_and_a_dump_with_no_pod_proves_nothing(tmp_path):
    owner = dumped(DATABASE, "shop", "orders")
    objects = [owner, OTHER_POD, bound_claim("shop", "owned", [ref(owner)]), volume("shop", "pending")]
    assert found(report("audit", "-f", dump(tmp_path / "d.json", objects))) == []
    result = report("audit", "-f", dump(tmp_path / "d.json", [CLAIM]))
    assert (result["findings"], [entry["why"] for entry in result["unchecked"]]) == ([], ["no Pod was given"])


@pytest.mark.parametrize("name", ["acid", "other"])
def test_it_gives_the_size_and_names_what_the_claim_belonged_to(tmp_path, name):
    objects = [CLAIM, OTHER_POD, dumped(POSTGRESQL, "shop", name)]
    [finding] = report("audit", "-f", dump(tmp_path / "d.json", objects))["findings"]
    assert "(1Gi)" in finding["message"]
    assert ('its postgresql "acid" is gone' in finding["message"]) == (name == "other")


def spec_write(time):
    return {"manager": "m", "fieldsV1": {"f:spec": {}}} | ({"time": f"2026-01-01T{time}:00Z"} if time else {})


@pytest.mark.parametrize(
    ("writes", "fields", "lags"),
    [
        (["09:00", "09:49"], {"status": {"observedGeneration": 1}}, True),
        (["09:00"], {"status": {"conditions": [condition("Ready") | {"observedGeneration": 1}]}}, True),
        (["09:00", "09:55"], {"status": {"observedGeneration": 1}}, False),
        (["09:00", None], {"status": {"observedGeneration": 1}}, False),
        ([], {"status": {"observedGeneration": 1}}, False),
        (["09:00"], {"status": {"observedGeneration": 2}}, False),
        (["09:00"], {"status": {"observedGeneration": "7f9c"}}, False),
        (["09:00"], {"status": {"phase": "Ready"}}, False),
        (["09:00"], {"status": {"observedGeneration": 1}, "spec": {"suspend": True}}, False),
    ],
)
def test_a_generation_lags_once_ten_minutes_had_passed_when_the_dump_was_made(tmp_path, writes, fields, lags):
    database = dumped(DATABASE, "shop", "orders", **fields)
    database["metadata"] |= {"generation": 2, "managedFields": [spec_write(time) for time in writes]}
    file = dump(tmp_path / "d.json", [database])
    os.utime(file, (datetime(2026, 1, 1, 10, tzinfo=UTC).timestamp(),) * 2)
    assert found(report("audit", "-f", file, code=0)) == [("orders", "status-generation-unobserved", "warn")] * lags
