"""audit.yml on a head node, and examples/iam-policy.json against what is asked of EC2."""

import json
import re

import yaml

from lab.ec2 import Ec2Lab
from lab.slurm import VERSIONS
from support.dispatching import DEAD, HeadNode
from support.running import ROOT, run_playbook
from support.slurm_scene import SlurmScene

LISTING, TERMINATING = json.loads((ROOT / "examples/iam-policy.json").read_text())["Statement"]
TAGS = {key.removeprefix("aws:ResourceTag/"): tag for key, tag in TERMINATING["Condition"]["StringEquals"].items()}
READS = r"squeue |sinfo |scontrol (--\S+ )*(show |--version)"


def test_the_policy_has_each_call_in_the_code_and_the_tags_of_the_example_inventory():
    code = (ROOT / "plugins/module_utils/_clouds/ec2.py").read_text()
    called = {f"ec2:{name.title().replace('_', '')}" for name in re.findall(r'_call\(\s*"(\w+)"', code)}
    inventory = yaml.safe_load((ROOT / "examples/inventory.yml").read_text())

    assert called == {LISTING["Action"], TERMINATING["Action"]}
    assert inventory["slurm_head_nodes"]["hosts"]["cloud"]["noleak_ec2"]["tags"] == TAGS


def test_an_audit_changes_nothing_and_a_cleanup_stays_within_the_policy(tmp_path):
    with SlurmScene.started(VERSIONS[0], cloud_nodes=2) as slurm, Ec2Lab() as ec2:
        head = HeadNode(slurm.lab, "audited")
        job, workspace = head.submit(DEAD), head.workspace("left")
        record = head.record("left", DEAD, workspace)
        slurm.give_address(1)
        (instance,) = ec2.launch("127.0.2.1", tags=TAGS, age=7200)
        ec2.launch("127.0.2.9", tags={**TAGS, "parallelcluster:cluster-name": "another"}, age=7200)
        env, calls = {**slurm.lab.env(), **ec2.env()}, tmp_path / "calls"
        option = {"region": ec2.region, "endpoint_url": ec2.endpoint, "tags": TAGS}
        logging = {client.name: f'echo "{client.name} $*" >>{calls}' for client in slurm.lab.bin.iterdir()}
        hosts = tmp_path / "hosts.ini"
        hosts.write_text("[slurm_head_nodes]\nhead ansible_connection=local\n")
        variables = {
            "noleak_slurm_bin_dir": head.bin_with(**logging),
            "noleak_ledger_dir": head.ledger,
            "noleak_workspace_roots": [head.root],
            "noleak_live_runs": {"ci": ["live"]},
            "noleak_ec2": option,
            "noleak_min_age": 0,
            "noleak_fail_on": "leaks",
        }

        done = run_playbook("noleak.cluster.audit", "-i", hosts, env=env, variables=variables)

        assert (done.returncode, "Found 4 leaks to release" in done.stdout) == (2, True), done.stdout
        assert [call for call in calls.read_text().splitlines() if not re.match(READS, call)] == []
        assert (head.states(job), slurm.has_address(1)) == (["RUNNING"], True)
        assert record.exists() and workspace.exists()
        assert {f"ec2:{request.action}" for request in ec2.requests} == {LISTING["Action"]}

        assert slurm.run(env, ec2=option)["converged"]
        assert {f"ec2:{request.action}" for request in ec2.requests} == {LISTING["Action"], TERMINATING["Action"]}
        assert [r.instance_ids for r in ec2.requests if r.action == "TerminateInstances"] == [[instance]]
