"""Commands, readers and hostlists against real Slurm."""

import time

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.hostlist import compress, expand
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lab.programs import python39
from lab.slurm import VERSIONS
from lab.slurm_programs import PLUGINS
from support.running import run_playbook
from support.slurm_scene import SlurmScene

WORDS = st.text("abz019-_.", max_size=4).map("n{}".format)
NUMBERS = st.sampled_from([0, 1, 7, 8, 9, 10, 98, 99, 100, 999])
RANGES = st.builds(
    lambda first, more, width: f"{first:0{width}}" + (f"-{first + more:0{width}}" if more else ""),
    NUMBERS,
    st.integers(0, 3),
    st.integers(1, 4),
)
BRACKETED = st.builds(
    lambda word, ranges: f"{word}[{','.join(ranges)}]", WORDS, st.lists(RANGES, min_size=1, max_size=2)
)
HOSTLISTS = st.lists(WORDS | st.lists(BRACKETED, min_size=1, max_size=3).map("".join), min_size=1, max_size=3)
NAMES = st.builds("{}{:0{}}".format, st.sampled_from(["a", "a-", "b1x"]), NUMBERS, st.integers(1, 3)) | WORDS
EXAMPLES = settings(max_examples=40, deadline=None, database=None)


@pytest.fixture(scope="module", params=VERSIONS)
def slurm(request):
    with SlurmScene.started(request.param) as scene:
        yield scene


def hostnames(slurm, hostlist):
    return slurm.lab.run("scontrol", "show", "hostnames", hostlist).split()


def assert_not_clean(result, remedy):
    assert result.failed and not result["converged"] and not result["changed"]
    assert remedy in result["msg"]


@seed(1)
@EXAMPLES
@given(entries=HOSTLISTS)
def test_hostlists_expand_as_in_slurm(slurm, entries):
    assert expand(",".join(entries), "nodes") == hostnames(slurm, ",".join(entries))


@seed(2)
@EXAMPLES
@given(names=st.lists(NAMES, min_size=1, max_size=20, unique=True), ordered=st.booleans())
def test_slurm_reads_a_compressed_list_as_the_same_names(slurm, names, ordered):
    names = sorted(names) if ordered else names
    ((hostlist, members),) = compress(names)
    assert hostnames(slurm, hostlist) == members == names


def test_the_callers_variables_hide_and_redirect_nothing(slurm):
    hostile = {"SQUEUE_USERS": "nobody", "SQUEUE_STATES": "PD", "SINFO_PARTITION": "main", "SLURM_CLUSTERS": "other"}
    hostile |= {"SCONTROL_FEDERATION": "1", "SLURM_JSON": "v0.0.1"}
    slurm.give_address(1)
    with slurm.fault("*", "env | grep -E '^(SQUEUE|SINFO|SCONTROL|SLURM_(CLUSTERS|JSON))' >&2 && exit 1"):
        result = slurm.run(slurm.lab.env() | hostile, state="reset", nodes="cloud-1")
    assert result["converged"] and not slurm.has_address(1)


def test_slurm_without_json_is_not_clean(slurm):
    folder, conf = slurm.lab.dir / "plugins-without-json", slurm.lab.conf.read_text()
    slurm.lab.run("sh", "-c", f"mkdir {folder} && ln -s {PLUGINS}/* {folder} && rm {folder}/serializer_json.so")
    slurm.lab.conf.write_text(conf.replace(f"PluginDir={PLUGINS}", f"PluginDir={folder}"))
    try:
        assert_not_clean(slurm.run(), "install Slurm's JSON plugins")
    finally:
        slurm.lab.conf.write_text(conf)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_controller_that_is_hung_or_down_is_not_clean(version):
    with SlurmScene.started(version, nodes=0) as slurm:
        slurm.give_address(1)
        config = slurm.folder / "config"
        config.write_text(slurm.lab.run("scontrol", "show", "config"))
        with slurm.lab.controller_hung():
            started = time.monotonic()
            assert_not_clean(slurm.run(command_timeout=1), "gave no answer in 1s; check that slurmctld is running")
            assert time.monotonic() - started < 10
        # It goes down after the first command: 22.05 then exits 0 with an empty list.
        with slurm.lab.controller_down(), slurm.fault('*"show config"', f"exec cat {config}"):
            assert_not_clean(slurm.run(), "scontrol ping")
        assert slurm.has_address(1)


@pytest.mark.parametrize("version", VERSIONS)
def test_hidden_cloud_nodes_are_not_clean(version):
    with SlurmScene.started(version, show_cloud=False) as slurm:
        slurm.give_address(1)
        slurm.lab.run("scontrol", "update", "PartitionName=cloud", "Nodes=ALL", "Hidden=YES")
        old = [{"id": "vm-1", "address": "127.0.2.1", "launch_time": 1}]
        result = slurm.run(instances=old, terminate_command=["true"])
        if version != "22.05":
            assert result["converged"] and not slurm.has_address(1)
            return
        assert_not_clean(result, "add cloud to PrivateData")
        assert result.outcomes == {"vm-1": ("orphan_instance", "blocked")}
        assert_not_clean(slurm.run(state="reset", nodes="cloud-1"), "add cloud to PrivateData")


def test_a_node_that_is_hidden_before_its_read_back_is_not_done():
    with SlurmScene.started("22.05", show_cloud=False, cloud_nodes=1, suspend_timeout=3) as slurm:
        slurm.power_up(1)
        hidden = f"while {slurm.lab.bin}/scontrol show node cloud-1 | grep -q State=; do sleep 0.2; done"
        with slurm.fault("*NodeAddr=*", hidden):
            result = slurm.run(state="power_down", nodes="cloud-1")
        assert result.failed and "add cloud to PrivateData" in result["msg"]
        assert result.finding("cloud-1")["outcome"] == "blocked"


def test_the_playbook_runs_on_a_head_node_with_bare_python_39(slurm, tmp_path):
    slurm.give_address(2)
    inventory = tmp_path / "inventory.ini"
    inventory.write_text(f"[slurm_head_nodes]\nhead ansible_connection=local ansible_python_interpreter={python39()}\n")
    variables = {
        "noleak_slurm_bin_dir": slurm.lab.bin,
        "noleak_slurm_conf": slurm.lab.conf,
        "noleak_instances": [{"id": "vm-2", "address": "127.0.2.2", "launch_time": "2020-01-01T00:00:00Z"}],
        "noleak_terminate_command": ["sh", "-c", f"echo $0 >{tmp_path}/terminated"],
    }
    done = run_playbook("cleanup.yml", "-i", inventory, env=slurm.lab.env(), variables=variables)
    assert done.returncode == 0, done.stdout
    assert "stale_address" in done.stdout and not slurm.has_address(2)
    assert (tmp_path / "terminated").read_text() == "vm-2\n"
