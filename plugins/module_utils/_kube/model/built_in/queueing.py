"""The kinds that batch schedulers bring: Volcano's, and AppWrapper."""

from __future__ import annotations

from .terms import Row, ends_in_phase, managed_by, suspends_if

_DEBUGGING_DELAY = 'metadata.annotations."workload.codeflare.dev.appwrapper/deletionOnFailureGracePeriodDuration"'

# pkg/controllers/job/plugins/distributed-framework. Without such a plugin, a Volcano Job's pods may be separate tasks.
_HAS_RANKS = " || ".join(f"spec.plugins.{name} != `null`" for name in ("pytorch", "tensorflow", "mpi"))

KINDS: tuple[Row, ...] = (
    # volcano-sh/volcano pkg/controllers/job/state/factory.go: NewState; finished.go and aborted.go: Execute
    {
        "kind": "Job.batch.volcano.sh",
        **ends_in_phase(
            "status.state.phase", "Completed", "Failed", "Terminated", at="status.state.lastTransitionTime"
        ),
        "ranks": True,
        "elastic": f"!({_HAS_RANKS}) || spec.minAvailable < sum(spec.tasks[].replicas || `[]`)",
    },
    # volcano-sh/volcano pkg/controllers/cronjob/cronjob_controller_util.go: getJobFromTemplate
    {"kind": "CronJob.batch.volcano.sh", "runs": ["Job.batch.volcano.sh"], "launcher": True},
    # volcano-sh/volcano pkg/controllers/jobflow/jobflow_controller_action.go: deployJob; state/running.go: Execute
    # Its phase proves nothing: it is Failed as soon as one job is, and the other branches run on. It retries no job.
    {"kind": "JobFlow.flow.volcano.sh", "runs": ["Job.batch.volcano.sh"], "own_marks_only": True},
    # project-codeflare/appwrapper internal/controller/appwrapper/appwrapper_controller.go: Reconcile, resetOrFail
    {
        "kind": "AppWrapper.workload.codeflare.dev",
        # A phase has no time of its own, but a condition changes with it.
        **ends_in_phase(
            "status.phase", "Succeeded", "Failed", at="max(status.conditions[].lastTransitionTime || `[]`)"
        ),
        # After a success it keeps its parts for a time that is in the controller's configuration.
        "keeps_workers": f"status.phase == 'Succeeded' || ({_DEBUGGING_DELAY} && !(spec.suspend))",
        # pkg/utils/utils.go: InferPodSets. It can wrap other kinds too, if the user says where their pods are.
        "runs": [
            "Deployment.apps",
            "StatefulSet.apps",
            "Job.batch",
            "JobSet.jobset.x-k8s.io",
            "PyTorchJob.kubeflow.org",
            "RayCluster.ray.io",
            "RayJob.ray.io",
        ],
        # internal/controller/appwrapper/resource_management.go: createComponent
        "labels_its_work": "workload.codeflare.dev/appwrapper",
        **suspends_if(managed_by("workload.codeflare.dev/appwrapper-controller")),
    },
)
