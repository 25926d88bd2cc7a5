#!/usr/bin/python
# Copyright (c) the noleak.cluster contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: undo
short_description: Bring back a Kubernetes workload that a sweep stopped or deleted
version_added: 0.3.0
author: The noleak.cluster contributors (@noleak)
description:
  - Switches a stopped workload on again, from the value that the sweep stored on it.
  - Creates a deleted one again from its manifest in O(history_dir), without the owners and marks that ended it.
  - Adds a keep mark, so that the next sweep leaves it alone. It never overwrites an object of the same name.
  - It does not wait for the new pods. Nothing on Slurm can be undone. See C(docs/undo.md).
extends_documentation_fragment:
  - noleak.cluster.common
  - noleak.cluster.common.history
  - noleak.cluster.common.kubernetes
  - noleak.cluster.common.workloads
  - noleak.cluster.common.kinds
options:
  what:
    description:
      - What to bring back, as C(NAMESPACE/NAME) or C(NAMESPACE/KIND/NAME).
      - With O(history_dir), the name may be that of one of its pods.
    type: raw
    required: true
  keep_for:
    description: The duration of the keep mark. A keep mark that lasts longer is left as it is.
    type: raw
    default: 1d
  cluster_name:
    description: The name of this cluster in the result.
    type: str
"""

EXAMPLES = r"""
- name: Switch a notebook on again
  noleak.cluster.undo:
    what: research/notebook/alice

- name: Create a deleted Job again, and keep it for three days
  noleak.cluster.undo:
    what: research/train
    history_dir: /var/lib/noleak/history
    keep_for: 3d
"""

RETURN = r"""
found:
  description: Whether the cluster or its history has something with that name.
  type: bool
  returned: if the search came to an answer
undone:
  description: What the task did. In check mode, what it would do.
  type: dict
  returned: success
  contains:
    kind:
      description: The object's kind.
      type: str
    namespace:
      description: Its namespace.
      type: str
    name:
      description: Its name.
      type: str
    action:
      description: V(switch_on), V(recreate), V(keep) if it was on again already, or V(none).
      type: str
    detail:
      description: What the sweep did, or why there was nothing to do.
      type: str
    keep:
      description: The value of its keep mark. Empty if the action is V(none).
      type: str
    lost:
      description: What cannot come back, with one sentence for each.
      type: list
      elements: str
converged:
  description: True if there is nothing left to undo.
  type: bool
  returned: always
# The rest is written by `make generated`, from the groups: problems, cluster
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

from ..module_utils._ansible.task import run
from ..module_utils._undo.undoing import undo


def main() -> None:
    run("undo", undo)


if __name__ == "__main__":
    main()
