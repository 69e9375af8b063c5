"""`check`, on files as people really have them."""

import contextlib
import json
import os
import pty
import subprocess

import pytest
import yaml
from commands import failure, found, report
from reviews import ORPHAN, review_of

from testbed import objects
from testbed.crds import crd
from testbed.guard import BINARY, ownerguard
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, DATABASE, NOTE, SECRET, condition, new, ref

CLEAN = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: "7", uid: current, labels: {a: "True", é: 🙂}}
---
apiVersion: v1
kind: Secret
metadata:
  name: s
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: "7", uid: old, controller: true}]
"""
OBJECTS = list(yaml.safe_load_all(CLEAN))
LIST = {"apiVersion": "v1", "items": OBJECTS, "kind": "List"}
MERGED = """\
apiVersion: v1
kind: List
items:
  - {<<: &map {apiVersion: v1, kind: ConfigMap}, metadata: {name: &name "7", uid: current}}
  - {<<: *map, kind: Secret, metadata: {name: s, ownerReferences: [{<<: *map, name: *name, uid: old, controller: yes}]}}
"""
TYPED_LIST = {"kind": "ConfigMapList", "apiVersion": "v1", "items": [{"metadata": OBJECTS[0]["metadata"]}]}
FORMS = {
    "helm": ("---\n# Source: empty.yaml\n---\n" + CLEAN + "...\n---\n\n").encode(),
    "list": yaml.safe_dump(LIST).encode(),
    "nested-list": json.dumps(LIST | {"items": [LIST]}).encode(),
    "merge-keys": MERGED.encode(),
    "json": json.dumps(LIST, indent="\t").encode(),
    "json-lines": "\n".join(map(json.dumps, OBJECTS)).encode(),
    "json-array": json.dumps(OBJECTS).encode(),
    "json-then-yaml": (json.dumps(OBJECTS[0]) + "\n---\n" + yaml.safe_dump(OBJECTS[1])).encode(),
    "typed-list": (json.dumps(TYPED_LIST) + json.dumps(OBJECTS[1])).encode(),
    "flow-yaml": yaml.safe_dump_all(OBJECTS, default_flow_style=True).encode(),
    "bom-crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "powershell-json": json.dumps(LIST, ensure_ascii=False, indent=2).encode("utf-16"),
    "utf-16-be": CLEAN.encode("utf-16-be"),
}


@pytest.fixture
def file(tmp_path):
    def write(*content, name="input.yaml"):
        data = content[0] if isinstance(content[0], bytes) else yaml.safe_dump_all(content).encode()
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("command", [["check"], ["audit", "-f"]], ids=["check", "audit"])
def test_every_form_gives_the_result_of_the_clean_file(file, command, form):
    assert found(report(*command, file(FORMS[form]), code=1)) == [("s", "owner-missing", "deny")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('{name: "7"', "{name: 7", ":3: metadata.name: must be a string"),
        ('"True"', "True", ":3: metadata.labels.a: must be a string"),
        ("controller: true", 'controller: "true"', ":9: metadata.ownerReferences[0].controller: must be true or false"),
        ("uid: old, ", "", ":9: metadata.ownerReferences[0].uid: is required"),
        ("kind: Secret\n", "", ":5: expected a Kubernetes object"),
        ("  name: s", "\tname: s", "not valid YAML"),
        ("  name: s", "  name: {{ .Values.name }}", ":8: a key must be text"),
        (CLEAN, json.dumps(LIST, indent=1)[:-30], "not valid JSON: the file ends too early"),
        (CLEAN, json.dumps(OBJECTS[0])[:-1] + ', "metadata": {}}', ":1: metadata.name: is required"),
        (CLEAN, "# nothing", "there is no object"),
    ],
)
def test_anything_else_exits_2_with_file_line_and_cause(file, old, new, cause):
    error = failure("check", file(CLEAN.replace(old, new).encode()))
    assert "input.yaml:" in error
    assert cause in error


def test_an_empty_list_is_a_dump_and_an_empty_file_is_not(file):
    for text in (json.dumps(LIST | {"items": []}), yaml.safe_dump(LIST | {"items": []})):
        assert found(report("audit", "-f", file(text.encode()), code=0)) == []
    assert "the dump is empty" in failure("audit", "-f", file(b"\n"))


def test_an_object_in_a_dump_with_no_namespace_is_cluster_scoped(file):
    tenant = new(("example.com/v1", "Tenant"), "", "acme", [ref(new(CONFIG_MAP, "", "c"))])
    assert found(report("audit", "-f", file(tenant))) == [("acme", "owner-scope", "warn")]


def test_settings_from_powershell_are_read_too(file):
    text = "apiVersion: ownerguard.dev/v1\r\nkind: Settings\r\nmodes: {owner-missing: audit}\r\n"
    settings = file(text.encode("utf-16"), name="settings.yaml")
    assert found(report("check", file(CLEAN.encode()), "--config", settings)) == [("s", "owner-missing", "audit")]


def test_a_file_in_another_encoding_is_not_misread(file):
    assert "neither UTF-8 nor UTF-16" in failure("check", file(CLEAN.replace("🙂", "x").encode("latin-1")))
    assert "neither UTF-8 nor UTF-16" in failure("check", file(CLEAN.encode("utf-32")))


def test_findings_give_file_and_line_from_a_directory_or_standard_input(file, tmp_path):
    file(CLEAN.encode())
    assert f"{tmp_path}/input.yaml:5: Secret shop/s: deny: " in ownerguard("check", tmp_path, "-n", "shop").stdout
    text = "\n\n" + "\n".join(map(json.dumps, OBJECTS))
    [finding] = report("check", "-", stdin=text)["findings"]
    assert (finding["file"], finding["line"], finding["namespace"]) == ("<stdin>", 4, "default")


def test_an_owner_that_is_not_given_is_unknown_until_there_is_an_inventory(file):
    orphan = file(new(SECRET, "db", "s", [ref(new(DATABASE, "db", "orders"))]), ORPHAN)
    result = ownerguard("check", orphan)
    assert (result.returncode, "2 owners unchecked" in result.stdout) == (0, True), result.stdout
    inventory = file(new(DATABASE, "db", "orders"), name="inventory.yaml")
    assert found(report("check", orphan, "--inventory", inventory)) == [("orphan", "owner-missing", "deny")]


def test_a_crd_among_the_inputs_settles_scope_and_versions(file):
    tenant = ("example.com/v1", "Tenant")
    owner = new(tenant, "", "acme")
    dependents = [
        new(CLUSTER_ROLE, "", "role", [ref(owner)]),
        new(SECRET, "", "s", [ref(owner, apiVersion="example.com/v2")]),
    ]
    result = report("check", file(owner, *dependents, crd(tenant, scope="Cluster")))
    assert found(result) == [("s", "owner-kind-unknown", "warn")]


def test_a_cycle_among_the_inputs_is_found(file):
    pair = [new(CONFIG_MAP, "", name, [ref(new(CONFIG_MAP, "", other), uid=other)]) for name, other in ("ab", "ba")]
    for obj in pair:
        obj["metadata"]["uid"] = obj["metadata"]["name"]
    assert [rule for _, rule, _ in found(report("check", file(*pair)))] == ["owner-cycle"] * 2


def test_a_repair_comes_before_validation_and_shows_as_a_diff(file):
    machine, config = objects.machine("", "m"), objects.kubeadm_config("", "m")
    path = file(machine, config, objects.bootstrap_secret("", "m", [ref(machine)]))
    result = ownerguard("check", path)
    assert result.returncode == 0
    changes = [line.split()[0] + line.split()[5] for line in result.stdout.splitlines() if "- {apiVersion" in line]
    assert changes == ["-Machine,", "+KubeadmConfig,"]
    assert ownerguard("check", path, "--strict").returncode == 1


def test_old_makes_an_update_and_subresource_a_status_write(file):
    stored = new(DATABASE, "db", "d", status={"observedGeneration": 2})
    stored["metadata"] |= {"generation": 2}
    old = ["--old", file(stored, name="old.yaml")]
    path = file(new(DATABASE, "db", "d", status={"observedGeneration": 1}))
    assert found(report("check", path, *old)) == []
    assert found(report("check", path, *old, "--subresource=status")) == [("d", "status-generation-rewound", "deny")]
    assert "--old" in failure("check", path, "--subresource=status")
    assert "holds no object" in failure("check", file(ORPHAN), *old)


def test_a_status_is_judged_on_create_only_where_it_would_be_stored(file):
    twice = {"conditions": [condition("Ready")] * 2}
    path = file(crd(NOTE, status=False), new(NOTE, "", "note", status=twice), new(DATABASE, "", "d", status=twice))
    assert found(report("check", path)) == [("note", "status-condition-duplicate", "warn")]


def test_a_recorded_review_is_judged_as_its_user(file):
    inventory = ["--inventory", file(new(CONFIG_MAP, "default", "other"), name="inventory.yaml")]
    review = file(json.dumps(review_of(ORPHAN)).encode())
    assert found(report("check", review, *inventory)) == [("orphan", "owner-missing", "deny")]
    assert report("check", review, *inventory, "--restore-user=operator", code=0)["repairs"][0]["ownerReferences"] == []
    assert "input.yaml:1: request must be" in failure("check", file(review_of(ORPHAN) | {"request": 1}))


def test_colour_is_for_terminals_that_want_it(file):
    def on_terminal(environment):
        ours, theirs = pty.openpty()
        with contextlib.closing(os.fdopen(ours, "rb", buffering=0)) as screen, os.fdopen(theirs, "wb") as terminal:
            subprocess.run([BINARY, "check", path], stdout=terminal, env=environment, timeout=60)
            return screen.read(65536)

    path = file(CLEAN.encode())
    assert b"\x1b[31mdeny" in on_terminal({})
    assert b"\x1b" not in on_terminal({"NO_COLOR": "1"})
    assert "\x1b" not in ownerguard("check", path).stdout
