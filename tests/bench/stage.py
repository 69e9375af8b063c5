"""The servers that are compared, and the load that is put on them."""

import contextlib
import json
import os
import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from testbed.guard import ROOT, Guard, ownerguard
from testbed.processes import Process, free_ports, tool

PROGRAMS = ROOT / "build" / "tests" / "bench"
EVERY_PACK = ["--repair=clickhouse-volume-owner=on"]
ALLOWED = '"allowed":true'


@dataclass
class Review:
    path: str
    file: Path
    expect: str | list[str] = ALLOWED  # What the answer must hold.


@dataclass
class Target:
    process: Process
    port: int
    ca: Path
    guard: Guard | None = None
    judges: bool = False  # Otherwise it allows everything.

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.child.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.child.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6

    def start_load(self, reviews, connections, seconds, first=0, count=10**9):
        def expected(review):
            texts = review.expect if self.judges else ALLOWED
            return [texts] if isinstance(texts, str) else texts

        samples = [{"path": r.path, "file": str(r.file), "expect": expected(r)} for r in reviews]
        plan = {"port": self.port, "ca": str(self.ca), "reviews": samples, "connections": connections}
        child = subprocess.Popen([PROGRAMS / "load"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        with child.stdin:
            json.dump(plan | {"seconds": seconds, "first": first, "count": count}, child.stdin)
        return child

    def finish_load(self, child):
        printed = child.stdout.read()
        assert child.wait() == 0
        assert not self.guard or self.guard.count("lookups", answer="unknown") == 0
        return json.loads(printed)

    def load(self, reviews, connections=16, seconds=1.5):
        """The p99 and the server's CPU for each review, in seconds."""
        before = self.cpu_seconds()
        result = self.finish_load(self.start_load(reviews, connections, seconds))
        return result | {"cpu": (self.cpu_seconds() - before) / result["count"]}


def charts_account(plane):
    """A kubeconfig for the service account of a default installation, with its bounded role and its FlowSchema."""
    command = [tool("helm"), "template", "ownerguard", ROOT / "charts" / "ownerguard", "--kube-version=1.34.0"]
    command += [
        f"--namespace={plane.namespace('guard')}",
        "-s",
        "templates/rbac.yaml",
        "-s",
        "templates/flow-schema.yaml",
        "-s",
        "templates/trash.yaml",
    ]
    rendered = subprocess.run(command, capture_output=True, text=True, check=True, env={"HOME": str(plane.directory)})
    # The gate comes with each registration.
    objects = [one for one in yaml.safe_load_all(rendered.stdout) if one["metadata"]["name"] != "ownerguard-trash"]
    plane.kubectl("apply", "-f", "-", stdin=yaml.dump_all(objects)).check_returncode()
    token = plane.kubectl("create", "token", "ownerguard", "--namespace=guard", "--duration=2h").stdout.strip()
    return plane.write_kubeconfig("chart", {"token": token})


class Stage:
    def __init__(self, plane, stack):
        self.plane, self.api, self.stack, self.directory = plane, plane.api, stack, plane.directory
        self.kubeconfig = charts_account(plane)
        self.ours = self.guard("ownerguard")
        self.baseline = self.program("baseline")
        self.idle = self.program("idle_server")

    def guard(self, name, *settings, kubeconfig=None):
        connection = [f"--kubeconfig={kubeconfig or self.kubeconfig}"]
        guard = Guard(self.directory / name, connection, [*EVERY_PACK, *settings])
        self.stack.callback(guard.process.stop)
        return Target(guard.process, int(guard.address.rsplit(":", 1)[1]), guard.ca, guard, judges=True)

    def program(self, name):
        [port] = free_ports(1)
        return self.start(name, [str(PROGRAMS / name), f"127.0.0.1:{port}", str(self.ours.ca.parent)], port)

    def start(self, name, command, port):
        process = Process(command, self.directory / f"{name}.log", {})
        self.stack.callback(process.stop)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        process.wait_until(listens)
        return Target(process, port, self.ours.ca)

    @contextlib.contextmanager
    def registered(self, ns, port, condition=None, ca=None):
        """ownerguard's registration, for another port or with another condition, and for one namespace."""
        endpoint = (f"--url=https://127.0.0.1:{port}", f"--ca-file={ca or self.ours.ca}", "--failure-policy=Fail")
        configurations = list(yaml.safe_load_all(ownerguard("manifests", *endpoint, *EVERY_PACK).stdout))
        for configuration in configurations:
            configuration["metadata"]["name"] += f"-{ns}"
            if spec := configuration.get("spec"):
                only_here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}}}
                spec.get("matchConstraints", spec.get("matchResources")).update(only_here)
                spec |= {"policyName": f"{spec['policyName']}-{ns}"} if "policyName" in spec else {}
            for webhook in configuration.get("webhooks", []):
                webhook.setdefault("namespaceSelector", {})["matchLabels"] = {"kubernetes.io/metadata.name": ns}
                for entry in webhook.get("matchConditions", []):
                    entry["expression"] = condition or entry["expression"]
            self.api.create(configuration).require()
        yield
        for configuration in configurations:
            self.api.delete(configuration).require()
