"""Writing policies and settings for a test."""

import json


def kind_of(kind):
    return {"group": kind[0].rpartition("/")[0], "kind": kind[1]}


def rule(kind, match=None, **clause):
    return {"match": {"kinds": [kind_of(kind)], **(match or {})}, **clause}


def policy(name, *rules, kind="OwnerPolicy", **spec):
    spec = {"mode": "deny", **spec, "rules": list(rules)}
    return {"apiVersion": "ownerguard.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def settings(**keys):
    return {"apiVersion": "ownerguard.dev/v1", "kind": "Settings", **keys}


def saved(path, *documents):
    path.write_text("\n---\n".join(json.dumps(document, indent=1) for document in documents))
    return path


def exception(name, *rules, expires="2999-01-01T00:00:00Z", **match):
    spec = {"rules": list(rules), "reason": "A test.", "expires": expires} | ({"match": match} if match else {})
    return {"apiVersion": "ownerguard.dev/v1", "kind": "Exception", "metadata": {"name": name}, "spec": spec}
