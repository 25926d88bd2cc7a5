"""Notices that the playbook is gone. A killed playbook sends its modules no signal."""

from __future__ import annotations

import os
import select
import socket
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

CONTROLLER_VARIABLE = "_NOLEAK_CONTROLLER"


class _Process(NamedTuple):
    parent: int
    start_time: str


def _inspect(pid: int) -> _Process | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    except OSError:
        return _inspect_without_proc(pid)
    return None if not fields or fields[0] in "ZX" else _Process(int(fields[1]), fields[19])


def _inspect_without_proc(pid: int) -> _Process | None:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return None
    except PermissionError:
        pass
    return _Process(0, "")


def _pid_namespace() -> str:
    """Identifies this machine and PID namespace. A process id is valid only within them."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}-{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        return socket.gethostname()


def describe_controller(*pids: int) -> str:
    """The value of CONTROLLER_VARIABLE that makes a module on this machine watch `pids`."""
    return ",".join([_pid_namespace(), *map(str, pids)])


def _ancestors() -> list[int]:
    pids = [os.getppid()]
    while (process := _inspect(pids[-1])) and process.parent > 1:
        pids.append(process.parent)
    return [pid for pid in pids if pid > 1]


def _output_is_closed() -> bool:
    poller = select.poll()
    poller.register(1, 0)
    return any(events & (select.POLLERR | select.POLLHUP) for _unused, events in poller.poll(0))


def watch_playbook(controller: str | None) -> Callable[[], bool]:
    """Returns a function that says whether the process that started this module has ended.

    On the controller that is the playbook itself, so that closing the shell of `nohup ansible-playbook` cancels
    nothing. Elsewhere it is any ancestor, or the connection that carries the result.
    """
    namespace, *named = (controller or "").split(",")
    pids = [int(pid) for pid in named] if namespace == _pid_namespace() else _ancestors()
    first_seen = {pid: _inspect(pid) for pid in pids}

    def has_ended(pid: int) -> bool:
        before, now = first_seen[pid], _inspect(pid)
        return before is None or now is None or before.start_time != now.start_time

    return lambda: any(map(has_ended, pids)) or _output_is_closed()
