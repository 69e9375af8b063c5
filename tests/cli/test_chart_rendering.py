"""What the chart renders, and its alert rules."""

import functools
import json
import re
import subprocess

import pytest
import yaml
from chart import CHART, helm, succeeded, template_of

from testbed.guard import ROOT, ownerguard
from testbed.processes import tool


@pytest.fixture
def template(tmp_path):
    return functools.partial(template_of, tmp_path)


@pytest.fixture
def render(template):
    return lambda *flags, **values: {
        o["kind"]: o for o in yaml.safe_load_all(succeeded(template(*flags, **values))) if o
    }


def pod_of(objects):
    return objects["Deployment"]["spec"]["template"]["spec"]


def test_it_renders_neither_webhooks_nor_certificates(render, tmp_path):
    succeeded(helm(tmp_path, "lint", "--strict", "--kube-version=1.34.0", CHART))
    objects = render()
    assert set(objects["Secret"]) == {"apiVersion", "kind", "metadata", "type"}
    for phase in ("Mutating", "Validating"):
        assert set(objects[f"{phase}WebhookConfiguration"]) == {"apiVersion", "kind", "metadata"}
    assert objects == render()
    selector = objects["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"].items()
    assert selector <= objects["Deployment"]["spec"]["template"]["metadata"]["labels"].items()
    assert not selector <= objects["Pod"]["metadata"]["labels"].items()


def test_it_fixes_no_user_and_on_openshift_no_group(render):
    def context(*flags, **values):
        return pod_of(render(*flags, **values))["securityContext"]

    mounted = {"existingSecret": "mine"}
    assert not re.search("runAsUser|runAsGroup|fsGroup", str(render()))
    assert "fsGroup" in context(certificates=mounted)
    assert "fsGroup" not in context("--api-versions=security.openshift.io/v1", certificates=mounted)
    assert "fsGroup" not in context(certificates=mounted, openShift=True)


def test_cert_manager_issues_for_the_name_that_the_api_server_checks(render):
    objects = render("--namespace=guard", certificates={"certManager": {"enabled": True}})
    certificate = objects["Certificate"]["spec"]
    assert certificate["dnsNames"] == ["ownerguard.guard.svc"]
    assert certificate["issuerRef"]["name"] == objects["Issuer"]["metadata"]["name"]
    assert pod_of(objects)["volumes"][1]["secret"]["secretName"] == certificate["secretName"]
    assert not {"Secret", "Role"} & set(objects)
    issuer = {"kind": "ClusterIssuer", "name": "company"}
    objects = render(url="https://[::1]:8443", certificates={"certManager": {"enabled": True, "issuerRef": issuer}})
    assert objects["Certificate"]["spec"].items() >= {"ipAddresses": ["::1"], "issuerRef": issuer}.items()
    assert "Issuer" not in objects


def test_get_is_granted_only_by_resource_and_where_list_is(render):
    def readable(**rbac):
        rules = render(rbac=rbac)["ClusterRole"]["rules"]
        return {(rule["apiGroups"][0], *rule["resources"]) for rule in rules if rule["verbs"] == ["get"]}

    assert readable() > {("", "pods"), ("apps", "statefulsets"), ("postgresql.cnpg.io", "clusters")}
    assert not re.search(
        r"\*|/|secrets'", str(readable()).replace("externalsecrets", "").replace("external-secrets", "")
    )
    assert readable(getResources=["pods", "widgets.example.com"], listApiGroups=["example.com"]) == {
        ("example.com", "widgets")
    }
    assert readable(getResources=None) == set()
    assert (
        "- widgets.example.com"
        in render(guardedResources=["widgets.example.com"])["ConfigMap"]["data"]["settings.yaml"]
    )


def test_policies_and_modes_reach_the_server_as_written(render, tmp_path):
    """Helm reads `off` as false, and may print a large number with an exponent."""
    (tmp_path / "values.yaml").write_text("""
modes: {owner-cycle: off}
repairs: {clickhouse-volume-owner: on}
policies:
  sizes:
    apiVersion: ownerguard.dev/v1
    kind: StatusPolicy
    metadata: {name: sizes}
    spec:
      mode: off
      rules: [{match: {kinds: [{group: "", kind: Pod}]}, require: [{path: status.size, equals: 12345678901}]}]
""")
    example = ROOT / "examples/policies/terminal-phase.yaml"
    files = render(f"--values={tmp_path / 'values.yaml'}", f"--set-file=policies.settings={example}")["ConfigMap"][
        "data"
    ]
    assert files["policy-settings.yaml"] == example.read_text()
    assert "12345678901" in files["policy-sizes.yaml"]
    config = tmp_path / "config"
    config.mkdir()
    for name, text in files.items():
        (config / name).write_text(text)
    listing = succeeded(ownerguard("explain", "--config", config / "settings.yaml", "--policies", config))
    assert re.search(r"owner-cycle +off", listing)
    assert re.search(r"sizes +off", listing)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"replicaCount": 3}, "replicaCount"),
        ({"failurePolicy": "fail"}, "failurePolicy"),
        ({"modes": {"owner-missing": "block"}}, "owner-missing"),
        ({"enforce": {"namespaceSelector": {"team": "a"}}}, "team"),
        ({"url": "http://guard"}, "url"),
        ({"rbac": {"getResources": ["nodes/proxy"]}}, "getResources"),
        ({"rbac": {"getResources": ["*"]}}, "getResources"),
        ({"policies": {"mine": {"spec": {}}}}, "apiVersion"),
        ({"certificates": {"lifetime": "1y"}}, "lifetime"),
        ({"certificates": {"existingSecret": "a", "certManager": {"enabled": True}}}, "choose either"),
    ],
)
def test_a_bad_value_is_named(template, values, cause):
    result = template(**values)
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr


def test_each_alert_fires_on_its_fault_and_is_in_the_runbook(render):
    tests = ROOT / "tests/cli/alerts_test.yaml"
    succeeded(subprocess.run([tool("promtool"), "test", "rules", tests], capture_output=True, text=True))
    objects = render(prometheusRule={"enabled": True, "labels": {"release": "p"}}, serviceMonitor={"enabled": True})
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load((CHART / "alerts.yaml").read_text())
    assert objects["PrometheusRule"]["metadata"]["labels"]["release"] == "p"
    service, monitor = objects["Service"], objects["ServiceMonitor"]["spec"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]
    for rule in objects["PrometheusRule"]["spec"]["groups"][0]["rules"]:
        assert f'alertname="{rule["alert"]}"' in tests.read_text()
        assert f"`{rule['alert']}`" in (ROOT / "docs/runbook.md").read_text()


def test_the_crds_are_those_of_the_program_and_helm_is_told_to_keep_them(template):
    def crds(text):
        return [o for o in yaml.safe_load_all(text) if o and o["kind"] == "CustomResourceDefinition"]

    rendered = crds(succeeded(template()))
    assert rendered == crds(succeeded(ownerguard("manifests", "--crds")))
    assert [crd["metadata"]["annotations"]["helm.sh/resource-policy"] for crd in rendered] == ["keep"] * 3
    assert crds(succeeded(template(crds={"install": False}))) == []


def test_each_query_of_the_dashboard_parses(template, tmp_path):
    objects = yaml.safe_load_all(succeeded(template(dashboard={"enabled": True})))
    [held] = [o["data"] for o in objects if o and "grafana_dashboard" in o["metadata"]["labels"]]
    assert held == {"ownerguard.json": (CHART / "dashboard.json").read_text()}
    queries = [target["expr"] for panel in json.loads(held["ownerguard.json"])["panels"] for target in panel["targets"]]
    rules = [{"record": f"q{n}", "expr": query.replace("$__rate_interval", "5m")} for n, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    checked = subprocess.run(
        [tool("promtool"), "check", "rules", tmp_path / "rules.yaml"], capture_output=True, text=True
    )
    assert f"{len(queries)} rules found" in succeeded(checked)
    assert queries and all("ownerguard_" in query for query in queries)
