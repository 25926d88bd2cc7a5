#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_dispatch
short_description: Record what one attempt of a dispatcher holds on a Slurm cluster
version_added: 0.1.0
author: The noleak.cluster contributors (@noleak)
description:
  - Adds a record to the dispatch ledger, or removes one. Once its owner has ended, M(noleak.cluster.orphan_sweep)
    cancels its job, removes its workspaces and deletes its Jenkins agent.
  - Run it as the user who submits the job. Write the record first, and give RV(comment) to C(sbatch --comment).
  - See C(docs/dispatch.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.slurm
  - noleak.cluster.common.ledger
options:
  state:
    description: V(absent) removes the record, and nothing that it names.
    type: str
    choices: [present, absent]
    default: present
  owner:
    description:
      - The owner reference, such as V(jenkins:team/train/42).
      - With several Jenkins controllers, add the build's own, as in V(jenkins:team/train/42@https://ci.example).
    type: str
    required: true
  attempt:
    description:
      - A name for this attempt, by which later tasks add to its record or remove it.
      - Without one, each different set of job, workspaces and agent is an attempt of its own.
    type: str
  job_id:
    description: A job of this user that was submitted without RV(comment).
    type: int
  workspaces:
    description:
      - Absolute paths of folders that belong to this attempt alone.
      - One that ends in a slash or has two in a row, as after an empty variable, is reported and never removed.
    type: list
    elements: str
    default: []
  jenkins_agent:
    description: The name of the Jenkins agent that was made for this attempt.
    type: str
"""

EXAMPLES = r"""
- name: Record the attempt before anything exists
  noleak.cluster.slurm_dispatch:
    owner: jenkins:team/train/42
    attempt: "1"
    workspaces: [/scratch/ci/train-42-1]
  register: dispatch

- name: Submit the job with its marks
  ansible.builtin.command:
    argv: [sbatch, --comment, "{{ dispatch.comment }}", train.sh]
  changed_when: true

- name: Forget the attempt, having cleaned up after it
  noleak.cluster.slurm_dispatch:
    owner: jenkins:team/train/42
    attempt: "1"
    state: absent
"""

RETURN = r"""
comment:
  description: The words that tie a job to the owner and to this record.
  type: str
  returned: success
path:
  description: The record's file.
  type: str
  returned: success
problems:
  description: Why the task failed, a sentence each; empty if it did not.
  type: list
  elements: str
  returned: always
"""

from ..module_utils._ansible.slurm import connect
from ..module_utils._ansible.task import Task, run
from ..module_utils._core.plan import Plan
from ..module_utils._slurm.jobs.dispatch import Dispatch
from ..module_utils._slurm.records import read_jobs


def record(task: Task) -> Plan:
    dispatch = Dispatch(task.options)
    task.extra.update(comment=dispatch.comment, path=dispatch.path)
    if task.options["state"] == "absent":
        return Plan(other_changes=dispatch.remove(check_mode=task.check_mode))
    changes = dispatch.add(lambda: read_jobs(connect(task)), check_mode=task.check_mode)
    return Plan(other_changes=changes, warnings=dispatch.warnings)


def main() -> None:
    run("slurm_dispatch", record)


if __name__ == "__main__":
    main()
