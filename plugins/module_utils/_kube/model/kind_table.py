"""The workload kinds that are known without configuration.

Above each row is the source that decides it: repository, file and functions. A row has the form that `workload_kinds`
takes, and may have these columns too:

- labels_its_work: a label that its controller puts on all that it runs. A workload without that is not its own work.
- ranks: its pods are ranks that belong together, so that one cannot do its work without the others.
- elastic: an expression that holds if this job goes on with fewer ranks.
- scaled_to_zero: an expression that is true if it is set to run no pods.
- switch: how to stop it without deleting it, where that is not `suspend`. Gangs are stopped only by `suspend`.
- can_switch: an expression that holds if `switch` frees its devices and loses no stored data.
- cannot_start: an expression that gives the reason for which its controller will not start it.
- sign_of_end, sign_of_end_at: expressions that say why and since when its work looks over although it has not ended.
- drivers: the children whose end should end it. Each has a `kind`, an expression for its `name`, and may have the
  `container` that counts. With `never_replaced`, the child's absence counts too.
- annotations_restart_pods: its controller copies its annotations to a pod template, so a new one starts a rollout.
- own_marks_only: it has steps, revisions or guests that one pod or template does not speak for.
"""

from __future__ import annotations

from .built_in import analytics, native, pipelines, queueing, ray, serving, training

BUILT_IN_KINDS = tuple(
    row for family in (native, training, ray, queueing, pipelines, analytics, serving) for row in family.KINDS
)
