"""The built `ownerguard serve`, and its registration with a control plane."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from testbed.api import Object
from testbed.control_plane import ControlPlane
from testbed.objects import CONFIG_MAP, new, ref
from testbed.processes import Process, SetupError, wait_for

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("OWNERGUARD_BINARY", ROOT / "build" / "ownerguard")).absolute()


def ownerguard(
    *arguments: object, stdin: str = "", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command that ends by itself. It inherits no environment, and so finds no kubeconfig unasked."""
    command = [str(BINARY), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=env or {}, timeout=60)


def sum_of(metrics: str, name: str, /, **labels: str) -> float:
    """Adds up the samples of a metric that carry the labels."""
    samples = [line for line in metrics.splitlines() if line.startswith((name + "{", name + " "))]
    wanted = [f'{label}="{value}"' for label, value in labels.items()]
    return sum(float(line.rsplit(" ", 1)[1]) for line in samples if all(label in line for label in wanted))


class Server:
    """A running `ownerguard serve`."""

    process: Process
    metrics_address: str

    def stop(self) -> int:
        return self.process.stop(signal.SIGTERM)

    def logged(self, *messages: str, **fields: str) -> list[Object]:
        complete_lines = self.process.log.read_text().split("\n")[:-1]
        lines = [json.loads(line) for line in complete_lines if line.startswith("{")]
        return [line for line in lines if line["msg"] in messages and line.items() >= fields.items()]

    def probe(self, path: str) -> tuple[int, str]:
        with contextlib.closing(http.client.HTTPConnection(self.metrics_address, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def gauge(self, name: str, **labels: str) -> float:
        return sum_of(self.probe("/metrics")[1], f"ownerguard_{name}", **labels)

    def count(self, name: str, **labels: str) -> float:
        return self.gauge(f"{name}_total", **labels)


class Guard(Server):
    """One that is registered by hand. `connection` holds the flags that say which cluster it reads."""

    def __init__(
        self,
        directory: Path,
        connection: Sequence[str],
        settings: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        program: Sequence[str] = (str(BINARY),),
    ) -> None:
        directory.mkdir(exist_ok=True)
        self.settings = list(settings)
        self.ca = directory / "certs" / "ca.crt"
        listen = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0", f"--cert-dir={self.ca.parent}"]
        self.process = Process(
            [*program, "serve", *listen, *connection, *settings], directory / "ownerguard.log", env or {}
        )
        try:
            started = self.process.wait_until(lambda: self.logged("serving"))[0]
        except BaseException:
            self.process.stop()
            raise
        self.address: str = started["listen"]
        self.metrics_address = started["metricsListen"]

    def manifests(self, failure_policy: str, *flags: str) -> str:
        endpoint = [f"--url=https://{self.address}", f"--ca-file={self.ca}", f"--failure-policy={failure_policy}"]
        printed = ownerguard("manifests", *endpoint, *flags, *self.settings)
        if printed.returncode != 0:
            raise SetupError(printed.stderr)
        return printed.stdout

    def _is_called(self, plane: ControlPlane, phase: str) -> bool:
        """A new configuration takes a moment to apply, so this sends a dry run that the phase's webhook must see."""
        names = ["a", "b"] if phase == "mutating" else ["a"]
        owners = [ref(new(CONFIG_MAP, "", name), uid=name) for name in names]
        before = self.count("reviews", phase=phase)
        plane.api.create(new(CONFIG_MAP, "default", "registration-probe", owners), dryRun="All")
        return self.count("reviews", phase=phase) > before

    @contextlib.contextmanager
    def registered(self, plane: ControlPlane, failure_policy: str, *flags: str) -> Iterator[None]:
        # Other tests take much of the CPU.
        manifests = self.manifests(failure_policy, *(flags or ["--timeout=5"]))
        applied = plane.kubectl("apply", "-f", "-", stdin=manifests)
        if applied.returncode != 0:
            raise SetupError(applied.stderr)
        phases = ("mutating", "validating")
        wait_for("the webhooks to apply", lambda: all(self._is_called(plane, phase) for phase in phases))
        yield
        plane.kubectl("delete", "-f", "-", stdin=manifests).check_returncode()
        wait_for("the webhooks to go", lambda: not any(self._is_called(plane, phase) for phase in phases))


@contextlib.contextmanager
def guarding(
    plane: ControlPlane, settings: Sequence[str] = (), failure_policy: str = "Ignore", *flags: str
) -> Iterator[Guard]:
    guard = Guard(plane.directory / "ownerguard", [f"--kubeconfig={plane.guard_kubeconfig}"], settings)
    try:
        with guard.registered(plane, failure_policy, *flags):
            yield guard
    finally:
        guard.stop()
