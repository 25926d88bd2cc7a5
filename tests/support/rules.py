"""The names of all rules."""

import re

from support.running import ROOT


def rule_names():
    """From the source, since some rules are made only when a task runs."""
    sources = "".join(path.read_text() for path in (ROOT / "plugins/module_utils").rglob("*.py"))
    return set(re.findall(r"(?<!class )\bRule\(\s*\w+\.(\w+)", sources))
