#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: owner_info
short_description: Ask a Kubernetes cluster about the pods that Slurm jobs name as their owners
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - With O(target=slurm), the task runs on a head node. It lists the C(pod:) owners of the jobs and ledger records.
  - With O(target=kubernetes), the task reports which of those pods have ended. Pass its result to the option
    C(pod_owners) of M(noleak.cluster.orphan_sweep).
  - It changes nothing. The playbook C(cleanup.yml) runs both steps for you.
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.scope
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.workloads
  - noleak.cluster.common.kinds
  - noleak.cluster.common.slurm
  - noleak.cluster.common.partitions
  - noleak.cluster.common.ledger
options:
  target:
    description: The system to ask.
    type: str
    choices: [kubernetes, slurm]
    default: kubernetes
  owners:
    description:
      - The owner references to ask about.
      - The task ignores a reference that names a cluster other than O(cluster_name).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: List the pods that this head node's jobs name
  noleak.cluster.owner_info:
    target: slurm
  register: named

- name: Ask their cluster
  noleak.cluster.owner_info:
    context: ci
    cluster_name: ci
    owners: "{{ named.owners }}"
  delegate_to: localhost
  register: answer

- name: Cancel the jobs whose pods have ended
  noleak.cluster.orphan_sweep:
    target: slurm
    pod_owners: {ci: "{{ answer }}"}
"""

RETURN = r"""
owners:
  description: The references of the pods that own jobs or ledger records.
  type: list
  elements: str
  returned: with O(target=slurm)
fates:
  description: The status of each owner, by owner reference. Each has a C(state), and the C(evidence) for that state.
  type: dict
  returned: with O(target=kubernetes)
# The rest is written by `make generated`, from the groups: problems
problems:
  description: Why the task failed, with one sentence for each problem. Empty if the task did not fail.
  type: list
  elements: str
  returned: always
"""

from ..module_utils._ansible import kubernetes, slurm
from ..module_utils._ansible.task import Task, run
from ..module_utils._core.errors import InputError
from ..module_utils._core.plan import Plan
from ..module_utils._kube.model.settings import Settings
from ..module_utils._kube.observe.pod_statuses import PodStatuses
from ..module_utils._kube.observe.reader import Reader
from ..module_utils._owners.judge import unknowns
from ..module_utils._owners.reference import PodOwner, parse_owner
from ..module_utils._slurm.jobs.ledger import Ledger
from ..module_utils._slurm.jobs.observer import owners_in, read_queue
from ..module_utils._slurm.jobs.snapshot import Snapshot


def ask(task: Task) -> Plan:
    if task.options["target"] == "slurm":
        queue = read_queue(slurm.connect(task), Ledger(task.options["ledger_dir"]), Snapshot())
        task.extra["owners"] = [str(owner) for owner in owners_in(queue) if isinstance(owner, PodOwner)]
        return Plan(unknown=queue.unknown)
    settings = Settings.parse(task.options)
    if settings.cluster_name is None:
        raise InputError("cluster_name is not set; give the name by which the owner references call this cluster.")
    owners = map(parse_owner, task.options["owners"])
    own = [owner for owner in owners if isinstance(owner, PodOwner) and owner.cluster == settings.cluster_name]
    transport, cluster_wide = kubernetes.connect(task), settings.scope.namespaces is None
    reader = Reader(transport, settings.kinds, task.deadline, task.options["concurrency"], cluster_wide=cluster_wide)
    statuses = PodStatuses(reader, transport, settings).of(own)
    task.extra["fates"] = {str(owner): status._asdict() for owner, status in statuses.items()}
    return Plan(unknown=unknowns(statuses.items()))


def main() -> None:
    run("owner_info", ask)


if __name__ == "__main__":
    main()
