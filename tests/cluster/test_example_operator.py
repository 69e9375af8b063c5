"""A real operator on controller-runtime, under `ownerguard run` and under an installation."""

import json
import re
import signal
import subprocess

import pytest
import yaml
from guides import blocks
from runs import ASSETS, rules_in

from testbed.guard import ROOT
from testbed.objects import new
from testbed.processes import wait_for

PROJECT = ROOT / "examples/operator"
OPERATOR, SUITE = ROOT / "build/examples/operator", ROOT / "build/examples/controller.test"
QUEUE = ("operator.example.com/v1", "Queue")
CHILDREN, RESIZE, DELETE = "-test.run=Children", "-test.run=Resized", "-test.run=Terminating"


def test_the_ci_job_of_the_guide_passes_two_sound_suites_side_by_side(runs):
    [job] = blocks("docs/operator-tests.md", "yaml")
    steps = [step.get("run", "") for step in yaml.safe_load(job)["jobs"]["ownerguard"]["steps"]]
    [command] = re.findall(r"^ownerguard run (.*)", "\n".join(steps), re.MULTILINE)
    arguments = command.replace("--junit ", f"--junit {runs.directory}/").split()
    report = runs.run(*arguments, "-p=2", code=0, cwd=PROJECT)
    assert (report["findings"], report["unchecked"]) == ([], [])
    assert (report["controlPlanes"], report["injectedConflicts"]) == (2, 4)
    assert runs.stdout.count("ok  ") == 2


def test_a_kubebuilder_project_s_own_programs_are_found_and_the_sound_suite_draws_nothing(runs, tmp_path):
    (tmp_path / "bin/k8s").mkdir(parents=True)
    (tmp_path / "bin/k8s/1.34.3-linux-amd64").symlink_to(ASSETS)
    (tmp_path / "config").symlink_to(PROJECT / "config")
    (tmp_path / "controller").mkdir()
    (tmp_path / "settings.yaml").write_text("{apiVersion: ownerguard.dev/v1, kind: Settings, strict: true}")
    del runs.env["KUBEBUILDER_ASSETS"]
    command = ("--envtest", "--config=settings.yaml", "--", "/bin/sh", "-c", f"cd controller && {SUITE}")
    assert runs.run(*command, code=0, env={"PATH": "", "TEST_ASSET_ETCD": str(ASSETS / "etcd")})["findings"] == []


@pytest.mark.parametrize(
    ("fault", "flags", "test", "rule", "said"),
    [
        ("second-controller", [], RESIZE, "two-controllers", "ConfigMap default/billing-users"),
        ("foreign-owner", [], RESIZE, "owner-missing", "does not exist in namespace kube-public"),
        ("old-status", [], RESIZE, "status-generation-rewound", "status.observedGeneration goes back"),
        ("stale-patch", [], RESIZE, "status-generation-rewound", "[type=Ready].observedGeneration goes back"),
        ("hot-loop", [], RESIZE, "status-write-loop", "status.lastChecked"),
        ("dropped-conflict", ["--inject-conflicts"], CHILDREN, "conflict-not-retried", "Queue default/orders"),
        ("dying-owner", [], DELETE, "owner-terminating", "Secret default/stock"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_run_names_each_fault_that_the_suite_misses(runs, fault, flags, test, rule, said):
    report = runs.run("--envtest", *flags, "--", SUITE, test, code=1, cwd=PROJECT / "controller", env={"FAULT": fault})
    assert "PASS" in runs.stdout
    assert rules_in(report) == [rule]
    assert said in runs.stderr
    assert {(finding["user"], finding["fieldManager"]) for finding in report["findings"]} == {
        ("admin", "queue-operator")
    }


def test_a_suite_that_is_cut_short_leaves_no_control_plane(runs):
    with runs.start("--envtest", "--", SUITE, "-test.v", cwd=PROJECT / "controller") as child:
        assert child.stdout.readline().startswith("=== RUN")
        child.terminate()
        child.communicate(timeout=60)
    assert (child.returncode, runs.leftovers()) == (128 + signal.SIGTERM, [])
    assert json.loads(runs.report_file.read_text())["writes"] > 0


def test_envtest_s_missing_api_server_is_named(runs):
    environment = {"KUBEBUILDER_ASSETS": "/nowhere", "PATH": "", "TEST_ASSET_ETCD": str(ASSETS / "etcd")}
    runs.run("--envtest", "--", SUITE, code=2, cwd=PROJECT / "controller", env=environment)
    assert "ownerguard: kube-apiserver is neither in KUBEBUILDER_ASSETS nor on PATH" in runs.stderr


@pytest.fixture
def operate(plane, ns, background, tmp_path):
    """Starts the operator, and returns a function that reads its log."""
    crd = yaml.safe_load((PROJECT / "config/crd.yaml").read_text())
    if not plane.api.get(crd).ok:
        plane.install([crd])

    def start(fault=""):
        log = tmp_path / "operator.log"
        with log.open("w") as output:
            environment = {"KUBECONFIG": plane.kubeconfig, "NAMESPACE": ns, "FAULT": fault}
            background([OPERATOR], env=environment, stdout=output, stderr=subprocess.STDOUT)
        return log.read_text

    return start


def settle(api, ns, count, size):
    def are_ready():
        queues = api.request("GET", api.collection(new(QUEUE, ns, ""))).body["items"]
        statuses = [(queue.get("status", {}), queue["metadata"]["generation"]) for queue in queues]
        settings = api.request("GET", f"/api/v1/namespaces/{ns}/configmaps").body["items"]
        return [one["data"]["size"] for one in settings] == [str(size)] * count and all(
            "endpoint" in status and status["observedGeneration"] == generation for status, generation in statuses
        )

    wait_for("the Queues", are_ready)


def test_an_installation_finds_nothing_in_a_hundred_concurrent_reconciles(installation, operate, api, ns):
    installation.install(failurePolicy="Ignore")
    queues = [api.create(new(QUEUE, ns, f"queue-{number}", spec={"size": 1})).require() for number in range(100)]
    log = operate()
    settle(api, ns, 100, 1)
    for queue in queues:
        api.patch(queue, {"spec": {"size": 2}}).require()
    settle(api, ns, 100, 2)
    assert sum(pod.count("reviews") for pod in installation.pods) >= 500
    assert [line for line in installation.logged("finding", "repair") if line.get("namespace") == ns] == []
    assert [line for line in log().splitlines() if "ownerguard" in line and "went unchecked" not in line] == []


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        ("foreign-owner", r'"forbidden, so giving up".*ownerguard owner-missing'),
        ("old-status", r'"conflict, so trying again".*ownerguard status-generation-rewound'),
        ("hot-loop", r'"msg":"ownerguard status-write-loop'),
    ],
    ids=["IsForbidden", "IsConflict", "warning"],
)
def test_client_go_knows_our_answers(guard, operate, api, ns, fault, logged):
    queue = api.create(new(QUEUE, ns, "orders", spec={"size": 1})).require()
    log = operate(fault)
    settle(api, ns, 1, 1)
    api.patch(queue, {"spec": {"size": 2}}).require()
    wait_for("the log", lambda: re.search(logged, log()))
