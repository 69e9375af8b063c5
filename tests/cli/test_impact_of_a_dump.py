"""`impact` on dumps."""

import json

from commands import failure, names, report
from guides import blocks

from testbed.guard import ROOT, ownerguard
from testbed.objects import CONFIG_MAP, DATABASE, SECRET, new, ref, volume


def test_a_volume_below_an_unknown_fate_is_at_risk():
    root, absent = (new(kind, "a", "root") for kind in (CONFIG_MAP, DATABASE))
    middle = new(SECRET, "a", "middle", [ref(root, uid="root"), ref(absent, controller=False)])
    claim = volume("a", "data", [ref(middle, uid="middle")])
    claim["spec"]["volumeName"] = "pv"
    dump = [
        root,
        middle,
        claim,
        new(("v1", "PersistentVolume"), "", "pv", spec={"persistentVolumeReclaimPolicy": "Delete"}),
    ]
    for obj in dump:
        obj["metadata"]["uid"] = obj["metadata"]["name"]
    command = ("impact", "cm/root", "-n", "a", "-f", "-")
    result = report(*command, stdin=json.dumps(dump), code=0)
    assert names(result["unknown"]) == {"middle", "data"}
    assert [(item["name"], item["dataLost"]) for item in result["volumes"]] == [("data", None)]
    assert "At risk: 1." in ownerguard(*command, stdin=json.dumps(dump)).stdout


def test_the_documented_tree_and_its_dot_come_from_a_dump():
    dump = ["-n", "shop", "-f", ROOT / "examples" / "dump.yaml"]
    tree = blocks("docs/dry-runs.md", "text")[0].split("\n", 1)[1]
    assert ownerguard("impact", "sts/db", *dump).stdout.startswith(tree)
    dot = ownerguard("impact", "statefulsets.v1.apps/db", *dump, "-o", "dot").stdout
    assert (dot.startswith("digraph impact {"), dot.count("n0 -> ")) == (True, 3)
    assert 'StatefulSet "other" was not found in namespace shop' in failure("impact", "sts/other", *dump)
    assert 'no kind called "stss"' in failure("impact", "stss/db", *dump)
