"""Seeded policies about ConfigMaps, and ConfigMaps for them to judge."""

from policy_files import kind_of, policy, rule

from testbed.objects import CONFIG_MAP, DATABASE, NOTE, SECRET, new, ref

OWNER_KINDS = [DATABASE, NOTE, SECRET]


def random_match(chance, by_writer):
    key, values = chance.choice("ab"), chance.sample("xyz", chance.randint(1, 2))
    expression = chance.choice(
        [{"operator": op, "values": values} for op in ("In", "NotIn")]
        + [{"operator": op} for op in ("Exists", "DoesNotExist")]
    )
    test = chance.choice(
        [
            {"equals": "x"},
            {"notEquals": "x"},
            {"exists": True},
            {"exists": False},
            {"in": values},
            {"default": "x", "equals": "x"},
            {"contains": values},
        ]
        + [{"old": True, "equals": "x"}, {"notEquals": {"old": "data.a"}}] * by_writer
    )
    options = {
        "selector": {"matchExpressions": [{"key": key, **expression}]},
        "when": [{"path": chance.choice(["data.a", "metadata.labels.b", "data[*]"]), **test}],
        "namespaces": [chance.choice(["test-*", "other"])],
    } | ({"users": [chance.choice(["operator", "oper*", "other"])]} if by_writer else {})
    return {key: value for key, value in options.items() if chance.random() < (0.7 if key == "selector" else 0.25)}


def random_policy(chance, number, by_writer=False):
    one, other = map(kind_of, chance.sample(OWNER_KINDS, 2))
    named = other | {"name": "owner"}
    name, clause = chance.choice(
        [
            ("forbid", [one]),
            ("forbid", [one | {"as": "controller", "replaceWith": named}]),
            ("required", named),
            ("supersedes", named | {"over": one}),
            ("onlyControllers", [one]),
            ("onlyOwners", [one]),
            ("forbid", [{"group": chance.choice([one["group"], "*"]), "kind": "*"}]),
            ("required", chance.choice([named, other]) | {"controller": chance.random() < 0.5}),
        ]
    )
    spec = {
        "mode": chance.choice(["audit", "warn", "warn", "deny"]),
        "repair": (name == "forbid" or "name" in clause) and chance.random() < 0.5,
    }
    return policy(f"p{number}", rule(CONFIG_MAP, random_match(chance, by_writer), **{name: clause}), **spec)


def random_config_map(chance, ns, name, owners):
    def some():
        return {key: chance.choice("xyz") for key in "ab" if chance.random() < 0.5}

    chosen = chance.sample(owners, chance.choice([0, 1, 1, 2]))
    references = [ref(owner, controller=index == 0 and chance.random() < 0.8) for index, owner in enumerate(chosen)]
    references = [
        reference | ({"uid": "old" + reference["uid"]} if chance.random() < 0.1 else {}) for reference in references
    ]
    return new(CONFIG_MAP, ns, name, references, some(), data=some())
