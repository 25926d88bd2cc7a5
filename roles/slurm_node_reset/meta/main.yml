---
galaxy_info:
  author: The noleak.cluster contributors
  description: Leave no stale node address and no forgotten cloud instance
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
