"""The program as it is installed, packed and put into the image, where the checkout and toolchain cannot be seen."""

import json
import re
import subprocess
import sys
import tarfile

import pytest
import yaml
from chart import CHART, succeeded
from expect import refused
from installation import orphan
from reviews import reads_the_cluster

from testbed.guard import BINARY, ROOT, Guard, ownerguard
from testbed.kubelet import Image
from testbed.objects import CONFIG_MAP, new, ref
from testbed.processes import Process, free_ports, tool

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


def test_the_dockerfile_copies_what_make_image_packs():
    dockerfile = (ROOT / "Dockerfile").read_text()
    destination = re.search(r"^RUN make image-root DESTINATION=(\S+)$", dockerfile, re.MULTILINE)[1]
    assert re.findall(r"^(?:COPY|ADD|RUN) .*", dockerfile.split("FROM scratch")[1], re.MULTILINE) == [
        f"COPY --from=build {destination} /"
    ]
    planned = succeeded(subprocess.run([tool("make"), "-nC", ROOT, "image-root"], capture_output=True, text=True))
    assert set(re.findall(r"\S*environment.yml", planned)) == {"environment.yml"}


def test_the_chart_runs_from_a_pushed_image_as_its_user_on_a_read_only_root(installation, api, ns, tmp_path):
    def crane(*arguments):
        command = [tool("crane"), "--insecure", *arguments]
        return succeeded(subprocess.run(command, capture_output=True, text=True, env={"HOME": str(tmp_path)}))

    [port] = free_ports(1)
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert version in succeeded(ownerguard("--version"))
    repository, archive = f"127.0.0.1:{port}/ownerguard", tmp_path / "made" / "image.tar"
    command = [tool("crane"), "registry", "serve", f"--address=127.0.0.1:{port}"]
    registry = Process(command, tmp_path / "registry.log", {})
    try:
        registry.wait_until(lambda: "serving" in registry.log.read_text())
        flags = "--dest-tls-verify=false --dest-no-creds"
        make("image", f"DESTINATION={archive}", f"PUSH={repository}:{version}", f"ARGS={flags}")
        digest = crane("digest", f"{repository}:{version}").strip()
        config = json.loads(crane("config", f"{repository}@{digest}"))["config"]
        crane("export", f"{repository}@{digest}", tmp_path / "pulled.tar")
    finally:
        registry.stop()
    with tarfile.open(archive) as packed:
        assert [one["digest"] for one in json.load(packed.extractfile("index.json"))["manifests"]] == [digest]
    with tarfile.open(tmp_path / "pulled.tar") as pulled:
        assert all((one.uid, one.mode & 0o026) == (0, 0o004) or one.issym() for one in pulled)
        assert [one.name for one in pulled if "bin/" in one.name] == ["usr/bin/ownerguard"]
        pulled.extractall(tmp_path / "root", filter="tar")
    assert (config["User"], set(config["ExposedPorts"])) == ("65532:65532", {"8443/tcp", "8080/tcp"})

    installation.kubelet.image = Image(tmp_path / "root", config)
    [pod] = installation.install(replicas=1, image={"repository": repository, "digest": digest}).pods
    assert "bwrap" in str(pod.process.child.args)
    refused(api.create(orphan(ns)), "owner-missing")
    assert "Succeeded" in succeeded(installation.helm("test", "ownerguard"))
