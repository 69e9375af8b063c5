"""Seeded properties: the ways in which a write can reach the engine give one verdict."""

import json
import random
import re

import pytest
import yaml
from commands import found, report
from policy_files import policy, rule, saved
from random_policies import OWNER_KINDS, random_config_map, random_policy

from testbed.objects import DATABASE, condition, new, owners_of


@pytest.fixture
def owners(api, ns):
    return [api.create(new(kind, ns, "owner")).require() for kind in OWNER_KINDS]


@pytest.mark.parametrize("seed", range(8))
def test_audit_and_check_agree_on_any_object(unguarded, plane, api, ns, owners, tmp_path, seed):
    chance = random.Random(seed)
    file = saved(tmp_path / "policies.yaml", *(random_policy(chance, number) for number in range(6)))
    flags = ["--policies", file, *(f"--repair=p{number}=off" for number in range(6))]
    objects = [random_config_map(chance, ns, f"c{number}", owners) for number in range(60)]
    # The garbage collector would not leave these for a live audit to find.
    sound = [obj for obj in objects if '"old' not in json.dumps(obj)]
    for obj in sound:
        api.create(obj).require()

    def verdicts(command, objects):
        return found(report(*command, saved(tmp_path / "dump.yaml", *owners, *objects), *flags))

    checked = verdicts(["check"], objects)
    assert any(re.fullmatch(r"p\d", name) for _, name, _ in checked)
    assert verdicts(["audit", "-f"], objects) == checked
    assert found(report("audit", "-n", ns, "--kubeconfig", plane.kubeconfig, *flags)) == verdicts(["check"], sound)


@pytest.mark.parametrize(
    ("seed", "count", "flags"),
    [
        (1, 3, []),
        (2, 6, []),
        (3, 6, ["--observe"]),
        (4, 80, []),
        (5, 6, ["--mode=owner-missing=off", "--mode=status-stale=off"]),
    ],
)
def test_the_match_conditions_send_every_write_that_the_engine_acts_on(
    unguarded, plane, exempt, ns, owners, serve, tmp_path, seed, count, flags
):
    chance = random.Random(seed)
    policies = [random_policy(chance, number, by_writer=True) for number in range(count)]
    policies.append(
        policy("sizes", rule(DATABASE, require=[{"path": "status.size", "atMost": 1}]), kind="StatusPolicy")
    )
    server = serve(
        f"--kubeconfig={plane.guard_kubeconfig}",
        settings=[f"--policies={saved(tmp_path / 'p.yaml', *policies)}", *flags],
    )

    def status():
        ready = condition("Ready", time=f"2026-01-01T10:0{chance.randrange(3)}:00Z")
        return {"status": {"size": chance.randrange(3), "conditions": [ready] * chance.randint(1, 2)}}

    writes = []
    for number in range(60):
        stored, sent = (random_config_map(chance, ns, f"c{number}", owners) for _ in range(2))
        if number % 3 == 0 or '"old' in json.dumps(stored):
            writes.append(("create", sent, ()))
            continue
        stored = exempt.create(stored).require()
        part = chance.choice(["labels", "ownerReferences", "data"])
        change = (
            {"data": sent["data"]}
            if part == "data"
            else {"metadata": stored["metadata"] | {part: sent["metadata"].get(part)}}
        )
        writes.append(("put", stored | change, ()))
    for number in range(15):
        created = exempt.create(new(DATABASE, ns, f"d{number}")).require()
        stored = exempt.put(created | status(), "status").require()
        writes.append(("put", chance.choice([created, stored, stored]) | status(), ("status",)))
    for _, obj, _ in writes:
        exempt.catch_up(obj)

    def outcomes():
        writer, results = plane.api.acting_as("operator", "system:masters"), []
        with server.registered(plane, "Fail"):
            for verb, obj, subresource in writes:
                seen = len(server.logged("finding", "repair"))
                reply = getattr(writer, verb)(obj, *subresource, dryRun="All")
                messages = {line["message"] for line in server.logged("finding", "repair")[seen:]}
                results.append((obj["metadata"]["name"], reply.code, messages, reply.ok and owners_of(reply.body)))
        return results

    filtered = outcomes()
    configurations = list(yaml.safe_load_all(server.manifests("Fail")))
    for configuration in configurations[:2]:
        configuration["webhooks"][0]["matchConditions"] = [
            {"name": "all", "expression": f'request.?namespace.orValue("") in ["{ns}", "default"]'}
        ]
    server.manifests = lambda *_: yaml.safe_dump_all(configurations)
    assert outcomes() == filtered
    assert 10 < sum(bool(messages) for _, _, messages, _ in filtered) < len(writes)
