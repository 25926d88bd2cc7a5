"""The types in which a rule about jobs or the ledger is written."""

from __future__ import annotations

from typing import Union

from ..._core import finding
from ..._owners.reference import Owner
from ..records import Job
from .actions import Cancel, Release

Target = finding.Target[Union[Cancel, Release]]
# It depends on jobs and on their owners.
Finding = finding.Finding[Union[Cancel, Release], Union[Job, Owner]]
