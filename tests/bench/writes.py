"""What a client feels: the time of a write through a real API server."""

import contextlib
import itertools
import random
import statistics
import time

from testbed.objects import CONFIG_MAP, DATABASE, new, ref
from testbed.processes import wait_for
from tests.bench.figures import heading, ratio, row, spread
from tests.bench.recording import LABELS, database_status, settings

ROUNDS, WRITES = 5, 300
NUMBERS = itertools.count()


def interleave(sides, writes=WRITES):
    """Each side's p50 in each round. Single writes alternate, as an API server's speed drifts by more than we add."""
    order = random.Random(1)
    medians = {name: [] for name in sides}
    for _ in range(ROUNDS):
        times = {name: [] for name in sides}
        for _ in range(writes):
            for name in order.sample(list(sides), len(sides)):
                began = time.perf_counter()
                reply = sides[name]()
                times[name].append(time.perf_counter() - began)
                assert reply.ok and not reply.warnings, reply
        for name in sides:
            medians[name].append(statistics.median(times[name]))
    return medians.values()


def creating(api, ns, owners):
    stored = itertools.cycle([api.create(new(DATABASE, ns, f"d{next(NUMBERS)}")).require() for _ in range(owners)])
    data = settings(1800)
    return lambda: api.create(new(CONFIG_MAP, ns, f"c{next(NUMBERS)}", [ref(next(stored))], LABELS, data=data))


def patching(api, obj, change, subresource=""):
    path, turns = api.path(api.create(obj).require(), subresource), itertools.count()
    return lambda: api.request("PATCH", path, change(next(turns)), "merge-patch+json")


def patching_status(api, ns):
    """With a count, since two statuses in turn are a write loop."""
    database = new(DATABASE, ns, "status", labels=LABELS, spec=settings(450))
    return patching(api, database, lambda n: {"status": database_status(1, n % 2 == 0) | {"backups": n}}, "status")


def annotating(api, ns, kind):
    pod = {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "main", "image": "postgres"}]}}
    deployment = {"spec": {"selector": {"matchLabels": LABELS}, "template": pod}}
    obj = new(kind, ns, "plain", labels=LABELS, **({"data": {"a": "b"}} if kind == CONFIG_MAP else deployment))
    return patching(api, obj, lambda turn: {"metadata": {"annotations": {"turn": str(turn)}}})


def writes(stage, _reviews):
    api, guard = stage.api, stage.ours.guard
    ours, baseline, never, nobody = map(stage.plane.namespace, ("ours", "baseline", "never", "nobody"))
    with contextlib.ExitStack() as stack:
        stack.enter_context(stage.registered(baseline, stage.baseline.port))
        stack.enter_context(stage.registered(never, stage.ours.port, "false"))
        stack.enter_context(stage.registered(ours, stage.ours.port))
        orphan = new(CONFIG_MAP, ours, "orphan", [ref(new(DATABASE, ours, "gone"))])
        wait_for("the webhooks", lambda: api.create(orphan, dryRun="All").code == 403)

        columns = ("ownerguard", "baseline", "no webhook", "ownerguard / baseline", "target")
        heading("Write p50, in ms", "write", *columns)
        for name, make, target in [
            ("create, owner cached", lambda ns: creating(api, ns, 1), 1.0),
            ("status patch", lambda ns: patching_status(api, ns), 1.0),
            ("create, owner not cached", lambda ns: creating(api, ns, ROUNDS * WRITES if ns == ours else 1), None),
        ]:
            before = guard.count("reviews")
            sides = list(interleave({ns: make(ns) for ns in (ours, baseline, nobody)}))
            assert guard.count("reviews") - before >= ROUNDS * WRITES
            row(name, *(spread(side, 1e3) for side in sides), *ratio(name, *sides[:2], at_most=target))

        columns = ("ownerguard", "conditions `false`", "no webhook", "ownerguard / `false`", "target")
        heading("Write p50 where nothing matches, in ms", "annotating", *columns)
        for kind in (CONFIG_MAP, ("apps/v1", "Deployment")):
            patches = {ns: annotating(api, ns, kind) for ns in (ours, never, nobody)}
            before = guard.count("reviews")
            sides = list(interleave(patches))
            assert guard.count("reviews") == before
            row(f"a {kind[1]}", *(spread(side, 1e3) for side in sides), *ratio(kind[1], *sides[:2], at_most=1.05))
