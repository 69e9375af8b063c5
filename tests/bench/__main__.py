"""`make bench`. Arguments name the parts to run; it exits 1 if a target or a floor is missed."""

import contextlib
import sys

from testbed.control_plane import ControlPlane
from testbed.crds import minimal_crds
from testbed.processes import scratch_directory
from tests.bench import audit_scale, claims, deletes, figures, growth, peers, recording, replays, trash, writes
from tests.bench.stage import Stage

PARTS = {
    "audit": audit_scale.audit,  # While we are small: a child's peak memory starts at its parent's.
    "yaml": audit_scale.as_yaml,
    "cpu": replays.cpu,
    "peers": peers.peers,
    "latency": replays.latency,
    "policies": replays.policies,
    "padding": growth.padding,
    "memory": growth.memory,
    "history": growth.history,
    "writes": writes.writes,
    "claims": claims.claims,
    "deletes": deletes.deletes,
    "objects": replays.objects,
}
# These make hundreds of CRDs or volumes, which would slow whatever came after, so each has a control plane to itself.
ALONE = {"namespaces": deletes.namespaces, "bursts": claims.bursts, "trash": trash.deleting, "full-trash": trash.full}


@contextlib.contextmanager
def new_stage(controller_flags=None):
    with scratch_directory() as directory, contextlib.ExitStack() as stack:
        plane = ControlPlane(directory, controller_flags=controller_flags)
        yield Stage(stack.enter_context(plane.running(minimal_crds(), controllers=bool(controller_flags))), stack)


chosen = sys.argv[1:] or [*PARTS, *ALONE]
if not set(chosen) <= {*PARTS, *ALONE}:
    sys.exit(f"the parts are: {' '.join([*PARTS, *ALONE])}")
if sharing := [PARTS[part] for part in chosen if part in PARTS]:
    with new_stage() as stage:
        reviews = recording.record(stage)
        for measure in sharing:
            measure(stage, reviews)
for measure in [ALONE[part] for part in chosen if part in ALONE]:
    with new_stage(trash.CONTROLLERS if measure is trash.deleting else None) as stage:
        measure(stage)
sys.exit(f"\nMissed: {'; '.join(figures.MISSED)}" if figures.MISSED else 0)
