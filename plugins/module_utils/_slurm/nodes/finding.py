"""The types in which a rule about nodes or instances is written."""

from __future__ import annotations

from ..._core import finding

Target = finding.Target[finding.Action]
# It depends on nodes, by name.
Finding = finding.Finding[finding.Action, str]
