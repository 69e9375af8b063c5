"""The cases that come with the rules and the packs."""

import yaml

from testbed.guard import ROOT

FILES = sorted(ROOT.glob("policies/**/cases.yaml"))
DOCUMENTS = [yaml.safe_load(file.read_text()) for file in FILES]
CASES = [
    case | {"inventory": d.get("inventory", []) + case.get("inventory", [])} for d in DOCUMENTS for case in d["cases"]
]
CASES.sort(key=lambda case: str(case.get("settings")))
