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
  - A gang is a group of workloads and pods in one namespace that have the same value for the label O(gang_label).
  - If you give O(namespace) and O(gang_id), the task deletes the members of that gang at once, except its leader.
  - If you give neither, the task finds every gang whose leader has ended, and removes its unfinished members.
  - Gangs and the workload kinds are described in C(docs/gangs.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.history
  - noleak.cluster.common.notify
  - noleak.cluster.common.contacts
  - noleak.cluster.common.guards
  - noleak.cluster.common.policies
  - noleak.cluster.common.approval
  - noleak.cluster.common.scope
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.workloads
  - noleak.cluster.common.kinds
options:
  namespace:
    description: The namespace of the gang to tear down.
    type: str
  gang_id:
    description:
      - The id of the gang to tear down.
      - The task does this even if the leader is still running, and it does not wait for O(min_age).
    type: raw
  remove_leader:
    description:
      - Delete the leader too. This needs O(gang_id).
      - By default the leader stays, so that you can still see in Kubernetes how it ended.
    type: bool
    default: false
  wait:
    description:
      - Wait until the members' pods are gone. If the task does not wait, their outcome stays V(planned).
      - With O(gang_id), the task fails if they are still there at the O(timeout).
      - Without O(gang_id), it waits only for what can finish in that time. The rest is V(under_way).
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

- name: Also suspend gangs that have been only partly scheduled for an hour
  noleak.cluster.gang_teardown:
    min_age: 1h
    reap: [partial_gang]
"""

RETURN = r"""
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

from dataclasses import replace

from ..module_utils._ansible.kubernetes import cluster_of, sweep_cluster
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


def explain(task: Task) -> Plan:
    from ..module_utils._explain import kube_lookup
    from ..module_utils._explain.answer import answer

    return answer(task, tear_down, kube_lookup.look_up, cluster_of)


def main() -> None:
    run("gang_teardown", tear_down, explain)


if __name__ == "__main__":
    main()
