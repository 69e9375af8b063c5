"""Fixtures for tests against a real control plane. A missing program fails them."""

import contextlib
import itertools
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from faults import proxied
from installation import Installation
from policy_files import saved
from runs import Runs
from trash import Trash

from testbed import csi
from testbed.admission_policies import wait_for_admission_policies
from testbed.control_plane import ControlPlane
from testbed.crds import minimal_crds
from testbed.disks import HOST_PATH, NO_TRASH, VOLUME_CONTROLLERS, Disks
from testbed.guard import Guard, guarding, sum_of
from testbed.objects import DATABASE, new

NAMESPACES = itertools.count()
WITH_DISKS = {"disks", "trash"}
ON_CSI = os.environ.get("PROVISIONER") == "csi"
LONG_FILES = {
    "test_trash",
    "test_example_operator",
    "test_helm",
    "test_impact",
    "test_protection_graphs",
    "test_rotation",
}


def operators_crds():
    """The operators' own CRDs, from the directory that OPERATOR_CRDS names."""
    directory = os.environ.get("OPERATOR_CRDS")
    files = sorted(Path(directory).glob("**/*.yaml")) if directory else []
    assert files or not directory, f"OPERATOR_CRDS: no YAML under {directory}"
    return [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]


class Cluster:
    """A control plane, and whichever guard the last test asked for."""

    def __init__(self, plane):
        self.plane = plane
        self.stack = contextlib.ExitStack()
        self.guard = None
        self.is_running = True

    def unguard(self):
        self.guard = None
        self.stack.close()

    def guarded(self, *settings):
        settings = [str(setting) for setting in settings]
        if self.guard is None or self.guard.settings != settings:
            self.unguard()
            # Failing closed turns a failed call or a matchCondition's error into a failed test. The timeout leaves
            # time for lookups while other tests take the CPU.
            self.guard = self.stack.enter_context(guarding(self.plane, settings, "Fail", "--timeout=10"))
            wait_for_admission_policies(self.plane.api)
        return self.guard


@pytest.fixture(scope="session")
def clusters(tmp_path_factory):
    running, stacks = {}, {}

    def stop(crd_set):
        running.pop(crd_set).is_running = False
        stacks.pop(crd_set).close()

    def start(crd_set):
        # Their volume controllers are never idle, and a worker takes all their tests in a row.
        for finished in running.keys() & WITH_DISKS - {crd_set}:
            stop(finished)
        if crd_set not in running:
            crds = minimal_crds() + (operators_crds() if crd_set == "real" else [])
            by_name = {crd["metadata"]["name"]: crd for crd in crds}
            flags = VOLUME_CONTROLLERS if crd_set in WITH_DISKS else {}
            plane = ControlPlane(tmp_path_factory.mktemp(crd_set), controller_flags=flags)
            stack = stacks[crd_set] = everything.enter_context(contextlib.ExitStack())
            running[crd_set] = Cluster(stack.enter_context(plane.running(list(by_name.values()))))
            stack.callback(running[crd_set].unguard)
            if flags and ON_CSI:
                csi.start_provisioner(plane, stack)
        return running[crd_set]

    with contextlib.ExitStack() as everything:
        yield start


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("packs") and os.environ.get("OPERATOR_CRDS"):
        metafunc.parametrize("cluster", ["minimal", "real"], indirect=True)
    elif "disks" in metafunc.fixturenames:
        # A control plane of their own, as the volume controller would undo the other tests' bindings.
        metafunc.parametrize("cluster", [getattr(metafunc.module, "PLANE", "disks")], indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the tests that share a control plane of their own, or else a file's. Long files go first."""
    for item in items:
        plane = item.callspec.params.get("cluster", "minimal") if hasattr(item, "callspec") else "minimal"
        item.add_marker(pytest.mark.xdist_group(item.path.stem if plane == "minimal" else plane))
    items.sort(key=lambda item: item.path.stem not in LONG_FILES)


@pytest.fixture(scope="module")
def used_clusters():
    """Checked once for a file, as the API server takes longer to print its metrics than most tests take."""
    used = set()
    yield used
    for cluster in (one for one in used if one.is_running):
        metrics = cluster.plane.api.request("GET", "/metrics").text
        assert sum_of(metrics, "apiserver_admission_match_condition_evaluation_errors_total") == 0


@pytest.fixture
def cluster(clusters, used_clusters, request):
    cluster = clusters(getattr(request, "param", "minimal"))
    used_clusters.add(cluster)
    return cluster


@pytest.fixture
def plane(cluster):
    return cluster.plane


@pytest.fixture
def api(plane):
    return plane.api


@pytest.fixture
def disks(plane):
    with contextlib.closing(Disks(plane, csi.DRIVER if ON_CSI else HOST_PATH)) as made:
        yield made


@pytest.fixture(scope="module")
def chart(clusters):
    """An installation with the chart's defaults, but for short intervals, that a file's tests of the trash share."""
    with contextlib.ExitStack() as stack:
        installed = Installation(clusters("trash").plane, stack).install(
            failurePolicy="Ignore", extraArgs=["--sync-interval=500ms", "--drain=500ms"]
        )
        wait_for_admission_policies(installed.api)
        yield installed


@pytest.fixture
def trash(chart, disks):
    return Trash(disks)


@pytest.fixture
def ns(plane):
    return plane.namespace(f"test-{next(NAMESPACES)}")


@pytest.fixture
def owner(api, ns):
    return api.create(new(DATABASE, ns, "orders")).require()


@pytest.fixture
def guard(cluster):
    """With the default settings."""
    return cluster.guarded()


@pytest.fixture
def unguarded(cluster):
    cluster.unguard()


@pytest.fixture
def exempt(plane):
    """A client whose writes ownerguard never sees, for planting faults."""
    return plane.api.acting_as("system:serviceaccount:kube-system:generic-garbage-collector", "system:masters")


@pytest.fixture
def serve(tmp_path, request):
    """Starts servers that are not registered, for tests that send reviews themselves."""
    with contextlib.ExitStack() as stack:

        def start(*connection, settings=(), env=None):
            # The trash's own requests would be counted, and fail, with the lookups.
            settings = [NO_TRASH, *settings] if "proxy" in request.fixturenames else settings
            server = Guard(tmp_path / f"server-{next(NAMESPACES)}", connection, settings, env)
            stack.callback(server.process.stop)
            return server

        yield start


@pytest.fixture
def server(plane, serve):
    return serve(f"--kubeconfig={plane.guard_kubeconfig}")


@pytest.fixture
def installation(plane, unguarded):
    """A namespace for a Helm release, with nothing installed yet."""
    with contextlib.ExitStack() as stack:
        yield Installation(plane, stack)


@pytest.fixture
def background():
    """Starts a command that is ended after the test, if it is still running."""
    with contextlib.ExitStack() as stack:

        def start(command, **options):
            child = stack.enter_context(subprocess.Popen(command, text=True, **options))
            stack.callback(child.terminate)
            return child

        yield start


@pytest.fixture
def proxy(plane):
    with proxied(plane) as running:
        yield running


@pytest.fixture
def under(cluster, tmp_path):
    return lambda *policies: cluster.guarded("--policies", saved(tmp_path / "policies.yaml", *policies))


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)
