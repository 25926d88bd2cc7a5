import pytest

# So that a failed assertion in shared checks shows its values.
pytest.register_assert_rewrite("support.kind_checks", "support.rule_table", "support.workload_states")
