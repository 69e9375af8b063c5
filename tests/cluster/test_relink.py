"""`relink` after a restore, with the real garbage collector."""

import json
import subprocess

import pytest
from commands import report
from workloads import listed

from testbed.guard import BINARY
from testbed.objects import CONFIG_MAP, SECRET, new, owners_of, ref, volume


def back_up(api, objects, directory):
    """As Velero lays it out, with each object twice."""
    for obj in objects:
        resource = f"{api.collection(obj).rsplit('/', 1)[1]}.{obj['apiVersion'].rpartition('/')[0]}".rstrip(".")
        for version in ("", "v1-preferredversion"):
            folder = directory / "resources" / resource / version / "namespaces" / obj["metadata"]["namespace"]
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{obj['metadata']['name']}.json").write_text(json.dumps(obj))
    (directory / "metadata").mkdir()
    (directory / "metadata" / "version").write_text("1.1.0\n")


@pytest.fixture
def restore(plane, api, tmp_path):
    """Backs the objects up, deletes the first, which owns the others, and restores all with no references."""

    def run(objects):
        back_up(api, objects, tmp_path)
        api.delete(objects[0]).require()
        for obj in objects:
            api.wait_until_gone(obj)
        bare = [obj | {"metadata": {key: obj["metadata"][key] for key in ("name", "namespace")}} for obj in objects]
        return [api.create(obj).require() for obj in reversed(bare)][::-1]

    return run


def test_after_a_restore_the_collector_works_again(guard, plane, api, ns, owner, restore, tmp_path):
    settings = api.create(new(CONFIG_MAP, ns, "settings", [ref(owner, blockOwnerDeletion=True)])).require()
    claim = api.create(volume(ns, "data", [ref(settings)])).require()
    owner, settings, claim = restore([owner, settings, claim])
    command = ["relink", "--from", tmp_path, "--kubeconfig", plane.kubeconfig]

    assert [fix["outcome"] for fix in report(*command, code=0)["fixes"]] == ["planned"] * 2
    assert owners_of(api.get(claim).require()) == []
    assert [fix["outcome"] for fix in report(*command, "--yes", code=0)["fixes"]] == ["applied"] * 2
    assert owners_of(api.get(settings).require()) == [ref(owner, blockOwnerDeletion=True)]
    assert plane.survives(claim)
    assert report(*command, "--yes", code=0)["fixes"] == []
    api.delete(owner).require()
    api.wait_until_gone(claim)


def test_an_interrupted_run_leaves_a_record_loses_nothing_and_can_be_repeated(
    unguarded, plane, api, ns, owner, restore, tmp_path, background
):
    secrets = [api.create(new(SECRET, ns, f"s{number}", [ref(owner)])).require() for number in range(150)]
    owner, *secrets = restore([owner, *secrets])
    command = ["relink", "--from", tmp_path, "--kubeconfig", plane.kubeconfig, "--yes"]
    child = background([BINARY, *command], stdout=subprocess.PIPE, env={})
    assert child.stdout.readline() == f"fix for Secret {ns}/s0: applied\n"
    child.kill()
    child.wait()
    plane.let_collector_run()
    left = sum(not owners_of(secret) for secret in listed(api, SECRET, ns))
    assert len(report(*command, code=0)["fixes"]) == left < 150
    assert [owners_of(secret) for secret in listed(api, SECRET, ns)] == [[ref(owner)]] * 150


def test_a_patch_that_is_refused_is_reported(unguarded, plane, api, ns, owner, restore, tmp_path):
    restore([owner, api.create(new(SECRET, ns, "key", [ref(owner)])).require()])
    [fix] = report("relink", "--from", tmp_path, "--kubeconfig", plane.guard_kubeconfig, "--yes", code=2)["fixes"]
    assert fix["outcome"].startswith("failed: the API server answered 403")
