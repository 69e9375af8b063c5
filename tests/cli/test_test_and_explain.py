"""`test` and `explain`."""

import json
import re
from xml.etree import ElementTree

import pytest
import yaml
from commands import failure
from guides import blocks
from shipped_cases import CASES, FILES

from testbed.guard import ROOT, ownerguard

[EXAMPLE] = blocks("docs/dry-runs.md", "yaml")


def test_every_pack_ships_cases_and_they_pass_offline():
    assert {file.parent for file in ROOT.glob("policies/packs/*/policies.yaml")} < {file.parent for file in FILES}
    result = ownerguard("test", ROOT / "policies")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, f"{len(CASES)} passed, 0 failed"), result.stdout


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
        assert f"The finding, and its fix:\n    ownerguard {name}: " in text or re.search(
            "it lowers:|belongs to the|leaves the manifests", text
        )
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
