"""Stands in for kube-proxy: it passes each connection to a loopback port on to the next of some addresses."""

import contextlib
import itertools
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator

type Address = tuple[str, int]


def copy(source: socket.socket, sink: socket.socket) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def balancer(endpoints: Callable[[], list[Address]]) -> Iterator[int]:
    """Yields the port. Like kube-proxy, it never tries a second address, and leaves open connections alone."""
    turns = itertools.count()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            if addresses := endpoints():
                with (
                    contextlib.suppress(OSError),
                    socket.create_connection(addresses[next(turns) % len(addresses)]) as pod,
                ):
                    threading.Thread(target=copy, args=(self.request, pod), daemon=True).start()
                    copy(pod, self.request)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
