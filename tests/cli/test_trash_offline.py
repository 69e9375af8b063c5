"""The trash's settings, its part of the chart, and what the commands say of it with no cluster."""

import json

import pytest
import yaml
from chart import succeeded, template_of
from commands import failure, report

from testbed.guard import ROOT, ownerguard

DUMP = ROOT / "examples" / "dump.yaml"


def settings(tmp_path, **trash):
    path = tmp_path / "settings.yaml"
    path.write_text(yaml.dump({"apiVersion": "ownerguard.dev/v1", "kind": "Settings", "trash": trash}))
    return f"--config={path}"


def gate_in(text):
    objects = [one for one in yaml.safe_load_all(text) if one and one["metadata"]["name"] == "ownerguard-trash"]
    return [(one["kind"], one["metadata"].get("annotations"), one["spec"]) for one in objects]


def manifests(fresh, *flags):
    return succeeded(ownerguard("manifests", "--url=https://127.0.0.1:1", f"--ca-file={fresh / 'ca.crt'}", *flags))


def test_the_chart_and_manifests_give_the_same_gate(tmp_path, fresh):
    assert len(gate := gate_in(manifests(fresh))) == 2
    assert gate_in(succeeded(template_of(tmp_path))) == gate
    terms = {"keepFor": "1h30m", "maxKeepFor": "48h"}
    assert gate_in(succeeded(template_of(tmp_path, trash=terms))) == gate_in(
        manifests(fresh, settings(tmp_path, **terms))
    )
    # The values of an earlier release have none.
    assert gate_in(succeeded(template_of(tmp_path, trash=None))) == gate


@pytest.mark.parametrize("values", [{"observe": True}, {"extraArgs": ["--observe"]}, {"trash": {"enabled": False}}])
def test_with_the_trash_off_the_chart_has_no_gate_and_cannot_patch_volumes(tmp_path, values):
    objects = [one for one in yaml.safe_load_all(succeeded(template_of(tmp_path, **values))) if one]
    assert not [one for one in objects if "AdmissionPolicy" in one["kind"]]
    rules = [rule for one in objects for rule in one.get("rules", []) if "persistentvolumes" in rule["resources"]]
    assert {verb for rule in rules for verb in rule["verbs"]} == {"get"}


def test_with_the_trash_off_manifests_prints_none_of_it(tmp_path, fresh):
    for flag in ("--observe", settings(tmp_path, enabled=False)):
        assert "trash" not in manifests(fresh, flag)


@pytest.mark.parametrize(("trash", "cause"), [({"keepFor": "3d"}, "trash.keepFor"), ({"keepfor": "1h"}, "keepFor")])
def test_a_bad_setting_is_named(tmp_path, trash, cause):
    error = failure("explain", settings(tmp_path, **trash))
    assert "settings.yaml:4" in error and cause in error
    assert template_of(tmp_path, trash=trash).returncode == 1


def test_a_dump_promises_the_trash_only_with_its_gate_or_the_setting(tmp_path, fresh):
    def kept_for(*flags):
        [volume] = report("impact", "sts/db", "-n", "shop", "-f", DUMP, *flags)["volumes"]
        [claim] = report("exposure", "-f", DUMP, *flags)["exposed"]
        assert (volume["dataLost"], claim["trashSeconds"]) == (True, volume["trashSeconds"])
        return volume["trashSeconds"]

    (tmp_path / "gate.yaml").write_text(manifests(fresh, settings(tmp_path, keepFor="30m")))
    assert kept_for() == 0
    assert kept_for("-f", tmp_path / "gate.yaml") == 1800
    assert kept_for("-f", tmp_path / "gate.yaml", "--observe") == 0
    assert kept_for(settings(tmp_path, keepFor="10m")) == 600


def test_a_pull_request_is_told_what_the_trash_would_keep_and_can_still_be_failed(tmp_path):
    base = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db", "namespace": "shop"}}
    (tmp_path / "base.json").write_text(json.dumps(base))
    (tmp_path / "new.json").write_text(json.dumps(base | {"apiVersion": "v1", "kind": "ConfigMap"}))
    arguments = ("check", tmp_path / "new.json", "--base", tmp_path / "base.json", "--inventory", DUMP)
    told = succeeded(ownerguard(*arguments, settings(tmp_path, keepFor="10m")))
    assert "in the trash for 10m" in told and "DATA LOST" not in told
    assert ownerguard(*arguments, settings(tmp_path, enabled=True), "--mode=delete-loses-data=deny").returncode == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["restore"], "give either"),
        (["purge", "data", "--all"], "give either"),
        (["purge", "shop/data"], "give a namespace with -n"),
        (["restore", "pv/../secrets"], "neither"),
        (["restore", "a", "b", "--to", "c"], "one at a time"),
        (["restore", "a", "--to", "a/b/c"], "--to"),
        (["-n", "a?b"], "--namespace"),
    ],
)
def test_bad_arguments_are_named_before_any_cluster_is_asked(arguments, cause):
    assert cause in failure("trash", *arguments)
