import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS
from ansible_collections.noleak.cluster.plugins.plugin_utils._action import _from_working_directory

# The ledger is shared with wrappers, and the other holds programs.
FOLDERS = {name for spec in SPECS.values() for name in spec if name.endswith("_dir")} - {"ledger_dir", "slurm_bin_dir"}


@pytest.mark.parametrize("option", sorted(FOLDERS))
def test_a_relative_folder_of_state_starts_at_the_working_directory(option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert _from_working_directory({option: "state"}) == {option: str(tmp_path / "state")}
    assert _from_working_directory({option: "~/state"}) == {option: "~/state"}
