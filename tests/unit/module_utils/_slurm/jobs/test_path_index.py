import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.jobs.path_index import PathIndex

INDEX = PathIndex((path, path) for path in ("/", "/ws", "/ws/a", "/ws/a/cache", "/ws/ab"))


@pytest.mark.parametrize(
    ("folder", "within", "around"),
    [
        ("/ws/a", {"/ws/a", "/ws/a/cache"}, {"/ws"}),
        ("/ws/a/cache/deep", set(), {"/ws", "/ws/a", "/ws/a/cache"}),
        ("/w", set(), set()),
    ],
)
def test_only_whole_folder_names_count(folder, within, around):
    assert set(INDEX.within(folder)) == within
    assert set(INDEX.overlapping(folder)) == within | around
