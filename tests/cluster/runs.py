"""`ownerguard run`, in a directory that shows what it leaves behind."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from testbed.guard import BINARY

ASSETS = Path(shutil.which("kube-apiserver")).parent


class Runs:
    def __init__(self, directory):
        self.directory, self.temporary = directory, directory / "tmp"
        self.temporary.mkdir()
        self.report_file = directory / "report.json"
        inherited = {name: value for name, value in os.environ.items() if name.startswith(("GO", "CGO_"))}
        self.env = inherited | {
            "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
            "HOME": str(directory),
            "TMPDIR": str(self.temporary),
            "KUBEBUILDER_ASSETS": str(ASSETS),
        }

    def start(self, *arguments, env=None, **options):
        command = [BINARY, "run", f"--report={self.report_file}", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"cwd": self.directory, "start_new_session": True} | pipes | options
        return subprocess.Popen(command, env=self.env | (env or {}), text=True, **options)

    def run(self, *arguments, code, stdin="", **options):
        with self.start(*arguments, **options) as child:
            try:
                self.stdout, self.stderr = child.communicate(stdin, timeout=600)
            finally:
                child.terminate()
        assert child.returncode == code, self.stdout + self.stderr
        assert self.leftovers() == []
        return json.loads(self.report_file.read_text() or "null")

    def leftovers(self):
        """Temporary files, and processes that have this run's environment."""
        # A suite that dies leaves what envtest made for it.
        envtests = ("envtest-serving-certs-", "k8s_test_framework_")
        found = [path.name for path in self.temporary.iterdir() if not path.name.startswith(envtests)]
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"TMPDIR={self.temporary}".encode() in (process / "environ").read_bytes():
                    found.append((process / "cmdline").read_text())
        return found


def rules_in(report):
    return sorted({finding["rule"] for finding in report["findings"]})
