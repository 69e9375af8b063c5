"""What `ownerguard run` says before it needs a control plane."""

import json
import os

import pytest
from commands import failure

from testbed.guard import ownerguard


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--start"], "give the command after --"),
        (["--start", "--"], "give the command after --"),
        (["--start", "true"], "not expected: true"),
        (["--start", "--envtest", "--", "true"], "excludes"),
        (["--", "true"], "give --envtest or --start"),
        (["--start", "--mode=owner-mising=off", "--", "true"], 'the nearest is "owner-missing"'),
        (["--start", "--policies=/dev/stdin", "--", "true"], "cannot come from a pipe"),
        (["--start", "--report=/nowhere/report.json", "--", "true"], "--report: /nowhere/report.json"),
        (["--start", "--junit=/nowhere/junit.xml", "--", "true"], "--junit: /nowhere/junit.xml"),
    ],
)
def test_a_mistake_is_named(arguments, said):
    assert said in failure("run", *arguments)


def test_it_attaches_to_nothing_but_loopback(tmp_path):
    config = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://cluster.invalid"}}],
    }
    (tmp_path / "config").write_text(json.dumps(config))
    assert "on loopback" in failure("run", "--", "true", env={"KUBECONFIG": str(tmp_path / "config")})


def test_a_command_that_starts_no_envtest_does_not_pass_and_an_old_report_does_not_stay(tmp_path):
    (tmp_path / "junit.xml").write_text("old")
    environment = {"PATH": os.environ["PATH"], "GOFLAGS": "-race"}
    result = ownerguard(
        "run", "--envtest", "--junit", tmp_path / "junit.xml", "--", "printenv", "GOFLAGS", env=environment
    )
    assert (result.returncode, result.stdout) == (2, "-race -count=1\n")
    assert "started no control plane" in result.stderr
    assert 'failures="1"' in (tmp_path / "junit.xml").read_text()
