"""The changes that can be made to jobs and to what they leave behind."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.finding import Action
from ..records import Job
from .ledger import Record


@dataclass(frozen=True)
class Cancel(Action):
    name = "cancel"
    # What scancel is given, and the records that this ends.
    target: str
    jobs: tuple[Job, ...]


@dataclass(frozen=True)
class Release(Action):
    name = "release"
    record: Record
    workspaces: tuple[str, ...]
    agent: str | None
    drops_record: bool
