"""Built-in kinds for Kubernetes' own controllers to work on. No kubelet runs, so Pods stay pending."""

from testbed.objects import new, volume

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


def listed(api, kind, ns):
    return api.request("GET", api.collection(new(kind, ns, ""))).require()["items"]
