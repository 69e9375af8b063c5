"""What the tests of the trash share."""

import json
import re
import shlex
from datetime import datetime

from chart import succeeded
from commands import report
from protection import stored

from testbed.guard import ownerguard
from testbed.objects import CLAIM, VOLUME, new
from testbed.processes import wait_for

LABEL, RECORD, KEEP_FOR = "ownerguard.dev/trashed", "ownerguard.dev/trash-record", "ownerguard.dev/keep-for"
HOUR = 3600


def annotated(**annotations):
    """A merge patch. `keep_for` and `record` stand for those annotations."""
    keys = {"keep_for": KEEP_FOR, "record": RECORD}
    return {"metadata": {"annotations": {keys[key]: value for key, value in annotations.items()}}}


def with_policy(policy):
    return {"spec": {"persistentVolumeReclaimPolicy": policy}}


def name_of(obj):
    return obj["metadata"]["name"]


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


class Trash:
    def __init__(self, disks):
        self.disks, self.api, self.flag = disks, disks.api, f"--kubeconfig={disks.plane.kubeconfig}"

    def run(self, *arguments):
        return ownerguard("trash", *arguments, self.flag)

    def follow(self, warning):
        """Runs the command that a warning ends with."""
        return succeeded(
            ownerguard(*shlex.split(re.search(r": ownerguard (trash restore .*)$", warning)[1]), self.flag)
        )

    def listed(self, ns):
        return report("trash", *(["-n", ns] if ns else []), self.flag, code=0)["volumes"]

    def entry(self, disk):
        ns = disk.claim["metadata"]["namespace"]
        return next((one for one in self.listed(ns) if one["name"] == name_of(disk.volume)), None)

    def create(self, ns, name, keep_for=None, **metadata):
        claim = self.disks.claim(ns, name)
        claim["metadata"] |= metadata | (annotated(keep_for=keep_for)["metadata"] if keep_for is not None else {})
        return self.disks.fill(stored(self.api, claim))

    def volume(self, disk):
        return self.api.get(disk.volume).require()

    def record(self, disk):
        return json.loads(self.volume(disk)["metadata"].get("annotations", {}).get(RECORD, "{}"))

    def set_expiry(self, disk, time):
        self.api.patch(disk.volume, annotated(record=json.dumps(self.record(disk) | {"expiresAt": time}))).require()

    def wait_until_inside(self, disk, phase="Released"):
        def is_inside():
            volume = self.volume(disk)
            return LABEL in volume["metadata"].get("labels", {}) and volume["status"]["phase"] == phase

        wait_for("the volume to be in the trash", is_inside)

    def throw_away(self, disk):
        self.api.delete(disk.claim).require()
        self.wait_until_inside(disk)
        return disk

    def kept_for(self, disk):
        entry = self.entry(disk)
        return seconds(entry["expiresAt"]) - seconds(entry["deletedAt"])

    def events(self, disk):
        selector = f"involvedObject.name={name_of(disk.volume)},source=ownerguard"
        return self.api.request("GET", "/api/v1/namespaces/default/events", fieldSelector=selector).require()["items"]

    def require_restored(self, disk, ns=None, name=None):
        """Returns the claim. The volume is as it was, but for whose it is."""
        metadata = disk.claim["metadata"]
        claim = self.api.get(new(CLAIM, ns or metadata["namespace"], name or metadata["name"])).require()
        volume = self.api.get(new(VOLUME, "", claim["spec"]["volumeName"])).require()
        assert (claim["status"]["phase"], volume["status"]["phase"]) == ("Bound", "Bound")
        assert volume["spec"]["claimRef"]["uid"] == claim["metadata"]["uid"]
        assert volume["spec"] | {"claimRef": None} == disk.volume["spec"] | {"claimRef": None}
        for key in ("uid", "labels", "annotations"):
            assert volume["metadata"].get(key) == disk.volume["metadata"].get(key)
        assert disk.file.read_text() == "42"
        return claim
