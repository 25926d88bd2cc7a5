"""Adds and removes one record of the dispatch ledger."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..._core.errors import InputError, NoleakError
from ..._core.text import quoted, some
from ..._owners.reference import controller_of, controller_of_caller, required_owner, same_but_for_controller
from ..model import Job
from .ledger import Damaged, Ledger, Record, decode, encode, looks_incomplete, sparing
from .unreadable import describe_unreadable
from .work import family_of


class Dispatch:
    def __init__(self, options: Mapping[str, Any]):
        self._ledger = Ledger(options["ledger_dir"])
        self._owner = required_owner(options["owner"], "owner")
        self._job_id, self._agent = options["job_id"], options["jenkins_agent"]
        self._workspaces = list(options["workspaces"])
        self._is_named = options["attempt"] is not None
        if self._is_named and not options["attempt"].strip():
            raise InputError("attempt is blank; name the attempt or leave the option out.")
        # Without a name, attempts are told apart by what they hold.
        self._attempt = options["attempt"] or _digest(self._job_id, self._workspaces, self._agent)
        self.id = _digest(os.geteuid(), str(self._owner), self._attempt)
        self.path = os.path.join(self._ledger.folder, f"{self.id}.json")
        self.comment = f"noleak-owner={self._owner} noleak-attempt={self.id}"

    @property
    def warnings(self) -> list[str]:
        return [
            f"The workspace {quoted(path)} ends in a slash or has two in a row, as after an unset variable, so it will "
            "be reported and not removed. Write the folder's whole path without them."
            for path in filter(looks_incomplete, self._workspaces)
        ]

    def add(self, read_jobs: Callable[[], list[Job]], *, check_mode: bool) -> list[str]:
        with self._ledger.locked(self.id):
            return self._add(read_jobs, check_mode)

    def _add(self, read_jobs: Callable[[], list[Job]], check_mode: bool) -> list[str]:
        earlier = self._ledger.read_one(f"{self.id}.json")
        if isinstance(earlier, Damaged):
            raise InputError(f"{self.path} is in the way, and {earlier.fault}; remove it or choose another attempt.")
        job, workspaces, agent = None, self._workspaces, self._agent
        if earlier:
            for option, old, new in (("job_id", earlier.job_id, self._job_id), ("jenkins_agent", earlier.agent, agent)):
                if None not in (old, new) and old != new:
                    raise InputError(
                        f"Attempt {quoted(self._attempt)} has another {option}; give each retry its own attempt."
                    )
            job = None if earlier.job_id is None else (earlier.job_id, earlier.submitted)
            workspaces, agent = (
                list(dict.fromkeys([*json.loads(earlier.content)["workspaces"], *workspaces])),
                agent or earlier.agent,
            )
        if job is None and self._job_id is not None:
            job = (self._job_id, self._submit_time(read_jobs()))
        inherits, spares = (earlier.inherits, earlier.spares) if earlier else (True, frozenset())
        content = encode(self._owner, self._attempt, job, workspaces, agent, inherits=inherits, spares=spares)
        try:
            decode(content)
        except ValueError as fault:
            raise InputError(f"The record cannot be written, because {fault}; check the options.") from None
        if earlier and earlier.content == content:
            return []
        if not check_mode:
            self._ledger.write(self.id, content)
        return [f"write {self.path}"]

    def remove(self, *, check_mode: bool) -> list[str]:
        records = self._ledger.read()[0]
        meant = [record for record in records if self._is_meant(record)]
        if len(controllers := sorted({name for record in meant if (name := controller_of(record.owner))})) > 1:
            raise InputError(f"{some(controllers)} each have such a record; add @ and the controller's URL to owner.")
        shared = dict(_shared_with_other_owners(meant, records))
        if not check_mode:
            for record, names in shared.items():
                self._spare(record.id, names)
            for record in meant:
                self._ledger.drop(record)
        changes = (*(("write", record) for record in shared), *(("remove", record) for record in meant))
        return [f"{verb} {os.path.join(self._ledger.folder, record.id)}.json" for verb, record in changes]

    def _spare(self, record_id: str, names: set[str]) -> None:
        with self._ledger.locked(record_id):
            if isinstance(current := self._ledger.read_one(f"{record_id}.json"), Record):
                self._ledger.write(record_id, sparing(current, names), current.written)

    def _is_meant(self, record: Record) -> bool:
        if record.uid != os.geteuid() or not same_but_for_controller(record.owner, self._owner):
            return False
        controllers = (controller_of(record.owner), controller_of_caller(self._owner))
        if all(controllers) and controllers[0] != controllers[1]:
            return False
        return record.job_id == self._job_id if self._job_id and not self._is_named else record.attempt == self._attempt

    def _submit_time(self, jobs: list[Job]) -> int | None:
        """None if the job has already left the queue. The record then matches no later job with that id."""
        named = [job for job in jobs if self._job_id in (job.id, family_of(job))]
        for job in named:
            if job.unreadable & {"uid", "submitted"}:
                raise NoleakError(f"{describe_unreadable(job)}; leave job_id out, and mark the job with the comment.")
        if any(job.uid != os.geteuid() for job in named):
            raise InputError(f"Job {self._job_id} is {named[0].user}'s, and not this user's; become that user.")
        return min((job.submitted for job in named), default=None)


def _shared_with_other_owners(forgotten: list[Record], records: list[Record]) -> Iterator[tuple[Record, set[str]]]:
    """What each record must spare, or a sweep would remove what the forgotten have left. noleak-sbatch has a copy."""
    for record in records:
        # The jobs of one owner may share a workspace, and each record must still release it.
        others = (each for each in forgotten if each.uid == record.uid and each.owner != record.owner)
        names = {name for each in others for name in (*each.workspaces, each.agent) if name}
        names = names.intersection((*record.workspaces, record.agent)) - record.spares
        if names and record not in forgotten:
            yield record, names


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
