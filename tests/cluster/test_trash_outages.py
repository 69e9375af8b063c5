"""The trash while ownerguard is down, broken, switched off or uninstalled."""

from chart import CHART, succeeded
from expect import passes, warns
from installation import CONFIGURATIONS
from protection import is_by_backstop
from trash import HOUR, annotated, with_policy

from testbed.admission_policies import wait_for_admission_policies
from testbed.guard import ownerguard
from testbed.objects import CLUSTER_ROLE, NAMESPACE, new
from testbed.processes import wait_for

PLANE = "trash"
GATE = new(("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"), "", "ownerguard-trash")


def highest(chart, metric):
    return max(pod.gauge(metric) for pod in chart.pods)


def mend(chart):
    succeeded(chart.helm("upgrade", "ownerguard", CHART, "--reuse-values", "--force-conflicts"))
    wait_for_admission_policies(chart.api)


def test_with_the_server_down_the_gate_holds_and_the_commands_work(chart, trash, disks, api, ns):
    earlier = trash.throw_away(disks.create(ns, "earlier"))
    restored, replaced, purged, left = (disks.create(ns, name) for name in ("restored", "replaced", "purged", "left"))
    chart.stop_pods()
    try:
        api.delete(new(NAMESPACE, "", ns)).require()
        assert is_by_backstop(api.patch(earlier.volume, with_policy("Delete")))
        api.wait_until_gone(new(NAMESPACE, "", ns))
        assert disks.are_kept(earlier, restored, replaced, purged, left)
        unknown = {one["claim"] for one in trash.listed(ns) if (one["deletedBy"], one["expiresAt"]) == (None, None)}
        assert unknown == {"restored", "replaced", "purged", "left"}

        assert "labels and annotations are not known" in succeeded(trash.run("restore", "restored", "-n", ns))
        trash.require_restored(restored)
        empty = disks.create(ns, "replaced", labels={"app": "db"})
        succeeded(trash.run("restore", "replaced", "-n", ns, "--replace", "--yes"))
        assert trash.require_restored(replaced)["metadata"]["labels"] == {"app": "db"}
        succeeded(trash.run("purge", "purged", "-n", ns, "--yes"))
        disks.wait_until_erased(purged)
    finally:
        chart.start_pods()
    trash.wait_until_inside(left)
    assert 0 <= trash.kept_for(left) - 72 * HOUR < 60
    wait_for("the empty one's expiry", lambda: trash.record(empty)["expiresAt"])
    assert disks.are_kept(earlier, left, empty)


def test_the_metrics_show_a_server_that_cannot_patch_and_a_gate_that_is_missing(chart, trash, disks, api, ns):
    held = len(trash.listed(None))
    overdue = trash.throw_away(disks.create(ns, "overdue"))
    wait_for("the count", lambda: {pod.gauge("trash_volumes") for pod in chart.pods} == {held + 1})
    assert highest(chart, "trash_bytes") == (held + 1) * 2**30
    role = api.get(new(CLUSTER_ROLE, "", "ownerguard")).require()
    rules = [rule for rule in role["rules"] if rule["resources"] != ["persistentvolumes"] or rule["verbs"] == ["get"]]
    waiting, failures = disks.create(ns, "waiting", labels={"app": "db"}), highest(chart, "trash_failures_total")
    api.patch(role, {"rules": rules}).require()
    try:
        server = api.acting_as(f"system:serviceaccount:{chart.ns}:ownerguard")
        wait_for("the narrower role", lambda: server.patch(waiting.volume, {}, dryRun="All").code == 403)
        api.delete(waiting.claim).require()
        trash.set_expiry(overdue, "2020-01-01T00:00:00Z")
        for metric, least in (("waiting_volumes", 0), ("overdue_volumes", 0), ("failures_total", failures)):
            wait_for(metric, lambda metric=metric, least=least: highest(chart, f"trash_{metric}") > least)
        assert "cannot patch" in chart.logged("trash step failed")[0]["reason"]
        assert disks.are_kept(waiting, overdue)
    finally:
        mend(chart)
    disks.wait_until_erased(overdue)
    wait_for("the labels", lambda: trash.record(waiting).get("deleteSeen"))
    wait_for("calm", lambda: highest(chart, "trash_waiting_volumes") + highest(chart, "trash_overdue_volumes") == 0)

    assert highest(chart, "trash_gate_missing") == 0
    disk = disks.create(ns, "unkept")
    api.delete(GATE).require()
    try:
        assert "with the data" in api.delete(new(NAMESPACE, "", ns), dryRun=["All"]).warnings[0]
        passes(api.delete(disk.claim, dryRun=["All"]))
        assert "DESTROYS it" in succeeded(ownerguard("exposure", "-n", ns, trash.flag))
        assert "the trash is off" in trash.run().stderr
        wait_for("the metric", lambda: highest(chart, "trash_gate_missing") == 1)
    finally:
        mend(chart)
    wait_for("the gate", lambda: highest(chart, "trash_gate_missing") == 0)


def test_while_it_is_switched_off_nothing_is_erased(chart, trash, disks, api, ns):
    due, deleted = trash.throw_away(disks.create(ns, "due")), trash.create(ns, "deleted", "0")

    def switch(value):
        for configuration in CONFIGURATIONS:
            api.patch(configuration, {"metadata": {"annotations": {"ownerguard.dev/off": value}}}).require()

    switch("true")
    try:
        wait_for("the keepers to stop", lambda: highest(chart, "trash_volumes") == 0)
        trash.set_expiry(due, "2020-01-01T00:00:00Z")
        api.delete(deleted.claim).require()
        chart.wait_for_rounds(14)
        assert disks.are_kept(due, deleted)
    finally:
        switch(None)
        chart.wait_until_in_force()
    disks.wait_until_erased(due)


def test_switching_the_trash_off_or_uninstalling_leaves_it_retained(chart, trash, disks, api, ns):
    """The last to use this installation."""
    api.patch(new(NAMESPACE, "", ns), annotated(keep_for="100h")).require()
    kept, erased = trash.throw_away(disks.create(ns, "kept")), disks.create(ns, "erased")
    chart.upgrade(trash={"enabled": False})
    wait_for_admission_policies(api)
    assert api.get(GATE).code == 404
    warns(reply := api.delete(new(NAMESPACE, "", ns), dryRun=["All"]), "delete-loses-data")
    assert "with the data" in reply.warnings[0]
    passes(api.delete(erased.claim))
    disks.wait_until_erased(erased)

    succeeded(chart.helm("upgrade", "ownerguard", CHART, "--reuse-values", "--set=trash.enabled=true"))
    api.get(GATE).require()
    succeeded(chart.helm("uninstall", "ownerguard"))
    assert api.get(GATE).code == 404
    wait_for_admission_policies(api)
    assert trash.volume(kept)["spec"]["persistentVolumeReclaimPolicy"] == "Retain"
    empty = disks.create(ns, "kept")
    succeeded(trash.run("restore", "kept", "-n", ns, "--replace", "--yes"))
    trash.require_restored(kept)
    assert disks.are_kept(empty)
