"""The dispatch ledger: a folder with one small JSON record for each attempt. docs/dispatch.md has the format."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..._core.errors import ActionFailed, InputError, NoleakError, TryAgain
from ..._core.text import printable
from ..._owners.reference import Owner, Unresolvable, controller_name, controller_of, parse_owner

DEFAULT_FOLDER = "/var/lib/noleak/ledger"
FORMAT = 1
LARGEST_RECORD = 64 * 1024
_MOST_WORKSPACES = 64
_AGENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}")
_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}\.json")


class Record(NamedTuple):
    # Its file's name without .json.
    id: str
    # The file's owner. Nothing inside a record can claim another user.
    uid: int
    written: float
    content: bytes
    owner: Owner
    attempt: str
    job_id: int | None
    submitted: int | None
    workspaces: tuple[str, ...]
    agent: str | None
    # The workspaces that are reported and never removed.
    incomplete: frozenset[str] = frozenset()
    # The Jenkins that has the agent, and the Slurm cluster that has the job, where the record says so.
    controller: str | None = None
    cluster: str | None = None
    # Whoever forgets it first adds its workspaces and agent to `spares` in the user's other records.
    inherits: bool = False
    # What a forgotten attempt named too. This record still protects it, and never removes it.
    spares: frozenset[str] = frozenset()


class Damaged(NamedTuple):
    file_name: str
    fault: str
    written: float | None = None
    # The content that could be read. It may name a workspace or an agent that a live attempt uses.
    text: str = ""


def encode(
    owner: Owner,
    attempt: str,
    job: tuple[int, int | None] | None,
    workspaces: list[str],
    agent: str | None,
    *,
    inherits: bool = False,
    spares: Iterable[str] = (),
) -> bytes:
    fields = {
        "format": FORMAT,
        "owner": str(owner),
        "attempt": attempt,
        "job": job and {"id": job[0], "submit_time": job[1]},
        "workspaces": workspaces,
        "jenkins_agent": agent,
    }
    return _as_bytes({**fields, "inherits": True} if inherits else fields, spares)


def sparing(record: Record, names: Iterable[str]) -> bytes:
    return _as_bytes(json.loads(record.content), record.spares.union(names))


def _as_bytes(fields: dict[str, Any], spares: Iterable[str]) -> bytes:
    names = sorted(spares)
    return json.dumps({**fields, "spares": names} if names else fields, indent=1).encode() + b"\n"


def decode(content: bytes, record_id: str = "", uid: int = 0, written: float = 0.0) -> Record:
    """Raises ValueError, with the fault as its text."""
    if len(content) > LARGEST_RECORD:
        raise ValueError("it is larger than 64 KiB")
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    if not isinstance(fields, dict) or type(fields.get("format")) is not int or fields["format"] != FORMAT:
        raise ValueError(f"it is not of format {FORMAT}")
    owner = parse_owner(_field(fields, "owner", str) or "")
    if isinstance(owner, Unresolvable):
        raise ValueError(f"its owner {owner.reason}")
    job, agent = _field(fields, "job", dict) or {}, _field(fields, "jenkins_agent", str)
    workspaces = _field(fields, "workspaces", list) or []
    if len(workspaces) > _MOST_WORKSPACES or not all(map(_is_plain_path, workspaces)):
        raise ValueError(f"its workspaces are not up to {_MOST_WORKSPACES} absolute paths without . or ..")
    if agent is not None and not _AGENT_NAME.fullmatch(agent):
        raise ValueError("its jenkins_agent is not a name of letters, digits, dots, dashes and underscores")
    url = _field(fields, "jenkins_url", str)
    if url is not None and not controller_name(url):
        raise ValueError("its jenkins_url is not a plain URL")
    return Record(
        record_id,
        uid,
        written,
        content,
        owner,
        _field(fields, "attempt", str) or "",
        _field(job, "id", int),
        _field(job, "submit_time", int),
        tuple(os.path.normpath(path) for path in workspaces),
        agent,
        frozenset(os.path.normpath(path) for path in workspaces if looks_incomplete(path)),
        controller_name(url) if url else controller_of(owner),
        _field(job, "cluster", str),
        fields.get("inherits") is True,
        frozenset(map(str, _field(fields, "spares", list) or ())),
    )


def looks_incomplete(workspace: str) -> bool:
    """An unset variable leaves /scratch/team/ or /scratch//cache, which lead to folders that others use too."""
    return workspace.endswith("/") or "//" in workspace


def _field(fields: dict[str, Any], name: str, kind: type) -> Any:
    value = fields.get(name)
    if value is not None and type(value) is not kind:
        raise ValueError(f"its {name} has the wrong type")
    return value


def _is_plain_path(path: object) -> bool:
    is_absolute = isinstance(path, str) and path.startswith("/") and not path.startswith("//") and path.isprintable()
    return is_absolute and {".", ".."}.isdisjoint(str(path).split("/"))


class Ledger:
    def __init__(self, folder: str | None):
        self.folder = DEFAULT_FOLDER if folder is None else folder
        if folder is not None and not os.path.isdir(folder):
            raise InputError(f"ledger_dir '{printable(folder)}' is not a folder; the slurm_dispatch role creates it.")

    def read(self) -> tuple[list[Record], list[Damaged]]:
        try:
            mode, names = os.stat(self.folder).st_mode, sorted(os.listdir(self.folder))
        except FileNotFoundError:
            return [], []
        except OSError as error:
            raise NoleakError(f"{self.folder} cannot be listed ({error.strerror}); run as root") from None
        if mode & (stat.S_IWOTH | stat.S_IWGRP) and not mode & stat.S_ISVTX:
            raise NoleakError(f"anyone can remove the records in {self.folder}; give it the mode 1777")
        # A name that starts with a dot is a record still being written.
        found = [self.read_one(name) for name in names if not name.startswith(".")]
        return [each for each in found if isinstance(each, Record)], [
            each for each in found if isinstance(each, Damaged)
        ]

    def read_one(self, file_name: str) -> Record | Damaged | None:
        """None if it is gone. Only root reads the records of other users; anyone else gets None for them."""
        path, found, content = os.path.join(self.folder, file_name), None, b""
        try:
            found = os.lstat(path)
            if os.geteuid() not in (0, found.st_uid):
                return None
            if not stat.S_ISREG(found.st_mode) or not _FILE_NAME.fullmatch(file_name):
                raise ValueError("it is not a plain file with a record's name")
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                found = os.fstat(file.fileno())
                content = file.read(LARGEST_RECORD + 1)
                # With a hard link or write access, another user could forge a record of this file's owner.
                # A record that was replaced a moment ago has no link at all.
                if found.st_nlink > 1:
                    raise ValueError("it is a hard link; remove its other names")
                if found.st_mode & (stat.S_IWOTH | stat.S_IWGRP):
                    raise ValueError("others can write it; give it the mode 600")
                return decode(content, file_name[: -len(".json")], found.st_uid, found.st_mtime)
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            fault = f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
            return Damaged(file_name, fault, found.st_mtime if found else None, content.decode(errors="replace"))

    @contextlib.contextmanager
    def locked(self, record_id: str) -> Iterator[None]:
        """Keeps two changes to one record apart. A missing record, or a file system without locks, gets no lock."""
        path = self._path(record_id)
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):
                while True:
                    descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
                    held.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    # The one who had the lock may have replaced the file.
                    if os.path.samestat(os.fstat(descriptor), os.lstat(path)):
                        break
            yield

    def write(self, record_id: str, content: bytes, written: float | None = None) -> None:
        try:
            descriptor, draft = tempfile.mkstemp(prefix=".", dir=self.folder)
        except OSError as error:
            raise ActionFailed(
                f"{self.folder} cannot be written ({error.strerror}); the slurm_dispatch role sets it up."
            ) from None
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if written is not None:
                os.utime(draft, (written, written))
            os.replace(draft, self._path(record_id))
        except OSError as error:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            raise ActionFailed(f"{self._path(record_id)} cannot be written ({error.strerror}).") from None

    def check_unchanged(self, record: Record) -> bool:
        """False if it is gone."""
        current = self.read_one(f"{record.id}.json")
        if current is not None and current != record:
            raise TryAgain("its record keeps changing")
        return current is not None

    def drop(self, record: Record) -> None:
        try:
            if self.check_unchanged(record):
                os.unlink(self._path(record.id))
        except FileNotFoundError:
            pass
        except OSError as error:
            raise ActionFailed(f"{self._path(record.id)} cannot be removed ({error.strerror})") from None

    def _path(self, record_id: str) -> str:
        return os.path.join(self.folder, f"{record_id}.json")
