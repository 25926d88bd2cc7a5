"""One module a story. Its `plant(lab)` returns a Story once the cluster has settled, and may run beside the others."""

from demo.stories import (
    broken_image,
    crashed_orchestrator,
    deleted_driver,
    expired_notebook,
    failed_job,
    finished_ci_run,
    keep_mark,
    killed_dispatcher,
    stale_address,
    stranded_helper,
)

# These get the KubeLab.
KUBE_STORIES = [
    failed_job,
    crashed_orchestrator,
    deleted_driver,
    expired_notebook,
    finished_ci_run,
    stranded_helper,
    keep_mark,
    broken_image,
]
# These get the SlurmLab.
SLURM_STORIES = [stale_address]
# These get the whole Fleet.
FLEET_STORIES = [killed_dispatcher]
