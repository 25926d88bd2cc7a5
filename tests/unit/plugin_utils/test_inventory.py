"""Files of variables that Ansible would not read."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.plugin_utils._inventory import refuse_unused_group_vars

PROD = {"kubernetes_clusters": ["prod"]}


def check(folder, files, groups):
    (folder / "group_vars").mkdir()
    for name in ("hosts", *(f"group_vars/{file}" for file in files)):
        (folder / name).touch()
    host = "prod" if groups else "localhost"
    sources = [str(folder / "hosts")]
    return refuse_unused_group_vars(
        {"inventory_hostname": host, "groups": groups, "ansible_inventory_sources": sources}
    )


@pytest.mark.parametrize(
    ("file", "groups"), [("kubernetes_clusters", {}), ("slurm_head_nodes.yaml", {}), ("kubernetes_cluster.yml", PROD)]
)
def test_limits_that_would_be_lost_are_refused(tmp_path, file, groups):
    with pytest.raises(InputError, match=f"{file} is not read"):
        check(tmp_path, [file], groups)


@pytest.mark.parametrize(
    ("files", "groups"),
    [
        (["all.yml", "web.yml", "kubernetes_clusters.bak"], {}),
        (["kubernetes_clusters.yml", "slurm_head_nodes.yml", "kubernetes_clusters_2.yml"], PROD),
    ],
)
def test_files_for_other_groups_and_inventories_are_left_alone(tmp_path, files, groups):
    assert check(tmp_path, files, groups) is None
