"""`make demo`: plays every story on plain Kubernetes, and again with ownerguard."""

import re
import sys
import textwrap

from testbed.admission_policies import wait_for_admission_policies
from testbed.control_plane import PACKAGED_ETCD, ControlPlane
from testbed.crds import minimal_crds
from testbed.disks import VOLUME_CONTROLLERS
from testbed.guard import guarding
from testbed.processes import scratch_directory
from testbed.stories import STORIES, Outcome

SETTINGS = ["--repair=clickhouse-volume-owner=on"]


def play_all(plane: ControlPlane, namespace: str) -> list[Outcome]:
    plane.namespace(namespace)
    return [story.play(plane, namespace) for story in STORIES]


def messages(outcome: Outcome) -> list[str]:
    """What ownerguard told the client, without the API server's framing."""
    if outcome.reply.ok:
        return outcome.reply.warnings
    return [re.sub(r'^admission webhook "[^"]*" denied the request: ', "", outcome.reply.message)]


def main() -> None:
    with scratch_directory() as directory:
        print("Starting etcd, kube-apiserver and kube-controller-manager on 127.0.0.1 ...", file=sys.stderr)
        plane = ControlPlane(directory, etcd=PACKAGED_ETCD, controller_flags=VOLUME_CONTROLLERS)
        with plane.running(minimal_crds()):
            plain = play_all(plane, "plain")
            with guarding(plane, SETTINGS):
                wait_for_admission_policies(plane.api)
                guarded = play_all(plane, "guarded")

    for number, (story, before, after) in enumerate(zip(STORIES, plain, guarded, strict=True), start=1):
        print(f"{number}. {story.title}")
        print(f"   Kubernetes:      {before.summary}")
        print(f"   with ownerguard: {after.summary}")
    print("\nWhat the client was told:")
    for number, outcome in enumerate(guarded, start=1):
        for message in messages(outcome):
            print(textwrap.fill(f"{number}. {message}", 116, subsequent_indent="   ", break_on_hyphens=False))


if __name__ == "__main__":
    main()
