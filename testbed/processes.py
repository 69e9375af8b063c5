"""Child processes that never outlive their parent, and bounded waiting."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Processes that run side by side start at different places.
PORTS = (12000 + (os.getpid() * 211 + turn) % 20000 for turn in itertools.count())


class SetupError(Exception):
    """Something that the test bed needs is missing or did not start."""


def tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise SetupError(f"{name} was not found; run this through make, which installs it")
    return path


def free_ports(count: int) -> list[int]:
    """From below the ports that the kernel hands out, as another process could get one of those before it is used."""
    ports: list[int] = []
    for port in itertools.islice(PORTS, 1000):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.append(port)
        if len(ports) == count:
            return ports
    raise SetupError("no port is free")


def wait_for[T](what: str, probe: Callable[[], T | None], seconds: float = 60) -> T:
    """Returns the probe's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return result


class Process:
    """Writes its output to `log`. It has a session of its own, so Ctrl-C reaches only the parent, which stops it."""

    def __init__(self, command: list[str], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.name = Path(command[0]).name
        self.log = log
        # Where util-linux is there, even a parent that is killed outright takes its children along.
        tether = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
        with log.open("wb") as output:
            self.child = subprocess.Popen(
                tether + command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                start_new_session=True,
            )

    def has_ended(self) -> bool:
        # A handler that raises within `poll` can leave its lock held, and `stop` would then wait for ever.
        earlier = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            return self.child.poll() is not None
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier)

    def wait_until[T](self, probe: Callable[[], T | None]) -> T:
        def unless_ended() -> T | None:
            if self.has_ended():
                raise SetupError(f"{self.name} ended with {self.child.returncode}:\n{self.log.read_text()[-2000:]}")
            return probe()

        return wait_for(f"{self.name} to be ready", unless_ended, seconds=120)

    def stop(self, how: signal.Signals = signal.SIGKILL) -> int:
        self.child.send_signal(how)
        try:
            return self.child.wait(timeout=15)
        except subprocess.TimeoutExpired:
            self.child.kill()
            return self.child.wait()


@contextlib.contextmanager
def scratch_directory() -> Iterator[Path]:
    """A temporary directory. Inside it, a signal to stop unwinds the stack once, so that clean-up is not cut short."""

    def unwind(number: int, _frame: FrameType | None) -> None:
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_IGN)
        sys.exit(128 + number)

    for stop in STOP_SIGNALS:
        signal.signal(stop, unwind)
    with tempfile.TemporaryDirectory(prefix="ownerguard-") as directory:
        try:
            yield Path(directory)
        except (SetupError, TimeoutError) as error:
            sys.exit(f"error: {error}")
