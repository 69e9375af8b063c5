"""`make playground`: a guarded cluster that runs until Ctrl-C. Arguments are ownerguard's SETTINGS flags."""

import sys
import time
from pathlib import Path

from testbed.api import Object
from testbed.control_plane import ControlPlane
from testbed.crds import minimal_crds
from testbed.guard import Guard, guarding
from testbed.processes import SetupError, scratch_directory, tool

GREETING = """\
The guarded cluster is running. In another terminal:

  export KUBECONFIG={kubeconfig} PATH="{tools}:$PATH"
  kubectl create -f examples/dead-owner.yaml

ownerguard logs to {log}
Ctrl-C stops the cluster and removes its files."""


def follow_reload(plane: ControlPlane, guard: Guard, line: Object) -> str:
    if "error" in line:
        return f"Not reloaded: {line['error']}"
    try:
        guard.register(plane, "Ignore")
    except SetupError as error:  # The files have changed again.
        return f"Not registered: {error}"
    time.sleep(0.5)  # The API server learns of its own new configuration through a watch.
    return "Reloaded, and registered again."


def main() -> None:
    with scratch_directory() as directory:
        print("Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1 ...", file=sys.stderr)
        with ControlPlane(directory).running(minimal_crds()) as plane, guarding(plane, sys.argv[1:]) as guard:
            log = guard.process.log
            print(GREETING.format(kubeconfig=plane.kubeconfig, tools=Path(tool("kubectl")).parent, log=log), flush=True)
            reported = 0
            while guard.process.child.poll() is None:
                time.sleep(0.5)
                for line in guard.logged("reloaded", "reload failed")[reported:]:
                    reported += 1
                    print(follow_reload(plane, guard, line), flush=True)
            raise SetupError(f"ownerguard has stopped:\n{log.read_text()[-2000:]}")


if __name__ == "__main__":
    main()
