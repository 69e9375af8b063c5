"""Objects as a cluster prints them, for the commands that read dumps."""

import json

from testbed.objects import new, volume


def with_uid(obj, prefix="uid"):
    metadata = obj["metadata"]
    metadata["uid"] = f"{prefix}-{obj['kind']}-{metadata.get('namespace', '')}-{metadata['name']}"
    return obj


def dumped(kind, ns, name, owners=None, labels=None, **fields):
    return with_uid(new(kind, ns, name, owners, labels, **fields))


def bound_claim(ns, name, owners=None, labels=None):
    return with_uid(volume(ns, name, owners, labels)) | {"status": {"phase": "Bound"}}


def dump(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1))
    return path
