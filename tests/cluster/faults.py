"""A proxy between ownerguard and the API server that counts requests, and breaks them when told to."""

import contextlib
import http.server
import json
import threading

# What would pass for "no such owner", if the code that came with it were ignored.
EMPTY_LIST = json.dumps({"kind": "PartialObjectMetadataList", "apiVersion": "meta.k8s.io/v1", "items": []}).encode()


def send(handler, code, body, length=None, retry_after=None):
    handler.send_response(code)
    if retry_after:
        handler.send_header("Retry-After", retry_after)
    handler.send_header("Content-Length", str(length or len(body)))
    handler.end_headers()
    handler.wfile.write(body)


def trickle(handler, proxy):
    send(handler, 200, b"", 1000)
    for _ in range(1000):
        handler.wfile.write(b" ")
        if proxy.mended.wait(0.05):
            return


FAULTS = {
    "closed": lambda handler, _: None,
    "silent": lambda _, proxy: proxy.mended.wait(60),
    "trickling": trickle,
    **{str(code): lambda handler, _, code=code: send(handler, code, EMPTY_LIST) for code in (401, 403, 429, 500)},
    "half of the length": lambda handler, _: send(handler, 200, EMPTY_LIST, 2 * len(EMPTY_LIST)),
    "half of the JSON": lambda handler, _: send(handler, 200, EMPTY_LIST[:-1]),
    "a proxy's page": lambda handler, _: send(handler, 200, b"<html>Sign in</html>"),
}


class Proxy(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, plane):
        super().__init__(("127.0.0.1", 0), Handler)
        self.plane, self.fault, self.mended, self.paths = plane, None, threading.Event(), []
        self.before_reply, self.is_busy, self.tokens = lambda path: None, lambda path: False, set()
        self.kubeconfig = plane.write_kubeconfig("proxy", {}, {"server": f"http://127.0.0.1:{self.server_port}"})

    def mend(self):
        self.fault = None
        self.mended.set()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # A server asks for policy objects all the time.
        if not self.path.startswith("/apis/ownerguard.dev/"):
            proxy.paths.append(self.path)
        proxy.tokens.add(self.headers["Authorization"])
        with contextlib.suppress(OSError):
            if fault := proxy.fault:
                return FAULTS[fault](self, proxy)
            if proxy.is_busy(self.path):
                return send(self, 429, b"{}", retry_after="1")
            upstream = proxy.plane.api.acting_as("ownerguard")
            upstream.headers["Accept"] = self.headers["Accept"]
            reply = upstream.request(self.command, self.path, json.loads(body) if body else None)
            proxy.before_reply(self.path)
            send(self, reply.code, reply.text.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def proxied(plane):
    with Proxy(plane) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.mend()
            proxy.shutdown()
