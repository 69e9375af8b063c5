"""The live commands reach every cluster that kubectl reaches, and no other."""

import base64
import contextlib
import json
import socket
import socketserver
import sys
import threading
from pathlib import Path

import pytest
from commands import failure, found, report
from reviews import ORPHAN, answer, reads_the_cluster

from testbed.balancer import copy
from testbed.control_plane import ControlPlane, openssl
from testbed.guard import ownerguard
from testbed.objects import CONFIG_MAP, new
from testbed.processes import wait_for

NAME = "api.example.test"


def issue(directory, name, issuer=None, is_ca=False):
    """Returns the certificate and its key."""
    crt, key = directory / f"{name}.crt", directory / f"{name}.key"
    signer = ("-CA", issuer[0], "-CAkey", issuer[1]) if issuer else ("-x509",)
    extensions = ("-addext", f"basicConstraints=CA:{str(is_ca).upper()}", "-addext", f"subjectAltName=DNS:{name}")
    openssl(
        "req", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}", *signer, *extensions, "-keyout", key, "-out", crt
    )
    return crt, key


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """Only for the name that a client sends does it serve the certificate from an intermediate CA."""
    directory = tmp_path_factory.mktemp("reach")
    crt, key = issue(
        directory, NAME, issue(directory, "intermediate", issue(directory, "root", is_ca=True), is_ca=True)
    )
    with ControlPlane(directory, {"tls-sni-cert-key": f"{crt},{key}:{NAME}"}).running([], controllers=False) as running:
        yield running


@pytest.fixture
def kubeconfig(plane):
    def write(user=None, **cluster):
        cluster = {"server": plane.url, "certificate-authority": str(plane.ca)} | {
            k.replace("_", "-"): v for k, v in cluster.items()
        }
        return f"--kubeconfig={plane.write_kubeconfig('test', user or {'token': plane.tokens['ownerguard']}, cluster)}"

    return write


def reaches(*flags, env=None):
    return ownerguard("check", "-", "--live", *flags, stdin=json.dumps(ORPHAN), env=env).returncode == 1


def test_the_clusters_ca_may_be_an_intermediate_and_its_name_is_sent(plane, kubeconfig):
    intermediate = str(plane.directory / "intermediate.crt")
    assert reaches(kubeconfig(certificate_authority=intermediate, tls_server_name=NAME))
    assert not reaches(kubeconfig(certificate_authority=intermediate))
    assert not reaches(kubeconfig(tls_server_name=NAME))


def test_a_client_certificate_may_come_with_its_chain(plane, kubeconfig, tmp_path):
    team = issue(tmp_path, "team", (plane.client_ca, plane.client_ca_key), is_ca=True)
    crt, key = issue(tmp_path, "ownerguard", team)
    user = {"client-certificate": str(crt), "client-key": str(key)}
    assert not reaches(kubeconfig(user))
    crt.write_text(crt.read_text() + team[0].read_text())
    assert reaches(kubeconfig(user))


def test_it_impersonates(plane, kubeconfig):
    assert reaches(kubeconfig({"token": plane.tokens["admin"], "as": "ownerguard"}))
    assert not reaches(kubeconfig({"token": plane.tokens["admin"], "as": "nobody"}))


@pytest.fixture
def tunnel(plane):
    """An HTTP proxy that leads to the API server, whatever it is asked for."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.server.asked.append(self.request.recv(4096).decode())
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", plane.port)) as upstream:
                threading.Thread(target=copy, args=(self.request, upstream), daemon=True).start()
                copy(upstream, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.asked, server.url = True, [], f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_proxy_url_is_used_whatever_the_environment_says(plane, kubeconfig, tunnel):
    assert reaches(kubeconfig(proxy_url=tunnel.url.replace("//", "//me:secret@")), env={"NO_PROXY": "*"})
    assert tunnel.asked[0].startswith(f"CONNECT 127.0.0.1:{plane.port} ")
    assert base64.b64encode(b"me:secret").decode() in tunnel.asked[0]


@pytest.mark.parametrize(
    ("host", "environment", "is_proxied"),
    [
        ("api.localhost", {"HTTPS_PROXY": "URL"}, True),
        ("api.localhost", {"https_proxy": "URL", "NO_PROXY": "pi.localhost, .api.localhost, api.localhost:1"}, True),
        ("api.localhost", {"HTTPS_PROXY": "URL", "NO_PROXY": "other, .localhost"}, False),
        ("api.localhost", {"HTTPS_PROXY": "URL", "no_proxy": "API.localhost"}, False),
        ("api.localhost", {"HTTP_PROXY": "URL", "ALL_PROXY": "URL"}, False),
        ("127.0.0.1", {"HTTPS_PROXY": "URL"}, False),
    ],
)
def test_the_environment_chooses_a_proxy_as_for_kubectl(plane, kubeconfig, tunnel, host, environment, is_proxied):
    flag = kubeconfig(server=f"https://{host}:{plane.port}", tls_server_name="kubernetes")
    assert reaches(flag, env={name: value.replace("URL", tunnel.url) for name, value in environment.items()})
    assert {request.split()[1] for request in tunnel.asked} == ({f"{host}:{plane.port}"} if is_proxied else set())


def plugin(code, **fields):
    exec = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "interactiveMode": "Never"}
    return {"exec": exec | {"args": ["-c", f"import json, os, pathlib, time\n{code}"], **fields}}


def printing(token, expires="2999-01-01T00:00:00Z"):
    return f"print(json.dumps({ {'status': {'token': token, 'expirationTimestamp': expires}} }))"


@pytest.mark.parametrize("asks", [True, False])
def test_a_plugin_is_told_about_the_cluster_if_it_asks(plane, kubeconfig, tmp_path, asks):
    record = f"pathlib.Path('{tmp_path}/info').write_text(os.environ['KUBERNETES_EXEC_INFO'])"
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "shop"}}]
    assert reaches(
        kubeconfig(
            plugin(f"{record}\n{printing(plane.tokens['ownerguard'])}", provideClusterInfo=asks), extensions=extensions
        )
    )
    told = json.loads((tmp_path / "info").read_text())["spec"].get("cluster")
    ca = base64.b64encode(plane.ca.read_bytes()).decode()
    assert told == (
        {"server": plane.url, "certificate-authority-data": ca, "config": {"audience": "shop"}} if asks else None
    )


def test_a_plugin_that_hangs_is_ended_and_named(kubeconfig, tmp_path):
    hanging = plugin(f"pathlib.Path('{tmp_path}/pid').write_text(str(os.getpid()))\ntime.sleep(300)")
    assert "did not finish within 30 s" in failure("audit", kubeconfig(hanging))
    assert not Path("/proc", (tmp_path / "pid").read_text()).exists()


def test_a_renewal_that_hangs_holds_up_no_review(plane, kubeconfig, serve, tmp_path):
    runs = tmp_path / "runs"
    code = f"open('{runs}', 'a').write('x')\ntime.sleep(300 * (os.path.getsize('{runs}') > 1))"
    server = serve(kubeconfig(plugin(f"{code}\n{printing(plane.tokens['ownerguard'], '2020-01-01T00:00:00Z')}")))
    wait_for("the renewal", lambda: reads_the_cluster(server) and runs.read_text() == "xx")
    assert not any(answer(server, ORPHAN, path="/validate?timeout=2s")["allowed"] for _ in range(5))
    assert server.stop() == 0


def test_in_a_pod_the_commands_use_its_service_account(plane, tmp_path):
    for name, text in {
        "ca.crt": plane.ca.read_text(),
        "namespace": "default",
        "token": plane.tokens["ownerguard"],
    }.items():
        (tmp_path / name).write_text(text)
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(plane.port), "HOME": str(tmp_path)}
    account = f"--service-account-dir={tmp_path}"
    plane.api.create(new(CONFIG_MAP, "default", "here")).require()
    assert reaches(account, env=pod)
    assert found(report("audit", "-n", "default", account, env=pod, code=0)) == []
    assert [item["name"] for item in report("impact", "cm/here", account, env=pod, code=0)["deleted"]] == ["here"]


def test_no_credentials_go_to_a_server_without_tls(kubeconfig, proxy):
    assert reaches(kubeconfig(server=f"http://127.0.0.1:{proxy.server_port}"))
    assert proxy.tokens == {None}


def test_a_busy_api_server_is_asked_again_and_an_incomplete_result_is_no_success(proxy):
    audit = ("audit", "-n", "default", "--kubeconfig", proxy.kubeconfig)
    proxy.is_busy = lambda path: "/secrets" in path and proxy.paths.count(path) < 3
    assert report(*audit, code=0)["unchecked"] == []
    proxy.is_busy = lambda path: "/secrets" in path
    [unchecked] = report(*audit, code=2)["unchecked"]
    assert (unchecked["what"], "429" in unchecked["why"]) == ("v1 Secret", True)


def test_register_takes_only_a_real_loopback_address(kubeconfig, tunnel):
    assert "is not; use the Helm chart" in failure(
        "serve", "--register", kubeconfig(server="https://127.cluster.localhost")
    )
    assert "a proxy leads elsewhere" in failure("serve", "--register", kubeconfig(proxy_url=tunnel.url))
