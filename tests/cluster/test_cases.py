"""`test` and `explain`, and the shipped cases on a real API server."""

import copy
import json
from xml.etree import ElementTree

import pytest
import yaml
from commands import failure
from guides import blocks

from testbed.guard import ROOT, ownerguard
from testbed.objects import CLUSTER_ROLE, owned_by, owners_of

FILES = sorted(ROOT.glob("policies/**/cases.yaml"))
DOCUMENTS = [yaml.safe_load(file.read_text()) for file in FILES]
CASES = [
    case | {"inventory": d.get("inventory", []) + case.get("inventory", [])} for d in DOCUMENTS for case in d["cases"]
]
CASES.sort(key=lambda case: str(case.get("settings")))
[EXAMPLE] = blocks("docs/dry-runs.md", "yaml")


def test_every_pack_ships_cases_and_they_pass_offline():
    assert {file.parent for file in ROOT.glob("policies/packs/*/policies.yaml")} < {file.parent for file in FILES}
    result = ownerguard("test", ROOT / "policies")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, f"{len(CASES)} passed, 0 failed"), result.stdout


class Stage:
    """Puts a case's objects into a namespace, unseen by ownerguard, and maps their UIDs to the real ones."""

    def __init__(self, exempt, ns):
        self.api, self.ns, self.uids, self.first_versions = exempt, ns, {}, {}

    def localised(self, obj):
        obj = copy.deepcopy(obj)
        metadata = {key: obj["metadata"][key] for key in ("name", "labels") if key in obj["metadata"]}
        metadata |= {} if obj["kind"] == CLUSTER_ROLE[1] else {"namespace": self.ns}
        return obj | {"metadata": metadata | {"ownerReferences": self.references(owners_of(obj))}}

    def references(self, owners):
        return [
            owner | {"uid": self.uids.get(owner["uid"], owner["uid"])} if "uid" in owner else owner for owner in owners
        ]

    def plant(self, objects):
        for obj in objects:
            unowned = self.localised(obj)
            unowned["metadata"] |= {"ownerReferences": [], "annotations": {"staged": "true"}}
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
            self.api.catch_up(local)

    def send(self, writer, case):
        old, options = case.get("oldObject"), case.get("options", {})
        if "object" not in case:
            return writer.delete(self.localised(old), **options)
        sent = self.localised(case["object"])
        if old is None:
            return writer.create(sent)
        versions = [obj["metadata"].get("resourceVersion") for obj in (old, case["object"])]
        if versions[0] == versions[1]:
            sent["metadata"]["resourceVersion"] = self.api.get(sent).require()["metadata"]["resourceVersion"]
        elif versions[1]:
            sent["metadata"]["resourceVersion"] = self.first_versions[sent["metadata"]["name"]]
        return writer.put(sent, case.get("subresource", ""), **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_api_server_gives_the_verdict_of_the_case(cluster, api, exempt, ns, case):
    settings = case.get("settings", {})
    flags = [f"--repair={name}={'on' if on else 'off'}" for name, on in settings.get("repairs", {}).items()]
    guard = cluster.guarded(*flags, *(f"--restore-user={user}" for user in settings.get("restoreUsers", [])))
    stage = Stage(exempt, ns)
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
        exempt.delete(reply.body).require()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("mode: deny", "mode: warn", "missing warn: owner-missing"),
        ("[{rule: owner-missing, mode: deny}]", "[]", "unexpected deny: ownerguard owner-missing"),
        ("rule: owner-missing", "rule: owner-mising", 'the nearest is "owner-missing"'),
        ("mode: deny}]", "mode: deny}]\n      owners: []", "the owners are"),
        ("mode: deny", "mode: deny, message: <other & text>", "<other & text>"),
        (EXAMPLE, "{apiVersion: ownerguard.dev/v1, kind: Test, cases: []}", "no document of kind Test holds a case"),
    ],
)
def test_a_wrong_expectation_fails_and_shows_in_junit(tmp_path, old, new, cause):
    (tmp_path / "cases.yaml").write_text(EXAMPLE)
    assert ownerguard("test", tmp_path).returncode == 0
    (tmp_path / "cases.yaml").write_text(EXAMPLE.replace(old, new))
    result = ownerguard("test", tmp_path, "--junit", tmp_path / "junit.xml")
    assert (result.returncode, cause in result.stdout) == (1, True), result.stdout
    assert cause in ElementTree.parse(tmp_path / "junit.xml").find("testsuite/testcase/failure").get("message")


def test_an_empty_directory_fails_and_a_misspelt_file_is_not_skipped(tmp_path):
    assert ownerguard("test", tmp_path).returncode == 1
    (tmp_path / "cases.yaml").write_text(EXAMPLE.replace("expect:", "expected:"))
    assert 'cases.yaml:13: cases[0]: unknown key "expected"' in failure("test", tmp_path)
    (tmp_path / "cases.yaml").write_text(EXAMPLE.replace("kind: Test", "kind: Tests"))
    assert "cases.yaml:2: kind" in failure("test", tmp_path)


def test_explain_lists_the_modes_in_force_and_has_an_example_for_everything():
    rows = [line.split(maxsplit=3) for line in ownerguard("explain", "--mode=owner-self=off").stdout.splitlines()[1:]]
    assert ["owner-self", "off", "-"] in [row[:3] for row in rows]
    assert ["clickhouse-retained-volume", "deny", "on"] in [row[:3] for row in rows]
    manual = (ROOT / "docs" / "rules.md").read_text() + (ROOT / "docs" / "packs.md").read_text()
    for name, *_ in rows:
        text = ownerguard("explain", name).stdout
        assert f"The finding, and its fix:\n    ownerguard {name}: " in text or "it lowers:\n    status-" in text
        assert f"`{name}`" in manual
    assert 'the nearest is "owner-cycle"' in failure("explain", "owner-cycles")


def test_a_users_policy_is_tested_and_explained_by_the_cases_beside_it(tmp_path):
    case = yaml.safe_load(EXAMPLE)
    case["cases"][0]["expect"]["findings"].append({"rule": "mine", "mode": "warn"})
    rule = {"match": {"kinds": [{"group": "", "kind": "Secret"}]}, "forbid": [{"group": "apps", "kind": "StatefulSet"}]}
    policy = {"apiVersion": "ownerguard.dev/v1", "kind": "OwnerPolicy", "metadata": {"name": "mine"}}
    (tmp_path / "all.yaml").write_text(json.dumps(policy | {"spec": {"rules": [rule]}}) + "\n---\n" + json.dumps(case))
    assert ownerguard("test", tmp_path).returncode == 0
    assert "must not own this Secret" in ownerguard("explain", "mine", "--policies", tmp_path).stdout
