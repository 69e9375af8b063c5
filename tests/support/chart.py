"""Running Helm on the chart."""

import json
import subprocess

from testbed.guard import ROOT
from testbed.processes import tool

CHART = ROOT / "charts" / "ownerguard"


def helm(home, *arguments, values=None):
    """It inherits no environment, and so finds no kubeconfig unasked."""
    command = [tool("helm"), *map(str, arguments), *(["--values=-"] if values else [])]
    environment = {"HOME": str(home)}
    return subprocess.run(
        command, input=json.dumps(values), capture_output=True, text=True, env=environment, timeout=180
    )


def succeeded(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def template_of(home, *flags, release="ownerguard", **values):
    return helm(home, "template", release, CHART, "--kube-version=1.30.0", *flags, values=values)
