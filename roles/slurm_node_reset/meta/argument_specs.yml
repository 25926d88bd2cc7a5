---
# Written by `make generated`.
argument_specs:
  main:
    short_description: Leave no stale node address and no forgotten cloud instance in a Slurm cluster
    description: Each variable sets the option of the same name in M(noleak.cluster.slurm_node_reset).
    options:
      slurm_node_reset_boot_time:
        type: raw
        description: While a node is booting, instances younger than this are spared, since it may be
          about to claim one.
      slurm_node_reset_clear_drain:
        type: raw
        description: Power down nodes that an administrator has drained or given a reason, although that
          clears both.
      slurm_node_reset_command_timeout:
        type: raw
        description: Time limit for one Slurm command, and for one request to a cloud.
      slurm_node_reset_ec2:
        type: raw
        description: Take the instances from EC2, with the usual AWS credentials.
      slurm_node_reset_instances:
        type: raw
        description: All of this cluster's compute instances, for any other cloud. Needs C(terminate_command).
      slurm_node_reset_max_findings:
        type: raw
        description: How many findings the result lists, the largest first. The summary always counts
          all of them.
      slurm_node_reset_max_fleet_percent:
        type: raw
        description: Cap on the share of accelerators in use, or of pods, jobs or instances, that is stopped
          on absence alone.
      slurm_node_reset_max_owners:
        type: raw
        description: Cap on the ended owners whose running work one task may stop. A gang of any size
          counts once.
      slurm_node_reset_min_age:
        type: raw
        description: How long a leak must have been one before it is acted on, by the server's clock.
      slurm_node_reset_mode:
        type: raw
        description: How to power down. V(normal) waits until a node is idle, and V(asap) also keeps new
          jobs off it.
      slurm_node_reset_nodes:
        type: raw
        description: A hostlist, or a list of them. With C(state=clean) it limits what is changed.
      slurm_node_reset_partitions:
        type: raw
        description: Change only what is in these partitions. An empty list is an error.
      slurm_node_reset_reap:
        type: raw
        description: Suspect rules to act on as well.
      slurm_node_reset_skip:
        type: raw
        description: Rules to turn off.
      slurm_node_reset_slurm_bin_dir:
        type: raw
        description: The folder of Slurm's commands; by default one in E(PATH), C(/opt/slurm/bin) or C(/usr/local/bin).
      slurm_node_reset_slurm_conf:
        type: raw
        description: The path of C(slurm.conf). By default E(SLURM_CONF), or wherever Slurm looks.
      slurm_node_reset_state:
        type: raw
        description: V(clean) applies the rules.
      slurm_node_reset_terminate_command:
        type: raw
        description: A list of arguments, to which ids are appended. It must exit with 0 only once they
          are terminated.
      slurm_node_reset_timeout:
        type: raw
        description: Deadline for the whole task, waits and retries included.
