#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gang_teardown
short_description: Remove the workers of a gang whose leader has ended
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - A gang is the workloads and pods of one namespace that share a value of O(gang_label).
  - With O(namespace) and O(gang_id), deletes every member of that gang but its leader, now.
  - With neither, finds every gang whose leader has ended and removes its unfinished members.
  - Gangs and the workload kinds are described in C(docs/gangs.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.guards
  - noleak.cluster.common.scope
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.workloads
options:
  namespace:
    description: The namespace of the gang to tear down.
    type: str
  gang_id:
    description: The gang to tear down, whether or not its leader has ended, and without waiting for O(min_age).
    type: raw
  remove_leader:
    description: With O(gang_id), delete the leader too. Otherwise it stays, so that Kubernetes records how it ended.
    type: bool
    default: false
  wait:
    description: Wait until the members' pods are gone. Otherwise their outcome stays V(planned).
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Remove the workers of every gang whose leader has ended
  noleak.cluster.gang_teardown:

- name: Tear one gang down now
  noleak.cluster.gang_teardown:
    namespace: research
    gang_id: run-42

- name: Also suspend gangs that have been half scheduled for an hour
  noleak.cluster.gang_teardown:
    min_age: 1h
    reap: [partial_gang]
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
  description: The API server's URL.
  type: str
  returned: once the credentials are loaded
cluster:
  description: O(cluster_name), or else the context's name, or else the server.
  type: str
  returned: once the credentials are loaded
"""

from dataclasses import replace

from ..module_utils._ansible.kubernetes import sweep_cluster
from ..module_utils._ansible.task import Task, run
from ..module_utils._core.errors import InputError
from ..module_utils._core.plan import Plan
from ..module_utils._kube.model.settings import Settings
from ..module_utils._kube.rules.catalog import GANG_RULES, NAMED_GANG_RULES


def tear_down(task: Task) -> Plan:
    options, settings = task.options, Settings.parse(task.options)
    if (options["namespace"] is None) != (options["gang_id"] is None):
        raise InputError("namespace and gang_id name one gang together; give both, or neither and use namespaces.")
    if options["gang_id"] is not None:
        settings = replace(settings, scope=settings.scope.narrowed_to(options["namespace"]))
        return sweep_cluster(task, NAMED_GANG_RULES, settings, wait=options["wait"])
    if options["remove_leader"]:
        raise InputError("remove_leader applies only to a gang that is named; give namespace and gang_id.")
    return sweep_cluster(task, GANG_RULES, settings, wait=options["wait"])


def main() -> None:
    run("gang_teardown", tear_down)


if __name__ == "__main__":
    main()
