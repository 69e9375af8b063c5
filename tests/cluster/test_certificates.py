"""What one server makes of its certificate files."""

import contextlib
import json
import shutil
import signal
import socket
import ssl
import subprocess

import pytest
from installation import served
from reviews import PLAIN, connect, review_of

from testbed.control_plane import openssl
from testbed.processes import tool, wait_for


def address_of(server):
    return "127.0.0.1", int(server.address.rsplit(":", 1)[1])


def test_new_files_are_served_and_half_written_or_mismatched_ones_are_not(server, fresh):
    directory = server.ca.parent
    cas = server.ca.read_text() + (fresh / "ca.crt").read_text()
    old, new = (directory / "tls.crt").read_text(), (fresh / "tls.crt").read_text()
    with contextlib.closing(connect(server)) as held:
        held.connect()
        for failures, text in enumerate((new[:300], new), start=1):
            (directory / "tls.crt").write_text(text)
            wait_for(
                "the complaint", lambda n=failures: server.count("reloads", what="certificate", result="failure") == n
            )
            assert served(address_of(server), cas) == old
        shutil.copy(fresh / "tls.key", directory)
        wait_for("the new certificate", lambda: served(address_of(server), cas) == new)
        held.request("POST", "/validate", json.dumps(review_of(PLAIN)))
        assert held.getresponse().status == 200
    wait_for("the metric", lambda: server.gauge("last_reload_success", what="certificate") == 1)


@pytest.mark.parametrize(("version", "works"), [("-tls1_1", False), ("-tls1_2", True), ("-tls1_3", True)])
def test_tls_is_1_2_or_later(server, version, works):
    client = [tool("openssl"), "s_client", "-connect", server.address, version, "-cipher", "ALL:@SECLEVEL=0"]
    result = subprocess.run(client, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30)
    assert (result.returncode == 0, "alert protocol version" in result.stderr) == (works, not works), result.stderr


def test_client_certificates_can_be_required(plane, serve, tmp_path):
    for name in ("known", "stranger"):
        identity = ("-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.crt")
        openssl("req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=api", *identity)
    server = serve(f"--kubeconfig={plane.guard_kubeconfig}", f"--client-ca={tmp_path / 'known.crt'}")

    def is_answered(name):
        context = ssl.create_default_context(cafile=server.ca)
        if name:
            context.load_cert_chain(tmp_path / f"{name}.crt", tmp_path / f"{name}.key")
        plain = socket.create_connection(address_of(server), 10)
        with contextlib.suppress(ssl.SSLError), context.wrap_socket(plain, server_hostname="localhost") as secured:
            secured.sendall(b"GET / HTTP/1.1\r\n\r\n")
            return secured.recv(100).startswith(b"HTTP/1.1 404")
        return False

    assert [is_answered(name) for name in ("known", "stranger", "")] == [True, False, False]
    assert server.probe("/readyz")[0] == 200


def test_sigterm_turns_readiness_off_and_drains(plane, serve):
    server = serve(f"--kubeconfig={plane.guard_kubeconfig}", "--drain=10m")
    with contextlib.closing(connect(server)) as held:
        held.connect()
        server.process.child.send_signal(signal.SIGTERM)
        wait_for("readiness to go", lambda: server.probe("/readyz")[0] == 503)
        assert server.probe("/healthz")[0] == 200
        for _ in range(3):
            held.request("POST", "/validate", json.dumps(review_of(PLAIN)))
            response = held.getresponse()
            assert json.load(response)["response"]["allowed"]
    assert response.headers["Connection"] == "close"
    assert server.stop() == 0
