"""Namespaces, and the system calls that Python 3.11's os module lacks."""

import ctypes
import os
import signal

# Runs a command as the first process of new namespaces. When unshare ends, the kernel ends all that runs in them.
UNSHARE = ("unshare", "--mount", "--pid", "--ipc", "--uts", "--fork", "--mount-proc", "--kill-child")
CLONE_NEWCGROUP = 0x02000000
CLONE_NEWNET = 0x40000000
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: int) -> None:
    if getattr(_libc, name)(*map(ctypes.c_ulong, arguments)) != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")


def unshare(flags: int) -> None:
    _call("unshare", flags)


def enter_network(descriptor: int) -> None:
    """Move the calling thread, and the threads it starts later, into a network namespace."""
    _call("setns", descriptor, CLONE_NEWNET)


def die_with_parent() -> None:
    _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def adopt_orphans() -> None:
    """Become the parent of each descendant whose own parent ends, so that this process can wait for it."""
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
