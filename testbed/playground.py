"""`make playground`: a guarded cluster that runs until Ctrl-C. Arguments are ownerguard's SETTINGS flags."""

import sys
import time

from testbed.control_plane import ControlPlane
from testbed.crds import minimal_crds
from testbed.guard import guarding
from testbed.processes import SetupError, scratch_directory, tool

GREETING = """\
The guarded cluster is running. In another terminal:

  export KUBECONFIG={kubeconfig}
  {kubectl} create -f examples/dead-owner.yaml

ownerguard logs to {log}
Ctrl-C stops the cluster and removes its files."""


def main() -> None:
    with scratch_directory() as directory:
        print("Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1 ...", file=sys.stderr)
        with ControlPlane(directory).running(minimal_crds()) as plane, guarding(plane, sys.argv[1:]) as guard:
            log = guard.process.log
            print(GREETING.format(kubeconfig=plane.kubeconfig, kubectl=tool("kubectl"), log=log), flush=True)
            while guard.process.child.poll() is None:
                time.sleep(1)
            raise SetupError(f"ownerguard has stopped:\n{log.read_text()[-2000:]}")


if __name__ == "__main__":
    main()
