import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.hostlist import compress, expand


@pytest.mark.parametrize("text", ["a[", "a]", "a[]", "a[2-1]", "a[1-]", "a[[1]]", "a;b", "a[1-999999999999]"])
def test_a_malformed_or_huge_hostlist_is_an_error(text):
    with pytest.raises(InputError):
        expand(text, "nodes")


def test_names_that_exceed_one_argument_are_split():
    names = [f"queue-dy-gpu-{number}" for number in range(0, 26000, 2)]
    lists = compress(names)
    assert all(len(f"NodeHostName={hostlist}") < 2**17 for hostlist, _ in lists) and len(lists) <= 3
    assert [name for hostlist, _ in lists for name in expand(hostlist, "nodes")] == names
