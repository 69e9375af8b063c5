"""A proxy in front of the API server, so that a test can change the cluster between two of a command's requests."""

import contextlib
import http.server
import json
import threading


@contextlib.contextmanager
def relay(plane, before_get=lambda path, accept: None, before_patch=lambda: None):
    """Yields a kubeconfig."""
    upstream = plane.api.acting_as()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            before_get(self.path, self.headers["Accept"])
            self.forward(upstream.request("GET", self.path))

        def do_PATCH(self):
            before_patch()
            patch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.forward(upstream.request("PATCH", self.path, patch, "merge-patch+json"))

        def forward(self, reply):
            body = reply.text.encode()
            self.send_response(reply.code)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield plane.write_kubeconfig("relay", {}, {"server": f"http://127.0.0.1:{server.server_port}"})
        finally:
            server.shutdown()
