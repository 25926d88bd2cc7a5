#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_node_reset
short_description: Leave no stale node address and no forgotten cloud instance in a Slurm cluster
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Resets the addresses of cloud nodes that are off, terminates the instances that no live node uses, and powers down
    the nodes that have no instance and do not respond.
  - Runs on a head node, as root or SlurmUser, with Slurm 22.05 or later. See C(docs/slurm.md).
requirements:
  - boto3, only with O(ec2)
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.guards
  - noleak.cluster.common.slurm
  - noleak.cluster.common.partitions
options:
  state:
    description:
      - V(clean) applies the rules.
      - V(reset) resets the addresses of O(nodes), unless they are booting or run a job.
      - V(power_down) powers O(nodes) down and then resets their addresses.
    type: str
    choices: [clean, reset, power_down]
    default: clean
  nodes:
    description: A hostlist, or a list of them. With O(state=clean) it limits what is changed.
    type: raw
  mode:
    description:
      - How to power down. V(normal) waits until a node is idle, and V(asap) also keeps new jobs off it.
      - V(force) ends its jobs, which Slurm requeues where it can.
    type: str
    choices: [normal, asap, force]
    default: normal
  clear_drain:
    description: Power down nodes that an administrator has drained or given a reason, although that clears both.
    type: bool
    default: false
  boot_time:
    description:
      - While a node is booting, instances younger than this are spared, since it may be about to claim one.
      - A node that may be booting while it is DOWN, as ParallelCluster's static nodes do, is left alone for this long.
    type: raw
    default: 1h
  ec2:
    description: Take the instances from EC2, with the usual AWS credentials.
    type: dict
    suboptions:
      region:
        description: The region.
        type: str
        required: true
      tags:
        description: The tags that all of this cluster's compute instances have, and no other instance.
        type: dict
        required: true
      profile:
        description: An AWS profile.
        type: str
      endpoint_url:
        description: The URL of the EC2 API, where it is not the region's own.
        type: str
  instances:
    description: All of this cluster's compute instances, for any other cloud. Needs O(terminate_command).
    type: list
    elements: dict
    suboptions:
      id:
        description: What O(terminate_command) takes.
        type: str
        required: true
      address:
        description:
          - Its IP addresses or host names, as a list or as text with commas.
          - One of them must be that by which Slurm knows it.
        type: raw
        required: true
      launch_time:
        description: An RFC 3339 time, or seconds since the epoch.
        type: raw
        required: true
  terminate_command:
    description: A list of arguments, to which ids are appended. It must exit with 0 only once they are terminated.
    type: raw
"""

EXAMPLES = r"""
- name: Reset stale addresses, and terminate the instances that no node uses
  noleak.cluster.slurm_node_reset:
    ec2:
      region: us-east-1
      tags: {parallelcluster:cluster-name: prod, parallelcluster:node-type: Compute}

- name: The same on another cloud
  noleak.cluster.slurm_node_reset:
    instances:
      - {id: gpu-7f3a, address: [192.0.2.17, 198.51.100.4], launch_time: "2026-03-01T09:14:00Z"}
    terminate_command: [gcloud, compute, instances, delete, --quiet]

- name: Power some nodes down as soon as their jobs end
  noleak.cluster.slurm_node_reset:
    state: power_down
    mode: asap
    nodes: gpu-[1-4]
"""

RETURN = r"""
converged:
  description: Whether every leak that could be acted on was read back as gone, and no read failed.
  type: bool
  returned: always
summary:
  description: Counts of the findings by verdict and by outcome, and the accelerators that were freed.
  type: dict
  returned: always
  sample: {leaks: 3, suspects: 1, done: 3, kept: 0, failed: 0, accelerators_freed: {nvidia.com/gpu: 16}}
findings:
  description: What was found, with its evidence and outcome, the largest first.
  type: list
  elements: dict
  returned: always
findings_omitted:
  description: How many more findings there were than O(max_findings).
  type: int
  returned: always
unknown:
  description: What could not be read, why, and what that blocked.
  type: list
  elements: dict
  returned: always
problems:
  description: Why the task failed, a sentence each; empty if it did not.
  type: list
  elements: str
  returned: always
server:
  description: Slurm's controller.
  type: str
  returned: once the controller has answered
cluster:
  description: Slurm's C(ClusterName).
  type: str
  returned: once the controller has answered
"""

from ..module_utils._ansible.options import time_limit
from ..module_utils._ansible.slurm import sweep_slurm
from ..module_utils._ansible.task import Task, run
from ..module_utils._core.errors import InputError
from ..module_utils._core.plan import Plan
from ..module_utils._slurm.nodes.catalog import RULES_BY_STATE
from ..module_utils._slurm.nodes.ec2 import Ec2
from ..module_utils._slurm.nodes.instances import InstanceSource, ListedInstances
from ..module_utils._slurm.nodes.settings import Settings
from ..module_utils._slurm.nodes.system import Nodes


def instance_source(task: Task) -> InstanceSource | None:
    ec2, instances, command = (task.options[name] for name in ("ec2", "instances", "terminate_command"))
    if instances is None and command is not None:
        raise InputError("terminate_command is set without instances; give both or neither.")
    if ec2 is not None and instances is not None:
        raise InputError("ec2 and instances are both set; give one of them.")
    if instances is not None:
        return ListedInstances(instances, command, task.deadline)
    return None if ec2 is None else Ec2(ec2, task.deadline, time_limit(task.options, "command_timeout"))


def reset(task: Task) -> Plan:
    settings, source = Settings.parse(task.options), instance_source(task)
    return sweep_slurm(task, RULES_BY_STATE[settings.state], lambda slurm: Nodes(slurm, source, settings))


def main() -> None:
    run("slurm_node_reset", reset)


if __name__ == "__main__":
    main()
