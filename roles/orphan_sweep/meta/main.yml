---
galaxy_info:
  author: The noleak.cluster contributors
  description: Release work that still holds accelerators after its owner has ended
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
