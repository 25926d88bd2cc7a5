---
galaxy_info:
  author: The noleak.cluster contributors
  description: Replace a DaemonSet with no race, no killed cleanup handler and no helper pod left
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
