"""Removes a user's workspace with that user's rights, under the operator's roots, and never through a symlink."""

from __future__ import annotations

import contextlib
import errno
import os
import pwd
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..._core.deadline import Deadline
from ..._core.errors import ActionFailed, InputError, Obstructed
from ..._core.text import printable, quoted

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Enough to walk through a folder that the user may enter but not list.
_PASSAGE = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY
_DEEPEST = 400
_NOBODY = 65534
_INSPECTION_LIMIT = 30
# What a user's own files can cause: a locked folder, an immutable or open file, a process that still writes.
_USERS_FAULTS = (errno.EACCES, errno.EPERM, errno.EBUSY, errno.ENOTEMPTY)


class Refused(Exception):
    """The record has no right to this path. The text says why."""


class Workspaces:
    def __init__(self, roots: Sequence[str], deadline: Deadline):
        for root in roots:
            if not os.path.isabs(root) or os.path.realpath(root) == "/" or not os.path.isdir(root):
                raise InputError(
                    f"workspace_roots has {quoted(root)}; give the absolute path of a folder other than /."
                )
        self._roots = sorted(map(os.path.normpath, roots), key=len, reverse=True)
        self._deadline = deadline

    def exists(self, path: str, uid: int) -> bool:
        """Raises Refused unless it is absent or the user's to remove."""

        def look() -> bool:
            with self._parent_of(path) as (parent, name):
                _require_own_folder(os.stat(name, dir_fd=parent, follow_symlinks=False), os.fstat(parent), uid)
            return True

        try:
            with _as_user(uid):
                return self._deadline.start(look).result(_INSPECTION_LIMIT)
        except FileNotFoundError:
            return False
        except OSError as error:
            is_link = error.errno in (errno.ELOOP, errno.ENOTDIR)
            raise Refused(
                "leads through a symlink or a file" if is_link else f"cannot be read ({error.strerror or 'no answer'})"
            ) from None

    def real_paths(self, paths: Iterable[str]) -> dict[str, str]:
        """Each path with its symlinks resolved. If a file system hangs, the rest stay as they are written."""
        resolved = {path: os.path.normpath("/" + path.lstrip("/")) for path in paths}

        def resolve() -> None:
            for path in list(resolved):
                with contextlib.suppress(OSError, ValueError):
                    resolved[path] = os.path.realpath(path)

        with contextlib.suppress(TimeoutError):
            self._deadline.start(resolve).result(_INSPECTION_LIMIT)
        return dict(resolved)

    def remove(self, path: str, uid: int, note_change: Callable[[], None]) -> None:
        try:
            with contextlib.ExitStack() as opened:
                with _as_user(uid):
                    parent, name = self._deadline.start(lambda: opened.enter_context(self._parent_of(path))).result()
                    left = self._deadline.start(lambda: self._remove_folder(parent, name, uid, 0, note_change)).result()
                if left:
                    raise Refused(f"holds {quoted(left[0])}, which is another user's, a mount point or too deep")
                # The user may own the workspace without being able to write to the folder around it.
                with contextlib.suppress(FileNotFoundError):
                    if os.stat(name, dir_fd=parent, follow_symlinks=False).st_uid == uid:
                        os.rmdir(name, dir_fd=parent)
                        note_change()
        except FileNotFoundError:
            return
        except Refused as fault:
            raise Obstructed(f"the workspace {printable(path)} {fault}") from None
        except OSError as error:
            failure = Obstructed if error.errno in _USERS_FAULTS else ActionFailed
            raise failure(f"the workspace {printable(path)} cannot be removed ({error.strerror})") from None

    @contextlib.contextmanager
    def _parent_of(self, path: str) -> Iterator[tuple[int, str]]:
        """Each step is opened from the one before, so that no link can be swapped in on the way."""
        root = next((root for root in self._roots if path.startswith(f"{root}/")), None)
        if root is None or any(f"{other}/".startswith(f"{path}/") for other in self._roots):
            raise Refused("is not under workspace_roots")
        *steps, name = path[len(root) + 1 :].split("/")
        descriptor = os.open(root, _PASSAGE)
        try:
            for step in steps:
                outer, descriptor = descriptor, os.open(step, _PASSAGE | os.O_NOFOLLOW, dir_fd=descriptor)
                os.close(outer)
            yield descriptor, name
        finally:
            os.close(descriptor)

    def _remove_folder(
        self, parent: int, name: str, uid: int, depth: int, note_change: Callable[[], None]
    ) -> list[str]:
        """Returns the names that had to stay."""
        folder, left = os.open(name, _FOLDER, dir_fd=parent), []
        try:
            found = os.fstat(folder)
            _require_own_folder(found, os.fstat(parent), uid)
            # Package caches make their folders read-only.
            if not found.st_mode & stat.S_IWUSR:
                os.fchmod(folder, found.st_mode | stat.S_IRWXU)
            for entry in os.listdir(folder):
                self._deadline.check()
                with contextlib.suppress(FileNotFoundError):
                    inner = os.stat(entry, dir_fd=folder, follow_symlinks=False)
                    is_folder = stat.S_ISDIR(inner.st_mode)
                    if inner.st_uid != uid or (is_folder and (inner.st_dev != found.st_dev or depth >= _DEEPEST)):
                        left.append(entry)
                    elif is_folder:
                        left += self._remove_folder(folder, entry, uid, depth + 1, note_change)
                    else:
                        os.unlink(entry, dir_fd=folder)
                        note_change()
        finally:
            os.close(folder)
        if not left:
            with contextlib.suppress(*([] if depth else [PermissionError])):
                os.rmdir(name, dir_fd=parent)
                note_change()
        return left


def _require_own_folder(found: os.stat_result, parent: os.stat_result, uid: int) -> None:
    if not stat.S_ISDIR(found.st_mode):
        raise Refused("is a symlink or a file")
    if found.st_uid != uid:
        raise Refused("belongs to another user")
    if found.st_dev != parent.st_dev:
        raise Refused("is a mount point")


@contextlib.contextmanager
def _as_user(uid: int) -> Iterator[None]:
    """Act with the user's rights, so that the kernel checks each step, and NFS with root_squash allows it."""
    if os.geteuid() != 0 or uid == 0:
        yield
        return
    gid, groups = os.getegid(), os.getgroups()
    try:
        user = pwd.getpwuid(uid)
        their_gid, their_groups = user.pw_gid, os.getgrouplist(user.pw_name, user.pw_gid)
    except KeyError:
        their_gid, their_groups = _NOBODY, []
    try:
        os.setgroups(their_groups)
        os.setegid(their_gid)
        os.seteuid(uid)
        yield
    finally:
        os.seteuid(0)
        os.setegid(gid)
        os.setgroups(groups)
