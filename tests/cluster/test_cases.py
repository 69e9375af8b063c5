"""The shipped cases on a real API server."""

import copy

import pytest
from protection import label
from shipped_cases import CASES

from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, new, owned_by, owners_of, ref


class Stage:
    """Puts a case's objects into a namespace, unseen by ownerguard, and maps their UIDs to the real ones."""

    def __init__(self, plane, exempt, ns):
        self.plane, self.api, self.ns, self.uids, self.first_versions = plane, exempt, ns, {}, {}

    def localised(self, obj):
        obj = copy.deepcopy(obj)
        metadata = {
            key: obj["metadata"][key]
            for key in ("name", "labels", "annotations", "finalizers")
            if key in obj["metadata"]
        }
        metadata |= {} if obj["kind"] in (CLUSTER_ROLE[1], "PersistentVolume") else {"namespace": self.ns}
        return obj | {"metadata": metadata | {"ownerReferences": self.references(owners_of(obj))}}

    def references(self, owners):
        return [
            owner | {"uid": self.uids.get(owner["uid"], owner["uid"])} if "uid" in owner else owner for owner in owners
        ]

    def plant(self, objects):
        for obj in objects:
            unowned = self.localised(obj)
            unowned["metadata"] |= {"ownerReferences": []}
            unowned["metadata"].setdefault("annotations", {"staged": "true"})
            metadata = self.api.create(unowned).require()["metadata"]
            self.uids[obj["metadata"].get("uid")] = metadata["uid"]
            self.first_versions[metadata["name"]] = metadata["resourceVersion"]
        for obj in objects:
            local = self.localised(obj)
            self.api.patch(local, owned_by(*owners_of(local))).require()
            for generation in range(1, obj["metadata"].get("generation", 1)):
                self.api.patch(local, {"spec": {"generation": generation}}).require()
            manager = obj["metadata"].get("managedFields", [{"manager": "testbed"}])[0]["manager"]
            if "status" in obj:
                subresource = "status" if self.api.request("GET", self.api.path(local, "status")).ok else ""
                self.api.patch(local, {"status": obj["status"]}, subresource, fieldManager=manager).require()
            if "deletionTimestamp" in obj["metadata"]:
                self.hold_in_deletion(local)
            self.api.catch_up(local)

    def hold_in_deletion(self, owner):
        """A dependent that cannot go keeps a foreground deletion from ending."""
        blocker = new(CONFIG_MAP, self.ns, "blocker", [ref(self.api.get(owner).require(), blockOwnerDeletion=True)])
        blocker["metadata"]["finalizers"] = ["example.com/hold"]
        self.api.create(blocker).require()
        self.plane.let_collector_run()
        self.api.delete(owner, propagationPolicy="Foreground").require()

    def send(self, writer, case):
        old, options = case.get("oldObject"), case.get("options", {})
        if "object" not in case:
            return writer.delete(self.localised(old), **options)
        sent = self.localised(case["object"])
        if old is None:
            return writer.create(sent)
        if any(entry["operation"] == "Apply" for entry in case["object"]["metadata"].get("managedFields", [])):
            return writer.apply(sent, options["fieldManager"], case.get("subresource", ""))
        versions = [obj["metadata"].get("resourceVersion") for obj in (old, case["object"])]
        if versions[0] == versions[1]:
            sent["metadata"]["resourceVersion"] = self.api.get(sent).require()["metadata"]["resourceVersion"]
        elif versions[1]:
            sent["metadata"]["resourceVersion"] = self.first_versions[sent["metadata"]["name"]]
        reply = writer.put(sent, case.get("subresource", ""), **options)
        for turn in range(1, case.get("turns", 1)):
            status = (case["object"], old)[turn % 2]["status"]
            reply = writer.put(reply.require() | {"status": status}, case.get("subresource", ""), **options)
        return reply


@pytest.mark.parametrize("case", [case for case in CASES if "stored" not in case], ids=lambda case: case["name"])
def test_the_api_server_gives_the_verdict_of_the_case(cluster, api, exempt, ns, case):
    settings = case.get("settings", {})
    flags = [f"--repair={name}={'on' if on else 'off'}" for name, on in settings.get("repairs", {}).items()]
    guard = cluster.guarded(*flags, *(f"--restore-user={user}" for user in settings.get("restoreUsers", [])))
    stage = Stage(cluster.plane, exempt, ns)
    stage.plant(case["inventory"] + ([case["oldObject"]] if "oldObject" in case else []))
    before = len(guard.logged("finding", "repair"))
    reply = stage.send(api.acting_as(case.get("user", {"name": "operator"})["name"], "system:masters"), case)

    lines = guard.logged("finding", "repair")[before:]
    verdict = sorted((line["rule"], "repaired" if line["msg"] == "repair" else line["mode"]) for line in lines)
    assert verdict == sorted((finding["rule"], finding["mode"]) for finding in case["expect"]["findings"])
    assert reply.ok == all(mode != "deny" for _, mode in verdict), reply.text
    if "owners" in case["expect"]:
        for stored, expected in zip(owners_of(reply.body), stage.references(case["expect"]["owners"]), strict=True):
            assert stored.items() >= expected.items()
    if reply.ok and "object" in case:
        label(exempt, reply.body, "false").require()
        exempt.delete(reply.body).require()
