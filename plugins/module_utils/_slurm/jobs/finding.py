"""The types in which a rule about jobs or the ledger is written."""

from __future__ import annotations

from typing import Union

from ..._core import finding
from ..._owners.reference import Owner
from ..model import Job
from .actions import Change

Target = finding.Target[Change]
# It depends on jobs and on their owners.
Finding = finding.Finding[Change, Union[Job, Owner]]
