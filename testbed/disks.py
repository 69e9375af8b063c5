"""Real volumes: the volume controller makes a directory for each claim, and erases it as a storage system would."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from testbed.api import Object
from testbed.control_plane import CONTROLLERS, ControlPlane
from testbed.objects import VOLUME, new, volume
from testbed.processes import wait_for

CLASS = "host-path"
HOST_PATH = "kubernetes.io/host-path"
NO_TRASH = f"--config={Path(__file__).resolve().with_name('no-trash.yaml')}"
VOLUME_CONTROLLERS: Object = {
    "controllers": f"{CONTROLLERS},persistentvolume-binder,pv-protection",
    "enable-hostpath-provisioner": "true",
    # The controller misses some changes, and finds them when it next looks at everything.
    "pvclaimbinder-sync-period": "1s",
}


@dataclass
class Disk:
    claim: Object
    volume: Object
    file: Path


class Disks:
    """For a control plane that runs VOLUME_CONTROLLERS."""

    def __init__(self, plane: ControlPlane, provisioner: str = HOST_PATH) -> None:
        self.plane, self.api, self.provisioner = plane, plane.api, provisioner
        self.made: list[Disk] = []
        self.api.apply(self.storage_class(CLASS), "testbed").require()

    def storage_class(self, name: str) -> Object:
        return new(("storage.k8s.io/v1", "StorageClass"), "", name, provisioner=self.provisioner)

    @staticmethod
    def claim(namespace: str, name: str, owners: list[Object] | None = None, labels: Object | None = None) -> Object:
        claim = volume(namespace, name, owners, labels)
        claim["spec"]["storageClassName"] = CLASS
        return claim

    def create(
        self, namespace: str, name: str, owners: list[Object] | None = None, labels: Object | None = None
    ) -> Disk:
        return self.fill(self.api.create(self.claim(namespace, name, owners, labels)).require())

    def find(self, claim: Object) -> Disk:
        """Waits until the claim is bound."""
        wait_for("the binding", lambda: (reply := self.api.get(claim)).ok and reply.body["status"]["phase"] == "Bound")
        bound = self.api.get(claim).require()
        stored = self.api.get(new(VOLUME, "", bound["spec"]["volumeName"])).require()
        self.api.catch_up(bound)
        source = stored["spec"].get("hostPath") or stored["spec"]["csi"]["volumeAttributes"]
        self.made.append(Disk(bound, stored, Path(source["path"]) / "rows"))
        return self.made[-1]

    def fill(self, claim: Object) -> Disk:
        """The same, and writes the file."""
        disk = self.find(claim)
        disk.file.write_text("42")
        return disk

    def wait_until_erased(self, disk: Disk) -> None:
        wait_for("the disk to be erased", lambda: not disk.file.exists())

    def are_kept(self, *disks: Disk) -> bool:
        """Whether their files outlast that of a claim which is deleted after everything so far."""
        self.plane.let_collector_run()
        canary = self.create("kube-system", f"canary-{secrets.token_hex(4)}")
        past_the_gate = {"ownerguard.dev/let-go": canary.claim["metadata"]["uid"]}
        self.api.patch(canary.volume, {"metadata": {"annotations": past_the_gate}}).require()
        self.api.delete(canary.claim).require()
        self.wait_until_erased(canary)
        return all(disk.file.exists() and self.plane.survives(disk.volume) for disk in disks)

    def close(self) -> None:
        for disk in self.made:
            shutil.rmtree(disk.file.parent, ignore_errors=True)
