"""What protection adds to a DELETE."""

import contextlib
import time

from testbed.crds import crd
from testbed.objects import CONFIG_MAP, DATABASE, NAMESPACE, new, protect, ref, volume
from testbed.processes import wait_for
from tests.bench.figures import heading, ratio, row, spread, verdict
from tests.bench.recording import LABELS
from tests.bench.writes import ROUNDS, interleave

DELETES = 150


def deleting(api, ns):
    stored = iter(
        [
            api.create(new(CONFIG_MAP, ns, f"c{n}", labels=LABELS, data={"a": "b"})).require()
            for n in range(ROUNDS * DELETES)
        ]
    )
    return lambda: api.delete(next(stored))


def with_claims(stage, ns, owners, claims_each):
    """Returns the last owner. One of its claims is protected."""
    api = stage.api
    stage.plane.namespace(ns)
    for number in range(owners):
        owner = api.create(new(DATABASE, ns, f"d{number}")).require()
        for index in range(claims_each):
            api.create(
                volume(
                    ns,
                    f"v{number}-{index}",
                    [ref(owner)],
                    LABELS | (protect() if index == 0 and number == owners - 1 else {}),
                )
            ).require()
    return owner


def deletes(stage, _reviews):
    ours = stage.guard("deletes")  # A new server, so that its memory shows these alone.
    api, guard = stage.api, ours.guard
    owners = {
        "few-claims": with_claims(stage, "few-claims", 1, 3),
        "many-claims": with_claims(stage, "many-claims", 500, 4),
    }
    sides = {ns: deleting(api, ns) for ns in [*owners, stage.plane.namespace("unguarded-deletes")]}
    with contextlib.ExitStack() as stack:
        for ns, owner in owners.items():
            stack.enter_context(stage.registered(ns, ours.port, ca=ours.ca))
            wait_for("the refusal", lambda owner=owner: api.delete(owner, dryRun=["All"]).code == 403)
        before = guard.count("reviews")
        few, many, unguarded = interleave(sides, DELETES)
        assert guard.count("reviews") - before == 2 * ROUNDS * DELETES
    heading("An unrelated DELETE: p50, in ms", "claims in its namespace", "ownerguard", "against", "ratio", "target")
    row("3", spread(few, 1e3), f"no webhook: {spread(unguarded, 1e3)}", *ratio("DELETE", few, unguarded, at_most=2.5))
    row("2,000", spread(many, 1e3), "the row above", *ratio("DELETE among claims", many, few, at_most=2))
    heading("Resident memory after those, in MB", "memory", "target")
    time.sleep(11)  # The server gives free memory back every ten seconds.
    row(f"{ours.megabytes():.1f}", "none")


def namespaces(stage):
    api = stage.api
    kinds = [(f"n{number // 10}.example.com/v1", f"Kind{number}") for number in range(300)]
    stage.plane.install([crd(kind) for kind in kinds])
    ns = stage.plane.namespace("last-kind")
    # The first request for a kind starts its cache. In a cluster, the garbage collector has long made that one.
    for kind in kinds:
        path = api.collection(new(kind, ns, ""))
        wait_for("the cache", lambda path=path: api.request("GET", path, resourceVersion="0").ok)
    api.create(new(("n29.example.com/v1", "Kind299"), ns, "kept", labels=protect())).require()
    times = []
    with stage.guard(ns).guard.registered(stage.plane, "Ignore", "--timeout=2"):
        for _ in range(1 + ROUNDS):
            began = time.perf_counter()
            reply = api.delete(new(NAMESPACE, "", ns), dryRun=["All"])
            times.append((time.perf_counter() - began, reply.code == 403))
    heading("A Namespace DELETE with 300 CRDs, in ms", "first", "later", "target")
    row(
        f"{times[0][0] * 1e3:.0f}",
        spread([seconds for seconds, _ in times[1:]], 1e3),
        verdict("Namespace DELETE", all(was_refused for _, was_refused in times), "refused within the 2 s timeout"),
    )
