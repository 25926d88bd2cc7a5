#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: daemonset_redeploy
short_description: Replace a DaemonSet safely, and leave no old pod or helper pod behind
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - First asks the API server whether it accepts the new definition. Then stops the old pods gracefully, and waits until
    they and the old DaemonSet are gone.
  - Then removes the helper pods that are left, creates the new DaemonSet and waits until it is ready.
  - If a run is interrupted, the next run finishes the work. See C(docs/daemonsets.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.history
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.fencing
  - noleak.cluster.common.kinds
attributes:
  idempotent:
    support: partial
    details: V(redeployed) and V(validated) deploy every time.
options:
  cluster_name:
    description: The name that owner marks use for this cluster.
    type: str
  state:
    description:
      - V(present) creates the DaemonSet if it is missing. It redeploys it if it differs from the definition, or if an
        earlier run was interrupted.
      - V(redeployed) always redeploys it.
      - V(validated) deploys it, waits until its pods have reported the O(node_conditions), and removes it again.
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
      - The file is read on the host where the module runs. On the controller, a relative path is searched in Ansible's
        usual places for files.
    type: path
  name:
    description:
      - The name of the DaemonSet. If O(src) has several DaemonSets, this chooses one.
      - Without O(definition) or O(src), the task takes the definition from the DaemonSet in the cluster.
    type: str
  namespace:
    description:
      - The namespace of the DaemonSet, if the definition has none.
      - With O(definition) or O(src), the default is the namespace of the kubeconfig's context, if it has one.
    type: str
  grace_period:
    description:
      - The minimum time that each old pod gets between SIGTERM and SIGKILL. A pod whose own grace period is longer gets
        that longer time.
      - Both times must be shorter than O(timeout).
    type: raw
    default: 30
  auxiliary_pods:
    description:
      - Helper pods to remove after the old pods are gone. A pod whose owner is alive is not removed.
      - Each entry needs a C(label_selector), a C(name_pattern) or both.
    type: list
    elements: dict
    default: []
    suboptions:
      namespace:
        description: The namespace of the helper pods. The default is the DaemonSet's namespace.
        type: str
      label_selector:
        description: A label selector for the helper pods.
        type: str
      name_pattern:
        description: A shell glob for their names.
        type: str
  wait:
    description: Wait until the new DaemonSet is ready. The task always waits until the old one is gone.
    type: bool
    default: true
  max_unready:
    description:
      - How many nodes may be lost, have no ready pod, or report no result. Give a number, or a percentage such as
        V(5%).
      - The task deletes the pods on lost nodes, but does not wait for them. If more nodes than this are lost, it
        changes nothing.
    type: raw
    default: 0
  node_conditions:
    description:
      - The node conditions that the DaemonSet's pods report, for O(state=validated).
      - A condition with the status C(True) means that the node has a fault.
    type: list
    elements: str
    default: []
  results_timeout:
    description:
      - How long to wait for the O(node_conditions).
      - By default the task waits as long as it can and still has time to remove the DaemonSet within O(timeout).
    type: raw
  fail_on:
    description:
      - Which results fail a validation. A V(faulty) node has reported a fault.
      - A V(silent) node has not reported every condition.
    type: list
    elements: str
    choices: [faulty, silent]
    default: [faulty, silent]
  mark_silent_unknown:
    description: After a validation, set the status C(Unknown) on each condition that a node did not report.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Deploy the validator, or redeploy it if its manifest has changed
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
  description: The DaemonSet, and what the task did with it.
  type: dict
  returned: after the credentials are loaded
  contains:
    namespace: {type: str, description: Its namespace.}
    name: {type: str, description: Its name.}
    uid: {type: str, description: Its UID.}
    desired: {type: int, description: The number of nodes that should run its pod.}
    ready: {type: int, description: The number of nodes on which its pod is ready.}
    action: {type: str, description: "V(none), V(create), V(redeploy), V(validate) or V(remove)."}
    reason: {type: str, description: Why the task chose this action.}
    lost_nodes:
      description: The names of the lost nodes that have an old pod or a helper pod, or that should get a new pod.
      type: list
      elements: str
nodes:
  description:
    - The result of the validation, by node name.
    - Each node has a C(verdict), which is V(healthy), V(faulty) or V(silent).
    - It also has the C(faults) with their messages, and in C(missing) the conditions that it did not report.
  type: dict
  returned: when O(state=validated)
# The rest is written by `make generated`, from the groups: findings, problems, cluster
converged:
  description: True if no read failed, and every leak that the task could release is confirmed to be gone.
  type: bool
  returned: always
summary:
  description: The number of findings for each verdict and each outcome, and the accelerators that were freed.
  type: dict
  returned: always
  contains:
    leaks: {type: int, description: Findings with proof that the work has ended.}
    suspects: {type: int, description: Findings without such proof.}
    planned: {type: int, description: "Changes that check mode would make, or that were not waited for."}
    done: {type: int, description: Changes that were made and confirmed.}
    under_way: {type: int, description: Changes that were accepted and will not finish within this task.}
    warned: {type: int, description: "Findings whose owner has been told, and whose notice has not run out."}
    reported: {type: int, description: "Findings that were only reported, such as a change that is overdue."}
    kept: {type: int, description: "Findings that a keep mark protects, or that the second check did not find again."}
    too_young: {type: int, description: "Findings that are not old enough, or whose age is unknown."}
    blocked: {type: int, description: Findings that were left because a read failed or a cap was reached.}
    failed: {type: int, description: Changes that were refused or did not finish in time.}
    interrupted: {type: int, description: Findings that were left because the task was cancelled or ran out of time.}
    unknown: {type: int, description: Reads that failed.}
    accelerators_held:
      type: dict
      description:
        - Every device that was held in scope when the task began, once, by resource name.
        - Each has a C(total), which is the sum of C(leak), C(suspect), C(kept), C(busy) and C(unmeasured).
    accelerators_out_of_service:
      type: dict
      description: The devices of Slurm nodes that could take no work when the task began, by resource name.
    unmeasured_by_reason:
      type: dict
      description: How many devices are C(unmeasured) for each reason. Only if the task reads usage metrics.
    accelerators_freed: {type: dict, description: "The devices that this task freed, by resource name."}
    accelerators_planned: {type: dict, description: "The devices that the plan would free, by resource name."}
    quota_freed: {type: dict, description: "The quota that this task freed, by resource name."}
accelerators_by_namespace:
  description:
    - RV(summary.accelerators_held) for each namespace, or for each Slurm account.
    - Up to 100 are named, and the rest are added up under C((other\)).
  type: dict
  returned: always
findings:
  description: The leaks and suspects. Those with the most accelerators come first.
  type: list
  elements: dict
  returned: always
  contains:
    rule: {type: str, description: The rule that found it.}
    verdict: {type: str, description: V(leak) or V(suspect).}
    kind: {type: str, description: "The kind of object, such as V(Pod)."}
    namespace: {type: str, description: "Its namespace, if it has one."}
    name: {type: str, description: Its name.}
    id: {type: str, description: "Its identity, such as a UID or a job id."}
    evidence: {type: str, description: Why the rule found it.}
    since: {type: str, description: When it became a leak or a suspect. Null if that is unknown.}
    since_exact: {type: bool, description: False if C(since) is only the earliest possible time.}
    age_seconds: {type: int, description: The seconds that have passed since then. Null if that is unknown.}
    accelerators: {type: dict, description: "The devices that it holds, by resource name."}
    workload: {type: str, description: "The kind and name of its gang or highest owner, or else its own."}
    pods: {type: list, elements: str, description: The names of up to 10 of its pods.}
    pods_omitted: {type: int, description: How many more pods it has.}
    finished_pods:
      type: list
      elements: str
      description: The names of up to 10 finished pods that are deleted with it. Left out if there is none.
    finished_pods_omitted: {type: int, description: How many more such pods it has. Left out if there is none.}
    nodes: {type: list, elements: str, description: The names of up to 10 of its nodes.}
    nodes_omitted: {type: int, description: How many more nodes it has.}
    quota: {type: dict, description: The quota that it reserves. Left out if there is none.}
    action: {type: str, description: "The change that releases it, such as V(delete)."}
    outcome: {type: str, description: "What happened, such as V(done). RV(summary) explains each outcome."}
    detail: {type: str, description: Why it has this outcome.}
    fingerprint: {type: str, description: What an approved plan knows it by. Only if it is planned or over a cap.}
    parts: {type: int, description: "How many pods, jobs or the like its action takes. Only with C(fingerprint)."}
    due: {type: str, description: When its notice runs out. Left out if it has none.}
    contact: {type: str, description: Whom to tell about it. Left out if nobody is known.}
    policy: {type: str, description: The policy that decided it. Left out if none matches.}
findings_omitted:
  description: How many findings are not listed, because there were more than O(max_findings).
  type: int
  returned: always
unknown:
  description: The reads that failed.
  type: list
  elements: dict
  returned: always
  contains:
    what: {type: str, description: What could not be read.}
    error: {type: str, description: Why it could not be read.}
    blocked: {type: str, description: What the task left alone because of that.}
problems:
  description: Why the task failed, with one sentence for each problem. Empty if the task did not fail.
  type: list
  elements: str
  returned: always
server:
  description: The URL of the Kubernetes API server, or the Slurm controller.
  type: str
  returned: after the Kubernetes credentials are loaded, or the Slurm controller has answered
cluster:
  description:
    - For Kubernetes, the option C(cluster_name) if it is set. Otherwise the name of the context, or else the server.
    - For Slurm, its C(ClusterName).
  type: str
  returned: after the Kubernetes credentials are loaded, or the Slurm controller has answered
"""

import os

from ..module_utils._ansible.history import close_history, open_history
from ..module_utils._ansible.kubernetes import connect, with_environment
from ..module_utils._ansible.task import Task, run
from ..module_utils._core.plan import Plan
from ..module_utils._core.policy import Policy
from ..module_utils._kube.client.credentials import choose_context
from ..module_utils._kube.daemonset.order import Order
from ..module_utils._kube.daemonset.redeploy import Redeploy
from ..module_utils._kube.model.settings import Settings


def deploy(task: Task) -> Plan:
    def context_namespace() -> object:
        return choose_context(with_environment(task.options, os.environ)).namespace

    # A large manifest takes long to parse, and its file system may hang.
    order = task.deadline.start(lambda: Order.parse(task.options, context_namespace)).result()
    # noleak_workload_kinds may be meant for the sweep, and a redeploy's account may have no rights for those kinds.
    settings = Settings.parse(task.options, demands_added_kinds=False)
    transport, policy = connect(task), Policy(concurrency=task.options["concurrency"])
    history = open_history(task, lambda: transport.server)
    redeploy = Redeploy(transport, task.deadline, order, settings, policy, history)
    plan = redeploy.run(check_mode=task.check_mode)
    close_history(task, history, plan)
    task.extra.update(redeploy.details())
    return plan


def main() -> None:
    run("daemonset_redeploy", deploy)


if __name__ == "__main__":
    main()
