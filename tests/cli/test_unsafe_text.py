"""Characters that a terminal acts on, or that XML forbids, in what the commands print."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from dumps import dump, dumped

from testbed.guard import BINARY, ownerguard
from testbed.objects import CLUSTER_ROLE, ref

UNSAFE = "\x1b\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066\ufffe\uffff"
SAFE = "é שלום 日本 🙂 …"
NAME = f"a{UNSAFE}{SAFE}"


@pytest.fixture
def file(tmp_path):
    role = dumped(CLUSTER_ROLE, "", NAME)
    role["metadata"]["ownerReferences"] = [ref(role)]
    return dump(tmp_path / "dump.json", [role])


@pytest.mark.parametrize(
    "command",
    [
        *(["check", "-o", form] for form in ("text", "json", "sarif", "markdown")),
        *(["audit", "--fix", "-o", form, "-f"] for form in ("text", "json")),
        ["audit", "-o", "policyreport", "-f"],
        *(["impact", f"clusterrole/{NAME}", "-o", form, "-f"] for form in ("tree", "json", "dot")),
    ],
    ids=lambda command: f"{command[0]}-{command[command.index('-o') + 1]}",
)
def test_no_format_prints_them_raw_and_other_scripts_stay(file, command):
    printed = ownerguard(*command, file)
    assert SAFE in printed.stdout
    assert not set(UNSAFE) & set(printed.stdout + printed.stderr)


def test_json_and_yaml_still_hold_all_of_a_name_that_they_can(file):
    assert json.loads(ownerguard("check", file, "-o", "json").stdout)["findings"][0]["name"] == NAME
    report = yaml.safe_load(ownerguard("audit", "-f", file, "-o", "policyreport").stdout)
    assert report["results"][0]["resources"][0]["name"] == NAME.replace("\ufffe\uffff", "\ufffd" * 2)


def test_an_error_does_not_print_them_raw(tmp_path):
    error = ownerguard("check", tmp_path / NAME).stderr
    assert SAFE in error and not set(UNSAFE) & set(error)


def test_the_junit_file_is_well_formed_whatever_a_case_is_called(tmp_path):
    case = {"name": NAME + "LATIN", "object": dumped(CLUSTER_ROLE, "", "role"), "expect": {"findings": []}}
    test = json.dumps({"apiVersion": "ownerguard.dev/v1", "kind": "Test", "cases": [case]}, ensure_ascii=False)
    (tmp_path / "cases.yaml").write_bytes(test.encode().replace(b"LATIN", b"caf\xe9"))
    ran = subprocess.run([BINARY, "test", tmp_path, "--junit", tmp_path / "out.xml"], capture_output=True, env={})
    assert ran.returncode == 0, ran.stderr
    assert SAFE in ElementTree.parse(tmp_path / "out.xml").find(".//testcase").get("name")
