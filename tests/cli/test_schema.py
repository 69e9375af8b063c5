"""The JSON Schema and the loader accept the same policies."""

import concurrent.futures
import copy
import json
import re

import jsonschema
import pytest
import referencing
import yaml
from policy_files import exception

from testbed.guard import ROOT, ownerguard

SCHEMA = json.loads((ROOT / "schemas" / "policy.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
POOL = concurrent.futures.ThreadPoolExecutor(4)
SHIPPED = [*ROOT.glob("policies/packs/*/policies.yaml"), *ROOT.glob("examples/policies/*.yaml")]
EVERY_KEY = list(yaml.safe_load_all((ROOT / "tests" / "cli" / "every_key.yaml").read_text()))

# What only the loader can check: the little languages inside strings, and one field against another.
BEYOND_A_SCHEMA = re.compile(
    r"(path|old): expected|must lead to one|has a repair|cannot supersede|that it forbids|"
    r'"(word|lowercase)" is not a kind'
)


def loader_error(policy):
    """The command gets as far as the missing CA file only if the policy loads."""
    error = ownerguard(
        "manifests", "--service=a/b", "--ca-file=absent", "--policies=-", stdin=json.dumps(policy)
    ).stderr
    assert error.startswith(("ownerguard: --ca-file", "ownerguard: <stdin>:1:")), error
    return "" if "--ca-file" in error else error


def places(value, path=()):
    yield path, value
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield from places(child, (*path, key))


REMOVED = object()


def changed(policy, path, value):
    result = parent = copy.deepcopy(policy)
    for key in path[:-1]:
        parent = parent[key]
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return result


def one_rule_each():
    for policy in EVERY_KEY:
        for rule in policy["spec"]["rules"]:
            yield pytest.param(changed(policy, ("spec", "rules"), [rule]), id=f"{policy['kind']}-{list(rule)[1]}")


def test_the_shipped_policies_are_valid():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert len(SHIPPED) > 5
    for file in SHIPPED:
        for policy in yaml.safe_load_all(file.read_text()):
            VALIDATOR.validate(policy)


def test_the_sample_uses_every_key_of_the_schema():
    declared = {key for path, value in places(SCHEMA) if path[-1:] == ("properties",) for key in value}
    used = {path[-1] for path, _ in places(EVERY_KEY) if path}
    assert {key for key in declared - used if "-" not in key} == set()


@pytest.mark.parametrize("policy", list(one_rule_each()))
def test_both_know_the_same_keys_everywhere(policy):
    for path, value in places(policy):
        if isinstance(value, dict):
            mutant = changed(policy, (*path, "bogus"), "x")
            known_to_loader = re.search(r'unknown key "bogus".*\(of (.*)\)', loader_error(mutant))
            errors = [e for error in VALIDATOR.iter_errors(mutant) for e in (error, *error.context)]
            known = [set(e.schema["properties"]) for e in errors if e.validator == "additionalProperties"]
            assert known == ([set(known_to_loader[1].split(", "))] if known_to_loader else []), path


@pytest.mark.parametrize("policy", list(one_rule_each()))
def test_both_give_the_same_verdict_on_every_mutation(policy):
    assert (loader_error(policy), VALIDATOR.is_valid(policy)) == ("", True)
    # What lies around the rule is the same for all rules of a policy.
    is_first = any(policy["spec"]["rules"][0] is whole["spec"]["rules"][0] for whole in EVERY_KEY)
    for path, _ in list(places(policy))[1:]:
        values = (REMOVED, "word", "Not valid!", "", 7, False, [], ["word"], {}) * (is_first or len(path) > 3)
        mutants = [changed(policy, path, value) for value in values]
        for value, mutant, error in zip(values, mutants, POOL.map(loader_error, mutants), strict=True):
            if VALIDATOR.is_valid(mutant):
                assert not error or BEYOND_A_SCHEMA.search(error), (path, value)
            else:
                # Where it wants text, the loader takes any scalar as it was written.
                as_text = isinstance(value, int) and VALIDATOR.is_valid(changed(policy, path, json.dumps(value)))
                assert error or as_text, (path, value)


def test_both_give_the_same_verdict_on_every_mutation_of_an_exception():
    schema = json.loads((ROOT / "schemas" / "exception.schema.json").read_text())
    registry = referencing.Registry().with_resource("policy.schema.json", referencing.Resource.from_contents(SCHEMA))
    validator = jsonschema.Draft7Validator(schema, registry=registry)
    assert set(schema["properties"]["spec"]["properties"]["match"]["properties"]) == set(
        SCHEMA["definitions"]["match"]["properties"]
    )
    sound = exception("import", "owner-missing", namespaces=["legacy"], users=["importer"])
    mutants = [changed(sound, ("spec", "rules", 0), "protected"), changed(sound, ("spec", "bogus"), "x"), sound]
    mutants += [changed(sound, path, value) for path, _ in list(places(sound))[1:] for value in (REMOVED, "", [], {})]
    for mutant, error in zip(mutants, POOL.map(loader_error, mutants), strict=True):
        assert validator.is_valid(mutant) == (not error) or "nearest" in error, (mutant, error)
