"""Seeded sequences of what people do to claims and to the trash, while replicas and commands are killed."""

import os
import random
import subprocess
import time
from dataclasses import dataclass

import pytest
from chart import succeeded
from trash import annotated, name_of, with_policy

from testbed.disks import Disk
from testbed.guard import BINARY
from testbed.objects import CLAIM, NAMESPACE, new
from testbed.processes import wait_for

PLANE = "trash"
SEEDS = [int(seed) for seed in os.environ.get("TRASH_SEEDS", "1 2").split()]
STEPS = 45
NAMES = ["a", "b", "c"]


@dataclass
class Known:
    disk: Disk
    keep: float
    is_live: bool = True
    may_go_at: float = float("inf")
    is_edited: bool = False  # So that it may never expire.


class World:
    def __init__(self, chart, trash, keeps, seed):
        self.chart, self.trash, self.disks, self.api = chart, trash, trash.disks, trash.api
        self.keeps, self.random, self.known, self.history = keeps, random.Random(seed), {}, []

    def holder(self, ns, name):
        claim = self.api.get(new(CLAIM, ns, name))
        return self.known[claim.body["spec"]["volumeName"]] if claim.ok else None

    def pick(self, is_live):
        chosen = [one for one in self.known.values() if one.is_live == is_live and one.disk.file.exists()]
        # One draw however many have expired, so that a seed keeps its steps.
        draw = self.random.random()
        return chosen[int(draw * len(chosen))] if chosen else None

    def make(self):
        """A namesake, or a stranger. Only a volume that was reserved for this name by hand may be an old one."""
        ns, name = self.random.choice(list(self.keeps)), self.random.choice(NAMES)
        if self.holder(ns, name) is None:
            disk = self.disks.create(ns, name)
            if old := self.known.get(name_of(disk.volume)):
                assert old.is_edited and (old.disk.claim["metadata"]["namespace"], name_of(old.disk.claim)) == (
                    ns,
                    name,
                )
            self.known[name_of(disk.volume)] = Known(disk, self.keeps[ns], is_edited=old is not None)

    def doom(self, one):
        one.is_live, one.may_go_at = False, time.time() + one.keep

    def delete(self, one=None):
        if one := one or self.pick(True):
            self.doom(one)
            self.api.delete(one.disk.claim).require()
            self.api.wait_until_gone(one.disk.claim)

    def restore(self):
        patience = self.random.choice([0.03, 0.06, 0.1, 0.15, 60])
        if not (one := self.pick(False)):
            return
        ns, name, volume = one.disk.claim["metadata"]["namespace"], name_of(one.disk.claim), name_of(one.disk.volume)
        # Kubernetes would give the name to either.
        if any(
            other is not one and other.is_edited and not other.is_live and other.disk.file.exists()
            for other in self.known.values()
            if (other.disk.claim["metadata"]["namespace"], name_of(other.disk.claim)) == (ns, name)
        ):
            return
        namesake, began = self.holder(ns, name), time.time()
        arguments = ["restore", f"pv/{volume}", "--replace", "--yes"]
        try:
            subprocess.run([BINARY, "trash", *arguments, self.trash.flag], capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            self.history.append("interrupted")
        again = self.trash.run(*arguments)
        if self.holder(ns, name) is not one:
            assert time.time() >= one.may_go_at, again.stderr
            self.disks.wait_until_erased(one.disk)
            return
        assert self.api.get(one.disk.claim).body["status"]["phase"] == "Bound", again.stderr
        one.is_live, one.may_go_at = True, float("inf")
        if namesake:
            namesake.is_live, namesake.may_go_at = False, began + namesake.keep

    def purge(self):
        if one := self.pick(False):
            one.may_go_at = 0
            self.trash.run("purge", f"pv/{name_of(one.disk.volume)}", "--yes")
            self.disks.wait_until_erased(one.disk)

    def edit(self):
        reserve = {"spec": {"claimRef": {"uid": None, "resourceVersion": None}}}
        patch = self.random.choice([reserve, annotated(record="garbage"), with_policy("Delete")])
        # Where expiry is near, the edit could come too late to tell.
        if (one := self.pick(False)) and one.keep > 60:
            one.is_edited = one.is_edited or patch != with_policy("Delete")
            self.api.patch(one.disk.volume, patch)

    def kill(self):
        draw = self.random.random()
        if pods := self.chart.pods:
            pod = pods[int(draw * len(pods))]
            pod.process.stop()
            self.api.delete(pod.manifest)

    def check(self):
        for volume, one in self.known.items():
            assert one.disk.file.exists() or time.time() >= one.may_go_at, (volume, self.history)

    def play(self):
        actions = [self.make] * 5 + [self.delete] * 4 + [self.restore] * 3 + [self.edit] * 2 + [self.purge, self.kill]
        for _ in range(STEPS):
            action = self.random.choice(actions)
            self.history.append(action.__name__)
            action()
            if action == self.delete and self.random.random() < 0.3:
                self.kill()
            self.check()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_disk_goes_early_or_to_a_stranger_or_stays_for_ever(chart, trash, disks, plane, api, ns, seed):
    keeps = {ns: 3, plane.namespace(f"{ns}-long"): 3600}
    for namespace, keep in keeps.items():
        api.patch(new(NAMESPACE, "", namespace), annotated(keep_for=f"{keep}s")).require()
    world = World(chart, trash, keeps, seed)
    try:
        world.play()
    finally:
        chart.start_pods()
    assert {"delete", "restore", "purge", "edit"} <= set(world.history)

    for one in world.known.values():
        if one.is_live:
            world.delete(one)
    for one in world.known.values():
        if one.keep < 60:
            disks.wait_until_erased(one.disk)
            world.check()
        elif one.may_go_at and not one.is_edited:
            wait_for("an expiry", lambda one=one: trash.record(one.disk).get("expiresAt"))
    world.check()
    succeeded(trash.run("purge", "--all", "-n", f"{ns}-long", "--yes"))
    for one in world.known.values():
        disks.wait_until_erased(one.disk)
