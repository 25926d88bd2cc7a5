"""Writes the table of rule names from the catalogues: `make generated`."""

from ansible_collections.noleak.cluster.plugins.module_utils._kube.rules.catalog import GANG_RULES, SWEEP_RULES
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.catalog import JOB_RULES
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.catalog import CLEAN_RULES

from support.running import ROOT

PATH = ROOT / "plugins/module_utils/_core/rule_names.py"
_HEAD = '''"""The name of every rule that `skip` can name, and whether `reap` can. Written by `make generated`.

A module checks names against this table, so that it need not ship the rules of other systems.
"""

from __future__ import annotations

IS_REAPABLE = {
'''


def source():
    rules = {rule.name: rule.reapable for rule in (*SWEEP_RULES, *GANG_RULES, *CLEAN_RULES, *JOB_RULES)}
    return _HEAD + "".join(f'    "{name}": {rules[name]},\n' for name in sorted(rules)) + "}\n"


if __name__ == "__main__":
    PATH.write_text(source())
