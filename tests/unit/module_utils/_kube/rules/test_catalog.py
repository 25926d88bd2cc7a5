from pathlib import Path

from ansible_collections.noleak.cluster.plugins.module_utils._kube.rules.catalog import (
    FINALIZING_RULES,
    GANG_RULES,
    NAMED_GANG_RULES,
    SWEEP_RULES,
)


def test_every_rule_is_tested_in_this_folder():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    rules = (*SWEEP_RULES, *GANG_RULES, *NAMED_GANG_RULES, *FINALIZING_RULES)

    assert [rule.name for rule in rules if f'"{rule.name}"' not in tests] == []
