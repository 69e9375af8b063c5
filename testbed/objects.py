"""The objects that the demo and the tests write. Each is valid for the operators' real CRDs too."""

from testbed.api import Object

MACHINE = ("cluster.x-k8s.io/v1beta2", "Machine")
MACHINE_POOL = ("cluster.x-k8s.io/v1beta2", "MachinePool")
KUBEADM_CONFIG = ("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfig")
CONTROL_PLANE = ("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane")
CLICKHOUSE = ("clickhouse.altinity.com/v1", "ClickHouseInstallation")
KEEPER = ("clickhouse-keeper.altinity.com/v1", "ClickHouseKeeperInstallation")
CONFIGURATION = ("apps.kubeblocks.io/v1alpha1", "Configuration")
COMPONENT_PARAMETER = ("parameters.kubeblocks.io/v1alpha1", "ComponentParameter")
PARAMETER = ("parameters.kubeblocks.io/v1alpha1", "Parameter")
KUBEBLOCKS_CLUSTER = ("apps.kubeblocks.io/v1", "Cluster")
COMPONENT = ("apps.kubeblocks.io/v1", "Component")
INSTANCE_SET = ("workloads.kubeblocks.io/v1", "InstanceSet")
OPS_REQUEST = ("operations.kubeblocks.io/v1alpha1", "OpsRequest")
PERCONA = ("ps.percona.com/v1", "PerconaServerMySQL")
STORAGE_MODULE = ("storage.dell.com/v1", "ContainerStorageModule")
RABBITMQ = ("rabbitmq.com/v1beta1", "RabbitmqCluster")
KAFKA = ("kafka.strimzi.io/v1", "Kafka")
XTRADB = ("pxc.percona.com/v1", "PerconaXtraDBCluster")
VIRTUAL_MACHINE = ("kubevirt.io/v1", "VirtualMachine")
VIRTUAL_MACHINE_INSTANCE = ("kubevirt.io/v1", "VirtualMachineInstance")  # It has no status subresource.
POSTGRESQL = ("acid.zalan.do/v1", "postgresql")
MONGODB = ("psmdb.percona.com/v1", "PerconaServerMongoDB")
BARE_METAL_HOST = ("metal3.io/v1alpha1", "BareMetalHost")
DATABASE = ("example.com/v1", "Database")
NOTE = ("example.com/v1", "Note")  # It has no status subresource.
TENANT = ("example.com/v1", "Tenant")  # It is cluster-scoped.

CONFIG_MAP = ("v1", "ConfigMap")
SECRET = ("v1", "Secret")
NAMESPACE = ("v1", "Namespace")
CLAIM = ("v1", "PersistentVolumeClaim")
VOLUME = ("v1", "PersistentVolume")
CLUSTER_ROLE = ("rbac.authorization.k8s.io/v1", "ClusterRole")


def new(
    kind: tuple[str, str],
    namespace: str,
    name: str,
    owners: list[Object] | None = None,
    labels: Object | None = None,
    **fields: object,
) -> Object:
    metadata = {"name": name, "namespace": namespace, "ownerReferences": owners, "labels": labels}
    return {"apiVersion": kind[0], "kind": kind[1], "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def ref(owner: Object, **changes: object) -> Object:
    """A controller reference, unless `changes` say otherwise."""
    metadata = owner["metadata"]
    target = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"]}
    return {**target, "uid": metadata.get("uid", "00000000-dead-dead-dead-000000000000"), "controller": True, **changes}


def owners_of(obj: Object) -> list[Object]:
    return list(obj["metadata"].get("ownerReferences", []))


def owned_by(*owners: Object) -> Object:
    """A merge patch."""
    return {"metadata": {"ownerReferences": list(owners)}}


def machine(namespace: str, name: str) -> Object:
    infrastructure = {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "DockerMachine", "name": name}
    spec = {"clusterName": "c", "bootstrap": {"dataSecretName": name}, "infrastructureRef": infrastructure}
    return new(MACHINE, namespace, name, spec=spec)


def kubeadm_config(namespace: str, name: str, owners: list[Object] | None = None) -> Object:
    return new(KUBEADM_CONFIG, namespace, name, owners, spec={"format": "cloud-config"})


def bootstrap_secret(namespace: str, name: str, owners: list[Object]) -> Object:
    return new(SECRET, namespace, name, owners, type="cluster.x-k8s.io/secret", data={"value": "Ym9vdHN0cmFw"})


def volume(namespace: str, name: str, owners: list[Object] | None = None, labels: Object | None = None) -> Object:
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return new(CLAIM, namespace, name, owners, labels, spec=spec)


def bind(claim: Object, reclaim_policy: str = "Delete") -> Object:
    """Names a volume in the claim, and returns that volume."""
    metadata = claim["metadata"]
    claim["spec"]["volumeName"] = f"{metadata['namespace']}-{metadata['name']}"
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "persistentVolumeReclaimPolicy": reclaim_policy,
        "csi": {"driver": "example.com", "volumeHandle": "disk"},
        "claimRef": {"namespace": metadata["namespace"], "name": metadata["name"]},
    }
    return new(VOLUME, "", claim["spec"]["volumeName"], spec=spec)


def protect(value: str | None = "true") -> dict[str, str | None]:
    """Labels. In a merge patch, None removes it."""
    return {"ownerguard.dev/protect": value}


def clickhouse_labels(installation: Object, reclaim_policy: str = "") -> dict[str, str]:
    prefix = installation["apiVersion"].split("/")[0]
    name_key = "chi" if installation["kind"] == CLICKHOUSE[1] else "chk"
    labels = {"app": "chop", name_key: installation["metadata"]["name"], "reclaimPolicy": reclaim_policy}
    return {f"{prefix}/{key}": value for key, value in labels.items() if value}


def kubeblocks_owner(kind: tuple[str, str], namespace: str) -> Object:
    """A Configuration or a ComponentParameter."""
    cluster_key = "clusterRef" if kind == CONFIGURATION else "clusterName"
    return new(kind, namespace, "shop-mysql", spec={cluster_key: "shop", "componentName": "mysql"})


def kubeblocks_config_map(namespace: str, owners: list[Object]) -> Object:
    labels = {
        "config.kubeblocks.io/config-spec": "mysql-config",
        "app.kubernetes.io/instance": "shop",
        "apps.kubeblocks.io/component-name": "mysql",
    }
    return new(CONFIG_MAP, namespace, "shop-mysql-config", owners, labels)


def condition(kind: str, status: str = "True", time: str = "2026-01-01T10:00:00Z") -> Object:
    return {"type": kind, "status": status, "reason": kind, "message": "", "lastTransitionTime": time}


def pod_counts(available: object, desired: object) -> Object:
    return {"available": str(available), "desired": str(desired), "failed": "0"}
