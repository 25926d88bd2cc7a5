"""The two ways through the wall between the API server and the nodes' network namespace."""

import contextlib
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from lab import linux


def relay_to_api_server(address: tuple[str, int], host_network: int, host_port: int) -> None:
    """Listen at `address` in this namespace, and pass each connection to the host's loopback."""

    def dial(_: socket.socket) -> socket.socket:
        linux.enter_network(host_network)
        return socket.create_connection(("127.0.0.1", host_port))

    _serve(socket.create_server(address), dial)


def relay_from_api_server(path: Path) -> None:
    """Serve HTTP CONNECT on a Unix socket, by which the API server reaches kubelets for logs and exec."""

    def dial(client: socket.socket) -> socket.socket:
        with client.makefile("rb", buffering=0) as request:
            host, _, port = request.readline().decode().partition(" ")[2].partition(" ")[0].rpartition(":")
            while request.readline().strip():
                pass
        upstream = socket.create_connection((host, int(port)))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return upstream

    _serve(socket.create_server(str(path), family=socket.AF_UNIX), dial)


def _serve(listener: socket.socket, dial: Callable[[socket.socket], socket.socket]) -> None:
    def accept() -> None:
        while True:
            threading.Thread(target=join, args=(listener.accept()[0],), daemon=True).start()

    def join(client: socket.socket) -> None:
        with contextlib.suppress(OSError, ValueError), client, dial(client) as upstream:
            back = threading.Thread(target=_copy, args=(upstream, client), daemon=True)
            back.start()
            _copy(client, upstream)
            back.join()

    threading.Thread(target=accept, daemon=True).start()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        if target.family != socket.AF_UNIX:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)
