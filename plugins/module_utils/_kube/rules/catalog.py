"""Every Kubernetes rule. If two find the same object, the finding gets the name of the first."""

from __future__ import annotations

from ..rule import Rule
from . import (
    admission_failed,
    claim_left,
    created_after_end,
    deletion_held,
    deletion_overdue,
    expired,
    gang_rules,
    idle,
    job_abandoned,
    labelled_owner_ended,
    maker_ended,
    mark_not_applied,
    not_starting,
    owners,
    parent_gone,
    placeholder_left,
    quota,
    rank_ended,
    redeploy_unfinished,
    stale_finalizer,
    stuck_terminating,
    ttl_passed,
    work_ended,
)

SWEEP_RULES = (
    Rule(stale_finalizer.stale_finalizer, needs=stale_finalizer.needs),
    Rule(
        stuck_terminating.stuck_terminating,
        needs=stuck_terminating.needs,
        warnings=stuck_terminating.warnings,
        reapable=True,
    ),
    Rule(owners.owner_finished),
    Rule(owners.owner_gone),
    Rule(expired.expired),
    Rule(parent_gone.parent_gone, needs=parent_gone.needs),
    Rule(labelled_owner_ended.labelled_owner_ended, warnings=labelled_owner_ended.warnings, reapable=True),
    Rule(admission_failed.admission_failed, needs=admission_failed.needs),
    Rule(placeholder_left.placeholder_left),
    Rule(quota.podgroup_left, needs=quota.needs_groups),
    Rule(quota.workload_left, needs=quota.needs_workloads),
    Rule(claim_left.claim_left, needs=claim_left.needs),
    Rule(owners.kept_by_policy, reapable=True),
    Rule(owners.outlived_owner, reapable=True),
    Rule(redeploy_unfinished.redeploy_unfinished, needs=redeploy_unfinished.needs),
    Rule(quota.evicted_reserving, needs=quota.needs_workloads),
    Rule(quota.quota_held, needs=quota.needs_users, reapable=True, hides_young=True),
    Rule(owners.owner_unknown),
    Rule(mark_not_applied.mark_not_applied, warnings=mark_not_applied.warnings, reapable=True),
    Rule(work_ended.work_ended, needs_after_owners=work_ended.drivers, reapable=True, hides_young=True),
    Rule(job_abandoned.job_abandoned, needs=job_abandoned.needs, reapable=True),
    Rule(maker_ended.spark_driver_finished, reapable=True),
    Rule(maker_ended.actions_runner_gone, needs=maker_ended.needs_runners, reapable=True),
    Rule(not_starting.not_starting, needs=not_starting.needs, reapable=True, hides_young=True),
    Rule(not_starting.containers_ended, reapable=True, hides_young=True),
    Rule(rank_ended.rank_ended, hides_young=True),
    Rule(created_after_end.created_after_end, hides_young=True),
    Rule(ttl_passed.ttl_passed, reapable=True, hides_young=True),
    Rule(deletion_overdue.deletion_overdue, hides_young=True),
    Rule(deletion_held.deletion_held),
    Rule(idle.idle, reapable=True, gives_way=True, undecided=idle.undecided, warnings=idle.warnings),
    Rule(idle.partly_idle, gives_way=True),
    Rule(idle.stalled, gives_way=True),
)

GANG_RULES = (
    Rule(gang_rules.leader_ended, needs=gang_rules.needs),
    Rule(gang_rules.partial_gang, needs=gang_rules.needs_for_reaping, reapable=True),
    Rule(gang_rules.leader_missing, needs=gang_rules.needs_for_reaping, reapable=True),
)

NAMED_GANG_RULES = (
    Rule(gang_rules.teardown_requested, needs=gang_rules.needs, warnings=gang_rules.teardown_warnings, on_request=True),
)

FINALIZING_RULES = (
    Rule(owners.owner_finalized, needs=owners.needs_queued_work, warnings=owners.finalizing_warnings, on_request=True),
)
