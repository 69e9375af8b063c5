"""What a user would pick instead, at one job that all can do: a ConfigMap's controller must be a Database."""

import dataclasses
import json
from pathlib import Path

from testbed.objects import machine, new, ref
from testbed.processes import free_ports, tool
from tests.bench.figures import alternate, heading, reached, row, spread
from tests.bench.replays import ROUNDS
from tests.bench.stage import Review

RULE = {
    "match": {"kinds": [{"group": "", "kind": "ConfigMap"}]},
    "onlyControllers": [{"group": "example.com", "kind": "Database"}],
}
# For each peer and answer: the floor, and the aim.
TARGETS = {
    ("OPA", "allowed"): (5.5, 10),
    ("OPA", "denied"): (4.4, 8),
    ("controller-runtime", "allowed"): (5, 5),
    ("controller-runtime", "denied"): (4, 5),
}


def start_opa(stage):
    [port], certificates = free_ports(1), stage.ours.ca.parent
    # Without the second flag it calls home, and without the third it logs every request.
    command = [tool("opa"), "run", "--server", "--skip-version-check", "--log-level=error"]
    command += [f"--addr=https://127.0.0.1:{port}", str(Path(__file__).with_name("only_databases.rego"))]
    command += [f"--tls-cert-file={certificates / 'tls.crt'}", f"--tls-private-key-file={certificates / 'tls.key'}"]
    return stage.start("opa", command, port)


def peers(stage, reviews):
    heading(
        "Peers: CPU for one review, in µs", "peer", "answer", "ownerguard", "peer", "peer / ownerguard", "floor", "aim"
    )
    policy = new(("ownerguard.dev/v1", "OwnerPolicy"), "", "only-databases", spec={"mode": "deny", "rules": [RULE]})
    (stage.directory / "peer.yaml").write_text(json.dumps(policy))
    targets = {
        "ownerguard": (stage.guard("peer", f"--policies={stage.directory / 'peer.yaml'}"), "/validate"),
        "OPA": (start_opa(stage), "/"),
        "controller-runtime": (stage.program("controller-runtime"), "/validate"),
    }
    review = json.loads(reviews["owner change"].file.read_text())
    other = stage.api.create(machine(review["request"]["namespace"], "other")).require()
    review["request"]["object"]["metadata"]["ownerReferences"] = [ref(other)]
    denied = stage.directory / "peer-denied.json"
    denied.write_text(json.dumps(review, separators=",:"))
    uid = review["request"]["uid"]
    for answer, sample in (
        ("allowed", Review("", reviews["owner change"].file, ['"allowed":true', uid])),
        ("denied", Review("", denied, ['"allowed":false', uid, "only-databases"])),
    ):

        def cpu(target, path, sample=sample):
            return dataclasses.replace(target, judges=True).load([dataclasses.replace(sample, path=path)])["cpu"]

        results = alternate(ROUNDS, {name: lambda side=side: cpu(*side) for name, side in targets.items()})
        ours = results.pop("ownerguard")
        for name, theirs in results.items():
            cells = reached(f"{name}, {answer}", theirs, ours, *TARGETS[name, answer])
            row(name, answer, spread(ours, 1e6), spread(theirs, 1e6), *cells)
    for target, _ in targets.values():
        target.process.stop()
