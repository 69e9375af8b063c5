"""`serve --register`, in an operator's own tests."""

import json
import os
import subprocess

import pytest
from commands import failure
from expect import passes, refused
from guides import blocks
from reviews import ORPHAN

from testbed.guard import BINARY, ROOT
from testbed.processes import wait_for

pytestmark = pytest.mark.usefixtures("unguarded")


def registered(plane):
    return plane.kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "-o", "name").stdout


@pytest.mark.parametrize(("tests", "code"), [("examples/faulty-writer.sh", 1), ("kubectl create configmap fine", 0)])
def test_the_guide_fails_a_faulty_writer_and_passes_a_sound_one(plane, api, tmp_path, tests, code):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    [commands] = blocks("docs/operator-tests.md", "sh")
    environment = {"KUBECONFIG": plane.kubeconfig, "HOME": tmp_path, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    script = commands.replace("examples/faulty-writer.sh", tests)
    result = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == code, result.stdout + result.stderr
    assert len(json.loads((tmp_path / "findings.json").read_text())["findings"]) == code
    assert (blocks("docs/operator-tests.md", "text")[-1].strip() in result.stdout) == bool(code)
    assert registered(plane) == ""
    passes(api.create(ORPHAN, dryRun="All"))


def test_it_fails_closed_and_a_later_run_replaces_what_a_killed_one_left(plane, api, serve):
    def attach():
        server = serve(f"--kubeconfig={plane.kubeconfig}", settings=["--register", "--strict"])
        wait_for("the registration", lambda: server.logged("in force"))
        refused(api.create(ORPHAN, dryRun="All"), "owner-missing")
        assert server.probe("/readyz")[0] == 200
        return server

    attach().process.stop()
    assert api.create(ORPHAN, dryRun="All").code == 500
    assert attach().stop() == 0
    assert registered(plane) == ""


def test_it_stops_where_it_may_not_register_or_cannot_report(plane, tmp_path):
    assert "403" in failure("serve", "--register", "--kubeconfig", plane.guard_kubeconfig)
    assert "--report" in failure(
        "serve", "--register", "--kubeconfig", plane.kubeconfig, "--report", tmp_path / "a" / "b"
    )
    assert "pass --kubeconfig" in failure("serve", "--register")
    assert registered(plane) == ""
