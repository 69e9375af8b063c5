"""The real external-provisioner, and a driver for it whose volumes are directories. `make csi-test` builds both."""

import contextlib
import tempfile
from pathlib import Path

from testbed.control_plane import ControlPlane
from testbed.processes import Process, tool

DRIVER = "directories.example.com"
PROGRAMS = Path(__file__).resolve().parent.parent / "build" / "testbed"


def start_provisioner(plane: ControlPlane, stack: contextlib.ExitStack) -> None:
    # A socket's path must be short.
    socket = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="csi-"))) / "socket"
    driver = Process(
        [tool(str(PROGRAMS / "csi")), str(socket), str(plane.directory / "disks")], plane.directory / "csi.log"
    )
    stack.callback(driver.stop)
    driver.wait_until(socket.exists)
    flags = [
        f"--csi-address={socket}",
        f"--kubeconfig={plane.kubeconfig}",
        "--kube-api-qps=500",
        "--kube-api-burst=500",
    ]
    provisioner = Process([tool(str(PROGRAMS / "csi-provisioner")), *flags], plane.directory / "provisioner.log", {})
    stack.callback(provisioner.stop)
    provisioner.wait_until(lambda: "Started provisioner controller" in provisioner.log.read_text())
