"""An installation's certificates change while writes go on and the API server fails closed."""

import base64
import contextlib
import json

import yaml
from chart import succeeded
from commands import report
from expect import refused
from installation import Installation, orphan, served, steady_writes, trusted_cas

from testbed.control_plane import ControlPlane, openssl
from testbed.guard import ROOT, ownerguard
from testbed.objects import SECRET, new
from testbed.processes import wait_for


def stored(installation):
    data = installation.api.get(installation.secret).require()["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


def serve_only(installation, files):
    """Whether all replicas serve this certificate, and both configurations trust its CA and no other."""
    bundles = [trusted_cas(configuration) for configuration in installation.stored()]
    addresses = installation.endpoints()
    return bundles == [files["ca.crt"]] * 2 and {served(a, bundles[0]) for a in addresses} == {files["tls.crt"]}


def generated(directory):
    succeeded(ownerguard("certs", "generate", directory))
    return {file.name: file.read_text() for file in directory.iterdir()}


def test_the_ca_rotates_and_both_replicas_restart_with_no_failed_write(installation, api, ns):
    installation.install()
    first = stored(installation)
    assert len(installation.logged("certificate stored")) == 1
    assert serve_only(installation, first)
    original = installation.pods
    with steady_writes(installation, ns):
        api.patch(installation.secret, {"metadata": {"annotations": {"ownerguard.dev/rotate": "now"}}}).require()
        for pod in original:
            api.delete(pod.manifest).require()
            wait_for("readiness to go", lambda pod=pod: pod.terminating and not pod.ready)
            assert pod.process.child.wait(30) == 0
            installation.wait_for_old_pods()
        wait_for("the new certificate", lambda: stored(installation)["ca.crt"] != first["ca.crt"])
        wait_for("the old CA to go", lambda: serve_only(installation, stored(installation)))
    assert not set(original) & set(installation.pods)
    assert sorted(stored(installation)) == ["ca.crt", "format", "tls.crt", "tls.key"]


def test_certificates_are_renewed_before_they_expire(installation, ns):
    installation.install(certificates={"lifetime": "15s"})
    expiry = installation.pods[0].gauge("certificate_expiry_timestamp_seconds")
    first = stored(installation)
    with steady_writes(installation, ns):
        wait_for("the first CA to go", lambda: first["ca.crt"] not in trusted_cas(installation.stored()[0]))
    assert all(pod.gauge("certificate_expiry_timestamp_seconds") > expiry for pod in installation.pods)


def test_a_secret_of_format_1_is_taken_up_in_the_middle_of_its_rotation(installation, api, tmp_path):
    current, upcoming = generated(tmp_path / "current"), generated(tmp_path / "next")
    files = {"format": "1"} | current | {f"next.{name}": text for name, text in upcoming.items()}
    secret = new(SECRET, installation.ns, "ownerguard-certs", labels={"app.kubernetes.io/managed-by": "Helm"})
    release = {"meta.helm.sh/release-name": "ownerguard", "meta.helm.sh/release-namespace": installation.ns}
    secret["metadata"]["annotations"] = release
    created = api.create(secret | {"stringData": files}).require()
    inspected = report("certs", "inspect", "-", stdin=json.dumps(created), code=0)["certificates"]
    assert [entry["file"] for entry in inspected] == ["tls.crt", "ca.crt", "next.tls.crt", "next.ca.crt"]
    installation.install(replicas=1)
    wait_for("the rotation to end", lambda: serve_only(installation, upcoming))
    assert stored(installation) == {"format": "1"} | upcoming


def test_a_secret_of_the_users_or_cert_managers_is_followed_to_another_ca(installation, api, ns, tmp_path):
    secret = new(SECRET, installation.ns, "mine", type="kubernetes.io/tls")
    api.create(secret | {"stringData": generated(tmp_path / "first")}).require()
    installation.install()
    with steady_writes(installation, ns):
        installation.upgrade(certificates={"existingSecret": "mine"})
        assert api.get(installation.secret).code == 404
        # As from a self-signed Issuer: the certificate is its own CA, and so changes with every renewal.
        key, certificate = tmp_path / "tls.key", tmp_path / "tls.crt"
        extensions = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
        new_certificate = ("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ownerguard")
        openssl(*new_certificate, *extensions, "-keyout", key, "-out", certificate)
        renewed = {"tls.key": key.read_text()} | dict.fromkeys(("tls.crt", "ca.crt"), certificate.read_text())
        api.patch(secret, {"stringData": renewed}).require()
        wait_for("the renewed certificate", lambda: serve_only(installation, renewed))


def test_the_api_server_can_be_made_to_show_a_client_certificate(tmp_path):
    key, certificate, kubeconfig, admission = (tmp_path / name for name in ("key", "crt", "webhooks", "admission"))
    openssl("req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=api", "-keyout", key, "-out", certificate)
    user = {"name": "*", "user": {"client-certificate": str(certificate), "client-key": str(key)}}
    kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "users": [user]}))
    documented = (ROOT / "docs/install.md").read_text().split("```yaml\napiVersion: apiserver")[1].split("```")[0]
    plugins = yaml.safe_load("apiVersion: apiserver" + documented)
    for plugin in plugins["plugins"]:
        plugin["configuration"]["kubeConfigFile"] = str(kubeconfig)
    admission.write_text(json.dumps(plugins))

    with contextlib.ExitStack() as stack:
        plane = stack.enter_context(ControlPlane(tmp_path, {"admission-control-config-file": admission}).running([]))
        installation = Installation(plane, stack).install(
            replicas=1, certificates={"clientCa": certificate.read_text()}
        )
        refused(plane.api.create(orphan("default")), "owner-missing")
        with contextlib.suppress(OSError):
            served(installation.endpoints()[0], trusted_cas(installation.stored()[0]))
        wait_for("the refusal", lambda: installation.pods[0].count("refusals", reason="handshake"))
