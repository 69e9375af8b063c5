"""The server and the command line on their own, with bad input."""

import concurrent.futures
import contextlib
import json
import stat

import pytest
from commands import failure
from reviews import ORPHAN, PLAIN, answer, connect, post, review_of


def with_request(**changes):
    review = review_of(PLAIN)
    review["request"] |= changes
    return review


def test_a_malformed_review_gets_400_with_the_reason_and_the_server_lives_on(server):
    for body, reason in [
        (b"", "not valid JSON"),
        (json.dumps(review_of(PLAIN)).encode()[:-9], "not valid JSON"),
        (b'{"a":"\xff"}', "not valid JSON"),
        (b"[" * 100_000 + b"]" * 100_000, "not valid JSON"),
        ([], "apiVersion"),
        (review_of(PLAIN) | {"apiVersion": "admission.k8s.io/v1beta1"}, "apiVersion"),
        (review_of(PLAIN) | {"request": None}, "request must be"),
        (with_request(uid=7), "request.uid"),
        (with_request(operation="PATCH"), "request.operation"),
        (with_request(kind="ConfigMap"), "request.kind"),
        (with_request(object=None), "request.object"),
        (with_request(operation="UPDATE"), "request.oldObject"),
        (with_request(object={"metadata": {"ownerReferences": "x"}}), "ownerReferences"),
    ]:
        for path in ("/mutate", "/validate"):
            status, text = post(server, body, path)
            assert (status, reason in text) == (400, True), text
    assert answer(server, PLAIN) == {"uid": "review-1", "allowed": True}
    assert server.probe("/healthz")[0] == 200


def test_a_review_of_seven_mebibytes_is_judged(server):
    assert not answer(server, ORPHAN | {"data": {"padding": "x" * (7 << 20)}})["allowed"]


def test_a_finding_is_one_log_line(server):
    answer(server, ORPHAN)
    [line] = server.logged("finding")
    expected = {"rule": "owner-missing", "mode": "deny", "kind": "ConfigMap", "namespace": "default", "name": "orphan"}
    assert line.items() >= (expected | {"user": "operator", "review": "review-1"}).items()
    assert server.count("findings", rule="owner-missing", mode="deny") == 1


def test_the_certificate_is_made_for_loopback_and_its_key_is_private(server):
    assert answer(server, PLAIN, host="localhost")["allowed"]
    assert stat.S_IMODE((server.ca.parent / "tls.key").stat().st_mode) == 0o600


def test_connections_that_open_together_and_stay_open_are_all_served(server):
    def ask(connection):
        connection.request("POST", "/validate", json.dumps(review_of(PLAIN)), {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["response"]["allowed"]

    with contextlib.ExitStack() as stack, concurrent.futures.ThreadPoolExecutor(32) as pool:
        connections = [stack.enter_context(contextlib.closing(connect(server))) for _ in range(200)]
        assert all(pool.map(ask, connections))
        assert server.stop() == 0


@pytest.fixture
def serving(plane, tmp_path):
    """Arguments that would start a server, less any that the test gives itself."""

    def arguments(*overrides):
        flags = {
            "--listen": "127.0.0.1:0",
            "--metrics-listen": "127.0.0.1:0",
            "--cert-dir": tmp_path / "certs",
            "--kubeconfig": plane.guard_kubeconfig,
        }
        return ["serve", *(f"{flag}={value}" for flag, value in flags.items() if flag not in overrides), *overrides]

    return arguments


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--mode", "owner-missing=block"], "--mode owner-missing=block: expected NAME=off|audit|warn|deny"),
        (["--mode", "owner-mising=off"], 'the nearest is "owner-missing"'),
        (["--repair", "clickhouse-volume-owner"], "expected NAME=on|off"),
        (["--observe", "--strict"], "excludes"),
        (["--listen", "8443"], '--listen: "8443" is not HOST:PORT'),
        (["--policies", "absent.yaml"], "absent.yaml: No such file"),
        (["--config", ""], "--config: is empty"),
        (["--kubeconfig", "absent"], "absent: No such file"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_a_bad_flag_stops_start_up(serving, flags, cause):
    assert cause in failure(*serving(*flags))


def test_a_bad_file_stops_start_up_with_its_line(serving, tmp_path):
    (tmp_path / "p.yaml").write_text("apiVersion: ownerguard.dev/v1\nkind: OwnerPolicy\nmetdata: {name: p}\n")
    (tmp_path / "s.yaml").write_text("apiVersion: ownerguard.dev/v1\nkind: Settings\npolicies: [p.yaml]\n")
    (tmp_path / "k.yaml").write_text("contexts: []\ncurrent-context: prod\n")
    assert f'{tmp_path}/p.yaml:3: unknown key "metdata"' in failure(*serving("--config", tmp_path / "s.yaml"))
    assert 'k.yaml:2: current-context: there is no context named "prod"' in failure(
        *serving("--kubeconfig", tmp_path / "k.yaml")
    )


def test_a_port_in_use_stops_start_up(serving, server):
    assert "Address already in use" in failure(*serving("--listen", server.address))


def test_certificates_are_never_overwritten(serving, server, tmp_path):
    (tmp_path / "tls.key").write_text("precious")
    assert "tls.crt" in failure(*serving("--cert-dir", tmp_path))
    (tmp_path / "tls.crt").write_bytes(server.ca.read_bytes())
    assert "not an unencrypted PEM private key" in failure(*serving("--cert-dir", tmp_path))
    assert (tmp_path / "tls.key").read_text() == "precious"


def test_manifests_refuse_what_the_api_server_could_not_use(server):
    ca = f"--ca-file={server.ca}"
    assert "either --url or --service" in failure("manifests", ca)
    assert "https://" in failure("manifests", ca, "--url=http://127.0.0.1")
    assert "NAMESPACE/NAME" in failure("manifests", ca, "--service=ownerguard")
    assert "private key" in failure("manifests", "--service=a/b", f"--ca-file={server.ca.parent / 'tls.key'}")
