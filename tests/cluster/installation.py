"""A Helm release on a real control plane, with its pods running."""

import base64
import contextlib
import itertools
import socket
import ssl
import threading

from chart import CHART, helm, succeeded

from testbed.balancer import balancer
from testbed.kubelet import Kubelet
from testbed.objects import (
    CONFIG_MAP,
    NAMESPACE,
    SECRET,
    bootstrap_secret,
    kubeadm_config,
    machine,
    new,
    ref,
)
from testbed.processes import free_ports, wait_for

CONFIGURATIONS = [
    new(("admissionregistration.k8s.io/v1", f"{phase}WebhookConfiguration"), "", "ownerguard")
    for phase in ("Mutating", "Validating")
]
# The timeout is long, as other tests take much of the CPU.
QUICK = {
    "timeoutSeconds": 10,
    "extraArgs": ["--sync-interval=250ms", "--drain=1500ms"],
    "certificates": {"caOverlap": "2s"},
}
RELEASES = itertools.count()


def merged(base, changes):
    return base | {k: merged(base.get(k, {}), v) if isinstance(v, dict) else v for k, v in changes.items()}


class Installation:
    def __init__(self, plane, stack):
        self.plane, self.api = plane, plane.api
        self.ns = f"guard-{next(RELEASES)}"
        self.api.create(
            new(NAMESPACE, "", self.ns, labels={"pod-security.kubernetes.io/enforce": "restricted"})
        ).require()
        self.secret = new(SECRET, self.ns, "ownerguard-certs")
        self.kubelet = Kubelet(plane, self.ns)
        self.reachable = True
        self.port = stack.enter_context(balancer(self.endpoints))
        webhook, metrics = free_ports(2)
        self.values = {"url": f"https://127.0.0.1:{self.port}", "ports": {"webhook": webhook, "metrics": metrics}}
        stack.callback(self.remove)

    def endpoints(self):
        return [(pod.ip, pod.ports["webhook"]) for pod in self.kubelet.pods.values() if pod.ready and self.reachable]

    @property
    def pods(self):
        return [pod for pod in self.kubelet.pods.values() if pod.ready and not pod.terminating]

    @property
    def newest(self):
        return list(self.kubelet.pods.values())[-1]

    def helm(self, *arguments, values=None):
        cluster = (f"--kubeconfig={self.plane.kubeconfig}", f"--namespace={self.ns}")
        patience = ["--timeout=40s"] if arguments[-1] == "--wait" else []
        return helm(self.plane.directory, *arguments, *cluster, *patience, values=values)

    def install(self, **values):
        """Failing closed, with short intervals. Returns once it is in force."""
        self.values = merged(merged(self.values, QUICK | {"failurePolicy": "Fail"}), values)
        succeeded(self.helm("install", "ownerguard", CHART, "--wait", values=self.values))
        self.wait_until_in_force()
        return self

    def upgrade(self, **values):
        self.values = merged(self.values, values)
        succeeded(self.helm("upgrade", "ownerguard", CHART, "--wait", values=self.values))
        self.wait_for_old_pods()

    def wait_for_old_pods(self):
        def have_gone():
            running = [pod for pod in self.kubelet.pods.values() if pod.process.child.poll() is None]
            return running == self.pods and len(running) == self.values.get("replicas", 2)

        wait_for("the old pods to go", have_gone)

    def wait_until_in_force(self):
        wait_for("the self-check", lambda: self.pods and all(pod.gauge("self_check_success") for pod in self.pods))

    def stop_pods(self):
        """Until `start_pods`."""
        self.kubelet.held = True
        for pod in self.pods:
            pod.process.stop()
            self.api.delete(pod.manifest).require()

    def start_pods(self):
        self.kubelet.held = False
        self.wait_for_old_pods()
        self.wait_until_in_force()

    def remove(self):
        self.helm("uninstall", "ownerguard", "--ignore-not-found", "--no-hooks")
        # They would make the backstop again.
        self.kubelet.stop()
        leftovers = (
            "mutatingwebhookconfiguration,validatingwebhookconfiguration,clusterrole,clusterrolebinding,flowschema"
        )
        succeeded(self.plane.kubectl("delete", leftovers, "ownerguard", "--ignore-not-found"))
        # Not with kubectl, which fails on the empty lists that Kubernetes 1.30 gives for these.
        for resource in ("validatingadmissionpolicies", "validatingadmissionpolicybindings"):
            path = f"/apis/admissionregistration.k8s.io/v1/{resource}"
            self.api.request("DELETE", path, labelSelector="app.kubernetes.io/name=ownerguard").require()
        wait_for("the webhooks to go", lambda: self.api.create(orphan("default"), dryRun="All").ok)

    def wait_for_rounds(self, count=3):
        """Returns once every replica has gone that often through all that it keeps in step."""
        goals = [(pod, pod.count("sync_rounds") + count) for pod in self.pods]
        wait_for(f"{count} rounds", lambda: all(pod.count("sync_rounds") >= goal for pod, goal in goals))

    def stored(self):
        return [self.api.get(configuration).require() for configuration in CONFIGURATIONS]

    def logged(self, *messages):
        return [line for pod in self.kubelet.pods.values() for line in pod.logged(*messages)]


def orphan(ns):
    return new(CONFIG_MAP, ns, "orphan", [ref(new(CONFIG_MAP, ns, "gone"))])


def trusted_cas(configuration):
    [bundle] = {webhook["clientConfig"]["caBundle"] for webhook in configuration["webhooks"]}
    return base64.b64decode(bundle).decode()


def served(address, cas, host="127.0.0.1"):
    """The certificate that a new connection gets, as PEM."""
    with socket.create_connection(address, 10) as plain:
        secured = ssl.create_default_context(cadata=cas).wrap_socket(plain, server_hostname=host)
        with secured:
            return ssl.DER_cert_to_PEM_cert(secured.getpeercert(binary_form=True))


@contextlib.contextmanager
def steady_writes(installation, ns):
    """Writes throughout, and fails if a good write fails or a bad one passes, even once."""
    api = installation.api.acting_as()
    node = api.create(machine(ns, "node")).require()
    config = api.create(kubeadm_config(ns, "node", [ref(node)])).require()
    repairable = bootstrap_secret(ns, "node", [ref(node), ref(config)])
    stopping, failures, rounds = threading.Event(), [], []

    def write():
        for number in range(100_000):
            try:
                api.create(new(CONFIG_MAP, ns, f"write-{number}", [ref(node)])).require()
                api.create(repairable, dryRun="All").require()
                denied = api.create(orphan(ns), dryRun="All")
                assert denied.code == 403, denied.text
                # The API server keeps its connections, and so would not notice every bad moment.
                for configuration in CONFIGURATIONS:
                    served(("127.0.0.1", installation.port), trusted_cas(api.get(configuration).body))
            except Exception as error:
                failures.append(repr(error))
            rounds.append(number)
            if stopping.wait(0.02):
                return

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    try:
        wait_for("the first writes", lambda: rounds)
        yield
    finally:
        stopping.set()
        writer.join()
    assert not failures, failures[:5]
    assert len(rounds) > 5
