"""`make bench`. Arguments name the parts to run; it exits 1 if a target is missed."""

import contextlib
import sys

from testbed.control_plane import ControlPlane
from testbed.crds import minimal_crds
from testbed.processes import scratch_directory
from tests.bench import audit_scale, claims, deletes, figures, growth, recording, replays, writes
from tests.bench.stage import Stage

PARTS = {
    "audit": audit_scale.audit,  # While we are small: a child's peak memory starts at its parent's.
    "cpu": replays.cpu,
    "latency": replays.latency,
    "policies": replays.policies,
    "padding": growth.padding,
    "memory": growth.memory,
    "writes": writes.writes,
    "claims": claims.claims,
    "deletes": deletes.deletes,
    # Last, as they leave hundreds of CRDs behind.
    "namespaces": deletes.namespaces,
    "bursts": claims.bursts,
}

chosen = sys.argv[1:] or list(PARTS)
if not set(chosen) <= set(PARTS):
    sys.exit(f"the parts are: {' '.join(PARTS)}")
with scratch_directory() as directory, contextlib.ExitStack() as stack:
    stage = Stage(stack.enter_context(ControlPlane(directory).running(minimal_crds(), controllers=False)), stack)
    reviews = recording.record(stage)
    for part in chosen:
        PARTS[part](stage, reviews)
sys.exit(f"\nMissed: {'; '.join(figures.MISSED)}" if figures.MISSED else 0)
