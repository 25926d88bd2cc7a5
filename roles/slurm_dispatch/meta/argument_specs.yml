---
# Written by `make generated`.
argument_specs:
  main:
    short_description: Record what one attempt of a dispatcher holds on a Slurm cluster
    description: Each variable sets the option of the same name in M(noleak.cluster.slurm_dispatch).
    options:
      slurm_dispatch_attempt:
        type: raw
        description: A name for this attempt, by which later tasks add to its record or remove it.
      slurm_dispatch_command_timeout:
        type: raw
        description: Time limit for one Slurm command, and for one request to a cloud.
      slurm_dispatch_jenkins_agent:
        type: raw
        description: The name of the Jenkins agent that was made for this attempt.
      slurm_dispatch_job_id:
        type: raw
        description: A job of this user that was submitted without C(comment).
      slurm_dispatch_ledger_dir:
        type: raw
        description: The folder of the dispatch ledger; by default C(/var/lib/noleak/ledger), if that
          exists.
      slurm_dispatch_max_findings:
        type: raw
        description: How many findings the result lists, the largest first. The summary always counts
          all of them.
      slurm_dispatch_owner:
        type: raw
        description: The owner reference, such as V(jenkins:team/train/42).
      slurm_dispatch_slurm_bin_dir:
        type: raw
        description: The folder of Slurm's commands; by default one in E(PATH), C(/opt/slurm/bin) or C(/usr/local/bin).
      slurm_dispatch_slurm_conf:
        type: raw
        description: The path of C(slurm.conf). By default E(SLURM_CONF), or wherever Slurm looks.
      slurm_dispatch_state:
        type: raw
        description: V(absent) removes the record, and nothing that it names.
      slurm_dispatch_timeout:
        type: raw
        description: Deadline for the whole task, waits and retries included.
      slurm_dispatch_workspaces:
        type: raw
        description: Absolute paths of folders that belong to this attempt alone.
      slurm_dispatch_wrapper_path:
        type: raw
        description: Where to install noleak-sbatch.
