"""The kinds of Argo Workflows and Tekton."""

from __future__ import annotations

from .terms import Row, ends_in_phase, one_of

_RESULT = "(status.conditions[?type == 'Succeeded'] | [0])"
_TEKTON = {
    "ended": one_of(f"{_RESULT}.status", "True", "False"),
    "state": f"{_RESULT}.status == 'True' && 'Succeeded' || 'Failed'",
    "ended_at": f"status.completionTime || {_RESULT}.lastTransitionTime",
}

KINDS: tuple[Row, ...] = (
    # argoproj/argo-workflows workflow/controller/operator.go: markWorkflowPhase, executeResource
    {
        "kind": "Workflow.argoproj.io",
        **ends_in_phase("status.phase", "Succeeded", "Failed", "Error", at="status.finishedAt"),
        "launcher": True,
    },
    # argoproj/argo-workflows workflow/cron/operator.go: run
    {"kind": "CronWorkflow.argoproj.io", "runs": ["Workflow.argoproj.io"], "launcher": True},
    # tektoncd/pipeline pkg/reconciler/taskrun/taskrun.go: ReconcileKind, emitReconcileEvents
    # A failure that will be retried is never stored as False.
    {"kind": "TaskRun.tekton.dev", **_TEKTON},
    # tektoncd/pipeline pkg/reconciler/pipelinerun/pipelinerun.go: ReconcileKind, createTaskRun
    # A PipelineRun under it may be a nested one. It may also be a follow-up, which a step has started and left.
    {"kind": "PipelineRun.tekton.dev", **_TEKTON, "runs": ["TaskRun.tekton.dev"], "own_marks_only": True},
)
