"""The folder in which a head node keeps its notices, a file for each, and what it has seen of allocations."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import tempfile

from ..._core.errors import ActionFailed, NoleakError
from ..._core.files import is_shared, read_file
from ..._core.notice import Notice, decode
from ..._core.text import printable

DEFAULT_FOLDER = "/var/lib/noleak/notices"
_FILE_NAME = re.compile(r"[0-9a-f]{32}\.json")
_REMEDY = "set notice_dir to a folder that only this user can write"


class NoticeFiles:
    def __init__(self, folder: str | None):
        self._folder = folder or DEFAULT_FOLDER

    def read(self) -> dict[str, Notice]:
        """By identity."""
        try:
            self._refuse_a_shared_folder()
            names = [name for name in os.listdir(self._folder) if _FILE_NAME.fullmatch(name)]
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise NoleakError(self._failure("listed", error)) from None
        notices = (self._read_one(os.path.join(self._folder, name)) for name in names)
        return {notice.identity: notice for notice in notices if notice}

    def read_if_own(self) -> dict[str, Notice]:
        """For a task that gives no notice. Another user's folder belongs to another sweep, and is no fault."""
        try:
            if is_shared(self._folder):
                return {}
        except (FileNotFoundError, PermissionError):
            return {}
        except OSError as error:
            raise NoleakError(self._failure("listed", error)) from None
        return self.read()

    def _read_one(self, path: str) -> Notice | None:
        with contextlib.suppress(NoleakError):
            return decode(read_file(path, path))
        return None

    def _refuse_a_shared_folder(self) -> None:
        """Whoever can write a notice can have a job cancelled without one."""
        if is_shared(self._folder):
            raise ActionFailed(f"another user can write {printable(self._folder)}; {_REMEDY}")

    def check_writable(self) -> None:
        try:
            os.makedirs(self._folder, 0o700, exist_ok=True)
            self._refuse_a_shared_folder()
            with tempfile.TemporaryFile(dir=self._folder, buffering=0) as probe:
                probe.write(b"\n")
        except OSError as error:
            raise ActionFailed(self._failure("written", error)) from None

    def write(self, notice: Notice) -> None:
        """A file that a kill cuts short reads as no notice, so the notice is given again."""
        self._write(self._path(notice), notice.encode())

    def _write(self, path: str, text: str) -> None:
        try:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text + "\n")
        except OSError as error:
            raise ActionFailed(self._failure("written", error)) from None

    def remove(self, notice: Notice) -> None:
        try:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._path(notice))
        except OSError as error:
            raise ActionFailed(self._failure("written", error)) from None

    def recall(self, topic: str) -> bytes:
        """What an earlier run left with `remember`. Empty if none did."""
        try:
            self._refuse_a_shared_folder()
            with open(self._file_for(topic, ".seen"), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise NoleakError(self._failure("read", error)) from None

    def remember(self, topic: str, text: str) -> None:
        self.check_writable()
        self._write(self._file_for(topic, ".seen"), text)

    def _path(self, notice: Notice) -> str:
        return self._file_for(notice.identity, ".json")

    def _file_for(self, name: str, suffix: str) -> str:
        return os.path.join(self._folder, hashlib.sha256(name.encode()).hexdigest()[:32] + suffix)

    def _failure(self, verb: str, error: OSError) -> str:
        return f"{printable(self._folder)} cannot be {verb}: {error.strerror}; {_REMEDY}"
