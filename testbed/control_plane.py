"""etcd, kube-apiserver and kube-controller-manager as plain processes."""

import contextlib
import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from pathlib import Path

from testbed.api import Api, Object
from testbed.objects import CLUSTER_ROLE, CONFIG_MAP, NAMESPACE, new, ref
from testbed.processes import Process, free_ports, tool, wait_for

# Built from testbed/etcd by `make`. How long a consistent list takes depends on etcd's version.
CURRENT_ETCD = str(Path(__file__).resolve().parent.parent / "build" / "testbed" / "etcd")
PACKAGED_ETCD = "etcd"
# The directory of another release's kube-apiserver and kube-controller-manager. By default they come from PATH.
OTHER_RELEASE = Path(os.environ.get("CONTROL_PLANE_BIN", ""))

CONTROLLERS = "garbagecollector,namespace,pvc-protection,deployment,replicaset,statefulset,job"

# All that ownerguard is allowed to do. It may `get` some kinds and not others, as in an installation.
GUARD_RULES = [
    {"apiGroups": ["apps", "cluster.x-k8s.io", "bootstrap.cluster.x-k8s.io"], "resources": ["*"], "verbs": ["get"]},
    {"apiGroups": [""], "resources": ["namespaces", "persistentvolumeclaims", "persistentvolumes"], "verbs": ["get"]},
    {"apiGroups": [""], "resources": ["persistentvolumes"], "verbs": ["patch"]},
    {"apiGroups": ["storage.k8s.io", "admissionregistration.k8s.io"], "resources": ["*"], "verbs": ["get"]},
    {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]},
    {"apiGroups": ["ownerguard.dev"], "resources": ["*/status"], "verbs": ["patch"]},
    {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]},
    {"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]},
]


def openssl(*arguments: object) -> None:
    subprocess.run([tool("openssl"), *map(str, arguments)], check=True, capture_output=True)


class ControlPlane:
    api: Api
    api_server: Process

    def __init__(
        self,
        directory: Path,
        api_server_flags: Object | None = None,
        etcd: str = CURRENT_ETCD,
        controller_flags: Object | None = None,
    ) -> None:
        self.directory, self.api_server_flags, self.etcd = directory, api_server_flags or {}, etcd
        self.controller_flags = controller_flags or {}
        self.port, self.etcd_port, self.peer_port = free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca = directory / "apiserver.crt"
        self.client_ca, self.client_ca_key = directory / "client-ca.crt", directory / "client-ca.key"
        self.account_key, self.token_file = directory / "service-account.key", directory / "tokens.csv"
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "ownerguard", "nobody")}
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.tokens["admin"]})
        self.guard_kubeconfig = self.write_kubeconfig("ownerguard", {"token": self.tokens["ownerguard"]})

    def write_kubeconfig(self, name: str, user: Object, cluster: Object | None = None) -> Path:
        cluster = cluster or {"server": self.url, "certificate-authority": str(self.ca)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": name}}],
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
        }
        path = self.directory / f"{name}.kubeconfig"
        path.touch(mode=0o600)
        path.write_text(json.dumps(config, indent=2))
        return path

    def kubectl(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [tool("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory / 'kubectl'}"]
        return subprocess.run([*command, *arguments], input=stdin, capture_output=True, text=True, timeout=120)

    def grant(self, user: str, rules: list[Object]) -> None:
        name = "testbed-" + user.replace(":", "-")
        self.api.apply(new(CLUSTER_ROLE, "", name, rules=rules), "testbed").require()
        binding = new(
            (CLUSTER_ROLE[0], "ClusterRoleBinding"),
            "",
            name,
            roleRef={"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
            subjects=[{"kind": "User", "name": user}],
        )
        self.api.apply(binding, "testbed").require()
        last = rules[-1]
        action = {"group": last["apiGroups"][0], "resource": last["resources"][0], "verb": last["verbs"][0]}
        review = new(("authorization.k8s.io/v1", "SubjectAccessReview"), "", "")
        review["spec"] = {"user": user, "resourceAttributes": action}
        wait_for(f"the grant to {user}", lambda: self.api.create(review).require()["status"]["allowed"])

    def namespace(self, name: str) -> str:
        self.api.create(new(NAMESPACE, "", name)).require()
        return name

    def let_collector_run(self) -> None:
        """Returns once the garbage collector has dealt with a deletion made after everything so far."""
        name = f"canary-{secrets.token_hex(4)}"
        owner = self.api.create(new(CONFIG_MAP, "kube-system", name)).require()
        dependent = self.api.create(new(CONFIG_MAP, "kube-system", f"{name}-dependent", [ref(owner)])).require()
        self.api.delete(owner).require()
        self.api.wait_until_gone(dependent)

    def survives(self, obj: Object) -> bool:
        # Twice, as the collector's workers run side by side.
        self.let_collector_run()
        self.let_collector_run()
        reply = self.api.get(obj)
        return reply.ok and "deletionTimestamp" not in reply.body["metadata"]

    def install(self, crds: list[Object]) -> None:
        for crd in crds:
            self.api.create(crd).require()
        for crd in crds:
            spec = crd["spec"]
            kind = (f"{spec['group']}/{spec['versions'][-1]['name']}", spec["names"]["kind"])
            self.api.collection(new(kind, "default", ""))

    def _start(self, stack: contextlib.ExitStack, name: str, flags: dict[str, object]) -> Process:
        command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
        process = Process(command, self.directory / f"{Path(name).name}.log")
        stack.callback(process.stop)
        return process

    def _start_etcd(self, stack: contextlib.ExitStack) -> None:
        clients, peers = f"http://127.0.0.1:{self.etcd_port}", f"http://127.0.0.1:{self.peer_port}"
        flags: dict[str, object] = {
            "data-dir": self.directory / "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": "true",
        }
        self._start(stack, self.etcd, flags)

    def _make_credentials(self) -> None:
        openssl("genrsa", "-out", self.account_key, 2048)
        new_ca = ("req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=clients")
        openssl(*new_ca, "-keyout", self.client_ca_key, "-out", self.client_ca)
        rows = [f"{token},{user},{user}" + ",system:masters" * (user == "admin") for user, token in self.tokens.items()]
        self.token_file.write_text("\n".join(rows))

    def start_api_server(self, stack: contextlib.ExitStack) -> None:
        """Also after a test has stopped it."""
        flags: dict[str, object] = {
            "etcd-servers": f"http://127.0.0.1:{self.etcd_port}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.0.0.0/24",
            "cert-dir": self.directory,
            "client-ca-file": self.client_ca,
            "token-auth-file": self.token_file,
            "authorization-mode": "RBAC",
            "service-account-issuer": self.url,
            "service-account-key-file": self.account_key,
            "service-account-signing-key-file": self.account_key,
            "disable-admission-plugins": "ServiceAccount",
            # As on OpenShift: changing references takes permissions, and a repair must not run into them.
            "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
        }

        def is_ready() -> bool:
            with contextlib.suppress(OSError):
                self.api = Api(self.port, self.ca, self.tokens["admin"])
                return self.api.request("GET", "/readyz").ok
            return False

        self.api_server = self._start(stack, str(OTHER_RELEASE / "kube-apiserver"), flags | self.api_server_flags)
        self.api_server.wait_until(is_ready)

    def _start_controllers(self, stack: contextlib.ExitStack) -> None:
        flags: dict[str, object] = {
            "kubeconfig": self.kubeconfig,
            "leader-elect": "false",
            "secure-port": 0,
            "use-service-account-credentials": "true",
            "controllers": CONTROLLERS,
            "kube-api-qps": 500,
            "kube-api-burst": 500,
        }
        controllers = self._start(stack, str(OTHER_RELEASE / "kube-controller-manager"), flags | self.controller_flags)
        orphan = new(CONFIG_MAP, "kube-system", "canary", [ref(new(CONFIG_MAP, "", "gone"))])
        self.api.create(orphan).require()
        controllers.wait_until(lambda: self.api.get(orphan).code == 404)

    @contextlib.contextmanager
    def running(self, crds: list[Object], controllers: bool = True) -> Iterator["ControlPlane"]:
        with contextlib.ExitStack() as stack:
            self._start_etcd(stack)
            self._make_credentials()
            self.start_api_server(stack)
            # Before the controllers start: the garbage collector looks for new kinds only every 30 s.
            self.install(crds)
            self.grant("ownerguard", GUARD_RULES)
            if controllers:
                self._start_controllers(stack)
            yield self
