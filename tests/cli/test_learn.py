"""`learn`."""

import random

import pytest
import yaml
from commands import failure, found, report
from dumps import bound_claim, dump, dumped
from policy_files import kind_of

from testbed.guard import ownerguard
from testbed.objects import CLAIM, CONFIG_MAP, DATABASE, NOTE, POSTGRESQL, SECRET, TENANT, ref

MONITOR = ("monitoring.example.org/v1", "Monitor")


def databases(count, kind=DATABASE):
    objects = []
    for number in range(count):
        owner = dumped(kind, "shop", f"orders-{number}")
        labels = {
            "app.kubernetes.io/managed-by": "db-operator",
            "app.kubernetes.io/instance": f"orders-{number}",
            "app.kubernetes.io/version": "1.2",
        }
        objects += [
            owner,
            dumped(MONITOR, "shop", f"orders-{number}"),
            dumped(SECRET, "shop", f"password-{number}", [ref(owner)], labels, data={"password": "aHVudGVyMg=="}),
            dumped(CONFIG_MAP, "shop", f"settings-{number}", [ref(owner)], labels),
            bound_claim("shop", f"data-{number}", labels=labels),
        ]
    return objects


def learned(tmp_path, objects, *flags):
    """The rules, once they have passed their own Test and found nothing new in their input."""
    source = dump(tmp_path / "dump.json", objects)
    result = ownerguard("learn", "-f", source, *flags)
    assert result.returncode == 0, result.stderr
    if not result.stdout:
        assert "nothing was learned" in result.stderr
        return []
    file = tmp_path / "learned.yaml"
    file.write_text(result.stdout)
    tested = ownerguard("test", file)
    assert (tested.returncode, tested.stderr) == (0, ""), tested.stdout
    assert found(report("audit", "-f", source, "--policies", file, *flags)) == found(
        report("audit", "-f", source, *flags)
    )
    policies = [document["spec"] for document in yaml.safe_load_all(result.stdout) if document["kind"] != "Test"]
    assert {spec["mode"] for spec in policies} == {"warn"}
    return [rule for spec in policies for rule in spec["rules"]]


def test_it_learns_who_owns_what_and_which_label_names_the_owner(tmp_path):
    owners, ties = learned(tmp_path, databases(3))
    selector = {"matchLabels": {"app.kubernetes.io/managed-by": "db-operator"}}
    assert owners == {
        "match": {"kinds": [kind_of(CONFIG_MAP), kind_of(SECRET)], "selector": selector},
        "onlyOwners": [kind_of(DATABASE)],
    }
    assert ties["belongsTo"] == kind_of(DATABASE) | {"label": "app.kubernetes.io/instance"}
    assert kind_of(CLAIM) in ties["match"]["kinds"]
    text = (tmp_path / "learned.yaml").read_text()
    assert "# 3 examples" in text
    assert "findings: [{rule: learned-example-com, mode: warn}]" in text
    assert not [secret for secret in ("aHVudGVyMg", "hunter2", "orders-", "password") if secret in text]


def test_too_few_examples_a_pack_or_another_namespace_teach_nothing(tmp_path):
    assert learned(tmp_path, databases(2) * 2) == []
    assert learned(tmp_path, [obj for obj in databases(3, POSTGRESQL) if obj["kind"] != MONITOR[1]]) == []
    assert learned(tmp_path, databases(3), "-n", "other") == []
    assert "the dump is empty" in failure("learn", "-f", "-")


def test_one_counter_example_stops_a_rule(tmp_path):
    objects, note = databases(4), dumped(NOTE, "shop", "note")
    labels = objects[2]["metadata"]["labels"]
    objects += [
        note,
        dumped(SECRET, "shop", "odd", [ref(note)], labels),
        bound_claim("shop", "leftover", labels=labels | {"app.kubernetes.io/instance": "gone"}),
    ]
    assert [rule["match"]["kinds"] for rule in learned(tmp_path, objects)] == [[kind_of(CONFIG_MAP)]] * 2


def test_a_label_that_fits_two_kinds_equally_names_neither(tmp_path):
    assert learned(tmp_path, [obj for obj in databases(3) if obj["kind"] not in ("Secret", "ConfigMap")]) == []


@pytest.mark.parametrize("seed", range(12))
def test_what_it_learns_from_any_cluster_passes_its_test_and_finds_nothing_there(tmp_path, seed):
    chance = random.Random(seed)
    kinds = [DATABASE, NOTE, MONITOR, TENANT, ("apps/v1", "StatefulSet")]
    owners = {
        kind: [dumped(kind, "" if kind == TENANT else "shop", name) for name in ("a", "no", "1")] for kind in kinds
    }
    objects = [owner for some in owners.values() for owner in some]
    for habit in range(6):
        kind, usual = chance.choice([SECRET, CLAIM, CONFIG_MAP]), chance.sample(kinds, chance.randint(1, 2))
        marks = {chance.choice(["app", "example.com/role", "y"]): chance.choice(["true", "007", "", f"h{habit}"])}
        for number in range(chance.randint(2, 9)):
            chosen = [chance.choice(owners[one]) for one in (usual if chance.random() < 0.95 else kinds[:1])]
            labels = marks | {chance.choice(["name", f"habit{habit}.io/name"]): chosen[0]["metadata"]["name"]}
            references = [ref(owner, controller=owner is chosen[0]) for owner in chosen]
            objects.append(dumped(kind, "shop", f"o{habit}-{number}", references * (chance.random() < 0.9), labels))
    assert learned(tmp_path, objects)
