"""Running the offline and live commands."""

import json

from testbed.guard import ownerguard


def report(*arguments, code=(0, 1), **options):
    result = ownerguard(*arguments, "-o", "json", **options)
    assert result.returncode in (code if isinstance(code, tuple) else (code,)), result.stdout + result.stderr
    return json.loads(result.stdout)


def found(result):
    return sorted((finding["name"], finding["rule"], finding["mode"]) for finding in result["findings"])


def failure(*arguments, **options):
    result = ownerguard(*arguments, **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stdout + result.stderr
    return result.stderr


def names(items):
    return {item["name"] for item in items}
