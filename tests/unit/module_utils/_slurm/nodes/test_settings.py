import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.settings import Settings

USUAL = {"state": "clean", "nodes": None, "partitions": None, "mode": "normal", "clear_drain": False}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"nodes": ""}, "blank"), ({"partitions": []}, "blank"), ({"state": "power_down"}, "give nodes")],
)
def test_blank_names_are_errors(options, complaint):
    with pytest.raises(InputError, match=complaint):
        Settings.parse({**USUAL, "min_age": 0, "boot_time": 0, **options})
