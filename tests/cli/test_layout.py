"""The check that keeps includes running one way."""

import subprocess

import pytest

from testbed.guard import ROOT


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("server/webhook/a.cpp", "policies/engine/engine.h", ""),
        ("policies/model/a.h", "policies/engine/engine.h", "policies/model/a.h:1: policies/model may not include"),
        ("server/kube/a.cpp", "server/input/manifest.h", "server/kube may not include"),
        ("server/tools/learn/a.cpp", "server/tools/check/dry_run.h", "server/tools/learn may not include"),
        ("server/tools/learn/a.cpp", "server/tools/learn/census.h", ""),
        ("policies/loose.cpp", "base/text.h", "policies/loose.cpp: belongs in one of"),
        ("server/loose.cpp", "base/text.h", "server/loose.cpp: belongs in one of"),
    ],
)
def test_only_what_comes_earlier_may_be_included(tmp_path, file, header, complaint):
    for folder in ("base", "certs", "policies/model", "server/kube", "server/webhook", "server/tools/learn"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{header}"\n')
    result = subprocess.run([ROOT / "scripts" / "check-includes", tmp_path], capture_output=True, text=True)
    assert (result.returncode, complaint in result.stderr) == (int(bool(complaint)), True), result.stderr
