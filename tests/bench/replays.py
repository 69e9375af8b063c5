"""What a review costs the server, measured by sending it recorded ones."""

import json

import yaml

from testbed.guard import ownerguard
from testbed.objects import CONFIG_MAP, DATABASE, new, ref
from testbed.processes import wait_for
from tests.bench.figures import alternate, heading, ratio, reached, row, spread

ROUNDS = 5
# These need a fresh read from the API server, whatever is cached.
UNCACHED = ("denial, dead owner", "repair")
# For each review: the floor, and the aim.
AGAINST_GO = {
    "mix of the next three": (1.6, 3),
    "owner change": (1.9, None),
    "status write": (1.9, None),
    "denial, stale status": (1.4, None),
    "denial, dead owner": (0.5, 1.2),
    "repair": (0.5, 1.2),
    "owner change, medium": (8, None),
    "status write, large": (9, None),
}


def small_and_cached(reviews):
    return [reviews[name] for name in ("owner change", "status write", "denial, stale status")]


def compare(targets, reviews, figure, **options):
    sides = {name: lambda target=target: target.load(reviews, **options)[figure] for name, target in targets.items()}
    return alternate(ROUNDS, sides).values()


def cpu(stage, reviews):
    columns = ("ownerguard", "baseline", "no handler", "baseline / ownerguard", "floor", "aim")
    heading("CPU for one review, in µs", "review", "KB", *columns)
    targets = {"ours": stage.ours, "baseline": stage.baseline, "idle": stage.idle}
    for name, samples in (
        {"mix of the next three": small_and_cached(reviews)} | {n: [r] for n, r in reviews.items()}
    ).items():
        size = sum(review.file.stat().st_size for review in samples) / len(samples)
        ours, baseline, idle = compare(targets, samples, "cpu")
        cells = reached(name, baseline, ours, *AGAINST_GO[name])
        row(name, f"{size / 1000:,.0f}", *(spread(side, 1e6) for side in (ours, baseline, idle)), *cells)


def latency(stage, reviews):
    heading("p99, in ms", "reviews", "connections", "ownerguard", "baseline", "ownerguard / baseline", "target")
    targets = {"ours": stage.ours, "baseline": stage.baseline}
    cases = [("mix", small_and_cached(reviews), connections, 1.0) for connections in (1, 16, 256)]
    for name, samples, connections, target in [*cases, ("fresh reads", [reviews[n] for n in UNCACHED], 16, None)]:
        ours, baseline = compare(targets, samples, "p99", connections=connections)
        cells = ratio(f"p99 at {connections}", ours, baseline, at_most=target)
        row(name, str(connections), spread(ours, 1e3), spread(baseline, 1e3), *cells)


def policy(number):
    """A fifth of them are for ConfigMaps and a fifth for Databases, the two kinds that are reviewed."""
    selector = {"matchLabels": {"app.kubernetes.io/managed-by": f"operator-{number}"}}
    kind = ["ConfigMap", "Database", "Secret", "PersistentVolumeClaim", "Service"][number % 5]
    match = {"kinds": [{"group": "example.com" if kind == "Database" else "", "kind": kind}], "selector": selector}
    is_status = kind == "Database"
    clause = (
        {"require": [{"path": "status.ready", "atMost": {"path": "spec.replicas"}}]}
        if is_status
        else {"forbid": [{"group": "", "kind": "ConfigMap"}]}
    )
    spec = {"mode": "deny", "rules": [{"match": match} | clause]}
    return new(("ownerguard.dev/v1", "StatusPolicy" if is_status else "OwnerPolicy"), "", f"policy-{number}", spec=spec)


def policies(stage, reviews):
    heading("Many policies: CPU for one review, in µs", "500", "10", "500 / 10", "target")
    api, ns, targets = stage.api, stage.plane.namespace("policies"), {}
    for count in (500, 10):
        file = stage.directory / f"{count}.yaml"
        file.write_text("\n---\n".join(json.dumps(policy(number)) for number in range(count)))
        targets[count] = stage.guard(f"policies-{count}", f"--policies={file}")
        owner = api.create(new(CONFIG_MAP, ns, f"owner-{count}")).require()
        labels = {"app.kubernetes.io/managed-by": f"operator-{count - 5}"}
        with targets[count].guard.registered(stage.plane, "Fail"):
            assert f"policy-{count - 5}" in api.create(new(CONFIG_MAP, ns, "bad", [ref(owner)], labels)).message
            api.create(new(DATABASE, ns, f"good-{count}", [ref(owner)], labels)).require()
    many, few = compare(targets, small_and_cached(reviews), "cpu")
    row(spread(many, 1e6), spread(few, 1e6), *ratio("500 policies", many, few, at_most=1.2))


def objects(stage, reviews):
    heading("500 policies as objects: CPU for one review, in µs", "objects", "files", "objects / files", "target")
    documents = [policy(number) for number in range(500)]
    file = stage.directory / "as-files.yaml"
    file.write_text("\n---\n".join(map(json.dumps, documents)))
    definitions = list(yaml.safe_load_all(ownerguard("manifests", "--crds").stdout))
    stage.plane.install(definitions)
    for document in documents:
        stage.api.create(document).require()
    # The other side may not list them.
    stage.plane.grant("nobody", [{"apiGroups": ["", "example.com"], "resources": ["*"], "verbs": ["list"]}])
    blind = stage.plane.write_kubeconfig("nobody", {"token": stage.plane.tokens["nobody"]})
    targets = {"objects": stage.guard("objects"), "files": stage.guard("files", f"--policies={file}", kubeconfig=blind)}
    for target in targets.values():
        assert "policy-" in target.guard.logged("serving")[0]["policies"]
    # By kind and name, this one is the last to get its status.
    wait_for("the statuses", lambda: "status" in stage.api.get(policy(96)).body, 120)
    as_objects, as_files = compare(targets, small_and_cached(reviews), "cpu")
    row(spread(as_objects, 1e6), spread(as_files, 1e6), *ratio("policy objects", as_objects, as_files, at_most=1.05))
    for definition in definitions:
        stage.api.delete(definition).require()
