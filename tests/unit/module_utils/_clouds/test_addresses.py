"""The addresses of listed instances."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._clouds.addresses import aliases_of, parse_addresses
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError


@pytest.mark.parametrize(
    ("given", "in_slurm"),
    [
        (" 10.0.0.2 ", "10.0.0.2"),
        ("10.0.0.2,10.0.1.2", "10.0.1.2"),
        (["10.0.0.2", "10.0.1.2, gpu-1"], "gpu-1"),
        ("2001:DB8:0:0::0001", "2001:db8::1"),
        ("fe80::1%eth0", "fe80::1"),
        ("::ffff:10.0.0.2", "10.0.0.2"),
        ("GPU_1.example.com.", "gpu_1"),
        ("7f3a", "7f3a.internal"),
    ],
)
def test_an_address_matches_however_it_is_spelled(given, in_slurm):
    aliases = aliases_of(*parse_addresses(given, "address"))
    assert aliases & aliases_of(in_slurm) and not aliases & aliases_of(
        "10.0.0.3", "::ffff:10.0.0.4", "gpu-2.example.com"
    )


@pytest.mark.parametrize(
    "given",
    [
        *("", " ", "10.0.0.2,", [], [None], None, "None", True, 10.2, {"ip": "10.0.0.2"}, [["10.0.0.2"]]),
        *("10.0.0.256", "10.0.0", "10.0.0.2/24", "10.0.0.2:6818", "10.0.0.2 10.0.1.2", "10.0.0.2;10.0.1.2"),
        *("['10.0.0.2']", "http://gpu-1", "gpu-[1-2]", "2001:db8:::1", "fe80::1%eth0 fe80::2", "{{ ip }}"),
    ],
)
def test_what_is_no_address_is_refused(given):
    with pytest.raises(InputError, match=r"^instances\[0\]\.address"):
        parse_addresses(given, "instances[0].address")
