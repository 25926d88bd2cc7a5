"""Runs of the real playbooks that must stop before they connect. The kubeconfig does not exist, so none can."""

import json
import os
import re
import shutil
import subprocess

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._ansible.specs import SPECS

from support.running import BIN, ROOT, playbook_env, run_playbook

NOT_REFUSED = "There is no kubeconfig"
SURVEY = {"survey_mode": "release", "survey_namespaces": "a", "survey_min_age": "1h"}


@pytest.fixture
def refusals(tmp_path):
    """Runs a playbook with these files, and returns the message of each host that failed."""

    def run(files, *arguments, playbook="cleanup.yml", variables=None, cwd=ROOT):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        inventory = [word for name in files if name.startswith("hosts") for word in ("-i", tmp_path / name)]
        env = {"PATH": os.defpath, "HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / "absent")}
        output = run_playbook(playbook, *inventory, *arguments, env=env, variables=variables, cwd=cwd).stdout
        failed = re.findall(r"^fatal: \[(.*?)\]: FAILED! => (.*)$", output, re.MULTILINE)
        assert failed, output
        return {host: json.loads(result)["msg"] for host, result in failed}

    return run


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({"hosts": "[slurm_controllers]\nh\n"}, [], "group slurm_controllers means nothing"),
        ({}, ["-e", "noleak_min_age=1 hour"], "words that belong to no variable"),
        ({}, ["-e", "noleak_namespaces: a"], "words that belong to no variable"),
        ({}, ["-e", "sweep.yml"], "write -e @FILE"),
        ({"hosts": "[login]\nh\n", "group_vars/slurm_head_nodes.yml": "noleak_partitions: [a]"}, [], "is not read"),
        ({"hosts": "[schedulers]\nh\n[all:vars]\nnoleak_slurm_bin_dir=/opt\n"}, [], "noleak_slurm_bin_dir is set"),
        ({}, ["-i", "head,", "-e", "noleak_partitions=gpu"], "noleak_partitions is set"),
        ({"hosts.yml": "kubernetes_clusters: {hosts: {vars: {noleak_min_age: 1h}}}"}, [], "has vars as a host"),
    ],
    ids=[
        "misnamed group",
        "a space in -e",
        "YAML in -e",
        "no @",
        "group_vars",
        "all:vars",
        "list of hosts",
        "vars as a host",
    ],
)
def test_an_inventory_that_does_not_say_what_was_meant_sweeps_nothing(refusals, files, arguments, said):
    (message,) = refusals(files, *arguments).values()

    assert said in message and NOT_REFUSED not in message


def test_a_broken_inventory_is_refused_under_ansibles_default_settings(refusals, tmp_path):
    shutil.copy(ROOT / "cleanup.yml", tmp_path)
    files = {"hosts.yml": "all:\n  hosts: [\n", "ansible.cfg": f"[defaults]\ncollections_path = {ROOT}/collections\n"}

    assert "hosts.yml cannot be parsed" in refusals(files, cwd=tmp_path)["localhost"]


def test_awx_yml_cannot_be_started_in_the_middle(refusals):
    said = refusals({}, "--start-at-task", "Set the minimum age", playbook="awx.yml", variables=SURVEY)

    assert said["localhost"].endswith("run awx.yml, from its start.")


def test_each_variable_of_the_example_inventory_is_an_option():
    command = [BIN / "ansible-inventory", "-i", ROOT / "examples/inventory.yml", "--list"]
    parsed = json.loads(
        subprocess.check_output(command, cwd=ROOT, env=playbook_env(os.environ), stdin=subprocess.DEVNULL)
    )

    assert [len(parsed[group]["hosts"]) for group in ("kubernetes_clusters", "slurm_head_nodes")] == [3, 2]
    names = {name for host in parsed["_meta"]["hostvars"].values() for name in host if not name.startswith("ansible_")}
    assert names <= {f"noleak_{option}" for spec in SPECS.values() for option in spec}
