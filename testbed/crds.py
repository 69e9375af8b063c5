"""Minimal CRDs that accept any content, in place of the operators' own."""

from testbed import objects
from testbed.api import Object

KINDS = [
    objects.MACHINE,
    objects.MACHINE_POOL,
    objects.KUBEADM_CONFIG,
    objects.CONTROL_PLANE,
    objects.CLICKHOUSE,
    objects.KEEPER,
    objects.CONFIGURATION,
    objects.COMPONENT_PARAMETER,
    objects.PARAMETER,
    objects.KUBEBLOCKS_CLUSTER,
    objects.COMPONENT,
    objects.INSTANCE_SET,
    objects.OPS_REQUEST,
    objects.PERCONA,
    objects.STORAGE_MODULE,
    objects.RABBITMQ,
    objects.KAFKA,
    objects.XTRADB,
    objects.VIRTUAL_MACHINE,
    objects.POSTGRESQL,
    objects.BARE_METAL_HOST,
    objects.DATABASE,
    objects.MONGODB,
    ("ceph.rook.io/v1", "CephCluster"),
    ("cluster.x-k8s.io/v1beta2", "MachineSet"),
    ("elasticsearch.k8s.elastic.co/v1", "Elasticsearch"),
    ("k8s.mariadb.com/v1alpha1", "MariaDB"),
    ("k8s.mariadb.com/v1alpha1", "MaxScale"),
    ("kafka.strimzi.io/v1", "KafkaNodePool"),
    ("monitoring.coreos.com/v1", "Prometheus"),
    ("postgres-operator.crunchydata.com/v1", "PostgresCluster"),
    ("postgresql.cnpg.io/v1", "Cluster"),
]


def crd(kind: tuple[str, str], status: bool = True, scope: str = "Namespaced") -> Object:
    group, version = kind[0].split("/")
    plural = kind[1].lower() + "s"
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if status else {},
    }
    spec = {"group": group, "scope": scope, "names": {"kind": kind[1], "plural": plural}, "versions": [served]}
    return objects.new(("apiextensions.k8s.io/v1", "CustomResourceDefinition"), "", f"{plural}.{group}", spec=spec)


def minimal_crds() -> list[Object]:
    statusless = [crd(kind, status=False) for kind in (objects.NOTE, objects.VIRTUAL_MACHINE_INSTANCE)]
    return [*map(crd, KINDS), *statusless, crd(objects.TENANT, scope="Cluster")]
