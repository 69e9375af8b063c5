"""Assertions on the API server's replies."""

import re


def named_in(messages):
    return [name for message in messages for name in re.findall(r"ownerguard ([a-z0-9-]+)(?: would deny)?:", message)]


def passes(reply):
    """Stored, with no warning."""
    assert reply.ok, reply.text
    assert reply.warnings == []
    return reply.body


def warns(reply, *rules):
    assert reply.ok, reply.text
    assert sorted(set(named_in(reply.warnings))) == sorted(rules), reply.warnings
    return reply.body


def refused(reply, rule, code=403):
    assert reply.code == code, reply.text
    assert rule in named_in([reply.message]), reply.text
    assert reply.body["reason"] == {403: "Forbidden", 409: "Conflict", 422: "Invalid"}[code]
    return reply.message


def logged(guard, ns, **fields):
    """The rules of the findings in a namespace."""
    return [line["rule"] for line in guard.logged("finding", namespace=ns, **fields)]


def unchecked(reply, rule="owner-missing"):
    """Stored, with a warning that the rule could not judge it."""
    assert f"ownerguard {rule}: this write went unchecked" in "".join(reply.warnings), reply
    return warns(reply, rule)
