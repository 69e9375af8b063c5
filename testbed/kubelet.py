"""Stands in for a node: it runs one namespace's pods as processes of the built program, or of an image's."""

import contextlib
import http.client
import itertools
import os
import signal
import threading
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path

from testbed.api import Api, Object
from testbed.control_plane import ControlPlane
from testbed.guard import BINARY, Server
from testbed.objects import CONFIG_MAP, SECRET, new
from testbed.processes import Process, tool

PODS = itertools.count(256)


def project(files: dict[str, bytes], directory: Path) -> None:
    """Lays files out as a kubelet does: behind a `..data` link that changes in one step."""
    data = directory / "..data"
    if data.exists() and files == {file.name: file.read_bytes() for file in data.iterdir()}:
        return
    version = directory / f"..{next(PODS)}"
    version.mkdir(parents=True)
    for name, content in files.items():
        (version / name).write_bytes(content)
    (directory / "..next").symlink_to(version.name)
    (directory / "..next").replace(data)
    for link in directory.iterdir():
        if not link.exists():
            link.unlink()
    for name in files.keys() - {link.name for link in directory.iterdir()}:
        (directory / name).symlink_to(f"..data/{name}")


@dataclass
class Image:
    """An unpacked image, and its configuration."""

    root: Path
    config: Object

    def command(self, mounts: dict[str, Path]) -> list[str]:
        """Runs its entry point as its user, in a read-only root with nothing else but the mounts."""
        user, group = self.config["User"].split(":")
        command = [tool("bwrap"), "--die-with-parent", "--unshare-user", "--unshare-pid", "--uid", user, "--gid", group]
        command += ["--ro-bind", str(self.root), "/", "--proc", "/proc", "--chdir", "/"]
        for target in ("/proc", *mounts):
            (self.root / target.lstrip("/")).mkdir(parents=True, exist_ok=True)
        for target, source in mounts.items():
            command += ["--ro-bind", str(source), target]
        return [*command, *self.config["Entrypoint"]]


class Pod(Server):
    """It has a loopback address and a token of its own. Only addresses and paths change in its arguments."""

    def __init__(self, plane: ControlPlane, api: Api, manifest: Object, image: Image | None) -> None:
        self.api, self.manifest, self.spec = api, manifest, manifest["spec"]
        self.name, self.namespace = manifest["metadata"]["name"], manifest["metadata"]["namespace"]
        [self.container] = self.spec["containers"]
        number = next(PODS)
        self.ip = f"127.{1 + os.getpid() % 250}.{number >> 8}.{number & 255}"
        self.root = plane.directory / f"pod-{number}"
        self.ports = {port["name"]: port["containerPort"] for port in self.container.get("ports", [])}
        self.metrics_address = f"{self.ip}:{self.ports.get('metrics')}"
        self.ready = self.terminating = False
        self.status: Object = {}

        path = f"/api/v1/namespaces/{self.namespace}/serviceaccounts/{self.spec['serviceAccountName']}/token"
        token = api.request("POST", path, {"spec": {}}).require()["status"]["token"]
        account = {"token": token.encode(), "namespace": self.namespace.encode(), "ca.crt": plane.ca.read_bytes()}
        project(account, self.root / "account")
        self.mount()
        arguments = [argument.replace("listen=:", f"listen={self.ip}:") for argument in self.container["args"]]
        if image:
            paths = [mount["mountPath"] for mount in self.container.get("volumeMounts", [])]
            mounts = {path: self.root / path.lstrip("/") for path in paths}
            command = image.command(mounts | {"/var/run/secrets/kubernetes.io/serviceaccount": self.root / "account"})
            command += arguments
        else:
            arguments = [argument.replace("=/", f"={self.root}/") for argument in arguments]
            command = [str(BINARY), *arguments, f"--service-account-dir={self.root / 'account'}"]
        environment = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(plane.port)}
        self.process = Process(command, self.root / "log", environment)

    def mount(self) -> None:
        volumes = {volume["name"]: volume for volume in self.spec.get("volumes", [])}
        for mount in self.container.get("volumeMounts", []):
            volume = volumes[mount["name"]]
            is_secret = "secret" in volume
            name = volume["secret"]["secretName"] if is_secret else volume["configMap"]["name"]
            source = self.api.get(new(SECRET if is_secret else CONFIG_MAP, self.namespace, name))
            if source.ok:
                files = {
                    key: b64decode(text) if is_secret else text.encode() for key, text in source.body["data"].items()
                }
                project(files, self.root / mount["mountPath"].lstrip("/"))

    def passes(self, probe: str) -> bool:
        target = self.container.get(probe, {}).get("httpGet")
        with contextlib.suppress(OSError):
            return bool(target) and target["port"] == "metrics" and self.probe(target["path"])[0] == 200
        return False

    def report(self) -> None:
        """Nothing is restarted, so a server that a test kills stays down."""
        code = self.process.child.poll()
        self.ready = code is None and self.passes("readinessProbe")
        has_ended = code is not None and self.spec["restartPolicy"] == "Never"
        status = {
            "phase": ("Failed" if code else "Succeeded") if has_ended else "Running",
            "conditions": [{"type": "Ready", "status": str(self.ready)}],
        }
        if status != self.status and self.api.patch(self.manifest, {"status": status}, "status").ok:
            self.status = status

    def terminate(self) -> None:
        if not self.terminating:
            self.terminating = True
            self.process.child.send_signal(signal.SIGTERM)


class Kubelet:
    def __init__(self, plane: ControlPlane, namespace: str) -> None:
        self.plane, self.namespace, self.api = plane, namespace, plane.api.acting_as()
        self.pods: dict[str, Pod] = {}  # All that it ever ran, by UID.
        self.image: Image | None = None  # Where set, pods run from it.
        self.held = False  # While set, no pod is started.
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def _sync(self) -> None:
        listed = self.api.request("GET", f"/api/v1/namespaces/{self.namespace}/pods").require()["items"]
        manifests = {item["metadata"]["uid"]: item | {"apiVersion": "v1", "kind": "Pod"} for item in listed}
        for uid in manifests.keys() - self.pods.keys() if not self.held else ():
            with contextlib.suppress(AssertionError):  # Its service account may not be there yet, or any more.
                self.pods = self.pods | {uid: Pod(self.plane, self.api, manifests[uid], self.image)}
        for uid, pod in self.pods.items():
            if uid in manifests:
                pod.mount()
            else:
                pod.terminate()
            pod.report()

    def _run(self) -> None:
        while not self.stopping.wait(0.15):
            # The API server may be down.
            with contextlib.suppress(OSError, AssertionError, http.client.HTTPException):
                self._sync()

    def stop(self) -> None:
        self.stopping.set()
        self.thread.join()
        for pod in self.pods.values():
            pod.process.stop()
