"""Claims, whose owners are always read afresh: what one costs, and whether any slips through in a burst."""

import time

from testbed.api import create_at_once
from testbed.crds import crd
from testbed.objects import CLICKHOUSE, DATABASE, new, ref, volume
from testbed.processes import wait_for
from tests.bench.figures import heading, ratio, row, spread, verdict
from tests.bench.recording import LABELS
from tests.bench.writes import NUMBERS, WRITES, interleave

STATEFUL_SET = ("apps/v1", "StatefulSet")


def claiming(api, ns, kind):
    template = {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "main", "image": "postgres"}]}}
    owner = api.create(
        new(kind, ns, "owner", spec={"selector": {"matchLabels": LABELS}, "template": template})
    ).require()
    return lambda: api.create(volume(ns, f"v{next(NUMBERS)}", [ref(owner)]))


def claims(stage, _reviews):
    api, guard = stage.api, stage.ours.guard
    ours, nobody = map(stage.plane.namespace, ("claims", "unguarded-claims"))
    heading(
        "Creating a claim with an owner: p50, in ms", "owner", "read by", "ownerguard", "no webhook", "ratio", "target"
    )
    with stage.registered(ours, stage.ours.port):
        orphan = volume(ours, "orphan", [ref(new(DATABASE, ours, "gone"))])
        wait_for("the webhooks", lambda: api.create(orphan, dryRun="All").code == 403)
        for kind, verb, writes, target in [
            (STATEFUL_SET, "get", WRITES, 3),
            (CLICKHOUSE, "get", WRITES, 3),
            (DATABASE, "list", 20, None),
        ]:
            before = guard.count("lookups", answer="present")
            sides = list(interleave({ns: claiming(api, ns, kind) for ns in (ours, nobody)}, writes))
            assert guard.count("lookups", answer="present") - before >= writes
            row(
                kind[1],
                verb,
                *(spread(side, 1e3) for side in sides),
                *ratio(f"claim of a {kind[1]}", *sides, at_most=target),
            )


def bursts(stage):
    heading(
        "Claims with dead owners, under the default timeout", "owners", "clients", "sent", "stored", "seconds", "target"
    )
    groups = [(f"g{number}.example.com/v1", "Thing") for number in range(500)]
    for number, (name, kinds, clients) in enumerate(
        [
            ("StatefulSets, read by get", [STATEFUL_SET] * 1000, 500),
            ("Databases, read by list", [DATABASE] * 1000, 500),
            ("one in each of 500 API groups", groups, 20),
        ]
    ):
        if kinds is groups:
            stage.plane.install([crd(kind) for kind in groups])
        ns = stage.plane.namespace(f"burst-{number}")
        sent = [volume(ns, f"v{n}", [ref(new(kind, ns, f"gone-{n}"))]) for n, kind in enumerate(kinds)]
        with stage.guard(ns).guard.registered(stage.plane, "Ignore", "--timeout=2"):
            began = time.perf_counter()
            codes = [reply.code for reply in create_at_once(stage.api, sent, clients)]
            seconds = time.perf_counter() - began
        assert set(codes) <= {201, 403}, set(codes)
        row(
            name,
            str(clients),
            f"{len(sent):,}",
            str(codes.count(201)),
            f"{seconds:.1f}",
            verdict(name, 201 not in codes, "none stored"),
        )
