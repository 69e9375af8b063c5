"""A suite on the official Python client, for `ownerguard run --start`."""

import time

import pytest
from kubernetes import client, config

config.load_kube_config()
core = client.CoreV1Api()


def owned(name, owner, uid):
    reference = {"apiVersion": "v1", "kind": "Service", "name": owner, "uid": uid, "controller": True}
    return {"metadata": {"name": name, "ownerReferences": [reference]}}


def refusal(call, *arguments):
    with pytest.raises(client.ApiException) as caught:
        call(*arguments)
    assert "ownerguard" in caught.value.body
    return caught.value.status, caught.value.reason


def write_status(service, reason):
    service.status.conditions = [
        {
            "type": "Ready",
            "status": "True",
            "reason": reason,
            "message": "",
            "lastTransitionTime": "2026-01-01T10:00:00Z",
        }
    ]
    return core.replace_namespaced_service_status("web", "default", service)


stale = core.create_namespaced_service("default", {"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}})
current = write_status(stale, "First")
core.read_namespaced_service("web", "default")
assert refusal(write_status, stale, "Second") == (409, "Conflict")
write_status(current, "Second")

assert refusal(core.create_namespaced_config_map, "default", owned("orphan", "gone", "gone")) == (403, "Forbidden")
_, _, headers = core.create_namespace_with_http_info(owned("tenant", "web", stale.metadata.uid))
assert "ownerguard owner-scope" in headers["Warning"]

core.create_namespaced_config_map("default", owned("child", "web", stale.metadata.uid))
core.delete_namespaced_service("web", "default")
for _ in range(600):
    if not core.list_namespaced_config_map("default", field_selector="metadata.name=child").items:
        break
    time.sleep(0.1)
else:
    raise AssertionError("the garbage collector does not run")
