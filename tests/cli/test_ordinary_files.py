"""Folders, dumps and YAML as people have them. Where kubectl takes a file, it is the judge of what the file says."""

import json
import subprocess

import pytest
import yaml
from chart import succeeded
from commands import failure, found, report
from policy_files import kind_of, policy, rule

from testbed.guard import ownerguard
from testbed.objects import CONFIG_MAP, DATABASE, SECRET, new, ref
from testbed.processes import tool

ORPHAN = yaml.safe_dump(new(CONFIG_MAP, "a", "c", [ref(new(CONFIG_MAP, "a", name), uid=name) for name in "ab"]))
COMMANDS = pytest.mark.parametrize("command", [["check"], ["audit", "-f"]], ids=["check", "audit"])
NO_MANIFESTS = {
    "kustomization.yaml": "resources: [app.yaml]",
    "patches/replicas.yaml": "- {op: replace, path: /spec/replicas, value: 3}",
    "patches/component.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, metadata: {}}",
    "chart/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}",
    "chart/values.yaml": "{apiVersion: apps/v1, kind: Deployment, replicas: 1}",
    "chart/templates/app.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Release.Name }}",
    "ingress-values.yaml": "kind: DaemonSet",
    "kind.yaml": "{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, nodes: []}",
    "renovate.json": '{\n  // Weekly.\n  "extends": []\n}',
    "playbook.yml": "- hosts: {{ all }}",
    "roles/db/templates/app.yaml": "apiVersion: v1\nkind: Secret\n{% if named %}\nmetadata: {name: a}\n{% endif %}",
}


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


@COMMANDS
def test_in_a_folder_what_is_no_manifest_is_skipped_and_counted(folder, command):
    result = report(*command, folder(NO_MANIFESTS | {"chart/crds/app.yaml": ORPHAN}), code=1)
    assert ("c", "two-controllers", "deny") in found(result)
    skipped, unrendered = result["unchecked"][:2]
    assert skipped["what"].startswith(f"{len(NO_MANIFESTS)} files in ")
    assert "rendering first" in unrendered["why"] and "`helm template` or `kubectl kustomize`" in unrendered["why"]


def test_a_folder_above_the_one_given_makes_no_template_of_a_broken_manifest(folder):
    broken = ORPHAN.replace("  name: c", "\tname: c") + "data: {text: '{{ $value }}'}"
    root = folder({"templates/repo/a.yaml": ORPHAN, "templates/repo/broken.yaml": broken})
    assert "broken.yaml:" in failure("check", root / "templates/repo")


def test_a_manifest_that_only_holds_a_template_is_read(folder):
    files = {"templates/alert.yaml": ORPHAN + "data: {text: '{{ $value }}'}"}
    assert ("c", "two-controllers", "deny") in found(report("check", folder(files)))


@COMMANDS
def test_a_folder_with_no_manifest_is_no_success(folder, command):
    assert "rendering first" in failure(*command, folder(NO_MANIFESTS))
    assert "kustomization.yaml:1" in failure(*command, folder({}) / "kustomization.yaml")


@pytest.mark.parametrize(
    "broken",
    [
        ORPHAN.replace("kind: ConfigMap\n", "", 1),
        ORPHAN.replace("apiVersion: v1\n", "", 1),
        ORPHAN.replace("  name: c", "\tname: c"),
        "{apiVersion: v1, kind: Secret}",
        "{apiVersion: example.com/v1, kind: Database, spec: {}}",
        f"stray: key\n---\n{ORPHAN}",
        f"{ORPHAN}---\nstray: key",
    ],
)
def test_a_broken_manifest_in_a_folder_stays_an_error(folder, broken):
    assert "broken.yaml:" in failure("check", folder({"a.yaml": ORPHAN, "broken.yaml": broken}))


@pytest.mark.parametrize("encode", [json.dumps, lambda obj: "---\n" + yaml.safe_dump(obj)], ids=["json", "yaml"])
def test_a_cluster_info_dump_has_null_for_no_items_and_logs_between_its_lists(encode):
    empty = encode({"apiVersion": "v1", "items": None, "kind": "PodList", "metadata": {"resourceVersion": "7"}})
    log = "{ // no JSON\n" * 9000
    logs = f"==== START logs for container a of pod a/b ====\n{log}cut==== END logs for container a of pod a/b ====\n"
    before = f"{empty}\n{logs}{logs}"
    [finding] = report("check", "-", stdin=before + encode(yaml.safe_load(ORPHAN)))["findings"]
    assert finding["line"] - before.count("\n") in (1, 2)


HEAD = "apiVersion: v1\nkind: ConfigMap\n"
SELF = "{apiVersion: v1, kind: ConfigMap, name: x, uid: x, controller: true}"
TWO = f"ownerReferences: [{SELF}, {SELF.replace('x', 'z')}]"


AWKWARD = [
    f"{HEAD}metadata: {{name: a, {TWO}, <<: {{name: b}}}}",
    f"{HEAD}metadata: {{<<: {{name: b}}, name: a, {TWO}}}",
    f"{HEAD}metadata: {{<<: [{{name: b}}, {{name: c}}], {TWO}}}",
    f"{HEAD}metadata: {{<<: {{name: b}}, <<: {{name: c}}, {TWO}}}",
    f"{HEAD}metadata: {{name: a, name: b, {TWO}}}",
    f"{HEAD}metadata: {{name: a}}\nmetadata: {{name: b, {TWO}}}",
    f"{HEAD}metadata: {{name: a, {TWO}}}\ndata:\n  a: |\n    ---#b\n---#two\n{HEAD}metadata: {{name: b, {TWO}}}",
    f"# caf\xe9\n{HEAD}metadata: {{name: a, {TWO}}}\ndata: {{a: caf\xe9}}",
    f"{HEAD}metadata: {{name: a, {TWO}}}".replace("\n", "\r"),
    json.dumps(yaml.safe_load(ORPHAN)).replace('"name": "c"', '"name": "c", "name": "d"'),
]


@pytest.mark.parametrize("text", AWKWARD, ids=range(len(AWKWARD)))
def test_yaml_is_read_as_kubectl_reads_it(tmp_path, text):
    (file := tmp_path / "f.yaml").write_text(text, "latin-1", newline="")
    command = [tool("kubectl"), "label", "--local", "-f", file, "a=b", "-o", "name"]
    read = succeeded(subprocess.run(command, capture_output=True, text=True, env={"HOME": str(tmp_path)}))
    assert [f"configmap/{name}" for name, *_ in found(report("check", file))] == read.split()


POLICY = "# café\n" + yaml.safe_dump(policy("mine", rule(SECRET, forbid=[kind_of(DATABASE)])))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_policies_and_manifests_take_the_same_line_ends_and_encodings(tmp_path, encoding, end):
    padding = f"# {'é' * 30}\n" * 3000  # Past the end of the first piece.
    secret = yaml.safe_dump(new(SECRET, "a", "s", [ref(new(DATABASE, "a", "d"))]))
    for name, text in (("p.yaml", POLICY), ("m.yaml", secret)):
        (tmp_path / name).write_text(f"{padding}---#comment\n{text}", encoding, newline=end)
    [finding] = report("check", tmp_path / "m.yaml", "--policies", tmp_path / "p.yaml")["findings"]
    assert (finding["rule"], finding["line"]) == ("mine", 3002)


def test_a_long_line_is_not_cut_within_a_character():
    owner = ref(new(CONFIG_MAP, "a", "é🙂" * 30_000))
    text = json.dumps(new(CONFIG_MAP, "a", "c", [owner]), ensure_ascii=False)
    for shift in range(6):
        assert ownerguard("check", "-", stdin=" " * shift + text).returncode == 0


@pytest.mark.parametrize(
    ("test", "warning"),
    [("{path: a, equals: b, <<: {equals: c}}", "put it first"), ("{path: a, equals: caf\xe9}", "is not UTF-8")],
)
def test_a_policy_that_would_mean_something_else_loads_with_a_warning(tmp_path, test, warning):
    text = POLICY.replace("    match:\n", f"    match:\n      when: [{test}]\n")
    (tmp_path / "p.yaml").write_text(text, "latin-1")
    result = ownerguard("explain", "--policies", tmp_path / "p.yaml")
    assert (result.returncode, warning in result.stderr, "p.yaml:" in result.stderr) == (0, True, True)


@pytest.mark.parametrize("line", range(1, 44, 3))
def test_a_comment_in_json_is_named_with_its_line(line):
    items = [yaml.safe_load(ORPHAN) | {"data": {"url": "https://example.com // a"}}] * 2
    lines = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=1).splitlines()
    assert ownerguard("check", "-", stdin="\n".join(lines)).returncode == 1
    lines.insert(line - 1, "// mine")
    assert f"<stdin>:{line}: not valid JSON: it cannot hold a comment" in failure("check", "-", stdin="\n".join(lines))
