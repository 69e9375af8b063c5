"""A small Kubernetes client that shows all of a reply: code, body and warnings."""

import concurrent.futures
import contextlib
import http.client
import json
import ssl
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from testbed.processes import wait_for

type Object = dict[str, Any]


@dataclass
class Reply:
    code: int
    text: str
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return self.code < 300

    @property
    def body(self) -> Object:
        body: Object = json.loads(self.text)
        return body

    @property
    def message(self) -> str:
        return str(self.body.get("message", ""))

    def require(self) -> Object:
        """The body, from a request that has to succeed."""
        if not self.ok:
            raise AssertionError(f"the API server answered {self.code}: {self.text}")
        return self.body


class Api:
    """One connection, for one thread. Keyword arguments of its methods become query parameters."""

    def __init__(self, port: int, ca: Path, token: str, user: str = "", group: str = "") -> None:
        self.port, self.ca, self.token = port, ca, token
        self.headers = {"Authorization": f"Bearer {token}", "User-Agent": "testbed"}
        self.headers |= {"Impersonate-User": user} if user else {}
        self.headers |= {"Impersonate-Group": group} if group else {}
        context = ssl.create_default_context(cafile=ca)
        self.connection = http.client.HTTPSConnection("127.0.0.1", port, context=context, timeout=60)
        self.last_used = 0.0
        self.resources: dict[tuple[str, str], Object] = {}

    def acting_as(self, user: str = "", group: str = "") -> "Api":
        return Api(self.port, self.ca, self.token, user, group)

    def request(self, method: str, path: str, body: object = None, media: str = "json", **query: str) -> Reply:
        target = f"{path}?{urlencode(query)}" if query else path
        payload = None if body is None else json.dumps(body).encode()
        if time.monotonic() - self.last_used > 30:  # The API server closes a connection that is idle for 90 s.
            self.connection.close()
        self.last_used = time.monotonic()
        try:
            self.connection.request(method, target, payload, self.headers | {"Content-Type": f"application/{media}"})
            response = self.connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException):
            self.connection.close()
            raise
        # Each is `299 - "text"`, and header bytes arrive as Latin-1.
        headers = response.headers.get_all("Warning", [])
        return Reply(response.status, text, [json.loads(h.encode("latin-1")[len("299 - ") :]) for h in headers])

    def collection(self, obj: Object) -> str:
        version, kind = obj["apiVersion"], obj["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if (version, kind) not in self.resources:

            def discover() -> Object | None:
                reply = self.request("GET", root)
                served = reply.body["resources"] if reply.ok else []
                return next((r for r in served if r["kind"] == kind and "/" not in r["name"]), None)

            self.resources[version, kind] = wait_for(f"{kind} to be served", discover)
        resource = self.resources[version, kind]
        scope = f"/namespaces/{obj['metadata']['namespace']}" if resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}"

    def path(self, obj: Object, subresource: str = "") -> str:
        return f"{self.collection(obj)}/{quote(obj['metadata']['name'], safe='')}/{subresource}".rstrip("/")

    def create(self, obj: Object, **query: str) -> Reply:
        return self.request("POST", self.collection(obj), obj, **query)

    def get(self, obj: Object, **query: str) -> Reply:
        return self.request("GET", self.path(obj), **query)

    def put(self, obj: Object, subresource: str = "", **query: str) -> Reply:
        return self.request("PUT", self.path(obj, subresource), obj, **query)

    def patch(self, obj: Object, patch: Object, subresource: str = "", **query: str) -> Reply:
        self.catch_up(obj)
        return self.request("PATCH", self.path(obj, subresource), patch, "merge-patch+json", **query)

    def apply(self, obj: Object, manager: str, subresource: str = "") -> Reply:
        path = self.path(obj, subresource)
        return self.request("PATCH", path, obj, "apply-patch+yaml", fieldManager=manager, force="true")

    def delete(self, obj: Object, **options: object) -> Reply:
        return self.request("DELETE", self.path(obj), {"apiVersion": "v1", "kind": "DeleteOptions", **options})

    def catch_up(self, obj: Object) -> None:
        """Waits for the API server's cache. A patch is first tried on the cached object, and that attempt warns too."""
        current = self.get(obj)
        if current.ok:
            self.get(obj, resourceVersion=current.body["metadata"]["resourceVersion"])

    def wait_until_gone(self, obj: Object) -> None:
        wait_for(f"{obj['kind']} {obj['metadata']['name']} to go", lambda: self.get(obj).code == 404)


def create_at_once(api: Api, objects: list[Object], clients: int) -> list[Reply]:
    """Each client has a connection of its own, and all start together."""
    for obj in objects:
        api.collection(obj)
    together = threading.Barrier(clients, timeout=120)

    def create(share: list[Object]) -> list[Reply]:
        client = api.acting_as()
        client.resources = api.resources
        with contextlib.closing(client.connection):
            client.request("GET", "/version")
            together.wait()
            return [client.create(obj) for obj in share]

    with concurrent.futures.ThreadPoolExecutor(clients) as pool:
        shares = pool.map(create, [objects[number::clients] for number in range(clients)])
        return [reply for share in shares for reply in share]
