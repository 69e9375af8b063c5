"""`make playground`: a guarded cluster that runs until Ctrl-C. Arguments are ownerguard's SETTINGS flags."""

import sys
import time
from pathlib import Path

from testbed.control_plane import PACKAGED_ETCD, ControlPlane
from testbed.crds import minimal_crds
from testbed.guard import BINARY, Guard
from testbed.processes import SetupError, scratch_directory, tool

GREETING = """\
The guarded cluster is running. In another terminal:

  export KUBECONFIG={kubeconfig} PATH="{path}:$PATH"
  kubectl create -f examples/dead-owner.yaml

ownerguard logs to {log}
Ctrl-C stops the cluster and removes its files."""


def follow(plane: ControlPlane, guard: Guard) -> None:
    guard.process.wait_until(lambda: guard.logged("in force"))
    path = f"{BINARY.parent}:{Path(tool('kubectl')).parent}"
    print(GREETING.format(kubeconfig=plane.kubeconfig, path=path, log=guard.process.log), flush=True)
    reported = 1
    while not guard.process.has_ended():
        time.sleep(0.5)
        for line in guard.logged("in force", "reload failed")[reported:]:
            reported += 1
            print(f"Not reloaded: {line['error']}" if "error" in line else "Reloaded, and in force.", flush=True)
    raise SetupError(f"ownerguard has stopped:\n{guard.process.log.read_text()[-2000:]}")


def main() -> None:
    with scratch_directory() as directory:
        print("Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1 ...", file=sys.stderr)
        with ControlPlane(directory, etcd=PACKAGED_ETCD).running(minimal_crds()) as plane:
            guard = Guard(directory / "ownerguard", [f"--kubeconfig={plane.kubeconfig}", "--register"], sys.argv[1:])
            try:
                follow(plane, guard)
            finally:
                guard.stop()


if __name__ == "__main__":
    main()
