"""What the server accepts at most, and that padding gets no write past a rule."""

import contextlib
import json
import resource
import socket

import pytest
from expect import refused, warns
from reviews import ORPHAN, PLAIN, answer, connect, post, review_of

from testbed.objects import (
    CLICKHOUSE,
    CONFIG_MAP,
    DATABASE,
    bootstrap_secret,
    clickhouse_labels,
    condition,
    machine,
    new,
    ref,
    volume,
)
from testbed.processes import wait_for


@pytest.fixture
def connections(server):
    """Opens TLS connections that stay open, and sends each the same text."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as stack:

        def opened(count, text=""):
            held = [stack.enter_context(contextlib.closing(connect(server))) for _ in range(count)]
            for connection in held:
                connection.send(text.encode())
            return [connection.sock for connection in held]

        yield opened


def announcing(length):
    return f"POST /validate HTTP/1.1\r\nContent-Length: {length}\r\n\r\n{{"


def test_a_body_or_headers_beyond_the_limit_are_refused_with_the_reason(server, connections):
    assert not answer(server, ORPHAN | {"data": {"padding": "x" * (15 << 20)}})["allowed"]
    assert post(server, b" " * (17 << 20)) == (413, "ownerguard: the body is larger than 16 MiB\n")
    [huge], [wordy] = (
        connections(1, announcing(1 << 40)),
        connections(1, "POST /validate HTTP/1.1\r\nA: " + "x" * 40_000),
    )
    assert huge.recv(1000).startswith(b"HTTP/1.1 413")
    assert wordy.recv(1000).endswith(b"the headers are larger than 32 KiB\n")
    assert [server.count("refusals", reason=reason) for reason in ("body-size", "header-size")] == [2, 1]


@pytest.mark.parametrize("field", ["spec", "status"])
def test_the_deepest_object_that_kubernetes_takes_is_judged(server, field):
    def nested(depth):
        return (
            json.dumps(review_of(ORPHAN | {field: "DEEP"}))
            .replace('"DEEP"', '{"a":' * depth + "1" + "}" * depth)
            .encode()
        )

    assert '"allowed":false' in post(server, nested(9999))[1]
    # What no rule reads is skipped, however deep.
    assert ('"allowed":false' if field == "spec" else "too deep") in post(server, nested(1_000_000))[1]


def test_idle_connections_never_keep_a_new_client_out(server, connections):
    idle = connections(1000)
    assert not answer(server, ORPHAN)["allowed"]
    with contextlib.ExitStack() as stack:
        for _ in range(1200):
            stack.enter_context(socket.create_connection(idle[0].getpeername()))
        assert not answer(server, ORPHAN)["allowed"]
        assert server.probe("/readyz")[0] == 200


def test_slow_senders_are_cut_off_and_meanwhile_probes_and_ordinary_reviews_are_answered(server, connections):
    large = json.dumps(review_of(PLAIN | {"data": {"padding": "x" * 100_000}})).encode()
    stalled = connections(2, announcing(12 << 20)) + connections(200, announcing(60_000)) + connections(1, "POST /val")
    silent = socket.create_connection(stalled[0].getpeername(), 30)
    wait_for("the room to be used up", lambda: post(server, large)[0] == 503)
    assert not answer(server, ORPHAN)["allowed"]
    assert [server.probe(path)[0] for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
    assert {connection.recv(1000)[:12] for connection in stalled} == {b"HTTP/1.1 408"}
    with silent:
        assert silent.recv(1000)[:4] != b"HTTP"
    assert post(server, large)[0] == 200
    assert len(server.logged("refused")) < 20


def references(count, kind=lambda number: CONFIG_MAP):
    return [ref(new(kind(n), "", f"gone-{n}"), uid=f"uid-{n}", controller=False) for n in range(count)]


def test_thousands_of_dead_owners_are_still_dead_and_one_live_one_still_counts(guard, api, ns):
    unknown = guard.count("lookups", answer="unknown")
    assert "(and 4999 more)" in refused(api.create(new(CONFIG_MAP, ns, "c", references(5000))), "owner-missing")
    for number in range(520):
        last = api.create(new(CONFIG_MAP, ns, f"other-{number:03}")).require()
    warns(api.create(new(CONFIG_MAP, ns, "c", [*references(5000), ref(last)]), dryRun="All"), "owner-missing")
    assert guard.count("lookups", answer="unknown") == unknown


@pytest.mark.parametrize("version", ["group-{}.example.com/v1", "apps/v{}x", "v{}x"])
def test_thousands_of_unserved_kinds_do_not_hide_a_forbidden_controller(guard, api, ns, version):
    installation = api.create(new(CLICKHOUSE, ns, "logs")).require()
    padding = references(2000, lambda number: (version.format(number), "Thing"))
    # Dropping it would leave no live owner, which only an answer for every other kind can show.
    retained = volume(ns, "data", [*padding, ref(installation)], clickhouse_labels(installation, "Retain"))
    assert "no live owner would remain" in refused(api.create(retained), "clickhouse-retained-volume")


def test_padding_hides_neither_a_rewind_nor_what_a_policy_reads(guard, api, ns):
    def status(generation):
        padding = [condition(f"C{number}") for number in range(5000)]
        return {"status": {"conditions": [*padding, condition("Ready") | {"observedGeneration": generation}]}}

    database = api.create(new(DATABASE, ns, "orders", spec={"size": 1})).require()
    api.patch(database, {"spec": {"padding": "x" * 500_000}}).require()
    api.patch(database, status(2), "status").require()
    refused(api.patch(database, status(1), "status"), "status-generation-rewound", 409)
    secret = bootstrap_secret(ns, "node", [ref(api.create(machine(ns, "node")).require())])
    refused(api.create(secret | {"stringData": {"padding": "x" * 900_000}}), "cluster-api-bootstrap-secret")
