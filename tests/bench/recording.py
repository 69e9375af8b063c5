"""Reviews as a real API server sends them."""

import http.server
import json
import ssl
import threading

from testbed.objects import (
    CONFIG_MAP,
    DATABASE,
    bootstrap_secret,
    condition,
    kubeadm_config,
    machine,
    new,
    owned_by,
    ref,
)
from testbed.processes import wait_for
from tests.bench.stage import Review

LABELS = {f"app.kubernetes.io/{key}": "orders-db" for key in ("name", "instance", "component", "part-of", "managed-by")}


def settings(size):
    """A few configuration files, as a ConfigMap's or a spec's fields."""
    files = max(8, size // 20_000)
    return {f"file-{n}.conf": "shared_buffers = '128MB'\n" * (size // files // 26) for n in range(files)}


def database_status(generation, ready):
    kinds = ("Provisioned", "Configured", "BackedUp", "Replicating")
    conditions = [*map(condition, kinds), condition("Ready", str(ready), f"2026-01-01T10:0{generation}:00Z")]
    members = [{"name": f"orders-{n}", "role": "replica", "ready": ready} for n in range(3)]
    return {
        "observedGeneration": 1,
        "phase": "Ready" if ready else "Starting",
        "conditions": conditions,
        "members": members,
    }


def record(stage):
    api, ns, last = stage.api, stage.plane.namespace("recording"), {}

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            sent = last[self.path.split("?")[0]] = self.rfile.read(int(self.headers["Content-Length"]))
            response = {"uid": json.loads(sent)["request"]["uid"], "allowed": True}
            body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    def caught(path, expect, write):
        last.clear()
        wait_for("a review", lambda: write() and path in last)
        file = stage.directory / f"review-{len(list(stage.directory.glob('review-*')))}.json"
        file.write_bytes(last[path])
        return Review(path, file, expect)

    owner = api.create(new(DATABASE, ns, "owner")).require()
    clean = '"allowed":true}}'

    def owner_change(name, size, reference, expect=clean):
        stored = api.create(new(CONFIG_MAP, ns, name, labels=LABELS, data=settings(size))).require()
        return caught("/validate", expect, lambda: api.patch(stored, owned_by(reference), dryRun="All"))

    def status_write(name, size, path="/validate", expect=clean):
        created = api.create(new(DATABASE, ns, name, labels=LABELS, spec=settings(size))).require()
        stored = api.put(created | {"status": database_status(1, False)}, "status").require()
        api.catch_up(stored)
        update = (stored if path == "/validate" else created) | {"status": database_status(2, True)}
        return caught(path, expect, lambda: api.put(update, "status", dryRun="All"))

    node = api.create(machine(ns, "node")).require()
    config = api.create(kubeadm_config(ns, "node", [ref(node)])).require()
    secret = bootstrap_secret(ns, "node", [ref(node), ref(config)]) | {"stringData": settings(3000)}
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(stage.ours.ca.with_name("tls.crt"), stage.ours.ca.with_name("tls.key"))
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with stage.registered(ns, server.server_port):
            reviews = {
                "owner change": owner_change("small", 1800, ref(owner)),
                "status write": status_write("small", 450),
                "denial, stale status": status_write("stale", 450, "/mutate", "status-stale"),
                "denial, dead owner": owner_change("dead", 1800, ref(machine(ns, "gone")), "owner-missing"),
                "repair": caught("/mutate", '"patch"', lambda: api.create(secret, dryRun="All")),
                "owner change, medium": owner_change("medium", 50_000, ref(owner)),
                "status write, large": status_write("large", 1_480_000),
            }
        server.shutdown()
    return reviews
