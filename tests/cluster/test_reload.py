"""Policies and settings change under a running server."""

import itertools

from expect import passes, refused
from reviews import ORPHAN, answer

from testbed.objects import DATABASE, SECRET, new, ref
from testbed.processes import wait_for

SETTINGS = "apiVersion: ownerguard.dev/v1\nkind: Settings\n"
POLICY = """
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: mine}
spec:
  mode: deny
  rules: [{match: {kinds: [{group: "", kind: Secret}]}, forbid: [{group: example.com, kind: Database}]}]
"""


class MountedConfigMap:
    """Laid out and updated as a kubelet does it."""

    def __init__(self, directory):
        self.directory = directory
        self.versions = itertools.count()

    def update(self, files):
        version = self.directory / f"..2026_{next(self.versions)}"
        version.mkdir()
        for name, text in files.items():
            (version / name).write_text(text)
        (self.directory / "..data_tmp").symlink_to(version.name)
        (self.directory / "..data_tmp").rename(self.directory / "..data")
        visible = {path.name for path in self.directory.iterdir() if not path.name.startswith(".")}
        for name in files.keys() - visible:
            (self.directory / name).symlink_to(f"..data/{name}")
        for name in visible - files.keys():
            (self.directory / name).unlink()


def logged_after(server, message, change):
    before = len(server.logged(message))
    change()
    return wait_for(message, lambda: server.logged(message)[before:])[0]


def test_a_config_map_swap_is_followed_and_a_bad_one_keeps_the_last_good_set(cluster, api, ns, tmp_path):
    mount = MountedConfigMap(tmp_path)
    files = {"settings.yaml": SETTINGS + "policies: [.]\n"}
    mount.update(files)
    guard = cluster.guarded("--config", tmp_path / "settings.yaml")
    secret = new(SECRET, ns, "s", [ref(api.create(new(DATABASE, ns, "db")).require())])
    passes(api.create(secret, dryRun="All"))

    line = logged_after(guard, "reloaded", lambda: mount.update(files | {"mine.yaml": POLICY}))
    assert "ownerguard manifests" in line["action"]
    refused(api.create(secret), "mine")

    broken = files | {"mine.yaml": POLICY.replace("mode:", "mod:")}
    line = logged_after(guard, "reload failed", lambda: mount.update(broken))
    assert 'mine.yaml:6: spec: unknown key "mod"' in line["error"]
    refused(api.create(secret), "mine")

    logged_after(guard, "reloaded", lambda: mount.update(files))
    passes(api.create(secret))
    assert len(guard.logged("reload failed")) == 1


def test_a_file_that_is_edited_emptied_or_removed(plane, serve, tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text(SETTINGS)
    server = serve(f"--kubeconfig={plane.guard_kubeconfig}", settings=["--config", str(settings)])
    assert not answer(server, ORPHAN)["allowed"]
    line = logged_after(server, "reloaded", lambda: settings.write_text(SETTINGS + "modes: {owner-missing: warn}\n"))
    assert "action" not in line
    for mishap, cause in ((lambda: settings.write_text(""), "no settings"), (settings.unlink, "No such file")):
        assert cause in logged_after(server, "reload failed", mishap)["error"]
        assert answer(server, ORPHAN)["allowed"]
