#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: daemonset_redeploy
short_description: Replace a DaemonSet with no race, no killed cleanup handler and no helper pod left
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Checks the new definition with the server, stops the old pods gracefully, waits until they and the old DaemonSet
    are gone, removes leftover helper pods, creates the new one and waits until it is ready.
  - A run that is cut short is finished by the next. See C(docs/daemonsets.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.fencing
attributes:
  idempotent:
    support: partial
    details: V(redeployed) and V(validated) deploy every time.
options:
  cluster_name:
    description: The name by which owner marks refer to this cluster.
    type: str
  state:
    description:
      - V(present) creates it, or redeploys it if it differs or an earlier run was cut short.
      - V(redeployed) always redeploys it.
      - V(validated) deploys it, waits for O(node_conditions), and removes it.
      - V(absent) removes it.
    type: str
    choices: [present, redeployed, validated, absent]
    default: present
  definition:
    description: The DaemonSet, as a dictionary or as YAML or JSON text.
    type: raw
  src:
    description:
      - A YAML or JSON file with the DaemonSet, of at most 3 MiB. Other documents in it are ignored.
      - It is read where the module runs. On the controller, a relative path is searched as for other files.
    type: path
  name:
    description: The name of a live DaemonSet to use as its own definition, or of one among several in O(src).
    type: str
  namespace:
    description: Its namespace, where the definition has none.
    type: str
  grace_period:
    description:
      - The least time that each old pod gets between SIGTERM and SIGKILL. A pod that asks for more keeps it.
      - Either must be shorter than O(timeout).
    type: raw
    default: 30
  auxiliary_pods:
    description:
      - Helper pods to remove once the old pods are gone. Those with a live owner are left alone.
      - Each entry needs a C(label_selector), a C(name_pattern) or both.
    type: list
    elements: dict
    default: []
    suboptions:
      namespace:
        description: Their namespace; by default the DaemonSet's.
        type: str
      label_selector:
        description: A label selector.
        type: str
      name_pattern:
        description: A shell glob for their names.
        type: str
  wait:
    description: Wait until the DaemonSet is ready. The removal of the old one is always awaited.
    type: bool
    default: true
  max_unready:
    description:
      - How many nodes may be lost, or stay unready or silent, as a number or as a percentage such as V(5%).
      - Pods on lost nodes are deleted and not awaited. With more lost nodes than this, nothing is changed.
    type: raw
    default: 0
  node_conditions:
    description: The node conditions that the validator reports. A status of C(True) is a fault.
    type: list
    elements: str
    default: []
  results_timeout:
    description: How long to wait for the conditions. By default, as much of O(timeout) as leaves time for the removal.
    type: raw
  fail_on:
    description: The verdicts that fail a validation.
    type: list
    elements: str
    choices: [faulty, silent]
    default: [faulty, silent]
  mark_silent_unknown:
    description: After a validation, set each condition that was not reported to C(Unknown).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep the validator as its manifest says
  noleak.cluster.daemonset_redeploy:
    src: validator.yaml
    auxiliary_pods:
      - {namespace: storage-tests, name_pattern: lfs-test-*}

- name: Restart a live DaemonSet, giving each pod two minutes to clean up
  noleak.cluster.daemonset_redeploy:
    namespace: osmo
    name: validator
    state: redeployed
    grace_period: 2m

- name: Validate every node once
  noleak.cluster.daemonset_redeploy:
    src: validator.yaml
    state: validated
    node_conditions: [GpuFault, StorageFault]
"""

RETURN = r"""
daemonset:
  description:
    - Its C(namespace), C(name) and C(uid), and on how many nodes it is C(desired) and C(ready).
    - The C(action), which is V(none), V(create), V(redeploy), V(validate) or V(remove), and the C(reason) for it.
    - In C(lost_nodes), the names of the lost nodes that have an old or auxiliary pod, or that should get a new one.
  type: dict
  returned: once the credentials are loaded
nodes:
  description:
    - By node, the C(verdict), which is V(healthy), V(faulty) or V(silent).
    - Also the C(faults) with their messages, and the conditions that are C(missing).
  type: dict
  returned: when O(state=validated)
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

from ..module_utils._ansible.kubernetes import connect
from ..module_utils._ansible.task import Task, run
from ..module_utils._core.plan import Plan
from ..module_utils._core.policy import Policy
from ..module_utils._kube.daemonset.order import Order
from ..module_utils._kube.daemonset.redeploy import Redeploy
from ..module_utils._kube.model.settings import Settings


def deploy(task: Task) -> Plan:
    order, settings = Order.parse(task.options), Settings.parse(task.options)
    redeploy = Redeploy(connect(task), task.deadline, order, settings, Policy(concurrency=task.options["concurrency"]))
    plan = redeploy.run(check_mode=task.check_mode)
    task.extra.update(redeploy.details())
    return plan


def main() -> None:
    run("daemonset_redeploy", deploy)


if __name__ == "__main__":
    main()
