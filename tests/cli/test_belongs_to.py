"""What an operator deletes by itself, in `impact` and `exposure`."""

import pytest
from commands import names, report
from dumps import bound_claim, dump, dumped, with_uid
from policy_files import kind_of, policy, rule, saved

from testbed.crds import crd
from testbed.guard import ownerguard
from testbed.objects import (
    CLAIM,
    CLICKHOUSE,
    COMPONENT,
    CONFIG_MAP,
    DATABASE,
    INSTANCE_SET,
    KUBEBLOCKS_CLUSTER,
    POSTGRESQL,
    SECRET,
    TENANT,
    XTRADB,
    clickhouse_labels,
    protect,
    ref,
)

SPILO = {"application": "spilo", "cluster-name": "acid"}


@pytest.fixture
def zalando(tmp_path):
    application = dumped(DATABASE, "shop", "app")
    mounts = {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}
    objects = [
        application,
        dumped(POSTGRESQL, "shop", "acid", [ref(application)]),
        dumped(("v1", "Pod"), "shop", "acid-0", labels=SPILO, spec=mounts),
        dumped(SECRET, "shop", "password", labels=SPILO),
        bound_claim("shop", "data", labels=SPILO | protect()),
        bound_claim("shop", "others", labels=SPILO | {"cluster-name": "other"}),
        bound_claim("elsewhere", "namesake", labels=SPILO),
    ]
    return ["-f", dump(tmp_path / "d.json", objects), "-n", "shop"]


@pytest.mark.parametrize("cascade", ["background", "foreground", "orphan"])
def test_impact_shows_what_the_operator_deletes_under_any_cascade(zalando, cascade):
    result = report("impact", "postgresql/acid", *zalando, "--cascade", cascade)
    assert names(result["deleted"]) == {"acid", "acid-0", "password", "data"}
    assert [item["usedBy"] for item in result["deleted"]] == [[]] * 4
    assert "shop/data  [deleted by its operator]" in ownerguard("impact", "postgresql/acid", *zalando).stdout


def test_orphaning_what_owns_the_custom_resource_does_save_the_data(zalando):
    assert "data" in names(report("impact", "database/app", *zalando)["deleted"])
    assert names(report("impact", "database/app", *zalando, "--cascade=orphan")["deleted"]) == {"app"}


@pytest.mark.parametrize("mode", ["off", "audit"])
def test_a_pack_that_is_not_in_force_ties_nothing(zalando, mode):
    result = report("impact", "postgresql/acid", *zalando, f"--mode=zalando-volumes={mode}")
    assert names(result["deleted"]) == {"acid", "password"}


def test_exposure_names_the_custom_resource_and_what_is_above_it(zalando):
    [exposed] = report("exposure", "pvc/data", *zalando)["exposed"]
    assert {root["name"]: root["refused"] for root in exposed["deletedBy"]} == {"data": True, "acid": True, "app": True}


@pytest.mark.parametrize(("wipe", "deleted"), [(True, {"acme", "settings", "data"}), (False, {"acme"})])
def test_a_users_tie_may_test_a_cluster_scoped_owner_and_lead_on_to_references(tmp_path, wipe, deleted):
    tie = kind_of(TENANT) | {"label": "tenant", "deletedWith": [{"path": "spec.wipe", "equals": True}]}
    match = {"when": [{"path": "data.role", "equals": "root"}]}
    file = saved(tmp_path / "p.yaml", policy("tenants", rule(CONFIG_MAP, match, belongsTo=tie)))
    settings = dumped(CONFIG_MAP, "shop", "settings", labels={"tenant": "acme"}, data={"role": "root"})
    objects = [
        dumped(TENANT, "", "acme", spec={"wipe": wipe}),
        settings,
        dumped(CONFIG_MAP, "shop", "notes", labels={"tenant": "acme"}),
        bound_claim("shop", "data", [ref(settings)]),
    ]
    flags = ["-f", dump(tmp_path / "d.json", objects), "--policies", file]
    assert names(report("impact", "tenant/acme", *flags)["deleted"]) == deleted
    [exposed] = report("exposure", *flags)["exposed"]
    assert ("acme" in names(exposed["deletedBy"])) == wipe


@pytest.mark.parametrize(
    ("retention", "cascade", "is_lost"),
    [("Delete", "orphan", True), ("Retain", "background", False), ("Retain", "foreground", True)],
)
def test_kubeblocks_deletes_by_label_and_lets_go_of_what_it_retains(tmp_path, retention, cascade, is_lost):
    labels = {"app.kubernetes.io/managed-by": "kubeblocks", "app.kubernetes.io/instance": "db"}
    labels |= {"apps.kubeblocks.io/component-name": "mysql", "workloads.kubeblocks.io/instance": "db-mysql"}
    cluster = dumped(KUBEBLOCKS_CLUSTER, "shop", "db")
    component = dumped(COMPONENT, "shop", "db-mysql", [ref(cluster)], labels)
    spec = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": retention}}
    instances = dumped(INSTANCE_SET, "shop", "db-mysql", [ref(component)], labels, spec=spec)
    file = dump(
        tmp_path / "d.json", [cluster, component, instances, bound_claim("shop", "data", [ref(instances)], labels)]
    )
    result = report("impact", "cluster/db", "-n", "shop", "-f", file, "--cascade", cascade)
    assert ("data" in names(result["deleted"])) == is_lost
    assert [one["reason"] for one in result["survivors"]] == ([] if is_lost else ["kept by its operator"])


def test_clickhouse_deletes_no_claim_when_its_crd_goes(tmp_path):
    tenant, definition = dumped(TENANT, "", "acme"), with_uid(crd(CLICKHOUSE))
    definition["metadata"]["ownerReferences"] = [ref(tenant)]
    installation = dumped(CLICKHOUSE, "shop", "events")
    claim = bound_claim("shop", "data", labels=clickhouse_labels(installation, "Delete"))
    flags = ["-n", "shop", "-f", dump(tmp_path / "d.json", [tenant, definition, installation, claim])]
    for root in (f"crd/{definition['metadata']['name']}", "tenant/acme"):
        [survivor] = report("impact", root, *flags)["survivors"]
        assert (survivor["name"], survivor["reason"]) == ("data", "kept by its operator")
    assert names(report("exposure", *flags)["exposed"][0]["deletedBy"]) == {"data", "events"}


def test_percona_deletes_secrets_by_name_and_not_by_label(tmp_path):
    database = dumped(XTRADB, "shop", "db", spec={"secretsName": "logins"})
    database["metadata"]["finalizers"] = ["percona.com/delete-pxc-pvc"]
    labels = {"app.kubernetes.io/name": "percona-xtradb-cluster", "app.kubernetes.io/instance": "db"}
    secrets = [dumped(SECRET, "shop", name) for name in ("logins", "internal-db", "db-secrets")]
    flags = [
        "-n",
        "shop",
        "-f",
        dump(tmp_path / "d.json", [database, *secrets, dumped(SECRET, "shop", "tls", [], labels)]),
    ]
    assert names(report("impact", "perconaxtradbcluster/db", *flags)["deleted"]) == {"db", "logins", "internal-db"}
    assert names(report("exposure", "secret/logins", *flags)["exposed"][0]["deletedBy"]) == {"logins", "db"}


def test_a_tie_that_can_never_hold_gets_a_warning(tmp_path):
    tie = rule(CLAIM, {"users": ["someone"]}, belongsTo=kind_of(DATABASE) | {"label": "db"})
    warned = ownerguard("explain", "--policies", saved(tmp_path / "p.yaml", policy("p", tie))).stderr
    assert "p.yaml:" in warned
    assert "belongsTo is about no write" in warned
