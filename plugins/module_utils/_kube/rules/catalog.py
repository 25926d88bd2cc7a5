"""Every Kubernetes rule. Where two find the same object, the earlier one names the finding."""

from __future__ import annotations

from ..._core.policy import Rule
from . import (
    admission_failed,
    expired,
    job_abandoned,
    not_starting,
    owners,
    parent_gone,
    stale_finalizer,
    stuck_terminating,
)

SWEEP_RULES = (
    Rule(stale_finalizer.stale_finalizer, needs=stale_finalizer.needs),
    Rule(stuck_terminating.stuck_terminating, needs=stuck_terminating.needs, reapable=True),
    Rule(owners.owner_finished),
    Rule(owners.owner_gone),
    Rule(expired.expired),
    Rule(parent_gone.parent_gone, needs=parent_gone.needs),
    Rule(admission_failed.admission_failed, needs=admission_failed.needs),
    Rule(owners.owner_unknown),
    Rule(job_abandoned.job_abandoned, needs=job_abandoned.needs, reapable=True),
    Rule(not_starting.not_starting, reapable=True),
)
