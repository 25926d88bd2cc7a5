#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: orphan_sweep
short_description: Release what still holds accelerators after its owner has ended
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Finds work whose owner has finished or is gone, proves it, removes it gracefully, and reads back that it is gone.
  - Leaks are acted on. Suspects are only reported, unless O(reap) names their rule.
  - The rules and the result are described in C(docs/rules.md) and C(docs/results.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.guards
  - noleak.cluster.common.scope
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.fencing
  - noleak.cluster.common.workloads
  - noleak.cluster.common.slurm
  - noleak.cluster.common.partitions
  - noleak.cluster.common.ledger
  - noleak.cluster.common.owners
options:
  owner:
    description:
      - An owner reference. Declares that this owner has ended, and releases at once all that it holds and nothing else.
    type: str
  pod_owners:
    description:
      - For each cluster that C(pod:) marks on Slurm jobs name, the result of M(noleak.cluster.owner_info) there.
      - C(cleanup.yml) fills it in.
    type: dict
    default: {}
  gangs:
    description: Also find gangs as M(noleak.cluster.gang_teardown) does, in the same read and under the same caps.
    type: bool
    default: false
  target:
    description: The system to sweep. V(slurm) runs on a head node, and needs no Kubernetes credentials or package.
    type: str
    choices: [kubernetes, slurm]
    default: kubernetes
  links:
    description: Ties pods that have no owner to a parent. They are leaks once it has finished or does not exist.
    type: list
    elements: dict
    default: []
    suboptions:
      children:
        description: The pods. Every part that is given must match, and at least one is needed.
        type: dict
        required: true
        suboptions:
          namespace:
            description: Their namespace.
            type: str
          label_selector:
            description: A label selector.
            type: str
          name_pattern:
            description: A shell glob for their names.
            type: str
      parent:
        description: The parent, by either C(name) or C(shared_label).
        type: dict
        required: true
        suboptions:
          kind:
            description: Its kind, such as V(Job) or V(PyTorchJob.kubeflow.org).
            type: str
            default: Pod
          namespace:
            description: Its namespace; by default the child's.
            type: str
          name:
            description: Its name.
            type: str
          shared_label:
            description: The name of a label that has the same value on the parent and its children.
            type: str
          label_selector:
            description: With C(shared_label), a label selector that only parents match.
            type: str
          name_pattern:
            description: With C(shared_label), a shell glob that only parents' names match.
            type: str
"""

EXAMPLES = r"""
- name: Release the leaks of the current cluster
  noleak.cluster.orphan_sweep:

- name: Sweep two namespaces, and also remove pods that cannot start
  noleak.cluster.orphan_sweep:
    context: prod
    namespaces: [research, ci]
    min_age: 30m
    reap: [not_starting]

- name: Remove the helper pods of runs whose Job has ended
  noleak.cluster.orphan_sweep:
    links:
      - children: {namespace: ci, name_pattern: helper-*}
        parent: {kind: Job, shared_label: example.com/run}

- name: On a head node, free the jobs, workspaces and agents of Jenkins builds that have ended
  noleak.cluster.orphan_sweep:
    target: slurm
    workspace_roots: [/scratch/ci]
    jenkins: {url: "https://ci.example", username: noleak, api_token: "{{ jenkins_token }}", agent_pattern: slurm-*}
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
  description: The API server's URL, or Slurm's controller.
  type: str
  returned: once the credentials are loaded
cluster:
  description: O(cluster_name), or else the context's name, or else the server. For Slurm, its C(ClusterName).
  type: str
  returned: once the credentials are loaded
"""

from dataclasses import replace

from ..module_utils._ansible.task import Task, run
from ..module_utils._core.plan import Plan
from ..module_utils._owners.judge import Judge

# Ansible ships modules as source, so each target imports, and thereby compiles, only its own half.


def sweep_kubernetes(task: Task, judge: Judge) -> Plan:
    from ..module_utils._ansible.kubernetes import sweep_cluster
    from ..module_utils._kube.model.settings import Settings
    from ..module_utils._kube.rules.catalog import FINALIZING_RULES, GANG_RULES, SWEEP_RULES

    rules = (*(GANG_RULES if task.options["gangs"] else ()), *SWEEP_RULES)
    settings = replace(Settings.parse(task.options), finalized=judge.finalized)
    return sweep_cluster(task, FINALIZING_RULES if judge.finalized else rules, settings, judge=judge)


def sweep_jobs(task: Task, judge: Judge) -> Plan:
    from ..module_utils._ansible.slurm import sweep_slurm
    from ..module_utils._slurm.jobs.catalog import FINALIZING_RULES, JOB_RULES
    from ..module_utils._slurm.jobs.ledger import Ledger
    from ..module_utils._slurm.jobs.system import Jobs
    from ..module_utils._slurm.jobs.workspaces import Workspaces
    from ..module_utils._slurm.partitions import parse_partitions

    ledger, partitions = Ledger(task.options["ledger_dir"]), parse_partitions(task.options["partitions"])
    workspaces = Workspaces(task.options["workspace_roots"], task.deadline)
    rules = FINALIZING_RULES if judge.finalized else JOB_RULES
    return sweep_slurm(task, rules, lambda commands: Jobs(commands, ledger, workspaces, judge, partitions))


def sweep(task: Task) -> Plan:
    sweep_target = sweep_jobs if task.options["target"] == "slurm" else sweep_kubernetes
    return sweep_target(task, Judge(task.options, task.deadline))


def main() -> None:
    run("orphan_sweep", sweep)


if __name__ == "__main__":
    main()
