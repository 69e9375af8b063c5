"""`make demo`, `make playground`, and the guide that uses it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from guides import blocks

from testbed.guard import ROOT
from testbed.processes import tool, wait_for


def start(background, module, scratch, *arguments):
    environment = os.environ | {"TMPDIR": str(scratch)}
    return background(
        [sys.executable, "-m", f"testbed.{module}", *arguments], cwd=ROOT, env=environment, stdout=subprocess.PIPE
    )


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def assert_cleans_up_on_ctrl_c(process, scratch):
    children = children_of(process)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130
    assert children
    assert [child for child in children if Path(f"/proc/{child}").exists()] == []
    assert list(scratch.iterdir()) == []


def test_the_readme_shows_what_the_demo_prints(background, tmp_path):
    demo = start(background, "demo", tmp_path)
    output = demo.communicate(timeout=300)[0]
    assert demo.returncode == 0
    assert output.split("\nWhat the client was told")[0] + "```" in (ROOT / "README.md").read_text()
    assert list(tmp_path.iterdir()) == []


def test_the_demo_cleans_up_when_interrupted_while_starting(background, tmp_path):
    demo = start(background, "demo", tmp_path)
    wait_for("the API server", lambda: any(tmp_path.glob("*/apiserver.crt")))
    assert_cleans_up_on_ctrl_c(demo, tmp_path)


def test_the_playground_is_guarded_until_it_is_interrupted(background, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    playground = start(background, "playground", scratch)
    kubeconfig = next(found[1] for line in playground.stdout if (found := re.search(r"KUBECONFIG=(\S*)", line)))
    kubectl = [tool("kubectl"), f"--kubeconfig={kubeconfig}", f"--cache-dir={tmp_path / 'cache'}"]
    created = subprocess.run([*kubectl, "create", "-f", "examples/dead-owner.yaml"], cwd=ROOT, capture_output=True)
    assert b"ownerguard owner-missing" in created.stderr
    assert_cleans_up_on_ctrl_c(playground, scratch)


def test_the_guide_to_a_first_policy_works_as_written(background, tmp_path):
    (tmp_path / "my-policies").mkdir()
    playground = start(background, "playground", tmp_path, "--policies", tmp_path / "my-policies")
    output = ""
    export = next(line for line in playground.stdout if "export " in line)
    for commands in blocks("docs/first-policy.md", "sh"):
        shell = ["bash", "-ec", f"{export}exec 2>&1\n{commands}"]
        result = subprocess.run(
            shell, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}, stdout=subprocess.PIPE, text=True
        )
        assert result.returncode == 0, result.stdout
        output += result.stdout
        if "my-policies/" in commands:
            assert next(line for line in playground.stdout if "eloaded" in line).startswith("Reloaded")
    expected = "".join(blocks("docs/first-policy.md", "console")).splitlines()
    assert [line for line in output.splitlines() if line in expected or "Warning" in line] == expected
