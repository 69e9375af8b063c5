"""Built-in kinds for Kubernetes' own controllers to work on. No kubelet runs, so Pods stay pending."""

from protection import stored

from testbed.objects import CLAIM, new, volume
from testbed.processes import wait_for

POD_SPEC = {"containers": [{"name": "main", "image": "none"}]}


def pod(ns, name):
    return new(("v1", "Pod"), ns, name, spec=POD_SPEC)


def workload(kind, ns, name, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": POD_SPEC}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return new(("apps/v1", kind), ns, name, spec=spec)


def stateful_set_with_claims(ns, replicas, **retention):
    template = {"metadata": {"name": "data"}, "spec": volume(ns, "")["spec"]}
    return workload(
        "StatefulSet",
        ns,
        "db",
        replicas=replicas,
        podManagementPolicy="Parallel",
        volumeClaimTemplates=[template],
        persistentVolumeClaimRetentionPolicy=retention,
    )


def running_set(disks, ns, replicas=3, **retention):
    stateful_set = stateful_set_with_claims(ns, replicas, **({"whenScaled": "Delete"} | retention))
    stateful_set["spec"]["volumeClaimTemplates"][0]["spec"] = disks.claim(ns, "")["spec"]
    stateful_set = stored(disks.api, stateful_set)
    made = [disks.fill(new(CLAIM, ns, f"data-db-{number}")) for number in range(replicas)]
    wait_for("the pods", lambda: len(listed(disks.api, ("v1", "Pod"), ns)) == replicas)
    return stateful_set, made


def scale(api, stateful_set, replicas, subresource="scale"):
    return api.patch(stateful_set, {"spec": {"replicas": replicas}}, subresource)


def listed(api, kind, ns):
    return api.request("GET", api.collection(new(kind, ns, ""))).require()["items"]
