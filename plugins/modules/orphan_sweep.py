#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: orphan_sweep
short_description: Release work that still holds accelerators after its owner has ended
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Finds work whose owner has finished or no longer exists. Checks a second time, removes the work gracefully, and
    confirms that it is gone.
  - A leak is a finding with proof, and the task releases it. A suspect has no proof, so the task only reports it,
    unless O(reap) names its rule.
  - The rules and the result are described in C(docs/rules.md) and C(docs/results.md).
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
  - noleak.cluster.common.fencing
  - noleak.cluster.common.workloads
  - noleak.cluster.common.kinds
  - noleak.cluster.common.slurm
  - noleak.cluster.common.partitions
  - noleak.cluster.common.ledger
  - noleak.cluster.common.notice_dir
  - noleak.cluster.common.owners
  - noleak.cluster.common.usage
options:
  owner:
    description:
      - An owner reference, such as V(jenkins:team/train/42). By setting it, you state that this owner has ended.
      - The task then releases everything that this owner holds, at once, and changes nothing else.
    type: str
  pod_owners:
    description:
      - The status of the pods that own Slurm jobs through C(pod:) marks. Each key is the name of a Kubernetes cluster,
        and its value is the result of M(noleak.cluster.owner_info) on that cluster.
      - The playbook C(cleanup.yml) sets this for you.
    type: dict
    default: {}
  gangs:
    description:
      - Also look for gangs, as M(noleak.cluster.gang_teardown) does.
      - The cluster is then read only once for both, and the safety caps count both together.
    type: bool
    default: false
  target:
    description:
      - The system to sweep.
      - With V(slurm), run the task on a head node. It needs no Kubernetes credentials or Python package there.
    type: str
    choices: [kubernetes, slurm]
    default: kubernetes
  links:
    description:
      - Gives a parent to pods that have no owner.
      - Such pods are leaks when their parent has finished or does not exist.
    type: list
    elements: dict
    default: []
    suboptions:
      children:
        description: Selects the pods. Give at least one of the three keys. A pod must match all that you give.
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
        description: Selects the parent. Give either C(name) or C(shared_label).
        type: dict
        required: true
        suboptions:
          kind:
            description: Its kind, such as V(Job) or V(PyTorchJob.kubeflow.org).
            type: str
            default: Pod
          namespace:
            description: Its namespace. The default is the namespace of the child pod.
            type: str
          name:
            description: Its name.
            type: str
          shared_label:
            description: The name of a label that has the same value on the parent and its children.
            type: str
          label_selector:
            description: A label selector that matches parents and not their children. Use it with C(shared_label).
            type: str
          name_pattern:
            description:
              - A shell glob that matches the names of parents and not of their children. Use it with C(shared_label).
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

- name: Report idle GPUs, and stop their workloads four hours after telling the owners
  noleak.cluster.orphan_sweep:
    usage: {prometheus_url: "https://prometheus.example", idle_for: 8h}
    policies:
      - {match: {rules: [idle]}, mode: release, notice: 4h}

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
from typing import TYPE_CHECKING

from ..module_utils._ansible.task import Task, run
from ..module_utils._core.plan import Plan

if TYPE_CHECKING:
    from ..module_utils._owners.judge import Judge

# Ansible ships modules as source, so each target imports, and thereby compiles, only its own half.


def sweep_kubernetes(task: Task, judge: Judge) -> Plan:
    from ..module_utils._ansible.idle import parse_idle
    from ..module_utils._ansible.kubernetes import sweep_cluster
    from ..module_utils._kube.model.settings import Settings
    from ..module_utils._kube.rules.catalog import FINALIZING_RULES, GANG_RULES, SWEEP_RULES

    rules = FINALIZING_RULES if judge.finalized else (*(GANG_RULES if task.options["gangs"] else ()), *SWEEP_RULES)
    settings = replace(
        Settings.parse(task.options), finalized=judge.finalized, labelling_systems=judge.labelling_systems
    )
    assessor, warnings = parse_idle(task, rules)
    plan = sweep_cluster(task, rules, settings, judge=judge, assessor=assessor)
    plan.warnings += warnings
    return plan


def sweep_jobs(task: Task, judge: Judge) -> Plan:
    from ..module_utils._ansible.idle import parse_idle
    from ..module_utils._ansible.policy import parse_policy
    from ..module_utils._ansible.slurm import sweep_slurm
    from ..module_utils._slurm.client.commands import Slurm
    from ..module_utils._slurm.jobs.catalog import FINALIZING_RULES, JOB_RULES
    from ..module_utils._slurm.jobs.ledger import Ledger
    from ..module_utils._slurm.jobs.notice_files import NoticeFiles
    from ..module_utils._slurm.jobs.step_history import step_history
    from ..module_utils._slurm.jobs.system import Jobs
    from ..module_utils._slurm.jobs.workspaces import Workspaces
    from ..module_utils._slurm.partitions import parse_partitions

    ledger, partitions = Ledger(task.options["ledger_dir"]), parse_partitions(task.options["partitions"])
    workspaces = Workspaces(task.options["workspace_roots"], task.deadline)
    rules = FINALIZING_RULES if judge.finalized else JOB_RULES
    assessor, warnings = parse_idle(task, rules)
    files, policy = NoticeFiles(task.options["notice_dir"]), parse_policy(task.options, rules)
    notices = None if judge.finalized else files

    def jobs_of(slurm: Slurm) -> Jobs:
        steps = None if judge.finalized else step_history(slurm, files, policy, check_mode=task.check_mode)
        return Jobs(
            slurm,
            ledger,
            workspaces,
            judge,
            partitions,
            notices,
            assessor,
            steps=steps,
            gives_notices=policy.gives_notices,
        )

    plan = sweep_slurm(task, rules, jobs_of)
    plan.warnings += warnings
    return plan


def sweep(task: Task) -> Plan:
    from ..module_utils._owners.judge import Judge

    sweep_target = sweep_jobs if task.options["target"] == "slurm" else sweep_kubernetes
    return sweep_target(task, Judge(task.options, task.deadline))


def explain(task: Task) -> Plan:
    from ..module_utils._explain.answer import answer

    if task.options["target"] == "slurm":
        from ..module_utils._ansible import slurm
        from ..module_utils._explain import slurm_jobs

        return answer(task, sweep, slurm_jobs.look_up, slurm.cluster_of)
    from ..module_utils._ansible import kubernetes
    from ..module_utils._explain import kube_lookup

    return answer(task, sweep, kube_lookup.look_up, kubernetes.cluster_of)


def main() -> None:
    run("orphan_sweep", sweep, explain)


if __name__ == "__main__":
    main()
