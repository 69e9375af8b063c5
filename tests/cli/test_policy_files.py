"""What the loader takes, and what it warns about."""

import json

import pytest
import yaml
from commands import failure, found, report
from policy_files import kind_of, policy, rule, saved, settings

from testbed.guard import ROOT, ownerguard
from testbed.objects import CONFIG_MAP, DATABASE, NAMESPACE, SECRET, new

FORBID = {"forbid": [kind_of(DATABASE)]}
CRD = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
RELEASED = ROOT / "tests" / "fixtures" / "0.1.0"


def warnings_for(tmp_path, document):
    file = tmp_path / "p.yaml"
    file.write_text(yaml.safe_dump(document, sort_keys=False))
    result = ownerguard("explain", "--config" if document["kind"] == "Settings" else "--policies", file)
    assert result.returncode == 0, result.stderr
    return result.stderr.replace(str(file), "p.yaml")


@pytest.mark.parametrize(
    ("document", "warning"),
    [
        (
            policy("p", rule(SECRET, {"namespaces": ["!prod"]}, **FORBID)),
            'p.yaml:13: spec.rules[0].match.namespaces[0]: no namespace can be called "!prod"',
        ),
        (policy("p", rule(SECRET, {"namespaces": ["kube-system"]}, **FORBID)), "this namespace is exempt"),
        (policy("p", rule(NAMESPACE, {"namespaces": ["prod"]}, **FORBID)), "is in no namespace"),
        (policy("p", rule(NAMESPACE, guardDelete=kind_of(SECRET))), "and not its contents"),
        (policy("p", rule(CRD, guardDelete=kind_of(SECRET))), "and not its contents"),
        (policy("p", rule(("v1", "Node"), **FORBID)), "no write to a Node is judged"),
        (policy("p", rule(("v1", "Deployment"), **FORBID)), 'the group "" serves no kind Deployment'),
        (policy("p", rule(SECRET, forbid=[kind_of(("apps/v1", "Statefulset"))])), "serves no kind Statefulset"),
        (
            policy("p", rule(SECRET, require=[{"path": "metadata.labels.a", "exists": True}]), kind="StatusPolicy"),
            "a Secret has none",
        ),
        (
            policy(
                "p",
                rule(
                    SECRET,
                    {
                        "selector": {
                            "matchLabels": {"a": "b"},
                            "matchExpressions": [{"key": "a", "operator": "DoesNotExist"}],
                        }
                    },
                    **FORBID,
                ),
            ),
            "no labels can meet",
        ),
        (
            policy("p", rule(SECRET, {"users": ["system:serviceaccount:kube-system:namespace-controller"]}, **FORBID)),
            "this writer is exempt",
        ),
        (
            policy("p", rule(SECRET, lower={"owner-cycle": "off"}), mode="audit"),
            "no effect while its policy only audits",
        ),
        (policy("p", rule(SECRET, **FORBID), mode="audit", repair=True), "repairs nothing while it only audits"),
        (
            settings(guardedResources=["statefulsets"]),
            'p.yaml:4: guardedResources: the group "" serves no resource statefulsets',
        ),
    ],
)
def test_what_can_never_fire_loads_with_a_warning(tmp_path, document, warning):
    [line] = warnings_for(tmp_path, document).splitlines()
    assert line.startswith("ownerguard: warning: p.yaml:")
    assert warning in line


def test_sound_policies_get_no_warning(tmp_path):
    for file in [*ROOT.glob("policies/packs/*/policies.yaml"), *ROOT.glob("examples/policies/*.yaml")]:
        assert ownerguard("explain", "--policies", file).stderr == ""
    selector = {
        "matchExpressions": [{"key": "a", "operator": "Exists"}, {"key": "a", "operator": "NotIn", "values": ["b"]}]
    }
    assert (
        warnings_for(tmp_path, policy("p", rule(DATABASE, {"namespaces": ["prod-*"], "selector": selector}, **FORBID)))
        == ""
    )


def test_a_policy_loads_as_kubectl_prints_it(tmp_path):
    printed = policy("mine", rule(SECRET, **FORBID)) | {"status": {"conditions": []}}
    printed["metadata"] |= {
        "uid": "u",
        "resourceVersion": "7",
        "generation": 1,
        "creationTimestamp": "2026-01-01T10:00:00Z",
    }
    file = saved(
        tmp_path / "p.json",
        {"apiVersion": "v1", "items": [printed], "kind": "List", "metadata": {"resourceVersion": ""}},
    )
    assert "Mode: deny" in ownerguard("explain", "mine", "--policies", file).stdout


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_a_typed_list_may_state_its_kind_last(dump):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "u", "controller": True}
    items = [{"metadata": {"name": "c", "namespace": "a", "ownerReferences": [owner]}}]
    text = dump({"apiVersion": "v1", "kind": "ConfigMapList", "items": items}, sort_keys=True)
    assert found(report("audit", "-f", "-", stdin=text)) == [("c", "owner-missing", "deny")]


MANIFEST = yaml.safe_dump(new(CONFIG_MAP, "a", "c"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"```yaml\n{MANIFEST}```\n", "1 | ```yaml"),
        (json.dumps(new(CONFIG_MAP, "a", "c"), indent=1).replace('"kind"', '// a comment\n "kind"'), "// a comment"),
        (MANIFEST.replace("  name", "\u00a0\u00a0name"), "\\xa0\\xa0name"),
    ],
)
def test_what_was_pasted_along_is_shown(text, shown):
    assert shown in failure("check", "-", stdin=text)


def test_the_files_of_the_last_release_still_load_and_pass():
    result = ownerguard("test", RELEASED / "policies")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    for flags in (
        ["--config", RELEASED / "enforce.yaml"],
        ["--policies", RELEASED / "examples"],
        ["--policies", RELEASED / "every_key.yaml"],
        ["--policies", RELEASED.parent / "0.2.0" / "every_key.yaml"],
        ["--policies", RELEASED.parent / "0.2.0" / "objects.yaml"],
    ):
        assert ownerguard("explain", *flags).returncode == 0
