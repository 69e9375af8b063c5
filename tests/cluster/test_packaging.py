"""The program as it is installed, packed and put into the image, where the checkout and toolchain cannot be seen."""

import json
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
from chart import succeeded
from reviews import reads_the_cluster

from testbed.guard import BINARY, ROOT, Guard
from testbed.objects import CONFIG_MAP, new, ref
from testbed.processes import tool

SANDBOX = ["--die-with-parent", "--unshare-user", "--unshare-pid"]


def make(*arguments):
    succeeded(subprocess.run([tool("make"), "-C", ROOT, *arguments], capture_output=True, text=True))


def assert_checks_and_serves(program, scratch, connection, env=None):
    manifest = json.dumps(new(CONFIG_MAP, "a", "c", [ref(new(CONFIG_MAP, "a", name), uid=name) for name in "xy"]))
    checked = subprocess.run([*program, "check", "-"], input=manifest, capture_output=True, text=True, env={})
    assert (checked.returncode, "two-controllers" in checked.stdout) == (1, True), checked.stderr
    server = Guard(scratch, connection, env=env, program=program)
    try:
        assert reads_the_cluster(server)
    finally:
        server.process.stop()


@pytest.mark.parametrize("target", ["install", "package"])
def test_an_installation_runs_wherever_it_is_moved(plane, tmp_path, target):
    made, home = tmp_path / "made", tmp_path / "a new home"
    make(target, f"PREFIX={made}", f"DESTINATION={made}")
    if target == "package":
        [archive] = made.glob("*.tar.gz")
        with tarfile.open(archive) as packed:
            packed.extractall(tmp_path, filter="data")
        made = tmp_path / archive.name.removesuffix(".tar.gz")
    made.rename(home)
    assert (home / "share/ownerguard/charts/ownerguard/Chart.yaml").exists()
    hidden = ["--dev-bind", "/", "/", "--proc", "/proc", "--tmpfs", str(ROOT), "--tmpfs", sys.prefix, "--chdir", "/"]
    program = [tool("bwrap"), *SANDBOX, *hidden, str(home / "bin/kubectl-ownerguard")]
    assert_checks_and_serves(program, tmp_path / "server", [f"--kubeconfig={plane.guard_kubeconfig}"])
    dynamic = subprocess.run([tool("ldd"), home / "bin/ownerguard"], capture_output=True, text=True)
    assert sys.prefix not in succeeded(dynamic)


@pytest.mark.parametrize("planted", ["openssl.cnf", "cert.pem"])
def test_nothing_is_read_from_where_openssl_was_built(plane, tmp_path, planted):
    """Once the toolchain is gone, anyone may be able to make that directory."""
    (tmp_path / "ssl").mkdir()
    forbids_everything = "openssl_conf = a\n[a]\nalg_section = b\n[b]\ndefault_properties = provider=none\n"
    (tmp_path / "ssl" / planted).write_text(plane.ca.read_text() if planted == "cert.pem" else forbids_everything)
    mounts = ["--dev-bind", "/", "/", "--proc", "/proc", "--ro-bind", str(tmp_path / "ssl"), f"{sys.prefix}/ssl"]
    kubeconfig = plane.write_kubeconfig("no-ca", {"token": plane.tokens["ownerguard"]}, {"server": plane.url})
    for env in ({}, {"SSL_CERT_FILE": str(plane.ca)}):
        program = [tool("bwrap"), *SANDBOX, *mounts, str(BINARY)]
        server = Guard(tmp_path / "server", [f"--kubeconfig={kubeconfig}"], env=env, program=program)
        try:
            assert reads_the_cluster(server) == bool(env)
        finally:
            server.process.stop()


def test_the_image_runs_as_no_one_in_a_read_only_root_that_holds_nothing_else(plane, tmp_path):
    dockerfile = (ROOT / "Dockerfile").read_text()
    target, destination = re.search(r"^RUN make (\S+) DESTINATION=(\S+)$", dockerfile, re.MULTILINE).groups()
    assert re.findall(r"^(?:COPY|ADD|RUN) .*", dockerfile.split("FROM scratch")[1], re.MULTILINE) == [
        f"COPY --from=build {destination} /"
    ]
    user, group = re.findall(r"^USER (\d+):(\d+)$", dockerfile, re.MULTILINE)[-1]
    entrypoint = json.loads(re.search(r"^ENTRYPOINT (.*)", dockerfile, re.MULTILINE)[1])
    root, scratch = tmp_path / "root", tmp_path / "server"
    make(target, f"DESTINATION={root}")
    assert int(user) > 0
    assert [file.name for file in root.glob("**/bin/*")] == ["ownerguard"]
    assert all(file.stat().st_mode & 0o004 for file in root.glob("**/*"))

    # What a kubelet would mount.
    account = root / "var/run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    (root / "proc").mkdir()
    shutil.copy(plane.ca, account / "ca.crt")
    (account / "token").write_text(plane.tokens["ownerguard"])
    (account / "namespace").write_text("guard")
    succeeded(subprocess.run([root / entrypoint[0][1:], "certs", "generate", scratch / "certs"], capture_output=True))
    shutil.copytree(scratch, root / scratch.relative_to("/"))

    confined = ["--uid", user, "--gid", group, "--ro-bind", str(root), "/", "--proc", "/proc", "--chdir", "/"]
    environment = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(plane.port)}
    assert_checks_and_serves([tool("bwrap"), *SANDBOX, *confined, *entrypoint], scratch, [], environment)
