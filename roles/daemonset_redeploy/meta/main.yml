---
galaxy_info:
  author: The noleak.cluster contributors
  description: Replace a DaemonSet safely, and leave no old pod or helper pod behind
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
