"""The chart on a real API server."""

import re
import subprocess

from chart import CHART, succeeded, template_of
from expect import refused, warns
from installation import orphan
from policy_files import exception, kind_of, policy, rule

from testbed.guard import ROOT
from testbed.objects import CONFIG_MAP, DATABASE, new, ref
from testbed.processes import tool


def test_the_api_server_accepts_every_option(tmp_path, unguarded, plane, ns):
    peers = [{"namespaceSelector": {"matchLabels": {"team": "a"}}}]
    manifests = template_of(
        tmp_path,
        f"--namespace={ns}",
        release="1.a-release-with-a-name-of-fifty-three-characters-xyz",
        crds={"install": False},  # An earlier installation may have left them.
        hostNetwork=True,
        audit={"enabled": True},
        dashboard={"enabled": True},
        ports={"webhook": 10260, "metrics": 10261},
        image={"repository": "registry.example.com/guard", "digest": "sha256:" + "0" * 64},
        imagePullSecrets=[{"name": "pull"}],
        tolerations=[{"operator": "Exists"}],
        nodeSelector={"pool": "1"},
        affinity={"nodeAffinity": {}},
        priorityClassName="system-cluster-critical",
        podLabels={"on": "true"},
        podAnnotations={"note": "{{ a: b }}"},
        podSecurityContext={"runAsUser": 1000650000},
        podDisruptionBudget={"maxUnavailable": "50%"},
        certificates={"existingSecret": "mine"},
        networkPolicy={"enabled": True, "metricsFrom": peers},
    )
    applied = plane.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=succeeded(manifests))
    assert "networkpolicy" in succeeded(applied)


def test_a_replica_exports_every_metric_that_is_documented_alerted_on_or_drawn(installation, api, ns, owner):
    strip = policy("strip", rule(CONFIG_MAP, forbid=[kind_of(DATABASE)]), repair=True)
    [pod] = installation.install(replicas=1, policies={"strip": strip, "e": exception("import", "owner-cycle")}).pods
    refused(api.create(orphan(ns)), "owner-missing")
    warns(api.create(new(CONFIG_MAP, ns, "repaired", [ref(owner)])), "strip")
    metrics = pod.probe("/metrics")[1]
    succeeded(subprocess.run([tool("promtool"), "check", "metrics"], input=metrics, capture_output=True, text=True))
    exported = set(re.findall(r"^# TYPE (\w+)", metrics, re.MULTILINE))
    assert set(re.findall(r"ownerguard_\w+", (ROOT / "docs/running.md").read_text())) == exported
    for file in ("alerts.yaml", "dashboard.json"):
        assert set(re.findall(r"ownerguard_\w+", (CHART / file).read_text().replace("_bucket", ""))) <= exported
