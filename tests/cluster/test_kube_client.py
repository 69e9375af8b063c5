"""How the server reaches the API server, and what it does when it cannot."""

import base64
import socket
from pathlib import Path

import pytest
from expect import unchecked
from reviews import ORPHAN, answer, reads_the_cluster

from testbed.control_plane import openssl
from testbed.guard import sum_of
from testbed.objects import CONFIG_MAP, SECRET, new, ref, volume
from testbed.processes import free_ports


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


@pytest.fixture
def connected(plane, serve):
    return lambda user, cluster=None: serve(f"--kubeconfig={plane.write_kubeconfig('test', user, cluster)}")


@pytest.fixture
def token(plane):
    return {"token": plane.tokens["ownerguard"]}


@pytest.fixture
def certificate(plane):
    crt, key = plane.directory / "client.crt", plane.directory / "client.key"
    signer = ("-CA", plane.client_ca, "-CAkey", plane.client_ca_key, "-addext", "basicConstraints=CA:FALSE")
    openssl("req", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=ownerguard", *signer, "-keyout", key, "-out", crt)
    return crt, key


def test_a_client_certificate_in_files_beside_the_kubeconfig(connected, certificate):
    assert reads_the_cluster(connected({"client-certificate": "client.crt", "client-key": "client.key"}))


def test_a_client_certificate_and_ca_inline(plane, connected, certificate):
    user = {"client-certificate-data": inline(certificate[0]), "client-key-data": inline(certificate[1])}
    assert reads_the_cluster(
        connected(user, {"server": plane.url + "/", "certificate-authority-data": inline(plane.ca)})
    )


def test_a_token_file(plane, connected, token):
    (plane.directory / "token").write_text(token["token"] + "\n")
    assert reads_the_cluster(connected({"tokenFile": "token"}))


def test_the_api_servers_certificate_is_verified(plane, connected, token):
    def cluster(**fields):
        return {"server": plane.url, "certificate-authority": str(plane.ca)} | fields

    assert not reads_the_cluster(connected(token, cluster(**{"certificate-authority": str(plane.client_ca)})))
    assert not reads_the_cluster(connected(token, cluster(**{"tls-server-name": "wrong.example.com"})))
    assert reads_the_cluster(connected(token, cluster(**{"tls-server-name": "kubernetes.default.svc"})))
    assert reads_the_cluster(connected(token, {"server": plane.url, "insecure-skip-tls-verify": True}))


def test_a_service_account_whose_token_rotates(plane, serve, token, tmp_path):
    (tmp_path / "ca.crt").write_bytes(plane.ca.read_bytes())
    (tmp_path / "namespace").write_text("guard-system")
    (tmp_path / "token").write_text("expired")
    environment = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(plane.port)}
    server = serve(f"--service-account-dir={tmp_path}", env=environment)
    assert not reads_the_cluster(server)
    assert "401" in server.logged("lookup unknown")[0]["reason"]
    (tmp_path / "token").write_text(token["token"])
    assert reads_the_cluster(server)
    assert answer(server, ORPHAN | {"metadata": ORPHAN["metadata"] | {"namespace": "guard-system"}})["allowed"]


def test_without_the_list_permission_writes_are_allowed_and_the_log_says_why(plane, connected):
    server = connected({"token": plane.tokens["nobody"]})
    response = answer(server, ORPHAN)
    assert response["allowed"]
    assert 'this write went unchecked, as ConfigMap "gone" could not be read' in response["warnings"][0]
    assert "403" in server.logged("lookup unknown")[0]["reason"]
    assert server.count("lookups", answer="unknown") == 1


def test_with_the_api_server_down_writes_are_allowed(cluster, plane, api, ns, connected, token):
    cluster.unguard()
    server = connected(token, {"server": f"https://127.0.0.1:{free_ports(1)[0]}"})
    assert server.probe("/readyz")[0] == 200
    with server.registered(plane, "Fail"):
        unchecked(api.create(new(SECRET, ns, "s", [ref(new(CONFIG_MAP, ns, "gone"))])))
    assert "cannot reach the API server" in server.logged("lookup unknown", namespace=ns)[0]["reason"]


def test_with_the_api_server_hanging_writes_are_allowed_before_their_deadline(
    cluster, plane, api, ns, connected, token
):
    cluster.unguard()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = connected(token, {"server": f"https://127.0.0.1:{silent.getsockname()[1]}"})
        # Failing closed, a late answer is a failed write.
        with server.registered(plane, "Fail"):
            unchecked(api.create(new(SECRET, ns, "s", [ref(new(CONFIG_MAP, ns, "gone"))])))
    assert "before the deadline" in server.logged("lookup unknown", namespace=ns)[0]["reason"]


def test_lookups_share_a_connection(api, ns, connected, token):
    def local_ends():
        rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()[1:]]
        return {row[1] for row in rows if row[2] == f"0100007F:{api.port:04X}"}

    before = local_ends()
    server = connected(token)
    for _ in range(30):
        assert not answer(server, volume(ns, "v", [ref(new(CONFIG_MAP, ns, "gone"))]))["allowed"]
    # Closed connections linger in the table too.
    assert 1 <= len(local_ends() - before) <= 3


def test_unknown_kinds_do_not_flood_discovery(api, ns, connected, token):
    def requests():
        return sum_of(
            api.request("GET", "/metrics").text,
            "apiserver_flowcontrol_dispatched_requests_total",
            flow_schema="global-default",
        )

    server = connected(token)
    before = requests()
    for number in range(200):
        answer(server, new(SECRET, ns, "s", [ref(new(("apps/v1", f"Typo{number}"), ns, "x"))]))
    assert 0 < requests() - before < 100
