---
galaxy_info:
  author: The noleak.cluster contributors
  description: Reset stale node addresses and terminate unused cloud instances in a Slurm cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
