"""The types in which a rule about nodes or instances is written."""

from __future__ import annotations

from ..._core import finding
from .actions import Change

Target = finding.Target[Change]
# It depends on nodes, by name.
Finding = finding.Finding[Change, str]
