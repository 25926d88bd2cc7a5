"""Choosing a source of instances, and a new one added to a copy of the collection."""

import pytest
from ansible_collections.noleak.cluster.plugins.module_utils._clouds.catalog import chosen_source
from ansible_collections.noleak.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.noleak.cluster.plugins.module_utils._core.errors import InputError

from support.extending import run_with_addition

NONE = dict.fromkeys(("ec2", "instances", "terminate_command"))
RACK = """
from .addresses import aliases_of
from .source import Instance, InstanceSource


class Rack(InstanceSource):
    option = "rack"

    def __init__(self, options, deadline, limit):
        super().__init__(options, deadline, limit)
        self._machines = options[self.option]

    def instances(self):
        return [Instance(name, aliases_of(name, address), 1) for name, address in self._machines.items()]

    def addresses_in_use(self, addresses):
        return set(addresses) & set(self._machines.values())

    def terminate(self, ids):
        for name in ids:
            del self._machines[name]

    def remaining(self, ids):
        return {name: "it is still on" for name in ids if name in self._machines}
"""
SWEEP = """
from ansible_collections.noleak.cluster.plugins.module_utils._clouds.catalog import chosen_source
from ansible_collections.noleak.cluster.plugins.module_utils._core.executor import converge
from ansible_collections.noleak.cluster.plugins.module_utils._core.policy import Policy
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.catalog import CLEAN_RULES
from ansible_collections.noleak.cluster.plugins.module_utils._slurm.nodes.system import Nodes
from support.slurm_snapshots import SETTINGS, SlurmInMemory, node_json

slurm = SlurmInMemory([node_json("a", "IDLE+CLOUD", "127.0.2.1")])
machines = {"used": "127.0.2.1", "lost": "127.0.2.2"}
source = chosen_source({"instances": None, "terminate_command": None, "rack": machines}, slurm.deadline, 5)
plan = converge(Nodes(slurm, source, SETTINGS), CLEAN_RULES, Policy(min_age=0), slurm.deadline, check_mode=False)
found = [{row.subject.name: f"{row.rule} {row.outcome.value}" for row in plan.rows}, list(machines)]
"""


def test_one_file_and_one_line_add_a_source_of_instances(tmp_path):
    found = run_with_addition(tmp_path, "_clouds/rack.py", RACK, "from . import rack; SOURCES += (rack.Rack,)", SWEEP)
    assert found == [{"lost": "orphan_instance done"}, ["used"]]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"ec2": {}, "instances": []}, "ec2 and instances are both set"),
        ({"terminate_command": ["true"]}, "terminate_command is set without instances"),
        ({"instances": []}, "instances needs terminate_command"),
        *(({"ec2": {"tags": tags}}, r"ec2\.tags") for tags in ({}, {"cluster": " "}, {"cluster": "*"})),
    ],
)
def test_wrong_options_are_refused_before_any_client_is_made(options, complaint):
    assert chosen_source(NONE, Deadline(5), 5) is None
    with pytest.raises(InputError, match=complaint):
        chosen_source({**NONE, **options}, Deadline(5), 5)
