"""Writes each fuzzer's first inputs, made from the shipped policies, cases and examples, under a directory."""

import json
import sys
from pathlib import Path

import yaml

from testbed.guard import ROOT

FILES = sorted([*ROOT.glob("policies/**/*.yaml"), *ROOT.glob("examples/**/*.yaml"), ROOT / "tests/cli/every_key.yaml"])
DOCUMENTS = [document for file in FILES for document in yaml.safe_load_all(file.read_text()) if document]
CASES = [case for document in DOCUMENTS if document["kind"] == "Test" for case in document["cases"]]
PATHS = [
    "a.b",
    'metadata.labels["x.y/z"]',
    "items[*].n",
    "items[type=Ready].n",
    'items[type="a b"]',
    "{{{a.b}}} {items[*]}",
]
OBJECT = {"a": {"b": 1.5}, "metadata": {"labels": {"x.y/z": "v"}}, "items": [{"type": "Ready", "n": True}, 1]}
FIELDS = {"f:status": {".": {}, "f:phase": {}, "f:conditions": {'k:{"type":"Ready"}': {".": {}, "f:status": {}}}}}


def review(case):
    old = case.get("old")
    subject = case.get("object") or old
    group, _, version = subject["apiVersion"].rpartition("/")
    if old:
        old["metadata"].setdefault("managedFields", [{"manager": "other", "fieldsV1": FIELDS}])
    request = {
        "uid": "1",
        "operation": "CREATE" if not old else "UPDATE" if "object" in case else "DELETE",
        "kind": {"group": group, "version": version, "kind": subject["kind"]},
        "subResource": case.get("subresource", ""),
        "namespace": "db",
        "userInfo": {"username": "operator", "groups": ["system:authenticated"]},
        "object": case.get("object"),
        "oldObject": old,
    }
    return json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}, default=str)


REVIEWS = [review(case) for case in CASES if case.keys() & {"object", "old"}]
MANIFESTS = [document for document in DOCUMENTS if not document["apiVersion"].startswith("ownerguard.dev")]
SEEDS = {
    "review": [text.encode() for text in REVIEWS],
    "policy": [file.read_bytes() for file in FILES if file.name != "cases.yaml"],
    "path": [f"{path}\n{json.dumps(OBJECT)}".encode() for path in PATHS],
    "manifest": [
        *(text.encode() for text in REVIEWS[:3]),
        *(file.read_bytes() for file in ROOT.glob("examples/*.yaml")),
        *(json.dumps({"kind": "List", "items": MANIFESTS}, default=str).encode(code) for code in ("utf-8", "utf-16")),
    ],
}

for name, seeds in SEEDS.items():
    directory = Path(sys.argv[1]) / name
    directory.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (directory / f"seed-{number}").write_bytes(seed)
