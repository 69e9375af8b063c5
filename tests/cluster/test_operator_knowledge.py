"""`belongsTo`, `learn` and the notices about operators' habits, on a real API server."""

import pytest
from commands import found, names, report
from expect import passes, refused, warns
from policy_files import kind_of, policy, rule
from protection import bound, label, stored, try_delete
from workloads import pod, workload

from testbed.guard import ownerguard
from testbed.objects import (
    CLAIM,
    CONFIG_MAP,
    DATABASE,
    MONGODB,
    POSTGRESQL,
    SECRET,
    new,
    owned_by,
    protect,
    ref,
    volume,
)

SPILO = {"application": "spilo", "cluster-name": "acid"}
PERCONA = {"app.kubernetes.io/name": "percona-server-mongodb", "app.kubernetes.io/instance": "db"}


def finalizers(*names):
    return {"metadata": {"finalizers": list(names)}}


@pytest.mark.parametrize("others", [0, 20])
def test_the_refusal_comes_at_the_custom_resource_and_above_it(guard, plane, api, ns, owner, others):
    database = stored(api, new(POSTGRESQL, ns, "acid", [ref(owner)]))
    for number in range(others):
        stored(api, volume(ns, f"other-{number}"))
    passes(try_delete(api, database))
    claim = bound(api, ns, "data", labels=SPILO)
    warns(try_delete(api, database, "Orphan"), "delete-loses-data")
    label(api, claim).require()
    assert "--cascade=orphan" not in refused(try_delete(api, database, "Orphan"), "protected")
    passes(try_delete(api, owner, "Orphan"))
    if not others:
        assert 'Database "orders" -> postgresql "acid" -> Pers' in refused(try_delete(api, owner), "protected")
    passes(try_delete(api, stored(api, new(POSTGRESQL, ns, "other"))))
    live = ["-n", ns, "--kubeconfig", plane.kubeconfig]
    assert report("impact", "postgresql/acid", *live)["volumes"][0]["dataLost"]
    assert {"acid", "orders"} < names(report("exposure", "pvc/data", *live)["exposed"][0]["deletedBy"])


def test_a_finalizer_decides_and_a_claim_that_it_waits_for_is_held(guard, plane, api, exempt, ns, owner):
    database = stored(api, new(MONGODB, ns, "db", [ref(owner)]))
    claim = stored(api, volume(ns, "data", labels=PERCONA | protect()))
    passes(try_delete(api, owner))
    api.patch(database, finalizers("percona.com/delete-psmdb-pvc")).require()
    refused(try_delete(api, database), "protected")
    refused(try_delete(api, owner), "protected")
    live = ["-n", ns, "--kubeconfig", plane.kubeconfig]
    assert "data" in names(report("impact", "database/orders", *live)["deleted"])
    exempt.delete(database).require()
    assert names(report("exposure", "--held", *live, code=1)["exposed"]) == {"data"}
    assert "has been waiting" in label(api, claim, "false").warnings[0]


def test_a_tie_in_the_middle_of_a_chain_is_followed(guard, api, ns):
    database = stored(api, new(POSTGRESQL, ns, "acid"))
    pods = workload("StatefulSet", ns, "acid", replicas=0)
    pods["metadata"]["labels"] = SPILO
    stored(api, volume(ns, "data", [ref(stored(api, pods))], protect()))
    assert '-> StatefulSet "acid" ->' in refused(try_delete(api, database), "protected")


def test_an_operator_clears_up_mounted_claims_in_silence_once_their_owner_has_gone(guard, api, ns):
    database, claim = stored(api, new(POSTGRESQL, ns, "acid")), bound(api, ns, "data", labels=SPILO)
    user = pod(ns, "acid-0")
    user["spec"] = user["spec"] | {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}
    stored(api, user)
    warns(try_delete(api, claim), "delete-loses-data")
    warns(api.delete(database), "delete-loses-data")
    passes(try_delete(api, claim))


def test_a_reference_that_undoes_an_orphaning_gets_a_notice(guard, plane, api, ns, owner):
    dependent = api.create(new(CONFIG_MAP, ns, "settings", [ref(owner)])).require()
    api.patch(owner, finalizers("example.com/cleanup")).require()
    api.delete(owner, propagationPolicy="Orphan").require()
    assert plane.survives(dependent)
    api.catch_up(owner)
    warns(api.patch(dependent, owned_by(ref(owner))), "owner-terminating")
    passes(api.create(new(CONFIG_MAP, ns, "final-backup", [ref(owner)])))


def test_a_live_audit_finds_an_unused_claim_and_an_unobserved_generation(unguarded, plane, api, ns):
    owner = api.create(new(DATABASE, ns, "orders", spec={"size": 1})).require()
    bound(api, ns, "leftover", labels=SPILO)
    bound(api, ns, "data-db-0")
    template = {"metadata": {"name": "data"}, "spec": volume(ns, "data")["spec"]}
    api.create(workload("StatefulSet", ns, "db", replicas=0, volumeClaimTemplates=[template])).require()
    api.patch(owner, {"status": {"observedGeneration": 1}}, "status").require()
    entries = api.patch(owner, {"spec": {"size": 2}}).require()["metadata"]["managedFields"]
    audit = ["audit", "-n", ns, "--kubeconfig", plane.kubeconfig]
    [finding] = report(*audit, code=0)["findings"]
    assert (finding["name"], 'postgresql "acid" is gone' in finding["message"]) == ("leftover", True)
    aged = [entry | {"time": "2020-01-01T00:00:00Z"} for entry in entries]
    # The API server drops a write that changes nothing but these times.
    api.patch(owner, {"metadata": {"managedFields": aged, "labels": {"a": "b"}}}, fieldManager="other").require()
    assert ("orders", "status-generation-unobserved", "warn") in found(report(*audit, code=0))


def test_what_is_learned_from_a_cluster_then_guards_it(cluster, plane, api, ns, tmp_path):
    for name in ("a", "b", "c"):
        database = api.create(new(DATABASE, ns, name)).require()
        api.create(new(SECRET, ns, name, [ref(database)], {"example.com/database": name})).require()
    file = tmp_path / "learned.yaml"
    file.write_text(ownerguard("learn", "-n", ns, "--kubeconfig", plane.guard_kubeconfig).stdout)
    cluster.guarded("--policies", file)
    labels = {"example.com/database": "c"}
    passes(api.create(new(SECRET, ns, "right", [ref(database)], labels)))
    stranger = api.create(new(CONFIG_MAP, ns, "stranger")).require()
    warns(api.create(new(SECRET, ns, "wrong", [ref(stranger)], labels)), "learned-example-com")


def test_the_packs_take_nothing_from_the_exact_conditions_of_users_policies(under, api, ns):
    def mine(number):
        match = {"selector": {"matchLabels": {"team": f"t{number}"}}}
        return policy(f"p{number}", rule(CLAIM, match, forbid=[kind_of(DATABASE)]))

    guard = under(*map(mine, range(25)))
    before = guard.count("reviews")
    passes(api.create(volume(ns, "data", labels={"team": "t24"})))
    passes(api.create(new(SECRET, ns, "key", labels={"team": "t24"})))
    assert guard.count("reviews") == before
