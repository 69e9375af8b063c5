"""Talking to the webhook directly, as the API server does."""

import contextlib
import http.client
import json
import ssl

from testbed.objects import CONFIG_MAP, new, ref


def review_of(obj):
    group, _, version = obj["apiVersion"].rpartition("/")
    request = {
        "uid": "review-1",
        "operation": "CREATE",
        "kind": {"group": group, "version": version, "kind": obj["kind"]},
        "namespace": obj["metadata"].get("namespace", ""),
        "userInfo": {"username": "operator"},
        "object": obj,
    }
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def connect(server, host="127.0.0.1"):
    context = ssl.create_default_context(cafile=server.ca)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return http.client.HTTPSConnection(host, int(server.address.rsplit(":", 1)[1]), context=context, timeout=30)


def post(server, body, path="/validate?timeout=10s", host="127.0.0.1", patience=30):
    payload = body if isinstance(body, bytes) else json.dumps(body).encode()
    with contextlib.closing(connect(server, host)) as connection:
        connection.timeout = patience
        connection.request("POST", path, payload, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read().decode()


def answer(server, obj, **options):
    status, text = post(server, review_of(obj), **options)
    assert status == 200, text
    return json.loads(text)["response"]


PLAIN = new(CONFIG_MAP, "default", "plain")
ORPHAN = new(CONFIG_MAP, "default", "orphan", [ref(new(CONFIG_MAP, "default", "gone"))])


def reads_the_cluster(server):
    """Only a lookup that works can prove that an owner is absent."""
    return not answer(server, ORPHAN)["allowed"]
